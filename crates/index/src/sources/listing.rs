//! Which files there are: git's view of the tree, less installed dependencies.

use crate::Registry;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use ignore::{DirEntry, WalkBuilder, WalkState};

/// More files than this behind one link that leaves the repository aren't searched.
const MAX_LINKED_FILES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Direct,
    /// Reached through a link that leaves the repository, so it can be searched but not edited.
    Linked,
    /// Couldn't be listed or named, so it may hold anything.
    Closed,
}

pub type Listed = (String, Access);

/// The part of a tree that a listing covers.
#[derive(Clone, PartialEq)]
pub enum Scope {
    Everything,
    /// These files, and all that is under these folders.
    Within(BTreeSet<String>),
}

impl Scope {
    /// Those of `paths` that it covers.
    pub fn among(&self, paths: &BTreeSet<String>) -> Vec<String> {
        let Self::Within(roots) = self else {
            return paths.iter().cloned().collect();
        };
        let covered = roots.iter().flat_map(|root| starting_at(paths, root));
        covered.cloned().collect()
    }

    pub fn covers(&self, path: &str) -> bool {
        let Self::Within(roots) = self else {
            return true;
        };
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        roots.contains(path) || folders.any(|folder| roots.contains(folder))
    }

    /// Whether it covers the path, or something under it.
    fn meets(&self, path: &str) -> bool {
        let is_above = |roots| starting_at(roots, path).next().is_some();
        self.covers(path) || matches!(self, Self::Within(roots) if is_above(roots))
    }
}

/// Those of `paths` that are `root` or are under it.
fn starting_at<'p>(
    paths: &'p BTreeSet<String>,
    root: &str,
) -> impl Iterator<Item = &'p String> + use<'p> {
    // `0` is the character after `/`.
    let under = paths.range(format!("{root}/")..format!("{root}0"));
    paths.get(root).into_iter().chain(under)
}

/// What a walk meets, other than files.
#[derive(Clone, Copy)]
pub enum Seen {
    /// One that is about to be read.
    Folder,
    Link,
    /// A repository's `.git`.
    Git,
}

pub type Observer = Arc<dyn Fn(&Path, Seen) + Send + Sync>;

/// The files under `root`, sorted. `tracked` adds those that git holds despite an ignore rule.
pub fn list(
    root: &Path,
    languages: Registry,
    tracked: impl FnOnce() -> Vec<String> + Send,
) -> Vec<Listed> {
    let (mut files, tracked) = std::thread::scope(|scope| {
        let tracked = scope.spawn(tracked);
        let files = walk(root, languages, &Scope::Everything, None);
        (files, tracked.join().unwrap_or_default())
    });
    add_tracked(root, languages, &mut files, tracked);
    files
}

/// Adds the files among `tracked` that the walk missed. Returns all the paths that it missed.
pub fn add_tracked(
    root: &Path,
    languages: Registry,
    files: &mut Vec<Listed>,
    mut tracked: Vec<String>,
) -> Vec<String> {
    tracked.retain(|path| {
        let found = files.binary_search_by(|(known, _)| known.cmp(path));
        found.is_err() && !languages.is_dependency(Path::new(path))
    });
    let is_file = |path: &&String| {
        let metadata = root.join(path).symlink_metadata();
        metadata.is_ok_and(|it| it.is_file())
    };
    let missed = tracked.iter().filter(is_file);
    let walked = files.len();
    files.extend(missed.map(|path| (path.clone(), Access::Direct)));
    if files.len() > walked {
        files.sort();
    }
    files.dedup_by(|a, b| a.0 == b.0);
    // A submodule is a folder, and the walk has been through it.
    tracked.retain(|path| !root.join(path).join(".git").exists());
    tracked
}

fn is_source(entry: &DirEntry, languages: Registry) -> bool {
    let name = entry.file_name().to_str().unwrap_or_default();
    let is_environment = || name.contains("env") && languages.is_environment(entry.path());
    entry.depth() == 0 || !(languages.is_dependency(Path::new(name)) || is_environment())
}

