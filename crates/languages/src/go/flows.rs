//! Every place where a value meets a type: assignments, results, elements, arguments, conversions.

use std::rc::Rc;

use recut_index::facts::{Call, Expr, ExprId, Facts};
use recut_index::{FileId, Program, Type, Value};
use recut_model::Span;

use super::values::{infer, parameter, underlying};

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
    flows
        .chain(arguments)
        .chain(instantiations(program, file))
        .collect()
}

/// A type argument, written or inferred, meets its parameter's constraint.
fn instantiations(program: &Program, file: FileId) -> Vec<Meeting> {
    let facts = program.facts(file);
    let mut all = Vec::new();
    for (id, expr) in (0..).map(ExprId).zip(&facts.exprs) {
        let generic = match expr {
            Expr::Instance(of, args) if !args.is_empty() && facts.head(*of).is_some() => {
                program.eval(file, id)
            }
            Expr::Call(call) => program.eval(file, facts[*call].callee),
            _ => continue,
        };
        let bindings = match (expr, generic.values()) {
            (Expr::Instance(..), [Value::Instance(_, bindings)]) => bindings.clone(),
            (Expr::Call(call), [Value::Function { decl, bindings, .. }])
                if !program.decl(*decl).type_params.is_empty() =>
            {
                infer(program, *decl, bindings, file, &facts[*call])
            }
            _ => continue,
        };
        let own = bindings
            .iter()
            .filter(|(param, _)| program.sources.in_repository(param.file));
        all.extend(own.map(|(param, argument)| Meeting {
            file,
            span: place(facts, id).unwrap_or_default(),
            value: argument.clone(),
            expected: Value::Param(*param).into(),
            is_conversion: false,
        }));
    }
    all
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
