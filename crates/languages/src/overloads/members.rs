//! Looking a name up in a type and its supertypes, and in the scopes around a use.

use recut_index::facts::{Flags, Kind, ScopeKind, implicit};
use recut_index::{
    Bindings, DeclRef, Doubt, Found, OutsideKind, Program, Query, ScopeRef, Type, Value,
};

use super::{Dialect, families, notes, types};

/// The members of this name that a value has: every overload, less those that are overridden.
pub fn of_value(dialect: &dyn Dialect, program: &Program, value: &Value, query: Query) -> Found {
    let (decl, bindings) = match value {
        Value::Instance(decl, bindings) => (*decl, bindings.clone()),
        Value::Type(decl) if program.decl(*decl).kind.is_type() => {
            (*decl, program.bind(*decl, &[]))
        }
        Value::Param(param) | Value::Type(param) => {
            let bounds = program.bound(*param);
            let each = bounds.values().iter();
            let mut each: Vec<_> = each.map(|v| of_value(dialect, program, v, query)).collect();
            each.sort_by_key(|found| (found.decls.is_empty(), !found.exists()));
            let mut each = each.into_iter();
            let mut found = (each.next()).unwrap_or_else(|| Found::doubtful(Doubt::Unresolved));
            each.for_each(|other| found.decls.extend(other.decls));
            return found;
        }
        Value::Outside(outside) => {
            return Found::outside(match outside.kind {
                OutsideKind::Proxy => Type::unknown(),
                OutsideKind::Instance => types::foreign(),
                _ if query.space == recut_index::facts::Space::TYPE => {
                    Type::outside(OutsideKind::Item, query.name)
                }
                _ => types::foreign(),
            });
        }
        _ => return Found::doubtful(Doubt::Unresolved),
    };
    let found = of_type(dialect, program, decl, &bindings, query);
    if found.exists() {
        return found;
    }
    // An `Object` that lacks the member is a type that was worked out too loosely.
    let is_library =
        !program.sources.in_repository(decl.file) && program.decl(decl).name != "Object";
    if is_library || types::is_open(program, decl) {
        return Found::outside(Type::unknown());
    }
    Found::doubtful(Doubt::Unresolved)
}

/// What a type declares or inherits. Nothing, and no doubt, if it has no such member.
pub fn of_type(
    dialect: &dyn Dialect,
    program: &Program,
    decl: DeclRef,
    bindings: &Bindings,
    query: Query,
) -> Found {
    let is_function = |member: DeclRef| program.decl(member).kind.is_function();
    let bound = |member: DeclRef, owner, inherited: &Bindings| {
        let part = program.owner(member).unwrap_or(owner);
        (member, program.part_bindings(part, owner, inherited))
    };
    let mut found = Found::default();
    let mut own = program.members_named(decl, query);
    own.retain(|&member| dialect.sees(program, member, decl, query));
    // A base clause may name a nested type, so these are answered without the bases.
    if query.name == implicit::CONSTRUCT || own.iter().any(|&member| !is_function(member)) {
        found.decls = own.into_iter().map(|m| bound(m, decl, bindings)).collect();
        return found;
    }
    let mut hiders: Vec<DeclRef> = Vec::new();
    for ancestor in &program.ancestry(decl).types {
        let members = program.members_named(ancestor.decl, query);
        let is_hidden = |&hider: &DeclRef| types::inherits(program, hider, ancestor.decl);
        if members.is_empty() || hiders.iter().any(is_hidden) {
            continue;
        }
        let inherited = program.substitute_all(&ancestor.bindings, bindings);
        let nearer = found.decls.len();
        for member in members {
            let is_overridden = |(known, _): &(DeclRef, Bindings)| match is_function(member) {
                true => families::same_signature(dialect, program, *known, member, decl),
                false => is_function(*known),
            };
            let is_seen = dialect.sees(program, member, decl, query);
            if !is_function(member) && (is_seen || dialect.erases()) {
                hiders.push(ancestor.decl);
            }
            if is_seen && !found.decls[..nearer].iter().any(is_overridden) {
                found.decls.push(bound(member, ancestor.decl, &inherited));
            }
        }
    }
    found
}

