use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Completeness {
    /// The census left no unknown.
    Complete,
    Partial,
    /// A change of text, of which nothing is proven. Only replies say it: the plan claims nothing.
    #[serde(skip_deserializing)]
    Unchecked,
}

/// A place that may depend on what is being changed, and that nothing could settle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uncertain {
    /// Stable while the file is unchanged. The user names it to include the place.
    pub id: String,
    pub file: String,
    pub line: u32,
    /// A short code such as `untyped_receiver`, listed in `docs/rename.md`.
    pub kind: String,
    pub excerpt: String,
    /// Why it is unknown, and what would settle it.
    pub reason: String,
}

/// A hit in prose: left alone, at no loss of completeness.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub file: String,
    pub line: u32,
    /// `comment`, `string` or `document`.
    pub kind: String,
    pub excerpt: String,
}

/// How many hits the census put in each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub target: usize,
    pub other: usize,
    pub prose: usize,
    pub unknown: usize,
}

/// What was proven about a change, and what wasn't.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub census: Option<Tally>,
    pub uncertain_references: Vec<Uncertain>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vouched: Vec<crate::Vouched>,
    pub not_modified: Vec<Mention>,
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Box<crate::MoveImpact>>,
}

impl Evidence {
    pub fn completeness(&self) -> Completeness {
        if self.uncertain_references.is_empty() {
            Completeness::Complete
        } else {
            Completeness::Partial
        }
    }
}
