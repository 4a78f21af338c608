//! Read-only questions about symbols: where they are, what uses them, and whether they can go.
//!
//! Each query is a function of a [`recut_index::Program`], keeps nothing, and returns its whole
//! answer. What differs between languages is behind [`recut_index::Language`].

mod bundle;
mod changes;
mod deletion;
mod find;
mod impact;
mod references;
mod symbol;
mod symbol_tree;
mod text;
mod uses;

pub use bundle::{Bundle, Excerpt, context_bundle};
pub use changes::{Change, ChangedSymbol, OldFile, changed_symbols};
pub use deletion::{
    DeadCode, Lines, Readiness, Reason, Safe, Unused, delete_readiness, find_dead_code,
};
pub use find::{Matches, Search, find_symbol};
pub use impact::{Dependents, Impact, Reached, diff_impact, get_dependents, symbol_impact};

pub use references::{Reference, Unsettled};
pub use symbol::{Inspection, Symbol, inspect_symbol};
