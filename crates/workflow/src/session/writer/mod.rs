//! The only way from a session to `recut-transaction`, and the only place that knows whether that
//! crate is linked.

use std::sync::{PoisonError, RwLock};

#[cfg_attr(feature = "write", path = "linked.rs")]
#[cfg_attr(not(feature = "write"), path = "absent.rs")]
mod build;
#[cfg(feature = "write")]
mod witness;

pub use build::Writer;

/// Held during a write. False once the process has begun to exit.
static MAY_START: RwLock<bool> = RwLock::new(true);

/// Waits for a write that is under way, and lets no other start in this process. Exiting after
/// this leaves nothing to recover.
pub fn end_writes() {
    *MAY_START.write().unwrap_or_else(PoisonError::into_inner) = false;
}
