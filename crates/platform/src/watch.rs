//! Which entries of some folders have changed, as the kernel reports it.
//!
//! Linux queues an event before the call that caused it returns, so reading the queue gives every
//! change made so far. The watchers of other systems, and libraries that deliver events from a
//! thread, can lag behind a write. There a [`Watch`] can't be made.

pub use system::Watch;

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    /// File systems that change only through this kernel, by their numbers in statfs(2): ext2 to
    /// ext4, XFS, Btrfs, tmpfs, OverlayFS, ZFS, F2FS and bcachefs.
    const LOCAL: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x0102_1994,
        0x794c_7630,
        0x2fc1_2fc1,
        0xf2f5_2010,
        0xca45_1a4e,
    ];

    pub struct Watch {
        queue: OwnedFd,
        paths: HashMap<i32, PathBuf>,
        /// Files may take a quarter of the user's watches. Editors need theirs.
        file_budget: usize,
    }

    impl Watch {
        pub fn new() -> io::Result<Self> {
            let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
            let limit = limit.ok().and_then(|it| it.trim().parse::<usize>().ok());
            Ok(Self {
                file_budget: limit.unwrap_or_default() / 4,
                queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?,
                paths: HashMap::new(),
            })
        }

        /// Watches a folder's own entries. It fails on a network or shared file system, and when
        /// the user has no watches left.
        pub fn add(&mut self, folder: &Path) -> io::Result<()> {
            if !LOCAL.contains(&(rustix::fs::statfs(folder)?.f_type as u32)) {
                return Err(io::ErrorKind::Unsupported.into());
            }
            // A write through a memory map shows only when the file is closed.
            let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
            let entries = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            let flags = writes | entries | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
            let id = inotify::add_watch(&self.queue, folder, flags)?;
            self.paths.insert(id, folder.to_owned());
            Ok(())
        }

        /// Also reports when a file gets another name, through which it could be written with no
        /// event in its folder. Does nothing once files have had their share of the watches.
        pub fn add_file(&mut self, file: &Path) {
            // Should it have become a folder, that keeps its events.
            let flags = WatchFlags::ATTRIB | WatchFlags::DONT_FOLLOW | WatchFlags::MASK_ADD;
            if self.paths.len() < self.file_budget
                && let Ok(id) = inotify::add_watch(&self.queue, file, flags)
            {
                self.paths.insert(id, file.to_owned());
            }
        }

        /// What changed since the last call. `None` if events were lost.
        pub fn changes(&mut self) -> Option<Vec<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut events = inotify::Reader::new(&self.queue, &mut buffer);
            let (mut paths, mut is_whole) = (Vec::new(), true);
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(Errno::INTR) => continue,
                    Err(error) => return (is_whole && error == Errno::AGAIN).then_some(paths),
                };
                is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                let folder = self.paths.get(&event.wd());
                paths.extend(folder.map(|folder| match event.file_name() {
                    Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                    None => folder.clone(),
                }));
                if event.events().contains(ReadFlags::IGNORED) {
                    self.paths.remove(&event.wd());
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};

    pub enum Watch {}

    impl Watch {
        pub fn new() -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn add(&mut self, _: &Path) -> io::Result<()> {
            match *self {}
        }

        pub fn add_file(&mut self, _: &Path) {
            match *self {}
        }

        pub fn changes(&mut self) -> Option<Vec<PathBuf>> {
            match *self {}
        }
    }
}
