//! A coding agent as the implementer. It works in the scratch repository, and only its diff is read.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use recut_architecture::Prose;
use recut_model::{Progress, Refusal, Status};
use recut_toolchain::{Ending, Host, Job};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::draft::Draft;
use crate::scratch_repo::{ScratchRepo, unusable};
use crate::targets::{Task, Work};

const GEMINI_SETTINGS: &str = ".gemini/settings.json";
/// Linux passes no argument over 128 KiB.
const LONGEST_PROMPT: usize = 100_000;
const FEEDBACK_CHARS: usize = 8_000;

#[derive(Clone, Debug)]
pub struct Agent {
    pub program: Program,
    /// The team's own words, added to each prompt.
    pub instructions: String,
    /// For each call.
    pub timeout: Duration,
    /// Calls in one run that may end with no round.
    pub max_attempts: u32,
    /// For one run. It binds an agent that takes a budget or reports what it spent.
    pub max_cost_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    Preset(Preset),
    /// For `sh -c`. The prompt is on its standard input, and never in the command.
    Command(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Preset {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot];

    /// Also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
        }
    }

    fn arguments(self, prompt: &str, root: &str, mcp: &Mcp, budget: f64) -> Vec<String> {
        let (budget, included) = (format!("{:.2}", budget.max(0.01)), format!("@{}", mcp.file));
        // These JSON values are TOML too.
        let server = [
            format!("mcp_servers.recut.command={}", mcp.server["command"]),
            format!("mcp_servers.recut.args={}", mcp.server["args"]),
            "mcp_servers.recut.env={RECUT_ALLOW_SOURCE_EDITS=\"1\"}".to_owned(),
        ];
        let words: &[&[&str]] = match self {
            Self::Claude => &[
                &["-p", prompt, "--permission-mode", "acceptEdits"],
                &["--allowedTools", "Read,Edit,Write,Glob,Grep,mcp__recut"],
                &["--mcp-config", &mcp.file, "--strict-mcp-config"],
                &["--output-format", "json", "--max-budget-usd", &budget],
            ],
            Self::Codex => &[
                &[
                    "exec",
                    "-C",
                    root,
                    "-s",
                    "workspace-write",
                    "--json",
                    "--ephemeral",
                ],
                &["-c", &server[0], "-c", &server[1], "-c", &server[2], prompt],
            ],
            Self::Gemini => &[
                &["-p", prompt, "--approval-mode", "auto_edit"],
                &["--skip-trust", "-o", "json"],
            ],
            Self::Copilot => &[
                &[
                    "-C",
                    root,
                    "-p",
                    prompt,
                    "--allow-all-tools",
                    "--no-ask-user",
                ],
                &["--additional-mcp-config", &included],
            ],
        };
        words.concat().into_iter().map(str::to_owned).collect()
    }
}

impl From<&str> for Program {
    /// A preset's name, or else a command.
    fn from(text: &str) -> Self {
        let preset = Preset::ALL.into_iter().find(|it| it.name() == text.trim());
        preset.map_or_else(|| Self::Command(text.to_owned()), Self::Preset)
    }
}

/// recut's own server, on the scratch repository.
struct Mcp {
    server: Value,
    file: String,
}

/// What one run has used of an agent's limits.
#[derive(Default)]
pub(crate) struct Usage {
    pub failures: u32,
    cost_usd: f64,
}

/// What an agent is told.
pub(crate) struct Assignment<'a> {
    pub task: &'a Task,
    pub job: &'a crate::Job,
    pub prose: &'a [Prose],
    /// Why its first draft, which is in the scratch repository, didn't hold.
    pub feedback: Option<&'a str>,
}

