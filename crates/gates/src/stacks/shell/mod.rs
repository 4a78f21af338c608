//! Shell: shellcheck on the changed scripts, and the bats suite.

mod trace;

use recut_languages::is_test_path;
use std::fs;

use recut_index::testing::{Callable, TestFile};
use recut_toolchain::Job;

use super::output::tap;
use super::{Harness, lint, nearest};
use crate::context::{Context, add, operand, set};
use crate::gate::{Gate, Observed, Runner, Test};
use crate::tree::{Tree, join, parent};

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let mut gates = Vec::new();
    let scripts = sources.iter().filter(|path| tree.has("", path));
    let scripts: Vec<_> = scripts.map(|&it| it.to_owned()).collect();
    if !scripts.is_empty() {
        let words = ["shellcheck", "-x", "--format=gcc", "--severity=warning"];
        let run = move |ctx: &Context| lint(ctx, ctx.job(words), &scripts);
        gates.push(Gate::check("shellcheck", "", run));
    }
    let suites: Vec<_> = suites(tree).map(operand).collect();
    let reads_data = data.iter().any(|it| is_test_path(it));
    if !suites.is_empty() && (!sources.is_empty() || reads_data) {
        gates.push(Gate::tests("bats", "", move |it| bats(it, &suites)));
    }
    gates
}

pub fn harness<'a>(tree: &Tree, callable: &'a Callable) -> Harness<'a> {
    let usual = ["test", "tests"][usize::from(tree.has_folder("tests"))];
    let folder = nearest(suites(tree), &callable.path).map_or(usual, parent);
    let path = join(
        folder,
        &format!("{}.bats", callable.writer.test_name(callable)),
    );
    let job = |ctx: &Context, file: &TestFile, _| bats_job(ctx, &[operand(&file.path)]);
    Harness::new(callable, "bats", "", path, job)
}

/// Projects keep bats and its libraries, with their own suites, among their tests.
fn suites<'t>(tree: &'t Tree) -> impl Iterator<Item = &'t str> {
    let borrowed = crate::pattern!(
        r"(^|/)(fixtures|test_helper|vendor|bats-(core|assert|support|file|mock)|bats/test)/"
    );
    (tree.under("")).filter(|it| it.ends_with(".bats") && !borrowed.is_match(it))
}

fn bats_job(ctx: &Context, suites: &[String]) -> Job {
    let mut job = ctx.with_extra(ctx.job(["bats", "--tap"]));
    add(&mut job, suites);
    let own = ["node_modules/.bin", "test/bats/bin", "tests/bats/bin"];
    job.first_on_path.extend(own.map(|it| ctx.tree.path(it)));
    job
}

fn bats(ctx: &Context, suites: &[String]) -> Observed {
    let mut job = bats_job(ctx, suites);
    let (tracer, trace) = (ctx.report("tracer.bash"), ctx.report("trace"));
    if ctx.measures && fs::write(&tracer, trace::TRACER).is_ok() {
        set(&mut job, "BASH_ENV", tracer);
        set(&mut job, "RECUT_TRACE", &trace);
    }
    let mut observed = ctx.run(&job);
    observed.record(tap(&observed.output));
    observed.runner = Runner::Exhaustive;
    let is_setup = |name: &&String| name.starts_with("setup_") || name.starts_with("bats-gather");
    let unloaded = observed.named(Test::Failed).find(is_setup).cloned();
    observed.unloaded = unloaded;
    observed.coverage = trace::read(ctx.tree, &trace);
    observed
}
