//! What JavaScript asks of inlining beyond the common rules.

use recut_index::facts::{Expr, Flags, Kind, ScopeKind};
use recut_index::syntax::{Form, Inlining, Landing, Limits, Node, Operand, Tags, Tree};
use recut_index::{DeclRef, code};
use recut_model::Refusal;

use super::tree::expressions::FRAGILE;
use super::tree::tags::{DEFINED, OPTIONAL};
use super::{identity, is_typescript, types};
use crate::parsed::has_word;
use crate::typescript::imports::strictness;

pub fn hazard(inlining: &Inlining) -> Option<&'static str> {
    let Inlining {
        home,
        caller,
        definition,
        body,
        call,
        function,
        ..
    } = *inlining;
    let (program, node) = (home.program, inlining.path.last()?);
    let uses_this = |node: &Node| node.all().any(|it| it.form == Form::This);
    let has_own_this =
        |it: &Node| it.form == Form::Function && !it.is(Tags::ARROW) && uses_this(it);
    let inherits_this = definition.is(Tags::ARROW)
        && program.scope_kind(function) != ScopeKind::Members
        && uses_this(definition);
    Some(if home.decl(function).is(Flags::DECORATED) {
        "its decorator may change what a call does"
    } else if definition.is(Tags::ASYNC | Tags::GENERATOR) {
        "a call of an async function or a generator doesn't run its body as statements do"
    } else if strictness::differs(program, (home.file, body.span), (caller.file, call.span)) {
        "only one of the body and this call is in strict mode, which changes what the body does"
    } else if call.constructs || node.is(OPTIONAL) || node.callee()?.all().any(|it| it.is(OPTIONAL))
    {
        "this is not a plain call"
    } else if inherits_this
        || definition
            .children
            .iter()
            .flat_map(Node::all)
            .any(has_own_this)
    {
        "`this` in the body isn't the call's receiver"
    } else if identity::may_rename_a_function(program, inlining) {
        "an anonymous function would be named after another variable, and its `.name` is read"
    } else {
        return None;
    })
}

pub fn limits(inlining: &Inlining) -> Limits {
    let hoists = inlining.body.own().any(|it| it.is(Tags::HOISTED));
    let Inlining { home, body, .. } = *inlining;
    let is_early = |name: &Node| {
        let declared = home.variable(name).map(|it| it.0);
        declared
            .is_some_and(|it| home.is_declared_in(it, body.span) && name.span < home.decl(it).span)
    };
    let needs_literal = if hoists {
        Some("a `var` in the body would keep its value from one call to the next")
    } else {
        (body.all().any(is_early)).then_some("the body uses a name above its declaration")
    };
    Limits {
        needs_literal,
        ..Limits::default()
    }
}

/// An argument that is `undefined` brings in its parameter's default.
pub fn require_no_default(param: DeclRef, tree: &Tree, argument: &Node) -> Result<(), Refusal> {
    let (own, home) = (tree.decl(param), tree.other(param.file)?);
    let has_default = || {
        home.path_to(own.span)
            .iter()
            .rfind(|it| matches!(it.form, Form::Parameter { .. }))
            .is_some_and(|it| it.default().is_some())
    };
    if own.kind != Kind::Parameter || !has_default() || is_defined(tree, argument) {
        return Ok(());
    }
    let reason = format!(
        "this argument may be `undefined`, which would give `{}` its default",
        own.name
    );
    Err((tree.program).unproven(
        tree.file,
        argument.span.start,
        &reason,
        "Remove the default first.",
    ))
}

fn is_defined(tree: &Tree, node: &Node) -> bool {
    let is_literal = |(decl, _): (DeclRef, _)| {
        let (facts, own) = (tree.program.facts(decl.file), tree.decl(decl));
        let value = match &facts[own.value] {
            Expr::Nth(of, position) if let Expr::Tuple(parts) = &facts[*of] => {
                parts.get(*position as usize).map(|&part| &facts[part])
            }
            value => Some(value),
        };
        own.is(Flags::CONSTANT)
            && !own.is(Flags::TYPED)
            && matches!(value, Some(Expr::Instance(of, _)) if matches!(facts[*of], Expr::Prelude(_)))
    };
    let described = || {
        (node.is_name() && is_typescript(tree.program.path(tree.file)))
            .then(|| types::described(tree, node.span))?
    };
    let excludes_it = |written: String| {
        !["undefined", "any", "unknown", "void"]
            .iter()
            .any(|it| has_word(&written, it))
    };
    node.is(DEFINED)
        || tree.variable(node).is_some_and(is_literal)
        || described().is_some_and(excludes_it)
}

