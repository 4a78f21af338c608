use recut_model::Refusal;
use recut_verify::{Diff, Gates, Options, Tier, verify};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::tool::{Effect, Outcome, Profile, Run, Runs, Tool, bad_arguments};

pub const TOOLS: &[Tool] = &[Tool::new(Effect::Reads)
    .runs(Runs::Commands)
    .command::<Verify>("verify")
    .mcp::<Verify>("verified_change", &[Profile::Read, Profile::Refactor])];

/// Judge whether the tree's diff is only a refactoring
///
/// The diff is explained as renames, moves, extractions and the like, each held to recut's own
/// checks, and then to the project's gates and the [verify] policy of recut.toml. Untracked files
/// count. It exits with 1 on REJECT.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Verify {
    /// Git ref; default: the merge base
    ///
    /// The tree is compared with the merge base of HEAD and this. Without it, that of the pull
    /// request's target or the default branch.
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Run none of the project's checks; the verdict is then at best REVIEW
    #[arg(long)]
    #[serde(default)]
    #[schemars(description = "")]
    no_gates: bool,
    /// The files, folders or globs that the task may change
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    #[serde(default)]
    #[schemars(description = "Paths that may change")]
    scope: Vec<String>,
    /// The highest tier to accept, instead of the policy's
    #[arg(long, value_name = "TIER", value_parser = ["O1", "O2", "O3"], ignore_case = true)]
    #[serde(skip)]
    max_tier: Option<String>,
    /// Exit with 1 on REVIEW too
    #[arg(long)]
    #[serde(skip)]
    strict: bool,
}

impl Run for Verify {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let diff = Diff::open(call.session.root(), self.base.as_deref())?;
        let mut policy = diff.policy()?;
        policy.scope = self
            .scope
            .iter()
            .map(|it| call.folder_or_file(it))
            .map(|it| if it.is_empty() { ".".into() } else { it })
            .collect();
        if let Some(tier) = &self.max_tier {
            policy.max_tier = parse_tier(tier)?;
        }
        let allow_commands = call.session.may_run().is_ok();
        let may_run = call.may_run().is_ok();
        let runs = may_run && !self.no_gates;
        let options = Options {
            gates: if runs { Gates::Run } else { Gates::Skip },
            allow_commands: allow_commands || runs,
        };
        Ok(Box::new(crate::reply::Judged {
            verdict: verify(&diff, &policy, options, call.progress)?,
            is_strict: self.strict,
            may_run,
        }))
    }
}

fn parse_tier(tier: &str) -> Result<Tier, Refusal> {
    let known = [Tier::O1, Tier::O2, Tier::O3].into_iter();
    let mut named = known.filter(|it| it.to_string().eq_ignore_ascii_case(tier));
    named
        .next()
        .ok_or_else(|| bad_arguments(format!("`{tier}` is not a tier")))
}
