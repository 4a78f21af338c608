//! pytest's fixtures, which tests ask for by the names of their parameters.

use recut_index::{DeclRef, Doubt, FileId, Found, Program, Query, RefRef};

use super::Python;
use super::names::module_scope;
use super::notes::{FIXTURE, Notes};
use crate::paths;

/// The fixtures of a name that code at `offset` sees, nearest first.
fn visible(program: &Program, file: FileId, offset: u32, name: &str) -> Vec<DeclRef> {
    let query = Query::implied(name, file);
    let mut found = Vec::new();
    if let Some((_, class)) = Notes::of(program, file).class_at(offset) {
        for ancestor in &program.ancestry(DeclRef::new(file, class)).types {
            found.extend(program.members_named(ancestor.decl, query));
        }
    }
    let folders = paths::ancestors(program.path(file));
    let conftests = folders.filter_map(|folder| program.sources.find_in(folder, "conftest.py"));
    for module in std::iter::once(file).chain(conftests) {
        let declared = program.in_scope(module_scope(module), u32::MAX, query);
        found.extend(program.follow(&declared).decls);
    }
    found.retain(|&decl| program.decl(decl).is(FIXTURE));
    found
}

pub fn requested(program: &Program, reference: RefRef) -> Found {
    let own = program.reference(reference);
    let mut fixtures = visible(program, reference.file, own.span.start, &own.name).into_iter();
    // A fixture that asks for its own name gets the one that it overrides.
    let is_asking =
        |it: &DeclRef| it.file == reference.file && program.decl(*it).extent.covers(own.span);
    if let Some(nearest) = fixtures.find(|it| !is_asking(it)) {
        return Found::of([nearest]);
    }
    let mut elsewhere = program.declarations_of(&Python, &own.name);
    elsewhere.retain(|it| program.decl(*it).is(FIXTURE) && !is_asking(it));
    if elsewhere.is_empty() {
        return Found::outside(recut_index::Type::unknown());
    }
    // It may come from a plugin, or from a module that uses this fixture.
    Found {
        doubt: Some(Doubt::Ambiguous),
        ..Found::of(elsewhere)
    }
}

/// A fixture stands in for those of its name further out, even where they are asked for.
pub fn overridden(program: &Program, fixture: DeclRef) -> Vec<DeclRef> {
    let own = program.decl(fixture);
    visible(program, fixture.file, own.span.start, &own.name)
}
