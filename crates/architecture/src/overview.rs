//! The graph with its files gathered into as many folders as a reader can take in.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Edge, EdgeKind, ModuleGraph, Node, package_of};

/// Folders are opened for as long as there are no more groups than this.
const READABLE: usize = 32;

#[derive(Clone, Copy)]
pub enum Granularity {
    /// Level by level, the largest folders are opened first.
    Fitting,
    /// Folders this many levels down.
    Depth(usize),
    Files,
}

/// A folder with all below it that no other group holds, or one file.
#[derive(Debug, Serialize)]
pub struct Package<'g> {
    pub path: &'g str,
    pub files: usize,
    pub lines: u64,
}

/// The edges from one group to another.
#[derive(Debug, Serialize)]
pub struct Dependency<'g> {
    pub from: &'g str,
    pub to: &'g str,
    /// The strongest among them.
    pub kind: EdgeKind,
    pub count: usize,
    pub example: &'g Edge,
}

#[derive(Debug)]
pub struct Overview<'g> {
    /// Those inside the focus, by path.
    pub packages: Vec<Package<'g>>,
    /// Those with an end inside the focus, by `from` and then the heaviest first.
    pub dependencies: Vec<Dependency<'g>>,
}

/// Whether `path` is `place` or below it. The root is `.`.
pub fn is_within(path: &str, place: &str) -> bool {
    let rest = path.strip_prefix(place);
    place == "." || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn depth_of(folder: &str) -> usize {
    folder.split('/').filter(|part| *part != ".").count()
}

/// The file's folder, cut to so many levels.
fn folder_at(path: &str, depth: usize) -> &str {
    match depth
        .checked_sub(1)
        .map(|nth| path.match_indices('/').nth(nth))
    {
        None => ".",
        Some(Some((end, _))) => &path[..end],
        Some(None) => package_of(path),
    }
}

type Groups<'g> = BTreeMap<&'g str, Vec<&'g Node>>;

fn grouped<'g>(files: &[&'g Node], key: impl Fn(&'g str) -> &'g str) -> Groups<'g> {
    let mut groups = Groups::new();
    for &file in files {
        groups.entry(key(&file.path)).or_default().push(file);
    }
    groups
}

fn fitting<'g>(files: &[&'g Node], depth: usize) -> Groups<'g> {
    let mut open = vec![(depth, files.to_vec())];
    let mut done = Groups::new();
    while let Some((depth, files)) = open.pop() {
        let folder = folder_at(&files[0].path, depth);
        let parts = grouped(&files, |path| folder_at(path, depth + 1));
        let others = open.len() + done.len();
        let is_leaf = parts.len() == 1 && parts.contains_key(folder);
        match is_leaf {
            true if others == 0 => return grouped(&files, |path| path),
            false if others == 0 || others + parts.len() <= READABLE => {
                open.extend(parts.into_values().map(|files| (depth + 1, files)));
                open.sort_by_key(|(depth, files)| (std::cmp::Reverse(*depth), files.len()));
            }
            _ => _ = done.insert(folder, files),
        }
    }
    done
}

impl ModuleGraph {
    /// `focus` is a folder or a file.
    pub fn overview(&self, focus: &str, granularity: Granularity) -> Overview<'_> {
        let inside = self
            .files()
            .iter()
            .filter(|node| is_within(&node.path, focus));
        let (files, depth) = (inside.collect::<Vec<_>>(), depth_of(focus));
        let by_file = matches!(granularity, Granularity::Files) || self.index_of(focus).is_some();
        let groups = match granularity {
            _ if by_file || files.is_empty() => grouped(&files, |path| path),
            Granularity::Depth(more) => {
                grouped(&files, |path| folder_at(path, depth.saturating_add(more)))
            }
            _ => fitting(&files, depth),
        };
        let homes = groups
            .iter()
            .flat_map(|(&group, files)| files.iter().map(move |file| (&*file.path, group)));
        let homes: FxHashMap<_, _> = homes.collect();
        // What lies outside is named by the first folder in which it parts from the focus.
        let outside = |path| {
            let shared = str::split(path, '/')
                .zip(focus.split('/'))
                .take_while(|(a, b)| a == b);
            if by_file {
                path
            } else {
                folder_at(path, shared.count() + 1)
            }
        };
        let mut dependencies: BTreeMap<_, Dependency> = BTreeMap::new();
        for edge in self.edges() {
            let (from, to) = match (homes.get(&*edge.from), homes.get(&*edge.to)) {
                (from, to) if from == to => continue,
                (from, to) => (
                    from.copied().unwrap_or_else(|| outside(&edge.from)),
                    to.copied().unwrap_or_else(|| outside(&edge.to)),
                ),
            };
            let entry = dependencies.entry((from, to)).or_insert(Dependency {
                from,
                to,
                kind: edge.kind,
                count: 0,
                example: edge,
            });
            entry.count += 1;
            if edge.kind < entry.kind {
                (entry.kind, entry.example) = (edge.kind, edge);
            }
        }
        let mut dependencies: Vec<_> = dependencies.into_values().collect();
        dependencies.sort_by_key(|one| (one.from, std::cmp::Reverse(one.count)));
        let packages = groups.into_iter().map(|(path, files)| Package {
            path,
            files: files.len(),
            lines: files.iter().map(|file| u64::from(file.lines)).sum(),
        });
        Overview {
            packages: packages.collect(),
            dependencies,
        }
    }
}
