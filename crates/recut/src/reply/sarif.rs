//! SARIF 2.1.0, for code scanning and editors.

use serde_json::{Value, json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

fn uri(path: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(spell).collect()
}

pub fn locations(file: &str, line: Option<u32>) -> Value {
    json!([{"physicalLocation": {
        "artifactLocation": {"uri": uri(file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line.unwrap_or(1)},
    }}])
}

/// In a message, brackets can make a link and braces a placeholder.
pub fn message(text: &str) -> Value {
    let unlinked = text.replace('[', "\\[").replace(']', "\\]");
    json!({"text": unlinked.replace('{', "{{").replace('}', "}}")})
}

pub fn log(rules: Value, notifications: Value, results: Value) -> Value {
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "recut",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolConfigurationNotifications": notifications,
            }],
            "results": results,
        }],
    })
}
