//! recut checks no types, and moving statements can change what a compiler infers. So a language
//! server is shown the edited files, and must find no error that it didn't find before.

use recut_index::Program;
use recut_index::syntax::Checking;
use recut_model::{
    Complaint, FileProposal, Oracle, OracleError, Place, Proposal, Refusal, Status, Uncertain,
};

pub fn require_no_new_errors(
    program: &Program,
    oracle: &dyn Oracle,
    proposal: &mut Proposal,
    checking: Checking,
) -> Result<(), Refusal> {
    let stays = |file: &&FileProposal| {
        file.before.is_some() && file.destination.as_ref() == Some(&file.path)
    };
    let files: Vec<_> = proposal.files.iter().filter(stays).collect();
    let first = files
        .first()
        .and_then(|file| program.sources.find(&file.path));
    let Some(first) = first.filter(|_| checking != Checking::Never) else {
        return Ok(());
    };
    match first_new_error(program, oracle, program.language(first).id(), &files) {
        Ok(None) => Ok(()),
        Ok(Some((file, complaint))) => {
            let reason = format!("the result wouldn't type-check: {}", complaint.message);
            let place = Place {
                file,
                line: Some(complaint.line),
                note: "the error, by its line in the result".to_owned(),
            };
            Err(Refusal::new(
                Status::Blocked,
                reason,
                "Declare the types involved, or make the change by hand.",
            )
            .at(place))
        }
        Err(error) if checking == Checking::Required => {
            let (file, at) = (
                program.file(first),
                files[0].edits.first().map_or(0, |edit| edit.span.start),
            );
            proposal.evidence.uncertain_references.push(Uncertain {
                id: "types".to_owned(),
                file: files[0].path.clone(),
                line: file.line(at),
                kind: "unchecked_types".to_owned(),
                excerpt: file.lines().excerpt(&file.text, at),
                reason: format!(
                    "the result behaves the same, but it isn't known to type-check, as {error}"
                ),
            });
            Ok(())
        }
        Err(_) => Ok(()),
    }
}

fn first_new_error(
    program: &Program,
    oracle: &dyn Oracle,
    language: &str,
    files: &[&FileProposal],
) -> Result<Option<(String, Complaint)>, OracleError> {
    let errors_in = |texts: Vec<String>| {
        let paths = files
            .iter()
            .map(|file| program.sources.root().join(&file.path));
        oracle.errors(
            language,
            &paths
                .zip(texts.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        )
    };
    let after = errors_in(files.iter().map(|file| file.after()).collect())?;
    if after.iter().all(Vec::is_empty) {
        return Ok(None);
    }
    let before = errors_in(
        files
            .iter()
            .map(|file| file.before.as_deref().unwrap_or_default().to_owned())
            .collect(),
    )?;
    let mut known: Vec<_> = before
        .into_iter()
        .flatten()
        .map(|complaint| complaint.message)
        .collect();
    let mut all = files
        .iter()
        .zip(after)
        .flat_map(|(file, errors)| errors.into_iter().map(|error| (file.path.clone(), error)));
    Ok(all.find(|(_, error)| {
        known
            .iter()
            .position(|old| *old == error.message)
            .map(|at| known.swap_remove(at))
            .is_none()
    }))
}
