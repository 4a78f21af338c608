//! What the system allows this process.

use rustix::process::{Resource, getrlimit};

/// In bytes, as `ulimit -v` sets it. It counts what is reserved, and not only what is used.
pub fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}
