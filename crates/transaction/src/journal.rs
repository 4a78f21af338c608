//! What an operation is about to do. It is on disk before the tree is touched.

use std::io;
use std::path::{Path, PathBuf};

use recut_model::{Move, Refusal};
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::format::{Stored, blocked, is_id};
use crate::history::Entry;
use crate::record::{Record, Side, Slot};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Journal {
    /// The operation has committed once the history names this id.
    pub id: String,
    pub record: String,
    pub summary: String,
    /// The side that the files are going to.
    pub target: Side,
    /// Indexes into the record's files, in the order of writing.
    pub files: Vec<usize>,
    /// Folders that the operation creates, outermost first.
    pub new_folders: Vec<String>,
    /// What moving folders hold besides the record's files. It is renamed after those are written.
    #[serde(default)]
    pub renames: Vec<Move>,
    /// The folders that move entry by entry, outermost first.
    #[serde(default)]
    pub split: Vec<Move>,
    /// What the history is to say once the operation has committed.
    #[serde(default)]
    pub entry: Option<Entry>,
}

impl Stored for Journal {
    const VERSION: u64 = 2;
    const REMEDY: &str = "A write was interrupted and can't be recovered. Check the files with \
        version control, then delete the journal.";
}

impl Journal {
    pub fn slots<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = (usize, &'a Slot)> {
        (self.files.iter()).filter_map(|&index| Some((index, record.files.get(index)?)))
    }

    /// Where new content waits until it replaces `path`: beside it, so on the same file system.
    pub fn draft(&self, index: usize, path: &Path) -> PathBuf {
        path.with_file_name(format!(".recut-{}-{index}.tmp", self.id))
    }
}

impl Store {
    pub(crate) fn journal_path(&self) -> PathBuf {
        self.state().join("journal.json")
    }

    pub(crate) fn open_journal(&self, journal: &Journal) -> io::Result<()> {
        self.disk.replace(&self.journal_path(), &journal.encode())?;
        self.disk.flush(&[self.state()])
    }

    pub(crate) fn close_journal(&self) -> io::Result<()> {
        self.disk.remove(&self.journal_path())?;
        self.disk.flush(&[self.state()])
    }

    pub(crate) fn load_journal(&self) -> Result<Option<Journal>, Refusal> {
        let path = self.journal_path();
        let Some(json) = self.disk.read(&path).map_err(blocked)? else {
            return Ok(None);
        };
        let journal = Journal::decode(&path, &json)?;
        let is_other = |entry: &Entry| entry.id != journal.record;
        if !is_id(&journal.id) || !is_id(&journal.record) || journal.entry.iter().any(is_other) {
            return Err(Journal::damaged(&path, "an id is malformed"));
        }
        Ok(Some(journal))
    }
}
