//! Narrows a new listing down to what has changed since the last one.
//!
//! The system reports changes in the folders that were walked. What else a listing depends on is
//! checked each time: git's index, ignore rules from outside those folders, links, and files that
//! git holds despite a rule.

use crate::Registry;
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use recut_platform::{Stamp, Watch};

use super::listing::{self, Access, Listed, Scope, Seen};
use super::locked;
use super::slot::Entry;

/// With more changed paths than this, listing everything is as quick.
const MAX_PATHS: usize = 512;

/// Entries that decide what else in their folder is listed.
const DECISIVE: [&str; 2] = [".git", ".gitignore"];

/// Files with their stamps. One that is missing has none.
#[derive(Default, PartialEq)]
struct Stamps(Vec<(PathBuf, Option<Stamp>)>);

impl Stamps {
    fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = path.metadata().ok().map(|it| Stamp::of(&it));
            (path, stamp)
        };
        Self(paths.into_iter().map(stamped).collect())
    }

    fn are_current(&self) -> bool {
        *self == Self::of(self.0.iter().map(|(path, _)| path.clone()))
    }
}

/// What the walk's threads fill in.
struct Walked {
    watch: Watch,
    has_failed: bool,
    /// The rules of the repositories in the tree.
    excludes: Stamps,
    /// Paths whose changes no event reports.
    unwatched: Vec<PathBuf>,
}

impl Walked {
    fn note(&mut self, path: &Path, seen: Seen) {
        match seen {
            Seen::Folder => match self.watch.add(path).map_err(|error| error.kind()) {
                Ok(()) => {}
                // Its parent reports when that changes.
                Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(ErrorKind::PermissionDenied) => self.unwatched.push(path.to_owned()),
                Err(_) => self.has_failed = true,
            },
            Seen::Link => self.unwatched.push(path.to_owned()),
            Seen::Git => (self.excludes.0).extend(Stamps::of([path.join("info/exclude")]).0),
        }
    }
}

pub struct Watcher {
    walked: Arc<Mutex<Walked>>,
    git_folder: Option<PathBuf>,
    is_trusted: bool,
    root: Option<Stamp>,
    outer_rules: Stamps,
    indexes: Stamps,
    tracked: BTreeSet<String>,
}

impl Watcher {
    pub fn new(git_folder: Option<&Path>) -> Option<Self> {
        let walked = Walked {
            watch: Watch::new().ok()?,
            has_failed: false,
            excludes: Stamps::default(),
            unwatched: Vec::new(),
        };
        Some(Self {
            walked: Arc::new(Mutex::new(walked)),
            git_folder: git_folder.map(Path::to_owned),
            is_trusted: false,
            root: None,
            outer_rules: Stamps::default(),
            indexes: Stamps::default(),
            tracked: BTreeSet::new(),
        })
    }

    pub fn distrust(&mut self) {
        self.is_trusted = false;
    }

    /// Whether some folder couldn't be watched, so that no later listing may rely on this.
    pub fn has_failed(&self) -> bool {
        locked(&self.walked).has_failed
    }

