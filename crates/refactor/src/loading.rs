//! What an import loads and who relies on it, for judging imports that recut didn't write.

pub use crate::wiring::is_removable;
pub use crate::wiring::loads::{acting, closure, is_loaded, loaded_by};
pub use crate::wiring::names::{ends, imports_for};
pub use crate::wiring::unloading::risk_of_removing;
pub use crate::wiring::uses::{is_shared, places, references};
