//! Symbolic links that a move would leave pointing at the wrong place.

use std::fs;
use std::path::{Component, Path, PathBuf};

use recut_index::paths;
use recut_languages::ALL;
use recut_model::Place;
use recut_worktree::Change;

use super::{Destinations, MAX_PLACES, children};

pub fn broken_links(root: &Path, changes: &[Change]) -> Vec<Place> {
    if changes.iter().all(|change| change.to.is_none()) {
        return Vec::new();
    }
    let destinations = Destinations::of(changes);
    let broken = |link: String| {
        let text = fs::read_link(root.join(&link)).ok()?;
        root.join(&link).exists().then_some(())?;
        let target = resolved(root, &link, &text);
        let inside = target.strip_prefix(root).ok().and_then(Path::to_str);
        let wanted = inside.map_or(target.clone(), |it| root.join(destinations.of_path(it)));
        (resolved(root, &destinations.of_path(&link), &text) != wanted).then(|| Place {
            note: format!(
                "-> {} would no longer lead to {}",
                text.display(),
                wanted.strip_prefix(root).unwrap_or(&wanted).display()
            ),
            file: link,
            line: None,
        })
    };
    let links = candidates(root, changes).into_iter();
    links.filter_map(broken).take(MAX_PLACES).collect()
}

/// The tree's own links, those in what moves, and those by which a workspace's packages are installed.
fn candidates(root: &Path, changes: &[Change]) -> Vec<String> {
    let mut links = recut_index::links(root, ALL);
    let carried = changes.iter().flat_map(|change| &change.carried);
    let mut due: Vec<_> = carried.map(|entry| entry.from.clone()).collect();
    links.extend(due.iter().filter(|it| root.join(it).is_symlink()).cloned());
    let stores: Vec<_> = ALL.words(|it| it.project.package_folder).collect();
    due.extend(stores.iter().map(|&it| it.to_owned()));
    while let Some(folder) = due.pop() {
        for (path, kind) in children(root, &folder) {
            let is_scope = stores.contains(&&*folder) && path.starts_with(&format!("{folder}/@"));
            let is_installed = stores.iter().any(|it| path.starts_with(&format!("{it}/")));
            if kind.is_symlink() {
                links.push(path);
            } else if kind.is_dir() && (is_scope || !is_installed) {
                due.push(path);
            }
        }
    }
    links.sort();
    links.dedup();
    links
}

/// Where a link at `path` with this text points, by spelling alone.
fn resolved(root: &Path, path: &str, text: &Path) -> PathBuf {
    let mut whole = root.join(paths::folder(path));
    for part in text.components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole
}
