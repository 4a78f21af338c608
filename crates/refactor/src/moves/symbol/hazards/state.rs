//! State that the moved code shares with the code that stays.

use recut_index::facts::RefKind;
use recut_index::linking::{How, Loading};
use recut_model::Refusal;

use super::{blocked, require_timeless};
use crate::moves::symbol::Cargo;
use crate::wiring::names;

pub fn require_same_state(cargo: &Cargo) -> Result<(), Refusal> {
    let loading = cargo.program.outline(cargo.file).loading;
    if matches!(loading, Loading::Copying | Loading::Live) {
        require_no_split_variable(cargo, loading)?;
        require_no_outside_assignment(cargo, loading)?;
    }
    match loading {
        Loading::Never => Ok(()),
        _ => require_timeless(cargo),
    }
}

/// An import can't be assigned, and in some languages it doesn't see later assignments.
fn require_no_split_variable(cargo: &Cargo, loading: Loading) -> Result<(), Refusal> {
    let (program, file, outline) = (cargo.program, cargo.file, cargo.program.outline(cargo.file));
    let facts = program.facts(file);
    for touch in outline.touches.iter().filter(|it| it.how == How::Rebinds) {
        let (is_inside, name) = (
            cargo.covers(file, touch.root),
            touch.root.of(&program.file(file).text),
        );
        let found = names::at(program, file, touch.root);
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
                cargo.covers(file, it.span) != is_inside
                    && names::at(program, file, it.span)
                        .decls
                        .iter()
                        .any(|it| found.decls.contains(it))
            })
        };
        let is_copied = is_variable
            && loading == Loading::Copying
            && outline.is_deferred(touch.root)
            && outline
                .item_at(touch.root)
                .is_some_and(|it| !it.names.is_empty() || found.decls.len() > 1)
            && is_read_across();
        if is_copied || variables.any(|it| cargo.holds(it) != is_inside) {
            let reason = format!(
                "the module variable `{name}` is reassigned, and the two files couldn't share it"
            );
            return Err(blocked(
                program,
                reason,
                "Put the variable in an object or behind functions, then try again.",
                (file, touch.root.start),
                "the assignment",
            ));
        }
    }
    Ok(())
}

/// `module.name = …` elsewhere would no longer reach the code that reads the name.
fn require_no_outside_assignment(cargo: &Cargo, loading: Loading) -> Result<(), Refusal> {
    let (program, language) = (cargo.program, cargo.program.language(cargo.file));
    let shared = shared_names(cargo);
    let module = language.module_word(program.path(cargo.file));
    for &file in program
        .files_with(language, &module)
        .iter()
        .filter(|_| loading == Loading::Copying)
    {
        for touch in &program.outline(file).touches {
            let How::Sets(member) = touch.how else {
                continue;
            };
            let name = member.of(&program.file(file).text);
            let is_of_module = |&it: &_| names::is_member_of(program, it, cargo.file);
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
pub(super) fn shared_names<'a>(cargo: &Cargo<'a>) -> Vec<&'a str> {
    let program = cargo.program;
    let found = cargo
        .references()
        .into_iter()
        .flat_map(|it| program.find(it).decls)
        .map(|it| it.0);
    let own = found
        .chain(cargo.decls.iter().copied())
        .filter(|&it| it.file == cargo.file && names::is_top_level(program, it));
    let mut all: Vec<_> = own.map(|it| program.decl(it).name.as_str()).collect();
    all.sort();
    all.dedup();
    all
}
