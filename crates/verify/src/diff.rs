//! The two trees that a verdict compares.

use std::path::Path;
use std::sync::Arc;

use recut_architecture::Settings;
use recut_index::Overlay;
use recut_model::{MAX_FILE_BYTES, Refusal, sha256};
use recut_toolchain::{Blob, BlobKind, Changed, changes_from, merge_base};
use recut_workflow::Planner;

use crate::Policy;
use crate::tree::Tree;

/// The working tree, untracked files included, beside an earlier commit.
pub struct Diff {
    pub(crate) commit: String,
    pub(crate) changes: Vec<Changed>,
    pub(crate) base: Tree,
    pub(crate) work: Tree,
}

impl Diff {
    /// Compares the canonical `root` with the merge base of `HEAD` and `base`, which by default is
    /// the pull request's target or the default branch.
    pub fn open(root: &Path, base: Option<&str>) -> Result<Self, Refusal> {
        let commit = merge_base(root, base)?;
        let changes = changes_from(root, &commit)?;
        Ok(Self::of(root, commit, changes))
    }

    /// The same, given how `root` differs from `commit`, in order of path.
    pub fn of(root: &Path, commit: String, changes: Vec<Changed>) -> Self {
        let on_disk = Tree::new(Planner::new(root, false).sources());
        let tree = |side: fn(&Changed) -> &Option<Blob>| {
            let text = |it: &Changed| (it.path.clone(), side(it).as_ref().map(text_or_digest));
            on_disk.with(&changes.iter().map(text).collect::<Overlay>())
        };
        Self {
            base: tree(|it| &it.before),
            work: tree(|it| &it.after),
            commit,
            changes,
        }
    }

    pub fn root(&self) -> &Path {
        self.work.sources.root()
    }

    /// The commit that the tree is compared with.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().map(|it| it.path.as_str())
    }

    /// The `[verify]` table of the base's `recut.toml`, so that a change can't loosen its own
    /// policy. Where the base has none, the working tree's counts.
    pub fn policy(&self) -> Result<Policy, Refusal> {
        let read = |tree: &Tree| Settings::read(&tree.sources)?.section("verify");
        match read(&self.base) {
            Ok(Some(policy)) => Ok(policy),
            Ok(None) => Ok(read(&self.work)?.unwrap_or_default()),
            Err(mistake) => Err(Refusal {
                reason: format!("at the base commit: {}", mistake.reason).into(),
                next: "Mend it on the base branch, whose policy is the one that counts.".into(),
                ..mistake
            }),
        }
    }

    pub(crate) fn change(&self, path: &str) -> Option<&Changed> {
        let found = self
            .changes
            .binary_search_by(|it| it.path.as_str().cmp(path));
        found.ok().map(|index| &self.changes[index])
    }
}

/// The text of a plain file that can be analysed.
pub(crate) fn text_of(stored: &Blob) -> Option<&str> {
    let is_file = matches!(stored.kind, BlobKind::Plain | BlobKind::Executable);
    let fits = stored.bytes.len() as u64 <= MAX_FILE_BYTES && !stored.bytes.contains(&0);
    str::from_utf8(&stored.bytes)
        .ok()
        .filter(|_| is_file && fits)
}

/// What isn't text is stood in for by its hash, which is enough to see that it only moved.
fn text_or_digest(stored: &Blob) -> Arc<str> {
    text_of(stored).map_or_else(|| format!("\0{}", sha256(&stored.bytes)).into(), Arc::from)
}
