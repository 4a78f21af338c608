//! The first stage of a replacement: the matches to choose from.

use recut_model::{Status, Uncertain};
use recut_workflow::refactor::Matches;
use serde::Serialize;
use serde_json::Value;

use super::{Reply, to_json};
use crate::page::{DOUBT, Page, STRONG, count};

const MAX_IN_JSON: usize = 2_000;
const MAX_FOR_PERSON: usize = 200;
const MAX_FOR_AGENT: usize = 25;
const NEXT: &str = "Repeat the call with occurrence_ids, or with expected_count for all of them.";

pub struct Listed(pub Matches);

#[derive(Serialize)]
struct Occurrence<'a> {
    id: &'a str,
    file: &'a str,
    line: u32,
    before: &'a str,
    after: &'a str,
    excerpt: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    status: Status,
    total: usize,
    capped: bool,
    occurrences: Vec<Occurrence<'a>>,
    uncertain_references: &'a [Uncertain],
    next: &'a str,
}

impl Reply for Listed {
    fn json(&self) -> Value {
        let shown = self.0.found.iter().take(MAX_IN_JSON);
        let occurrences = shown.map(|one| Occurrence {
            id: &one.id,
            file: &one.path,
            line: one.line,
            before: &one.before,
            after: &one.after,
            excerpt: &one.excerpt,
        });
        to_json(&Json {
            status: Status::Preview,
            total: self.0.found.len(),
            capped: self.0.found.len() > MAX_IN_JSON,
            occurrences: occurrences.collect(),
            uncertain_references: &self.0.unreadable,
            next: NEXT,
        })
    }

    fn text(&self, page: &mut Page) {
        let (found, shell) = (&self.0.found, page.shell());
        let most = if shell.is_some() {
            MAX_FOR_PERSON
        } else {
            MAX_FOR_AGENT
        };
        page.put(STRONG, count(found.len(), "occurrence")).line("");
        for one in found.iter().take(most) {
            page.line(format_args!(
                "{} {}:{} {}",
                one.id, one.path, one.line, one.excerpt
            ));
        }
        if found.len() > most {
            page.line(format_args!("and {} more", found.len() - most));
        }
        for file in &self.0.unreadable {
            page.put(DOUBT, &file.file)
                .line(format_args!(": {}", file.reason));
        }
        match (found.first(), shell) {
            (None, _) => page.line("Check the pattern and the path."),
            (Some(_), None) => page.line(NEXT),
            (Some(first), Some(shell)) => {
                page.offer(
                    "To preview all of them:",
                    &shell.again(&format!("--count {}", found.len())),
                );
                page.offer(
                    "Or only some:",
                    &shell.again(&format!("--ids {}", first.id)),
                );
            }
        }
    }
}
