//! What the diff was found to be, and the tier of each part.

use std::collections::BTreeSet;

use recut_index::Program;

use crate::replay::Replay;

use crate::{Diff, Explanation, Tier, same};

pub const FORMATTING: &str = "formatting";
const TESTS: &str = "tests";
pub const DOCUMENTATION: &str = "documentation";

/// `old` and `new` are the replay's trees.
pub fn of<'a>(
    diff: &Diff,
    replay: &Replay,
    old: &'a Program<'a>,
    new: &'a Program<'a>,
) -> Vec<Explanation> {
    let shown = replay.steps.iter().filter(|it| !it.is_adjustment);
    let mut all: Vec<_> = shown
        .map(|it| Explanation {
            operation: it.proposal.operation.clone(),
            summary: it.proposal.summary.clone(),
            tier: it.step.tier(&it.proposal),
        })
        .collect();
    let files = || replay.steps.iter().flat_map(|it| &it.proposal.files);
    let (mut formatted, mut tested, mut documented) = (Vec::new(), Vec::new(), Vec::new());
    for path in diff
        .paths()
        .filter(|it| !replay.unequal.iter().any(|path| path == it))
    {
        let is_replayed =
            files().any(|it| it.path == path || it.destination.as_deref() == Some(path));
        match (replay.old.view(old, path), replay.new.view(new, path)) {
            _ if replay.old.text(path) == replay.new.text(path) => {}
            (Some(old), Some(new))
                if same::prepare(&old, &new, &replay.fresh).1.added_tests > 0 =>
            {
                tested.push(path)
            }
            (Some(_), Some(_)) => formatted.extend((!is_replayed).then_some(path)),
            (None, Some(_)) => tested.push(path),
            _ => documented.push(path),
        }
    }
    let rest = [
        (
            FORMATTING,
            "change only layout, comments or imports in",
            formatted,
        ),
        (TESTS, "add tests in", tested),
        (DOCUMENTATION, "change documentation in", documented),
    ];
    for (operation, what, paths) in rest.into_iter().filter(|it| !it.2.is_empty()) {
        let files = match paths.len() {
            ..=3 => paths.join(", "),
            count => format!("{} and {} more files", paths[..2].join(", "), count - 2),
        };
        all.push(Explanation {
            operation: operation.to_owned(),
            summary: format!("{what} {files}"),
            tier: Tier::O1,
        });
    }
    all
}

pub fn warnings(replay: &Replay) -> Vec<String> {
    let shown = replay
        .steps
        .iter()
        .filter(|it| !it.is_adjustment && !it.is_backward);
    let all: BTreeSet<_> = shown
        .flat_map(|it| &it.proposal.evidence.warnings)
        .collect();
    all.into_iter().cloned().collect()
}
