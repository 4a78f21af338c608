//! What must hold for a parameter to be added, moved or removed.

use recut_index::syntax::{Form, Node};
use recut_index::{DeclRef, Typing};
use recut_model::{Refusal, Status};

use crate::flow::Unit;

pub(super) fn require_reorderable(
    unit: &Unit,
    list: &Node,
    params: &[DeclRef],
    places: &[usize],
    order: &[usize],
) -> Result<(), Refusal> {
    if params
        .iter()
        .filter(|&&param| unit.program.decl(param).same_as.is_some())
        .count()
        > 1
    {
        return Err(unit.blocked(list.span, "these parameters declare fields, whose order shows when the object is printed or serialised", "Declare the fields apart first."));
    }
    let marker_between = |(new, &old): (usize, &usize)| {
        places
            .get(new)
            .zip(places.get(old))
            .is_none_or(|(a, b)| a.abs_diff(*b) != new.abs_diff(old))
    };
    if order
        .iter()
        .enumerate()
        .filter(|(new, old)| new != *old)
        .any(marker_between)
    {
        return Err(unit.blocked(
            list.span,
            "these parameters can't take that order",
            "Reorder only those that are passed the same way.",
        ));
    }
    if let Some(node) = list.all().find(|node| {
        unit.variable(node)
            .is_some_and(|(decl, access)| access.reads() && params.contains(&decl))
    }) {
        return Err(unit.blocked(
            node.span,
            "a default value depends on the parameters before it",
            "Move the default into the body first.",
        ));
    }
    require_defaults_commute(
        unit,
        order
            .iter()
            .filter_map(|&old| list.children.get(*places.get(old)?)),
    )?;
    Ok(())
}

/// Defaults are evaluated in the order of their parameters.
fn require_defaults_commute<'n>(
    unit: &Unit,
    reordered: impl Iterator<Item = &'n Node>,
) -> Result<(), Refusal> {
    let with_default = reordered.filter(|it| it.form == Form::Parameter { has_default: true });
    let defaults: Vec<_> = with_default.filter_map(|it| it.children.first()).collect();
    for (index, one) in defaults.iter().enumerate() {
        let mut overtaken = defaults[index..]
            .iter()
            .filter(|other| other.span < one.span);
        if overtaken.any(|other| !unit.effect(one).commutes_with(unit.effect(other))) {
            return Err(unit.blocked(
                one.span,
                "this default would be evaluated before another, and their order may matter",
                "Give the defaults names first.",
            ));
        }
    }
    Ok(())
}

pub(super) fn require_free_name(unit: &Unit, definition: &Node, name: &str) -> Result<(), Refusal> {
    if let Some(why) = unit.backend.reject_function_name(name) {
        return Err(Refusal::new(
            Status::InvalidNewName,
            format!("`{name}` can't name a parameter: {why}"),
            "Choose another name.",
        ));
    }
    match definition
        .all()
        .find(|node| matches!(node.form, Form::Name(_)) && unit.text(node.span) == name)
    {
        None => Ok(()),
        Some(node) => {
            let refusal = Refusal::new(
                Status::Conflict,
                format!("`{name}` already means something in the function"),
                "Choose another name.",
            );
            Err(refusal.at(unit.program.place(
                unit.file,
                node.span.start,
                "the other use of the name",
            )))
        }
    }
}

pub(super) fn require_unused(unit: &Unit, node: &Node, param: DeclRef) -> Result<(), Refusal> {
    let (program, facts) = (unit.program, &unit.source().facts);
    // Unpacking a sequence runs its iterator.
    let unpacks = program.language(unit.file).typing() == Typing::Dynamic
        && unit
            .text(node.span)
            .split([':', '='])
            .next()
            .is_some_and(|it| it.contains('['));
    if program.decl(param).same_as.is_some()
        || unpacks
        || !node
            .children
            .iter()
            .all(|part| matches!(part.form, Form::Name(_)) || unit.effect(part).can_be_dropped())
    {
        return Err(unit.blocked(
            node.span,
            "the parameter does more than take an argument",
            "Simplify it first.",
        ));
    }
    let is_declared_here =
        |decl: DeclRef| decl.file == unit.file && node.span.covers(program.decl(decl).span);
    let body = program
        .owner(param)
        .map_or(node.span, |function| program.decl(function).extent);
    let mut names = facts
        .refs
        .iter()
        .map(|name| name.span)
        .filter(|&span| body.covers(span) && !node.span.covers(span));
    match names.find(|span| unit.named_at(span.start).is_some_and(is_declared_here)) {
        Some(span) => Err(unit.blocked(
            span,
            format!("the function uses `{}`", unit.text(span)),
            "Remove its uses first.",
        )),
        None => Ok(()),
    }
}
