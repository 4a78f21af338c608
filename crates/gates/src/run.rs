//! Finds the gates of a change, runs them on both sides, and makes the report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use recut_model::{Progress, Refusal};
use recut_platform::Stamp;
use recut_toolchain::Ending;

use crate::change::text;
use crate::compare::{Baseline, blank, judge};
use crate::executor::{Executor, GateRuns, Purpose};
use crate::gate::{Gate, Observed};
use crate::report::some_of;
use crate::settings::Settings;
use crate::stacks::{self, Role, Touched};
use crate::tree::Tree;
use crate::{
    ChangedFile, GateKind, GateReport, GateResult, MissingTest, Outcome, Report, Sandbox, canary,
    doubts, net, sandbox,
};

/// Runs the gates that `changes` touch, before and after. If no file differs they run once, and
/// without any file, those of the whole project do.
pub fn run(
    root: &Path,
    changes: &[ChangedFile],
    progress: &dyn Progress,
) -> Result<Report, Refusal> {
    let sandbox = Sandbox::open(root)?;
    let executor = Executor {
        settings: &Settings::read(&sandbox::sources(sandbox.origin()))?,
        sandbox: &sandbox,
        changes,
        progress,
    };
    let at_first = stamps(&sandbox);
    let before = old_side(&executor)?;
    let tree = executor.check_out_new(&[])?;
    let touched = Touched::of(&tree, changes);
    let mut report = Report {
        compared: executor.compares(),
        unsupported: touched.unsupported(executor.settings),
        warnings: warnings(&executor),
        ..Report::default()
    };
    let gates = stacks::discover(&tree, &touched);
    let mut runs = new_side(&executor, &tree, &gates, &before, &mut report)?;
    let has_regressed = (runs.iter()).any(|it| it.verdict.result == GateResult::Regression);
    // Where tests can't tell anyway, what they might load makes no difference.
    let is_in_doubt = runs
        .iter()
        .any(|it| it.gate.kind == GateKind::Tests && !it.verdict.conclusive);
    if report.compared && !has_regressed && !is_in_doubt && !runs.is_empty() {
        report.unchecked = canary::examine(&executor, &tree, &touched, &mut runs)?;
    }
    for run in &mut runs {
        run.verdict.seconds = (run.verdict.seconds * 10.0).round() / 10.0;
        report.gates.push(run.verdict.clone());
    }
    for (gate, before) in &before {
        if gate.kind != GateKind::Check && !gates.iter().any(|new| is_same(gate, new)) {
            let mut gone = blank(gate, &Observed::blocked(&before.command, ""));
            gone.undecided(GateResult::Blocked, "the change takes this gate away");
            report.gates.push(gone);
            report.missing_tests.extend(only_in(gate, before, None));
        }
    }
    if report.compared {
        let now = stamps(&sandbox);
        let paths = BTreeSet::from_iter(at_first.keys().chain(now.keys())).into_iter();
        let saved = paths.filter(|it| at_first.get(*it) != now.get(*it));
        report.saved_meanwhile = saved.cloned().collect();
    }
    report.outcome = outcome(&report);
    net::grade(&mut report, &tree, &touched, changes, &runs);
    Ok(report)
}

fn is_same(a: &Gate, b: &Gate) -> bool {
    (&a.name, &a.folder) == (&b.name, &b.folder)
}

fn old_side(executor: &Executor) -> Result<Vec<(Gate, Observed)>, Refusal> {
    if !executor.compares() {
        return Ok(Vec::new());
    }
    let tree = executor.check_out_old()?;
    let gates = stacks::discover(&tree, &Touched::of(&tree, executor.changes));
    let observe = |gate| {
        let observed = executor.observe(&tree, &gate, Purpose::measuring("before the change"))?;
        Ok((gate, observed))
    };
    gates.into_iter().map(observe).collect()
}

