//! Brings the copy to a layout. A file that is right already keeps its date, and so its build cache.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use recut_platform::{Stamp, is_executable, link, set_executable, set_private};
use recut_toolchain::BlobKind;

use super::layout::{Entry, Layout};
use super::relocation::Relocation;

/// A larger file is data, not settings.
const MAX_RELOCATED_BYTES: u64 = 256 << 10;

pub fn sync(layout: &Layout, relocation: &Relocation) -> io::Result<()> {
    fs::create_dir_all(&layout.base)?;
    remove_strays(layout)?;
    for (path, entry) in &layout.entries {
        place(entry, path, &layout.in_copy(path), relocation)
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    }
    Ok(())
}

/// What the other side or an earlier run's tests left behind.
fn remove_strays(layout: &Layout) -> io::Result<()> {
    let mut folders = vec![PathBuf::from("/")];
    while let Some(folder) = folders.pop() {
        for child in fs::read_dir(layout.in_copy(&folder))? {
            let child = child?;
            let (path, kind) = (folder.join(child.file_name()), child.file_type()?);
            let belongs = match layout.entries.get(&path) {
                None => false,
                Some(Entry::Folder) => kind.is_dir(),
                Some(Entry::Link(to)) => fs::read_link(child.path()).is_ok_and(|it| it == *to),
                Some(_) => kind.is_file(),
            };
            if !belongs {
                remove(&child.path())?;
            } else if kind.is_dir() {
                folders.push(path);
            }
        }
    }
    Ok(())
}

pub fn place(entry: &Entry, from: &Path, to: &Path, relocation: &Relocation) -> io::Result<()> {
    let present = to.symlink_metadata().ok();
    match entry {
        Entry::Folder | Entry::Link(_) if present.is_some() => Ok(()),
        Entry::Folder => fs::create_dir(to),
        Entry::Link(target) => link(target, to),
        Entry::Given(blob) => write(
            to,
            &relocation.in_source(&blob.bytes),
            blob.kind == BlobKind::Executable,
        ),
        Entry::Source => match fs::read(from) {
            Ok(bytes) => write(to, &relocation.in_source(&bytes), is_executable(from)),
            // What the user can't read, their tests can't either.
            Err(_) => remove(to),
        },
        Entry::Ignored => copy(from, to, present, Some(relocation)),
        Entry::Installed => copy(from, to, present, None),
    }
}

fn write(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    if is_executable(path) == executable && fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    remove(path)?;
    fs::write(path, bytes)?;
    set_executable(path, executable)
}

/// Keeps the file's date, by which the next call knows that it needn't read it.
fn copy(
    from: &Path,
    to: &Path,
    present: Option<Metadata>,
    relocation: Option<&Relocation>,
) -> io::Result<()> {
    let Ok(about) = from.metadata() else {
        return remove(to);
    };
    let date = about.modified()?;
    if let Some(present) = present {
        // Some installers give every file one date, whatever its version.
        if present.modified()? == date && Stamp::of(&about).changed_before(Stamp::of(&present)) {
            return Ok(());
        }
        remove(to)?;
    }
    let relocation = relocation.filter(|_| about.len() <= MAX_RELOCATED_BYTES);
    match relocation.and_then(|it| Some(it.apply(&fs::read_to_string(from).ok()?))) {
        Some(text) => {
            fs::write(to, text)?;
            fs::set_permissions(to, about.permissions())?;
        }
        None => match fs::copy(from, to) {
            Err(_) if File::open(from).is_err() => return Ok(()),
            copied => _ = copied?,
        },
    }
    File::open(to)?.set_modified(date)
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
