//! A write that is made only if the project's gates hold.
//!
//! Both sides are judged in a copy, with no lock held. Until then the tree is untouched, so a
//! crash or a save during the gates leaves no part of the change behind.

use recut_gates::{ChangedFile, GateKind, GateReport, GateResult, Report};
use recut_model::{Completeness, Progress, Refusal, Status};

use super::{Applied, Prepared, Preview, Session};

pub enum Verified {
    Kept(Box<Applied>, Report),
    /// Nothing was written, and the undo log has no entry.
    RolledBack {
        preview: Box<Preview>,
        reason: String,
        report: Report,
    },
}

impl Session {
    /// Refuses unless this session was started with consent to run the repository's code.
    pub fn may_run(&self) -> Result<(), Refusal> {
        if self.gates.commands {
            return Ok(());
        }
        Err(Refusal::new(
            Status::Blocked,
            "this runs the repository's code, and the server was started without permission to",
            "Ask the user to restart it with RECUT_ALLOW_COMMANDS=1.",
        ))
    }

    /// Writes a prepared change if the gates hold. The caller has consent to run them.
    pub fn write_verified(
        &self,
        prepared: Prepared,
        progress: &dyn Progress,
    ) -> Result<Verified, Refusal> {
        let (preview, was_shown) = match prepared {
            Prepared::Confirmed(preview) => (preview, true),
            Prepared::Unseen(preview) => (preview, false),
            Prepared::Previewed(_) => unreachable!("a preview is never verified"),
        };
        let changes = ChangedFile::staged(self.root(), &preview.changes);
        let report = recut_gates::run(self.root(), &changes, progress)?;
        require_same_tree(&report)?;
        require_runnable_tests(&report)?;
        if let Some(reason) = objection(&report, preview.plan.completeness) {
            return Ok(Verified::RolledBack {
                preview,
                reason,
                report,
            });
        }
        Ok(Verified::Kept(
            self.write(preview, was_shown, progress)?,
            report,
        ))
    }
}

fn require_runnable_tests(report: &Report) -> Result<(), Refusal> {
    let is_blocked =
        |gate: &&GateReport| gate.kind == GateKind::Tests && gate.result == GateResult::Blocked;
    let Some(gate) = report.gates.iter().find(is_blocked) else {
        return Ok(());
    };
    let (title, why) = (gate.title(), gate.detail.as_deref().unwrap_or_default());
    Err(Refusal::new(
        Status::Blocked,
        format!("the change can't be verified, so nothing was written: {title} is blocked: {why}"),
        "Install what is missing, set the gate under [gates] in recut.toml, or apply without \
         verifying.",
    ))
}

/// A save in the meantime may have added a use that neither the plan nor the gates saw.
fn require_same_tree(report: &Report) -> Result<(), Refusal> {
    let Some(path) = report.saved_meanwhile.first() else {
        return Ok(());
    };
    let reason = format!("{path} changed while the gates ran, so nothing was written");
    Err(Refusal::new(Status::Stale, reason, "Repeat the request."))
}

/// Why the change may not stand.
fn objection(report: &Report, proof: Option<Completeness>) -> Option<String> {
    let regressed: Vec<_> = report.regressions().map(GateReport::title).collect();
    match regressed.is_empty() {
        true if proof == Some(Completeness::Complete) => report.doubt(),
        true => report.doubt().or_else(|| report.blind_spot.clone()),
        false => Some(format!("{} regressed", regressed.join(" and "))),
    }
}
