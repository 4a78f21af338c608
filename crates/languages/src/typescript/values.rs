//! Where evaluating JavaScript departs from the common rules.

use recut_index::facts::{Expr, ExprId, Kind, RefKind};
use recut_index::{Doubt, FileId, Found, Module, Program, Query, RefRef, Type, Value};

use super::globals;
use super::lower::{ASSIGNED_EXPORT, AWAITED, OWN_MODULE};

fn builtin(program: &Program, name: &str, args: &[Type], file: FileId) -> Type {
    program.instantiate(
        &program.type_of(&program.in_prelude(Query::implied(name, file))),
        args,
    )
}

/// An import of a name that its module doesn't seem to export comes from somewhere unseen.
pub fn resolve(program: &Program, reference: RefRef) -> Option<Found> {
    let own = program.reference(reference);
    if !matches!(own.kind, RefKind::Member(_)) || own.span.is_empty() {
        return None;
    }
    let found = program.common_resolve(reference);
    Some(if found.exists() || found.doubt.is_some() {
        found
    } else {
        Found::doubtful(Doubt::Unresolved)
    })
}

pub fn member(program: &Program, receiver: &Value, query: Query) -> Option<Found> {
    let on_builtin =
        |name, args: &[Type]| program.member(&builtin(program, name, args, query.file), query);
    match receiver {
        Value::Tuple(parts) => Some(on_builtin("Array", &[parts.iter().cloned().collect()])),
        // A constructor function has a class beside it, which knows its prototype.
        Value::Function { .. } if query.name != "prototype" => Some(on_builtin("Function", &[])),
        Value::Type(class)
            if query.name == "prototype" && program.decl(*class).kind == Kind::Class =>
        {
            Some(Found::value(
                program.instantiate(&receiver.clone().into(), &[]),
            ))
        }
        Value::Instance(class, _) | Value::Param(class)
            if query.name == "constructor" && program.decl(*class).kind == Kind::Class =>
        {
            Some(Found::value(Value::Type(*class).into()))
        }
        // The default import of a CommonJS module is the module.
        Value::Module(module) if query.name == "default" => {
            let found = program.common_member(receiver, query);
            Some(if found.exists() {
                found
            } else {
                Found::value(as_required(program, module))
            })
        }
        Value::Outside(outside) if globals::is_global_object(&outside.name) => {
            globals::find(program, query)
        }
        _ => None,
    }
}

/// What `require` gives: whatever `module.exports` was set to, with any exports added to it.
fn as_required(program: &Program, module: &Module) -> Type {
    let mut whole = Type::default();
    for scope in module.scopes.iter() {
        let facts = program.facts(scope.file);
        let assigned: Vec<_> = facts.named_in(scope.id, ASSIGNED_EXPORT).collect();
        if assigned.is_empty() || facts.decls_in(scope.id).count() > assigned.len() {
            whole.add(Value::Module(module.clone()));
        }
        assigned
            .into_iter()
            .for_each(|id| whole.join(program.type_of_decl(scope.with(id))));
    }
    whole
}

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let facts = program.facts(file);
    match &facts[expr] {
        Expr::Custom(AWAITED, operands) => Some(awaited(
            program,
            &program.eval(file, *operands.first()?),
            file,
        )),
        Expr::Module(import) if facts[*import].specifier != OWN_MODULE => {
            Some(program.module(file, *import).map(|value| match value {
                Value::Module(module) => as_required(program, module),
                other => other.clone().into(),
            }))
        }
        _ => None,
    }
}

fn awaited(program: &Program, value: &Type, file: FileId) -> Type {
    let promise = program.in_prelude(Query::implied("PromiseLike", file));
    let Some(&(promise, _)) = promise.decls.first() else {
        return Type::unknown();
    };
    let unwrap = |value: &Type| {
        value.map(|one| match program.viewed_as(one, promise) {
            Some(bindings) => program.type_args(promise, &bindings).into_iter().collect(),
            // A library's own kind of promise may hold anything.
            None if matches!(one, Value::Outside(_)) => Type::unknown(),
            None => one.clone().into(),
        })
    };
    unwrap(&unwrap(value))
}
