//! The four conventional markers of unfinished work, where they stand in a comment.

use std::sync::LazyLock;

use recut_index::{FileId, Sources};
use regex::Regex;

use super::Signal;
use crate::paths;
use crate::sketch::lexicon_of;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(TODO|FIXME|HACK|XXX)(?-u:\b)").expect("the pattern is valid")
});

/// What may stand between a comment's start and its first word.
const PUNCTUATION: &str = " \t/#*-!<;@";
const OPENERS: [&str; 6] = ["#", "//", "/*", "<!--", "--", ";"];

pub fn find(sources: &Sources, id: FileId) -> Vec<Signal> {
    let (path, text) = (sources.path(id), sources.text(id));
    if !MARKER.is_match(text) {
        return Vec::new();
    }
    let comments = lexicon_of(sources, id).map(|lexicon| lexicon.lex(text).comments);
    let (mut signals, mut next_start) = (Vec::new(), 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let start = next_start;
        next_start += line.len();
        let marker = MARKER.find_iter(line).find(|marker| {
            let opened = match &comments {
                Some(comments) => {
                    let at = start + marker.start();
                    let comment = comments.get(comments.partition_point(|it| it.end <= at));
                    comment
                        .filter(|it| it.start <= at)
                        .map(|it| it.start.saturating_sub(start))
                }
                None => comment_start(path, &line[..marker.start()]),
            };
            // Elsewhere in a sentence it is only a word, unless a colon or an owner follows.
            let leads = |from| {
                line[from..marker.start()]
                    .chars()
                    .all(|it| PUNCTUATION.contains(it))
            };
            let is_labelled = line[marker.end()..].starts_with([':', '(']);
            opened.is_some_and(|from| is_labelled || leads(from))
        });
        signals.extend(marker.map(|marker| {
            let kind = match marker.as_str() {
                "TODO" => "todo_comment",
                "FIXME" => "fixme",
                "HACK" => "hack",
                _ => "xxx",
            };
            Signal::new(kind, path, number, line)
        }));
    }
    signals
}

/// Where a comment starts in the head of a line, in a language that has no lexer here.
fn comment_start(path: &str, head: &str) -> Option<usize> {
    if paths::is_doc(path) || paths::has_extension(path, &["txt"]) {
        return head.rfind("<!--").or(head.starts_with(".. ").then_some(3));
    }
    let opens = |&at: &usize| {
        let before = &head[..at];
        let is_quoted = before.matches('"').count() % 2 == 1;
        !is_quoted && (before.is_empty() || before.ends_with([' ', '\t', '{', '>']))
    };
    let starts = OPENERS
        .iter()
        .flat_map(|opener| head.match_indices(opener).map(|(at, _)| at));
    let continues_block = head.trim_start().starts_with('*');
    starts.filter(opens).min().or(continues_block.then_some(0))
}
