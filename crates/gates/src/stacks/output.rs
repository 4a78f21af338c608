//! Reads what tools print: test results and diagnostics, in the formats that several share.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::gate::{Diagnostic, Test};
use crate::pattern;
use crate::sandbox::walk;

const OUTPUT_LINES: usize = 40;
const OUTPUT_WIDTH: usize = 300;

/// Test Anything Protocol. A subtest is named with the tests around it.
pub fn tap(output: &str) -> Vec<(String, Test)> {
    let result = pattern!(r"^( *)(not ok|ok) \d+ (?:- )?(.*?)(?: # ((?i:skip|todo))\b.*)?$");
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut tests = Vec::new();
    for line in output.lines() {
        let depth = line.len() - line.trim_start().len();
        if let Some(name) = line.trim_start().strip_prefix("# Subtest: ") {
            open.retain(|&(outer, _)| outer < depth);
            open.push((depth, name));
        } else if let Some(found) = result.captures(line) {
            let outer = open.iter().filter(|&&(outer, _)| outer < depth);
            let names: Vec<_> = outer.map(|&(_, name)| name).chain([&found[3]]).collect();
            let test = match &found[2] {
                _ if found.get(4).is_some() => Test::Skipped,
                "ok" => Test::Passed,
                _ => Test::Failed,
            };
            tests.push((names.join(" > ").replace("\\#", "#"), test));
        }
    }
    numbered(tests)
}

/// Tells tests of one name apart, or an old failure of one would hide a new failure of the other.
pub fn numbered(mut tests: Vec<(String, Test)>) -> Vec<(String, Test)> {
    let mut seen = std::collections::HashMap::new();
    for (name, _) in &mut tests {
        let count = seen.entry(name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            *name += &format!(" ({count})");
        }
    }
    tests
}

pub fn junit(xml: &str) -> Vec<(String, Test)> {
    let Ok(document) = roxmltree::Document::parse(xml) else {
        return Vec::new();
    };
    let cases = (document.descendants()).filter(|node| node.has_tag_name("testcase"));
    let read = |case: roxmltree::Node| {
        let has = |tag| case.children().any(|child| child.has_tag_name(tag));
        let test = match () {
            () if has("failure") || has("error") => Test::Failed,
            () if has("skipped") => Test::Skipped,
            () => Test::Passed,
        };
        let name = case.attribute("name").unwrap_or_default();
        match case.attribute("classname").unwrap_or_default() {
            "" => (name.to_owned(), test),
            class => (format!("{class}::{name}"), test),
        }
    };
    numbered(cases.map(read).collect())
}

/// The texts of the files with this extension, at or under `path`.
pub fn reports(path: &Path, extension: &str) -> Vec<String> {
    let mut files: Vec<_> = walk(path, |_| false).map(|it| it.0).collect();
    files.retain(|it| it.extension().is_some_and(|it| it == extension));
    files.iter().flat_map(fs::read_to_string).collect()
}

/// The lines that match `format`, whose groups are `file`, `message` and perhaps `code`.
pub fn diagnostics(output: &str, format: &Regex) -> Vec<Diagnostic> {
    let mut seen = std::collections::HashSet::new();
    let lines = output.lines().filter(|line| seen.insert(*line));
    let read = |found: regex::Captures| {
        let group = |name| found.name(name).map_or("", |it| it.as_str()).to_owned();
        Diagnostic {
            file: group("file"),
            code: group("code"),
            message: group("message"),
            shown: found[0].trim().to_owned(),
        }
    };
    let found = lines.filter_map(|line| format.captures(line));
    found.map(read).collect()
}

/// `file:line:column: message [code]`, which most compilers and linters can print.
pub fn gcc_diagnostics(output: &str) -> Vec<Diagnostic> {
    let format = pattern!(
        r"^(?<file>[^\s:][^:]*\.\w+|[^\s:]+):\d+:\d+: (?<message>.*?)(?: \[(?<code>[\w-]+)\])?$"
    );
    diagnostics(output, format)
}

/// `file(line,column): error CODE: message`, from tsc and MSBuild.
pub fn microsoft_diagnostics(output: &str) -> Vec<Diagnostic> {
    let format = pattern!(
        r"^\s*(?:(?<file>.+?)(?:\(\d+,\d+\))? ?: )?error (?<code>[A-Z]+\d+): (?<message>.*)$"
    );
    diagnostics(output, format)
}

/// How many tests, or Go packages, passed by the summaries of the common runners, if there is one.
pub fn tally(output: &str) -> Option<u64> {
    let counted = pattern!(
        r"(?m)\b(\d+) (?:tests? )?(?:passed|passing)\b|^Ran (\d+) tests?\b|^\S+ pass (\d+)$|\bTests run: (\d+)|\bPassed: +(\d+)"
    );
    let go = pattern!(r"(?m)^ok +\t\S+\t.*$");
    let none = pattern!(r"(?i)\bno tests? (ran|found|files|to run)\b");
    let numbers = counted
        .captures_iter(output)
        .map(|it| it.extract::<1>().1[0]);
    let packages = go
        .find_iter(output)
        .filter(|it| !none.is_match(it.as_str()));
    let counts = (numbers.filter_map(|it| it.parse().ok())).chain(packages.map(|_| 1));
    (counts.reduce(u64::saturating_add)).or(none.is_match(output).then_some(0))
}

/// Node counts a file with no test in it as a test that passes.
pub fn is_empty_file(test: &str) -> bool {
    pattern!(r"^\S+\.[cm]?[jt]s$").is_match(test)
}

/// The end of the output, where tools sum up, less the lines that say all is well.
pub fn excerpt(output: &str) -> String {
    let is_noise = pattern!(
        r"^\s*(ok \d+ |test .* \.\.\. ok$|# Subtest|Compiling |Download|- generated xml|at .*node:|$)"
    );
    let lines = output.lines().rev().filter(|line| !is_noise.is_match(line));
    let clip = |line: &str| line.chars().take(OUTPUT_WIDTH).collect::<String>();
    let mut lines: Vec<_> = lines.take(OUTPUT_LINES).map(clip).collect();
    lines.reverse();
    lines.join("\n")
}

/// The first errors that a command printed, or else its last line.
pub fn complaint(output: &str) -> String {
    let telling = pattern!(r"(?m)^.*(\w*Error\b.*:|error(\[\w+\])?:|No module|\.go:\d+:).*$");
    let said = telling.find_iter(output).map(|it| it.as_str().trim());
    match Vec::from_iter(said.filter(|it| !it.starts_with("throw ")).take(2))[..] {
        [] => excerpt(output).lines().last().unwrap_or_default().into(),
        ref said => said.join("; "),
    }
}

/// Empty if it is no string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// None if it is no array.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map(|it| it.iter()).unwrap_or_default()
}
