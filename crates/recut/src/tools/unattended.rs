//! `loop` and `heal`. They push and open pull requests, so they are not MCP tools.

use recut_loop::{Purpose, Request};

use crate::call::Call;
use crate::tool::{Effect, Outcome, Run, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads).command::<Loop>("loop"),
    Tool::new(Effect::Reads).command::<Heal>("heal"),
];

/// Make one verified improvement, unattended, and open a pull request for it
///
/// It works on the base branch, in a throwaway worktree, and never merges. With GH_TOKEN or
/// GITHUB_TOKEN it opens the pull request; otherwise it leaves the branch and the text for one.
#[derive(clap::Args)]
struct Loop {
    #[command(flatten)]
    common: Common,
}

/// Open small pull requests that mend the violations of the team's rules
///
/// Each changes at most three files, deletes no code, has green gates and asks two people to
/// review it. Auth, payment and data-access code needs an approval in recut.toml.
#[derive(clap::Args)]
struct Heal {
    /// Only the rule with this id; may be repeated
    #[arg(long = "rule", value_name = "ID")]
    rules: Vec<String>,
    #[command(flatten)]
    common: Common,
}

// A doc comment here would replace the commands' own.
#[derive(clap::Args)]
struct Common {
    /// Files, folders or globs to keep to, from the root
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Show the change and its pull request; push, open and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The branch to propose changes to [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// [default: origin, if there is one]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Names the loop's state and branches [default: from the command and its paths]
    #[arg(long)]
    name: Option<String>,
    /// Go on after repeated failures, and try their targets again
    #[arg(long)]
    resume: bool,
}

impl Common {
    fn run(self, purpose: Purpose, call: &Call) -> Outcome {
        let request = Request {
            purpose,
            paths: self.paths,
            name: self.name,
            base: self.base,
            remote: self.remote,
            dry_run: self.dry_run,
            resume: self.resume,
        };
        Ok(Box::new(recut_loop::run(
            call.session.root(),
            &request,
            call.progress,
        )?))
    }
}

impl Run for Loop {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        self.common.run(Purpose::Improve, call)
    }
}

impl Run for Heal {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        self.common.run(Purpose::Heal(self.rules), call)
    }
}
