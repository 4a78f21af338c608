//! Test results and diagnostics, in the formats that several tools share.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::gate::{Problem, Test};
use crate::pattern;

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

/// The texts of the files at or under `path` that `wanted` accepts.
pub fn reports(path: &Path, wanted: &dyn Fn(&Path) -> bool) -> Vec<String> {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => (fs::read_dir(path).into_iter().flatten().flatten())
            .flat_map(|child| reports(&child.path(), wanted))
            .collect(),
        Ok(_) if wanted(path) => fs::read_to_string(path).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The lines that match `format`, whose groups are `file`, `message` and perhaps `code`.
pub fn diagnostics(output: &str, format: &Regex) -> Vec<Problem> {
    let mut seen = std::collections::HashSet::new();
    let lines = output.lines().filter(|line| seen.insert(*line));
    let read = |found: regex::Captures| {
        let group = |name| found.name(name).map_or("", |it| it.as_str()).to_owned();
        Problem {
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
pub fn gcc_diagnostics(output: &str) -> Vec<Problem> {
    let format = pattern!(
        r"^(?<file>[^\s:][^:]*\.\w+|[^\s:]+):\d+:\d+: (?<message>.*?)(?: \[(?<code>[\w-]+)\])?$"
    );
    diagnostics(output, format)
}

/// `file(line,column): error CODE: message`, from tsc and MSBuild.
pub fn microsoft_diagnostics(output: &str) -> Vec<Problem> {
    let format = pattern!(
        r"^\s*(?:(?<file>.+?)(?:\(\d+,\d+\))? ?: )?error (?<code>[A-Z]+\d+): (?<message>.*)$"
    );
    diagnostics(output, format)
}
