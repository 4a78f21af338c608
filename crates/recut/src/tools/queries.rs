use recut_insight as insight;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::reply::capped;
use crate::tool::{Effect, Outcome, Profile, Run, Tool, bad_arguments};

const DAILY: &[Profile] = &[Profile::Read, Profile::Refactor];
const READ: &[Profile] = &[Profile::Read];

const DEFAULT_BUDGET: usize = 2_000;

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads)
        .command::<FindSymbol>("symbols")
        .mcp::<FindSymbol>("find_symbol", DAILY),
    Tool::new(Effect::Reads)
        .command::<Inspect>("inspect")
        .mcp::<Inspect>("inspect_symbol", READ),
    Tool::new(Effect::Reads)
        .command::<Dependents>("refs")
        .mcp::<Dependents>("get_dependents", DAILY),
    Tool::new(Effect::Reads)
        .command::<Context>("context")
        .mcp::<Context>("context_bundle", READ),
    Tool::new(Effect::Reads)
        .command::<Impact>("impact")
        .mcp::<Impact>("change_impact", READ),
    Tool::new(Effect::Reads)
        .command::<CanDelete>("can-delete")
        .mcp::<CanDelete>("delete_readiness", DAILY),
    Tool::new(Effect::Reads)
        .command::<DeadCode>("dead-code")
        .mcp::<DeadCode>("find_dead_code", READ),
];

/// Find symbols by fuzzy name, or outline a file
#[derive(clap::Args, Deserialize, JsonSchema)]
struct FindSymbol {
    /// Part of a name, Class.member, or a file's path
    #[schemars(description = "")]
    query: String,
    /// Only this kind, such as function, method or class
    #[arg(long)]
    #[schemars(description = "")]
    kind: Option<String>,
    /// Only under this folder
    #[arg(long)]
    #[schemars(description = "")]
    path: Option<String>,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// Show a symbol's id, lines, signature, doc and members
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Inspect {
    /// path#name[@line], Class.member or name
    symbol: String,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// List a symbol's references, and its callers to a depth
///
/// Places that may use it and can't be settled are listed too; with none the answer is COMPLETE.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Dependents {
    /// path#name[@line], Class.member or name
    #[schemars(description = "")]
    symbol: String,
    /// Also list callers of callers, up to this many steps away [default: 1]
    #[arg(long)]
    #[schemars(description = "")]
    depth: Option<u32>,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// Show a symbol's source, what it uses and what uses it, within a token budget
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Context {
    /// path#name[@line], Class.member or name
    symbol: String,
    /// The budget; 2000 by default
    #[arg(long)]
    max_tokens: Option<usize>,
}

/// List the symbols, files and tests reached by a symbol, or else by the git diff
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Impact {
    /// path#name[@line], Class.member or name
    symbol: Option<String>,
    /// Diff the working tree from its merge base with this; HEAD by default
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The most steps from user to user; no limit by default
    #[arg(long)]
    depth: Option<u32>,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// Say whether a symbol is safe to delete, and which lines
///
/// The answer is true, false or UNPROVEN. Nothing is deleted.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct CanDelete {
    /// path#name[@line], Class.member or name
    #[schemars(description = "")]
    symbol: String,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// List the symbols that are safe to delete, and others with no known use
#[derive(clap::Args, Deserialize, JsonSchema)]
struct DeadCode {
    /// Only the symbols in this folder or file
    path: Option<String>,
    /// The most rows of each list
    #[arg(long)]
    #[schemars(description = "")]
    limit: Option<usize>,
}

/// The number of steps to walk, where 0 asks for all of them.
fn steps(depth: u32) -> u32 {
    if depth == 0 { u32::MAX } else { depth }
}

fn scope(call: &Call, path: Option<&str>) -> String {
    path.map(|path| call.path(path)).unwrap_or_default()
}

impl Run for FindSymbol {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let search = insight::Search {
            query: match self.query.contains(['.', '/']) {
                true => call.path(&self.query),
                false => self.query,
            },
            kind: self.kind,
            path: scope(call, self.path.as_deref()),
        };
        let matches = call.read(|it| insight::find_symbol(it, &search))?;
        Ok(capped(matches, self.limit))
    }
}

impl Run for Inspect {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = call.symbol(&self.symbol);
        let found = call.read(|it| insight::inspect_symbol(it, &symbol))?;
        Ok(capped(found, self.limit))
    }
}

impl Run for Dependents {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = call.symbol(&self.symbol);
        let depth = steps(self.depth.unwrap_or(1));
        let found = call.read(|it| insight::get_dependents(it, &symbol, depth))?;
        Ok(capped(found, self.limit))
    }
}

impl Run for Context {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = call.symbol(&self.symbol);
        let budget = self.max_tokens.unwrap_or(DEFAULT_BUDGET);
        let bundle = call.read(|it| insight::context_bundle(it, &symbol, budget))?;
        // The budget has capped it already.
        Ok(capped(bundle, Some(usize::MAX)))
    }
}

impl Run for Impact {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let depth = steps(self.depth.unwrap_or(0));
        let impact = match (self.symbol, self.base) {
            (Some(_), Some(_)) => return Err(bad_arguments("give `symbol` or `base`, not both")),
            (Some(symbol), None) => {
                let symbol = call.symbol(&symbol);
                call.read(|it| insight::symbol_impact(it, &symbol, depth))?
            }
            (None, base) => {
                let base = base.as_deref().unwrap_or("HEAD");
                let changed = recut_toolchain::changed_files(call.session.root(), base)?;
                let old = changed.into_iter();
                let old: Vec<_> = old
                    .map(|(path, text)| insight::OldFile { path, text })
                    .collect();
                call.read(|it| Ok(insight::diff_impact(it, &old, depth)))?
            }
        };
        Ok(capped(impact, self.limit))
    }
}

impl Run for CanDelete {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = call.symbol(&self.symbol);
        let verdict = call.read(|it| insight::delete_readiness(it, &symbol))?;
        Ok(capped(verdict, self.limit))
    }
}

impl Run for DeadCode {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let path = scope(call, self.path.as_deref());
        let found = call.read(|it| insight::find_dead_code(it, &path))?;
        Ok(capped(found, self.limit))
    }
}
