//! Code that strict mode changes can't pass between a file that is in it and one that isn't.

use super::settings;
use recut_index::facts::Kind;
use recut_index::linking::{Loading, PlannedFile};
use recut_index::syntax::{Form, Node, Operation, Tags, Tie, Tree};
use recut_index::{FileId, Program};
use recut_model::{Refusal, Span};

fn is_strict(program: &Program, file: FileId) -> bool {
    let (top, path) = (program.top_level(file), program.path(file));

    top.loading == Loading::Live
        || settings::is_typescript(path)
        || settings::is_in_module_package(program, path)
        || settings::has_directive(program, file, "use strict")
}

/// A write that may fail, which only strict code throws on, or something whose meaning differs.
fn sensitive_place(program: &Program, file: FileId, span: Span) -> Option<u32> {
    let Ok(tree) = Tree::open(program, file, Operation::default()) else {
        return Some(span.start);
    };
    let is_sensitive = |it: &Node| match it.form {
        Form::Store | Form::This | Form::Tied(Tie::Arguments) | Form::Unmodelled(_) => true,
        _ => it.is(Tags::UPDATED),
    };
    let found = tree
        .root()
        .all()
        .find(|it| span.covers(it.span) && is_sensitive(it));
    found.map(|it| it.span.start)
}

/// Whether a class, or a function with the directive, is around `span`.
fn is_strict_at(program: &Program, file: FileId, span: Span) -> bool {
    let directives =
        crate::typescript::extra(program, file).map_or(&[][..], |it| &it.strict_bodies);
    let mut classes = program
        .facts(file)
        .decls
        .iter()
        .filter(|it| it.kind == Kind::Class);
    is_strict(program, file)
        || directives.iter().any(|it| it.covers(span))
        || classes.any(|it| it.extent.covers(span))
}

/// Whether the code at `from` would behave differently at `to`.
pub fn differs(program: &Program, from: (FileId, Span), to: (FileId, Span)) -> bool {
    is_strict_at(program, from.0, from.1) != is_strict_at(program, to.0, to.1)
        && sensitive_place(program, from.0, from.1).is_some()
}

pub fn require_same(
    program: &Program,
    file: FileId,
    span: Span,
    to: &PlannedFile,
) -> Result<(), Refusal> {
    let text = span.of(&program.file(file).text);
    let is_class = text.trim_start().starts_with("class ");
    if is_class || (to.file).is_none_or(|it| is_strict(program, it) == is_strict(program, file)) {
        return Ok(());
    }
    sensitive_place(program, file, span).map_or(Ok(()), |at| {
        let reason = format!(
            "only one of {} and {} is in strict mode, which changes what this does",
            program.path(file),
            to.path
        );
        Err(program.blocked(
            file,
            at,
            reason,
            "Put `\"use strict\"` in both, then try again.",
        ))
    })
}
