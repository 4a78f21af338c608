//! The refactor detector's hints. A person sees two copies side by side.

use recut_detect::{Differences, Hint, HintKind, Hints, Location};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Finding, Found};
use crate::page::{ACCENT, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG, clip, count, inert, quote};

const DEFAULT_COLUMNS: usize = 120;
const EXCERPT_ROWS: usize = 12;
/// Copies listed for a person. An agent gets all, to pass on.
const LISTED_COPIES: usize = 6;

impl Found for Hints {
    fn text(&self, page: &mut Page) {
        let is_duplicate = |hint: &&Hint| hint.kind == HintKind::DuplicationBlock;
        let (duplicates, oversized): (Vec<_>, Vec<_>) = self.hints.iter().partition(is_duplicate);
        for (index, hint) in duplicates.iter().enumerate() {
            duplicate(page, index + 1, hint);
            page.gap();
        }
        if !oversized.is_empty() {
            page.put(STRONG, "Lines  Oversized").end();
        }
        for hint in &oversized {
            page.put(PLAIN, format_args!("{:>5}  ", hint.lines));
            match &hint.function {
                Some(name) => page
                    .put(ACCENT, &hint.locations[0])
                    .line(format_args!(" {name}")),
                None => page.put(ACCENT, &hint.path).end(),
            }
        }
        page.gap();
        let files = count(self.files_scanned, "file");
        match (count(duplicates.len(), "duplicate"), oversized.len()) {
            _ if self.hints.is_empty() => {
                page.put(GOOD, "Nothing found")
                    .line(format_args!(" in {files}."));
            }
            (found, 0) => page.line(format_args!("{found} in {files}.")),
            (found, units) => {
                let units = count(units, "oversized unit");
                page.line(format_args!("{found} and {units} in {files}."));
            }
        }
        let is_mergeable = |hint: &&&Hint| hint.differences.is_some_and(|it| it.outer_names == 0);
        let Some(best) = duplicates.iter().find(is_mergeable) else {
            return;
        };
        let Some(shell) = page.shell() else {
            return page.next("deduplicate takes a duplicate's locations.");
        };
        let ranges: Vec<_> = best
            .locations
            .iter()
            .map(|it| quote(&it.to_string()))
            .collect();
        let guard = if ranges.iter().any(|it| it.starts_with('-')) {
            "-- "
        } else {
            ""
        };
        let command = shell.command(format_args!("dedupe {guard}{}", ranges.join(" ")));
        page.put(STRONG, "Next: ")
            .offer("preview a merge:", &command);
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |hint: &Hint| {
            let (rule, about, message) = match hint.kind {
                HintKind::DuplicationBlock => {
                    let others: Vec<_> = hint.locations[1..]
                        .iter()
                        .map(Location::to_string)
                        .collect();
                    let message = format!("{}. Also at {}.", summary(hint), others.join(", "));
                    ("duplication_block", "Code that is copied", message)
                }
                HintKind::OversizedUnit => {
                    let unit = hint.function.as_deref().unwrap_or("This file");
                    let message = format!("{unit} has {} lines.", hint.lines);
                    (
                        "oversized_unit",
                        "A file or function that is too long",
                        message,
                    )
                }
            };
            Finding {
                rule,
                about,
                message,
                places: hint.locations.clone(),
            }
        };
        self.hints.iter().map(finding).collect()
    }
}

fn summary(hint: &Hint) -> String {
    let Differences {
        locals,
        literals,
        outer_names,
    } = hint.differences.unwrap_or_default();
    let kinds = [
        (locals, "local name"),
        (literals, "literal"),
        (outer_names, "outer name"),
    ];
    let present = kinds.iter().filter(|(number, _)| *number > 0);
    let listed: Vec<_> = present
        .map(|&(number, noun)| count(number as usize, noun))
        .collect();
    let likeness = match listed.is_empty() {
        true => "identical".to_owned(),
        false => format!("differing in {}", listed.join(", ")),
    };
    let (copies, lines) = (hint.locations.len(), count(hint.lines as usize, "line"));
    format!(
        "{copies} copies of {lines}, {likeness}; saves about {}",
        hint.saving
    )
}

fn duplicate(page: &mut Page, number: usize, hint: &Hint) {
    page.put(STRONG, format_args!("{number}. "))
        .line(summary(hint));
    page.list(
        &hint.locations,
        page.cap(usize::MAX, LISTED_COPIES),
        |page, at| {
            page.put(PLAIN, "   ").put(ACCENT, at).end();
        },
    );
    if let (Some(_), [left, right]) = (page.shell(), &hint.excerpts[..]) {
        side_by_side(
            page,
            [left, right],
            [&hint.locations[0], &hint.locations[1]],
        );
    }
}

/// Lines that differ are marked between the columns.
fn side_by_side(page: &mut Page, texts: [&str; 2], places: [&Location; 2]) {
    let columns = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
    let width = (columns.unwrap_or(DEFAULT_COLUMNS).clamp(60, 400) - 3) / 2 - 6;
    let sides = texts.map(dedented);
    let mut rows = Vec::new();
    let [ours, theirs] = sides
        .each_ref()
        .map(|it| &it[..it.len().min(4 * EXCERPT_ROWS)]);
    for change in capture_diff_slices(Algorithm::Myers, ours, theirs) {
        let (tag, left, right) = change.as_tag_tuple();
        for step in 0..left.len().max(right.len()) {
            rows.push((
                tag == DiffTag::Equal,
                [left.clone().nth(step), right.clone().nth(step)],
            ));
        }
    }
    let cell = |side: usize, index: Option<usize>| {
        index.map_or((String::new(), String::new()), |index| {
            let number = places[side].start_line as usize + index;
            (number.to_string(), clip(&sides[side][index], width - 1))
        })
    };
    for &(is_same, [left, right]) in rows.iter().take(EXCERPT_ROWS) {
        let ((left_number, left), (right_number, right)) = (cell(0, left), cell(1, right));
        page.put(FAINT, format_args!("{left_number:>5} "));
        page.put(PLAIN, format_args!("{left:<width$}"));
        match is_same {
            true => page.put(FAINT, " │ "),
            false => page.put(DOUBT, " ≠ "),
        };
        page.put(FAINT, format_args!("{right_number:>5} "))
            .line(right);
    }
    if rows.len() > EXCERPT_ROWS {
        page.put(FAINT, "      …").end();
    }
}

fn dedented(text: &str) -> Vec<String> {
    let lines: Vec<_> = text
        .lines()
        .map(|it| inert(&it.trim_end().replace('\t', "    ")))
        .collect();
    let indent = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let common = lines
        .iter()
        .filter(|it| !it.is_empty())
        .map(indent)
        .min()
        .unwrap_or(0);
    lines
        .iter()
        .map(|line| line.get(common..).unwrap_or_default().to_owned())
        .collect()
}
