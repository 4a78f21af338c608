//! Checks a side of the change out in the sandbox, and runs a gate on it.

use std::time::Instant;

use recut_model::{Progress, Refusal, Status};
use recut_toolchain::Blob;

use crate::context::Context;
use crate::gate::{Gate, Observed};
use crate::settings::Settings;
use crate::tree::Tree;
use crate::{ChangedFile, Sandbox};

pub struct Executor<'a> {
    pub sandbox: &'a Sandbox,
    pub settings: &'a Settings,
    pub changes: &'a [ChangedFile],
    pub progress: &'a dyn Progress,
}

/// Why a gate is run.
#[derive(Clone, Copy, Default)]
pub struct Purpose<'a> {
    /// Follows "running GATE" in the progress line.
    pub label: &'a str,
    pub measures: bool,
    /// An earlier run, whose failing tests are left out.
    pub without: Option<&'a Observed>,
}

impl<'a> Purpose<'a> {
    pub fn measuring(label: &'a str) -> Self {
        Self {
            label,
            measures: true,
            without: None,
        }
    }
}

impl<'a> Executor<'a> {
    pub fn compares(&self) -> bool {
        self.changes.iter().any(ChangedFile::differs)
    }

    pub fn check_out_old(&self) -> Result<Tree<'a>, Refusal> {
        self.check_out(self.changes.iter().map(|it| (it.path.as_str(), &it.before)))
    }

    /// The new side, but for the files in `planted`.
    pub fn check_out_new(&self, planted: &[(&str, Option<Blob>)]) -> Result<Tree<'a>, Refusal> {
        let changed = self.changes.iter().map(|it| (it.path.as_str(), &it.after));
        self.check_out(changed.chain(planted.iter().map(|(path, blob)| (*path, blob))))
    }

    fn check_out<'b>(
        &self,
        blobs: impl Iterator<Item = (&'b str, &'b Option<Blob>)>,
    ) -> Result<Tree<'a>, Refusal> {
        self.progress.stage("copying the tree");
        Ok(Tree {
            files: self.sandbox.check_out_blobs(blobs)?,
            sandbox: self.sandbox,
            settings: self.settings,
        })
    }

    pub fn observe(&self, tree: &Tree, gate: &Gate, purpose: Purpose) -> Result<Observed, Refusal> {
        let stage = format!("running {} {}", gate.name, purpose.label);
        self.progress.stage(stage.trim_end());
        let began = Instant::now();
        let mut observed = match self.sandbox.scratch() {
            Ok(scratch) => (gate.run)(&Context {
                tree,
                name: &gate.name,
                folder: &gate.folder,
                scratch,
                measures: purpose.measures && self.settings.coverage,
                without: purpose.without,
                progress: self.progress,
            }),
            Err(error) => Observed::blocked(&gate.name, format!("no folder for reports: {error}")),
        };
        observed.seconds = began.elapsed().as_secs_f64();
        if !self.settings.coverage {
            observed.coverage = Err("`coverage` is off in recut.toml".into());
        }
        match self.progress.cancelled() {
            true => Err(cancelled("the gates were stopped")),
            false => Ok(observed),
        }
    }

    /// On a clean copy of the new side, or a test could pass on what another run left behind.
    pub fn repeat(&self, gate: &Gate, purpose: Purpose) -> Result<Observed, Refusal> {
        self.observe(&self.check_out_new(&[])?, gate, purpose)
    }
}

/// One gate's runs, and the verdict on them.
pub struct GateRuns<'a> {
    pub gate: &'a Gate,
    pub before: Option<&'a Observed>,
    pub after: Observed,
    /// Where tests fail on both sides: the new side again, without those.
    pub passing: Option<Observed>,
    pub verdict: crate::GateReport,
}

impl GateRuns<'_> {
    /// The run that any further one is held against.
    pub fn reference(&self) -> &Observed {
        self.passing.as_ref().unwrap_or(&self.after)
    }

    /// It neither regressed, nor is in doubt so far.
    pub fn is_conclusive(&self) -> bool {
        self.verdict.conclusive && self.verdict.result != crate::GateResult::Regression
    }
}

pub fn cancelled(reason: &str) -> Refusal {
    let next = "Repeat the request when you want it.";
    Refusal::new(Status::Cancelled, reason, next)
}
