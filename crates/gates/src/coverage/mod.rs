//! Which lines the tests ran.

pub mod bash;
pub mod loading;
pub mod v8;

use std::collections::{BTreeMap, BTreeSet};

use crate::FileCoverage;

/// From least to most, since several processes may run one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ran {
    #[default]
    Never,
    /// Only because its file was loaded, which no assertion follows.
    OnLoad,
    UnderTest,
}

impl From<bool> for Ran {
    fn from(ran: bool) -> Self {
        if ran { Self::UnderTest } else { Self::Never }
    }
}

/// Each line that can run, and whether it did.
pub type Lines = BTreeMap<u32, Ran>;

pub fn any_ran(lines: &Lines) -> bool {
    lines.values().any(|it| *it != Ran::Never)
}

/// By path from the root.
#[derive(Default)]
pub struct Reach(BTreeMap<String, Lines>);

impl Reach {
    pub fn mark(&mut self, file: &str, lines: impl IntoIterator<Item = (u32, impl Into<Ran>)>) {
        let known = self.0.entry(file.to_owned()).or_default();
        for (line, ran) in lines {
            let known = known.entry(line).or_default();
            *known = ran.into().max(*known);
        }
    }

    pub fn reaches(&self, file: &str, line: u32) -> bool {
        self.get(file).and_then(|it| it.get(&line)) == Some(&Ran::UnderTest)
    }

    pub fn absorb(&mut self, other: &Self) {
        for (file, lines) in &other.0 {
            self.mark(file, lines.clone());
        }
    }

    pub fn get(&self, file: &str) -> Option<&Lines> {
        self.0.get(file)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// An empty report says that measuring failed, not that nothing ran.
    pub fn or(self, why: impl Into<String>) -> Result<Self, String> {
        if self.0.is_empty() {
            Err(why.into())
        } else {
            Ok(self)
        }
    }

    /// `locate` makes a report's path relative to the root.
    pub fn from_lcov(report: &str, locate: impl Fn(&str) -> Option<String>) -> Self {
        let mut reach = Self::default();
        for record in report.split("end_of_record") {
            let field = |name| record.lines().filter_map(move |it| it.strip_prefix(name));
            let starts: BTreeMap<_, _> = (field("FN:"))
                .filter_map(|it| Some((it.rsplit(',').next()?, it.split(',').next()?)))
                .collect();
            let uncalled = field("FNDA:").filter_map(|it| starts.get(it.strip_prefix("0,")?));
            let called = field("FNDA:").filter(|it| !it.starts_with("0,"));
            let called: BTreeSet<_> =
                (called.filter_map(|it| starts.get(it.split_once(',')?.1))).collect();
            let idle: BTreeSet<_> = uncalled
                .filter(|it| !called.contains(it))
                .copied()
                .collect();
            let line = |data: &str| {
                let mut parts = data.split(',');
                let (line, count) = (parts.next()?, parts.next()?.trim());
                // `const f = () => 1` runs when it is defined.
                let ran = match count != "0" {
                    true if idle.contains(line) => Ran::OnLoad,
                    ran => ran.into(),
                };
                Some((line.parse().ok()?, ran))
            };
            if let Some(file) = field("SF:").next().and_then(&locate) {
                reach.mark(&file, field("DA:").filter_map(line));
            }
        }
        reach
    }
}

/// The lines that hold more than a comment or brackets.
pub fn code_lines(source: &str) -> impl Iterator<Item = u32> {
    let lines = (1..).zip(source.lines());
    lines.filter(|(_, line)| is_code(line)).map(|(at, _)| at)
}

pub fn is_code(line: &str) -> bool {
    let line = line.trim();
    let is_comment = ["#", "//", "/*", "* ", "*/"]
        .iter()
        .any(|it| line.starts_with(it));
    !is_comment && line.contains(|c: char| c.is_alphanumeric() || "\"'`".contains(c))
}

/// Sorts `wanted` into reached and unreached, leaving out those that can't run. Without `known`,
/// no test loaded the file.
pub fn of_lines(file: &str, source: &str, known: Option<&Lines>, wanted: &[u32]) -> FileCoverage {
    let text: Vec<_> = source.lines().collect();
    let line = |at: u32| {
        text.get((at as usize).wrapping_sub(1))
            .copied()
            .unwrap_or_default()
    };
    let indent = |at: u32| line(at).len() - line(at).trim_start().len();
    // Reports name only the first line of a statement, which leaves a bracket or the line open.
    let continues = |first: u32, at: u32| {
        let opens = line(first)
            .trim_end()
            .ends_with(['(', '[', '{', ',', '\\', '=']);
        let is_inside = |it: u32| !is_code(line(it)) || indent(it) > indent(first);
        (opens || line(first).matches('(').count() > line(first).matches(')').count())
            && (first + 1..=at).all(is_inside)
    };
    let ran = |at: u32| match known.map(|known| known.range(..=at).next_back()) {
        None => Some(false),
        Some(Some((&first, &ran))) if first == at || continues(first, at) => {
            Some(ran == Ran::UnderTest)
        }
        Some(_) => None,
    };
    let judged = |outcome| {
        let code = wanted.iter().copied().filter(|&at| is_code(line(at)));
        code.filter(|&at| ran(at) == Some(outcome)).collect()
    };
    FileCoverage {
        file: file.to_owned(),
        reached: judged(true),
        unreached: judged(false),
    }
}
