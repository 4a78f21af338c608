//! Whether two versions of a file do the same thing on their face. This is what `CONSERVED` rests
//! on, so each allowance here is one that holds whatever the rest of the program does.

mod imports;
mod placement;
mod references;

use std::collections::BTreeSet;

use recut_index::Program;
use recut_index::shape::{Class, Shape};

use crate::replay::Replay;

use crate::test_code::{self, test_name};
use crate::tree::View;
use imports::Imports;
pub use placement::is_defined_in_time;

/// Why two versions differ.
pub enum Mismatch {
    Code,
    /// Their imports don't do the same.
    Imports {
        offset: u32,
        why: String,
    },
}

/// A version of a file, less what is compared apart or not at all.
pub struct Prepared<'a> {
    pub view: &'a View<'a>,
    pub shape: Shape,
    imports: Imports<'a>,
    /// The tests that only this version has.
    pub added_tests: usize,
}

/// The paths that differ in more than their form, and aren't documentation or new tests.
pub fn unequal_paths<'a>(
    replay: &Replay,
    before: &'a Program<'a>,
    after: &'a Program<'a>,
) -> Vec<String> {
    let mut paths = replay.old.differing(&replay.new);
    paths.retain(
        |path| match (replay.old.view(before, path), replay.new.view(after, path)) {
            (Some(old), Some(new)) => {
                let (old, new) = prepare(&old, &new, &replay.fresh);
                compare(&old, &new, replay).is_err()
            }
            (None, Some(new)) if replay.old.text(path).is_none() => !test_code::is_only_tests(&new),
            _ => !crate::documents::is_prose(path, after),
        },
    );
    paths
}

pub fn prepare<'a>(
    old: &'a View<'a>,
    new: &'a View<'a>,
    fresh: &BTreeSet<String>,
) -> (Prepared<'a>, Prepared<'a>) {
    let known: BTreeSet<_> = old
        .shape
        .all()
        .filter_map(|it| test_name(it, old.path()))
        .collect();
    let one = |view: &'a View<'a>| {
        let (imports, code) = Imports::split(view);
        let (mut added_tests, docstrings) = (
            0,
            (view.kinds().unread_docs)(view.program, view.file, &view.shape),
        );
        let shape = rewrite(&code, &mut |it| match test_name(it, view.path()) {
            Some(name) if !known.contains(&name) && test_code::disturbs_none(it) => {
                added_tests += 1;
                Rewritten::Dropped
            }
            _ if it.class == Class::Doc && docstrings.contains(&it.span) => Rewritten::Dropped,
            _ if fresh.contains(it.name.as_str()) => {
                Rewritten::As(without_docs_and_types(view, it))
            }
            _ => Rewritten::Entered,
        });
        Prepared {
            view,
            shape,
            imports,
            added_tests,
        }
    };
    (one(old), one(new))
}

pub fn compare(old: &Prepared, new: &Prepared, replay: &Replay) -> Result<(), Mismatch> {
    let moves = replay.steps.iter().filter(|it| it.step.is_move());
    let mut edited = moves.flat_map(|it| &it.proposal.files);
    let tolerance = placement::Tolerance {
        view: new.view,
        fresh: &replay.fresh,
        may_widen: edited.any(|it| it.destination.as_deref() == Some(new.view.path())),
    };
    let are_identical = old
        .imports
        .require_same(&new.imports, new.added_tests > 0)?;
    let agree = |one: &Shape, other: &Shape| tolerance.agree(one, other);
    if are_identical && agree(&old.shape, &new.shape) {
        return Ok(());
    }
    let resolved = |it: &Prepared| references::resolved(it.view, &it.shape);
    let may_agree = references::may_agree(&old.shape, &new.shape);
    match may_agree && agree(&resolved(old), &resolved(new)) {
        true => Ok(()),
        false => Err(Mismatch::Code),
    }
}

enum Rewritten {
    Entered,
    Dropped,
    As(Shape),
}

/// `shape` with each part as `rule` has it, from the outside in.
fn rewrite(shape: &Shape, rule: &mut impl FnMut(&Shape) -> Rewritten) -> Shape {
    let children = shape.children.iter().filter_map(|child| match rule(child) {
        Rewritten::Dropped => None,
        Rewritten::As(other) => Some(other),
        Rewritten::Entered if child.is_token() => Some(child.clone()),
        Rewritten::Entered => Some(rewrite(child, rule)),
    });
    shape.with_children(children.collect())
}

/// A function that the change makes, without what each author writes differently and no caller
/// can notice: its docstring, and the types in its head.
fn without_docs_and_types(view: &View, function: &Shape) -> Shape {
    rewrite(function, &mut |it| match it.class {
        Class::Doc if !view.text(it.span).contains(">>>") => Rewritten::Dropped,
        Class::Annotation if placement::is_inert(view, function, it) => Rewritten::Dropped,
        Class::Keyword if it.label == "private" => Rewritten::Dropped,
        // What is nested in it is old code.
        _ if !it.name.is_empty() && it.name != function.name => Rewritten::As(it.clone()),
        _ => Rewritten::Entered,
    })
}
