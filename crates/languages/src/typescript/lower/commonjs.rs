//! `require`, `exports` and `module.exports`, lowered to the same facts as their ES forms.

use oxc_ast::ast::*;
use recut_index::facts::{Expr, ExprId, Flags, Kind, ScopeId, Space};
use recut_index::libraries::Fact;
use recut_model::Span;

use super::expressions::plain_string;
use super::patterns::Binding;
use super::{Lower, span};
use crate::typescript::libraries;

/// The specifier under which a file names itself.
pub const OWN_MODULE: &str = "";

fn first_string<'a>(call: &'a CallExpression) -> Option<(&'a str, Span)> {
    plain_string(call.arguments.first()?.as_expression()?)
}

impl Lower<'_> {
    fn is_free(&self, expression: &Expression, name: &str) -> bool {
        expression.is_specific_id(name) && self.declared(name).is_none()
    }

    fn is_module_exports(&self, it: &StaticMemberExpression) -> bool {
        it.property.name == "exports" && self.is_free(&it.object, "module")
    }

    /// Records the words of `exports` or `module.exports`, so that no rename can capture them.
    fn note_commonjs(&mut self, root: &Expression, property: Option<&IdentifierName>) {
        self.extra.is_script = false;
        if let Some(id) = root.get_identifier_reference() {
            let object = self.name(&id.name, span(id), Space::VALUE);
            property
                .iter()
                .for_each(|id| _ = self.member(object, &id.name, span(*id)));
        }
    }

    /// This module, if the expression is `exports` or `module.exports`.
    pub(super) fn commonjs_value(&mut self, expression: &Expression) -> Option<ExprId> {
        match expression {
            Expression::StaticMemberExpression(it) if self.is_module_exports(it) => {
                self.note_commonjs(&it.object, Some(&it.property))
            }
            _ if self.is_free(expression, "exports") => self.note_commonjs(expression, None),
            _ => return None,
        }
        Some(self.module(OWN_MODULE, Span::at(span(expression).start), true, true))
    }

    pub(super) fn require_call(&mut self, it: &CallExpression) -> Option<ExprId> {
        let is_actual = matches!(it.callee_name(), Some("requireActual" | "requireMock"));
        let (specifier, at) =
            first_string(it).filter(|_| it.callee.is_specific_id("require") || is_actual)?;
        self.extra.is_script = false;
        self.value(&it.callee);
        self.type_arguments(it.type_arguments.as_deref());
        Some(self.module(specifier, at, false, self.frame.variables != ScopeId::FILE))
    }

    /// In `vi.mock("./clock", () => ({ hour }))` the keys stand for the module's exports.
    pub(super) fn module_mock(&mut self, it: &CallExpression) -> Option<ExprId> {
        let Expression::StaticMemberExpression(callee) = &it.callee else {
            return None;
        };
        let runner = ["jest", "vi", "mock"]
            .into_iter()
            .find(|it| callee.object.is_specific_id(it))?;
        let mocks = libraries().says_of_call(Fact::MocksModule, runner, &callee.property.name);
        let (specifier, at) = first_string(it).filter(|_| mocks)?;
        self.value(&it.callee);
        self.type_arguments(it.type_arguments.as_deref());
        let module = self.module(specifier, at, false, true);
        let factory = self.facts.anonymous(span(it), Kind::Function);
        self.facts[factory].value = module;
        let expected = self.facts.expr(Expr::Decl(factory));
        for argument in it
            .arguments
            .iter()
            .skip(1)
            .filter_map(Argument::as_expression)
        {
            // Node's own runner takes options, which hold the exports.
            let Expression::ObjectExpression(options) = argument else {
                self.expr(argument, expected);
                continue;
            };
            for option in &options.properties {
                match option {
                    ObjectPropertyKind::ObjectProperty(it)
                        if matches!(
                            it.key.static_name().as_deref(),
                            Some("namedExports" | "exports")
                        ) =>
                    {
                        self.expr(&it.value, module)
                    }
                    ObjectPropertyKind::ObjectProperty(it) => self.value(&it.value),
                    ObjectPropertyKind::SpreadProperty(it) => self.value(&it.argument),
                };
            }
        }
        Some(ExprId::UNKNOWN)
    }

    /// Lowers `const x = require("x")` and `const { a } = require("x")` as the imports that they are.
    pub(super) fn required(
        &mut self,
        pattern: &BindingPattern,
        init: &Expression,
        binding: Binding,
    ) -> bool {
        let Expression::CallExpression(call) = init else {
            return false;
        };
        let Some(module) = self.require_call(call) else {
            return false;
        };
        match pattern {
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    let member = self.keyed(module, &property.key, property.computed);
                    match &property.value {
                        BindingPattern::BindingIdentifier(id) => {
                            _ = self.alias(binding.scope, &id.name, span(&**id), member)
                        }
                        other => {
                            property
                                .shorthand
                                .then(|| self.shorthand(span(&property.key)));
                            self.bind(other, member, binding);
                        }
                    }
                }
                it.rest
                    .iter()
                    .for_each(|rest| self.bind(&rest.argument, module, binding));
            }
            other => {
                self.namespaces
                    .extend(other.get_identifier_name().map(|name| name.as_str().into()));
                self.bind(other, module, binding);
            }
        }
        true
    }

    /// Lowers `exports.name = value` and `module.exports = value`.
    pub(super) fn export_assignment(&mut self, it: &AssignmentExpression) -> Option<ExprId> {
        let AssignmentTarget::StaticMemberExpression(target) = &it.left else {
            return None;
        };
        if !it.operator.is_assign() {
            return None;
        }
        if self.is_module_exports(target) {
            self.note_commonjs(&target.object, Some(&target.property));
            return Some(self.export_object(&it.right, span(it)));
        }
        if self.names_own_module(&target.object) {
            self.value(&target.object);
        } else {
            self.commonjs_value(&target.object)?;
        }
        let value = self.value(&it.right);
        self.export_value(
            &target.property.name,
            span(&target.property),
            value,
            span(it),
        );
        Some(value)
    }

    /// Whether it is a variable that was set as in `var app = module.exports = {}`.
    fn names_own_module(&self, expression: &Expression) -> bool {
        let variable = expression
            .get_identifier_reference()
            .and_then(|id| self.declared(&id.name));
        variable.is_some_and(|decl| matches!(self.facts[self.facts[decl].value], Expr::Module(import) if self.facts[import].specifier == OWN_MODULE))
    }

    fn export_value(&mut self, name: &str, at: Span, value: ExprId, extent: Span) {
        let decl = self
            .facts
            .declare_in(self.exports, name, at, Kind::Other("export"));
        let facts = &mut self.facts[decl];
        (facts.value, facts.extent, facts.flags) = (value, extent, Flags::EXPORTED);
    }

    fn export_object(&mut self, value: &Expression, statement: Span) -> ExprId {
        // A list of plain names is CommonJS's `export { a, b as c }`.
        let listed = |property: &ObjectPropertyKind| {
            property
                .as_property()
                .is_some_and(|it| it.key.is_identifier() && it.value.is_identifier_reference())
        };
        let list = match value {
            Expression::ObjectExpression(object) if object.properties.iter().all(listed) => object,
            other => {
                let value = self.value(other);
                self.export_whole(value, statement);
                return value;
            }
        };
        for property in list
            .properties
            .iter()
            .filter_map(ObjectPropertyKind::as_property)
        {
            let value = self.value(&property.value);
            let name = property.key.static_name().unwrap_or_default();
            let decl = self.alias(self.exports, &name, span(&property.key), value);
            self.facts[decl].extent = span(property);
        }
        self.module(OWN_MODULE, Span::at(statement.start), true, true)
    }
}
