use crate::page::at;
use recut_model::Refusal;
use serde_json::Value;

use super::{Reply, evidence, to_json};
use crate::page::{ACCENT, BAD, PLAIN, Page, STRONG, clip};

/// A reason can quote the request, and a request can be of any length.
const REASON_CHARS: usize = 1000;

impl Reply for Refusal {
    fn json(&self) -> Value {
        to_json(self)
    }

    fn text(&self, page: &mut Page) {
        page.put(BAD, self.status).put(PLAIN, ": ");
        page.line(clip(&self.reason, REASON_CHARS));
        let cap = page.cap(10, 40);
        page.list(&self.places, cap, |page, place| {
            page.put(PLAIN, "  ")
                .put(ACCENT, at(&place.file, place.line));
            page.put(PLAIN, "  ").line(&place.note);
        });
        if !self.candidates.is_empty() {
            page.line("Candidates:");
            page.list(&self.candidates, cap, |page, id| {
                page.put(PLAIN, "  ").put(ACCENT, id).end();
            });
        }
        evidence::unknowns(page, &self.uncertain_references);
        page.gap();
        match page.shell() {
            Some(shell) if shell.can_repeat() && self.next.contains("--allow-partial") => {
                page.put(STRONG, "Next: ");
                page.offer(&self.next, &shell.again("--apply --allow-partial"));
            }
            _ => page.next(&self.next),
        }
    }
}
