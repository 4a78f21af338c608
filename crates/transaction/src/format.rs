//! What all stored formats share: a version, ids, and the refusals for a file that can't be used.

use std::fmt::Display;
use std::io;
use std::path::Path;

use recut_model::{Refusal, Status};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A value that is stored as a line of JSON with a `version` field.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// The version that is written. Each only adds optional fields, so earlier ones are read too.
    const VERSION: u64;
    /// What the user can do about a damaged file, and what that costs.
    const REMEDY: &str;

    fn encode(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u64,
            #[serde(flatten)]
            value: &'a T,
        }
        let versioned = Versioned {
            version: Self::VERSION,
            value: self,
        };
        let mut line = serde_json::to_vec(&versioned).expect("every stored key is a string");
        line.push(b'\n');
        line
    }

    fn decode(path: &Path, json: &[u8]) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Probe {
            version: u64,
        }
        let damaged = |error| Self::damaged(path, error);
        let Probe { version } = serde_json::from_slice(json).map_err(damaged)?;
        if !(1..=Self::VERSION).contains(&version) {
            let (path, known) = (path.display(), Self::VERSION);
            let reason = format!("{path} has format version {version}; this recut knows {known}");
            let next = "Use the version of recut that wrote it, or a later one.";
            return Err(Refusal::new(Status::Blocked, reason, next));
        }
        serde_json::from_slice(json).map_err(damaged)
    }

    fn damaged(path: &Path, detail: impl Display) -> Refusal {
        let reason = format!("{} is damaged: {detail}", path.display());
        Refusal::new(Status::Blocked, reason, Self::REMEDY)
    }
}

/// The refusal for an I/O error that came before anything in the tree was touched.
pub(crate) fn blocked(error: io::Error) -> Refusal {
    let next = "Check the free space and the permissions there, then try again.";
    Refusal::new(Status::Blocked, error.to_string(), next)
}

const ID_DIGITS: usize = 10;

pub(crate) fn new_id() -> Result<String, Refusal> {
    let random = getrandom::u64().map_err(|error| {
        let reason = format!("the system gave no random number: {error}");
        Refusal::new(Status::Blocked, reason, "Try again.")
    })?;
    Ok(format!("{random:016x}")[..ID_DIGITS].to_owned())
}

/// Ids become file names, so one that was read from anywhere is checked first.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() == ID_DIGITS && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
}

/// Seconds since 1970, as RFC 3339 in UTC.
pub(crate) fn timestamp(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds);
    time.unwrap_or(jiff::Timestamp::MAX).to_string()
}
