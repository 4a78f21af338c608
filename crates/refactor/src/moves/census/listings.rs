//! Code that reaches a file by way of its folder: it lists the folder, ends the path with a name
//! that it builds, or goes through a link to the folder.

use recut_index::facts::TextKind;
use recut_index::{FileId, paths, word_offsets};
use recut_model::Span;

use super::{Move, OldPath, line_around};
use crate::Changes;
use crate::moves::doubt;

/// Calls that take in a folder's own files.
const LISTERS: [&str; 7] = [
    "ReadDir(",
    "iterdir(",
    "listdir(",
    "read_dir(",
    "readdir",
    "scandir(",
    "glob(",
];

/// Those that take in its folders' too.
const WALKERS: [&str; 6] = [
    "Walk",
    "go:embed",
    "include_dir!",
    "require.context(",
    "rglob(",
    "walk(",
];

pub fn report(it: &Move, changes: &mut Changes) {
    let sources = it.program.sources;
    let listers = sources.containing(None, &[&LISTERS[..], &WALKERS].concat());
    let mut folders: Vec<_> = [it.from, it.to]
        .into_iter()
        .flat_map(paths::ancestors)
        .collect();
    folders.retain(|folder| !folder.is_empty() && sources.under(folder).next().is_some());
    folders.sort();
    folders.dedup();
    for folder in folders {
        let (old, name) = (OldPath::new(sources, folder), paths::file_name(folder));
        let is_direct = [it.from, it.to]
            .iter()
            .any(|path| paths::folder(path) == folder);
        let open_ends = ["/${", "/{", "/%s", "/\" +", "/' +"].map(|end| format!("{name}{end}"));
        let mut files = sources.search_among(&listers, None, |text| text.contains(name));
        if folder == paths::folder(it.from) {
            files.extend(sources.containing(None, &open_ends.each_ref().map(String::as_str)));
        }
        for file in files
            .into_iter()
            .filter(|&file| sources.language(file).is_some())
        {
            let source = it.program.file(file);
            let reaches = |&span: &Span| {
                let (before, after) = line_around(&source.text, span.start as usize);
                let has = |calls: &[&str]| {
                    calls
                        .iter()
                        .any(|it| before.contains(it) || after.contains(it))
                };
                let is_live = (source.facts.text_at(span.start)).is_some_and(|text| {
                    let is_sentence =
                        text.kind == TextKind::Comment || text.span.of(&source.text).contains(' ');
                    !is_sentence || before.starts_with("//go:embed")
                });
                // A pattern is judged by what it matches.
                let lists = !after.contains('*') && (has(&WALKERS) || (is_direct && has(&LISTERS)));
                let is_open = folder == paths::folder(it.from)
                    && open_ends.iter().any(|it| after.contains(it));
                let token = span.of(&source.text).trim_end_matches('/');
                let is_named =
                    token == name || old.is_spelled(it.program.path(file), token, before);
                is_live && is_named && (lists || (is_open && token.contains('/')))
            };
            if let Some(span) = old
                .tokens_in(&source.text)
                .into_iter()
                .filter(|it| it.of(&source.text).trim_end_matches('/').ends_with(name))
                .find(reaches)
            {
                let reason = format!(
                    "this takes files from {folder} by their paths, and the move changes those"
                );
                doubt(
                    it.program,
                    &mut changes.evidence,
                    (file, span),
                    "listed_folder",
                    reason,
                );
            }
        }
    }
    report_linked_folders(it, changes);
}

fn report_linked_folders(it: &Move, changes: &mut Changes) {
    let program = it.program;
    let Some(language) = it
        .moves
        .keys()
        .find_map(|&file| program.sources.language(file))
    else {
        return;
    };
    let word = language.module_word(it.from);
    for (link, target) in program.sources.inner_links(language) {
        let through = |&file: &FileId| {
            let mut imports = program.facts(file).imports.iter();
            let import = imports.find(|it| {
                word_offsets(&it.specifier, paths::file_name(&link))
                    .next()
                    .is_some()
            })?;
            let mut edits = changes.edits(file).iter();
            (!edits.any(|it| it.0.covers(import.span))).then_some((file, import.span))
        };
        let is_around = target != it.from && paths::is_within(it.from, &target);
        let users = program.files_with(language, &word);
        if let Some(place) = users.iter().filter(|_| is_around).find_map(through) {
            let reason = format!(
                "this may reach {} through {link}, a link to {target}",
                it.from
            );
            doubt(program, &mut changes.evidence, place, "linked_file", reason);
        }
    }
}
