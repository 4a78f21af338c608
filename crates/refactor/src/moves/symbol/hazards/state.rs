//! State that the moved code shares with the code that stays.

use recut_index::facts::RefKind;
use recut_index::linking::{Loading, MutationKind};
use recut_model::Refusal;

use super::{blocked, require_timeless};
use crate::moves::symbol::Selection;
use crate::wiring::names;

pub fn require_same_state(moved: &Selection) -> Result<(), Refusal> {
    let loading = moved.program.top_level(moved.file).loading;
    if matches!(loading, Loading::Copying | Loading::Live) {
        require_no_split_variable(moved, loading)?;
        require_no_outside_assignment(moved, loading)?;
    }
    match loading {
        Loading::Never => Ok(()),
        _ => require_timeless(moved),
    }
}

/// An import can't be assigned, and in some languages it doesn't see later assignments.
fn require_no_split_variable(moved: &Selection, loading: Loading) -> Result<(), Refusal> {
    let (program, file, top) = (
        moved.program,
        moved.file,
        moved.program.top_level(moved.file),
    );
    let facts = program.facts(file);
    for mutation in top
        .mutations
        .iter()
        .filter(|it| it.kind == MutationKind::Rebinds)
    {
        let (is_inside, name) = (
            moved.covers(file, mutation.root),
            mutation.root.of(&program.file(file).text),
        );
        let found = names::at(program, file, mutation.root);
        let mut variables = found
            .decls
            .iter()
            .map(|it| it.0)
            .filter(|&it| names::is_top_level(program, it))
            .peekable();
        let is_variable = variables.peek().is_some();
        let is_read_across = || {
            let mut reads = facts
                .refs
                .iter()
                .filter(|it| it.name == name && it.kind == RefKind::Name);
            reads.any(|it| {
                moved.covers(file, it.span) != is_inside
                    && names::at(program, file, it.span)
                        .decls
                        .iter()
                        .any(|it| found.decls.contains(it))
            })
        };
        let is_copied = is_variable
            && loading == Loading::Copying
            && top.is_deferred(mutation.root)
            && top
                .item_at(mutation.root)
                .is_some_and(|it| !it.names.is_empty() || found.decls.len() > 1)
            && is_read_across();
        if is_copied || variables.any(|it| moved.holds(it) != is_inside) {
            let reason = format!(
                "the module variable `{name}` is reassigned, and the two files couldn't share it"
            );
            return Err(blocked(
                program,
                reason,
                "Put the variable in an object or behind functions, then try again.",
                (file, mutation.root.start),
                "the assignment",
            ));
        }
    }
    Ok(())
}

/// `module.name = …` elsewhere would no longer reach the code that reads the name.
fn require_no_outside_assignment(moved: &Selection, loading: Loading) -> Result<(), Refusal> {
    let (program, language) = (moved.program, moved.program.language(moved.file));
    let shared = shared_names(moved);
    let module = language.module_word(program.path(moved.file));
    for &file in program
        .files_with(language, &module)
        .iter()
        .filter(|_| loading == Loading::Copying)
    {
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
                return Err(blocked(
                    program,
                    reason,
                    "Make the move by hand, with that assignment.",
                    (file, member.start),
                    "the assignment",
                ));
            }
        }
    }
    Ok(())
}

/// The names of the old file's top level that the moving code declares or uses.
pub(super) fn shared_names<'a>(moved: &Selection<'a>) -> Vec<&'a str> {
    let program = moved.program;
    let found = moved
        .references()
        .into_iter()
        .flat_map(|it| program.find(it).decls)
        .map(|it| it.0);
    let own = found
        .chain(moved.decls.iter().copied())
        .filter(|&it| it.file == moved.file && names::is_top_level(program, it));
    let mut all: Vec<_> = own.map(|it| program.decl(it).name.as_str()).collect();
    all.sort();
    all.dedup();
    all
}
