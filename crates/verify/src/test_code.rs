//! Tests, told by the conventions of the common frameworks.

use recut_insight::is_test_path;
use recut_languages::shape::{Class, Shape};

use crate::tree::View;

/// Functions that take a title and a test.
const DECLARERS: &[&str] = &["it", "test", "describe"];
/// Annotations and attributes that make a method a test.
const MARKS: &[&str] = &["Test", "ParameterizedTest", "Fact", "Theory", "TestMethod"];
/// What changes how other tests run.
const DISTURBERS: &[&str] = &["only", "TestMain", "init", "macro_use"];

/// The name or title of the test, or the group of tests, that a shape declares.
pub fn test_name(shape: &Shape, path: &str) -> Option<String> {
    let words = |it: &'_ Shape, count| -> Vec<String> {
        it.tokens()
            .take(count)
            .map(|it| it.label.to_string())
            .collect()
    };
    let name = shape.name.as_str();
    if shape.label == "attributed" && !name.is_empty() {
        let is_test = |attribute: &Shape| {
            let text = words(attribute, 12).concat();
            text == "#[cfg(test)]" || text == "#[test]" || text.ends_with("::test]")
        };
        let item = shape.children.last()?;
        let is_module = item.label == "mod_item";
        let marks = shape
            .children
            .iter()
            .filter(|it| it.label == "attribute_item");
        let mut marks = marks.filter(|it| is_module || !words(it, 3).contains(&"cfg".into()));
        if marks.any(is_test) {
            return Some(name.to_owned());
        }
    }
    if (name.is_empty() && shape.label != "ExpressionStatement")
        || !(is_test_path(path) || path.ends_with(".bats"))
    {
        return None;
    }
    if name.is_empty() {
        let title = shape
            .tokens()
            .take(4)
            .find(|it| it.class == Class::Literal)?;
        let is_declared = DECLARERS.contains(&shape.tokens().next()?.label.as_str());
        return is_declared.then(|| title.label.trim_matches('"').to_owned());
    }
    let head = || shape.tokens().take_while(|it| it.label != name);
    let is_test = ["test", "Test", "@test"]
        .iter()
        .any(|it| name.starts_with(it))
        || (path.ends_with("_test.go")
            && ["Example", "Benchmark", "Fuzz"]
                .iter()
                .any(|it| name.starts_with(it)))
        || head().any(|it| MARKS.contains(&it.label.as_str()));
    is_test.then(|| name.to_owned())
}

/// Whether adding this test leaves the others running as they did.
pub fn disturbs_none(test: &Shape) -> bool {
    !test
        .tokens()
        .take(8)
        .any(|it| DISTURBERS.contains(&it.label.as_str()))
}

/// Whether a new file is one that only a test runner loads, and holds tests.
pub fn is_only_tests(view: &View) -> bool {
    let path = view.path();
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_for_runner = (name.starts_with("test_") && name.ends_with(".py"))
        || ["_test.py", "_test.go", ".bats", ".t.sol"]
            .iter()
            .any(|it| name.ends_with(it))
        || [".test.", ".spec."].iter().any(|it| name.contains(it))
        || ([".rs", ".java", ".cs"].iter().any(|it| name.ends_with(it)) && is_test_path(path));
    let disturbs = |it: &Shape| DISTURBERS.contains(&it.name.as_str()) && it.name != "only";
    is_for_runner
        && view.shape.all().any(|it| test_name(it, path).is_some())
        && !view.shape.children.iter().any(disturbs)
}

/// Whether a word starts an assertion, or reports that one failed.
pub fn is_asserting(word: &str) -> bool {
    let word = word.to_lowercase();
    let whole = [
        "expect", "require", "should", "raises", "warns", "fail", "failnow", "verify",
    ];
    let go = ["error", "errorf", "fatal", "fatalf"];
    let shell = ["[", "[[", "test"];
    ["assert", "refute", "debug_assert", "should_panic"]
        .iter()
        .any(|it| word.starts_with(it))
        || whole.contains(&word.as_str())
        || go.contains(&word.as_str())
        || shell.contains(&word.as_str())
}

/// Whether a word keeps a test from running, or from counting.
pub fn is_skipping(word: &str) -> bool {
    let word = word.to_lowercase();
    word.starts_with("skip")
        || [
            "xfail",
            "expectedfailure",
            "ignore",
            "disabled",
            "only",
            "xit",
            "xdescribe",
            "todo",
        ]
        .contains(&word.as_str())
}
