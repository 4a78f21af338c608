//! Inlining a body that returns early.

use recut_index::syntax::{Access, Backend, Form, Inlining, Landing, Node, Operand};
use recut_index::{Code, FileId, Program, code};
use recut_model::Span;

use super::expressions::ASSIGNMENT;
use super::{terminator, types};
use crate::one_exit::OneExit;
use crate::parsed::has_word;
use crate::typescript::TypeScript;

/// The name in `const name = call;`, if that is the call's whole statement.
fn declared<'a>(program: &Program, inlining: &Inlining<'a>) -> Option<&'a Node> {
    let text = &program.file(inlining.file).text;
    let &[.., block, statement, declarator, call] = inlining.path else {
        return None;
    };
    let target = declarator
        .children
        .get(1)
        .filter(|_| declarator.form == Form::Assign)?;
    let keyword = Span::new(statement.span.start, declarator.span.start)
        .of(text)
        .trim();
    (block.form == Form::Block
        && statement.children.len() == 1
        && matches!(keyword, "const" | "let")
        && target.form == Form::Name(Access::Write)
        && !has_word(call.span.of(text), target.span.of(text)))
    .then_some(target)
}

/// The function's declared result, where it is sure to mean the same at the call.
fn result_type(program: &Program, inlining: &Inlining) -> Option<Code> {
    let (function, home) = (inlining.function, inlining.function.file);
    let written = types::annotation_after(
        program,
        home,
        inlining.definition.children.first()?.span.end + 1,
    )?;
    let text = written.of(&program.file(home).text);
    let is_plain = text.split('|').all(|part| {
        matches!(
            part.trim().trim_end_matches("[]"),
            "string" | "number" | "boolean" | "null" | "undefined"
        )
    });
    let is_beside = home == inlining.file
        && program.decl(function).type_params.is_empty()
        && program.owner(function).is_none();
    (is_plain || (is_beside && !has_word(text, "is") && !has_word(text, "asserts")))
        .then(|| Code::copied(program, home, written, &[]))
}

pub fn landing(
    program: &Program,
    inlining: &Inlining,
    fresh: &mut dyn FnMut(&str) -> String,
) -> Landing {
    let (file, own) = (inlining.file, declared(program, inlining));
    let target = own.map_or_else(
        || fresh("result"),
        |name| name.span.of(&program.file(file).text).to_owned(),
    );
    let written = own.and_then(|name| types::annotation_after(program, file, name.span.end));
    let written = written
        .map(|span| Code::copied(program, file, span, &[]))
        .or_else(|| result_type(program, inlining));
    let annotation = written
        .filter(|_| super::is_typescript(program.path(file)))
        .map(|written| code![": ", written]);
    Landing {
        declarations: vec![code![
            "let ",
            &target,
            annotation.unwrap_or_default(),
            terminator(program, file)
        ]],
        target,
        is_whole: own.is_some(),
    }
}

pub fn with_one_exit(
    program: &Program,
    file: FileId,
    body: &Node,
    replacements: &[(Span, Code)],
    target: Option<&str>,
) -> Option<Code> {
    let end = terminator(program, file);
    let result = |statement: &Node| {
        let value = statement.children.first();
        let operand = value.map(|node| Operand {
            code: Code::copied(program, file, node.span, replacements),
            binds: node.binds,
        });
        match (target, operand) {
            (Some(target), Some(value)) if value.binds < ASSIGNMENT => {
                code![target, " = (", value.code, ")", end]
            }
            (Some(target), Some(value)) => code![target, " = ", value.code, end],
            (Some(target), None) => code![target, " = undefined", end],
            (None, Some(operand))
                if !value.is_some_and(|node| matches!(node.form, Form::Literal(_))) =>
            {
                TypeScript.discard(program, file, operand)
            }
            (None, _) => Code::default(),
        }
    };
    // A variable that is declared without a value is `undefined` already.
    OneExit {
        program,
        file,
        replacements,
        result: &result,
        end,
        falls_through: true,
    }
    .body(body, Code::default())
}

pub fn called_literal(program: &Program, inlining: &Inlining, statements: Code) -> Option<Code> {
    let (source, call) = (program.file(inlining.file), inlining.path.last()?);
    // Without semicolons, a line that starts with a bracket continues the one above.
    let starts_line = Span::new(source.line_start(call.span.start), call.span.start)
        .of(&source.text)
        .trim()
        .is_empty();
    (!starts_line || !terminator(program, inlining.file).is_empty()).then_some(())?;
    Some(code![
        "(() => {",
        statements.nested(source.indent_unit().unwrap_or("  ")),
        "\n})()"
    ])
}
