//! Runs one gate with canaries, as few times as it takes to tell which files it loads.

use std::path::Path;

use recut_model::Refusal;

use super::Numbers;
use super::target::{Target, name};
use crate::GateKind;
use crate::compare::goes_red;
use crate::executor::{Executor, GateRuns, Purpose};
use crate::gate::{Observed, Test};

/// How often a gate may go red without naming a canary. Each time costs a run.
const UNNAMED_RUNS: usize = 16;

pub struct Search<'a> {
    executor: &'a Executor<'a>,
    run: &'a GateRuns<'a>,
    targets: &'a [Target<'a>],
    has_gone_red: bool,
    pub seconds: f64,
}

impl<'a> Search<'a> {
    pub fn new(executor: &'a Executor, run: &'a GateRuns, targets: &'a [Target]) -> Self {
        Self {
            executor,
            run,
            targets,
            has_gone_red: false,
            seconds: 0.0,
        }
    }

    /// Those of `wanted` that the gate loads. It stops at the first, once it has all of `needed`.
    pub fn find(&mut self, mut wanted: Numbers, needed: &Numbers) -> Result<Numbers, Refusal> {
        let mut loaded = Numbers::new();
        let is_done =
            |loaded: &Numbers, left: &Numbers| !loaded.is_empty() && left.is_disjoint(needed);
        if self.trusts_names() && self.run.gate.kind == GateKind::Tests {
            let is_interpreted = |at: &usize| self.targets[*at].role.is_interpreted();
            let scripts: Numbers = wanted.iter().copied().filter(is_interpreted).collect();
            loaded = self.trace(&scripts)?;
            // Tests in a container leave no trace here, so only some trace shows that none is lost.
            if !loaded.is_empty() {
                wanted = &wanted - &scripts;
            }
        }
        let (mut groups, mut unnamed) = (vec![wanted], 0..UNNAMED_RUNS);
        while let Some(group) = groups.pop() {
            if group.is_empty() || is_done(&loaded, &group) {
                continue;
            }
            let Some(named) = self.breaks(&group)? else {
                continue;
            };
            if !named.is_empty() {
                // A compiler stops at the first package that fails.
                groups.push(&group - &named);
                loaded.extend(named);
            } else if group.len() == 1 {
                loaded.extend(group);
            } else if unnamed.next().is_some() {
                let half: Numbers = group.iter().copied().take(group.len() / 2).collect();
                groups.extend([&group - &half, half]);
            }
        }
        Ok(loaded)
    }

    /// Whether the gate goes red with `loaded` broken.
    pub fn can_fail(&mut self, loaded: &Numbers) -> Result<bool, Refusal> {
        if !self.has_gone_red {
            self.breaks(loaded)?;
        }
        Ok(self.has_gone_red)
    }

    /// A canary may have been set off by a test that fails anyway.
    fn trusts_names(&self) -> bool {
        let is_script =
            |it: &Target| it.role.is_interpreted() && self.run.gate.kind == GateKind::Tests;
        self.run.reference().is_green() || !self.targets.iter().any(is_script)
    }

    pub fn trace(&mut self, scripts: &Numbers) -> Result<Numbers, Refusal> {
        let folder = self.executor.sandbox.scratch().ok();
        let Some(folder) = folder.filter(|_| !scripts.is_empty()) else {
            return Ok(Numbers::new());
        };
        let observed = self.observe(scripts, Some(&folder))?;
        let has_run = |at: &usize| {
            folder.join(at.to_string()).exists() || observed.output.contains(&name(*at))
        };
        Ok(scripts.iter().copied().filter(has_run).collect())
    }

    /// `None` if nothing shows that the gate loads any of `group`, and otherwise the canaries that it names.
    fn breaks(&mut self, group: &Numbers) -> Result<Option<Numbers>, Refusal> {
        let observed = self.observe(group, None)?;
        if !goes_red(self.run.gate, self.run.reference(), &observed) {
            return Ok(None);
        }
        self.has_gone_red = true;
        let is_script = |at: &usize| self.targets[*at].role.is_interpreted();
        let fails_anew = |it: &String| self.run.reference().tests.get(it) != Some(&Test::Failed);
        // A linter in the test script objects to a canary that never ran.
        let is_lint = self.run.gate.kind == GateKind::Tests
            && group.iter().all(is_script)
            && !observed.named(Test::Failed).any(fails_anew);
        let is_named = |at: &usize| self.trusts_names() && observed.output.contains(&name(*at));
        let named: Numbers = group.iter().copied().filter(is_named).collect();
        Ok((!is_lint || !named.is_empty()).then_some(named))
    }

    fn observe(&mut self, group: &Numbers, marks: Option<&Path>) -> Result<Observed, Refusal> {
        let chosen: Vec<_> = group.iter().map(|&at| (at, &self.targets[at])).collect();
        let mut planted = Vec::new();
        for file in chosen.chunk_by(|a, b| a.1.path == b.1.path) {
            let (path, mut blob) = (file[0].1.path, file[0].1.blob.clone());
            let canary = |&(at, target): &(usize, &Target)| match self.run.gate.kind {
                // A checker of scripts doesn't run them.
                GateKind::Check if target.role.is_interpreted() => target.syntax_error(at),
                _ => target.canary(marks, at),
            };
            let mut lines: Vec<_> = file.iter().map(canary).collect();
            lines.sort_by_key(|(at, _)| at.start);
            for (at, line) in lines.into_iter().rev() {
                blob.bytes.splice(at, line.into_bytes());
            }
            planted.push((path, Some(blob)));
        }
        let purpose = Purpose {
            label: "to see that it loads the change",
            measures: false,
            without: self.run.passing.as_ref().map(|_| &self.run.after),
        };
        let observed = (self.executor).observe(
            &self.executor.check_out_new(&planted)?,
            self.run.gate,
            purpose,
        )?;
        self.seconds += observed.seconds;
        Ok(observed)
    }
}
