//! `source` lines, which follow a script that moves. A script has no imports to add or remove.

use recut_index::linking::{AnchoredTo, Migration, *};
use recut_index::{FileId, Program, is_word_char};
use recut_model::{Refusal, Span, Status};

use super::notes::notes;
use super::{Shell, scripts};
use crate::paths;

pub struct Imports;

fn unsupported<T>() -> Result<T, Refusal> {
    let reason = "a shell script has no imports that could follow code to another file";
    Err(Refusal::new(
        Status::NotSupported,
        reason,
        "Move the code by hand, and source its file.",
    ))
}

/// The literal end of a `source` argument, and whether a variable or a command comes before it.
fn literal_tail(text: &str, word: Span) -> (Span, bool) {
    let written = word.of(text).trim_end_matches(['"', '\'']);
    let head = written.trim_end_matches(|c| is_word_char(c) || matches!(c, '/' | '.' | '-'));
    let is_computed = head.contains('$') || head.contains('`');
    let skipped = written[head.len()..]
        .find('/')
        .filter(|_| is_computed)
        .map_or(0, |at| at + 1);
    (
        Span::new(
            word.start + (head.len() + skipped) as u32,
            word.start + written.len() as u32,
        ),
        is_computed,
    )
}

fn respell(
    program: &Program,
    file: FileId,
    word: Span,
    target: FileId,
    moves: &Moves,
) -> Result<Option<(Span, String)>, ()> {
    let new_path = |file| program.path_after(moves, file);
    let (text, path) = (&program.file(file).text, program.path(file));
    let (span, is_computed) = literal_tail(text, word);
    let (tail, own) = (span.of(text), paths::folder(path));
    let extension = if paths::extension(tail).is_empty() {
        ".bash"
    } else {
        ""
    };
    let leads_there = |base: &&str| {
        [tail.to_owned(), format!("{tail}{extension}")]
            .iter()
            .any(|it| paths::join(base, it).as_deref() == Some(program.path(target)))
    };
    let mut bases = paths::ancestors(path).chain(paths::ancestors(program.path(target)));
    let base = bases.find(leads_there).ok_or(())?;
    let is_loaded = text[..word.start as usize]
        .trim_end_matches([' ', '"', '\''])
        .ends_with("load");
    let finds_itself = is_loaded
        || (is_computed
            && ["dirname", "BASH_SOURCE", "${0%", "BATS_TEST_DIRNAME"]
                .iter()
                .any(|it| text.contains(it)));
    let base = match paths::folder(new_path(file)) {
        new if new == own || !finds_itself => base,
        new if base == own => new,
        _ => return Err(()),
    };
    let mut way = paths::relative(base, new_path(target));
    if !program.path(target).ends_with(paths::file_name(tail)) {
        way.truncate(way.trim_end_matches(extension).len());
    }
    let dot = if !is_computed && !way.starts_with("..") && tail.starts_with('.') {
        "./"
    } else {
        ""
    };
    Ok(Some((span, format!("{dot}{way}"))).filter(|(_, new)| new != tail))
}

/// The places where a script uses its own folder for anything but sourcing.
fn own_folder_uses(program: &Program, file: FileId) -> Vec<Span> {
    let source = program.file(file);
    let line_of = |at: u32| {
        source
            .lines()
            .line_span(&source.text, source.line(at))
            .unwrap_or_default()
    };
    let is_sourcing = |at: u32| {
        notes(program, file)
            .sources
            .iter()
            .any(|it| line_of(at).covers(it.span))
    };
    let marks = [
        "BASH_SOURCE[0]}\")",
        "BASH_SOURCE%",
        "BASH_SOURCE[0]%",
        "dirname \"$0",
        "dirname -- \"$0",
        "dirname $0",
        "${0%",
    ]
    .into_iter();
    let hits = marks
        .flat_map(|it| source.text.match_indices(it))
        .map(|(at, _)| at as u32)
        .filter(|&at| !is_sourcing(at));
    let uses = hits.flat_map(|at| {
        match source
            .facts
            .decls
            .iter()
            .find(|it| line_of(at).covers(it.span) && !it.name.is_empty())
        {
            Some(variable) => source
                .facts
                .refs
                .iter()
                .filter(|it| it.name == variable.name && it.span != variable.span)
                .map(|it| it.span)
                .collect(),
            None => vec![Span::at(at)],
        }
    });
    uses.filter(|it| !is_sourcing(it.start)).collect()
}

impl Linker for Imports {
    fn taken_whole(&self, program: &Program, file: FileId, _: &str) -> Vec<FileId> {
        scripts::company(program, file).files.clone()
    }

    fn top_level(&self, program: &Program, file: FileId) -> TopLevel {
        let mut top = TopLevel::default();
        for it in program.references_named(file, "BASH_SOURCE") {
            top.anchor(program.reference(it).span, "BASH_SOURCE", AnchoredTo::Path);
        }
        top
    }

    fn target(&self, _: &Program, _: FileId, _: &Link) -> Target {
        Target::Unknown
    }

    fn link(&self, _: &Program, _: &Access) -> Result<Option<Link>, Refusal> {
        // Whatever a script can call is in its process already.
        Ok(None)
    }

    fn rebase(&self, _: &Program, _: FileId, _: &Link, _: &PlannedFile) -> Result<Link, Refusal> {
        unsupported()
    }

    fn rewrite(&self, _: &Program, _: &PlannedFile, _: &ImportChanges) -> ImportEdits {
        ImportEdits::default()
    }

    fn receive(&self, _: &Program, _: &PlannedFile) -> Result<Relinking, Refusal> {
        unsupported()
    }

    fn is_taken_in(&self, program: &Program, file: FileId, to: &str) -> bool {
        to.ends_with(".bats") && crate::import_editor::stays_with_tests(program.path(file), to)
    }

    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal> {
        let (program, moves, mut relinking) =
            (migration.program, migration.moves, Relinking::default());
        for file in migration.concerned(&Shell, |_| true) {
            let changes_folder = migration.changes_folder(file);
            for source in &notes(program, file).sources {
                let targets = scripts::candidates(program, file, &source.path);
                if !changes_folder && !targets.iter().any(|it| moves.contains_key(it)) {
                    continue;
                }
                match targets
                    .first()
                    .filter(|_| targets.len() == 1)
                    .map(|&it| respell(program, file, source.span, it, moves))
                {
                    Some(Ok(edit)) => relinking
                        .edits
                        .extend(edit.map(|(span, text)| (file, span, text.into()))),
                    None if source.path.starts_with(['/', '~']) => {}
                    _ => relinking.doubt(
                        file,
                        source.span,
                        "recut can't tell how this path is found",
                    ),
                }
            }
            let uses = changes_folder
                .then(|| own_folder_uses(program, file))
                .into_iter()
                .flatten();
            for span in uses {
                relinking.doubt(
                    file,
                    span,
                    "this depends on the folder that the script is in",
                );
            }
        }
        Ok(relinking)
    }
}
