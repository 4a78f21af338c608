//! What the refactor detector reports.

use serde::Serialize;

use super::Differences;

#[derive(Debug, Serialize)]
pub struct Hints {
    pub commit_range: String,
    /// How many files were searched.
    pub files_scanned: usize,
    /// Duplicates, then oversized units, each kind best first.
    pub hints: Vec<Hint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HintKind {
    DuplicationBlock,
    OversizedUnit,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hint {
    pub kind: HintKind,
    /// The file of the first location, which the cursor keeps.
    pub path: String,
    pub detail: String,
    /// Of the first location: for a copy, those that hold code; for a unit, all.
    pub lines: u32,
    /// Every copy, as `deduplicate` takes them; or the one file or function.
    pub locations: Vec<Location>,
    /// In lines: what merging the copies would remove, or what a unit has over its limit.
    /// In tests it counts for less.
    pub saving: u32,
    /// The name of an oversized function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences: Option<Differences>,
    /// The text of the first two copies as it was searched, for the first few hints.
    #[serde(skip)]
    pub excerpts: Vec<String>,
}

/// Lines of a file, 1-based and inclusive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{}:{}-{}",
            self.file, self.start_line, self.end_line
        )
    }
}
