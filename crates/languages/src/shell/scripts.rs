//! Which files run in one shell process, by sourcing each other.

use std::rc::Rc;

use recut_index::{FileId, Program};
use recut_model::Span;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::Shell;
use super::notes::{ROOT, notes};
use crate::paths;

#[derive(Default)]
struct Graph {
    sourced: FxHashMap<FileId, Vec<FileId>>,
    sourcers: FxHashMap<FileId, Vec<FileId>>,
    unresolved: Vec<(FileId, Span)>,
}

/// The files that may run in one process with a given file, itself included.
#[derive(Default)]
pub struct Company {
    pub files: Vec<FileId>,
    /// Their `source` commands whose file isn't known.
    pub unresolved: Vec<(FileId, Span)>,
    /// One of those could be any file of the repository.
    pub may_source_any: bool,
}

fn graph(program: &Program) -> Graph {
    let mut graph = Graph::default();
    let sourcing = ["source", ". ", ".\t", "load "];
    let files = program.sources.containing(Some(&Shell), &sourcing);
    program.sources.preload(&files);
    for file in files {
        for source in &notes(program, file).sources {
            let found = candidates(program, file, &source.path);
            // The system's own scripts know nothing of the repository's.
            if found.is_empty() && !source.path.starts_with("/usr/") {
                graph.unresolved.push((file, source.span));
            }
            for other in found {
                graph.sourced.entry(file).or_default().push(other);
                graph.sourcers.entry(other).or_default().push(file);
            }
        }
    }
    graph
}

pub fn candidates(program: &Program, from: FileId, path: &str) -> Vec<FileId> {
    let path = path.rfind(ROOT).map_or(path, |at| &path[at..]);
    let exact: Vec<_> = match path.strip_prefix(ROOT) {
        Some(rooted) => Vec::from_iter(paths::join("", rooted.trim_start_matches('/'))),
        None if path.starts_with(['/', '~']) => return Vec::new(),
        None if path.starts_with('*') => Vec::new(),
        // The working folder isn't known: it is usually the script's, or the root.
        None => [paths::folder(program.path(from)), ""]
            .into_iter()
            .filter_map(|folder| paths::join(folder, path))
            .collect(),
    };
    let found: Vec<_> = exact
        .iter()
        .flat_map(|path| matching(program, "^", path))
        .collect();
    if !found.is_empty() {
        return found;
    }
    // Failing that, it is any file whose path ends in the part that is known.
    let is_known = |part: &&str| !matches!(*part, "*" | "." | "..") && !part.contains(ROOT);
    let mut tail: Vec<_> = path.rsplit('/').take_while(is_known).collect();
    tail.reverse();
    let found = (0..tail.len()).filter(|&skipped| !tail[skipped].contains('*'));
    let mut found = found.map(|skipped| matching(program, "(^|/)", &tail[skipped..].join("/")));
    found.find(|files| !files.is_empty()).unwrap_or_default()
}

fn matching(program: &Program, anchor: &str, glob: &str) -> Vec<FileId> {
    if anchor == "^" && !glob.contains('*') {
        return Vec::from_iter(program.sources.find(glob));
    }
    let pattern = regex::escape(glob).replace(r"\*", "[^/]*");
    let Ok(pattern) = Regex::new(&format!("{anchor}{pattern}$")) else {
        return Vec::new();
    };
    program
        .sources
        .ids()
        .filter(|&id| pattern.is_match(program.path(id)))
        .collect()
}

fn reachable(edges: &FxHashMap<FileId, Vec<FileId>>, mut files: Vec<FileId>) -> Vec<FileId> {
    let mut visited = 0;
    while let Some(&file) = files.get(visited) {
        visited += 1;
        for next in edges.get(&file).into_iter().flatten() {
            if !files.contains(next) {
                files.push(*next);
            }
        }
    }
    files
}

pub fn company(program: &Program, file: FileId) -> Rc<Company> {
    let find = || {
        let graph = program.memo("", || graph(program)).unwrap_or_default();
        let files = reachable(&graph.sourced, reachable(&graph.sourcers, vec![file]));
        program.sources.preload(&files);
        let unresolved = graph.unresolved.iter().filter(|(at, _)| files.contains(at));
        let is_open = |&(at, span): &(FileId, Span)| {
            let mut sources = notes(program, at).sources.iter();
            sources.any(|source| {
                source.span == span
                    && !source.path.starts_with(['/', '~'])
                    && paths::file_name(&source.path).contains('*')
            })
        };
        Company {
            may_source_any: unresolved.clone().any(is_open),
            unresolved: unresolved.copied().collect(),
            files,
        }
    };
    program.memo(program.path(file), find).unwrap_or_default()
}
