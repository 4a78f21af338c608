//! Statements that became a function, and branches and variables that went.

use recut_index::DeclRef;
use recut_index::facts::{DeclId, Kind};
use recut_index::shape::Shape;
use recut_index::syntax::{Form, Node};
use recut_model::Span;
use recut_refactor::function_of;

use super::Guess;
use super::symbols::{Symbol, Turnover};
use super::{Pair, lines, symbol, tokens_in};
use crate::similarity::Bag;
use crate::tree::View;
use recut_refactor::Refactoring;

/// How many runs of statements are tried for one new function.
const TRIES: usize = 6;

fn outline(view: &View) -> Option<Node> {
    let backend = view.program.language(view.file).backend()?;
    backend.parse(view.program, view.file)
}

/// Consecutive statements of the old tree, of which some changed.
struct Run<'a> {
    view: &'a View<'a>,
    span: Span,
    /// Equal for copies.
    skeleton: Vec<u64>,
    score: f64,
}

struct Statement<'a> {
    span: Span,
    tokens: Vec<&'a Shape>,
    is_touched: bool,
}

/// The blocks of the old file that changed.
fn blocks<'a>(pair: &Pair<'a>) -> Vec<Vec<Statement<'a>>> {
    let Some(root) = outline(pair.old) else {
        return Vec::new();
    };
    let statement = |it: &Node| Statement {
        span: it.span,
        tokens: tokens_in(&pair.old.shape, it.span),
        is_touched: pair.touches(it.span),
    };
    let blocks = root
        .all()
        .filter(|it| it.form == Form::Block && pair.touches(it.span));
    blocks
        .map(|it| it.children.iter().map(statement).collect())
        .collect()
}

pub fn extractions(turnover: &Turnover, pairs: &[Pair]) -> Vec<Guess> {
    let functions: Vec<_> = turnover.come.iter().filter(|it| it.is_function()).collect();
    if functions.is_empty() {
        return Vec::new();
    }
    let blocks: Vec<_> = pairs.iter().map(|it| (it, blocks(it))).collect();
    functions
        .iter()
        .filter_map(|it| extraction(it, &blocks))
        .collect()
}

fn extraction(function: &Symbol, blocks: &[(&Pair, Vec<Vec<Statement>>)]) -> Option<Guess> {
    let (program, name) = (function.view.program, &function.own().name);
    let extent = program.decl(function_of(program, function.decl)?).extent;
    let root = outline(function.view)?;
    let overlaps = |it: &&Node| it.span.start < extent.end && extent.start < it.span.end;
    let bodies = root.all().filter(overlaps).filter_map(Node::body);
    let body = bodies.map(|it| it.span).find(|it| extent.covers(*it))?;
    let body = tokens_in(&function.view.shape, body);
    let (longest, bag) = (body.len() * 2 + 8, Bag::of(body));
    let (mut runs, mut calls) = (Vec::new(), 0);
    for (pair, blocks) in blocks {
        let uses = pair.new.facts().refs.iter().filter(|it| it.name == name);
        let own = uses.count();
        calls += own;
        for block in blocks.iter().filter(|_| own > 0) {
            runs.extend(runs_in(pair.old, block, &bag, longest));
        }
    }
    runs.sort_by(|a, b| b.score.total_cmp(&a.score));
    runs.dedup_by(|a, b| (a.view.file, a.span) == (b.view.file, b.span));
    let mut steps = Vec::new();
    let mut tried: Vec<&[u64]> = Vec::new();
    for run in &runs {
        if steps.len() == TRIES || (calls > 1 && tried.contains(&&run.skeleton[..])) {
            continue;
        }
        tried.push(&run.skeleton);
        let mut copies = copies_of(run, &runs, calls);
        // The function is made beside the first copy.
        copies.sort_by_key(|it| it.view.path() != function.view.path());
        let (name, range) = (name.to_string(), |it: &&Run| lines(it.view, it.span));
        steps.push(match copies.len() {
            1 => Refactoring::extract(range(&run), name),
            _ => Refactoring::Deduplicate {
                locations: copies.iter().map(range).collect(),
                name: Some(name),
            },
        });
    }
    let path = runs.first()?.view.path();
    Some(Guess::new(
        format!("extracting `{name}` from {path}"),
        path,
        steps,
    ))
}

