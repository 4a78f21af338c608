//! Brings a half-written operation's files to one side. Every step here can be repeated.

use std::io;
use std::path::PathBuf;

use recut_model::{Move, Refusal, Status};

use crate::Store;
use crate::disk::Owner;
use crate::journal::Journal;
use crate::record::{Record, Side, Slot};
use crate::recovery::RETRY;
use crate::tree::folders_of;

/// What became of each file.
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
    /// Puts back the first `touched` of the journal's files, and returns those that needed it.
    pub(crate) fn roll_back(
        &self,
        journal: &Journal,
        record: &Record,
        touched: usize,
    ) -> Result<Vec<String>, Refusal> {
        let source = journal.target.other();
        let returned = (journal.renames.iter().rev()).try_for_each(|it| self.bring(&it.reversed()));
        let mut outcome = self.restore_files(journal, record, touched, source);
        outcome.error = returned.err().or(outcome.error);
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

    /// Writes the files that the operation didn't get to, and returns them. One that someone has
    /// edited is left as it is.
    pub(crate) fn roll_forward(
        &self,
        journal: &Journal,
        record: &Record,
    ) -> io::Result<Vec<String>> {
        let outcome = self.restore_files(journal, record, journal.files.len(), journal.target);
        outcome.error.map_or(Ok(()), Err)?;
        journal.renames.iter().try_for_each(|it| self.bring(it))?;
        self.flush_journalled(journal, record)?;
        let written = outcome.restored.iter();
        Ok(written.map(|slot| self.shown(&slot.path)).collect())
    }

    /// Renames `entry` if it is still due.
    fn bring(&self, entry: &Move) -> io::Result<()> {
        if self.has_moved(entry)? != Some(false) {
            return Ok(());
        }
        self.remake_folders(&entry.to)?;
        self.relocate(entry)
    }

    /// Someone may have tidied away a folder that the operation left empty.
    fn remake_folders(&self, anchored: &str) -> io::Result<()> {
        for folder in folders_of(anchored) {
            let path = self.absolute(folder)?;
            if self.disk.metadata(&path)?.is_none() {
                self.disk.create_folder(&path)?;
            }
        }
        Ok(())
    }

    /// Takes files to `wanted`. One that can't be written doesn't stop the others.
    fn restore_files<'a>(
        &self,
        journal: &'a Journal,
        record: &'a Record,
        touched: usize,
        wanted: Side,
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
            match self.side_of(slot, wanted.other()) {
                Ok(Some(side)) if side == wanted => {}
                Ok(Some(_)) => match self.draft_content(journal, index, slot, wanted) {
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
        // A moved file is at one path before it leaves the other, and the files that hold the new
        // version are always the first ones.
        if wanted != journal.target {
            ready.reverse();
        }
        for (slot, draft) in ready {
            match self.put_back(slot, draft, wanted.other()) {
                Ok(true) => outcome.restored.push(slot),
                Ok(false) => outcome.unrecognised.push(slot),
                Err(error) => outcome.fail(slot, error),
            }
        }
        outcome.restored.sort_by_key(|slot| &slot.path);
        outcome
    }

    pub(crate) fn remove_draft(
        &self,
        journal: &Journal,
        index: usize,
        slot: &Slot,
    ) -> io::Result<()> {
        let draft = journal.draft(index, slot.path.as_ref());
        if let Some(draft) = self.tree.locate(&draft.to_string_lossy())?
            // Asked first, because a read-only file system refuses to remove even what isn't there.
            && self.disk.metadata(&draft)?.is_some()
        {
            self.disk.remove(&draft)?;
        }
        Ok(())
    }

    /// `None` if the path has no file on that side.
    fn draft_content(
        &self,
        journal: &Journal,
        index: usize,
        slot: &Slot,
        side: Side,
    ) -> io::Result<Option<PathBuf>> {
        let Some(version) = slot.on(side) else {
            return Ok(None);
        };
        self.remake_folders(&slot.path)?;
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
    pub(crate) fn rescue(
        &self,
        journal: &Journal,
        slots: &[&Slot],
        source: Side,
    ) -> io::Result<PathBuf> {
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
