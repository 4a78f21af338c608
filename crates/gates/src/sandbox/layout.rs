//! What the copy should hold. Tests need ignored files too, such as generated code and installed
//! packages, so those are copied where they are small and linked where they are not.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use recut_toolchain::{Blob, BlobKind};

/// An ignored folder beyond either limit is linked.
const MAX_IGNORED_FILES: usize = 20_000;
const MAX_IGNORED_BYTES: u64 = 256 << 20;

/// Ignored folders that tools make again, and that hold the original's paths.
const REBUILT: [&str; 6] = ["__pycache__", ".gradle", ".nox", ".tox", "obj", "target"];

pub enum Entry<'a> {
    Folder,
    /// A listed file is dated by its copying and an ignored one keeps its date, so that no build
    /// takes an old product for a fresh one.
    Copy {
        from: PathBuf,
        keeps_date: bool,
    },
    Given(&'a Blob),
    Link(PathBuf),
}

pub struct Layout<'a> {
    origin: PathBuf,
    copy: PathBuf,
    /// By path from the top, so a folder comes before what it holds.
    pub entries: BTreeMap<PathBuf, Entry<'a>>,
}

fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

impl<'a> Layout<'a> {
    /// `sandbox` is left out, with the other copies beside it: the cache may be in the tree.
    pub fn of(origin: &Path, copy: &Path, sandbox: &Path, listed: &[String]) -> Self {
        let mut layout = Self {
            origin: origin.to_owned(),
            copy: copy.to_owned(),
            entries: BTreeMap::new(),
        };
        let listed = listed.iter().flat_map(|path| Path::new(path).ancestors());
        let listed: HashSet<_> = listed.collect();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for child in children(&origin.join(&folder)) {
                let (from, path) = (child.path(), folder.join(child.file_name()));
                let Ok(kind) = child.file_type() else {
                    continue;
                };
                let is_ignored = !listed.contains(&*path);
                let entry = if path.ends_with(".git") || Some(&*from) == sandbox.parent() {
                    continue;
                } else if kind.is_symlink() {
                    layout.link(&path, &fs::read_link(&from).unwrap_or_default())
                } else if kind.is_file() {
                    let keeps_date = is_ignored;
                    match is_ignored
                        && child
                            .metadata()
                            .is_ok_and(|it| it.len() > MAX_IGNORED_BYTES)
                    {
                        true => Entry::Link(from),
                        false => Entry::Copy { from, keeps_date },
                    }
                } else if !kind.is_dir() {
                    continue;
                } else if is_ignored && path.ends_with("node_modules") {
                    layout.link_packages(&path);
                    continue;
                } else if is_ignored && from.join("pyvenv.cfg").exists() {
                    Entry::Link(from)
                } else if is_ignored && is_rebuilt(&from) {
                    continue;
                } else if is_ignored && listed.contains(&*folder) && is_large(&from) {
                    Entry::Link(from)
                } else {
                    folders.push(path.clone());
                    Entry::Folder
                };
                layout.entries.insert(path, entry);
            }
        }
        layout
    }

    /// A link into the tree leads into the copy, and one out of the tree leads where it did.
    fn link(&self, path: &Path, target: &Path) -> Entry<'a> {
        let mut whole = self.origin.join(path);
        whole.pop();
        for part in target.components() {
            match part {
                Component::ParentDir => _ = whole.pop(),
                part => whole.push(part),
            }
        }
        Entry::Link(match whole.strip_prefix(&self.origin) {
            Ok(_) if target.is_relative() => target.to_owned(),
            Ok(inside) => self.copy.join(inside),
            Err(_) => whole,
        })
    }

    /// Links each package by itself, since a workspace's own packages must resolve to the copy.
    fn link_packages(&mut self, folder: &Path) {
        self.entries.insert(folder.to_owned(), Entry::Folder);
        for child in children(&self.origin.join(folder)) {
            let path = folder.join(child.file_name());
            let name = child.file_name().to_string_lossy().into_owned();
            let entry = match fs::read_link(child.path()) {
                Ok(target) => self.link(&path, &target),
                Err(_) if name.starts_with('@') || name == ".bin" => {
                    self.link_packages(&path);
                    continue;
                }
                Err(_) if name == ".cache" || name.starts_with(".vite") => continue,
                Err(_) => Entry::Link(child.path()),
            };
            self.entries.insert(path, entry);
        }
    }

    /// Every folder above a given file becomes a real one, so that nothing is written through a link.
    pub fn put(&mut self, path: &Path, blob: Option<&'a Blob>) {
        let is_plain = |part| matches!(part, Component::Normal(_));
        if !path.components().all(is_plain) {
            return;
        }
        let was_folder = matches!(self.entries.get(path), Some(Entry::Folder));
        let Some(blob) = blob else {
            if !was_folder {
                self.entries.remove(path);
            }
            return;
        };
        if was_folder {
            self.entries.retain(|other, _| !other.starts_with(path));
        }
        for folder in path.ancestors().skip(1).filter(|it| it.parent().is_some()) {
            self.entries.insert(folder.to_owned(), Entry::Folder);
        }
        let entry = match blob.kind {
            BlobKind::Link => {
                self.link(path, String::from_utf8_lossy(&blob.bytes).as_ref().as_ref())
            }
            BlobKind::Plain | BlobKind::Executable => Entry::Given(blob),
        };
        self.entries.insert(path.to_owned(), entry);
    }
}

fn is_rebuilt(folder: &Path) -> bool {
    REBUILT.iter().any(|name| folder.ends_with(name)) || folder.join("CACHEDIR.TAG").exists()
}

fn is_large(folder: &Path) -> bool {
    let (mut files, mut bytes, mut folders) = (0, 0, vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for child in children(&folder) {
            match child.metadata() {
                Ok(about) if about.is_dir() => folders.push(child.path()),
                about => bytes += about.map_or(0, |it| it.len()),
            }
            files += 1;
            if files > MAX_IGNORED_FILES || bytes > MAX_IGNORED_BYTES {
                return true;
            }
        }
    }
    false
}
