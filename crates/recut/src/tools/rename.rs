use recut_workflow::{Rename, RenameRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::tool::{Effect, Outcome, Profile, Run, Tool, bad_arguments};

const MAX_RENAMES: usize = 50;
const PROFILES: &[Profile] = &[Profile::Rename, Profile::Refactor];

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Edits)
        .command::<RenameSymbol>("rename")
        .mcp::<RenameSymbol>("rename_symbol", PROFILES),
    Tool::new(Effect::Edits).mcp::<RenameRelated>("rename_related_symbols", PROFILES),
];

/// Rename a symbol and its uses; previews first
///
/// Every occurrence of the name is accounted for: it is the target, another symbol, prose or
/// unknown. The result is COMPLETE when no unknown is left.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct RenameSymbol {
    /// path#name[@line], Class.member or name
    ///
    /// Also path:line:column. A path is relative to the current folder, or else to the root.
    symbol: String,
    /// The new name
    #[arg(value_name = "NEW")]
    #[schemars(description = "")]
    new_name: String,
    /// More pairs, up to 50 in all, renamed as one change; swaps and chains work
    #[arg(value_name = "SYMBOL NEW")]
    #[serde(skip)]
    more: Vec<String>,
    /// Keep the old name exported
    #[arg(long)]
    #[serde(default)]
    keep_public_name: bool,
}

/// Up to 50 renames as one change
#[derive(Deserialize, JsonSchema)]
struct RenameRelated {
    renames: Vec<Pair>,
    #[serde(default)]
    keep_public_name: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pair {
    symbol: String,
    new_name: String,
}

impl Run for RenameSymbol {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let (pairs, odd) = self.more.as_chunks();
        if let [symbol] = odd {
            return Err(bad_arguments(format!("`{symbol}` has no new name")));
        }
        let first = [self.symbol, self.new_name];
        let pairs = std::iter::once(first).chain(pairs.iter().cloned());
        let related = RenameRelated {
            renames: (pairs.map(|[symbol, new_name]| Pair { symbol, new_name })).collect(),
            keep_public_name: self.keep_public_name,
        };
        Box::new(related).run(call)
    }
}

impl Run for RenameRelated {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let given = self.renames.len();
        if !(1..=MAX_RENAMES).contains(&given) {
            let reason = format!("`renames` takes 1 to {MAX_RENAMES} pairs, and has {given}");
            return Err(bad_arguments(reason));
        }
        let renames = self.renames.into_iter().map(|pair| Rename {
            symbol: call.symbol(&pair.symbol),
            new_name: pair.new_name,
        });
        let request = RenameRequest {
            renames: renames.collect(),
            keep_public_name: self.keep_public_name,
        };
        call.edit(|planner| Ok(planner.with_folders(planner.rename(&request, call.progress)?)))
    }
}
