//! What a name means: through scopes, inherited members, imports and packages.

use recut_index::facts::{Expr, ExprId, Flags, Kind, RefKind, ScopeId, Space};
use recut_index::{
    DeclRef, Doubt, FileId, Found, Module, Program, Query, RefRef, ScopeRef, Type, Value,
};

use super::lower::Unit;
use super::{Java, rules};
use crate::overloads::choice::{self, Invocation};
use crate::overloads::declared::{self, Heading};
use crate::overloads::{
    ARRAY, Dialect, METHOD, RECORD, declared_type, enclosing_types, inference, members, notes,
    own_notes, qualified, types,
};
use crate::paths;

// Kinds of custom reference.
pub const ROOT_PACKAGE: u32 = 0;
/// A constructor's name.
pub const OWN_TYPE: u32 = 1;
pub const CASE_LABEL: u32 = 2;

// Kinds of custom expression.
pub const ELEMENT: u32 = 0;
pub const ARITHMETIC: u32 = 1;
pub const SUM: u32 = 2;
pub const SUPER: u32 = 3;
pub const QUALIFIED_SUPER: u32 = 4;
pub const QUALIFIED_THIS: u32 = 5;
/// The type of which the operand is an instance.
pub const TYPE_OF: u32 = 6;
/// The first operand, with the type arguments that the second gives it.
pub const DIAMOND: u32 = 7;
/// What the method that is referred to returns.
pub const REFERRED: u32 = 8;
/// An instance of the class that a `Class` stands for.
pub const CLASS_INSTANCE: u32 = 9;
/// Whatever reflection on the operand may be looking at.
pub const REFLECTED: u32 = 10;
pub const BOXED: u32 = 11;
/// A record's component, with its position added.
pub const COMPONENT: u32 = 12;

const STANDARD: &str = include_str!("standard.txt");

const HEADINGS: [Heading; 4] = [("class", 1), ("enum", 1), ("interface", 1), ("record", 1)];

pub fn unit<'s>(program: &Program<'s>, file: FileId) -> Option<&'s Unit> {
    own_notes(program, file)
}

pub fn package<'s>(program: &Program<'s>, file: FileId) -> &'s str {
    unit(program, file).map_or("", |unit| &unit.package)
}

pub fn builtin(program: &Program, name: &str) -> Type {
    let found = program.in_prelude(Query::implied(name, program.sources.prelude(&Java)));
    program.instantiate(&program.type_of(&found), &[])
}

pub fn in_package(program: &Program, package: &str, name: &str) -> Found {
    declared::in_container(program, &Java, &HEADINGS, (package, name))
}

/// Whether two files are under one source root, so that their types can't share a name.
pub fn are_built_together(program: &Program, one: FileId, other: FileId) -> bool {
    let root = |file| {
        let folder = paths::folder(program.path(file));
        let package = package(program, file).replace('.', "/");
        let root = folder.strip_suffix(&package).unwrap_or(folder);
        root.trim_end_matches('/')
    };
    root(one) == root(other)
}

/// A package's type. Where several modules declare one, a use means that of its own.
fn package_type(program: &Program, package: &str, query: Query) -> Found {
    let mut found = in_package(program, package, query.name);
    let mut near: Vec<_> = found.declarations().collect();
    near.retain(|decl| are_built_together(program, decl.file, query.file));
    choice::keep(&mut found, &near);
    found
}

fn package_named(name: String) -> Found {
    Found::value(Type::from(Value::Module(Module {
        key: name.into(),
        scopes: [].into(),
    })))
}

/// What a name that nothing declares stands for, going by how it is spelled.
fn undeclared(package: &str, query: Query) -> Found {
    match query.name.starts_with(char::is_lowercase) && query.space.intersects(Space::TYPE) {
        true => package_named(qualified(package, query.name)),
        false if query.space.intersects(Space::TYPE) => Found::outside_item(query.name),
        false => Found::outside(Type::unknown()),
    }
}

