use recut_workflow::refactor::{self, NewParameter, SignatureChange};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::tool::{Effect, Outcome, Profile, Run, Tool, bad_arguments};

pub const TOOLS: &[Tool] = &[Tool::new(Effect::Edits)
    .command::<Signature>("signature")
    .mcp::<ChangeSignature>("change_signature", &[Profile::Refactor])];

/// Add, remove or reorder parameters, at the declaration and every call
///
/// Positions start at 0, and don't count a receiver.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true))]
struct Signature {
    /// path#name[@line], Class.member or name
    symbol: String,
    /// Add a parameter of this name
    #[arg(long, value_name = "NAME", group = "change")]
    add: Option<String>,
    /// Its type
    #[arg(long = "type", value_name = "TYPE", requires = "add")]
    declared_type: Option<String>,
    /// Its default value
    #[arg(
        long,
        value_name = "CODE",
        requires = "add",
        allow_hyphen_values = true
    )]
    default: Option<String>,
    /// What existing calls pass
    #[arg(
        long,
        value_name = "CODE",
        requires = "add",
        allow_hyphen_values = true
    )]
    value: Option<String>,
    /// Its position; by default, as late as it can go
    #[arg(long, value_name = "POSITION", requires = "add")]
    index: Option<usize>,
    /// Remove the parameter at this position
    #[arg(long, value_name = "POSITION", group = "change")]
    remove: Option<usize>,
    /// The old positions in their new order, such as 1,0,2
    #[arg(
        long,
        value_name = "POSITIONS",
        value_delimiter = ',',
        group = "change"
    )]
    reorder: Option<Vec<usize>>,
}

/// Add, remove or reorder parameters, at every call too
#[derive(Deserialize, JsonSchema)]
struct ChangeSignature {
    symbol: String,
    operation: Operation,
}

/// One object for all three kinds, as that schema costs an agent far less than three.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(deny_unknown_fields)]
struct Operation {
    kind: Kind,
    name: Option<String>,
    #[serde(rename = "type")]
    declared_type: Option<String>,
    default: Option<String>,
    /// What existing calls pass
    value: Option<String>,
    /// From 0, receiver aside
    index: Option<usize>,
    /// Old indexes in their new order
    order: Option<Vec<usize>>,
}

#[derive(Deserialize, JsonSchema)]
enum Kind {
    #[serde(rename = "add_parameter")]
    Add,
    #[serde(rename = "remove_parameter")]
    Remove,
    #[serde(rename = "reorder_parameters")]
    Reorder,
}

impl Run for Signature {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let kind = match (&self.add, self.remove) {
            (Some(_), _) => Kind::Add,
            (_, Some(_)) => Kind::Remove,
            _ => Kind::Reorder,
        };
        let operation = Operation {
            kind,
            name: self.add,
            declared_type: self.declared_type,
            default: self.default,
            value: self.value,
            index: self.remove.or(self.index),
            order: self.reorder,
        };
        Box::new(ChangeSignature {
            symbol: self.symbol,
            operation,
        })
        .run(call)
    }
}

impl Run for ChangeSignature {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let (symbol, it) = (call.symbol(&self.symbol), &self.operation);
        let missing = |field| bad_arguments(format!("this `kind` of `operation` needs `{field}`"));
        let change = match it.kind {
            Kind::Add => {
                let name = it.name.as_deref().ok_or_else(|| missing("name"))?;
                let (declared_type, default, value) = (
                    it.declared_type.as_deref(),
                    it.default.as_deref(),
                    it.value.as_deref(),
                );
                SignatureChange::Add(
                    NewParameter {
                        name,
                        declared_type,
                        default,
                        value,
                    },
                    it.index,
                )
            }
            Kind::Remove => SignatureChange::Remove(it.index.ok_or_else(|| missing("index"))?),
            Kind::Reorder => {
                SignatureChange::Reorder(it.order.as_deref().ok_or_else(|| missing("order"))?)
            }
        };
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::change_signature(program, &symbol, &change)
            })
        })
    }
}
