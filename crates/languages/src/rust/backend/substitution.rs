//! Whether a variable's value can stand at one of its uses. A `let` does more than name a value: it
//! fixes its type, and keeps it alive to the end of its block.

use recut_index::syntax::{Node, Operand, Tree};
use recut_index::{DeclRef, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::modes::{self, Mode};
use super::types::{SCALARS, Ty, written};
use super::typing::{self, Typer};
use super::{drops, inference, inline, require, view};
use crate::parsed::{Parsed, ancestors, contains, descendants, field, is_listed, parts_in};
use crate::syntax::span;

pub fn convert(
    to: DeclRef,
    (home, value): (&Tree, &Node),
    (tree, place): (&Tree, &Node),
    operand: Operand,
) -> Result<Operand, Refusal> {
    let (program, from, at) = (
        tree.program,
        &require(home.program, home.file)?,
        &require(tree.program, tree.file)?,
    );
    let (node, used, is_local) = (from.at(value.span), at.at(place.span), home.is_local(to));
    let declared = node
        .parent()
        .and_then(|it| field(it, "type"))
        .map(|it| written(from, it));
    let (given, is_annotated) = (Typer::new(from, false).of(node), declared.is_some());
    let wanted = declared.unwrap_or_else(|| typing::of_variable(from, to));
    let is_moved = modes::of(at, used) == Mode::Move;
    // A temporary goes at the end of its statement, so nothing that outlives that may borrow it.
    let is_last = |it: &tree_sitter::Node| {
        it.parent()
            .is_none_or(|it| is_listed("block let_declaration expression_statement", it.kind()))
    };
    let whole = ancestors(used).find(is_last).unwrap_or(used);
    let kept = field(whole, "right")
        .filter(|_| whole.kind() == "assignment_expression")
        .unwrap_or(whole);
    let is_dropped = kept == whole
        && whole.parent().is_some_and(|it| {
            it.kind() == "expression_statement" && from.source(it).ends_with(';')
        });
    let is_lent = used
        .parent()
        .is_some_and(|it| it.kind() == "reference_expression")
        || (!is_moved && wanted.is_copy(program) != Some(true));
    let is_open = given.has_holes()
        && (is_annotated
            || (inline::is_inferred(from, node) && node.kind() != "identifier")
            || inference::uses(from, to).len() > 1);
    let reason = if used.kind().contains("string")
        || used.parent().is_some_and(|it| it.kind() == "token_tree")
    {
        "it is named in a format string or a macro's input, where only a name may do"
    } else if is_local
        && (drops::makes_guard(from, node) || !(is_moved || drops::is_silent_variable(from, to)))
    {
        "its value would be dropped at another moment, which might be noticed"
    } else if is_local && contains(node, &["call_expression"]) && may_be_skipped(at, used) {
        "an assertion doesn't always evaluate this argument"
    } else if is_local && disturbs_ownership(at, to, node, used) {
        "what its value uses may be moved or borrowed by then"
    } else if is_local && is_lent && !is_dropped && typing::of(at, kept).borrows(program, false) {
        "something may borrow from it for longer than a temporary lives"
    } else if let (Ty::Number(fallback), Some(named)) =
        (&given, wanted.named().filter(|_| wanted.is(SCALARS)))
        && node.kind().ends_with("_literal")
        && !from.source(node).ends_with('.')
    {
        let is_plain =
            named.name == *fallback && !is_annotated && modes::method_call(used).is_none();
        return Ok(if is_plain {
            operand
        } else {
            Operand::atom(code![operand.code, &named.name])
        });
    } else if let Some(named) = wanted
        .named()
        .filter(|_| is_annotated && wanted.is(SCALARS))
        && let Some(first) = first_literal(from, node).filter(|_| matches!(given, Ty::Number(_)))
    {
        // In `4usize * 1024`, one suffix gives the type to all.
        let suffix = (Span::at(span(first).end), code![&named.name]);
        return Ok(Operand {
            code: home.copy(value.span, &[suffix]),
            ..operand
        });
    } else if is_open || (is_annotated && !given.equals(&wanted)) {
        "its value might get another type without it"
    } else if inline::is_place(node)
        && inline::stays_borrowed(at, used)
        && wanted.is_copy(program) == Some(true)
    {
        // The variable was a copy, which could be borrowed while the place changed.
        return Ok(Operand::new(code!["{ ", operand.code, " }"], 1));
    } else {
        return Ok(operand);
    };
    Err(tree.blocked(
        place.span,
        format!("`{}` can't be replaced here: {reason}", tree.decl(to).name),
    ))
}

/// Whether a node is in a `debug_assert!`, or in an assertion's message.
fn may_be_skipped(at: &Parsed, used: Syntax) -> bool {
    ancestors(used).any(|call| {
        let Some(name) = view::macro_name(at, call).filter(|it| it.contains("assert")) else {
            return false;
        };
        let tested = parts_in(call, "arguments").into_iter();
        let mut tested = tested.take(if name == "assert" { 1 } else { 2 });
        name.starts_with("debug_") || !tested.any(|it| span(it).covers(span(used)))
    })
}

/// Whether the borrow checker may object to the value at `used`, because of a variable in it that
/// isn't `Copy`.
fn disturbs_ownership(at: &Parsed, to: DeclRef, value: Syntax, used: Syntax) -> bool {
    let is_copy = |node: Syntax| typing::of(at, node).is_copy(at.program) == Some(true);
    // A field that is `Copy` is only read, however it is used.
    let mode = |name: Syntax| {
        let is_field = |it: &Syntax| {
            it.kind() == "field_expression" && it.child(0).and_then(modes::method_call).is_none()
        };
        let place = ancestors(name).skip(1).take_while(is_field).last();
        match modes::of(at, name) {
            Mode::Move if place.is_some_and(is_copy) => Mode::Read,
            mode => mode,
        }
    };
    let is_later = |it: &Syntax| !span(*it).covers(span(value));
    let around: Vec<_> = ancestors(used).take_while(is_later).collect();
    let is_captured = around.iter().any(|it| it.kind() == "closure_expression");
    let is_loop =
        |it: &&Syntax| is_listed("for_expression while_expression loop_expression", it.kind());
    let turn = around
        .iter()
        .rfind(is_loop)
        .filter(|it| field(**it, "value").is_none_or(|it| !span(it).covers(span(used))));
    let end = turn.map_or(used.start_byte(), |it| it.end_byte());
    let is_repeated = inference::uses(at, to).len() > 1 || turn.is_some();
    let whole = around.iter().take_while(|it| it.kind() != "block").last();
    let names = descendants(value).filter(|it| is_listed("identifier self", it.kind()));
    names.filter(|it| !is_copy(*it)).any(|name| {
        let Some(input) = at.variable(name) else {
            return false;
        };
        let between = inference::uses(at, input).into_iter();
        let mut between =
            between.filter(|it| value.end_byte() <= it.start_byte() && it.end_byte() <= end);
        let clashes = |other: Syntax| match whole.is_some_and(|it| span(*it).covers(span(other))) {
            true => {
                mode(name) != Mode::Read
                    || mode(other) > Mode::Mutate
                    || (mode(other) == Mode::Mutate && !is_copy(value))
            }
            false => mode(name) != Mode::Read || mode(other) != Mode::Read,
        };
        is_captured || (is_repeated && mode(name) >= Mode::Move) || between.any(clashes)
    })
}

/// The first operand of arithmetic that has only integers with no suffix.
fn first_literal<'t>(at: &Parsed, value: Syntax<'t>) -> Option<Syntax<'t>> {
    let is_bare =
        |it: &Syntax| it.kind() == "integer_literal" && !at.source(*it).contains(['u', 'i']);
    let is_part = |it: Syntax| {
        !it.is_named()
            || it.is_extra()
            || is_bare(&it)
            || is_listed("binary_expression parenthesized_expression", it.kind())
    };
    let first = descendants(value)
        .filter(is_bare)
        .min_by_key(Syntax::start_byte);
    first.filter(|_| descendants(value).all(is_part))
}
