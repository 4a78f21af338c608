//! The store, and applying a plan. Apply, undo and redo each hand their work to one operation.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use recut_model::{Plan, Refusal, Status};
use recut_worktree::{Remainder, Worktree};

use crate::Witness;
use crate::disk::{Disk, Owner};
use crate::format::{blocked, new_id};
use crate::history::{Entry, History};
use crate::journal::Journal;
use crate::lock::PATIENCE;
use crate::operation::{Operation, rolled_back};
use crate::record::{Record, Side};

/// The tokens, journal and undo log of one working tree. It holds nothing open between calls.
#[derive(Clone)]
pub struct Store {
    pub(crate) tree: Worktree,
    pub(crate) disk: Disk,
    pub(crate) patience: Duration,
    pub(crate) witness: Option<Arc<dyn Witness>>,
    fixed_time: Option<SystemTime>,
}

/// A transaction that has just been applied, undone or redone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub transaction_id: String,
    pub summary: String,
    /// The paths that were written, relative to the root and sorted. A move changes two.
    pub files: Vec<String>,
    pub total_edits: usize,
    pub warnings: Vec<String>,
}

/// What one operation has to write.
pub(crate) struct Work {
    /// Indexes into the record's files.
    pub files: Vec<usize>,
    pub rest: Remainder,
    pub owner: Owner,
}

impl Store {
    pub fn new(tree: &Worktree) -> Self {
        Self {
            tree: tree.clone(),
            disk: Disk::default(),
            patience: PATIENCE,
            witness: None,
            fixed_time: None,
        }
    }

    /// Without a witness, undo and recovery go by the transaction's own files alone.
    pub fn with_witness(mut self, witness: impl Witness + 'static) -> Self {
        self.witness = Some(Arc::new(witness));
        self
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
        let history = self.load_history()?;
        let changes = self.tree.stage(plan).map_err(stale_if_mismatched)?;
        let record = self.record_of(changes)?;
        if record.paths().next().is_none() {
            let reason = "the plan leaves every file as it is";
            return Err(Refusal::new(Status::NoChange, reason, "Nothing to do."));
        }
        let entry = Entry {
            total_edits: plan.total_edits(),
            ..self.new_entry(new_id()?, &plan.operation, summary, &record)
        };
        let work = Work {
            files: (0..record.files.len()).collect(),
            rest: self.remainder(&record, Side::After)?,
            owner: Owner::Required,
        };
        if let Err(error) = self.save_record(&entry.id, &record) {
            let _ = self.sweep_records(&history);
            return Err(rolled_back(&error));
        }
        self.switch(entry, &record, work, history)
    }

    pub(crate) fn new_entry(
        &self,
        id: String,
        operation: &str,
        summary: &str,
        record: &Record,
    ) -> Entry {
        Entry {
            id,
            operation: operation.to_owned(),
            summary: summary.to_owned(),
            applied_at: self.now(),
            scope: record.scope(),
            files: record.paths().count(),
            total_edits: 0,
            bytes: record.bytes(),
            undone: false,
        }
    }

    /// Does `work`, toward the side that `entry` says the files should be on.
    pub(crate) fn switch(
        &self,
        entry: Entry,
        record: &Record,
        work: Work,
        mut history: History,
    ) -> Result<Applied, Refusal> {
        let Work {
            mut files,
            rest,
            owner,
        } = work;
        let (target, summary) = match entry.undone {
            true => (Side::Before, format!("undo of {}", entry.summary)),
            false => (Side::After, entry.summary.clone()),
        };
        // Removals come last, so that a moved file is at its new path before it leaves the old one.
        files.sort_by_key(|&index| record.files[index].on(target).is_none());
        let slots = files.iter().map(|&index| &record.files[index]);
        let renamed = rest.renames.iter().flat_map(|it| [&it.from, &it.to]);
        let paths = slots.clone().map(|slot| &slot.path).chain(renamed);
        let mut written: Vec<_> = paths.map(|path| self.shown(path)).collect();
        written.sort();
        let journal = Journal {
            id: new_id()?,
            record: entry.id.clone(),
            summary,
            target,
            new_folders: (self.missing_folders(slots, &rest, target)).map_err(blocked)?,
            files,
            renames: rest.renames,
            split: rest.split,
            entry: Some(entry.clone()),
        };
        self.enter(&mut history, entry.clone());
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
            files: written,
            total_edits: entry.total_edits,
            warnings: Vec::new(),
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
