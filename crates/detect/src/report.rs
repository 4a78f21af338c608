//! What every detector answers.

use std::fmt;

use recut_model::{Refusal, Status};
use serde::Serialize;

use crate::{Request, Scope};

/// The common fields, and one detector's own.
#[derive(Debug, Serialize)]
pub struct Report<T> {
    pub scope: Scope,
    /// Empty where none was given.
    pub since: String,
    /// There is nothing to act on.
    pub skip: bool,
    pub warnings: Vec<String>,
    /// Whether there are any `caps`.
    pub truncated: bool,
    pub caps: Vec<Cap>,
    #[serde(flatten)]
    pub found: T,
}

/// A limit that cut a list short.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Cap {
    pub field: &'static str,
    pub variable: &'static str,
    pub limit: usize,
    /// How many there are, where that is known.
    pub total: Option<usize>,
}

/// What a detector has to say besides its findings.
#[derive(Default)]
pub(crate) struct Notes {
    warnings: Vec<String>,
    caps: Vec<Cap>,
}

impl Notes {
    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn hit(&mut self, cap: Cap) {
        let Cap {
            field,
            variable,
            limit,
            total,
        } = cap;
        let of = total.map_or("and there are more".to_owned(), |it| format!("of {it}"));
        self.warn(format!(
            "{field} truncated at {limit} {of}. Raise {variable}, or set it to 0 for no limit."
        ));
        self.caps.push(cap);
    }

    /// Keeps the first `limit` items. A limit of 0 keeps all.
    pub fn cap<T>(
        &mut self,
        items: &mut Vec<T>,
        field: &'static str,
        variable: &'static str,
        limit: u32,
    ) {
        let limit = limit as usize;
        if limit > 0 && items.len() > limit {
            self.hit(Cap {
                field,
                variable,
                limit,
                total: Some(items.len()),
            });
            items.truncate(limit);
        }
    }

    pub fn report<T>(self, request: &Request, skip: bool, found: T) -> Report<T> {
        Report {
            scope: request.scope,
            since: request.since.clone().unwrap_or_default(),
            skip,
            warnings: self.warnings,
            truncated: !self.caps.is_empty(),
            caps: self.caps,
            found,
        }
    }
}

/// Why a detector couldn't run: the cause, then the next step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
        }
    }

    pub(crate) fn git(complaint: String) -> Self {
        let cause = complaint.lines().next().unwrap_or("it gave no reason");
        Self::new(format!(
            "git failed: {cause}. See whether `git status` works here."
        ))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(format!("{}. {}", refusal.reason, refusal.next))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(Status::Blocked, error.message, "Then try again.")
    }
}
