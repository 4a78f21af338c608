use recut_model::{Completeness, Evidence, Plan};
use recut_worktree::Change;
use serde::Serialize;

/// A change that has passed every check before the write.
pub enum Prepared {
    /// Only a preview was asked for.
    Previewed(Box<Preview>),
    /// Its token has been spent.
    Confirmed(Box<Preview>),
    /// It is to be written with no preview.
    Unseen(Box<Preview>),
}

pub enum Edited {
    Previewed(Box<Preview>),
    Applied(Box<Applied>),
}

/// A plan that matches the tree, with what it would do to each file.
pub struct Preview {
    pub summary: String,
    pub plan: Plan,
    pub changes: Vec<Change>,
    pub evidence: Evidence,
    /// The token that confirms it, or a sentence on why there is none.
    pub token: Result<Token, String>,
    /// Whether this session could write it. Another process may, with the token.
    pub gate_open: bool,
}

pub struct Token {
    pub value: String,
    /// RFC 3339, in UTC.
    pub expires_at: String,
}

pub struct Applied {
    pub transaction: Transaction,
    pub completeness: Option<Completeness>,
    /// What a preview would have shown, where there was none.
    pub unseen: Option<Box<Preview>>,
}

/// A change that was written, undone or redone.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    pub transaction_id: String,
    pub summary: String,
    pub files: Vec<String>,
    pub total_edits: usize,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub transaction_id: String,
    pub operation: String,
    pub summary: String,
    /// RFC 3339, in UTC.
    pub applied_at: String,
    pub file_count: usize,
    pub total_edits: usize,
    pub undone: bool,
}
