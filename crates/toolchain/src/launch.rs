//! Which program serves a language, and how to start it so that it only reads.

use crate::catalog;
use recut_index::Descriptor;
use recut_model::{Launch, Server};
use serde_json::Value;
use std::path::{Path, PathBuf};

use recut_model::OracleError;

use crate::Host;
use crate::host::{RunError, output, version_in};
use crate::snapshot::Snapshot;
use recut_platform::is_executable;

/// A server that is on this machine.
pub struct Found {
    pub name: String,
    pub program: PathBuf,
    pub version: Option<String>,
    arguments: Vec<String>,
    /// `None` for a server that the user named and recut doesn't know.
    known: Option<&'static Server>,
}

pub fn is_off(host: &Host, language: &Descriptor) -> bool {
    let off = |name: &str| {
        host.variable(name)
            .is_some_and(|value| value.eq_ignore_ascii_case("off"))
    };
    off("RECUT_SERVERS") || off(&catalog::variable(language))
}

pub fn find(host: &Host, language: &'static Descriptor) -> Result<Found, OracleError> {
    if is_off(host, language) {
        return Err(OracleError::Unsupported);
    }
    if let Some(line) = host.variable(&catalog::variable(language)) {
        return named_by_user(host, language, line);
    }
    let server = language
        .tools
        .server
        .as_ref()
        .ok_or(OracleError::Unsupported)?;
    for program in candidates(host, server) {
        match probe(host, server, &program) {
            Ok(version) => {
                let is_missing = |it: &(&str, _)| host.programs(it.0).next().is_none();
                if let Some((needed, install)) = server.needs.filter(is_missing) {
                    return Err(OracleError::Missing {
                        server: format!("{needed} (for {})", server.name),
                        install: install.into(),
                    });
                }
                return Ok(Found {
                    name: server.name.into(),
                    program,
                    version,
                    arguments: server.arguments.iter().map(|&word| word.into()).collect(),
                    known: Some(server),
                });
            }
            Err(RunError::Slow) => return Err(slow(host, server.name)),
            Err(RunError::Failed(_)) => {}
        }
    }
    Err(OracleError::Missing {
        server: server.name.into(),
        install: catalog::install_command(language),
    })
}

pub fn slow(host: &Host, server: &str) -> OracleError {
    OracleError::Slow {
        server: server.into(),
        seconds: host.timeout().as_secs_f64().ceil() as u64,
    }
}

fn named_by_user(
    host: &Host,
    language: &'static Descriptor,
    line: &str,
) -> Result<Found, OracleError> {
    let words = shlex::split(line).unwrap_or_default();
    let Some((name, arguments)) = words.split_first() else {
        return Err(OracleError::Dead {
            server: catalog::variable(language),
            detail: "its value is not a command; check the quotes".into(),
        });
    };
    let program = match name.contains('/') {
        true => std::path::absolute(name)
            .ok()
            .filter(|path| is_executable(path)),
        false => host.programs(name).next(),
    };
    let program = program.ok_or_else(|| OracleError::Missing {
        server: name.clone(),
        install: format!("export {}=/path/to/the/server", catalog::variable(language)),
    })?;
    let known = language
        .tools
        .server
        .as_ref()
        .filter(|server| program.ends_with(server.program));
    Ok(Found {
        name: program
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        program,
        version: None,
        arguments: arguments.to_vec(),
        known,
    })
}

/// The pinned copy, then `PATH`, then the repository's own copies if they may run.
fn candidates(host: &Host, server: &Server) -> Vec<PathBuf> {
    let prefix =
        catalog::prefix(host, server).filter(|prefix| prefix.join(catalog::FINISHED).exists());
    let pinned = prefix.map(|prefix| prefix.join(server.bin).join(server.program));
    let own = host.own_folders().map(|it| it.join(server.program));
    let all = pinned
        .into_iter()
        .chain(host.programs(server.program))
        .chain(own);
    all.filter(|program| is_executable(program) && host.trusts(program))
        .collect()
}

/// The program's version. An old `tsc` has no server, and rustup's proxy may have nothing behind it.
pub fn probe(host: &Host, server: &Server, program: &Path) -> Result<Option<String>, RunError> {
    let Some(argument) = server.version_argument else {
        return Ok(None);
    };
    let version = version_in(&output(
        host.command(program).arg(argument),
        host.timeout(),
    )?);
    let major = version
        .as_ref()
        .and_then(|version| version.split('.').next()?.parse().ok());
    match major.unwrap_or(0) >= server.oldest_major {
        true => Ok(version),
        false => Err(RunError::Failed(format!(
            "it is older than {}",
            server.name
        ))),
    }
}

impl Found {
    /// Why this server can't be started without running something from the repository.
    pub fn withheld(&self, host: &Host, snapshot: &Snapshot) -> Option<String> {
        let server = self.known.filter(|_| !host.allow_commands)?;
        let is_there = |name: &&str| snapshot.paths().iter().any(|it| it.ends_with(name));
        let reason = match server.runs_build {
            true => "it runs the project's build".to_owned(),
            false => format!(
                "it would obey the repository's {}",
                server.obeys.filter(is_there)?
            ),
        };
        Some(format!(
            "not started, as {reason}; RECUT_ALLOW_COMMANDS=1 allows that"
        ))
    }

    pub fn launch(&self, host: &Host, snapshot: &Snapshot) -> Result<Launch, OracleError> {
        if let Some(detail) = self.withheld(host, snapshot) {
            return Err(OracleError::Dead {
                server: self.name.clone(),
                detail,
            });
        }
        let mut launch = Launch {
            command: host.command(&self.program),
            options: Value::Null,
            settings: Value::Null,
            announces_readiness: false,
            lacks: None,
        };
        launch.command.args(&self.arguments);
        if host.allow_commands {
            launch
                .command
                .current_dir(&host.root)
                .env("PWD", &host.root);
        }
        if let Some(server) = self.known {
            (server.configure)(host, &snapshot.paths(), &mut launch);
        }
        Ok(launch)
    }
}
