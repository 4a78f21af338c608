//! `doctor` and `servers install`. They are about the machine, so they are not MCP tools.

use std::io::{self, Write};
use std::path::Path;

use clap::{ArgMatches, Command, FromArgMatches, Subcommand, builder::PossibleValuesParser};
use recut_model::{Refusal, Status};
use recut_toolchain::{Diagnosis, Host, Installed, Role, Tool, ToolState};
use serde_json::{Value, json};

use crate::page::{BAD, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG};
use crate::reply::{Answer, Reply};
use crate::tool::Outcome;

#[derive(Subcommand)]
enum Setup {
    /// Show which language servers and gate tools were found, and what is lost without the others
    Doctor,
    /// Manage language servers
    #[command(subcommand)]
    Servers(Servers),
}

#[derive(Subcommand)]
enum Servers {
    /// Fetch pinned language servers into your cache
    Install {
        /// [default: this repository's languages, unless their server runs the build]
        #[arg(value_name = "LANGUAGE", value_parser = PossibleValuesParser::new(recut_toolchain::installable_languages()))]
        languages: Vec<String>,
    },
}

pub fn commands() -> Vec<Command> {
    let parent = Setup::augment_subcommands(Command::new("recut"));
    parent
        .get_subcommands()
        .map(|command| command.clone().display_order(None))
        .collect()
}

pub fn handles(name: &str) -> bool {
    Setup::has_subcommand(name)
}

/// `matches` are those of the whole command line.
pub fn run(directory: Option<&Path>, matches: &ArgMatches) -> Result<Answer, clap::Error> {
    let setup = Setup::from_arg_matches(matches)?;
    let mut notices = Vec::new();
    let outcome = carry_out(setup, directory, &mut notices);
    Ok(Answer::new(outcome, notices))
}

fn carry_out(setup: Setup, directory: Option<&Path>, notices: &mut Vec<String>) -> Outcome {
    let session = super::open(directory)?;
    notices.extend(session.recover()?);
    let host = Host::new(session.root(), session.may_run().is_ok());
    let present = || session.planner().languages_present();
    Ok(match setup {
        Setup::Doctor => Box::new(recut_toolchain::doctor(&host, &present())),
        Setup::Servers(Servers::Install { mut languages }) => {
            if languages.is_empty() {
                let (present, mut wanted) = (present(), recut_toolchain::default_languages());
                wanted.retain(|id| present.iter().any(|found| found == id));
                languages = wanted.into_iter().map(String::from).collect();
            }
            Box::new(install(&host, &languages)?)
        }
    })
}

/// One failure doesn't stop the others.
fn install(host: &Host, languages: &[String]) -> Result<Vec<Installed>, Refusal> {
    let (mut installed, mut failures) = (Vec::new(), Vec::new());
    for language in languages {
        _ = writeln!(io::stderr(), "Setting up the server for {language}…");
        match recut_toolchain::install(host, language) {
            Ok(server) => installed.push(server),
            Err(refusal) => failures.push(refusal),
        }
    }
    let Some(first) = failures.first() else {
        return Ok(installed);
    };
    let done = installed
        .iter()
        .map(|server| format!("{} is installed", server.name));
    let story: Vec<_> = failures
        .iter()
        .map(|failure| failure.reason.to_string())
        .chain(done)
        .collect();
    Err(Refusal::new(first.status, story.join("; "), &*first.next))
}

impl Reply for Vec<Installed> {
    fn json(&self) -> Value {
        json!({"status": Status::Ok, "servers": self})
    }

    fn text(&self, page: &mut Page) {
        if self.is_empty() {
            page.line("No language here needs a server. Name one to install it anyway.");
        }
        for server in self {
            page.put(
                GOOD,
                if server.fetched {
                    "Installed "
                } else {
                    "Already installed "
                },
            );
            page.put(
                PLAIN,
                format_args!("{} ({})  ", server.name, server.version),
            );
            page.put(FAINT, server.path.display()).end();
        }
    }
}

impl Reply for Diagnosis {
    fn json(&self) -> Value {
        json!({"status": Status::Ok, "tools": self.tools, "warnings": self.warnings})
    }

    fn text(&self, page: &mut Page) {
        page.warnings(&self.warnings);
        if self.tools.is_empty() {
            page.line("No language in this repository uses a server or a gate tool.");
        }
        for tools in self.tools.chunk_by(|a, b| a.language == b.language) {
            page.gap();
            page.put(STRONG, tools[0].language).end();
            tools.iter().for_each(|tool| row(page, tool));
        }
    }
}

fn row(page: &mut Page, tool: &Tool) {
    let (style, state) = match tool.state {
        ToolState::Found => (GOOD, "found"),
        ToolState::Missing => (DOUBT, "missing"),
        ToolState::Broken => (BAD, "broken"),
        ToolState::Off => (FAINT, "off"),
    };
    let role = if tool.role == Role::Server {
        "server"
    } else {
        "gate"
    };
    page.put(style, format_args!("  {state:8}"));
    page.put(PLAIN, format_args!("{role:7}"));
    match &tool.path {
        Some(path) => {
            let version = tool.version.as_deref().unwrap_or_default();
            page.put(PLAIN, format_args!("{:15}{version:10}", tool.name))
                .put(FAINT, path.display())
                .end();
        }
        None => page.line(&tool.name),
    }
    for (label, text) in [
        ("Why", &tool.detail),
        ("Lost", &tool.lost),
        ("Next", &tool.next),
    ] {
        if let Some(text) = text {
            page.line(format_args!("{:10}{label}: {text}", ""));
        }
    }
}
