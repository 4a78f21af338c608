//! Tests, told by the conventions of the common frameworks.

use recut_index::shape::{Class, Shape};
use recut_index::{Descriptor, fits_any, is_among, paths};
use recut_languages::ALL;
use recut_languages::is_test_path;

use crate::tree::View;

fn language(path: &str) -> &'static Descriptor {
    ALL.claiming(path)
        .map_or(&Descriptor::DEFAULT, |it| it.descriptor())
}

/// Whether only a test runner loads the file.
fn is_for_runner(path: &str) -> bool {
    is_test_path(path)
        && fits_any(
            language(path).project.tests.runner_files,
            paths::file_name(path),
        )
}

/// Whether a file is a test that may be executable.
pub fn is_test_script(path: &str) -> bool {
    language(path).project.tests.are_scripts && is_for_runner(path)
}

/// The name or title of the test, or the group of tests, that a shape declares.
pub fn test_name(shape: &Shape, path: &str) -> Option<String> {
    (!shape.is_token()).then_some(())?;
    let (
        name,
        Descriptor {
            shapes, project, ..
        },
    ) = (shape.name.as_str(), language(path));
    if name.is_empty() {
        let is_declared = is_among(project.tests.declarers, &shape.tokens().next()?.label);
        (is_declared && shape.is(shapes.statements) && is_test_path(path)).then_some(())?;
        let title = shape
            .tokens()
            .take(4)
            .find(|it| it.class == Class::Literal)?;
        return Some(title.label.trim_matches('"').to_owned());
    }
    let mut head = shape.tokens().take_while(|it| it.label != name);
    let is_found = fits_any("test* Test* @test*", name)
        || (fits_any(project.tests.names, name) && is_for_runner(path))
        || head.any(|it| is_among(project.tests.marks, &it.label));
    ((shapes.is_test)(shape) || (is_found && is_test_path(path))).then(|| name.to_owned())
}

fn disturbs(word: &str) -> bool {
    ALL.lists(|it| it.project.tests.disturbers, word)
}

/// Whether adding this test leaves the others running as they did.
pub fn disturbs_none(test: &Shape) -> bool {
    !test.tokens().take(8).any(|it| disturbs(&it.label))
}

/// Whether a new file is one that only a test runner loads, and holds tests.
pub fn is_only_tests(view: &View) -> bool {
    is_for_runner(view.path())
        && view
            .shape
            .all()
            .any(|it| test_name(it, view.path()).is_some())
        && !view.shape.children.iter().any(|it| disturbs(&it.name))
}

/// Whether a word starts an assertion, or reports that one failed.
pub fn is_asserting(word: &str) -> bool {
    const COMMON: &str = "assert* refute* expect require should raises warns fail verify";
    let word = word.to_lowercase();
    fits_any(COMMON, &word) || ALL.lists(|it| it.project.tests.assertions, &word)
}

/// Whether a word keeps a test from running, or from counting.
pub fn is_skipping(word: &str) -> bool {
    const COMMON: &str = "skip* xfail expectedfailure ignore disabled only xit xdescribe todo";
    fits_any(COMMON, &word.to_lowercase())
}
