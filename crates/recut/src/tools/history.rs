use recut_model::Status;
use recut_workflow::LogEntry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::Call;
use crate::page::{DOUBT, FAINT, PLAIN, Page, count};
use crate::reply::{Reply, Written, to_json};
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Restores)
        .command::<Undo>("undo")
        .mcp::<Undo>("rollback_last_apply", &[Profile::Rename, Profile::Refactor]),
    Tool::new(Effect::Restores)
        .command::<Redo>("redo")
        .mcp::<Redo>("redo_last_rollback", &[Profile::Refactor]),
    Tool::new(Effect::Reads)
        .command::<Log>("log")
        .mcp::<Log>("list_applies", &[Profile::Read]),
];

/// Undo the last applied change
///
/// Repeat it to go further back. It refuses if one of the change's files was edited since.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Undo {}

/// Write the last undone change again
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Redo {}

/// List the changes that can be undone or redone, newest first
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Log {}

impl Run for Undo {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Ok(Box::new(Written::undone(call.session.undo()?)))
    }
}

impl Run for Redo {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Ok(Box::new(Written::redone(call.session.redo()?)))
    }
}

impl Run for Log {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Ok(Box::new(History {
            status: Status::Ok,
            transactions: call.session.log()?,
        }))
    }
}

#[derive(Serialize)]
struct History {
    status: Status,
    transactions: Vec<LogEntry>,
}

impl Reply for History {
    fn json(&self) -> Value {
        to_json(self)
    }

    fn text(&self, page: &mut Page) {
        if self.transactions.is_empty() {
            return page.line("No change has been applied here.");
        }
        page.list(
            &self.transactions,
            page.cap(10, usize::MAX),
            |page, entry| {
                let edits = count(entry.total_edits, "edit");
                let files = count(entry.file_count, "file");
                page.put(FAINT, format_args!("{}  ", entry.applied_at));
                page.put(PLAIN, format_args!("{}: {edits} in {files}", entry.summary));
                if entry.undone {
                    page.put(DOUBT, " (undone)");
                }
                page.end();
            },
        );
    }
}
