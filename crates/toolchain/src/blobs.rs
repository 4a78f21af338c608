//! Files as a checkout of a commit would hold them.

use std::collections::HashMap;
use std::path::Path;

use crate::git::git;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlobKind {
    Plain,
    Executable,
    /// The bytes are where it leads.
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub bytes: Vec<u8>,
    pub kind: BlobKind,
}

/// Each of `paths` at the merge base of `base` and `HEAD`, or `None` where it is no file there.
/// The error is git's complaint.
///
/// Line ends are converted and filters such as LFS run, so the caller checks for consent.
pub fn blobs_at_merge_base(
    root: &Path,
    base: &str,
    paths: &[&str],
) -> Result<Vec<Option<Blob>>, String> {
    let commit = git(root, &["merge-base", "--", base, "HEAD"], b"")?;
    let commit = String::from_utf8_lossy(&commit);
    let commit = commit.trim();
    let listing = git(root, &["ls-tree", "-r", "-z", commit], b"")?;
    let listing = String::from_utf8_lossy(&listing);
    let kinds: HashMap<_, _> = listing.split('\0').filter_map(kind).collect();
    let read = |path: &&str| {
        let Some(&kind) = kinds.get(path) else {
            return Ok(None);
        };
        // One at a time, as `--batch` announces the size before the filters.
        let object = format!("{commit}:./{path}");
        let bytes = git(root, &["cat-file", "--filters", &object], b"")?;
        Ok(Some(Blob { bytes, kind }))
    };
    paths.iter().map(read).collect()
}

/// Reads `MODE blob NAME<tab>PATH`.
fn kind(entry: &str) -> Option<(&str, BlobKind)> {
    let (about, path) = entry.split_once('\t')?;
    let kind = match about.split_once(" blob ")?.0 {
        "120000" => BlobKind::Link,
        "100755" => BlobKind::Executable,
        _ => BlobKind::Plain,
    };
    Some((path, kind))
}
