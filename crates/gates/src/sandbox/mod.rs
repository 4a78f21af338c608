//! A copy of the tree, where commands run and any version of a file can be checked out.
//!
//! It keeps its path from run to run, so that build caches stay warm, and so that both sides of a
//! change run under the same conditions.

mod cache;
mod history;
mod layout;
mod relocation;
mod sync;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recut_index::Sources;
use recut_model::{Refusal, Status, sha256};
use recut_toolchain::{Blob, BlobKind, Host, tracked_files};
use recut_worktree::Worktree;

use crate::change::kind_of;
use crate::stacks::installed;
pub(crate) use cache::LIMIT_VARIABLE;
use cache::Slot;
use layout::{Entry, Layout};
pub(crate) use layout::{children, resolved, walk};
use relocation::Relocation;

/// Of the cache's limit, one part in this many may go to a tree's ignored files.
const IGNORED_SHARE: u64 = 4;

pub struct Sandbox {
    worktree: Worktree,
    slot: Slot,
    /// Of the tree as it is.
    layout: Layout<'static>,
    relocation: Relocation,
    /// The copy of the root.
    root: PathBuf,
    /// The files that git doesn't ignore, relative to the root and sorted.
    listed: Vec<String>,
    /// The copies of the files in git's index, which are no secret.
    tracked: HashSet<PathBuf>,
    remembered: RefCell<HashMap<String, Option<PathBuf>>>,
    /// Its variables lead into the copy.
    pub(crate) host: Host,
}

pub(crate) fn sources(root: &Path) -> Sources {
    Sources::open(root, recut_languages::ALL, Arc::default(), || {
        tracked_files(root)
    })
}

impl Sandbox {
    /// Nothing is copied until [`check_out`](Self::check_out).
    pub fn open(root: &Path) -> Result<Self, Refusal> {
        let worktree = Worktree::open(root)?;
        let (host, top) = (Host::new(root, true), worktree.top());
        let slot = Slot::claim(&host, top).map_err(|error| unusable(&error))?;
        let tracked = tracked_files(top);
        let sources = Sources::open(top, recut_languages::ALL, Arc::default(), || {
            tracked.clone()
        });
        let listed: Vec<_> = sources.ids().map(|id| top.join(sources.path(id))).collect();
        let (base, room) = (slot.folder.join(cache::TREE), slot.limit / IGNORED_SHARE);
        let layout = Layout::of(top, &base, slot.cache(), &listed, room);
        let relocation = Relocation::of(&layout);
        let host = installed::confine(host.rewritten(|it| relocation.apply(it)), &slot.folder);
        let own = |path: &PathBuf| Some(path.strip_prefix(worktree.root()).ok()?.to_str()?.into());
        Ok(Self {
            root: layout.in_copy(worktree.root()),
            listed: listed.iter().filter_map(own).collect(),
            tracked: (tracked.iter().map(|it| layout.in_copy(&top.join(it)))).collect(),
            host,
            remembered: RefCell::default(),
            worktree,
            slot,
            layout,
            relocation,
        })
    }

    /// The copy of the root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The user's own root.
    pub fn origin(&self) -> &Path {
        self.worktree.root()
    }

    /// A folder outside the copy that outlives the run, for a build cache.
    pub fn cache_folder(&self, name: &str) -> PathBuf {
        self.slot.folder.join(name)
    }

