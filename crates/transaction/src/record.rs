//! Both versions of every path that a plan changes: the backup, and all that undo and redo need.
//!
//! A move is a path that loses its content and a path that gains it, so swaps and chains need no
//! order.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use recut_model::{Move, Refusal, sha256};
use recut_worktree::{Change, Remainder};
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::format::{Stored, blocked};
use crate::store::stale_if_mismatched;
use crate::tree::{folders_of, is_within};
use recut_platform::storage::Attributes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Before,
    After,
}

impl Side {
    /// The command that takes a transaction to this side.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Before => "undo",
            Self::After => "redo",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Before => Self::After,
            Self::After => Self::Before,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Version {
    sha256: String,
    size: usize,
    /// `None` for a created file, which gets the defaults.
    pub attributes: Option<Attributes>,
    /// Stored after the JSON, as it is.
    #[serde(skip)]
    pub content: Vec<u8>,
}

impl Version {
    fn new(content: Vec<u8>, attributes: Option<Attributes>) -> Self {
        Self {
            sha256: sha256(&content),
            size: content.len(),
            attributes,
            content,
        }
    }
}

/// One anchored path. A side that is `None` has no file there.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub path: String,
    before: Option<Version>,
    after: Option<Version>,
}

impl Slot {
    pub fn on(&self, side: Side) -> Option<&Version> {
        match side {
            Side::Before => self.before.as_ref(),
            Side::After => self.after.as_ref(),
        }
    }

    /// Whether the two sides have the same attributes, as they do when a file is only edited.
    pub fn keeps_attributes(&self) -> bool {
        matches!((&self.before, &self.after), (Some(a), Some(b)) if a.attributes == b.attributes)
    }

    /// What taking it to `target` does.
    pub fn change(&self, target: Side) -> Change {
        let content = |side| self.on(side).map(|version| version.content.clone());
        Change {
            path: self.path.clone(),
            before: content(target.other()),
            after: content(target),
            ..Change::default()
        }
    }

    fn is_idle(&self) -> bool {
        let hash = |side| self.on(side).map(|version| &version.sha256);
        self.keeps_attributes() && hash(Side::Before) == hash(Side::After)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub files: Vec<Slot>,
    /// Folders that the plan needed, outermost first. Undo removes them.
    pub new_folders: Vec<String>,
    /// Folders that the plan took a file from, and so may have emptied. Undo brings them back.
    pub left_folders: BTreeMap<String, Attributes>,
    /// Folders that move with all that they hold at the time.
    #[serde(default)]
    pub folders: Vec<Move>,
    /// What goes back on undo, with all that it holds by then. Where a folder was merged into
    /// another, these are its entries, so that the other's own stay.
    #[serde(default)]
    pub returns: Vec<Move>,
}

impl Stored for Record {
    const VERSION: u64 = 2;
    const REMEDY: &str = "Check the files with version control. Deleting history.json and \
        journal.json from the folder above it starts an empty undo log.";
}

impl Record {
    fn versions(&self) -> impl Iterator<Item = &Version> {
        (self.files.iter()).flat_map(|slot| slot.before.iter().chain(&slot.after))
    }

    pub fn bytes(&self) -> u64 {
        self.versions().map(|version| version.size as u64).sum()
    }

    /// Its files, and both ends of its folders.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let folders = self.folders.iter().flat_map(|it| [&it.from, &it.to]);
        let files = self.files.iter().map(|slot| &slot.path);
        files.chain(folders).map(String::as_str)
    }

    /// The innermost folder that holds every path. Empty for the top.
    pub fn scope(&self) -> String {
        let holds_all = |folder: &&str| self.paths().all(|path| is_within(path, folder));
        let folders = self.paths().take(1).flat_map(folders_of);
        let innermost = folders.take_while(holds_all).last();
        innermost.unwrap_or_default().to_owned()
    }

    fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self, Refusal> {
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let mut record = Self::decode(path, parts.next().unwrap_or_default())?;
        let mut rest = parts.next().unwrap_or_default();
        for slot in &mut record.files {
            for version in slot.before.iter_mut().chain(&mut slot.after) {
                let content = (rest.split_off(..version.size))
                    .filter(|content| sha256(content) == version.sha256)
                    .ok_or_else(|| {
                        Self::damaged(path, format!("its copy of {} is wrong", slot.path))
                    })?;
                version.content = content.to_vec();
            }
        }
        Ok(record)
    }
}

