//! From a verified change to its pull request.

use recut_improve::Round;
use recut_model::{Refusal, sha256};
use recut_verify::Decision;

use super::Run;
use crate::state::{Proposal, Stage};
use crate::{Outcome, Proposed, body};

impl Run<'_> {
    /// The approvals that a change rests on, or why it must wait.
    pub(super) fn admit<'r>(&'r self, round: &'r Round) -> Result<Vec<(&'r str, &'r str)>, String> {
        for open in self.state.pending() {
            if let Some(file) = open
                .files
                .iter()
                .find(|it| round.verdict.files.contains(it))
            {
                return Err(format!(
                    "{} is still open, and changes {file} too",
                    open.branch
                ));
            }
        }
        (self.settings.healing.as_ref()).map_or(Ok(Vec::new()), |it| it.admit(&round.verdict))
    }

    pub(super) fn draw_up(
        &self,
        improved: &recut_improve::Report,
        round: &Round,
        approvals: &[(&str, &str)],
    ) -> Result<Proposal, Refusal> {
        let (target, verdict) = (&round.target, &round.verdict);
        let message = format!(
            "{}\n\nrecut's verdict: {}, {}, tier {}, confidence {:.2}.\n",
            target.title, verdict.decision, verdict.structure, verdict.tier, verdict.confidence
        );
        let commit = (self.repository).commit_paths(
            &self.checkout.root,
            &self.base_commit,
            &verdict.files,
            &message,
        )?;
        let identity = sha256(format!("{} {}", self.base_commit, target.key).as_bytes());
        Ok(Proposal {
            key: target.key.clone(),
            title: target.title.clone(),
            branch: format!("recut/{}/{}", self.report.name, &identity[..10]),
            body: body::of(improved, &commit, approvals),
            commit,
            base: self.base_commit.clone(),
            files: verdict.files.clone(),
            stage: Stage::Pushed,
            draft: verdict.decision != Decision::Approve,
            url: None,
        })
    }

    pub(super) fn propose(&mut self, proposal: Proposal) -> Result<Option<Outcome>, Refusal> {
        if self.request.dry_run {
            self.report.proposed.push(Proposed {
                stage: None,
                diff: Some(self.repository.diff(&proposal.base, &proposal.commit)?),
                body: Some(proposal.body.clone()),
                ..Proposed::from(&proposal)
            });
            return Ok(Some(Outcome::DryRun));
        }
        self.state.failures = 0;
        self.state.count_attempt(&self.today);
        self.state.proposals.push(proposal.clone());
        self.progress.stage("pushing the branch");
        self.save(Some(&proposal))?;
        let shown = self.advance(self.state.proposals.len() - 1, true)?;
        self.report.proposed.push(shown);
        Ok(None)
    }
}
