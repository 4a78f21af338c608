//! Code that reaches a file by way of its folder: it lists the folder, ends the path with a name
//! that it builds, or goes through a link to the folder.

use recut_index::facts::{Ref, TextKind};
use recut_index::libraries::Fact;
use recut_index::{FileId, Language, Program, has_word, paths};
use recut_model::Span;

use super::{Move, OldPath, line_around};
use crate::Changes;
use crate::wiring::names;

pub fn report(it: &Move, changes: &mut Changes) {
    let (program, sources) = (it.program, it.program.sources);
    let listers = listers(program);
    let mut folders: Vec<_> = [it.from, it.to]
        .into_iter()
        .flat_map(paths::ancestors)
        .collect();
    folders.retain(|folder| !folder.is_empty() && sources.under(folder).next().is_some());
    folders.sort();
    folders.dedup();
    for folder in folders {
        let (old, name) = (OldPath::new(program, folder), paths::file_name(folder));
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
                let after = line_around(&source.text, span.start as usize).1;
                let before = &old.lead_in(program.path(file), &source.text, span);
                let is_directive = || program.top_level(file).is_directive(span);
                let has = |fact| {
                    let is_beside =
                        |it: &&Ref| source.line(it.span.start) == source.line(span.start);
                    let mut beside = source.facts.refs.iter().filter(is_beside);
                    names::is_in_call_with(program, file, span, fact)
                        || beside.any(|it| names::has_fact(program, file, it, fact))
                };
                let is_live = (source.facts.text_at(span.start)).is_some_and(|text| {
                    let is_sentence =
                        text.kind == TextKind::Comment || text.span.of(&source.text).contains(' ');
                    !is_sentence || is_directive()
                });
                // A pattern is judged by what it matches.
                let lists = || {
                    !after.contains('*')
                        && (is_directive()
                            || has(Fact::WalksFolder)
                            || (is_direct && has(Fact::ListsFolder)))
                };
                let is_open = folder == paths::folder(it.from)
                    && open_ends.iter().any(|it| after.contains(it));
                let token = span.of(&source.text).trim_end_matches('/');
                let is_named =
                    token == name || old.is_spelled(it.program.path(file), token, before);
                is_live && is_named && (lists() || (is_open && token.contains('/')))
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
                changes.doubt(file, span, "listed_folder", reason);
            }
        }
    }
    report_linked_folders(it, changes);
}

/// The files that may take in a folder, by a call or by a directive.
fn listers(program: &Program) -> Vec<FileId> {
    let of_language = |&language: &&'static dyn Language| {
        let libraries = program.libraries(language);
        let names = [Fact::ListsFolder, Fact::WalksFolder].map(|it| libraries.names_with(it));
        let words: Vec<_> = names
            .iter()
            .flatten()
            .map(|it| it.trim_matches('*'))
            .collect();
        match words.is_empty() {
            true => Vec::new(),
            false => program.sources.containing(Some(language), &words),
        }
    };
    program
        .sources
        .languages()
        .iter()
        .flat_map(of_language)
        .collect()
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
            let import = imports.find(|it| has_word(&it.specifier, paths::file_name(&link)))?;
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
            changes.doubt(place.0, place.1, "linked_file", reason);
        }
    }
}
