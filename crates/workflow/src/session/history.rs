//! Undo and redo, and which transactions are this session's own.

use std::sync::{Mutex, MutexGuard, PoisonError};

use recut_model::{Refusal, Status};

use super::{LogEntry, Session, Transaction};

/// The transaction to undo or redo.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    /// The next in the log, whoever made it.
    Next,
    /// The last that this session wrote or undid, so that it never takes back another's work.
    Own,
    Id(&'a str),
}

/// The ids that a session has written and undone, each oldest first.
#[derive(Default)]
pub struct Own(Mutex<[Vec<String>; 2]>);

#[derive(Clone, Copy)]
pub enum State {
    Applied,
    Undone,
}

impl Own {
    fn lists(&self) -> MutexGuard<'_, [Vec<String>; 2]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, transaction: &Transaction, state: State) {
        let (mut lists, id) = (self.lists(), &transaction.transaction_id);
        lists.iter_mut().for_each(|ids| ids.retain(|it| it != id));
        lists[state as usize].push(id.clone());
    }

    fn last(&self, state: State) -> Result<String, Refusal> {
        let reason = match state {
            State::Applied => "this server has written no change that is left to undo",
            State::Undone => "this server has undone no change that is left to redo",
        };
        let next = "For another change, give its `transaction_id`, from its reply or `recut log`.";
        let last = self.lists()[state as usize].last().cloned();
        last.ok_or_else(|| Refusal::new(Status::NoChange, reason, next))
    }
}

impl Session {
    /// `force` goes ahead even if later work uses what would be gone.
    pub fn undo(&self, which: Which, force: bool) -> Result<Transaction, Refusal> {
        let id = self.choose(which, State::Applied)?;
        (self.writer.undo(id.as_deref(), force)).inspect(|it| self.own.note(it, State::Undone))
    }

    pub fn redo(&self, which: Which, force: bool) -> Result<Transaction, Refusal> {
        let id = self.choose(which, State::Undone)?;
        (self.writer.redo(id.as_deref(), force)).inspect(|it| self.own.note(it, State::Applied))
    }

    /// Newest first.
    pub fn log(&self) -> Result<Vec<LogEntry>, Refusal> {
        self.writer.log()
    }

    fn choose(&self, which: Which, state: State) -> Result<Option<String>, Refusal> {
        self.may_write()?;
        match which {
            Which::Next => Ok(None),
            Which::Id(id) => Ok(Some(id.to_owned())),
            Which::Own => {
                if let State::Undone = state {
                    // A later apply has ended their redo.
                    let log = self.log()?;
                    let is_kept = |id: &String| log.iter().any(|it| it.transaction_id == *id);
                    self.own.lists()[state as usize].retain(is_kept);
                }
                self.own.last(state).map(Some)
            }
        }
    }
}
