//! The gates of one change, from finding them to the report.

use std::path::Path;
use std::time::Instant;

use recut_model::{Progress, Refusal, Status};

use crate::bench::{Bench, Tree};
use crate::compare::{Baseline, blank, judge};
use crate::gate::{Gate, Observed, Test};
use crate::settings::Settings;
use crate::stacks::{self, Touched};
use crate::{
    ChangedFile, GateKind, GateReport, GateResult, MissingTest, Net, Outcome, Report, Sandbox, net,
    sandbox,
};

/// Runs the gates that `changes` touch, before and after. If no file differs they run once, and
/// without any file, those of the whole project do.
pub fn run(
    root: &Path,
    changes: &[ChangedFile],
    progress: &dyn Progress,
) -> Result<Report, Refusal> {
    Trial::begin(root, changes, progress)?.finish()
}

/// A run that has seen the old side. A caller that is about to write the change does so now.
pub struct Trial<'a> {
    sandbox: Sandbox,
    settings: Settings,
    changes: &'a [ChangedFile],
    progress: &'a dyn Progress,
    before: Vec<(Gate, Observed)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
}

fn is_same(a: &Gate, b: &Gate) -> bool {
    (&a.name, &a.folder) == (&b.name, &b.folder)
}

impl<'a> Trial<'a> {
    pub fn begin(
        root: &Path,
        changes: &'a [ChangedFile],
        progress: &'a dyn Progress,
    ) -> Result<Self, Refusal> {
        let sandbox = Sandbox::open(root)?;
        let mut trial = Self {
            settings: Settings::read(&sandbox::sources(sandbox.origin()))?,
            sandbox,
            changes,
            progress,
            before: Vec::new(),
        };
        if trial.compares() {
            let tree = trial.lay(Side::Before)?;
            let mut before = Vec::new();
            for gate in stacks::discover(&tree, &Touched::of(&tree, changes)) {
                let observed = trial.observe(&tree, &gate, " before the change", true)?;
                before.push((gate, observed));
            }
            trial.before = before;
        }
        Ok(trial)
    }

    /// Why no run on the new side could tell whether the change is safe, if that is known already.
    pub fn obstacle(&self) -> Option<String> {
        self.before.iter().find_map(|(gate, observed)| {
            let why = match &observed.ending {
                recut_toolchain::Ending::NotStarted(why) => why,
                _ => return None,
            };
            let title = blank(gate, observed).title();
            (gate.kind == GateKind::Tests).then(|| format!("{title} is blocked: {why}"))
        })
    }

    fn compares(&self) -> bool {
        self.changes.iter().any(ChangedFile::differs)
    }

