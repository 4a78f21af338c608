//! Ends an operation that has a journal: finishes it if it committed, and takes it back if not.
//! Every step here can be repeated, so an interrupted recovery is recovered in the same way.

use std::fmt;
use std::io;
use std::path::PathBuf;

use recut_model::{Refusal, Status};
use serde::Serialize;

use crate::Store;
use crate::disk::Owner;
use crate::format::blocked;
use crate::history::History;
use crate::journal::Journal;
use crate::record::{Record, Side, Slot};
use crate::tree::folders_of;

pub(crate) const RETRY: &str =
    "Remove the cause. The backups are kept, and the next command tries again.";

/// An interrupted write that has been settled. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recovered {
    pub transaction_id: String,
    pub summary: String,
    /// Whether the write had reached its commit point, and so stands.
    pub completed: bool,
    /// The files that were put back.
    pub restored: Vec<String>,
}

impl fmt::Display for Recovered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match (self.completed, self.restored.len()) {
            (true, _) => "it was complete, and stands".to_owned(),
            (false, 0) => "it had changed no file".to_owned(),
            (false, 1) => "1 file was put back".to_owned(),
            (false, count) => format!("{count} files were put back"),
        };
        let summary = &self.summary;
        write!(formatter, "a write was interrupted ({summary}): {outcome}")
    }
}

/// What a rollback did with each file.
#[derive(Default)]
struct Outcome<'a> {
    restored: Vec<&'a Slot>,
    unrecognised: Vec<&'a Slot>,
    failed: Vec<&'a Slot>,
    error: Option<io::Error>,
}

impl<'a> Outcome<'a> {
    fn fail(&mut self, slot: &'a Slot, error: io::Error) {
        self.failed.push(slot);
        self.error.get_or_insert(error);
    }
}

impl Store {
    /// Whether a writer died and left work for [`recover`](Self::recover). Writes nothing.
    pub fn pending_recovery(&self) -> bool {
        let has_journal = || self.journal_path().exists();
        has_journal() && self.unless_writing(has_journal).unwrap_or(false)
    }

    /// Settles an interrupted write, if there is one. A live writer is waited for, since the tree
    /// is not fit to read until it is done.
    pub fn recover(&self) -> Result<Option<Recovered>, Refusal> {
        if !self.journal_path().exists() {
            return Ok(None);
        }
        let _lock = self.lock()?;
        self.recover_under_lock()
    }

    pub(crate) fn recover_under_lock(&self) -> Result<Option<Recovered>, Refusal> {
        let Some(journal) = self.load_journal()? else {
            return Ok(None);
        };
        let history = self.load_history()?;
        let record = self.load_record(&journal.record)?;
        let completed = history.committed == journal.id;
        let mut restored = Vec::new();
        if completed {
            self.finish(&journal, &record, &history).map_err(blocked)?;
        } else {
            let outcome = self.roll_back(&journal, &record, journal.files.len());
            restored = outcome.map_err(|mut refusal| {
                let (summary, reason) = (&journal.summary, &refusal.reason);
                refusal.reason = format!("a write was interrupted ({summary}); {reason}").into();
                refusal
            })?;
            let _ = self.sweep_records(&history);
        }
        Ok(Some(Recovered {
            transaction_id: journal.record,
            summary: journal.summary,
            completed,
            restored,
        }))
    }

    /// What follows the commit point. Folders go only now, so that no rollback has to remake them.
    pub(crate) fn finish(
        &self,
        journal: &Journal,
        record: &Record,
        history: &History,
    ) -> io::Result<()> {
        self.disk.flush(&[self.state()])?;
        match journal.target {
            Side::After => self.remove_empty_folders(record.left_folders.keys())?,
            Side::Before => self.remove_empty_folders(record.new_folders.iter())?,
        }
        self.close_journal()?;
        self.sweep_records(history)
    }

    /// Puts back the first `touched` of the journal's files, and returns those that needed it.
    pub(crate) fn roll_back(
        &self,
        journal: &Journal,
        record: &Record,
        touched: usize,
    ) -> Result<Vec<String>, Refusal> {
        let mut outcome = self.restore_files(journal, record, touched);
        let source = journal.target.other();
        let closed = outcome.error.take().map_or(Ok(()), Err).and_then(|()| {
            self.remove_empty_folders(journal.new_folders.iter())?;
            self.flush_journalled(journal, record)?;
            let rescued = self.rescue(journal, &outcome.unrecognised, source)?;
            self.close_journal()?;
            Ok(rescued)
        });
        let (reason, next, places) = match closed {
            Ok(_) if outcome.unrecognised.is_empty() => {
                let restored = outcome.restored.iter();
                return Ok(restored.map(|slot| self.shown(&slot.path)).collect());
            }
            Ok(rescued) => (
                format!(
                    "{} of its files had been changed by something else and stayed untouched, \
                     and the rest were put back",
                    outcome.unrecognised.len()
                ),
                format!(
                    "Check those files. Any that existed before the write has a copy under {}.",
                    rescued.display()
                ),
                self.places(&outcome.unrecognised, "may hold part of the change"),
            ),
            Err(error) => (
                format!("putting the files back failed: {error}"),
                RETRY.into(),
                self.places(&outcome.failed, "not put back yet"),
            ),
        };
        let mut refusal = Refusal::new(Status::RollbackIncomplete, reason, next);
        refusal.places = places;
        Err(refusal)
    }

