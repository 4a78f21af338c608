//! The tools that write the user's own text, and make no claim about behaviour.

use std::io::Read;

use recut_workflow::Intent;
use recut_workflow::refactor::{self, Anchor, Choice, Replacement};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, Origin};
use crate::reply::Listed;
use crate::tool::{Effect, Outcome, Profile, Run, Tool, bad_arguments};

const PROFILES: &[Profile] = &[Profile::Refactor];

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Edits)
        .command::<EditSymbol>("edit")
        .mcp::<EditSymbol>("edit_symbol", PROFILES),
    Tool::new(Effect::Edits)
        .command::<BulkReplace>("replace")
        .mcp::<BulkReplace>("bulk_replace", PROFILES),
];

/// Replace a declaration or its body, or insert beside it; checks only that it parses
#[derive(clap::Args, Deserialize, JsonSchema)]
struct EditSymbol {
    /// path#name[@line], Class.member or name
    #[schemars(description = "")]
    symbol: String,
    /// Where the content goes
    #[schemars(description = "")]
    operation: Operation,
    /// The text, or - to read it from standard input
    #[schemars(description = "")]
    #[arg(allow_hyphen_values = true)]
    content: String,
}

#[derive(Clone, Copy, clap::ValueEnum, Deserialize, JsonSchema)]
enum Operation {
    #[serde(rename = "replace_symbol_body")]
    #[value(alias = "replace_symbol_body")]
    Replace,
    #[serde(rename = "insert_before_symbol")]
    #[value(alias = "insert_before_symbol")]
    Before,
    #[serde(rename = "insert_after_symbol")]
    #[value(alias = "insert_after_symbol")]
    After,
}

/// Replace text: lists the matches, then plans those chosen by ids or count
#[derive(clap::Args, Deserialize, JsonSchema)]
struct BulkReplace {
    /// The text to find
    #[arg(allow_hyphen_values = true)]
    #[schemars(description = "")]
    pattern: String,
    /// What replaces it. With --regex, $1 and ${name} stand for groups
    #[arg(allow_hyphen_values = true)]
    #[schemars(description = "")]
    replacement: String,
    /// The pattern is a regular expression
    #[arg(long = "regex", action = clap::ArgAction::SetFalse)]
    #[schemars(description = "false for a regex, with $1 for groups")]
    literal: Option<bool>,
    /// Any of i, m and s
    #[arg(long)]
    flags: Option<String>,
    /// Only in files whose path starts with this
    #[arg(long, value_name = "PREFIX")]
    #[schemars(description = "")]
    path_prefix: Option<String>,
    /// Replace these matches
    #[arg(long = "ids", value_name = "IDS", value_delimiter = ',')]
    #[schemars(description = "")]
    occurrence_ids: Option<Vec<String>>,
    /// Replace all the matches, if there are this many
    #[arg(long = "count", value_name = "N")]
    #[schemars(description = "")]
    expected_count: Option<usize>,
}

impl Run for EditSymbol {
    fn run(mut self: Box<Self>, call: &Call) -> Outcome {
        let mut call = call.clone();
        let is_shell = matches!(call.origin, Origin::Shell { .. });
        if self.content == "-" && is_shell && !matches!(call.intent, Intent::Confirm(_)) {
            call = call.unrepeatable();
            self.content.clear();
            let read = std::io::stdin()
                .take(recut_model::MAX_FILE_BYTES + 1)
                .read_to_string(&mut self.content);
            read.map_err(|error| bad_arguments(format!("standard input can't be read: {error}")))?;
        }
        let anchor = match self.operation {
            Operation::Replace => Anchor::Replace,
            Operation::Before => Anchor::Before,
            Operation::After => Anchor::After,
        };
        let symbol = call.symbol(&self.symbol);
        call.edit(|planner| {
            planner.plan(call.progress, |program| {
                refactor::edit_symbol(program, &symbol, anchor, &self.content)
            })
        })
    }
}

impl Run for BulkReplace {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let replacement = Replacement {
            pattern: &self.pattern,
            replacement: &self.replacement,
            is_literal: self.literal.unwrap_or(true),
            flags: self.flags.as_deref().unwrap_or_default(),
            path_prefix: self.path_prefix.as_deref().unwrap_or_default(),
        };
        let choice = Choice {
            ids: self.occurrence_ids.as_deref(),
            expected_count: self.expected_count,
        };
        if choice.ids.is_some() || choice.expected_count.is_some() {
            return call.edit(|planner| {
                planner.plan(call.progress, |program| {
                    replacement.propose(program, &choice)
                })
            });
        }
        if !matches!(call.intent, Intent::Preview) {
            return Err(bad_arguments(
                "say which matches to replace, by their ids or their count",
            ));
        }
        let matches = call.read(|program| replacement.find(program))?;
        Ok(Box::new(Listed(matches)))
    }
}
