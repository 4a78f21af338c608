//! What a name means: through scopes, imports, inheritance and `using for`.

use recut_index::facts::{CallId, Expr, Flags, Kind, RefKind, ScopeId, implicit};
use recut_index::{
    DeclRef, Doubt, Found, Meaning, OutsideKind, Program, Query, RefRef, ScopeRef, Type, Value,
};

use super::Solidity;
use super::lower::{Attachment, Unit};
use super::values::{self, elementary};
use crate::overloads::choice::{self, Invocation, Phase};
use crate::overloads::types::{self, Fit};
use crate::overloads::{
    declared_type, enclosing_types, families, has_mark, members, own_notes, params,
};

// Kinds of custom reference.
pub const ELEMENTARY: u32 = 0;
/// A parameter or a result, named in the comment above its function.
pub const DOCUMENTED: u32 = 1;

/// Replaces imported names by what they import, so that arguments can choose among overloads.
fn through_imports(program: &Program, mut found: Found) -> Found {
    for (decl, bindings) in std::mem::take(&mut found.decls) {
        match program.decl(decl).same_as {
            Some(origin) => {
                let mut imported = program.find(decl.with(origin));
                imported.doubt = imported.doubt.filter(|&doubt| doubt != Doubt::Ambiguous);
                found.join(imported);
            }
            None => found.join(Found {
                decls: vec![(decl, bindings)],
                ..Found::default()
            }),
        }
    }
    found
}

fn in_file(program: &Program, query: Query) -> Found {
    let found = program.in_scope(ScopeRef::new(query.file, ScopeId::FILE), u32::MAX, query);
    match through_imports(program, found) {
        found if found.exists() || found.doubt.is_some() => found,
        _ => Found::outside_item(query.name),
    }
}

fn plain(program: &Program, query: Query) -> Found {
    let is_internal = |decl| !has_mark(program, decl, "external");
    members::lexical(&Solidity, program, query, &is_internal, &|| {
        in_file(program, query)
    })
}

pub fn is_contract(program: &Program, decl: DeclRef) -> bool {
    has_mark(program, decl, "contract") || has_mark(program, decl, "interface")
}

pub fn member(program: &Program, receiver: &Value, query: Query) -> Found {
    let builtin = |name| Found::outside(elementary(name));
    match (receiver, query.name) {
        (Value::Module(_), _) => through_imports(program, program.common_member(receiver, query)),
        (Value::Outside(outside), name) => match (outside.kind, outside.name.as_str(), name) {
            (OutsideKind::StandardModule, ..) => Found::outside_item(name),
            (_, "msg", "sender") | (_, "tx", "origin") => builtin("address"),
            (_, "msg", "value") | (_, "block", "timestamp" | "number" | "chainid") => {
                builtin("uint256")
            }
            (_, "#address", "balance") | (_, "#bytes", "length") => builtin("uint256"),
            (OutsideKind::Item, ..) if name.starts_with(char::is_uppercase) => {
                Found::outside_item(name)
            }
            _ => Found::outside(types::foreign()),
        },
        (Value::Function { .. }, "selector") => builtin("bytes4"),
        (Value::Function { .. }, _) => Found::outside(types::foreign()),
        (_, "length")
            if types::builtin_name(program, receiver) == Some(crate::overloads::ARRAY) =>
        {
            builtin("uint256")
        }
        (Value::Super(own), _) => {
            let bases = program
                .decl(*own)
                .bases
                .iter()
                .map(|&base| program.eval(own.file, base));
            let mut found = Found::default();
            for base in program.instance_decls(&bases.collect()) {
                found.join(members::of_type(
                    &Solidity,
                    program,
                    base,
                    &Default::default(),
                    query,
                ));
            }
            found
                .decls
                .retain(|(decl, _)| !has_mark(program, *decl, "private"));
            if found.exists() {
                found
            } else {
                Found::outside(Type::unknown())
            }
        }
        _ => {
            let mut found = members::of_value(&Solidity, program, receiver, query);
            if matches!(receiver, Value::Instance(decl, _) if is_contract(program, *decl)) {
                found.decls.retain(|(decl, _)| {
                    program.decl(*decl).is(Flags::EXPORTED) || query.name == implicit::CONSTRUCT
                });
            }
            found
        }
    }
}

