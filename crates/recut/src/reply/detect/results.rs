//! What a detector found, as SARIF.

use std::collections::BTreeMap;

use recut_detect::Location;
use serde_json::{Value, json};

use crate::reply::sarif::{self, locations, message};

pub struct Finding {
    pub rule: &'static str,
    /// What the rule means.
    pub about: &'static str,
    pub message: String,
    /// Its place, then those related to it.
    pub places: Vec<Location>,
}

fn location(place: &Location) -> Value {
    let mut location = locations(&place.file, Some(place.start_line))[0].take();
    location["physicalLocation"]["region"]["endLine"] = place.end_line.into();
    location
}

fn result(finding: &Finding) -> Value {
    let related = finding
        .places
        .iter()
        .enumerate()
        .skip(1)
        .map(|(id, place)| {
            let mut related = location(place);
            related["id"] = id.into();
            related
        });
    json!({
        "ruleId": finding.rule,
        "level": "note",
        "message": message(&finding.message),
        "locations": finding.places.iter().take(1).map(location).collect::<Value>(),
        "relatedLocations": related.collect::<Value>(),
    })
}

pub fn log(findings: &[Finding], warnings: &[String]) -> Value {
    let used: BTreeMap<_, _> = findings.iter().map(|it| (it.rule, it.about)).collect();
    let rules = used.into_iter().map(|(id, about)| {
        json!({
            "id": id,
            "shortDescription": message(about),
            "fullDescription": message(about),
            "help": message("See `recut detect --help`."),
            "defaultConfiguration": {"level": "note"},
        })
    });
    let notification = |text: &String| json!({"level": "warning", "message": message(text)});
    let notifications = warnings.iter().map(notification).collect();
    sarif::log(
        rules.collect(),
        notifications,
        findings.iter().map(result).collect(),
    )
}
