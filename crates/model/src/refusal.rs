use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Uncertain;

/// The state that a reply reports. The spellings are part of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Ok,
    Preview,
    PreviewOk,
    PreviewBlocked,
    WriteGateClosed,
    Applied,
    Stale,
    TokenUnknown,
    TokenExpired,
    TokenPlanMismatch,
    TokenRepositoryMismatch,
    RepoBusy,
    RolledBack,
    RollbackIncomplete,
    InvalidPlan,
    InvalidArgs,
    NotFound,
    NoChange,
    InvalidNewName,
    Conflict,
    Blocked,
    Unproven,
    NotSupported,
    CountMismatch,
    UnknownOccurrences,
    InvalidPattern,
    FileTooLarge,
    Cancelled,
    InternalError,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A place that a reply points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// 1-based. Absent when the whole file is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What this place has to do with the reply.
    pub note: String,
}

/// A named reason not to go on. Unless `status` says otherwise, nothing was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    pub status: Status,
    pub reason: Box<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// Symbol ids that the user may have meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// The unknowns that stand in the way, where the user can settle them by id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncertain_references: Vec<Uncertain>,
    pub next: Box<str>,
}

impl Refusal {
    pub fn new(status: Status, reason: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into().into(),
            places: Vec::new(),
            candidates: Vec::new(),
            uncertain_references: Vec::new(),
            next: next.into().into(),
        }
    }

    /// The same refusal, with another next step.
    pub fn next(self, next: &str) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    pub fn at(mut self, place: Place) -> Self {
        if !self.places.contains(&place) {
            self.places.push(place);
        }
        self
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.status, self.reason)
    }
}

impl std::error::Error for Refusal {}
