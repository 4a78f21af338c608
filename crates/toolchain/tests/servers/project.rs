//! A scratch repository, with a folder of the user's beside it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use recut_model::Location;
use recut_toolchain::Host;
use tempfile::TempDir;

pub struct Project {
    pub root: PathBuf,
    pub user: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("recut-").unwrap();
        // Every URI of this root needs percent-encoding.
        let [root, user] =
            ["my répo", "user"].map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&user).unwrap();
        let project = Self {
            root,
            user,
            _folder: folder,
        };
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        write(&self.root.join(name), text);
    }

    /// The place that `^` marks in `snippet`, in the file as it is now.
    pub fn at(&self, name: &str, snippet: &str) -> Location {
        locate(&self.root.join(name), snippet)
    }

    /// This machine, without the user's own recut settings and cache.
    pub fn host(&self, allow_commands: bool) -> Host {
        let host =
            Host::new(&self.root, allow_commands).with("XDG_CACHE_HOME", self.user.join("cache"));
        let settings = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        settings
            .filter(|name| name.starts_with("RECUT_"))
            .fold(host, |host, name| host.with(&name, ""))
    }

    /// A machine whose only programs are in the user's `bin`.
    pub fn bare_host(&self) -> Host {
        self.host(false).with("PATH", self.user.join("bin"))
    }

    /// The shell command that starts the scripted server.
    pub fn fake(&self) -> String {
        let program = env::current_exe().unwrap();
        shlex::try_join([
            program.to_str().unwrap(),
            "--serve",
            self.user.to_str().unwrap(),
        ])
        .unwrap()
    }

    /// A script that prints `version` when asked, and otherwise is the scripted server.
    pub fn server_script(&self, version: &str) -> String {
        format!(
            "[ \"$1\" = --version ] && echo '{version}' && exit\nexec {}",
            self.fake()
        )
    }

    pub fn mode(&self, mode: &str) {
        write(&self.user.join("mode"), mode);
    }

    /// The process id of each scripted server so far.
    pub fn starts(&self) -> Vec<i32> {
        let log = fs::read_to_string(self.user.join("starts")).unwrap_or_default();
        log.lines().map(|id| id.parse().unwrap()).collect()
    }

    pub fn any_alive(&self) -> bool {
        File::open(self.user.join("alive"))
            .unwrap()
            .try_lock()
            .is_err()
    }
}

pub fn locate(path: &Path, snippet: &str) -> Location {
    let start = fs::read_to_string(path)
        .unwrap()
        .find(&snippet.replace('^', ""))
        .unwrap();
    Location {
        path: path.into(),
        offset: (start + snippet.find('^').unwrap()) as u32,
    }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Written by another process: a file that this one had open could still be busy in a child that
/// another test is starting.
pub fn script(path: &Path, body: &str) {
    let source = path.with_extension("source");
    write(&source, &format!("#!/bin/sh\n{body}\n"));
    assert!(
        std::process::Command::new("cp")
            .arg(source)
            .arg(path)
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never saw that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
