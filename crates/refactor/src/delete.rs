//! Deletes a symbol, with the comments above it.
//!
//! ```text
//! def used(): ...          def used(): ...
//! # Kept for old callers.
//! def _spare(): ...
//! ```
//!
//! It is safe because [`delete_readiness`] has proven that nothing names the symbol or finds it
//! by convention, and that declaring it has no effect.

use recut_index::Program;
use recut_insight::{Safe, delete_readiness};
use recut_model::{Edit, FileProposal, Proposal, Provenance, Refusal, Span, Status};

use crate::Promise;

pub fn delete_symbol(program: &Program, symbol: &str) -> Result<(Proposal, Promise), Refusal> {
    let readiness = delete_readiness(program, symbol)?;
    let decl = program.locate(symbol)?;
    let (file, name) = (program.file(decl.file), &program.decl(decl).name);
    let line = |number| file.lines().line_span(&file.text, number);
    let lines = line(readiness.deletion.start_line).zip(line(readiness.deletion.end_line));
    let statement = file.with_comments(program.statement_of(decl));
    // Whole lines go, so no other code may share them.
    let holds_no_more = |span: &Span| {
        let around = [
            Span::new(span.start, statement.start.max(span.start)),
            Span::new(statement.end.min(span.end), span.end),
        ];
        around.iter().all(|it| it.of(&file.text).trim().is_empty())
    };
    let span = lines.map(|(first, last)| Span::new(first.start, last.end));
    let Some(span) = span.filter(|it| readiness.safe == Safe::Yes && holds_no_more(it)) else {
        let why = readiness.reasons.first().map(|it| it.message.as_str());
        let (status, why) = match readiness.safe {
            Safe::No => (Status::Blocked, why.unwrap_or("it is used")),
            _ => (Status::Unproven, why.unwrap_or("it may be used")),
        };
        return Err(Refusal::new(status, why, "Keep it."));
    };
    let edit = Edit {
        span,
        text: String::new(),
        provenance: Provenance::Resolved,
    };
    let edited = FileProposal::edited(program.path(decl.file), file.text.clone(), vec![edit]);
    let proposal = Proposal {
        operation: "delete_symbol".to_owned(),
        summary: format!("delete the unused {} {name}", program.word(decl)),
        files: vec![edited],
        ..Proposal::default()
    };
    Ok((proposal, Promise::default()))
}
