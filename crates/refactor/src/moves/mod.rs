//! Moving files, and moving declarations between files.

mod census;
mod file;
mod symbol;

use recut_index::linking::Relinking;
use recut_index::{FileId, Overlay, Program};
use recut_model::{Evidence, FileProposal, Mention, Refusal, Span, Status, Uncertain};

use crate::{Changes, Wiring};
pub(crate) use census::is_imported;
pub use file::{ends as move_ends, move_file};
pub use symbol::move_symbol;

/// A path from the root, with no `.` or `..`. The root itself is "".
pub(crate) fn normalised(program: &Program, given: &str) -> Result<String, Refusal> {
    let refuse = || {
        let reason = format!("{given:?} isn't a path inside the repository");
        Refusal::new(
            Status::InvalidArgs,
            reason,
            "Give the path from the repository's root.",
        )
    };
    let inside = std::path::Path::new(given)
        .strip_prefix(program.sources.root())
        .ok();
    let path = inside.and_then(|it| it.to_str()).unwrap_or(given);
    if path.starts_with('/')
        || path.contains(|c: char| c.is_control() || matches!(c, '\\' | '"' | '\'' | '`'))
    {
        return Err(refuse());
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop().ok_or_else(refuse)?,
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

/// The tree once a proposal is carried out, for [`recut_index::Sources::with_overlay`].
pub fn overlay(files: &[FileProposal]) -> Overlay {
    let written = files
        .iter()
        .filter_map(|it| Some((it.destination.clone()?, Some(it.after().into()))));
    let left = files
        .iter()
        .filter(|it| it.destination.as_ref() != Some(&it.path));
    let is_vacated = |it: &&FileProposal| {
        files
            .iter()
            .all(|other| other.destination.as_ref() != Some(&it.path))
    };
    written
        .chain(left.filter(is_vacated).map(|it| (it.path.clone(), None)))
        .collect()
}

pub(crate) fn doubt(
    program: &Program,
    evidence: &mut Evidence,
    (file, span): (FileId, Span),
    kind: &str,
    reason: String,
) {
    let source = program.file(file);
    let (path, line) = (program.path(file), source.line(span.start));
    if !(evidence.uncertain_references.iter())
        .any(|it| it.file == path && it.line == line && it.kind == kind)
    {
        evidence.uncertain_references.push(Uncertain {
            id: crate::rename::unknown_id(program, file, span, kind),
            file: path.to_owned(),
            line,
            kind: kind.to_owned(),
            excerpt: source.lines().excerpt(&source.text, span.start),
            reason,
        });
    }
}

fn mention(program: &Program, evidence: &mut Evidence, (file, span): (FileId, Span), kind: &str) {
    let source = program.file(file);
    let mention = Mention {
        file: program.path(file).to_owned(),
        line: source.line(span.start),
        kind: kind.to_owned(),
        excerpt: source.lines().excerpt(&source.text, span.start),
    };
    if evidence.not_modified.last() != Some(&mention) {
        evidence.not_modified.push(mention);
    }
}

fn absorb(program: &Program, relinking: Relinking, wiring: &mut Wiring, changes: &mut Changes) {
    for (file, span, code) in relinking.edits {
        changes.replace(file, span, code);
    }
    for (file, span) in relinking.deleted {
        wiring.delete(file, span);
    }
    for (path, code) in relinking.created {
        changes.create(&path, code);
    }
    for (file, span, reason) in relinking.unknown {
        doubt(program, &mut changes.evidence, (file, span), "path", reason);
    }
    changes.evidence.warnings.extend(relinking.warnings);
}
