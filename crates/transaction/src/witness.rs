//! What this crate can't see for itself: git's index, and what the rest of the tree uses.

use std::time::SystemTime;

use recut_model::Place;
use recut_worktree::Change;

/// All its paths are anchored.
pub trait Witness: Send + Sync {
    /// For each change, whether git's index holds its new content. All false unless the index was
    /// written after `since`.
    fn staged(&self, changes: &[Change], since: SystemTime) -> Vec<bool>;

    /// What `changes` would do to the other files that were written after `since`.
    fn consequences(&self, changes: &[Change], since: SystemTime) -> Consequences;
}

#[derive(Default)]
pub struct Consequences {
    /// Uses of a declaration or a file that would be gone.
    pub broken: Vec<Place>,
    /// Other mentions of a name that would change.
    pub doubtful: Vec<Place>,
    /// Paths that git would start or stop ignoring.
    pub ignoring: Vec<Place>,
}