/// Looks in each space that the name may be in: a variable obscures a type.
fn by_space(query: Query, look: impl Fn(Query) -> Found) -> Found {
    let only = |space| look(Query { space, ..query });
    if query.space == Space::ANY {
        let each = [Space::VALUE, Space::TYPE, METHOD].map(only);
        let mut declared = each.into_iter().filter(|found| !found.decls.is_empty());
        let mut all = declared.next().unwrap_or_else(|| look(query));
        declared.for_each(|found| all.join(found));
        return all;
    }
    if query.space != Space::VALUE | Space::TYPE {
        return look(query);
    }
    let value = only(Space::VALUE);
    if !value.decls.is_empty() {
        return value;
    }
    let of_type = only(Space::TYPE);
    match of_type.decls.is_empty() && value.exists() {
        true => value,
        false => of_type,
    }
}

pub fn member(program: &Program, receiver: &Value, query: Query) -> Found {
    let Value::Module(package) = receiver else {
        return by_space(query, |query| {
            members::of_value(&Java, program, receiver, query)
        });
    };
    let found = package_type(program, &package.key, query);
    match found.exists() || found.doubt.is_some() {
        true => found,
        false => undeclared(&package.key, query),
    }
}

fn member_of(program: &Program, receiver: &Type, query: Query) -> Found {
    members::of_receiver(program, receiver, |value| member(program, value, query))
}

/// What an import of one name brings in: perhaps a type, a field and several methods.
fn imported(program: &Program, import: RefRef, space: Space) -> Found {
    let mut found = program.find(import);
    let is_declared = !found.decls.is_empty();
    found
        .decls
        .retain(|(decl, _)| program.decl(*decl).space.intersects(space));
    found.doubt = found.doubt.filter(|&doubt| doubt != Doubt::Ambiguous);
    found.outside &= !is_declared;
    found
}

fn on_demand(program: &Program, source: &Value, space: Space, query: Query) -> Found {
    let mut found = match source {
        Value::Module(package) if query.space == Space::TYPE => {
            package_type(program, &package.key, query)
        }
        Value::Type(decl) => {
            members::of_type(&Java, program, *decl, &program.bind(*decl, &[]), query)
        }
        Value::Unknown => Found::doubtful(Doubt::Unresolved),
        _ => Found::default(),
    };
    found.decls.retain(|(decl, _)| {
        let own = program.decl(*decl);
        let is_visible = own.is(Flags::EXPORTED) || !matches!(source, Value::Module(_));
        own.space.intersects(space) && is_visible && (own.kind.is_type() || own.is(Flags::STATIC))
    });
    found
}

/// A plain name that no block or type around it has.
fn in_unit(program: &Program, query: Query) -> Found {
    let (file, is_type) = (query.file, query.space == Space::TYPE);
    let mut found = program.declared_in(ScopeRef::new(file, ScopeId::FILE), u32::MAX, query);
    let Some(unit) = unit(program, file).filter(|_| program.sources.in_repository(file)) else {
        return found;
    };
    for import in unit.imports.iter().map(|one| RefRef::new(file, one.name)) {
        let own = program.reference(import);
        if own.name == query.name && own.space.intersects(query.space) {
            found.join(imported(program, import, query.space));
        }
    }
    if !found.exists() && found.doubt.is_none() && is_type {
        found = package_type(program, &unit.package, query);
    }
    if found.exists() || found.doubt.is_some() {
        return found;
    }
    let is_standard = |package: &str| is_type && declared::is_listed(STANDARD, package, query.name);
    let mut is_in_jdk = false;
    for &(source, space) in &unit.on_demand {
        for source in program.eval(file, source).values() {
            found.join(on_demand(program, source, space, query));
            is_in_jdk |= matches!(source, Value::Module(package) if is_standard(&package.key));
        }
    }
    let is_ours = |(decl, _): &(DeclRef, _)| program.sources.in_repository(decl.file);
    if found.decls.iter().any(is_ours) && (is_in_jdk || is_standard("java.lang")) {
        (found.outside, found.doubt) = (true, Some(Doubt::Ambiguous));
    } else if is_type {
        found.join(in_package(program, "java.lang", query.name));
    }
    found
}

