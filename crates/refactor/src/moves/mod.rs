//! Moving files, and moving declarations between files.

mod census;
mod file;
mod symbol;

use recut_index::linking::Relinking;
use recut_index::{Overlay, Program};
use recut_model::{FileProposal, Refusal, Status};

use crate::{Changes, Wiring};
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
    let is_odd = |c: char| c.is_control() || matches!(c, '\\' | '"' | '\'' | '`');
    recut_index::paths::join("", path)
        .filter(|_| !path.contains(is_odd))
        .ok_or_else(refuse)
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

fn absorb(relinking: Relinking, wiring: &mut Wiring, changes: &mut Changes) {
    for (file, span, code) in relinking.edits {
        changes.replace_unindented(file, span, code);
    }
    for (file, span) in relinking.deleted {
        wiring.delete(file, span);
    }
    for (path, code) in relinking.created {
        changes.create(&path, code);
    }
    changes.risk(relinking.risks);
    changes.evidence.warnings.extend(relinking.warnings);
}
