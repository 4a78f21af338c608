//! Following edges over more than one step.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, ModuleGraph};

impl ModuleGraph {
    /// The files that depend on any of `paths`, nearest first, each with its distance.
    pub fn dependents_of(&self, paths: &[&str]) -> Vec<(&str, u32)> {
        let ends: FxHashSet<_> = paths.iter().collect();
        let steps = self.steps_toward(|path| ends.contains(&path), |_| true);
        let way =
            |&first| std::iter::successors(Some(first), |it: &&Edge| steps.get(&*it.to).copied());
        let distances = steps
            .iter()
            .map(|(&path, first)| (path, way(first).count() as u32));
        let mut all: Vec<_> = distances.collect();
        all.sort_by_key(|&(path, distance)| (distance, path));
        all
    }

    /// The fewest edges that pass `follow` and lead from a file that passes `is_start` to one that
    /// passes `is_end`. There is at least one, so that a file's way to itself is a loop.
    pub fn shortest_path(
        &self,
        is_start: impl Fn(&str) -> bool,
        is_end: impl Fn(&str) -> bool,
        follow: impl Fn(&Edge) -> bool,
    ) -> Option<Vec<&Edge>> {
        let paths = self.files.iter().map(|node| &*node.path);
        let mut queue: VecDeque<_> = paths.filter(|path| is_start(path)).collect();
        let mut came_by: FxHashMap<_, Option<&Edge>> = queue.iter().map(|&at| (at, None)).collect();
        while let Some(path) = queue.pop_front() {
            for edge in self.imports_of(path).iter().filter(|edge| follow(edge)) {
                if is_end(&edge.to) {
                    let back = std::iter::successors(Some(edge), |edge| came_by[&*edge.from]);
                    let mut edges: Vec<_> = back.collect();
                    edges.reverse();
                    return Some(edges);
                }
                came_by.entry(&edge.to).or_insert_with(|| {
                    queue.push_back(&edge.to);
                    Some(edge)
                });
            }
        }
        None
    }

    /// For each other file that reaches one which passes `is_end`, by edges that pass `follow`: the
    /// first edge of its shortest way there.
    pub(crate) fn steps_toward(
        &self,
        is_end: impl Fn(&str) -> bool,
        follow: impl Fn(&Edge) -> bool,
    ) -> FxHashMap<&str, &Edge> {
        let mut incoming: FxHashMap<&str, Vec<&Edge>> = FxHashMap::default();
        for edge in self
            .edges
            .iter()
            .filter(|edge| !is_end(&edge.from) && follow(edge))
        {
            incoming.entry(&edge.to).or_default().push(edge);
        }
        let paths = self.files.iter().map(|node| &*node.path);
        let mut queue: VecDeque<_> = paths.filter(|path| is_end(path)).collect();
        let mut steps = FxHashMap::default();
        while let Some(path) = queue.pop_front() {
            for &edge in incoming.get(path).into_iter().flatten() {
                steps.entry(&*edge.from).or_insert_with(|| {
                    queue.push_back(&edge.from);
                    edge
                });
            }
        }
        steps
    }
}
