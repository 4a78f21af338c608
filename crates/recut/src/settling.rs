//! `include` and `exclude`, which every write tool takes.

use recut_model::{Refusal, Vouch};
use serde::Deserialize;
use serde_json::Value;

use crate::call::Call;
use crate::tool::{Outcome, Run, from_json};

pub const ARGUMENTS: [&str; 2] = ["include", "exclude"];

#[derive(clap::Args, Deserialize)]
pub struct Settling {
    /// Unknowns that are the target, to edit too: an id, kind:KIND or file:GLOB
    #[arg(long, value_name = "UNKNOWN", value_delimiter = ',')]
    #[serde(default)]
    include: Vec<String>,
    /// Unknowns that aren't the target, or whose risk you accept
    #[arg(long, value_name = "UNKNOWN", value_delimiter = ',')]
    #[serde(default)]
    exclude: Vec<String>,
}

/// A write tool's own arguments, with those.
pub struct Settled(pub Settling, pub Box<dyn Run>);

impl Settling {
    /// Takes its arguments out of a call's.
    pub fn take(arguments: &mut Value) -> Result<Self, Refusal> {
        let mut take = |name| arguments.as_object_mut()?.remove_entry(name);
        from_json(ARGUMENTS.into_iter().filter_map(&mut take).collect())
    }
}

impl Run for Settled {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let Self(settling, arguments) = *self;
        let mut call = call.clone();
        call.asked.vouch = Vouch::parse(&settling.include, &settling.exclude)?;
        arguments.run(&call)
    }
}
