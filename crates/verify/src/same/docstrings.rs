//! Docstrings that are as good as comments, since nothing shows a way to read them.

use recut_index::word_offsets;
use recut_languages::shape::{Class, Shape};
use recut_model::Span;

use crate::tree::View;

/// Words by which a program reads docstrings, and libraries that read those of plain functions.
const READERS: &str = "__doc__ getdoc pydoc argh defopt fire invoke ply sly typer Cmd";

struct AreRead(bool);

pub fn unread(view: &View) -> Vec<Span> {
    let program = view.program;
    let docstring = |holder: &'_ Shape| {
        let doc = holder.children.iter().find(|it| it.class == Class::Doc)?;
        (!view.text(doc.span).contains(">>>") && is_private_to_readers(view, holder))
            .then_some(doc.span)
    };
    let all: Vec<_> = view.shape.all().filter_map(docstring).collect();
    let search = || {
        let reads = |text: &str| {
            READERS
                .split(' ')
                .any(|it| word_offsets(text, it).next().is_some())
        };
        let mut files = program
            .sources
            .search(Some(program.language(view.file)), reads);
        // A word in a comment reads nothing.
        files.retain(|&file| {
            let (source, is_reader) = (program.file(file), |name: &str| {
                READERS.split(' ').any(|it| it == name)
            });
            let facts = &source.facts;
            source.problem.is_some()
                || source.text.contains("__doc__")
                || facts
                    .imports
                    .iter()
                    .any(|it| it.specifier.split('.').next().is_some_and(is_reader))
                || facts
                    .refs
                    .iter()
                    .any(|it| ["getdoc", "Cmd"].contains(&it.name.as_str()))
        });
        AreRead(!files.is_empty())
    };
    match all.is_empty() || program.memo("", search).is_none_or(|it| it.0) {
        true => Vec::new(),
        false => all,
    }
}

/// Whether no decorator, base class or callee is handed what the docstring belongs to.
fn is_private_to_readers(view: &View, holder: &Shape) -> bool {
    let mut uses = view.facts().refs.iter().filter(|it| it.name == holder.name);
    let is_wrapped = holder
        .children
        .iter()
        .any(|it| it.label == "Decorator" || it.label == "Arguments");
    holder.name.is_empty() || (!is_wrapped && uses.all(|it| it.call.is_some()))
}
