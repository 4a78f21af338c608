//! A change, as both versions of each file.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::time::Duration;

use recut_model::{Move, Refusal};
use recut_toolchain::{Blob, BlobKind, changes_from_checkout, is_executable};
use recut_worktree::Change;
use similar::{DiffTag, TextDiff};

use crate::sandbox::walk;
use crate::stacks::installed::{is_bytecode, is_installed};

/// After this the diff is coarser, which counts more lines as changed.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// One path on both sides. Neither side has to be what is on disk.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// Relative to the root.
    pub path: String,
    /// The lines of the new version that the tests should reach. A caller may narrow them.
    pub lines: Vec<u32>,
    pub(crate) before: Option<Blob>,
    pub(crate) after: Option<Blob>,
    /// It only goes along with moved sources, so no gate has to load it.
    is_along: bool,
}

/// What differs between the tree, untracked files included, and the merge base of `base` and `HEAD`.
pub fn changes_since(root: &Path, base: &str) -> Result<Vec<ChangedFile>, Refusal> {
    let changes = changes_from_checkout(root, base)?.into_iter();
    Ok(changes
        .map(|it| ChangedFile::new(&it.path, it.before, it.after))
        .collect())
}

/// The file at `path` or the files under it, each [unchanged](ChangedFile::unchanged).
pub fn files_under(root: &Path, path: &str) -> Vec<ChangedFile> {
    let sources = crate::sandbox::sources(root);
    let paths = sources.ids().map(|id| sources.path(id));
    let wanted = paths.filter(|it| Path::new(it).starts_with(path));
    wanted
        .filter_map(|it| ChangedFile::unchanged(root, it))
        .collect()
}

/// The files and links at or under `path`, unless they are too many or too large to hold.
fn few_files(root: &Path, path: &str) -> Option<Vec<String>> {
    const MAX_FILES: usize = 5_000;
    const MAX_BYTES: u64 = 64 << 20;
    let (mut files, mut bytes) = (Vec::new(), 0);
    let (path, is_git) = (root.join(path), |it: &Path| it.ends_with(".git"));
    (path.symlink_metadata().is_ok() && !is_installed(&path)).then_some(())?;
    for (file, about) in walk(&path, |it| is_git(it) || is_bytecode(it)).filter(|it| !is_git(&it.0))
    {
        bytes += about.len();
        files.push(file.strip_prefix(root).ok()?.to_str()?.to_owned());
        (files.len() <= MAX_FILES && bytes <= MAX_BYTES).then_some(())?;
    }
    Some(files)
}

fn read(root: &Path, path: &str) -> Option<Blob> {
    let path = root.join(path);
    let (bytes, kind) = match fs::read_link(&path) {
        Ok(target) => (target.into_os_string().into_encoded_bytes(), BlobKind::Link),
        Err(_) if !path.is_file() => return None,
        Err(_) => (fs::read(&path).ok()?, kind_of(&path)),
    };
    Some(Blob { bytes, kind })
}

pub(crate) fn kind_of(path: &Path) -> BlobKind {
    match is_executable(path) {
        true => BlobKind::Executable,
        false => BlobKind::Plain,
    }
}

pub(crate) fn text(blob: &Option<Blob>) -> Cow<'_, str> {
    String::from_utf8_lossy(blob.as_ref().map_or(&[], |blob| &blob.bytes))
}

impl ChangedFile {
    fn new(path: &str, before: Option<Blob>, after: Option<Blob>) -> Self {
        Self {
            path: path.to_owned(),
            lines: changed_lines(&text(&before), &text(&after)),
            before,
            after,
            is_along: false,
        }
    }

    /// A file as it is, to learn which gates it has and which of its lines they reach.
    /// `None` if it can't be read.
    pub fn unchanged(root: &Path, path: &str) -> Option<Self> {
        let blob = Some(read(root, path)?);
        let lines = (1..=text(&blob).lines().count() as u32).collect();
        Some(Self {
            lines,
            ..Self::new(path, blob.clone(), blob)
        })
    }

    /// What a staged plan would do. It need not have been applied.
    pub fn staged(root: &Path, changes: &[Change]) -> Vec<Self> {
        let mut files: Vec<Self> = Vec::new();
        let blob = |change: &Change, bytes: &Option<Vec<u8>>| {
            let kind = kind_of(&root.join(&change.path));
            bytes.clone().map(|bytes| Blob { bytes, kind })
        };
        // An edit through a link changes the file behind it.
        let real = |path: &str| {
            let real = root.join(path).canonicalize().ok();
            let real = real.and_then(|it| Some(it.strip_prefix(root).ok()?.to_str()?.to_owned()));
            real.unwrap_or_else(|| path.to_owned())
        };
        for change in changes.iter().filter(|change| !change.is_folder()) {
            let before = blob(change, &change.before);
            files.push(Self::new(&real(&change.path), before, None));
        }
        for change in changes.iter().filter(|change| change.after.is_some()) {
            let path = real(change.to.as_ref().unwrap_or(&change.path));
            let [before, after] = [&change.before, &change.after].map(|it| blob(change, it));
            let moved = Self::new(&path, before, after);
            match files.iter_mut().find(|file| file.path == path) {
                Some(file) => (file.after, file.lines) = (moved.after, moved.lines),
                None => files.push(Self {
                    before: None,
                    ..moved
                }),
            }
        }
        files.retain(Self::differs);
        let is_along = !files.is_empty();
        for entry in changes.iter().flat_map(|change| &change.carried) {
            Self::carry(root, entry, is_along, &mut files);
        }
        files
    }

    /// Adds what goes with a folder. Installed packages and whatever is large stay where they are
    /// in the copy, and a link at the new place leads to them.
    fn carry(root: &Path, entry: &Move, is_along: bool, files: &mut Vec<Self>) {
        let mut add = |path: &str, before, after| {
            files.push(Self {
                path: path.to_owned(),
                lines: Vec::new(),
                before,
                after,
                is_along,
            })
        };
        let Some(paths) = few_files(root, &entry.from) else {
            let bytes = ("../".repeat(entry.to.matches('/').count()) + &entry.from).into_bytes();
            let kind = BlobKind::Link;
            return add(&entry.to, None, Some(Blob { bytes, kind }));
        };
        for path in paths {
            let blob = read(root, &path);
            add(&path, blob.clone(), None);
            add(&entry.applied_to(&path).unwrap_or_default(), None, blob);
        }
    }

    /// One entry for each path, with the lines of all that named it.
    pub fn merged(mut files: Vec<Self>) -> Vec<Self> {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|later, first| {
            if later.path == first.path {
                first.lines.append(&mut later.lines);
                first.lines.sort();
                first.lines.dedup();
            }
            later.path == first.path
        });
        files
    }

    /// Whether it is part of what the gates are to judge.
    pub(crate) fn differs(&self) -> bool {
        !self.is_along && self.before != self.after
    }
}

/// Where lines were only removed, the line above stands for them.
fn changed_lines(before: &str, after: &str) -> Vec<u32> {
    if after.is_empty() {
        return Vec::new();
    }
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(before, after);
    let mut lines = Vec::new();
    for (tag, _, new) in diff.ops().iter().map(|it| it.as_tag_tuple()) {
        match tag {
            DiffTag::Equal => {}
            DiffTag::Delete => lines.push(new.start.max(1) as u32),
            DiffTag::Insert | DiffTag::Replace => lines.extend(new.map(|line| line as u32 + 1)),
        }
    }
    lines.sort();
    lines.dedup();
    lines
}
