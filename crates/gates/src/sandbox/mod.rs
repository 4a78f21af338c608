//! A copy of the tree in the user's cache, where commands run and any version of a file can be laid.
//!
//! It keeps its path from run to run, so that build caches stay warm, and so that both sides of a
//! change run under the same conditions.

mod history;
mod layout;
mod sync;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use recut_index::Sources;
use recut_model::{Refusal, Status, sha256};
use recut_toolchain::{Blob, BlobKind, Host, tracked_files};
use recut_worktree::Worktree;

use crate::change::kind_of;
use layout::Layout;

/// Raised when the folder's contents change meaning.
const FORMAT: &str = "gates-v1";
const UNUSED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// How many runs on one repository can be under way at once.
const COPIES: usize = 16;

pub struct Sandbox {
    worktree: Worktree,
    folder: PathBuf,
    /// The copy of the root.
    root: PathBuf,
    /// The files that git doesn't ignore, relative to the top and sorted.
    listed: Vec<String>,
    pub(crate) host: Host,
    _lock: File,
}

pub(crate) fn sources(root: &Path) -> Sources {
    Sources::open(root, &[], Arc::default(), || tracked_files(root))
}

impl Sandbox {
    /// Nothing is copied until [`lay`](Self::lay).
    pub fn open(root: &Path) -> Result<Self, Refusal> {
        let worktree = Worktree::open(root)?;
        let host = Host::new(root, true);
        let Some(cache) = host.cache().map(|cache| cache.join(FORMAT)) else {
            let reason = "there is no cache folder to run the gates in";
            let next = "Set HOME or XDG_CACHE_HOME.";
            return Err(Refusal::new(Status::Blocked, reason, next));
        };
        let (folder, lock) = claim(&cache, worktree.top()).map_err(|it| unusable(&cache, &it))?;
        remove_unused(&cache);
        let sources = sources(worktree.top());
        let listed = sources.ids().map(|id| sources.path(id).to_owned());
        let mut sandbox = Self {
            listed: listed.collect(),
            root: PathBuf::new(),
            worktree,
            folder,
            host,
            _lock: lock,
        };
        sandbox.root = (sandbox.top().join(sandbox.worktree.prefix()).components()).collect();
        Ok(sandbox)
    }

    /// The copy of the root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The user's own root.
    pub fn origin(&self) -> &Path {
        self.worktree.root()
    }

    /// Named as the user's is, since tools take a project's name from its folder.
    fn top(&self) -> PathBuf {
        let name = self.worktree.top().file_name();
        (self.folder.join("tree")).join(name.unwrap_or("root".as_ref()))
    }

    /// A folder outside the copy that outlives the run, for a build cache.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// An empty folder outside the copy. Asking again empties it.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        let scratch = self.folder.join("scratch");
        sync::remove(&scratch)?;
        fs::create_dir(&scratch).map(|()| scratch)
    }

    /// Removes `path`, unless a link takes it out of the copy.
    pub(crate) fn discard(&self, path: &Path) {
        let folder = path.parent().and_then(|it| it.canonicalize().ok());
        if folder.is_some_and(|it| it.starts_with(&self.root)) {
            let _ = sync::remove(path);
        }
    }

    /// Makes the copy what the tree is, but with these texts at these paths.
    pub fn lay(&self, texts: &[(&str, &str)]) -> Result<(), Refusal> {
        let blob = |&(path, text): &(&str, &str)| {
            let (bytes, kind) = (text.into(), kind_of(&self.origin().join(path)));
            Some(Blob { bytes, kind })
        };
        let blobs: Vec<_> = texts.iter().map(blob).collect();
        let paths = texts.iter().map(|&(path, _)| path);
        self.lay_blobs(paths.zip(&blobs)).map(drop)
    }

    /// `None` takes a file away. Gives the files under the root that git wouldn't ignore, sorted.
    pub(crate) fn lay_blobs<'a>(
        &self,
        blobs: impl Iterator<Item = (&'a str, &'a Option<Blob>)>,
    ) -> Result<Vec<String>, Refusal> {
        let (top, prefix) = (self.top(), Path::new(self.worktree.prefix()));
        let mut layout = Layout::of(self.worktree.top(), &top, &self.folder, &self.listed);
        let listed = self.listed.iter().map(Path::new);
        let listed = listed.filter_map(|path| path.strip_prefix(prefix).ok()?.to_str());
        let mut files: Vec<_> = listed.map(str::to_owned).collect();
        for (path, blob) in blobs {
            layout.put(&prefix.join(path), blob.as_ref());
            if blob.as_ref().is_some_and(|it| it.kind != BlobKind::Link) {
                files.push(path.to_owned());
            }
        }
        sync::sync(&layout, &top).map_err(|error| unusable(&self.folder, &error))?;
        history::share(&self.host, self.worktree.top(), &top);
        files.sort();
        files.dedup();
        files.retain(|path| self.root.join(path).is_file());
        Ok(files)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Traces and plans can hold secrets.
        let _ = sync::remove(&self.folder.join("scratch"));
        let _ = self._lock.unlock();
    }
}

fn unusable(folder: &Path, error: &io::Error) -> Refusal {
    Refusal::new(
        Status::Blocked,
        format!("the tree can't be copied to {}: {error}", folder.display()),
        "Check the free space and the permissions there, or set XDG_CACHE_HOME.",
    )
}

/// The first copy of `top` that no other process is using.
fn claim(cache: &Path, top: &Path) -> io::Result<(PathBuf, File)> {
    let key = sha256(top.as_os_str().as_encoded_bytes());
    fs::create_dir_all(cache)?;
    recut_toolchain::set_private(cache)?;
    for copy in 0..COPIES {
        let folder = cache.join(format!("{}-{copy}", &key[..16]));
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("lock"))?;
        if lock.try_lock().is_ok() {
            lock.set_modified(SystemTime::now())?;
            return Ok((folder.canonicalize()?, lock));
        }
    }
    Err(io::Error::other("every copy is in use by another run"))
}

fn remove_unused(cache: &Path) {
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let Ok(lock) = File::open(entry.path().join("lock")) else {
            continue;
        };
        let used = lock.metadata().and_then(|it| it.modified());
        let is_old = used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > UNUSED_FOR));
        if is_old && lock.try_lock().is_ok() {
            let _ = sync::remove(&entry.path());
        }
    }
}
