//! What is kept between requests, so that only a file that changed is read and lowered again.

use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::content::Content;
use super::file::File;

/// A file this fresh could change again within its clock's tick, so its stamp proves nothing.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Changes whenever a file's content does.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Option<Self> {
        let changed = last_change(metadata)?;
        let is_settled = changed.elapsed().is_ok_and(|age| age > SETTLING_TIME);
        is_settled.then_some(Self {
            size: metadata.len(),
            changed,
        })
    }
}

/// Unlike the modification time, the status-change time can't be set back by a tool.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let age = Duration::new(
        metadata.ctime().try_into().ok()?,
        metadata.ctime_nsec().try_into().ok()?,
    );
    SystemTime::UNIX_EPOCH.checked_add(age)
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

#[derive(Default)]
pub struct FactCache {
    contents: Mutex<FxHashMap<String, (Stamp, Content)>>,
    /// An entry serves only the very text that it was made from.
    files: Mutex<FxHashMap<String, Arc<File>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poison| poison.into_inner())
}

impl FactCache {
    pub(super) fn read(&self, root: &Path, path: &str, is_source: bool) -> Content {
        let absolute = root.join(path);
        let stamp = || Stamp::of(&absolute.metadata().ok()?);
        let cached = locked(&self.contents).get(path).cloned();
        if let Some((_, content)) = cached.filter(|(known, _)| stamp() == Some(*known)) {
            return content;
        }
        let (content, metadata) = Content::read(&absolute, is_source);
        if let Some(stamp) = metadata.as_ref().and_then(Stamp::of) {
            locked(&self.contents).insert(path.to_owned(), (stamp, content.clone()));
        }
        content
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

    /// Drops what is held of files that are gone.
    pub(super) fn retain(&self, exists: impl Fn(&str) -> bool) {
        locked(&self.contents).retain(|path, _| exists(path));
        locked(&self.files).retain(|path, _| exists(path) || path.starts_with('<'));
    }
}
