//! What may still borrow from a variable while some lines run.

use recut_index::DeclRef;
use recut_index::facts::Kind;
use recut_index::syntax::Fragment;
use recut_model::Span;
use tree_sitter::Node;

use crate::parsed::has_word;
use crate::parsed::{Parsed, ancestors, enclosing, field, is_listed};
use crate::rust::backend::types::Ty;
use crate::rust::backend::{drops, function_of, inference, is_mutable, typing};
use crate::syntax::span;

/// Something made before the lines, and alive during them, that may borrow from a variable in a
/// way that borrowing the whole of it would conflict with.
pub(crate) fn borrower(
    at: &Parsed,
    fragment: &Fragment,
    variable: DeclRef,
    is_exclusive: bool,
    may_lend_exclusively: bool,
) -> Option<String> {
    let (program, lines) = (at.program, fragment.span);
    (is_exclusive || may_lend_exclusively).then_some(())?;
    let function = function_of(at.at(lines))?;
    let conflicts = |source: Node| {
        is_exclusive
            || ["mut", "drain", "entry"]
                .iter()
                .any(|word| at.source(source).contains(word))
    };
    let mut lenders = vec![variable];
    let draws_on = |source: Node, lenders: &[DeclRef]| {
        at.mentions(span(source))
            .iter()
            .any(|(_, decl)| lenders.contains(decl))
    };
    let facts = program.facts(at.file);
    let is_earlier = |decl: &DeclRef| {
        let own = program.decl(*decl);
        own.kind == Kind::Variable
            && span(function).covers(own.span)
            && own.span < lines
            && *decl != variable
    };
    let loops = || {
        ancestors(at.at(lines)).filter(|one| {
            is_listed(
                "for_expression while_expression loop_expression",
                one.kind(),
            ) && !lines.covers(span(*one))
        })
    };
    for other in facts
        .decl_ids()
        .map(|id| DeclRef::new(at.file, id))
        .filter(is_earlier)
    {
        let (name, own) = (program.decl(other), typing::of_variable(at, other));
        let (origin, uses) = (origin_of(at, name.span), inference::uses(at, other));
        // What is assigned or given to it later may be a borrow too.
        let later = uses
            .iter()
            .filter(|&&one| span(one) < lines && is_mutable(at, other));
        let later = later.filter_map(|&one| enclosing(one, &["expression_statement"]));
        let first = origin.and_then(|origin| field(origin, "value"));
        let mut sources = first.into_iter().chain(later);
        let Some(source) = sources
            .find(|&source| draws_on(source, &lenders))
            .filter(|_| own.borrows(program, false))
        else {
            continue;
        };
        lenders.push(other);
        let is_alive = uses.iter().any(|&one| {
            span(one).start >= lines.start
                || loops()
                    .any(|around| span(around).covers(span(one)) && !span(around).covers(name.span))
        }) || (origin.is_some_and(|one| one.kind() == "let_declaration")
            && drops::makes_guard(at, source));
        let by_mutable_pattern = at.text[..name.span.start as usize]
            .trim_end()
            .ends_with("ref mut");
        if is_alive && (conflicts(source) || by_mutable_pattern || matches!(own, Ty::Ref(true, ..)))
        {
            return Some(format!("`{}`", name.name));
        }
    }
    let mut subjects = held_subjects(at, lines);
    subjects
        .any(|subject| draws_on(subject, &lenders) && conflicts(subject))
        .then(|| "a statement around these lines".to_owned())
}

/// The statement or the expression that gives the variable declared at `name` its first value.
pub(crate) fn origin_of<'t>(at: &'t Parsed, name: Span) -> Option<Node<'t>> {
    enclosing(
        at.at(name),
        &[
            "let_declaration",
            "let_condition",
            "for_expression",
            "match_expression",
        ],
    )
}

/// What the statements around the lines keep alive while they run.
pub(crate) fn held_subjects<'t>(at: &'t Parsed, lines: Span) -> impl Iterator<Item = Node<'t>> {
    ancestors(at.at(lines))
        .filter(move |one| !lines.covers(span(*one)))
        .filter_map(move |one| match one.kind() {
            "for_expression" => {
                field(one, "value").filter(|over| over.kind() != "range_expression")
            }
            "match_expression" => {
                field(one, "value").filter(|&value| drops::makes_guard(at, value))
            }
            "if_expression" | "while_expression" => field(one, "condition")
                .filter(|&test| has_word(at.source(test), "let") && drops::makes_guard(at, test)),
            _ => None,
        })
}
