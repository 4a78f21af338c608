//! Writes a test that pins what a function does today.
//!
//! - The *subject* is the function, with all that is needed to call it.
//! - A *case* is one list of arguments. A *probe* is a throwaway test that prints what each gives.
//! - A *mutant* is the subject with one small mistake. The test has to fail on some.
//!
//! Everything runs in the sandbox. The result is a proposal, which the caller may apply.

mod effects;
mod head;
mod inputs;
mod mutants;
mod shell_effects;
mod subject;
mod types;
mod writers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use recut_model::{
    Edit, Evidence, FileProposal, Progress, Proposal, Provenance, Refusal, Span, Status,
};
use recut_toolchain::Ending;
use serde::Serialize;

use crate::bench::{Bench, Tree, spelled};
use crate::gate::Observed;
use crate::settings::Settings;
use crate::{Sandbox, sandbox};
use inputs::Case;
pub use mutants::Mutant;
pub use subject::Subject;
use writers::{Pin, Seen, Writer};

/// Fewer cases are easier to read. More are kept where each catches a mutant of its own.
const USUAL_CASES: usize = 8;
/// How many cases may hang or crash a probe before the rest are given up.
const MAX_RESTARTS: usize = 3;
const MUTANT_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Characterization {
    #[serde(skip)]
    pub proposal: Proposal,
    pub file: String,
    pub framework: &'static str,
    /// Runs the test, in `folder`.
    pub command: String,
    pub folder: String,
    pub cases: usize,
    /// Those that build and end. At least one is caught.
    pub mutants: Vec<Mutant>,
}

/// By the case's position.
type Outcomes = BTreeMap<usize, Seen>;

/// Runs the repository's code: the caller checks for consent.
pub fn characterize(
    root: &std::path::Path,
    subject: &Subject,
    progress: &dyn Progress,
) -> Result<Characterization, Refusal> {
    let sandbox = Sandbox::open(root)?;
    let tree = Tree {
        files: sandbox.lay_blobs(std::iter::empty())?,
        settings: &Settings::read(&sandbox::sources(sandbox.origin()))?,
        sandbox: &sandbox,
    };
    let lab = Lab {
        writer: writers::for_subject(&tree, subject)?,
        tree: &tree,
        subject,
        progress,
    };
    let mut cases = inputs::cases(subject);
    progress.stage("recording what it does");
    let first = lab.record(&mut cases)?;
    let began = Instant::now();
    let (mut steady, _) = lab.probe(&cases, &subject.source, None)?;
    let patience = Some(MUTANT_PATIENCE + began.elapsed() * 5);
    let place = sandbox.root().to_string_lossy();
    steady.retain(|at, seen| first.get(at) == Some(seen) && seen.is_pinnable(&place));
    if steady.is_empty() {
        return Err(
            lab.unproven("no input gave a result that is the same twice and can be written down")
        );
    }
    let mut trials = Vec::new();
    for (mutant, source) in mutants::of(subject) {
        let is_caught = |(_, _, by): &(Mutant, String, BTreeSet<usize>)| !by.is_empty();
        if mutant.is_last_resort && trials.iter().any(is_caught) {
            break;
        }
        progress.stage(&format!("trying a mistake on line {}", mutant.line));
        let (outcomes, _) = lab.probe(&cases, &source, patience)?;
        if outcomes.len() == cases.len() {
            let differing = steady.iter().filter(|(at, seen)| outcomes[at] != **seen);
            trials.push((mutant, source, differing.map(|(&at, _)| at).collect()));
        }
    }
    let catchers: Vec<_> = trials.iter().map(|(.., by)| by).collect();
    let pins: Vec<_> = (choose(&steady, &catchers).into_iter())
        .map(|at| Pin {
            case: &cases[at],
            seen: &steady[&at],
        })
        .collect();
    let test = lab.writer.test(&pins);
    progress.stage("running the new test");
    let passed = lab.run(&test, &subject.source, false, None)?;
    if !passed.succeeded() {
        return Err(lab.failed("the test that was written doesn't pass", &passed));
    }
    let mut mutants = Vec::new();
    for (mut mutant, source, by) in trials {
        // The probe built and ran on this mutant, so a failure now is an assertion's.
        mutant.caught = !by.is_empty()
            && matches!(
                lab.run(&test, &source, false, patience)?.ending,
                Ending::Failed(_)
            );
        mutants.push(mutant);
    }
    if !mutants.iter().any(|mutant| mutant.caught) {
        return Err(lab.unproven("no mistake put into it changes what a test could see"));
    }
    Ok(lab.conclude(test, passed.command, pins.len(), mutants))
}

/// First the cases that catch the most mutants, then those that show something new.
fn choose(steady: &Outcomes, catchers: &[&BTreeSet<usize>]) -> BTreeSet<usize> {
    let mut chosen = BTreeSet::new();
    let mut left: Vec<_> = catchers.iter().filter(|by| !by.is_empty()).collect();
    let catches =
        |left: &[&&BTreeSet<usize>], at: &usize| left.iter().filter(|by| by.contains(at)).count();
    while let Some(&best) = steady.keys().rev().max_by_key(|at| catches(&left, at)) {
        if left.is_empty() {
            break;
        }
        chosen.insert(best);
        left.retain(|by| !by.contains(&best));
    }
    // One of each kind, so that an error is pinned even where values are many.
    let likenesses: [fn(&Seen, &Seen) -> bool; 2] = [|a, b| a.kind() == b.kind(), |a, b| a == b];
    for is_like in likenesses {
        for (&at, seen) in steady {
            let is_new = !chosen.iter().any(|other| is_like(&steady[other], seen));
            if is_new && chosen.len() < USUAL_CASES {
                chosen.insert(at);
            }
        }
    }
    let wanted = (USUAL_CASES / 2).saturating_sub(chosen.len());
    let spare: Vec<_> = steady
        .keys()
        .filter(|at| !chosen.contains(at))
        .take(wanted)
        .collect();
    chosen.extend(spare);
    chosen
}

struct Lab<'a> {
    tree: &'a Tree<'a>,
    subject: &'a Subject,
    writer: Box<dyn Writer + 'a>,
    progress: &'a dyn Progress,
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

    /// Takes out of `cases` those that hang or crash the probe.
    fn record(&self, cases: &mut Vec<Case>) -> Result<Outcomes, Refusal> {
        for restarts in 0.. {
            let (outcomes, observed) = self.probe(cases, &self.subject.source, None)?;
            if !observed.output.contains(writers::READY) {
                return Err(self.failed("it can't be called from a test", &observed));
            }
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

    fn unproven(&self, why: &str) -> Refusal {
        let reason = format!("`{}` can't be pinned: {why}", self.subject.title());
        Refusal::new(Status::Unproven, reason, subject::BY_HAND)
    }

    fn failed(&self, why: &str, observed: &Observed) -> Refusal {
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

    fn conclude(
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
