//! Runs probes and tests in the sandbox, on the subject and on its mutants.

use std::time::Duration;

use recut_index::testing::{BY_HAND, Outcome};
use recut_model::{Progress, Refusal, Status};
use recut_toolchain::Ending;

use super::{Call, Mutant, Outcomes, Subject};
use crate::context::Context;
use crate::gate::Observed;
use crate::stacks::{self, Harness};
use crate::tree::Tree;

/// A probe prints this once the subject is loaded.
const READY: &str = "@@recut-ready";
/// How many calls may hang or crash a probe before the rest are given up.
const MAX_RESTARTS: usize = 3;

pub struct Recorder<'a> {
    pub harness: Harness<'a>,
    tree: &'a Tree<'a>,
    subject: &'a Subject,
    progress: &'a dyn Progress,
}

fn outcome(line: &str) -> Option<(usize, Outcome)> {
    let mut fields = line.split_once("@@recut\t")?.1.split('\t');
    let (at, kind) = (fields.next()?.parse().ok()?, fields.next()?.to_owned());
    let fields = fields.map(str::to_owned).collect();
    Some((at, Outcome { kind, fields }))
}

impl<'a> Recorder<'a> {
    pub fn new(
        tree: &'a Tree,
        subject: &'a Subject,
        progress: &'a dyn Progress,
    ) -> Result<Self, Refusal> {
        let harness =
            stacks::harness(tree, subject.language, &subject.callable).map_err(|why| {
                let title = subject.callable.title();
                let reason = format!("`{title}` can't be called from a new test: {why}");
                Refusal::new(Status::Blocked, reason, BY_HAND)
            })?;
        Ok(Self {
            harness,
            tree,
            subject,
            progress,
        })
    }

    /// Runs `test` against this text of the subject's file.
    fn run(
        &self,
        test: &str,
        source: &str,
        is_probe: bool,
        patience: Option<Duration>,
    ) -> Result<Observed, Refusal> {
        let (home, path) = (&*self.subject.callable.path, &*self.harness.file.path);
        match path == home {
            true => (self.tree.sandbox).check_out(&[(home, &format!("{source}{test}"))])?,
            false => self
                .tree
                .sandbox
                .check_out(&[(home, source), (path, test)])?,
        }
        let ctx = Context::new(self.tree, &self.harness.folder, self.progress);
        let mut job = (self.harness.job)(&ctx, &self.harness.file, is_probe);
        job.timeout = patience.map_or(job.timeout, |it| it.min(job.timeout));
        let observed = ctx.run(&job);
        match &observed.ending {
            Ending::Cancelled => Err(crate::executor::cancelled(
                "stopped before anything was written",
            )),
            Ending::NotStarted(why) => {
                let (reason, next) = (
                    format!("the test can't be run: {why}"),
                    "Install it, and try again.",
                );
                Err(Refusal::new(Status::Blocked, reason, next))
            }
            _ => Ok(observed),
        }
    }

    /// `patience` is for a mutant that hangs, so a runner that hasn't started by then gets longer.
    fn probe(
        &self,
        calls: &[Call],
        source: &str,
        patience: Option<Duration>,
    ) -> Result<(Outcomes, Observed), Refusal> {
        let texts: Vec<_> = calls.iter().map(|it| &*it.1).collect();
        let probe = (self.subject.callable.writer).probe(&self.harness.file, &texts);
        let observed = self.run(&probe, source, true, patience)?;
        let is_late = observed.ending == Ending::TimedOut && !observed.output.contains(READY);
        let outcomes = observed.output.lines().filter_map(outcome);
        match patience {
            Some(_) if is_late => self.probe(calls, source, None),
            None if is_late => Err(self.too_slow(&observed)),
            _ => Ok((outcomes.filter(|it| it.0 < calls.len()).collect(), observed)),
        }
    }

    pub fn probe_subject(&self, calls: &[Call]) -> Result<Outcomes, Refusal> {
        let (outcomes, observed) = self.probe(calls, &self.subject.source, None)?;
        match observed.output.contains(READY) {
            true => Ok(outcomes),
            false => Err(self.failed("it can't be called from a test", &observed)),
        }
    }

