//! New imports in files that are started by their path, and so may not find what others do.

use recut_index::linking::Loading;
use recut_index::paths::is_test_path;
use recut_index::{FileId, Program};
use recut_model::{Proposal, Span};

use crate::moves::{doubt, is_imported, overlay};

pub fn report(before: &Program, proposal: &mut Proposal) {
    let is_started = |file: FileId| {
        let top = before.top_level(file);
        top.loading == Loading::Copying
            && (top.as_program.is_some()
                || is_test_path(before.path(file))
                || !is_imported(before, file))
    };
    let kept = (proposal.files.iter())
        .filter_map(|it| Some((before.sources.find(&it.path)?, it.destination.clone()?)));
    let started: Vec<_> = kept.filter(|it| is_started(it.0)).collect();
    if started.is_empty() {
        return;
    }
    let sources = before.sources.with_overlay(&overlay(&proposal.files));
    let after = Program::new(&sources, before.answers());
    for (old, path) in started {
        let found = (before.linker(old).zip(sources.find(&path)))
            .and_then(|(linker, new)| linker.unreachable_import((before, old), (&after, new)));
        if let Some(reason) = found {
            let at = (old, Span::default());
            doubt(before, &mut proposal.evidence, at, "module_path", reason);
        }
    }
}
