//! Unattended runs: one verified change at a time, each proposed as a pull request.
//!
//! - A *loop* is a series of runs under one name. Its *state* is a git ref, so it outlives a runner.
//! - A *proposal* is one commit on a branch of its own and, with a forge, its pull request.
//! - The *cursor* is the commit up to which the base branch has been dealt with.
//! - *Healing* is a loop whose targets are violations of rules, under stricter gates.
//!
//! Nothing here merges, or touches the user's working tree.

mod body;
mod checkout;
mod forge;
mod healing;
mod report;
mod run;
mod settings;
mod state;
mod store;

use std::path::Path;

use recut_model::{Progress, Refusal};

pub use report::{Held, Outcome, Proposed, Report};
pub use state::Stage;

#[derive(Clone, Debug)]
pub struct Request {
    pub purpose: Purpose,
    /// Narrows the allowlist.
    pub paths: Vec<String>,
    /// By default it is made from the purpose and the paths.
    pub name: Option<String>,
    /// By default the remote's default branch.
    pub base: Option<String>,
    /// By default `origin`, if there is one.
    pub remote: Option<String>,
    /// Makes and verifies one change, and pushes, opens and stores nothing.
    pub dry_run: bool,
    /// Forgets the failures, and the targets that failed.
    pub resume: bool,
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Improve,
    /// For the rules with these ids, or else for all.
    Heal(Vec<String>),
}

/// Runs the repository's code and pushes to its remote, so the caller must have consent.
/// Call it on a thread with a stack as large as [`recut_improve::improve`] needs.
pub fn run(root: &Path, request: &Request, progress: &dyn Progress) -> Result<Report, Refusal> {
    run::start(root, request, progress)
}

/// The JSON Schema of `[loop]` and `[heal]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![
        ("loop", generator.subschema_for::<settings::Settings>()),
        ("heal", generator.subschema_for::<healing::Healing>()),
    ]
}
