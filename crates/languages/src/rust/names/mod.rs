//! Plain names and the items of modules: scopes, namespaces, imports and globs.

mod search;

use recut_index::facts::{Flags, Kind, RefKind, Space};
use recut_index::{
    DeclRef, Doubt, Found, Outside, OutsideKind, Program, Query, RefRef, ScopeRef, Type, Value,
};

use super::notes::{self, BARE, CONSTANT, FIELD, LABEL, MACRO, METAVARIABLE, Role, notes};
use super::{members, modules, standard};
pub use search::Search;

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let scope = reference.with(own.scope);
    if own.name.starts_with('$') {
        return Found::of(metavariable(program, scope, &own.name));
    }
    match notes::role(program, reference) {
        Some(Role::Unescaped(decl)) => Found::of([reference.with(decl)]),
        Some(Role::Link) => link(program, reference),
        Some(Role::Global) => {
            let external = modules::external_crate(program, reference.file, &own.name);
            external.map_or_else(|| at_root(program, scope, query), of_crate)
        }
        _ => super::input::meaning(program, reference)
            .unwrap_or_else(|| as_written(program, reference, own.space)),
    }
}

/// What a reference means if it is the code that it looks like, in this namespace.
pub fn as_written(program: &Program, reference: RefRef, space: Space) -> Found {
    let (own, query) = (
        program.reference(reference),
        Query {
            space,
            ..program.query(reference)
        },
    );
    match own.kind {
        RefKind::Member(receiver) => {
            members::of(program, &program.eval(reference.file, receiver), query)
        }
        _ => {
            let search = |query| {
                Search::new(program, query).plain(reference.with(own.scope), own.span.start)
            };
            let found = search(query);
            let may_be_constant =
                !is_certain(&found) && notes::role(program, reference) == Some(Role::Argument);
            let constant = may_be_constant.then(|| {
                search(Query {
                    space: Space::VALUE,
                    ..query
                })
            });
            constant.filter(is_certain).unwrap_or(found)
        }
    }
}

pub fn metavariable(program: &Program, scope: ScopeRef, name: &str) -> Option<DeclRef> {
    let facts = program.facts(scope.file);
    let mut visible = facts
        .scope_chain(scope.id)
        .flat_map(|id| facts.named_in(id, name));
    visible
        .find(|&id| facts[id].kind == METAVARIABLE)
        .map(|id| scope.with(id))
}

/// A link that leads nowhere is prose, and one that could be two things means the first.
fn link(program: &Program, reference: RefRef) -> Found {
    let own = program.reference(reference).space;
    let spaces = [Space::TYPE, Space::VALUE, MACRO, FIELD]
        .into_iter()
        .filter(|&space| own.contains(space));
    let mut each = spaces.map(|space| as_written(program, reference, space | (own & notes::PATH)));
    let is_item = |found: &Found| found.declarations().all(|decl| !is_local(program, decl));
    each.find(|found| {
        found.doubt.is_none()
            && (!found.decls.is_empty() || !found.outside)
            && found.exists()
            && is_item(found)
    })
    .unwrap_or_default()
}

fn of_crate(value: Type) -> Found {
    let outside = matches!(value.values(), [Value::Outside(_)]);
    Found {
        outside,
        ..Found::value(value)
    }
}

fn at_root(program: &Program, scope: ScopeRef, query: Query) -> Found {
    members::of(
        program,
        &modules::value(program, modules::roots(program, scope)),
        query,
    )
}

/// Whether macros keep it apart from their callers' names.
pub fn is_local(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    matches!(own.kind, Kind::Variable | Kind::Parameter) || own.space == LABEL
}

/// The constant, unit struct or variant that a bare name in a pattern is, if it binds nothing.
pub fn constant_for(program: &Program, binding: DeclRef) -> Option<Found> {
    let own = program.decl(binding);
    if !own.is(BARE) || own.name.starts_with('$') {
        return None;
    }
    let query = Query {
        space: Space::VALUE,
        ..Query::implied(&own.name, binding.file)
    };
    let found = Search::items(program, query).plain(binding.with(own.scope), own.span.start);
    let is_constant = |decl: DeclRef| {
        matches!(
            program.decl(decl).kind,
            CONSTANT | Kind::Class | Kind::EnumMember
        )
    };
    let any = found
        .declarations()
        .any(|decl| is_constant(origin(program, decl)));
    any.then_some(found)
}

/// What an alias stands for.
pub fn origin(program: &Program, mut decl: DeclRef) -> DeclRef {
    for _ in 0..8 {
        let imported = notes(program, decl.file).imported.get(&decl.id);
        match imported.and_then(|&last| {
            program
                .find(decl.with(last))
                .decls
                .first()
                .map(|(next, _)| *next)
        }) {
            Some(next) => decl = next,
            None => break,
        }
    }
    decl
}

/// Whether the name is surely there, and not only possibly brought in by a glob from outside.
fn is_certain(found: &Found) -> bool {
    found.exists() && found.doubt != Some(Doubt::OutsideObject)
}

/// An item of a module outside the repository.
pub fn in_outside(program: &Program, module: &Outside, query: Query) -> Found {
    let is_standard = standard::is_standard(module);
    let last = module.name.rsplit("::").next().unwrap_or_default();
    let known = is_standard
        .then(|| standard::item(program, last, query))
        .flatten();
    let kind = match query.name.starts_with(char::is_uppercase) {
        true => OutsideKind::Item,
        false if is_standard => OutsideKind::StandardModule,
        false => OutsideKind::Module,
    };
    known.unwrap_or_else(|| {
        Found::outside(Type::outside(
            kind,
            &format!("{}::{}", module.name, query.name),
        ))
    })
}

/// One meaning for text that is read in several places, which is in doubt if they differ.
pub fn agreed(program: &Program, meanings: Vec<Found>) -> Found {
    let symbols = |found: &Found| {
        let mut all: Vec<_> = found
            .decls
            .iter()
            .map(|&(decl, _)| members::head_of_family(program, decl))
            .collect();
        all.sort();
        all.dedup();
        all
    };
    let differ = meanings
        .windows(2)
        .any(|pair| symbols(&pair[0]) != symbols(&pair[1]));
    let mut found = Found::default();
    meanings.into_iter().for_each(|one| found.join(one));
    if differ {
        found.doubt = found.doubt.max(Some(Doubt::Ambiguous));
    }
    found
}

/// Whether a declaration takes `self`.
pub fn is_method(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    own.kind.is_function() && !own.is(Flags::STATIC)
}
