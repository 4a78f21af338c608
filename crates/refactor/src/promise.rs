//! What a refactoring says will stay true, for the pipeline to check on the edited tree.

use recut_index::syntax::Checking;
use recut_index::{DeclRef, FileId, Occurrence, Reach, Source};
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
    pub conserved: Conserved,
    /// Whether a language server must find no new error in the edited files.
    pub checking: Checking,
}

/// References that keep their meaning, though their text or their declaration may move.
#[derive(Clone, Debug, Default)]
pub struct Conserved {
    /// The files whose every reference is compared.
    pub watched: Vec<FileId>,
    pub landed: Vec<Landed>,
    /// Declarations whose uses go to another or, with `None`, to one that the change writes.
    pub redirected: FxHashMap<DeclRef, Option<DeclRef>>,
}

/// A piece of new text whose meaning is known, at its place in the edited tree.
#[derive(Clone, Debug)]
pub struct Landed {
    pub path: String,
    pub span: Span,
    pub source: Source,
}
