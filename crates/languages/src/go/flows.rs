//! Every place where a value meets a type: assignments, results, elements, arguments, conversions.

use std::rc::Rc;

use recut_index::facts::{Call, Expr, ExprId, Facts};
use recut_index::{FileId, Program, Type, Value};
use recut_model::Span;

use super::values::{parameter, underlying};

pub struct Meeting {
    pub file: FileId,
    pub span: Span,
    pub value: Type,
    /// For an argument of an outside function, that function.
    pub expected: Type,
    pub is_conversion: bool,
}

pub fn in_files(program: &Program, mut files: Vec<FileId>) -> Vec<Rc<Vec<Meeting>>> {
    files.sort();
    files.dedup();
    program.sources.preload(&files);
    let of = |file| program.memo(program.path(file), || in_file(program, file));
    files.into_iter().filter_map(of).collect()
}

pub fn in_file(program: &Program, file: FileId) -> Vec<Meeting> {
    let facts = program.facts(file);
    let flows = facts.flows.iter().map(|flow| Meeting {
        file,
        span: place(facts, flow.value).unwrap_or_default(),
        value: program.eval(file, flow.value),
        expected: program.eval(file, flow.expected),
        is_conversion: false,
    });
    let arguments = facts
        .calls
        .iter()
        .flat_map(|call| arguments(program, file, call));
    flows.chain(arguments).collect()
}

fn arguments(program: &Program, file: FileId, call: &Call) -> Vec<Meeting> {
    let callee = program.eval(file, call.callee);
    let is_conversion = matches!(callee.values(), [Value::Type(_), ..]);
    let expected = |position| match callee.values() {
        [Value::Type(_), ..] => program.instantiate(&callee, &[]),
        [Value::Outside(builtin)] if builtin.name == "append" && position > 0 => {
            let slice = underlying(program, &program.eval(file, call.args[0].value));
            let element = |one: &Value| super::values::composite(program, one)?.1.pop();
            slice.map(|one| element(one).unwrap_or_else(Type::unknown))
        }
        _ => underlying(program, &callee).map(|function| match function {
            Value::Outside(_) => function.clone().into(),
            _ => parameter(program, function, position),
        }),
    };
    let mut all = Vec::new();
    for (position, argument) in call.args.iter().enumerate() {
        let value = program.eval(file, argument.value);
        let values = match value.values() {
            [] => continue,
            [Value::Tuple(results)] => results.to_vec(),
            _ => vec![value],
        };
        all.extend((position..).zip(values).map(|(position, value)| Meeting {
            file,
            span: argument.span,
            value,
            expected: expected(position),
            is_conversion,
        }));
    }
    all
}

/// Somewhere in an expression's text.
fn place(facts: &Facts, expr: ExprId) -> Option<Span> {
    match &facts[expr] {
        Expr::Ref(id) => Some(facts[*id].span),
        Expr::Call(id) => Some(facts[*id].span),
        Expr::Decl(id) => Some(facts[*id].span),
        Expr::Nth(of, _) => place(facts, *of),
        Expr::Instance(of, parts) => place(facts, *of).or_else(|| place(facts, *parts.first()?)),
        Expr::Custom(_, parts) | Expr::Union(parts) => place(facts, *parts.first()?),
        _ => None,
    }
}
