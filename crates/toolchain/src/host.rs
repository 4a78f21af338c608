//! The user's machine: their variables, the programs that may run, and running one briefly.

use recut_languages::ALL;
use recut_model::Machine;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use recut_platform::{Group, LASTING_TEMP, NEUTRAL_FOLDER, is_executable, own_folder_in};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_IDLE: Duration = Duration::from_secs(600);
/// Keeps a deadline from overflowing the clock.
const LONGEST_SECONDS: f64 = 1e8;

/// One repository on the user's machine. Every setting comes from the user's variables.
#[derive(Clone)]
pub struct Host {
    pub(crate) root: PathBuf,
    /// The folders whose content comes with the project: the root, and each repository around it.
    repositories: Vec<PathBuf>,
    pub(crate) allow_commands: bool,
    pub(crate) variables: BTreeMap<OsString, OsString>,
}

/// Why a short command gave no output.
pub(crate) enum RunError {
    Slow,
    Failed(String),
}

impl Host {
    /// `allow_commands` lets programs and settings from `root` and the repositories around it run.
    pub fn new(root: &Path, allow_commands: bool) -> Self {
        let host = Self {
            root: root.canonicalize().unwrap_or_else(|_| root.to_owned()),
            repositories: Vec::new(),
            allow_commands,
            variables: env::vars_os().collect(),
        };
        host.distrusting(root)
    }

    /// Treats `folder`, and each repository around it, as it does the root.
    pub fn distrusting(mut self, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let is_top =
            |it: &&Path| *it == folder || it.join(".git").exists() || it.join(".hg").exists();
        (self.repositories).extend(folder.ancestors().filter(is_top).map(Path::to_owned));
        self
    }

    /// Overrides one of the process's variables.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// `None` when it is unset or blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(&OsString::from(name))?.to_str()?.trim();
        (!value.is_empty()).then_some(value)
    }

    /// A duration that the user set, or the variable's bad value.
    pub(crate) fn seconds(&self, name: &str) -> Result<Option<Duration>, &str> {
        let Some(text) = self.variable(name) else {
            return Ok(None);
        };
        match text.parse::<f64>() {
            Ok(seconds) if seconds > 0.0 => {
                Ok(Some(Duration::from_secs_f64(seconds.min(LONGEST_SECONDS))))
            }
            _ => Err(text),
        }
    }

    pub(crate) fn timeout(&self) -> Duration {
        let set = self.seconds("RECUT_SERVER_TIMEOUT");
        set.ok().flatten().unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(crate) fn idle_limit(&self) -> Duration {
        let set = self.seconds("RECUT_SERVER_IDLE");
        set.ok().flatten().unwrap_or(DEFAULT_IDLE)
    }

    /// The folder for recut's caches. It may not exist yet.
    pub fn cache(&self) -> Option<PathBuf> {
        let absolute = |name| {
            self.variable(name)
                .map(Path::new)
                .filter(|path| path.is_absolute())
        };
        let base = absolute("XDG_CACHE_HOME").map(Path::to_owned);
        Some(
            base.or_else(|| Some(absolute("HOME")?.join(".cache")))?
                .join("recut"),
        )
    }

    /// The folder for copies of the repository. It is the cache, unless that would put a copy
    /// under a hidden folder, in which web servers, globs and linters pass over every file.
    pub fn copies(&self) -> io::Result<PathBuf> {
        let is_hidden =
            |path: &Path| (path.iter()).any(|it| it.as_encoded_bytes().starts_with(b"."));
        let suits = |path: &Path| path.is_absolute() && (is_hidden(&self.root) || !is_hidden(path));
        if let Some(cache) = self.cache().filter(|it| suits(it)) {
            return Ok(cache);
        }
        let temp = self
            .variable("TMPDIR")
            .map(Path::new)
            .filter(|it| suits(it));
        own_folder_in(temp.unwrap_or(Path::new(LASTING_TEMP)))
    }

    /// The same machine, with each variable's value passed through `rewrite`.
    pub fn rewritten(&self, rewrite: impl Fn(&str) -> String) -> Self {
        let mut host = self.clone();
        for value in host.variables.values_mut() {
            if let Some(text) = value.to_str() {
                *value = rewrite(text).into();
            }
        }
        host
    }

    /// Whether what is at `path` may run: the repository has no say in it, or commands are allowed.
    pub(crate) fn trusts(&self, path: &Path) -> bool {
        // A folder at or above the home folder holds the user's own programs.
        let home = (self.variable("HOME")).and_then(|home| Path::new(home).canonicalize().ok());
        let holds_home = |top: &&PathBuf| home.as_ref().is_some_and(|home| home.starts_with(top));
        let tops = || self.repositories.iter().filter(|top| !holds_home(top));
        let inside = |path: &Path| {
            let real = path.canonicalize();
            real.is_ok_and(|real| tops().any(|top| real.starts_with(top)))
        };
        self.allow_commands || (path.is_absolute() && !path.ancestors().any(inside))
    }

    /// Every folder on `PATH`, trusted or not.
    pub(crate) fn path(&self) -> Vec<PathBuf> {
        let path = self.variables.get(&OsString::from("PATH"));
        let folders = path.into_iter().flat_map(env::split_paths);
        folders.filter(|folder| folder.is_absolute()).collect()
    }

    /// The folders in which the repository may have programs of its own.
    pub(crate) fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        (ALL.words(|it| it.tools.program_folders)).map(|it| self.root.join(it))
    }

    /// Every trusted program of this name on `PATH`, in order.
    pub(crate) fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let candidates = self.path().into_iter().map(move |folder| folder.join(name));
        candidates.filter(|program| is_executable(program) && self.trusts(program))
    }

    /// A command that starts in a neutral folder and sees only the trusted part of `PATH`, then
    /// the folder of the program itself, where packages put what it needs.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let own_folder = program
            .canonicalize()
            .ok()
            .and_then(|real| Some(real.parent()?.to_owned()));
        let folders = self.path().into_iter().chain(own_folder);
        let path = env::join_paths(folders.filter(|folder| self.trusts(folder)));
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.variables)
            .env(
                "PATH",
                path.ok()
                    .filter(|path| !path.is_empty())
                    .unwrap_or("/dev/null".into()),
            )
            .env("PWD", NEUTRAL_FOLDER)
            .envs(ALL.descriptors().flat_map(|it| it.tools.offline).copied())
            .current_dir(NEUTRAL_FOLDER);
        command
    }
}

