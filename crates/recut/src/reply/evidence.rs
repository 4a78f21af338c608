//! What was proven about a change, and what wasn't.

use recut_model::{Mention, Tally, Uncertain, Vouched, Vouching, causes};

use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, clip, count};

/// How many an agent gets in a text reply.
const UNKNOWN_CAUSES: usize = 5;
const UNKNOWN_PLACES: usize = 10;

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

/// By cause. Every cause is named before any gets a second place.
pub fn unknowns(page: &mut Page, unknowns: &[Uncertain]) {
    if unknowns.is_empty() {
        return;
    }
    let (width, causes) = (page.cap(70, usize::MAX), causes(unknowns));
    let shown = page.cap(UNKNOWN_CAUSES, usize::MAX).min(causes.len());
    let places = page
        .cap(UNKNOWN_PLACES, 10 * UNKNOWN_PLACES)
        .div_ceil(shown);
    page.gap();
    let heading = format!("Unknown, not edited ({}):", unknowns.len());
    page.put(DOUBT, heading).end();
    for cause in &causes[..shown] {
        page.put(FAINT, format_args!("  kind:{} ", cause.kind));
        page.line(format!("{}. {}", cause.reason, cause.risk).trim_end());
        for unknown in cause.places.iter().take(places) {
            page.put(PLAIN, "    ").put(STRONG, &unknown.id);
            page.put(ACCENT, format_args!(" {}:{} ", unknown.file, unknown.line));
            page.line(clip(&unknown.excerpt, width));
        }
    }
    let listed: usize = causes[..shown].iter().map(|it| it.count.min(places)).sum();
    if listed < unknowns.len() {
        let json = ["output_format \"json\"", "--json"][usize::from(page.shell().is_some())];
        page.line(format_args!(
            "  … and {} more; {json} lists all",
            unknowns.len() - listed
        ));
    }
}

pub fn vouched(page: &mut Page, vouched: &[Vouched]) {
    if !vouched.is_empty() {
        let included = vouched
            .iter()
            .filter(|it| it.verdict == Vouching::Included)
            .count();
        let excluded = vouched.len() - included;
        page.line(format_args!(
            "On your word: {included} included, {excluded} excluded."
        ));
    }
}

pub fn prose(page: &mut Page, mentions: &[Mention]) {
    let title = format!("Prose, not edited ({})", mentions.len());
    page.section(STRONG, title, mentions, page.cap(3, 10), mention);
}

pub fn mention(page: &mut Page, mention: &Mention) {
    page.put(ACCENT, format_args!("  {}:{}", mention.file, mention.line));
    if page.shell().is_some() {
        page.put(FAINT, format_args!(" {}", mention.excerpt));
    }
    page.end();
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
