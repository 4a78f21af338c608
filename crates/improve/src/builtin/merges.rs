//! Ways to merge some copies: all of them or those of one file, whole or less a statement or two.

use std::cmp::Reverse;

use recut_detect::Location;
use recut_index::Program;
use recut_index::syntax::{Fragment, Tree};
use recut_refactor::{Lines, Refactoring, fragment, naming};

use super::Alternative;
use super::readability::NAMELESS;
use super::statements::{self, function_around, jumps_out, lines_of, size, span_of};

/// A clone often begins or ends with a line that only happens to match.
const MOST_TRIMMED: usize = 2;

pub fn alternatives(program: &Program, locations: &[Location]) -> Result<Vec<Alternative>, String> {
    let mut files: Vec<_> = locations.iter().map(|it| it.file.as_str()).collect();
    files.sort_unstable();
    files.dedup();
    let trees: Vec<_> =
        (files.iter().map(|it| statements::open(program, it))).collect::<Result<_, _>>()?;
    let mut sets = vec![Vec::from_iter(locations)];
    if files.len() > 1 {
        let of_file = |file: &&str| Vec::from_iter(locations.iter().filter(|it| it.file == *file));
        sets.extend(files.iter().map(of_file).filter(|it| it.len() > 1));
    }
    let mut all = sets.iter().map(|set| of_set(&trees, set));
    let first = all.next().ok_or("it has no copies")?;
    let others: Vec<_> = all.flatten().flatten().collect();
    match first {
        Err(why) if others.is_empty() => Err(why),
        first => Ok(first.into_iter().flatten().chain(others).collect()),
    }
}

fn of_set<'a>(trees: &'a [Tree<'a>], locations: &[&Location]) -> Result<Vec<Alternative>, String> {
    let copy = |at: &&Location| {
        let tree = trees
            .iter()
            .find(|it| it.program.path(it.file) == at.file)?;
        statements::within(tree, (at.start_line, at.end_line))
    };
    let copies: Option<Vec<_>> = locations.iter().map(copy).collect();
    let copies = copies.ok_or("the copies aren't whole statements")?;
    if let Some(why) = copies.iter().find_map(statements::reason_to_stay) {
        return Err(why);
    }
    let function = |(copy, at): (&Fragment<'a>, &&Location)| {
        let function = function_around(copy.tree, copy.span)?;
        (lines_of(copy.tree, function.extent).0 >= at.start_line).then_some(&function.name)
    };
    if let Some(names) = copies
        .iter()
        .zip(locations)
        .map(function)
        .collect::<Option<Vec<_>>>()
    {
        let lines = |at: &&Location| Lines {
            file: at.file.clone(),
            start_line: at.start_line,
            end_line: at.end_line,
        };
        let step = Refactoring::Deduplicate {
            locations: locations.iter().map(lines).collect(),
            name: naming::suggest(&copies).map(|it| it.0),
        };
        let title = format!("Merge {} copies of {}", names.len(), names[0]);
        return Ok(vec![Alternative {
            title,
            steps: vec![step],
        }]);
    }
    let trims =
        (0..=MOST_TRIMMED).flat_map(|head| (0..=MOST_TRIMMED).map(move |tail| (head, tail)));
    let mut ranked: Vec<_> = trims.filter_map(|it| trimmed(&copies, it)).collect();
    ranked.sort_by_key(|(worth, _)| Reverse(*worth));
    match ranked.is_empty() {
        true if jumps_out(&copies[0]) => {
            Err("the copies jump out, so each call would need a branch of its own".into())
        }
        true => Err(NAMELESS.to_owned()),
        false => Ok(ranked
            .into_iter()
            .map(|(_, alternative)| alternative)
            .collect()),
    }
}

fn trimmed<'a>(
    copies: &[Fragment<'a>],
    (head, tail): (usize, usize),
) -> Option<(i64, Alternative)> {
    let cut = |it: &Fragment<'a>| {
        let kept = it
            .statements
            .get(head..it.statements.len().checked_sub(tail)?)?;
        kept.first()?;
        let rest = fragment(it.tree, span_of(kept))?;
        let stands = !jumps_out(&rest) || naming::filled_function(&rest).is_some();
        (stands && size(&rest) * 2 > size(it)).then_some(rest)
    };
    let copies: Vec<_> = copies.iter().map(cut).collect::<Option<_>>()?;
    let (name, fit) = naming::suggest(&copies)?;
    let worth =
        i64::from(size(&copies[0]) + 10 * fit as u32) - 2 * naming::inputs(&copies[0]).len() as i64;
    let title = format!("Merge {} copies into {name}", copies.len());
    let steps = vec![Refactoring::Deduplicate {
        locations: copies.iter().map(statements::selection).collect(),
        name: Some(name),
    }];
    Some((worth, Alternative { title, steps }))
}
