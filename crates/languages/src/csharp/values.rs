//! The types of the expressions that only C# has.

use recut_index::facts::{Expr, ExprId, Kind};
use recut_index::{DeclRef, FileId, Program, Type, Value};

use super::{CSharp, conversions};
use crate::overloads::{declared_type, has_mark, inference, params, types};

// Kinds of custom expression.
pub const NULLABLE: u32 = 0;
pub const NOT_NULL: u32 = 1;
pub const ELEMENT: u32 = 2;
pub const FIRST_ARGUMENT: u32 = 3;
pub const AWAITED: u32 = 4;
pub const TASK_OF: u32 = 5;
pub const BASE: u32 = 6;
/// The first operand if it is declared, or else the second.
pub const EITHER: u32 = 7;
/// Two operands, and the operators that the first declares.
pub const OPERATOR: u32 = 8;
/// The `Type` that describes the operand.
pub const TYPE_OF: u32 = 9;
/// An instance of what a `Type` describes.
pub const DESCRIBED: u32 = 10;
/// Whatever reflection on the operand may be looking at.
pub const REFLECTED: u32 = 11;
/// One part of a value, given with its `Deconstruct`. The position is added to this, and so is the
/// number of parts times [`MAX_PARTS`].
pub const PART: u32 = 12;
pub const MAX_PARTS: u32 = 256;

/// The prelude's type of this name that has this many type parameters.
pub fn prelude_type(program: &Program, name: &str, arity: usize) -> Option<DeclRef> {
    let prelude = program.sources.prelude(&CSharp);
    let facts = program.facts(prelude);
    let mut named = facts.named(name).iter().copied();
    let id = named.find(|&id| facts[id].kind.is_type() && facts[id].type_params.len() == arity)?;
    Some(DeclRef::new(prelude, id))
}

pub fn builtin(program: &Program, name: &str, args: &[Type]) -> Type {
    let decl = prelude_type(program, name, args.len());
    decl.map_or_else(Type::unknown, |decl| {
        Value::Instance(decl, program.bind(decl, args)).into()
    })
}

pub fn argument_as(program: &Program, value: &Value, generic: &str) -> Option<Type> {
    types::arguments_as(program, value, prelude_type(program, generic, 1)?)?.pop()
}

pub fn is_struct(program: &Program, value: &Value) -> bool {
    match value {
        Value::Instance(decl, _) => has_mark(program, *decl, "struct") || is_tuple(program, value),
        _ => is_tuple(program, value),
    }
}

fn is_tuple(program: &Program, value: &Value) -> bool {
    matches!(types::unnamed(program, value), Value::Tuple(_))
}

fn base(program: &Program, of: DeclRef) -> Type {
    let ancestry = program.ancestry(of);
    let parts = program.parts(of);
    let firsts = parts
        .iter()
        .filter_map(|part| Some(program.eval(part.file, *program.decl(*part).bases.first()?)));
    let is_class = |base: &Type| match base.values() {
        [Value::Instance(decl, _)] => {
            !types::is_interface(program, *decl) && program.decl(*decl).name != "Object"
        }
        _ => true,
    };
    let written = firsts
        .into_iter()
        .find(is_class)
        .filter(|_| ancestry.types.len() > 1 || types::is_open(program, of));
    written.unwrap_or_else(|| builtin(program, "Object", &[]))
}

fn of_operand(program: &Program, code: u32, value: &Value) -> Option<Type> {
    let own = || Type::from(value.clone());
    let argument = |generic| argument_as(program, value, generic);
    Some(match (code, value) {
        (NULLABLE, _) if is_struct(program, value) && argument("Nullable").is_none() => {
            builtin(program, "Nullable", &[own()])
        }
        (NULLABLE, _) => own(),
        (NOT_NULL, _) => argument("Nullable").unwrap_or_else(own),
        (ELEMENT, _) => argument("IEnumerable")?,
        (FIRST_ARGUMENT, _) => types::element(program, &own()),
        (AWAITED, _) => argument("Task").or_else(|| argument("ValueTask"))?,
        (BASE, Value::Instance(decl, _)) => base(program, *decl),
        (DESCRIBED, _) => argument("__TypeOf").unwrap_or_default(),
        (REFLECTED, Value::Instance(decl, _)) => match argument("__TypeOf") {
            Some(described) => types::with_subtypes(program, &described),
            None if program.decl(*decl).name == "Type" => Type::unknown(),
            None => types::foreign(),
        },
        (REFLECTED, Value::Outside(outside)) if !matches!(&*outside.name, "" | "TypeInfo") => {
            types::foreign()
        }
        _ => return None,
    })
}