    /// Takes out of `calls` those that hang or crash the probe.
    pub fn record(&self, calls: &mut Vec<Call>) -> Result<Outcomes, Refusal> {
        let mut restarts = 0..MAX_RESTARTS;
        loop {
            let outcomes = self.probe_subject(calls)?;
            match (0..calls.len()).find(|at| !outcomes.contains_key(at)) {
                Some(at) if restarts.next().is_some() => _ = calls.remove(at),
                stopped => {
                    calls.truncate(stopped.unwrap_or(calls.len()));
                    return Ok(outcomes);
                }
            }
        }
    }

    /// The mutants that work, but for their mistake. Refuses unless some call catches one.
    pub fn try_mutants(
        &self,
        calls: &[Call],
        steady: &Outcomes,
        patience: Duration,
    ) -> Result<Vec<Mutant>, Refusal> {
        let is_caught = |it: &Mutant| !it.catchers.is_empty();
        let ([usual, spares], mut working) = (self.subject.mutants(), Vec::new());
        let always = usual.len();
        for (at, mut mutant) in usual.into_iter().chain(spares).enumerate() {
            if at >= always && working.iter().any(is_caught) {
                break;
            }
            (self.progress).stage(&format!("trying a mistake on line {}", mutant.line));
            let (outcomes, _) = self.probe(calls, &mutant.source, Some(patience))?;
            if outcomes.len() == calls.len() && !is_wrecked(steady, &outcomes) {
                let differing = steady.keys().filter(|at| outcomes[at] != steady[at]);
                mutant.catchers = differing.copied().collect();
                working.push(mutant);
            }
        }
        Err(self.unproven(match working.iter().any(is_caught) {
            true => return Ok(working),
            false if working.is_empty() => "no mistake can be put into it that leaves it running",
            false => "no mistake put into it changes what a test could see",
        }))
    }

    /// Refuses unless the test passes on the subject and fails on a mutant. Gives its command.
    pub fn prove(&self, test: &str, mutants: &mut [Mutant]) -> Result<String, Refusal> {
        // It has all the time that the settings give, since the probe showed that the calls end.
        let run = |source: &str| {
            let observed = self.run(test, source, false, None)?;
            match observed.ending {
                Ending::TimedOut => Err(self.too_slow(&observed)),
                Ending::Failed(None) => Err(self.failed("a signal ended its test", &observed)),
                _ => Ok(observed),
            }
        };
        let original = run(&self.subject.source)?;
        if !original.succeeded() {
            return Err(self.failed("the test that was written doesn't pass", &original));
        }
        for mutant in mutants.iter_mut() {
            // The probe built and ran on this mutant, so a failure now is an assertion's.
            mutant.caught = !mutant.catchers.is_empty() && !run(&mutant.source)?.succeeded();
        }
        let why = "the test that was written passes on every mistake put into it";
        let is_proven = mutants.iter().any(|it| it.caught);
        (is_proven.then_some(original.command)).ok_or_else(|| self.unproven(why))
    }

    fn refusal(&self, why: &str, next: &str) -> Refusal {
        let reason = format!("`{}` can't be pinned: {why}", self.subject.callable.title());
        Refusal::new(Status::Unproven, reason, next)
    }

    pub fn unproven(&self, why: &str) -> Refusal {
        self.refusal(why, BY_HAND)
    }

    fn too_slow(&self, observed: &Observed) -> Refusal {
        let why = format!("`{}` ran out of time", observed.command);
        self.refusal(&why, "Raise `timeout` under [gates] in recut.toml.")
    }

    fn failed(&self, why: &str, observed: &Observed) -> Refusal {
        let said = stacks::output::complaint(&observed.output);
        self.unproven(&format!("{why}. `{}` says: {said}", observed.command))
    }
}

/// Whether a mutant fails wherever the subject gives a result, which any call at all would catch.
fn is_wrecked(steady: &Outcomes, mutant: &Outcomes) -> bool {
    let is_failure = |it: &Outcome| it.kind == "error" || it.kind == "skip";
    let mut results = steady.iter().filter(|(_, it)| !is_failure(it)).peekable();
    match results.peek() {
        Some(_) => results.all(|(at, _)| is_failure(&mutant[at])),
        None => steady.keys().all(|at| mutant[at].kind == "skip"),
    }
}
