//! The types of expressions, as far as they follow from what is declared.

use recut_index::facts::{Call, CallId, Expr, ExprId, Flags, Kind};
use recut_index::{Bindings, DeclRef, FileId, Outside, OutsideKind, Program, Type, Value};

use super::notes::op;
use super::{Go, members, standard};

/// Valid code has no cycle of definitions, and seldom nests types deeper than this.
pub const MAX_DEPTH: usize = 12;

/// The name and arguments of one of the prelude's types, such as `Map`.
pub fn composite<'s>(program: &Program<'s>, value: &Value) -> Option<(&'s str, Vec<Type>)> {
    match value {
        Value::Instance(decl, bindings) if !program.sources.in_repository(decl.file) => {
            let name = program.decl(*decl).name.as_str();
            let is_composite = !name.is_empty() && !name.contains('_');
            is_composite.then(|| (name, program.type_args(*decl, bindings)))
        }
        _ => None,
    }
}

fn compose(program: &Program, name: &str, argument: Type) -> Type {
    let prelude = program.sources.prelude(&Go);
    let named = program.facts(prelude).named(name).iter();
    let of: Type = named
        .map(|&id| Value::Type(DeclRef::new(prelude, id)).into())
        .collect();
    program.instantiate(&of, &[argument])
}

/// The struct type that a value is, unless it is named or something else.
pub fn structure(program: &Program, value: &Value) -> Option<DeclRef> {
    match value {
        Value::Instance(decl, _) => {
            let own = program.decl(*decl);
            (own.name.is_empty() && own.kind == Kind::Shape).then_some(*decl)
        }
        _ => None,
    }
}

pub fn pointee(program: &Program, of: &Type) -> Type {
    of.map(|value| match composite(program, value) {
        Some(("Pointer", args)) => args.into_iter().collect(),
        _ => value.clone().into(),
    })
}

/// Follows definitions, and the constraints of type parameters.
pub fn underlying(program: &Program, of: &Type) -> Type {
    let step = |value: &Value| match value {
        Value::Instance(decl, bindings) if composite(program, value).is_none() => {
            let own = program.decl(*decl);
            let is_named = !own.name.is_empty();
            is_named.then(|| program.substitute(&program.eval(decl.file, own.value), bindings))
        }
        Value::Param(param) => Some(program.bound(*param)),
        _ => None,
    };
    let mut current = of.clone();
    for _ in 0..MAX_DEPTH {
        let next = current.map(|value| step(value).unwrap_or_else(|| value.clone().into()));
        if next == current {
            return current;
        }
        current = next;
    }
    Type::unknown()
}

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let facts = program.facts(file);
    Some(match &facts[expr] {
        Expr::Call(call) => call_result(program, file, *call),
        Expr::Nth(of, position) => program.eval(file, *of).map(|value| match value {
            Value::Tuple(parts) => parts.get(*position as usize).cloned().unwrap_or_default(),
            // An outside function's results are all outside; any other second value is `ok`.
            Value::Outside(_) | Value::Unknown => value.clone().into(),
            _ if *position == 0 => value.clone().into(),
            _ => Type::default(),
        }),
        Expr::Custom(op, operands) => {
            let (first, rest) = operands.split_first()?;
            let operand = program.eval(file, *first);
            operand.map(|value| operate(program, *op, value, file, rest))
        }
        _ => return None,
    })
}

/// An expression that stands for a type, as the values of that type.
fn as_type(program: &Program, file: FileId, expr: ExprId) -> Type {
    program.eval(file, expr).map(|value| match value {
        Value::Type(_) => program.instantiate(&value.clone().into(), &[]),
        Value::Outside(outside) => Type::outside(OutsideKind::Instance, &outside.name),
        _ => value.clone().into(),
    })
}

fn type_arguments(program: &Program, file: FileId, args: &[ExprId]) -> Vec<Type> {
    args.iter().map(|&a| as_type(program, file, a)).collect()
}

