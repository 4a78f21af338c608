//! One module per refactoring. Each only proposes edits: none does I/O, parses, or knows a language.

mod changes;
mod promise;
mod rename;
mod wiring;

pub use changes::Changes;
pub use promise::{Conserved, Landed, Promise, Surveyed};
pub use rename::{Rename, RenameRequest, rename};
pub use wiring::Wiring;
