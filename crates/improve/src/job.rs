//! What a caller asks for, and the `[improve]` table of `recut.toml`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use recut_architecture::Pattern;
use recut_model::{Refusal, Status};
use recut_verify::Policy;
use recut_workflow::Planner;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Agent, AgentProgram, Preset};

#[derive(Clone, Debug)]
pub struct Job {
    /// The allowlist: files, folders or globs, from the root. Empty allows every file.
    /// A round may also add a test, or a file beside its target: the policy's `allow` bounds those.
    pub paths: Vec<String>,
    /// Only targets in files that the commits in `since..HEAD` changed.
    pub since: Option<String>,
    pub goal: Goal,
    /// The [keys](crate::Target::key) of targets not to try.
    pub skip: Vec<String>,
    /// What each diff is held to. Its tier is capped at O2 whatever it says.
    pub policy: Policy,
    pub implementer: Implementer,
    pub mode: Mode,
    /// How many rounds may be written.
    pub max_targets: usize,
    /// The most that a function which the built-in implementer makes may take.
    pub max_parameters: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Duplicates and oversized units.
    Hints,
    /// Violations of the rules with these ids, or of any rule. Those in the baseline count.
    Rules(Vec<String>),
    /// The REFACTOR step: every new violation is mended or escalated. With no paths, its scope is
    /// what differs from `since`, or from `HEAD`.
    Wave,
    /// A change in the user's own words, which only an agent can follow.
    Request(String),
    /// A proposal, and no change.
    Architecture,
    /// The slice of a proposal that has this key.
    Slice(String),
}

#[derive(Clone, Debug)]
pub enum Implementer {
    BuiltIn,
    Agent(Agent),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Says what would be done to each target. It runs and writes nothing.
    Survey,
    /// Takes one target as far as the verdict, and writes nothing.
    DryRun,
    Apply,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    paths: Vec<String>,
    skip: Vec<String>,
    max_targets: Option<NonZeroUsize>,
    max_parameters: Option<usize>,
    agent: AgentSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct AgentSettings {
    preset: Option<Preset>,
    command: Option<String>,
    instructions: String,
    timeout: Option<NonZeroU32>,
    max_attempts: Option<NonZeroU32>,
    max_cost_usd: Option<f64>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            since: None,
            goal: Goal::Hints,
            skip: Vec::new(),
            policy: Policy::default(),
            implementer: Implementer::BuiltIn,
            mode: Mode::Survey,
            max_targets: 1,
            max_parameters: 4,
        }
    }
}

impl Job {
    /// A survey of hints, as the `[improve]` and `[verify]` tables set it.
    pub fn from_settings(root: &Path) -> Result<Self, Refusal> {
        Self::with_agent(root, None)
    }

    /// Like [`from_settings`](Self::from_settings), but `program` takes the place of the table's
    /// agent, under the table's limits.
    pub fn with_agent(root: &Path, program: Option<AgentProgram>) -> Result<Self, Refusal> {
        let file = recut_architecture::Settings::read(&Planner::new(root, false).sources())?;
        let settings: Settings = file.section("improve")?.unwrap_or_default();
        let usual = Self::default();
        Ok(Self {
            paths: settings.paths,
            skip: settings.skip,
            policy: file.section("verify")?.unwrap_or_default(),
            implementer: settings.agent.implementer(program)?,
            max_targets: settings.max_targets.map_or(usual.max_targets, Into::into),
            max_parameters: settings.max_parameters.unwrap_or(usual.max_parameters),
            ..usual
        })
    }
}

impl AgentSettings {
    fn implementer(self, chosen: Option<AgentProgram>) -> Result<Implementer, Refusal> {
        let mistake = |what: &str| {
            let reason = format!("recut.toml, [improve.agent]: {what}");
            Err(Refusal::new(
                Status::InvalidArgs,
                reason,
                "Correct the file.",
            ))
        };
        if self
            .max_cost_usd
            .is_some_and(|it| !(it.is_finite() && it > 0.0))
        {
            return mistake("`max_cost_usd` must be more than 0");
        }
        let own = match (self.preset, self.command) {
            (Some(_), Some(_)) => return mistake("give `preset` or `command`, not both"),
            (Some(preset), None) => Some(AgentProgram::Preset(preset)),
            (None, command) => command.map(AgentProgram::Command),
        };
        let Some(usual) = chosen.or(own).map(Agent::new) else {
            return Ok(Implementer::BuiltIn);
        };
        let seconds = |it: NonZeroU32| Duration::from_secs(it.get().into());
        Ok(Implementer::Agent(Agent {
            instructions: self.instructions,
            timeout: self.timeout.map_or(usual.timeout, seconds),
            max_attempts: self.max_attempts.map_or(usual.max_attempts, Into::into),
            max_cost_usd: self.max_cost_usd.unwrap_or(usual.max_cost_usd),
            ..usual
        }))
    }
}

/// The files that a job may change. A list that is empty sets no bounds.
pub(crate) struct Scope {
    paths: Vec<Pattern>,
    /// The policy's.
    allowed: [Vec<Pattern>; 2],
    denied: Vec<Pattern>,
}

fn holds(list: &[Pattern], path: &str) -> bool {
    list.iter().any(|it| it.matches(path))
}

impl Scope {
    pub fn of(paths: &[String], policy: &Policy) -> Result<Self, Refusal> {
        let compile = |written: &[String]| {
            let patterns = written.iter().map(|it| Pattern::new(it));
            patterns.collect::<Result<Vec<_>, _>>().map_err(|mistake| {
                let next = "Give a file, a folder or a glob, from the repository's root.";
                Refusal::new(Status::InvalidArgs, mistake, next)
            })
        };
        Ok(Self {
            paths: compile(paths)?,
            allowed: [compile(&policy.allow)?, compile(&policy.scope)?],
            denied: compile(&policy.deny)?,
        })
    }

    /// The job's own.
    pub fn paths(&self) -> &[Pattern] {
        &self.paths
    }

    /// By the policy alone.
    pub fn permits(&self, path: &str) -> bool {
        self.allowed
            .iter()
            .all(|it| it.is_empty() || holds(it, path))
            && !holds(&self.denied, path)
    }

    pub fn admits(&self, path: &str) -> bool {
        self.permits(path) && (self.paths.is_empty() || holds(&self.paths, path))
    }
}
