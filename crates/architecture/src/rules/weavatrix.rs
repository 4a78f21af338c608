//! `.weavatrix/architecture.json`.

use recut_model::{Place, Refusal};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::Part;
use super::form::{self, Action, Form, Imports, List, RuleForm, Severity};
use crate::document::Document;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Contract {
    architecture_contract_v: Option<i64>,
    #[serde(default)]
    components: Vec<Component>,
    #[serde(default)]
    dependency_rules: Vec<Dependency>,
    #[serde(default)]
    budgets: Budgets,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// Keys that describe a contract, and constrain nothing.
const DESCRIPTIVE: [&str; 6] = [
    "$schema",
    "name",
    "description",
    "comment",
    "style",
    "enforcement",
];

#[derive(Deserialize)]
#[serde(expecting = "a component with `id` and `paths`")]
struct Component {
    id: String,
    paths: List,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a rule")]
struct Dependency {
    id: String,
    action: Action,
    #[serde(default)]
    from: List,
    #[serde(default)]
    to: List,
    reachability: Option<Reachability>,
    #[serde(default)]
    kinds: List,
    #[serde(default)]
    severity: Severity,
    comment: Option<String>,
    from_path: Option<IgnoredAny>,
    from_path_not: Option<IgnoredAny>,
    to_path: Option<IgnoredAny>,
    to_path_not: Option<IgnoredAny>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Reachability {
    Direct,
    Transitive,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "budgets")]
struct Budgets {
    runtime_cycles: Option<u32>,
    max_file_loc: Option<u32>,
    max_function_loc: Option<u32>,
}

pub fn read(document: Document, skipped: &mut Vec<Place>) -> Result<Vec<Part>, Refusal> {
    let contract: Contract = document.json()?;
    let version = contract.architecture_contract_v.unwrap_or(1);
    document.require_version("architectureContractV", version)?;
    let line_of = |value: &str| document.line_of(&format!("\"{value}\""), 1);
    let mut form = Form::default();
    for Component { id, paths } in contract.components {
        if form.layers.insert(id.clone(), paths).is_some() {
            let again = document.line_of(&format!("\"{id}\""), line_of(&id) + 1);
            return Err(document.error(again, format!("two components have the id `{id}`")));
        }
    }
    for rule in contract.dependency_rules {
        let (id, line) = (rule.id.clone(), line_of(&rule.id));
        match rule.translated() {
            Ok(rule) => form.rules.push(rule),
            Err(why) => skipped.push(document.place(line, format!("the rule `{id}` {why}"))),
        }
    }
    for (key, value) in &contract.rest {
        if !DESCRIPTIVE.contains(&key.as_str()) && !is_blank(value) {
            skipped.push(document.place(line_of(key), format!("recut doesn't read `{key}`")));
        }
    }
    form.budgets = form::Budgets {
        runtime_cycles: contract.budgets.runtime_cycles,
        max_file_lines: contract.budgets.max_file_loc,
        max_function_lines: contract.budgets.max_function_loc,
    };
    Ok(vec![Part {
        document,
        start: 1,
        form,
    }])
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        other => other.is_null(),
    }
}

impl Dependency {
    /// The rule in recut's form, or why it has none.
    fn translated(self) -> Result<RuleForm, String> {
        let paths = [
            self.from_path,
            self.from_path_not,
            self.to_path,
            self.to_path_not,
        ];
        if paths.iter().any(Option::is_some) {
            return Err("selects files by regular expression, so it isn't checked".to_owned());
        }
        let has = |kind: &str| self.kinds.0.iter().any(|own| own == kind);
        let imports = match (has("runtime"), has("type-only")) {
            _ if self.kinds.0 == ["unresolved"] => Imports::Unresolved,
            (true, false) => Imports::Runtime,
            (false, true) => Imports::TypeOnly,
            (true, true) => Imports::Any,
            _ if self.kinds.0.is_empty() || has("any") || has("imports") => Imports::Any,
            _ => {
                let kinds = self.kinds.0.join(", ");
                return Err(format!(
                    "is about {kinds} rather than imports, so it isn't checked"
                ));
            }
        };
        Ok(RuleForm {
            id: self.id,
            action: self.action,
            from: self.from,
            to: self.to,
            packages: List::default(),
            classes: List::default(),
            transitive: self.reachability == Some(Reachability::Transitive),
            imports,
            severity: self.severity,
            fix: self.comment,
        })
    }
}
