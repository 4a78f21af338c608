//! Node's own coverage, which needs no package: ranges of each script, with how often they ran.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::coverage::{Hit, LineCoverage, is_code};
use crate::tree::Tree;

#[derive(Deserialize)]
struct Process {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Range>,
}

/// In UTF-16 units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

pub fn read(tree: &Tree, folder: &Path) -> Result<LineCoverage, String> {
    let compiled = "the tests run compiled code; have the test script write LCOV, and name it in \
                    recut.toml";
    let mut reach = LineCoverage::default();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let json = fs::read(entry.path()).unwrap_or_default();
        let scripts = serde_json::from_slice(&json).map_or(Vec::new(), |it: Process| it.result);
        for script in scripts {
            let Some(file) = source_of(tree, &script.url) else {
                continue;
            };
            if !tree.lists(&file) {
                return Err(compiled.into());
            }
            reach.mark(&file, lines(&script, &tree.read(&file)).ok_or(compiled)?);
        }
    }
    reach.or("Node loaded none of the project's files")
}

fn source_of(tree: &Tree, url: &str) -> Option<String> {
    let path = url::Url::parse(url).ok()?.to_file_path().ok()?;
    let file = tree.relative("", path.to_str()?)?;
    (!file.contains("node_modules/") && tree.has("", &file)).then_some(file)
}

/// `None` if what ran isn't `source`. Stripping types keeps every offset, and adds one comment.
fn lines(script: &Script, source: &str) -> Option<Vec<(u32, Hit)>> {
    let mut ranges: Vec<_> = script.functions.iter().flat_map(|it| &it.ranges).collect();
    ranges.sort_by_key(|it| (it.start_offset, std::cmp::Reverse(it.end_offset)));
    let length = source.encode_utf16().count();
    let added = (ranges.first()?.end_offset).checked_sub(length.saturating_sub(1))?;
    let comment = "\n\n//# sourceURL=".len() + script.url.len();
    let is_stripped = [added, added + "file://".len()].map(|it| it.abs_diff(comment) <= 2);
    if added > 1 && !is_stripped.contains(&true) {
        return None;
    }
    let mut ran = vec![false; length];
    for range in ranges {
        let start = range.start_offset.min(length);
        ran[start..range.end_offset.clamp(start, length)].fill(range.count > 0);
    }
    // The first is the script itself.
    let functions = (script.functions.iter().skip(1)).filter_map(|it| it.ranges.first());
    let functions: BTreeMap<_, _> = functions.map(|it| (it.start_offset, it.count)).collect();
    let (mut start, mut lines) = (0, Vec::new());
    for (at, line) in (1..).zip(source.split_inclusive('\n')) {
        let end = start + line.encode_utf16().count();
        if is_code(line) {
            let indent = line
                .chars()
                .take_while(|it| it.is_whitespace() || *it == '}');
            let calls = functions.range(start..end).map(|(_, count)| *count).max();
            lines.push(match ran.get(start + indent.count()) == Some(&true) {
                true if calls == Some(0) => (at, Hit::OnLoad),
                ran => (at, ran.into()),
            });
        }
        start = end;
    }
    Some(lines)
}
