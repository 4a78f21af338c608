//! Fetches a pinned server into the user's cache, through the user's own package managers.

use crate::catalog;
use recut_languages::ALL;
use recut_model::Server;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use recut_model::{Refusal, Status};
use serde::Serialize;

use crate::host::{RunError, output};
use crate::{Host, launch};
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

fn servers() -> impl Iterator<Item = (&'static str, &'static Server)> {
    (ALL.descriptors()).filter_map(|it| Some((it.id, it.tools.server.as_ref()?)))
}

/// The ids of the languages that have a pinned server.
pub fn installable_languages() -> Vec<&'static str> {
    servers().map(|(id, _)| id).collect()
}

/// Those whose server is installed without being named. One that runs the build is large, and of
/// no use until commands are allowed.
pub fn default_languages() -> Vec<&'static str> {
    let servers = servers().filter(|(_, it)| !it.runs_build);
    servers.map(|(id, _)| id).collect()
}

/// Installs a language's pinned server, unless the cache holds a working copy.
pub fn install(host: &Host, id: &str) -> Result<Installed, Refusal> {
    let known = servers().find(|it| it.0 == id);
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
    let prefix = catalog::prefix(host, server).filter(|prefix| host.trusts(prefix));
    let prefix = prefix.ok_or_else(|| {
        blocked(
            "there is no cache folder outside the repository".into(),
            unwritable,
        )
    })?;
    let io = |error: std::io::Error| blocked(format!("{}: {error}", prefix.display()), unwritable);
    let _lock = lock(&prefix).map_err(io)?;

    let path = prefix.join(server.bin).join(server.program);
    let check = || match is_executable(&path) {
        true => launch::probe(host, server, &path),
        false => Err(RunError::Failed(format!(
            "the package has no {}",
            server.program
        ))),
    };
    let fetched = !prefix.join(catalog::FINISHED).exists() || check().is_err();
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
        if let Some(unwanted) = server.unwanted {
            let _ = fs::remove_file(prefix.join(unwanted));
        }
        fs::write(prefix.join(catalog::FINISHED), "").map_err(io)?;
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
    let filled = |word: &str| match word.strip_prefix("{prefix}") {
        Some(rest) => OsString::from_iter([prefix.as_os_str(), rest.as_ref()]),
        None => word.replace("{version}", server.pinned).into(),
    };
    let command = |line: &&str| {
        let mut words = line.split(' ').peekable();
        let setting = words
            .next_if(|it| it.contains('='))
            .and_then(|it| it.split_once('='));
        let mut command = host.command(&host.programs(words.next()?).next()?);
        command.envs(setting.map(|(name, value)| (name, filled(value))));
        command.args(words.map(filled));
        Some(command)
    };
    (server.installers.iter().find_map(command)).ok_or(server.installer_needed)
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
