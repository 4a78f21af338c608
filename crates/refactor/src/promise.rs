//! What a refactoring says will stay true, for the pipeline to check on the edited tree.

use recut_index::{DeclRef, FileId, Occurrence, Reach};
use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// A name whose every occurrence must mean what it meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surveyed {
    pub name: String,
    /// A file in the name's language, and the only one searched if `reach` is [`Reach::File`].
    pub home: FileId,
    pub reach: Reach,
}

#[derive(Clone, Debug, Default)]
pub struct Promise {
    pub names: Vec<Surveyed>,
    /// Declarations whose whole family is compared, as subtypes and flows of values make it.
    pub targets: Vec<DeclRef>,
    /// The occurrences whose name changes.
    pub renamed: FxHashMap<Occurrence, String>,
    /// Occurrences that were never proven, so that nothing is promised of them.
    pub unproven: FxHashSet<Occurrence>,
    /// Text that is rewritten whole, on the language's own authority.
    pub rewritten: Vec<(FileId, Span)>,
    /// Paths whose edits are checked with the rest, then left out of the plan.
    pub withheld: Vec<String>,
}
