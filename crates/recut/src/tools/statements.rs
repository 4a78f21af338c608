//! The tools that work on statements: extract, inline, deduplicate and dead branches.

use std::str::FromStr;

use recut_workflow::refactor::{self, Lines};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

const PROFILES: &[Profile] = &[Profile::Refactor];

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Edits)
        .command::<Extract>("extract")
        .mcp::<ExtractFunction>("extract_function", PROFILES),
    Tool::new(Effect::Edits)
        .command::<Inline>("inline")
        .mcp::<Inline>("inline_function", PROFILES),
    Tool::new(Effect::Edits)
        .command::<Deduplicate>("dedupe")
        .mcp::<Deduplicate>("deduplicate", PROFILES),
    Tool::new(Effect::Edits)
        .command::<DeadBranch>("dead-branch")
        .mcp::<RemoveDeadBranch>("remove_dead_branch", PROFILES),
];

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Range {
    file: String,
    start_line: u32,
    end_line: u32,
}

impl FromStr for Range {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (file, lines) = text.rsplit_once(':')?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Some(Self {
                file: file.to_owned(),
                start_line: first.parse().ok()?,
                end_line: last.parse().ok()?,
            })
        };
        parse().ok_or("write it as FILE:FIRST-LAST or FILE:LINE, such as src/cart.ts:12-20")
    }
}

impl Range {
    fn lines(&self, call: &Call) -> Lines {
        Lines {
            file: call.path(&self.file),
            start_line: self.start_line,
            end_line: self.end_line,
        }
    }
}

/// Make statements a function
#[derive(clap::Args)]
struct Extract {
    /// Whole statements of one block
    #[arg(value_name = "FILE:FIRST-LAST")]
    range: Range,
    /// The new function's name
    name: String,
}

/// Make the statements on these lines a function
#[derive(Deserialize, JsonSchema)]
struct ExtractFunction {
    file: String,
    start_line: u32,
    end_line: u32,
    name: String,
}

/// Replace every call by the function's body, and remove it
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Inline {
    /// path#name[@line], Class.member or name
    #[schemars(description = "")]
    symbol: String,
}

/// Merge copies that differ only in local names and literals
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Deduplicate {
    /// The copies: statements, or whole functions
    #[arg(value_name = "FILE:FIRST-LAST", required = true, num_args = 2..)]
    #[schemars(description = "")]
    locations: Vec<Range>,
    /// The name for a new function, if one is needed
    #[arg(long)]
    #[schemars(description = "")]
    name: Option<String>,
}

/// Remove the branch that a constant condition rules out
#[derive(clap::Args)]
struct DeadBranch {
    /// The line of the `if`
    #[arg(value_name = "FILE:LINE")]
    place: Range,
}

/// Remove the branch that the constant `if` on this line rules out
#[derive(Deserialize, JsonSchema)]
struct RemoveDeadBranch {
    file: String,
    line: u32,
}

impl Run for Extract {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let lines = self.range.lines(call);
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::extract_function(program, &lines, &self.name)
            })
        })
    }
}

impl Run for ExtractFunction {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let range = Range {
            file: self.file,
            start_line: self.start_line,
            end_line: self.end_line,
        };
        Box::new(Extract {
            range,
            name: self.name,
        })
        .run(call)
    }
}

impl Run for Inline {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let symbol = call.symbol(&self.symbol);
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::inline_function(program, &symbol)
            })
        })
    }
}

impl Run for Deduplicate {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let locations: Vec<_> = self
            .locations
            .iter()
            .map(|range| range.lines(call))
            .collect();
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::deduplicate(program, &locations, self.name.as_deref())
            })
        })
    }
}

impl Run for DeadBranch {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Box::new(RemoveDeadBranch {
            file: self.place.file,
            line: self.place.start_line,
        })
        .run(call)
    }
}

impl Run for RemoveDeadBranch {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let path = call.path(&self.file);
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::remove_dead_branch(program, &path, self.line)
            })
        })
    }
}
