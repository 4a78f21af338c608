//! Partial types, overrides and interface implementations.

use recut_index::facts::{Flags, Kind, Space};
use recut_index::{DeclRef, Found, Meaning, Program, Query, Value};

use super::CSharp;
use super::namespaces::{self, unit};
use crate::overloads::{container, families, has_mark, members, params, types};

/// The types of one name and arity in one place of one project: the parts of a partial type, or
/// the versions of a type in several `#if` branches.
pub fn twins(program: &Program, of: DeclRef) -> Vec<DeclRef> {
    let own = program.decl(of);
    let query = Query {
        space: Space::TYPE,
        ..Query::implied(&own.name, of.file)
    };
    let mut all = match (container(program, of), program.owner_type(of)) {
        _ if !program.sources.in_repository(of.file) || own.name.is_empty() => Vec::new(),
        (Some(namespace), _) => {
            let found = namespaces::types_in(program, namespace, query)
                .decls
                .into_iter();
            found.map(|(decl, _)| decl).collect()
        }
        (_, Some(owner)) => program.members_named(owner, query),
        _ => Vec::new(),
    };
    all.retain(|&other| {
        other != of
            && program.decl(other).type_params.len() == own.type_params.len()
            && namespaces::are_built_together(program, of.file, other.file)
    });
    all.insert(0, of);
    all
}

fn explicit_interface(program: &Program, member: DeclRef) -> Option<recut_index::Type> {
    let interface = *unit(program, member.file)?.explicit.get(&member.id)?;
    Some(program.eval(member.file, interface))
}

/// Whether one member could stand for the other in `heir`.
fn are_alike(program: &Program, one: DeclRef, other: DeclRef, heir: DeclRef) -> bool {
    match (program.decl(one).kind, program.decl(other).kind) {
        (Kind::Method, Kind::Method) => {
            families::same_signature(&CSharp, program, one, other, heir)
        }
        (Kind::Field, Kind::Field) => {
            has_mark(program, one, "property") && has_mark(program, other, "property")
        }
        _ => false,
    }
}

/// The members like this one in `heir` and its base classes, nearest first.
fn in_classes(program: &Program, heir: DeclRef, like: DeclRef) -> Vec<DeclRef> {
    let query = Query::implied(&program.decl(like).name, like.file);
    let ancestry = program.ancestry(heir);
    let classes = ancestry
        .types
        .iter()
        .filter(|one| one.decl == heir || !types::is_interface(program, one.decl));
    let all = classes.flat_map(|class| program.members_named(class.decl, query));
    all.filter(|&member| are_alike(program, like, member, heir))
        .collect()
}

/// The class member that starts the chain of overrides that this one is in.
fn root(program: &Program, member: DeclRef) -> DeclRef {
    let continues = |one: DeclRef| {
        program.decl(one).is(Flags::OVERRIDE) || has_mark(program, one, "positional")
    };
    let Some(owner) = program.owner_type(member).filter(|_| continues(member)) else {
        return member;
    };
    let mut chain = in_classes(program, owner, member);
    chain.retain(|&one| {
        explicit_interface(program, one).is_none() && !program.decl(one).is(Flags::PRIVATE)
    });
    let first = chain.iter().find(|&&one| !continues(one)).or(chain.last());
    first.copied().unwrap_or(member)
}

/// Whether `class` names the interface, or one that extends it, in its own base list.
fn lists(program: &Program, class: DeclRef, interface: DeclRef) -> bool {
    program.parts(class).iter().any(|part| {
        let bases = program.decl(*part).bases.iter();
        let mut bases =
            bases.flat_map(|&base| program.instance_decls(&program.eval(part.file, base)));
        bases.any(|base| {
            types::is_interface(program, base) && types::inherits(program, base, interface)
        })
    })
}

fn implements_explicitly(program: &Program, member: DeclRef, interface: DeclRef) -> bool {
    let named = explicit_interface(program, member).map(|named| program.instance_decls(&named));
    named.is_some_and(|named| {
        named
            .iter()
            .any(|&one| types::is_one_type(program, one, interface))
    })
}

