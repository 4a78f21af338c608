//! The stored and exchanged form of a change. `docs/plans.md` describes both schemas.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Completeness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schema {
    /// Text edits only.
    #[serde(rename = "weavatrix.edit-plan.v1")]
    WeavatrixV1,
    /// Also creates, moves or deletes files, so that no other applier half-applies it.
    #[serde(rename = "recut.edit-plan.v1")]
    RecutV1,
}

/// What proved an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Provenance {
    /// A language server placed it.
    ExactLsp,
    /// recut's own name resolution placed it.
    Resolved,
    /// A parser's range placed it.
    Extracted,
    /// Only its text is known: a replacement, or an unknown that the user included.
    LexicalExact,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub schema_version: Schema,
    pub operation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph_revision: Option<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completeness: Option<Completeness>,
    pub files: Vec<FilePlan>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Edit,
    /// Writes `content` to a path that must not exist.
    Create,
    /// Moves the file to `to`, with its edits if it has any.
    Move,
    Delete,
    /// Renames into `to` all that the folder holds and that no other entry names.
    #[serde(rename = "move-folder")]
    MoveFolder,
}

/// Where a file, a link or a folder is, and where it goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub from: String,
    pub to: String,
}

impl Move {
    /// Where `path` goes, if it is `from` or lies under it.
    pub fn applied_to(&self, path: &str) -> Option<String> {
        let rest = path.strip_prefix(&self.from)?;
        (rest.is_empty() || rest.starts_with('/')).then(|| format!("{}{rest}", self.to))
    }

    pub fn reversed(&self) -> Self {
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilePlan {
    /// Relative to the repository, with `/` between its parts.
    pub path: String,
    #[serde(default, skip_serializing_if = "Action::is_edit")]
    pub action: Action,
    /// The hash of the file's bytes before the change. A created file and a folder have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(default)]
    pub edits: Vec<PlanEdit>,
}

/// Lines are 1-based; characters are 0-based UTF-16 units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanEdit {
    pub start_line: u32,
    pub start_char: u32,
    pub end_line: u32,
    pub end_char: u32,
    pub before: String,
    pub after: String,
    pub provenance: Provenance,
}

impl Action {
    fn is_edit(&self) -> bool {
        *self == Self::Edit
    }
}

impl Plan {
    /// A plan in the most widely read schema that can hold it.
    pub fn new(operation: &str, completeness: Completeness, files: Vec<FilePlan>) -> Self {
        let edits_only = files.iter().all(|file| file.action.is_edit());
        Self {
            schema_version: if edits_only {
                Schema::WeavatrixV1
            } else {
                Schema::RecutV1
            },
            operation: operation.to_owned(),
            created_at: None,
            graph_revision: None,
            completeness: Some(completeness),
            files,
        }
    }

    /// What a token is bound to: every field but `createdAt`, so that the same request on the
    /// same tree gives the same fingerprint.
    pub fn fingerprint(&self) -> String {
        let bound = (
            self.schema_version,
            &self.operation,
            &self.graph_revision,
            self.completeness,
            &self.files,
        );
        sha256(&serde_json::to_vec(&bound).expect("a plan holds only JSON values"))
    }

    pub fn move_folder(&mut self, folder: Move) {
        self.schema_version = Schema::RecutV1;
        self.files.push(FilePlan {
            path: folder.from,
            action: Action::MoveFolder,
            to: Some(folder.to),
            ..FilePlan::default()
        });
    }

    /// The word that replies give it.
    pub fn standing(&self) -> Option<Completeness> {
        (self.completeness).or(self.is_textual().then_some(Completeness::Unchecked))
    }

    /// Whether it changes text with no regard to what that means.
    pub fn is_textual(&self) -> bool {
        matches!(&*self.operation, "bulk_replace" | "edit_symbol")
    }

    pub fn total_edits(&self) -> usize {
        self.files.iter().map(|file| file.edits.len()).sum()
    }
}

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
