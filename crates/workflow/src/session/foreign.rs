//! Plans that come from outside. Their evidence is passed on, and never upgraded.

use recut_model::{Completeness, Evidence, Refusal, Uncertain};
use serde::Deserialize;
use serde_json::Value;

use super::Computed;

/// An unknown as any producer spells it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reported {
    id: String,
    #[serde(alias = "path")]
    file: String,
    line: u32,
    kind: Option<String>,
    excerpt: String,
    reason: Option<String>,
}

pub fn read(given: &Value) -> Result<Computed, Refusal> {
    let wrapped = given.get("plan").filter(|_| given.get("files").is_none());
    let envelope = wrapped.unwrap_or(given);
    let mut plan = recut_worktree::parse_plan(envelope)?;
    let list = |name| {
        let rows = given.get(name).or(envelope.get(name));
        rows.and_then(Value::as_array).into_iter().flatten()
    };
    let warnings = list("warnings").filter_map(Value::as_str);
    let mut evidence = Evidence {
        uncertain_references: list("uncertainReferences").map(unknown).collect(),
        warnings: warnings.map(str::to_owned).collect(),
        ..Evidence::default()
    };
    if !evidence.uncertain_references.is_empty() {
        plan.completeness = Some(Completeness::Partial);
    }
    let checked = "the plan matches the files; whether it keeps their behaviour was not checked";
    evidence.warnings.insert(0, checked.to_owned());
    let summary = match given["summary"].as_str() {
        Some(summary) => summary.chars().take(200).collect(),
        None => format!("{:.100} plan", plan.operation),
    };
    Ok((plan, summary, evidence))
}

fn unknown(row: &Value) -> Uncertain {
    let reported = Reported::deserialize(row).unwrap_or_else(|_| Reported {
        excerpt: row.to_string(),
        ..Reported::default()
    });
    Uncertain {
        id: reported.id,
        file: reported.file,
        line: reported.line,
        kind: reported.kind.unwrap_or_else(|| "reported".into()),
        excerpt: reported.excerpt,
        reason: (reported.reason).unwrap_or_else(|| "the plan's producer left it open".into()),
    }
}
