//! What a change does by where it puts things: to what git ignores, and to symbolic links.

mod ignoring;
mod links;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use recut_model::{Evidence, Move, Place, Uncertain, sha256};
use recut_worktree::{Change, Worktree};

pub use ignoring::changes_in_ignoring;

/// One cause can touch thousands of paths, and the first few say enough.
const MAX_PLACES: usize = 20;
const NAMES_SHOWN: usize = 8;

/// Adds to `evidence` an unknown for each path that git would treat otherwise and each link that
/// would lead elsewhere, and says what goes along unread.
pub fn assess(tree: &Worktree, changes: &[Change], evidence: &mut Evidence) {
    let ignoring = changes_in_ignoring(tree, changes).into_iter();
    let links = links::broken_links(tree.root(), changes).into_iter();
    let found = (ignoring.map(|it| (IGNORE_RULE, it))).chain(links.map(|it| (LINK, it)));
    for (kind, Place { file, note, .. }) in found {
        let advice = match kind {
            LINK => "a symbolic link would lead elsewhere; point it at the right place",
            _ => "what git ignores would change; mend the ignore rules first",
        };
        let id = format!("u{}", &sha256(format!("{kind}\0{file}").as_bytes())[..6]);
        if !evidence.uncertain_references.iter().any(|it| it.id == id) {
            evidence.uncertain_references.push(Uncertain {
                id,
                file,
                line: 1,
                kind: kind.to_owned(),
                excerpt: note,
                reason: advice.to_owned(),
            });
        }
    }
    for warning in carried(tree.root(), changes) {
        if !evidence.warnings.contains(&warning) {
            evidence.warnings.push(warning);
        }
    }
}

const IGNORE_RULE: &str = "ignore_rule";
const LINK: &str = "symbolic_link";

fn carried(root: &Path, changes: &[Change]) -> Vec<String> {
    let all = changes.iter().flat_map(|change| &change.carried);
    let names: Vec<_> = all.map(|entry| entry.from.as_str()).collect();
    let mut warnings = Vec::new();
    if !names.is_empty() {
        let (shown, rest) = names.split_at(names.len().min(NAMES_SHOWN));
        let more = match rest.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        warnings.push(format!(
            "these move as they are, unedited: {}{more}",
            shown.join(", ")
        ));
    }
    let environments =
        (names.iter()).filter(|it| recut_languages::ALL.is_environment(&root.join(it)));
    warnings.extend(environments.map(|it| {
        format!("{it} is a virtual environment, whose scripts hold its old path; make it again")
    }));
    warnings
}

/// Where each path is after a change.
struct Destinations<'a>(HashMap<&'a str, &'a str>);

impl<'a> Destinations<'a> {
    fn of(changes: &'a [Change]) -> Self {
        let own = |it: &'a Change| Some((it.path.as_str(), it.to.as_deref()?));
        let carried = changes.iter().flat_map(|change| &change.carried);
        let carried = carried.map(|Move { from, to }| (from.as_str(), to.as_str()));
        Self(changes.iter().filter_map(own).chain(carried).collect())
    }

    fn of_path(&self, path: &str) -> String {
        let ends = path.rmatch_indices('/').map(|(end, _)| end);
        let mut prefixes = std::iter::once(path.len()).chain(ends);
        let moved =
            prefixes.find_map(|end| Some([self.0.get(&path[..end])?, &path[end..]].concat()));
        moved.unwrap_or_else(|| path.to_owned())
    }
}

/// What a real folder holds, sorted, as paths from `root`. A link holds nothing.
fn children(root: &Path, folder: &str) -> Vec<(String, fs::FileType)> {
    let path = root.join(folder);
    let entries = (!path.is_symlink()).then(|| fs::read_dir(path).ok());
    let child = |entry: fs::DirEntry| {
        let name = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|it| it != ".git")?;
        Some((joined(folder, &name), entry.file_type().ok()?))
    };
    let mut children: Vec<_> = (entries.flatten().into_iter().flatten().flatten())
        .filter_map(child)
        .collect();
    children.sort_by(|a, b| a.0.cmp(&b.0));
    children
}

fn joined(folder: &str, path: &str) -> String {
    match folder {
        "" => path.to_owned(),
        _ => format!("{folder}/{path}"),
    }
}