/// Whether `member` is what some class gives for the interface's member `required`.
fn implements(program: &Program, member: DeclRef, required: DeclRef) -> bool {
    let (Some(owner), Some(interface)) = (program.owner_type(member), program.owner_type(required))
    else {
        return false;
    };
    let gives = |class: DeclRef| {
        let all = in_classes(program, class, required);
        let public = |one: &DeclRef| {
            let own = program.decl(*one);
            own.is(Flags::EXPORTED)
                && own.is(Flags::STATIC) == program.decl(required).is(Flags::STATIC)
        };
        let explicit = |one: &DeclRef| implements_explicitly(program, *one, interface);
        let Some(&nearest) = all.iter().find(|one| public(one) || explicit(one)) else {
            return false;
        };
        let is_beside = |one: &&DeclRef| {
            program
                .owner_type(**one)
                .zip(program.owner_type(nearest))
                .is_some_and(|(a, b)| types::is_one_type(program, a, b))
        };
        match all.iter().filter(is_beside).any(explicit) && !explicit(&member) {
            true => false,
            false => explicit(&member) || root(program, nearest) == root(program, member),
        }
    };
    if explicit_interface(program, member).is_some() {
        return implements_explicitly(program, member, interface)
            && are_alike(program, member, required, owner);
    }
    let heirs = || match program.sources.in_repository(owner.file) {
        true => program.subtypes(owner).to_vec(),
        false => program.subtypes(interface).to_vec(),
    };
    let maps = |&class: &DeclRef| {
        !types::is_interface(program, class) && lists(program, class, interface) && gives(class)
    };
    let ancestry = program.ancestry(owner);
    !types::is_interface(program, owner)
        && (ancestry.types.iter().any(|one| maps(&one.decl)) || heirs().iter().any(maps))
}

pub fn overrides(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let is_required = |member| {
        program
            .owner_type(member)
            .is_some_and(|owner| types::is_interface(program, owner))
            && explicit_interface(program, member).is_none()
    };
    match (is_required(one), is_required(other)) {
        _ if one == other => true,
        (true, true) => false,
        (true, false) => implements(program, other, one),
        (false, true) => implements(program, one, other),
        (false, false) => root(program, one) == root(program, other),
    }
}

/// Whether two namesakes can't both be declared in one type or block.
fn clash(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let (ours, theirs) = (program.decl(one), program.decl(other));
    let same_interface = match (
        explicit_interface(program, one),
        explicit_interface(program, other),
    ) {
        (Some(a), Some(b)) => types::same(program, &a, &b, false),
        (a, b) => a.is_none() && b.is_none(),
    };
    match (ours.kind, theirs.kind, program.owner_type(one)) {
        _ if !same_interface || ours.name == "_" => false,
        (Kind::Method, Kind::Method, Some(owner)) => are_alike(program, one, other, owner),
        (a, b, _) if a.is_type() && b.is_type() => {
            ours.type_params.len() == theirs.type_params.len()
        }
        _ => true,
    }
}

/// The parts of a partial declaration repeat its parameters and type parameters.
fn in_other_parts(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let facts = program.facts(decl.file);
    let mut holders = facts.decl_ids().map(|id| decl.with(id));
    let holds = |holder: &DeclRef| {
        let own = program.decl(*holder);
        (own.type_params.contains(&decl.id) || own.params.contains(&decl.id))
            && has_mark(program, *holder, "partial")
    };
    let parts = holders
        .find(holds)
        .map_or(Vec::new(), |holder| program.related(holder).decls);
    let repeated = parts.into_iter().flat_map(|part| {
        let generic = program
            .decl(part)
            .type_params
            .iter()
            .map(move |&id| part.with(id));
        generic.chain(params(program, part))
    });
    repeated
        .filter(|&other| program.decl(other).name == program.decl(decl).name)
        .collect()
}

/// The element of the expected tuple type that a literal's label repeats.
fn labelled(program: &Program, member: DeclRef) -> Option<Found> {
    let target = *unit(program, member.file)?
        .tuple_targets
        .get(&program.owner(member)?.id)?;
    let query = Query::implied(&program.decl(member).name, member.file);
    match program.eval(member.file, target).values() {
        [Value::Instance(shape, bindings)] if program.decl(*shape).kind == Kind::Shape => {
            Some(members::of_type(&CSharp, program, *shape, bindings, query))
        }
        _ => None,
    }
}

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    if let (Kind::Namespace, Some(within)) = (own.kind, container(program, decl)) {
        let first = namespaces::namespace(program, within, &own.name);
        return families::meaning_of(program, [decl].into_iter().chain(first).collect());
    }
    let mut meaning = families::related(program, decl, |other| clash(program, decl, other));
    let mut more = Vec::new();
    if own.kind.is_type() {
        more = twins(program, decl);
    } else if let Some(owner) = program.owner_type(decl) {
        more.extend(
            labelled(program, decl)
                .into_iter()
                .flat_map(|found| found.decls)
                .map(|(one, _)| one),
        );
        let nested = Query {
            space: Space::TYPE,
            ..Query::implied(&own.name, decl.file)
        };
        more.extend(
            program
                .members_named(owner, nested)
                .into_iter()
                .filter(|&other| clash(program, decl, other)),
        );
        let is_unknown = |named: recut_index::Type| program.instance_decls(&named).is_empty();
        meaning.outside |= explicit_interface(program, decl).is_some_and(is_unknown);
    } else if own.name != "_" {
        more = families::shadowed(program, decl, |_| true);
        if matches!(own.kind, Kind::Parameter | Kind::TypeParameter) {
            more.extend(in_other_parts(program, decl));
        }
    }
    meaning.join(families::meaning_of(program, more));
    meaning
}
