//! Holds a tree to its rules.

mod budgets;
mod construction;
mod dependencies;
pub(crate) mod spelling;
mod vocabulary;

use recut_index::{FileId, Program};
use recut_model::{Place, Refusal};
use serde::Serialize;

use crate::baseline::{Baseline, Violation};
use crate::rules::{Action, Label, Rules};
use crate::{ModuleGraph, Prose, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    LayerViolation,
    LanguageViolation,
}

impl std::fmt::Display for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The arguments of `rename_symbol`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ReadyRename {
    pub symbol: String,
    pub new_name: String,
}

/// One place that breaks one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub message: String,
    pub rule: String,
    /// `file:line` of the rule.
    pub rule_at: String,
    pub fix: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rename: Option<ReadyRename>,
    /// What identifies it whatever its line. A cycle has one for each of its files.
    #[serde(skip)]
    pub(crate) violations: Vec<Violation>,
}

impl Finding {
    /// What is imported, constructed or named. Empty where a whole file is meant.
    pub fn subject(&self) -> &str {
        self.violations
            .first()
            .map_or("", |violation| &violation.subject)
    }

    /// The lines of what is over a size budget, and otherwise 0.
    pub fn size(&self) -> u32 {
        self.violations
            .first()
            .map_or(0, |violation| violation.size)
    }

    /// `subject` tells it from the other findings of its rule in its file.
    fn new(
        label: &Label,
        file: &str,
        line: u32,
        subject: &str,
        message: String,
        fix: String,
    ) -> Self {
        let at = &label.defined_at;
        Self {
            code: Code::LayerViolation,
            severity: label.severity,
            file: file.to_owned(),
            line,
            message,
            rule: label.id.clone(),
            rule_at: format!("{}:{}", at.file, at.line.unwrap_or(1)),
            fix,
            rename: None,
            violations: vec![Violation::new(&label.id, file, subject)],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Pass,
    /// There is a finding of severity `error` that the baseline doesn't hold.
    Blocked,
    NotConfigured,
}

#[derive(Debug)]
pub struct Report {
    pub state: State,
    pub rule_files: Vec<String>,
    pub files_checked: usize,
    /// Those that the baseline doesn't hold: errors first, then by place.
    pub findings: Vec<Finding>,
    pub baselined: Vec<Finding>,
    /// How many of the baseline's violations are gone.
    pub fixed: usize,
    /// Rules that match no file, and whatever else escaped the check.
    pub warnings: Vec<Place>,
    pub prose: Vec<Prose>,
}

/// Reads the rule files and the baseline, and checks the tree. A mistake in either is refused.
pub fn check(program: &Program) -> Result<Report, Refusal> {
    check_against(program, &Baseline::read(program.sources)?)
}

pub(crate) fn check_against(program: &Program, baseline: &Baseline) -> Result<Report, Refusal> {
    let rules = Rules::read(program.sources)?;
    let graph = match rules.is_empty() {
        true => ModuleGraph::default(),
        false => ModuleGraph::of(program),
    };
    let tree = Tree::new(program, &graph, &rules);
    let mut all = tree.findings();
    all.sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
    let (findings, baselined, fixed) = baseline.sift(all);
    let state = match findings.iter().any(|one| one.severity == Severity::Error) {
        _ if rules.is_empty() => State::NotConfigured,
        true => State::Blocked,
        false => State::Pass,
    };
    Ok(Report {
        state,
        files_checked: tree.files.len(),
        findings,
        baselined,
        fixed,
        warnings: tree.warnings(),
        rule_files: rules.files,
        prose: rules.prose,
    })
}

/// A tree, less the files that the rules exclude.
pub(crate) struct Tree<'a> {
    program: &'a Program<'a>,
    graph: &'a ModuleGraph,
    rules: &'a Rules,
    /// Sorted.
    files: Vec<(&'a str, FileId)>,
}

impl<'a> Tree<'a> {
    pub fn new(program: &'a Program<'a>, graph: &'a ModuleGraph, rules: &'a Rules) -> Self {
        let paths = graph.files().iter().map(|node| &*node.path);
        let kept = paths.filter(|path| !rules.exclude.iter().any(|out| out.matches(path)));
        let files = kept.filter_map(|path| Some((path, program.sources.find(path)?)));
        Self {
            program,
            graph,
            rules,
            files: files.collect(),
        }
    }

    fn has(&self, path: &str) -> bool {
        (self.files.binary_search_by_key(&path, |(own, _)| own)).is_ok()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut all = self.structural_findings();
        all.extend(vocabulary::findings(self));
        all
    }

    /// Every `LAYER_VIOLATION`.
    pub fn structural_findings(&self) -> Vec<Finding> {
        let of_rules = self.rules.rules.iter().flat_map(|rule| match rule.action {
            Action::Forbid => dependencies::forbidden(self, rule),
            Action::AllowOnly => dependencies::not_allowed(self, rule),
            Action::Require => dependencies::missing(self, rule),
            Action::MayNotConstruct => construction::findings(self, rule),
        });
        let budgets = self.rules.budgets.iter();
        of_rules
            .chain(budgets.flat_map(|budget| budgets::findings(self, budget)))
            .collect()
    }

    fn warnings(&self) -> Vec<Place> {
        let mut warnings = self.rules.skipped.clone();
        if self.rules.is_empty() {
            return warnings;
        }
        let noted = |place: &Place, note| Place {
            note,
            ..place.clone()
        };
        for (pattern, place) in &self.rules.patterns {
            if !self
                .graph
                .files()
                .iter()
                .any(|file| pattern.matches(&file.path))
            {
                let (written, owner) = (&pattern.written, &place.note);
                warnings.push(noted(
                    place,
                    format!("`{written}` in {owner} matches no source file"),
                ));
            }
        }
        for rule in &self.rules.rules {
            for (name, side) in [("from", &rule.from), ("to", &rule.to)] {
                if !self.files.iter().any(|(path, _)| side.admits(path)) {
                    let (id, names) = (&rule.label.id, side.names());
                    let note = format!("the rule `{id}` matches no file in `{name}` ({names})");
                    warnings.push(noted(&rule.label.defined_at, note));
                }
            }
        }
        let unread = self
            .graph
            .unreadable()
            .iter()
            .filter(|at| self.has(&at.file));
        warnings.extend(unread.map(|at| noted(at, format!("not checked, as {}", at.note))));
        warnings.extend(dependencies::blind_spots(self));
        warnings
    }
}
