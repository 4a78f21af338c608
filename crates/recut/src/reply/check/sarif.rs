//! What `check` found, as SARIF.

use std::collections::BTreeMap;

use recut_architecture::{Finding, Report};
use serde_json::{Value, json};

use crate::reply::sarif::{self, locations, message};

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
    let results = report.findings.iter().map(result);
    sarif::log(rules.collect(), notifications.collect(), results.collect())
}
