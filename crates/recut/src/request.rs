//! A call in a form that a token can keep, so that applying the token can plan it again.

use std::path::{Path, PathBuf};

use recut_model::{Refusal, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tool::{Effect, Run, Runs, Tool};
use crate::tools;

#[derive(Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "lowercase")]
pub enum Request {
    Shell {
        /// The command line, after the program's name.
        words: Vec<String>,
        folder: PathBuf,
    },
    Mcp {
        tool: String,
        arguments: Map<String, Value>,
    },
}

/// Planning again must need no consent, and give the same plan on the same tree.
fn is_repeatable(tool: &Tool) -> bool {
    tool.effect == Effect::Edits && tool.runs != Runs::Commands
}

impl Request {
    /// This process's command line.
    pub fn in_shell(tool: &Tool, folder: &Path) -> Option<Value> {
        let words = std::env::args_os().skip(1).map(|it| it.into_string().ok());
        let request = Self::Shell {
            words: words.collect::<Option<_>>()?,
            folder: folder.canonicalize().ok()?,
        };
        serde_json::to_value(request)
            .ok()
            .filter(|_| is_repeatable(tool))
    }

    pub fn over_mcp(tool: &Tool, name: &str, given: &Map<String, Value>) -> Option<Value> {
        // A given plan is stored anyway, and is never planned again.
        const LEFT_OUT: [&str; 4] = ["mode", "confirm_token", "output_format", "plan"];
        is_repeatable(tool).then_some(())?;
        let own =
            (given.iter()).filter(|(name, it)| !it.is_null() && !LEFT_OUT.contains(&name.as_str()));
        let request = Self::Mcp {
            tool: name.to_owned(),
            arguments: own.map(|(name, it)| (name.clone(), it.clone())).collect(),
        };
        serde_json::to_value(request).ok()
    }

    /// The stored call's arguments, and the folder that its paths start from.
    pub fn parse(stored: &Value, root: &Path) -> Result<(Box<dyn Run>, PathBuf), Refusal> {
        let repeatable = || tools::all().filter(|tool| is_repeatable(tool));
        let parsed = || match Self::deserialize(stored).ok()? {
            Self::Shell { words, folder } => {
                let line = crate::cli::command().no_binary_name(true);
                let line = line.try_get_matches_from(words).ok()?;
                let (name, matches) = line.subcommand()?;
                let mut commands = repeatable().filter_map(|tool| tool.command.as_ref());
                Some((
                    (commands.find(|it| it.name == name)?.parse)(matches).ok()?,
                    folder,
                ))
            }
            Self::Mcp { tool, arguments } => {
                let mut served = repeatable().filter_map(|tool| tool.mcp.as_ref());
                let tool = served.find(|it| it.name == tool)?;
                Some((
                    tool.parse(Effect::Edits, arguments.into()).ok()?,
                    root.to_owned(),
                ))
            }
        };
        parsed().ok_or_else(|| {
            let reason = "the token's request is not one that this recut can repeat";
            Refusal::new(Status::Blocked, reason, "Preview again for a new token.")
        })
    }
}
