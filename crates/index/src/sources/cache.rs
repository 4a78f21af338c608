//! What is kept between requests, so that only a file that changed is read and lowered again.

use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use recut_platform::Stamp;
use rustc_hash::FxHashMap;

use super::content::Content;
use super::file::File;

/// A file this fresh could change again within its clock's tick, so its stamp proves nothing.
const SETTLING_TIME: Duration = Duration::from_secs(3);

fn settled_stamp(metadata: &Metadata) -> Option<Stamp> {
    let stamp = Stamp::of(metadata);
    let seconds = Duration::from_secs(stamp.changed_seconds.try_into().ok()?);
    let age = SystemTime::UNIX_EPOCH
        .checked_add(seconds)?
        .elapsed()
        .ok()?;
    (age > SETTLING_TIME).then_some(stamp)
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
        let stamp = || settled_stamp(&absolute.metadata().ok()?);
        let cached = locked(&self.contents).get(path).cloned();
        if let Some((_, content)) = cached.filter(|(known, _)| stamp() == Some(*known)) {
            return content;
        }
        let (content, metadata) = Content::read(&absolute, is_source);
        if let Some(stamp) = metadata.as_ref().and_then(settled_stamp) {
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
