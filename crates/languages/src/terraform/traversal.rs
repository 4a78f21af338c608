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
        if let Some(after) = skip(rest).strip_prefix('.').map(skip) {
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
        } else if let Some(after) = skip(rest).strip_prefix('[')
            && !rest[..rest.len() - after.len()].contains('\n')
            && let Some(length) = index_length(after)
        {
            let quoted = skip(&after[..length]).strip_prefix('"');
            let key = quoted
                .and_then(|it| it.split_once('"'))
                .filter(|(_, rest)| skip(rest).is_empty());
            let start = text.len() - after.len() + length - quoted.map_or(0, str::len);
            let key = key.map(|it| it.0).filter(|key| !key.contains(['$', '\\']));
            all.push(Step::Index(
                key.map(|key| Span::from(start..start + key.len())),
            ));
            rest = &after[length + 1..];
        } else {
            return all;
        }
    }
}

fn skip(text: &str) -> &str {
    crate::syntax::skip_trivia(text, &["#", "//"])
}

/// Up to the bracket that closes an index.
fn index_length(inside: &str) -> Option<usize> {
    let (mut rest, mut depth, mut is_quoted) = (inside, 1, false);
    loop {
        let mut letters = if is_quoted { rest } else { skip(rest) }.chars();
        match letters.next()? {
            '\\' => _ = letters.next(),
            '"' => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        rest = letters.as_str();
        if depth == 0 {
            return Some(inside.len() - rest.len() - 1);
        }
    }
}
