//! The runs of statements in an oversized function that could stand by themselves.

use recut_refactor::Refactoring;
use std::cmp::Reverse;

use recut_index::syntax::{Access, Form, Node};
use recut_index::{Program, word_offsets};

use super::passage::{Passage, Text};
use super::{Idea, naming};
use crate::builtin::spelling;
use crate::targets::file_name;
use crate::{Target, TargetKind};

/// In lines of code. Less isn't worth a function, and more only moves the problem.
const SHORTEST: u32 = 6;
const LONGEST: u32 = 45;
/// Where the author has set it apart under a comment that names it.
const SHORTEST_NAMED: u32 = 5;
/// Keeps a very long block from taking quadratic time.
const MOST_STATEMENTS: usize = 16;

pub fn ideas(
    program: &Program,
    target: &Target,
    max_parameters: usize,
) -> Result<Vec<Idea>, String> {
    let place = &target.locations[0];
    let text = Text::open(program, &place.file)?;
    let lines = (place.start_line, place.end_line);
    let (code, all) = (text.code_lines(lines), lines.1 + 1 - lines.0);
    if code * 3 < all && target.kind != TargetKind::Violation {
        return Err(format!(
            "only {code} of its lines are code, and the rest document it"
        ));
    }
    let is_inside = |it: &&Node| {
        let (first, last) = text.lines(it.span);
        it.form == Form::Block && lines.0 <= first && last <= lines.1
    };
    let function = target
        .key
        .rsplit_once('#')
        .map(|it| it.1)
        .filter(|it| !it.is_empty());
    let from = function.unwrap_or(file_name(&place.file));
    let mut ranked = Vec::new();
    for block in text.root.all().skip(1).filter(is_inside) {
        let count = block.children.len();
        for (first, last) in (0..count)
            .flat_map(|at| (at..count.min(at + MOST_STATEMENTS)).map(move |last| (at, last)))
        {
            let passage = Passage {
                text: &text,
                statements: &block.children[first..=last],
            };
            let size = passage.code_lines();
            if size > LONGEST.min(code * 2 / 3) || size < SHORTEST_NAMED {
                continue;
            }
            if splits_a_row(&passage, block, (first, last)) {
                continue;
            }
            let is_bounded = (first == 0, last + 1 == count);
            ranked.extend(weigh(&passage, is_bounded, max_parameters, from));
        }
    }
    ranked.sort_by_key(|(worth, _)| Reverse(*worth));
    let ideas: Vec<_> = ranked.into_iter().map(|(_, idea)| idea).collect();
    match ideas.is_empty() {
        true => Err(
            "no part of it has few inputs, one way out and a purpose that recut can name".into(),
        ),
        false => Ok(ideas),
    }
}

/// Whether a neighbour of the same form changes the same variable, as rows of a table do.
fn splits_a_row(passage: &Passage, block: &Node, (first, last): (usize, usize)) -> bool {
    let (text, all) = (passage.text, &block.children);
    let changed = |statement: &Node| {
        let names = statement.own().filter_map(naming::changed);
        Vec::from_iter(names.filter_map(|it| Some(text.variable(it)?.0)))
    };
    let is_row = |own: &Node, other: Option<&Node>| {
        let other = other.filter(|it| it.form == own.form);
        other.is_some_and(|other| changed(own).iter().any(|it| changed(other).contains(it)))
    };
    let previous = first.checked_sub(1).map(|at| &all[at]);
    first < last
        && passage.comment().is_empty()
        && (is_row(&all[first], previous) || is_row(&all[last], all.get(last + 1)))
}

/// `is_bounded` says whether each end is also an end of its block.
fn weigh(
    passage: &Passage,
    is_bounded: (bool, bool),
    max_parameters: usize,
    from: &str,
) -> Option<(i64, Idea)> {
    let (text, lines) = (passage.text, passage.lines());
    if passage.jumps_out()
        || passage.objection().is_some()
        || !is_one_thought(passage)
        || !does_work(passage)
    {
        return None;
    }
    let (inputs, outputs) = (passage.inputs().len(), passage.outputs().len());
    if inputs > max_parameters || outputs > 2 {
        return None;
    }
    let (name, fit) = spelling::spelled(&[*passage], &naming::for_passage(passage))?;
    if fit < naming::AUTHORS && passage.code_lines() < SHORTEST {
        return None;
    }
    let opens =
        is_bounded.0 || !passage.comment().is_empty() || text.line(lines.start_line - 1).is_empty();
    let closes = is_bounded.1 || text.line(lines.end_line + 1).is_empty();
    let worth = i64::from(passage.code_lines().min(25) + 10 * fit)
        + 4 * (i64::from(opens) + i64::from(closes))
        // A whole branch leaves its condition behind, and a result that is also passed in reads badly.
        - 8 * i64::from(is_bounded == (true, true))
        - 4 * i64::from(passage.outputs().iter().any(|it| passage.inputs().contains(it)))
        - 2 * inputs as i64
        - 6 * outputs.saturating_sub(1) as i64;
    let title = format!("Extract {name} from {from}");
    let steps = vec![Refactoring::extract(lines, name)];
    Some((worth, Idea { title, steps }))
}

/// Whether its statements hang together: each shares with the rest a variable that one of them
/// changes, or they all work on one variable.
fn is_one_thought(passage: &Passage) -> bool {
    let text = passage.text;
    let each = passage
        .statements
        .chunks(1)
        .map(|statements| Passage { text, statements });
    let uses: Vec<Vec<_>> = each.map(|it| it.uses().collect()).collect();
    let has = |index: usize, variable| uses[index].iter().any(|it| it.0 == variable);
    let is_set = |variable| {
        uses.iter()
            .flatten()
            .any(|it| it.0 == variable && !matches!(it.1, Access::Read))
    };
    let mut joined = vec![0];
    while let Some(next) = (0..uses.len()).find(|index| {
        let is_shared = |it: &(_, _)| is_set(it.0) && joined.iter().any(|&other| has(other, it.0));
        !joined.contains(index) && uses[*index].iter().any(is_shared)
    }) {
        joined.push(next);
    }
    let has_one_subject = uses[0]
        .iter()
        .any(|it| (0..uses.len()).all(|index| has(index, it.0)));
    (joined.len() == uses.len() || (has_one_subject && passage.outputs().is_empty()))
        && !passage.has_other_topics()
}

/// Whether it decides or does something, rather than declare data or helpers.
fn does_work(passage: &Passage) -> bool {
    let (text, span) = (passage.text, passage.span());
    let is_work = |it: &Node| {
        matches!(
            it.form,
            Form::If | Form::Loop { .. } | Form::Try { .. } | Form::Choice { .. } | Form::Discard
        )
    };
    let end = text.function_around(span).map_or(span.end, |it| it.1.end);
    let later = text.of(recut_model::Span::new(span.end, end));
    let is_helper = |name: &str| {
        let facts = &text.file.facts;
        let is_function = |&id: &_| {
            let decl = recut_index::DeclRef::new(text.id, id);
            span.covers(facts[id].span) && recut_refactor::function_of(text.program, decl).is_some()
        };
        facts.named(name).iter().any(is_function)
            || word_offsets(later, name)
                .any(|at| later[at + name.len()..].starts_with('(') && !later[..at].ends_with('.'))
    };
    passage.statements.iter().flat_map(Node::all).any(is_work)
        && !passage.outputs().iter().any(|it| is_helper(it.1))
}
