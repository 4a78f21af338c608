//! What a durable write needs: owners, access rights and flushing.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// What a file or folder has besides its content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
    /// Extended attributes, which hold access control lists too.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extended: BTreeMap<String, Vec<u8>>,
}

pub fn attributes(path: &Path) -> io::Result<Attributes> {
    let metadata = fs::symlink_metadata(path)?;
    Ok(Attributes {
        mode: metadata.mode() & 0o7777,
        owner: metadata.uid(),
        group: metadata.gid(),
        extended: extended::read(path)?,
    })
}

pub fn set_owner(file: &File, wanted: &Attributes) -> io::Result<()> {
    let now = file.metadata()?;
    let owner = (now.uid() != wanted.owner).then_some(wanted.owner);
    let group = (now.gid() != wanted.group).then_some(wanted.group);
    if owner.is_none() && group.is_none() {
        return Ok(());
    }
    fchown(file, owner, group)
}

/// Follows [`set_owner`], which clears the set-user-ID bit.
pub fn set_access(file: &File, wanted: &Attributes) -> io::Result<()> {
    extended::write(file, &wanted.extended)?;
    // Some file systems give every file one mode, and refuse to set even that.
    if file.metadata()?.mode() & 0o7777 == wanted.mode {
        return Ok(());
    }
    file.set_permissions(Permissions::from_mode(wanted.mode))
}

pub fn make_private(options: &mut OpenOptions) {
    options.mode(0o600);
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn open_folder(path: &Path) -> io::Result<Option<File>> {
    File::open(path).map(Some)
}

/// Flushes a file's content or a folder's entries.
pub fn flush(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match File::open(path)?.sync_all() {
        // Some network file systems have no way to flush a folder.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

/// Flushes all of `paths`, with one call for each file system.
#[cfg(target_os = "linux")]
pub fn flush_many(paths: &[&Path]) -> io::Result<()> {
    let mut devices = std::collections::HashSet::new();
    for path in paths {
        if devices.insert(fs::metadata(path)?.dev()) {
            rustix::fs::syncfs(File::open(path)?)?;
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn flush_many(paths: &[&Path]) -> io::Result<()> {
    paths.iter().try_for_each(|path| flush(path))
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod extended {
    use std::collections::BTreeMap;
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use rustix::fs::{
        XattrFlags, fremovexattr, fsetxattr, lgetxattr, lgetxattr_query, llistxattr,
        llistxattr_query,
    };
    use rustix::io::Errno;

    const ACCESS_LIST: &str = "system.posix_acl_access";

    pub fn read(path: &Path) -> io::Result<BTreeMap<String, Vec<u8>>> {
        let names = fetch(llistxattr_query(path), |buffer| llistxattr(path, buffer))?;
        let names = names.unwrap_or_default();
        let names = names.split(|&c| c == 0).flat_map(str::from_utf8);
        let mut all = BTreeMap::new();
        for name in names.filter(|name| !name.is_empty()) {
            let size = lgetxattr_query(path, name);
            let value = fetch(size, |buffer| lgetxattr(path, name, buffer))?;
            all.extend(value.map(|value| (name.to_owned(), value)));
        }
        Ok(all)
    }

    /// `None` where the file system has no such thing, or keeps it from this user.
    fn fetch(
        size: Result<usize, Errno>,
        fill: impl Fn(&mut [u8]) -> Result<usize, Errno>,
    ) -> io::Result<Option<Vec<u8>>> {
        let filled = size.and_then(|size| {
            let mut buffer = vec![0; size];
            let length = if size == 0 { 0 } else { fill(&mut buffer)? };
            buffer.truncate(length);
            Ok(buffer)
        });
        match filled {
            Err(Errno::PERM | Errno::ACCESS | Errno::NOTSUP | Errno::NOSYS) => Ok(None),
            filled => Ok(Some(filled?)),
        }
    }

    pub fn write(file: &File, wanted: &BTreeMap<String, Vec<u8>>) -> io::Result<()> {
        if !wanted.contains_key(ACCESS_LIST) {
            // A new file may have inherited a list from its folder. Usually there is none.
            let _ = fremovexattr(file, ACCESS_LIST);
        }
        // Backwards, so that `user.*` is set before an access list takes away the right to.
        for (name, value) in wanted.iter().rev() {
            match fsetxattr(file, name, value, XattrFlags::empty()) {
                // Labels such as `security.*` are the system's to give.
                Ok(()) | Err(Errno::PERM | Errno::ACCESS | Errno::NOTSUP) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod extended {
    use std::collections::BTreeMap;

    pub fn read(_: &std::path::Path) -> std::io::Result<BTreeMap<String, Vec<u8>>> {
        Ok(BTreeMap::new())
    }

    pub fn write(_: &std::fs::File, _: &BTreeMap<String, Vec<u8>>) -> std::io::Result<()> {
        Ok(())
    }
}
