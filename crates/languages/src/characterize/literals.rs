//! The forms of values that the test writers share.

use recut_index::testing::Value;

pub fn joined<T>(items: impl IntoIterator<Item = T>, print: impl FnMut(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(print)).join(", ")
}

/// A string literal in JSON's form, which many languages read.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A value in JSON's form, with its parts as `inner` prints them.
pub fn literal(value: &Value, inner: &dyn Fn(&Value) -> String) -> String {
    let entry = |(key, it): &(String, Value)| format!("{}: {}", quoted(key), inner(it));
    match value {
        Value::Null => "null".into(),
        Value::Bool(it) => it.to_string(),
        Value::Integer(it) => it.to_string(),
        Value::Float(it) => format!("{it:?}"),
        Value::Char(it) => format!("{it:?}"),
        Value::Text(it) | Value::Bytes(it) => quoted(it),
        Value::List(all) => format!("[{}]", joined(all, inner)),
        Value::Map(all) => format!("{{{}}}", joined(all, entry)),
    }
}
