//! Sets of files that reach each other.

use std::collections::VecDeque;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Edge, EdgeKind, ModuleGraph, package_of};

/// How many edges of one cycle are tried for the shortest loop.
const LOOPS_TRIED: usize = 64;

/// A largest set of files that all reach each other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cycle {
    /// The weakest kind of edge that is needed to close it.
    pub kind: EdgeKind,
    pub files: Vec<Arc<str>>,
    /// A short loop through some of them.
    pub example: Vec<Edge>,
}

/// Importing a package doesn't load the tests in its folder.
pub(super) fn is_test_beside_sources(path: &str) -> bool {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    stem.ends_with("_test")
}

/// What loads what. Files come first; a package that is imported as a whole is one more node, with
/// an unlabelled edge to each of its files.
type Loads<'g> = DiGraph<(), Option<&'g Edge>>;

impl Cycle {
    /// The example, as `a.py:3 → b.py:1 → a.py`.
    pub fn spelled(&self) -> String {
        let steps = self
            .example
            .iter()
            .map(|edge| format!("{}:{}", edge.from, edge.line));
        let end = self.example.last().map(|edge| edge.target().to_owned());
        steps.chain(end).collect::<Vec<_>>().join(" → ")
    }
}

impl ModuleGraph {
    /// The runtime cycles, then those that only a lazy or a type-only import closes or widens.
    pub fn cycles(&self) -> Vec<Cycle> {
        let mut all: Vec<Cycle> = Vec::new();
        for kind in [EdgeKind::Runtime, EdgeKind::Lazy, EdgeKind::TypeOnly] {
            let mut found = self.cycles_through(kind, |edge| edge.kind == kind);
            found.retain(|cycle| all.iter().all(|known| known.files != cycle.files));
            all.append(&mut found);
        }
        all
    }

    /// The runtime cycles that hold an edge which `other` lacks. `there` gives a file's path in it.
    pub(crate) fn cycles_not_in(&self, other: &Self, there: impl Fn(&str) -> String) -> Vec<Cycle> {
        let known = other.cycles_through(EdgeKind::Runtime, |_| true);
        let looped: FxHashSet<_> = known.into_iter().flat_map(|cycle| cycle.files).collect();
        self.cycles_through(EdgeKind::Runtime, |edge| {
            let (from, to) = (there(&edge.from), there(&edge.to));
            let was_loaded = (other.edge(&from, &to)).is_some_and(|old| old.kind == edge.kind);
            // A file that changes package can close a cycle with no new edge.
            let was_looped = looped.contains(&*from);
            !(was_loaded && was_looped)
        })
    }

    /// The cycles of edges no weaker than `kind` that hold an edge which passes `wanted`.
    pub(crate) fn cycles_through(
        &self,
        kind: EdgeKind,
        wanted: impl Fn(&Edge) -> bool,
    ) -> Vec<Cycle> {
        let loads = self.loads(kind);
        let mut sets = petgraph::algo::kosaraju_scc(&loads);
        sets.retain(|set| set.len() > 1);
        let cycle = |mut set: Vec<NodeIndex>| {
            set.sort();
            let inner = (set.iter().flat_map(|&node| loads.edges(node)))
                .filter(|step| set.binary_search(&step.target()).is_ok());
            let loops = inner.filter_map(|step| {
                let first = step.weight().filter(|edge| wanted(edge))?;
                let back = shortest(&loads, &set, step.target(), step.source());
                Some([vec![first], back].concat())
            });
            let example = loops.take(LOOPS_TRIED).min_by_key(Vec::len)?;
            let files = set.iter().filter_map(|node| self.files.get(node.index()));
            Some(Cycle {
                kind,
                files: files.map(|node| node.path.clone()).collect(),
                example: example.into_iter().cloned().collect(),
            })
        };
        let mut cycles: Vec<_> = sets.into_iter().filter_map(cycle).collect();
        cycles.sort_by(|a, b| (b.files.len(), &a.files).cmp(&(a.files.len(), &b.files)));
        cycles
    }

    fn loads(&self, weakest: EdgeKind) -> Loads<'_> {
        let mut loads = Loads::default();
        self.files.iter().for_each(|_| _ = loads.add_node(()));
        let mut packages = FxHashMap::default();
        for edge in self.edges.iter().filter(|edge| edge.kind <= weakest) {
            let (Some(from), Some(to)) = (self.index_of(&edge.from), self.index_of(&edge.to))
            else {
                continue;
            };
            let to = match edge.whole_package {
                true => *packages
                    .entry((package_of(&edge.to), self.files[to].language))
                    .or_insert_with(|| loads.add_node(())),
                false => NodeIndex::new(to),
            };
            loads.add_edge(NodeIndex::new(from), to, Some(edge));
        }
        for (index, file) in self.files.iter().enumerate() {
            if let Some(&package) = packages.get(&(package_of(&file.path), file.language))
                && !is_test_beside_sources(&file.path)
            {
                loads.add_edge(package, NodeIndex::new(index), None);
            }
        }
        loads
    }
}

/// The edges of a shortest way between two members of the sorted, strongly connected `set`.
fn shortest<'g>(
    loads: &Loads<'g>,
    set: &[NodeIndex],
    from: NodeIndex,
    to: NodeIndex,
) -> Vec<&'g Edge> {
    let mut came_by = FxHashMap::default();
    let mut queue = VecDeque::from([from]);
    while let Some(node) = queue.pop_front().filter(|_| !came_by.contains_key(&to)) {
        for step in loads.edges(node) {
            let next = step.target();
            if next != from && set.binary_search(&next).is_ok() && !came_by.contains_key(&next) {
                came_by.insert(next, (node, *step.weight()));
                queue.push_back(next);
            }
        }
    }
    let steps = std::iter::successors(came_by.get(&to), |(node, _)| came_by.get(node));
    let mut edges: Vec<_> = steps.filter_map(|(_, edge)| *edge).collect();
    edges.reverse();
    edges
}
