//! Running one of the repository's own commands: timed, capped, and without the forge's secrets.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::Host;
use recut_platform::{Group, is_executable};

/// Of each stream, this much of the start and this much of the end are kept.
const KEPT_BYTES: usize = 32 << 20;
const POLL: Duration = Duration::from_millis(5);
/// A daemon that left the process group may hold the output open for ever.
const DRAIN: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct Job {
    /// A path, or a name to find in `first_on_path` and then on `PATH`.
    pub program: String,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub first_on_path: Vec<PathBuf>,
    pub timeout: Duration,
    /// Keeps standard error out of [`Finished::output`], for a program whose output is data.
    pub errors_apart: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// With the exit status, unless a signal ended it.
    Failed(Option<i32>),
    TimedOut,
    Cancelled,
    /// With the reason.
    NotStarted(String),
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub output: String,
    /// Empty unless [`Job::errors_apart`].
    pub errors: String,
    /// Whether the middle of the output was dropped.
    pub truncated: bool,
}

impl Host {
    /// Where the job's program is, if it is installed.
    pub fn locate(&self, job: &Job) -> Option<PathBuf> {
        if job.program.contains('/') {
            return Some(job.folder.join(&job.program)).filter(|path| is_executable(path));
        }
        let folders = job.first_on_path.iter().cloned().chain(self.path());
        let mut candidates = folders.map(|folder| folder.join(&job.program));
        candidates.find(|path| is_executable(path))
    }

    /// Runs `job` until it ends, its time is up or `cancelled` says so, then kills all it started.
    pub fn run(&self, job: &Job, cancelled: &dyn Fn() -> bool) -> Finished {
        let not_started = |reason| Finished {
            ending: Ending::NotStarted(reason),
            output: String::new(),
            errors: String::new(),
            truncated: false,
        };
        if !self.allow_commands {
            return not_started("running commands is not allowed".into());
        }
        let Some(program) = self.locate(job) else {
            return not_started(format!("{} is not installed", job.program));
        };
        let path = env::join_paths(job.first_on_path.iter().cloned().chain(self.path()));
        let mut command = Command::new(program);
        command.args(&job.arguments).current_dir(&job.folder);
        command.env_clear().envs(self.shareable_variables());
        command.envs(path.map(|path| ("PATH", path)));
        command.env("PWD", &job.folder).envs(job.variables.clone());
        supervise(command, job, cancelled)
            .unwrap_or_else(|error| not_started(format!("{} can't start: {error}", job.program)))
    }

    /// All but the forge's credentials, their copies under other names, and what would let a
    /// command act on the user's repository or on the CI job around it.
    fn shareable_variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        let secrets: Vec<_> = (self.variables.iter())
            .filter(|(name, value)| is_forge_secret(name) && value.len() >= 8)
            .map(|(_, value)| value.to_string_lossy())
            .collect();
        self.variables.iter().filter(move |(name, value)| {
            let value = value.to_string_lossy();
            let prefixes = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"];
            !(is_forge_secret(name)
                || reaches_out(name)
                || prefixes.iter().any(|prefix| value.starts_with(prefix))
                || secrets.iter().any(|secret| value.contains(&**secret)))
        })
    }
}

fn is_forge_secret(name: &OsStr) -> bool {
    const FORGES: &str = "ACTIONS BITBUCKET CI COPILOT FORGE FORGEJO GH GIT GITEA GITHUB GITLAB GL INPUT RECUT SYSTEM";
    const SECRETS: &str = "ACCESSTOKEN JWT KEY PASSWORD PAT SECRET TOKEN";
    let name = name.to_string_lossy().to_uppercase();
    let has = |words: &str| (name.split(['_', '-'])).any(|it| words.split(' ').any(|w| w == it));
    has(FORGES) && has(SECRETS)
}

fn reaches_out(name: &OsStr) -> bool {
    const NAMES: &str = "GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GIT_ASKPASS \
        GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS \
        GIT_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_WORK_TREE";
    let name = name.to_string_lossy();
    let starts = ["GIT_CONFIG_VALUE_", "RECUT_ALLOW_", "WEAVATRIX_ALLOW_"];
    NAMES.split(' ').any(|it| it == name) || starts.iter().any(|it| name.starts_with(it))
}

fn supervise(
    mut command: Command,
    job: &Job,
    cancelled: &dyn Fn() -> bool,
) -> io::Result<Finished> {
    let (output, output_end) = io::pipe()?;
    let (errors, errors_end) = io::pipe()?;
    let errors_end = match job.errors_apart {
        true => errors_end,
        false => {
            drop(errors_end);
            output_end.try_clone()?
        }
    };
    command.stdin(Stdio::null());
    let mut group = Group::spawn(command.stdout(output_end).stderr(errors_end))?;
    // It holds the pipes' writing ends.
    drop(command);
    let (output, errors) = (Capture::start(output), Capture::start(errors));
    let began = Instant::now();
    let ending = loop {
        match group.child.try_wait()? {
            Some(status) if status.success() => break Ending::Succeeded,
            Some(status) => break Ending::Failed(status.code()),
            None if cancelled() => break Ending::Cancelled,
            None if began.elapsed() > job.timeout => break Ending::TimedOut,
            None => thread::sleep(POLL),
        }
    };
    drop(group);
    let (output, truncated) = output.finish();
    Ok(Finished {
        ending,
        output,
        errors: errors.finish().0,
        truncated,
    })
}

#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    end: VecDeque<u8>,
    truncated: bool,
}

impl Kept {
    fn add(&mut self, bytes: &[u8]) {
        if self.start.len() < KEPT_BYTES {
            return self.start.extend(bytes);
        }
        self.end.extend(bytes);
        let excess = self.end.len().saturating_sub(KEPT_BYTES);
        self.end.drain(..excess);
        self.truncated |= excess > 0;
    }
}

struct Capture {
    kept: Arc<Mutex<Kept>>,
    closed: mpsc::Receiver<()>,
}

impl Capture {
    fn start(mut stream: io::PipeReader) -> Self {
        let kept = Arc::new(Mutex::new(Kept::default()));
        let (open, closed) = mpsc::channel();
        let shared = kept.clone();
        thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                match stream.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => break drop(open),
                    Ok(count) => (shared.lock().unwrap_or_else(PoisonError::into_inner))
                        .add(&buffer[..count]),
                }
            }
        });
        Self { kept, closed }
    }

    fn finish(self) -> (String, bool) {
        let _ = self.closed.recv_timeout(DRAIN);
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let mut kept = std::mem::take(&mut *kept);
        kept.start.extend(kept.end.make_contiguous().iter());
        let text = String::from_utf8_lossy(&kept.start).into_owned();
        (text, kept.truncated)
    }
}
