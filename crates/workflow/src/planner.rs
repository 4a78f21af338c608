//! From a request to a checked proposal. Nothing here writes.

use std::path::{Path, PathBuf};

use recut_model::{Progress, Proposal, Refusal};
use recut_refactor::RenameRequest;

/// Plans refactorings of one tree. It keeps facts and language servers warm between requests.
pub struct Planner {
    _root: PathBuf,
}

impl Planner {
    /// `root` is canonical. `allow_commands` lets language servers run the repository's own code.
    pub fn new(root: &Path, _allow_commands: bool) -> Self {
        Self {
            _root: root.to_owned(),
        }
    }

    pub fn rename(&self, _: &RenameRequest, _: &dyn Progress) -> Result<Proposal, Refusal> {
        Err(Refusal::new(
            recut_model::Status::NotSupported,
            "no language is registered",
            "Apply a plan instead.",
        ))
    }
}
