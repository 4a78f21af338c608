//! The shape of a repository: which files depend on which, and whether that keeps a team's rules.
//!
//! A *package* is a folder. An *edge* says that one file depends on another. A *cycle* is a largest
//! set of files that all reach each other. Nothing here writes, and no language is named.

mod baseline;
mod check;
mod compare;
mod document;
mod graph;
mod overview;
mod rules;
mod settings;

pub use baseline::{BASELINE, accept_violations};
pub use check::spelling::words;
pub use check::{Code, Finding, ReadyRename, Report, State, check};
pub use compare::{Comparison, Difference, compare, new_violations};
pub use graph::{Cycle, Edge, EdgeKind, Mention, ModuleGraph, Node, package_of};
pub use overview::{Dependency, Granularity, Overview, Package, is_within};
pub use rules::{Pattern, Prose, Severity};
pub use settings::Settings;

/// The JSON Schema of `[architecture]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![("architecture", generator.subschema_for::<rules::Form>())]
}
