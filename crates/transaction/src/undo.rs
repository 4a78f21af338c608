//! Undo and redo: which transaction is meant, and whether the tree can take it.

use recut_model::{Move, Place, Refusal, Status};
use recut_worktree::Change;

use crate::disk::Owner;
use crate::format::blocked;
use crate::history::{Entry, History};
use crate::record::{Record, Side};
use crate::store::Work;
use crate::tree::{MAX_PLACES, is_within};
use crate::{Applied, Store};

const SEE_LOG: &str = "`recut log` lists the transactions that are kept, with their ids.";

/// What to undo or redo.
#[derive(Clone, Copy, Default)]
pub struct Revisit<'a> {
    /// By default, the one under this root that is next in line.
    pub transaction_id: Option<&'a str>,
    /// Go ahead even if later work uses what would be gone.
    pub force: bool,
}

impl Store {
    pub fn undo(&self, asked: Revisit) -> Result<Applied, Refusal> {
        self.revisit(Side::Before, asked)
    }

    pub fn redo(&self, asked: Revisit) -> Result<Applied, Refusal> {
        self.revisit(Side::After, asked)
    }

    fn revisit(&self, target: Side, asked: Revisit) -> Result<Applied, Refusal> {
        let _lock = self.lock()?;
        self.recover_under_lock()?;
        let history = self.load_history()?;
        let mut entry = match asked.transaction_id {
            Some(id) => find(&history, id)?,
            None => self.next_in_line(&history, target)?,
        };
        let record = self.load_record(&entry.id)?;
        let (root, verb) = (self.tree.prefix(), target.verb());
        if !record.paths().all(|path| is_within(path, root)) {
            let reason = format!("\"{}\" changed files outside {root}", entry.summary);
            let next = format!("Run `recut {verb}` in {}.", self.tree.top().display());
            return Err(Refusal::new(Status::Blocked, reason, next));
        }
        let work = Work {
            files: self.files_to_switch(&entry, &record, target)?,
            rest: self.remainder(&record, target)?,
            owner: Owner::IfAllowed,
        };
        // What git leaves of a folder, such as its ignored files, is no reason to move the log on.
        let is_left_over = !record.files.is_empty() && asked.transaction_id.is_none();
        if work.files.is_empty() && (work.rest.renames.is_empty() || is_left_over) {
            return Err(nothing_to_write(&entry, target));
        }
        let mut warnings = self.review(&entry, &record, &work, target, asked.force)?;
        if let passed @ 1.. = record.files.len() - work.files.len() {
            let all = record.files.len();
            warnings.push(format!(
                "{passed} of its {all} files needed no {verb}, and were passed over"
            ));
        }
        entry.undone = target == Side::Before;
        let applied = self.switch(entry, &record, work, history)?;
        Ok(Applied {
            warnings,
            ..applied
        })
    }

    fn next_in_line(&self, history: &History, target: Side) -> Result<Entry, Refusal> {
        let newest_first = history.entries.iter().rev();
        for (age, entry) in newest_first.filter(|it| self.concerns(it)).enumerate() {
            let is_due = entry.undone == (target == Side::After);
            if is_due || (age == 0 && entry.undone && self.has_come_back(entry)) {
                return Ok(entry.clone());
            }
        }
        let reason = format!("there is nothing to {}", target.verb());
        Err(Refusal::new(Status::NoChange, reason, SEE_LOG))
    }

    /// Whether some of an undone change is in the tree again, as after `git stash pop`.
    fn has_come_back(&self, entry: &Entry) -> bool {
        self.load_record(&entry.id).is_ok_and(|record| {
            let mut filled = record
                .files
                .iter()
                .filter(|it| it.on(Side::After).is_some());
            filled.any(|slot| matches!(self.side_of(slot, Side::Before), Ok(Some(Side::After))))
        })
    }

    /// Leaves out the files that someone has already taken to `target`, say with `git restore`.
    fn files_to_switch(
        &self,
        entry: &Entry,
        record: &Record,
        target: Side,
    ) -> Result<Vec<usize>, Refusal> {
        let (mut files, mut changed) = (Vec::new(), Vec::new());
        let is_logged_so = entry.undone == (target == Side::Before);
        // Where both sides have the same content, only the log can tell.
        let likely = if is_logged_so { target } else { target.other() };
        for (index, slot) in record.files.iter().enumerate() {
            match self.side_of(slot, likely).map_err(blocked)? {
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

    /// Refuses if later work would break, and otherwise returns what the user should check.
    fn review(
        &self,
        entry: &Entry,
        record: &Record,
        work: &Work,
        target: Side,
        force: bool,
    ) -> Result<Vec<String>, Refusal> {
        let Some(witness) = &self.witness else {
            return Ok(Vec::new());
        };
        let files = work.files.iter().map(|&at| record.files[at].change(target));
        let renamed = work.rest.renames.iter().map(|it: &Move| Change {
            path: it.from.clone(),
            to: Some(it.to.clone()),
            carried: vec![it.clone()],
            ..Change::default()
        });
        let since = self.recorded_at(&entry.id).map_err(blocked)?;
        let found = witness.consequences(&Vec::from_iter(files.chain(renamed)), since);
        let shown = |place: Place| Place {
            file: self.shown(&place.file),
            ..place
        };
        if !found.broken.is_empty() && !force {
            let (verb, summary, id) = (target.verb(), &entry.summary, &entry.id);
            let reason =
                format!("the {verb} of \"{summary}\" would break code that was written since");
            let next = format!(
                "Change or take back those uses first, or run `recut {verb} {id} --force`."
            );
            let mut refusal = Refusal::new(Status::Stale, reason, next);
            refusal.places = (found.broken.into_iter().take(MAX_PLACES).map(shown)).collect();
            return Err(refusal);
        }
        let all = [found.ignoring, found.broken, found.doubtful].into_iter();
        let spelled = all.flatten().take(MAX_PLACES).map(shown).map(|place| {
            let line = place.line.map(|line| format!(":{line}"));
            format!("{}{} {}", place.file, line.unwrap_or_default(), place.note)
        });
        Ok(spelled.collect())
    }
}

fn find(history: &History, id: &str) -> Result<Entry, Refusal> {
    let entry = history.entries.iter().find(|it| it.id == id.trim());
    entry.cloned().ok_or_else(|| {
        let reason = format!("the log has no transaction {id:.40}");
        Refusal::new(Status::NotFound, reason, SEE_LOG)
    })
}

fn nothing_to_write(entry: &Entry, target: Side) -> Refusal {
    let (summary, id, verb) = (&entry.summary, &entry.id, target.verb());
    let state = match target {
        Side::Before => "is not in the files, perhaps because it was stashed or restored",
        Side::After => "is in the files already",
    };
    Refusal::new(
        Status::NoChange,
        format!("\"{summary}\" ({id}) {state}; nothing was written, and the log is as it was"),
        format!("To {verb} another change, give its id. {SEE_LOG}"),
    )
}
