//! Writes a characterization test, which pins what a function does today.
//!
//! - The *subject* is the function, with the calls that are to be tried.
//! - A *probe* is a throwaway test that prints the outcome of each call.
//! - A *mutant* is the subject with one small mistake. The test has to fail on some.
//!   One that doesn't build, load or end, or that never returns, proves nothing and is left out.
//!
//! The test is planned here. The language prints it, and the stack says where it goes and what runs
//! it. Everything runs in the sandbox. The result is a proposal, which the caller may apply.

mod inputs;
mod recorder;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use recut_index::Program;
use recut_index::testing::{Callable, Case, Check, Outcome, TestPlan, Value, unsupported};
use recut_model::{Edit, FileProposal, Progress, Proposal, Provenance, Refusal, Span, Status};
use serde::Serialize;

use crate::settings::Settings;
use crate::tree::Tree;
use crate::{Sandbox, sandbox};
use recorder::Recorder;

/// Fewer cases are easier to read. More are kept where each catches a mutant of its own.
const USUAL_CASES: usize = 8;
/// How many are always tried. Each costs two runs, and for some languages two builds.
const USUAL_MUTANTS: usize = 6;
/// How many are tried in search of one that a case catches.
const MAX_MUTANTS: usize = 18;
const MUTANT_PATIENCE: Duration = Duration::from_secs(20);
const MAX_OUTCOME_BYTES: usize = 400;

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

#[derive(Clone, Debug, Serialize)]
pub struct Mutant {
    pub line: u32,
    pub before: String,
    pub after: String,
    /// Whether the test fails on it.
    pub caught: bool,
    #[serde(skip)]
    source: String,
    /// The calls on which it differs from the subject.
    #[serde(skip)]
    catchers: BTreeSet<usize>,
}

/// Owned, so that it outlives the query that made it.
pub struct Subject {
    callable: Callable,
    language: &'static str,
    source: Arc<str>,
    /// Its own file already has the test.
    is_pinned: bool,
}

/// A case, and the expression that calls the subject with it.
type Call = (Case, String);

/// By the call's position.
type Outcomes = BTreeMap<usize, Outcome>;

impl Subject {
    /// Refuses a function that made-up inputs could make do harm, or for which there are none.
    pub fn study(program: &Program, symbol: &str) -> Result<Self, Refusal> {
        let mut all = recut_languages::ALL.iter().filter_map(|it| it.testing());
        let unnamed = all.find_map(|it| it.unnamed_function(program, symbol));
        let target = unnamed.map_or_else(|| program.locate(symbol), Ok)?;
        let (language, file) = (program.language(target.file), program.file(target.file));
        let testing = language.testing().ok_or_else(|| unsupported(language))?;
        let callable = testing.callable(program, target)?;
        let test_name = callable.writer.test_name(&callable);
        Ok(Self {
            is_pinned: !file.facts.named(&test_name).is_empty(),
            source: file.text.clone(),
            language: language.id(),
            callable,
        })
    }

    fn call(&self, case: Case) -> Call {
        let (callable, writer) = (&self.callable, &self.callable.writer);
        let arguments = |at: usize| {
            let parameter = &callable.parameters[at];
            let values = match &case[at] {
                Some(Value::List(all)) if parameter.is_rest => all,
                value => value.as_slice(),
            };
            values.iter().map(|it| writer.argument(it, parameter))
        };
        let built: Vec<_> = (0..callable.first_own).flat_map(arguments).collect();
        let own = Vec::from_iter((callable.first_own..case.len()).flat_map(arguments));
        (case, writer.call(callable, &built, &own))
    }

    /// Those that are always tried, spread over the body, and the spares.
    fn mutants(&self) -> [Vec<Mutant>; 2] {
        let mut groups = self.callable.mutations.clone();
        let mut usual = Vec::new();
        if let Some(best) = groups.first_mut() {
            best.sort();
            let count = best.len().min(USUAL_MUTANTS);
            usual.extend((0..count).map(|at| best[at * best.len() / count].clone()));
            best.retain(|it| !usual.contains(it));
        }
        let mut spares = inputs::interleaved(groups);
        spares.truncate(MAX_MUTANTS - usual.len());
        let mutant = |(span, after): (Span, String)| {
            let (above, below) = (&self.source[..span.start as usize], span.end as usize..);
            Mutant {
                line: above.matches('\n').count() as u32 + 1,
                before: span.of(&self.source).to_owned(),
                source: format!("{above}{after}{}", &self.source[below]),
                after,
                caught: false,
                catchers: BTreeSet::new(),
            }
        };
        [usual, spares].map(|it| it.into_iter().map(mutant).collect())
    }
}

