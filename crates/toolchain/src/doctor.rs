//! Which servers and gate tools this machine has, and what is lost without the others.

use crate::catalog;
use recut_index::Descriptor;
use recut_languages::ALL;
use recut_model::GateTool;
use std::path::PathBuf;

use recut_model::OracleError;
use serde::Serialize;

use crate::host::{output, version_in};
use crate::lsp::{Failure, Session};
use crate::snapshot::Snapshot;
use crate::{Host, launch};
use recut_platform::is_executable;

const WITHOUT_SERVER: &str =
    "uses that need type inference stay unknown, so more renames are PARTIAL";

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub tools: Vec<Tool>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub language: &'static str,
    pub role: Role,
    pub name: String,
    pub state: ToolState,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    /// Why it is in this state, where the state alone doesn't say.
    pub detail: Option<String>,
    /// What recut can't do as things stand.
    pub lost: Option<String>,
    pub next: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Server,
    Gate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolState {
    Found,
    Missing,
    /// Present, but it fails or doesn't answer.
    Broken,
    /// Turned off, or waiting for commands to be allowed.
    Off,
}

/// Checks the tools of these language ids. Each server that is found is started once, to prove it.
pub fn doctor(host: &Host, languages: &[impl AsRef<str>]) -> Diagnosis {
    let mut tools = Vec::new();
    for language in ALL.descriptors() {
        if languages.iter().any(|id| id.as_ref() == language.id) {
            tools.extend(server(host, language));
            tools.extend(
                language
                    .tools
                    .gates
                    .iter()
                    .map(|tool| gate(host, language, tool)),
            );
        }
    }
    let bad_duration = |name| {
        let value = host.seconds(name).err()?;
        Some(format!(
            "{name} is {value:?}, not a positive number of seconds; the default is used"
        ))
    };
    let warnings = ["RECUT_SERVER_TIMEOUT", "RECUT_SERVER_IDLE"]
        .into_iter()
        .filter_map(bad_duration);
    Diagnosis {
        tools,
        warnings: warnings.collect(),
    }
}

fn missing(language: &Descriptor, role: Role, name: &str, lost: String) -> Tool {
    Tool {
        language: language.id,
        role,
        name: name.into(),
        state: ToolState::Missing,
        path: None,
        version: None,
        detail: None,
        lost: Some(lost),
        next: None,
    }
}

/// `None` for a language that has no server and needs none.
fn server(host: &Host, language: &'static Descriptor) -> Option<Tool> {
    let absent = |name: &str| missing(language, Role::Server, name, WITHOUT_SERVER.into());
    Some(match launch::find(host, language) {
        Ok(found) => try_out(host, language, &found, absent(&found.name)),
        Err(OracleError::Missing { server, install }) => Tool {
            next: Some(install),
            ..absent(&server)
        },
        Err(OracleError::Unsupported) => Tool {
            state: ToolState::Off,
            next: Some(format!(
                "unset RECUT_SERVERS {}",
                catalog::variable(language)
            )),
            ..absent(language.tools.server.as_ref()?.name)
        },
        Err(OracleError::Dead { server, detail }) => Tool {
            state: ToolState::Broken,
            detail: Some(detail),
            ..absent(&server)
        },
        Err(error) => Tool {
            state: ToolState::Broken,
            detail: Some(error.to_string()),
            ..absent(language.tools.server.as_ref()?.name)
        },
    })
}

fn try_out(host: &Host, language: &'static Descriptor, found: &launch::Found, tool: Tool) -> Tool {
    let tool = Tool {
        path: Some(found.program.clone()),
        version: found.version.clone(),
        ..tool
    };
    let snapshot = Snapshot::take(&host.root, language);
    if let Some(reason) = found.withheld(host, &snapshot) {
        return Tool {
            state: ToolState::Off,
            detail: Some(reason),
            ..tool
        };
    }
    let launch = found
        .launch(host, &snapshot)
        .map_err(|error| Failure::Dead(error.to_string()));
    let lacks = launch.as_ref().ok().and_then(|it| it.lacks);
    let detail = match launch
        .and_then(|launch| Session::start(launch, language, &host.root, host.timeout()))
    {
        Err(Failure::Dead(detail)) => detail,
        Err(Failure::Slow) => launch::slow(host, &found.name).to_string(),
        Ok(_) => {
            return Tool {
                state: ToolState::Found,
                detail: lacks.map(|it| it.detail.into()),
                lost: lacks.map(|it| it.lost.into()),
                next: lacks.map(|it| it.next.into()),
                ..tool
            };
        }
    };
    let next = match host.variable(&catalog::variable(language)) {
        Some(_) => format!("unset {}", catalog::variable(language)),
        None => catalog::install_command(language),
    };
    Tool {
        state: ToolState::Broken,
        detail: Some(detail),
        next: Some(next),
        ..tool
    }
}

/// Gates run with commands allowed, so the repository's own copy counts. It isn't run here.
fn gate(host: &Host, language: &Descriptor, gate: &GateTool) -> Tool {
    let usual = gate.programs.split(' ').next().unwrap_or_default();
    let absent = missing(
        language,
        Role::Gate,
        usual,
        format!("gates can't {}", gate.job),
    );

    let folders: Vec<_> = host.own_folders().chain(host.path()).collect();
    let locate = |name: &'static str| {
        let mut candidates = folders.iter().map(|folder| folder.join(name));
        Some((name, candidates.find(|path| is_executable(path))?))
    };
    let Some((name, path)) = gate.programs.split(' ').find_map(locate) else {
        return absent;
    };
    let tool = Tool {
        name: name.into(),
        path: Some(path.clone()),
        ..absent
    };
    if !host.trusts(&path) {
        let detail = Some("the repository's own copy, not run to ask its version".into());
        return Tool {
            state: ToolState::Found,
            lost: None,
            detail,
            ..tool
        };
    }
    match output(
        host.command(&path).arg(gate.version_argument),
        host.timeout(),
    ) {
        Ok(text) => Tool {
            state: ToolState::Found,
            lost: None,
            version: version_in(&text),
            ..tool
        },
        Err(_) => {
            let detail = Some(format!("`{name} {}` fails", gate.version_argument));
            Tool {
                state: ToolState::Broken,
                detail,
                ..tool
            }
        }
    }
}
