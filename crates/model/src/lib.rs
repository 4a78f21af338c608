//! The vocabulary that every other crate shares. Nothing here does I/O.
//!
//! - A *hit* is one textual occurrence of a name; the *census* puts every hit in one class.
//! - A *proposal* is what a refactoring wants to do, in byte offsets.
//! - A *plan* is a proposal bound to file hashes, in the form that is stored and exchanged.
//! - A *refusal* is a named reason not to go on, with the places involved.

mod basis;
mod causes;
mod defaults;
mod evidence;
mod impact;
mod lines;
mod oracle;
mod plan;
mod progress;
mod proposal;
mod refusal;
mod span;
mod tools;
mod vouch;

pub use basis::{Basis, Granted};
pub use causes::{Cause, causes};
pub use evidence::{Completeness, Evidence, Mention, Tally, Uncertain};
pub use impact::{BlastRadius, MoveImpact, Turnover};
pub use lines::{LineIndex, Position, line_at};
pub use oracle::{Answer, Complaint, Location, Oracle, OracleError};
pub use plan::{Action, FilePlan, Move, Plan, PlanEdit, Provenance, Schema, sha256};
pub use progress::{Progress, Silent};
pub use proposal::{Edit, FileProposal, Proposal, apply_edits};
pub use refusal::{Place, Refusal, Status};
pub use span::Span;
pub use tools::{GateTool, Lack, Launch, Machine, Server, Tools};
pub use vouch::{Vouch, Vouched, Vouching};

/// The largest source file that is parsed or edited. A larger one that holds the name is unknown.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
