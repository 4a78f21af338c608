mod graph;
mod rule_files;
mod rules;
mod vocabulary;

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

/// Checks `files` against the `[architecture]` section `rules`.
fn checked(rules: &str, files: Files) -> recut_architecture::Report {
    let settings = format!("version = 1\n[architecture]\n{rules}");
    let all = [files, &[("recut.toml", settings.as_str())]].concat();
    with_program(&all, recut_architecture::check).unwrap()
}

fn found(report: &recut_architecture::Report) -> Vec<String> {
    let findings = report.findings.iter();
    (findings.map(|one| format!("{}:{} {}", one.file, one.line, one.message))).collect()
}
