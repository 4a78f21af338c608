//! What a change does to the shape of a repository.

use recut_index::Program;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Cycle, ModuleGraph};

#[derive(Clone, Debug, Serialize)]
pub struct Difference<T> {
    pub introduced: Vec<T>,
    /// Under their paths before the change.
    pub removed: Vec<T>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    /// Runtime cycles. One that gains a loop counts as introduced, and its example is that loop.
    pub cycles: Difference<Cycle>,
    /// The graph before the change, which says who depends on what was changed.
    #[serde(skip)]
    pub before: ModuleGraph,
}

/// Compares a tree with the same tree under [`recut_index::Sources::with_overlay`]. `moved` holds
/// the old and the new path of each file that moves, so that what it takes along isn't new.
pub fn compare(before: &Program, after: &Program, moved: &[(&str, &str)]) -> Comparison {
    let forth: FxHashMap<_, _> = moved.iter().copied().collect();
    let back: FxHashMap<_, _> = moved.iter().map(|&(old, new)| (new, old)).collect();
    let new_path = |path: &str| forth.get(path).copied().unwrap_or(path).to_owned();
    let old_path = |path: &str| back.get(path).copied().unwrap_or(path).to_owned();
    let (old, new) = (ModuleGraph::of(before), ModuleGraph::of(after));
    Comparison {
        cycles: Difference {
            introduced: new.cycles_not_in(&old, old_path),
            removed: old.cycles_not_in(&new, new_path),
        },
        before: old,
    }
}
