//! Finds symbols by an inexact name, or lists a file's.

use recut_index::facts::Kind;
use recut_index::{DeclRef, FileId, Program, is_word_char};
use recut_model::{Refusal, Status};
use serde::Serialize;

use crate::Symbol;
use crate::symbol::qualified;
use crate::symbol_tree::{source_files, symbols_in};

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// A name, `Owner.name`, or the path of a file to outline.
    pub query: String,
    /// A kind, as replies spell it.
    pub kind: Option<String>,
    /// A folder or file to search in. Empty for the whole tree.
    pub path: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Matches {
    /// The file, where this is its outline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline_of: Option<String>,
    /// Best first, or in the file's order.
    pub symbols: Vec<Symbol>,
    /// Files that may hold a match, and can't be analysed.
    pub unreadable_files: Vec<String>,
}

/// How well a name fits, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    /// But for case and underscores.
    Folded,
    Prefix,
    Inside,
    Misspelt,
    /// The query's letters are in it, in order, from its first.
    Abbreviated,
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase)
}

#[derive(Debug)]
struct Pattern<'a> {
    name: &'a str,
    folded: String,
}

impl Pattern<'_> {
    /// `folded` is scratch space.
    fn fit(&self, name: &str, worst: Fit, folded: &mut String) -> Option<Fit> {
        let (query, slips) = (self.folded.as_str(), (self.folded.len() / 4).min(2));
        if name.len() + slips < query.len() {
            return None;
        }
        folded.clear();
        folded.extend(letters(name));
        let is_abbreviated = || {
            let mut rest = folded.chars();
            query.chars().next() == folded.chars().next()
                && query.chars().all(|letter| rest.any(|it| it == letter))
        };
        match folded.find(query) {
            _ if name == self.name => Some(Fit::Exact),
            Some(0) if folded.len() == query.len() => Some(Fit::Folded),
            Some(0) => Some(Fit::Prefix),
            Some(_) => Some(Fit::Inside),
            None if worst <= Fit::Inside => None,
            None if folded.len().abs_diff(query.len()) <= slips
                && strsim::osa_distance(folded, query) <= slips =>
            {
                Some(Fit::Misspelt)
            }
            None => is_abbreviated().then_some(Fit::Abbreviated),
        }
    }

    fn may_be_in(&self, text: &str, worst: Fit) -> bool {
        let mut scratch = String::new();
        let mut words = text.split(|it| !is_word_char(it) && it != '-');
        words.any(|word| self.fit(word, worst, &mut scratch).is_some())
    }
}

pub fn find_symbol(program: &Program, search: &Search) -> Result<Matches, Refusal> {
    let query = search.query.trim();
    let has_kind = |decl: &DeclRef| {
        let own = program.decl(*decl).kind.word();
        search.kind.as_deref().is_none_or(|kind| kind == own)
    };
    let describe = |decls: Vec<DeclRef>| {
        let kept = decls.into_iter().filter(has_kind);
        kept.map(|decl| Symbol::of(program, decl)).collect()
    };
    let is_source = |file| program.sources.language(file).is_some();
    if query.contains('/') || program.sources.find(query).is_some_and(is_source) {
        let file = program.readable_file(query)?;
        return Ok(Matches {
            outline_of: Some(program.path(file).to_owned()),
            symbols: describe(symbols_in(program, file)),
            unreadable_files: Vec::new(),
        });
    }
    let (owner, name) = query.rsplit_once(['.', ':']).unwrap_or(("", query));
    let folded: String = letters(name).collect();
    if folded.is_empty() {
        let next = "Give part of a name, `Class.member`, or the path of a file.";
        let reason = "the query has no letter or digit to look for";
        return Err(Refusal::new(Status::InvalidArgs, reason, next));
    }
    let (pattern, owner) = (Pattern { name, folded }, letters(owner).collect::<String>());
    let in_owner = |decl: DeclRef| {
        let whole = qualified(program, decl);
        let around = whole.rsplit_once('.').map_or("", |(around, _)| around);
        let module = program
            .path(decl.file)
            .rsplit_once('.')
            .unwrap_or_default()
            .0;
        letters(around).collect::<String>().contains(&owner)
            || (around.is_empty() && letters(module).collect::<String>().ends_with(&owner))
    };
    let is_wanted = |decl: DeclRef| has_kind(&decl) && (owner.is_empty() || in_owner(decl));
    let files = files_under(program, &search.path)?;
    // The loose rules match in most files, so they are tried only when the strict ones fail.
    let (mut found, mut read) = ranked(program, &files, &pattern, Fit::Inside, &is_wanted);
    if found.is_empty() {
        (found, read) = ranked(program, &files, &pattern, Fit::Abbreviated, &is_wanted);
    }
    Ok(Matches {
        outline_of: None,
        symbols: describe(found),
        unreadable_files: unreadable(program, &read),
    })
}

/// The matches, best first, and the files that were lowered to find them.
fn ranked(
    program: &Program,
    files: &[FileId],
    pattern: &Pattern,
    worst: Fit,
    is_wanted: &dyn Fn(DeclRef) -> bool,
) -> (Vec<DeclRef>, Vec<FileId>) {
    let sources = program.sources;
    let may_be_in =
        |text: &str, (pattern, worst): &(&Pattern, Fit)| pattern.may_be_in(text, *worst);
    let files = sources.search_among_for(files, None, &(pattern, worst), may_be_in);
    sources.preload(&files);
    let (mut found, mut scratch) = (Vec::new(), String::new());
    for decl in files.iter().flat_map(|&file| symbols_in(program, file)) {
        let own = program.decl(decl);
        if let Some(fit) = pattern.fit(&own.name, worst, &mut scratch)
            && is_wanted(decl)
        {
            let is_data = matches!(own.kind, Kind::Field | Kind::Variable);
            let in_test = program
                .sources
                .languages()
                .is_test_path(program.path(decl.file));
            let is_loose = fit > Fit::Folded;
            found.push(((is_loose, in_test, fit, is_data, own.name.len()), decl));
        }
    }
    found.sort();
    (found.into_iter().map(|(_, decl)| decl).collect(), files)
}

/// The source files at or under a path that the user gave.
pub fn files_under(program: &Program, path: &str) -> Result<Vec<FileId>, Refusal> {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let path = if path == "." { "" } else { path };
    let files = source_files(program, path);
    if files.is_empty() && !path.is_empty() {
        let reason = format!("there is no source file at or under {path}");
        let next = "Give a folder or file from the repository's root.";
        return Err(Refusal::new(Status::NotFound, reason, next));
    }
    Ok(files)
}

pub fn unreadable(program: &Program, files: &[FileId]) -> Vec<String> {
    let failed = files
        .iter()
        .filter(|&&it| program.file(it).problem.is_some());
    failed.map(|&it| program.path(it).to_owned()).collect()
}
