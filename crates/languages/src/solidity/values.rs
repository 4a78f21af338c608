//! Solidity's types, conversions and visibility.

use recut_index::facts::{CallId, Expr, ExprId};
use recut_index::{DeclRef, FileId, OutsideKind, Program, Query, Type, Value};

use super::Solidity;
use crate::overloads::choice::{Form, Phase};
use crate::overloads::types::{self, Fit};
use crate::overloads::{Dialect, declared_type, has_mark};

// Kinds of custom expression.
pub const ELEMENT: u32 = 0;
/// The result of arithmetic on the operand.
pub const OPERATION: u32 = 1;
/// `type(C)`.
pub const META: u32 = 2;
/// `new C`, before it is called.
pub const CREATOR: u32 = 3;

/// A number of any size, and a string literal: each converts to several types.
pub const NUMBER: &str = "number";
pub const TEXT: &str = "text";

/// Built-in types are outside types whose names start with `#`.
pub fn elementary(name: &str) -> Type {
    Type::outside(OutsideKind::Instance, &format!("#{name}"))
}

pub fn elementary_name(value: &Value) -> Option<&str> {
    match value {
        Value::Outside(outside) => outside.name.strip_prefix('#'),
        _ => None,
    }
}

/// `uint` and 128 for `uint128`.
fn sized(name: &str) -> (&str, Option<u32>) {
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (family, name[family.len()..].parse().ok())
}

fn converts(from: &str, to: &str) -> Fit {
    match (sized(from), sized(to)) {
        _ if from == to => Fit::Yes,
        ((NUMBER, _), ("uint" | "int" | "bytes", Some(_))) | ((TEXT, _), ("bytes", Some(_))) => {
            Fit::Maybe
        }
        ((TEXT, _), ("string" | "bytes", None)) => Fit::Yes,
        ((ours, Some(small)), (theirs, Some(large))) => Fit::of(ours == theirs && small <= large),
        _ => Fit::No,
    }
}

impl Dialect for Solidity {
    fn fit(&self, program: &Program, argument: Option<&Value>, param: &Value, _: Phase) -> Fit {
        let Some(argument) = argument else {
            return Fit::Maybe;
        };
        let is_vague = |value: &Value| {
            *value == Value::Unknown || Type::from(value.clone()) == types::foreign()
        };
        match (elementary_name(argument), elementary_name(param)) {
            _ if is_vague(argument) || is_vague(param) => Fit::Maybe,
            (Some(from), Some(to)) => converts(from, to),
            (None, Some("function")) => Fit::Maybe,
            (Some(_), None) | (None, Some(_)) => Fit::No,
            (None, None) => types::subtype(program, argument, param, &|_, given, wanted| {
                let is_computed = |of: &Type| *of == elementary("constant") || of.has_unknown();
                match is_computed(given) || is_computed(wanted) {
                    true => Fit::Maybe,
                    false => Fit::of(types::same(program, given, wanted, false)),
                }
            }),
        }
    }

    /// A call compiles only if one function applies.
    fn beats(&self, _: &Program, _: &Form, _: &Form, _: &[Type]) -> bool {
        false
    }

    fn sees(&self, program: &Program, member: DeclRef, through: DeclRef, query: Query) -> bool {
        !has_mark(program, member, "private")
            || (program.owner_type(member) == Some(through)
                && (member.file == query.file || query.reference.is_none()))
    }
}

/// What a getter gives for a state variable of this type, or indexing for a container.
fn innermost(program: &Program, value: &Value) -> Type {
    match types::builtin_name(program, value) {
        Some(name) if name.starts_with("__") => {
            types::element(program, &value.clone().into()).map(|inner| innermost(program, inner))
        }
        _ => value.clone().into(),
    }
}

fn result(program: &Program, file: FileId, call: CallId) -> Type {
    let facts = program.facts(file);
    let call = &facts[call];
    if let Expr::Custom(CREATOR, of) = &facts[call.callee] {
        return program.eval(file, of[0]);
    }
    let name = facts.head_name(call.callee);
    program
        .eval(file, call.callee)
        .map(|callee| match (callee, name) {
            (Value::Function { decl, .. }, _) => declared_type(program, *decl),
            (Value::Type(_), _) => program.instantiate(&callee.clone().into(), &[]),
            _ if elementary_name(callee) == Some("function") => Type::unknown(),
            (Value::Outside(_), "keccak256" | "sha256" | "blockhash") => elementary("bytes32"),
            (Value::Outside(_), "decode") => match call.args.get(1) {
                Some(of) => program.instantiate(&program.eval(file, of.value), &[]),
                None => Type::unknown(),
            },
            (Value::Outside(outside), _) if outside.kind == OutsideKind::Item => types::foreign(),
            _ => innermost(program, callee),
        })
}

pub fn evaluate(program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
    let (code, operand) = match &program.facts(file)[expr] {
        Expr::Call(call) => return Some(result(program, file, *call)),
        Expr::Custom(code, operands) => (*code, program.eval(file, operands[0])),
        _ => return None,
    };
    Some(
        operand.map(|value| match (code, elementary_name(value).map(sized)) {
            (ELEMENT, Some(("bytes", _))) => elementary("bytes1"),
            (ELEMENT, None) if matches!(value, Value::Outside(_)) => types::foreign(),
            (ELEMENT, _) => types::element(program, &value.clone().into()),
            (OPERATION, Some(("uint" | "int" | NUMBER, _))) => elementary(NUMBER),
            (OPERATION, None) if matches!(value, Value::Instance(..)) => value.clone().into(),
            (META, _) | (OPERATION, Some(_)) => types::foreign(),
            _ => Type::unknown(),
        }),
    )
}
