//! The ways in which moving a declaration changes behaviour though every name keeps its meaning.

use recut_index::facts::Kind;
use recut_index::linking::{Item, Loading, MutationKind, PlannedFile};
use recut_index::{DeclRef, FileId, Program};
use recut_model::Refusal;

use super::Selection;
use crate::wiring::effects::{self, Spot};
use crate::wiring::namesakes::NewName;
use crate::wiring::{carry, loads, names};

pub fn require_free_names(moved: &Selection) -> Result<(), Refusal> {
    let program = moved.program;
    for &decl in &moved.decls {
        let own = program.decl(decl);
        let is_rival = |&other: &DeclRef| {
            let is_itself = names::ends(program, &recut_index::Found::of([other]))
                .iter()
                .any(|&it| moved.holds(it));
            let is_variant = !moved.leaves_unit && Some(other.file) != moved.to.file;
            !is_itself && !is_variant && program.decl(other).space.intersects(own.space)
        };
        if let Some(rival) = moved
            .linker
            .holders(program, &moved.to, &own.name)
            .into_iter()
            .find(is_rival)
        {
            let refusal = names::capture(program, &moved.to, &own.name, Some(rival));
            return Err(refusal.at(program.place(decl.file, own.span.start, "the declaration")));
        }
        if let Some(home) = moved.to.file.filter(|_| moved.leaves_unit) {
            let new_name = NewName {
                name: &own.name,
                home,
                is_exported: true,
                is_itself: &|it| moved.holds(it),
            };
            new_name.require_no_namesake(program)?;
        }
    }
    Ok(())
}

/// Refuses to part state that the moved code shares with the code that stays.
pub fn require_same_state(moved: &Selection) -> Result<(), Refusal> {
    carry::require_no_split_variable(moved.program, moved.file, &moved.spans)?;
    match moved.program.top_level(moved.file).loading {
        Loading::Never => Ok(()),
        Loading::Copying => {
            require_no_outside_assignment(moved).and_then(|()| require_timeless(moved))
        }
        Loading::Acyclic | Loading::Live => require_timeless(moved),
    }
}

/// `module.name = …` elsewhere would no longer reach the code that reads the name.
fn require_no_outside_assignment(moved: &Selection) -> Result<(), Refusal> {
    let (program, language) = (moved.program, moved.program.language(moved.file));
    let shared = names::shared(program, moved.file, &moved.spans);
    let module = language.module_word(program.path(moved.file));
    for &file in program.files_with(language, &module).iter() {
        for mutation in &program.top_level(file).mutations {
            let MutationKind::Sets(member) = mutation.kind else {
                continue;
            };
            let name = member.of(&program.file(file).text);
            let is_of_module = |&it: &_| names::is_member_of(program, it, moved.file);
            if shared.contains(&name)
                && names::within(program, file, member)
                    .iter()
                    .any(is_of_module)
            {
                let reason = format!(
                    "`{name}` is replaced from outside its module, which the moved code wouldn't see"
                );
                return Err(program.blocked(
                    file,
                    member.start,
                    reason,
                    "Make the move by hand, with that assignment.",
                ));
            }
        }
    }
    Ok(())
}

/// The declarations will be made at another time, so that time must not matter.
fn require_timeless(moved: &Selection) -> Result<(), Refusal> {
    const NEXT: &str = "Make it happen in a function that is called, then try again.";
    let (program, file, top) = (
        moved.program,
        moved.file,
        moved.program.top_level(moved.file),
    );
    let run = effects::of_items(program, file, &moved.items, &|it| moved.holds(it));
    if let Some(&spot) = run.effects.first() {
        let reason =
            "loading the declaration has effects, which would happen in another order".to_owned();
        return Err(program.blocked(spot.0, spot.1, reason, NEXT));
    }
    for &(variable, _) in run
        .reads
        .iter()
        .filter(|it| !moved.holds(it.0) && program.decl(it.0).kind == Kind::Variable)
    {
        if let Some(spot) = change_of(program, variable, moved.file) {
            let reason = format!(
                "the declaration reads `{}` as it loads, and that changes over time",
                program.decl(variable).name
            );
            return Err(program.blocked(spot.0, spot.1, reason, NEXT));
        }
    }
    let rest: Vec<&Item> = top
        .items
        .iter()
        .filter(|it| !moved.covers(file, it.span) && top.as_program != Some(it.span))
        .collect();
    let effects = |is_own: &dyn Fn(DeclRef) -> bool| {
        effects::of_items(program, file, rest.iter().copied(), is_own).effects
    };
    let known = effects(&|it| it.file == file);
    let new = effects(&|it| it.file == file && !moved.holds(it))
        .into_iter()
        .find(|it| !known.contains(it));
    match new.filter(|_| moved.leaves_unit) {
        Some(spot) => {
            let reason =
                "its file changes it after declaring it, which the new file's importers would miss"
                    .to_owned();
            Err(program.blocked(
                spot.0,
                spot.1,
                reason,
                "Make that change part of the declaration, then try again.",
            ))
        }
        None => Ok(()),
    }
}

/// A place in its unit, or in `reader`, that changes a top-level variable.
fn change_of(program: &Program, variable: DeclRef, reader: FileId) -> Option<Spot> {
    let own = program.decl(variable);
    let files = loads::unit_files(program, &PlannedFile::of(program, variable.file))
        .into_iter()
        .chain([reader]);
    files.into_iter().find_map(|file| {
        let top = program.top_level(file);
        let mutations = top
            .mutations
            .iter()
            .filter(|it| it.root != own.span && it.kind != MutationKind::Calls);
        let mut named = mutations.filter(|it| it.root.of(&program.file(file).text) == own.name);
        named
            .find(|it| names::ends(program, &names::at(program, file, it.root)).contains(&variable))
            .map(|it| (file, it.root.start))
    })
}

/// Where the code goes in an existing file: before whatever needs it as the file loads.
pub fn position(moved: &Selection) -> Result<Option<u32>, Refusal> {
    let (program, top) = (moved.program, moved.to.top_level(moved.program));
    let Some(file) = moved
        .to
        .file
        .filter(|_| matches!(top.loading, Loading::Copying | Loading::Live))
    else {
        return Ok(top.trailer);
    };
    let needs_it = |item: &&Item| {
        let reads = effects::of_items(program, file, [*item], &|_| true).reads;
        reads.iter().any(|it| moved.decls.contains(&it.0))
    };
    let first = top
        .items
        .iter()
        .find(needs_it)
        .map(|it| program.file(file).with_comments(it.span).start);
    let position = first.into_iter().chain(top.trailer).min();
    let reads = effects::of_items(program, moved.file, &moved.items, &|_| true).reads;
    let is_late = |it: &DeclRef| {
        it.file == file && position.is_some_and(|at| at <= program.decl(*it).span.start)
    };
    match reads.iter().map(|it| it.0).find(is_late) {
        Some(late) => {
            let own = program.decl(late);
            let reason = format!(
                "{} needs the declaration before it has declared `{}`, which that needs",
                moved.to.path, own.name
            );
            Err(program.blocked(
                file,
                own.span.start,
                reason,
                "Reorder that file, then try again.",
            ))
        }
        None => Ok(position),
    }
}
