//! One structural improvement, from finding the target to a verified change.
//!
//! - A *target* is one thing to improve: some copies, an oversized unit, or a broken rule.
//! - The *implementer* makes a *draft* for it: recut's own refactorings, or a coding agent.
//! - A draft is *evaluated* by the gates and the verifier. An agent makes its own in a *scratch
//!   repository*, a copy of the tree.
//! - A *round* is a draft that held. Only then is it written, as one transaction.
//! - *Watch* lists the targets that were left alone, each with the reason.
//!
//! ```no_run
//! # fn main() -> Result<(), recut_model::Refusal> {
//! use recut_improve::{Job, Mode, improve};
//!
//! let root = std::path::Path::new("/work/shop");
//! let mut job = Job::from_settings(root)?;
//! job.mode = Mode::Apply;
//! job.policy.max_files = Some(3);
//! print!("{}", improve(root, &job, &recut_model::Silent)?.markdown());
//! # Ok(()) }
//! ```

mod agent;
mod builtin;
mod characterization;
mod draft;
mod evaluation;
mod intent;
mod job;
mod markdown;
mod proposal;
mod report;
mod run;
mod scratch_repo;
mod targets;

use std::path::Path;

use recut_model::{Progress, Refusal};
use recut_workflow::{Gates, Session};

pub use agent::{Agent, Preset, Program as AgentProgram};
pub use intent::Intent;
pub use job::{Goal, Implementer, Job, Mode};
pub use markdown::{code as markdown_code, text as markdown_text};
pub use proposal::{ArchitectureProposal, Phase, Slice};
pub use report::{
    Candidate, Escalation, Outcome, Recipient, Report, Round, Target, TargetKind, Watched,
};

/// Unless the job only surveys, this runs the repository's code, so the caller must have consent.
/// Call it on a thread with [`recut_index::STACK_BYTES`] of stack.
pub fn improve(root: &Path, job: &Job, progress: &dyn Progress) -> Result<Report, Refusal> {
    let gates = Gates {
        write: job.mode == Mode::Apply,
        commands: job.mode != Mode::Survey,
    };
    let session = Session::open(root, gates)?;
    session.recover()?;
    improve_in(&session, job, progress)
}

/// [`improve`], for a caller that has a session. Its write gate decides whether a round is written.
pub fn improve_in(
    session: &Session,
    job: &Job,
    progress: &dyn Progress,
) -> Result<Report, Refusal> {
    run::Run::new(session, job, progress)?.finish()
}

/// The JSON Schema of `[improve]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![("improve", generator.subschema_for::<job::Settings>())]
}