    fn lay(&self, side: Side) -> Result<Tree<'_>, Refusal> {
        self.progress.stage("copying the tree");
        let blobs = self.changes.iter().map(|file| match side {
            Side::Before => (file.path.as_str(), &file.before),
            Side::After => (file.path.as_str(), &file.after),
        });
        Ok(Tree {
            files: self.sandbox.lay_blobs(blobs)?,
            sandbox: &self.sandbox,
            settings: &self.settings,
        })
    }

    fn observe(
        &self,
        tree: &Tree,
        gate: &Gate,
        when: &str,
        measures: bool,
    ) -> Result<Observed, Refusal> {
        self.progress.stage(&format!("running {}{when}", gate.name));
        let began = Instant::now();
        let mut observed = match self.sandbox.scratch() {
            Ok(scratch) => (gate.run)(&Bench {
                tree,
                name: &gate.name,
                folder: &gate.folder,
                scratch,
                measures: measures && self.settings.coverage,
                progress: self.progress,
            }),
            Err(error) => Observed::blocked(&gate.name, format!("no folder for reports: {error}")),
        };
        observed.seconds = began.elapsed().as_secs_f64();
        if !self.settings.coverage {
            observed.reach = Err("`coverage` is off in recut.toml".into());
        }
        if self.progress.cancelled() {
            let next = "Repeat the request when you want it.";
            return Err(Refusal::new(
                Status::Cancelled,
                "the gates were stopped",
                next,
            ));
        }
        Ok(observed)
    }

    pub fn finish(self) -> Result<Report, Refusal> {
        let tree = self.lay(Side::After)?;
        let touched = Touched::of(&tree, self.changes);
        let mut report = Report {
            outcome: Outcome::NoGates,
            compared: self.compares(),
            gates: Vec::new(),
            missing_tests: Vec::new(),
            added_tests: Vec::new(),
            coverage: None,
            net: Net::None,
            net_reason: String::new(),
            unsupported: touched.unsupported(&self.settings),
            warnings: self.warnings(),
        };
        let gates = stacks::discover(&tree, &touched);
        let mut runs = Vec::new();
        for gate in &gates {
            let before = self.before.iter().find(|(old, _)| is_same(old, gate));
            let before = before.map(|(_, observed)| observed);
            let when = if report.compared {
                " after the change"
            } else {
                ""
            };
            let after = self.observe(&tree, gate, when, true)?;
            if gate.kind == GateKind::Plan
                && !after.succeeded()
                && !before.is_some_and(Observed::succeeded)
            {
                report.warnings.push(no_plan(gate, &after));
                continue;
            }
            let judged = self.judge(gate, before, &after)?;
            if let Some(before) = before.filter(|it| it.finished() && after.finished()) {
                // After a regression, tests are missing because they didn't get to run.
                if judged.result != GateResult::Regression {
                    report
                        .missing_tests
                        .extend(only_in(gate, before, Some(&after)));
                }
                report
                    .added_tests
                    .extend(only_in(gate, &after, Some(before)));
            } else if report.compared && before.is_none() {
                report.added_tests.extend(only_in(gate, &after, None));
            }
            report.gates.push(judged.clone());
            runs.push(net::Run {
                gate,
                before,
                after,
                judged,
            });
        }
        for (gate, before) in &self.before {
            if gate.kind != GateKind::Check && !gates.iter().any(|new| is_same(gate, new)) {
                let mut gone = blank(gate, &Observed::blocked(&before.command, ""));
                gone.undecided(GateResult::Blocked, "the change takes this gate away");
                report.gates.push(gone);
                report.missing_tests.extend(only_in(gate, before, None));
            }
        }
        report.outcome = outcome(&report);
        net::grade(&mut report, &tree, &touched, self.changes, &runs);
        Ok(report)
    }

    fn judge(
        &self,
        gate: &Gate,
        before: Option<&Observed>,
        after: &Observed,
    ) -> Result<GateReport, Refusal> {
        let baseline = match before {
            Some(before) => Baseline::Ran(before),
            None if self.compares() => Baseline::Absent,
            None => Baseline::Same,
        };
        let (mut retries, mut stopped) = (0..self.settings.retries, None);
        let judged = judge(gate, baseline, after, || {
            retries.next()?;
            // From a clean copy, or a test could pass on what its failed run left behind.
            let tree = self.lay(Side::After);
            let rerun = tree.and_then(|tree| self.observe(&tree, gate, " again", true));
            rerun.map_err(|refusal| stopped = Some(refusal)).ok()
        });
        stopped.map_or(Ok(judged), Err)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let is_settings = |file: &ChangedFile| file.path == "recut.toml" && file.differs();
        let has_table = |it: &ChangedFile| crate::change::text(&it.after).contains("gates");
        if self
            .changes
            .iter()
            .any(|it| is_settings(it) && has_table(it))
        {
            warnings.push("recut.toml is part of the change, and its new [gates] were used".into());
        }
        if !self.settings.skip.is_empty() {
            let names = self.settings.skip.join(", ");
            warnings.push(format!("recut.toml skips {names}"));
        }
        warnings
    }
}

fn no_plan(gate: &Gate, after: &Observed) -> String {
    let why = match &after.ending {
        recut_toolchain::Ending::NotStarted(why) => why,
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
    let ran = |side: &Observed, name| side.tests.get(name).is_some_and(|it| *it != Test::Skipped);
    (side.tests.keys())
        .filter(|name| ran(side, *name) && !other.is_some_and(|other| ran(other, *name)))
        .map(|name| MissingTest {
            gate: gate.name.clone(),
            test: name.clone(),
        })
        .collect()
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
    } else if report.gates.iter().all(|gate| gate.conclusive) {
        Outcome::Passed
    } else {
        Outcome::Inconclusive
    }
}
