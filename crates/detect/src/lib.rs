//! What in a repository needs attention: one scope axis, and five detectors on it.
//!
//! The *universe* is every eligible file that passes the glob filter. A *cursor* cuts it down to
//! what some commits, or the index, changed. A detector reports facts, and changes nothing.
//!
//! ```no_run
//! # fn example(sources: &recut_index::Sources) -> Result<(), recut_detect::Error> {
//! use recut_detect::{Request, refactor_hints};
//!
//! let request = Request::from_environment().with("REFACTOR_SCAN_GLOBS", "src/**");
//! for hint in refactor_hints(sources, &request)?.found.hints {
//!     println!("{:?} saves {} lines at {:?}", hint.kind, hint.saving, hint.locations);
//! }
//! # Ok(()) }
//! ```

mod axis;
mod changelog;
mod ci;
mod debt;
mod docs;
mod paths;
mod refactor;
mod report;
mod request;
mod settings;
mod sketch;

pub use changelog::{Changelog, Entry, Release, changelog};
pub use ci::{Failure, FailureType, Ignored, Sweep, ci_failures};
pub use debt::{Debt, Hotspot, Signal, tech_debt};
pub use docs::{ChangeKind, DocsImpact, Mention, docs_impact};
pub use recut_index::Sources;
pub use refactor::{Differences, Hint, HintKind, Hints, Location, find_duplicates, refactor_hints};
pub use report::{Cap, Error, Report};
pub use request::{Request, Scope};

/// The JSON Schema of `[detect]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![("detect", generator.subschema_for::<settings::Settings>())]
}
