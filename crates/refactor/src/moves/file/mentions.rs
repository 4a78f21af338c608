//! Finds a moved path in text that no import rule covers: manifests, settings, strings and prose.

use recut_index::facts::TextKind;
use recut_index::linking::Moves;
use recut_index::{FileId, Program, is_word_char, word_offsets};
use recut_model::Span;

use crate::Changes;
use crate::moves::{doubt, mention};

const DOCUMENTS: [&str; 8] = ["adoc", "lock", "markdown", "md", "mdx", "po", "rst", "txt"];

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn without_extension(path: &str) -> &str {
    let stem = name_of(path).rsplit_once('.').filter(|it| !it.0.is_empty());
    stem.map_or(path, |(_, extension)| {
        &path[..path.len() - extension.len() - 1]
    })
}

/// `relative` from `folder`, with as many `..` as it has folders to leave.
fn joined(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The path that is written around an offset.
fn token_at(text: &str, at: usize) -> Span {
    let is_part = |c| is_word_char(c) || matches!(c, '/' | '.' | '-');
    let end = text.len() - text[at..].trim_start_matches(is_part).len();
    (text[..at].trim_end_matches(is_part).len()..at + text[at..end].trim_end_matches('.').len())
        .into()
}

/// `from` is the file or the folder that was asked to move.
pub fn report(program: &Program, from: &str, moves: &Moves, changes: &mut Changes) {
    let is_folder = program.sources.find(from).is_none();
    let word = if is_folder {
        name_of(from)
    } else {
        without_extension(name_of(from))
    };
    let is_unique = program
        .sources
        .ids()
        .filter(|&it| name_of(program.path(it)) == name_of(from))
        .count()
        == 1;
    for file in program
        .sources
        .search(None, |text| word_offsets(text, word).next().is_some())
    {
        let (path, text) = (program.path(file), &*program.file(file).text);
        let folder = path.rsplit_once('/').map_or("", |it| it.0);
        let names_it = |token: &str| {
            let is_it = |full: String| match is_folder {
                true => {
                    (token.contains('/') || program.sources.language(file).is_none())
                        && (full == from || full.starts_with(&format!("{from}/")))
                }
                false => {
                    full == from
                        || (token.contains('/')
                            && without_extension(&full) == without_extension(from))
                }
            };
            let is_built = name_of(path) == "package.json"
                && token.contains('/')
                && without_extension(name_of(token)).trim_end_matches(".d") == word;
            let is_tail =
                !is_folder && is_unique && name_of(token) == name_of(from) && token.contains('.');
            let moves_along = is_folder && moves.contains_key(&file);
            (is_it(joined(folder, token)) && !moves_along)
                || is_it(joined("", token))
                || is_tail
                || (is_built && is_unique)
        };
        for span in word_offsets(text, word)
            .map(|at| token_at(text, at))
            .filter(|it| names_it(it.of(text)))
        {
            if !changes
                .edits(file)
                .iter()
                .any(|(at, _)| at.start < span.end && span.start < at.end)
            {
                judge(program, (file, span), changes);
            }
        }
    }
}

fn judge(program: &Program, (file, span): (FileId, Span), changes: &mut Changes) {
    let (source, name) = (program.file(file), name_of(program.path(file)));
    let line = source.text[source.line_start(span.start) as usize..].trim_start();
    let is_document = name
        .rsplit_once('.')
        .map_or(!name.contains(char::is_lowercase), |it| {
            DOCUMENTS.contains(&it.1)
        });
    // A tool's record of the files that there were.
    let is_record = name.contains("checksum") || name.contains("-lock.");
    let prose = match source.facts.text_at(span.start) {
        _ if source.language.is_none() => Some("document").filter(|_| {
            is_document || is_record || line.starts_with('#') || line.starts_with("//")
        }),
        _ if source.problem.is_some() => None,
        Some(text) if text.kind == TextKind::Comment => Some("comment"),
        Some(text) if text.kind == TextKind::Inert => return,
        Some(text) => Some("string")
            .filter(|_| text.kind != TextKind::Code && text.span.of(&source.text).contains(' ')),
        None if !span.of(&source.text).contains('/') => return,
        None => None,
    };
    match prose {
        Some(kind) => mention(program, &mut changes.evidence, (file, span), kind),
        None => doubt(
            program,
            &mut changes.evidence,
            (file, span),
            "path",
            "this names the old path, and recut doesn't edit it".to_owned(),
        ),
    }
}
