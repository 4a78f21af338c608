//! Files exactly as a commit holds them.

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
pub fn blobs_at_merge_base(
    root: &Path,
    base: &str,
    paths: &[&str],
) -> Result<Vec<Option<Blob>>, String> {
    let commit = git(root, &["merge-base", "--", base, "HEAD"], b"")?;
    let commit = String::from_utf8_lossy(&commit);
    let listing = git(root, &["ls-tree", "-r", "-z", commit.trim()], b"")?;
    let listing = String::from_utf8_lossy(&listing);
    let objects: HashMap<_, _> = listing.split('\0').filter_map(object).collect();
    let wanted: Vec<_> = paths.iter().map(|path| objects.get(path)).collect();
    let request: String = (wanted.iter().flatten())
        .flat_map(|(_, name)| [name, "\n"])
        .collect();
    let answers = git(root, &["cat-file", "--batch"], request.as_bytes())?;
    let mut rest = &answers[..];
    let read = |(object, path): (Option<&(BlobKind, &str)>, &&str)| {
        let Some(&(kind, _)) = object else {
            return Ok(None);
        };
        let bytes = take(&mut rest).ok_or_else(|| format!("{path} is missing from the clone"))?;
        Ok(Some(Blob { bytes, kind }))
    };
    wanted.into_iter().zip(paths).map(read).collect()
}

/// Reads `MODE blob NAME<tab>PATH`.
fn object(entry: &str) -> Option<(&str, (BlobKind, &str))> {
    let (about, path) = entry.split_once('\t')?;
    let (mode, name) = about.split_once(" blob ")?;
    let kind = match mode {
        "120000" => BlobKind::Link,
        "100755" => BlobKind::Executable,
        _ => BlobKind::Plain,
    };
    Some((path, (kind, name)))
}

fn take(answers: &mut &[u8]) -> Option<Vec<u8>> {
    let start = answers.iter().position(|&byte| byte == b'\n')? + 1;
    let header = str::from_utf8(&answers[..start - 1]).ok()?;
    let end = start + header.rsplit(' ').next()?.parse::<usize>().ok()?;
    let bytes = answers.get(start..end)?.to_vec();
    *answers = answers.get(end + 1..)?;
    Some(bytes)
}
