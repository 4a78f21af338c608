//! The verdict on a diff.

use super::with_status;
use crate::page::at;
use recut_model::Status;
use recut_verify::{Decision, Finding, Structure, Verdict};
use serde_json::Value;

use super::Reply;
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, Page, STRONG, clip, count};

const MESSAGE_CHARS: usize = 300;

pub struct Judged {
    pub verdict: Verdict,
    /// Anything short of approval fails.
    pub is_strict: bool,
    /// The caller may have the repository's commands run.
    pub may_run: bool,
}

fn finding(page: &mut Page, finding: &Finding) {
    let style = match finding.effect {
        Decision::Reject => BAD,
        _ => DOUBT,
    };
    page.put(style, format_args!("  {} ", finding.code));
    if !finding.file.is_empty() {
        page.put(ACCENT, at(&finding.file, finding.line) + " ");
    }
    page.line(clip(&finding.message, MESSAGE_CHARS));
}

/// The verdict as one part of a longer report.
pub fn describe(page: &mut Page, verdict: &Verdict) {
    headline(page, verdict);
    page.list(&verdict.findings, page.cap(15, 100), finding);
    if let Some(report) = &verdict.gates {
        super::gates::details(page, report);
    }
}

fn headline(page: &mut Page, verdict: &Verdict) {
    let style = match verdict.decision {
        Decision::Approve => GOOD,
        Decision::Review => DOUBT,
        Decision::Reject => BAD,
    };
    page.put(style, verdict.decision);
    page.line(format_args!(
        ": {}, tier {}, confidence {:.2}",
        verdict.structure, verdict.tier, verdict.confidence
    ));
}

impl Judged {
    fn gates(&self, page: &mut Page) {
        page.put(STRONG, "Gates: ");
        let Some(report) = &self.verdict.gates else {
            return page.line("not run");
        };
        page.line(report.outcome);
        super::gates::details(page, report);
        page.gap();
    }

    fn next(&self) -> &'static str {
        let verdict = &self.verdict;
        match verdict.decision {
            _ if verdict.files.is_empty() => {
                "Nothing differs from the base. Name another with `base`."
            }
            Decision::Approve => "Merge it.",
            Decision::Reject => {
                "Take what the findings name out of this change, and make it separately."
            }
            _ if verdict.structure != Structure::Conserved => {
                "Have a person read the unexplained places."
            }
            _ if !verdict.findings.is_empty() => "Have a person weigh the findings.",
            _ if verdict.gates.is_some() => {
                "Add tests that reach the changed lines, or have a person approve it."
            }
            _ if self.may_run => "Verify with the gates for an approval.",
            _ => {
                "Run the tests, or restart the server with RECUT_ALLOW_COMMANDS=1 to have them run."
            }
        }
    }
}

impl Reply for Judged {
    fn json(&self) -> Value {
        let mut reply = with_status(Status::Ok, &self.verdict);
        reply["next"] = self.next().into();
        reply
    }

    fn text(&self, page: &mut Page) {
        let verdict = &self.verdict;
        headline(page, verdict);
        let files = count(verdict.files.len(), "file");
        let base = verdict.base.get(..10).unwrap_or(&verdict.base);
        page.put(FAINT, format_args!("{files} changed since {base}"))
            .end();
        page.section(
            STRONG,
            "Explained",
            &verdict.explained,
            page.cap(10, 60),
            |page, it| {
                page.put(FAINT, format_args!("  {} ", it.tier))
                    .line(clip(&it.summary, MESSAGE_CHARS));
            },
        );
        page.section(
            STRONG,
            "Findings",
            &verdict.findings,
            page.cap(15, 100),
            finding,
        );
        page.gap();
        super::evidence::warnings(page, &verdict.warnings);
        self.gates(page);
        page.next(self.next());
    }

    fn failed(&self) -> bool {
        match self.verdict.decision {
            Decision::Approve => false,
            Decision::Review => self.is_strict,
            Decision::Reject => true,
        }
    }
}
