//! Planning on a tree that isn't the one on disk, such as an earlier commit.

use recut_index::syntax::Checking;
use recut_index::{Answers, Program, Sources};
use recut_model::{Proposal, Refusal};
use recut_refactor::Refactoring;

use crate::planner::is_final;
use crate::recheck::recheck;

/// How far a refactoring gets with no language server, which sees only what is on disk.
pub enum Rehearsal {
    /// What [`Planner::plan`](crate::Planner::plan) would answer.
    Settled(Result<Proposal, Refusal>),
    /// The same, unless a server finds a type error in the result.
    Unchecked(Proposal),
    /// It has questions for a server.
    Unsettled,
}

pub fn rehearse(sources: &Sources, refactoring: &Refactoring) -> Rehearsal {
    let answers = Answers::default();
    let program = Program::new(sources, &answers);
    let drafted = refactoring.plan(&program);
    if !program.open_questions().is_empty() && !drafted.as_ref().is_err_and(is_final) {
        return Rehearsal::Unsettled;
    }
    let checked = drafted.and_then(|(mut proposal, promise)| {
        recheck(&program, &proposal, &promise)?;
        let files = &mut proposal.files;
        files.retain(|file| !promise.withheld.contains(&file.path));
        Ok((proposal, promise.checking))
    });
    match checked {
        Ok((proposal, Checking::Never)) => Rehearsal::Settled(Ok(proposal)),
        Ok((proposal, _)) => Rehearsal::Unchecked(proposal),
        Err(refusal) => Rehearsal::Settled(Err(refusal)),
    }
}
