//! The shape of a repository: which files depend on which, and whether that keeps a team's rules.
//!
//! A *package* is a folder. An *edge* says that one file depends on another. A *cycle* is a largest
//! set of files that all reach each other. Nothing here writes, and no language is named.

mod compare;
mod graph;

pub use compare::{Comparison, Difference, compare};
pub use graph::{Cycle, Edge, EdgeKind, Mention, ModuleGraph, Node, package_of};
