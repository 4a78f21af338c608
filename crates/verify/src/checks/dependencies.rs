//! Changes to what a project depends on, in manifests and lock files.

use crate::replay::Replay;
use crate::{Code, Finding};
use recut_index::{fits_any, paths};
use recut_languages::ALL;

const LOCKS: &str = "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.gitmodules";

/// What a file says of dependencies, in a form to compare. Empty for any other file.
fn declared(path: &str, text: &str) -> Vec<String> {
    let is_action = |it: &&str| it.contains("uses:") && !it.starts_with('#');
    let mut all = match ALL.manifest(path) {
        _ if fits_any(LOCKS, path)
            || ALL.lists(|it| it.project.lock_files, paths::file_name(path)) =>
        {
            vec![text.to_owned()]
        }
        Some(manifest) => (manifest.entries)(text),
        None if path.starts_with(".github/") => text
            .lines()
            .map(str::trim)
            .filter(is_action)
            .map(str::to_owned)
            .collect(),
        None => Vec::new(),
    };
    all.retain(|it| !it.is_empty());
    all.sort();
    all
}

/// After the replay, so that a path which a move rewrites doesn't count.
pub fn changes(replay: &Replay) -> Vec<Finding> {
    let finding = |path: &String| {
        let [old, new] =
            [&replay.old, &replay.new].map(|it| declared(path, it.text(path).unwrap_or_default()));
        let come = new
            .iter()
            .find(|it| !old.contains(it))
            .map(|it| ("now has", it));
        let (verb, entry) = come.or(old
            .iter()
            .find(|it| !new.contains(it))
            .map(|it| ("no longer has", it)))?;
        let message = match entry.contains(['\n', '\0']) {
            true => "the dependencies that it lists changed".to_owned(),
            false => format!("it {verb} `{entry}`"),
        };
        Some(Finding::new(Code::DependencyChanged, path, None, message))
    };
    replay.unequal.iter().filter_map(finding).collect()
}
