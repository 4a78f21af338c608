use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use recut_model::{Refusal, Status};
use recut_workflow::Intent;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::call::{Call, Origin};
use crate::tool::{Effect, Outcome, Profile, Run, Tool, bad_arguments};

const MAX_PLAN_BYTES: u64 = 256 << 20;

pub const TOOLS: &[Tool] = &[Tool::new(Effect::Edits)
    .command::<Apply>("apply")
    .mcp::<Apply>("apply_edit_plan", &[Profile::Refactor])];

/// Preview or apply an edit plan, or apply any preview by its token alone
///
/// A plan is previewed, and written with --apply. A token is written at once: it confirms a
/// preview that has been shown.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Apply {
    /// A plan file (a preview's JSON will do), - for standard input, or a preview's token
    #[arg(value_name = "PLAN|TOKEN", required = true)]
    #[serde(skip)]
    source: Option<PathBuf>,
    /// A weavatrix.edit-plan.v1 or recut.edit-plan.v1
    #[arg(skip)]
    plan: Option<Map<String, Value>>,
    /// Run the tests first, and write only if they hold
    #[arg(skip)]
    #[serde(default, rename = "verify")]
    verify_gates: bool,
}

impl Run for Apply {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let verify = self.verify_gates;
        let by_plan = |plan: Value| match &call.intent {
            Intent::Confirm(token) => call.confirm(token, Some(&plan), true, verify),
            intent => call.write(verify, || {
                call.session
                    .prepare_plan(intent, &call.asked.vouch, call.progress, &plan)
            }),
        };
        let by_token =
            |token: &str, allow_partial| call.confirm(token, None, allow_partial, verify);
        match (self.source, &call.origin) {
            (
                Some(source),
                Origin::Shell {
                    folder,
                    allow_partial,
                    ..
                },
            ) => {
                let file = [source.clone(), folder.join(&source)]
                    .into_iter()
                    .find(|f| f.exists());
                match (file, token(&source)) {
                    (None, Some(token)) => by_token(token, *allow_partial),
                    (file, _) => by_plan(read_plan(&file.unwrap_or(source))?),
                }
            }
            _ => match (self.plan, &call.intent) {
                (Some(plan), _) => by_plan(plan.into()),
                (None, Intent::Confirm(token)) => by_token(token, true),
                (None, _) => Err(bad_arguments(
                    "give `plan`, or `confirm_token` with mode \"apply\"",
                )),
            },
        }
    }
}

/// A word that names no file is a token, unless it looks like a path.
fn token(source: &Path) -> Option<&str> {
    let word = source.to_str()?;
    (word != "-" && !word.contains(['.', '/', '\\'])).then_some(word)
}

fn read_plan(source: &Path) -> Result<Value, Refusal> {
    let (name, input): (_, io::Result<Box<dyn Read>>) = if source == Path::new("-") {
        ("standard input".into(), Ok(Box::new(io::stdin())))
    } else {
        let file = File::open(source).map(|file| Box::new(file) as _);
        (source.to_string_lossy(), file)
    };
    let invalid = |problem: String| {
        let next = "Give a plan as JSON, such as the output of a write command with --json.";
        Refusal::new(Status::InvalidPlan, format!("{name} {problem}"), next)
    };
    let mut bytes = Vec::new();
    input
        .and_then(|input| input.take(MAX_PLAN_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| invalid(format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > MAX_PLAN_BYTES {
        return Err(invalid(format!("is over {} MiB", MAX_PLAN_BYTES >> 20)));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(bytes).map_err(|error| invalid(format!("is not JSON: {error}")))
}
