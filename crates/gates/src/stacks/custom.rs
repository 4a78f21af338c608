//! The gates that `recut.toml` spells out.

use recut_toolchain::Ending;

use super::{NAMES, javascript, python};
use crate::GateKind;
use crate::context::Context;
use crate::coverage::LineCoverage;
use crate::gate::{Diagnostic, Gate, Observed, Runner};
use crate::settings::{Custom, matches};
use crate::stacks::output::{gcc_diagnostics, junit, microsoft_diagnostics, reports, tap};
use crate::tree::{Tree, join, normalize};

pub fn add(tree: &Tree, touched: &[&str], gates: &mut Vec<Gate>) {
    for (name, custom) in &tree.settings.commands {
        let replaced = gates.iter().find(|gate| gate.name == *name);
        let stack = replaced.and_then(|gate| gate.stack);
        gates.retain(|gate| gate.name != *name);
        let applies = match custom.paths.is_empty() {
            true => stack.is_some() || !NAMES.contains(&name.as_str()),
            false => touched.iter().any(|path| matches(&custom.paths, path)),
        };
        if applies {
            let (own, folder) = (custom.clone(), normalize(&custom.folder));
            let gate = Gate::new(name, custom.kind, &folder, move |ctx| run(ctx, &own));
            gates.push(Gate { stack, ..gate });
        }
    }
}

fn run(ctx: &Context, custom: &Custom) -> Observed {
    let tree = ctx.tree;
    let path = |report: &String| tree.path(&join(ctx.folder, report));

    // A report that the user's own last run left would pass for this one's.
    for report in custom.junit.iter().chain(&custom.lcov) {
        tree.sandbox.discard(&path(report));
    }
    let mut job = javascript::job(ctx, &["sh", "-c", &custom.run]);
    job.variables.retain(|(name, _)| name != "CI");
    if tree.files.iter().any(|it| it.ends_with(".py")) {
        python::prepare(ctx, &mut job);
    }
    let mut observed = ctx.run_as(&custom.run, &job);
    if let Ending::Failed(Some(126 | 127)) = observed.ending {
        let said = (observed.output.lines().last()).unwrap_or("a program is missing");
        observed.ending = Ending::NotStarted(said.to_owned());
    }
    let tests = (custom.junit.iter()).flat_map(|it| reports(&path(it), "xml"));
    observed.record(tests.flat_map(|xml| junit(&xml)));
    match custom.kind {
        GateKind::Tests if custom.junit.is_none() => observed.record(tap(&observed.output)),
        GateKind::Check if !observed.succeeded() => {
            observed.diagnostics = gcc_diagnostics(&observed.output);
            (observed.diagnostics).extend(microsoft_diagnostics(&observed.output));
        }
        GateKind::Plan if observed.succeeded() => {
            let step = |line: &str| Diagnostic::new(line, line.to_owned());
            observed.diagnostics = observed.output.lines().map(step).collect();
        }
        _ => {}
    }
    if custom.junit.is_some() || !observed.tests.is_empty() {
        observed.runner = Runner::exhaustive_if(custom.exhaustive);
    }
    let lines = (custom.lcov.as_ref()).map_or(String::new(), |it| tree.read_in(ctx.folder, it));
    let reach = LineCoverage::from_lcov(&lines, |it| tree.relative(ctx.folder, it));
    observed.coverage = reach.or(format!("{} wrote no `lcov` report", ctx.name));
    observed
}
