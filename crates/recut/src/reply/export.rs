//! What replies share that another program reads, or that hold long lists.

use std::fmt::Write;

use serde_json::{Map, Value};

use crate::page::Page;

/// Rows of each list in JSON, unless the caller asks for more.
const JSON_ROWS: usize = 200;

/// Cuts the reply's lists, and says under `leftOut` how much each lost.
pub fn capped(mut reply: Value, asked: Option<usize>) -> Value {
    let cap = asked.unwrap_or(JSON_ROWS);
    let mut left_out = Map::new();
    for (key, value) in reply.as_object_mut().into_iter().flatten() {
        if let Some(items) = value.as_array_mut().filter(|items| items.len() > cap) {
            left_out.insert(key.clone(), (items.len() - cap).into());
            items.truncate(cap);
        }
    }
    if !left_out.is_empty() {
        reply["leftOut"] = left_out.into();
    }
    reply
}

/// The same JSON in printable ASCII with no `<`, which neither a [`Page`] nor HTML alters.
pub fn plain_json(json: &str) -> String {
    let mut plain = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\n' | ' '..='~' if character != '<' => plain.push(character),
            _ => (character.encode_utf16(&mut [0; 2]).iter())
                .for_each(|unit| _ = write!(plain, "\\u{unit:04x}")),
        }
    }
    plain
}

pub fn document(page: &mut Page, text: &str) {
    text.lines().for_each(|line| page.line(line));
}
