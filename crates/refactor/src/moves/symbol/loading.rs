//! What loading the edited tree does differently.

use recut_index::linking::{Loading, PlannedFile};
use recut_index::{FileId, Program, Risk, paths};
use recut_model::{Proposal, Refusal, Span, Status};

use super::Selection;
use crate::moves::overlay;
use crate::rename::add_risk;
use crate::wiring::{effects, loads};

pub fn check(moved: &Selection, proposal: &mut Proposal) -> Result<(), Refusal> {
    let before = moved.program;
    let sources = before.sources.with_overlay(&overlay(&proposal.files));
    let after = Program::new(&sources, before.answers());
    require_same_loading(before, &after, proposal)?;
    let beside = before.sources.directly_in(paths::folder(&moved.to.path));
    let mut beside = beside.filter(|_| {
        moved.to.file.is_some() && before.top_level(moved.file).loading == Loading::Copying
    });
    let Some(entry) =
        beside.find(|&it| before.linker(it).is_some() && before.top_level(it).is_entry)
    else {
        return Ok(());
    };
    // What a package loads from outside is a cost, and may be missing, for all who import it.
    let known = outside_modules(before, entry);
    let all = sources
        .find(before.path(entry))
        .map_or(Vec::new(), |it| outside_modules(&after, it));
    if let Some(module) = all.iter().find(|it| !known.contains(it)) {
        let reason = format!(
            "importing {} would now load `{module}`, which it didn't need",
            before.path(entry)
        );
        add_risk(
            before,
            &mut proposal.evidence,
            Risk::new(moved.file, moved.items[0].span, "loaded_earlier", reason),
        );
    }
    Ok(())
}

fn outside_modules(program: &Program, root: FileId) -> Vec<String> {
    let of_file = |file| {
        let top = program.top_level(file);
        let loaded = top.entries.iter().filter(|it| {
            loads::is_loaded(program, file, it) && loads::loaded_by(program, file, it).is_empty()
        });
        loaded
            .map(|it| it.link.specifier.to_string())
            .collect::<Vec<_>>()
    };
    loads::closure(program, &[root], None)
        .into_iter()
        .flat_map(of_file)
        .collect()
}

/// On the edited tree: no new cycle is entered before it is ready. An edited file that loads other
/// effects, or the same in another order, is an unknown.
fn require_same_loading(
    before: &Program,
    after: &Program,
    proposal: &mut Proposal,
) -> Result<(), Refusal> {
    let sources = after.sources;
    let paths = |program: &Program, files: Vec<FileId>| {
        files
            .into_iter()
            .map(|it| program.path(it).to_owned())
            .collect::<Vec<_>>()
    };
    let edited = || {
        proposal.files.iter().filter_map(|it| {
            Some((
                before.sources.find(&it.path),
                sources.find(it.destination.as_ref()?)?,
            ))
        })
    };
    for (old, new) in edited() {
        let known = old.map_or(Vec::new(), |it| {
            paths(before, loads::direct(before, it).0.clone())
        });
        for &loaded in loads::direct(after, new)
            .0
            .iter()
            .filter(|&&it| !known.iter().any(|known| known == after.path(it)))
        {
            require_safe_edge(after, new, loaded)?;
        }
    }
    for (old, new) in edited().filter_map(|(old, new)| Some((old?, new))) {
        let acting = |program: &Program, file| {
            let unit = loads::unit_files(program, &PlannedFile::of(program, file));
            let mut all = loads::acting(program, &unit, None);
            all.retain(|it| !unit.contains(it));
            let mut all = paths(program, all);
            if program.top_level(file).loading == Loading::Acyclic {
                all.sort();
            }
            all
        };
        let (were, are) = (acting(before, old), acting(after, new));
        let differing = are.iter().zip(&were).find(|(a, b)| a != b).map(|it| it.0);
        let changed = are
            .iter()
            .find(|it| !were.contains(it))
            .or(differing)
            .or(were.get(are.len()));
        if let Some(path) = changed {
            let reason = format!(
                "{} would load {path} at another time or not at all, and code may rely on when this runs",
                before.path(old)
            );
            let spot = before
                .sources
                .find(path)
                .and_then(|it| effects::of_file(before, it));
            let (file, offset) = spot.unwrap_or((old, 0));
            add_risk(
                before,
                &mut proposal.evidence,
                Risk::new(file, Span::at(offset), loads::LOAD_EFFECT, reason),
            );
        }
    }
    Ok(())
}

fn require_safe_edge(after: &Program, from: FileId, to: FileId) -> Result<(), Refusal> {
    let unit = loads::unit_files(after, &PlannedFile::of(after, from));
    let leads_back = |file| {
        loads::closure(after, &[file], None)
            .iter()
            .any(|it| unit.contains(it))
    };
    if !leads_back(to) {
        return Ok(());
    }
    let mut reason = format!(
        "{} and {} would import each other",
        after.path(from),
        after.path(to)
    );
    if after.top_level(from).loading == Loading::Live {
        // A cycle does no harm if nothing in it is used until all of it has loaded.
        let cycle: Vec<_> = loads::closure(after, &[to], None)
            .into_iter()
            .filter(|&it| leads_back(it))
            .collect();
        let early = cycle.iter().find_map(|&file| {
            let reads =
                effects::of_items(after, file, &after.top_level(file).items, &|_| true).reads;
            reads
                .into_iter()
                .find(|(decl, _)| decl.file != file && cycle.contains(&decl.file))
                .map(|it| (file, it.0))
        });
        let Some((file, decl)) = early else {
            return Ok(());
        };
        reason = format!(
            "{reason}, and {} needs `{}` as it loads",
            after.path(file),
            after.decl(decl).name
        );
    }
    Err(Refusal::new(
        Status::Blocked,
        reason,
        "First move what the declaration needs from its old file.",
    ))
}
