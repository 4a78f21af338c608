//! Removes the imports that nothing uses. It sorts nothing, and a module with effects still loads.
//!
//! ```text
//! import { meter } from "./metrics.js";         ->   import "./metrics.js";
//! import { basename, extname } from "path";          import { basename } from "path";
//! ```
//!
//! An import binds a name and loads a module. It is safe to remove when no code, string or other file
//! needs the name, and loading the module has no effect that the remaining imports don't have too.

use recut_index::linking::{Entry, Loading, Nesting};
use recut_index::{FileId, Program};
use recut_model::{Proposal, Refusal, Status};

use crate::moves::normalised;
use crate::wiring::{is_removable, linker_of, uses};
use crate::{Changes, Promise, Wiring};

/// `path` is a file, or a folder of them.
pub fn organize_imports(program: &Program, path: &str) -> Result<(Proposal, Promise), Refusal> {
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    let mut unused = Vec::new();
    for file in files_at(program, path, &mut changes.evidence.warnings)? {
        let top = program.top_level(file);
        let entries = top.entries.iter().enumerate();
        for (index, entry) in entries.filter(|(_, entry)| is_unused(program, file, entry)) {
            wiring.drop_unused(file, index);
            unused.push((file, entry.clone()));
        }
    }
    wiring.finish(&mut changes);
    let is_removed = |(file, entry): &&(FileId, Entry)| {
        changes
            .edits(*file)
            .iter()
            .any(|(span, _)| span.covers(entry.span))
    };
    let (removed, kept): (Vec<_>, Vec<_>) = unused.iter().partition(is_removed);
    let stays = |(file, entry): &&(FileId, Entry)| {
        let line = program.file(*file).line(entry.span.start);
        format!(
            "`{}` at {}:{line} is unused, but loading its module has effects",
            entry.link.local,
            program.path(*file)
        )
    };
    if removed.is_empty() {
        let reason = kept
            .first()
            .map_or(format!("{path} has no unused import"), stays);
        return Err(Refusal::new(
            Status::NoChange,
            reason,
            "Nothing needs doing.",
        ));
    }
    changes.evidence.warnings.extend(kept.iter().map(stays));
    let summary = match removed[..] {
        [(_, only)] => format!("remove the unused import {}", only.link.local),
        _ => format!("remove {} unused imports", removed.len()),
    };
    changes.finish("organize_imports", summary)
}

fn files_at(
    program: &Program,
    path: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<FileId>, Refusal> {
    let folder = normalised(program, path)
        .ok()
        .filter(|it| program.sources.under(it).next().is_some());
    let Some(folder) = folder else {
        let file = program.readable_file(path)?;
        return linker_of(program, file).map(|_| vec![file]);
    };
    let mut files: Vec<_> = program
        .sources
        .under(&folder)
        .filter(|&it| program.linker(it).is_some())
        .collect();
    program.sources.preload(&files);
    files.retain(|&file| {
        let problem = program.file(file).problem.as_ref();
        warnings.extend(problem.map(|it| format!("{} is left as it is: {it}", program.path(file))));
        problem.is_none()
    });
    Ok(files)
}

fn is_unused(program: &Program, file: FileId, entry: &Entry) -> bool {
    // An import inside a function may be there to fail, or to load something late.
    let is_plain =
        entry.nesting == Nesting::Top || program.top_level(file).loading == Loading::Never;
    is_plain
        && is_removable(entry)
        && uses::places(program, file, entry).is_empty()
        && !uses::is_shared(program, file, entry)
}
