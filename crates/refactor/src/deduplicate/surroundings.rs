//! Why equal code may do different things because of where it stands, or what it calls things.

use recut_index::facts::{Flags, Kind};
use recut_index::linking::{Entry, Imported, PlannedFile};
use recut_index::syntax::{Node, Tags};
use recut_index::{Census, Class, Consequence, DeclRef};
use recut_model::Span;

use super::matching::Stretch;
use crate::uses::consequences_of_any_rename;
use crate::wiring::names;

/// A place in `other`, and what ties it there.
pub fn difference(first: &Stretch, other: &Stretch) -> Option<(Span, String)> {
    let tree = other.tree;
    if let Some(node) = other
        .nodes
        .iter()
        .flat_map(Node::all)
        .find(|it| it.is(Tags::SINGLETON))
    {
        return Some((
            node.span,
            format!("each has its own `{}`", tree.quote(node.span)),
        ));
    }
    if first.tree.file == tree.file {
        return None;
    }
    if let Some(word) = tree.file_bound(other.nodes).map(|it| it.span) {
        let why = format!("`{}` depends on the file that it is in", tree.quote(word));
        return Some((word, why));
    }
    let (program, there) = (tree.program, PlannedFile::of(tree.program, first.tree.file));
    program.linker(tree.file)?;
    match crate::wiring::carry::relocate(program, tree.file, other.span, &there) {
        Err(refusal) => Some((other.span, refusal.reason.to_string())),
        Ok(edits) => {
            let respelled = edits.first().map(|(at, _)| {
                let why = format!("`{}` leads somewhere else from each", tree.quote(*at));
                (*at, why)
            });
            respelled.or_else(|| rival_import(first, other))
        }
    }
}

/// Whether the copy would do something else if its variable had another name.
pub fn name_matters(stretch: &Stretch, decl: DeclRef) -> bool {
    let (program, own) = (stretch.tree.program, stretch.tree.decl(decl));
    if stretch.own_name == Some(own.span) {
        return false;
    }
    let is_inside = |file, span| file == stretch.tree.file && stretch.span.covers(span);
    let is_named_thing = own.kind.is_type() || matches!(own.kind, Kind::Import | Kind::Function);
    // The shell and the programs that it runs read variables such as `IFS`.
    let is_setting =
        stretch.tree.semantics.has_dynamic_scope && !own.name.contains(char::is_lowercase);
    if (is_named_thing && is_inside(decl.file, own.span))
        || is_setting
        || is_inner_keyword(stretch, decl)
    {
        return true;
    }
    let census = Census::take(program, decl, &[]);
    let consequences = consequences_of_any_rename(program, &census);
    let is_in_doubt =
        |it: &Consequence| matches!(it, Consequence::Unknown(it) if is_inside(it.file, it.span));
    let mut hits = census.hits.iter().filter(|it| is_inside(it.file, it.span));
    consequences.iter().any(is_in_doubt) || hits.any(|it| matches!(it.class, Class::Unknown(_)))
}

/// A parameter of a function inside the copy, which whoever gets that function may pass by name.
/// A callback that goes straight to a call is taken to be called by position.
fn is_inner_keyword(stretch: &Stretch, decl: DeclRef) -> bool {
    let (program, own) = (stretch.tree.program, stretch.tree.decl(decl));
    let is_inner = |owner| stretch.span.covers(program.decl(owner).extent);
    let calls = program.facts(decl.file).calls.iter();
    let mut arguments = calls
        .filter(|it| stretch.span.covers(it.span))
        .flat_map(|it| &it.args);
    own.is(Flags::NAMED)
        && program.owner(decl).is_some_and(is_inner)
        && !arguments.any(|it| it.span.covers(own.span))
}

/// The imports that the code needs without naming them, such as traits, with what they import.
fn implied(stretch: &Stretch) -> Vec<(Entry, Vec<DeclRef>)> {
    let (program, file) = (stretch.tree.program, stretch.tree.file);
    let (outline, linker) = (program.top_level(file), program.linker(file));
    let entries = outline.entries.iter().filter(|entry| {
        matches!(entry.link.imported, Imported::Name(_))
            && linker.is_some_and(|it| it.implies(program, file, stretch.span, entry))
    });
    let resolved = |entry: &Entry| {
        let mut decls = names::of_entry(program, entry);
        decls.retain(|&it| {
            program.sources.in_repository(it.file) && program.decl(it).kind.is_type()
        });
        (entry.clone(), decls)
    };
    entries.map(resolved).collect()
}

/// An implied import in whose place the first copy's file has another.
fn rival_import(first: &Stretch, other: &Stretch) -> Option<(Span, String)> {
    let (ours, theirs) = (implied(first), implied(other));
    let is_in = |all: &[(Entry, Vec<DeclRef>)], (entry, decls): &(Entry, Vec<DeclRef>)| {
        all.iter().any(|(it, found)| match decls.is_empty() {
            true => {
                (&it.link.specifier, &it.link.imported)
                    == (&entry.link.specifier, &entry.link.imported)
            }
            false => found == decls,
        })
    };
    let (entry, _) = theirs
        .iter()
        .filter(|it| !is_in(&ours, it))
        .find(|(entry, decls)| {
            let mut own = ours.iter().filter(|it| !is_in(&theirs, it));
            own.any(|(it, found)| {
                it.link.imported == entry.link.imported || !(found.is_empty() || decls.is_empty())
            })
        })?;
    let name = entry.link.bound();
    Some((
        entry.span,
        format!("one relies on `{name}`, and the other on another import"),
    ))
}
