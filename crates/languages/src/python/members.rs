//! What `receiver.name` means, where Python differs from the common rule.

use recut_index::facts::{Kind, RefKind, implicit};
use recut_index::libraries::Fact;
use recut_index::{
    DeclRef, Doubt, Found, Module, Outside, OutsideKind, Program, Query, RefRef, Type, Value,
};

use super::notes::Notes;
use super::{library, modules};

pub fn member(program: &Program, receiver: &Value, query: Query) -> Option<Found> {
    let renamed = |name| program.member_of(receiver, Query { name, ..query });
    match (receiver, query.name) {
        (Value::Module(module), _) => Some(of_module(program, receiver, module, query)),
        (Value::Outside(outside), _) => of_outside(program, outside, query),
        (Value::Unknown | Value::Function { .. }, _) => None,
        (Value::Tuple(parts), _) => {
            let class = program.type_of(&program.in_prelude(Query::implied("tuple", query.file)));
            let tuple = program.instantiate(&class, &[parts.iter().cloned().collect()]);
            Some(program.member(&tuple, query))
        }
        (_, implicit::CONSTRUCT) => Some(renamed("__init__")),
        (_, implicit::CALL) => Some(renamed("__call__")),
        (Value::Type(class), implicit::ELEMENT) => {
            library::descends_from(program, *class, "enum_Enum")
                .then(|| Found::value(program.instantiate(&receiver.clone().into(), &[])))
        }
        (_, implicit::ELEMENT) => element(program, receiver, query),
        (Value::Instance(class, _) | Value::Param(class), _) if query.reference.is_some() => {
            Some(of_instance(program, receiver, *class, query))
        }
        _ => None,
    }
}

fn has_own(program: &Program, receiver: &Value, name: &str, query: Query) -> bool {
    let found = program.common_member(receiver, Query::implied(name, query.file));
    (found.decls.iter()).any(|(decl, _)| program.sources.in_repository(decl.file))
}

/// What a class's own `__iter__` gives.
fn element(program: &Program, receiver: &Value, query: Query) -> Option<Found> {
    let result = |name| {
        has_own(program, receiver, name, query).then(|| {
            let method = program.implied_member(&receiver.clone().into(), name, query.file);
            program.declared_result(&method, query.file)
        })
    };
    let of_iterator = || {
        let iterator = result("__iter__").or_else(|| result("__aiter__"))?;
        Some(iterator.map(|value| match value {
            Value::Instance(decl, _) if !program.sources.in_repository(decl.file) => {
                program.element(&value.clone().into(), query.file)
            }
            _ => Type::unknown(),
        }))
    };
    result("__next__").or_else(of_iterator).map(Found::value)
}

fn of_instance(program: &Program, receiver: &Value, class: DeclRef, query: Query) -> Found {
    let found = program.common_member(receiver, query);
    let is_class = program.decl(class).kind.is_type();
    let forwards = |hook| has_own(program, receiver, hook, query);
    if found.decls.is_empty()
        && is_class
        && (forwards("__getattr__") || forwards("__getattribute__"))
    {
        return Found::doubtful(Doubt::Unresolved);
    }
    found
}

fn of_module(program: &Program, receiver: &Value, module: &Module, query: Query) -> Found {
    let mut found = program.common_member(receiver, query);
    // `from . import name` in a package's own `__init__.py` doesn't import itself.
    found.decls.retain(|&(decl, _)| {
        let own = program.decl(decl);
        let origin = program.facts(decl.file).head(own.value);
        own.kind != Kind::Import || origin.is_none_or(|id| Some(decl.with(id)) != query.reference)
    });
    if !found.decls.is_empty() {
        return found;
    }
    if let Some(submodule) = modules::submodule(program, module, query.name) {
        return Found::value(submodule);
    }
    let is_lazy = || {
        let mut files = module.scopes.iter().map(|scope| program.facts(scope.file));
        files.any(|facts| {
            facts
                .named_in(facts.exports_scope(), "__getattr__")
                .next()
                .is_some()
        })
    };
    let is_written = query.reference.map(|it| program.reference(it).kind);
    if !found.exists() && matches!(is_written, Some(RefKind::Member(_))) && is_lazy() {
        found.doubt = Some(Doubt::Unresolved);
    }
    found
}

fn of_outside(program: &Program, outside: &Outside, query: Query) -> Option<Found> {
    let (name, path) = (query.name, format!("{}.{}", outside.name, query.name));
    let item = |kind| Found::outside(Type::outside(kind, &path));
    let is_constant = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    let libraries = program.libraries(&super::Python);
    match outside.kind {
        _ if libraries.says_of_path(Fact::MirrorsMembers, &outside.name) => {
            Some(Found::doubtful(Doubt::Unresolved))
        }
        OutsideKind::Instance if library::is_open_object(&outside.name) => {
            Some(Found::doubtful(Doubt::Unresolved))
        }
        OutsideKind::Instance => None,
        // A framework's `settings.PAGE_SIZE` is a variable of one of the repository's modules.
        OutsideKind::Proxy if is_constant => Some(Found::doubtful(Doubt::Unresolved)),
        OutsideKind::Proxy if library::is_class_name(name) => Some(item(OutsideKind::Item)),
        OutsideKind::Proxy => None,
        OutsideKind::Module => modules::absolute(program, query.file, &path)
            .map(Found::value)
            .or_else(|| is_namespace(program, query, &path).then(|| item(OutsideKind::Module))),
        _ if path == "sys.modules" => Some(Found::outside(Type::unknown())),
        _ if library::is_standard(&path) => {
            let found = library::described(program, &outside.name, query);
            Some(if found.exists() {
                found
            } else {
                item(OutsideKind::Item)
            })
        }
        _ => None,
    }
}

/// Whether the file imports something under this dotted name, which is then a package.
fn is_namespace(program: &Program, query: Query, dotted: &str) -> bool {
    let mut imports = program.facts(query.file).imports.iter();
    imports.any(|it| {
        it.specifier
            .strip_prefix(dotted)
            .is_some_and(|rest| rest.starts_with('.'))
    })
}

/// `x.__name` means the member of the class that it is written in, whatever `x` is.
pub fn private(program: &Program, reference: RefRef) -> Option<Found> {
    let offset = program.reference(reference).span.start;
    let mut found = program.common_resolve(reference);
    let Some((_, class)) = Notes::of(program, reference.file).class_at(offset) else {
        (found.decls).retain(|(decl, _)| program.owner_type(*decl).is_none());
        return Some(found);
    };
    Some(Found::of(program.members_named(
        reference.with(class),
        program.query(reference),
    )))
}
