//! What the copy should hold. Tests need ignored files too, such as generated code and installed
//! packages. They are copied, never linked, so that nothing written in the copy reaches the user's.
//!
//! The copy repeats each file's whole path under a base folder: `/home/a/shop` is at
//! `BASE/home/a/shop`. So a relative path such as `../lib` leads to the copy of what it led to.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use recut_toolchain::{Blob, BlobKind, is_executable};

use crate::stacks::installed::{
    holds_own_path, is_installed, is_linked_package, is_rebuilt, is_tool_cache, path_dependencies,
};

/// A file counts for at least this much, which bounds their number along with their size.
const LEAST_BYTES: u64 = 16 << 10;

#[derive(Clone)]
pub enum Entry<'a> {
    Folder,
    /// Dated by its copying, so that no build takes an old product for a fresh one.
    Source,
    /// Keeps its date, and its paths into the user's tree are made to lead into the copy.
    Ignored,
    /// Keeps its date and its bytes: most of an installed package.
    Installed,
    Given(&'a Blob),
    Link(PathBuf),
}

#[derive(Clone)]
pub struct Layout<'a> {
    pub base: PathBuf,
    /// The tree, then the folders and files elsewhere that it leads to.
    pub roots: Vec<PathBuf>,
    /// By the original's whole path, so a folder comes before what it holds.
    pub entries: BTreeMap<PathBuf, Entry<'a>>,
    /// What was too large to copy.
    pub left_out: Vec<PathBuf>,
}

/// The files and links at or under `path`, outside the folders that `skips`. It follows no link.
pub fn walk(
    path: &Path,
    skips: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let mut queue = vec![path.to_owned()];
    std::iter::from_fn(move || {
        loop {
            let next = queue.pop()?;
            match next.symlink_metadata() {
                Ok(about) if !about.is_dir() => return Some((next, about)),
                Ok(_) if !skips(&next) => queue.extend(children(&next).map(|it| it.path())),
                _ => {}
            }
        }
    })
}

/// What kind of place a walk is in.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Listed,
    Ignored,
    Installed,
}

struct Walk<'w> {
    layout: Layout<'static>,
    /// The files that git doesn't ignore, and their folders.
    listed: HashSet<&'w Path>,
    /// Holds the copies, and may be in the tree.
    cache: &'w Path,
    /// Ignored or outside, so copied only if there is room.
    optional: Vec<PathBuf>,
}

pub fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

impl<'a> Layout<'a> {
    /// `listed` are whole paths. Other files are copied, the smallest first, until `room` is used up.
    pub fn of(top: &Path, base: &Path, cache: &Path, listed: &[PathBuf], mut room: u64) -> Self {
        let mut walk = Walk {
            layout: Layout {
                base: base.to_owned(),
                roots: vec![top.to_owned()],
                entries: BTreeMap::new(),
                left_out: Vec::new(),
            },
            listed: listed.iter().flat_map(|it| it.ancestors()).collect(),
            cache,
            optional: Vec::new(),
        };
        match listed.is_empty() && is_installed(top) {
            true => walk.add(top, Zone::Installed),
            false => walk.add(top, Zone::Listed),
        }
        while !walk.optional.is_empty() {
            let optional = std::mem::take(&mut walk.optional).into_iter();
            let mut sized: Vec<_> = optional.map(|it| (size(&it, cache, room), it)).collect();
            sized.sort();
            sized.dedup();
            for (size, path) in sized {
                if size > room || top.starts_with(&path) {
                    walk.layout.left_out.push(path);
                } else if !walk.layout.covers(&path) || path.starts_with(top) {
                    room -= size;
                    (walk.layout.roots).extend((!path.starts_with(top)).then(|| path.clone()));
                    walk.add(&path, Zone::Ignored);
                }
            }
        }
        walk.layout
    }

    pub fn in_copy(&self, path: &Path) -> PathBuf {
        (self.base.components().chain(path.components().skip(1))).collect()
    }

    fn covers(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// A link that leads to the copy of its target.
    fn link(&self, target: &Path) -> Entry<'a> {
        Entry::Link(match target.is_relative() {
            true => target.to_owned(),
            false => self.in_copy(target),
        })
    }

