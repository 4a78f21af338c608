//! Makes statements a function. Liveness decides what goes in and what comes back.
//!
//! ```text
//! def steps(values):                    def steps(values):
//!     previous = 0                          previous = 0
//!     for value in values:                  for value in values:
//!         print(value - previous)   =>          previous = show_step(value, previous)
//!         previous = value
//! ```

mod selection;
mod variables;

use recut_index::facts::ScopeId;
use recut_index::syntax::{Extraction, Variable, Varying};
use recut_index::{Program, Query, ScopeRef, word_offsets};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::flow::Unit;
use crate::wiring::namesakes::NewName;
use crate::{Changes, Promise, Wiring};
pub use selection::Lines;
pub(crate) use selection::{Selection, span_of, without_comments};

pub fn extract_function<'a>(
    program: &'a Program<'a>,
    lines: &Lines,
    name: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let unit = Unit::open(
        program,
        program.readable_file(&lines.file)?,
        "extract_function",
    )?;
    let selection = Selection::of(&unit, span_of(&unit, lines)?)?;
    let changes = extract(program, &[selection], Vec::new(), name)?;
    let summary = format!(
        "extract lines {}-{} of {} as {name}",
        lines.start_line, lines.end_line, lines.file
    );
    changes.finish_checked("extract_function", summary, unit.semantics.checking)
}

/// Makes one function of the first selection, and calls it in place of each.
pub(crate) fn extract<'a, 's>(
    program: &'a Program<'a>,
    selections: &'s [Selection<'s>],
    varying: Vec<Varying<'s>>,
    name: &'s str,
) -> Result<Changes<'a>, Refusal> {
    let home = selections[0].unit;
    for selection in selections {
        require_free_name(selection.unit, name)?;
        selection.require_movable()?;
    }
    let extraction = Extraction {
        name,
        fragments: variables::fragments(selections)?,
        varying,
    };
    require_same_types(home, &extraction)?;
    let extracted = home.backend.extract(program, &extraction)?;
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    if extracted.is_top_level {
        let newcomer = newcomer(home, name, extraction.is_shared());
        newcomer.require_no_namesake(program)?;
        newcomer.report_listings(program, &mut changes.evidence);
    }
    changes.replace_unindented(home.file, Span::at(extracted.at), extracted.definition);
    for (index, mut call) in extracted.calls.into_iter().enumerate() {
        let fragment = &extraction.fragments[index];
        let spelling = wiring.reach_new(name, extracted.is_top_level, home.file, fragment.file)?;
        if fragment.file != home.file {
            wiring.doubt_patches(fragment.file, fragment.span);
            wiring.doubt_patches(home.file, extraction.fragments[0].span);
        }
        if spelling != name {
            let qualified = Extraction {
                name: &spelling,
                fragments: variables::fragments(selections)?,
                varying: extraction.varying.clone(),
            };
            call = home
                .backend
                .extract(program, &qualified)?
                .calls
                .swap_remove(index);
        }
        changes.replace(fragment.file, fragment.span, call);
        if let Some((at, kind, reason)) = home.backend.risk_of_extracting(program, fragment) {
            crate::moves::doubt(
                program,
                &mut changes.evidence,
                (fragment.file, at),
                kind,
                reason,
            );
        }
        fragment
            .variables
            .iter()
            .for_each(|variable| changes.redirect(variable.decl, None));
    }
    wiring.finish(&mut changes);
    Ok(changes)
}

pub(crate) fn require_free_name(unit: &Unit, name: &str) -> Result<(), Refusal> {
    if let Some(why) = unit.backend.reject_function_name(name) {
        return Err(Refusal::new(
            Status::InvalidNewName,
            format!("`{name}` can't name a function: {why}"),
            "Choose another name.",
        ));
    }
    let (program, facts) = (unit.program, &unit.source().facts);
    let declared = facts
        .named(name)
        .iter()
        .map(|&id| (unit.file, facts[id].span.start));
    let used = word_offsets(&unit.source().text, name)
        .filter(|&at| unit.reference_at(at as u32).is_some());
    // A name that the file doesn't write may still be one of its package's, or come in by a glob.
    let visible = program.lookup(
        ScopeRef::new(unit.file, ScopeId::FILE),
        u32::MAX,
        Query::implied(name, unit.file),
    );
    let visible = program
        .follow(&visible)
        .decls
        .into_iter()
        .map(|decl| (decl.file, program.decl(decl).span.start));
    match declared
        .chain(used.map(|at| (unit.file, at as u32)))
        .chain(visible)
        .next()
    {
        None => Ok(()),
        Some((file, at)) => {
            let refusal = Refusal::new(
                Status::Conflict,
                format!("`{name}` already means something here"),
                "Choose another name.",
            );
            Err(refusal.at(program.place(file, at, "the other use of the name")))
        }
    }
}

/// `is_shared` says that other files are to call the function.
pub(crate) fn newcomer<'n>(unit: &Unit, name: &'n str, is_shared: bool) -> NewName<'n> {
    let linker = unit.program.linker(unit.file);
    NewName {
        name,
        home: unit.file,
        is_exported: is_shared || linker.is_some_and(|it| it.conventions().shares_imports),
        is_itself: &|_| false,
    }
}

/// Equal text that works on other types isn't a copy.
fn require_same_types(home: &Unit, extraction: &Extraction) -> Result<(), Refusal> {
    let (program, first) = (home.program, &extraction.fragments[0]);
    for other in &extraction.fragments[1..] {
        for (one, two) in first
            .variables
            .iter()
            .zip(&other.variables)
            .filter(|(one, _)| one.is_input || one.is_output)
        {
            let written = |variable: &Variable| {
                let at = variable
                    .uses
                    .first()
                    .map_or(program.decl(variable.decl).span, |(span, _)| *span);
                home.backend.written_type(program, variable.decl, at)
            };
            if let Some((a, b)) = written(one)?.zip(written(two)?).filter(|(a, b)| a != b) {
                let reason = format!(
                    "they aren't copies: `{}` is of type {a}, and `{}` of type {b}",
                    one.name, two.name
                );
                return Err(program.blocked(
                    other.file,
                    other.span.start,
                    reason,
                    "Keep both, or write a generic function by hand.",
                ));
            }
        }
    }
    Ok(())
}
