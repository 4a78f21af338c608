//! The report as Markdown, fit for a pull request. Whatever came from the repository stays text.

use std::fmt::Write;

use recut_verify::Verdict;

use crate::evaluation::spelled;
use crate::{ArchitectureProposal, Outcome, Report, Round, Target};

/// Rows in each list. A forge takes only so long a body.
const ROWS: usize = 20;
const LONGEST: usize = 400;
/// After `@` or `#`, it keeps a forge from finding a user or an issue.
const JOINER: char = '\u{2060}';

fn flattened(text: &str) -> String {
    let is_odd = |it: char| {
        it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut letters = text
        .trim()
        .chars()
        .map(|it| if is_odd(it) { ' ' } else { it });
    let shown: String = letters.by_ref().take(LONGEST).collect();
    shown + letters.next().map_or("", |_| "…")
}

/// One line, as a code span.
pub fn code(text: &str) -> String {
    let text = flattened(text);
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// One line of prose with no markup, link or mention. What is between backticks stays code.
pub fn text(text: &str) -> String {
    let text = flattened(text);
    let parts: Vec<_> = text.split('`').collect();
    let mut result = String::new();
    for (index, part) in parts.iter().enumerate() {
        let is_code = index % 2 == 1 && index + 1 < parts.len() && !part.trim().is_empty();
        // Two spans that touch would be read as one with a longer fence.
        if is_code && !result.ends_with('`') {
            result += &code(part);
            continue;
        }
        let mut letters = part.chars().peekable();
        while let Some(letter) = letters.next() {
            let opens_line = result.chars().all(|it| it.is_ascii_digit());
            let is_link = (letter == ':' && letters.peek() == Some(&'/'))
                || (letter == '.' && result.to_lowercase().ends_with("www"));
            if "\\*_[]<>&|~$#".contains(letter) || (opens_line && "-+=.)".contains(letter)) {
                result.push('\\');
            }
            if is_link {
                result.push(JOINER);
            }
            result.push(letter);
            if matches!(letter, '@' | '#') {
                result.push(JOINER);
            }
        }
    }
    result
}

fn list<T>(page: &mut String, title: &str, items: &[T], row: impl Fn(&T) -> String) {
    if items.is_empty() {
        return;
    }
    _ = write!(page, "\n### {title}\n\n");
    for item in items.iter().take(ROWS) {
        _ = writeln!(page, "- {}", row(item));
    }
    if items.len() > ROWS {
        _ = writeln!(page, "- and {} more", items.len() - ROWS);
    }
}

fn places(target: &Target) -> String {
    let all = target
        .locations
        .iter()
        .take(4)
        .map(|it| code(&it.to_string()));
    let all: Vec<_> = all.collect();
    match all.is_empty() {
        true => text(&target.detail),
        false => format!("{}, at {}", text(&target.detail), all.join(", ")),
    }
}

fn evidence(page: &mut String, verdict: &Verdict) {
    _ = writeln!(
        page,
        "- Verdict: **{}**. The structure is {}, the tier {} and the confidence {:.2}",
        verdict.decision, verdict.structure, verdict.tier, verdict.confidence
    );
    for step in verdict.explained.iter().take(ROWS) {
        _ = writeln!(page, "- Explained: {}", text(&step.summary));
    }
    if let Some(gates) = &verdict.gates {
        for gate in gates.gates.iter().take(ROWS) {
            let passed = match gate.tests_passed {
                0 => String::new(),
                count => format!(", tests passed: {count}"),
            };
            _ = writeln!(
                page,
                "- Gate {}: {}{passed}",
                code(&gate.title()),
                gate.result
            );
        }
        _ = writeln!(page, "- Net: {} ({})", gates.net, text(&gates.net_reason));
    }
    for finding in verdict.findings.iter().take(ROWS) {
        _ = writeln!(page, "- Finding: {}", text(&spelled(finding)));
    }
}

fn round(page: &mut String, round: &Round) {
    let files = |paths: &[String]| {
        let shown: Vec<_> = paths.iter().take(ROWS).map(|it| code(it)).collect();
        shown.join(", ") + if paths.len() > ROWS { ", …" } else { "" }
    };
    _ = write!(page, "\n### {}\n\n", text(&round.target.title));
    _ = writeln!(page, "- Target: {}", places(&round.target));
    let repaired = if round.repaired {
        ", at the second try"
    } else {
        ""
    };
    _ = writeln!(page, "- Implementer: {}{repaired}", round.implementer);
    _ = writeln!(page, "- Files: {}", files(&round.verdict.files));
    if !round.tests_added.is_empty() {
        _ = writeln!(
            page,
            "- Characterization tests: {}",
            files(&round.tests_added)
        );
    }
    evidence(page, &round.verdict);
}

fn proposal(page: &mut String, proposal: &ArchitectureProposal) {
    list(page, "Problem", &proposal.problem, |it| text(it));
    list(page, "Candidate slices", &proposal.slices, |it| {
        let by = if it.built_in {
            "built in"
        } else {
            "not built in"
        };
        let (key, about, how) = (code(&it.target.key), places(&it.target), text(&it.approach));
        format!("{key} ({}, {by}): {about}\n  - Approach: {how}", it.tier)
    });
    list(page, "Phases, in order", &proposal.phases, |it| {
        let keys: Vec<_> = it.slices.iter().map(|it| code(it)).collect();
        format!("{}: {}", it.title, keys.join(", "))
    });
    list(page, "Risks", &proposal.risks, |it| text(it));
}

impl Report {
    /// One sentence on the outcome.
    pub fn summary(&self) -> &'static str {
        match self.outcome {
            Outcome::Survey if self.rounds.is_empty() => "Nothing was run or written.",
            Outcome::Survey => "The change was verified in a copy, and nothing was written.",
            Outcome::Applied if self.needs_review() => {
                "The gates hold, and a person must approve it before it is merged."
            }
            Outcome::Applied => "The gates hold, and the verifier approves.",
            Outcome::Proposal => "Nothing was changed. Approve one slice to have it applied.",
            Outcome::Watch => "No target could be done, and nothing was written.",
            Outcome::Reverted => "The change didn't hold. The files are as they were.",
            Outcome::NoOp => "There is nothing to improve in scope.",
        }
    }

    /// It has no diff, and its headings start at the second level.
    pub fn markdown(&self) -> String {
        let mut page = format!("## recut improve: {}\n\n{}\n", self.outcome, self.summary());
        for one in &self.rounds {
            round(&mut page, one);
        }
        if let (Outcome::Reverted, Some(target), Some(verdict)) =
            (self.outcome, &self.target, &self.verdict)
        {
            _ = write!(page, "\n### Reverted: {}\n\n", text(&target.title));
            evidence(&mut page, verdict);
        }
        if let Some(own) = &self.proposal {
            proposal(&mut page, own);
        }
        list(&mut page, "Escalations", &self.escalations, |it| {
            format!("To {}, on {}: {}", it.to, code(&it.key), text(&it.reason))
        });
        list(&mut page, "Candidates", &self.candidates, |it| {
            let tier = it.tier.map(|it| format!(" ({it})")).unwrap_or_default();
            format!("{}{tier}: {}", text(&it.target.title), places(&it.target))
        });
        list(&mut page, "Watch", &self.watch, |it| {
            let reverted = if it.reverted { " (reverted)" } else { "" };
            format!("{}{reverted}: {}", code(&it.target.key), text(&it.reason))
        });
        list(&mut page, "Warnings", &self.warnings, |it| text(it));
        page
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::{code, text};

    const HOSTILE: &[&str] = &[
        "@octocat, see #12",
        "<img src=x> &#64;a [a](b) ![a](b) **a** _a_ ~~a~~ $a$ a|b",
        "a\n\n# b\n- c\r    d",
        "` <b> `` <i> ``` @a",
        "`a``@b` `",
        "\\`<b>`",
        "1. a",
        "- a",
        "https://example.invalid www.example.invalid",
    ];

    #[test]
    fn the_repository_s_text_stays_text() {
        for given in HOSTILE {
            for written in [text(given), code(given)] {
                for event in Parser::new_ext(&written, Options::all()) {
                    match event {
                        Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                        Event::Code(_) => {}
                        Event::Text(shown) => {
                            for live in ["@o", "@a", "@b", "#1", "s://", "www."] {
                                assert!(!shown.contains(live), "{written}");
                            }
                        }
                        markup => panic!("{markup:?} in {written}"),
                    }
                }
            }
        }
        assert_eq!(text("rename `a_b` in c_d.py"), "rename `a_b` in c\\_d.py");
    }
}