    /// Where `entries` may be out of date, and the files that are there now.
    pub fn list_changed(
        &mut self,
        root: &Path,
        languages: Registry,
        entries: &[Entry],
        tracked: impl FnOnce() -> Vec<String>,
    ) -> (Scope, Vec<Listed>) {
        // Each check comes before the reading that it vouches for, so no change falls between.
        let was_trusted = std::mem::take(&mut self.is_trusted);
        let are_rules_same = self.are_rules_same(root);
        let reported = self.reported(root, languages, entries);
        let retracked = self.retracked(root, was_trusted, tracked);
        let scope = match reported.filter(|_| was_trusted && are_rules_same) {
            Some(reported) => scope_of(reported.into_iter().chain(retracked)),
            None => Scope::Everything,
        };
        if scope == Scope::Everything {
            locked(&self.walked).excludes = Stamps::default();
        }
        let walked = self.walked.clone();
        let observe = move |path: &Path, seen| locked(&walked).note(path, seen);
        let mut listed = listing::walk(root, languages, &scope, Some(Arc::new(observe)));
        let missed = listing::add_tracked(root, languages, &mut listed, scope.among(&self.tracked));
        let missed = missed.into_iter().map(|path| root.join(path));
        locked(&self.walked).unwatched.extend(missed);
        for (path, _) in listed.iter().filter(|(_, it)| *it == Access::Direct) {
            locked(&self.walked).watch.add_file(&root.join(path));
        }
        self.is_trusted = listed.iter().all(|(_, access)| *access != Access::Closed);
        // A file may stand where a path in the scope has a folder.
        listed.retain(|(path, _)| scope.covers(path));
        (scope, listed)
    }

    fn git_folders(&self, root: &Path) -> Vec<PathBuf> {
        let around = root.ancestors().map(|folder| folder.join(".git"));
        around.chain(self.git_folder.clone()).collect()
    }

    /// Whether the root is the same folder, under the same ignore rules from outside it.
    fn are_rules_same(&mut self, root: &Path) -> bool {
        let above = root.ancestors().skip(1).map(|it| it.join(".gitignore"));
        // A linked worktree's git folder is `worktrees/NAME` in the one that has the rules.
        let shared = self.git_folder.iter().map(|folder| folder.join("../.."));
        let git_folders = self.git_folders(root).into_iter().chain(shared);
        let rules = Stamps::of(
            above
                .chain(git_folders.map(|folder| folder.join("info/exclude")))
                .chain(ignore::gitignore::gitconfig_excludes_path()),
        );
        let folder = root.metadata().ok().map(|it| Stamp::of(&it).identity());
        let is_same = (&rules, folder) == (&self.outer_rules, self.root);
        (self.outer_rules, self.root) = (rules, folder);
        is_same && locked(&self.walked).excludes.are_current()
    }

    /// The paths that have changed, or may have. `None` where that isn't known.
    fn reported(&self, root: &Path, languages: Registry, entries: &[Entry]) -> Option<Vec<String>> {
        let mut walked = locked(&self.walked);
        let (changes, unwatched) = (
            walked.watch.changes(),
            std::mem::take(&mut walked.unwatched),
        );
        let relative = |path: PathBuf| {
            let markers = languages.words(|it| it.project.environment_marker);
            let is_decisive = markers.chain(DECISIVE).any(|name| path.ends_with(name));
            let path = if is_decisive { path.parent()? } else { &path };
            Some(path.strip_prefix(root).ok()?.to_str()?.to_owned())
        };
        let slots = entries.iter().map(|entry| &entry.slot);
        let unseen = slots.filter(|slot| slot.may_change_unseen());
        let paths = changes?.into_iter().chain(unwatched).map(relative);
        paths
            .chain(unseen.map(|slot| Some(slot.path.clone())))
            .collect()
    }

    /// The paths that have entered or left git's index.
    fn retracked(
        &mut self,
        root: &Path,
        was_trusted: bool,
        tracked: impl FnOnce() -> Vec<String>,
    ) -> Vec<String> {
        let indexes = Stamps::of(self.git_folders(root).iter().map(|it| it.join("index")));
        if was_trusted && indexes == self.indexes {
            return Vec::new();
        }
        self.indexes = indexes;
        let before = std::mem::replace(&mut self.tracked, tracked().into_iter().collect());
        let differing = before.symmetric_difference(&self.tracked);
        differing.take(MAX_PATHS + 1).cloned().collect()
    }
}

fn scope_of(paths: impl Iterator<Item = String>) -> Scope {
    let paths: BTreeSet<_> = paths.collect();
    match paths.len() > MAX_PATHS || paths.contains("") {
        true => Scope::Everything,
        false => Scope::Within(paths),
    }
}
