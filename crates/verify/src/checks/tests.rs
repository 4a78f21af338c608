//! Tests that no longer ask what they did, and tests that a specification names and that are gone.

use recut_languages::is_test_path;
use std::collections::BTreeSet;

use recut_index::shape::{Class, Shape};
use recut_index::word_offsets;
use recut_model::Refusal;

use super::Subject;
use crate::align::Difference;
use crate::behaviour::excerpt;
use crate::leftover::LeftFile;
use crate::policy::Paths;
use crate::test_code::{is_asserting, is_skipping, test_name};
use crate::{Code, Finding};

fn has_word(shape: &Shape, is_it: fn(&str) -> bool) -> bool {
    shape
        .tokens()
        .any(|it| it.class != Class::Literal && is_it(&it.label))
}

/// After the replay, so that an assertion which follows a refactoring doesn't count.
pub fn changed_assertions(subject: &Subject) -> Vec<Finding> {
    let leftover = subject.leftover;
    let views = leftover.files.iter().filter_map(|it| it.new.as_ref());
    let survivors: BTreeSet<_> = views
        .flat_map(|it| it.shape.all())
        .map(|it| it.digest)
        .collect();
    let mut all = Vec::new();
    for file in &leftover.files {
        let Some(old) = &file.old else { continue };
        let is_lost_test =
            |it: &Shape| test_name(it, old.path()).is_some() && !survivors.contains(&it.digest);
        if subject.replay.new.text(file.path).is_none() && old.shape.all().any(is_lost_test) {
            all.push(Finding::new(
                Code::TestAssertionChanged,
                file.path,
                None,
                "a file of tests is gone",
            ));
        }
        let mut told = BTreeSet::new();
        for difference in file.differences() {
            let found = weakened(subject, file, &difference, &survivors);
            if let Some((shape, what)) = found.filter(|(shape, _)| told.insert(shape.span)) {
                let message = format!("{} {what}", excerpt(old, shape));
                all.push(leftover.finding(
                    Code::TestAssertionChanged,
                    file,
                    difference.at,
                    message,
                ));
            }
        }
    }
    all
}

/// The assertion or the test that a difference alters, and how.
fn weakened<'a>(
    subject: &Subject,
    file: &'a LeftFile,
    it: &Difference<'a>,
    survivors: &BTreeSet<u64>,
) -> Option<(&'a Shape, &'static str)> {
    let (around, path) = (file.around(it), file.old_path);
    let test = around
        .iter()
        .copied()
        .chain(it.old)
        .rfind(|it| test_name(it, path).is_some());
    (test.is_some() || is_test_path(path)).then_some(())?;
    if it.new.is_some_and(|it| has_word(it, is_skipping))
        && !it.old.is_some_and(|it| has_word(it, is_skipping))
    {
        return Some((test.unwrap_or(it.old_parent), "may now be skipped"));
    }
    if let Some((old, new)) = it.old.zip(it.new) {
        let names = &subject.replay.suggested_names;
        let follows_rename = |(a, b): &(String, String)| {
            old.label.replace(a, b) == new.label || old.label.replace(b, a) == new.label
        };
        if old.is_token() && names.iter().any(follows_rename) {
            return None;
        }
    }
    if let Some(old) = it
        .old
        .filter(|it| has_word(it, is_asserting) && !it.is_token())
    {
        let is_lost = |it: &Shape| {
            let asserts = it
                .children
                .iter()
                .take(1)
                .any(|first| has_word(first, is_asserting));
            asserts && it.tokens().nth(3).is_some() && !survivors.contains(&it.digest)
        };
        return old
            .all()
            .any(is_lost)
            .then_some((old, "is gone or replaced"));
    }
    // The nearest statement: an assertion, or in Go the `if` that reports a failure.
    let statements = file.old.as_ref()?.kinds().statements;
    let is_statement = |it: &&Shape| it.is(statements) && it.name.is_empty();
    let statement = around.iter().copied().rfind(is_statement);
    let statement = statement
        .filter(|&it| test.is_none_or(|test| test.span != it.span && test.span.covers(it.span)));
    let is_in_block = it.old_parent.children.iter().any(|it| is_statement(&it));
    match statement {
        Some(statement)
            if has_word(statement, is_asserting) && (it.old.is_some() || !is_in_block) =>
        {
            Some((statement, "changed"))
        }
        // What a test expects often stands apart from its assertion, in a variable or a table.
        _ => changed_data(it, &around, is_in_block).filter(|_| test.is_some()),
    }
}

fn changed_data<'a>(
    it: &Difference<'a>,
    around: &[&Shape],
    is_in_block: bool,
) -> Option<(&'a Shape, &'static str)> {
    let is_data = |old: &Shape| {
        old.class == Class::Literal && it.new.is_some_and(|it| it.class == Class::Literal)
    };
    let is_row = |old: &Shape| {
        it.new.is_none() && !is_in_block && old.tokens().any(|it| it.class == Class::Literal)
    };
    let is_doc = around.iter().any(|it| it.class == Class::Doc);
    let changed = it
        .old
        .filter(|old| !is_doc && (is_data(old) || is_row(old)));
    changed.map(|it| (it, "in a test's data changed"))
}

pub fn missing_from_specs(subject: &Subject) -> Result<Vec<Finding>, Refusal> {
    let (diff, specs) = (subject.diff, Paths::new("specs", &subject.policy.specs)?);
    let tests = |tree: &crate::tree::Tree| {
        let mut all = BTreeSet::new();
        for path in diff.paths() {
            let shape = tree.shape(path);
            let own: Vec<_> = shape
                .iter()
                .flat_map(|it| it.all())
                .filter_map(|it| test_name(it, path))
                .collect();
            all.extend((!own.is_empty() && is_test_path(path)).then(|| path.to_owned()));
            // A module of tests goes by a word that any document has.
            all.extend(
                own.into_iter()
                    .filter(|it| !["test", "tests"].contains(&it.as_str())),
            );
        }
        all
    };
    let base = &diff.base.sources;
    let documents: Vec<_> = base
        .ids()
        .map(|it| base.path(it))
        .filter(|it| specs.holder(it).is_some())
        .collect();
    if documents.is_empty() {
        return Ok(Vec::new());
    }
    let (were, are) = (tests(&diff.base), tests(&diff.work));
    let mut all = Vec::new();
    for test in were.difference(&are) {
        let is_renamed = subject
            .replay
            .suggested_names
            .iter()
            .any(|it| it.0 == *test)
            || subject.moved().iter().any(|it| it.0 == test);
        for path in &documents {
            let line = |text: &str| {
                let at = word_offsets(text, test).next()?;
                Some(text[..at].matches('\n').count() as u32 + 1)
            };
            let [then, now] = [&diff.base, &diff.work].map(|it| it.text(path).and_then(line));
            if then.is_some() && (now.is_some() || !is_renamed) {
                let why = format!("it maps a requirement to `{test}`, which no longer exists");
                all.push(Finding::new(Code::SpecTestMissing, path, now, why));
            }
        }
    }
    Ok(all)
}
