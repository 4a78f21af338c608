//! What the syntax tree doesn't show of a declaration.

use recut_index::syntax::Node;
use recut_index::{FileId, Program};
use recut_model::Span;

use crate::typescript::extra;

pub fn hoisted<'s>(program: &Program<'s>, file: FileId) -> &'s [Span] {
    extra(program, file).map_or(&[], |it| &it.hoisted)
}

pub fn is_generator(program: &Program, file: FileId, definition: &Node) -> bool {
    let body = definition
        .body()
        .map_or(definition.span.end, |it| it.span.start);
    let generators = extra(program, file).map_or(&[][..], |it| &it.generators);
    (generators.iter()).any(|it| (definition.span.start..body).contains(&it.start))
}

pub fn head<'s>(program: &Program<'s>, file: FileId, definition: &Node) -> &'s str {
    let parameters = definition
        .children
        .first()
        .map_or(definition.span.end, |list| list.span.start);
    let source = program.file(file);
    Span::new(
        source.line_start(definition.span.start),
        parameters.max(definition.span.start),
    )
    .of(&source.text)
}
