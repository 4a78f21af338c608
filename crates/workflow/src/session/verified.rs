//! A write that is made only if the project's gates hold.
//!
//! Both sides are judged in a copy, with no lock held. Until then the tree is untouched, so a
//! crash or a save during the gates leaves no part of the change behind.

use recut_gates::{ChangedFile, GateKind, GateReport, GateResult, Report};
use recut_model::{Progress, Refusal, Status};

use super::{
    Applied, Edited, Intent, Preview, Session, is_partial, read_token, require_complete,
    stale_if_blocked,
};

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

    /// Writes under the gates what `edit` previews. The caller has consent to run them.
    pub fn edit_verified(
        &self,
        intent: &Intent,
        progress: &dyn Progress,
        edit: impl FnOnce(&Intent) -> Result<Edited, Refusal>,
    ) -> Result<Verified, Refusal> {
        self.may_write()?;
        if let Intent::Confirm(token) = intent {
            self.writer.check(read_token(token)?.0)?;
        }
        let Edited::Previewed(preview) = edit(&Intent::Preview).map_err(stale_if_blocked)? else {
            unreachable!("a preview writes nothing");
        };
        // Nobody is shown this token, so nobody should be able to use it.
        if let Ok(token) = &preview.token {
            self.writer.redeem(read_token(&token.value)?.0, None)?;
        }
        match intent {
            Intent::Confirm(token) => {
                self.writer
                    .redeem(read_token(token)?.0, Some(&preview.plan))?;
            }
            Intent::Apply {
                allow_partial: true,
            } => {}
            Intent::Apply { .. } | Intent::Preview => {
                let unknowns = &preview.evidence.uncertain_references;
                require_complete(is_partial(&preview.plan), unknowns, false)?;
            }
        }
        self.write_verified(preview, matches!(intent, Intent::Confirm(_)), progress)
    }

    /// [`apply_token`](Self::apply_token) under the gates. The caller has consent to run them.
    pub fn apply_token_verified(
        &self,
        token: &str,
        allow_partial: bool,
        progress: &dyn Progress,
    ) -> Result<Verified, Refusal> {
        self.may_write()?;
        let (token, marked) = read_token(token)?;
        require_complete(marked, &[], allow_partial)?;
        let (plan, summary) = self.writer.redeem(token, None)?;
        require_complete(is_partial(&plan), &[], allow_partial)?;
        let preview = self.stage((plan, summary, Default::default()));
        self.write_verified(Box::new(preview.map_err(stale_if_blocked)?), true, progress)
    }

    fn write_verified(
        &self,
        preview: Box<Preview>,
        was_shown: bool,
        progress: &dyn Progress,
    ) -> Result<Verified, Refusal> {
        let changes = ChangedFile::staged(self.root(), &preview.changes);
        let report = recut_gates::run(self.root(), &changes, progress)?;
        require_same_tree(&report)?;
        require_runnable_tests(&report)?;
        if let Some(reason) = objection(&report) {
            return Ok(Verified::RolledBack {
                preview,
                reason,
                report,
            });
        }
        progress.stage("writing");
        let applied = Applied {
            transaction: self.writer.apply(&preview.plan, &preview.summary)?,
            completeness: preview.plan.completeness,
            unseen: (!was_shown).then_some(preview),
        };
        Ok(Verified::Kept(Box::new(applied), report))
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
fn objection(report: &Report) -> Option<String> {
    let regressed: Vec<_> = report.regressions().map(GateReport::title).collect();
    match regressed.is_empty() {
        true => report.doubt(),
        false => Some(format!("{} regressed", regressed.join(" and "))),
    }
}
