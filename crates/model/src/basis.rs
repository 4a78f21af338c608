//! What a token remembers, so that an apply can tell whether its preview still holds.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Plan;

/// What a plan rests on, besides the hashes of its own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Basis {
    /// The call that made the plan, in the front end's own form, if it can be made again.
    pub request: Option<serde_json::Value>,
    /// A digest of each unknown that the preview showed.
    pub unknowns: Vec<String>,
    /// How long before the token the tree was first read.
    pub planning_milliseconds: u64,
}

/// A preview, as its token gives it back.
#[derive(Clone, Debug)]
pub struct Granted {
    pub plan: Plan,
    pub summary: String,
    pub basis: Basis,
    /// The preview may have missed any file that was written from this moment on.
    pub read_at: SystemTime,
}
