//! Finds the lines of a doc that name a path or a symbol.

use recut_languages::is_test_path;
use std::sync::OnceLock;

use recut_index::{FileId, Sources, is_word_char, word_offsets};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Changed,
    /// For a symbol, also renamed or moved.
    Removed,
    Renamed,
    /// A new page that the site's navigation lacks.
    Unlisted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mention {
    /// The doc.
    pub path: String,
    pub line: u32,
    /// The path or the symbol, as it was.
    pub name: String,
    pub change: ChangeKind,
    /// The file that has it, or had it.
    pub source: String,
}

impl Mention {
    pub(super) fn unlisted(config: &str, page: &str) -> Self {
        Self {
            path: config.to_owned(),
            line: 1,
            name: page.to_owned(),
            change: ChangeKind::Unlisted,
            source: page.to_owned(),
        }
    }
}

struct Subject {
    name: String,
    change: ChangeKind,
    source: String,
    has_namesake: OnceLock<bool>,
}

impl Subject {
    fn new(name: &str, change: ChangeKind, source: &str) -> Self {
        Self {
            name: name.to_owned(),
            change,
            source: source.to_owned(),
            has_namesake: OnceLock::new(),
        }
    }
}

/// What changed, by the last part of its name.
pub struct Subjects<'a> {
    sources: &'a Sources,
    docs_root: &'a str,
    paths: FxHashMap<String, Vec<Subject>>,
    symbols: FxHashMap<String, Vec<Subject>>,
    /// Every file, by its name.
    namesakes: FxHashMap<&'a str, Vec<&'a str>>,
}

fn is_path_char(character: char) -> bool {
    is_word_char(character) || "./-@+".contains(character)
}

