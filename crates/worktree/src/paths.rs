//! Keeps paths inside the tree: first by their spelling, then by where they really lead.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use recut_model::Refusal;

use crate::{Worktree, invalid, mismatch};

const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;

impl Worktree {
    /// Where a plan's path really leads, links followed, relative to the top. This is the form in
    /// which paths are stored, so that they mean the same from every root. The file need not exist.
    pub fn anchor(&self, path: &str) -> Result<String, Refusal> {
        let refuse = |fault: &str| invalid(format!("the path {path:?} {fault}"));
        if let Some(fault) = spelling_fault(path) {
            return Err(refuse(fault));
        }
        let real = follow_links(&self.root().join(path))
            .map_err(|error| mismatch(format!("can't reach {path}: {error}")))?;
        if !real.starts_with(self.root()) {
            return Err(refuse("leads out of the repository through a link"));
        }
        let anchored = relative(self.top(), &real)
            .ok_or_else(|| refuse("leads to a name that is not UTF-8"))?;
        if real.starts_with(&self.reserved) || anchored.split('/').any(names_git) {
            return Err(refuse("leads into git's or recut's own files"));
        }
        Ok(anchored)
    }

    /// The absolute form of an [anchored](Self::anchor) path. `None` if it now passes through a
    /// link or a file, or is not a path that `anchor` could have given.
    pub fn locate(&self, anchored: &str) -> io::Result<Option<PathBuf>> {
        let is_name = |part: Component| matches!(part, Component::Normal(_));
        let path = self.top().join(anchored);
        if anchored.is_empty()
            || !Path::new(anchored).components().all(is_name)
            || anchored.split(['/', '\\']).any(names_git)
            || path.starts_with(&self.reserved)
        {
            return Ok(None);
        }
        match follow_links(&path) {
            Ok(real) => Ok((real == path).then_some(path)),
            Err(error) if is_obstacle(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Like [`locate`](Self::locate), for an entry that is only renamed. It may itself be a link,
    /// or a nested repository's `.git`.
    pub fn locate_entry(&self, anchored: &str) -> io::Result<Option<PathBuf>> {
        let (folder, name) = match anchored.rsplit_once('/') {
            Some((folder, name)) => (self.locate(folder)?, name),
            None if names_git(anchored) => return Ok(None),
            None => (Some(self.top().to_owned()), anchored),
        };
        let path = folder.map(|folder| folder.join(name));
        Ok(path.filter(|path| {
            !matches!(name, "" | "." | "..")
                && !path.starts_with(&self.reserved)
                && !self.reserved.starts_with(path)
        }))
    }
}

fn is_obstacle(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotADirectory | ErrorKind::NotFound)
}

/// Canonicalises the part of `path` that exists, and keeps the rest.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut existing = path;
    let mut missing = Vec::new();
    while let Err(error) = fs::symlink_metadata(existing) {
        match (error.kind(), existing.parent(), existing.file_name()) {
            (ErrorKind::NotFound, Some(parent), Some(name)) => {
                missing.push(name);
                existing = parent;
            }
            _ => return Err(error),
        }
    }
    let mut real = fs::canonicalize(existing)?;
    real.extend(missing.into_iter().rev());
    Ok(real)
}

pub(crate) fn relative(base: &Path, path: &Path) -> Option<String> {
    let parts = path.strip_prefix(base).ok()?.iter();
    let parts: Option<Vec<_>> = parts.map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}

/// Plans travel between systems, so a spelling that is a trick on one is refused on all.
pub(crate) fn spelling_fault(path: &str) -> Option<&'static str> {
    Some(match path {
        "" => "is empty",
        _ if path.len() > MAX_PATH_BYTES => "is longer than 4,096 bytes",
        _ if path.starts_with('/') => "is absolute; it must be relative to the repository",
        _ if path.contains('\\') => "has a backslash; parts are separated by `/`",
        _ if path.contains(':') => "has a colon, which names a drive or an NTFS stream",
        _ if path.contains(char::is_control) => "has a control character",
        _ => return path.split('/').find_map(part_fault),
    })
}

fn part_fault(part: &str) -> Option<&'static str> {
    Some(match part {
        "" | "." => "has an empty or `.` part",
        ".." => "has a `..` part",
        _ if names_git(part) => "reaches into `.git`",
        _ if part.ends_with(['.', ' ']) => "has a part that ends in a dot or a space",
        _ if part.len() > MAX_NAME_BYTES => "has a part longer than 255 bytes",
        _ if cfg!(windows) && names_device(part) => "names a device",
        _ => return None,
    })
}

/// NTFS drops trailing dots and spaces and adds short names; HFS+ skips zero-width characters.
fn names_git(part: &str) -> bool {
    let invisible = |character: &char| {
        matches!(
            *character as u32,
            0x200c..=0x200f | 0x202a..=0x202e | 0x206a..=0x206f | 0xfeff
        )
    };
    let visible: String = part.chars().filter(|c| !invisible(c)).collect();
    let name = visible.trim_end_matches(['.', ' ']);
    name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case("git~1")
}

fn names_device(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default();
    matches!(
        stem.trim_end().to_ascii_uppercase().as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | b"CONIN$"
            | b"CONOUT$"
            | [b'C', b'O', b'M', b'1'..=b'9']
            | [b'L', b'P', b'T', b'1'..=b'9']
    )
}
