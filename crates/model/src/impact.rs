use serde::{Deserialize, Serialize};

/// What a move does to the shape of the repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MoveImpact {
    /// Each is a loop of files that load each other.
    pub cycles: Turnover<Vec<String>>,
    /// Of the team's rules, each with its message as the note.
    pub violations: Turnover<crate::Place>,
    pub blast_radius: BlastRadius,
    /// `O2` inside one package, and `O3` across packages.
    pub tier: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turnover<T> {
    pub introduced: Vec<T>,
    pub removed: Vec<T>,
}

/// How many files a move concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlastRadius {
    pub edited_files: usize,
    /// Of the files that code leaves.
    pub direct_dependents: usize,
    /// At any distance, the direct ones included.
    pub dependents: usize,
}