fn new_side<'a>(
    executor: &Executor,
    tree: &Tree,
    gates: &'a [Gate],
    old_side: &'a [(Gate, Observed)],
    report: &mut Report,
) -> Result<Vec<GateRuns<'a>>, Refusal> {
    let label = ["", "after the change"][usize::from(report.compared)];
    let mut runs = Vec::new();
    for gate in gates {
        let before = old_side.iter().find(|(old, _)| is_same(old, gate));
        let before = before.map(|(_, observed)| observed);
        let after = executor.observe(tree, gate, Purpose::measuring(label))?;
        let has_plan = after.succeeded() || before.is_some_and(Observed::succeeded);
        if gate.kind == GateKind::Plan && !has_plan {
            report.warnings.push(no_plan(gate, &after));
            continue;
        }
        let mut run = verdict(executor, gate, before, after)?;
        if let Some(before) = before.filter(|it| it.finished() && run.after.finished()) {
            // After a regression, tests are missing because they didn't get to run.
            if run.verdict.result != GateResult::Regression {
                (report.missing_tests).extend(only_in(gate, before, Some(&run.after)));
            }
            (report.added_tests).extend(only_in(gate, &run.after, Some(before)));
        } else if report.compared && before.is_none() {
            report.added_tests.extend(only_in(gate, &run.after, None));
        }
        doubts::examine(executor, &mut run)?;
        runs.push(run);
    }
    Ok(runs)
}

fn verdict<'a>(
    executor: &Executor,
    gate: &'a Gate,
    before: Option<&'a Observed>,
    after: Observed,
) -> Result<GateRuns<'a>, Refusal> {
    let baseline = match before {
        Some(before) => Baseline::Ran(before),
        None if executor.compares() => Baseline::Absent,
        None => Baseline::Same,
    };
    let (mut retries, mut stopped) = (0..executor.settings.retries, None);
    let (verdict, steadier) = judge(gate, baseline, &after, || {
        retries.next()?;
        let rerun = executor.repeat(gate, Purpose::measuring("again"));
        rerun.map_err(|refusal| stopped = Some(refusal)).ok()
    });
    let run = GateRuns {
        gate,
        before,
        after: steadier.unwrap_or(after),
        passing: None,
        verdict,
    };
    stopped.map_or(Ok(run), Err)
}

/// Of the user's files that a gate may read. A new file that is no source, such as a log, isn't one.
fn stamps(sandbox: &Sandbox) -> BTreeMap<String, Option<Stamp>> {
    let sources = sandbox::sources(sandbox.origin());
    let matters = |path: &&str| match stacks::role(path, String::new) {
        Role::Source(_) | Role::Unsupported => true,
        Role::Data => sandbox.is_tracked(path),
        Role::Prose => false,
    };
    let stamped = |path: &str| {
        let about = sandbox.origin().join(path).metadata();
        (path.to_owned(), about.ok().map(|it| Stamp::of(&it)))
    };
    let paths = sources.ids().map(|id| sources.path(id));
    paths.filter(matters).map(stamped).collect()
}

fn warnings(executor: &Executor) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut changed = executor.changes.iter().filter(|it| it.differs());
    if changed.any(|it| it.path == "recut.toml" && text(&it.after).contains("gates")) {
        warnings.push("recut.toml is part of the change, and its new [gates] were used".into());
    }
    if !executor.settings.skip.is_empty() {
        warnings.push(format!(
            "recut.toml skips {}",
            executor.settings.skip.join(", ")
        ));
    }
    let left_out = executor.sandbox.left_out();
    if !left_out.is_empty() {
        let (names, limit) = (some_of(&left_out), sandbox::LIMIT_VARIABLE);
        warnings.push(format!(
            "the gates ran without {names}: too large to copy; see {limit}"
        ));
    }
    warnings
}

fn no_plan(gate: &Gate, after: &Observed) -> String {
    let why = match &after.ending {
        Ending::NotStarted(why) => why,
        _ => (after.output.lines().find_map(|it| it.split_once("Error: ")))
            .map_or("it fails", |(_, why)| why),
    };
    format!(
        "{} has no plan to compare: {why}",
        blank(gate, after).title()
    )
}

/// The tests that ran on `side`, and not on the `other`.
fn only_in(gate: &Gate, side: &Observed, other: Option<&Observed>) -> Vec<MissingTest> {
    let missing = |test: &String| MissingTest {
        gate: gate.name.clone(),
        test: test.clone(),
    };
    side.ran_but_not_in(other).map(missing).collect()
}

fn outcome(report: &Report) -> Outcome {
    let fails = |gate: &GateReport| match gate.result {
        GateResult::Regression => true,
        GateResult::OldFailure => !report.compared,
        _ => false,
    };
    if report.gates.is_empty() {
        Outcome::NoGates
    } else if report.gates.iter().any(fails) {
        Outcome::Failed
    } else if report.doubt().is_none() && report.gates.iter().all(|gate| gate.conclusive) {
        Outcome::Passed
    } else {
        Outcome::Inconclusive
    }
}
