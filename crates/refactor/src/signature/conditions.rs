//! What must hold for a parameter to be added, moved or removed.

use recut_index::DeclRef;
use recut_index::syntax::{Node, Tags, Tree};
use recut_model::{Refusal, Status};

pub(super) fn require_reorderable(
    tree: &Tree,
    list: &Node,
    params: &[DeclRef],
    places: &[usize],
    order: &[usize],
) -> Result<(), Refusal> {
    if params
        .iter()
        .filter(|&&param| tree.decl(param).same_as.is_some())
        .count()
        > 1
    {
        return Err(tree.blocked(list.span, "these parameters declare fields, whose order shows when the object is printed or serialised").next("Declare the fields apart first."));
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
        return Err(tree
            .blocked(list.span, "these parameters can't take that order")
            .next("Reorder only those that are passed the same way."));
    }
    if let Some(node) = list.all().find(|node| {
        tree.variable(node)
            .is_some_and(|(decl, access)| access.reads() && params.contains(&decl))
    }) {
        return Err(tree
            .blocked(
                node.span,
                "a default value depends on the parameters before it",
            )
            .next("Move the default into the body first."));
    }
    require_defaults_commute(
        tree,
        order
            .iter()
            .filter_map(|&old| list.children.get(*places.get(old)?)),
    )?;
    Ok(())
}

/// Defaults are evaluated in the order of their parameters.
fn require_defaults_commute<'n>(
    tree: &Tree,
    reordered: impl Iterator<Item = &'n Node>,
) -> Result<(), Refusal> {
    let defaults: Vec<_> = reordered.filter_map(Node::default).collect();
    for (index, one) in defaults.iter().enumerate() {
        let mut overtaken = defaults[index..]
            .iter()
            .filter(|other| other.span < one.span);
        if overtaken.any(|other| !tree.effect(one).commutes_with(tree.effect(other))) {
            return Err(tree
                .blocked(
                    one.span,
                    "this default would be evaluated before another, and their order may matter",
                )
                .next("Give the defaults names first."));
        }
    }
    Ok(())
}

pub(super) fn require_free_name(tree: &Tree, definition: &Node, name: &str) -> Result<(), Refusal> {
    crate::extract::require_valid_name(tree, name, "parameter")?;
    let Some(node) = definition.all().find(|it| tree.name(it) == Some(name)) else {
        return Ok(());
    };
    let reason = format!("`{name}` already means something in the function");
    let place = tree
        .program
        .place(tree.file, node.span.start, "the other use of the name");
    Err(Refusal::new(Status::Conflict, reason, "Choose another name.").at(place))
}

pub(super) fn require_unused(tree: &Tree, node: &Node, param: DeclRef) -> Result<(), Refusal> {
    let (program, facts) = (tree.program, tree.facts());
    if program.decl(param).same_as.is_some()
        || node.is(Tags::ITERATES)
        || !node
            .children
            .iter()
            .all(|part| part.is_name() || tree.effect(part).can_be_dropped())
    {
        return Err(tree
            .blocked(node.span, "the parameter does more than take an argument")
            .next("Simplify it first."));
    }
    let is_declared_here =
        |decl: DeclRef| decl.file == tree.file && node.span.covers(program.decl(decl).span);
    let body = program
        .owner(param)
        .map_or(node.span, |function| program.decl(function).extent);
    let mut names = facts
        .refs
        .iter()
        .map(|name| name.span)
        .filter(|&span| body.covers(span) && !node.span.covers(span));
    match names.find(|span| tree.named_at(span.start).is_some_and(is_declared_here)) {
        Some(span) => Err(tree
            .blocked(span, format!("the function uses `{}`", tree.quote(span)))
            .next("Remove its uses first.")),
        None => Ok(()),
    }
}
