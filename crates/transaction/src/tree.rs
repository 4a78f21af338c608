//! Looks at and changes the working tree, by anchored path.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use recut_model::{Move, Place};
use recut_worktree::Remainder;

use crate::Store;
use crate::disk::Owner;
use crate::journal::Journal;
use crate::record::{Record, Side, Slot, Version};
use recut_platform::storage::{self, Attributes};

pub(crate) const MAX_PLACES: usize = 20;

/// The folders that hold `path`, outermost first.
pub(crate) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Whether `path` is `folder` or lies under it. The empty folder is the top.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}

impl Store {
    pub(crate) fn absolute(&self, anchored: &str) -> io::Result<PathBuf> {
        let located = self.tree.locate(anchored)?;
        located.ok_or_else(|| io::Error::other(format!("a link or a file blocks {anchored}")))
    }

    /// An anchored path as the user of this root would write it.
    pub(crate) fn shown(&self, anchored: &str) -> String {
        let root = self.tree.prefix();
        if root.is_empty() {
            return anchored.to_owned();
        }
        let inside = (anchored.strip_prefix(root)).and_then(|rest| rest.strip_prefix('/'));
        let outside = || "../".repeat(root.split('/').count()) + anchored;
        inside.map_or_else(outside, str::to_owned)
    }

    pub(crate) fn places(&self, slots: &[&Slot], note: &str) -> Vec<Place> {
        let place = |slot: &&Slot| Place {
            file: self.shown(&slot.path),
            line: None,
            note: note.to_owned(),
        };
        slots.iter().take(MAX_PLACES).map(place).collect()
    }

    pub(crate) fn attributes_of(&self, anchored: &str) -> io::Result<Attributes> {
        self.disk.attributes(&self.absolute(anchored)?)
    }

    /// The side whose content the path has now: `likely` if both fit, and `None` if neither does.
    pub(crate) fn side_of(&self, slot: &Slot, likely: Side) -> io::Result<Option<Side>> {
        let Some(path) = self.tree.locate(&slot.path)? else {
            return Ok(None);
        };
        let sides = [likely, likely.other()];
        let content = |side| slot.on(side).map(|version| &version.content);
        let has_size = |size| (sides.iter()).any(|&s| content(s).map(Vec::len) == Some(size));
        let found = match self.disk.metadata(&path)? {
            None => None,
            Some(file) if file.is_file() && has_size(file.len() as usize) => {
                self.disk.read(&path)?
            }
            Some(_) => return Ok(None),
        };
        Ok(sides.into_iter().find(|&s| content(s) == found.as_ref()))
    }

    /// The folders that `files` and `rest` need on `side` and that don't exist, outermost first.
    pub(crate) fn missing_folders<'a>(
        &self,
        files: impl IntoIterator<Item = &'a Slot>,
        rest: &'a Remainder,
        side: Side,
    ) -> io::Result<Vec<String>> {
        let arrives = |slot: &&Slot| slot.on(side).is_some() && slot.on(side.other()).is_none();
        let arriving = files.into_iter().filter(arrives).map(|slot| &slot.path);
        let moving = rest.renames.iter().chain(&rest.split).map(|it| &it.to);
        let holders = arriving.chain(moving).flat_map(|path| folders_of(path));
        let split = rest.split.iter().map(|it| it.to.as_str());
        let needed: BTreeSet<_> = holders.chain(split).collect();
        let mut missing = Vec::new();
        for folder in needed {
            if self.disk.metadata(&self.absolute(folder)?)?.is_none() {
                missing.push(folder.to_owned());
            }
        }
        Ok(missing)
    }

    /// Which end of a rename holds something: `true` for its destination. `None` if both or neither do.
    pub(crate) fn has_moved(&self, entry: &Move) -> io::Result<Option<bool>> {
        let exists = |anchored| match self.tree.locate_entry(anchored)? {
            Some(path) => Ok(self.disk.metadata(&path)?.is_some()),
            None => io::Result::Ok(false),
        };
        let (stays, has_arrived) = (exists(&entry.from)?, exists(&entry.to)?);
        Ok((stays != has_arrived).then_some(has_arrived))
    }

    pub(crate) fn relocate(&self, entry: &Move) -> io::Result<()> {
        let locate = |anchored: &str| {
            let blocked = || io::Error::other(format!("a link or a file blocks {anchored}"));
            self.tree.locate_entry(anchored)?.ok_or_else(blocked)
        };
        (self.disk).relocate(&locate(&entry.from)?, &locate(&entry.to)?)
    }

    /// A folder that moves keeps its mode, which may be all that guards what it holds.
    pub(crate) fn create_folders(&self, journal: &Journal, record: &Record) -> io::Result<()> {
        for folder in &journal.new_folders {
            let path = self.absolute(folder)?;
            self.disk.create_folder(&path)?;
            let attributes = match journal.split.iter().find(|it| it.to == *folder) {
                Some(moving) => Some(self.attributes_of(&moving.from)?),
                None => record.left_folders.get(folder).cloned(),
            };
            if let Some(attributes) = &attributes
                && let Some(file) = storage::open_folder(&path)?
            {
                (self.disk).set_attributes(&file, &path, attributes, Owner::IfAllowed)?;
            }
        }
        Ok(())
    }

    /// `folders` come outermost first. Neither the root nor the folder that the user stands in goes.
    pub(crate) fn remove_empty_folders<'a>(
        &self,
        folders: impl DoubleEndedIterator<Item = &'a String>,
    ) -> io::Result<()> {
        let current = std::env::current_dir().unwrap_or_default();
        for folder in folders.rev() {
            if let Some(path) = self.tree.locate(folder)?
                && path != current
                && path != self.tree.root()
            {
                self.disk.remove_folder_if_empty(&path)?;
            }
        }
        Ok(())
    }

    /// Writes `version` to `draft`, ready to replace `path`.
    pub(crate) fn write_draft(
        &self,
        (draft, path): (&Path, &Path),
        slot: &Slot,
        version: &Version,
        owner: Owner,
    ) -> io::Result<()> {
        // Undoing an edit doesn't undo a later `chmod`.
        let attributes = if slot.keeps_attributes() {
            Some(self.disk.attributes(path)?)
        } else {
            version.attributes.clone()
        };
        let file = (self.disk).create(draft, &[&version.content], attributes.is_some());
        let file = file.map_err(|error| {
            let shown = self.shown(&slot.path);
            io::Error::new(error.kind(), format!("can't write {shown} ({error})"))
        })?;
        attributes.map_or(Ok(()), |attributes| {
            self.disk.set_attributes(&file, path, &attributes, owner)
        })
    }

    /// Makes lasting the creation, replacement or removal of each of these paths.
    pub(crate) fn flush_entries<'a>(&self, paths: impl Iterator<Item = &'a str>) -> io::Result<()> {
        let parents: BTreeSet<_> = paths.map(|path| folders_of(path).last()).collect();
        let mut folders = Vec::new();
        for parent in parents {
            let path = match parent {
                Some(folder) => self.tree.locate(folder)?,
                None => Some(self.tree.top().to_owned()),
            };
            folders.extend(path.filter(|path| path.is_dir()));
        }
        let folders: Vec<_> = folders.iter().map(PathBuf::as_path).collect();
        self.disk.flush(&folders)
    }
}
