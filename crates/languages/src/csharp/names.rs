//! What a name means: through scopes, members, extension methods and overloads.

use recut_index::facts::{CallId, Flags, Kind, RefKind, Space, implicit};
use recut_index::{DeclRef, Doubt, Found, Program, Query, RefRef, Type, Value};

use super::namespaces::{self, unit};
use super::{CSharp, values};
use crate::overloads::choice::{self, Invocation};
use crate::overloads::{
    Dialect, declared_type, enclosing_types, has_mark, inference, members, notes, params, types,
};

// Kinds of custom reference.
/// A name after `global::`.
pub const GLOBAL: u32 = 0;
/// A constructor's or a finaliser's name.
pub const OWN_TYPE: u32 = 1;
/// The `X` of the pattern `Point(X: 0)`.
pub const PART_LABEL: u32 = 2;

pub fn member(program: &Program, receiver: &Value, query: Query) -> Found {
    if let Some(namespace) = namespaces::namespace_of(program, receiver) {
        let found = namespaces::member(program, &namespace, query);
        return or_outside(found, query);
    }
    let element = query
        .name
        .strip_prefix("Item")
        .and_then(|n| n.parse::<usize>().ok());
    match (receiver, types::unnamed(program, receiver), element) {
        (_, Value::Tuple(parts), Some(number)) if (1..=parts.len()).contains(&number) => {
            Found::outside(parts[number - 1].clone())
        }
        (Value::Type(alias), ..) if program.decl(*alias).kind == Kind::TypeAlias => {
            member_of(program, &declared_type(program, *alias), query)
        }
        _ if types::builtin_name(program, receiver) == Some("dynamic") => {
            Found::doubtful(Doubt::Unresolved)
        }
        _ => members::of_value(&CSharp, program, receiver, query),
    }
}

fn member_of(program: &Program, receiver: &Type, query: Query) -> Found {
    members::of_receiver(program, receiver, |value| member(program, value, query))
}

fn or_outside(found: Found, query: Query) -> Found {
    match found.exists() || found.doubt.is_some() {
        true => found,
        false => Found::outside_item(query.name),
    }
}

/// Whether a declaration suits how a name is written: its type arguments, and whether it is called.
fn admits(program: &Program, reference: RefRef, decl: DeclRef) -> bool {
    let (used, own) = (program.reference(reference), program.decl(decl));
    let arity = unit(program, reference.file).and_then(|unit| unit.arities.get(&reference.id));
    let arity = arity.copied().unwrap_or(0);
    if own.kind.is_function() {
        return arity == 0 || arity == own.type_params.len();
    }
    let is_callable = || {
        let is_variable = own.space == Space::VALUE;
        let may_be_called = |value: &Value| {
            !matches!(value, Value::Instance(..))
                || CSharp.functional(program, value).is_some()
                || types::builtin_name(program, value) == Some("dynamic")
        };
        is_variable && (own.kind != Kind::Field || declared_type(program, decl).any(may_be_called))
    };
    arity == own.type_params.len() && (used.call.is_none() || is_callable())
}

/// The parameters of this name of the primary constructors of the types around a use.
fn primary_parameter(program: &Program, query: Query) -> Found {
    let constructors = Query::implied(implicit::CONSTRUCT, query.file);
    let innermost = enclosing_types(program, query).into_iter().take(1);
    let all = innermost.flat_map(|of| program.members_named(of, constructors));
    let primary = all.filter(|&constructor| has_mark(program, constructor, "primary"));
    let all = primary.flat_map(|constructor| params(program, constructor));
    Found::of(all.filter(|&param| {
        program.decl(param).name == query.name && query.space.intersects(Space::VALUE)
    }))
}

fn plain(program: &Program, reference: RefRef, query: Query) -> Found {
    let admits = |decl| admits(program, reference, decl);
    let beyond = || match primary_parameter(program, query) {
        found if found.exists() => found,
        _ => or_outside(namespaces::lookup(program, query, &admits), query),
    };
    let found = members::lexical(&CSharp, program, query, &admits, &beyond);
    let mut scopes = program
        .facts(reference.file)
        .scope_chain(program.reference(reference).scope);
    let is_field = |(decl, _): &(DeclRef, _)| program.decl(*decl).kind == Kind::Field;
    let in_initialiser =
        |unit: &super::lower::Unit| scopes.any(|id| unit.initialisers.contains(&id));
    if found.decls.iter().any(is_field) && unit(program, reference.file).is_some_and(in_initialiser)
    {
        let parameter = primary_parameter(program, query);
        if parameter.exists() {
            return parameter;
        }
    }
    found
}

