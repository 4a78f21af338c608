//! Ctrl-C, SIGTERM and a closed terminal: work is asked to stop, and a write under way is finished first.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// How often a waiting front end looks for a signal.
pub const POLL: Duration = Duration::from_millis(100);

/// How long a cancelled call, and its language servers, get to end by themselves.
pub const GRACE: Duration = Duration::from_secs(1);

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn listen() {
    let hangup = (!recut_platform::ignores_hangups()).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
        // Without the handler a signal kills the process, which the journal also survives.
        _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
    }
}

/// The exit status that shells expect after the signal, once one has come.
pub fn requested() -> Option<u8> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => None,
        signal => Some(128 + signal as u8),
    }
}