/// The `using` directives that apply to a use, each with its file.
fn attachments<'s>(
    program: &Program<'s>,
    reference: RefRef,
    receiver: &Type,
) -> Vec<(ScopeRef, &'s Attachment)> {
    let of = |file| {
        let all = own_notes::<Unit>(program, file)
            .into_iter()
            .flat_map(|unit| &unit.attachments);
        all.map(move |one| (ScopeRef::new(file, one.scope), one))
    };
    let around: Vec<_> = program
        .facts(reference.file)
        .scope_chain(program.reference(reference).scope)
        .collect();
    let mut all: Vec<_> = of(reference.file)
        .filter(|(scope, _)| around.contains(&scope.id))
        .collect();
    for decl in program.instance_decls(receiver) {
        all.extend(of(decl.file).filter(|(_, one)| one.is_global));
    }
    // Before Solidity 0.7, a contract inherits its bases' directives.
    let text = &program.file(reference.file).text;
    let pragma = text
        .split_once("pragma solidity")
        .and_then(|(_, rest)| rest.split(';').next());
    if pragma.is_some_and(|versions| {
        ["0.4.", "0.5.", "0.6."]
            .iter()
            .any(|old| versions.contains(old))
    }) {
        for contract in enclosing_types(program, program.query(reference)) {
            for base in &program.ancestry(contract).types {
                all.extend(
                    of(base.decl.file)
                        .filter(|(scope, _)| program.decl(base.decl).body == Some(scope.id)),
                );
            }
        }
    }
    all
}

/// The functions of this name that `using` attaches to the receiver.
fn attached(program: &Program, reference: RefRef, receiver: &Type) -> Found {
    let query = program.query(reference);
    let fits =
        |wanted: &Type| choice::fit(&Solidity, program, receiver, wanted, Phase::Only) != Fit::No;
    let mut found = Found {
        unbound: true,
        ..Found::default()
    };
    for (scope, attachment) in attachments(program, reference, receiver) {
        let to = attachment.to.map(|to| program.eval(scope.file, to));
        let is_exact = |to: &Type| {
            let is_sure = receiver.values().iter().all(|value| match value {
                Value::Instance(..) => types::builtin_name(program, value).is_none(),
                _ => !matches!(
                    values::elementary_name(value),
                    None | Some(values::NUMBER | values::TEXT)
                ),
            });
            if is_sure {
                types::same(program, receiver, to, false)
            } else {
                fits(to)
            }
        };
        if !to.as_ref().is_none_or(is_exact) {
            continue;
        }
        let Some(head) = program.facts(scope.file).head(attachment.functions) else {
            continue;
        };
        let is_named = program.facts(scope.file)[head].name == query.name;
        let functions = program.eval(scope.file, attachment.functions);
        for source in functions.values() {
            match source {
                Value::Type(library) => found.join(members::of_type(
                    &Solidity,
                    program,
                    *library,
                    &Default::default(),
                    query,
                )),
                Value::Function { .. } if is_named => found.join(program.find(scope.with(head))),
                Value::Unknown => found.doubt = Some(Doubt::Unresolved),
                _ => {}
            }
        }
    }
    found.decls.retain(|(decl, _)| {
        let first = params(program, *decl).first().copied();
        program.decl(*decl).kind == Kind::Import
            || first.is_some_and(|first| fits(&declared_type(program, first)))
    });
    found
}

fn keyword(program: &Program, reference: RefRef, call: CallId) -> Found {
    let (facts, query) = (program.facts(reference.file), program.query(reference));
    let callee = match &facts[facts[call].callee] {
        Expr::Custom(values::CREATOR, of) => program.implied_member(
            &program.eval(query.file, of[0]),
            implicit::CONSTRUCT,
            query.file,
        ),
        _ => program.eval(query.file, facts[call].callee),
    };
    match callee.values() {
        [structure @ Value::Type(_)] => member(program, structure, query),
        _ => members::named_parameter(&Solidity, program, &callee, query.name),
    }
}

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let found = match own.kind {
        RefKind::Custom(ELEMENTARY) => {
            Found::outside(Type::outside(OutsideKind::Instance, &own.name))
        }
        RefKind::Custom(_) => members::locals(program, reference.with(own.scope), u32::MAX, query),
        RefKind::Keyword(call) => keyword(program, reference, call),
        RefKind::Name => plain(program, query),
        RefKind::Member(receiver) => {
            let receiver = program.eval(reference.file, receiver);
            let mut found =
                members::of_receiver(program, &receiver, |value| member(program, value, query));
            let is_value = |value: &Value| match value {
                Value::Outside(outside) => outside.kind == OutsideKind::Instance,
                _ => matches!(value, Value::Instance(..) | Value::Unknown),
            };
            if receiver.values().iter().all(is_value) && own.name != implicit::CONSTRUCT {
                found = with_attached(program, reference, &receiver, found);
            }
            found
        }
    };
    match own.call {
        Some(call) => {
            let invocation = Invocation::of(program, reference.file, call, found.unbound);
            choice::choose(&Solidity, program, found, &invocation)
        }
        None => choice::settled(found),
    }
}

