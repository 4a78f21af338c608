//! The writer of a build without the `write` feature, which refuses everything.

use recut_model::{Basis, Granted, Plan, Refusal, Status};
use recut_worktree::Worktree;

use crate::{LogEntry, Token, Transaction};

pub struct Writer;

fn refuse<T>() -> Result<T, Refusal> {
    Err(Refusal::new(
        Status::WriteGateClosed,
        "this recut was built without the `write` feature, so it only reads",
        "Use a default build of recut; `recut apply` there takes a preview's JSON.",
    ))
}

impl Writer {
    pub fn new(_: &Worktree) -> Self {
        Self
    }

    pub fn available(&self) -> Result<(), Refusal> {
        refuse()
    }

    pub fn pending_recovery(&self) -> bool {
        false
    }

    pub fn recover(&self) -> Result<Option<String>, Refusal> {
        Ok(None)
    }

    pub fn issue_token(&self, _: &Plan, _: &str, _: Basis) -> Result<Token, String> {
        refuse().map_err(|refusal| format!("No token: {}. {}", refusal.reason, refusal.next))
    }

    pub fn check(&self, _: &str) -> Result<Granted, Refusal> {
        refuse()
    }

    pub fn spend(&self, _: &str) -> Result<(), Refusal> {
        refuse()
    }

    pub fn apply(&self, _: &Plan, _: &str) -> Result<Transaction, Refusal> {
        refuse()
    }

    pub fn undo(&self, _: Option<&str>, _: bool) -> Result<Transaction, Refusal> {
        refuse()
    }

    pub fn redo(&self, _: Option<&str>, _: bool) -> Result<Transaction, Refusal> {
        refuse()
    }

    pub fn log(&self) -> Result<Vec<LogEntry>, Refusal> {
        refuse()
    }
}
