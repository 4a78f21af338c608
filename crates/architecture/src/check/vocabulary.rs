//! Declarations that are named with an alias where the domain has a term.

use std::ops::Range;

use recut_index::facts::Kind;
use recut_index::{DeclRef, Facts};
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::{plural, replaced, separator, squashed, words};
use super::{Code, Finding, ReadyRename, Tree};
use crate::rules::Term;

/// No term or alias is looked for in a longer run of words.
const MAX_WORDS: usize = 8;

/// One spelling of an alias or, without `alias`, of a term.
#[derive(Clone, Copy)]
struct Spelling<'a> {
    term: &'a Term,
    alias: Option<&'a str>,
    is_plural: bool,
}

struct Glossary<'a>(FxHashMap<String, Spelling<'a>>);

impl<'a> Glossary<'a> {
    fn new(terms: &[&'a Term]) -> Self {
        let own = terms.iter().map(|&term| (term, None));
        let aliases = terms.iter().flat_map(|&term| {
            term.aliases
                .iter()
                .map(move |alias| (term, Some(alias.as_str())))
        });
        let all: Vec<_> = own.chain(aliases).collect();
        let mut spellings = FxHashMap::default();
        // A term goes before an alias that is spelled alike, and a singular before a plural.
        for is_plural in [false, true] {
            for &(term, alias) in &all {
                let word = squashed(alias.unwrap_or(&term.term));
                // `is` and `as` aren't the plurals of `i` and `a`.
                if !is_plural || word.len() > 1 {
                    let word = if is_plural { plural(&word) } else { word };
                    spellings.entry(word).or_insert(Spelling {
                        term,
                        alias,
                        is_plural,
                    });
                }
            }
        }
        Self(spellings)
    }

    /// The aliases in a name, from the left. The longest run of words counts, so that `payment`
    /// in the term `Payment Method` is left alone.
    fn aliases_in(&self, name: &str) -> Vec<(Range<usize>, Spelling<'a>)> {
        let words = words(name);
        let (mut found, mut first) = (Vec::new(), 0);
        while first < words.len() {
            let mut lasts = (first..words.len().min(first + MAX_WORDS)).rev();
            let longest = lasts.find_map(|last| {
                let range = words[first].0..words[last].0 + words[last].1.len();
                Some((last, *self.0.get(&squashed(&name[range.clone()]))?, range))
            });
            first = longest.as_ref().map_or(first, |(last, ..)| *last) + 1;
            let alias = longest.filter(|(_, spelling, _)| spelling.alias.is_some());
            found.extend(alias.map(|(_, spelling, range)| (range, spelling)));
        }
        found
    }
}

pub fn findings(tree: &Tree) -> Vec<Finding> {
    let (program, terms) = (tree.program, &tree.rules.terms);
    let mut glossaries = FxHashMap::default();
    let (mut found, mut reported) = (Vec::new(), FxHashSet::default());
    for &(path, file) in &tree.files {
        let applies: Vec<_> = (0..terms.len())
            .filter(|&at| terms[at].within.admits(path))
            .collect();
        if applies.is_empty() {
            continue;
        }
        let glossary = glossaries.entry(applies).or_insert_with_key(|applies| {
            Glossary::new(&applies.iter().map(|&at| &terms[at]).collect::<Vec<_>>())
        });
        let facts = program.facts(file);
        // An imported name is another file's to answer for, or a library's.
        let is_own = |&id: &_| {
            let decl: &recut_index::facts::Decl = &facts[id];
            decl.kind != Kind::Import && decl.same_as.is_none() && !decl.span.is_empty()
        };
        for decl in facts
            .decl_ids()
            .filter(is_own)
            .map(|id| DeclRef::new(file, id))
        {
            let aliases = glossary.aliases_in(&program.decl(decl).name);
            if !aliases.is_empty() && reported.insert(decl) {
                reported.extend(program.merged_with(decl));
                found.extend(finding(tree, decl, &aliases));
            }
        }
    }
    found
}

/// How the file joins the words of its lower-case names, or else how its language's library does.
fn usual_separator(tree: &Tree, decl: DeclRef) -> &'static str {
    let commonest = |facts: &Facts| {
        let names = facts.decls.iter().map(|decl| &decl.name);
        let lower = names.filter(|name| name.starts_with(char::is_lowercase));
        let marks: Vec<_> = lower.filter_map(|name| separator(name)).collect();
        let count = |mark: &&str| marks.iter().filter(|own| *own == mark).count();
        ["-", "", "_"]
            .into_iter()
            .filter(|mark| count(mark) > 0)
            .max_by_key(count)
    };
    let program = tree.program;
    let prelude = || program.facts(program.sources.prelude(program.language(decl.file)));
    let own = commonest(program.facts(decl.file));
    own.or_else(|| commonest(prelude())).unwrap_or("_")
}

fn finding(tree: &Tree, decl: DeclRef, aliases: &[(Range<usize>, Spelling)]) -> Option<Finding> {
    let program = tree.program;
    let (own, language) = (program.decl(decl), program.language(decl.file));
    // A method that overrides a library's has the name that the library gave it.
    if own.kind == Kind::Method && program.related(decl).outside {
        return None;
    }
    let (name, usual) = (own.name.as_str(), usual_separator(tree, decl));
    let new_name = aliases
        .iter()
        .rev()
        .fold(name.to_owned(), |name, (range, spelling)| {
            replaced(
                &name,
                range.clone(),
                &spelling.term.term,
                spelling.is_plural,
                usual,
            )
        });
    let Spelling { term, alias, .. } = aliases.first()?.1;
    let definition = term
        .definition
        .as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty());
    let message = format!(
        "{} `{name}` is built on `{}`, and the domain term is `{}`{}",
        own.kind.word(),
        alias?,
        term.term,
        definition
            .map(|text| format!(" ({})", text.replace('\n', " ")))
            .unwrap_or_default(),
    );
    let objection = language.reject_name(program, decl, &new_name);
    let fix = match &objection {
        Some(why) => format!("Give it a name built on the term; `{new_name}` won't do, as {why}."),
        None => format!("Rename it to `{new_name}`."),
    };
    let (path, line) = (
        program.path(decl.file),
        program.file(decl.file).line(own.span.start),
    );
    Some(Finding {
        code: Code::LanguageViolation,
        rename: objection.is_none().then(|| ReadyRename {
            symbol: program.symbol_id(decl),
            new_name,
        }),
        ..Finding::new(&term.label, path, line, name, message, fix)
    })
}
