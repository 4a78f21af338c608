use std::sync::PoisonError;

use recut_model::{Basis, Granted, Plan, Refusal};
use recut_transaction::{Revisit, Store};
use recut_worktree::Worktree;

use super::MAY_START;
use super::witness::WholeTree;
use crate::{LogEntry, Token, Transaction, cancelled};

pub struct Writer(Store);

impl Writer {
    pub fn new(worktree: &Worktree) -> Self {
        Self(Store::new(worktree).with_witness(WholeTree::around(worktree)))
    }

    pub fn available(&self) -> Result<(), Refusal> {
        Ok(())
    }

    pub fn pending_recovery(&self) -> bool {
        self.0.pending_recovery()
    }

    pub fn recover(&self) -> Result<Option<String>, Refusal> {
        let recovered = uninterrupted(|| self.0.recover())?;
        Ok(recovered.map(|recovered| recovered.to_string()))
    }

    /// A tree whose state can't be written, such as a read-only mount, can still be previewed.
    pub fn issue_token(&self, plan: &Plan, summary: &str, basis: Basis) -> Result<Token, String> {
        match self.0.issue_token(plan, summary, basis) {
            Ok(issued) => Ok(Token {
                value: issued.token,
                expires_at: issued.expires_at,
            }),
            Err(refusal) => Err(format!("No token: {}. {}", refusal.reason, refusal.next)),
        }
    }

    pub fn check(&self, token: &str) -> Result<Granted, Refusal> {
        self.0.check_token(token)
    }

    pub fn spend(&self, token: &str) -> Result<(), Refusal> {
        self.0.spend_token(token)
    }

    pub fn apply(&self, plan: &Plan, summary: &str) -> Result<Transaction, Refusal> {
        uninterrupted(|| self.0.apply(plan, summary)).map(transaction)
    }

    pub fn undo(&self, transaction_id: Option<&str>, force: bool) -> Result<Transaction, Refusal> {
        let asked = Revisit {
            transaction_id,
            force,
        };
        uninterrupted(|| self.0.undo(asked)).map(transaction)
    }

    pub fn redo(&self, transaction_id: Option<&str>, force: bool) -> Result<Transaction, Refusal> {
        let asked = Revisit {
            transaction_id,
            force,
        };
        uninterrupted(|| self.0.redo(asked)).map(transaction)
    }

    pub fn log(&self) -> Result<Vec<LogEntry>, Refusal> {
        let entries = self.0.log()?.into_iter().map(|entry| LogEntry {
            transaction_id: entry.transaction_id,
            operation: entry.operation,
            summary: entry.summary,
            applied_at: entry.applied_at,
            file_count: entry.files,
            total_edits: entry.total_edits,
            undone: entry.undone,
        });
        Ok(entries.collect())
    }
}

fn uninterrupted<T>(write: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    let may_start = MAY_START.read().unwrap_or_else(PoisonError::into_inner);
    if *may_start {
        write()
    } else {
        Err(cancelled())
    }
}

fn transaction(applied: recut_transaction::Applied) -> Transaction {
    Transaction {
        transaction_id: applied.transaction_id,
        summary: applied.summary,
        files: applied.files,
        total_edits: applied.total_edits,
        warnings: applied.warnings,
    }
}
