//! The scope axis: enumerate the eligible files, apply the glob filter, then cut by the cursor.

mod eligible;
mod globs;

use recut_index::{FileId, Overlay, Sources};
use recut_toolchain::{FileChange, History, Version};
use rustc_hash::FxHashSet;

use crate::report::Notes;
use crate::{Error, Request, Scope};
pub use eligible::is_generated;
pub use globs::Globs;

/// The commits in `since..HEAD`, by id.
pub struct Range {
    pub since: String,
    pub head: String,
}

impl Range {
    pub fn revisions(&self) -> String {
        format!("{}..{}", self.since, self.head)
    }
}

pub struct Axis<'a> {
    request: &'a Request,
    tree: &'a Sources,
    /// Under `staged`, the files as the index has them.
    index: Option<Sources>,
    /// `None` under `all`.
    changes: Option<Vec<FileChange>>,
}

pub fn history(sources: &Sources) -> Result<History, Error> {
    History::open(sources.root()).map_err(|complaint| {
        let (root, cause) = (sources.root().display(), complaint.lines().next());
        Error::new(format!(
            "this needs a git repository, and {root} isn't usable as one ({}). Run it in a clone.",
            cause.unwrap_or_default()
        ))
    })
}

/// The commit cursor, if the scope has one. Every detector checks its request with this.
pub fn range(
    sources: &Sources,
    request: &Request,
    notes: &mut Notes,
) -> Result<Option<Range>, Error> {
    let since = request.since.as_deref().filter(|it| !it.is_empty());
    if request.scope != Scope::Range {
        if since.is_some() {
            notes.warn("--since is ignored, because only --scope range has a commit cursor.");
        }
        return Ok(None);
    }
    let since = since.ok_or(Error::new(
        "--scope range requires --since. Give the commit to start after, such as --since origin/main.",
    ))?;
    let history = history(sources)?;
    let head = history.commit("HEAD").ok_or(Error::new(
        "this branch has no commits, so it has no range. Use --scope all or --scope staged.",
    ))?;
    let since = history.commit(since).ok_or_else(|| {
        let next = match history.is_shallow() {
            true => "This clone is shallow: deepen it with `git fetch --unshallow`.",
            false => "Name a commit, branch or tag of this repository.",
        };
        Error::new(format!("--since `{since}` isn't a commit here. {next}"))
    })?;
    Ok(Some(Range { since, head }))
}

/// Says that a scope means nothing to a detector.
pub fn warn_of_no_op(notes: &mut Notes, detector: &str, units: &str) {
    notes.warn(format!(
        "--scope staged is a no-op for {detector}, because the index holds no {units}. \
         Use --scope all or --scope range."
    ));
}

/// What `commit_range` says.
pub fn label(request: &Request) -> String {
    match request.scope {
        Scope::All => "all".to_owned(),
        Scope::Staged => "staged".to_owned(),
        Scope::Range => format!("{}..HEAD", request.since.as_deref().unwrap_or_default()),
    }
}

impl<'a> Axis<'a> {
    pub fn open(tree: &'a Sources, request: &'a Request, notes: &mut Notes) -> Result<Self, Error> {
        let (mut index, mut changes) = (None, None);
        if let Some(Range { since, head }) = range(tree, request, notes)? {
            let history = history(tree)?;
            // What only `since` has is no change of these commits.
            let base = history.merge_base(&since, &head).unwrap_or_else(|| {
                notes.warn("--since and HEAD share no history here, so their trees are compared.");
                since
            });
            changes = Some(history.changes(&base, &head).map_err(Error::git)?);
        } else if request.scope == Scope::Staged {
            let history = history(tree)?;
            changes = Some(history.staged_changes().map_err(Error::git)?);
            index = Some(as_staged(tree, &history).map_err(Error::git)?);
        }
        Ok(Self {
            request,
            tree,
            index,
            changes,
        })
    }

    pub fn sources(&self) -> &Sources {
        self.index.as_ref().unwrap_or(self.tree)
    }

    /// The eligible files that pass the filter, in order of path.
    pub fn universe(&self, filter: &Globs) -> Vec<FileId> {
        eligible::files(self.sources(), |path| filter.admits(path))
    }

    /// What the cursor spans, as seen from outside the pruned folders. `None` under `all`.
    pub fn changes(&self) -> Option<Vec<FileChange>> {
        let is_ours = |it: &Version| !eligible::is_pruned(self.sources(), &it.path);
        let visible = self.changes.as_ref()?.iter().map(|change| FileChange {
            old: change.old.clone().filter(is_ours),
            new: change.new.clone().filter(is_ours),
        });
        Some(visible.filter(|change| change.old != change.new).collect())
    }

    /// Whether the cursor keeps a path.
    pub fn cursor(&self) -> impl Fn(&str) -> bool + Sync {
        let paths = self.changes.as_ref().map(|changes| {
            let present = changes.iter().filter_map(|change| change.new.as_ref());
            present.map(|it| it.path.as_str()).collect::<FxHashSet<_>>()
        });
        move |path| paths.as_ref().is_none_or(|paths| paths.contains(path))
    }

    pub fn label(&self) -> String {
        label(self.request)
    }
}

/// The tree with the index laid over it. Only files that may differ are fetched from git.
fn as_staged(tree: &Sources, history: &History) -> Result<Sources, String> {
    let index = history.index()?;
    let staged: FxHashSet<_> = index.iter().map(|(it, _)| it.path.as_str()).collect();
    let paths = tree.ids().map(|id| tree.path(id));
    let untracked = paths.filter(|path| !staged.contains(path));
    let mut overlay: Overlay = untracked.map(|path| (path.to_owned(), None)).collect();
    let differing = index.iter().filter(|(_, may_differ)| *may_differ);
    let differing: Vec<_> = differing.map(|(version, _)| version).collect();
    let texts = history.texts(&differing)?.into_iter().zip(differing);
    overlay.extend(texts.map(|(text, version)| (version.path.clone(), text.map(Into::into))));
    Ok(tree.with_overlay(&overlay))
}