/// With a property `Color Color`, `Color.Red` names the type and `Color.Mix()` the property.
fn as_own_type(program: &Program, reference: RefRef, found: &Found) -> Option<Found> {
    let after = *unit(program, reference.file)?
        .qualifies
        .get(&reference.id)?;
    let &[(variable, _)] = &found.decls[..] else {
        return None;
    };
    let (own, facts) = (program.decl(variable), program.facts(variable.file));
    let is_variable = own.space == Space::VALUE && !own.kind.is_function();
    let written = match &facts[own.value] {
        recut_index::facts::Expr::Custom(values::NULLABLE, inner) => inner[0],
        _ => own.value,
    };
    let is_namesake = facts
        .head(written)
        .is_some_and(|id| facts[id].name == own.name);
    (is_variable && is_namesake).then_some(())?;
    let query = Query {
        space: Space::TYPE,
        ..program.query(reference)
    };
    let mut of_type = plain(program, reference, query);
    let members = member_of(
        program,
        &program.type_of(&of_type),
        program.query(reference.with(after)),
    );
    let is_static = |(decl, _): &(DeclRef, _)| {
        program.decl(*decl).is(Flags::STATIC) || program.decl(*decl).kind.is_type()
    };
    let statics = members
        .decls
        .iter()
        .filter(|member| is_static(member))
        .count();
    let is_unsure = (of_type.outside && members.decls.is_empty())
        || (0 < statics && statics < members.decls.len());
    if is_unsure {
        of_type.join(found.clone());
        of_type.doubt = of_type.doubt.max(Some(Doubt::Ambiguous));
    }
    (is_unsure || statics > 0).then_some(of_type)
}

/// What a name may mean before any overload is chosen.
pub fn candidates(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let mut found = match own.kind {
        RefKind::Name => {
            let found = plain(program, reference, query);
            return as_own_type(program, reference, &found).unwrap_or(found);
        }
        RefKind::Member(receiver) => {
            member_of(program, &program.eval(reference.file, receiver), query)
        }
        RefKind::Keyword(call) => return keyword(program, reference, call),
        RefKind::Custom(GLOBAL) => or_outside(namespaces::member(program, "", query), query),
        RefKind::Custom(OWN_TYPE) => {
            return Found::of(enclosing_types(program, query).first().copied());
        }
        RefKind::Custom(_) => return part_label(program, reference),
    };
    found
        .decls
        .retain(|(decl, _)| admits(program, reference, *decl));
    found
}

fn context(program: &Program, reference: RefRef) -> Type {
    let context = notes(program, reference.file).and_then(|n| n.contexts.get(&reference.id));
    context.map_or_else(Type::unknown, |&expr| program.eval(reference.file, expr))
}

fn part_label(program: &Program, reference: RefRef) -> Found {
    let (whole, query) = (context(program, reference), program.query(reference));
    let methods = member_of(program, &whole, Query::implied("Deconstruct", query.file));
    let all = methods
        .decls
        .iter()
        .flat_map(|(method, _)| params(program, *method));
    match Found::of(all.filter(|&param| program.decl(param).name == query.name)) {
        found if found.exists() => found,
        _ => member_of(program, &whole, query),
    }
}

fn keyword(program: &Program, reference: RefRef, call: CallId) -> Found {
    let callee = program.eval(reference.file, program.facts(reference.file)[call].callee);
    members::named_parameter(
        &CSharp,
        program,
        &callee,
        &program.reference(reference).name,
    )
}

