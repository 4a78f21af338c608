//! The throwaway worktree in which a change is made.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use recut_model::{Progress, Refusal, Status, sha256};
use recut_toolchain::{Ending, Host, Job, Repository};

const SETUP_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const SETUP_LINES_SHOWN: usize = 10;

pub struct Checkout<'a> {
    repository: &'a Repository,
    top: PathBuf,
    /// The counterpart of the user's root.
    pub root: PathBuf,
    _lock: File,
}

fn unwritable(path: &Path, error: &io::Error) -> Refusal {
    let reason = format!("{} can't be written: {error}", path.display());
    Refusal::new(
        Status::Blocked,
        reason,
        "Set XDG_CACHE_HOME to a folder that you can write.",
    )
}

impl<'a> Checkout<'a> {
    /// Each loop has one place, so the next run clears away what a killed one left.
    pub fn reserve(repository: &'a Repository, host: &Host, name: &str) -> Result<Self, Refusal> {
        let identity = format!("{} {name}", repository.common_folder()?.display());
        let copies = host.copies();
        let folder =
            (copies.map_err(|error| unwritable("the cache".as_ref(), &error))?).join("loops");
        let top = folder.join(&sha256(identity.as_bytes())[..16]);
        let lock =
            fs::create_dir_all(&folder).and_then(|()| File::create(top.with_extension("lock")));
        let lock = lock.map_err(|error| unwritable(&folder, &error))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let reason = format!("another run of `{name}` is under way");
            return Err(Refusal::new(
                Status::RepoBusy,
                reason,
                "Wait for it to end.",
            ));
        }
        Ok(Self {
            repository,
            root: top.join(repository.prefix()?),
            top,
            _lock: lock,
        })
    }

    /// Makes it hold exactly this commit.
    pub fn reset(&self, commit: &str) -> Result<(), Refusal> {
        self.repository.add_worktree(&self.top, commit)
    }

    /// Gives the gates their dependencies: by the project's own command, or else by copies of the
    /// packages and virtual environments that the user has installed.
    pub fn provide(
        &self,
        origin: &Path,
        setup: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<(), Refusal> {
        if let Some(command) = setup {
            return self.run_setup(command, progress);
        }
        for folder in self.repository.ignored_folders() {
            let to = self.root.join(&folder);
            if !to.exists() && to.parent().is_some_and(Path::is_dir) {
                recut_gates::copy_packages(origin, folder.as_ref(), &self.root)
                    .map_err(|error| unwritable(&to, &error))?;
            }
        }
        Ok(())
    }

    fn run_setup(&self, command: &str, progress: &dyn Progress) -> Result<(), Refusal> {
        progress.stage("running the setup command");
        let job = Job {
            program: "sh".into(),
            arguments: vec!["-c".into(), command.into()],
            folder: self.root.clone(),
            timeout: SETUP_TIMEOUT,
            ..Job::default()
        };
        let finished = Host::new(&self.root, true).run(&job, &|| progress.cancelled());
        let how = match finished.ending {
            Ending::Succeeded => return Ok(()),
            Ending::TimedOut => "took over 30 minutes".to_owned(),
            Ending::NotStarted(reason) => format!("didn't start: {reason}"),
            Ending::Failed(_) | Ending::Cancelled => "failed".to_owned(),
        };
        let lines: Vec<_> = finished.output.lines().collect();
        let end = lines[lines.len().saturating_sub(SETUP_LINES_SHOWN)..].join("\n");
        let reason = format!("the setup command {how}\n{end}");
        Err(Refusal::new(
            Status::Blocked,
            reason,
            "Mend `setup` under [loop] in recut.toml.",
        ))
    }
}

impl Drop for Checkout<'_> {
    fn drop(&mut self) {
        self.repository.remove_worktree(&self.top);
    }
}
