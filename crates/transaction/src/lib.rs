//! The only writer of sources: lock, tokens, journal, recovery and undo.
//!
//! - A *record* holds both versions of every file that one applied plan changed.
//! - The *history* lists the records, and says which are undone. Replacing it is the commit point.
//! - An *operation* is an apply, an undo or a redo: it takes a record's files from one *side* to
//!   the other.
//! - The *journal* exists while an operation is under way, and says how to finish it or take it back.
//!
//! `docs/transactions.md` describes the protocol and the stored formats.

mod diagnosis;
mod disk;
mod format;
mod history;
mod journal;
mod lock;
mod operation;
mod record;
mod recovery;
mod rollback;
mod store;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod undo;
mod witness;

pub use history::LogEntry;
pub use recovery::Recovered;
pub use store::{Applied, Store};
pub use token::Token;
pub use undo::Revisit;
pub use witness::{Consequences, Witness};
