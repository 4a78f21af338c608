//! The pipeline from a request to a checked plan, and from a token to a transaction.

mod later_uses;
mod moves;
mod placement;
mod planner;
mod recheck;
mod rehearsal;
mod session;

pub use moves::Planned;
pub use planner::Planner;
pub use recut_index::STACK_BYTES;
pub use recut_refactor as refactor;
pub use recut_worktree::Change;
pub use rehearsal::{Rehearsal, rehearse};
pub use session::{
    Applied, Asked, Edited, Gates, Intent, LogEntry, Prepared, Preview, Session, Token,
    Transaction, Verified, Which, cancelled, end_writes,
};
