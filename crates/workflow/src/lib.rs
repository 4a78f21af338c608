//! The pipeline from a request to a checked plan, and from a token to a transaction.

mod moves;
mod planner;
mod recheck;
mod rehearsal;
mod session;

pub use planner::Planner;
pub use recut_index::STACK_BYTES;
pub use recut_refactor as refactor;
pub use recut_refactor::{Rename, RenameRequest};
pub use recut_worktree::Change;
pub use rehearsal::{Rehearsal, rehearse};
pub use session::{
    Applied, Edited, Gates, Intent, LogEntry, Preview, Session, Token, Transaction, Verified,
    cancelled, end_writes,
};
