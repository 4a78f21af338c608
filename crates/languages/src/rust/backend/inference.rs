//! What a variable's uses tell of a type that its declaration leaves open, as in `let mut n = 0;`.

use recut_index::DeclRef;
use recut_index::facts::Flags;
use tree_sitter::Node;

use super::types::{SCALARS, Ty, standard, written};
use super::typing::{Typer, callee};
use super::{function_of, is_returned, open, view};
use crate::parsed::{Parsed, field, is_listed, parts, parts_in};
use crate::syntax::span;

/// `first`, with its holes filled from another account of the same type.
pub fn merge(first: Ty, second: &Ty) -> Ty {
    match (first, second) {
        (Ty::Unknown, _) => second.clone(),
        (Ty::Number(_), _) if second.is(SCALARS) => second.clone(),
        (Ty::Named(mut one), Ty::Named(other))
            if one.name == other.name && one.args.len() == other.args.len() =>
        {
            one.args = one
                .args
                .into_iter()
                .zip(&other.args)
                .map(|(a, b)| merge(a, b))
                .collect();
            Ty::Named(one)
        }
        (first, _) => first,
    }
}

/// The identifiers that are a local variable, other than its declaration.
pub fn uses<'t>(at: &'t Parsed, variable: DeclRef) -> Vec<Node<'t>> {
    let (facts, own) = (at.program.facts(at.file), at.program.decl(variable));
    let Some(function) = function_of(at.at(own.extent)) else {
        return Vec::new();
    };
    let refs = facts
        .refs
        .iter()
        .filter(|one| one.name == own.name && span(function).covers(one.span));
    let mut spans: Vec<_> = refs
        .map(|one| one.span)
        .filter(|one| at.decl_at(one.start) == Some(variable))
        .collect();
    // A shorthand is a key too, at the same place.
    spans.dedup();
    spans.into_iter().map(|one| at.at(one)).collect()
}

pub fn from_uses(at: &Parsed, variable: DeclRef, first: Ty) -> Ty {
    // A value of which nothing is known may be coerced where it is used.
    if matches!(first, Ty::Unknown) {
        return first;
    }
    let (mut known, mut is_free) = (first, true);
    for used in uses(at, variable) {
        match evidence(at, used) {
            Some(seen) => known = merge(known, &seen),
            None => is_free = false,
        }
    }
    let declared = at.at(at.program.decl(variable).span).parent();
    let is_literal =
        |value: Node| crate::parsed::descendants(value).all(|one| one.kind() != "identifier");
    match known {
        Ty::Number(fallback)
            if is_free
                && declared
                    .and_then(|one| field(one, "value"))
                    .is_some_and(is_literal) =>
        {
            standard(fallback, Vec::new())
        }
        other => other,
    }
}

/// The type that a use demands: `Unknown` if it demands none, and `None` if that isn't known.
pub fn evidence(at: &Parsed, node: Node) -> Option<Ty> {
    let (typer, parent) = (Typer::new(at, false), node.parent()?);
    let other = parts(parent).into_iter().find(|one| *one != node);
    let of_other = || match (other?.kind(), typer.of(other?)) {
        ("integer_literal" | "float_literal", Ty::Number(_)) => Some(Ty::Unknown),
        (_, own) => Some(own).filter(|own| !matches!(own, Ty::Unknown | Ty::Number(_))),
    };
    let operator = at.source_in(parent, "operator");
    match parent.kind() {
        _ if node.kind().starts_with("string") => Some(Ty::Unknown),
        _ if is_returned(node) => Some(written(at, field(function_of(node)?, "return_type")?)),
        "parenthesized_expression" => evidence(at, parent),
        "assignment_expression" => of_other(),
        "binary_expression" | "compound_assignment_expr"
            if !operator.starts_with("<<") && !operator.starts_with(">>") =>
        {
            match of_other()?.referent() {
                Ty::Unknown if is_listed("+ - * / % & | ^", operator) => evidence(at, parent),
                own => (own.is(SCALARS) || matches!(own, Ty::Unknown)).then(|| own.clone()),
            }
        }
        "index_expression" if parts(parent).first() != Some(&node) => {
            let whole = typer.of(other?);
            (whole.referent().is("Vec") || matches!(whole.referent(), Ty::Slice(_) | Ty::Array(..)))
                .then(|| standard("usize", Vec::new()))
        }
        "let_declaration" => Some(written(at, field(parent, "type")?)),
        "arguments" => match view::macro_name(at, parent.parent()?) {
            Some(name) => (!name.contains("assert_")).then_some(Ty::Unknown),
            None => expected(at, node),
        },
        "field_expression" if at.source_in(parent, "field") == "push" => Some(standard(
            "Vec",
            vec![typer.of(*parts_in(parent.parent()?, "arguments").first()?)],
        )),
        _ => None,
    }
}

/// The type of the parameter that an argument goes to, if the repository declares it.
pub fn expected(at: &Parsed, argument: Node) -> Option<Ty> {
    let (program, list) = (at.program, argument.parent()?);
    let call = list.parent()?;
    let function = callee(at, call).filter(|decl| {
        program.sources.in_repository(decl.file) && program.decl(*decl).kind.is_function()
    })?;
    let is_method_call = field(call, "function")?.kind() == "field_expression";
    let params = program
        .decl(function)
        .params
        .iter()
        .map(|&id| program.decl(function.with(id)));
    let mut params = params.filter(|one| !(is_method_call && one.is(Flags::RECEIVER)));
    let param = params.nth(parts(list).iter().position(|one| *one == argument)?)?;
    let home = open(program, function.file)?;
    Some(Typer::new(at, false).seen_from(
        &home,
        field(home.at(param.extent), "type")?,
        &Ty::Unknown,
    ))
}