/// The name in `const name = call;`, if that is the call's whole statement.
fn declared<'a>(inlining: &Inlining<'a>) -> Option<&'a Node> {
    let &[.., block, statement, declarator, call] = inlining.path else {
        return None;
    };
    let (caller, target) = (inlining.caller, declarator.target()?);
    let is_alone =
        block.form == Form::Block && statement.form == Form::Plain && statement.children.len() == 1;
    let is_new = caller
        .variable(target)
        .is_some_and(|(decl, _)| caller.decl(decl).span == target.span);
    let is_read = caller.is_mentioned(caller.name(target)?, call.span);
    (is_alone && is_new && !statement.is(Tags::HOISTED) && !is_read).then_some(target)
}

pub fn landing(inlining: &Inlining, fresh: &mut dyn FnMut(&str) -> String) -> Landing {
    let (
        Inlining {
            home,
            caller,
            function,
            ..
        },
        own,
    ) = (*inlining, declared(inlining));
    let target = own.map_or_else(|| fresh("result"), |it| caller.text(it.span).to_owned());
    // The function's declared result serves where it is sure to mean the same at the call.
    let is_beside = home.file == caller.file
        && home.decl(function).type_params.is_empty()
        && home.program.owner(function).is_none();
    let is_plain = |part: &str| {
        matches!(
            part.trim().trim_end_matches("[]"),
            "string" | "number" | "boolean" | "null" | "undefined"
        )
    };
    let is_portable =
        |text: &str| text.split('|').all(is_plain) || (is_beside && !types::is_predicate(text));
    let result = inlining
        .definition
        .annotation
        .filter(|&it| is_portable(home.text(it)));
    let written = own
        .and_then(|it| it.annotation)
        .map(|it| caller.copy(it, &[]))
        .or(result.map(|it| home.copy(it, &[])));
    let written = written.filter(|_| is_typescript(caller.program.path(caller.file)));
    let declaration = caller
        .printer()
        .statement(code!["let ", types::annotated(&target, written)]);
    Landing {
        declarations: vec![declaration],
        targets: vec![target],
        is_whole: own.is_some(),
    }
}

/// A variable's value, as it must be at one of its uses.
pub fn in_place_of_variable(
    (home, value): (&Tree, &Node),
    (tree, place): (&Tree, &Node),
    mut operand: Operand,
) -> Result<Operand, Refusal> {
    let path = tree.path_to(place.span);
    let is_head = |it: &&Node| {
        it.children
            .first()
            .is_some_and(|it| it.span.start == place.span.start)
    };
    let heads = || path.iter().copied().filter(is_head);
    // `new make()()` would construct `make`.
    if value.has(&Form::Call) && heads().any(|it| it.form == Form::Call && it.is(Tags::ALLOCATES)) {
        operand.binds = 0;
    }
    let fitted = tree.fit(place, operand.clone()).map(|it| it.code.text());
    let opens = fitted.is_some_and(|it| it.starts_with(['(', '[', '`', '/', '+', '-', '<']));
    let is_declaration = |it: &Node| home.file == tree.file && it.span.covers(value.span);
    let continues = |block: &&Node| {
        let at = block
            .children
            .iter()
            .position(|it| it.span.start == place.span.start);
        let above = block.children[..at.unwrap_or(0)]
            .iter()
            .rfind(|it| !is_declaration(it));
        let is_closed = |text: &str| {
            text.ends_with(';')
                || (text.ends_with('}') && tree.printer().notation.terminator == ";")
        };
        block.form == Form::Block && above.is_some_and(|it| !is_closed(tree.text(it.span)))
    };
    // Without semicolons, the one that guards the next line belongs to the declaration.
    let guards_next =
        |it: &&Node| home.text(it.span).ends_with(';') && home.starts_line(it.span.end - 1);
    let is_anonymous =
        value.form == Form::Function || (value.is(Tags::ALLOCATES) && value.binds == FRAGILE);
    let reason = if (opens && path.iter().any(continues))
        || home.path_to(value.span).iter().skip(1).any(guards_next)
    {
        "without a semicolon, a line would continue the one above"
    } else if path.iter().any(|it| it.is(Tags::INTERPOLATED))
        && tree.follows(place.span.start, &['<'])
    {
        "only a name can be the tag of an element"
    } else if is_anonymous
        && heads().any(|it| it.form == Form::Load && tree.last_name(it) == Some("name"))
    {
        "a function or a class takes its `name` from its variable"
    } else {
        return Ok(operand);
    };
    Err(tree.blocked(place.span, reason))
}