    /// One file that can't be put back doesn't stop the others.
    fn restore_files<'a>(
        &self,
        journal: &'a Journal,
        record: &'a Record,
        touched: usize,
    ) -> Outcome<'a> {
        let mut outcome = Outcome::default();
        // Drafts go first: on a full disk, that makes room for the old content.
        for (index, slot) in journal.slots(record) {
            if let Err(error) = self.remove_draft(journal, index, slot) {
                outcome.fail(slot, error);
            }
        }
        let mut ready = Vec::new();
        for (index, slot) in journal.slots(record).take(touched) {
            match self.side_of(slot, journal.target) {
                Ok(Some(side)) if side != journal.target => {}
                Ok(Some(_)) => match self.draft_old_content(journal, index, slot) {
                    Ok(draft) => ready.push((slot, draft)),
                    Err(error) => outcome.fail(slot, error),
                },
                Ok(None) => outcome.unrecognised.push(slot),
                Err(error) => outcome.fail(slot, error),
            }
        }
        let drafts: Vec<_> = ready.iter().filter_map(|(_, d)| d.as_deref()).collect();
        if let Err(error) = self.disk.flush(&drafts) {
            outcome.failed.extend(ready.drain(..).map(|(slot, _)| slot));
            outcome.error.get_or_insert(error);
        }
        // Backwards, so that a moved file is at its old path before it leaves the new one.
        for (slot, draft) in ready.into_iter().rev() {
            match self.put_back(slot, draft, journal.target) {
                Ok(true) => outcome.restored.push(slot),
                Ok(false) => outcome.unrecognised.push(slot),
                Err(error) => outcome.fail(slot, error),
            }
        }
        outcome.restored.reverse();
        outcome
    }

    fn remove_draft(&self, journal: &Journal, index: usize, slot: &Slot) -> io::Result<()> {
        let draft = journal.draft(index, slot.path.as_ref());
        if let Some(draft) = self.tree.locate(&draft.to_string_lossy())?
            // Asked first, because a read-only file system refuses to remove even what isn't there.
            && self.disk.metadata(&draft)?.is_some()
        {
            self.disk.remove(&draft)?;
        }
        Ok(())
    }

    /// `None` if the path had no file before the operation.
    fn draft_old_content(
        &self,
        journal: &Journal,
        index: usize,
        slot: &Slot,
    ) -> io::Result<Option<PathBuf>> {
        let source = journal.target.other();
        let Some(version) = slot.on(source) else {
            return Ok(None);
        };
        // Someone may have tidied away a folder that the operation emptied.
        for folder in self.missing_folders([slot], source)? {
            self.disk.create_folder(&self.absolute(&folder)?)?;
        }
        let path = self.absolute(&slot.path)?;
        let draft = journal.draft(index, &path);
        self.write_draft((&draft, &path), slot, version, Owner::IfAllowed)?;
        Ok(Some(draft))
    }

    /// `false` if the file changed while its draft was being flushed.
    fn put_back(&self, slot: &Slot, draft: Option<PathBuf>, written: Side) -> io::Result<bool> {
        let side = self.side_of(slot, written)?;
        let path = self.tree.top().join(&slot.path);
        match (side == Some(written), draft) {
            (true, Some(draft)) => self.disk.rename(&draft, &path)?,
            (true, None) => drop(self.disk.remove(&path)?),
            (false, Some(draft)) => drop(self.disk.remove(&draft)?),
            (false, None) => {}
        }
        Ok(side.is_some())
    }

    /// Saves, as plain files, the old content of the paths that could not be given it.
    fn rescue(&self, journal: &Journal, slots: &[&Slot], source: Side) -> io::Result<PathBuf> {
        let folder = self.state().join("rescued").join(&journal.id);
        for slot in slots {
            let contained = |part| !matches!(part, "" | "." | "..");
            let Some(version) = slot.on(source) else {
                continue;
            };
            if !slot.path.split(['/', '\\']).all(contained) {
                continue;
            }
            let parent = folder.join(folders_of(&slot.path).last().unwrap_or_default());
            let copy = folder.join(&slot.path);
            self.disk.create_private_folder(&parent)?;
            self.disk.remove(&copy)?;
            self.disk.create(&copy, &[&version.content], true)?;
            self.disk.flush(&[&copy, &parent])?;
        }
        Ok(folder)
    }
}