impl Agent {
    /// With the usual limits.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            instructions: String::new(),
            timeout: Duration::from_secs(900),
            max_attempts: 4,
            max_cost_usd: 5.0,
        }
    }

    /// A command isn't shown, since it may hold a key.
    pub fn name(&self) -> &'static str {
        match self.program {
            Program::Preset(preset) => preset.name(),
            Program::Command(_) => "command",
        }
    }

    /// The limit that forbids another call.
    pub(crate) fn exhausted(&self, spent: &Usage) -> Option<String> {
        let (attempts, cost) = (self.max_attempts, self.max_cost_usd);
        if spent.failures >= attempts {
            return Some(format!(
                "the agent has used `max_attempts`, which is {attempts}"
            ));
        }
        (spent.cost_usd >= cost)
            .then(|| format!("the agent has spent `max_cost_usd`, which is {cost}"))
    }

    /// Its draft, or why there is none. An agent that can't start is a refusal.
    pub(crate) fn implement(
        &self,
        repo: &ScratchRepo,
        assignment: &Assignment,
        spent: &mut Usage,
        progress: &dyn Progress,
    ) -> Result<Result<Draft, String>, Refusal> {
        progress.stage(&format!(
            "the agent is working: {}",
            assignment.task.target.title
        ));
        let job = self.job(repo, assignment, spent).map_err(unusable)?;
        let finished = Host::new(repo.root(), true).run(&job, &|| progress.cancelled());
        spent.cost_usd += reported_cost(&finished.output);
        let said = finished
            .errors
            .trim()
            .lines()
            .last()
            .unwrap_or("it gave no reason");
        let said: String = said.chars().take(200).collect();
        let absent = |why: &str| {
            let next = "Install it, or choose another with --agent or [improve.agent].";
            Refusal::new(
                Status::Blocked,
                format!("the agent can't start: {why}"),
                next,
            )
        };
        let is_gemini = self.program == Program::Preset(Preset::Gemini);
        Ok(match finished.ending {
            Ending::Cancelled => return Err(recut_workflow::cancelled()),
            Ending::NotStarted(why) => return Err(absent(&why)),
            Ending::Failed(Some(126 | 127)) => return Err(absent(&said)),
            Ending::TimedOut => Err(format!("the agent took over {} s", self.timeout.as_secs())),
            Ending::Failed(_) => Err(format!("the agent failed: {said}")),
            Ending::Succeeded => match repo.changes(is_gemini.then_some(GEMINI_SETTINGS)) {
                Ok(draft) if draft.files.is_empty() => Err("the agent changed nothing".into()),
                other => other,
            },
        })
    }

    fn job(
        &self,
        repo: &ScratchRepo,
        assignment: &Assignment,
        spent: &Usage,
    ) -> std::io::Result<Job> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let (root, scratch) = (text(repo.root()), repo.scratch()?);
        let (recut, prompt) = (text(&std::env::current_exe()?), self.prompt(assignment));
        let mut mcp = Mcp {
            server: json!({"command": recut, "args": ["mcp", root],
                "env": {"RECUT_ALLOW_SOURCE_EDITS": "1"}}),
            file: text(&scratch.join("mcp.json")),
        };
        match self.program {
            Program::Preset(Preset::Copilot) => mcp.server["tools"] = json!(["*"]),
            Program::Preset(Preset::Gemini) => mcp.server["trust"] = json!(true),
            _ => {}
        }
        let servers = json!({"mcpServers": {"recut": mcp.server}}).to_string();
        if self.program == Program::Preset(Preset::Gemini) {
            repo.write(GEMINI_SETTINGS, Some(&servers))?;
        }
        let (prompt_file, target_file) = (scratch.join("prompt.md"), scratch.join("target.json"));
        std::fs::write(&mcp.file, servers)?;
        std::fs::write(&prompt_file, &prompt)?;
        std::fs::write(&target_file, json!(assignment.task.target).to_string())?;
        let budget = self.max_cost_usd - spent.cost_usd;
        let (program, arguments) = match &self.program {
            Program::Preset(it) => (it.name(), it.arguments(&prompt, &root, &mcp, budget)),
            Program::Command(command) => {
                let script = format!("exec <\"$RECUT_PROMPT_FILE\"\n{command}");
                ("sh", vec!["-c".to_owned(), script])
            }
        };
        let attempt = 1 + u8::from(assignment.feedback.is_some());
        let variables = [
            ("RECUT", recut),
            ("RECUT_PROMPT_FILE", text(&prompt_file)),
            ("RECUT_TARGET_FILE", text(&target_file)),
            ("RECUT_MCP_CONFIG", mcp.file),
            ("RECUT_ATTEMPT", attempt.to_string()),
            ("RECUT_BUDGET_USD", format!("{budget:.2}")),
        ];
        let tidy = repo
            .variables
            .iter()
            .map(|&(name, it)| (name, it.to_owned()));
        let variables = variables.into_iter().chain(tidy);
        Ok(Job {
            program: program.to_owned(),
            arguments,
            folder: repo.root().to_owned(),
            variables: variables.map(|(name, it)| (name.to_owned(), it)).collect(),
            timeout: self.timeout,
            errors_apart: true,
            ..Job::default()
        })
    }

    fn prompt(&self, assignment: &Assignment) -> String {
        let (target, job, policy) = (
            &assignment.task.target,
            assignment.job,
            &assignment.job.policy,
        );
        let mut text = format!(
            "Make one refactoring in the current folder.\n\n# Target\n\n{}\n{}\n",
            target.title, target.detail
        );
        for location in &target.locations {
            _ = writeln!(text, "- {location}");
        }
        if let Work::Manual(advice) = &assignment.task.work {
            _ = writeln!(text, "{advice}");
        }
        text += CONSTRAINTS;
        text += match policy.max_tier {
            recut_verify::Tier::O1 => "- Reshape code where it is. Move nothing between files.\n",
            _ => "- You may move code within its package, never between packages.\n",
        };
        for (rule, paths) in [
            ("Change only files in", &job.paths),
            ("Change only files in", &policy.allow),
            ("Change only files in", &policy.scope),
            ("Change no file in", &policy.deny),
        ] {
            if !paths.is_empty() {
                _ = writeln!(text, "- {rule}: {}", paths.join(", "));
            }
        }
        if let Some(most) = policy.max_files {
            _ = writeln!(text, "- Change at most {most} files.");
        }
        if !policy.allow_deletion {
            text += "- Delete no code.\n";
        }
        if let Some(feedback) = assignment.feedback {
            let feedback: String = feedback.chars().take(FEEDBACK_CHARS).collect();
            _ = write!(
                text,
                "\n# Repair\n\nYour first change is in the files, and it failed. This is your last \
                 try.\n\n{feedback}\n"
            );
        }
        if !self.instructions.is_empty() {
            _ = write!(text, "\n# Instructions\n\n{}\n", self.instructions);
        }
        for Prose { file, text: rules } in assignment.prose {
            _ = write!(text, "\n# The team's rules, from {file}\n\n{rules}\n");
        }
        text.truncate(text.floor_char_boundary(LONGEST_PROMPT));
        text.replace('\0', "")
    }
}

const CONSTRAINTS: &str = "
# Constraints

- Make the smallest change that does it, and keep all observable behaviour.
- Add no feature or dependency, fix no bug, and leave style and lint alone.
- Change no test's assertions, and no public name or signature.
- Prefer the tools of the `recut` MCP server, whose changes can be proven safe.
- Leave the change in the files, and don't commit. Only the diff is read: the project's tests and
  a verifier judge it.
";

/// The `total_cost_usd` of the last JSON value in the output that has one.
fn reported_cost(output: &str) -> f64 {
    let cost = |text: &str| serde_json::from_str::<Value>(text).ok()?["total_cost_usd"].as_f64();
    let found = cost(output).or_else(|| output.lines().rev().find_map(cost));
    found.unwrap_or_default().max(0.0)
}
