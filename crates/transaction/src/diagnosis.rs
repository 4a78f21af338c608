//! Which way an interrupted write should go. Days may have passed, and the user may have worked on
//! what it left.
//!
//! | Since then | Remedy |
//! |---|---|
//! | Nothing relies on the written part | Take it back |
//! | No file lacks the change | Finish, which writes no source |
//! | The written part was staged or committed | Leave it: either way would change what git holds |
//! | Work relies on the new version only | Finish |
//! | Work relies on both versions | Leave it |

use std::collections::HashSet;
use std::io;

use crate::Store;
use crate::journal::Journal;
use crate::record::{Record, Side, Slot};

pub(crate) enum Remedy<'a> {
    TakeBack,
    Finish,
    Leave { unwritten: Vec<&'a Slot> },
}

/// What one file holds.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Old,
    New,
    EditedOld,
    EditedNew,
    Unknown,
}

impl Store {
    pub(crate) fn diagnose<'a>(
        &self,
        journal: &'a Journal,
        record: &'a Record,
    ) -> io::Result<Remedy<'a>> {
        use State::{EditedNew, EditedOld, New, Old};
        let slots: Vec<_> = journal.slots(record).map(|(_, slot)| slot).collect();
        let states = self.states(journal, &slots)?;
        let has = |wanted: &[State]| states.iter().any(|state| wanted.contains(state));
        if !has(&[New, EditedNew]) {
            return Ok(Remedy::TakeBack);
        }
        if !has(&[Old, EditedOld]) {
            return Ok(Remedy::Finish);
        }
        let is_written = |at: usize| matches!(states[at], New | EditedNew);
        let (mut is_staged, mut needs_new, mut needs_old) =
            (false, has(&[EditedNew]), has(&[EditedOld]));
        if let Some(witness) = &self.witness {
            let since = self.disk.written_at(&self.journal_path())?;
            let toward = |side| Vec::from_iter(slots.iter().map(|slot| slot.change(side)));
            let (forward, back) = (toward(journal.target), toward(journal.target.other()));
            let staged = witness.staged(&forward, since);
            // An index that holds all of the new version, as before an undo, owes it nothing.
            let filled = || (0..slots.len()).filter(|&at| forward[at].after.is_some());
            is_staged = filled().any(|at| staged[at] && is_written(at))
                && (journal.target == Side::After || !filled().all(|at| staged[at]));
            let harms = |changes| {
                let found = witness.consequences(changes, since);
                !(found.broken.is_empty() && found.doubtful.is_empty())
            };
            needs_new = needs_new || harms(&back);
            needs_old = needs_old || (needs_new && harms(&forward));
        }
        Ok(if is_staged || (needs_new && needs_old) {
            let unwritten = (0..slots.len()).filter(|&at| !is_written(at));
            Remedy::Leave {
                unwritten: unwritten.map(|at| slots[at]).collect(),
            }
        } else if needs_new {
            Remedy::Finish
        } else {
            Remedy::TakeBack
        })
    }

    /// Of `slots` and then of the renames, which is the order of writing.
    fn states(&self, journal: &Journal, slots: &[&Slot]) -> io::Result<Vec<State>> {
        let mut states = Vec::new();
        for slot in slots {
            states.push(match self.side_of(slot, journal.target)? {
                Some(side) if side == journal.target => State::New,
                Some(_) => State::Old,
                None => self.edited_from(slot, journal.target)?,
            });
        }
        for entry in &journal.renames {
            let moved = self.has_moved(entry)?;
            states.extend(moved.map(|moved| if moved { State::New } else { State::Old }));
        }
        // Where the content doesn't tell, the order does.
        let last_new = states.iter().rposition(|&state| state == State::New);
        let first_old = states.iter().position(|&state| state == State::Old);
        for (at, state) in states.iter_mut().enumerate() {
            if *state == State::Unknown && last_new.is_some_and(|last| at < last) {
                *state = State::EditedNew;
            } else if *state == State::Unknown && first_old.is_some_and(|first| first < at) {
                *state = State::EditedOld;
            }
        }
        Ok(states)
    }

    /// Which version an edited file grew from: the one of whose own lines it has more.
    fn edited_from(&self, slot: &Slot, target: Side) -> io::Result<State> {
        let Some(path) = self.tree.locate(&slot.path)?.filter(|path| path.is_file()) else {
            return Ok(State::Unknown);
        };
        let (old, new) = match (slot.on(target.other()), slot.on(target)) {
            (Some(old), Some(new)) => (lines(&old.content), lines(&new.content)),
            (None, _) => return Ok(State::EditedNew),
            (_, None) => return Ok(State::EditedOld),
        };
        let content = self.disk.read(&path)?.unwrap_or_default();
        let now = lines(&content);
        let kept =
            |own: &HashSet<_>, other| own.difference(other).filter(|it| now.contains(*it)).count();
        Ok(match kept(&new, &old).cmp(&kept(&old, &new)) {
            std::cmp::Ordering::Greater => State::EditedNew,
            std::cmp::Ordering::Less => State::EditedOld,
            std::cmp::Ordering::Equal => State::Unknown,
        })
    }
}

fn lines(content: &[u8]) -> HashSet<&[u8]> {
    let lines = content.split(|&byte| byte == b'\n');
    lines.map(<[u8]>::trim_ascii).collect()
}
