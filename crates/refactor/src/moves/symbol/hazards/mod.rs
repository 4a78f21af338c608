//! The ways in which moving a declaration changes behaviour though every name keeps its meaning.

mod state;

use recut_index::facts::{Kind, TextKind};
use recut_index::linking::{Item, Loading, MutationKind, PlannedFile};
use recut_index::{DeclRef, FileId, Program};
use recut_model::{Evidence, Refusal, Span, Status};

use super::Selection;
use crate::moves::doubt;
use crate::wiring::effects::{self, Spot};
use crate::wiring::namesakes::NewName;
use crate::wiring::{loads, names, subclasses};
pub use state::require_same_state;
use state::shared_names;

pub fn blocked(
    program: &Program,
    reason: String,
    next: &str,
    (file, offset): Spot,
    note: &str,
) -> Refusal {
    Refusal::new(Status::Blocked, reason, next).at(program.place(file, offset, note))
}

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
        return Err(blocked(program, reason, NEXT, spot, "the effect"));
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
            return Err(blocked(program, reason, NEXT, spot, "the change"));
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
            Err(blocked(
                program,
                reason,
                "Make that change part of the declaration, then try again.",
                spot,
                "the change",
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
            Err(blocked(
                program,
                reason,
                "Reorder that file, then try again.",
                (file, own.span.start),
                "the later declaration",
            ))
        }
        None => Ok(position),
    }
}

/// A class in another file is loaded at another time, or not at all.
pub(crate) fn report_subclass_listings(moved: &Selection, class: DeclRef, evidence: &mut Evidence) {
    let (program, own) = (moved.program, moved.program.decl(class));
    if moved.is_whole_file {
        return;
    }
    for at in subclasses::listings(program, class) {
        let reason = format!("`{}` is listed here only once its file is loaded", own.name);
        doubt(program, evidence, at, "enumerated", reason);
    }
}

/// Whether a hit that a rename would doubt may depend on the module, rather than only on the name.
pub(crate) fn is_about_place(
    moved: &Selection,
    file: FileId,
    span: Span,
    kind: &str,
    names_module: bool,
) -> bool {
    let is_code = moved
        .program
        .facts(file)
        .text_at(span.start)
        .is_some_and(|it| it.kind == TextKind::Code);
    match kind {
        _ if moved.covers(file, span) => false,
        "unreadable_file" | "computed_name" | "enumerated" | "linked_file" => true,
        _ if !moved.program.sources.in_repository(file) => true,
        "untyped_receiver"
            if names_module && imports_by_value(moved.program.sources.text(file)) =>
        {
            true
        }
        // A value of unknown type may be the old module where the file has that as a value.
        "untyped_receiver" if moved.program.sources.language(file).is_some() => {
            let is_whole = |it: &recut_index::linking::Entry| {
                it.link.is_module()
                    && moved
                        .linker
                        .target(moved.program, file, &it.link)
                        .files()
                        .contains(&moved.file)
            };
            let language = moved.program.language(file);
            let module = language.module_word(moved.program.path(moved.file));
            let is_lazy = moved
                .program
                .facts(file)
                .imports
                .iter()
                .any(|it| it.lazy && it.specifier.contains(&module));
            is_lazy
                || moved.program.top_level(file).entries.iter().any(is_whole)
                || moved.program.file(file).text.contains("import_module")
        }
        _ if file == moved.file => is_code || kind == "unknown_syntax",
        _ => names_module,
    }
}

/// A test that replaces one of the old module's names by a string no longer reaches the moved code.
pub(crate) fn report_patches(moved: &Selection, module: &str, evidence: &mut Evidence) {
    let (program, shared) = (moved.program, shared_names(moved));
    for &file in program
        .files_with(program.language(moved.file), module)
        .iter()
    {
        let source = program.file(file);
        for text in &source.facts.texts {
            let written = text.span.of(&source.text);
            let shows = |&decl: &DeclRef| {
                written
                    .replace('\\', "")
                    .contains(&format!("{module}.{}", program.decl(decl).name))
            };
            if text.kind != TextKind::Comment
                && written.contains('<')
                && !written.contains('\n')
                && moved.decls.iter().any(shows)
            {
                let reason =
                    "this shows the declaration by its module's name, which changes".to_owned();
                doubt(program, evidence, (file, text.span), "string", reason);
            }
        }
    }
    let patches = crate::wiring::patches::patches(program, moved.file);
    for (at, name) in patches.into_iter().filter(|(_, it)| shared.contains(it)) {
        let reason = format!(
            "this may replace `{name}` in the old module, where the moved code no longer looks"
        );
        doubt(program, evidence, at, "string", reason);
    }
}

/// Whether the text loads a module whose path isn't written in the call.
fn imports_by_value(text: &str) -> bool {
    let mut calls = ["import(", "require("]
        .into_iter()
        .flat_map(|it| text.split(it).skip(1));
    calls.any(|rest| !rest.trim_start().starts_with(['"', '\'']))
}
