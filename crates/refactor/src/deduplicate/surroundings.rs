//! Why equal code may do different things because of where it stands, or what it calls things.

use recut_index::facts::{Flags, Kind};
use recut_index::linking::{Entry, Imported, PlannedFile};
use recut_index::{Census, Class, Consequence, DeclRef, word_offsets};
use recut_model::Span;

use super::matching::Stretch;
use crate::uses::consequences_of_any_rename;
use crate::wiring::names;

/// A place in `other`, and what ties it there.
pub fn difference(first: &Stretch, other: &Stretch) -> Option<(Span, String)> {
    let unit = other.unit;
    if let Some(word) = singleton(other) {
        return Some((word, format!("each has a `{}` of its own", unit.text(word))));
    }
    if let Some((at, what)) = unit
        .backend
        .made_per_place(unit.program, unit.file, other.span)
    {
        return Some((at, format!("each has {what} of its own")));
    }
    if first.unit.file == unit.file {
        return None;
    }
    if let Some(word) = unit.file_bound_word(other.span) {
        let why = format!("`{}` depends on the file that it is in", unit.text(word));
        return Some((word, why));
    }
    let (program, there) = (unit.program, PlannedFile::of(unit.program, first.unit.file));
    let linker = program.linker(unit.file)?;
    match linker.relocate(program, unit.file, other.span, &there) {
        Err(refusal) => Some((other.span, refusal.reason.to_string())),
        Ok(edits) => {
            let respelled = edits.first().map(|(at, _)| {
                let why = format!("`{}` leads somewhere else from each", unit.text(*at));
                (*at, why)
            });
            respelled.or_else(|| rival_import(first, other))
        }
    }
}

/// Whether the copy would do something else if its variable had another name.
pub fn name_matters(stretch: &Stretch, decl: DeclRef) -> bool {
    let (program, own) = (stretch.unit.program, stretch.unit.program.decl(decl));
    if stretch.own_name == Some(own.span) {
        return false;
    }
    let is_inside = |file, span| file == stretch.unit.file && stretch.span.covers(span);
    let is_named_thing = own.kind.is_type() || matches!(own.kind, Kind::Import | Kind::Function);
    // The shell and the programs that it runs read variables such as `IFS`.
    let is_setting =
        stretch.unit.semantics.has_dynamic_scope && !own.name.contains(char::is_lowercase);
    if (is_named_thing && is_inside(decl.file, own.span))
        || is_setting
        || is_inner_keyword(stretch, decl)
    {
        return true;
    }
    let census = Census::take(program, decl, &[]);
    let consequences = consequences_of_any_rename(program, &census);
    let is_in_doubt = |it: &Consequence| matches!(it, Consequence::Unknown { file, span, .. } if is_inside(*file, *span));
    let mut hits = census.hits.iter().filter(|it| is_inside(it.file, it.span));
    consequences.iter().any(is_in_doubt) || hits.any(|it| matches!(it.class, Class::Unknown(_)))
}

/// A parameter of a function inside the copy, which whoever gets that function may pass by name.
/// A callback that goes straight to a call is taken to be called by position.
fn is_inner_keyword(stretch: &Stretch, decl: DeclRef) -> bool {
    let (program, own) = (stretch.unit.program, stretch.unit.program.decl(decl));
    let is_inner = |owner| stretch.span.covers(program.decl(owner).extent);
    let calls = program.facts(decl.file).calls.iter();
    let mut arguments = calls
        .filter(|it| stretch.span.covers(it.span))
        .flat_map(|it| &it.args);
    own.is(Flags::NAMED)
        && program.owner(decl).is_some_and(is_inner)
        && !arguments.any(|it| it.span.covers(own.span))
}

fn singleton(stretch: &Stretch) -> Option<Span> {
    let (unit, start) = (stretch.unit, stretch.span.start);
    let text = unit.text(stretch.span);
    let mut words = unit.semantics.singleton_words.iter().flat_map(|word| {
        // Not the lifetime `'static`, nor the switch on `x.(type)`.
        let declaring = word_offsets(text, word).filter(|&at| !text[..at].ends_with(['\'', '(']));
        declaring.map(move |at| Span::new(start + at as u32, start + (at + word.len()) as u32))
    });
    words.find(|word| {
        unit.source().facts.text_at(word.start).is_none() || unit.reference_at(word.start).is_some()
    })
}

/// The imports that the code needs without naming them, such as traits, with what they import.
fn implied(stretch: &Stretch) -> Vec<(Entry, Vec<DeclRef>)> {
    let (program, file) = (stretch.unit.program, stretch.unit.file);
    let (outline, linker) = (program.top_level(file), program.linker(file));
    let entries = outline.entries.iter().filter(|entry| {
        matches!(entry.link.imported, Imported::Name(_))
            && linker.is_some_and(|it| it.implies(program, file, stretch.span, entry))
    });
    let resolved = |entry: &Entry| {
        let mut decls = names::of_entry(program, file, entry);
        decls.retain(|&it| {
            program.sources.in_repository(it.file) && program.decl(it).kind.is_type()
        });
        (entry.clone(), decls)
    };
    entries.map(resolved).collect()
}

/// An implied import in whose place the first copy's file has another.
fn rival_import(first: &Stretch, other: &Stretch) -> Option<(Span, String)> {
    let (ours, theirs) = (implied(first), implied(other));
    let is_in = |all: &[(Entry, Vec<DeclRef>)], (entry, decls): &(Entry, Vec<DeclRef>)| {
        all.iter().any(|(it, found)| match decls.is_empty() {
            true => {
                (&it.link.specifier, &it.link.imported)
                    == (&entry.link.specifier, &entry.link.imported)
            }
            false => found == decls,
        })
    };
    let (entry, _) = theirs
        .iter()
        .filter(|it| !is_in(&ours, it))
        .find(|(entry, decls)| {
            let mut own = ours.iter().filter(|it| !is_in(&theirs, it));
            own.any(|(it, found)| {
                it.link.imported == entry.link.imported || !(found.is_empty() || decls.is_empty())
            })
        })?;
    let name = entry.link.bound();
    Some((
        entry.span,
        format!("one relies on `{name}`, and the other on another import"),
    ))
}
