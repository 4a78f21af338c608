//! What the gates found. Paths are relative to the root, and lines are 1-based.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub outcome: Outcome,
    /// False if nothing differed, so that the gates ran once.
    pub compared: bool,
    pub gates: Vec<GateReport>,
    /// Tests that ran before the change, and now are gone or skipped. A renamed test is among them.
    pub missing_tests: Vec<MissingTest>,
    /// Tests that run only after the change.
    pub added_tests: Vec<MissingTest>,
    /// `None` if no gate could measure it.
    pub coverage: Option<Coverage>,
    /// The grade of the least protected stack that the change touches.
    pub net: Net,
    pub net_reason: String,
    /// Changed sources in a language that has no gate.
    pub unsupported: Vec<String>,
    /// Changed files that no gate was shown to load or compile.
    pub unchecked: Vec<String>,
    /// Files that were saved while the gates ran, so that the result is not that of the tree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub saved_meanwhile: Vec<String>,
    /// Why a pass says too little for a change that has no proof of its own, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blind_spot: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Every gate could have failed and none got worse. Some may have old failures or flaky tests.
    Passed,
    /// A gate regressed or, where nothing was compared, fails.
    Failed,
    /// Nothing regressed, but some gate isn't [conclusive](GateReport::conclusive), or some
    /// file is [unchecked](Report::unchecked).
    Inconclusive,
    /// No gate applies to the change.
    #[default]
    NoGates,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GateReport {
    /// Such as `go-test`, which is also its name in the settings.
    pub name: String,
    pub kind: GateKind,
    /// Where it ran. Empty for the root.
    pub folder: String,
    pub command: String,
    pub result: GateResult,
    /// False if a regression could have gone unseen: `detail` says why.
    pub conclusive: bool,
    /// Why, where the result and the lists don't say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub tests_passed: usize,
    /// Failing tests and diagnostics that the change brought.
    pub regressions: Vec<String>,
    pub old_failures: Vec<String>,
    pub flaky: Vec<String>,
    /// Of all its runs together.
    pub seconds: f64,
    /// The telling part of the output, unless it passed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GateKind {
    /// Runs the code.
    #[default]
    Tests,
    /// Reads the code: a compiler or a linter.
    Check,
    /// Computes what the code would do, which must be the same on both sides.
    Plan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateResult {
    #[default]
    Pass,
    Regression,
    /// It fails, and did before.
    OldFailure,
    /// What newly failed passed when it ran again.
    Flaky,
    /// It couldn't run, as when its tool is missing.
    Blocked,
    /// On both sides. A gate that only the change makes time out is a regression.
    TimedOut,
    /// It succeeds, but would have with a broken change too.
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MissingTest {
    pub gate: String,
    /// As the framework names it, with its module or package.
    pub test: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The changed lines that can run, outside tests.
    pub changed: Share,
    pub files: Vec<FileCoverage>,
    /// The changed files as a whole, or every measured file if a test changed. `None` if that
    /// side wasn't measured.
    pub before: Option<Share>,
    pub after: Share,
    /// More lines are unreached than before, and a smaller share is reached.
    pub dropped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub reached: usize,
    pub lines: usize,
}

/// The changed lines of one file that can run.
#[derive(Clone, Debug, Serialize)]
pub struct FileCoverage {
    pub file: String,
    pub reached: Vec<u32>,
    pub unreached: Vec<u32>,
}

/// From worst to best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Net {
    /// A changed source is in a language that has no gate: watch it, don't change it.
    Unsupported,
    /// No test passes, or none reaches a changed line.
    #[default]
    None,
    /// Tests pass, but reach too little, or what they reach wasn't measured: O1 only.
    Weak,
    Strong,
}

impl Report {
    /// Why the change isn't shown to be safe, though nothing regressed. A linter that is missing
    /// is no reason, if the other gates checked every file.
    pub fn doubt(&self) -> Option<String> {
        if self.gates.is_empty() {
            return Some("no gate checks these files, so the change can't be verified".into());
        }
        if !self.saved_meanwhile.is_empty() {
            return Some(format!(
                "{} changed while the gates ran",
                some_of(&self.saved_meanwhile)
            ));
        }
        let has_evidence = self.gates.iter().any(|gate| gate.conclusive);
        let is_needed = |gate: &&GateReport| gate.kind != GateKind::Check || !has_evidence;
        if let Some(gate) = self
            .gates
            .iter()
            .filter(is_needed)
            .find(|it| !it.conclusive)
        {
            let (title, why) = (gate.title(), gate.detail.as_deref().unwrap_or("it fails"));
            return Some(format!(
                "{title} can't tell whether the change is safe: {why}"
            ));
        }
        (!self.unchecked.is_empty()).then(|| {
            format!(
                "no gate loads or compiles the change to {}",
                some_of(&self.unchecked)
            )
        })
    }

    pub fn regressions(&self) -> impl Iterator<Item = &GateReport> {
        (self.gates.iter()).filter(|gate| gate.result == GateResult::Regression)
    }
}

impl GateReport {
    /// Its name, with its folder unless that is the root.
    pub fn title(&self) -> String {
        match self.folder.as_str() {
            "" => self.name.clone(),
            folder => format!("{} in {folder}", self.name),
        }
    }
}

/// "a, b, c and 4 more".
pub(crate) fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(3).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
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

display_as_serialized!(Outcome, GateResult, Net);
