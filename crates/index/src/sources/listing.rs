//! Which files there are: git's view of the tree, less installed dependencies.

use std::path::Path;
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

/// More files than this behind one link that leaves the repository aren't searched.
const MAX_LINKED_FILES: usize = 2_000;

/// Folders of other people's code, or of none, even where nothing ignores them.
const NOT_SOURCE: [&str; 6] = [
    ".git",
    ".hg",
    ".terraform",
    "__pycache__",
    "node_modules",
    "site-packages",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Direct,
    /// Reached through a link that leaves the repository, so it can be searched but not edited.
    Linked,
    /// Couldn't be listed or named, so it may hold anything.
    Closed,
}

pub type Listed = (String, Access);

pub fn is_dependency(path: &Path) -> bool {
    let mut parts = path.iter().filter_map(|part| part.to_str());
    parts.any(|part| NOT_SOURCE.contains(&part))
}

/// The files under `root`, sorted. `tracked` adds those that git holds despite an ignore rule.
pub fn list(root: &Path, tracked: impl FnOnce() -> Vec<String> + Send) -> Vec<Listed> {
    let (mut files, tracked) = std::thread::scope(|scope| {
        let tracked = scope.spawn(tracked);
        (walk(root), tracked.join().unwrap_or_default())
    });
    files.sort_unstable();
    let is_file = |path: &str| {
        root.join(path)
            .symlink_metadata()
            .is_ok_and(|m| m.is_file())
    };
    let missed: Vec<_> = tracked
        .into_iter()
        .filter(|path| {
            files
                .binary_search_by(|(known, _)| known.cmp(path))
                .is_err()
        })
        .filter(|path| !is_dependency(Path::new(path)) && is_file(path))
        .map(|path| (path, Access::Direct))
        .collect();
    files.extend(missed);
    files.sort();
    files.dedup_by(|a, b| a.0 == b.0);
    files
}

fn walker(folder: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(folder);
    builder.hidden(false).ignore(false).filter_entry(|entry| {
        let name = entry.file_name().to_str().unwrap_or_default();
        let is_environment = || name.contains("env") && entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0 || !(NOT_SOURCE.contains(&name) || is_environment())
    });
    // Without git, a project's own .gitignore still says what is built, but none above it does.
    let in_git = folder.ancestors().any(|dir| dir.join(".git").exists());
    builder.require_git(in_git).parents(in_git);
    builder
}

fn walk(root: &Path) -> Vec<Listed> {
    let files = Mutex::new(Vec::new());
    walker(root).build_parallel().run(|| {
        Box::new(|entry| {
            let found = match entry {
                Ok(entry) => listed(root, &entry),
                Err(error) => closed_folder(root, &error).into_iter().collect(),
            };
            files.lock().expect("no walker panics").extend(found);
            WalkState::Continue
        })
    });
    files.into_inner().expect("no walker panics")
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

fn listed(root: &Path, entry: &DirEntry) -> Vec<Listed> {
    match entry.file_type() {
        Some(kind) if kind.is_file() => vec![relative(root, entry.path(), Access::Direct)],
        Some(kind) if kind.is_symlink() => behind_link(root, entry.path()),
        _ => Vec::new(),
    }
}

/// A link within the repository adds nothing: its target is listed under its own name.
fn behind_link(root: &Path, link: &Path) -> Vec<Listed> {
    if link.canonicalize().map_or(true, |to| to.starts_with(root)) {
        return Vec::new();
    }
    let entries = walker(link).build().flatten();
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