fn operate(program: &Program, op: u32, value: &Value, file: FileId, rest: &[ExprId]) -> Type {
    let itself = Type::from(value.clone());
    match (op, value) {
        (op::INDEX | op::DEREFERENCE, Value::Type(_)) => itself,
        (op::INDEX, Value::Function { decl, .. }) => {
            let params = program.decl(*decl).type_params.iter();
            let args = type_arguments(program, file, rest);
            Type::from(Value::Function {
                decl: *decl,
                bindings: params.map(|&id| decl.with(id)).zip(args).collect(),
                unbound: false,
            })
        }
        (op::INDEX, Value::Outside(outside)) if outside.kind == OutsideKind::Item => {
            let is_own_type = |&arg: &ExprId| {
                let index = program.eval(file, arg);
                program.mentions_repository(&index) && outside.name != "reflect#TypeFor"
            };
            match rest.iter().any(is_own_type) {
                true => Type::outside(OutsideKind::Proxy, &outside.name),
                false => itself,
            }
        }
        (op::DEREFERENCE, Value::Outside(_)) => itself,
        (op::DEREFERENCE, _) => pointee(program, &underlying(program, &itself)),
        (op::SLICE, _) => {
            let sliced = pointee(program, &itself);
            underlying(program, &sliced).map(|inner| match composite(program, inner) {
                Some(("Array", args)) => compose(program, "Slice", args.into_iter().collect()),
                _ => sliced.clone(),
            })
        }
        _ => underlying(program, &pointee(program, &itself))
            .map(|inner| part_of(program, op, inner, file, rest)),
    }
}

/// A key, an element or a field of an underlying type.
fn part_of(program: &Program, op: u32, of: &Value, file: FileId, rest: &[ExprId]) -> Type {
    if let Some((name, mut args)) = composite(program, of) {
        return match (op, name) {
            (op::KEY | op::RANGE_FIRST, "Map") => args.swap_remove(0),
            (op::KEY | op::RANGE_FIRST, "Slice" | "Array") => Type::default(),
            _ => args.pop().unwrap_or_default(),
        };
    }
    match (of, structure(program, of)) {
        (Value::Outside(outside), _) => match (op, rest) {
            (op::KEYED, [key])
                if outside.kind != OutsideKind::Proxy
                    && !standard::is_collection(&outside.name) =>
            {
                let field = program.facts(file).head(*key);
                let field = field.map_or("", |id| &program.facts(file)[id].name);
                Type::outside(OutsideKind::Instance, &format!("{}.{field}", outside.name))
            }
            _ => derived_from(outside),
        },
        (Value::Instance(_, bindings), Some(fields)) => {
            let field = match (op, rest) {
                (op::KEYED, [key]) => program.eval(file, *key),
                (op::POSITION.., _) => members::listed(program, fields)
                    .nth((op - op::POSITION) as usize)
                    .map_or_else(Type::unknown, |field| program.type_of_decl(field)),
                _ => Type::unknown(),
            };
            program.substitute(&field, bindings)
        }
        (Value::Function { .. }, _) if matches!(op, op::RANGE_FIRST | op::RANGE_SECOND) => {
            let yielding = underlying(program, &parameter(program, of, 0));
            yielding.map(|one| parameter(program, one, (op - op::RANGE_FIRST) as usize))
        }
        (Value::Function { .. }, _) if op == op::KEY => Type::default(),
        _ => Type::unknown(),
    }
}

/// What an outside value holds or returns is outside too, unless it is generic.
fn derived_from(outside: &Outside) -> Type {
    match outside.kind {
        OutsideKind::Proxy => Type::unknown(),
        _ => Type::outside(OutsideKind::Instance, &format!("{}()", outside.name)),
    }
}

/// The type that a function wants at a position.
pub fn parameter(program: &Program, function: &Value, position: usize) -> Type {
    let Value::Function { decl, bindings, .. } = function else {
        return Type::unknown();
    };
    let Some(param) = members::listed(program, *decl).take(position + 1).last() else {
        return Type::default();
    };
    let declared = program.substitute(&program.type_of_decl(param), bindings);
    match program.decl(param).is(Flags::REST) {
        true => declared.map(|slice| part_of(program, op::INDEX, slice, decl.file, &[])),
        false if position < program.decl(*decl).params.len() => declared,
        false => Type::default(),
    }
}

pub fn result(program: &Program, function: DeclRef, bindings: &Bindings) -> Type {
    let declared = program.eval(function.file, program.decl(function).value);
    program.substitute(&declared, bindings)
}

