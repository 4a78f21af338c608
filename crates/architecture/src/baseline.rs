//! Violations that a team has accepted for now. None is known by its line.

use std::collections::BTreeMap;

use recut_index::{Program, Sources};
use recut_model::{Edit, FileProposal, Proposal, Provenance, Refusal, Span, Status};
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::{Finding, State};

pub const BASELINE: &str = "recut-baseline.json";

/// One violation. Two that are alike are listed twice.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a violation with `file` and `rule`")]
pub(crate) struct Violation {
    pub file: String,
    pub rule: String,
    /// What is imported, constructed or named.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// Of something over a size budget, which may shrink but not grow.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub size: u32,
}

fn is_zero(size: &u32) -> bool {
    *size == 0
}

impl Violation {
    pub fn new(rule: &str, file: &str, subject: &str) -> Self {
        Self {
            file: file.to_owned(),
            rule: rule.to_owned(),
            subject: subject.to_owned(),
            size: 0,
        }
    }

    fn key(&self) -> (&str, &str, &str) {
        (&self.file, &self.rule, &self.subject)
    }
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object with `version` and `violations`")]
pub(crate) struct Baseline {
    pub violations: Vec<Violation>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `version` and `violations`")]
struct Header {
    version: i64,
}

impl Baseline {
    pub fn read(sources: &Sources) -> Result<Self, Refusal> {
        let Some(document) = Document::open(sources, BASELINE)? else {
            return Ok(Self::default());
        };
        let remake = |mut refusal: Refusal| {
            refusal.next = "Correct the file, or make it again with `recut baseline`.".into();
            refusal
        };
        document.require_version(
            "version",
            document.json::<Header>().map_err(remake)?.version,
        )?;
        document.json().map_err(remake)
    }

    pub fn of(findings: &[Finding]) -> Self {
        let violations = findings.iter().flat_map(|finding| &finding.violations);
        let mut violations: Vec<_> = violations.cloned().collect();
        violations.sort();
        Self { violations }
    }

    /// The findings that are new, those that are accepted, and how many entries are left over.
    pub fn sift(&self, findings: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>, usize) {
        let mut open: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for violation in &self.violations {
            let (file, rule, subject) = violation.key();
            open.entry(Violation::new(rule, file, subject))
                .or_default()
                .push(violation.size);
        }
        let mut grown = 0;
        let mut settle = |violation: &Violation| {
            let (file, rule, subject) = violation.key();
            let Some(sizes) = open.get_mut(&Violation::new(rule, file, subject)) else {
                return false;
            };
            let fitting = (0..sizes.len()).filter(|&at| sizes[at] >= violation.size);
            let tightest = fitting.min_by_key(|&at| sizes[at]);
            grown += usize::from(tightest.is_none() && !sizes.is_empty());
            tightest.map(|at| sizes.swap_remove(at)).is_some()
        };
        let (accepted, new) = findings.into_iter().partition(|finding| {
            finding
                .violations
                .iter()
                .filter(|violation| settle(violation))
                .count()
                == finding.violations.len()
        });
        let left = open.values().map(Vec::len).sum::<usize>();
        (new, accepted, left.saturating_sub(grown))
    }

    /// One violation a line, so that it merges well.
    fn text(&self) -> String {
        let line = |violation| format!("\n    {}", serde_json::json!(violation));
        let lines: Vec<_> = self.violations.iter().map(line).collect();
        let lines = lines.join(",");
        format!("{{\n  \"version\": 1,\n  \"violations\": [{lines}\n  ]\n}}\n")
    }
}

/// The change that makes the baseline hold today's violations, and no others.
pub fn accept_violations(program: &Program) -> Result<Proposal, Refusal> {
    let report = crate::check::check_against(program, &Baseline::default())?;
    if report.state == State::NotConfigured {
        let next = "Declare rules under [architecture] in recut.toml.";
        return Err(Refusal::new(
            Status::NotFound,
            "there are no rules to check",
            next,
        ));
    }
    let old = Document::open(program.sources, BASELINE)?;
    if let Some(old) = &old
        && let Ok(Header { version }) = old.json()
    {
        old.require_version("version", version)?;
    }
    let (before, text) = (
        old.map(|old| old.stored),
        Baseline::of(&report.findings).text(),
    );
    let count = report.findings.len();
    if before
        .as_deref()
        .map_or(count == 0, |before| before == text)
    {
        let reason = "the baseline needs no change";
        return Err(Refusal::new(Status::NoChange, reason, "Run `recut check`."));
    }
    let edit = Edit {
        span: Span::new(0, before.as_deref().map_or(0, str::len) as u32),
        text,
        provenance: Provenance::Extracted,
    };
    Ok(Proposal {
        operation: "baseline".to_owned(),
        summary: format!(
            "accept {count} violation{}",
            if count == 1 { "" } else { "s" }
        ),
        files: vec![FileProposal {
            path: BASELINE.to_owned(),
            before,
            edits: vec![edit],
            destination: Some(BASELINE.to_owned()),
        }],
        ..Proposal::default()
    })
}
