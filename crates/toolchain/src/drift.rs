//! How the working tree differs from a commit, to the byte and the mode.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use recut_model::{Refusal, Status};

use crate::git::{git, without_filters};
use recut_platform::is_executable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredKind {
    File,
    Executable,
    /// Its bytes are where it points.
    Link,
    /// A submodule, or something that can't be read. It equals nothing.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    pub kind: StoredKind,
    pub bytes: Vec<u8>,
}

/// One path that differs. `None` is where it doesn't exist.
#[derive(Clone, Debug)]
pub struct Changed {
    pub path: String,
    pub before: Option<Stored>,
    pub after: Option<Stored>,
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
pub fn fork_point(root: &Path, base: Option<&str>) -> Result<String, Refusal> {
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
pub fn drift_from(root: &Path, commit: &str) -> Result<Vec<Changed>, Refusal> {
    compare(root, commit).map_err(|complaint| failed(commit, &complaint))
}

fn records(output: &[u8]) -> impl Iterator<Item = String> {
    let records = output.split(|&byte| byte == 0).filter(|it| !it.is_empty());
    records.map(|it| String::from_utf8_lossy(it).into_owned())
}

/// The paths that may differ: those whose stamp does, and those that git was told not to look at.
fn suspects(root: &Path, commit: &str) -> Result<BTreeSet<String>, String> {
    let settings = without_filters(root)?;
    let mut diff: Vec<_> = settings.iter().flat_map(|it| ["-c", it]).collect();
    diff.extend(["diff-index", "-z", "--name-only", "--no-renames"]);
    diff.extend(["--relative", "--ignore-submodules=dirty", commit, "--"]);
    let mut paths: BTreeSet<_> = records(&git(root, &diff, b"")?).collect();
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
    let mut objects = BTreeMap::new();
    for record in records(&git(root, &["ls-tree", "-r", "-z", commit], b"")?) {
        let Some((about, path)) = record.split_once('\t').filter(|it| paths.contains(it.1)) else {
            continue;
        };
        let kind = match about.get(..6) {
            Some("100755") => StoredKind::Executable,
            Some("120000") => StoredKind::Link,
            Some("160000") => StoredKind::Opaque,
            _ => StoredKind::File,
        };
        let id = about.rsplit(' ').next().unwrap_or_default();
        objects.insert(path.to_owned(), (kind, format!("{id}\n")));
    }
    let blobs = objects.values().filter(|it| it.0 != StoredKind::Opaque);
    let request: String = blobs.map(|(_, id)| id.as_str()).collect();
    let output = git(root, &["cat-file", "--batch"], request.as_bytes())?;
    let trusts_modes = git(root, &["config", "--bool", "core.filemode"], b"")
        .map_or(true, |it| !it.starts_with(b"false"));
    let (mut rest, mut changes) = (&output[..], Vec::new());
    for path in paths {
        let before = match objects.get(&path) {
            None => None,
            Some((StoredKind::Opaque, _)) => Some(opaque()),
            Some(&(kind, _)) => {
                let bytes = next_object(&mut rest).ok_or(format!("{path} is missing there"))?;
                Some(Stored { kind, bytes })
            }
        };
        let mut after = on_disk(root, &path);
        if let Some((before, after)) = before.as_ref().zip(after.as_mut()) {
            let is_file = |kind| matches!(kind, StoredKind::File | StoredKind::Executable);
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

fn opaque() -> Stored {
    Stored {
        kind: StoredKind::Opaque,
        bytes: Vec::new(),
    }
}

fn on_disk(root: &Path, path: &str) -> Option<Stored> {
    if path.contains(char::REPLACEMENT_CHARACTER) {
        return Some(opaque());
    }
    let place = root.join(path);
    let kind = match place.symlink_metadata().ok()?.file_type() {
        it if it.is_symlink() => StoredKind::Link,
        it if it.is_file() && is_executable(&place) => StoredKind::Executable,
        it if it.is_file() => StoredKind::File,
        // A plain folder where a file was: its files are listed by themselves.
        it if it.is_dir() && !place.join(".git").exists() => return None,
        _ => return Some(opaque()),
    };
    let bytes = match kind {
        StoredKind::Link => (place.read_link()).map(|it| it.into_os_string().into_encoded_bytes()),
        _ => std::fs::read(&place),
    };
    Some(bytes.map_or(opaque(), |bytes| Stored { kind, bytes }))
}

/// Takes one answer of `cat-file --batch` off the front.
fn next_object(output: &mut &[u8]) -> Option<Vec<u8>> {
    let end = output.iter().position(|&byte| byte == b'\n')?;
    let header = str::from_utf8(&output[..end]).ok()?;
    let size: usize = header.rsplit(' ').next()?.parse().ok()?;
    let bytes = output.get(end + 1..end + 1 + size)?.to_vec();
    *output = output.get(end + size + 2..)?;
    Some(bytes)
}
