//! Ends an operation that has a journal. Every step here can be repeated, so an interrupted
//! recovery is recovered in the same way.

use std::collections::BTreeSet;
use std::{fmt, io};

use recut_model::{Refusal, Status};

use crate::Store;
use crate::diagnosis::Remedy;
use crate::format::blocked;
use crate::history::{Entry, History};
use crate::journal::Journal;
use crate::record::{Record, Side, Slot};

pub(crate) const RETRY: &str =
    "Remove the cause. The backups are kept, and the next command tries again.";

/// An interrupted write that has been settled. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recovered {
    pub transaction_id: String,
    pub summary: String,
    /// Whether the write stands. If not, it was taken back.
    pub completed: bool,
    /// The files that recovery wrote.
    pub restored: Vec<String>,
    /// The side that takes it back, if it stands without having reached its commit point.
    reversal: Option<Side>,
}

impl fmt::Display for Recovered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = match self.restored.len() {
            1 => "1 file was".to_owned(),
            count => format!("{count} files were"),
        };
        let outcome = match (self.completed, self.restored.is_empty()) {
            (true, true) => "it had written every file, and stands".to_owned(),
            (true, false) => format!("it has been built on, so the remaining {files} written"),
            (false, true) => "it left no file changed".to_owned(),
            (false, false) => format!("{files} put back"),
        };
        let (summary, id) = (&self.summary, &self.transaction_id);
        write!(formatter, "a write was interrupted ({summary}): {outcome}")?;
        self.reversal.map_or(Ok(()), |side| {
            let verb = side.verb();
            write!(
                formatter,
                ". No gate has passed it; `recut {verb} {id}` takes it back"
            )
        })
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
        let mut recovered = Recovered {
            transaction_id: journal.record.clone(),
            summary: journal.summary.clone(),
            completed: true,
            restored: Vec::new(),
            reversal: None,
        };
        if history.committed == journal.id {
            self.finish(&journal, &record, &history).map_err(blocked)?;
            return Ok(Some(recovered));
        }
        let failed =
            |error: io::Error| Refusal::new(Status::RollbackIncomplete, error.to_string(), RETRY);
        let settled = match self.diagnose(&journal, &record) {
            Ok(Remedy::TakeBack) => {
                recovered.completed = false;
                let restored = self.roll_back(&journal, &record, journal.files.len());
                restored.inspect(|_| _ = self.sweep_records(&history))
            }
            Ok(Remedy::Finish) => {
                recovered.reversal = Some(journal.target.other());
                self.complete(&journal, &record, history).map_err(failed)
            }
            Ok(Remedy::Leave { unwritten }) => {
                let left = self.leave(&journal, &record, history, &unwritten);
                Err(left.unwrap_or_else(failed))
            }
            Err(error) => Err(failed(error)),
        };
        recovered.restored = settled.map_err(|mut refusal| {
            let (summary, reason) = (&journal.summary, &refusal.reason);
            refusal.reason = format!("a write was interrupted ({summary}); {reason}").into();
            refusal
        })?;
        Ok(Some(recovered))
    }

    fn complete(
        &self,
        journal: &Journal,
        record: &Record,
        mut history: History,
    ) -> io::Result<Vec<String>> {
        let written = self.roll_forward(journal, record)?;
        let entry = self.entry_of(journal, record, &history);
        self.enter(&mut history, entry);
        history.committed = journal.id.clone();
        self.commit(&history)?;
        self.finish(journal, record, &history)?;
        Ok(written)
    }

    /// Changes no source, and logs the write so that the user can take it either way.
    fn leave(
        &self,
        journal: &Journal,
        record: &Record,
        mut history: History,
        unwritten: &[&Slot],
    ) -> io::Result<Refusal> {
        (journal.slots(record)).try_for_each(|(at, slot)| self.remove_draft(journal, at, slot))?;
        let slots: Vec<_> = journal.slots(record).map(|(_, slot)| slot).collect();
        let rescued = self.rescue(journal, &slots, journal.target.other())?;
        let entry = self.entry_of(journal, record, &history);
        self.enter(&mut history, entry);
        self.commit(&history)?;
        self.disk.flush(&[self.state()])?;
        self.close_journal()?;
        let (id, target) = (&journal.record, journal.target);
        let mut refusal = Refusal::new(
            Status::RollbackIncomplete,
            "its written part has since been committed, staged or built on, so every file was \
             left as it is",
            format!(
                "`recut {} {id}` writes the rest, and `recut {} {id}` takes it back. The files as \
                 they were before it are under {}.",
                target.verb(),
                target.other().verb(),
                rescued.display()
            ),
        );
        refusal.places = self.places(unwritten, "lacks the change");
        Ok(refusal)
    }

    /// A journal of version 1 has no entry of its own.
    fn entry_of(&self, journal: &Journal, record: &Record, history: &History) -> Entry {
        let logged = history.entries.iter().find(|it| it.id == journal.record);
        let entry = journal.entry.as_ref().or(logged).cloned();
        let new = || {
            self.new_entry(
                journal.record.clone(),
                "recovered",
                &journal.summary,
                record,
            )
        };
        Entry {
            undone: journal.target == Side::Before,
            ..entry.unwrap_or_else(new)
        }
    }

    /// What follows the commit point. Folders go only now, so that no rollback has to remake them.
    pub(crate) fn finish(
        &self,
        journal: &Journal,
        record: &Record,
        history: &History,
    ) -> io::Result<()> {
        self.disk.flush(&[self.state()])?;
        let mut emptied: BTreeSet<_> = journal.split.iter().map(|it| &it.from).collect();
        match journal.target {
            Side::After => emptied.extend(record.left_folders.keys()),
            Side::Before => emptied.extend(&record.new_folders),
        }
        self.remove_empty_folders(emptied.into_iter())?;
        self.close_journal()?;
        self.sweep_records(history)
    }
}
