//! A change for an agent: the new lines of a small one, the files and lines of a large one.

use recut_model::{FilePlan, Plan};
use recut_workflow::Change;
use similar::DiffTag;

use super::diff;
use crate::page::{Page, clip, count};

/// A plan with more edits or files than this is only outlined.
const SMALL: usize = 12;
const MAX_LINES: usize = 20;
const MAX_FILES: usize = 15;
const LINE_NUMBERS: usize = 4;
const LINE_CHARS: usize = 100;

pub fn changes(page: &mut Page, plan: &Plan, changes: &[Change]) {
    if plan.total_edits() > SMALL || changes.len() > SMALL {
        let files: Vec<_> = changes.iter().zip(&plan.files).collect();
        return page.list(&files, MAX_FILES, |page, (change, file)| {
            page.line(format_args!("{}{}", diff::title(change), places(file)));
        });
    }
    let mut room = MAX_LINES;
    for change in changes {
        page.line(diff::title(change));
        if change.after.is_some() {
            let rows = new_lines(change);
            page.list(&rows, room.max(1), |page, row| page.line(row));
            room = room.saturating_sub(rows.len());
        }
    }
}

fn places(file: &FilePlan) -> String {
    let mut lines: Vec<_> = file.edits.iter().map(|edit| edit.start_line).collect();
    lines.sort_unstable();
    lines.dedup();
    match lines.len() {
        0 => String::new(),
        1..=LINE_NUMBERS => {
            let lines: Vec<_> = lines.iter().map(u32::to_string).collect();
            format!(":{}", lines.join(","))
        }
        _ => format!(" ({})", count(file.edits.len(), "edit")),
    }
}

fn new_lines(change: &Change) -> Vec<String> {
    let (before, after) = (diff::lines(&change.before), diff::lines(&change.after));
    let mut rows = Vec::new();
    for op in diff::compare(&before, &after).ops() {
        if op.tag() == DiffTag::Equal {
            continue;
        }
        for (at, old) in op
            .new_range()
            .zip(op.old_range().map(Some).chain(std::iter::repeat(None)))
        {
            let old = old.map_or("", |old| before[old]);
            rows.push(format!(" {}: {}", at + 1, around_change(old, after[at])));
        }
        if let removed @ 1.. = op.old_range().len().saturating_sub(op.new_range().len()) {
            let at = op.new_range().end + 1;
            rows.push(format!(" {at}: ({} removed)", count(removed, "line")));
        }
    }
    rows
}

/// The part of `new` in which it first differs from `old`.
fn around_change(old: &str, new: &str) -> String {
    let trim = |character: char| character.is_whitespace() || character == '\u{feff}';
    let (old, new) = (old.trim_matches(trim), new.trim_matches(trim));
    let shared = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    if new.len() <= LINE_CHARS || shared <= LINE_CHARS / 2 {
        return clip(new, LINE_CHARS);
    }
    let from = new.floor_char_boundary(shared - LINE_CHARS / 2);
    format!("…{}", clip(&new[from..], LINE_CHARS))
}