fn call_result(program: &Program, file: FileId, id: CallId) -> Type {
    let facts = program.facts(file);
    let call = &facts[id];
    let callee = program.eval(file, call.callee);
    callee.map(|value| match value {
        Value::Type(_) => {
            let args = match &facts[call.callee] {
                Expr::Custom(op::INDEX, operands) => type_arguments(program, file, &operands[1..]),
                _ => Vec::new(),
            };
            program.instantiate(&value.clone().into(), &args)
        }
        _ => underlying(program, &value.clone().into()).map(|function| match function {
            Value::Function { decl, bindings, .. } => {
                result(program, *decl, &infer(program, *decl, bindings, file, call))
            }
            Value::Outside(outside) => outside_result(program, outside, file, call),
            _ => Type::unknown(),
        }),
    })
}

fn outside_result(program: &Program, callee: &Outside, file: FileId, call: &Call) -> Type {
    let first = call.args.first().map_or(ExprId::UNKNOWN, |arg| arg.value);
    let arguments = call.args.iter().map(|arg| program.eval(file, arg.value));
    match callee.name.as_str() {
        "new" => compose(program, "Pointer", as_type(program, file, first)),
        "make" => as_type(program, file, first),
        "append" => program.eval(file, first),
        "min" | "max" => arguments.collect(),
        name => {
            // Only a package's functions can be generic, and the prelude has the standard ones.
            let is_function = name
                .split_once('#')
                .is_some_and(|(_, s)| !s.contains(['.', '(']));
            let may_be_generic = is_function && standard::is_third_party(name);
            match may_be_generic && { arguments }.any(|arg| program.mentions_repository(&arg)) {
                true => Type::unknown(),
                false => derived_from(callee),
            }
        }
    }
}

/// Reads the type parameters that weren't given off the arguments.
pub fn infer(
    program: &Program,
    function: DeclRef,
    given: &Bindings,
    file: FileId,
    call: &Call,
) -> Bindings {
    let params = program.decl(function).type_params.iter();
    let params: Vec<_> = params.map(|&id| function.with(id)).collect();
    if params.is_empty() {
        return given.clone();
    }
    let mut unifier = Unifier {
        program,
        params: &params,
        bound: given.clone(),
    };
    let generic = Value::Function {
        decl: function,
        bindings: Bindings::default(),
        unbound: false,
    };
    for (position, argument) in call.args.iter().enumerate() {
        let mut actual = program.eval(file, argument.value);
        if argument.spread {
            actual = actual.map(|slice| operate(program, op::RANGE_SECOND, slice, file, &[]));
        }
        unifier.unify(&parameter(program, &generic, position), &actual, 0);
    }
    // In `[S ~[]E, E any]`, `S` tells `E`.
    for &param in &params {
        if let Some(actual) = unifier.bound.get(param).cloned() {
            unifier.unify(&program.bound(param), &actual, 0);
        }
    }
    let unseen = params.iter().map(|&param| (param, Type::unknown()));
    unifier.bound.and(unseen)
}

struct Unifier<'a> {
    program: &'a Program<'a>,
    params: &'a [DeclRef],
    bound: Bindings,
}

impl Unifier<'_> {
    fn unify(&mut self, declared: &Type, actual: &Type, depth: usize) {
        let program = self.program;
        let ([wanted], [given, ..], true) = (declared.values(), actual.values(), depth < MAX_DEPTH)
        else {
            return;
        };
        let pairs: Vec<(Type, Type)> = match (wanted, given) {
            (_, Value::Unknown) => return,
            (Value::Param(param), _) if self.params.contains(param) => {
                self.bound = self.bound.and([(*param, actual.clone())]);
                return;
            }
            (Value::Instance(one, own), Value::Instance(other, seen)) if one == other => {
                let own = program.type_args(*one, own).into_iter();
                own.zip(program.type_args(*one, seen)).collect()
            }
            (Value::Tuple(own), Value::Tuple(seen)) => {
                own.iter().cloned().zip(seen.iter().cloned()).collect()
            }
            (
                Value::Function { decl, bindings, .. },
                Value::Function {
                    decl: other,
                    bindings: seen,
                    ..
                },
            ) => {
                let results = (
                    result(program, *decl, bindings),
                    result(program, *other, seen),
                );
                let each = |at| {
                    (
                        parameter(program, wanted, at),
                        parameter(program, given, at),
                    )
                };
                let count = program.decl(*decl).params.len();
                (0..count).map(each).chain([results]).collect()
            }
            _ => {
                let inner = (underlying(program, declared), underlying(program, actual));
                Vec::from_iter(Some(inner).filter(|(a, b)| (a, b) != (declared, actual)))
            }
        };
        for (declared, actual) in pairs {
            self.unify(&declared, &actual, depth + 1);
        }
    }
}
