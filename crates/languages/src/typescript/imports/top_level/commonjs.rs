//! `require` calls and assignments to `exports`.

use oxc_ast::ast::*;
use recut_index::linking::{Imported, Link};
use recut_model::Span;

use super::{link, named, span};

fn required<'a>(expression: &'a Expression) -> Option<&'a str> {
    let Expression::CallExpression(call) = expression else {
        return None;
    };
    call.common_js_require().map(|it| it.value.as_str())
}

pub(super) fn is_exports(expression: &Expression) -> bool {
    expression.is_specific_id("exports")
        || expression.is_specific_member_access("module", "exports")
}

pub(super) fn requiring(it: &VariableDeclaration) -> Option<Vec<(Span, Link)>> {
    let [only] = &it.declarations[..] else {
        return None;
    };
    let specifier = required(only.init.as_ref()?)?;
    match &only.id {
        BindingPattern::BindingIdentifier(id) => Some(vec![(
            span(&**id),
            link(specifier, Imported::Module, &id.name),
        )]),
        BindingPattern::ObjectPattern(list)
            if list.rest.is_none() && !list.properties.is_empty() =>
        {
            let each = list.properties.iter().map(|one| {
                let BindingPattern::BindingIdentifier(local) = &one.value else {
                    return None;
                };
                Some((
                    span(one),
                    link(specifier, named(&one.key.static_name()?), &local.name),
                ))
            });
            each.collect()
        }
        _ => None,
    }
}

/// `require("x")`, `exports.a = a` and `module.exports = { a, b: c }`.
pub(super) fn commonjs_statement(it: &Expression) -> Option<Vec<(Span, Link)>> {
    if let Some(specifier) = required(it) {
        return Some(vec![(span(it), link(specifier, Imported::Nothing, ""))]);
    }
    let Expression::AssignmentExpression(assignment) = it else {
        return None;
    };
    let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else {
        return None;
    };
    let export = |at: Span, key: &str, value: &Expression| {
        let mut link = link("", named(&value.get_identifier_reference()?.name), key);
        link.exports = true;
        Some((at, link))
    };
    match &assignment.right {
        value if is_exports(&target.object) => {
            Some(vec![export(span(it), &target.property.name, value)?])
        }
        Expression::ObjectExpression(list)
            if target.object.is_specific_id("module")
                && target.property.name == "exports"
                && !list.properties.is_empty() =>
        {
            let each = list.properties.iter().map(|one| {
                let one = one.as_property()?;
                export(span(one), &one.key.static_name()?, &one.value)
            });
            each.collect()
        }
        _ => None,
    }
}
