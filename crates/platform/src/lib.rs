//! Everything that is particular to Unix. A port to another system replaces this crate alone.

mod files;
mod process;
pub mod storage;

pub use files::{Stamp, is_executable, link, set_executable, set_private};
pub use process::{Group, NEUTRAL_FOLDER};
