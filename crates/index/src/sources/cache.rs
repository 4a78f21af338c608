//! What is kept between requests, so that only a file that changed is read, searched and lowered
//! again.

use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::content::Content;
use super::listing::{self, Listed, Scope};
use super::search::Verdicts;
use super::slot::{Entry, Slot};
use super::unlisted::Unlisted;
use super::watcher::Watcher;
use super::{File, Origin, locked, on_workers};
use crate::Registry;

/// It serves one root, with one list of languages.
#[derive(Default)]
pub struct FactCache {
    tree: Mutex<Tree>,
    /// Lets an overlay's file serve again when its plan is repeated or written. An entry serves
    /// only the very text that it was made from.
    files: Mutex<FxHashMap<String, Arc<File>>>,
    pub(super) verdicts: Verdicts,
}

#[derive(Default)]
struct Tree {
    root: PathBuf,
    /// Sorted by path.
    entries: Arc<Vec<Entry>>,
    unlisted: Unlisted,
    next_serial: u32,
    was_asked_to_watch: bool,
    watcher: Option<Watcher>,
}

impl FactCache {
    /// From the next listing on, has the system report changes, so that no other file is looked at.
    /// Where it can't, every file's stamp is checked as before. `git_folder` is that of a linked
    /// worktree around the root.
    pub fn watch(&self, git_folder: Option<&Path>) {
        let mut tree = locked(&self.tree);
        if !std::mem::replace(&mut tree.was_asked_to_watch, true) {
            tree.watcher = Watcher::new(git_folder);
        }
    }

    /// Has the next listing look at every file, whatever the system has reported.
    pub fn look_again(&self) {
        if let Some(watcher) = &mut locked(&self.tree).watcher {
            watcher.distrust();
        }
    }

    /// The files under `root` as they are now.
    pub(super) fn entries(
        &self,
        root: &Path,
        languages: Registry,
        tracked: impl FnOnce() -> Vec<String> + Send,
    ) -> Arc<Vec<Entry>> {
        let tree = &mut *locked(&self.tree);
        if tree.root != root {
            (tree.root, tree.entries) = (root.to_owned(), Arc::default());
            tree.watcher.iter_mut().for_each(Watcher::distrust);
        }
        let (scope, listed) = match &mut tree.watcher {
            Some(watcher) => watcher.list_changed(root, languages, &tree.entries, tracked),
            None => (Scope::Everything, listing::list(root, languages, tracked)),
        };
        tree.watcher.take_if(|watcher| watcher.has_failed());
        tree.unlisted.invalidate(&scope);
        tree.replace(&scope, listed);
        let exists = |path: &str| position(&tree.entries, path).is_some();
        locked(&self.files).retain(|path, _| path.starts_with('<') || exists(path));
        tree.entries.clone()
    }

    /// What the last listing left out of the folders that hold code.
    pub(super) fn unlisted(&self, languages: Registry) -> Vec<(String, FileType)> {
        let tree = &mut *locked(&self.tree);
        let all = tree
            .unlisted
            .refreshed(&tree.root, &tree.entries, languages);
        all.iter()
            .map(|(path, &kind)| (path.clone(), kind))
            .collect()
    }

    pub(super) fn forget(&self, path: &str) {
        locked(&self.files).remove(path);
    }

    pub(super) fn get_or_lower(
        &self,
        path: &str,
        content: &Content,
        lower: impl FnOnce() -> File,
    ) -> Arc<File> {
        if content.problem.is_some() {
            return Arc::new(lower());
        }
        let cached = locked(&self.files).get(path).cloned();
        cached
            .filter(|file| file.text == content.text)
            .unwrap_or_else(|| {
                let file = Arc::new(lower());
                locked(&self.files).insert(path.to_owned(), file.clone());
                file
            })
    }
}

pub fn position(entries: &[Entry], path: &str) -> Option<usize> {
    let found = entries.binary_search_by(|entry| entry.slot.path.as_str().cmp(path));
    found.ok()
}

/// Where the files at any depth under `folder` are. The root is "".
pub fn under(entries: &[Entry], folder: &str) -> std::ops::Range<usize> {
    let prefix = match folder {
        "" => String::new(),
        _ => format!("{folder}/"),
    };
    let start = entries.partition_point(|entry| entry.slot.path < prefix);
    start..start + entries[start..].partition_point(|entry| entry.slot.path.starts_with(&prefix))
}

pub fn insert(entries: &mut Vec<Entry>, new: Vec<Entry>) {
    const FEW: usize = 32;
    if new.len() > FEW {
        entries.extend(new);
        return entries.sort_by(|a, b| a.slot.path.cmp(&b.slot.path));
    }
    for entry in new {
        let at = entries.partition_point(|other| other.slot.path < entry.slot.path);
        entries.insert(at, entry);
    }
}

impl Tree {
    /// Makes `listed` the files within `scope`. One that is as it was keeps its slot.
    fn replace(&mut self, scope: &Scope, listed: Vec<Listed>) {
        let unchanged = |(path, access): &Listed| {
            let old = &self.entries[position(&self.entries, path)?];
            (old.slot.access == *access && old.slot.is_current(&self.root)).then(|| old.clone())
        };
        let kept: Vec<_> = match self.entries.is_empty() || listed.len() < 2 {
            true => listed.iter().map(unchanged).collect(),
            false => on_workers(|| listed.par_iter().map(unchanged).collect()),
        };
        let new = listed.into_iter().zip(kept).map(|((path, access), kept)| {
            kept.unwrap_or_else(|| {
                let serial = self.next_serial.checked_add(1);
                self.next_serial = serial.unwrap_or(u32::MAX);
                let slot = Arc::new(Slot::new(path, access, Origin::Repository));
                Entry { serial, slot }
            })
        });
        let new: Vec<_> = new.collect();
        match scope {
            Scope::Everything => self.entries = Arc::new(new),
            Scope::Within(paths) if paths.is_empty() => {}
            Scope::Within(paths) => {
                let entries = Arc::make_mut(&mut self.entries);
                for path in paths {
                    entries.drain(under(entries, path));
                    position(entries, path).map(|at| entries.remove(at));
                }
                insert(entries, new);
            }
        }
    }
}