impl Machine for Host {
    fn root(&self) -> &Path {
        &self.root
    }

    fn allows_commands(&self) -> bool {
        self.allow_commands
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variable(name)
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        self.programs(name).next()
    }

    fn output(&self, program: &Path, prepare: &dyn Fn(&mut Command)) -> Option<String> {
        let mut command = self.command(program);
        prepare(&mut command);
        output(&mut command, self.timeout()).ok()
    }

    fn scratch(&self, name: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.root.hash(&mut hasher);
        let base = self.cache().unwrap_or_else(env::temp_dir);
        base.join(format!("work/{name}-{:016x}", hasher.finish()))
    }
}

/// Runs a command to its end, and gives its standard output.
pub(crate) fn output(command: &mut Command, limit: Duration) -> Result<String, RunError> {
    let failed = |error: std::io::Error| RunError::Failed(error.to_string());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut group = Group::spawn(command).map_err(failed)?;
    let deadline = Instant::now() + limit;
    let left = || deadline.saturating_duration_since(Instant::now());
    let errors = collect(group.child.stderr.take());
    let text = collect(group.child.stdout.take()).recv_timeout(left());
    let text = text.map_err(|_| RunError::Slow)?;
    loop {
        match group.child.try_wait().map_err(failed)? {
            Some(status) if status.success() => return Ok(text),
            Some(status) => {
                drop(group);
                let said = errors.recv_timeout(left()).unwrap_or_default();
                let said = Some(said.trim().to_owned()).filter(|said| !said.is_empty());
                return Err(RunError::Failed(said.unwrap_or_else(|| status.to_string())));
            }
            None if left().is_zero() => return Err(RunError::Slow),
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
}

fn collect(stream: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stream.map(|mut stream| stream.read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}

/// The first dotted number in a program's description of itself.
pub(crate) fn version_in(text: &str) -> Option<String> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut numbers = numbers.map(|number| number.trim_matches('.'));
    numbers
        .find(|number| number.contains('.'))
        .map(str::to_owned)
}
