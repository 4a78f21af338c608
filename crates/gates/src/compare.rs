//! Tells a regression from an old failure and from a flaky test.

use recut_toolchain::Ending;

use crate::gate::{Diagnostic, Gate, Observed, Test};
use crate::stacks::output::excerpt;
use crate::{GateKind, GateReport, GateResult};

/// What a gate's run after the change is held against.
#[derive(Clone, Copy)]
pub enum Baseline<'a> {
    Ran(&'a Observed),
    /// The gate came with the change.
    Absent,
    /// Nothing changed, so whatever fails is old.
    Same,
}

/// `again` runs the gate once more, or gives `None` when the retries are used up. If such a run
/// shows the failures to be flaky, it is returned too.
pub fn judge(
    gate: &Gate,
    baseline: Baseline,
    after: &Observed,
    mut again: impl FnMut() -> Option<Observed>,
) -> (GateReport, Option<Observed>) {
    let (mut report, mut steadier) = (blank(gate, after), None);
    let nothing = Observed {
        ending: Ending::Succeeded,
        ..Observed::blocked("", "")
    };
    let before = match baseline {
        Baseline::Ran(before) => before,
        Baseline::Absent => &nothing,
        Baseline::Same => after,
    };
    if let Baseline::Ran(before) = baseline {
        report.seconds += before.seconds;
    }
    settle(&mut report, before, after);
    // Tests that didn't even build won't build the next time.
    let is_repeatable = after.tests.is_empty() && !after.diagnostics.is_empty();
    while report.result == GateResult::Regression && gate.kind == GateKind::Tests && !is_repeatable
    {
        let Some(rerun) = again() else { break };
        let mut second = blank(gate, &rerun);
        settle(&mut second, before, &rerun);
        report.seconds += rerun.seconds;
        if !rerun.finished() || !second.conclusive {
            continue;
        }
        // A regression fails every time.
        let passed = |run: &Observed, name: &String| run.tests.get(name) == Some(&Test::Passed);
        let is_healthy = second.result != GateResult::Regression;
        let is_explained = |name: &String| passed(after, name) || report.flaky.contains(name);
        let only_others_fail =
            !second.regressions.is_empty() && second.regressions.iter().all(is_explained);
        let failed = std::mem::take(&mut report.regressions).into_iter();
        let (flaky, steady): (Vec<_>, Vec<_>) =
            failed.partition(|it| is_healthy || passed(&rerun, it));
        let all_recovered = steady.is_empty() && !flaky.is_empty();
        report.flaky.extend(flaky);
        report.regressions = steady;
        if is_healthy || (all_recovered && only_others_fail) {
            report.flaky.extend(second.regressions);
            report.flaky.sort();
            report.flaky.dedup();
            report.result = GateResult::Flaky;
            report.tests_passed = second.tests_passed;
            steadier = Some(rerun);
        }
    }
    if report.result != GateResult::Pass && gate.kind != GateKind::Plan {
        report.output = excerpt(&after.output);
    }
    (report, steadier)
}

pub fn blank(gate: &Gate, after: &Observed) -> GateReport {
    GateReport {
        name: gate.name.clone(),
        kind: gate.kind,
        folder: gate.folder.clone(),
        command: after.command.clone(),
        conclusive: true,
        tests_passed: after.named(Test::Passed).count(),
        seconds: after.seconds,
        ..GateReport::default()
    }
}

impl GateReport {
    pub(crate) fn undecided(&mut self, result: GateResult, why: impl Into<String>) {
        (self.result, self.conclusive, self.detail) = (result, false, Some(why.into()));
    }

    /// It found nothing new, but might not have.
    pub(crate) fn doubt(&mut self, why: impl Into<String>) {
        match self.result {
            GateResult::OldFailure => self.undecided(GateResult::OldFailure, why),
            _ => self.undecided(GateResult::Inconclusive, why),
        }
    }

    fn regressed(&mut self, why: &str) {
        (self.result, self.detail) = (GateResult::Regression, Some(why.to_owned()));
    }
}

/// Whether the gate would have objected to the tree of `broken`, after a run such as `reference`.
pub fn goes_red(gate: &Gate, reference: &Observed, broken: &Observed) -> bool {
    let mut report = blank(gate, broken);
    settle(&mut report, reference, broken);
    let is_refused = matches!(broken.ending, Ending::NotStarted(_));
    broken.finished() && report.result == GateResult::Regression || is_refused
}

