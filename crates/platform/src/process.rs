//! Child processes that end with recut.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// A folder whose settings no repository controls. Version managers, rustup and cargo all choose
/// what to run by the working folder.
pub const NEUTRAL_FOLDER: &str = "/";

/// Whether the process was started to outlive its terminal, as by `nohup`.
#[expect(unsafe_code, reason = "no safe call reads a signal's disposition")]
pub fn ignores_hangups() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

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

/// Removes some folders if recut ends, SIGKILL included, before this is dropped.
pub struct Janitor(Child);

impl Janitor {
    /// `lock` stays held until the folders are gone.
    pub fn hire(folders: &[PathBuf], lock: File) -> io::Result<Self> {
        // The pause lets the processes that die with recut stop writing.
        let script = r#"trap '' HUP INT TERM; read -r line
            command -p sleep 0.2; command -p chmod -R u+rwx "$@"; command -p rm -rf "$@""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "sh"]).args(folders).env_clear();
        shell.current_dir(NEUTRAL_FOLDER).process_group(0);
        shell.stdin(Stdio::piped()).stdout(lock);
        shell.stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