fn walker(folder: &Path, languages: Registry) -> WalkBuilder {
    let mut builder = WalkBuilder::new(folder);
    builder
        .hidden(false)
        .ignore(false)
        .filter_entry(move |it| is_source(it, languages));
    // Without git, a project's own .gitignore still says what is built, but none above it does.
    let in_git = folder.ancestors().any(|dir| dir.join(".git").exists());
    builder.require_git(in_git).parents(in_git);
    builder
}

/// The files in `scope` that no rule ignores, sorted.
pub fn walk(
    root: &Path,
    languages: Registry,
    scope: &Scope,
    observer: Option<Observer>,
) -> Vec<Listed> {
    if matches!(scope, Scope::Within(paths) if paths.is_empty()) {
        return Vec::new();
    }
    let mut walker = walker(root, languages);
    if let Some(observe) = observer {
        observe(root, Seen::Folder);
        let (root, scope) = (root.to_owned(), scope.clone());
        walker.filter_entry(move |entry| {
            let is_wanted = scope.meets(&relative(&root, entry.path(), Access::Direct).0);
            let seen = match entry.file_type() {
                _ if entry.file_name() == ".git" => Some(Seen::Git),
                Some(kind) if kind.is_symlink() => Some(Seen::Link),
                Some(kind) if kind.is_dir() => Some(Seen::Folder),
                _ => None,
            };
            if let Some(seen) = seen.filter(|_| is_wanted) {
                observe(entry.path(), seen);
            }
            is_wanted && is_source(entry, languages)
        });
    }
    let files = Mutex::new(Vec::new());
    walker.build_parallel().run(|| {
        Box::new(|entry| {
            let found = match entry {
                Ok(entry) => listed(root, languages, &entry),
                Err(error) => closed_folder(root, &error).into_iter().collect(),
            };
            files.lock().expect("no walker panics").extend(found);
            WalkState::Continue
        })
    });
    let mut files = files.into_inner().expect("no walker panics");
    files.sort_unstable();
    files
}

/// The symbolic links under `root` that no rule ignores.
pub fn links(root: &Path, languages: Registry) -> Vec<String> {
    let entries = walker(root, languages).build().flatten();
    let links = entries.filter(|entry| entry.depth() > 0 && entry.path_is_symlink());
    (links.map(|link| relative(root, link.path(), Access::Direct).0)).collect()
}

fn relative(root: &Path, path: &Path, access: Access) -> Listed {
    let path = path.strip_prefix(root).unwrap_or(path);
    let access = path.to_str().map_or(Access::Closed, |_| access);
    let path = path.to_string_lossy();
    (path.replace(std::path::MAIN_SEPARATOR, "/"), access)
}

fn closed_folder(root: &Path, error: &ignore::Error) -> Option<Listed> {
    match error {
        ignore::Error::WithDepth { err, .. } => closed_folder(root, err),
        ignore::Error::WithPath { path, err } if err.is_io() => {
            Some(relative(root, path, Access::Closed))
        }
        _ => None,
    }
}

fn listed(root: &Path, languages: Registry, entry: &DirEntry) -> Vec<Listed> {
    match entry.file_type() {
        Some(kind) if kind.is_file() => vec![relative(root, entry.path(), Access::Direct)],
        Some(kind) if kind.is_symlink() => behind_link(root, languages, entry.path()),
        _ => Vec::new(),
    }
}

/// A link within the repository adds nothing: its target is listed under its own name.
fn behind_link(root: &Path, languages: Registry, link: &Path) -> Vec<Listed> {
    if link.canonicalize().map_or(true, |to| to.starts_with(root)) {
        return Vec::new();
    }
    let entries = walker(link, languages).build().flatten();
    let files: Vec<_> = entries
        .filter(|entry| entry.path().is_file())
        .filter(|entry| {
            !entry
                .path()
                .canonicalize()
                .is_ok_and(|to| to.starts_with(root))
        })
        .map(|entry| relative(root, entry.path(), Access::Linked))
        .take(MAX_LINKED_FILES + 1)
        .collect();
    if files.len() > MAX_LINKED_FILES {
        return vec![relative(root, link, Access::Closed)];
    }
    files
}
