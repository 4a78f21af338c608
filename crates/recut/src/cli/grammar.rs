//! The commands and flags, put together from the tools.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use crate::page::{Shell, quote};
use crate::tool::Effect;
use crate::{mcp, tools};

const EXAMPLES: &str = "\
Examples:
  recut rename src/cart.ts#total sum           Preview a rename, with its evidence
  recut rename src/cart.ts#total sum --apply   Write it
  recut undo                                   Take it back

Exit status: 0 done; 1 refused or failed; 2 wrong usage.";

#[derive(Args, Default)]
pub struct Consent {
    /// Write the change; without this it is only previewed
    #[arg(long)]
    pub apply: bool,
    /// Write even a PARTIAL plan, leaving its unknowns as they are
    #[arg(long)]
    pub allow_partial: bool,
    /// Run the project's gates on a copy, and write the change only if they hold
    #[arg(long)]
    pub verify: bool,
}

impl Consent {
    pub fn given(effect: Effect, matches: &ArgMatches) -> Result<Self, clap::Error> {
        match effect {
            Effect::Edits => Self::from_arg_matches(matches),
            Effect::Reads | Effect::Restores => Ok(Self::default()),
        }
    }
}

/// Print a completion script for a shell
#[derive(Args)]
struct Completions {
    shell: clap_complete::Shell,
}

pub fn command() -> Command {
    let tools = tools::all().filter_map(|tool| {
        let declared = tool.command.as_ref()?;
        let command = (declared.describe)(Command::new(declared.name));
        Some(match tool.effect {
            Effect::Edits => Consent::augment_args(command),
            Effect::Reads | Effect::Restores => command,
        })
    });
    let directory = Arg::new("directory")
        .short('C')
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .help("The project's root [default: the repository around the current folder]");
    let json = Arg::new("json")
        .long("json")
        .action(ArgAction::SetTrue)
        .help("Print the reply as JSON, as the MCP tool returns it");
    Command::new("recut")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args([directory, json].map(|arg| arg.global(true).display_order(100)))
        .subcommands(tools)
        .subcommands(super::setup::commands())
        .subcommand(mcp::Options::augment_args(Command::new("mcp")))
        .subcommand(Completions::augment_args(Command::new("completions")))
        .subcommand(Command::new("schema").about("Print the JSON Schema of recut.toml"))
}

pub fn completions(matches: &ArgMatches) -> Result<String, clap::Error> {
    let shell = Completions::from_arg_matches(matches)?.shell;
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "recut", &mut script);
    Ok(String::from_utf8_lossy(&script).into_owned())
}

/// The command line as it was typed, so that a next step works from the same folder.
pub fn shell(directory: Option<&Path>) -> Shell {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut program = quote(&words.next().unwrap_or_else(|| "recut".into()));
    if let Some(directory) = directory {
        program += &format!(" -C {}", quote(&directory.to_string_lossy()));
    }
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        match word.as_str() {
            "--" => arguments.extend(std::iter::once(word).chain(words.by_ref())),
            "-C" => _ = words.next(),
            "--apply" | "--allow-partial" => {}
            _ if word.starts_with("-C") => {}
            _ => arguments.push(word),
        }
    }
    Shell { program, arguments }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tools_make_a_consistent_grammar() {
        super::command().debug_assert();
    }
}