/// An extension method, where no method of the receiver applies.
fn extension(program: &Program, reference: RefRef, receiver: &Type, own: &Found) -> Option<Found> {
    let (used, query) = (program.reference(reference), program.query(reference));
    let is_value = |value: &Value| !matches!(value, Value::Type(_) | Value::Unknown);
    (used.space != Space::TYPE && receiver.values().iter().all(is_value)).then_some(())?;
    let groups = namespaces::extensions(program, query);
    groups.iter().any(|group| !group.is_empty()).then_some(())?;
    let invocation = |passes_receiver| match used.call {
        Some(call) => Invocation::of(program, reference.file, call, passes_receiver),
        None => Invocation::with_types(reference.file, std::slice::from_ref(receiver)),
    };
    let mut found = Found {
        unbound: true,
        ..Found::default()
    };
    if !own.decls.is_empty() {
        let are_methods = own
            .declarations()
            .all(|decl| program.decl(decl).kind.is_function());
        (are_methods && used.call.is_some()).then_some(())?;
        let (methods, is_sure) =
            choice::applicable(&CSharp, program, &own.decls, &invocation(false));
        (!is_sure).then_some(())?;
        found.join(Found::of(methods));
    }
    let (mut is_sure, passing, instance_methods) = (false, invocation(true), found.decls.len());
    for group in groups {
        let mut group = Found::of(group);
        group.decls.retain(|(decl, _)| {
            admits(program, reference, *decl) && takes(program, *decl, receiver) > types::Fit::No
        });
        if used.call.is_some() {
            let (methods, _) = choice::applicable(&CSharp, program, &group.decls, &passing);
            group.decls.retain(|(decl, _)| methods.contains(decl));
        }
        is_sure = group
            .declarations()
            .any(|decl| takes(program, decl, receiver) == types::Fit::Yes);
        found.join(group);
        if is_sure && choice::applicable(&CSharp, program, &found.decls, &passing).1 {
            break;
        }
    }
    let is_ours = |(decl, _): &(DeclRef, _)| program.sources.in_repository(decl.file);
    let rivals = &found.decls[instance_methods..];
    (!rivals.is_empty() && (instance_methods == 0 || found.decls.iter().any(is_ours)))
        .then_some(())?;
    // A library's own type may have a method of this name, or another extension for it.
    let is_generic = |(decl, _): &(DeclRef, _)| !program.decl(*decl).type_params.is_empty();
    let is_opaque = receiver.any(|value| matches!(value, Value::Outside(_)));
    is_sure = is_sure
        || rivals
            .iter()
            .any(|(decl, _)| takes(program, *decl, receiver) == types::Fit::Yes);
    if own.outside
        && (!is_sure || (is_opaque && used.call.is_none() && rivals.iter().any(is_generic)))
    {
        found.join(Found::outside(Type::unknown()));
        found.doubt = found.decls.iter().any(is_ours).then_some(Doubt::Ambiguous);
    }
    if instance_methods > 0 {
        found.values = Type::unknown();
    }
    Some(choice::settled(found))
}

/// Whether an extension method extends this receiver.
fn takes(program: &Program, method: DeclRef, receiver: &Type) -> types::Fit {
    let first = declared_type(program, params(program, method)[0]).map(|value| match value {
        Value::Param(param) => program.bound(*param),
        other => other.clone().into(),
    });
    let wanted = program.substitute(&first, &program.bind(method, &[]));
    choice::fit(&CSharp, program, receiver, &wanted, choice::Phase::Strict)
}

/// `[Checked]` means `Checked` only if that is an attribute, and there is no `CheckedAttribute`.
fn is_misread_attribute(program: &Program, reference: RefRef, found: &Found) -> bool {
    let full = unit(program, reference.file).and_then(|unit| unit.attributes.get(&reference.id));
    let is_attribute = |(decl, _): &(DeclRef, _)| {
        let ancestry = program.ancestry(*decl);
        !program.decl(*decl).kind.is_type()
            || types::is_open(program, *decl)
            || ancestry
                .types
                .iter()
                .any(|one| program.decl(one.decl).name == "Attribute")
    };
    full.is_some_and(|&full| {
        !found.decls.iter().any(is_attribute)
            || !program.find(reference.with(full)).decls.is_empty()
    })
}

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let own = program.reference(reference);
    let mut found = candidates(program, reference);
    if found.doubt.is_none() && is_misread_attribute(program, reference, &found) {
        return Found::outside_item(&own.name);
    }
    if let RefKind::Member(receiver) = own.kind {
        let receiver = program.eval(reference.file, receiver);
        if let Some(extension) = extension(program, reference, &receiver, &found) {
            return extension;
        }
        let is_exact = |value: &Value| matches!(value, Value::Instance(decl, _) if !matches!(&*program.decl(*decl).name, "Object" | "dynamic"));
        let is_known = !receiver.is_empty() && receiver.values().iter().all(is_exact);
        if found.decls.is_empty() && own.call.is_some() && is_known {
            // Only a library's extension method is left.
            return Found::outside(Type::unknown());
        }
    }
    // The parts of a partial type are one declaration.
    if let Some(&(first, _)) = found
        .decls
        .first()
        .filter(|(decl, _)| program.decl(*decl).kind.is_type())
    {
        found
            .decls
            .retain(|(decl, _)| *decl == first || !types::is_one_type(program, first, *decl));
    }
    let invocation = match own.call {
        Some(call) => Some(Invocation::of(program, reference.file, call, false)),
        None if found.decls.len() > 1 => {
            inference::lambda_arguments(&CSharp, program, &context(program, reference))
                .map(|given| Invocation::with_types(reference.file, &given))
        }
        None => None,
    };
    match invocation {
        Some(invocation) => choice::choose(&CSharp, program, found, &invocation),
        None => choice::settled(found),
    }
}
