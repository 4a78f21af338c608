//! The runs of statements in an oversized function that could stand by themselves.

use recut_index::facts::Flags;
use std::cmp::Reverse;

use recut_index::syntax::{Access, Form, Fragment, Node, Tree, Variable};
use recut_index::{Program, paths};
use recut_refactor::naming::{self, Fit};
use recut_refactor::{Refactoring, fragment, function_of};

use super::Alternative;
use super::statements::{self, code_lines, jumps_out, lines_of, size, span_of};
use crate::{Target, TargetKind};

/// In lines of code. Less isn't worth a function, and more only moves the problem.
const SHORTEST: u32 = 6;
const LONGEST: u32 = 45;
/// Where the author has set it apart under a comment that names it.
const SHORTEST_NAMED: u32 = 5;
/// Keeps a very long block from taking quadratic time.
const MOST_STATEMENTS: usize = 16;

pub fn alternatives(
    program: &Program,
    target: &Target,
    max_parameters: usize,
) -> Result<Vec<Alternative>, String> {
    let place = &target.locations[0];
    let tree = &statements::open(program, &place.file)?;
    let lines = (place.start_line, place.end_line);
    let (code, all) = (code_lines(tree, lines), lines.1 + 1 - lines.0);
    if code * 3 < all && target.kind != TargetKind::Violation {
        return Err(format!(
            "only {code} of its lines are code, and the rest document it"
        ));
    }
    let is_inside = |it: &&Node| {
        let (first, last) = lines_of(tree, it.span);
        it.form == Form::Block && lines.0 <= first && last <= lines.1
    };
    let function = target
        .key
        .rsplit_once('#')
        .map(|it| it.1)
        .filter(|it| !it.is_empty());
    let from = function.unwrap_or(paths::file_name(&place.file));
    let mut ranked = Vec::new();
    for block in tree.root().all().skip(1).filter(is_inside) {
        let count = block.children.len();
        for (first, last) in (0..count)
            .flat_map(|at| (at..count.min(at + MOST_STATEMENTS)).map(move |last| (at, last)))
        {
            let run = &block.children[first..=last];
            let size = code_lines(tree, lines_of(tree, span_of(run)));
            // The analysis is slow, so what needs none comes first.
            if !(SHORTEST_NAMED..=LONGEST.min(code * 2 / 3)).contains(&size)
                || run.iter().any(|it| it.has(&Form::Return))
                || naming::has_other_topics(tree, run)
                || !does_work(run)
                || splits_a_row(tree, &block.children, (first, last))
            {
                continue;
            }
            let is_bounded = (first == 0, last + 1 == count);
            let fragment = fragment(tree, span_of(run));
            ranked.extend(fragment.and_then(|it| weigh(&it, is_bounded, max_parameters, from)));
        }
    }
    ranked.sort_by_key(|(worth, _)| Reverse(*worth));
    let alternatives: Vec<_> = ranked
        .into_iter()
        .map(|(_, alternative)| alternative)
        .collect();
    match alternatives.is_empty() {
        true => Err(
            "no part of it has few inputs, one way out and a purpose that recut can name".into(),
        ),
        false => Ok(alternatives),
    }
}

/// Whether it decides or does something, rather than declare data or helpers.
fn does_work(statements: &[Node]) -> bool {
    let mut forms = statements.iter().flat_map(Node::all).map(|it| &it.form);
    forms.any(|it| {
        matches!(
            it,
            Form::If | Form::Loop { .. } | Form::Try { .. } | Form::Choice { .. } | Form::Discard
        )
    })
}