fn part(program: &Program, whole: &Value, methods: &Type, code: u32) -> Option<Type> {
    let (count, position) = ((code / MAX_PARTS) as usize, (code % MAX_PARTS) as usize);
    if let Value::Tuple(parts) = types::unnamed(program, whole) {
        return parts.get(position).cloned();
    }
    let declared = methods.values().iter().find_map(|method| match method {
        Value::Function {
            decl,
            bindings,
            unbound,
        } => {
            let outputs = params(program, *decl).split_off(usize::from(*unbound));
            let output = *outputs.get(position).filter(|_| outputs.len() == count)?;
            Some((
                output,
                program.bind(*decl, &[]).and(bindings.iter().cloned()),
            ))
        }
        _ => None,
    });
    let positional = || {
        let Value::Instance(record, bindings) = whole else {
            return None;
        };
        let mut members = program.members(*record).into_iter();
        let constructor = members.find(|&member| has_mark(program, member, "primary"))?;
        Some((
            *params(program, constructor).get(position)?,
            bindings.clone(),
        ))
    };
    let (output, bindings) = declared.or_else(positional)?;
    Some(program.substitute(&declared_type(program, output), &bindings))
}

fn operator(program: &Program, left: &Type, right: &Type, declared: impl Fn() -> Type) -> Type {
    let is = |name| {
        [left, right]
            .iter()
            .any(|side| types::is_builtin(program, side, name))
    };
    let is_enum = |side: &Type| matches!(side.values(), [Value::Instance(decl, _)] if program.decl(*decl).kind == Kind::Enum);
    let all = || left.values().iter().chain(right.values());
    let names: Option<Vec<_>> = all()
        .map(|value| types::builtin_name(program, value))
        .collect();
    let results = [
        "Boolean", "Int32", "UInt32", "Int64", "UInt64", "Single", "Double", "Decimal",
    ];
    let promoted = names.and_then(|names| {
        let mut results = results.into_iter();
        results.find(|result| names.iter().all(|name| conversions::widens(name, result)))
    });
    match promoted {
        _ if is("String") => builtin(program, "String", &[]),
        // A constant beside an unsigned operand becomes unsigned too.
        Some(_) if (is("UInt32") || is("UInt64")) && is("Int32") => Type::unknown(),
        Some(name) => builtin(program, name, &[]),
        None if is_enum(left) && left == right => left.clone(),
        None => inference::referred_result(program, &declared()),
    }
}

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let (code, operands) = match &program.facts(file)[expr] {
        Expr::Custom(code, operands) => (*code, operands),
        Expr::Prelude(name) => {
            let decl = (0..3).find_map(|arity| prelude_type(program, name, arity));
            return decl.map(|decl| Value::Type(decl).into());
        }
        _ => return inference::evaluate(&CSharp, program, file, expr),
    };
    let operand = |at: usize| program.eval(file, operands[at]);
    let each = |of: &dyn Fn(&Value) -> Option<Type>| {
        operand(0).map(|v| of(v).unwrap_or_else(Type::unknown))
    };
    Some(match code {
        TASK_OF => builtin(program, "Task", &[operand(0)]),
        TYPE_OF => builtin(program, "__TypeOf", &[operand(0)]),
        EITHER => operand(usize::from(!matches!(
            operand(0).values(),
            [Value::Type(_)]
        ))),
        OPERATOR => operator(program, &operand(0), &operand(1), || operand(2)),
        PART.. => each(&|whole| part(program, whole, &operand(1), code - PART)),
        _ => each(&|value| of_operand(program, code, value)),
    })
}
