use recut_gates::{ChangedFile, Subject, changes_since, characterize, files_under};
use recut_model::{Refusal, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::reply::characterized::Characterized;
use crate::reply::gates::Gated;
use crate::tool::{Effect, Outcome, Profile, Run, Runs, Tool, bad_arguments};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads)
        .runs(Runs::Commands)
        .command::<Gate>("gate")
        .mcp::<Gate>("run_gates", &[Profile::Read]),
    Tool::new(Effect::Reads)
        .runs(Runs::Commands)
        .mcp::<CoverageMap>("coverage_map", &[Profile::Read]),
    Tool::new(Effect::Edits)
        .runs(Runs::Commands)
        .command::<Characterize>("characterize")
        .mcp::<Characterize>("characterize", &[Profile::Refactor]),
];

/// Run the tests and checks that a change touches, before and after it
///
/// The change is what differs from --base, untracked files included. With no change, the whole
/// project's gates run once. They run in a copy, so your files are left alone. It exits with 1
/// on a regression, and when a gate couldn't tell.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Gate {
    /// Files, folders or symbols to check as they are, in place of a change
    #[arg(value_name = "PATH|SYMBOL")]
    #[serde(default)]
    targets: Vec<String>,
    /// A branch or commit to compare with; HEAD by default
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// List the lines that the tests don't reach, however many
    #[arg(long)]
    #[serde(skip)]
    lines: bool,
}

/// Run the tests, and list the lines of a change or of some targets that they don't reach
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct CoverageMap(Gate);

/// Write a test that pins what a function does today
///
/// It runs the unchanged function twice on made-up inputs, and checks that the test fails when a
/// mistake is put in. A function that can reach files, processes or the network is declined.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Characterize {
    symbol: String,
}

impl Run for Characterize {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.may_run()?;
        let symbol = call.symbol(&self.symbol);
        let mut made = None;
        let reply = call.edit(|planner| {
            let subject =
                planner.read(call.progress, |program| Subject::study(program, &symbol))?;
            let test = made.insert(characterize(call.session.root(), &subject, call.progress)?);
            Ok(std::mem::take(&mut test.proposal))
        })?;
        Ok(match made {
            Some(test) => Box::new(Characterized { reply, test }),
            None => reply,
        })
    }
}

impl Run for Gate {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        call.may_run()?;
        let root = call.session.root();
        let mut files = Vec::new();
        match (&self.base, self.targets.is_empty()) {
            (Some(_), false) => return Err(bad_arguments("give targets or a base, not both")),
            (Some(base), true) => files = changes_since(root, base)?,
            // Without git or a first commit, there is nothing to compare with.
            (None, true) => files = changes_since(root, "HEAD").unwrap_or_default(),
            (None, false) => {
                for target in &self.targets {
                    files.extend(resolve(call, target)?);
                }
            }
        }
        Ok(Box::new(Gated {
            report: recut_gates::run(root, &ChangedFile::merged(files), call.progress)?,
            lists_lines: self.lines,
        }))
    }
}

impl Run for CoverageMap {
    fn run(mut self: Box<Self>, call: &Call) -> Outcome {
        self.0.lines = true;
        Box::new(self.0).run(call)
    }
}

fn resolve(call: &Call, target: &str) -> Result<Vec<ChangedFile>, Refusal> {
    let root = call.session.root();
    let files = files_under(root, &call.folder_or_file(target));
    if !files.is_empty() {
        return Ok(files);
    }
    let symbol = call.symbol(target);
    let (path, lines) = call.read(|program| {
        let decl = program.locate(&symbol)?;
        let (file, extent) = (program.file(decl.file), program.decl(decl).extent);
        let (first, last) = (
            file.line(program.decl(decl).span.start),
            file.line(extent.end),
        );
        // A function's head runs when its file is loaded, whether or not anything calls it.
        let has_head = program.decl(decl).kind.is_function() && first < last;
        let params = program
            .decl(decl)
            .params
            .iter()
            .map(|&it| program.decl(decl.with(it)));
        let head = params
            .map(|it| file.line(it.extent.end))
            .fold(first, u32::max);
        let start = if has_head {
            (head + 1).min(last)
        } else {
            first
        };
        Ok((program.path(decl.file).to_owned(), start..=last))
    })?;
    let unreadable = || {
        Refusal::new(
            Status::NotFound,
            format!("{path} can't be read"),
            "Check it.",
        )
    };
    let mut file = ChangedFile::unchanged(root, &path).ok_or_else(unreadable)?;
    file.lines = lines.collect();
    Ok(vec![file])
}
