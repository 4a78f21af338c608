//! Whether a variable's value can stand at one of its uses. A `let` does more than name a value: it
//! fixes its type, and keeps it alive to the end of its block.

use recut_index::syntax::{Node, Operand, Tree};
use recut_index::{DeclRef, code};
use recut_model::Refusal;

use super::modes::{self, Mode};
use super::types::{SCALARS, Ty, written};
use super::typing::{self, Typer};
use super::{drops, inference, inline, require};
use crate::parsed::{ancestors, field, is_listed};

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
    } else if is_open || (is_annotated && !given.equals(&wanted)) {
        "its value might get another type without it"
    } else {
        return Ok(operand);
    };
    Err(tree.blocked(
        place.span,
        format!("`{}` can't be replaced here: {reason}", tree.decl(to).name),
    ))
}
