//! One module per refactoring; each only proposes edits.

mod rename;

pub use rename::{Rename, RenameRequest};
