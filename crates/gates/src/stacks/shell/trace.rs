//! Line coverage from bash's own trace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;

use recut_index::shape::Shape;
use recut_model::LineIndex;

use super::super::{Role, Stack};
use crate::coverage::{LineCoverage, code_lines, lines_of};
use crate::tree::Tree;

/// For `BASH_ENV`. Of bats's own scripts only the one that runs a test is traced, as tests source
/// the code into it. Before bash 4.1 a trace can only go to standard error, which tests read.
pub const TRACER: &str = r#"if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)); then
  case $0 in
    */bats-exec-test) __recut_traced=1 ;;
    */bats | */bats-core/*) __recut_traced= ;;
    *) __recut_traced=1 ;;
  esac
  if [[ $__recut_traced ]]; then
    exec {BASH_XTRACEFD}>>"$RECUT_TRACE"
    PS4=$'+\037${LINENO}\037${BASH_SOURCE-}\037${PWD-}\037'
    set -x
  fi
fi
"#;

pub fn read(tree: &Tree, trace: &str) -> Result<LineCoverage, String> {
    let untraced = "tracing needs bash 4.1 or later";
    let trace = BufReader::new(File::open(trace).map_err(|_| untraced)?);
    let mut places: BTreeMap<(String, String), BTreeSet<u32>> = BTreeMap::new();
    for entry in trace.split(b'\n').map_while(Result::ok) {
        let entry = String::from_utf8_lossy(&entry);
        if let [_, line, source, folder, _] = entry.splitn(5, '\x1f').collect::<Vec<_>>()[..] {
            let lines = places.entry((folder.into(), source.into())).or_default();
            lines.extend(line.parse::<u32>());
        }
    }
    let mut reach = LineCoverage::default();
    for ((folder, source), ran) in places {
        // A script that was started by a relative path may have changed folder since.
        let starts = [folder.into(), tree.path("")].into_iter();
        let mut real =
            starts.filter_map(|it: std::path::PathBuf| it.join(&source).canonicalize().ok());
        let Some(file) = real.find_map(|path| tree.relative("", path.to_str()?)) else {
            continue;
        };
        for command in commands(&file, &tree.read(&file)) {
            let reached = ran.range(command.clone()).next().is_some();
            reach.mark(&file, command.map(|line| (line, reached)));
        }
    }
    Ok(reach)
}

/// The lines of each command. bash credits a command of several lines to any one of them.
fn commands(path: &str, source: &str) -> Vec<RangeInclusive<u32>> {
    let language = Role::Source(Stack::Shell).language("");
    let Some(script) = language.and_then(|it| (it.descriptor().shapes.read)(path, source)) else {
        return code_lines(source).map(|it| it..=it).collect();
    };
    let is_simple = |node: &Shape| match &*node.label {
        "command" | "declaration_command" | "unset_command" | "test_command" => true,
        "compound_statement" => node.children.first().is_some_and(|it| it.label == "(("),
        other => other.starts_with("variable_assignment"),
    };
    let (index, lines) = (LineIndex::new(source), Vec::from_iter(source.lines()));
    let (mut commands, mut queue) = (Vec::new(), vec![&script]);
    while let Some(node) = queue.pop() {
        let (first, mut last) = lines_of(&index, node.span).into_inner();
        let is_redirected =
            node.label == "redirected_statement" && node.children.first().is_some_and(is_simple);
        if !node.is_token() && !is_simple(node) && !is_redirected {
            queue.extend(&node.children);
            // Of these, the head is traced.
            if !matches!(
                &*node.label,
                "for_statement" | "c_style_for_statement" | "case_statement"
            ) {
                continue;
            }
            last = first;
        }
        while (lines.get(last as usize - 1)).is_some_and(|it| it.ends_with('\\')) {
            last += 1;
        }
        commands.extend((!node.is_token()).then_some(first..=last));
    }
    commands
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_has_all_its_lines_and_syntax_has_none() {
        let script = "f() {\n  if [[ $1 ]]; then\n    echo 'a\nb'\n  fi\n  cat <<END\n# text\nEND\n  case $1 in\n    \
                      a)\n      ls \\\n        | wc\n      ;;\n  esac\n  all=(\n    a\n  )\n}\n";
        let mut commands = super::commands("a.sh", script);
        commands.sort_by_key(|it| *it.start());
        assert_eq!(
            commands,
            [2..=2, 3..=4, 6..=8, 9..=9, 11..=12, 12..=12, 15..=17]
        );
    }
}
