//! One module per refactoring. Each only proposes edits: none does I/O, parses, or knows a language.

mod promise;
mod rename;

pub use promise::{Promise, Surveyed};
pub use rename::{Rename, RenameRequest, rename};
