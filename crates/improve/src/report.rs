//! What a run did, and what it left alone.

use recut_detect::Location;
use recut_model::Proposal;
use recut_verify::{Code, Decision, Tier, Verdict};
use recut_workflow::Change;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{ArchitectureProposal, Intent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Nothing was to be written. After a dry run, there is a round that could be.
    Survey,
    Applied,
    Proposal,
    /// There are targets, and none could be done.
    Watch,
    /// A change was made, failed its gates or its verdict, and was taken back.
    Reverted,
    /// There is no target.
    NoOp,
}

pub struct Report {
    pub outcome: Outcome,
    pub intent: Intent,
    /// That of the first round or, if there is none, the first that was reverted.
    pub target: Option<Target>,
    /// Every file that a round changes, in order.
    pub files: Vec<String>,
    /// The least favourable of the rounds' or, if there is none, the one that reverted `target`.
    pub verdict: Option<Verdict>,
    pub rounds: Vec<Round>,
    /// What is still to do, best first.
    pub candidates: Vec<Candidate>,
    pub watch: Vec<Watched>,
    pub escalations: Vec<Escalation>,
    /// After a wave, whether no new violation is left in its scope.
    pub rules_hold: Option<bool>,
    pub proposal: Option<ArchitectureProposal>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Target {
    /// The same after lines shift and other code changes. It is one line.
    pub key: String,
    /// One imperative line, fit for a commit's subject.
    pub title: String,
    pub kind: TargetKind,
    /// What is wrong.
    pub detail: String,
    pub locations: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Request,
    Violation,
    Duplicate,
    OversizedFunction,
    OversizedFile,
    Cycle,
    MisplacedFile,
}

/// A change that passed its gates and wasn't rejected.
pub struct Round {
    pub target: Target,
    /// `built-in`, or the agent's name.
    pub implementer: String,
    pub verdict: Verdict,
    /// Whether it is the second try at its target.
    pub repaired: bool,
    /// The characterization tests that it adds, by file.
    pub tests_added: Vec<String>,
    pub changes: Vec<Change>,
    /// The same changes, for a caller who writes them later.
    pub proposal: Proposal,
    /// What `recut undo` takes back. `None` after a dry run.
    pub transaction_id: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub target: Target,
    /// Known once a change has been drafted for it.
    pub tier: Option<Tier>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Watched {
    #[serde(flatten)]
    pub target: Target,
    pub reason: String,
    /// Whether a change was made and taken back.
    pub reverted: bool,
    /// What the verifier found in that change.
    pub codes: Vec<Code>,
}

/// Something that recut can't settle.
#[derive(Clone, Debug, Serialize)]
pub struct Escalation {
    pub to: Recipient,
    pub key: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipient {
    /// Whoever approves changes.
    TechLead,
    /// Whoever wrote the code and its tests.
    Implementation,
}

impl Report {
    pub(crate) fn new(intent: Intent) -> Self {
        Self {
            outcome: Outcome::NoOp,
            intent,
            target: None,
            files: Vec::new(),
            verdict: None,
            rounds: Vec::new(),
            candidates: Vec::new(),
            watch: Vec::new(),
            escalations: Vec::new(),
            rules_hold: None,
            proposal: None,
            warnings: Vec::new(),
        }
    }

    /// Whether a person must approve a round before it is merged.
    pub fn needs_review(&self) -> bool {
        (self.rounds.iter()).any(|it| it.verdict.decision != Decision::Approve)
    }

    pub fn json(&self) -> Value {
        let verdict = self.verdict.as_ref();
        let round = |it: &Round| {
            json!({"target": it.target, "implementer": it.implementer,
                "verdict": it.verdict.decision, "tier": it.verdict.tier,
                "confidence": it.verdict.confidence, "files": it.verdict.files,
                "repaired": it.repaired, "testsAdded": it.tests_added,
                "transactionId": it.transaction_id, "diff": it.diff()})
        };
        json!({
            "outcome": self.outcome,
            "intent": self.intent,
            "target": self.target,
            "tier": verdict.map(|it| it.tier),
            "confidence": verdict.map(|it| it.confidence),
            "verdict": verdict.map(|it| it.decision),
            "structure": verdict.map(|it| it.structure),
            "findings": verdict.map_or(&[][..], |it| &it.findings),
            "needsReview": self.needs_review(),
            "files": self.files,
            "gates": verdict.and_then(|it| it.gates.as_ref()),
            "rounds": self.rounds.iter().map(round).collect::<Value>(),
            "candidates": self.candidates,
            "watch": self.watch,
            "escalations": self.escalations,
            "rulesHold": self.rules_hold,
            "proposal": self.proposal,
            "warnings": self.warnings,
        })
    }
}

impl Round {
    /// A unified diff, as `git apply` takes it.
    pub fn diff(&self) -> String {
        let file = |change: &Change| {
            let side = |prefix: &str, bytes: &Option<Vec<u8>>| match bytes {
                Some(bytes) => (
                    format!("{prefix}/{}", change.path),
                    String::from_utf8_lossy(bytes).into_owned(),
                ),
                None => ("/dev/null".to_owned(), String::new()),
            };
            let (old, new) = (side("a", &change.before), side("b", &change.after));
            let diff = similar::TextDiff::from_lines(&old.1, &new.1);
            diff.unified_diff().header(&old.0, &new.0).to_string()
        };
        self.changes.iter().map(file).collect()
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl std::fmt::Display for Recipient {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::TechLead => "the tech lead",
            Self::Implementation => "the code's author",
        })
    }
}
