//! Makes two or more copies one function. Literals that differ become its parameters.
//!
//! ```text
//! total = sum(a) * 2                total = scaled(a, 2)
//! …                           =>    …
//! load = sum(b) * 3                 load = scaled(b, 3)
//! ```

mod functions;
mod matching;
mod naming;
mod surroundings;
mod titles;

use recut_index::Program;
use recut_index::facts::Name;
use recut_index::syntax::{Node, Varying};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::extract::{Selection, extract, span_of, without_comments};
use crate::flow::Unit;
use crate::wiring::loads;
use crate::{Lines, Promise};
use functions::Function;
use matching::Stretch;

const OPERATION: &str = "deduplicate";

pub fn deduplicate<'a>(
    program: &'a Program<'a>,
    locations: &[Lines],
    name: Option<&str>,
) -> Result<(Proposal, Promise), Refusal> {
    let invalid = |reason: &str| {
        Refusal::new(
            Status::InvalidArgs,
            reason,
            "Give each copy once, as FILE:FIRST-LAST.",
        )
    };
    if locations.len() < 2 {
        return Err(invalid("it takes at least two copies"));
    }
    let open = |lines: &Lines| Unit::open(program, program.readable_file(&lines.file)?, OPERATION);
    let units: Vec<_> = locations.iter().map(open).collect::<Result<_, _>>()?;
    let mut spans: Vec<_> = units
        .iter()
        .zip(locations)
        .map(|(unit, lines)| span_of(unit, lines))
        .collect::<Result<_, _>>()?;
    for (index, (unit, span)) in units.iter().zip(&spans).enumerate() {
        let overlaps = |(other, at): (&Unit, &Span)| {
            other.file == unit.file && at.start < span.end && span.start < at.end
        };
        if units.iter().zip(&spans).take(index).any(overlaps) {
            return Err(invalid("two of the ranges overlap"));
        }
        if program.language(unit.file).id() != program.language(units[0].file).id() {
            return Err(invalid("the copies are in different languages"));
        }
    }
    let checking = units
        .iter()
        .map(|unit| unit.semantics.checking)
        .max()
        .unwrap_or_default();
    let summary = |name: &str| format!("merge {} copies into {name}", locations.len());
    let whole: Option<Vec<_>> = units
        .iter()
        .zip(&spans)
        .map(|(unit, &span)| Function::at(unit, span))
        .collect();
    if let Some(whole) = &whole {
        if let Some(merged) = functions::merge(program, whole) {
            let (changes, kept) = merged?;
            return changes.finish_checked(OPERATION, summary(&kept), checking);
        }
        spans = whole.iter().map(Function::inside).collect();
    }
    let attempt = |home: usize| {
        let order = std::iter::once(home).chain((0..units.len()).filter(|&other| other != home));
        let selections: Vec<_> = order
            .map(|index| Selection::of(&units[index], spans[index]))
            .collect::<Result<_, _>>()?;
        let name = name.map_or_else(|| titles::for_function(&selections), Name::from);
        extract(program, &selections, varying(&selections)?, &name)?.finish_checked(
            OPERATION,
            summary(&name),
            checking,
        )
    };
    let homes = homes(&units);
    let mut others = homes[1..].iter();
    attempt(homes[0]).or_else(|refusal| others.find_map(|&home| attempt(home).ok()).ok_or(refusal))
}

/// The positions of the copies whose files could hold the function: first, those that the most
/// others import already.
fn homes(units: &[Unit]) -> Vec<usize> {
    let is_first_in_file = |&index: &usize| {
        units[..index]
            .iter()
            .all(|other| other.file != units[index].file)
    };
    let mut all: Vec<_> = (0..units.len()).filter(is_first_in_file).collect();
    let imports = |user: &Unit, home: usize| {
        loads::direct(user.program, user.file)
            .0
            .contains(&units[home].file)
    };
    all.sort_by_key(|&home| {
        std::cmp::Reverse(units.iter().filter(|user| imports(user, home)).count())
    });
    all
}

/// The literals that differ. Places that hold the same literal in every copy share a parameter.
fn varying<'a>(selections: &[Selection<'a>]) -> Result<Vec<Varying<'a>>, Refusal> {
    let stretch = |selection: &Selection<'a>| Stretch {
        unit: selection.unit,
        span: without_comments(selection.unit, selection.span),
        nodes: selection.statements,
        own_name: None,
    };
    let first = &selections[0];
    let pairs = selections
        .iter()
        .map(|other| matching::literals(&stretch(first), &stretch(other)));
    let pairs: Vec<_> = pairs.collect::<Result<_, _>>()?;
    let texts = |values: &[&Node]| {
        selections
            .iter()
            .zip(values)
            .map(|(one, node)| one.unit.text(node.span))
            .collect::<Vec<_>>()
    };
    let mut all: Vec<Varying> = Vec::new();
    for index in 0..pairs[0].len() {
        let values: Vec<_> = pairs
            .iter()
            .filter_map(|pairs| Some(pairs.get(index)?.1))
            .collect();
        let written = texts(&values);
        if written.iter().all(|text| *text == written[0]) {
            continue;
        }
        if let Some(same) = all.iter_mut().find(|known| texts(&known.values) == written) {
            same.places.push(values[0].span);
            continue;
        }
        let taken: Vec<_> = all.iter().map(|known| known.name.clone()).collect();
        let name = naming::unused(
            first.unit,
            first.span,
            &naming::for_literal(first.unit, values[0]),
            &taken,
        );
        all.push(Varying {
            name,
            places: vec![values[0].span],
            values,
        });
    }
    Ok(all)
}
