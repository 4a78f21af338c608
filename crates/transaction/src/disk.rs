//! A transaction's I/O, as named steps. An error says which step failed and where, and tests can
//! fail each step in turn.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use recut_platform::storage::{self, Attributes};

/// Flushing a whole file system also waits for other programs' data, so it pays only for many files.
const MAX_SINGLE_FLUSHES: usize = 128;

#[cfg(test)]
pub(crate) type Hook = std::sync::Arc<dyn Fn(&str, &Path) -> io::Result<()> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Disk {
    /// Runs before each step.
    #[cfg(test)]
    pub hook: Option<Hook>,
}

/// What to do when the user has no right to give a file the owner that it should have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Required,
    /// Getting content back matters more than who owns it.
    IfAllowed,
}

impl Disk {
    pub fn step<T>(
        &self,
        verb: &str,
        path: &Path,
        action: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        #[cfg(test)]
        let action = || {
            self.hook.as_ref().map_or(Ok(()), |hook| hook(verb, path))?;
            action()
        };
        action().map_err(|error| {
            let message = format!("can't {verb} {}: {error}", path.display());
            io::Error::new(error.kind(), message)
        })
    }

    pub fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        unless_missing(self.step("read", path, || fs::read(path)))
    }

    pub fn metadata(&self, path: &Path) -> io::Result<Option<fs::Metadata>> {
        unless_missing(self.step("inspect", path, || fs::symlink_metadata(path)))
    }

    pub fn written_at(&self, path: &Path) -> io::Result<std::time::SystemTime> {
        self.step("inspect", path, || fs::metadata(path)?.modified())
    }

    pub fn attributes(&self, path: &Path) -> io::Result<Attributes> {
        self.step("inspect", path, || storage::attributes(path))
    }

    pub fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let list = || fs::read_dir(folder)?.map(|item| Ok(item?.path())).collect();
        Ok(unless_missing(self.step("list", folder, list))?.unwrap_or_default())
    }

    /// Writes a file that must not exist, so that no link is followed.
    pub fn create(&self, path: &Path, parts: &[&[u8]], private: bool) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        if private {
            storage::make_private(&mut options);
        }
        let file = self.step("create", path, || options.open(path))?;
        self.step("write", path, || {
            let mut writer = io::BufWriter::new(&file);
            parts.iter().try_for_each(|part| writer.write_all(part))?;
            writer.flush()
        })?;
        Ok(file)
    }

    pub fn set_attributes(
        &self,
        file: &File,
        path: &Path,
        attributes: &Attributes,
        owner: Owner,
    ) -> io::Result<()> {
        let mut attributes = attributes.clone();
        self.step("keep the owner of", path, || {
            match storage::set_owner(file, &attributes) {
                Err(_) if owner == Owner::IfAllowed => attributes.mode &= !0o6000,
                result => result?,
            }
            Ok(())
        })?;
        self.step("keep the mode of", path, || {
            storage::set_access(file, &attributes)
        })
    }

    /// Replaces a file of the state folder in one step. The caller flushes the folder.
    pub fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let draft = path.with_extension("draft");
        self.remove(&draft)?;
        self.create(&draft, &[content], true)?;
        self.flush(&[&draft])?;
        self.rename(&draft, path)
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step("replace", to, || fs::rename(from, to))
    }

    /// Renames anything, and never replaces what is at `to`.
    pub fn relocate(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step("move", from, || match to.symlink_metadata() {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => fs::rename(from, to),
        })
    }

    /// Whether there was a file to remove.
    pub fn remove(&self, path: &Path) -> io::Result<bool> {
        let removed = self.step("remove", path, || fs::remove_file(path));
        Ok(unless_missing(removed)?.is_some())
    }

    pub fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.step("create", path, || fs::create_dir(path))
    }

    pub fn create_private_folder(&self, path: &Path) -> io::Result<()> {
        self.step("create", path, || storage::create_private_folder(path))
    }

    /// A folder that holds something, or that the system won't give up, stays: it does no harm.
    pub fn remove_folder_if_empty(&self, path: &Path) -> io::Result<()> {
        self.step("remove", path, || {
            let _ = fs::remove_dir(path);
            Ok(())
        })
    }

    /// Returns once the content of these files, and the entries of these folders, are on disk.
    pub fn flush(&self, paths: &[&Path]) -> io::Result<()> {
        if paths.len() > MAX_SINGLE_FLUSHES {
            return self.step("flush", paths[0], || storage::flush_many(paths));
        }
        let flush = |path: &&Path| self.step("flush", path, || storage::flush(path));
        paths.iter().try_for_each(flush)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
