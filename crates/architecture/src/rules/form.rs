//! Rules as they are written: the `[architecture]` section of `recut.toml`, or the same in YAML.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table of rules")]
pub struct Form {
    pub exclude: List,
    pub layers: BTreeMap<String, List>,
    /// Layers from the top down.
    pub order: List,
    pub rules: Vec<RuleForm>,
    pub budgets: Budgets,
    pub vocabulary: Vec<TermForm>,
}

impl Form {
    pub const KEYS: [&str; 6] = [
        "exclude",
        "layers",
        "order",
        "rules",
        "budgets",
        "vocabulary",
    ];
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a rule with `id`, `action` and `from`"
)]
pub struct RuleForm {
    pub id: String,
    pub action: Action,
    pub from: List,
    #[serde(default)]
    pub to: List,
    #[serde(default)]
    pub packages: List,
    #[serde(default)]
    pub classes: List,
    #[serde(default)]
    pub transitive: bool,
    #[serde(default)]
    pub imports: Imports,
    #[serde(default)]
    pub severity: Severity,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Forbid,
    AllowOnly,
    Require,
    MayNotConstruct,
}

/// Which edges a rule looks at.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Imports {
    #[default]
    Any,
    Runtime,
    TypeOnly,
    Unresolved,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails the check.
    #[default]
    Error,
    #[serde(alias = "warn")]
    Warning,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of budgets")]
pub struct Budgets {
    pub runtime_cycles: Option<u32>,
    pub max_file_lines: Option<u32>,
    pub max_function_lines: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a `term` with its `aliases`")]
pub struct TermForm {
    pub term: String,
    pub definition: Option<String>,
    #[serde(default)]
    pub aliases: List,
    #[serde(default)]
    pub paths: List,
}

/// Strings, of which a single one needs no brackets.
#[derive(Clone, Default)]
pub struct List(pub Vec<String>);

impl JsonSchema for List {
    fn schema_name() -> Cow<'static, str> {
        "List".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
    }
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for List {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: de::Error>(mut self, only: &str) -> Result<Self, E> {
        self.0.push(only.trim().to_owned());
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<String>()? {
            self.0.push(item.trim().to_owned());
        }
        Ok(self)
    }
}
