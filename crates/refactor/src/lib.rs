//! One module per refactoring. Each only proposes edits: none does I/O, parses, or knows a language.

mod changes;
mod constructions;
mod dead_branch;
mod deduplicate;
mod delete;
mod edit_symbol;
mod extract;
mod flow;
mod inline;
mod inline_variable;
pub mod loading;
mod moves;
pub mod naming;
mod organize_imports;
mod promise;
mod receivers;
mod rename;
mod replace;
mod request;
mod rewrites;
mod signature;
mod uses;
mod wiring;

pub use changes::Changes;
pub use edit_symbol::{Anchor, edit_symbol};
pub use extract::{Lines, fragment};
pub use flow::function_of;
pub use moves::{move_ends, move_file, move_symbol, overlay};
pub use promise::{Conserved, Landed, Promise, Surveyed};
pub use rename::{Rename, RenameRequest};
pub use replace::{Choice, Match, Matches, Replacement};
pub use request::{ParameterChange, ParameterChangeKind, Refactoring, Tier};
pub use wiring::Wiring;

/// The warning of an operation that writes the user's own text.
const NO_CLAIM: &str = "recut checked only that the result parses, not that it behaves the same";
