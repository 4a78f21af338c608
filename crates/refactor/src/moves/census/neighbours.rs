//! What is found from the moved code's own place: by a relative path, or by having its name.

use std::sync::LazyLock;

use recut_index::facts::TextKind;
use recut_index::linking::Moves;
use recut_index::{FileId, Program, paths};
use recut_model::Span;
use regex::Regex;

use super::{Move, is_edited, is_prose};
use crate::Changes;

static RELATIVE_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["'`(](\.\.?/[^\s"'`()?#*$]*)"#).expect("the pattern is valid"));

/// Folders in which a tool keeps what it knows of the files beside them, by their names.
const SATELLITE_FOLDERS: [&str; 6] = [
    "__image_snapshots__",
    "__mocks__",
    "__screenshots__",
    "__snapshots__",
    "cassettes",
    "snapshots",
];

/// A bundler takes `a.ios.js` in place of `a.js`.
const PLATFORMS: [&str; 4] = ["android", "ios", "native", "web"];

/// Relative paths in `span` that lead to a file now, and wouldn't from `to`.
pub fn report_relative_paths(
    program: &Program,
    (file, span): (FileId, Span),
    to: &str,
    moves: &Moves,
    changes: &mut Changes,
) {
    let (source, from, sources) = (program.file(file), program.path(file), program.sources);
    for found in RELATIVE_PATH
        .captures_iter(span.of(&source.text))
        .filter_map(|it| it.get(1))
    {
        let at = Span::new(
            span.start + found.start() as u32,
            span.start + found.end() as u32,
        );
        let is_import = source.facts.imports.iter().any(|it| it.span == at);
        let Some(old) = paths::join(paths::folder(from), found.as_str()) else {
            continue;
        };
        let is_short_for = |&it: &FileId| {
            paths::without_extension(sources.path(it)) == paths::without_extension(&old)
        };
        let target = (sources.find(&old))
            .or_else(|| {
                sources
                    .under(&old)
                    .next()
                    .filter(|_| found.as_str().contains(char::is_alphanumeric))
            })
            .or_else(|| sources.under(paths::folder(&old)).find(is_short_for));
        // A declaration's old text is deleted, which mends nothing.
        let is_mended = moves.contains_key(&file) && is_edited(changes, file, at);
        let Some(target) = target.filter(|_| !is_import && !is_mended) else {
            continue;
        };
        let (was, is) = (
            sources.path(target),
            moves.get(&target).map_or(sources.path(target), |it| it),
        );
        if paths::relative(paths::folder(from), was) == paths::relative(paths::folder(to), is) {
            continue;
        }
        let is_read = match source.facts.text_at(at.start) {
            Some(text) => {
                text.kind == TextKind::Comment || text.span.of(&source.text).contains(' ')
            }
            None => source.language.is_none() && is_prose(from, &source.text, at.start as usize),
        };
        match is_read {
            true => changes.mention(file, at, "document"),
            false => {
                let reason = format!("from {to}, this wouldn't lead to {old}");
                changes.doubt(file, at, "path", reason);
            }
        }
    }
}

/// Files that a tool pairs with a moved one by name, and that stay behind.
pub fn report_companions(it: &Move, changes: &mut Changes) {
    let (sources, folder) = (it.program.sources, paths::folder(it.from));
    let Some(moved) = sources.find(it.from) else {
        return;
    };
    let (name, stem) = (
        paths::file_name(it.from),
        paths::file_name(paths::without_extension(it.from)),
    );
    let is_paired = |path: &str| match paths::relative(folder, path).split_once('/') {
        Some((inner, rest)) => {
            let mut parts = paths::without_extension(rest)
                .split('/')
                .flat_map(|it| it.split("__"));
            inner.strip_suffix("-snapshots") == Some(name)
                || (SATELLITE_FOLDERS.contains(&inner) && parts.any(|it| it == stem || it == name))
        }
        None => {
            let variant = paths::file_name(paths::without_extension(path)).rsplit_once('.');
            variant.is_some_and(|it| it.0 == stem && PLATFORMS.contains(&it.1))
        }
    };
    let mut left = sources
        .under(folder)
        .filter(|file| !it.moves.contains_key(file));
    if let Some(file) = left.find(|&file| is_paired(sources.path(file))) {
        let reason = format!(
            "a tool finds this by the name and place of {}, and it stays behind",
            sources.path(moved)
        );
        changes.doubt(file, Span::default(), "companion", reason);
    }
}
