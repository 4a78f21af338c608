//! The folders that hold the copies: one for each run under way, kept afterwards while there is room.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use recut_model::sha256;
use recut_platform::{Janitor, set_private};
use recut_toolchain::Host;

use super::layout::{children, walk};
use super::sync::remove;
use crate::stacks::installed::{holds_packages, is_tool_cache};

/// Raised when a slot's contents change meaning.
const FORMAT: &str = "gates-v2";
const UNUSED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// How many runs on one repository can be under way at once.
const SLOTS: usize = 16;
pub const LIMIT_VARIABLE: &str = "RECUT_CACHE_MIB";
const DEFAULT_LIMIT_MIB: u64 = 8 << 10;

/// The parts of a slot that may hold secrets during a run.
pub const TREE: &str = "tree";
pub const ENVIRONMENTS: &str = "environments";
pub const SCRATCH: &str = "scratch";
/// Written once a run has cleaned up, so a slot without it was cut off.
const SIZE: &str = "size";

/// One run's folder.
pub struct Slot {
    pub folder: PathBuf,
    /// In bytes, for all the slots together.
    pub limit: u64,
    _janitor: Janitor,
    lock: File,
}

impl Slot {
    /// The first slot for `top` that no other run is using.
    pub fn claim(host: &Host, top: &Path) -> io::Result<Self> {
        let limit = host.variable(LIMIT_VARIABLE).map(str::parse::<u64>);
        let limit = limit.unwrap_or(Ok(DEFAULT_LIMIT_MIB));
        let limit =
            limit.map_err(|_| io::Error::other(format!("{LIMIT_VARIABLE} is no number")))?;
        let cache = host.copies()?.join(FORMAT);
        fs::create_dir_all(&cache)?;
        set_private(&cache)?;
        remove_other_formats(host);
        let key = sha256(top.as_os_str().as_encoded_bytes());
        for slot in 0..SLOTS {
            // Short, as the path of a socket or of a script's interpreter has a limit.
            let folder = cache.canonicalize()?.join(format!("{}-{slot}", &key[..8]));
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            if lock.try_lock().is_ok() {
                lock.set_modified(SystemTime::now())?;
                remove(&folder.join(SIZE))?;
                let exposed = [TREE, ENVIRONMENTS, SCRATCH].map(|it| folder.join(it));
                return Ok(Self {
                    _janitor: Janitor::hire(&exposed, lock.try_clone()?)?,
                    limit: limit.saturating_mul(1 << 20),
                    folder,
                    lock,
                });
            }
        }
        Err(io::Error::other("every copy is in use by another run"))
    }

    pub fn cache(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// Removes all that may be secret: what stays is installed packages, build caches, and the
    /// files that `is_public`. Then makes room.
    pub fn release(&self, is_public: &dyn Fn(&Path) -> bool) {
        let mut copies = [TREE, ENVIRONMENTS].iter().map(|it| self.folder.join(it));
        let cleaned = remove(&self.folder.join(SCRATCH)).and_then(|()| {
            copies.try_for_each(|it| prune(&it, is_public).or_else(|_| remove(&it)))
        });
        if cleaned.is_ok() {
            let size: u64 = walk(&self.folder, |_| false).map(|it| it.1.len()).sum();
            let _ = fs::write(self.folder.join(SIZE), size.to_string());
        }
        let _ = self.lock.unlock();
        evict(self.cache(), self.limit);
    }
}

fn prune(folder: &Path, is_public: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    for child in fs::read_dir(folder)? {
        let child = child?;
        let path = child.path();
        if holds_packages(folder) {
            // Packages are folders, and a file beside them is quickly copied again.
            if is_tool_cache(&path) || child.file_type()?.is_file() {
                remove(&path)?;
            }
        } else if child.file_type()?.is_dir() {
            prune(&path, is_public).or_else(|_| remove(&path))?;
            // Fails unless it is empty now.
            let _ = fs::remove_dir(path);
        } else if !is_public(&path) {
            remove(&path)?;
        }
    }
    Ok(())
}

/// Keeps the slots that were used last, as far as they fit.
fn evict(cache: &Path, mut room: u64) {
    let opened = children(cache).filter_map(|slot| {
        let lock = File::open(slot.path().join("lock")).ok()?;
        Some((lock.metadata().ok()?.modified().ok()?, slot.path(), lock))
    });
    let mut slots: Vec<_> = opened.collect();
    slots.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
    for (used, folder, lock) in slots {
        if lock.try_lock().is_err() {
            continue;
        }
        let size = fs::read_to_string(folder.join(SIZE)).ok();
        let left = size.and_then(|size| room.checked_sub(size.parse().ok()?));
        let is_old = used.elapsed().is_ok_and(|age| age > UNUSED_FOR);
        match left.filter(|_| !is_old) {
            Some(left) => room = left,
            // The lock stays for a while, as another run may have opened it this moment.
            None if !is_old => (children(&folder).filter(|it| it.file_name() != "lock"))
                .for_each(|it| _ = remove(&it.path())),
            None => _ = remove(&folder),
        }
        let _ = lock.unlock();
    }
}

/// Another release's copies count towards no limit, and may hold secrets.
fn remove_other_formats(host: &Host) {
    for folder in host.cache().iter().flat_map(|it| children(it)) {
        let name = folder.file_name();
        if name.as_encoded_bytes().starts_with(b"gates-") && name != FORMAT {
            evict(&folder.path(), 0);
        }
    }
}
