//! The types of an extracted function's parameters: as declared, or else as the server infers them.

use recut_index::facts::{Expr, Flags, Kind};
use recut_index::syntax::{Constant, Form, Node, Variable};
use recut_index::{Code, DeclRef, FileId, Program, is_word_char};
use recut_model::Span;

/// The annotation that follows a variable's name or a function's parameters, at `from`.
pub fn annotation_after(program: &Program, file: FileId, from: u32) -> Option<Span> {
    let annotations = &crate::typescript::extra(program, file)?.annotations;
    let between = |annotation: &Span| {
        Span::new(from, annotation.start.max(from))
            .of(&program.file(file).text)
            .trim()
            == ":"
    };
    annotations.iter().copied().find(|annotation| {
        annotation.start > from && annotation.start < from + 200 && between(annotation)
    })
}

/// What the server says is the type of the variable at `at`, on one line.
pub fn described(program: &Program, file: FileId, at: Span) -> Option<String> {
    if super::settings::imports_by_base_url(program, file) {
        return None;
    }
    let name = at.of(&program.file(file).text);
    let (head, written) = program
        .description(file, at.start)?
        .split_once(&format!("{name}: "))?;
    let mut lines = written
        .lines()
        .map(str::trim)
        .take_while(|line| !line.is_empty() && !line.starts_with("```"));
    let mut text = lines.next()?.to_owned();
    while text.matches('{').count() > text.matches('}').count() {
        text = format!("{text} {}", lines.next()?);
    }
    (!head.contains("function")
        && !text.contains("...;")
        && !text.contains("<...>")
        && !text.contains("more ..."))
    .then(|| text.replace("; }", " }"))
}

/// Whether every name in a type that the server wrote can be written in this file.
fn is_nameable(program: &Program, file: FileId, written: &str) -> bool {
    let facts = program.facts(file);
    let is_known = |word: &str| {
        !facts.named(word).is_empty()
            || program.libraries(program.language(file)).is_global(word)
            || program
                .in_prelude(recut_index::Query::implied(word, file))
                .exists()
            || program
                .declarations_of(program.language(file), word)
                .is_empty()
    };
    written
        .split(|c| !is_word_char(c))
        .filter(|word| word.starts_with(char::is_uppercase))
        .all(is_known)
        && !written.contains("this")
}

pub fn of_variable(program: &Program, variable: &Variable) -> Option<Code> {
    let (file, own) = (variable.decl.file, program.decl(variable.decl));
    let declared = annotation_after(program, file, own.span.end).filter(|_| own.is(Flags::TYPED));
    // A test before the lines may have narrowed a union.
    let may_be_narrowed = |span: &Span| {
        !variable.is_assigned()
            && ["|", "unknown", "any"]
                .iter()
                .any(|mark| span.of(&program.file(file).text).contains(mark))
    };
    if let Some(declared) = declared.filter(|span| !may_be_narrowed(span)) {
        return Some(Code::copied(program, file, declared, &[]));
    }
    let facts = program.facts(file);
    if let Expr::Instance(of, _) = facts[own.value]
        && facts[of] == Expr::Prelude("String")
        && own.kind == Kind::Variable
        && declared.is_none()
        && !own.extent.of(&program.file(file).text).starts_with("const")
    {
        return Some("string".into());
    }
    let at = variable
        .uses
        .first()
        .filter(|_| !variable.is_assigned())
        .map_or(own.span, |(span, _)| *span);
    let inferred =
        described(program, file, at).filter(|written| is_nameable(program, file, written));
    let widened = inferred.map(|written| {
        if written.parse::<f64>().is_ok() {
            "number".to_owned()
        } else {
            written
        }
    });
    widened
        .map(Code::from)
        .or_else(|| Some(Code::copied(program, file, declared?, &[])))
}

pub fn of_literals(values: &[&Node], text_of: impl Fn(usize) -> String) -> String {
    let mut names: Vec<_> = (values.iter().enumerate())
        .map(|(index, node)| match node.form {
            Form::Literal(Constant::Boolean(_)) => "boolean".to_owned(),
            Form::Literal(Constant::Number(_)) => "number".to_owned(),
            Form::Literal(Constant::Text { .. }) => "string".to_owned(),
            _ => text_of(index),
        })
        .collect();
    names.sort();
    names.dedup();
    names.join(" | ")
}

/// The type parameters around `span` that `mentioned` names, with those that their bounds name.
pub fn parameters_named(
    program: &Program,
    file: FileId,
    span: Span,
    outermost: Span,
    mut mentioned: String,
) -> Vec<DeclRef> {
    let (facts, text) = (program.facts(file), &program.file(file).text);
    let owners = facts
        .decls
        .iter()
        .filter(|decl| decl.extent.covers(span) && outermost.covers(decl.extent));
    let mut all: Vec<DeclRef> = Vec::new();
    for &id in owners.flat_map(|decl| &decl.type_params) {
        all.retain(|outer| facts[outer.id].name != facts[id].name);
        all.push(DeclRef::new(file, id));
    }
    let is_named = |param: &DeclRef, text: &str| {
        recut_index::word_offsets(text, &program.decl(*param).name)
            .next()
            .is_some()
    };
    for _ in 0..all.len() {
        let bounds: Vec<_> = all
            .iter()
            .filter(|param| is_named(param, &mentioned))
            .map(|param| program.decl(*param).extent.of(text))
            .collect();
        mentioned = format!("{mentioned} {}", bounds.join(" "));
    }
    all.into_iter()
        .filter(|param| is_named(param, &mentioned))
        .collect()
}
