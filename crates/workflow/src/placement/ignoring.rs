//! Paths that git would start or stop ignoring. One that starts drops out of the next commit, and
//! one that stops, such as `.env`, goes into it.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use recut_index::paths;
use recut_model::Place;
use recut_toolchain::{exclude_files, tracked_files};
use recut_worktree::{Change, Worktree};

use super::{Destinations, MAX_PLACES, children, joined};

const RULES: &str = ".gitignore";

pub fn changes_in_ignoring(tree: &Worktree, changes: &[Change]) -> Vec<Place> {
    let is_edit = |it: &Change| it.to.is_none() && it.before.is_some() && it.after.is_some();
    if changes.iter().all(is_edit) {
        return Vec::new();
    }
    let excludes = exclude_files(tree.top());
    let excludes: Vec<_> = excludes.iter().map(|it| parse(&read(it))).collect();
    let laid = rules_afterwards(tree.root(), changes);
    let mut before = Rules::new(tree, &excludes, HashMap::new());
    // Where the whole root is ignored, git has no part in it.
    if before.ignores("", true) {
        return Vec::new();
    }
    let destinations = Destinations::of(changes);
    let mut due: Vec<_> = destinations.0.keys().map(|&it| it.to_owned()).collect();
    // Where rules come or go, what stays beside them is affected too.
    due.extend(laid.keys().map(|path| paths::folder(path).to_owned()));
    due.sort_by(|a, b| b.cmp(a));
    let mut after = Rules::new(tree, &excludes, laid);
    let mut found = Vec::new();
    let mut note = |file: &str, note: String| {
        let (file, line) = (file.to_owned(), None);
        found.push(Place { file, line, note });
    };
    for new in changes
        .iter()
        .filter(|it| it.before.is_none() && !it.is_folder())
    {
        if after.ignores(&new.path, false) {
            note(&new.path, "would be ignored by git".to_owned());
        }
    }
    let deleted = changes
        .iter()
        .filter(|it| it.before.is_some() && it.after.is_none());
    let mut seen: BTreeSet<_> = deleted.map(|it| it.path.clone()).collect();
    let tracked = std::cell::LazyCell::new(|| BTreeSet::from_iter(tracked_files(tree.root())));
    while let Some(old) = due.pop() {
        if !seen.insert(old.clone()) {
            continue;
        }
        let new = destinations.of_path(&old);
        let is_folder = (tree.root().join(&old).symlink_metadata()).is_ok_and(|it| it.is_dir());
        let (was, is) = (
            before.ignores(&old, is_folder),
            after.ignores(&new, is_folder),
        );
        // git goes on tracking a file whatever the rules say, but only where it is.
        let is_tracked = (was || is) && holds(&tracked, &old);
        let place = if old == new {
            String::new()
        } else {
            format!(" at {new}")
        };
        match (was && !is_tracked, is && !(is_tracked && old == new)) {
            (true, true) => {}
            (true, false) => note(&old, format!("would no longer be ignored by git{place}")),
            (false, true) if !(is_folder && was) => {
                note(&old, format!("would be ignored by git{place}"))
            }
            _ => due.extend(children(tree.root(), &old).into_iter().rev().map(|it| it.0)),
        }
    }
    found.truncate(MAX_PLACES);
    found
}

/// Whether `path` is among `paths`, or holds one.
fn holds(paths: &BTreeSet<String>, path: &str) -> bool {
    // `0` is the character after `/`.
    paths.contains(path)
        || paths
            .range(format!("{path}/")..format!("{path}0"))
            .next()
            .is_some()
}

/// The text of each `.gitignore` that comes, goes or changes. One that goes is empty.
fn rules_afterwards(root: &Path, changes: &[Change]) -> HashMap<String, Vec<u8>> {
    let is_rules = |path: &str| Path::new(path).ends_with(RULES);
    let (mut gone, mut come) = (Vec::new(), Vec::new());
    let mut due: Vec<_> = changes.iter().flat_map(|it| it.carried.clone()).collect();
    for change in changes.iter().filter(|change| !change.is_folder()) {
        let to = change.to.as_ref().unwrap_or(&change.path);
        gone.extend(is_rules(&change.path).then(|| change.path.clone()));
        come.extend(is_rules(to).then(|| (to.clone(), change.after.clone().unwrap_or_default())));
    }
    while let Some(entry) = due.pop() {
        if is_rules(&entry.from) {
            come.push((entry.to.clone(), read(&root.join(&entry.from))));
            gone.push(entry.from.clone());
        }
        let inner = children(root, &entry.from).into_iter();
        let inner = inner.filter(|(path, kind)| kind.is_dir() || is_rules(path));
        due.extend(inner.filter_map(|(from, _)| {
            let to = entry.applied_to(&from)?;
            Some(recut_model::Move { from, to })
        }));
    }
    (gone.into_iter().map(|path| (path, Vec::new())).chain(come)).collect()
}

/// The ignore rules of one side of a change.
struct Rules<'a> {
    tree: &'a Worktree,
    /// Those from outside the tree, the stronger first.
    excludes: &'a [Gitignore],
    /// By folder, from the top.
    own: HashMap<String, Gitignore>,
}

impl<'a> Rules<'a> {
    /// `laid` has the `.gitignore` files that differ from those on disk.
    fn new(tree: &'a Worktree, excludes: &'a [Gitignore], laid: HashMap<String, Vec<u8>>) -> Self {
        let parsed = |(path, text): (String, Vec<u8>)| {
            (
                paths::folder(&joined(tree.prefix(), &path)).to_owned(),
                parse(&text),
            )
        };
        let own = laid.into_iter().map(parsed).collect();
        Self {
            tree,
            excludes,
            own,
        }
    }

    /// Nothing in an ignored folder can be let back in.
    fn ignores(&mut self, path: &str, is_folder: bool) -> bool {
        let path = joined(self.tree.prefix(), path);
        let path = path.trim_end_matches('/');
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        !path.is_empty()
            && (folders.any(|it| self.matches(it, true)) || self.matches(path, is_folder))
    }

    /// The nearest file with a rule for `path` decides.
    fn matches(&mut self, path: &str, is_folder: bool) -> bool {
        for end in path.rmatch_indices('/').map(|(end, _)| end).chain([0]) {
            let (folder, rest) = (&path[..end], path[end..].trim_start_matches('/'));
            let on_disk = || parse(&read(&self.tree.top().join(folder).join(RULES)));
            let rules = self.own.entry(folder.to_owned()).or_insert_with(on_disk);
            let verdict = rules.matched(rest, is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        let mut verdicts = self.excludes.iter().map(|it| it.matched(path, is_folder));
        (verdicts.find(|it| !it.is_none())).is_some_and(|it| it.is_ignore())
    }
}

fn read(path: &Path) -> Vec<u8> {
    // Opening a pipe would wait for ever.
    let content = path.is_file().then(|| fs::read(path).ok());
    content.flatten().unwrap_or_default()
}

/// As git does, it passes over a line that is no pattern.
fn parse(text: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(text)
        .trim_start_matches('\u{feff}')
        .lines()
    {
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
