//! A file that nothing imports is found some other way, or is dead. Until something accounts for
//! it, moving it is an unknown. So is moving one that a framework is known to find by its place.

use recut_index::facts::TextKind;
use recut_index::{FileId, Program, has_word, paths, word_offsets};
use recut_model::Span;

use super::{Move, is_document, is_prose};
use crate::Changes;
use crate::moves::file::linkers;

const FOUND_BY_PLACE: &str = "found_by_place";

/// How many places that hold a found file's name are listed.
const MAX_NAMINGS: usize = 3;

/// Folders whose documents are pages or templates.
const SERVED_FOLDERS: [&str; 6] = [
    "content",
    "pages",
    "public",
    "routes",
    "static",
    "templates",
];

/// The framework that would find `file` at `path`. A component is in no language of its own.
fn finder(program: &Program, file: FileId, path: &str) -> Option<String> {
    let all = program.memo("", || linkers(program))?;
    let own = program.linker(file);
    let mut linkers = own.iter().chain(all.iter().filter(|_| own.is_none()));
    linkers.find_map(|it| it.finder(program, path))
}

pub fn report(it: &Move, changes: &mut Changes) {
    let (program, displaced) = (it.program, it.displaced());
    let placed = displaced.iter().find_map(|&(file, to)| {
        let from = program.path(file);
        let name = |path| program.linker(file)?.module_name(program, path);
        (name(from).is_none() || name(from) != name(to)).then_some(())?;
        let reason = match (finder(program, file, from), finder(program, file, to)) {
            (Some(finder), _) => format!("{finder} finds this file by its name and place"),
            (None, Some(finder)) => format!("{finder} would find {to} by its name and place"),
            (None, None) => return None,
        };
        Some((file, reason))
    });
    if let Some((file, reason)) = placed {
        let mut doubts = changes.evidence.uncertain_references.iter();
        if !doubts.any(|it| it.kind == FOUND_BY_PLACE && it.file == program.path(file)) {
            changes.doubt(file, Span::default(), FOUND_BY_PLACE, reason);
        }
        return report_namings(it, file, changes);
    }
    let edited = changes.edited_files();
    let is_followed =
        |file: &FileId| !it.moves.contains_key(file) && !changes.edits(*file).is_empty();
    let doubts = &changes.evidence.uncertain_references;
    let is_named =
        edited.iter().any(is_followed) || doubts.iter().any(|doubt| doubt.file != it.from);
    if is_named && program.sources.find(it.from).is_some() {
        return;
    }
    // Data that moves together with code stays where that code looks for it.
    let has_code = it.moves.keys().any(|&file| program.linker(file).is_some());
    let mut unaccounted = displaced
        .iter()
        .filter(|it| program.linker(it.0).is_some() || !has_code)
        .filter(|(file, to)| !is_accounted_for(program, *file, to, &edited));
    if let Some(&(file, _)) = unaccounted.next() {
        let subject = match unaccounted.count() {
            0 => "this file, so whatever runs or reads it".to_owned(),
            count => format!("this file or {count} more, so whatever runs or reads them"),
        };
        let reason = format!(
            "nothing imports {subject} may go by the old path: a framework, a script or a person"
        );
        changes.doubt(file, Span::default(), "not_imported", reason);
    }
}

/// `edited` are the files that the move edits or takes along.
fn is_accounted_for(program: &Program, file: FileId, to: &str, edited: &[FileId]) -> bool {
    let (path, name) = (program.path(file), paths::file_name(program.path(file)));
    let is_in = |folders: &[&str]| {
        paths::folder(path)
            .split('/')
            .any(|it| folders.contains(&it))
    };
    let is_named_by = |word: &str, is_fit: &dyn Fn(FileId) -> bool| {
        let mut others = edited.iter().filter(|&&it| it != file && is_fit(it));
        others.any(|&it| has_word(program.sources.text(it), word))
    };
    match (program.linker(file), program.sources.language(file)) {
        (Some(linker), Some(language)) => {
            let is_component = |it| program.linker(it).is_none() && !is_document(program.path(it));
            linker.is_taken_in(program, file, to)
                || program.importers(file).next().is_some()
                || is_named_by(&language.module_word(path), &is_component)
        }
        _ if is_document(path) => !is_in(&SERVED_FOLDERS),
        _ => name.starts_with(".git") || is_named_by(name, &|_| true),
    }
}

/// A framework may call a file by its bare name, as with a command or a library of template tags.
fn report_namings(it: &Move, file: FileId, changes: &mut Changes) {
    let (program, sources) = (it.program, it.program.sources);
    let stem = |path| paths::file_name(paths::without_extension(path));
    let name = stem(program.path(file));
    let is_unique = sources
        .ids()
        .filter(|&it| stem(sources.path(it)) == name)
        .count()
        == 1;
    // Where the framework wants this very name, it isn't one that users choose and call.
    let is_chosen = finder(program, file, &program.path(file).replace(name, "other")).is_some();
    if !is_unique || !is_chosen || name == stem(it.new_path(file)) {
        return;
    }
    let naming = |other: FileId| {
        let source = program.file(other);
        let is_use = |&at: &usize| match source.facts.text_at(at as u32) {
            Some(text) => text.kind == TextKind::Data && text.span.of(&source.text) == name,
            None => source.language.is_none() && !is_prose(program.path(other), &source.text, at),
        };
        let at = word_offsets(&source.text, name).find(is_use)?;
        Some((other, Span::at(at as u32)))
    };
    let holders = sources
        .containing(None, &[name])
        .into_iter()
        .filter(|&it| it != file);
    for place in holders.filter_map(naming).take(MAX_NAMINGS) {
        let reason = format!("this may call {} by its name", program.path(file));
        changes.doubt(place.0, place.1, "path", reason);
    }
}
