//! Fetches a pinned server into the user's cache, through the user's own package managers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use recut_model::{Refusal, Status};
use serde::Serialize;

use crate::catalog::{self, FINISHED, Kind, LANGUAGES, Server};
use crate::host::{RunError, output};
use crate::{Host, launch, rust};
use recut_platform::is_executable;

const DOWNLOAD_LIMIT: Duration = Duration::from_secs(30 * 60);
const QUOTED_LINES: usize = 6;

#[derive(Debug, Serialize)]
pub struct Installed {
    pub language: &'static str,
    pub name: &'static str,
    pub version: &'static str,
    pub path: PathBuf,
    /// False if a working copy was in the cache already.
    pub fetched: bool,
}

/// The ids of the languages that have a pinned server.
pub fn installable_languages() -> Vec<&'static str> {
    let served = LANGUAGES
        .iter()
        .filter(|language| language.server.is_some());
    served.map(|language| language.id).collect()
}

/// Installs a language's pinned server, unless the cache holds a working copy.
pub fn install(host: &Host, id: &str) -> Result<Installed, Refusal> {
    let known =
        catalog::language(id).and_then(|language| Some((language.id, language.server.as_ref()?)));
    let (language, server) = known.ok_or_else(|| {
        let next = format!("Choose from {}.", installable_languages().join(", "));
        Refusal::new(
            Status::InvalidArgs,
            format!("recut has no server to install for {id:?}"),
            next,
        )
    })?;
    let blocked = |reason: String, next: &str| {
        Refusal::new(
            Status::Blocked,
            format!("{} was not installed: {reason}", server.name),
            next,
        )
    };
    let unwritable = "Set XDG_CACHE_HOME to a folder that you can write.";
    let prefix = server.prefix(host).filter(|prefix| host.trusts(prefix));
    let prefix = prefix.ok_or_else(|| {
        blocked(
            "there is no cache folder outside the repository".into(),
            unwritable,
        )
    })?;
    let io = |error: std::io::Error| blocked(format!("{}: {error}", prefix.display()), unwritable);
    let _lock = lock(&prefix).map_err(io)?;

    let path = server.program_under(&prefix);
    let check = || match is_executable(&path) {
        true => launch::probe(host, server, &path),
        false => Err(RunError::Failed(format!(
            "the package has no {}",
            server.program
        ))),
    };
    let fetched = !prefix.join(FINISHED).exists() || check().is_err();
    if fetched {
        let mut command = installer(host, server, &prefix).map_err(|needed| {
            blocked(
                format!("it needs {needed} on PATH"),
                "Install that, then run this again.",
            )
        })?;
        if prefix.exists() {
            fs::remove_dir_all(&prefix).map_err(io)?;
        }
        if let Err(error) = output(&mut command, DOWNLOAD_LIMIT).and_then(|_| check()) {
            let _ = fs::remove_dir_all(&prefix);
            let next = "Check the network and the package manager's settings, then run this again.";
            return Err(blocked(explain(&command, error), next));
        }
        // With this manifest rust-analyzer wants std's dependencies from the network.
        let _ = fs::remove_file(prefix.join(rust::LIBRARY).join("Cargo.toml"));
        fs::write(prefix.join(FINISHED), "").map_err(io)?;
    }
    Ok(Installed {
        language,
        name: server.name,
        version: server.pinned,
        path,
        fetched,
    })
}

/// Holds off another recut that installs at the same time.
fn lock(prefix: &Path) -> std::io::Result<File> {
    fs::create_dir_all(prefix.parent().unwrap_or(prefix))?;
    let file = File::create(prefix.with_added_extension("lock"))?;
    file.lock()?;
    Ok(file)
}

/// The command that fills `prefix`, or what the user must install first.
fn installer(host: &Host, server: &Server, prefix: &Path) -> Result<Command, &'static str> {
    let version = server.pinned;
    let run = |program: &str, arguments: &[&str]| {
        let mut command = host.command(&host.programs(program).next()?);
        command.args(arguments);
        Some(command)
    };
    let into_prefix = |mut command: Command, flag: &str| {
        command.arg(flag).arg(prefix);
        command
    };
    let conda = |packages: &[&str]| {
        let create = [
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
        ];
        Some(into_prefix(
            run("micromamba", &[&create, packages].concat())?,
            "--prefix",
        ))
    };
    match server.kind {
        Kind::TypeScript => {
            let package = format!("typescript@{version}");
            let npm = run(
                "npm",
                &[
                    "install",
                    "--ignore-scripts",
                    "--no-audit",
                    "--no-fund",
                    &package,
                ],
            );
            npm.map(|npm| into_prefix(npm, "--prefix")).ok_or("npm")
        }
        Kind::Ty => {
            let package = format!("ty=={version}");
            let uv = run("uv", &["pip", "install", "--only-binary=:all:", &package]);
            let pip = || {
                run(
                    "python3",
                    &["-m", "pip", "install", "--only-binary=:all:", &package],
                )
            };
            uv.or_else(pip)
                .map(|pip| into_prefix(pip, "--target"))
                .ok_or("uv, or python3 with pip")
        }
        Kind::Gopls => {
            let build = || {
                let mut go = run(
                    "go",
                    &["install", &format!("golang.org/x/tools/gopls@v{version}")],
                )?;
                go.env("GOBIN", prefix.join("bin"));
                Some(go)
            };
            conda(&[&format!("gopls={version}")])
                .or_else(build)
                .ok_or("micromamba or go")
        }
        Kind::RustAnalyzer => {
            // The dependencies are a C toolchain, which reading code doesn't need.
            let packages = [
                "--no-deps",
                &format!("rust={version}"),
                &format!("rust-src={version}"),
            ];
            conda(&packages)
                .ok_or("micromamba (or use `rustup component add rust-analyzer rust-src`)")
        }
        Kind::Jdtls => conda(&[&format!("jdtls={version}"), "openjdk=25"]).ok_or("micromamba"),
    }
}

fn explain(command: &Command, error: RunError) -> String {
    let program = Path::new(command.get_program()).display();
    match error {
        RunError::Slow => format!("{program} did not finish"),
        RunError::Failed(said) => {
            let lines: Vec<_> = said.lines().map(str::trim).collect();
            let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
            format!("{program} failed: {}", last.join(" "))
        }
    }
}
