//! The files of one side of the change, as they are in the sandbox.

use std::fs;
use std::path::{Path, PathBuf};

pub use recut_index::paths::{ancestors, file_name, folder as parent};

use crate::Sandbox;
use crate::settings::Settings;

/// Paths are relative to the root.
pub struct Tree<'a> {
    pub sandbox: &'a Sandbox,
    pub settings: &'a Settings,
    /// Sorted.
    pub files: Vec<String>,
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => format!("{folder}/{name}"),
    }
}

/// `path` as seen from `folder`, if it is in there.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    Path::new(path).strip_prefix(folder).ok()?.to_str()
}

/// `path` without its `.` and `..`.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|it| *it != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `folder` and those that hold it, innermost first.
pub fn enclosing(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| parent(it)))
}

impl Tree<'_> {
    pub fn path(&self, path: &str) -> PathBuf {
        self.sandbox.root().join(path).components().collect()
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.path(&join(folder, name)).is_file()
    }

    /// Whether it is in the copy, and git doesn't ignore it.
    pub fn lists(&self, path: &str) -> bool {
        self.files
            .binary_search_by(|it| it.as_str().cmp(path))
            .is_ok()
    }

    /// Empty if it can't be read.
    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    pub fn read_in(&self, folder: &str, name: &str) -> String {
        self.read(&join(folder, name))
    }

    /// The files with one of these names, in any folder.
    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = &str> {
        self.under("").filter(|it| names.contains(&file_name(it)))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        self.under(folder).next().is_some()
    }

    pub fn under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = join(folder, "");
        let first = self.files.partition_point(|file| *file < start);
        let files = self.files[first..].iter().map(String::as_str);
        files.take_while(move |file| file.starts_with(&start))
    }

    /// The nearest folder above `path` that holds one of `manifests`.
    pub fn owner<'p>(&self, path: &'p str, manifests: &[&str]) -> Option<&'p str> {
        ancestors(path).find(|folder| manifests.iter().any(|name| self.has(folder, name)))
    }

    /// A path that a tool printed, if it is in the copy. A relative one starts from `folder`.
    pub fn relative(&self, folder: &str, path: &str) -> Option<String> {
        let inside = match Path::new(path).is_absolute() {
            true => normalize(
                Path::new(path)
                    .strip_prefix(self.sandbox.root())
                    .ok()?
                    .to_str()?,
            ),
            false => normalize(&join(folder, path)),
        };
        (!inside.starts_with("..")).then_some(inside)
    }
}
