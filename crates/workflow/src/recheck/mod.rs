//! The check that every plan gets: lay it over the tree in memory, parse again, resolve again, and
//! require every occurrence of the names involved to mean what it meant.

mod given;
mod meanings;
mod references;
mod shift;
mod type_errors;

use recut_index::{FileId, Program, Sources, Unreadable};
use recut_model::{FileProposal, Place, Proposal, Refusal, Status};
use recut_refactor::{Promise, overlay};

use shift::Shift;

pub use type_errors::{ServerView, require_no_new_errors};

pub fn recheck(before: &Program, proposal: &Proposal, promise: &Promise) -> Result<(), Refusal> {
    let sources = before.sources.with_overlay(&overlay(&proposal.files));
    let shift = Shift::new(&proposal.files);
    let answers = before
        .answers()
        .carried_over(|at| shift.location(sources.root(), at));
    for file in &proposal.files {
        require_free_destination(before.sources, file)?;
    }
    // A collision explains more than the compiler's error about it, so it is looked for first.
    require_parsing(before.sources, &sources, &proposal.files, |id| {
        parse_error(&sources, id)
    })?;
    let after = Program::new(&sources, &answers);
    given::require_meaningful(before, &after, &promise.conserved)?;
    meanings::require_same(before, &after, &shift, promise)?;
    references::require_same(before, &after, &shift, &promise.conserved)?;
    require_parsing(before.sources, &sources, &proposal.files, |id| {
        new_early_error(before.sources, &sources, id)
    })
}

fn require_free_destination(before: &Sources, file: &FileProposal) -> Result<(), Refusal> {
    let is_new = |to: &&String| file.before.is_none() || **to != file.path;
    match file
        .destination
        .as_ref()
        .filter(is_new)
        .filter(|to| before.find(to).is_some())
    {
        Some(to) => {
            let reason = format!("{to} already exists");
            Err(Refusal::new(
                Status::Conflict,
                reason,
                "Choose another name, or move that file first.",
            ))
        }
        None => Ok(()),
    }
}

fn parse_error(after: &Sources, id: FileId) -> Option<(u32, String)> {
    match after.file(id).problem.as_ref()? {
        Unreadable::Syntax { offset, message } => Some((*offset, message.clone())),
        other => Some((0, other.to_string())),
    }
}

fn new_early_error(before: &Sources, after: &Sources, id: FileId) -> Option<(u32, String)> {
    let mut errors = after.early_errors(id).to_vec();
    let old = before.find(after.path(id)).filter(|_| !errors.is_empty());
    let known = old.map_or(&[][..], |old| before.early_errors(old));
    (errors.len() > known.len()).then_some(())?;
    errors.sort_by_key(|(_, message)| known.iter().any(|(_, old)| old == message));
    errors.into_iter().next()
}

fn require_parsing(
    before: &Sources,
    after: &Sources,
    files: &[FileProposal],
    error_in: impl Fn(FileId) -> Option<(u32, String)> + Sync,
) -> Result<(), Refusal> {
    let parsed_before = |file: &&FileProposal| {
        before
            .find(&file.path)
            .is_none_or(|id| before.file(id).problem.is_none())
    };
    let edited = files
        .iter()
        .filter(parsed_before)
        .filter_map(|file| after.find(file.destination.as_ref()?));
    let edited: Vec<_> = edited.collect();
    after.preload_checked(&edited);
    let broken = after.filter(&edited, |id| error_in(id).is_some());
    let Some((id, (offset, message))) = broken.into_iter().find_map(|id| Some((id, error_in(id)?)))
    else {
        return Ok(());
    };
    let reason = format!("the result wouldn't compile: {message}");
    Err(Refusal::new(
        Status::Conflict,
        reason,
        "Choose another name, or make the change by hand.",
    )
    .at(Place {
        file: after.path(id).to_owned(),
        line: Some(after.file(id).line(offset)),
        note: "the error".to_owned(),
    }))
}
