//! The gates that `recut.toml` spells out.

use std::fs;
use std::path::Path;

use recut_toolchain::Ending;

use super::{NAMES, javascript, python};
use crate::GateKind;
use crate::bench::{Bench, Tree, join, normalize};
use crate::coverage::Reach;
use crate::gate::{Gate, Observed, Problem, Runner};
use crate::results::{gcc_diagnostics, junit, microsoft_diagnostics, reports, tap};
use crate::settings::Custom;

pub fn add(tree: &Tree, touched: &[&str], gates: &mut Vec<Gate>) {
    for (name, custom) in &tree.settings.commands {
        let replaced = gates.iter().find(|gate| gate.name == *name);
        let stack = replaced.and_then(|gate| gate.stack);
        gates.retain(|gate| gate.name != *name);
        let applies = match custom.paths.is_empty() {
            true => stack.is_some() || !NAMES.contains(&name.as_str()),
            false => touched.iter().any(|path| custom.names(path)),
        };
        if applies {
            let (own, folder) = (custom.clone(), normalize(&custom.folder));
            let gate = Gate::new(name, custom.kind, &folder, move |bench| run(bench, &own));
            gates.push(Gate { stack, ..gate });
        }
    }
}

fn run(bench: &Bench, custom: &Custom) -> Observed {
    let tree = bench.tree;
    let path = |report: &String| tree.path(&join(bench.folder, report));
    let is_xml = |path: &Path| path.extension().is_some_and(|it| it == "xml");
    let written = || {
        let tests = custom
            .junit
            .iter()
            .flat_map(|it| reports(&path(it), &is_xml));
        let lines = custom
            .lcov
            .as_ref()
            .and_then(|it| fs::read_to_string(path(it)).ok());
        (tests.collect::<Vec<_>>(), lines)
    };
    // A report that the user's own last run left would pass for this one's.
    for report in custom.junit.iter().chain(&custom.lcov) {
        tree.sandbox.discard(&path(report));
    }
    let mut job = javascript::job(bench, &["sh", "-c", &custom.run]);
    job.variables.retain(|(name, _)| name != "CI");
    if tree.files.iter().any(|it| it.ends_with(".py")) {
        python::prepare(bench, &mut job);
    }
    let mut observed = bench.run_as(&custom.run, &job);
    if let Ending::Failed(Some(126 | 127)) = observed.ending {
        let said = observed
            .output
            .lines()
            .last()
            .unwrap_or("a program is missing");
        observed.ending = Ending::NotStarted(said.to_owned());
    }
    let (tests, lines) = written();
    observed.record(tests.iter().flat_map(|xml| junit(xml)));
    match custom.kind {
        GateKind::Tests if custom.junit.is_none() => observed.record(tap(&observed.output)),
        GateKind::Check if !observed.succeeded() => {
            observed.problems = gcc_diagnostics(&observed.output);
            (observed.problems).extend(microsoft_diagnostics(&observed.output));
        }
        GateKind::Plan if observed.succeeded() => {
            let step = |line: &str| Problem {
                message: line.to_owned(),
                shown: line.to_owned(),
                ..Problem::default()
            };
            observed.problems = observed.output.lines().map(step).collect();
        }
        _ => {}
    }
    if custom.junit.is_some() || !observed.tests.is_empty() {
        observed.runner = match custom.exhaustive {
            true => Runner::Exhaustive,
            false => Runner::Reporting,
        };
    }
    let reach = Reach::from_lcov(&lines.unwrap_or_default(), |it| {
        tree.relative(bench.folder, it)
    });
    observed.reach = reach.or(format!("{} wrote no `lcov` report", bench.name));
    observed
}
