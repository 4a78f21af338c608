//! What a run of `loop` or `heal` did.

use recut_loop::{Outcome, Proposed, Report, Stage};
use recut_model::Status;
use serde_json::Value;

use super::Reply;
use crate::page::{BAD, DOUBT, FAINT, GOOD, Page, STRONG};

impl Reply for Report {
    fn json(&self) -> Value {
        super::with_status(Status::Ok, self)
    }

    fn text(&self, page: &mut Page) {
        page.warnings(&self.warnings);
        for proposed in self.earlier.iter().chain(&self.proposed) {
            proposal(page, proposed);
        }
        for held in &self.held {
            page.put(DOUBT, "Held: ")
                .line(format_args!("{}: {}", held.title, held.reason));
        }
        page.list(&self.watch, page.cap(3, 10), |page, it| {
            let word = if it.reverted { "Rejected: " } else { "Watch: " };
            page.put(FAINT, word)
                .line(format_args!("{}: {}", it.target.title, it.reason));
        });
        let (style, ending) = match self.outcome {
            Outcome::Proposed => return,
            Outcome::DryRun => (STRONG, "A dry run: nothing was pushed, opened or stored."),
            Outcome::Waiting => (
                STRONG,
                "Nothing new until what is open is merged or closed.",
            ),
            Outcome::OverBudget => (STRONG, "Today's budget is used up."),
            Outcome::NoOp => (STRONG, "Nothing to propose."),
            Outcome::Rejected => (BAD, "No change passed, so nothing was proposed."),
            Outcome::Stopped => (
                BAD,
                "Stopped after repeated failures. Mend their cause, then run it once with --resume.",
            ),
        };
        page.put(style, ending).end();
    }

    fn failed(&self) -> bool {
        matches!(self.outcome, Outcome::Rejected | Outcome::Stopped)
    }
}

fn proposal(page: &mut Page, it: &Proposed) {
    let word = match it.stage {
        None => "Would propose",
        Some(Stage::Pushed) => "Branch",
        Some(Stage::Open) if it.draft => "Draft",
        Some(Stage::Open) => "Open",
        Some(Stage::Merged) => "Merged",
        Some(Stage::Declined) => "Declined",
    };
    page.put(GOOD, format_args!("{word}: ")).line(&it.title);
    page.line(format_args!("  {}", it.url.as_ref().unwrap_or(&it.branch)));
    if let Some(file) = &it.body_file {
        page.line(format_args!("  There is no forge or no token, so open its pull request yourself, with the text in {}", file.display()));
    }
    for text in it.diff.iter().chain(&it.body) {
        page.gap();
        text.lines().for_each(|line| page.line(line));
        page.gap();
    }
}