fn settle(report: &mut GateReport, before: &Observed, after: &Observed) {
    let slow = "it ran out of time; raise `timeout` under [gates] in recut.toml";
    match (&before.ending, &after.ending) {
        (_, Ending::NotStarted(why)) => return report.undecided(GateResult::Blocked, why),
        (_, Ending::Cancelled) => return report.undecided(GateResult::Blocked, "it was stopped"),
        (_, Ending::TimedOut) if before.finished() && !before.command.is_empty() => {
            return report.regressed("it finished before the change, and now runs out of time");
        }
        (_, Ending::TimedOut) => return report.undecided(GateResult::TimedOut, slow),
        (Ending::TimedOut, Ending::Failed(_)) => {
            let why = "it fails, and before the change it ran out of time";
            return report.undecided(GateResult::TimedOut, why);
        }
        _ => {}
    }
    if report.kind == GateKind::Plan && after.succeeded() {
        return compare_plans(report, before, after);
    }
    compare_tests(report, before, after);
    let (new, old) = split_problems(&before.diagnostics, &after.diagnostics);
    (report.regressions).extend(new.iter().map(|it| it.shown.clone()));
    (report.old_failures).extend(old.iter().map(|it| it.shown.clone()));
    let failed_before = matches!(before.ending, Ending::Failed(_));
    let ran = |side: &Observed| side.named(Test::Passed).count();
    if !report.regressions.is_empty() {
        report.result = GateResult::Regression;
    } else if after.succeeded() && report.old_failures.is_empty() {
        report.result = GateResult::Pass;
    } else if !after.succeeded() && !failed_before {
        report.regressed(match report.kind {
            GateKind::Plan => "a plan could be made before the change, and now can't",
            _ => "it passed before the change, and now fails",
        });
    } else if !after.succeeded() && stopped_short(before, after) {
        report.regressed("it failed before the change too, but now stops before all its tests ran");
    } else if report.old_failures.is_empty() || after.truncated || before.truncated {
        let why = "it fails without naming all that failed, so a new failure could hide in there";
        report.undecided(GateResult::OldFailure, why);
    } else if report.kind == GateKind::Tests && ran(after) == 0 {
        report.undecided(GateResult::OldFailure, "no test passes");
    } else {
        report.result = GateResult::OldFailure;
    }
}

/// A crash names no failing test: it only leaves the later ones unrun.
fn stopped_short(before: &Observed, after: &Observed) -> bool {
    let count = |side: &Observed| side.tests.len();
    count(after) < count(before) && (after.ending != before.ending || count(after) == 0)
}

fn compare_tests(report: &mut GateReport, before: &Observed, after: &Observed) {
    // A failing test that was renamed leaves under one name and comes under another.
    let gone = (before.named(Test::Failed)).filter(|name| !after.tests.contains_key(*name));
    let mut renamed = gone.count();
    for name in after.named(Test::Failed) {
        let list = match before.tests.get(name) {
            Some(Test::Failed) => &mut report.old_failures,
            None if renamed > 0 && after.tests.len() >= before.tests.len() => {
                renamed -= 1;
                &mut report.old_failures
            }
            _ => &mut report.regressions,
        };
        list.push(name.clone());
    }
}

/// The new and the old. An old one may have followed a rename or a move, but not both.
fn split_problems<'a>(
    before: &[Diagnostic],
    after: &'a [Diagnostic],
) -> (Vec<&'a Diagnostic>, Vec<&'a Diagnostic>) {
    let likenesses: [fn(&Diagnostic, &Diagnostic) -> bool; 3] = [
        |a, b| a.shown == b.shown,
        |a, b| (&a.file, &a.code, &a.message) == (&b.file, &b.code, &b.message),
        |a, b| {
            a.code == b.code && (a.message == b.message || a.file == b.file && !a.code.is_empty())
        },
    ];
    let mut unmatched: Vec<_> = before.iter().collect();
    let (mut new, mut old): (Vec<_>, _) = (after.iter().collect(), Vec::new());
    for is_like in likenesses {
        new.retain(|&problem| {
            let earlier = unmatched.iter().position(|it| is_like(it, problem));
            old.extend(earlier.map(|at| (unmatched.remove(at), problem).1));
            earlier.is_none()
        });
    }
    (new, old)
}

fn compare_plans(report: &mut GateReport, before: &Observed, after: &Observed) {
    if !before.succeeded() {
        let why = "no plan could be made before the change, so there is none to compare with";
        return report.undecided(GateResult::Blocked, why);
    }
    let mut unmatched: Vec<_> = before.diagnostics.iter().collect();
    for step in &after.diagnostics {
        match unmatched.iter().position(|it| it.message == step.message) {
            Some(at) => _ = unmatched.remove(at),
            None => (report.regressions).push(format!("now planned: {}", step.shown)),
        }
    }
    let lost = unmatched
        .iter()
        .map(|it| format!("no longer planned: {}", it.shown));
    report.regressions.extend(lost);
    if !report.regressions.is_empty() {
        report.result = GateResult::Regression;
    }
}
