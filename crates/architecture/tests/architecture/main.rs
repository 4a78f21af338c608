mod graph;

use std::sync::Arc;

use recut_index::{Answers, Overlay, Program, Sources};

type Files<'a> = &'a [(&'a str, &'a str)];

/// A tree in memory. An empty text in `changes` takes the file away.
fn overlaid(sources: &Sources, changes: Files) -> Sources {
    let entry = |&(path, text): &(&str, &str)| {
        (path.to_owned(), (!text.is_empty()).then(|| Arc::from(text)))
    };
    sources.with_overlay(&changes.iter().map(entry).collect::<Overlay>())
}

fn with_program<T>(files: Files, query: impl FnOnce(&Program) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let empty = Sources::open(&root, recut_languages::ALL, Arc::default(), Vec::new);
    query(&Program::new(&overlaid(&empty, files), &Answers::default()))
}

fn compared(files: Files, changes: Files, moved: Files) -> recut_architecture::Comparison {
    with_program(files, |before| {
        let sources = overlaid(before.sources, changes);
        recut_architecture::compare(before, &Program::new(&sources, before.answers()), moved)
    })
}
