//! One writer at a time. The system holds the lock, so a dead process never leaves it behind.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use recut_model::{Refusal, Status};

use crate::Store;
use crate::format::blocked;

pub(crate) const PATIENCE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(5);

pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread forked shares the descriptor.
        let _ = self.0.unlock();
    }
}

impl Store {
    fn lock_path(&self) -> PathBuf {
        self.state().join("lock")
    }

    pub(crate) fn lock(&self) -> Result<Lock, Refusal> {
        let path = self.lock_path();
        let acquire = || {
            let mut options = File::options();
            options.write(true).create(true).truncate(false);
            wait_for(options.open(&path)?, self.patience)
        };
        let lock = (self.disk.create_private_folder(self.state()))
            .and_then(|()| self.disk.step("lock", &path, acquire));
        lock.map_err(blocked)?.ok_or_else(|| {
            let reason = "another recut process is writing to this repository";
            let next = "Wait for it to finish, then start again from the preview.";
            Refusal::new(Status::RepoBusy, reason, next)
        })
    }

    /// Runs `look` while no writer can start. `None` if one is at work. Creates nothing.
    pub(crate) fn unless_writing<T>(&self, look: impl FnOnce() -> T) -> Option<T> {
        let lock = File::open(self.lock_path()).ok().map(Lock);
        match lock.as_ref().map(|lock| lock.0.try_lock_shared()) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(look()),
        }
    }
}

fn wait_for(file: File, patience: Duration) -> io::Result<Option<Lock>> {
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(Lock(file))),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() >= patience => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
        }
    }
}
