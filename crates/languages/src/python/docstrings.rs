//! Docstrings that are as good as comments, since nothing shows a way to read them.

use recut_index::facts::Facts;
use recut_index::shape::{Class, Shape};
use recut_index::{FileId, Program, has_word};
use recut_model::Span;

/// Words by which a program reads docstrings, and libraries that read those of plain functions.
const READERS: &str = "__doc__ getdoc pydoc argh defopt fire invoke ply sly typer Cmd";

struct AreRead(bool);

pub fn unread(program: &Program, file: FileId, shape: &Shape) -> Vec<Span> {
    let own = program.file(file);
    let docstring = |holder: &'_ Shape| {
        let doc = holder.children.iter().find(|it| it.class == Class::Doc)?;
        (!doc.span.of(&own.text).contains(">>>") && is_private_to_readers(&own.facts, holder))
            .then_some(doc.span)
    };
    let all: Vec<_> = shape.all().filter_map(docstring).collect();
    let search = || {
        let reads = |text: &str| READERS.split(' ').any(|it| has_word(text, it));
        let mut files = program.sources.search(Some(&super::Python), reads);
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
fn is_private_to_readers(facts: &Facts, holder: &Shape) -> bool {
    let mut uses = facts.refs.iter().filter(|it| it.name == holder.name);
    let is_wrapped = holder
        .children
        .iter()
        .any(|it| it.is("Decorator Arguments"));
    holder.name.is_empty() || (!is_wrapped && uses.all(|it| it.call.is_some()))
}
