//! What was proven about a change, and what wasn't.

use recut_model::{Mention, Tally, Uncertain};

use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, clip, count};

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
    let shown = &unknowns[..unknowns.len().min(page.cap(8, usize::MAX))];
    let width = page.cap(70, usize::MAX);
    let mut groups: Vec<Vec<&Uncertain>> = Vec::new();
    for unknown in shown {
        match groups.iter_mut().find(|g| g[0].reason == unknown.reason) {
            Some(group) => group.push(unknown),
            None => groups.push(vec![unknown]),
        }
    }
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
    if shown.len() < unknowns.len() {
        let left_out = unknowns.len() - shown.len();
        page.line(format_args!(
            "  … and {left_out} more; output_format \"json\" lists all"
        ));
    }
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
    page.list(warnings, page.cap(5, usize::MAX), |page, warning| {
        page.put(DOUBT, "Warning: ").line(warning);
    });
}
