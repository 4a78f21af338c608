//! What else goes when a folder moves: ignored files, links, empty folders, installed packages.
//! These are renamed and never read, so their size doesn't matter and no secret is copied.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};

use recut_model::{Move, Refusal, Status};

use crate::{Change, Worktree, invalid, mismatch};

/// What is left in some folders besides the files that a plan names. Paths are anchored.
#[derive(Debug, Default)]
pub struct Remainder {
    /// Each is one `rename`, of a file, a link or a whole folder.
    pub renames: Vec<Move>,
    /// The folders that go entry by entry, outermost first.
    pub split: Vec<Move>,
}

impl Worktree {
    /// How to take all of `roots` to their new places, but for the `named` paths. A root that is
    /// missing has nothing to take.
    pub fn remainder(&self, roots: &[Move], named: &BTreeSet<&str>) -> Result<Remainder, Refusal> {
        let holds_named = |folder: &str| {
            let prefix = format!("{folder}/");
            let mut later = named.range(prefix.as_str()..);
            later.next().is_some_and(|path| path.starts_with(&prefix))
        };
        let mut remainder = Remainder::default();
        let mut due: Vec<_> = roots.iter().rev().cloned().collect();
        while let Some(entry) = due.pop() {
            let Some(source) = self.kind_at(&entry.from)? else {
                continue;
            };
            let target = self.kind_at(&entry.to)?;
            let merges = source.is_dir() && target.is_some_and(|it| it.is_dir());
            let is_needed = holds_named(&entry.to);
            if named.contains(entry.from.as_str()) && !source.is_dir() {
                continue;
            } else if (target.is_some() && !merges)
                || named.contains(entry.to.as_str())
                || (is_needed && !source.is_dir())
            {
                let Move { from, to } = entry;
                return Err(mismatch(format!("{from} can't move, as {to} is taken")));
            } else if merges || is_needed || (source.is_dir() && holds_named(&entry.from)) {
                due.extend(self.children(&entry)?.into_iter().rev());
                remainder.split.push(entry);
            } else {
                self.refuse_submodule(&entry.from)?;
                remainder.renames.push(entry);
            }
        }
        Ok(remainder)
    }

    /// Fills in what each folder among `changes` carries.
    pub(crate) fn stage_folders(&self, changes: &mut [Change]) -> Result<(), Refusal> {
        if !changes.iter().any(Change::is_folder) {
            return Ok(());
        }
        let files = changes.iter().filter(|change| !change.is_folder());
        let paths = files.flat_map(|file| file.to.iter().chain([&file.path]));
        let named: Vec<_> = (paths.map(|path| self.anchor(path))).collect::<Result<_, _>>()?;
        let named = named.iter().map(String::as_str).collect();
        let mut ends = Vec::<String>::new();
        for change in changes.iter_mut().filter(|change| change.is_folder()) {
            let folder = self.anchor_folder(change)?;
            for end in [&folder.from, &folder.to] {
                if ends
                    .iter()
                    .any(|it| is_within(it, end) || is_within(end, it))
                {
                    return Err(invalid(format!("two folder moves meet in {end}")));
                }
            }
            ends.extend([folder.from.clone(), folder.to.clone()]);
            let renames = self.remainder(&[folder], &named)?.renames;
            let inside = |path: &str| path[self.prefix().len()..].trim_start_matches('/').into();
            let from_root = |it: &Move| Move {
                from: inside(&it.from),
                to: inside(&it.to),
            };
            change.carried = renames.iter().map(from_root).collect();
        }
        Ok(())
    }

    /// Both ends of a folder's move, anchored.
    pub fn anchor_folder(&self, change: &Change) -> Result<Move, Refusal> {
        let (path, given) = (&change.path, change.to.as_deref().unwrap_or_default());
        let (from, to) = (self.anchor(path)?, self.anchor(given)?);
        self.refuse_link(path)?;
        if is_within(&to, &from) {
            return Err(invalid(format!("{given} is inside {path}")));
        }
        if !self.top().join(&from).is_dir() {
            return Err(mismatch(format!("{path} is not a folder")));
        }
        Ok(Move { from, to })
    }

    fn kind_at(&self, anchored: &str) -> Result<Option<fs::FileType>, Refusal> {
        let path = self.locate_entry(anchored);
        let path = path.map_err(|error| unreadable(anchored, &error))?;
        let path = path.ok_or_else(|| mismatch(format!("a link or a file blocks {anchored}")))?;
        match path.symlink_metadata() {
            Ok(found) => Ok(Some(found.file_type())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unreadable(anchored, &error)),
        }
    }

    fn children(&self, folder: &Move) -> Result<Vec<Move>, Refusal> {
        let child = |entry: io::Result<fs::DirEntry>| {
            let name = entry?.file_name().into_string();
            let name = name.map_err(|name| io::Error::other(format!("{name:?} is not UTF-8")))?;
            Ok(Move {
                from: format!("{}/{name}", folder.from),
                to: format!("{}/{name}", folder.to),
            })
        };
        let listed: io::Result<Vec<_>> =
            fs::read_dir(self.top().join(&folder.from)).and_then(|it| it.map(child).collect());
        let mut children = listed.map_err(|error| unreadable(&folder.from, &error))?;
        children.sort_by(|a, b| a.from.cmp(&b.from));
        Ok(children)
    }

    /// A submodule's or a linked worktree's place is also written in git's own files.
    fn refuse_submodule(&self, anchored: &str) -> Result<(), Refusal> {
        let folder = anchored.strip_suffix("/.git").unwrap_or(anchored);
        if !self.top().join(folder).join(".git").is_file() {
            return Ok(());
        }
        let reason = format!("{folder} is a submodule or a linked worktree");
        let next = "Move it first, with `git mv` or `git worktree move`.";
        Err(Refusal::new(Status::Blocked, reason, next))
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}

fn unreadable(path: &str, error: &io::Error) -> Refusal {
    let next = "Make it readable or rename it, then try again.";
    Refusal::new(Status::Blocked, format!("can't move {path}: {error}"), next)
}
