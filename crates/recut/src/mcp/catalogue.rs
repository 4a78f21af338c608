//! The tools as an agent sees them. The catalogue is in its context on every turn, so each
//! schema keeps only what is needed to make a right call.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use crate::tool::{self, AsMcp, Effect, Profile, Runs};
use crate::tools;

fn served() -> impl Iterator<Item = (&'static tool::Tool, &'static AsMcp)> {
    tools::all().filter_map(|tool| Some((tool, tool.mcp.as_ref()?)))
}

pub fn find(name: &str, profile: Profile) -> Result<(&'static tool::Tool, &'static AsMcp), String> {
    match served().find(|(_, tool)| tool.name == name) {
        Some((declared, tool)) if tool.is_in(profile) => Ok((declared, tool)),
        Some(_) => Err(format!(
            "`{name}` is not in this server's profile; `recut mcp --profile all` has every tool"
        )),
        None => Err(format!("there is no tool `{name}`")),
    }
}

pub fn list(profile: Profile, allows_commands: bool) -> Vec<Tool> {
    let offered = served().filter(|(_, tool)| tool.is_in(profile));
    (offered.map(|(declared, tool)| entry(declared, tool, allows_commands))).collect()
}

fn entry(declared: &tool::Tool, tool: &AsMcp, allows_commands: bool) -> Tool {
    let mut schema = input_schema(declared.effect, tool);
    let description = schema.shift_remove("description");
    let description = description.as_ref().and_then(Value::as_str);
    let entry = Tool::new(
        tool.name,
        description.unwrap_or_default().to_owned(),
        schema,
    );
    // Clients run a read-only tool without asking, and the repository's code can do anything.
    let may_run = match declared.runs {
        Runs::Nothing => false,
        Runs::Servers => allows_commands,
        Runs::Commands => true,
    };
    match declared.effect == Effect::Reads && !may_run {
        true => entry.with_annotations(ToolAnnotations::new().read_only(true)),
        false => entry,
    }
}

/// The tool's own arguments, and those that every tool with its effect takes.
pub fn input_schema(effect: Effect, tool: &AsMcp) -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = tool.schema(&mut settings.into_generator());
    RecursiveTransform(shorten).transform(&mut schema);
    let mut schema = std::mem::take(schema.ensure_object());
    let properties = schema.entry("properties").or_insert_with(|| json!({}));
    if effect == Effect::Edits {
        for name in crate::settling::ARGUMENTS {
            properties[name] = json!({"type": "array", "items": {"type": "string"}});
        }
        properties["mode"] = json!({"type": "string", "enum": ["preview", "apply"]});
        properties["confirm_token"] = json!({"type": "string"});
    }
    properties["output_format"] = json!({"type": "string", "enum": ["text", "json"]});
    schema
}

fn shorten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.retain(|key, value| match (key.as_str(), &mut *value) {
        ("title" | "format", _) | ("additionalProperties", Value::Bool(_)) => false,
        ("default", Value::Null | Value::Bool(false)) => false,
        ("default", Value::Array(items)) => !items.is_empty(),
        ("minimum", minimum) => *minimum != 0,
        ("description", Value::String(text)) => {
            *text = (text.split("\n\n").next().unwrap_or_default()).replace('\n', " ");
            !text.is_empty()
        }
        // An optional argument is left out, and some clients reject a list of types.
        ("type", Value::Array(types)) => {
            types.retain(|name| name != "null");
            if let [only] = types.as_slice() {
                *value = only.clone();
            }
            true
        }
        _ => true,
    });
}
