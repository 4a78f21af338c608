//! Writes a test that pins what a function does today.
//!
//! - The *subject* is the function, with all that is needed to call it.
//! - A *case* is one list of arguments. A *probe* is a throwaway test that prints what each gives.
//! - A *mutant* is the subject with one small mistake. The test has to fail on some.
//!   One that doesn't build, load or end, or that never returns, proves nothing and is left out.
//!
//! Everything runs in the sandbox. The result is a proposal, which the caller may apply.

mod effects;
mod exports;
mod head;
mod inputs;
mod lab;
mod mutants;
mod receiver;
mod shell_effects;
mod subject;
mod types;
mod writers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use recut_model::{Progress, Proposal, Refusal};
use serde::Serialize;

use crate::bench::Tree;
use crate::settings::Settings;
use crate::{Sandbox, sandbox};
use lab::{Lab, Trial};
pub use mutants::Mutant;
pub use subject::Subject;
use writers::{Pin, Seen};

/// Fewer cases are easier to read. More are kept where each catches a mutant of its own.
const USUAL_CASES: usize = 8;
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
    let mut steady = lab.probe_subject(&cases)?;
    let patience = MUTANT_PATIENCE + began.elapsed() * 5;
    let place = sandbox.root().to_string_lossy();
    steady.retain(|at, seen| first.get(at) == Some(seen) && seen.is_pinnable(&place));
    if steady.is_empty() {
        return Err(
            lab.unproven("no input gave a result that is the same twice and can be written down")
        );
    }
    let trials = lab.try_mutants(&cases, &steady, patience)?;
    let catchers: Vec<_> = trials.iter().map(|it| &it.catchers).collect();
    let pins: Vec<_> = (choose(&steady, &catchers).into_iter())
        .map(|at| Pin {
            case: &cases[at],
            seen: &steady[&at],
        })
        .collect();
    let test = lab.writer.test(&pins);
    progress.stage("running the new test");
    let passed = lab.run_test(&test, &subject.source)?;
    if !passed.succeeded() {
        return Err(lab.failed("the test that was written doesn't pass", &passed));
    }
    let mut mutants = Vec::new();
    for Trial {
        mut mutant,
        source,
        catchers,
    } in trials
    {
        // The probe built and ran on this mutant, so a failure now is an assertion's.
        mutant.caught = !catchers.is_empty() && !lab.run_test(&test, &source)?.succeeded();
        mutants.push(mutant);
    }
    if !mutants.iter().any(|mutant| mutant.caught) {
        return Err(lab.unproven("the test that was written passes on every mistake put into it"));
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
