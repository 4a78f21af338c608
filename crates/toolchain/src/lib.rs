//! Child processes: language servers and the tools around them.
//!
//! Unless commands are allowed, nothing here runs a program or a setting that the repository
//! supplies. Only [`install`] uses the network, and no child outlives recut.

mod catalog;
mod doctor;
mod git;
mod host;
mod install;
mod launch;
mod lsp;
mod rust;
mod servers;
mod snapshot;
mod unix;

pub use doctor::{Checkup, Role, Tool, ToolState, doctor};
pub use git::{changed_files, tracked_files};
pub use host::Host;
pub use install::{Installed, install, installable_languages};
pub use servers::Servers;
