//! Everything that is particular to Unix. A port to another system replaces this crate alone.

mod files;
mod limits;
mod process;
pub mod storage;
mod watch;

pub use files::{
    LASTING_TEMP, Stamp, changed_at, has_other_names, is_executable, link, own_folder_in,
    set_executable, set_private,
};
pub use limits::address_space_limit;
pub use process::{Group, Janitor, NEUTRAL_FOLDER, ignores_hangups};
pub use watch::Watch;
