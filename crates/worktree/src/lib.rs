//! Read-only, contained access to a working tree.
//!
//! To *stage* a plan is to check it against the tree and work out, in memory, what each file would
//! become. `docs/plans.md` lists the rules. Nothing here writes.

mod edits;
mod folders;
mod location;
mod paths;
mod plan;
mod stage;

pub use folders::Remainder;
pub use location::Worktree;
pub use plan::parse_plan;
pub use stage::Change;

use recut_model::{Refusal, Status};

fn invalid(reason: impl Into<String>) -> Refusal {
    let next = "Correct the plan, or have its producer make a new one.";
    Refusal::new(Status::InvalidPlan, reason, next)
}

fn mismatch(reason: impl Into<String>) -> Refusal {
    let next = "Make a new plan from the files as they are now.";
    Refusal::new(Status::PreviewBlocked, reason, next)
}