impl Store {
    pub(crate) fn record_of(&self, changes: Vec<Change>) -> Result<Record, Refusal> {
        let mut slots = BTreeMap::<String, Slot>::new();
        let mut folders = Vec::new();
        for change in changes {
            if change.is_folder() {
                folders.push(self.tree.anchor_folder(&change)?);
                continue;
            }
            let source = self.tree.anchor(&change.path)?;
            let target = match &change.to {
                Some(to) => self.tree.anchor(to)?,
                None => source.clone(),
            };
            let mut attributes = None;
            if let Some(content) = change.before {
                attributes = Some(self.attributes_of(&source).map_err(blocked)?);
                let version = Version::new(content, attributes.clone());
                slots.entry(source).or_default().before = Some(version);
            }
            if let Some(content) = change.after {
                slots.entry(target).or_default().after = Some(Version::new(content, attributes));
            }
        }
        let files = slots.into_iter().map(|(path, slot)| Slot { path, ..slot });
        let files: Vec<_> = files.filter(|slot| !slot.is_idle()).collect();
        let mut record = Record {
            files,
            folders,
            ..Record::default()
        };
        let rest = self.remainder(&record, Side::After)?;
        let needed = self.missing_folders(&record.files, &rest, Side::After);
        record.new_folders = needed.map_err(blocked)?;
        record.left_folders = self.left_folders(&record).map_err(blocked)?;
        let made = (rest.split.iter()).filter(|it| record.new_folders.contains(&it.to));
        let arrivals: Vec<_> = made.chain(&rest.renames).collect();
        let places: BTreeSet<_> = arrivals.iter().map(|it| it.to.as_str()).collect();
        let outermost =
            (arrivals.iter()).filter(|it| !folders_of(&it.to).any(|it| places.contains(it)));
        record.returns = outermost.map(|it| it.reversed()).collect();
        Ok(record)
    }

    /// What the record's folders hold now besides its files, and how to take that to `target`.
    pub(crate) fn remainder(&self, record: &Record, target: Side) -> Result<Remainder, Refusal> {
        let roots = match target {
            Side::After => &record.folders,
            Side::Before => &record.returns,
        };
        let named = record.files.iter().map(|it| it.path.as_str()).collect();
        (self.tree.remainder(roots, &named)).map_err(stale_if_mismatched)
    }

    fn left_folders(&self, record: &Record) -> io::Result<BTreeMap<String, Attributes>> {
        let mut folders = BTreeMap::new();
        let gone = record.files.iter().filter(|slot| slot.after.is_none());
        let moved = record.folders.iter().map(|folder| &folder.from);
        for folder in (gone.map(|slot| &slot.path).chain(moved)).flat_map(|it| folders_of(it)) {
            if !is_within(self.tree.prefix(), folder) && !folders.contains_key(folder) {
                folders.insert(folder.to_owned(), self.attributes_of(folder)?);
            }
        }
        Ok(folders)
    }

    pub(crate) fn records(&self) -> PathBuf {
        self.state().join("records")
    }

    pub(crate) fn save_record(&self, id: &str, record: &Record) -> io::Result<()> {
        let (folder, header) = (self.records(), record.encode());
        let path = folder.join(id);
        let contents = record.versions().map(|version| &version.content[..]);
        let parts: Vec<_> = std::iter::once(&header[..]).chain(contents).collect();
        self.disk.create_private_folder(&folder)?;
        self.disk.create(&path, &parts, true)?;
        // The state folder may be new too, and then its own entry must last.
        let outer = self.state().parent().unwrap_or(&folder);
        self.disk.flush(&[&path, &folder, outer])
    }

    /// When the record was written, by the file system's clock.
    pub(crate) fn recorded_at(&self, id: &str) -> io::Result<std::time::SystemTime> {
        self.disk.written_at(&self.records().join(id))
    }

    pub(crate) fn load_record(&self, id: &str) -> Result<Record, Refusal> {
        let path = self.records().join(id);
        match self.disk.read(&path).map_err(blocked)? {
            Some(bytes) => Record::from_bytes(&path, &bytes),
            None => Err(Record::damaged(&path, "it is missing")),
        }
    }
}
