//! Which program serves a language, and how to start it so that it only reads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use recut_model::OracleError;
use serde_json::{Value, json};

use crate::catalog::{FINISHED, Kind, Language, Server};
use crate::host::{RunError, output, version_in};
use crate::snapshot::Snapshot;
use crate::{Host, rust};
use recut_platform::is_executable;

/// A server that is on this machine.
pub struct Found {
    pub name: String,
    pub program: PathBuf,
    pub version: Option<String>,
    arguments: Vec<String>,
    /// `None` for a server that the user named and recut doesn't know.
    pub kind: Option<Kind>,
}

/// What says that a server has loaded the project, so that its answers are whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    /// It holds each request until it can answer.
    Immediate,
    /// By a status notification.
    Announced,
}

pub struct Launch {
    pub command: Command,
    /// The `initializationOptions`.
    pub options: Value,
    /// Answers `workspace/configuration`, by section.
    pub settings: Value,
    pub readiness: Readiness,
}

pub fn is_off(host: &Host, language: &Language) -> bool {
    let off = |name: &str| {
        host.variable(name)
            .is_some_and(|value| value.eq_ignore_ascii_case("off"))
    };
    off("RECUT_SERVERS") || off(&language.variable())
}

pub fn find(host: &Host, language: &Language) -> Result<Found, OracleError> {
    if is_off(host, language) {
        return Err(OracleError::Unsupported);
    }
    if let Some(line) = host.variable(&language.variable()) {
        return named_by_user(host, language, line);
    }
    let server = language.server.as_ref().ok_or(OracleError::Unsupported)?;
    for program in candidates(host, server) {
        match probe(host, server, &program) {
            Ok(_) if server.kind == Kind::Gopls && host.programs("go").next().is_none() => {
                return Err(OracleError::Missing {
                    server: "go (for gopls)".into(),
                    install: "micromamba install --channel conda-forge go".into(),
                });
            }
            Ok(version) => {
                return Ok(Found {
                    name: server.name.into(),
                    program,
                    version,
                    arguments: server.arguments.iter().map(|&word| word.into()).collect(),
                    kind: Some(server.kind),
                });
            }
            Err(RunError::Slow) => return Err(slow(host, server.name)),
            Err(RunError::Failed(_)) => {}
        }
    }
    Err(OracleError::Missing {
        server: server.name.into(),
        install: language.install_command(),
    })
}

pub fn slow(host: &Host, server: &str) -> OracleError {
    OracleError::Slow {
        server: server.into(),
        seconds: host.timeout().as_secs_f64().ceil() as u64,
    }
}

fn named_by_user(host: &Host, language: &Language, line: &str) -> Result<Found, OracleError> {
    let words = shlex::split(line).unwrap_or_default();
    let Some((name, arguments)) = words.split_first() else {
        return Err(OracleError::Dead {
            server: language.variable(),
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
        install: format!("export {}=/path/to/the/server", language.variable()),
    })?;
    let known = language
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
        kind: known.map(|server| server.kind),
    })
}

/// The pinned copy, then `PATH`, then the repository's own copies if they may run.
fn candidates(host: &Host, server: &Server) -> Vec<PathBuf> {
    let prefix = server
        .prefix(host)
        .filter(|prefix| prefix.join(FINISHED).exists());
    let pinned = prefix.map(|prefix| server.program_under(&prefix));
    let own =
        ["node_modules/.bin", ".venv/bin"].map(|bin| host.root.join(bin).join(server.program));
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
        let reason = match self.kind? {
            _ if host.allow_commands => return None,
            Kind::Jdtls => "it runs the project's build",
            // Its settings outrank ours, and can name commands.
            Kind::RustAnalyzer if snapshot.named("rust-analyzer.toml").next().is_some() => {
                "it would obey the repository's rust-analyzer.toml"
            }
            _ => return None,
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
            readiness: Readiness::Immediate,
        };
        launch.command.args(&self.arguments);
        if host.allow_commands {
            launch
                .command
                .current_dir(&host.root)
                .env("PWD", &host.root);
        }
        match self.kind {
            Some(Kind::TypeScript) => typescript(host, &mut launch),
            Some(Kind::Ty) => ty(host, &mut launch),
            Some(Kind::Gopls) => gopls(host, &mut launch),
            Some(Kind::RustAnalyzer) => rust::configure(host, &self.program, snapshot, &mut launch),
            Some(Kind::Jdtls) => jdtls(host, &self.program, &mut launch),
            None => {}
        }
        Ok(launch)
    }
}

/// A folder outside the repository for what a server builds from it.
pub fn scratch(host: &Host, server: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    host.root.hash(&mut hasher);
    let base = host.cache().unwrap_or_else(std::env::temp_dir);
    base.join("work")
        .join(format!("{server}-{:016x}", hasher.finish()))
}

fn typescript(host: &Host, launch: &mut Launch) {
    let preferences = json!({
        "disableAutomaticTypeAcquisition": true,
        "tsserver": {"automaticTypeAcquisition": {"enabled": false}},
    });
    launch.options = json!({
        "disablePushDiagnostics": true,
        "runExternalCode": host.allow_commands,
        "userPreferences": preferences,
    });
    launch.settings =
        json!({"js/ts": preferences, "typescript": preferences, "javascript": preferences});
    launch.command.env("npm_config_offline", "true");
}

fn ty(host: &Host, launch: &mut Launch) {
    launch.options = json!({"diagnosticMode": "off", "untrustedWorkspace": !host.allow_commands});
    launch.settings = json!({"ty": {"diagnosticMode": "off"}});
    launch.command.env("UV_OFFLINE", "1");
}

fn gopls(host: &Host, launch: &mut Launch) {
    launch.options =
        json!({"diagnosticsTrigger": "Save", "staticcheck": false, "telemetryPrompt": false});
    launch.settings = json!({"gopls": launch.options});
    // Private modules bypass the proxy unless GONOPROXY names none.
    launch.command.envs([
        ("GOPROXY", "off"),
        ("GONOPROXY", "none"),
        ("GOSUMDB", "off"),
        ("GOVCS", "*:off"),
    ]);
    if !host.allow_commands {
        // cgo runs a compiler with the repository's flags, and stamping runs git with its settings.
        let flags = format!(
            "{} -buildvcs=false",
            host.variable("GOFLAGS").unwrap_or_default()
        );
        launch.command.env("GOFLAGS", flags.trim());
        launch
            .command
            .envs([("CGO_ENABLED", "0"), ("GOPACKAGESDRIVER", "off")]);
    }
}

fn jdtls(host: &Host, program: &Path, launch: &mut Launch) {
    // conda-forge's launcher expects its environment to be active.
    let prefix = program
        .ancestors()
        .nth(2)
        .filter(|prefix| prefix.join("conda-meta").is_dir());
    if let Some(prefix) = prefix {
        launch
            .command
            .env("CONDA_PREFIX", prefix)
            .env("JAVA_HOME", prefix.join("lib/jvm"));
    }
    launch.settings = json!({"java": {
        "autobuild": {"enabled": false},
        "import": {
            "gradle": {"offline": {"enabled": true}, "wrapper": {"enabled": false}},
            "maven": {"offline": {"enabled": true}},
        },
    }});
    launch.options = json!({
        "settings": launch.settings,
        "extendedClientCapabilities": {"classFileContentsSupport": true},
    });
    launch.readiness = Readiness::Announced;
    launch
        .command
        .arg("--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false");
    launch.command.arg("-data").arg(scratch(host, "jdtls"));
}
