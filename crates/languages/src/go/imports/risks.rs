//! What depends on the package that Go code is in, though no import says so.

use recut_index::facts::ScopeId;
use recut_index::linking::Relocation;
use recut_index::{Program, Risk, has_word, word_offsets};
use recut_model::Span;

use crate::go::{Go, packages};
use crate::paths;

pub fn of(program: &Program, it: &Relocation) -> Vec<Risk> {
    let (old, new) = (paths::folder(program.path(it.file)), paths::folder(it.to));
    if old == new {
        return Vec::new();
    }
    let mut risks = Vec::from_iter(registration(program, it));
    if it.spans.is_none() || !it.to.ends_with("_test.go") {
        return risks;
    }
    for file in [old, new]
        .into_iter()
        .flat_map(|folder| packages::files_in(program, folder).to_vec())
    {
        let facts = program.facts(file);
        let mains = facts
            .named_in(ScopeId::FILE, "TestMain")
            .map(|id| facts[id].span);
        let reason = "this sets up its package's tests, and the moved code changes package";
        risks.extend(mains.map(|span| Risk::new(file, span, "companion", reason)));
    }
    let hits = word_offsets(program.sources.text(it.file), "testdata");
    let data = hits
        .map(|at| Span::at(at as u32))
        .find(|&span| it.takes(span));
    let reason = "a test runs in its package's folder, and the data stays behind";
    risks.extend(data.map(|span| Risk::new(it.file, span, "companion", reason)));
    risks
}

/// `gob` writes a registered type's import path into what it encodes.
fn registration(program: &Program, it: &Relocation) -> Option<Risk> {
    const CALL: &str = "gob.Register(";
    let facts = program.facts(it.file);
    let moved = facts.decls_in(ScopeId::FILE).map(|id| &facts[id]);
    let types: Vec<_> = moved
        .filter(|own| own.kind.is_type() && it.takes(own.span))
        .collect();
    let mut files = program.sources.containing(Some(&Go), &[CALL]).into_iter();
    files.find_map(|file| {
        let text = program.sources.text(file);
        let (at, _) = text.match_indices(CALL).find(|(at, _)| {
            let line = text[*at..].lines().next().unwrap_or_default();
            types.iter().any(|own| has_word(line, &own.name))
        })?;
        let reason = "stored data names this type by its package, so it wouldn't decode";
        Some(Risk::new(file, Span::at(at as u32), "module_name", reason))
    })
}
