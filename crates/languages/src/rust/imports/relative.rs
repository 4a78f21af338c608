//! What ties an item to its place: relative paths and `cfg` conditions.

use recut_index::facts::Kind;
use recut_index::{DeclRef, FileId, Program, word_offsets};
use recut_model::Span;

use super::tree::ModulePath;
use super::{tree, write};

/// The `cfg` attributes of a declaration, each on a line.
pub(super) fn conditions(program: &Program, decl: DeclRef) -> String {
    let text = &program.file(decl.file).text;
    let statement =
        write::module_statement(program, decl.file, program.decl(decl).span).unwrap_or_default();
    let head = Span::new(
        statement.start,
        program.decl(decl).span.start.max(statement.start),
    )
    .of(text);
    let each = head
        .match_indices("#[cfg(")
        .filter_map(|(at, _)| Some(&head[at..at + head[at..].find(")]")? + 2]));
    each.map(|it| format!("{it}\n")).collect()
}

/// Each run of `self::` and `crate::rust::` that leads out of the inline modules inside `span`, with the
/// module that it names.
pub(super) fn relative_paths(
    program: &Program,
    file: FileId,
    span: Span,
) -> Vec<(Span, ModulePath)> {
    let (source, Some(own)) = (program.file(file), tree::of_file(program, file)) else {
        return Vec::new();
    };
    let (text, facts) = (span.of(&source.text), &source.facts);
    let starts = ["self", "super"]
        .into_iter()
        .flat_map(|word| word_offsets(text, word));
    let path = |at: usize| {
        let start = span.start + at as u32;
        let words = text[at..]
            .split("::")
            .take_while(|it| matches!(*it, "self" | "super"));
        let (length, supers) = words.fold((0, 0), |(length, supers), it| {
            (length + it.len() + 2, supers + usize::from(it == "super"))
        });
        let inline = facts
            .decls
            .iter()
            .filter(|it| {
                it.kind == Kind::Namespace && it.body.is_some() && it.extent.contains(start)
            })
            .count();
        (length > 0
            && supers >= inline
            && !text[..at].ends_with("::")
            && facts.text_at(start).is_none())
        .then(|| {
            (
                Span::new(start, start + length as u32 - 2),
                own.up(supers - inline),
            )
        })
    };
    starts.filter_map(path).collect()
}
