//! What merging some copies would save.

use recut_index::lexer::Feature;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::repeats::{Corpus, Run};
use crate::sketch::{BRANCH, CALL, FIXED, LITERAL, Reading};

/// A statement counts for at most this many lines, however long its lists are.
const LINES_PER_STATEMENT: f64 = 2.0;
/// What a statement counts for when the copy already has one of its shape, as rows of a table do.
const REPEATED_STATEMENT: f64 = 0.25;
/// What each copy keeps for each value that must be passed in.
const LINES_PER_ARGUMENT: f64 = 0.5;

/// How copies differ, besides in comments and layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Differences {
    /// Variables with another name in some copy.
    pub locals: u32,
    /// Values that a merged function would take as parameters.
    pub literals: u32,
    /// Names from outside the function, such as modules. `deduplicate` refuses these.
    pub outer_names: u32,
}

pub fn differences(corpus: &Corpus, copies: &[Run]) -> Differences {
    let views = copies
        .iter()
        .map(|&run| (&corpus.sketch(run).symbols, corpus.symbols(run)));
    let views: Vec<_> = views.collect();
    let (model, range) = &views[0];
    let (mut differences, mut seen) = (Differences::default(), FxHashSet::default());
    for offset in 0..views.iter().map(|(_, it)| it.len()).min().unwrap_or(0) {
        let spellings = views.iter().map(|(of, it)| of.spellings[it.start + offset]);
        let own = model.spellings[range.start + offset];
        if spellings.clone().all(|it| it == own) || !seen.insert(spellings.collect::<Vec<_>>()) {
            continue;
        }
        match model.readings[Reading::InContext as usize][range.start + offset] {
            LITERAL => differences.literals += 1,
            _ if views.iter().all(|(of, it)| of.is_free[it.start + offset]) => {
                differences.outer_names += 1;
            }
            _ => differences.locals += 1,
        }
    }
    differences
}

/// Whether a run is only a table or a signature: it decides nothing and calls next to nothing.
pub fn is_inert(corpus: &Corpus, run: Run) -> bool {
    let sketch = corpus.sketch(run);
    let all = &sketch.symbols.readings[Reading::Alone as usize];
    let statements = corpus.statements(run);
    let is_definition = statements[0].is_definition;
    let body = match statements.get(1) {
        _ if !is_definition => corpus.symbols(run),
        Some(first) => first.symbols.start as usize..corpus.symbols(run).end,
        // A function that is one expression, or has no body.
        None if sketch.lexicon.has(Feature::BareMethods) => corpus.symbols(run),
        None => return true,
    };
    let symbols = &all[body];
    let count = |test: &dyn Fn(u32) -> bool| symbols.iter().filter(|&&it| test(it)).count();
    let (literals, calls) = (count(&|it| it == LITERAL), count(&|it| it == CALL));
    // One that hands its parameters on is mostly its signature, which an interface may dictate.
    let is_forwarding = statements.len() == 2
        && statements[1].first_line == statements[1].last_line
        && count(&|it| BRANCH.contains(&it)) == 0;
    let is_stub = is_definition && (is_forwarding || symbols.len() < corpus.min_lines as usize);
    // A row of a literal is at least `key: value,`, and a statement often `self.name = value`.
    let row = if statements.len() <= 1 + usize::from(is_definition) {
        6
    } else {
        4
    };
    let is_table = literals * row >= symbols.len() && calls * 8 <= literals;
    let is_configuration = sketch.lexicon.has(Feature::ActsWithoutCalls) && statements.len() > 1;
    is_stub || (is_table && !is_configuration && count(&|it| BRANCH.contains(&it)) == 0)
}

/// Whether copies are only stretches of one list of statements, such as `add("a", 1)`, `add("b", 2)`.
pub fn are_rows(corpus: &Corpus, copies: &[Run]) -> bool {
    let (first, last) = (copies[0], copies[copies.len() - 1]);
    first.file == last.file && first.first < first.last && shapes(corpus, first) == 1
}

/// How many of a run's statements differ in more than variables and literals.
fn shapes(corpus: &Corpus, run: Run) -> usize {
    let symbols = &corpus.sketch(run).symbols.readings[Reading::Alone as usize];
    let shapes = corpus.statements(run).iter().map(|statement| {
        let own = &symbols[statement.symbols.start as usize..statement.symbols.end as usize];
        own.iter().fold(0_u64, |hash, &symbol| {
            (hash.rotate_left(7) ^ u64::from(symbol.max(FIXED - 1))).wrapping_mul(31)
        })
    });
    shapes.collect::<FxHashSet<_>>().len()
}

/// Lines of logic in one copy.
fn logic(corpus: &Corpus, run: Run) -> f64 {
    let distinct = shapes(corpus, run);
    let repeated = corpus.statements(run).len() - distinct;
    (distinct as f64 + repeated as f64 * REPEATED_STATEMENT) * LINES_PER_STATEMENT
}

/// The lines that one copy would lose, less the call that replaces it.
pub fn saving(corpus: &Corpus, copies: &[Run], differences: Differences) -> f64 {
    let mut lengths: Vec<_> = copies.iter().map(|&run| corpus.code_lines(run)).collect();
    lengths.sort_unstable();
    let lines = logic(corpus, copies[0]).min(f64::from(lengths[(lengths.len() - 1) / 2]));
    let arguments = f64::from(differences.literals + 2 * differences.outer_names);
    (lines - 1.0 - arguments * LINES_PER_ARGUMENT).max(lines / 10.0)
}
