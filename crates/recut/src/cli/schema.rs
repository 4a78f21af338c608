//! The JSON Schema of `recut.toml`, made from the types that read it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

pub fn of_settings() -> Value {
    // Draft 7 is the newest that TOML editors all read.
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let mut generator = settings.into_generator();
    let features = [
        recut_architecture::sections,
        recut_detect::sections,
        recut_gates::sections,
        recut_verify::sections,
        recut_improve::sections,
        recut_loop::sections,
    ];
    let mut properties = json!({"version": {"const": 1}});
    for (name, mut section) in features.into_iter().flat_map(|of| of(&mut generator)) {
        drop_nulls(&mut section);
        properties[name] = section.into();
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "recut.toml",
        "type": "object",
        "required": ["version"],
        "additionalProperties": false,
        "properties": properties,
    })
}

/// TOML has no null: an optional key is left out.
fn drop_nulls(schema: &mut Schema) {
    transform_subschemas(&mut drop_nulls, schema);
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    for key in ["type", "enum"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|it| !it.is_null() && it != "null");
        }
    }
}
