//! From the JSON of a call to a tool's arguments and the caller's intent.

use recut_model::Refusal;
use recut_workflow::Intent;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::Value;

use super::catalogue;
use crate::tool::{AsMcp, Effect, Run, bad_arguments, from_json};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Preview,
    Apply,
}

#[derive(Deserialize)]
struct Shared {
    mode: Option<Mode>,
    confirm_token: Option<String>,
    #[serde(default, rename = "output_format")]
    _format: Format,
}

impl Format {
    /// Read apart from the other arguments, so that a refusal of those comes in the right format.
    pub fn asked(given: &JsonObject) -> Self {
        let asked = given.get("output_format").map(Self::deserialize);
        asked.and_then(Result::ok).unwrap_or_default()
    }
}

pub fn parse(
    effect: Effect,
    tool: &AsMcp,
    mut given: JsonObject,
) -> Result<(Box<dyn Run>, Intent), Refusal> {
    // Some clients send null for every argument that they leave out.
    given.retain(|_, value| !value.is_null());
    let shared = match effect {
        Effect::Reads => &["output_format"][..],
        Effect::Edits | Effect::Restores => &["mode", "confirm_token", "output_format"],
    };
    let shared = shared.iter().filter_map(|&name| given.remove_entry(name));
    let shared: Shared = from_json(shared.collect())?;
    reject_unknown(effect, tool, &given)?;
    let intent = match shared.mode {
        Some(Mode::Preview) if effect == Effect::Restores => {
            let reason = format!("`mode`: {} has no preview; it writes at once", tool.name);
            return Err(bad_arguments(reason));
        }
        Some(Mode::Apply) => Intent::Confirm(shared.confirm_token.unwrap_or_default()),
        Some(Mode::Preview) | None => Intent::Preview,
    };
    Ok((tool.parse(effect, Value::Object(given))?, intent))
}

/// A misspelled option that was ignored would change what gets written.
fn reject_unknown(effect: Effect, tool: &AsMcp, given: &JsonObject) -> Result<(), Refusal> {
    let schema = catalogue::input_schema(effect, tool);
    let known = schema["properties"].as_object().into_iter().flatten();
    let known: Vec<_> = known.map(|(name, _)| name.as_str()).collect();
    match given.keys().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(bad_arguments(format!(
            "unknown field `{name}`; {} takes {}",
            tool.name,
            known.join(", ")
        ))),
        None => Ok(()),
    }
}
