//! Reads the steps after a root name, as in `module.pool["a"].slots`, from the text. The grammar
//! hangs them on whichever operator or splat is nearest.

use recut_model::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Attribute(Span),
    /// `[...]`, `.0` or a splat. It holds the text of a plain string key.
    Index(Option<Span>),
}

pub fn steps(text: &str, root_end: u32) -> Vec<Step> {
    let mut rest = &text[root_end as usize..];
    let span = |from: &str, length: usize| {
        let start = text.len() - from.len();
        Span::from(start..start + length)
    };
    let mut all = Vec::new();
    loop {
        if let Some(after) = rest.trim_start().strip_prefix('.').map(str::trim_start) {
            let is_name = |c: char| recut_index::is_word_char(c) || c == '-';
            let length = after.find(|c| !is_name(c)).unwrap_or(after.len());
            let (step, length) = match after.chars().next() {
                Some('*') => (Step::Index(None), 1),
                Some('0'..='9') => (Step::Index(None), length),
                _ if length == 0 => return all,
                _ => (Step::Attribute(span(after, length)), length),
            };
            all.push(step);
            rest = &after[length..];
        } else if let Some(after) = rest.trim_start_matches(' ').strip_prefix('[')
            && let Some(length) = index_length(after)
        {
            let key = after[..length]
                .strip_prefix('"')
                .and_then(|key| key.strip_suffix('"'));
            let key = key.filter(|key| !key.contains(['"', '$', '\\']));
            all.push(Step::Index(key.map(|key| span(&after[1..], key.len()))));
            rest = &after[length + 1..];
        } else {
            return all;
        }
    }
}

fn index_length(inside: &str) -> Option<usize> {
    let mut depth = 1;
    inside.bytes().position(|byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    })
}
