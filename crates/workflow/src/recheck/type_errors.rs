//! recut checks no types, and moving statements can change what a compiler infers. So a language
//! server is shown the edited files, and must find no error that it didn't find before.
//!
//! A server that can't follow an import takes all that comes from there for unknown, and finds
//! nothing wrong. So it is shown such imports [respelled](ServerView), and if it still can't follow
//! one that recut can, there was no check.

use std::path::PathBuf;

use recut_index::facts::Import;
use recut_index::syntax::Checking;
use recut_index::{FileId, Program, Value};
use recut_model::{
    Complaint, FileProposal, Location, Oracle, OracleError, Place, Proposal, Refusal, Status,
    Uncertain,
};

use super::shift::Shift;

/// The files that a server is to see otherwise than they are, for questions about some others.
pub struct ServerView<'a> {
    program: &'a Program<'a>,
    respelled: Vec<FileProposal>,
}

impl<'a> ServerView<'a> {
    pub fn of(program: &'a Program<'a>, files: &[FileId]) -> Self {
        let linker = files.first().and_then(|&it| program.linker(it));
        let respelled = linker.map_or(Vec::new(), |it| it.for_server(program, files));
        Self { program, respelled }
    }

    pub fn descriptions(
        &self,
        oracle: &dyn Oracle,
        language: &str,
        places: &[Location],
    ) -> Result<Vec<String>, OracleError> {
        let (shift, root) = (Shift::new(&self.respelled), self.program.sources.root());
        let places: Vec<_> = places.iter().map(|at| shift.location(root, at)).collect();
        oracle.descriptions(language, &places, &self.texts())
    }

    fn texts(&self) -> Vec<(PathBuf, String)> {
        let text = |it: &FileProposal| (self.program.sources.root().join(&it.path), it.after());
        self.respelled.iter().map(text).collect()
    }
}

/// The errors in the files at `paths`, as `program` has them.
fn errors(
    program: &Program,
    oracle: &dyn Oracle,
    paths: &[&str],
) -> Result<Vec<(FileId, Complaint)>, OracleError> {
    let sources = program.sources;
    let files: Vec<_> = paths.iter().filter_map(|it| sources.find(it)).collect();
    let context = ServerView::of(program, &files).texts();
    let shown = |&file: &FileId| {
        let path = sources.root().join(sources.path(file));
        let respelled = context.iter().find(|it| it.0 == path);
        (path, respelled.map_or(sources.text(file), |it| &it.1))
    };
    let texts: Vec<_> = files.iter().map(shown).collect();
    let found = oracle.errors(program.language(files[0]).id(), &texts, &context)?;
    let each = files.into_iter().zip(found);
    Ok(each
        .flat_map(|(file, all)| all.into_iter().map(move |it| (file, it)))
        .collect())
}

/// Whether the server complains of the specifier of a module that is in the repository.
fn is_lost_import(program: &Program, file: FileId, complaint: &Complaint) -> bool {
    let source = program.file(file);
    let is_own = |it: &Value| matches!(it, Value::Module(it) if !it.scopes.is_empty());
    let is_meant = |it: &&Import| {
        !it.specifier.is_empty()
            && source.line(it.span.start) == complaint.line
            && complaint.message.contains(&*it.specifier)
    };
    let mut imports = source.facts.imports.iter().filter(is_meant);
    imports.any(|it| {
        program
            .language(file)
            .module(program, file, &it.specifier)
            .any(is_own)
    })
}

pub fn require_no_new_errors(
    before: &Program,
    oracle: &dyn Oracle,
    proposal: &mut Proposal,
    checking: Checking,
) -> Result<(), Refusal> {
    let stays =
        |it: &&FileProposal| it.before.is_some() && it.destination.as_ref() == Some(&it.path);
    let files: Vec<_> = proposal.files.iter().filter(stays).collect();
    let first = files.first().and_then(|it| before.sources.find(&it.path));
    let Some(first) = first.filter(|_| checking != Checking::Never) else {
        return Ok(());
    };
    let sources = before
        .sources
        .with_overlay(&recut_refactor::overlay(&proposal.files));
    let after = Program::new(&sources, before.answers());
    let paths: Vec<_> = files.iter().map(|it| it.path.as_str()).collect();
    let both = errors(&after, oracle, &paths).and_then(|new| match new.is_empty() {
        true => Ok((new, Vec::new())),
        false => Ok((new, errors(before, oracle, &paths)?)),
    });
    let why = match both {
        Err(error) => error.to_string(),
        Ok((new, mut known)) => {
            let lost = known.iter().find(|it| is_lost_import(before, it.0, &it.1));
            let why = lost.map(|it| format!("the server can't load the project: {}", it.1.message));
            for (file, complaint) in new {
                match known
                    .iter()
                    .position(|it| it.1.message == complaint.message)
                {
                    Some(at) => _ = known.swap_remove(at),
                    None => return Err(refusal(after.path(file), complaint)),
                }
            }
            let Some(why) = why else { return Ok(()) };
            why
        }
    };
    if checking == Checking::Required {
        let (file, at) = (
            before.file(first),
            files[0].edits.first().map_or(0, |edit| edit.span.start),
        );
        proposal.evidence.uncertain_references.push(Uncertain {
            id: "types".to_owned(),
            file: files[0].path.clone(),
            line: file.line(at),
            kind: "unchecked_types".to_owned(),
            excerpt: file.lines().excerpt(&file.text, at),
            reason: format!(
                "the result behaves the same, but it isn't known to type-check, as {why}"
            ),
        });
    }
    Ok(())
}

fn refusal(path: &str, complaint: Complaint) -> Refusal {
    let reason = format!("the result wouldn't type-check: {}", complaint.message);
    let next = "Declare the types involved, or make the change by hand.";
    Refusal::new(Status::Blocked, reason, next).at(Place {
        file: path.to_owned(),
        line: Some(complaint.line),
        note: "the error, by its line in the result".to_owned(),
    })
}
