//! From a proposal or a plan to a preview, and from a confirmation to a transaction.

mod foreign;
mod history;
mod outcome;
mod tokens;
mod verified;
mod writer;

use std::path::Path;

use recut_model::{
    Completeness, Evidence, Plan, Progress, Proposal, Refusal, Status, Uncertain, Vouch,
};
use recut_worktree::Worktree;
use serde_json::Value;

use crate::{Planned, Planner, placement};
pub use history::Which;
use history::{Own, State};
pub use outcome::{Applied, Edited, LogEntry, Prepared, Preview, Token, Transaction};
pub use tokens::Asked;
pub use verified::Verified;
use writer::Writer;
pub use writer::end_writes;

/// What the person who started recut allows. No call and no file in the repository opens a gate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gates {
    pub write: bool,
    /// Running the repository's tests, build scripts and configured commands.
    pub commands: bool,
}

impl Gates {
    pub fn from_environment() -> Self {
        let open = |name| std::env::var_os(name).is_some_and(|value| value == "1");
        Self {
            write: open("RECUT_ALLOW_SOURCE_EDITS") || open("WEAVATRIX_ALLOW_SOURCE_EDITS"),
            commands: open("RECUT_ALLOW_COMMANDS"),
        }
    }
}

/// What the caller wants done with a change.
#[derive(Clone, Debug)]
pub enum Intent {
    Preview,
    /// Write the change that was previewed under this token.
    Confirm(String),
    /// Write with no preview.
    Apply {
        allow_partial: bool,
    },
}

/// One tree, and everything that a front end does to it. Call [`Session::recover`] first at every
/// entry point, and call from a thread with a large stack, as [`Planner`] needs.
pub struct Session {
    worktree: Worktree,
    planner: Planner,
    writer: Writer,
    gates: Gates,
    own: Own,
}

impl Session {
    /// `root` is the root, even inside a larger repository.
    pub fn open(root: &Path, gates: Gates) -> Result<Self, Refusal> {
        Ok(Self::new(Worktree::open(root)?, gates))
    }

    /// The root is that of the repository around `folder`, or `folder` if there is none.
    pub fn discover(folder: &Path, gates: Gates) -> Result<Self, Refusal> {
        Ok(Self::new(Worktree::discover(folder)?, gates))
    }

    fn new(worktree: Worktree, gates: Gates) -> Self {
        Self {
            planner: Planner::new(worktree.root(), gates.commands),
            writer: Writer::new(&worktree),
            worktree,
            gates,
            own: Own::default(),
        }
    }

    pub fn root(&self) -> &Path {
        self.worktree.root()
    }

    /// For queries, through [`Planner::read`].
    pub fn planner(&self) -> &Planner {
        &self.planner
    }

    /// From now on, a query or a preview looks only at the files that the system reports as
    /// changed. A write never relies on such reports.
    pub fn watch(&self) {
        self.planner.watch(self.worktree.git_folder());
    }

    /// Forgets all that was kept warm, which a panic may have left half-updated.
    pub fn reset(&mut self) {
        self.planner = Planner::new(self.root(), self.gates.commands);
    }

    /// Settles a write that was interrupted, and says what was done. With the write gate closed,
    /// refuses instead.
    pub fn recover(&self) -> Result<Option<String>, Refusal> {
        if self.gates.write {
            return self.writer.recover();
        }
        if !self.writer.pending_recovery() {
            return Ok(None);
        }
        Err(Refusal::new(
            Status::WriteGateClosed,
            "an interrupted write awaits recovery, so some files may be half-changed, and this \
             server may not write",
            "Run `recut log` in the project, which recovers first, or restart the server with \
             RECUT_ALLOW_SOURCE_EDITS=1.",
        ))
    }

    /// Previews or applies what `propose` comes up with.
    pub fn edit(
        &self,
        intent: &Intent,
        progress: &dyn Progress,
        propose: impl FnOnce(&Planner) -> Result<Proposal, Refusal>,
    ) -> Result<Edited, Refusal> {
        self.carry_out(
            self.prepare(intent, &Asked::default(), progress, propose)?,
            progress,
        )
    }

    /// Plans, and takes the change as far as `intent` asks, short of writing.
    pub fn prepare<P: Into<Planned>>(
        &self,
        intent: &Intent,
        asked: &Asked,
        progress: &dyn Progress,
        propose: impl FnOnce(&Planner) -> Result<P, Refusal>,
    ) -> Result<Prepared, Refusal> {
        self.prepare_with(intent, asked, progress, || {
            progress.stage("planning");
            let planned = self.planner.vouching(&asked.vouch, propose);
            let Planned { proposal, folders } = planned?.into();
            let mut plan = self.worktree.plan(&proposal)?;
            folders.into_iter().for_each(|it| plan.move_folder(it));
            Ok((plan, proposal.summary, proposal.evidence))
        })
    }

    /// The same for a plan from any producer, given alone or inside a preview's JSON.
    pub fn prepare_plan(
        &self,
        intent: &Intent,
        vouch: &Vouch,
        progress: &dyn Progress,
        plan: &Value,
    ) -> Result<Prepared, Refusal> {
        let asked = Asked {
            vouch: vouch.clone(),
            ..Asked::default()
        };
        self.prepare_with(intent, &asked, progress, || foreign::read(plan))
    }

