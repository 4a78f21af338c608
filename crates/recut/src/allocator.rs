//! The allocator. glibc's slows down as its heap grows, so the time to map a tree outgrew the tree.

use std::ffi::c_long;

use mimalloc::sys::mi_option_arena_reserve;

/// The default is a gigabyte, which under `ulimit -v` can leave no room for a thread's stack.
const KIB_RESERVED_AT_A_TIME: c_long = 64 << 10;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// It runs before `main`, as Rust's runtime allocates by then. That is sound: it only sets a number.
#[ctor::ctor(unsafe)]
fn limit_reservations() {
    mimalloc::option_set(mi_option_arena_reserve, KIB_RESERVED_AT_A_TIME);
}
