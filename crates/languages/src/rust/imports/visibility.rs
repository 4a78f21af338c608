//! Widens what code in another module has come to need.

use recut_index::facts::{Kind, ScopeKind};
use recut_index::linking::Edits;
use recut_index::{DeclRef, Program};
use recut_model::Span;
use tree_sitter::Node;

use super::tree::{self, ModulePath};
use crate::rust::notes::{self, Visibility};
use crate::syntax::{field_children, named_children, span};

const WIDE: &str = "pub(crate)";

pub fn reaches(visibility: Visibility, home: &ModulePath, user: &ModulePath) -> bool {
    match visibility {
        Visibility::Private => user.is_within(home),
        Visibility::Super => user.is_within(&home.up(1)),
        Visibility::Crate | Visibility::Public => true,
    }
}

/// Whether it is written where a visibility may be.
fn takes_visibility(item: Node) -> bool {
    let around = || std::iter::successors(item.parent(), Node::parent).take(2);
    let is_fixed = |it: Node| {
        matches!(it.kind(), "trait_item" | "enum_variant" | "block")
            || it.child_by_field_name("trait").is_some()
    };
    (item.kind().ends_with("_item") || item.kind() == "field_declaration")
        && !around().any(is_fixed)
}

fn widened(start: u32, modifier: Option<Node>, text: &str) -> Option<(Span, recut_index::Code)> {
    match modifier {
        None => Some((Span::at(start), format!("{WIDE} ").into())),
        Some(it) if matches!(span(it).of(text), "pub" | WIDE) => None,
        Some(it) => Some((span(it), WIDE.into())),
    }
}

/// The edits that open a declaration to its crate, with the types that using it would show.
pub fn widen(program: &Program, decl: DeclRef) -> Edits {
    let (mut open, mut edits) = (vec![decl], Edits::new());
    let (facts, text) = (program.facts(decl.file), &program.file(decl.file).text);
    let Some(syntax) = tree::syntax_tree(program, decl.file) else {
        return edits;
    };
    let mut done = 0;
    while let Some(&decl) = open.get(done) {
        done += 1;
        let name = program.decl(decl).span;
        let node = syntax
            .root_node()
            .named_descendant_for_byte_range(name.start as usize, name.end as usize);
        let Some(item) = node
            .and_then(|it| it.parent())
            .filter(|it| takes_visibility(*it))
        else {
            continue;
        };
        let modifier = item
            .named_child(0)
            .filter(|it| it.kind() == "visibility_modifier");
        edits.extend(widened(span(item).start, modifier, text));
        let hidden = item.child_by_field_name("value").or(item
            .child_by_field_name("body")
            .filter(|_| item.kind() != "enum_item"));
        let shown = Span::new(name.end, hidden.map_or(span(item).end, |it| span(it).start));
        for mention in facts.refs.iter().filter(|it| shown.covers(it.span)) {
            let is_type = |id: &recut_index::facts::DeclId| {
                matches!(facts[*id].kind, Kind::Class | Kind::Enum | Kind::Interface)
            };
            let types = facts
                .named(&mention.name)
                .iter()
                .copied()
                .filter(is_type)
                .map(|id| decl.with(id));
            let types: Vec<_> = types
                .filter(|it| !open.contains(it) && program.scope_kind(*it) == ScopeKind::Module)
                .collect();
            open.extend(types);
        }
    }
    edits
}

/// The edits that open the fields of a tuple struct, which are used with no name.
pub fn widen_positions(program: &Program, decl: DeclRef) -> Edits {
    let (name, text) = (program.decl(decl).span, &program.file(decl.file).text);
    let Some(syntax) = tree::syntax_tree(program, decl.file) else {
        return Edits::new();
    };
    let node = syntax
        .root_node()
        .named_descendant_for_byte_range(name.start as usize, name.end as usize);
    let item = node
        .and_then(|it| it.parent())
        .filter(|it| it.kind() == "struct_item");
    let body = item
        .and_then(|it| it.child_by_field_name("body"))
        .filter(|it| !named_children(*it).is_empty());
    let fields = body.into_iter().flat_map(|it| field_children(it, "type"));
    let modifier = |it: Node<'_>| {
        it.prev_named_sibling()
            .filter(|it| it.kind() == "visibility_modifier")
            .map(span)
    };
    let edit = |it: Node| match modifier(it) {
        None => Some((Span::at(span(it).start), format!("{WIDE} ").into())),
        Some(at) => at.of(text).contains("super").then(|| (at, WIDE.into())),
    };
    fields.filter_map(edit).collect()
}

/// The first module on the way to `home` that `user` can't see into.
pub fn closed_module(program: &Program, home: &ModulePath, user: &ModulePath) -> Option<DeclRef> {
    let mut modules = home.declarations(program).into_iter().enumerate();
    let is_closed = |(depth, decl): &(usize, DeclRef)| {
        !reaches(
            notes::visibility(program, *decl),
            &home.up(home.names.len() - depth),
            user,
        )
    };
    modules.find(is_closed).map(|(_, decl)| decl)
}