/// The best runs like `run` that don't overlap, in order of place.
fn copies_of<'r>(run: &'r Run<'r>, runs: &'r [Run<'r>], count: usize) -> Vec<&'r Run<'r>> {
    let mut copies = vec![run];
    for other in runs.iter().filter(|it| it.skeleton == run.skeleton) {
        let overlaps = |it: &&Run| {
            it.view.file == other.view.file
                && it.span.start < other.span.end
                && other.span.start < it.span.end
        };
        if copies.len() < count && !copies.iter().any(overlaps) {
            copies.push(other);
        }
    }
    copies.sort_by_key(|it| (it.view.file, it.span));
    copies
}

fn runs_in<'a>(
    view: &'a View<'a>,
    block: &[Statement],
    body: &Bag,
    longest: usize,
) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for first in 0..block.len() {
        let mut tokens = Vec::new();
        for last in first..block.len() {
            tokens.extend(&block[last].tokens);
            if tokens.len() > longest {
                break;
            }
            let touched = block[first..=last]
                .iter()
                .filter(|it| it.is_touched)
                .count();
            if touched == 0 {
                continue;
            }
            // What was extracted is all gone, and its neighbours are as they were.
            let beside = [first.checked_sub(1), Some(last + 1)].into_iter().flatten();
            let missed = beside
                .filter(|&at| block.get(at).is_some_and(|it| it.is_touched))
                .count();
            let fit = touched as f64 / (last - first + 1 + missed) as f64;
            runs.push(Run {
                view,
                span: Span::new(block[first].span.start, block[last].span.end),
                skeleton: tokens.iter().map(|it: &&Shape| it.skeleton).collect(),
                score: Bag::of(tokens.iter().copied()).similarity(body) + fit / 4.0,
            });
        }
    }
    runs
}

pub fn dead_branches(pair: &Pair) -> Vec<Guess> {
    let count = |view: &View| {
        view.shape
            .tokens()
            .filter(|it| it.label == "if" || it.label == "elif")
            .count()
    };
    let Some(root) = (count(pair.old) > count(pair.new))
        .then(|| outline(pair.old))
        .flatten()
    else {
        return Vec::new();
    };
    let tests = root.all().filter(|it| it.form == Form::If);
    let tests = tests.filter_map(|it| Some((it.span, it.children.first()?.span)));
    let guess = |(index, (whole, test)): (usize, (Span, Span))| {
        let (path, line) = (pair.old.path(), pair.old.line(whole.start));
        let test = pair.old.text(test).lines().next().unwrap_or_default();
        let about = format!(
            "removing a dead branch of `if` {} in {path}, on `{test}`",
            index + 1
        );
        Guess::new(
            about,
            path,
            vec![Refactoring::RemoveDeadBranch {
                file: path.into(),
                line,
            }],
        )
    };
    tests
        .enumerate()
        .filter(|(_, (_, test))| pair.touches(*test))
        .map(guess)
        .collect()
}

/// The variables on changed lines whose names the new file declares less often.
pub fn inlined_variables(pair: &Pair) -> Vec<Guess> {
    let (old, new, path) = (pair.old.facts(), pair.new.facts(), pair.old.path());
    let is_gone = |id: &DeclId| {
        let own = &old[*id];
        matches!(own.kind, Kind::Variable | Kind::Other("constant"))
            && pair.touches(own.span)
            && new.named(&own.name).len() < old.named(&own.name).len()
    };
    let guess = |id| {
        let symbol = symbol(pair.old.program, DeclRef::new(pair.old.file, id));
        let about = format!("inlining the variable `{}` of {path}", old[id].name);
        Guess::new(about, path, vec![Refactoring::InlineVariable { symbol }])
    };
    old.decl_ids().filter(is_gone).map(guess).collect()
}
