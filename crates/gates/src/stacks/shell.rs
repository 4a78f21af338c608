//! Shell: shellcheck on the changed scripts, and the bats suite.

use std::fs;

use crate::GateKind;
use crate::bench::{Bench, Tree, add, normalize, operand, set, spelled};
use crate::coverage::bash;
use crate::gate::{Gate, Observed, Runner, Test};
use crate::results::{gcc_diagnostics, tap};

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let mut gates = Vec::new();
    let scripts = sources.iter().filter(|path| tree.has("", path));
    let scripts: Vec<_> = scripts.map(|path| operand(path)).collect();
    if !scripts.is_empty() {
        let run = move |bench: &Bench| shellcheck(bench, &scripts);
        gates.push(Gate::new("shellcheck", GateKind::Check, "", run));
    }
    let suites: Vec<_> = tree
        .under("")
        .filter(|it| is_suite(it))
        .map(operand)
        .collect();
    let reads_data = data.iter().any(|it| recut_insight::is_test_path(it));
    if !suites.is_empty() && (!sources.is_empty() || reads_data) {
        let run = move |bench: &Bench| bats(bench, &suites);
        gates.push(Gate::new("bats", GateKind::Tests, "", run));
    }
    gates
}

/// Projects keep bats and its libraries, with their own suites, among their tests.
pub fn is_suite(path: &str) -> bool {
    let is_borrowed = crate::pattern!(
        r"(^|/)(fixtures|test_helper|vendor|bats-(core|assert|support|file|mock)|bats/test)/"
    );
    path.ends_with(".bats") && !is_borrowed.is_match(path)
}

fn shellcheck(bench: &Bench, scripts: &[String]) -> Observed {
    let mut job = bench.job(["shellcheck", "-x", "--format=gcc", "--severity=warning"]);
    add(&mut job, bench.extra().iter().chain(scripts));
    let mut observed = bench.run(&job);
    observed.problems = gcc_diagnostics(&observed.output);
    observed.compiled = scripts.iter().map(|it| normalize(it)).collect();
    observed
}

pub fn bats_job(bench: &Bench) -> recut_toolchain::Job {
    let mut job = bench.job(["bats", "--tap"]);
    let own = ["node_modules/.bin", "test/bats/bin", "tests/bats/bin"];
    job.first_on_path.extend(own.map(|it| bench.tree.path(it)));
    job
}

fn bats(bench: &Bench, suites: &[String]) -> Observed {
    let mut job = bats_job(bench);
    add(&mut job, bench.extra().iter().chain(suites));
    let (tracer, trace) = (bench.report("tracer.bash"), bench.report("trace"));
    if bench.measures && fs::write(&tracer, bash::TRACER).is_ok() {
        set(&mut job, "BASH_ENV", tracer);
        set(&mut job, "RECUT_TRACE", &trace);
    }
    let mut observed = bench.run_as(&spelled(&job), &job);
    observed.record(tap(&observed.output));
    observed.runner = Runner::Exhaustive;
    let is_setup = |name: &&String| name.starts_with("setup_") || name.starts_with("bats-gather");
    let unloaded = observed.named(Test::Failed).find(is_setup).cloned();
    observed.unloaded = unloaded;
    observed.reach = bash::read(bench.tree, &trace);
    observed
}
