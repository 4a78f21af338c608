//! Takes out of a file's coverage the lines that ran only because it was loaded.
//!
//! ```python
//! import math        # left out: loading the file shows that it works
//! RATE = 2           # unreached: no test need look at it
//! def fee(n):        # as reached as its body
//!     return n * RATE
//! ```

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use recut_index::facts::{Decl, Facts, Kind};
use recut_model::{LineIndex, Span};

use super::{Lines, Ran};
use crate::stacks::{Role, Stack};

pub fn discount(path: &str, role: Role, source: &str, lines: &Lines) -> Lines {
    let language = recut_languages::ALL.iter().find(|it| it.claims(path));
    let runs_on_load = matches!(
        role,
        Role::Source(Stack::Go | Stack::JavaScript | Stack::Python)
    );
    let facts = (language.filter(|_| runs_on_load)).and_then(|it| it.lower(path, source).ok());
    let Some(facts) = facts else {
        return lines.clone();
    };
    let index = LineIndex::new(source);
    let lines_of = |span: Span| {
        index.line(span.start)..=index.line(span.end.saturating_sub(1).max(span.start))
    };
    let mut counted: Lines = (lines.iter().map(|(&at, &ran)| (at, ran.min(Ran::OnLoad)))).collect();
    let mut restore = |range: RangeInclusive<u32>, ran: Option<Ran>| {
        let own = counted.iter_mut().filter(|(at, _)| range.contains(at));
        own.for_each(|(at, it)| *it = (*it).max(ran.unwrap_or(lines[at])));
    };
    let is_initialiser = |it: &Decl| role == Role::Source(Stack::Go) && it.name == "init";
    for function in facts
        .decls
        .iter()
        .filter(|it| it.kind.is_function() && !is_initialiser(it))
    {
        let (first, last) = lines_of(function.extent).into_inner();
        let head = index.line(head_end(&facts, function)).clamp(first, last);
        // A report may know a one-line body, or that of `def f(): ...`, only by the head's line.
        let body = lines
            .range(head + 1..last.max(head) + 1)
            .map(|it| *it.1)
            .max();
        let ran = body.or(lines.range(head..=last).map(|it| *it.1).max());
        restore(head + 1..=last, None);
        restore(first..=head, ran);
        let owners = facts
            .scope_chain(function.scope)
            .filter_map(|it| facts[it].owner);
        for class in owners.filter(|&it| facts[it].kind == Kind::Class) {
            restore(lines_of(facts[class].span), ran);
        }
    }
    for erased in
        (facts.decls.iter()).filter(|it| matches!(it.kind, Kind::Interface | Kind::TypeAlias))
    {
        counted.retain(|at, _| !lines_of(erased.extent).contains(at));
    }
    // `exports.f = () => 1` and `require("a").start()` do more than import.
    let functions = facts.decls.iter().filter(|it| it.kind.is_function());
    let code = functions
        .map(|it| it.extent)
        .chain(facts.calls.iter().map(|it| it.span));
    let code: BTreeSet<_> = code.map(|it| index.line(it.start)).collect();
    let names = (facts
        .decls
        .iter()
        .filter(|it| it.kind == Kind::Import && it.same_as.is_some()))
    .map(|it| it.span);
    for span in names.chain(facts.imports.iter().map(|it| it.span)) {
        let line = index.line(span.start);
        if counted.get(&line) == Some(&Ran::OnLoad) && !code.contains(&line) {
            counted.remove(&line);
        }
    }
    counted
}

/// The end of the name, or of the last parameter.
fn head_end(facts: &Facts, function: &Decl) -> u32 {
    let params = function.params.iter().map(|&it| facts[it].extent.end);
    params.fold(function.span.end.max(function.extent.start), u32::max)
}