/// Runs the repository's code: the caller checks for consent.
pub fn characterize(
    root: &std::path::Path,
    subject: &Subject,
    progress: &dyn Progress,
) -> Result<Characterization, Refusal> {
    let sandbox = Sandbox::open(root)?;
    let tree = Tree {
        files: sandbox.check_out_blobs(std::iter::empty())?,
        settings: &Settings::read(&sandbox::sources(sandbox.origin()))?,
        sandbox: &sandbox,
    };
    let (recorder, title) = (
        Recorder::new(&tree, subject, progress)?,
        subject.callable.title(),
    );
    let file = &recorder.harness.file;
    let is_appended = file.path == subject.callable.path;
    if subject.is_pinned || !is_appended && tree.has("", &file.path) {
        let reason = format!("{} already pins `{title}`", file.path);
        let next = "Delete that test to record it again.";
        return Err(Refusal::new(Status::NoChange, reason, next));
    }
    let cases = inputs::cases(&subject.callable).into_iter();
    let mut calls: Vec<_> = cases.map(|it| subject.call(it)).collect();
    progress.stage("recording what it does");
    let first = recorder.record(&mut calls)?;
    let began = Instant::now();
    let mut steady = recorder.probe_subject(&calls)?;
    let patience = MUTANT_PATIENCE + began.elapsed() * 5;
    steady.retain(|at, outcome| {
        let text = outcome.kind.clone() + &outcome.fields.concat();
        // No other run shares the place where this one ran.
        let is_portable = !text.contains(&*sandbox.root().to_string_lossy());
        let is_writable = outcome.kind != "skip" && text.len() <= MAX_OUTCOME_BYTES;
        first.get(at) == Some(outcome) && is_portable && is_writable
    });
    if steady.is_empty() {
        let why = "no input gave a result that is the same twice and can be written down";
        return Err(recorder.unproven(why));
    }
    let mut mutants = recorder.try_mutants(&calls, &steady, patience)?;
    let chosen = choose(&steady, &mutants);
    let checks = chosen.iter().map(|at| Check {
        case: &calls[*at].0,
        call: &calls[*at].1,
        expected: &steady[at],
    });
    let (failures, results) = checks.partition(|it| it.expected.kind == "error");
    let plan = TestPlan {
        headline: format!("Pins what {title} does today, right or wrong."),
        results,
        failures,
    };
    let test = subject.callable.writer.test(file, &plan);
    progress.stage("running the new test");
    let command = recorder.prove(&test, &mut mutants)?;
    let mut proposal = proposal(subject, &file.path, test);
    (proposal.evidence.warnings).extend(recorder.harness.warning.map(String::from));
    Ok(Characterization {
        proposal,
        file: file.path.clone(),
        framework: file.framework,
        command,
        folder: recorder.harness.folder.clone(),
        cases: chosen.len(),
        mutants,
    })
}

fn proposal(subject: &Subject, path: &str, mut text: String) -> Proposal {
    let before = (path == subject.callable.path).then(|| subject.source.clone());
    let source = before.as_deref().unwrap_or_default();
    if !source.is_empty() && !source.ends_with('\n') {
        text.insert(0, '\n');
    }
    if source.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    let edit = Edit {
        span: Span::at(source.len() as u32),
        text,
        provenance: Provenance::Extracted,
    };
    Proposal {
        operation: "characterize".into(),
        summary: format!("pin what {} does", subject.callable.title()),
        files: vec![FileProposal {
            path: path.to_owned(),
            before,
            edits: vec![edit],
            destination: Some(path.to_owned()),
        }],
        evidence: Default::default(),
    }
}

/// First the calls that catch the most mutants, then those that show something new.
fn choose(steady: &Outcomes, mutants: &[Mutant]) -> BTreeSet<usize> {
    let mut chosen = BTreeSet::new();
    let mut left: Vec<_> = mutants.iter().map(|it| &it.catchers).collect();
    let catches = |left: &[&BTreeSet<_>], at| left.iter().filter(|by| by.contains(at)).count();
    while let Some(best) = steady.keys().rev().max_by_key(|&at| catches(&left, at))
        && catches(&left, best) > 0
    {
        chosen.insert(*best);
        left.retain(|by| !by.contains(best));
    }
    // One of each kind, so that an error is pinned even where values are many.
    type Likeness = fn(&Outcome, &Outcome) -> bool;
    let rounds: [(Likeness, _); 3] = [
        (|a, b| a.kind == b.kind, USUAL_CASES),
        (|a, b| a == b, USUAL_CASES),
        (|_, _| false, USUAL_CASES / 2),
    ];
    for (is_like, wanted) in rounds {
        for (&at, outcome) in steady {
            if chosen.len() < wanted && !chosen.iter().any(|it| is_like(&steady[it], outcome)) {
                chosen.insert(at);
            }
        }
    }
    chosen
}