fn with_attached(program: &Program, reference: RefRef, receiver: &Type, mut own: Found) -> Found {
    let (mut attached, call) = (
        attached(program, reference, receiver),
        program.reference(reference).call,
    );
    let suits = |decl: DeclRef, passes| {
        let invocation = |call| Invocation::of(program, reference.file, call, passes);
        call.is_some_and(|call| {
            !program.decl(decl).kind.is_function() || invocation(call).suits(program, decl)
        })
    };
    attached.decls.retain(|(decl, _)| suits(*decl, true));
    if attached.decls.is_empty() {
        own.doubt = own.doubt.max(attached.doubt);
        return own;
    }
    // Only an unknown receiver, or a member that takes the same arguments, leaves another choice.
    let is_vague = receiver.has_unknown() || *receiver == types::foreign();
    own.decls
        .retain(|(decl, _)| program.decl(*decl).kind.is_function() && suits(*decl, false));
    let has_builtin = is_among_builtins(&program.reference(reference).name) && own.outside;
    if !own.decls.is_empty()
        || is_vague
        || (has_builtin
            && call.is_some_and(|call| program.facts(reference.file)[call].args.len() < 2))
    {
        attached.join(own);
        attached.doubt = attached.doubt.max(Some(Doubt::Ambiguous));
        attached.unbound = true;
    }
    attached
}

fn is_among_builtins(name: &str) -> bool {
    matches!(
        name,
        "push" | "pop" | "transfer" | "send" | "call" | "delegatecall" | "staticcall"
    )
}

/// Whether two members of one name can't be separate in one contract: one overrides the other, or
/// they collide.
pub fn overrides(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let both = |keyword| has_mark(program, one, keyword) && has_mark(program, other, keyword);
    if both("function") || both("event") {
        return one == other || families::same_signature(&Solidity, program, one, other, one);
    }
    let is_getter_of = |variable: DeclRef, function: DeclRef| {
        let own = program.decl(variable);
        own.kind != Kind::Field
            || !has_mark(program, function, "external")
            || own.is(Flags::EXPORTED)
    };
    is_getter_of(one, other) && is_getter_of(other, one)
}

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let mut meaning = families::related(program, decl, |other| overrides(program, decl, other));
    let query = Query::implied(&own.name, decl.file);
    let mut rivals = Found::default();
    if own.scope == ScopeId::FILE {
        let scope = decl.with(ScopeId::FILE);
        rivals = program.declared_in(scope, u32::MAX, query);
        rivals.join(program.in_globs(scope, query));
        rivals = through_imports(program, rivals);
        rivals
            .decls
            .retain(|(other, _)| overrides(program, decl, *other));
    } else if has_mark(program, decl, "assembly") {
        // Assembly can't shadow any name.
        let facts = program.facts(decl.file);
        for scope in facts.scope_chain(own.scope) {
            rivals.join(
                match facts[scope]
                    .owner
                    .filter(|&owner| facts[owner].kind.is_type())
                {
                    Some(owner) => members::of_type(
                        &Solidity,
                        program,
                        decl.with(owner),
                        &Default::default(),
                        query,
                    ),
                    None => members::locals(program, decl.with(scope), own.span.start, query),
                },
            );
        }
        rivals.decls.retain(|(other, _)| {
            matches!(
                program.decl(*other).kind,
                Kind::Variable | Kind::Parameter | Kind::Field
            ) || has_mark(program, *other, "assembly")
        });
    }
    meaning.join(families::meaning_of(
        program,
        rivals.decls.into_iter().map(|(other, _)| other).collect(),
    ));
    meaning
}
