//! Runs probes and tests in the sandbox, on the subject and on its mutants.

use std::collections::BTreeSet;
use std::time::Duration;

use recut_model::{
    Edit, Evidence, FileProposal, Progress, Proposal, Provenance, Refusal, Span, Status,
};
use recut_toolchain::Ending;

use super::inputs::Case;
use super::writers::{self, Seen, Writer};
use super::{Characterization, Mutant, Outcomes, Subject, mutants, subject};
use crate::bench::{Bench, Tree, spelled};
use crate::gate::Observed;

/// How many cases may hang or crash a probe before the rest are given up.
const MAX_RESTARTS: usize = 3;

/// A mutant that works, but for its mistake.
pub struct Trial {
    pub mutant: Mutant,
    pub source: String,
    /// The cases on which it differs from the subject.
    pub catchers: BTreeSet<usize>,
}

pub struct Lab<'a> {
    pub tree: &'a Tree<'a>,
    pub subject: &'a Subject,
    pub writer: Box<dyn Writer + 'a>,
    pub progress: &'a dyn Progress,
}

impl Lab<'_> {
    /// Runs `test` against this text of the subject's file.
    fn run(
        &self,
        test: &str,
        source: &str,
        is_probe: bool,
        patience: Option<Duration>,
    ) -> Result<Observed, Refusal> {
        let (sandbox, home, path) = (self.tree.sandbox, &*self.subject.path, self.writer.path());
        match path == home {
            true => sandbox.lay(&[(home, &format!("{source}{test}"))])?,
            false => sandbox.lay(&[(home, source), (path, test)])?,
        }
        let bench = Bench {
            tree: self.tree,
            name: "",
            folder: self.writer.folder(),
            scratch: Default::default(),
            measures: false,
            without: None,
            progress: self.progress,
        };
        let mut job = self.writer.job(&bench, is_probe);
        job.timeout = patience.map_or(job.timeout, |it| it.min(job.timeout));
        let observed = bench.run_as(&spelled(&job), &job);
        match &observed.ending {
            Ending::Cancelled => Err(Refusal::new(
                Status::Cancelled,
                "stopped before anything was written",
                "Repeat the request when you want it.",
            )),
            Ending::NotStarted(why) => Err(Refusal::new(
                Status::Blocked,
                format!("the test can't be run: {why}"),
                "Install it, and try again.",
            )),
            _ => Ok(observed),
        }
    }

    fn probe(
        &self,
        cases: &[Case],
        source: &str,
        patience: Option<Duration>,
    ) -> Result<(Outcomes, Observed), Refusal> {
        let observed = self.run(&self.writer.probe(cases), source, true, patience)?;
        let outcomes = observed.output.lines().filter_map(Seen::read);
        Ok((
            outcomes.filter(|(at, _)| *at < cases.len()).collect(),
            observed,
        ))
    }

    /// It has all the time that the settings give, since the probe showed that the cases end.
    pub fn run_test(&self, test: &str, source: &str) -> Result<Observed, Refusal> {
        let observed = self.run(test, source, false, None)?;
        match observed.ending {
            Ending::TimedOut => Err(self.too_slow(&observed)),
            Ending::Failed(None) => Err(self.failed("a signal ended its test", &observed)),
            _ => Ok(observed),
        }
    }

    pub fn probe_subject(&self, cases: &[Case]) -> Result<Outcomes, Refusal> {
        let (outcomes, observed) = self.probe(cases, &self.subject.source, None)?;
        match observed.ending {
            _ if observed.output.contains(writers::READY) => Ok(outcomes),
            Ending::TimedOut => Err(self.too_slow(&observed)),
            _ => Err(self.failed("it can't be called from a test", &observed)),
        }
    }

    /// `patience` is for a mutant that hangs, so a runner that hasn't started by then gets longer.
    fn probe_mutant(
        &self,
        cases: &[Case],
        source: &str,
        patience: Duration,
    ) -> Result<Outcomes, Refusal> {
        let is_late =
            |it: &Observed| it.ending == Ending::TimedOut && !it.output.contains(writers::READY);
        let (mut outcomes, mut observed) = self.probe(cases, source, Some(patience))?;
        if is_late(&observed) {
            (outcomes, observed) = self.probe(cases, source, None)?;
        }
        match is_late(&observed) {
            true => Err(self.too_slow(&observed)),
            false => Ok(outcomes),
        }
    }

    /// Refuses unless some case catches one.
    pub fn try_mutants(
        &self,
        cases: &[Case],
        steady: &Outcomes,
        patience: Duration,
    ) -> Result<Vec<Trial>, Refusal> {
        let is_caught = |it: &Trial| !it.catchers.is_empty();
        let mut trials = Vec::new();
        for (mutant, source) in mutants::of(self.subject) {
            if mutant.is_spare && trials.iter().any(is_caught) {
                break;
            }
            self.progress
                .stage(&format!("trying a mistake on line {}", mutant.line));
            let outcomes = self.probe_mutant(cases, &source, patience)?;
            if outcomes.len() == cases.len() && !is_wrecked(steady, &outcomes) {
                let differing = steady.iter().filter(|(at, seen)| outcomes[at] != **seen);
                let catchers = differing.map(|(&at, _)| at).collect();
                trials.push(Trial {
                    mutant,
                    source,
                    catchers,
                });
            }
        }
        match trials.iter().any(is_caught) {
            true => Ok(trials),
            false if trials.is_empty() => {
                Err(self.unproven("no mistake can be put into it that leaves it running"))
            }
            false => Err(self.unproven("no mistake put into it changes what a test could see")),
        }
    }

    /// Takes out of `cases` those that hang or crash the probe.
    pub fn record(&self, cases: &mut Vec<Case>) -> Result<Outcomes, Refusal> {
        for restarts in 0.. {
            let outcomes = self.probe_subject(cases)?;
            match (0..cases.len()).find(|at| !outcomes.contains_key(at)) {
                Some(at) if restarts < MAX_RESTARTS => _ = cases.remove(at),
                stopped => {
                    cases.truncate(stopped.unwrap_or(cases.len()));
                    return Ok(outcomes);
                }
            }
        }
        unreachable!("the restarts are limited")
    }

    pub fn unproven(&self, why: &str) -> Refusal {
        let reason = format!("`{}` can't be pinned: {why}", self.subject.title());
        Refusal::new(Status::Unproven, reason, subject::BY_HAND)
    }

    fn too_slow(&self, observed: &Observed) -> Refusal {
        let (title, command) = (self.subject.title(), &observed.command);
        let reason = format!("`{title}` can't be pinned: `{command}` ran out of time");
        Refusal::new(
            Status::Unproven,
            reason,
            "Raise `timeout` under [gates] in recut.toml.",
        )
    }

    pub fn failed(&self, why: &str, observed: &Observed) -> Refusal {
        let telling =
            crate::pattern!(r"(?m)^.*(\w*Error\b.*:|error(\[\w+\])?:|No module|\.go:\d+:).*$");
        let said = telling
            .find_iter(&observed.output)
            .map(|it| it.as_str().trim());
        let said = said
            .filter(|it| !it.starts_with("throw "))
            .take(2)
            .collect::<Vec<_>>()
            .join("; ");
        let last = || {
            crate::compare::excerpt(&observed.output)
                .lines()
                .last()
                .map(str::to_owned)
        };
        let said = Some(said)
            .filter(|it| !it.is_empty())
            .or_else(last)
            .unwrap_or_default();
        self.unproven(&format!("{why}. `{}` says: {said}", observed.command))
    }

    pub fn conclude(
        &self,
        test: String,
        command: String,
        cases: usize,
        mutants: Vec<Mutant>,
    ) -> Characterization {
        let (subject, path) = (self.subject, self.writer.path());
        let before = (path == subject.path).then(|| subject.source.clone());
        let is_crlf = before.as_ref().is_some_and(|it| it.contains("\r\n"));
        let edit = Edit {
            span: Span::at(before.as_ref().map_or(0, |it| it.len() as u32)),
            text: if is_crlf {
                test.replace('\n', "\r\n")
            } else {
                test
            },
            provenance: Provenance::Extracted,
        };
        let proposal = Proposal {
            operation: "characterize".into(),
            summary: format!("pin what {} does", subject.title()),
            files: vec![FileProposal {
                path: path.to_owned(),
                before,
                edits: vec![edit],
                destination: Some(path.to_owned()),
            }],
            evidence: Evidence {
                warnings: self.writer.warning().into_iter().collect(),
                ..Evidence::default()
            },
        };
        Characterization {
            proposal,
            file: path.to_owned(),
            framework: self.writer.framework(),
            command,
            folder: self.writer.folder().to_owned(),
            cases,
            mutants,
        }
    }
}

/// Whether a mutant fails wherever the subject gives a result, which any call at all would catch.
fn is_wrecked(steady: &Outcomes, mutant: &Outcomes) -> bool {
    let mut results = steady.iter().filter(|(_, it)| !it.is_failure()).peekable();
    match results.peek() {
        Some(_) => results.all(|(at, _)| mutant[at].is_failure()),
        None => steady.keys().all(|at| mutant[at].kind() == "skip"),
    }
}
