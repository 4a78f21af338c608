//! Everything that is particular to Unix.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// A folder whose settings no repository controls. Version managers, rustup and cargo all choose
/// what to run by the working folder.
pub const NEUTRAL_FOLDER: &str = "/";

/// A child and all its descendants, which end when this is dropped or recut dies.
///
/// The group's leader is a shell that waits on a pipe from recut. The kernel closes that pipe
/// however recut ends, SIGKILL included, and the shell then kills its own group.
pub struct Group {
    leader: Child,
    pub child: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .env_clear()
            .current_dir(NEUTRAL_FOLDER)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(leader.id() as i32).spawn() {
            Ok(child) => Ok(Self { leader, child }),
            Err(error) => {
                // Waiting closes the pipe, which ends the leader.
                let _ = leader.wait();
                Err(error)
            }
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The leader is not reaped yet, so its id can't have passed to another process.
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.leader.wait();
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Lets those who may read the file run it, or lets nobody.
pub fn set_executable(path: &Path, executable: bool) -> io::Result<()> {
    let mode = path.metadata()?.mode() & 0o666;
    let run = if executable { (mode & 0o444) >> 2 } else { 0 };
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode | run))
}

/// Makes `path` a symbolic link to `target`.
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// What changes with every write to a file, even one that sets its modification time back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    pub changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.size(),
            changed_seconds: file.ctime(),
            changed_nanoseconds: file.ctime_nsec(),
        }
    }
}

/// Closes a folder to other users.
pub fn set_private(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))
}