/// Whether `tail` is the last folders and the name of `path`.
fn ends_path(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// Whether a name can't be a word of a sentence, as `get_user` and `getUser` can't.
fn is_distinctive(name: &str) -> bool {
    let has_inner_capital = name.chars().skip(1).any(char::is_uppercase);
    name.trim_matches('_').contains('_') || (has_inner_capital && name.contains(char::is_lowercase))
}

impl<'a> Subjects<'a> {
    pub fn new(sources: &'a Sources, docs_root: &'a str) -> Self {
        let mut namesakes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for path in sources.ids().map(|id| sources.path(id)) {
            namesakes
                .entry(paths::file_name(path))
                .or_default()
                .push(path);
        }
        Self {
            sources,
            docs_root,
            paths: FxHashMap::default(),
            symbols: FxHashMap::default(),
            namesakes,
        }
    }

    pub fn add_path(&mut self, path: &str, change: ChangeKind, source: &str) {
        let last = path
            .rsplit(|it| it == '/' || !is_path_char(it))
            .next()
            .unwrap_or(path);
        let subjects = self.paths.entry(last.to_owned()).or_default();
        subjects.push(Subject::new(path, change, source));
    }

    pub fn add_symbol(&mut self, name: &str, change: ChangeKind, source: &str) {
        let last = name.rsplit('.').next().unwrap_or(name);
        let subjects = self.symbols.entry(last.to_owned()).or_default();
        subjects.push(Subject::new(name, change, source));
    }

    pub fn mentions_in(&self, doc: FileId) -> Vec<Mention> {
        let (path, text) = (self.sources.path(doc), self.sources.text(doc));
        let (mut mentions, mut in_fence) = (Vec::new(), false);
        for (number, line) in (1..).zip(text.lines()) {
            in_fence ^= ["```", "~~~"]
                .iter()
                .any(|it| line.trim_start().starts_with(it));
            let is_code = in_fence || ["    ", "\t", ".. "].iter().any(|it| line.starts_with(it));
            let (line, start) = (line.replace("%20", " "), mentions.len());
            for subject in self
                .paths_on(&line, path)
                .chain(self.symbols_on(&line, is_code, text))
            {
                let mention = Mention {
                    path: path.to_owned(),
                    line: number,
                    name: subject.name.clone(),
                    change: subject.change,
                    source: subject.source.clone(),
                };
                if !mentions[start..].contains(&mention) {
                    mentions.push(mention);
                }
            }
        }
        mentions
    }

    fn paths_on(&self, line: &str, doc: &str) -> impl Iterator<Item = &Subject> {
        let words = line
            .split(|it| !is_path_char(it))
            .map(|word| word.trim_end_matches('.'));
        words.flat_map(move |word| {
            let subjects = self.paths.get(paths::file_name(word)).into_iter().flatten();
            subjects.filter(move |subject| self.names_path(word, line, doc, &subject.name))
        })
    }

    /// From the root, the doc or the docs' root; in a URL; or by an ending that no other file has.
    fn names_path(&self, word: &str, line: &str, doc: &str, path: &str) -> bool {
        if !path.chars().all(is_path_char) {
            return line.contains(paths::file_name(path));
        }
        let leads_there = |folder| paths::resolve(folder, word).is_some_and(|it| it == path);
        // A bare word, such as `test`, is a file's name only where it is set as code.
        if !word.contains(['.', '/']) && !line.contains(&format!("`{word}`")) {
            return false;
        }
        let mut namesakes = self
            .namesakes
            .get(paths::file_name(path))
            .into_iter()
            .flatten();
        ["", paths::folder(doc), self.docs_root]
            .into_iter()
            .any(leads_there)
            || (word.starts_with("//") && path.contains('/') && ends_path(word, path))
            || (ends_path(path, word) && !namesakes.any(|&it| it != path && ends_path(it, word)))
    }

    fn symbols_on(&self, line: &str, in_block: bool, doc: &str) -> impl Iterator<Item = &Subject> {
        let (mut found, mut at, mut in_span) = (Vec::new(), 0, false);
        for piece in line.split_inclusive(|it| !is_word_char(it)) {
            let word = piece.trim_end_matches(|it| !is_word_char(it));
            let (before, after) = (&line[..at], &line[at + word.len()..]);
            at += piece.len();
            let place = Place {
                line,
                doc,
                qualifier: qualifier(before),
                in_span,
                is_code: after.starts_with('(') || in_span || (in_block && !is_bare(word, after)),
            };
            // A run of backticks opens or closes one span.
            in_span ^= piece.ends_with('`') && !line[at..].starts_with('`');
            let subjects = self.symbols.get(word).into_iter().flatten();
            found.extend(subjects.filter(|subject| self.means(subject, word, &place)));
        }
        found.into_iter()
    }

    /// The plainer a name is, the more must say that this symbol is meant.
    fn means(&self, subject: &Subject, word: &str, place: &Place) -> bool {
        let has = |text, word| word_offsets(text, word).next().is_some();
        if is_distinctive(word) {
            return true;
        }
        match (subject.name.rsplit('.').nth(1), place.qualifier) {
            (Some(owner), Some(qualifier)) if owner.eq_ignore_ascii_case(qualifier) => true,
            (Some(owner), Some(qualifier)) => {
                !qualifier.starts_with(char::is_uppercase)
                    && place.is_code
                    && has(place.doc, owner)
                    && (has(place.line, owner) || !self.has_namesake(subject, word))
            }
            (Some(owner), None) => place.in_span && has(place.doc, owner),
            (None, _) => {
                let module = paths::file_name(&subject.source).split('.').next();
                place.is_code
                    && (has(place.doc, module.unwrap_or(word)) || !self.has_namesake(subject, word))
            }
        }
    }

    /// Whether another file declares a function or a type of this name.
    fn has_namesake(&self, subject: &Subject, name: &str) -> bool {
        let sources = self.sources;
        let declares = |id| {
            let facts = &sources.file(id).facts;
            let mut kinds = facts.named(name).iter().map(|&decl| facts[decl].kind);
            kinds.any(|kind| kind.is_function() || kind.is_type())
        };
        *subject.has_namesake.get_or_init(|| {
            let others = sources.ids().filter(|&id| {
                let path = sources.path(id);
                path != subject.source && sources.language(id).is_some() && !is_test_path(path)
            });
            let mut others =
                others.filter(|&id| word_offsets(sources.text(id), name).next().is_some());
            others.any(declares)
        })
    }
}

/// Where a word stands in a doc.
struct Place<'a> {
    line: &'a str,
    doc: &'a str,
    /// The `cart` of `cart.total`.
    qualifier: Option<&'a str>,
    /// Between backticks.
    in_span: bool,
    is_code: bool,
}

fn qualifier(before: &str) -> Option<&str> {
    let joined = before
        .strip_suffix("::")
        .or(before.strip_suffix(['.', '#']))?;
    let word = joined
        .trim_end_matches("()")
        .rsplit(|it| !is_word_char(it))
        .next();
    word.filter(|word| !word.is_empty())
}

/// In a block of code, a lower-case word with more words or a value after it is prose or a variable.
fn is_bare(word: &str, after: &str) -> bool {
    let goes_on = after
        .trim_start()
        .starts_with(|it| is_word_char(it) || it == '=');
    word.starts_with(char::is_lowercase) && goes_on
}