    /// The same for the plan of a token that has no [request](Self::request_behind) to repeat.
    pub fn prepare_token(&self, token: &str) -> Result<Prepared, Refusal> {
        let granted = self.granted(token)?;
        self.planner.look_again();
        Ok(Prepared::Confirmed(Box::new(
            self.redeem(token, granted, None)?,
        )))
    }

    pub fn carry_out(
        &self,
        prepared: Prepared,
        progress: &dyn Progress,
    ) -> Result<Edited, Refusal> {
        let (preview, was_shown) = match prepared {
            Prepared::Previewed(preview) => return Ok(Edited::Previewed(preview)),
            Prepared::Confirmed(preview) => (preview, true),
            Prepared::Unseen(preview) => (preview, false),
        };
        Ok(Edited::Applied(self.write(preview, was_shown, progress)?))
    }

    fn prepare_with(
        &self,
        intent: &Intent,
        asked: &Asked,
        progress: &dyn Progress,
        compute: impl FnOnce() -> Result<Computed, Refusal>,
    ) -> Result<Prepared, Refusal> {
        if !matches!(intent, Intent::Preview) {
            self.may_write()?;
            self.planner.look_again();
        }
        let staged = || {
            let computed = compute();
            if progress.cancelled() {
                return Err(cancelled());
            }
            self.stage(computed?, &asked.vouch)
        };
        match intent {
            Intent::Preview => {
                let mut preview = staged()?;
                preview.token = self.issue_token(&preview, asked);
                preview.gate_open = self.gates.write;
                Ok(Prepared::Previewed(Box::new(preview)))
            }
            Intent::Confirm(token) => {
                // The token and the tree are checked first: a repeated or late call would
                // otherwise fail for a side effect, such as the symbol being gone.
                let granted = self.granted(token)?;
                let confirmed = self.redeem(token, granted, Some((asked, staged())))?;
                Ok(Prepared::Confirmed(Box::new(confirmed)))
            }
            Intent::Apply { allow_partial } => {
                let unseen = staged().map_err(stale_if_blocked)?;
                let unknowns = &unseen.evidence.uncertain_references;
                require_complete(is_partial(&unseen.plan), unknowns, *allow_partial)?;
                Ok(Prepared::Unseen(Box::new(unseen)))
            }
        }
    }

    fn stage(
        &self,
        (mut plan, summary, mut evidence): Computed,
        vouch: &Vouch,
    ) -> Result<Preview, Refusal> {
        if plan.files.is_empty() {
            let reason = format!("{summary} changes nothing");
            return Err(Refusal::new(Status::NoChange, reason, "Nothing to do."));
        }
        let changes = self.worktree.stage(&plan)?;
        placement::assess(&self.worktree, &changes, &mut evidence);
        let had_unknowns = evidence.completeness() == Completeness::Partial;
        vouch.settle(&mut evidence)?;
        // A plan from another producer may be partial without saying where.
        if had_unknowns {
            plan.completeness = Some(evidence.completeness());
        }
        // A change of text proves nothing, so it doesn't get the word that a proof gets.
        if plan.is_textual() && !is_partial(&plan) {
            plan.completeness = None;
        }
        Ok(Preview {
            changes,
            plan,
            summary,
            evidence,
            token: Err(String::new()),
            gate_open: false,
        })
    }

    fn write(
        &self,
        preview: Box<Preview>,
        was_shown: bool,
        progress: &dyn Progress,
    ) -> Result<Box<Applied>, Refusal> {
        progress.stage("writing");
        let transaction = self.writer.apply(&preview.plan, &preview.summary)?;
        self.own.note(&transaction, State::Applied);
        Ok(Box::new(Applied {
            transaction,
            completeness: preview.plan.standing(),
            unseen: (!was_shown).then_some(preview),
        }))
    }

    fn may_write(&self) -> Result<(), Refusal> {
        self.writer.available()?;
        if self.gates.write {
            return Ok(());
        }
        Err(Refusal::new(
            Status::WriteGateClosed,
            "this server was started without permission to write",
            "Ask the user to restart it with RECUT_ALLOW_SOURCE_EDITS=1.",
        ))
    }
}

/// A plan, its one-line summary and its evidence.
type Computed = (Plan, String, Evidence);

pub fn cancelled() -> Refusal {
    Refusal::new(
        Status::Cancelled,
        "stopped before anything was written",
        "Repeat the request when you want it.",
    )
}

fn stale_if_blocked(mut refusal: Refusal) -> Refusal {
    if refusal.status == Status::PreviewBlocked {
        refusal.status = Status::Stale;
    }
    refusal
}

fn is_partial(plan: &Plan) -> bool {
    plan.completeness == Some(Completeness::Partial)
}

fn require_complete(
    partial: bool,
    unknowns: &[Uncertain],
    allow_partial: bool,
) -> Result<(), Refusal> {
    if allow_partial || !partial {
        return Ok(());
    }
    let mut refusal = Refusal::new(
        Status::Unproven,
        "the plan is PARTIAL, so it may leave references behind; nothing was written",
        "Settle its unknowns with --include or --exclude, or add --allow-partial to write it as it is.",
    );
    refusal.uncertain_references = unknowns.to_vec();
    Err(refusal)
}
