//! What a run did.

use std::path::PathBuf;

use recut_improve::Watched;
use serde::Serialize;

use crate::state::{Proposal, Stage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// A pull request was opened or, with no forge, a branch was left.
    Proposed,
    DryRun,
    /// As many proposals are open as may be.
    Waiting,
    OverBudget,
    /// There is no target, or none that can be done.
    #[default]
    NoOp,
    /// Every change that was made failed its gates or its verdict.
    Rejected,
    /// Too many runs in a row have failed.
    Stopped,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub outcome: Outcome,
    pub name: String,
    pub base: String,
    pub cursor: Option<String>,
    /// By this run.
    pub proposed: Vec<Proposed>,
    /// By earlier runs: those still open, and those that this run found merged or declined.
    pub earlier: Vec<Proposed>,
    pub held: Vec<Held>,
    pub watch: Vec<Watched>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposed {
    pub title: String,
    pub branch: String,
    pub files: Vec<String>,
    pub draft: bool,
    /// `None` after a dry run.
    pub stage: Option<Stage>,
    pub url: Option<String>,
    /// With no forge: where the pull request's text was left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_file: Option<PathBuf>,
    /// After a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// A change that was verified, and may not be proposed yet.
#[derive(Serialize)]
pub struct Held {
    pub title: String,
    pub reason: String,
}

impl From<&Proposal> for Proposed {
    fn from(proposal: &Proposal) -> Self {
        Self {
            title: proposal.title.clone(),
            branch: proposal.branch.clone(),
            files: proposal.files.clone(),
            draft: proposal.draft,
            stage: Some(proposal.stage),
            url: proposal.url.clone(),
            body_file: None,
            body: None,
            diff: None,
        }
    }
}
