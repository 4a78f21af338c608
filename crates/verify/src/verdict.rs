//! What `verify` answers, and how the evidence adds up to it.

use recut_gates::{Net, Outcome, Report};
use recut_refactor::Tier;
use serde::Serialize;

/// Below this a person must look.
pub const MIN_CONFIDENCE: f64 = 0.80;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    #[serde(rename = "verdict")]
    pub decision: Decision,
    pub structure: Structure,
    /// The highest of the refactorings found.
    pub tier: Tier,
    pub confidence: f64,
    /// Those that reject come first.
    pub findings: Vec<Finding>,
    /// `None` if they weren't run.
    pub gates: Option<Report>,
    /// What the diff was found to be, in the order replayed.
    pub explained: Vec<Explanation>,
    /// What the replayed refactorings assume, or ask of code outside the repository.
    pub warnings: Vec<String>,
    /// The commit that the tree was compared with.
    pub base: String,
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    Approve,
    Review,
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Structure {
    /// Every change is explained as a safe refactoring.
    Conserved,
    /// Some change may or may not keep the behaviour.
    Unexplained,
    /// Some change plainly doesn't.
    Changed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    /// The MCP tool that would do it or, for what needs none, `formatting`, `tests` or `documentation`.
    pub operation: String,
    pub summary: String,
    pub tier: Tier,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub code: Code,
    /// Empty where the whole change is meant.
    pub file: String,
    /// In the working tree. Absent where the whole file is meant.
    pub line: Option<u32>,
    pub message: String,
    /// What it makes of the verdict at best.
    pub effect: Decision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    GateFailed,
    BrokenReference,
    UndocumentedBehavior,
    TestAssertionChanged,
    SpecTestMissing,
    DependencyChanged,
    OutOfScope,
    TierExceeded,
    LintOnly,
    LayerViolation,
    LanguageViolation,
    TooManyFiles,
    CodeDeleted,
    UnexplainedChange,
    PublicApiChanged,
    SensitivePath,
    CoverageDropped,
}

impl Finding {
    pub(crate) fn new(
        code: Code,
        file: &str,
        line: Option<u32>,
        message: impl Into<String>,
    ) -> Self {
        use Code::*;
        let effect = match code {
            UnexplainedChange | PublicApiChanged | SensitivePath | CoverageDropped => {
                Decision::Review
            }
            _ => Decision::Reject,
        };
        Self {
            code,
            file: file.to_owned(),
            line,
            message: message.into(),
            effect,
        }
    }
}

/// `explained` is the share of the diff that refactorings account for.
pub(crate) fn confidence(structure: Structure, explained: f64, gates: Option<&Report>) -> f64 {
    let structure = match structure {
        Structure::Conserved => 1.0,
        Structure::Unexplained => 0.25 + 0.5 * explained,
        Structure::Changed => 0.0,
    };
    let evidence = match gates.map(|it| (it.outcome, it.net)) {
        Some((Outcome::Failed, _)) => 0.0,
        Some((Outcome::Passed, Net::Strong)) => 1.0,
        Some((Outcome::Passed, Net::Weak)) => 0.85,
        Some((Outcome::Passed, _)) => 0.75,
        _ => 0.6,
    };
    (structure * evidence * 100.0_f64).round() / 100.0
}

/// Only a conserved change with passing gates can reach the confidence that approval takes.
pub(crate) fn decide(confidence: f64, findings: &[Finding]) -> Decision {
    let at_best = match confidence >= MIN_CONFIDENCE {
        true => Decision::Approve,
        false => Decision::Review,
    };
    findings.iter().map(|it| it.effect).fold(at_best, Ord::max)
}

macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}

display_as_serialized!(Decision, Structure, Code);
