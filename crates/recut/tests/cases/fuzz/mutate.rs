//! Small random damage to a text or a JSON value.

use fastrand::Rng;
use serde_json::{Value, json};

use super::pick;

#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "é", "😀", "合", "İ", "\u{feff}", "\u{a0}", "\u{2028}", "\u{301}", "\0", "\r", "\r\n", "\n", "\t", "\x0c",
    "\\", "\\\n", "\"", "'", "`", "\"\"\"", "(", ")", "[", "]", "{", "}", "${", "<", ">", "#", "@", "$",
    "*", "/", "/*", "..", ".", ",", ":", ";", "=", "%", "-1", "99999999999999999999",
];

/// Words, and every other character by itself.
pub fn tokens(text: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Most changes keep to whole words and lines, so that a fair share of the results still parse.
pub fn text(rng: &mut Rng, text: &str) -> String {
    let mut parts = match rng.u8(..3) {
        0 => text.split_inclusive('\n').collect(),
        _ => tokens(text),
    };
    for _ in 0..rng.u8(1..=3) {
        if parts.is_empty() {
            break;
        }
        let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
        match rng.u8(..16) {
            0 => parts.truncate(at),
            1 => _ = parts.drain(at..parts.len().min(at + rng.usize(2..8))),
            2..4 => _ = parts.remove(at),
            4..6 => parts.swap(at, other),
            6..8 => parts.insert(at, parts[other]),
            8..11 => parts[at] = parts[other],
            11 => parts[at] = *pick(rng, &PIECES),
            12..14 => parts.insert(at, *pick(rng, &PIECES[..4])),
            _ => parts.insert(at, *pick(rng, &PIECES)),
        }
    }
    parts.concat()
}

/// Changes one value, at any depth.
pub fn json(rng: &mut Rng, value: &mut Value) {
    let goes_deeper = rng.u8(..12) > 0;
    match value {
        Value::Object(fields) if goes_deeper && !fields.is_empty() => {
            let at = rng.usize(..fields.len());
            json(rng, fields.values_mut().nth(at).unwrap());
        }
        Value::Array(items) if !items.is_empty() => {
            let at = rng.usize(..items.len());
            match rng.u8(..8) {
                0 => items.push(items[at].clone()),
                1 => _ = items.remove(at),
                _ => json(rng, &mut items[at]),
            }
        }
        Value::String(old) if goes_deeper => *old = text(rng, old),
        Value::Number(old) if goes_deeper => {
            let near = old
                .as_u64()
                .unwrap_or(0)
                .saturating_add_signed(rng.i64(-3..4));
            let numbers = [
                0,
                1,
                near,
                near,
                near,
                u32::MAX.into(),
                i64::MAX as u64,
                u64::MAX,
            ];
            *value = json!(pick(rng, &numbers));
        }
        _ => {
            let strangers = [
                json!(null),
                json!(true),
                json!(-1),
                json!(""),
                json!([]),
                json!({}),
            ];
            *value = pick(rng, &strangers).clone();
        }
    }
}
