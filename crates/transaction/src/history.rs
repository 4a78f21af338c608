//! The undo log. Replacing its file is the commit point of every operation.

use std::io;
use std::path::PathBuf;

use recut_model::Refusal;
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::format::{Stored, blocked, is_id, timestamp};
use crate::tree::is_within;

const MAX_ENTRIES: usize = 200;
const MAX_BYTES: u64 = 256 << 20;
const MAX_AGE_SECONDS: i64 = 30 * 24 * 3600;

/// One applied plan, as `recut log` shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub transaction_id: String,
    pub operation: String,
    pub summary: String,
    /// RFC 3339, in UTC.
    pub applied_at: String,
    /// How many paths it changed. A move changes two.
    pub files: usize,
    pub total_edits: usize,
    pub undone: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    /// Names its record.
    pub id: String,
    pub operation: String,
    pub summary: String,
    pub applied_at: i64,
    /// The innermost folder that holds all its files.
    pub scope: String,
    pub files: usize,
    pub total_edits: usize,
    pub bytes: u64,
    pub undone: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct History {
    /// The id of the last operation that committed.
    pub committed: String,
    /// In the order in which they were last applied, undone or redone.
    pub entries: Vec<Entry>,
}

impl Stored for History {
    const VERSION: u64 = 1;
    const REMEDY: &str = "Delete it to start an empty undo log.";
}

impl History {
    /// Drops the oldest entries until the rest are within the limits. The newest always stays.
    pub fn prune(&mut self, now: i64) {
        let mut bytes = 0u64;
        let newest_first = self.entries.iter().rev().take(MAX_ENTRIES);
        let fitting = newest_first.take_while(|entry| {
            bytes = bytes.saturating_add(entry.bytes);
            bytes <= MAX_BYTES && now.saturating_sub(entry.applied_at) <= MAX_AGE_SECONDS
        });
        let dropped = self.entries.len().saturating_sub(fitting.count().max(1));
        self.entries.drain(..dropped);
    }
}

impl Store {
    /// The transactions that changed files under this root, newest first. Read-only.
    pub fn log(&self) -> Result<Vec<LogEntry>, Refusal> {
        let mut entries = self.load_history()?.entries;
        entries.retain(|entry| self.concerns(entry));
        // The entry that was undone first is the newest.
        let (undone, applied): (Vec<_>, Vec<_>) = entries.into_iter().partition(|e| e.undone);
        let newest_first = undone.into_iter().chain(applied.into_iter().rev());
        let shown = newest_first.map(|entry| LogEntry {
            transaction_id: entry.id,
            operation: entry.operation,
            summary: entry.summary,
            applied_at: timestamp(entry.applied_at),
            files: entry.files,
            total_edits: entry.total_edits,
            undone: entry.undone,
        });
        Ok(shown.collect())
    }

    /// Notes in `history` the state that `entry` has reached. A new one ends redo under this root.
    pub(crate) fn enter(&self, history: &mut History, entry: Entry) {
        let is_new = !history.entries.iter().any(|old| old.id == entry.id);
        let is_ended = |old: &Entry| is_new && old.undone && self.concerns(old);
        (history.entries).retain(|old| old.id != entry.id && !is_ended(old));
        history.entries.push(entry);
        if is_new {
            history.prune(self.now());
        }
    }

    /// Whether `entry` changed, or may have changed, a file under this root.
    pub(crate) fn concerns(&self, entry: &Entry) -> bool {
        let root = self.tree.prefix();
        let reaches_in = || match self.load_record(&entry.id) {
            Ok(record) => record.paths().any(|path| is_within(path, root)),
            Err(_) => true,
        };
        is_within(&entry.scope, root) || (is_within(root, &entry.scope) && reaches_in())
    }

    fn history_path(&self) -> PathBuf {
        self.state().join("history.json")
    }

    pub(crate) fn load_history(&self) -> Result<History, Refusal> {
        let path = self.history_path();
        let Some(json) = self.disk.read(&path).map_err(blocked)? else {
            return Ok(History::default());
        };
        let history = History::decode(&path, &json)?;
        if !history.entries.iter().all(|entry| is_id(&entry.id)) {
            return Err(History::damaged(&path, "an id is malformed"));
        }
        Ok(history)
    }

    pub(crate) fn commit(&self, history: &History) -> io::Result<()> {
        self.disk.replace(&self.history_path(), &history.encode())
    }

    /// Removes the records that were pruned or never committed.
    pub(crate) fn sweep_records(&self, history: &History) -> io::Result<()> {
        for path in self.disk.list(&self.records())? {
            if !history
                .entries
                .iter()
                .any(|entry| path.ends_with(&entry.id))
            {
                self.disk.remove(&path)?;
            }
        }
        Ok(())
    }
}
