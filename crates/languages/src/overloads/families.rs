//! Signatures, and the declarations that must share a name because of them.

use recut_index::facts::{Flags, Kind, ScopeKind};
use recut_index::{Bindings, DeclRef, Found, Meaning, Program, Query, Type, Value};

use super::{Dialect, declared_type, has_mark, members, notes, params, types};

/// Whether two functions take the same parameters as members of `heir`, which has both.
pub fn same_signature(
    dialect: &dyn Dialect,
    program: &Program,
    one: DeclRef,
    other: DeclRef,
    heir: DeclRef,
) -> bool {
    let view = |member| {
        let owner = program.owner_type(member);
        let bindings = owner.and_then(|owner| types::view(program, heir, owner));
        bindings.unwrap_or_default()
    };
    let (ours, theirs) = (params(program, one), params(program, other));
    if ours.len() != theirs.len() {
        return false;
    }
    let generic = |function: DeclRef| &program.decl(function).type_params;
    let renamed = generic(other).iter().zip(generic(one));
    let renamed = renamed.map(|(&from, &to)| (other.with(from), Value::Param(one.with(to)).into()));
    let agree = |our_view: &Bindings, their_view: &Bindings| {
        let seen = |param, view| seen_type(dialect, program, param, view);
        ours.iter().zip(&theirs).all(|(&a, &b)| {
            let (our_type, their_type) = (seen(a, our_view), seen(b, their_view));
            has_mark(program, a, "ref") == has_mark(program, b, "ref")
                && types::same(program, &our_type, &their_type, dialect.erases())
        })
    };
    if dialect.erases() {
        let unbound = Bindings::default();
        return agree(&view(one), &view(other)) || agree(&unbound, &unbound);
    }
    generic(one).len() == generic(other).len() && agree(&view(one), &view(other).and(renamed))
}

fn seen_type(dialect: &dyn Dialect, program: &Program, param: DeclRef, view: &Bindings) -> Type {
    let declared = program.substitute(&declared_type(program, param), view);
    let function = program.owner(param);
    match declared.values() {
        // The bound of a method's type parameter may be one of its class's.
        [Value::Param(own)] if dialect.erases() && program.owner(*own) == function => {
            program.substitute(&declared_type(program, *own), view)
        }
        _ => declared,
    }
}

/// The types in which two members meet: the owner that inherits from the other, or else the
/// subtypes that inherit from both.
pub fn meeting_points(program: &Program, one: DeclRef, other: DeclRef) -> Vec<DeclRef> {
    let (Some(ours), Some(theirs)) = (program.owner_type(one), program.owner_type(other)) else {
        return Vec::new();
    };
    let pairs = [(ours, theirs), (theirs, ours)];
    if let Some(&(heir, _)) = pairs.iter().find(|(a, b)| types::inherits(program, *a, *b)) {
        return vec![heir];
    }
    let own = pairs
        .iter()
        .find(|(a, _)| program.sources.in_repository(a.file));
    own.map_or(Vec::new(), |&(own, rest)| {
        let mut heirs = program.subtypes(own).to_vec();
        heirs.retain(|&heir| types::inherits(program, heir, rest));
        heirs
    })
}

/// A declaration with what it overrides and is tied to, and with the namesakes that the language
/// forbids beside it: code that compiles has none, so the recheck reads them as a collision.
pub fn related(program: &Program, decl: DeclRef, clashes: impl Fn(DeclRef) -> bool) -> Meaning {
    let own = program.decl(decl);
    let ties = notes(program, decl.file).map_or(&[][..], |notes| &notes.ties);
    let ties = ties.iter().filter(|(a, b)| *a == decl.id || *b == decl.id);
    let tied: Vec<_> = ties.flat_map(|&(a, b)| [a, b]).collect();
    let mut found = Found::of([decl]);
    found.join(Found::of(tied.iter().map(|&id| decl.with(id))));
    let query = Query {
        space: own.space,
        ..Query::implied(&own.name, decl.file)
    };
    let mut beside = match program.owner_type(decl) {
        Some(owner) => {
            let mut inherited = program.inherited_family(owner, decl);
            inherited.decls.retain(|(other, _)| *other != decl);
            found.outside = own.is(Flags::OVERRIDE) && !inherited.exists() && tied.is_empty();
            found.join(inherited);
            program.members_named(owner, query)
        }
        None => {
            let scope = members::locals(program, decl.with(own.scope), own.span.end, query);
            scope.decls.into_iter().map(|(other, _)| other).collect()
        }
    };
    beside.retain(|&other| other != decl && clashes(other));
    found.join(Found::of(beside));
    program.follow(&found)
}

/// The variables of the blocks around a local that have its name, up to a scope that `is_last`.
pub fn shadowed(
    program: &Program,
    decl: DeclRef,
    is_last: impl Fn(DeclRef) -> bool,
) -> Vec<DeclRef> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let query = Query {
        space: own.space,
        ..Query::implied(&own.name, decl.file)
    };
    let mut all = Vec::new();
    for scope in facts.scope_chain(own.scope) {
        if facts[scope].kind != ScopeKind::Local || own.kind == Kind::TypeParameter {
            break;
        }
        let found = members::locals(program, decl.with(scope), own.span.start, query);
        all.extend(found.decls.into_iter().map(|(other, _)| other));
        if facts[scope].owner.is_some_and(|id| is_last(decl.with(id))) {
            break;
        }
    }
    all
}

pub fn meaning_of(program: &Program, decls: Vec<DeclRef>) -> Meaning {
    program.follow(&Found::of(decls))
}
