//! The body of a copy that keeps its name and calls the merged function.

use recut_index::facts::Flags;
use recut_index::syntax::{Form, Node};
use recut_index::{Code, DeclRef, Program, code};
use recut_model::Refusal;

use super::{is_generator, shipping, terminator};

pub(super) fn forwarding_body(
    program: &Program,
    function: DeclRef,
    definition: &Node,
    callee: Code,
) -> Result<Code, Refusal> {
    let params = program
        .decl(function)
        .params
        .iter()
        .map(|&id| program.decl(function.with(id)));
    if params.clone().any(|param| param.name.is_empty())
        || definition
            .all()
            .any(|node| matches!(node.form, Form::This | Form::Tied(_)))
    {
        let reason =
            "this copy must keep its name, and what it is given can't be passed on as it is";
        return Err(program.blocked(
            function.file,
            definition.span.start,
            reason,
            "Merge the statements inside instead.",
        ));
    }
    if shipping::is_shipped(program, function.file, definition) {
        let at = definition.span.start;
        return Err(program.blocked(function.file, at, shipping::SHIPPED, "Keep both."));
    }
    let arguments = params.map(|param| {
        format!(
            "{}{}",
            if param.is(Flags::REST) { "..." } else { "" },
            param.name
        )
    });
    let operator = if is_generator(program, function.file, definition) {
        "yield* "
    } else {
        ""
    };
    let call = code![operator, callee, "(", Code::join(arguments, ", "), ")"];
    let has_block = definition
        .body()
        .is_some_and(|body| body.form == Form::Block);
    Ok(if has_block {
        code!["return ", call, terminator(program, function.file)]
    } else {
        call
    })
}
