//! The threads that parallel work runs on.

use std::sync::LazyLock;

use super::STACK_BYTES;

pub static WORKERS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let mut builder = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    if let Some(limit) = recut_platform::address_space_limit() {
        // Stacks, the caller's among them, may reserve half. The heap needs the rest.
        let stacks = usize::try_from(limit / 2).unwrap_or(usize::MAX) / STACK_BYTES;
        let workers = stacks.checked_sub(1).filter(|&count| count > 0)?;
        builder =
            builder.num_threads(workers.min(std::thread::available_parallelism().ok()?.get()));
    }
    builder.build().ok()
});

/// Runs parallel work on threads whose stacks can hold any file's syntax.
pub fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match &*WORKERS {
        Some(pool) => pool.install(work),
        // The system gives no more threads, so the caller's own does it all.
        None => match rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .use_current_thread()
            .build()
        {
            Ok(alone) => alone.install(work),
            Err(_) => work(),
        },
    }
}
