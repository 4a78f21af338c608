//! What is planted in a file to see whether a gate loads it.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use recut_model::LineIndex;
use recut_toolchain::Blob;

use crate::pattern;
use crate::stacks::{Role, Stack};

/// A changed file, or a part of one that is compiled only under a condition.
pub struct Target<'a> {
    pub path: &'a str,
    pub role: Role,
    pub blob: Blob,
    pub condition: Option<Condition>,
}

#[derive(PartialEq)]
pub struct Condition {
    /// Those that stand under it.
    pub lines: RangeInclusive<u32>,
    /// Where its canary goes, and what goes before that.
    at: usize,
    guard: String,
}

#[derive(Clone, Copy)]
pub enum Canary<'a> {
    /// Leaves its number in this folder when it runs, and changes nothing else. So one run shows
    /// every file that is loaded.
    Trace(&'a Path),
    /// Fails to compile, or fails when it runs, with its name in the message.
    Break,
}

/// No name is the start of another.
pub fn name(number: usize) -> String {
    format!("recut_canary_{number}_")
}

impl Target<'_> {
    /// Whether a canary in it shows by running. Elsewhere it shows by failing to compile.
    pub fn is_interpreted(&self) -> bool {
        use Stack::*;
        matches!(self.role, Role::Source(JavaScript | Python | Shell))
    }

    /// What no parser of code, settings or templates accepts. In a file that may be read without
    /// being parsed, it replaces all the rest.
    pub fn syntax_error(&self, number: usize) -> (Range<usize>, String) {
        let text = format!("\n}}]) {}: {{% broken %}} \"{{{{ <\n", name(number));
        let end = self.blob.bytes.len();
        match self.role {
            Role::Source(_) => (end..end, text),
            _ => (0..end, text),
        }
    }

    /// The text to insert, and where. A script's name is in two halves, so that an error which
    /// quotes the line isn't taken for its having run.
    pub fn canary(&self, canary: Canary, number: usize) -> (Range<usize>, String) {
        let (bytes, name) = (&self.blob.bytes, name(number));
        // One character for each byte, so that offsets hold in any encoding.
        let text: String = (bytes
            .iter()
            .map(|&it| if it.is_ascii() { it as char } else { '?' }))
        .collect();
        let start = if bytes.starts_with("\u{feff}".as_bytes()) {
            3
        } else {
            0
        };
        let after = |prologue: &regex::Regex| {
            start + prologue.find(&text[start..]).map_or(0, |it| it.end())
        };
        let halves = format!("\"recut_\" + \"{}\"", &name["recut_".len()..]);
        let mark = match canary {
            Canary::Trace(folder) => Some(
                folder
                    .join(number.to_string())
                    .to_string_lossy()
                    .into_owned(),
            ),
            Canary::Break => None,
        };
        let quoted = mark.as_deref().map(serde_json::Value::from);
        let (at, guard) =
            (self.condition.as_ref()).map_or((bytes.len(), ""), |it| (it.at, &it.guard));
        let (at, line) = match self.role {
            Role::Source(Stack::Python) => (
                after(pattern!(
                    r#"\A(?:\s+|#.*|[rRuU]?(?:"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|".*"|'.*')|from\s+__future__\s+import\s*(?:\([^)]*\)|.*))*"#
                )),
                match quoted {
                    Some(mark) => {
                        format!("__import__('os').makedirs({mark}, exist_ok=True)  # noqa")
                    }
                    None => format!("if __name__: raise RuntimeError({halves})  # noqa"),
                },
            ),
            Role::Source(Stack::JavaScript) => (
                match self.path.ends_with(".vue") || self.path.ends_with(".svelte") {
                    true => after(pattern!(r#"<script\b(?:"[^"]*"|[^">])*>"#)),
                    false => after(pattern!(
                        r#"\A(?:#!.*)?(?:\s+|//.*|/\*(?s:.)*?\*/|['"]use [\w ]+['"];?)*"#
                    )),
                },
                javascript(quoted, &halves),
            ),
            Role::Source(Stack::Shell) => (
                after(pattern!(r"\A#!.*")),
                match mark.as_deref().and_then(|it| shlex::try_quote(it).ok()) {
                    Some(mark) => format!(": >{mark}"),
                    None => format!("echo {} >&2; exit 1", halves.replace(" + ", "")),
                },
            ),
            Role::Source(Stack::Rust) => (at, format!("{guard}compile_error!(\"{name}\");")),
            Role::Source(Stack::Go) => (at, format!("var _ = {name}")),
            _ if self.path.ends_with(".cs") => (at, format!("#error {name}")),
            _ if self.path.ends_with(".java") => {
                (at, format!("class Of_{name} extends {name} {{}}"))
            }
            _ => return self.syntax_error(number),
        };
        let at = at.min(bytes.len());
        // A formatter in the test script would object to a blank line.
        let opening = if at == start || text[..at].ends_with('\n') {
            ""
        } else {
            "\n"
        };
        (at..at, format!("{opening}{line}\n"))
    }
}

/// Where there is no `fs`, as in a browser, the trace goes to the output.
fn javascript(mark: Option<serde_json::Value>, name: &str) -> String {
    let statement = match mark {
        Some(mark) => format!(
            "try {{ process.getBuiltinModule(\"fs\").writeFileSync({mark}, \"\") }} catch (_) {{ console.info({name}) }}"
        ),
        None => format!("if (Date) throw new Error({name});"),
    };
    let unseen = "/* eslint-disable */\n// prettier-ignore\n// @ts-ignore";
    format!("{unseen}\n{statement}\n/* eslint-enable */")
}

/// The conditions that `lines` of a file stand under, each once.
pub fn conditions(path: &str, text: &str, lines: &[u32]) -> Vec<Condition> {
    let mut found: Vec<_> = match path.ends_with(".cs") {
        true => under_directives(text, lines),
        false => under_attributes(path, text, lines),
    };
    found.dedup();
    found
}

/// Rust's `#[cfg]`. The canary goes at the end of the file, under the same predicates.
fn under_attributes(path: &str, text: &str, lines: &[u32]) -> Vec<Condition> {
    let language = recut_languages::ALL.iter().find(|it| it.claims(path));
    let all = language.map_or(Vec::new(), |it| it.conditions(text));
    let index = LineIndex::new(text);
    let lines_of = |span: recut_model::Span| index.line(span.start)..=index.line(span.end);
    let condition = |line: &u32| {
        let around = || {
            all.iter()
                .filter(|(span, _)| lines_of(*span).contains(line))
        };
        let guards = around().map(|(_, predicate)| format!("#[cfg{}] ", predicate.of(text)));
        Some(Condition {
            lines: lines_of(around().map(|it| it.0).min_by_key(|it| it.end - it.start)?),
            at: text.len(),
            guard: guards.collect(),
        })
    };
    lines.iter().filter_map(condition).collect()
}

/// C#'s `#if`. The canary goes first in the branch.
fn under_directives(text: &str, lines: &[u32]) -> Vec<Condition> {
    let directive = pattern!(r"^\x{feff}?\s*#\s*(if|elif|else|endif)\b");
    let (mut open, mut found, mut at) = (Vec::<(u32, usize)>::new(), Vec::new(), 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        at += line.len();
        let Some((_, [word])) = directive.captures(line).map(|it| it.extract()) else {
            continue;
        };
        let closed = (word != "if").then(|| open.pop()).flatten();
        found.extend(closed.map(|(first, at)| Condition {
            lines: first..=number - 1,
            at,
            guard: String::new(),
        }));
        open.extend((word != "endif").then_some((number + 1, at)));
    }
    found.retain(|it| lines.iter().any(|line| it.lines.contains(line)));
    found
}
