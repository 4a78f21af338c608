//! Child processes: language servers and the tools around them.
//!
//! Unless commands are allowed, nothing here runs a program or a setting that the repository
//! supplies. Only [`install`] and [`GitHub`] use the network, and no child outlives recut.

mod catalog;
mod changes;
mod doctor;
mod git;
mod git_index;
mod github;
mod history;
mod host;
mod install;
mod job;
mod launch;
mod lsp;
mod repository;

mod servers;
mod snapshot;

pub use changes::{
    Blob, BlobKind, Changed, changed_files, changes_from, changes_from_checkout, merge_base,
};
pub use doctor::{Diagnosis, Role, Tool, ToolState, doctor};
pub use git::{exclude_files, staged_texts, tracked_files};
pub use git_index::GitIndex;
pub use github::{GitHub, GitHubError, Listed, Remote};
pub use history::{Commit, FileChange, History, Tag, Version};
pub use host::Host;
pub use install::{Installed, default_languages, install, installable_languages};
pub use job::{Ending, Finished, Job};
pub use recut_platform::{is_executable, link, set_executable, set_private};
pub use repository::{Advertised, RefUpdate, Repository};
pub use servers::Servers;
