//! From a proposal or a plan to a preview, and from a confirmation to a transaction.

mod foreign;
mod outcome;
mod verified;
mod writer;

use std::path::Path;

use recut_model::{Completeness, Evidence, Plan, Progress, Proposal, Refusal, Status, Uncertain};
use recut_worktree::Worktree;
use serde_json::Value;

use crate::Planner;
pub use outcome::{Applied, Edited, LogEntry, Preview, Token, Transaction};
pub use verified::Verified;
use writer::Writer;
pub use writer::end_writes;

/// Ends the token of a `PARTIAL` plan, so that a caller who lacks consent for one is stopped before
/// the token is used up.
const PARTIAL_MARK: &str = "-partial";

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
        self.carry_out(intent, progress, || {
            progress.stage("planning");
            let proposal = propose(&self.planner)?;
            let plan = self.worktree.plan(&proposal)?;
            Ok((plan, proposal.summary, proposal.evidence))
        })
    }

    /// Previews or applies a plan from any producer, given alone or inside a preview's JSON.
    pub fn edit_plan(
        &self,
        intent: &Intent,
        progress: &dyn Progress,
        plan: &Value,
    ) -> Result<Edited, Refusal> {
        self.carry_out(intent, progress, || foreign::read(plan))
    }

    /// Writes the plan that `token` was issued for, without computing it again.
    pub fn apply_token(&self, token: &str, allow_partial: bool) -> Result<Edited, Refusal> {
        self.may_write()?;
        let (token, marked) = read_token(token)?;
        require_complete(marked, &[], allow_partial)?;
        let (plan, summary) = self.writer.redeem(token, None)?;
        require_complete(is_partial(&plan), &[], allow_partial)?;
        self.write(&plan, &summary, None)
    }

    pub fn undo(&self) -> Result<Transaction, Refusal> {
        self.may_write()?;
        self.writer.undo()
    }

    pub fn redo(&self) -> Result<Transaction, Refusal> {
        self.may_write()?;
        self.writer.redo()
    }

    /// Newest first.
    pub fn log(&self) -> Result<Vec<LogEntry>, Refusal> {
        self.writer.log()
    }

    fn carry_out(
        &self,
        intent: &Intent,
        progress: &dyn Progress,
        compute: impl FnOnce() -> Result<Computed, Refusal>,
    ) -> Result<Edited, Refusal> {
        if !matches!(intent, Intent::Preview) {
            self.planner.look_again();
        }
        let compute = || {
            let computed = compute();
            if progress.cancelled() {
                return Err(cancelled());
            }
            computed
        };
        match intent {
            Intent::Preview => {
                let mut preview = self.stage(compute()?)?;
                preview.token = self.issue_token(&preview.plan, &preview.summary);
                preview.gate_open = self.gates.write;
                Ok(Edited::Previewed(Box::new(preview)))
            }
            Intent::Confirm(token) => {
                self.may_write()?;
                // The token and the tree are checked first: a repeated or late call would
                // otherwise fail for a side effect, such as the symbol being gone.
                let (token, _) = read_token(token)?;
                self.writer.check(token)?;
                let (plan, summary) = self.writer.redeem(token, Some(&compute()?.0))?;
                self.write(&plan, &summary, None)
            }
            Intent::Apply { allow_partial } => {
                self.may_write()?;
                let unseen = Box::new(self.stage(compute()?).map_err(stale_if_blocked)?);
                let unknowns = &unseen.evidence.uncertain_references;
                require_complete(is_partial(&unseen.plan), unknowns, *allow_partial)?;
                progress.stage("writing");
                self.write(&unseen.plan.clone(), &unseen.summary.clone(), Some(unseen))
            }
        }
    }

    fn stage(&self, (plan, summary, evidence): Computed) -> Result<Preview, Refusal> {
        if plan.files.is_empty() {
            let reason = format!("{summary} changes nothing");
            return Err(Refusal::new(Status::NoChange, reason, "Nothing to do."));
        }
        Ok(Preview {
            changes: self.worktree.stage(&plan)?,
            plan,
            summary,
            evidence,
            token: Err(String::new()),
            gate_open: false,
        })
    }

    fn issue_token(&self, plan: &Plan, summary: &str) -> Result<Token, String> {
        let mut token = self.writer.issue_token(plan, summary)?;
        if is_partial(plan) {
            token.value += PARTIAL_MARK;
        }
        Ok(token)
    }

    fn write(
        &self,
        plan: &Plan,
        summary: &str,
        unseen: Option<Box<Preview>>,
    ) -> Result<Edited, Refusal> {
        Ok(Edited::Applied(Box::new(Applied {
            transaction: self.writer.apply(plan, summary)?,
            completeness: plan.completeness,
            unseen,
        })))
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

/// The store's token, and whether it bore the [`PARTIAL_MARK`].
fn read_token(token: &str) -> Result<(&str, bool), Refusal> {
    match token.trim() {
        "" => Err(Refusal::new(
            Status::TokenUnknown,
            "mode \"apply\" needs `confirm_token`",
            "Preview first, then repeat the call with the preview's token.",
        )),
        token => Ok((token.strip_suffix(PARTIAL_MARK)).map_or((token, false), |bare| (bare, true))),
    }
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
        "Settle its unknowns, or add --allow-partial to write it as it is.",
    );
    refusal.uncertain_references = unknowns.to_vec();
    Err(refusal)
}
