//! Types that are told by a later use.

use recut_index::facts::{Call, Expr, ExprId, RefKind, Space};
use recut_index::{DeclRef, FileId, Program, Query, RefRef, Type, Value};

use crate::rust::notes::listed;
use crate::rust::{calls, members, traits, types};

/// A variable's type, with the gaps that its later uses fill: `let mut all = Vec::new();`.
pub(crate) fn inferred(program: &Program, file: FileId, operands: &[ExprId]) -> Option<Type> {
    const FILLING: &str =
        "push push_back push_front insert extend extend_from_slice entry set replace get_or_insert";
    let facts = program.facts(file);
    let mut known = program.eval(file, operands[0]);
    let Expr::Decl(variable) = facts[operands[1]] else {
        return None;
    };
    // A value of which nothing is known may be coerced where it is used.
    if !types::has_holes(program, &known) || (known.has_unknown() && operands[0] != ExprId::UNKNOWN)
    {
        return Some(known);
    }
    let is_it = |expr: ExprId| match facts[expr] {
        Expr::Ref(id)
            if facts[id].name == facts[variable].name && facts[id].kind == RefKind::Name =>
        {
            program
                .find(RefRef::new(file, id))
                .declarations()
                .any(|decl| decl == DeclRef::new(file, variable))
        }
        _ => false,
    };
    for flow in facts.flows.iter().filter(|flow| is_it(flow.value)) {
        if types::has_holes(program, &known) {
            known = types::merge(program, &known, &program.eval(file, flow.expected));
        }
    }
    for call in &facts.calls {
        let Some(name) = facts
            .head(call.callee)
            .map(|id| &facts[id])
            .filter(|_| types::has_holes(program, &known))
        else {
            continue;
        };
        let learnt = match name.kind {
            RefKind::Member(receiver) if listed(FILLING, &name.name) && is_it(receiver) => {
                filled(program, file, call, &known, &name.name)
            }
            _ => call
                .args
                .iter()
                .position(|argument| is_it(argument.value))
                .and_then(|position| calls::expected(program, file, call, position)),
        };
        known = learnt.map_or(known.clone(), |learnt| {
            types::merge(program, &known, &learnt)
        });
    }
    Some(known)
}

pub(crate) fn filled(
    program: &Program,
    file: FileId,
    call: &Call,
    receiver: &Type,
    name: &str,
) -> Option<Type> {
    let found = members::of(
        program,
        receiver,
        Query {
            space: Space::VALUE,
            ..Query::implied(name, file)
        },
    );
    let [(method, known)] = &found.decls[..] else {
        return None;
    };
    let callee = Value::Function {
        decl: *method,
        bindings: known.clone(),
        unbound: false,
    };
    let bindings = calls::bindings(program, &callee, file, call)?;
    Some(types::substitute(
        program,
        &traits::self_type(program, program.owner(*method)?),
        &bindings,
    ))
}
