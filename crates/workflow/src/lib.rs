//! The pipeline from a request to a checked plan, and from a token to a transaction.

mod planner;

pub use planner::Planner;
pub use recut_refactor::{Rename, RenameRequest};
