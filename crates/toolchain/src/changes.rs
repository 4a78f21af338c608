//! How the working tree differs from a commit, to the byte and the mode.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use recut_model::{Refusal, Status};

use crate::git::{git, git_without_filters, objects};
use recut_platform::is_executable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlobKind {
    Plain,
    Executable,
    /// Its bytes are where it points.
    Link,
    /// A submodule, or something that can't be read. It equals nothing.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub kind: BlobKind,
    pub bytes: Vec<u8>,
}

/// One path that differs. `None` is where it doesn't exist.
#[derive(Clone, Debug)]
pub struct Changed {
    pub path: String,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

fn failed(base: &str, complaint: &str) -> Refusal {
    let complaint = complaint.lines().next().unwrap_or("they share no history");
    Refusal::new(
        Status::NotFound,
        format!("git can't compare the tree with `{base}`: {complaint}"),
        "Name a commit or branch of this repository as the base. In a shallow clone, fetch its history first.",
    )
}

/// The merge base of `HEAD` and `base`. With no `base` it is that of a pull request's target, or
/// of the default branch, or else `HEAD` itself.
pub fn merge_base(root: &Path, base: Option<&str>) -> Result<String, Refusal> {
    let target = std::env::var("GITHUB_BASE_REF").ok();
    let target = target.filter(|it| !it.is_empty());
    let target = target.map(|it| format!("origin/{it}"));
    let usual = [
        "origin/HEAD",
        "origin/main",
        "origin/master",
        "main",
        "master",
    ];
    let exists = |name: &&str| git(root, &["rev-parse", "-q", "--verify", name], b"").is_ok();
    let base = (base.or(target.as_deref()))
        .or_else(|| usual.into_iter().find(exists))
        .unwrap_or("HEAD");
    let commit = git(root, &["merge-base", "--", base, "HEAD"], b"");
    let commit = commit.map_err(|complaint| failed(base, &complaint))?;
    Ok(String::from_utf8_lossy(&commit).trim().to_owned())
}

/// Every path under `root` that differs from `commit`, untracked ones included, in order.
pub fn changes_from(root: &Path, commit: &str) -> Result<Vec<Changed>, Refusal> {
    compare(root, commit).map_err(|complaint| failed(commit, &complaint))
}

/// The same for a checkout of the merge base of `base` and `HEAD`, less what is opaque. Line ends
/// are converted and filters such as LFS run, so the caller checks for consent.
pub fn changes_from_checkout(root: &Path, base: &str) -> Result<Vec<Changed>, Refusal> {
    let commit = merge_base(root, Some(base))?;
    let mut changes = changes_from(root, &commit)?;
    for Changed {
        path,
        before,
        after,
    } in &mut changes
    {
        before.take_if(|it| it.kind == BlobKind::Opaque);
        after.take_if(|it| it.kind == BlobKind::Opaque);
        if let Some(before) = before {
            // One at a time, as `--batch` announces the size before the filters.
            let read = git(
                root,
                &["cat-file", "--filters", &format!("{commit}:./{path}")],
                b"",
            );
            before.bytes = read.map_err(|complaint| failed(base, &complaint))?;
        }
    }
    changes.retain(|it| it.before != it.after);
    Ok(changes)
}

/// The files that differ from the merge base of `base` and `HEAD` in more than their line ends.
/// Each comes with its text there, or `None` if it is new. A binary file's text is empty.
pub fn changed_files(root: &Path, base: &str) -> Result<Vec<(String, Option<String>)>, Refusal> {
    let text = |it: &Blob| String::from_utf8_lossy(&it.bytes).into_owned();
    let plain = |it: &Blob| match it.bytes.contains(&0) {
        true => (it.kind, Err(it.bytes.clone())),
        false => (it.kind, Ok(text(it).replace("\r\n", "\n"))),
    };
    let mut changes = changes_from(root, &merge_base(root, Some(base))?)?;
    changes.retain(|it| {
        let mut sides = it.before.iter().chain(&it.after);
        it.before.as_ref().map(plain) != it.after.as_ref().map(plain)
            && sides.any(|it| it.kind != BlobKind::Opaque)
    });
    let old_text = |it: Blob| {
        if it.bytes.contains(&0) {
            String::new()
        } else {
            text(&it)
        }
    };
    Ok(changes
        .into_iter()
        .map(|it| (it.path, it.before.map(old_text)))
        .collect())
}

fn records(output: &[u8]) -> impl Iterator<Item = String> {
    let records = output.split(|&byte| byte == 0).filter(|it| !it.is_empty());
    records.map(|it| String::from_utf8_lossy(it).into_owned())
}

/// The paths that may differ: those whose stamp does, and those that git was told not to look at.
fn suspects(root: &Path, commit: &str) -> Result<BTreeSet<String>, String> {
    let diff = "diff-index -z --name-only --no-renames --relative --ignore-submodules=dirty";
    let differing = git_without_filters(root, &format!("{diff} {commit} --"))?;
    let mut paths: BTreeSet<_> = records(&differing).collect();
    let listing = ["ls-files", "-z", "-v", "-c", "-o", "--exclude-standard"];
    for record in records(&git(root, &listing, b"")?) {
        match record.split_once(' ') {
            Some(("H", _)) | None => {}
            // A sparse checkout leaves files out.
            Some(("S" | "s", path)) if !root.join(path).exists() => {}
            Some((_, path)) => _ = paths.insert(path.trim_end_matches('/').to_owned()),
        }
    }
    Ok(paths)
}

fn compare(root: &Path, commit: &str) -> Result<Vec<Changed>, String> {
    let paths = suspects(root, commit)?;
    let mut entries = BTreeMap::new();
    for record in records(&git(root, &["ls-tree", "-r", "-z", commit], b"")?) {
        let Some((about, path)) = record.split_once('\t').filter(|it| paths.contains(it.1)) else {
            continue;
        };
        let kind = match about.get(..6) {
            Some("100755") => BlobKind::Executable,
            Some("120000") => BlobKind::Link,
            Some("160000") => BlobKind::Opaque,
            _ => BlobKind::Plain,
        };
        let id = about.rsplit(' ').next().unwrap_or_default();
        entries.insert(path.to_owned(), (kind, id.to_owned()));
    }
    let blobs = entries.values().filter(|it| it.0 != BlobKind::Opaque);
    let mut contents = objects(root, blobs.map(|it| &it.1))?.into_iter();
    let trusts_modes = git(root, &["config", "--bool", "core.filemode"], b"")
        .map_or(true, |it| !it.starts_with(b"false"));
    let mut changes = Vec::new();
    for path in paths {
        let before = match entries.get(&path) {
            None => None,
            Some((BlobKind::Opaque, _)) => Some(opaque()),
            Some(&(kind, _)) => {
                let bytes = contents
                    .next()
                    .flatten()
                    .ok_or(format!("{path} is missing there"))?;
                Some(Blob { kind, bytes })
            }
        };
        let mut after = on_disk(root, &path);
        if let Some((before, after)) = before.as_ref().zip(after.as_mut()) {
            let is_file = |kind| matches!(kind, BlobKind::Plain | BlobKind::Executable);
            if !trusts_modes && is_file(before.kind) && is_file(after.kind) {
                after.kind = before.kind;
            }
        }
        if before != after || after == Some(opaque()) {
            changes.push(Changed {
                path,
                before,
                after,
            });
        }
    }
    Ok(changes)
}

fn opaque() -> Blob {
    Blob {
        kind: BlobKind::Opaque,
        bytes: Vec::new(),
    }
}

fn on_disk(root: &Path, path: &str) -> Option<Blob> {
    if path.contains(char::REPLACEMENT_CHARACTER) {
        return Some(opaque());
    }
    let place = root.join(path);
    let kind = match place.symlink_metadata().ok()?.file_type() {
        it if it.is_symlink() => BlobKind::Link,
        it if it.is_file() && is_executable(&place) => BlobKind::Executable,
        it if it.is_file() => BlobKind::Plain,
        // A plain folder where a file was: its files are listed by themselves.
        it if it.is_dir() && !place.join(".git").exists() => return None,
        _ => return Some(opaque()),
    };
    let bytes = match kind {
        BlobKind::Link => (place.read_link()).map(|it| it.into_os_string().into_encoded_bytes()),
        _ => std::fs::read(&place),
    };
    Some(bytes.map_or(opaque(), |bytes| Blob { kind, bytes }))
}
