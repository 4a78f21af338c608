//! Takes a record's files from one side to the other: all of them, or none.
//!
//! Whatever is likely to fail (space, permissions, ownership) happens while drafts are written,
//! before any source is touched. Each source then changes by one `rename`, so at every moment it
//! holds one of the record's two versions, and recovery can tell which.

use std::io;
use std::path::PathBuf;

use recut_model::{Refusal, Status};

use crate::Store;
use crate::disk::Owner;
use crate::history::History;
use crate::journal::Journal;
use crate::record::{Record, Slot};
use crate::recovery::RETRY;

pub(crate) struct Operation<'a> {
    pub journal: Journal,
    pub record: &'a Record,
    /// The history as it will be once the operation has committed.
    pub history: History,
    pub owner: Owner,
}

enum Failure<'a> {
    Io(io::Error),
    /// Another program changed this file after it was checked.
    Changed(&'a Slot),
}

impl From<io::Error> for Failure<'_> {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Store {
    /// The caller holds the lock, and the record is on disk.
    pub(crate) fn run(&self, operation: &Operation) -> Result<(), Refusal> {
        let (journal, record) = (&operation.journal, operation.record);
        let mut touched = 0;
        let Err(failure) = self.attempt(operation, &mut touched) else {
            // The change stands. What is left undone here, the next recovery does.
            let _ = self.finish(journal, record, &operation.history);
            return Ok(());
        };
        let refusal = match failure {
            Failure::Changed(slot) => self.drifted(&[slot], "while recut was writing"),
            Failure::Io(error) => rolled_back(&error),
        };
        // A network file system can report an error for a `rename` that took place.
        if touched == journal.files.len() {
            let history = self.load_history().map_err(|unread| {
                let reason = format!("{}; then {}", cause(&refusal), unread.reason);
                Refusal::new(Status::RollbackIncomplete, reason, RETRY)
            })?;
            if history.committed == journal.id {
                let _ = self.finish(journal, record, &history);
                return Ok(());
            }
        }
        if let Err(mut incomplete) = self.roll_back(journal, record, touched) {
            incomplete.reason = format!("{}; then {}", cause(&refusal), incomplete.reason).into();
            return Err(incomplete);
        }
        if let Ok(history) = self.load_history() {
            let _ = self.sweep_records(&history);
        }
        Err(refusal)
    }

    /// `touched` counts the journal's files that may have changed.
    fn attempt<'a>(
        &self,
        operation: &'a Operation,
        touched: &mut usize,
    ) -> Result<(), Failure<'a>> {
        let (journal, record) = (&operation.journal, operation.record);
        self.open_journal(journal)?;
        self.create_folders(journal, record)?;
        self.write_drafts(operation)?;
        let source = journal.target.other();
        for (index, slot) in journal.slots(record) {
            // Editors don't take our lock, so look once more at the last moment.
            if self.side_of(slot, source)? != Some(source) {
                return Err(Failure::Changed(slot));
            }
            let path = self.tree.top().join(&slot.path);
            *touched += 1;
            if slot.on(journal.target).is_some() {
                self.disk.rename(&journal.draft(index, &path), &path)?;
            } else {
                self.disk.remove(&path)?;
            }
        }
        (journal.renames.iter()).try_for_each(|entry| self.relocate(entry))?;
        self.flush_journalled(journal, record)?;
        Ok(self.commit(&operation.history)?)
    }

    fn write_drafts(&self, operation: &Operation) -> io::Result<()> {
        let journal = &operation.journal;
        let mut drafts = Vec::new();
        for (index, slot) in journal.slots(operation.record) {
            if let Some(version) = slot.on(journal.target) {
                let path = self.absolute(&slot.path)?;
                let draft = journal.draft(index, &path);
                self.write_draft((&draft, &path), slot, version, operation.owner)?;
                drafts.push(draft);
            }
        }
        let drafts: Vec<_> = drafts.iter().map(PathBuf::as_path).collect();
        self.disk.flush(&drafts)
    }

    pub(crate) fn flush_journalled(&self, journal: &Journal, record: &Record) -> io::Result<()> {
        let files = journal.slots(record).map(|(_, slot)| &slot.path);
        let renamed = journal.renames.iter().flat_map(|it| [&it.from, &it.to]);
        let paths = files.chain(renamed).chain(&journal.new_folders);
        self.flush_entries(paths.map(String::as_str))
    }

    pub(crate) fn drifted(&self, slots: &[&Slot], when: &str) -> Refusal {
        let what = match slots {
            [only] => self.shown(&only.path),
            many => format!("{} files", many.len()),
        };
        let reason = format!("{what} changed {when}{UNCHANGED}");
        let mut refusal = Refusal::new(Status::Stale, reason, "Start again from the preview.");
        refusal.places = self.places(slots, "has content that recut did not expect");
        refusal
    }
}

const UNCHANGED: &str = "; recut has changed nothing";

fn cause(refusal: &Refusal) -> &str {
    refusal.reason.trim_end_matches(UNCHANGED)
}

pub(crate) fn rolled_back(error: &io::Error) -> Refusal {
    let next = "Check the free space and the permissions there, then try again.";
    Refusal::new(Status::RolledBack, format!("{error}{UNCHANGED}"), next)
}
