//! The state of the files that a server reads, so that a warm server is never a stale one.

use crate::catalog;
use recut_index::Descriptor;
use recut_index::fits_any;
use recut_languages::ALL;
use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use recut_model::MAX_FILE_BYTES;

use recut_platform::Stamp;

/// Two writes within one tick of the file system's clock can leave the same stamp, so a file
/// younger than the coarsest tick is compared by content too.
const TICK_SECONDS: i64 = 2;

pub struct Snapshot {
    files: HashMap<PathBuf, Entry>,
}

struct Entry {
    stamp: Stamp,
    young_content: Option<u64>,
}

impl Snapshot {
    pub fn take(root: &Path, language: &Descriptor) -> Self {
        let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64);
        let mut files = HashMap::new();
        for path in watched(root, language) {
            let Ok(file) = path.metadata() else { continue };
            let stamp = Stamp::of(&file);
            let young = now - stamp.changed_seconds <= TICK_SECONDS;
            let readable = file.is_file() && file.len() <= MAX_FILE_BYTES;
            let young_content = (young && readable).then(|| content(&path));
            files.insert(
                path,
                Entry {
                    stamp,
                    young_content,
                },
            );
        }
        Self { files }
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.files.keys().map(PathBuf::as_path).collect()
    }

    /// The files that were edited since `earlier`, or `None` if some came or went.
    pub fn edited_since(&self, earlier: &Self) -> Option<Vec<&Path>> {
        let mut edited = Vec::new();
        for (path, now) in &self.files {
            let then = earlier.files.get(path)?;
            let rewritten = |old| old != now.young_content.unwrap_or_else(|| content(path));
            if now.stamp != then.stamp || then.young_content.is_some_and(rewritten) {
                edited.push(path.as_path());
            }
        }
        (self.files.len() == earlier.files.len()).then_some(edited)
    }
}

fn content(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    fs::read(path).ok().hash(&mut hasher);
    hasher.finish()
}

fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Ignored files count too, since servers read generated code. Installed packages are too many to
/// visit, so their folders stand for them: installing one changes those.
fn watched(root: &Path, language: &Descriptor) -> Vec<PathBuf> {
    let mut watched = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in children(&folder) {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if catalog::is_source(language, &path) || fits_any(language.tools.settings, &name) {
                    watched.push(path);
                }
            } else if ALL.lists(|it| it.project.package_folder, &name) {
                let packages = children(&path).map(|package| package.path());
                watched.extend(packages.filter(|package| !package.ends_with(".cache")));
            } else if ALL.is_environment(&path) {
                for version in children(&path.join("lib")) {
                    let installed = ALL.words(|it| it.project.installed);
                    watched.extend(installed.map(|it| version.path().join(it)));
                }
            } else if !path.ends_with(".git") && !path.join("CACHEDIR.TAG").exists() {
                folders.push(path);
            }
        }
    }
    watched
}
