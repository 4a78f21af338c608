//! Patterns that match a moved file at only one of its two places.

use recut_index::Registry;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use recut_index::facts::TextKind;
use recut_index::{FileId, paths};
use recut_model::Span;
use regex::Regex;

use super::{Move, is_document, is_prose};
use crate::Changes;

/// A path with a star in it.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let part = r"(?:[A-Za-z0-9_./@~-]|\{[A-Za-z0-9_.,/-]+\}|\[[A-Za-z0-9!_-]+\])";
    Regex::new(&format!(r"{part}*\*(?:{part}|\*)*")).expect("the pattern is valid")
});

/// Whether a token says more than "anything", and is no comment mark, product or emphasis.
fn is_telling(token: &str) -> bool {
    token.contains(|c: char| c.is_ascii_alphabetic())
        && (token.contains("/*") || token.contains("*."))
        && !token.starts_with("//")
}

/// Whether another check reads the file's patterns, or they only concern tools that run no code.
fn is_exempt(languages: Registry, path: &str) -> bool {
    let name = paths::file_name(path);
    is_document(path)
        || name.ends_with("ignore")
        || [".editorconfig", ".gitattributes"].contains(&name)
        || languages.lists(|it| it.project.compiler_settings, name)
}

/// What the pattern may match, written in the file at `holder`.
fn matchers(languages: Registry, pattern: &str, holder: &str, is_code: bool) -> Vec<GlobMatcher> {
    let rest = pattern
        .trim_start_matches(['@', '~'])
        .trim_start_matches('/');
    let folder = globset::escape(paths::folder(holder));
    let mut forms = vec![paths::join(&folder, rest), paths::join("", rest)];
    if is_code && !rest.starts_with('.') {
        // Code may put any folder in front.
        forms.push(Some(format!("**/{rest}")));
    } else if !pattern.contains('/') {
        forms.push(paths::join(&folder, &format!("**/{rest}")));
    }
    // In a manifest's `exports` and `imports`, a star takes in slashes too.
    let is_map = languages.lists(|it| it.project.export_maps, paths::file_name(holder));
    let spans_folders = is_map && pattern.starts_with("./");
    let compile = |form: String| {
        GlobBuilder::new(&form)
            .literal_separator(!spans_folders)
            .build()
            .ok()
    };
    let globs = forms.into_iter().flatten().filter_map(compile);
    globs.map(|it| it.compile_matcher()).collect()
}

pub fn report(it: &Move, changes: &mut Changes) {
    let (program, languages) = (it.program, it.program.sources.languages());
    let holders = program.sources.containing(None, &["/*", "*."]);
    let has_pattern = |text: &str| PATTERN.find_iter(text).any(|it| is_telling(it.as_str()));
    let mut holders = program.sources.search_among(&holders, None, has_pattern);
    holders.retain(|&file| !is_exempt(languages, program.path(file)));
    program.sources.preload(&holders);
    for file in holders {
        let (source, path) = (program.file(file), program.path(file));
        let is_live = |span: &Span| match source.facts.text_at(span.start) {
            _ if source.language.is_none() => !is_prose(path, &source.text, span.start as usize),
            Some(text) if text.kind == TextKind::Comment => {
                program.top_level(file).is_directive(*span)
            }
            Some(text) => text.kind != TextKind::Shown || !text.span.of(&source.text).contains(' '),
            // A shell's words are in no string.
            None => source.problem.is_none() && span.of(&source.text).contains('/'),
        };
        let tokens = PATTERN
            .find_iter(&source.text)
            .filter(|it| is_telling(it.as_str()));
        let spans: Vec<_> = tokens
            .map(|it| Span::from(it.range()))
            .filter(is_live)
            .collect();
        // The patterns on one line are usually alternatives.
        for line in spans.chunk_by(|a, b| source.line(a.start) == source.line(b.start)) {
            if let Some(reason) = difference(it, file, line) {
                changes.doubt(file, line[0], "glob", reason);
            }
        }
    }
}

fn difference(it: &Move, holder: FileId, patterns: &[Span]) -> Option<String> {
    let (program, source) = (it.program, it.program.file(holder));
    let languages = program.sources.languages();
    let [before, after] = [program.path(holder), it.new_path(holder)].map(|path| {
        let each = patterns.iter().map(|span| span.of(&source.text));
        each.flat_map(|it| matchers(languages, it, path, source.language.is_some()))
            .collect::<Vec<_>>()
    });
    let matches = |globs: &[GlobMatcher], path: &str| globs.iter().any(|it| it.is_match(path));
    it.moves
        .iter()
        .filter(|it| *it.0 != holder)
        .find_map(|(&file, to)| {
            let from = program.path(file);
            match (matches(&before, from), matches(&after, to)) {
                (true, false) => Some(format!(
                    "this pattern matches {from}, but wouldn't match {to}"
                )),
                (false, true) => Some(format!(
                    "this pattern would match {to}, but doesn't match {from}"
                )),
                _ => None,
            }
        })
}
