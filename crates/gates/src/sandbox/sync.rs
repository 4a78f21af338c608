//! Brings the copy to a layout. A file that is right already keeps its date, and so its build cache.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use recut_toolchain::{BlobKind, is_executable, link, set_executable, set_private};

use super::layout::{Entry, Layout};

pub fn sync(layout: &Layout, top: &Path) -> io::Result<()> {
    fs::create_dir_all(top)?;
    remove_strays(layout, top)?;
    for (path, entry) in &layout.entries {
        let named = |error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
        place(entry, &top.join(path)).map_err(named)?;
    }
    Ok(())
}

/// What the other side or an earlier run's tests left behind.
fn remove_strays(layout: &Layout, top: &Path) -> io::Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for child in fs::read_dir(top.join(&folder))? {
            let child = child?;
            let (path, kind) = (folder.join(child.file_name()), child.file_type()?);
            match layout.entries.get(&path) {
                Some(Entry::Folder) if kind.is_dir() => folders.push(path),
                Some(Entry::Copy { .. } | Entry::Given(_)) if kind.is_file() => {}
                Some(Entry::Link(to)) if fs::read_link(child.path()).is_ok_and(|it| it == *to) => {}
                _ => remove(&child.path())?,
            }
        }
    }
    Ok(())
}

fn place(entry: &Entry, path: &Path) -> io::Result<()> {
    let present = path.symlink_metadata().ok();
    let (bytes, executable, date) = match entry {
        Entry::Folder | Entry::Link(_) if present.is_some() => return Ok(()),
        Entry::Folder => return fs::create_dir(path),
        Entry::Link(target) => return link(target, path),
        Entry::Given(blob) => (
            Cow::from(&blob.bytes),
            blob.kind == BlobKind::Executable,
            None,
        ),
        Entry::Copy { from, keeps_date } => {
            let date = (from.metadata().and_then(|it| it.modified()).ok()).filter(|_| *keeps_date);
            if date.is_some() && date == present.as_ref().and_then(|it| it.modified().ok()) {
                return Ok(());
            }
            match fs::read(from) {
                Ok(bytes) => (bytes.into(), is_executable(from), date),
                // What the user can't read, their tests can't either.
                Err(_) => return remove(path),
            }
        }
    };
    let is_same = present.is_some_and(|it| it.len() == bytes.len() as u64)
        && is_executable(path) == executable
        && fs::read(path).is_ok_and(|old| old == *bytes);
    if is_same {
        return Ok(());
    }
    remove(path)?;
    let mut file = File::create_new(path)?;
    file.write_all(&bytes)?;
    date.map_or(Ok(()), |date| file.set_modified(date))?;
    set_executable(path, executable)
}

/// Never follows a link.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(about) if about.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // A test may have left a folder read-only.
            set_private(path)?;
            fs::read_dir(path)?.try_for_each(|child| remove(&child?.path()))?;
            fs::remove_dir(path)
        }),
        _ => fs::remove_file(path),
    }
}
