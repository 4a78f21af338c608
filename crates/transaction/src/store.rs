//! Apply, undo and redo: each decides what should change, and hands that to one operation.

use std::path::Path;
use std::time::{Duration, SystemTime};

use recut_model::{Plan, Refusal, Status};
use recut_worktree::Worktree;
use serde::Serialize;

use crate::disk::{Disk, Owner};
use crate::format::{blocked, new_id};
use crate::history::{Entry, History};
use crate::journal::Journal;
use crate::lock::PATIENCE;
use crate::operation::{Operation, rolled_back};
use crate::record::{Record, Side};
use crate::tree::is_within;

/// The tokens, journal and undo log of one working tree. It holds nothing open between calls.
#[derive(Clone)]
pub struct Store {
    pub(crate) tree: Worktree,
    pub(crate) disk: Disk,
    pub(crate) patience: Duration,
    fixed_time: Option<SystemTime>,
}

/// A transaction that has just been applied, undone or redone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    pub transaction_id: String,
    pub summary: String,
    /// The paths that it changes, relative to the root and sorted. A move changes two.
    pub files: Vec<String>,
    pub total_edits: usize,
}

impl Store {
    pub fn new(tree: &Worktree) -> Self {
        Self {
            tree: tree.clone(),
            disk: Disk::default(),
            patience: PATIENCE,
            fixed_time: None,
        }
    }

    /// Stops the clock that dates tokens and log entries.
    pub fn at_time(mut self, now: SystemTime) -> Self {
        self.fixed_time = Some(now);
        self
    }

    /// Checks `plan` against the tree under the lock, then writes all of it or none of it.
    pub fn apply(&self, plan: &Plan, summary: &str) -> Result<Applied, Refusal> {
        let _lock = self.lock()?;
        self.recover_under_lock()?;
        let mut history = self.load_history()?;
        let changes = self.tree.stage(plan).map_err(stale_if_mismatched)?;
        let record = self.record_of(changes)?;
        if record.files.is_empty() {
            let reason = "the plan leaves every file as it is";
            return Err(Refusal::new(Status::NoChange, reason, "Nothing to do."));
        }
        let entry = Entry {
            id: new_id()?,
            operation: plan.operation.clone(),
            summary: summary.to_owned(),
            applied_at: self.now(),
            scope: record.scope(),
            files: record.files.len(),
            total_edits: plan.total_edits(),
            bytes: record.bytes(),
            undone: false,
        };
        if let Err(error) = self.save_record(&entry.id, &record) {
            let _ = self.sweep_records(&history);
            return Err(rolled_back(&error));
        }
        (history.entries).retain(|old| !(old.undone && self.concerns(old)));
        history.entries.push(entry.clone());
        history.prune(self.now());
        let files = (0..record.files.len()).collect();
        self.switch(entry, &record, files, history, Owner::Required)
    }

    /// Takes back the newest transaction under this root that is not undone yet.
    pub fn undo(&self) -> Result<Applied, Refusal> {
        self.revisit(Side::Before)
    }

    /// Makes again the transaction under this root that was undone last.
    pub fn redo(&self) -> Result<Applied, Refusal> {
        self.revisit(Side::After)
    }

    fn revisit(&self, target: Side) -> Result<Applied, Refusal> {
        let undoing = target == Side::Before;
        let verb = if undoing { "undo" } else { "redo" };
        let _lock = self.lock()?;
        self.recover_under_lock()?;
        let mut history = self.load_history()?;
        let is_next = |entry: &Entry| entry.undone != undoing && self.concerns(entry);
        let Some(position) = history.entries.iter().rposition(is_next) else {
            let reason = format!("there is nothing to {verb}");
            let next = "`recut log` lists the transactions that are kept.";
            return Err(Refusal::new(Status::NoChange, reason, next));
        };
        let mut entry = history.entries.remove(position);
        let record = self.load_record(&entry.id)?;
        let root = self.tree.prefix();
        if !record.files.iter().all(|slot| is_within(&slot.path, root)) {
            let reason = format!("\"{}\" also changed files outside {root}", entry.summary);
            let next = format!("Run `recut {verb}` in {}.", self.tree.top().display());
            return Err(Refusal::new(Status::Blocked, reason, next));
        }
        let files = self.files_to_switch(&entry, &record, target)?;
        entry.undone = undoing;
        history.entries.push(entry.clone());
        self.switch(entry, &record, files, history, Owner::IfAllowed)
    }

    /// Leaves out the files that someone has already taken to `target`, say with `git restore`.
    fn files_to_switch(
        &self,
        entry: &Entry,
        record: &Record,
        target: Side,
    ) -> Result<Vec<usize>, Refusal> {
        let (mut files, mut changed) = (Vec::new(), Vec::new());
        for (index, slot) in record.files.iter().enumerate() {
            match self.side_of(slot, target.other()).map_err(blocked)? {
                Some(side) if side == target => {}
                Some(_) => files.push(index),
                None => changed.push(slot),
            }
        }
        if changed.is_empty() {
            return Ok(files);
        }
        let done = if entry.undone { "undone" } else { "applied" };
        let mut refusal =
            self.drifted(&changed, &format!("after \"{}\" was {done}", entry.summary));
        refusal.next = "Take back those later changes first, or use version control.".into();
        Err(refusal)
    }

    /// Takes `files` to the side that `entry` says they should be on.
    fn switch(
        &self,
        entry: Entry,
        record: &Record,
        mut files: Vec<usize>,
        mut history: History,
        owner: Owner,
    ) -> Result<Applied, Refusal> {
        let (target, summary) = match entry.undone {
            true => (Side::Before, format!("undo of {}", entry.summary)),
            false => (Side::After, entry.summary.clone()),
        };
        // Removals come last, so that a moved file is at its new path before it leaves the old one.
        files.sort_by_key(|&index| record.files[index].on(target).is_none());
        let slots = files.iter().map(|&index| &record.files[index]);
        let journal = Journal {
            id: new_id()?,
            record: entry.id.clone(),
            summary,
            target,
            new_folders: self.missing_folders(slots, target).map_err(blocked)?,
            files,
        };
        history.committed = journal.id.clone();
        self.run(&Operation {
            journal,
            record,
            history,
            owner,
        })?;
        Ok(Applied {
            transaction_id: entry.id,
            summary: entry.summary,
            files: record.files.iter().map(|f| self.shown(&f.path)).collect(),
            total_edits: entry.total_edits,
        })
    }

    pub(crate) fn state(&self) -> &Path {
        self.tree.state_dir()
    }

    /// Seconds since 1970.
    pub(crate) fn now(&self) -> i64 {
        let now = self.fixed_time.unwrap_or_else(SystemTime::now);
        let elapsed = now.duration_since(SystemTime::UNIX_EPOCH);
        elapsed.unwrap_or_default().as_secs() as i64
    }
}

/// A plan that matched at its preview and doesn't now has gone stale.
pub(crate) fn stale_if_mismatched(mut refusal: Refusal) -> Refusal {
    if refusal.status == Status::PreviewBlocked {
        refusal.status = Status::Stale;
        refusal.next = "Nothing was written. Start again from the preview.".into();
    }
    refusal
}
