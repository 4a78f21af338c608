//! Line coverage: which lines the tests ran, and which changed lines that leaves unreached.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use recut_index::facts::Kind;
use recut_model::{LineIndex, Span};

use crate::FileCoverage;
use crate::gate::Observed;
use crate::stacks::Role;

/// From least to most, since several processes may run one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hit {
    #[default]
    Never,
    /// Only because its file was loaded, which no assertion follows.
    OnLoad,
    UnderTest,
}

impl From<bool> for Hit {
    fn from(ran: bool) -> Self {
        if ran { Self::UnderTest } else { Self::Never }
    }
}

/// Each line that can run, and whether it did.
pub type Lines = BTreeMap<u32, Hit>;

/// By path from the root.
#[derive(Default)]
pub struct LineCoverage(BTreeMap<String, Lines>);

impl LineCoverage {
    pub fn mark(&mut self, file: &str, lines: impl IntoIterator<Item = (u32, impl Into<Hit>)>) {
        let known = self.0.entry(file.to_owned()).or_default();
        for (line, ran) in lines {
            let known = known.entry(line).or_default();
            *known = ran.into().max(*known);
        }
    }

    pub fn reaches(&self, file: &str, line: u32) -> bool {
        self.get(file).and_then(|it| it.get(&line)) == Some(&Hit::UnderTest)
    }

    /// What any of these runs reached.
    pub fn of_all<'a>(runs: impl Iterator<Item = &'a Observed>) -> Self {
        let mut all = Self::default();
        for (file, lines) in runs.flat_map(|it| &it.coverage).flat_map(|it| &it.0) {
            all.mark(file, lines.clone());
        }
        all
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
            // A line is idle if no function that starts on it was called.
            let mut is_idle = BTreeMap::new();
            for (count, name) in field("FNDA:").filter_map(|it| it.split_once(',')) {
                *is_idle.entry(starts.get(name).copied()).or_insert(true) &= count == "0";
            }
            let line = |data: &str| {
                let mut parts = data.split(',');
                let (line, count) = (parts.next()?, parts.next()?.trim());
                // `const f = () => 1` runs when it is defined.
                let ran = match count != "0" {
                    true if is_idle.get(&Some(line)) == Some(&true) => Hit::OnLoad,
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
/// no test loaded the file. A line is reached if its hit is `enough`.
pub fn of_lines(
    file: &str,
    source: &str,
    known: Option<&Lines>,
    wanted: &[u32],
    enough: Hit,
) -> FileCoverage {
    let text: Vec<_> = source.lines().collect();
    let line = |at: u32| *text.get((at as usize).wrapping_sub(1)).unwrap_or(&"");
    let indent = |at: u32| line(at).len() - line(at).trim_start().len();
    // Reports name only the first line of a statement, which leaves a bracket or the line open.
    let continues = |first: u32, at: u32| {
        let opens = (line(first).trim_end()).ends_with(['(', '[', '{', ',', '\\', '=']);
        let is_inside = |it: u32| !is_code(line(it)) || indent(it) > indent(first);
        (opens || line(first).matches('(').count() > line(first).matches(')').count())
            && (first + 1..=at).all(is_inside)
    };
    let ran = |at: u32| match known.map(|known| known.range(..=at).next_back()) {
        None => Some(false),
        Some(Some((&first, &ran))) if first == at || continues(first, at) => Some(ran >= enough),
        Some(_) => None,
    };
    let verdict = |outcome| {
        let code = wanted.iter().copied().filter(|&at| is_code(line(at)));
        code.filter(|&at| ran(at) == Some(outcome)).collect()
    };
    FileCoverage {
        file: file.to_owned(),
        reached: verdict(true),
        unreached: verdict(false),
    }
}

/// Takes out of a file's coverage the lines that ran only because it was loaded.
///
/// ```text
/// import math        # left out: loading the file shows that it works
/// RATE = 2           # unreached: no test need look at it
/// def fee(n):        # as reached as its body
///     return n * RATE
/// ```
pub fn without_loading(path: &str, role: Role, source: &str, lines: &Lines) -> Lines {
    let language = role.language(path).filter(|it| it.claims(path));
    let lowered =
        language.and_then(|it| Some((it.testing()?.initialisers()?, it.lower(path, source).ok()?)));
    let Some((initialisers, facts)) = lowered else {
        return lines.clone();
    };
    let index = LineIndex::new(source);
    let lines_of = |span: Span| lines_of(&index, span);
    let mut counted: Lines = (lines.iter().map(|(&at, &ran)| (at, ran.min(Hit::OnLoad)))).collect();
    let mut restore = |range: RangeInclusive<u32>, ran: Option<Hit>| {
        let own = counted.iter_mut().filter(|(at, _)| range.contains(at));
        own.for_each(|(at, it)| *it = (*it).max(ran.unwrap_or(lines[at])));
    };
    let functions = || facts.decls.iter().filter(|it| it.kind.is_function());
    for function in functions().filter(|it| !initialisers.contains(&&*it.name)) {
        let (first, last) = lines_of(function.extent).into_inner();
        let params = function.params.iter().map(|&it| facts[it].extent.end);
        let head = (index.line(params.fold(function.span.end, u32::max))).clamp(first, last);
        // A report may know a one-line body, or that of `def f(): ...`, only by the head's line.
        let most = |from: u32| lines.range(from..last + 1).map(|it| *it.1).max();
        let ran = most(head + 1).or(most(head));
        restore(head + 1..=last, None);
        restore(first..=head, ran);
        let scopes = facts.scope_chain(function.scope);
        let owners = scopes.filter_map(|it| Some(&facts[facts[it].owner?]));
        for class in owners.filter(|it| it.kind == Kind::Class) {
            restore(lines_of(class.span), ran);
        }
    }
    let mut imports: Vec<_> = facts.imports.iter().map(|it| it.span).collect();
    for decl in &facts.decls {
        match decl.kind {
            Kind::Interface | Kind::TypeAlias => {
                counted.retain(|at, _| !lines_of(decl.extent).contains(at))
            }
            Kind::Import if decl.same_as.is_some() => imports.push(decl.span),
            _ => {}
        }
    }
    // `exports.f = () => 1` and `require("a").start()` do more than import.
    let code = (functions().map(|it| it.extent)).chain(facts.calls.iter().map(|it| it.span));
    let code: BTreeSet<_> = code.map(|it| index.line(it.start)).collect();
    for line in imports.into_iter().map(|it| index.line(it.start)) {
        if counted.get(&line) == Some(&Hit::OnLoad) && !code.contains(&line) {
            counted.remove(&line);
        }
    }
    counted
}

pub fn lines_of(index: &LineIndex, span: Span) -> RangeInclusive<u32> {
    index.line(span.start)..=index.line(span.end.saturating_sub(1).max(span.start))
}