fn plain(program: &Program, query: Query) -> Found {
    let found = by_space(query, |query| {
        members::lexical(&Java, program, query, &|_| true, &|| {
            in_unit(program, query)
        })
    });
    match found.exists() || found.doubt.is_some() {
        true => found,
        false => undeclared("", query),
    }
}

fn context(program: &Program, reference: RefRef) -> Type {
    let context = notes(program, reference.file).and_then(|n| n.contexts.get(&reference.id));
    context.map_or_else(Type::unknown, |&expr| program.eval(reference.file, expr))
}

/// A constant of the enum that is switched on, or else a constant in scope.
fn case_label(program: &Program, reference: RefRef) -> Found {
    let (query, subject) = (program.query(reference), context(program, reference));
    members::of_receiver(program, &subject, |value| match value {
        Value::Instance(decl, _) if program.decl(*decl).kind != Kind::Enum => plain(program, query),
        Value::Instance(..) | Value::Param(_) => member(program, value, query),
        Value::Outside(outside) if !outside.name.is_empty() => Found::outside(Type::unknown()),
        _ => {
            let mut found = plain(program, query);
            if found.decls.is_empty() && *value == Value::Unknown {
                found.doubt = Some(Doubt::Unresolved);
            }
            found
        }
    })
}

/// `Type::name` is a static method that takes every argument, or a method of the first.
fn referred(program: &Program, reference: RefRef, receiver: &Type, mut found: Found) -> Found {
    let is_overloaded = found.decls.len() > 1;
    let expected = is_overloaded.then(|| context(program, reference));
    let Some(given) = expected.and_then(|of| inference::lambda_arguments(&Java, program, &of))
    else {
        return choice::settled(found);
    };
    let on_type = matches!(receiver.values(), [Value::Type(_)]);
    let (whole, rest): (Vec<_>, Vec<_>) = (found.decls.iter().cloned())
        .partition(|(decl, _)| !on_type || program.decl(*decl).is(Flags::STATIC));
    let mut chosen = Vec::new();
    for (candidates, given) in [(whole, Some(&given[..])), (rest, given.get(1..))] {
        if let Some(given) = given {
            let invocation = Invocation::with_types(reference.file, given);
            chosen.extend(choice::applicable(&Java, program, &candidates, &invocation).0);
        }
    }
    choice::keep(&mut found, &chosen);
    choice::settled(found)
}

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let found = match own.kind {
        RefKind::Custom(ROOT_PACKAGE) => package_named(own.name.to_string()),
        RefKind::Custom(OWN_TYPE) => Found::of(enclosing_types(program, query).first().copied()),
        RefKind::Custom(_) => case_label(program, reference),
        RefKind::Member(receiver) => {
            let receiver = program.eval(reference.file, receiver);
            let mut found = member_of(program, &receiver, query);
            if own.space == Space::ANY && own.call.is_none() {
                let is_static =
                    |own: &recut_index::facts::Decl| own.kind.is_type() || own.is(Flags::STATIC);
                found
                    .decls
                    .retain(|(decl, _)| is_static(program.decl(*decl)));
            } else if own.space == METHOD && own.call.is_none() {
                return referred(program, reference, &receiver, found);
            }
            found
        }
        _ => plain(program, query),
    };
    match own.call {
        Some(call) => {
            let invocation = Invocation::of(program, reference.file, call, false);
            choice::choose(&Java, program, found, &invocation)
        }
        None => choice::settled(found),
    }
}

