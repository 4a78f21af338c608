//! Modes, links and stamps of files.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A folder for temporary files that is on disk, where `/tmp` may be in memory.
pub const LASTING_TEMP: &str = "/var/tmp";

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
pub fn link(target: impl AsRef<Path>, path: impl AsRef<Path>) -> io::Result<()> {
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

    pub fn changed_before(self, other: Self) -> bool {
        (self.changed_seconds, self.changed_nanoseconds)
            < (other.changed_seconds, other.changed_nanoseconds)
    }

    /// The part that tells one file from another that takes its place, and that no write changes.
    pub fn identity(self) -> Self {
        Self {
            size: 0,
            changed_seconds: 0,
            changed_nanoseconds: 0,
            ..self
        }
    }
}

/// When its content, name or attributes last changed. No program can set that back.
pub fn changed_at(file: &Metadata) -> SystemTime {
    let seconds = file.ctime().try_into().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::new(seconds, file.ctime_nsec() as u32)
}

/// Whether it has a hard link, through which it can change from another folder.
pub fn has_other_names(file: &Metadata) -> bool {
    file.nlink() > 1
}

/// Closes a folder to other users.
pub fn set_private(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))
}

/// This user's private folder in one that all users share. It is made if need be.
pub fn own_folder_in(shared: &Path) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = shared.join(format!("recut-{user}"));
    let mut builder = std::fs::DirBuilder::new();
    builder.recursive(true).mode(0o700).create(&folder)?;
    let about = folder.symlink_metadata()?;
    if !about.is_dir() || about.uid() != user {
        let owned = format!("{} belongs to another user", folder.display());
        return Err(io::Error::other(owned));
    }
    set_private(&folder).map(|()| folder)
}
