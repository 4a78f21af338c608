//! The programs that serve a language: its server, and what its gates run.
//!
//! Text fields that are plural hold words with spaces between.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

crate::with_defaults! {
    pub struct Tools {
        /// Extensions with their LSP `languageId`, where that isn't the language's id.
        pub language_ids: &'static [(&'static str, &'static str)] = &[],
        /// Patterns for the names of the other files that change what a server would answer.
        pub settings: &'static str = "",
        /// Whether a CR with no LF after it ends a line, or is only white space.
        pub lone_cr_ends_line: bool = true,
        pub server: Option<Server> = None,
        pub gates: &'static [GateTool] = &[],
        /// Variables that keep its programs from fetching or reporting anything by themselves.
        pub offline: &'static [(&'static str, &'static str)] = &[],
        /// Variables that keep its programs from leaving files in the tree.
        pub tidy: &'static [(&'static str, &'static str)] = &[],
        /// The folders in which a project installs programs of its own.
        pub program_folders: &'static str = "",
        /// The usual names of a project's virtual environment.
        pub environments: &'static str = "",
    }
}

pub struct GateTool {
    /// The usual one first, then others that do the same job.
    pub programs: &'static str,
    pub version_argument: &'static str,
    pub job: &'static str,
}

crate::with_defaults! {
    pub struct Server {
        pub name: &'static str = "",
        pub program: &'static str = "",
        pub arguments: &'static [&'static str] = &[],
        /// Makes the program print its version. `None` if it has no quick way to.
        pub version_argument: Option<&'static str> = Some("--version"),
        pub oldest_major: u32 = 0,
        pub pinned: &'static str = "",
        /// Another program that it runs, and the command that installs that.
        pub needs: Option<(&'static str, &'static str)> = None,
        /// Whether it runs the project's build, and so needs commands to be allowed.
        pub runs_build: bool = false,
        /// A file of settings that outrank recut's and can name commands. Where a repository has
        /// one, commands must be allowed.
        pub obeys: Option<&'static str> = None,
        /// Commands that put `{version}` into `{prefix}`. The first whose program is there is run.
        pub installers: &'static [&'static str] = &[],
        /// What the user must install if none is.
        pub installer_needed: &'static str = "",
        /// The folder of the program, under the prefix.
        pub bin: &'static str = "bin",
        /// A file under the prefix that is removed after installing.
        pub unwanted: Option<&'static str> = None,
        /// Sets it up so that it only reads. It is given the project's sources and settings.
        pub configure: fn(&dyn Machine, &[&Path], &mut Launch) = |_, _, _| {},
    }
}

/// How a server is started.
pub struct Launch {
    pub command: Command,
    /// The `initializationOptions`.
    pub options: Value,
    /// Answers `workspace/configuration`, by section.
    pub settings: Value,
    /// Whether a status notification says that it has loaded the project. Otherwise it holds each
    /// request until it can answer.
    pub announces_readiness: bool,
    pub lacks: Option<Lack>,
}

/// Something without which a server works, but answers less.
#[derive(Clone, Copy)]
pub struct Lack {
    pub detail: &'static str,
    pub lost: &'static str,
    pub next: &'static str,
}

/// The user's machine, as a server's setup may use it.
pub trait Machine {
    fn root(&self) -> &Path;

    /// Whether the repository's own programs and settings may run.
    fn allows_commands(&self) -> bool;

    /// `None` when it is unset or blank.
    fn variable(&self, name: &str) -> Option<&str>;

    /// The first program of this name that may run.
    fn program(&self, name: &str) -> Option<PathBuf>;

    /// Runs a program in a neutral folder, and gives its output if it succeeds.
    fn output(&self, program: &Path, prepare: &dyn Fn(&mut Command)) -> Option<String>;

    /// A folder outside the repository for what a server builds from it.
    fn scratch(&self, name: &str) -> PathBuf;
}

impl GateTool {
    pub const fn new(
        programs: &'static str,
        version_argument: &'static str,
        job: &'static str,
    ) -> Self {
        Self {
            programs,
            version_argument,
            job,
        }
    }
}
