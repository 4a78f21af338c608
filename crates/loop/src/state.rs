//! What one loop remembers between runs. `docs/loop.md` describes the format.

use recut_model::{Refusal, Status};
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    version: u64,
    /// The commit up to which the base branch has been dealt with.
    pub cursor: Option<String>,
    /// Older code may still hold targets, so an empty range isn't the end.
    pub has_backlog: bool,
    /// Rejected attempts since the last that wasn't.
    pub failures: u32,
    /// The UTC date on which `attempts` were made.
    pub day: String,
    pub attempts: u32,
    /// The keys of targets whose change was rejected.
    pub rejected: Vec<String>,
    /// Oldest first.
    pub proposals: Vec<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub key: String,
    pub title: String,
    pub branch: String,
    pub commit: String,
    /// The base branch's commit that it was made on.
    pub base: String,
    pub files: Vec<String>,
    pub stage: Stage,
    pub draft: bool,
    /// Kept until the pull request is open, so that any later run can open it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The branch exists. The pull request, its labels or its reviewers may not.
    Pushed,
    Open,
    Merged,
    Declined,
}

impl Proposal {
    pub fn is_pending(&self) -> bool {
        matches!(self.stage, Stage::Pushed | Stage::Open)
    }
}

impl State {
    pub fn new() -> Self {
        Self {
            version: VERSION,
            ..Self::default()
        }
    }

    /// `place` says where the text is kept.
    pub fn read(text: &str, place: &str) -> Result<Self, Refusal> {
        let damaged = |error: serde_json::Error| {
            Refusal::new(
                Status::Blocked,
                format!("the loop's state in {place} can't be read: {error}"),
                "Set that ref back to an earlier commit of its own, or delete it to start afresh.",
            )
        };
        let value: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
        if let Some(version) = value["version"].as_u64().filter(|&it| it > VERSION) {
            let reason = format!(
                "the loop's state in {place} has version {version}, which is newer than this recut"
            );
            return Err(Refusal::new(Status::Blocked, reason, "Upgrade recut."));
        }
        serde_json::from_value(value).map_err(damaged)
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("the state holds only JSON values") + "\n"
    }

    pub fn pending(&self) -> impl Iterator<Item = &Proposal> {
        self.proposals.iter().filter(|it| it.is_pending())
    }

    pub fn attempts_on(&self, day: &str) -> u32 {
        if self.day == day { self.attempts } else { 0 }
    }

    pub fn count_attempt(&mut self, day: &str) {
        self.attempts = self.attempts_on(day).saturating_add(1);
        self.day = day.to_owned();
    }

    /// The targets not to try. One that was merged may come up again, as a file that is still too long does.
    pub fn spent_keys(&self) -> Vec<String> {
        let proposed = self.proposals.iter().filter(|it| it.stage != Stage::Merged);
        let keys = proposed.map(|it| &it.key).chain(&self.rejected);
        keys.cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../tests/fixtures/state-v1.json");

    #[test]
    fn version_1_opens_whole() {
        let state = State::read(VERSION_1, "here").unwrap();
        assert_eq!(state.text(), VERSION_1);
        assert_eq!(state.spent_keys(), ["declined", "pushed", "rejected"]);
        assert_eq!(
            ["2026-01-02", "2026-01-03"].map(|day| state.attempts_on(day)),
            [2, 0]
        );
    }

    #[test]
    fn a_newer_or_damaged_state_is_refused() {
        let reason = |text| State::read(text, "here").unwrap_err().reason.to_string();
        assert!(reason(r#"{"version": 2}"#).contains("newer"));
        assert!(reason(r#"{"version": 1}"#).contains("can't be read"));
    }
}
