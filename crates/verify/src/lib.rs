//! The verdict on a diff, whoever made it: whether it is only a refactoring, and within policy.
//!
//! It *guesses* which refactorings the diff holds, and *replays* each on the base with recut's own
//! operation, accepting only what is `COMPLETE`. If the result is the *same* as the working tree up
//! to formatting, the structure is conserved. What differs is the *leftover*.
//!
//! ```no_run
//! # fn main() -> Result<(), recut_model::Refusal> {
//! use recut_verify::{Diff, Options, verify};
//!
//! let diff = Diff::open("/work/shop".as_ref(), Some("main"))?;
//! let mut policy = diff.policy()?;
//! policy.max_files = Some(3);
//! let verdict = verify(&diff, &policy, Options::default(), &recut_model::Silent)?;
//! println!("{} at {}", verdict.decision, verdict.confidence);
//! # Ok(()) }
//! ```

mod align;
mod behaviour;
mod checks;
mod diff;
mod documents;
mod explanation;
mod guess;
mod leftover;
mod mirror;
mod policy;
mod replay;
mod same;
mod similarity;

mod test_code;
mod tree;
mod verdict;

use recut_gates::Report;
use recut_index::{Answers, Program};
use recut_model::{Progress, Refusal};

pub use diff::Diff;
pub use policy::Policy;
pub use recut_refactor::Tier;
pub use verdict::{Code, Decision, Explanation, Finding, MIN_CONFIDENCE, Structure, Verdict};

/// By default nothing from the repository runs, and the verdict is at best `REVIEW`.
#[derive(Default)]
pub struct Options {
    pub gates: Gates,
    /// Lets language servers run the repository's code.
    pub allow_commands: bool,
}

#[derive(Default)]
pub enum Gates {
    #[default]
    Skip,
    /// Runs the repository's own checks, so the caller must have consent.
    Run,
    /// The report of a run that the caller has made on this very change.
    Ran(Box<Report>),
}

/// Writes nothing in the repository. Call it on a thread with [`recut_index::STACK_BYTES`] of stack.
pub fn verify(
    diff: &Diff,
    policy: &Policy,
    options: Options,
    progress: &dyn Progress,
) -> Result<Verdict, Refusal> {
    let mut findings = checks::paths(diff, policy)?;
    progress.stage("comparing the trees");
    let mut search = replay::Search::new(progress, options.allow_commands);
    let replay = search.explain(diff)?;
    let distance = |one, other| search.distance(one, other) as f64;
    let unexplained =
        distance(&replay.old, &replay.new) / distance(&diff.base, &diff.work).max(1.0);
    let moves = guess::likely_moves(&replay, &search.metric);
    drop(search);

    progress.stage("checking what is left");
    let answers = Answers::default();
    let [base, work, old, new] = [&diff.base, &diff.work, &replay.old, &replay.new]
        .map(|it| Program::new(&it.sources, &answers));
    let leftover = leftover::Leftover::of(diff, &replay, &moves, &old, &new);
    let structural = leftover.findings();
    let structure = match structural
        .iter()
        .any(|it| it.code == Code::UndocumentedBehavior)
    {
        true => Structure::Changed,
        false if structural.is_empty() && replay.unequal.is_empty() => Structure::Conserved,
        false => Structure::Unexplained,
    };
    let explained = explanation::of(diff, &replay, &old, &new);
    // A move that can't be replayed is no smaller for that.
    let unreplayed = moves.iter().map(|(from, to)| Tier::of_move(from, to));
    let tiers = explained.iter().map(|it| it.tier).chain(unreplayed);
    let tier = tiers.max().unwrap_or(Tier::O1);
    let subject = checks::Subject {
        diff,
        policy,
        replay: &replay,
        leftover: &leftover,
        base: &base,
        work: &work,
        moves: &moves,
        explained: &explained,
        structure,
    };
    findings.extend(structural);
    findings.extend(subject.findings()?);

    let gates = gate_report(options.gates, diff, progress)?;
    findings.extend(gates.iter().flat_map(|it| checks::gates(it, tier)));
    findings.sort_by(|a, b| {
        (b.effect, a.code, &a.file, a.line).cmp(&(a.effect, b.code, &b.file, b.line))
    });
    findings.dedup();
    let confidence = verdict::confidence(
        structure,
        (1.0 - unexplained).clamp(0.0, 1.0),
        gates.as_ref(),
    );
    Ok(Verdict {
        decision: verdict::decide(confidence, &findings),
        structure,
        tier,
        confidence,
        findings,
        gates,
        explained,
        warnings: explanation::warnings(&replay),
        base: diff.commit().to_owned(),
        files: diff.paths().map(str::to_owned).collect(),
    })
}

fn gate_report(
    wanted: Gates,
    diff: &Diff,
    progress: &dyn Progress,
) -> Result<Option<recut_gates::Report>, Refusal> {
    Ok(match wanted {
        Gates::Skip => None,
        Gates::Ran(report) => Some(*report),
        Gates::Run => {
            let changes = recut_gates::changes_since(diff.root(), diff.commit())?;
            Some(recut_gates::run(diff.root(), &changes, progress)?)
        }
    })
}

/// The JSON Schema of `[verify]` in `recut.toml`.
pub fn sections(
    generator: &mut schemars::SchemaGenerator,
) -> Vec<(&'static str, schemars::Schema)> {
    vec![("verify", generator.subschema_for::<Policy>())]
}