/// Whether a neighbour of the same form changes the same variable, as rows of a table do.
fn splits_a_row(tree: &Tree, all: &[Node], (first, last): (usize, usize)) -> bool {
    let changed = |statement: &Node| {
        let names = statement.own().filter_map(naming::changed);
        let variables = names.filter_map(|it| Some(tree.variable(it)?.0));
        Vec::from_iter(
            variables.filter(|&it| tree.is_local(it) && !tree.decl(it).is(Flags::RECEIVER)),
        )
    };
    let is_row = |own: &Node, other: Option<&Node>| {
        let other = other.filter(|it| it.form == own.form);
        other.is_some_and(|other| changed(own).iter().any(|it| changed(other).contains(it)))
    };
    let previous = first.checked_sub(1).map(|at| &all[at]);
    first < last
        && tree.commented(all[first].span).start == all[first].span.start
        && (is_row(&all[first], previous) || is_row(&all[last], all.get(last + 1)))
}

/// `is_bounded` says whether each end is also an end of its block.
fn weigh(
    fragment: &Fragment,
    is_bounded: (bool, bool),
    max_parameters: usize,
    from: &str,
) -> Option<(i64, Alternative)> {
    let (tree, inputs, outputs) = (
        fragment.tree,
        naming::inputs(fragment),
        naming::outputs(fragment),
    );
    if inputs.len() > max_parameters
        || outputs.len() > 2
        || jumps_out(fragment)
        || statements::reason_to_stay(fragment).is_some()
        || !is_cohesive(fragment)
        || outputs.iter().any(|it| is_helper(fragment, it))
    {
        return None;
    }
    let (name, fit) = naming::suggest(std::slice::from_ref(fragment))?;
    if fit < Fit::Comment && size(fragment) < SHORTEST {
        return None;
    }
    let whole = tree.commented(fragment.span);
    let opens =
        is_bounded.0 || whole.start < fragment.span.start || tree.follows_blank_line(whole.start);
    let closes = is_bounded.1 || tree.follows_blank_line(tree.next_start(whole.end));
    let worth = i64::from(size(fragment).min(25) + 10 * fit as u32)
        + 4 * (i64::from(opens) + i64::from(closes))
        // A whole branch leaves its condition behind, and a result that is also passed in reads badly.
        - 8 * i64::from(is_bounded == (true, true))
        - 4 * i64::from(outputs.iter().any(|it| it.is_input))
        - 2 * inputs.len() as i64
        - 6 * outputs.len().saturating_sub(1) as i64;
    let title = format!("Extract {name} from {from}");
    let steps = vec![Refactoring::extract(statements::selection(fragment), name)];
    Some((worth, Alternative { title, steps }))
}

/// Whether its statements hang together: each shares with the rest a variable that one of them
/// changes, or they all work on one variable.
fn is_cohesive(fragment: &Fragment) -> bool {
    let all = fragment.statements;
    let uses =
        |statement: &Node, it: &Variable| it.uses.iter().any(|(at, _)| statement.span.covers(*at));
    let is_set = |it: &&Variable| it.uses.iter().any(|(_, access)| *access != Access::Read);
    let are_linked = |one: usize, other: usize| {
        naming::locals(fragment)
            .filter(is_set)
            .any(|it| uses(&all[one], it) && uses(&all[other], it))
    };
    let mut joined = vec![0];
    while let Some(next) = (0..all.len())
        .find(|&at| !joined.contains(&at) && joined.iter().any(|&it| are_linked(at, it)))
    {
        joined.push(next);
    }
    let has_one_subject = naming::locals(fragment).any(|it| all.iter().all(|one| uses(one, it)));
    joined.len() == all.len() || (has_one_subject && naming::outputs(fragment).is_empty())
}

/// Whether a variable holds a function, which would have to be handed back.
fn is_helper(fragment: &Fragment, variable: &Variable) -> bool {
    let (tree, decl) = (fragment.tree, variable.decl);
    let mut callees = fragment.body().all().filter_map(Node::callee);
    function_of(tree.program, decl).is_some()
        || callees.any(|it| {
            it.span.start >= fragment.span.end && tree.variable(it).is_some_and(|it| it.0 == decl)
        })
}
