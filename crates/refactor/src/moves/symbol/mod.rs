//! Moves a top-level declaration to another file, with its comments and what it imports.
//!
//! ```text
//! # misc.py                        # misc.py
//! import re                        from .text import squeeze
//! def squeeze(s): re.sub(…)   ->   def banner(s): squeeze(s)
//! def banner(s): squeeze(s)        # text.py
//!                                  import re
//!                                  def squeeze(s): re.sub(…)
//! ```
//!
//! The code means what it meant because every name in it, and every use of it, gets an import that the
//! recheck follows. What is left is time and state, as the declaration is now made when another file
//! loads: [`hazards`] refuses one that acts, or that shares a variable which is reassigned, and
//! [`loading`] a cycle that could be entered too early.

mod hazards;
mod loading;
mod module;
mod selection;
mod unknowns;
mod users;

use recut_index::linking::{Loading, PlannedFile};
use recut_index::{Code, DeclRef, FileId, Found, Program, code};
use recut_model::{Proposal, Refusal, Span, Status};

use super::{absorb, census, normalised};
use crate::wiring::{Moving, linker_of, names};
use crate::{Changes, Promise, Wiring};
use selection::Selection;

pub(super) use module::require_free_module_name;

pub fn move_symbol(
    program: &Program,
    symbol: &str,
    to_file: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let located = locate(program, symbol)?;
    let ends = names::ends(program, &Found::of([located]));
    let decl = if ends.contains(&located) {
        located
    } else {
        ends.first().copied().unwrap_or(located)
    };
    let home = destination(program, decl.file, to_file)?;
    let moved = Selection::around(program, decl, home)?;
    let own = program.decl(decl);
    let summary = format!("move {} {} to {}", own.kind.word(), own.name, moved.to.path);
    carry_out(&moved, "move_symbol", summary)
}

/// Namesakes at the top of one file move together, and nothing else of that name can move.
fn locate(program: &Program, symbol: &str) -> Result<DeclRef, Refusal> {
    let mut all = program.symbols_named(symbol)?;
    all.retain(|&it| names::is_top_level(program, it));
    match all.first() {
        Some(&first) if all.iter().all(|it| it.file == first.file) => Ok(first),
        _ => program.locate(symbol),
    }
}

/// Moves a file out of its unit, which is to move all that it declares.
pub(super) fn move_all(
    program: &Program,
    file: FileId,
    to: &str,
    summary: String,
) -> Result<(Proposal, Promise), Refusal> {
    let moved = Selection::of_file(program, file, destination(program, file, to)?)?;
    carry_out(&moved, "move_file", summary)
}

fn destination(program: &Program, from: FileId, given: &str) -> Result<PlannedFile, Refusal> {
    linker_of(program, from)?;
    let (path, language) = (normalised(program, given)?, program.language(from));
    let file = program.sources.find(&path);
    if file == Some(from) {
        return Err(Refusal::new(
            Status::NoChange,
            format!("it is in {path} already"),
            "Name another file.",
        ));
    }
    if !file.map_or(language.claims(&path), |it| {
        program.sources.is_in(it, language)
    }) {
        let reason = format!("{given} isn't a {} file", language.id());
        return Err(Refusal::new(
            Status::InvalidArgs,
            reason,
            "Name a file in the symbol's language, with its extension.",
        ));
    }
    file.map(|_| program.readable_file(&path)).transpose()?;
    let home = PlannedFile {
        path,
        file,
        like: from,
    };
    linker_of(program, from)?
        .receive(program, &home)
        .map(|_| home)
}

fn carry_out(
    moved: &Selection,
    operation: &str,
    summary: String,
) -> Result<(Proposal, Promise), Refusal> {
    let (program, to) = (moved.program, &moved.to);
    let mut changes = Changes::new(program);
    let moving = Moving {
        file: moved.file,
        spans: moved.spans.clone(),
        to: to.clone(),
        is_mutual: moved.is_mutual(),
    };
    let mut wiring = Wiring::for_move(program, moving);
    let relinking = moved.linker.receive(program, to)?;
    if moved.is_whole_file {
        changes.create(&to.path, moved.opening_comments());
    }
    absorb(relinking, &mut wiring, &mut changes);
    hazards::require_free_names(moved)?;
    if to.file.is_none() {
        require_free_module_name(program, moved.file, &to.path, &|it| moved.holds(it))?;
    }
    hazards::require_same_state(moved)?;
    let position = hazards::position(moved)?;
    users::redirect(moved, &mut wiring, &mut changes)?;
    let mut respellings = Vec::new();
    for &span in &moved.spans {
        respellings.extend(wiring.carry_into(moved.file, span, to)?);
    }
    let mut parts = Vec::new();
    for &span in &moved.spans {
        let opener = moved
            .items
            .iter()
            .find(|it| span.covers(it.span) && !it.opener.is_empty() && !moved.is_whole_file);
        respellings.extend(opener.map(|it| (Span::at(it.span.start), it.opener.into())));
        respellings.extend(wiring.take_exposed(moved.file, span));
        parts.push(code!(Code::copied(program, moved.file, span, &respellings)));
        wiring.delete(moved.file, span);
    }
    wiring.place(
        to,
        position,
        Code::join(parts, moved.linker.conventions().gap),
    );
    if moved.is_whole_file {
        wiring.abandon(moved.file);
    }
    wiring.finish(&mut changes);
    if moved.is_whole_file {
        changes.move_file(moved.file, None);
        let moves = [(moved.file, to.path.clone())].into();
        census::report(
            program,
            (program.path(moved.file), &to.path),
            &moves,
            &mut changes,
        );
    }
    unknowns::report(moved, &mut changes);
    module::report(moved, &mut changes);
    let (mut proposal, promise) = changes.finish(operation, summary)?;
    module::report_erased_imports(moved, &mut proposal);

    if program.top_level(moved.file).loading != Loading::Never {
        loading::check(moved, &mut proposal)?;
    }
    Ok((proposal, promise))
}
