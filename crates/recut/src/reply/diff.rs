//! A unified diff for a person, with the changed words highlighted.

use std::time::Duration;

use anstyle::{AnsiColor, Style};
use recut_workflow::Change;
use similar::{Algorithm, DiffOp, DiffTag, TextDiff};

use crate::page::{ACCENT, FAINT, PLAIN, Page, STRONG, clip};

const CONTEXT_LINES: usize = 2;
/// Past this, as in minified code, the unchanged stretches of a line are cut.
const LONG_STRETCH: usize = 200;
/// After this long on one comparison a coarser, still correct, diff is shown.
const PATIENCE: Duration = Duration::from_millis(500);

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

pub fn changes(page: &mut Page, changes: &[Change]) {
    for change in changes {
        page.gap();
        page.put(STRONG, title(change)).end();
        let (before, after) = (lines(&change.before), lines(&change.after));
        for hunk in compare(&before, &after).grouped_ops(CONTEXT_LINES) {
            let (old, new) = (hunk[0].old_range().start, hunk[0].new_range().start);
            page.put(ACCENT, format_args!("@@ -{} +{} @@", old + 1, new + 1))
                .end();
            hunk.iter()
                .for_each(|op| operation(page, op, &before, &after));
        }
    }
}

/// The file's path, and what happens to the file itself.
pub fn title(change: &Change) -> String {
    let path = &change.path;
    match (&change.before, &change.after, &change.to) {
        (None, None, Some(to)) => format!("{path}/ -> {to}/"),
        (None, ..) => format!("{path} (new)"),
        (_, None, _) => format!("{path} (deleted)"),
        (.., Some(to)) if to != path => format!("{path} -> {to}"),
        _ => path.clone(),
    }
}

/// The lines of a file that may not exist, or may not be text. As in plans, only `\n` ends one.
pub fn lines(content: &Option<Vec<u8>>) -> Vec<&str> {
    let text = content.iter().filter_map(|it| str::from_utf8(it).ok());
    text.flat_map(|it| it.split_inclusive('\n')).collect()
}

pub fn compare<'a>(old: &'a [&'a str], new: &'a [&'a str]) -> TextDiff<'a, 'a, 'a, str> {
    let mut config = TextDiff::configure();
    config
        .algorithm(Algorithm::Myers)
        .timeout(PATIENCE)
        .diff_slices(old, new)
}

fn operation(page: &mut Page, op: &DiffOp, before: &[&str], after: &[&str]) {
    let (old, new) = (&before[op.old_range()], &after[op.new_range()]);
    if op.tag() == DiffTag::Equal {
        for line in old {
            page.put(PLAIN, " ")
                .put(FAINT, clip(bare(line), LONG_STRETCH))
                .end();
        }
        return;
    }
    // Lines are compared word by word only where they pair up.
    let paired = old.len() == new.len();
    for (sign, style, own, other) in [("-", REMOVED, old, new), ("+", ADDED, new, old)] {
        for (at, line) in own.iter().enumerate() {
            page.put(style, sign);
            if paired {
                highlighted(page, style, bare(line), bare(other[at]));
            } else {
                page.put(style, bare(line));
            }
            page.end();
        }
    }
}

fn highlighted(page: &mut Page, style: Style, line: &str, counterpart: &str) {
    let (own, other) = (words(line), words(counterpart));
    for op in compare(&own, &other).ops() {
        let stretch = own[op.old_range()].concat();
        match op.tag() {
            DiffTag::Insert => {}
            DiffTag::Equal => _ = page.put(style, abridged(stretch)),
            DiffTag::Delete | DiffTag::Replace => _ = page.put(style.bold().invert(), stretch),
        }
    }
}

fn abridged(stretch: String) -> String {
    if stretch.len() <= LONG_STRETCH {
        return stretch;
    }
    let head = stretch.floor_char_boundary(LONG_STRETCH / 4);
    let tail = stretch.ceil_char_boundary(stretch.len() - LONG_STRETCH / 4);
    format!("{}…{}", &stretch[..head], &stretch[tail..])
}

/// Identifiers whole, and every other character by itself.
fn words(line: &str) -> Vec<&str> {
    let in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let word = rest.len() - rest.trim_start_matches(in_word).len();
        let (word, later) = rest.split_at(word.max(first.len_utf8()));
        words.push(word);
        rest = later;
    }
    words
}

fn bare(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    let line = line.strip_suffix('\r').unwrap_or(line);
    line.trim_start_matches('\u{feff}')
}