    fn add_folders_above(&mut self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            self.entries.insert(folder.to_owned(), Entry::Folder);
        }
    }

    /// Every folder above a given file becomes a real one, so that nothing is written through a link.
    pub fn put(&mut self, root: &Path, path: &Path, blob: Option<&'a Blob>) {
        let is_plain = |part| matches!(part, Component::Normal(_));
        if !path.components().all(is_plain) {
            return;
        }
        let path = root.join(path);
        let was_folder = matches!(self.entries.get(&path), Some(Entry::Folder));
        let Some(blob) = blob else {
            if !was_folder {
                self.entries.remove(&path);
            }
            return;
        };
        if was_folder {
            self.entries.retain(|other, _| !other.starts_with(&path));
        }
        self.add_folders_above(&path);
        let entry = match blob.kind {
            BlobKind::Link => self.link(String::from_utf8_lossy(&blob.bytes).as_ref().as_ref()),
            _ => Entry::Given(blob),
        };
        self.entries.insert(path, entry);
    }
}

impl Walk<'_> {
    fn add(&mut self, start: &Path, zone: Zone) {
        self.layout.add_folders_above(start);
        let kind = start.symlink_metadata().map(|it| it.file_type());
        let mut queue = Vec::from_iter(kind.map(|kind| (start.to_owned(), kind, zone)));
        while let Some((path, kind, mut zone)) = queue.pop() {
            if path.ends_with(".git") || path == self.cache || is_tool_cache(&path) {
                continue;
            }
            let is_listed = self.listed.contains(&*path) || (path == start && zone == Zone::Listed);
            if kind.is_dir() && !is_listed && zone != Zone::Installed {
                if is_installed(&path) {
                    zone = Zone::Installed;
                } else if is_rebuilt(&path) {
                    continue;
                }
            }
            let entry = if kind.is_symlink() {
                self.link(&path, zone)
            } else if !kind.is_dir() && !kind.is_file() {
                continue;
            } else if zone == Zone::Listed && !is_listed {
                self.optional.push(path);
                continue;
            } else if kind.is_dir() {
                let inner =
                    children(&path).filter_map(|it| Some((it.path(), it.file_type().ok()?)));
                queue.extend(inner.map(|(path, kind)| (path, kind, zone)));
                Entry::Folder
            } else {
                self.file(&path, zone)
            };
            self.layout.entries.insert(path, entry);
        }
    }

    fn file(&mut self, path: &Path, zone: Zone) -> Entry<'static> {
        if zone != Zone::Installed {
            let is_elsewhere =
                |it: &PathBuf| !self.layout.covers(it) && !self.layout.roots[0].starts_with(it);
            (self.optional).extend(path_dependencies(path).into_iter().filter(is_elsewhere));
        }
        match zone {
            Zone::Listed => Entry::Source,
            Zone::Installed if !holds_own_path(path) => Entry::Installed,
            _ => Entry::Ignored,
        }
    }

    fn link(&mut self, path: &Path, zone: Zone) -> Entry<'static> {
        let target = fs::read_link(path).unwrap_or_default();
        let whole = resolved(path, &target);
        let Some(real) = (path.canonicalize().ok()).filter(|_| !self.layout.covers(&whole)) else {
            return self.layout.link(&target);
        };
        // A program or a package from a store works only beside its own libraries.

        let is_foreign =
            (zone == Zone::Installed && !is_linked_package(path, &real)) || is_executable(&real);
        if !self.layout.covers(&real) {
            if is_foreign || !(real.is_dir() || real.is_file()) {
                return Entry::Link(whole);
            }
            self.optional.push(real.clone());
        }
        self.layout.link(&real)
    }
}

/// Where `target` leads from the folder of `file`, with no regard to links.
pub fn resolved(file: &Path, target: &Path) -> PathBuf {
    let mut whole = file.with_file_name("");
    for part in target.components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole.components().collect()
}

/// What copying `path` would take of the room. Counting stops beyond `limit`.
fn size(path: &Path, cache: &Path, limit: u64) -> u64 {
    if is_installed(path) {
        return 0;
    }
    let skips =
        |it: &Path| it == cache || it.ends_with(".git") || is_rebuilt(it) && !is_installed(it);
    let (mut bytes, mut files) = (0, walk(path, skips));
    while let Some((_, about)) = files.next().filter(|_| bytes <= limit) {
        bytes += about.len().max(LEAST_BYTES);
    }
    bytes
}
