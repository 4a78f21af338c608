//! Limits on cycles and on size.

use recut_index::facts::{DeclId, Expr};
use recut_index::{DeclRef, Facts, FileId};

use super::{Finding, Tree};
use crate::EdgeKind;
use crate::baseline::Violation;
use crate::rules::{Budget, Measure};

pub fn findings(tree: &Tree, budget: &Budget) -> Vec<Finding> {
    let files = tree
        .files
        .iter()
        .filter(|(path, _)| budget.within.admits(path));
    match budget.measure {
        Measure::RuntimeCycles => cycles(tree, budget),
        Measure::FileLines => files
            .filter_map(|&(_, id)| long_file(tree, budget, id))
            .collect(),
        Measure::FunctionLines => files
            .flat_map(|&(_, id)| long_functions(tree, budget, id))
            .collect(),
    }
}

/// Over the budget, no cycle is more to blame than another, so each is a finding.
fn cycles(tree: &Tree, budget: &Budget) -> Vec<Finding> {
    let graph = tree.graph.among(|path| tree.has(path));
    let cycles = graph.cycles_through(EdgeKind::Runtime, |_| true);
    let (total, limit) = (cycles.len(), budget.limit);
    if total <= limit as usize {
        return Vec::new();
    }
    let found = cycles.iter().map(|cycle| {
        let (first, size, example) = (&cycle.example[0], cycle.files.len(), cycle.spelled());
        let message =
            format!("runtime cycle of {size} files ({total} in all, budget {limit}): {example}");
        let fix = "Move what both sides need into a module of its own, or make one import lazy or \
                   type-only.";
        let violations = cycle
            .files
            .iter()
            .map(|file| Violation::new(&budget.label.id, file, ""));
        Finding {
            violations: violations.collect(),
            ..Finding::new(
                &budget.label,
                &first.from,
                first.line,
                "",
                message,
                fix.to_owned(),
            )
        }
    });
    found.collect()
}

fn sized(mut finding: Finding, lines: u32) -> Finding {
    finding.violations[0].size = lines;
    finding
}

fn long_file(tree: &Tree, budget: &Budget, file: FileId) -> Option<Finding> {
    let (path, limit) = (tree.program.path(file), budget.limit);
    let lines = tree.graph.files()[tree.graph.index_of(path)?].lines;
    (lines > limit).then(|| {
        let message = format!("the file has {lines} lines, over the budget of {limit}");
        let fix = "Move some of its symbols to a file of their own.".to_owned();
        sized(
            Finding::new(&budget.label, path, 1, "", message, fix),
            lines,
        )
    })
}

fn long_functions(tree: &Tree, budget: &Budget, id: FileId) -> Vec<Finding> {
    let (program, limit) = (tree.program, budget.limit);
    let file = program.file(id);
    let long = |decl: DeclId| {
        let own = &file.facts[decl];
        let first = file.line(own.extent.start);
        let last = file.line(own.extent.end.saturating_sub(1).max(own.extent.start));
        let lines = last - first + 1;
        (lines > limit).then(|| {
            let chain =
                std::iter::successors(Some(DeclRef::new(id, decl)), |&at| program.owner(at));
            let mut names: Vec<_> = chain.filter_map(|at| name(&file.facts, at.id)).collect();
            names.reverse();
            let subject = names.join(".");
            let title = match name(&file.facts, decl) {
                Some(_) => format!("`{subject}`"),
                None => "a function with no name".to_owned(),
            };
            let message = format!("{title} has {lines} lines, over the budget of {limit}");
            let fix = "Extract part of it as a function.".to_owned();
            let path = program.path(id);
            sized(
                Finding::new(&budget.label, path, first, &subject, message, fix),
                lines,
            )
        })
    };
    let functions = file
        .facts
        .decl_ids()
        .filter(|&id| file.facts[id].kind.is_function());
    functions.filter_map(long).collect()
}

/// Its own name, or that of the variable which holds it.
fn name(facts: &Facts, id: DeclId) -> Option<&str> {
    let holders = facts
        .decls
        .iter()
        .filter(|decl| facts[decl.value] == Expr::Decl(id));
    let mut names = std::iter::once(&facts[id])
        .chain(holders)
        .map(|decl| decl.name.as_str());
    names.find(|name| !name.is_empty())
}
