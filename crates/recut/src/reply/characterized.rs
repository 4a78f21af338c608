//! A new test, with the evidence that it bites.

use recut_gates::Characterization;
use serde_json::Value;

use super::{Reply, to_json};
use crate::page::{ACCENT, DOUBT, GOOD, PLAIN, Page, clip, count};

pub struct Characterized {
    /// The preview of the test, or the reply to writing it.
    pub reply: Box<dyn Reply>,
    pub test: Characterization,
}

impl Reply for Characterized {
    fn json(&self) -> Value {
        let mut json = self.reply.json();
        json["characterization"] = to_json(&self.test);
        json
    }

    fn text(&self, page: &mut Page) {
        let test = &self.test;
        let caught = test.mutants.iter().filter(|it| it.caught).count();
        page.line(format_args!(
            "The test has {}, passes, and catches {caught} of {} put into the code:",
            count(test.cases, "case"),
            count(test.mutants.len(), "mistake"),
        ));
        for mutant in &test.mutants {
            let (style, word) = if mutant.caught {
                (GOOD, "caught")
            } else {
                (DOUBT, "missed")
            };
            page.put(style, format_args!("  {word}"))
                .put(ACCENT, format_args!("  line {}", mutant.line));
            page.line(match (mutant.before.as_str(), mutant.after.as_str()) {
                ("", after) => format!("  added `{}`", after.trim()),
                (before, "") => format!("  left out `{}`", clip(before.trim(), 40)),
                (before, after) => format!("  `{}` to `{}`", clip(before, 40), clip(after, 40)),
            });
        }
        page.put(PLAIN, "It runs with ").put(ACCENT, &test.command);
        page.line(if test.folder.is_empty() {
            String::new()
        } else {
            format!(" in {}", test.folder)
        });
        page.gap();
        self.reply.text(page);
    }

    fn failed(&self) -> bool {
        self.reply.failed()
    }

    fn is_error(&self) -> bool {
        self.reply.is_error()
    }
}