/// The first type argument that the values have as instances of a prelude type.
fn argument_as(program: &Program, value: &Value, generic: &str) -> Option<Type> {
    let generic = *program.instance_decls(&builtin(program, generic)).first()?;
    types::arguments_as(program, value, generic)?.pop()
}

fn promoted(program: &Program, left: &Type, right: &Type) -> Type {
    let all = left.values().iter().chain(right.values());
    let names: Option<Vec<_>> = all.map(|value| rules::unboxed(program, value)).collect();
    let widest = names.and_then(|names| {
        let mut results = ["boolean", "int", "long", "float", "double"].into_iter();
        results.find(|result| names.iter().all(|name| rules::widens(name, result)))
    });
    widest.map_or_else(Type::unknown, |name| builtin(program, name))
}

/// What a `Class` may stand for, which is unknown where any object could be behind it.
fn reflected(program: &Program, class: &Value) -> Type {
    let instances = match (argument_as(program, class, "Class"), class) {
        (Some(instances), _) => instances,
        (None, Value::Instance(..)) => return types::foreign(),
        _ => return Type::unknown(),
    };
    types::with_subtypes(program, &instances)
}

fn superclass(program: &Program, of: DeclRef) -> Type {
    let base = program.decl(of).bases.first();
    base.map_or_else(Type::unknown, |&base| program.eval(of.file, base))
}

fn of_operand(program: &Program, code: u32, value: &Value) -> Option<Type> {
    let own = |decl: DeclRef| Type::from(Value::Instance(decl, program.own_bindings(decl)));
    Some(match (code, value) {
        (ELEMENT, _) => argument_as(program, value, ARRAY)
            .or_else(|| argument_as(program, value, "Iterable"))?,
        (CLASS_INSTANCE, _) => argument_as(program, value, "Class")?,
        (BOXED, _) => Java.boxed(program, value).into(),
        (REFLECTED, _) => reflected(program, value),
        (REFERRED, _) => inference::referred_result(program, &value.clone().into()),
        (QUALIFIED_SUPER, Value::Type(decl)) if types::is_interface(program, *decl) => {
            Value::Instance(*decl, program.bind(*decl, &[])).into()
        }
        (SUPER, Value::Instance(decl, _)) | (QUALIFIED_SUPER, Value::Type(decl)) => {
            superclass(program, *decl)
        }
        (QUALIFIED_THIS, Value::Type(decl)) => own(*decl),
        (TYPE_OF, Value::Instance(decl, _)) => Value::Type(*decl).into(),
        (TYPE_OF | QUALIFIED_SUPER, Value::Outside(_)) => value.clone().into(),
        (COMPONENT.., Value::Instance(record, bindings)) => {
            let mut components = program.members(*record);
            components.retain(|&member| {
                program.decl(member).is(RECORD) && program.decl(member).kind == Kind::Field
            });
            let component = *components.get((code - COMPONENT) as usize)?;
            program.substitute(&declared_type(program, component), bindings)
        }
        _ => return None,
    })
}

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let Expr::Custom(code, operands) = &program.facts(file)[expr] else {
        return inference::evaluate(&Java, program, file, expr);
    };
    let operand = |at: usize| program.eval(file, operands[at]);
    let is_string = |at| types::is_builtin(program, &operand(at), "String");
    Some(match *code {
        SUM if is_string(1) || is_string(0) => builtin(program, "String"),
        SUM | ARITHMETIC => promoted(program, &operand(0), &operand(1)),
        DIAMOND => {
            let (written, inferred) = (operand(0), operand(1));
            match (written.values(), inferred.values()) {
                ([Value::Instance(a, _)], [Value::Instance(b, _)]) if a == b => inferred,
                ([Value::Outside(outside)], _) => {
                    Type::outside(recut_index::OutsideKind::Proxy, &outside.name)
                }
                _ => written,
            }
        }
        code => {
            operand(0).map(|value| of_operand(program, code, value).unwrap_or_else(Type::unknown))
        }
    })
}
