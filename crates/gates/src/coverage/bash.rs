//! Line coverage from bash's own trace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;

use super::{Reach, is_code};
use crate::bench::Tree;
use crate::pattern;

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

pub fn read(tree: &Tree, trace: &str) -> Result<Reach, String> {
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
    let mut reach = Reach::default();
    for ((folder, source), ran) in places {
        // A script that was started by a relative path may have changed folder since.
        let starts = [folder.into(), tree.path("")].into_iter();
        let mut real =
            starts.filter_map(|it: std::path::PathBuf| it.join(&source).canonicalize().ok());
        let Some(file) = real.find_map(|path| tree.relative("", path.to_str()?)) else {
            continue;
        };
        for command in commands(&tree.read(&file)) {
            let reached = ran.range(command.clone()).next().is_some();
            reach.mark(&file, command.map(|line| (line, reached)));
        }
    }
    Ok(reach)
}

/// The lines of each command. bash credits a command of several lines to any one of them.
fn commands(source: &str) -> Vec<RangeInclusive<u32>> {
    let never_traced = pattern!(
        r"^\s*((then|else|fi|do|done|esac)\b\s*([<>;#].*)?|(function\s+)?[\w:.-]+\s*(\(\s*\)\s*[{(]?|\{)\s*(#.*)?|[^()=]*[^\s()]\)\s*(;;)?\s*(#.*)?)$"
    );
    let here_document = pattern!(r#"(?:^|[^<])<<-?\s*['"\\]?([A-Za-z_]\w*)"#);
    let mut commands = Vec::new();
    let mut lines = (1..).zip(source.lines());
    while let Some((first, line)) = lines.next() {
        if !is_code(line) || never_traced.is_match(line) {
            continue;
        }
        let (mut last, mut text) = (first, line.to_owned());
        while is_open(&text) {
            let Some((at, line)) = lines.next() else {
                break;
            };
            (last, text) = (at, format!("{text}\n{line}"));
        }
        if let Some(word) = here_document.captures(&text) {
            let end = lines.clone().find(|(_, line)| line.trim() == &word[1]);
            if let Some((end, _)) = end {
                lines.nth((end - last - 1) as usize);
                last = end;
            }
        }
        commands.push(first..=last);
    }
    commands
}

/// Whether a quote, an array, a substitution or a backslash carries on to the next line.
fn is_open(text: &str) -> bool {
    let (mut quote, mut depth, mut previous) = (None, 0, ' ');
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') if characters.next().is_none() => return true,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, '#') if previous.is_whitespace() => _ = characters.find(|it| *it == '\n'),
            (None, '(') if depth > 0 || "=$".contains(previous) => depth += 1,
            (None, ')') if depth > 0 => depth -= 1,
            _ => {}
        }
        previous = character;
    }
    quote.is_some() || depth > 0
}
