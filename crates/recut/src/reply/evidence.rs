//! What was proven about a change, and what wasn't.

use recut_model::{Mention, Tally, Uncertain};

use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, clip, count};

/// An agent gets as many unknowns as fit in this, with their reasons.
const UNKNOWN_BYTES: usize = 1200;

pub fn census(page: &mut Page, tally: &Tally) {
    let classes = [
        (tally.target, "the target"),
        (tally.other, "another symbol"),
        (tally.prose, "prose"),
    ];
    let mut parts: Vec<_> = (classes.iter().filter(|(hits, _)| *hits > 0))
        .map(|(hits, class)| format!("{hits} {class}"))
        .collect();
    parts.push(format!("{} unknown", tally.unknown));
    let total = tally.target + tally.other + tally.prose + tally.unknown;
    let total = count(total, "occurrence");
    page.line(format_args!("{total} of the name: {}.", parts.join(", ")));
}

/// Grouped by reason, which is the long part and is often shared.
pub fn unknowns(page: &mut Page, unknowns: &[Uncertain]) {
    if unknowns.is_empty() {
        return;
    }
    let width = page.cap(70, usize::MAX);
    let groups = by_reason(unknowns, width, page.cap(UNKNOWN_BYTES, usize::MAX));
    let left_out = unknowns.len() - groups.iter().map(Vec::len).sum::<usize>();
    page.gap();
    let heading = format!("Unknown, not edited ({}):", unknowns.len());
    page.put(DOUBT, heading).end();
    for group in groups {
        page.line(format_args!("  {}", group[0].reason));
        for unknown in group {
            page.put(PLAIN, "    ").put(STRONG, &unknown.id);
            page.put(ACCENT, format_args!(" {}:{} ", unknown.file, unknown.line));
            page.line(clip(&unknown.excerpt, width));
        }
    }
    if left_out > 0 {
        page.line(format_args!(
            "  … and {left_out} more; output_format \"json\" lists all"
        ));
    }
}

/// The first unknown, and those after it that fit in `room`.
fn by_reason(unknowns: &[Uncertain], width: usize, room: usize) -> Vec<Vec<&Uncertain>> {
    let mut groups: Vec<Vec<&Uncertain>> = Vec::new();
    let mut used = 0;
    for unknown in unknowns {
        let group = groups.iter().position(|it| it[0].reason == unknown.reason);
        used += unknown.id.len() + unknown.file.len() + unknown.excerpt.len().min(width);
        used += group.map_or(unknown.reason.len(), |_| 0);
        match group {
            _ if used > room && !groups.is_empty() => break,
            Some(group) => groups[group].push(unknown),
            None => groups.push(vec![unknown]),
        }
    }
    groups
}

pub fn prose(page: &mut Page, mentions: &[Mention]) {
    if mentions.is_empty() {
        return;
    }
    page.gap();
    let heading = format!("Prose, not edited ({}):", mentions.len());
    page.put(STRONG, heading).end();
    let with_text = page.shell().is_some();
    page.list(mentions, page.cap(3, 10), |page, mention| {
        page.put(ACCENT, format_args!("  {}:{}", mention.file, mention.line));
        if with_text {
            page.put(FAINT, format_args!(" {}", mention.excerpt));
        }
        page.end();
    });
}

pub fn warnings(page: &mut Page, warnings: &[String]) {
    if !warnings.is_empty() {
        page.gap();
    }
    let width = page.cap(400, usize::MAX);
    page.list(warnings, page.cap(5, usize::MAX), |page, warning| {
        page.put(DOUBT, "Warning: ").line(clip(warning, width));
    });
}
