use recut_model::Status;
use recut_workflow::{LogEntry, Which};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::{Call, Origin};
use crate::page::{DOUBT, FAINT, PLAIN, Page, count};
use crate::reply::{Reply, Written, to_json};
use crate::tool::{Effect, Outcome, Profile, Run, Runs, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Restores)
        .command::<Undo>("undo")
        .mcp::<Undo>("rollback_last_apply", &[Profile::Rename, Profile::Refactor]),
    Tool::new(Effect::Restores)
        .command::<Redo>("redo")
        .mcp::<Redo>("redo_last_rollback", &[Profile::Refactor]),
    Tool::new(Effect::Reads)
        .runs(Runs::Nothing)
        .command::<Log>("log")
        .mcp::<Log>("list_applies", &[Profile::Read]),
];

/// Undo your last applied change
///
/// Repeat it to go further back. It refuses if one of the change's files was edited since, or if
/// newer code uses what it would take away.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Undo {
    #[arg(
        value_name = "ID",
        help = "Undo this change instead; `recut log` lists the ids"
    )]
    transaction_id: Option<String>,
    /// Go ahead even if newer code would break
    #[arg(long)]
    #[serde(skip)]
    force: bool,
}

/// Write your last undone change again
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Redo {
    #[arg(
        value_name = "ID",
        help = "Redo this change instead; `recut log` lists the ids"
    )]
    transaction_id: Option<String>,
    /// Go ahead even if newer code would break
    #[arg(long)]
    #[serde(skip)]
    force: bool,
}

/// Several agents may share a repository, each with a server of its own.
fn which<'a>(call: &Call, id: Option<&'a str>) -> Which<'a> {
    match (id.filter(|id| !id.is_empty()), &call.origin) {
        (Some(id), _) => Which::Id(id),
        (None, Origin::Mcp) => Which::Own,
        (None, Origin::Shell { .. }) => Which::Next,
    }
}

/// List the changes that can be undone or redone, newest first
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Log {}

impl Run for Undo {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let which = which(call, self.transaction_id.as_deref());
        Ok(Box::new(Written::undone(
            call.session.undo(which, self.force)?,
        )))
    }
}

impl Run for Redo {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let which = which(call, self.transaction_id.as_deref());
        Ok(Box::new(Written::redone(
            call.session.redo(which, self.force)?,
        )))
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
                page.put(
                    FAINT,
                    format_args!("{}  {}  ", entry.transaction_id, entry.applied_at),
                );
                page.put(PLAIN, format_args!("{}: {edits} in {files}", entry.summary));
                if entry.undone {
                    page.put(DOUBT, " (undone)");
                }
                page.end();
            },
        );
    }
}
