//! Answers the writer's questions about git's index and the rest of the tree.

use std::time::SystemTime;

use recut_transaction::{Consequences, Witness};
use recut_worktree::{Change, Worktree};

use crate::Planner;
use crate::later_uses::later_uses;
use crate::placement::changes_in_ignoring;

/// Its root is the top, since the writer's paths start there.
pub struct WholeTree(Worktree);

impl WholeTree {
    pub fn around(tree: &Worktree) -> Self {
        Self(tree.whole())
    }
}

impl Witness for WholeTree {
    fn staged(&self, changes: &[Change], since: SystemTime) -> Vec<bool> {
        let index = self.0.git_folder().map(|folder| folder.join("index"));
        let written = index.and_then(|index| index.metadata().ok()?.modified().ok());
        if written.is_none_or(|written| written < since) {
            return vec![false; changes.len()];
        }
        let paths: Vec<_> = changes.iter().map(|it| it.path.as_str()).collect();
        let staged = recut_toolchain::staged_texts(self.0.root(), &paths);
        // By lines, as git may have converted their ends.
        let holds = |(change, staged): (&Change, Option<String>)| {
            let both = change.after.as_ref().zip(staged);
            both.is_some_and(|(new, staged)| {
                String::from_utf8_lossy(new).lines().eq(staged.lines())
            })
        };
        changes.iter().zip(staged).map(holds).collect()
    }

    fn consequences(&self, changes: &[Change], since: SystemTime) -> Consequences {
        let sources = Planner::new(self.0.root(), false).sources();
        let uses = later_uses(&sources, changes, since);
        Consequences {
            broken: uses.broken,
            doubtful: uses.doubtful,
            ignoring: changes_in_ignoring(&self.0, changes),
        }
    }
}
