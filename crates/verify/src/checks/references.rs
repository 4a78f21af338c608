//! Names and imports that led somewhere in the base, and lead nowhere now.

use std::collections::{BTreeMap, BTreeSet};

use recut_index::facts::{ImportId, Kind, RefKind};
use recut_index::{FileId, Language, Program, RefRef, Value};
use recut_refactor::loading::ends;

use super::Subject;
use crate::tree::qualified;
use crate::{Code, Finding};

/// What a file declares and imports, by qualified name and by plain name.
fn declared(program: &Program, file: Option<FileId>) -> BTreeMap<String, String> {
    let Some(file) = file else {
        return BTreeMap::new();
    };
    let facts = program.facts(file);
    let named = facts.decl_ids().filter(|&id| !facts[id].name.is_empty());
    let entry = |id: recut_index::facts::DeclId| {
        let kind = if facts[id].kind == Kind::Import {
            "import "
        } else {
            ""
        };
        let name = qualified(program, recut_index::DeclRef::new(file, id));
        (format!("{kind}{name}"), facts[id].name.to_string())
    };
    named.map(entry).collect()
}

/// The offsets of a file's uses of a name: those that are bound, and those that aren't.
fn uses(program: &Program, file: FileId, name: &str) -> (Vec<u32>, Vec<u32>) {
    let (facts, mut bound, mut loose) = (program.facts(file), Vec::new(), Vec::new());
    for id in facts.ref_ids().filter(|&id| facts[id].name == name) {
        let found = program.find(RefRef::new(file, id));
        let is_own = |it: &(recut_index::DeclRef, _)| program.sources.in_repository(it.0.file);
        let is_module = found
            .values
            .values()
            .iter()
            .any(|it| matches!(it, Value::Module(_)));
        // A use of a broken import is reported at the import.
        let is_imported = facts[id].kind == RefKind::Name && found.decls.iter().any(is_own);
        match is_imported || is_module || !ends(program, &found).is_empty() {
            true => bound.push(facts[id].span.start),
            false => loose.push(facts[id].span.start),
        }
    }
    (bound, loose)
}

/// Each specifier of a file, with where it is and whether it names a module of the repository.
fn imports<'a>(program: &Program<'a>, file: FileId) -> Vec<(&'a str, u32, bool)> {
    let all = program.facts(file).imports.iter().enumerate();
    let one = |(index, it): (usize, &'a recut_index::facts::Import)| {
        let module = program.module(file, ImportId(index as u32));
        let is_own = module
            .values()
            .iter()
            .any(|it| matches!(it, Value::Module(_)));
        (it.specifier.as_str(), it.span.start, is_own)
    };
    all.map(one).collect()
}

pub fn broken(subject: &Subject) -> Vec<Finding> {
    let (base, work, moved) = (subject.base, subject.work, subject.moved());
    let earlier = |file: FileId| {
        let origin = moved.iter().find(|(_, to)| *to == work.path(file));
        base.sources.find(origin.map_or(work.path(file), |it| it.0))
    };
    let mut languages = BTreeMap::<&str, &'static dyn Language>::new();
    let (mut names, mut importers) = (BTreeSet::new(), BTreeSet::new());
    for path in subject.diff.paths() {
        let (old, new) = (base.sources.find(path), work.sources.find(path));
        importers.extend(new.filter(|&it| work.sources.language(it).is_some()));
        let Some(language) = old.and_then(|it| base.sources.language(it)) else {
            continue;
        };
        if new.is_some_and(|it| work.file(it).problem.is_some()) {
            continue;
        }
        languages.insert(language.id(), language);
        let still = declared(work, new);
        let gone = declared(base, old)
            .into_iter()
            .filter(|(key, _)| !still.contains_key(key));
        names.extend(gone.map(|(_, name)| (language.id(), name)));
        if new.is_none() {
            let word = language.module_word(path);
            importers.extend(work.files_with(language, &word).iter());
            names.insert((language.id(), word));
        }
    }
    let finding = |file: FileId, offset, message| {
        Finding::new(
            Code::BrokenReference,
            work.path(file),
            Some(work.file(file).line(offset)),
            message,
        )
    };
    let mut all = Vec::new();
    for (language, name) in &names {
        for &file in work.files_with(languages[language], name).iter() {
            let Some(old) = earlier(file) else { continue };
            let ((were_bound, were_loose), (_, loose)) =
                (uses(base, old, name), uses(work, file, name));
            if !were_bound.is_empty() && loose.len() > were_loose.len() {
                let line = |program: &Program, file, at| {
                    let source = program.file(file);
                    source.lines().excerpt(&source.text, at)
                };
                let known: Vec<_> = were_loose.iter().map(|&at| line(base, old, at)).collect();
                let new = loose
                    .into_iter()
                    .filter(|&at| !known.contains(&line(work, file, at)));
                all.extend(new.map(|at| {
                    finding(file, at, format!("`{name}` no longer names anything here"))
                }));
            }
        }
    }
    for file in importers {
        let were = earlier(file).map_or(Vec::new(), |old| imports(base, old));
        for (specifier, at, _) in imports(work, file).into_iter().filter(|it| !it.2) {
            if were.iter().any(|it| it.0 == specifier && it.2) {
                all.push(finding(
                    file,
                    at,
                    format!("the module `{specifier}` is no longer there"),
                ));
            }
        }
    }
    all
}
