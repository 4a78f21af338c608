use std::num::NonZeroUsize;

use recut_improve::{Goal, Implementer, Job, Mode, improve, improve_in};
use recut_model::{Refusal, Status};
use recut_workflow::{Intent, Prepared};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, Origin};
use crate::reply::improve::{Confirmed, Improved};
use crate::tool::{Effect, Outcome, Profile, Run, Runs, Tool, bad_arguments};

pub const TOOLS: &[Tool] = &[Tool::new(Effect::Edits)
    .runs(Runs::Commands)
    .command::<Improve>("improve")
    .mcp::<Improve>("improve", &[Profile::Refactor])];

/// Bounds a wave, should its rounds never settle.
const WAVE_ROUNDS: usize = 200;
const BUILT_IN: &str = "built-in";

/// Find a duplicate or oversized unit, and refactor it under the tests
///
/// Without --apply or --dry-run it surveys: what it would do, and what it leaves on Watch. With
/// either, it picks one target, makes the smallest change in a copy, runs the project's gates and
/// verifies the diff. It exits with 1 if its change was reverted, or a wave's rules don't hold.
#[derive(clap::Args, Deserialize, JsonSchema)]
#[command(group = clap::ArgGroup::new("goal").args(["request", "architecture", "slice", "wave", "rules"]))]
struct Improve {
    #[arg(
        value_name = "PATH",
        help = "The files, folders or globs that may change"
    )]
    #[serde(default)]
    paths: Vec<String>,
    /// Verify one change and show it, but write nothing
    #[arg(long, conflicts_with_all = ["apply", "verify", "max_targets"])]
    #[serde(skip)]
    dry_run: bool,
    /// How many changes to make [default: 1, or for a wave as many as it takes]
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    max_targets: Option<NonZeroUsize>,
    /// The user's words; a redesign gets a proposal
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
    /// Propose slices from the module graph, and change nothing
    #[arg(long)]
    #[serde(skip)]
    architecture: bool,
    /// An approved slice's key
    #[arg(long, value_name = "KEY")]
    slice: Option<String>,
    /// Mend the rules that changed files break
    #[arg(long)]
    #[serde(default)]
    wave: bool,
    /// Mend violations of these rules or of any, those in the baseline too
    #[arg(long, value_name = "ID,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[serde(skip)]
    rules: Option<Vec<String>>,
    /// Only targets in files that changed after this commit
    #[arg(long, value_name = "REF")]
    #[serde(skip)]
    since: Option<String>,
    /// Leave the target with this key alone
    #[arg(long, value_name = "KEY")]
    #[serde(skip)]
    skip: Vec<String>,
    /// Who makes the change: built-in, claude, codex, gemini, copilot or a shell command
    #[arg(long, value_name = "AGENT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[serde(skip)]
    agent: Option<String>,
    /// Print the report as Markdown
    #[arg(long)]
    #[serde(skip)]
    markdown: bool,
}

impl Run for Improve {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        if let Intent::Confirm(token) = &call.intent {
            let written = call.confirm(token, None, false, false)?;
            return Ok(Box::new(Confirmed(written)));
        }
        let (job, unread) = self.job(call)?;
        // In a shell the command is the consent to run, which the call's own session lacks.
        let mut report = match call.origin {
            Origin::Shell { .. } if job.mode != Mode::Survey => {
                improve(call.session.root(), &job, call.progress)?
            }
            _ => improve_in(call.session, &job, call.progress)?,
        };
        report.warnings.extend(unread);
        let mut token = None;
        if let (Mode::DryRun, Some(round)) = (job.mode, report.rounds.first()) {
            let propose = |_: &_| Ok(round.proposal.clone());
            let prepared =
                (call.session).prepare(&Intent::Preview, &call.asked, call.progress, propose);
            if let Prepared::Previewed(it) = prepared? {
                token = it.token.ok();
            }
        }
        Ok(Box::new(Improved {
            report,
            token,
            mode: job.mode,
            as_markdown: self.markdown,
        }))
    }
}

impl Improve {
    /// With a warning, if the request can't be followed.
    fn job(&self, call: &Call) -> Result<(Job, Option<String>), Refusal> {
        let agent = self.agent.as_deref();
        let mut job = Job::with_agent(call.session.root(), agent.map(Into::into))?;
        // Over MCP the caller is the agent.
        if agent == Some(BUILT_IN) || matches!(call.origin, Origin::Mcp) {
            job.implementer = Implementer::BuiltIn;
        }
        job.mode = match (&call.origin, &call.intent) {
            (
                Origin::Shell {
                    allow_partial: true,
                    ..
                },
                _,
            ) => {
                return Err(bad_arguments(
                    "improve writes no PARTIAL plan, so it takes no --allow-partial",
                ));
            }
            (_, Intent::Apply { .. }) => Mode::Apply,
            (Origin::Mcp, _) if call.may_run().is_ok() => Mode::DryRun,
            _ if self.dry_run => Mode::DryRun,
            _ => Mode::Survey,
        };
        if !self.paths.is_empty() || self.wave {
            let given = self
                .paths
                .iter()
                .map(|it| path(call, it))
                .collect::<Result<_, _>>()?;
            // The table's paths still bound the run.
            job.policy.scope = std::mem::replace(&mut job.paths, given);
        }
        let request = self.request.as_deref().filter(|it| !it.trim().is_empty());
        let is_redesign =
            request.map(recut_improve::Intent::of) == Some(recut_improve::Intent::Architecture);
        let is_agent = matches!(job.implementer, Implementer::Agent(_));
        job.goal = match (&self.slice, &self.rules, request) {
            (Some(key), ..) => Goal::Slice(key.clone()),
            _ if self.architecture || is_redesign => Goal::Architecture,
            _ if self.wave => Goal::Wave,
            (_, Some(ids), _) => Goal::Rules(ids.clone()),
            (.., Some(request)) if is_agent => Goal::Request(request.to_owned()),
            _ => Goal::Hints,
        };
        let usual = if self.wave {
            WAVE_ROUNDS
        } else {
            job.max_targets
        };
        job.max_targets = self.max_targets.map_or(usual, Into::into);
        job.since.clone_from(&self.since);
        job.skip.extend(self.skip.iter().cloned());
        let unread = "the request is structural, and the built-in implementer follows hints rather than words";
        let is_unread = request.is_some() && job.goal == Goal::Hints;
        Ok((job, is_unread.then(|| unread.to_owned())))
    }
}

fn path(call: &Call, given: &str) -> Result<String, Refusal> {
    let path = call.folder_or_file(given);
    if path.contains(['*', '?', '[', '{']) || call.session.root().join(&path).exists() {
        return Ok(if path.is_empty() {
            ".".to_owned()
        } else {
            path
        });
    }
    Err(Refusal::new(
        Status::NotFound,
        format!("there is no file or folder {given}"),
        "Give a file, a folder or a glob. Words go after --request.",
    ))
}
