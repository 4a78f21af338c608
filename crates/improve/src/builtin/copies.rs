//! Ways to merge some copies: all of them or those of one file, whole or less a statement or two.

use std::cmp::Reverse;

use recut_detect::Location;
use recut_index::Program;
use recut_refactor::{Lines, Refactoring};

use super::passage::{Passage, Text, distinct};
use super::taste::NAMELESS;
use super::{Idea, naming};
use crate::builtin::spelling;

/// A clone often begins or ends with a line that only happens to match.
const MOST_TRIMMED: usize = 2;

pub fn ideas(program: &Program, locations: &[Location]) -> Result<Vec<Idea>, String> {
    let files = distinct(locations.iter().map(|it| it.file.as_str()));
    let texts: Vec<_> =
        (files.iter().map(|it| Text::open(program, it))).collect::<Result<_, _>>()?;
    let mut sets = vec![Vec::from_iter(locations)];
    if files.len() > 1 {
        let of_file = |file: &&str| Vec::from_iter(locations.iter().filter(|it| it.file == *file));
        sets.extend(files.iter().map(of_file).filter(|it| it.len() > 1));
    }
    let mut all = sets.iter().map(|set| of_set(&texts, set));
    let first = all.next().ok_or("it has no copies")?;
    let others: Vec<_> = all.flatten().flatten().collect();
    match first {
        Err(why) if others.is_empty() => Err(why),
        first => Ok(first.into_iter().flatten().chain(others).collect()),
    }
}

fn of_set(texts: &[Text], locations: &[&Location]) -> Result<Vec<Idea>, String> {
    let passage = |at: &&Location| {
        let text = texts.iter().find(|it| it.program.path(it.id) == at.file)?;
        text.passage((at.start_line, at.end_line))
    };
    let passages: Option<Vec<_>> = locations.iter().map(passage).collect();
    let passages = passages.ok_or("the copies aren't whole statements")?;
    if let Some(why) = passages.iter().find_map(|it| it.objection()) {
        return Err(why);
    }
    let function = |(passage, at): (&Passage, &&Location)| {
        let (name, extent) = passage.text.function_around(passage.span())?;
        (passage.text.lines(extent).0 >= at.start_line).then(|| name.to_owned())
    };
    if let Some(names) = passages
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
            name: spelling::spelled(&passages, &naming::for_copies(&passages)).map(|it| it.0),
        };
        let title = format!("Merge {} copies of {}", names.len(), names[0]);
        return Ok(vec![Idea {
            title,
            steps: vec![step],
        }]);
    }
    let trims =
        (0..=MOST_TRIMMED).flat_map(|head| (0..=MOST_TRIMMED).map(move |tail| (head, tail)));
    let mut ranked: Vec<_> = trims.filter_map(|it| trimmed(&passages, it)).collect();
    ranked.sort_by_key(|(worth, _)| Reverse(*worth));
    match ranked.is_empty() {
        true if passages[0].jumps_out() => {
            Err("the copies jump out, so each call would need a branch of its own".into())
        }
        true => Err(NAMELESS.to_owned()),
        false => Ok(ranked.into_iter().map(|(_, idea)| idea).collect()),
    }
}

fn trimmed<'a>(passages: &[Passage<'a>], (head, tail): (usize, usize)) -> Option<(i64, Idea)> {
    let cut = |it: &Passage<'a>| {
        let statements = it
            .statements
            .get(head..it.statements.len().checked_sub(tail)?)?;
        let passage = Passage { statements, ..*it };
        let stands = !statements.is_empty() && (!passage.jumps_out() || passage.fills_function());
        (stands && passage.code_lines() * 2 > it.code_lines()).then_some(passage)
    };
    let passages: Vec<_> = passages.iter().map(cut).collect::<Option<_>>()?;
    let (name, fit) = spelling::spelled(&passages, &naming::for_copies(&passages))?;
    let worth =
        i64::from(passages[0].code_lines() + 10 * fit) - 2 * passages[0].inputs().len() as i64;
    let title = format!("Merge {} copies into {name}", passages.len());
    let step = Refactoring::Deduplicate {
        locations: passages.iter().map(Passage::lines).collect(),
        name: Some(name),
    };
    Some((
        worth,
        Idea {
            title,
            steps: vec![step],
        },
    ))
}
