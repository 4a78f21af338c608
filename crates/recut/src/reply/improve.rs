//! What `improve` did, or would do.

use recut_improve::{ArchitectureProposal, Mode, Outcome, Report, Round, Target};
use recut_model::Status;
use recut_workflow::Token;
use serde_json::{Value, json};

use super::{Reply, diff, verdict};
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG, clip, quote};

const REASON_CHARS: usize = 240;

pub struct Improved {
    pub report: Report,
    /// Writes the round of a dry run.
    pub token: Option<Token>,
    pub mode: Mode,
    pub as_markdown: bool,
}

/// The write of a round that a preview verified.
pub struct Confirmed(pub Box<dyn Reply>);

impl Reply for Confirmed {
    fn json(&self) -> Value {
        let mut json = self.0.json();
        json["outcome"] = json!(Outcome::Applied);
        json
    }

    fn text(&self, page: &mut Page) {
        self.0.text(page);
    }
}

impl Reply for Improved {
    fn json(&self) -> Value {
        let status = match self.report.outcome {
            Outcome::Applied => Status::Applied,
            Outcome::Reverted => Status::RolledBack,
            _ if self.token.is_some() => Status::PreviewOk,
            _ => Status::Ok,
        };
        let mut json = super::with_status(status, &self.report.json());
        if let Some(token) = &self.token {
            json["confirmToken"] = json!(token.value);
            json["expiresAt"] = json!(token.expires_at);
        }
        json
    }

    fn text(&self, page: &mut Page) {
        let report = &self.report;
        if self.as_markdown {
            return report.markdown().lines().for_each(|it| page.line(it));
        }
        report.rounds.iter().for_each(|it| round(page, it));
        if let (Outcome::Reverted, Some(verdict)) = (report.outcome, &report.verdict) {
            verdict::describe(page, verdict);
        }
        if let Some(own) = &report.proposal {
            proposal(page, own);
        }
        let rows = match self.mode {
            Mode::Survey => page.cap(10, 40),
            _ => page.cap(3, 8),
        };
        page.section(
            STRONG,
            "Candidates",
            &report.candidates,
            rows,
            |page, it| {
                let tier = it.tier.map(|it| format!("{it} ")).unwrap_or_default();
                page.put(FAINT, format_args!("  {tier}"))
                    .line(&it.target.title);
                about(page, &it.target);
            },
        );
        page.section(STRONG, "Watch", &report.watch, rows, |page, it| {
            page.put(ACCENT, format_args!("  {}", it.target.key));
            page.put(BAD, if it.reverted { " reverted" } else { "" })
                .end();
            page.line(format_args!("     {}", clip(&it.reason, REASON_CHARS)));
        });
        page.section(
            STRONG,
            "Escalations",
            &report.escalations,
            page.cap(10, 40),
            |page, it| {
                page.put(DOUBT, format_args!("  To {}", it.to));
                page.line(format_args!(
                    ", on {}: {}",
                    it.key,
                    clip(&it.reason, 2 * REASON_CHARS)
                ));
            },
        );
        page.gap();
        page.warnings(&report.warnings);
        let style = match report.outcome {
            Outcome::Reverted => BAD,
            Outcome::Watch => DOUBT,
            _ if report.needs_review() => DOUBT,
            _ => GOOD,
        };
        let is_verified = self.mode == Mode::DryRun && !report.rounds.is_empty();
        let word = if is_verified {
            "VERIFIED".into()
        } else {
            report.outcome.to_string().to_uppercase()
        };
        page.put(style, word)
            .line(format_args!(": {}", report.summary()));
        self.next(page);
    }

    fn failed(&self) -> bool {
        self.report.outcome == Outcome::Reverted
            || (self.mode == Mode::Apply && self.report.rules_hold == Some(false))
    }
}

impl Improved {
    fn next(&self, page: &mut Page) {
        let report = &self.report;
        let mut slices = report.proposal.iter().flat_map(|it| &it.slices);
        let slice = slices.find(|it| it.built_in).map(|it| &it.target.key);
        let has_more = self.mode == Mode::Survey && !report.candidates.is_empty();
        match (page.shell(), &self.token, slice) {
            (Some(shell), Some(token), _) => {
                page.offer(
                    "To write it:",
                    &shell.command(format!("apply {}", token.value)),
                );
            }
            (Some(shell), _, Some(key)) => {
                let command = shell.command(format!("improve --slice {} --apply", quote(key)));
                page.offer("To approve a slice:", &command);
            }
            (Some(shell), ..) if has_more => {
                page.offer(
                    "To make the first change that the gates allow:",
                    &shell.again("--apply"),
                );
            }
            (Some(shell), ..) if report.outcome == Outcome::Applied => {
                page.offer("To take the last change back:", &shell.command("undo"));
            }
            (None, Some(token), _) => {
                page.next(format_args!(
                    "repeat with mode \"apply\" and confirm_token \"{}\"",
                    token.value
                ));
            }
            (None, ..) if report.proposal.is_some() => {
                page.next("have the user approve one `slice`.")
            }
            (None, ..) if has_more => {
                page.next(
                    "a change needs its gates run: restart the server with RECUT_ALLOW_COMMANDS=1.",
                );
            }
            _ => {}
        }
    }
}

fn about(page: &mut Page, target: &Target) {
    let places: Vec<_> = target
        .locations
        .iter()
        .take(3)
        .map(ToString::to_string)
        .collect();
    page.put(
        PLAIN,
        format_args!("     {} ", clip(&target.detail, REASON_CHARS)),
    );
    page.put(FAINT, places.join(" ")).end();
}

fn round(page: &mut Page, round: &Round) {
    page.gap();
    page.put(STRONG, &round.target.title).end();
    about(page, &round.target);
    match page.shell() {
        Some(_) => diff::changes(page, &round.changes),
        None => {
            let diff = round.diff();
            page.list(&Vec::from_iter(diff.lines()), 120, |page, it| page.line(it));
        }
    }
    page.gap();
    verdict::describe(page, &round.verdict);
}

fn proposal(page: &mut Page, proposal: &ArchitectureProposal) {
    let row = |page: &mut Page, it: &String| page.line(format_args!("  {it}"));
    page.section(STRONG, "Problem", &proposal.problem, usize::MAX, row);
    for (index, phase) in proposal.phases.iter().enumerate() {
        let slices = phase.slices.iter();
        let slices: Vec<_> = slices
            .filter_map(|key| proposal.slices.iter().find(|it| it.target.key == *key))
            .collect();
        let title = format!("Phase {}. {}", index + 1, phase.title);
        page.section(STRONG, &title, &slices, usize::MAX, |page, it| {
            page.put(FAINT, format_args!("  {} ", it.tier))
                .put(ACCENT, &it.target.key)
                .end();
            about(page, &it.target);
            let by = if it.built_in {
                "Built in"
            } else {
                "Not built in"
            };
            page.line(format_args!(
                "     {by}: {}",
                clip(&it.approach, REASON_CHARS)
            ));
        });
    }
    page.section(STRONG, "Risks", &proposal.risks, usize::MAX, row);
}
