use recut_architecture::{accept_violations, check};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::reply::check::{Checked, Format};
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads)
        .command::<Check>("check")
        .mcp::<Check>("verify_architecture", &[Profile::Read]),
    Tool::new(Effect::Edits).command::<Baseline>("baseline"),
];

/// Check the project's layers, budgets and domain vocabulary
///
/// Rules come from recut.toml, .weavatrix/architecture.json,
/// .asdd/steering/architecture-rules.md and domain-model.md. It exits with 1 if there is a
/// violation that the baseline doesn't hold, and with 2 if a rule file has a mistake.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Check {
    /// Rows in each list
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// What to print; SARIF holds every finding
    #[arg(long, value_enum, default_value_t)]
    #[serde(skip)]
    format: Format,
}

/// Accept today's violations, so that `check` fails only on new ones
///
/// They are listed in recut-baseline.json, which belongs in version control.
#[derive(clap::Args)]
struct Baseline {}

impl Run for Check {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Ok(Box::new(Checked {
            report: call.read(check)?,
            limit: self.limit,
            format: self.format,
        }))
    }
}

impl Run for Baseline {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.edit(|planner| planner.read(call.progress, accept_violations))
    }
}
