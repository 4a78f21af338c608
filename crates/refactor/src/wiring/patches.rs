//! Tests that replace a module, or its names. Code that leaves it no longer sees the replacement.

use recut_index::facts::{RefKind, Text, TextKind};
use recut_index::libraries::Fact;
use recut_index::linking::Loading;
use recut_index::{FileId, Program, Risk};
use recut_model::Span;

/// A mock of the whole module, and the patches of `names` where an import copies its value.
pub(crate) fn risks(program: &Program, module: FileId, names: &[&str]) -> Vec<Risk> {
    let (mut risks, path) = (
        Vec::from_iter(mock_of(program, module)),
        program.path(module),
    );
    if program.top_level(module).loading == Loading::Copying && !names.is_empty() {
        let assigned = names.iter().flat_map(|it| assignments(program, module, it));
        for (file, span, name) in patches(program, module).into_iter().chain(assigned) {
            let reason = format!(
                "this may replace `{name}` in {path}, and the change has other code look there, or no longer"
            );
            risks.extend(
                names
                    .contains(&name)
                    .then(|| Risk::new(file, span, "string", reason)),
            );
        }
    }
    risks
}

/// The places that assign `name` through its module, as in `clock.time = fake`.
fn assignments<'a>(
    program: &Program,
    module: FileId,
    name: &'a str,
) -> Vec<(FileId, Span, &'a str)> {
    let mut found = Vec::new();
    for &file in program.files_with(program.language(module), name).iter() {
        let facts = program.facts(file);
        let is_module = |of| {
            program
                .eval(file, of)
                .any(|it| program.is_module_of(it, module))
        };
        let targets = facts.assignments.iter().map(|it| &facts[it.0]);
        let through_module = targets.filter(|it| {
            it.name == name && matches!(it.kind, RefKind::Member(of) if is_module(of))
        });
        found.extend(through_module.map(|it| (file, it.span, name)));
    }
    found
}

fn mock_of(program: &Program, module: FileId) -> Option<Risk> {
    let (language, path) = (program.language(module), program.path(module));
    let libraries = program.libraries(language);
    let calls = Some(libraries.names_with(Fact::MocksModule)).filter(|it| !it.is_empty())?;
    let mut tests = program
        .sources
        .containing(Some(language), &calls)
        .into_iter();
    tests.find_map(|test| {
        let is_it = |specifier| {
            language
                .module(program, test, specifier)
                .any(|it| program.is_module_of(it, module))
        };
        let top = program.top_level(test);
        let (_, span) = top.mocks.iter().find(|it| is_it(&it.0))?;
        let reason =
            format!("this replaces {path}, and the change alters which code comes from there");
        Some(Risk::new(test, *span, "mocked", reason))
    })
}

/// The strings that name something in `module`: `"shop.clock.time"`, or `"time"` beside `clock`.
pub(crate) fn patches<'a>(program: &Program<'a>, module: FileId) -> Vec<(FileId, Span, &'a str)> {
    let language = program.language(module);
    let (word, mut found) = (language.module_word(program.path(module)), Vec::new());
    let is_module = |dotted: &str| dotted.rsplit('.').next() == Some(&word);
    for &file in program.files_with(language, &word).iter() {
        let source = program.file(file);
        // With `MODULE = "shop.clock"`, a target may be `f"{MODULE}.time"`.
        let spells = |it: &Text| it.kind == TextKind::Data && is_module(it.span.of(&source.text));
        let is_spelled = source.facts.texts.iter().any(spells);
        let is_hole = |head: &str| head.is_empty() || head.ends_with('}') || head.ends_with("%s");
        for text in &source.facts.texts {
            let written = text.span.of(&source.text);
            let name = match text.kind {
                TextKind::Data if !written.contains(' ') => {
                    let leads_there = |head| is_module(head) || (is_spelled && is_hole(head));
                    let path = written.rsplit_once('.');
                    path.filter(|it| leads_there(it.0)).map(|it| it.1)
                }
                TextKind::Key(of) => {
                    let is_module = |it: &_| program.is_module_of(it, module);
                    program.eval(file, of).any(is_module).then_some(written)
                }
                _ => None,
            };
            found.extend(name.map(|it| (file, text.span, it)));
        }
    }
    found
}