    /// An empty folder outside the copy. Asking again empties it, and gives the same path.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        let scratch = self.slot.folder.join(cache::SCRATCH);
        sync::remove(&scratch)?;
        fs::create_dir(&scratch).map(|()| scratch)
    }

    /// Removes `path`, unless a link takes it out of the copy.
    pub(crate) fn discard(&self, path: &Path) {
        let folder = path.parent().and_then(|it| it.canonicalize().ok());
        if folder.is_some_and(|it| it.starts_with(&self.slot.folder)) {
            let _ = sync::remove(path);
        }
    }

    /// Whether `path`, which is relative to the root, is in git's index.
    pub(crate) fn is_tracked(&self, path: &str) -> bool {
        self.tracked.contains(&self.root.join(path))
    }

    /// The ignored files under the root that the copy has, but for most of the installed ones.
    pub(crate) fn ignored(&self) -> Vec<String> {
        let ignored = self
            .layout
            .entries
            .iter()
            .filter(|(_, it)| matches!(it, Entry::Ignored));
        let own = ignored.filter_map(|(path, _)| path.strip_prefix(self.origin()).ok()?.to_str());
        own.map(str::to_owned).collect()
    }

    /// What every path in the copy starts with, and the user's own lack.
    pub(crate) fn base(&self) -> &Path {
        &self.layout.base
    }

    /// The ignored and outside folders that were too large to copy, as the user would name them.
    pub(crate) fn left_out(&self) -> Vec<String> {
        let name =
            |it: &PathBuf| (it.strip_prefix(self.origin()).unwrap_or(it).display()).to_string();
        self.layout.left_out.iter().map(name).collect()
    }

    /// The copy of a path in the user's tree.
    pub(crate) fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        (path.starts_with(self.worktree.top())).then(|| self.layout.in_copy(path))
    }

    /// A path that is slow to `find`, and that doesn't change during a run.
    pub(crate) fn remembered(
        &self,
        key: &str,
        find: impl FnOnce() -> Option<PathBuf>,
    ) -> Option<PathBuf> {
        let known = self.remembered.borrow().get(key).cloned();
        let found = known.unwrap_or_else(find);
        self.remembered
            .borrow_mut()
            .insert(key.to_owned(), found.clone());
        found
    }

    /// The copy of a virtual environment, which is made now if the environment is outside the tree.
    pub(crate) fn copy_environment(&self, environment: &Path) -> io::Result<PathBuf> {
        let real = environment.canonicalize()?;
        if real.starts_with(&self.slot.folder) {
            return Ok(real);
        }
        if (self.layout.entries).contains_key(&real.join(installed::ENVIRONMENT)) {
            return Ok(self.layout.in_copy(&real));
        }
        let key = sha256(real.as_os_str().as_encoded_bytes());
        let base = self.slot.folder.join(cache::ENVIRONMENTS).join(&key[..8]);
        let layout = Layout::of(&real, &base, self.slot.cache(), &[], 0);
        let (mut relocation, copy) = (self.relocation.clone(), layout.in_copy(&real));
        relocation.add(&real, &copy);
        relocation.add(environment, &copy);
        sync::sync(&layout, &relocation).map(|()| copy)
    }

    /// Makes the copy what the tree is, but with these texts at these paths.
    pub fn check_out(&self, texts: &[(&str, &str)]) -> Result<(), Refusal> {
        let blob = |&(path, text): &(&str, &str)| {
            let (bytes, kind) = (text.into(), kind_of(&self.origin().join(path)));
            Some(Blob { bytes, kind })
        };
        let blobs: Vec<_> = texts.iter().map(blob).collect();
        let paths = texts.iter().map(|&(path, _)| path);
        self.check_out_blobs(paths.zip(&blobs)).map(drop)
    }

    /// `None` takes a file away. Gives the files under the root that git wouldn't ignore, sorted.
    pub(crate) fn check_out_blobs<'a>(
        &self,
        blobs: impl Iterator<Item = (&'a str, &'a Option<Blob>)>,
    ) -> Result<Vec<String>, Refusal> {
        let (mut layout, mut files) = (self.layout.clone(), self.listed.clone());
        for (path, blob) in blobs {
            layout.put(self.origin(), path.as_ref(), blob.as_ref());
            if blob.as_ref().is_some_and(|it| it.kind != BlobKind::Link) {
                files.push(path.to_owned());
            }
        }
        sync::sync(&layout, &self.relocation).map_err(|error| unusable(&error))?;
        let top = self.worktree.top();
        history::share(&self.host, top, &layout.in_copy(top));
        files.sort();
        files.dedup();
        files.retain(|path| self.root.join(path).is_file());
        Ok(files)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.slot.release(&|path| self.tracked.contains(path));
    }
}

/// Copies the installed packages in `folder` of the tree at `origin` to the same place in the
/// tree at `other`, where they then load that tree's code. Any other folder is passed over.
pub fn copy_packages(origin: &Path, folder: &Path, other: &Path) -> io::Result<()> {
    let from = origin.join(folder);
    if !installed::is_installed(&from) {
        return Ok(());
    }
    let mut relocation = Relocation::default();
    relocation.add(origin, other);
    for (path, entry) in Layout::of(&from, other, other, &[], 0).entries {
        let Ok(inner) = path.strip_prefix(origin) else {
            continue;
        };
        let entry = match (entry, fs::read_link(&path)) {
            (Entry::Link(_), Ok(target)) if path != from => {
                Entry::Link(relocation.apply(&target.to_string_lossy()).into())
            }
            (Entry::Link(_), _) => Entry::Link(path.canonicalize()?),
            (entry, _) => entry,
        };
        sync::place(&entry, &path, &other.join(inner), &relocation)?;
    }
    Ok(())
}

fn unusable(error: &io::Error) -> Refusal {
    Refusal::new(
        Status::Blocked,
        format!("the tree can't be copied for the gates: {error}"),
        "Check the free space and the permissions, or set XDG_CACHE_HOME to another folder.",
    )
}
