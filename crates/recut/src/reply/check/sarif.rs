//! SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeMap;

use recut_architecture::{Finding, Report};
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

fn locations(file: &str, line: Option<u32>) -> Value {
    json!([{"physicalLocation": {
        "artifactLocation": {"uri": uri(file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line.unwrap_or(1)},
    }}])
}

/// In a message, brackets can make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let unlinked = text.replace('[', "\\[").replace(']', "\\]");
    json!({"text": unlinked.replace('{', "{{").replace('}', "}}")})
}

fn result(finding: &Finding) -> Value {
    let mut properties = json!({"code": finding.code});
    if let Some(rename) = &finding.rename {
        properties["rename"] = json!(rename);
    }
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&format!("{}. {}", finding.message, finding.fix)),
        "locations": locations(&finding.file, Some(finding.line)),
        "properties": properties,
    })
}

/// What the baseline holds is left out, as not every reader honours a suppression.
pub fn log(report: &Report) -> Value {
    let broken: BTreeMap<_, _> = report.findings.iter().map(|one| (&one.rule, one)).collect();
    let rules = broken.values().map(|one| {
        json!({
            "id": one.rule,
            "shortDescription": message(&format!("{}: {}", one.code, one.rule)),
            "fullDescription": message(&format!("The rule {} at {}.", one.rule, one.rule_at)),
            "help": message(&format!("Fix the code, or change the rule at {}.", one.rule_at)),
            "defaultConfiguration": {"level": one.severity},
        })
    });
    let notifications = report.warnings.iter().map(|place| {
        let locations = locations(&place.file, place.line);
        json!({"level": "warning", "message": message(&place.note), "locations": locations})
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "recut",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolConfigurationNotifications": notifications.collect::<Value>(),
            }],
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}