/// The members of whichever value the receiver has.
pub fn of_receiver(program: &Program, receiver: &Type, each: impl Fn(&Value) -> Found) -> Found {
    let mut found = Found::default();
    for value in receiver.values() {
        found.join(each(value));
    }
    if receiver.is_empty() {
        found.doubt = Some(Doubt::Unresolved);
    }
    let in_repository = |(decl, _): &(DeclRef, Bindings)| program.sources.in_repository(decl.file);
    if found.outside && found.decls.iter().any(in_repository) {
        found.doubt = found.doubt.max(Some(Doubt::Ambiguous));
    }
    found
}

/// The declarations of a scope that is no type's body, as seen from `offset`.
pub fn locals(program: &Program, scope: ScopeRef, offset: u32, query: Query) -> Found {
    let facts = program.facts(scope.file);
    let regions = notes(program, scope.file).map(|notes| &notes.regions);
    let visible = facts.named_in(scope.id, query.name).filter(|id| {
        let region = regions.and_then(|regions| regions.get(id));
        facts[*id].space.intersects(query.space)
            && facts[*id].visible_from <= offset
            && region.is_none_or(|spans| spans.iter().any(|span| span.contains(offset)))
    });
    Found::of(visible.map(|id| scope.with(id)))
}

/// Looks a plain name up outwards from its use, as far as the blocks and types around it go.
/// `admits` passes over what the use can't mean, and `beyond` looks in the file's own scopes.
pub fn lexical(
    dialect: &dyn Dialect,
    program: &Program,
    query: Query,
    admits: &dyn Fn(DeclRef) -> bool,
    beyond: &dyn Fn() -> Found,
) -> Found {
    let Some(reference) = query.reference else {
        return beyond();
    };
    let (facts, own) = (program.facts(reference.file), program.reference(reference));
    let mut is_clouded = false;
    let mut scopes = facts.scope_chain(own.scope);
    let found = scopes.find_map(|scope| {
        let owner = facts[scope].owner.filter(|&id| facts[id].kind.is_type());
        let mut found = match (facts[scope].kind, owner.map(|id| reference.with(id))) {
            (ScopeKind::Members, Some(owner)) => {
                let mut found =
                    of_type(dialect, program, owner, &program.own_bindings(owner), query);
                found.decls.retain(|(decl, _)| admits(*decl));
                is_clouded |= !found.exists() && types::is_open(program, owner);
                found
            }
            (ScopeKind::Local, _) => locals(program, reference.with(scope), own.span.start, query),
            _ => return None,
        };
        found.decls.retain(|(decl, _)| admits(*decl));
        found.exists().then_some(found)
    });
    let mut found = found.unwrap_or_else(beyond);
    let is_method = |(decl, _): &(DeclRef, Bindings)| {
        let decl = program.decl(*decl);
        decl.kind == Kind::Method && !decl.is(Flags::STATIC)
    };
    // A library's base class may have a method of this name, and would be asked first.
    if is_clouded && found.decls.iter().any(is_method) {
        found.outside = true;
        found.doubt = found.doubt.max(Some(Doubt::Ambiguous));
    } else if is_clouded && found.outside && own.call.is_some() {
        found.values = Type::unknown();
    }
    found
}

/// The parameter that a named argument goes to, in whichever function is called.
pub fn named_parameter(
    dialect: &dyn Dialect,
    program: &Program,
    callee: &Type,
    name: &str,
) -> Found {
    of_receiver(program, callee, |value| {
        let function = match value {
            Value::Function { decl, .. } => Some(*decl),
            Value::Outside(_) => return Found::outside(Type::unknown()),
            _ => dialect.functional(program, value).map(|one| one.function),
        };
        function.map_or(Found::doubtful(Doubt::Unresolved), |function| {
            let all = super::params(program, function).into_iter();
            Found::of(all.filter(|&param| program.decl(param).name == name))
        })
    })
}
