//! Runs a project's own checks before and after a change, and measures what they reach.
//!
//! - A *gate* is one check of one project: its tests, its compiler or a linter.
//! - A *side* is the tree before the change, or after it.
//! - The *sandbox* is a copy of the tree. Both sides run there, so the user's files, index and
//!   stash are never touched.
//! - A *canary* is a statement planted in a changed file, to see whether a gate loads that file.
//! - The *net* is how well the tests would catch a mistake in the changed lines.
//!
//! Calling into this crate runs the repository's code: the caller checks for consent.
//!
//! ```no_run
//! # fn main() -> Result<(), recut_model::Refusal> {
//! let root = std::path::Path::new("/work/shop");
//! let changes = recut_gates::changes_since(root, "main")?;
//! let report = recut_gates::run(root, &changes, &recut_model::Silent)?;
//! println!("{:?}, with a {:?} net", report.outcome, report.net);
//! # Ok(()) }
//! ```

mod canary;
mod change;
mod characterize;
mod compare;
mod context;
mod coverage;
mod doubts;
mod gate;
mod net;
mod report;
mod tree;

mod executor;
mod run;
mod sandbox;
mod settings;
mod stacks;

use recut_languages::pattern;

pub use change::{ChangedFile, changes_since, files_under};
pub use characterize::{Characterization, Mutant, Subject, characterize};
pub use report::{
    Coverage, FileCoverage, GateKind, GateReport, GateResult, MissingTest, Net, Outcome, Report,
    Share,
};
pub use run::run;
pub use sandbox::{Sandbox, copy_packages};

/// The JSON Schema of `[gates]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![("gates", generator.subschema_for::<settings::Settings>())]
}

/// Each once, in the order that they first come.
fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in all {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
