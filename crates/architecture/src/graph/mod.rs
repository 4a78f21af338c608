//! Which files depend on which.

mod build;
mod cycles;
mod links;
mod walk;

use std::sync::Arc;

use recut_index::paths;
use recut_model::Place;
use serde::Serialize;

pub use cycles::Cycle;

/// How one file needs another, from the strongest need down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    /// Imported when the file loads.
    Runtime,
    /// Imported on demand.
    Lazy,
    /// Imported for types alone, and gone at run time.
    TypeOnly,
    /// Used with no import, as between the files of one Go package. It loads nothing.
    Reference,
}

impl EdgeKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Runtime => "runtime",
            Self::Lazy => "lazy",
            Self::TypeOnly => "type-only",
            Self::Reference => "reference",
        }
    }
}

/// One file's strongest need of another, and the first line that shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edge {
    pub from: Arc<str>,
    pub to: Arc<str>,
    pub line: u32,
    pub kind: EdgeKind,
    /// The import names the package of `to`, so that the rest of that package comes with it.
    #[serde(skip)]
    whole_package: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub path: Arc<str>,
    pub language: &'static str,
    pub lines: u32,
}

/// An import that leads to no file of the repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mention {
    pub file: Arc<str>,
    pub line: u32,
    pub specifier: String,
}

/// Every source file of a tree and the edges between them. It outlives the program it was made of.
#[derive(Debug, Default)]
pub struct ModuleGraph {
    /// Sorted by path.
    files: Vec<Node>,
    /// Sorted by both ends.
    edges: Vec<Edge>,
    outside: Vec<Mention>,
    unresolved: Vec<Mention>,
    unreadable: Vec<Place>,
}

/// The folder that holds a file: `.` for the root.
pub fn package_of(path: &str) -> &str {
    Some(paths::folder(path))
        .filter(|it| !it.is_empty())
        .unwrap_or(".")
}

impl ModuleGraph {
    /// The source files, in order of path.
    pub fn files(&self) -> &[Node] {
        &self.files
    }

    /// At most one from one file to another, in order of their paths.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// Imports of the standard library and of other projects.
    pub fn outside(&self) -> &[Mention] {
        &self.outside
    }

    /// Imports that may mean a file of the repository, which wasn't found.
    pub fn unresolved(&self) -> &[Mention] {
        &self.unresolved
    }

    /// Source files whose own edges are unknown.
    pub fn unreadable(&self) -> &[Place] {
        &self.unreadable
    }

    pub fn imports_of(&self, path: &str) -> &[Edge] {
        let start = self.edges.partition_point(|edge| *edge.from < *path);
        let count = self.edges[start..].partition_point(|edge| *edge.from == *path);
        &self.edges[start..start + count]
    }

    /// A file's position in [`Self::files`].
    pub fn index_of(&self, path: &str) -> Option<usize> {
        (self.files.binary_search_by(|node| (*node.path).cmp(path))).ok()
    }

    /// The files that pass `keep`, and the edges between them.
    pub(crate) fn among(&self, keep: impl Fn(&str) -> bool) -> Self {
        let files = self.files.iter().filter(|node| keep(&node.path));
        let mut graph = Self {
            files: files.cloned().collect(),
            ..Self::default()
        };
        let has = |path| graph.index_of(path).is_some();
        let edges = self
            .edges
            .iter()
            .filter(|edge| has(&edge.from) && has(&edge.to));
        graph.edges = edges.cloned().collect();
        graph
    }

    fn edge(&self, from: &str, to: &str) -> Option<&Edge> {
        let found = (self.edges).binary_search_by(|edge| edge.ends().cmp(&(from, to)));
        found.ok().map(|index| &self.edges[index])
    }
}

impl Edge {
    /// What the source names: the file, or its package where that is imported as a whole.
    pub fn target(&self) -> &str {
        match self.whole_package {
            true => package_of(&self.to),
            false => &self.to,
        }
    }

    fn ends(&self) -> (&str, &str) {
        (&self.from, &self.to)
    }
}
