//! What depends on the module that a declaration leaves, or on the one that it makes.

use recut_index::facts::{Flags, Space};
use recut_index::linking::{Entry, Loading, Moves, Relocation};
use recut_index::{DeclRef, FileId, Found, Program, Risk, has_word};
use recut_model::{Proposal, Refusal};

use super::Selection;
use crate::Changes;
use crate::moves::{census, overlay};
use crate::rename::add_risk;
use crate::wiring::names;

/// Refuses a new module that would take the place of a name, unless that name is for what moves.
pub fn require_free_module_name(
    program: &Program,
    like: FileId,
    to: &str,
    is_moving: &dyn Fn(DeclRef) -> bool,
) -> Result<(), Refusal> {
    let holders = program.linker(like).map(|it| it.displaced_by(program, to));
    let is_rival = |&holder: &DeclRef| {
        let ends = names::ends(program, &Found::of([holder]));
        !ends.into_iter().any(is_moving)
    };
    let Some(rival) = holders.into_iter().flatten().find(is_rival) else {
        return Ok(());
    };
    let own = program.decl(rival);
    let reason = format!(
        "loading {to} would replace `{}` in {}",
        own.name,
        program.path(rival.file)
    );
    Err(program.blocked(
        rival.file,
        own.span.start,
        reason,
        "Choose another name for the file.",
    ))
}

pub fn report(moved: &Selection, changes: &mut Changes) {
    let (program, file, to, moves) = (moved.program, moved.file, &moved.to.path, &Moves::new());
    for &span in &moved.spans {
        census::report_relative_paths(program, (file, span), to, moves, changes);
    }
    let spans = Some(&moved.spans[..]);
    census::report_risks(
        program,
        &Relocation {
            file,
            spans,
            to,
            moves,
        },
        changes,
    );
    if !moved.leaves_unit {
        return;
    }
    census::report_links(program, changes);
    for &other in program.files_naming_module(file).iter() {
        let text = program.sources.text(other);
        let is_named = |&it: &DeclRef| has_word(text, &program.decl(it).name);
        if other != file && moved.decls.iter().any(is_named) {
            census::report_unresolved_imports(program, other, program.path(file), changes);
        }
    }
    if matches!(
        program.top_level(file).loading,
        Loading::Copying | Loading::Live
    ) {
        report_lost_export(moved, changes);
    }
}

/// Whatever finds a file without importing it may look for the name there.
fn report_lost_export(moved: &Selection, changes: &mut Changes) {
    let (program, file, linker) = (moved.program, moved.file, moved.linker);
    let (path, facts) = (program.path(file), program.facts(file));
    let shares_imports = linker.conventions().shares_imports;
    // Where any top-level name is exported, a framework's file also holds ones that it ignores.
    let libraries = program.libraries(program.language(file));
    let finder = |path| {
        let mut names = moved.decls.iter().map(|&it| &program.decl(it).name);
        let by_name = names.find_map(|name| libraries.finder(path, name).filter(|it| it.1));
        let by_name = by_name
            .map(|it| it.0.to_owned())
            .filter(|_| !linker.is_taken_in(program, file, &moved.to.path));
        by_name.or_else(|| linker.finder(program, path).filter(|_| !shares_imports))
    };
    let is_lost = |&&decl: &&DeclRef| {
        let own = program.decl(decl);
        let is_used_there =
            || (facts.refs.iter()).any(|it| it.name == own.name && !moved.covers(file, it.span));
        let is_exported = match shares_imports {
            true => !own.name.starts_with('_'),
            false => own.is(Flags::EXPORTED) && own.space.contains(Space::VALUE),
        };
        is_exported
            && !linker.is_published(program, decl)
            && (finder(path).is_some() || !is_used_there())
    };
    let Some(&decl) = moved.decls.iter().find(is_lost).or(moved
        .decls
        .first()
        .filter(|_| finder(&moved.to.path).is_some()))
    else {
        return;
    };
    let (own, to) = (program.decl(decl), &moved.to.path);
    let is_flagged = (changes.evidence.uncertain_references.iter()).any(|it| it.file == path);
    let (kind, reason) = match (finder(path), finder(to)) {
        (Some(finder), _) => (
            "found_by_place",
            format!("{finder} may look for `{}` in {path}", own.name),
        ),
        (None, Some(finder)) => (
            "found_by_place",
            format!("{finder} gives a meaning to what {to} exports"),
        ),
        _ if is_flagged
            || program.importers(file).next().is_some()
            || linker.is_taken_in(program, file, to) =>
        {
            return;
        }
        _ => (
            "not_imported",
            format!(
                "nothing imports {path}, so whatever loads it may look for `{}` there",
                own.name
            ),
        ),
    };
    changes.doubt(file, own.span, kind, reason);
}

/// A name that is imported only for type checkers is missing when annotations are read at run time.
pub fn report_erased_imports(moved: &Selection, proposal: &mut Proposal) {
    let before = moved.program;
    let Some(reader) = moved.linker.annotation_reader(before, moved.file) else {
        return;
    };
    let sources = before.sources.with_overlay(&overlay(&proposal.files));
    let after = Program::new(&sources, before.answers());
    let was_erased = |entry: &Entry| {
        let mut tops = moved.to.models().map(|it| before.top_level(it));
        tops.any(|it| {
            it.entries
                .iter()
                .any(|it| it.link.is_type && it.link.local == entry.link.local)
        })
    };
    let mut ends = [before.path(moved.file), &moved.to.path].into_iter();
    let erased = ends.find_map(|path| {
        let top = after.top_level(sources.find(path)?);
        let entry = top
            .entries
            .iter()
            .find(|it| it.link.is_type && !was_erased(it))?;
        Some(format!(
            "this may read annotations at run time, when {path} would have no `{}`",
            entry.link.local
        ))
    });
    if let Some(reason) = erased {
        add_risk(
            before,
            &mut proposal.evidence,
            Risk::new(reader.0, reader.1, "annotation", reason),
        );
    }
}
