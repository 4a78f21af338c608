//! The ways in which tests can show no new failure, and still hide one.

use recut_model::Refusal;

use crate::gate::{Observed, Runner, Test};
use crate::report::some_of;
use crate::rig::{Purpose, Rig, Run};
use crate::{GateKind, pattern};

/// Makes the gate inconclusive unless all its tests ran, as before, and some of them passed.
pub fn examine(rig: &Rig, run: &mut Run) -> Result<(), Refusal> {
    if run.gate.kind != GateKind::Tests || !run.stands() {
        return Ok(());
    }
    let after = &run.after;
    let unloaded = after.unloaded.as_ref();
    let mut doubt = (unloaded.map(|it| format!("the tests of {it} fail to load")))
        .or_else(|| run.before.and_then(|before| vanished(before, after)))
        .or_else(|| {
            (ran_nothing(after) && !run.gate.is_bystander).then(|| "no test ran".to_owned())
        });
    if doubt.is_none() && !after.is_green() {
        doubt = set_failures_aside(rig, run)?;
    }
    if let Some(why) = doubt {
        run.judged.doubt(why);
    }
    Ok(())
}

fn ran_nothing(run: &Observed) -> bool {
    match run.runner == Runner::Unknown && run.tests.is_empty() {
        true => tally(&run.output) == Some(0),
        false => run.named(Test::Passed).next().is_none(),
    }
}

/// How many tests, or Go packages, passed by the summaries of the common runners, if there is one.
fn tally(output: &str) -> Option<u64> {
    let counted = pattern!(
        r"(?m)\b(\d+) (?:tests? )?(?:passed|passing)\b|^Ran (\d+) tests?\b|^\S+ pass (\d+)$|\bTests run: (\d+)|\bPassed: +(\d+)"
    );
    let go = pattern!(r"(?m)^ok +\t\S+\t.*$");
    let none = pattern!(r"(?i)\bno tests? (ran|found|files|to run)\b");
    let numbers = counted
        .captures_iter(output)
        .map(|it| it.extract::<1>().1[0]);
    let packages = go
        .find_iter(output)
        .filter(|it| !none.is_match(it.as_str()));
    let counts = (numbers.filter_map(|it| it.parse().ok())).chain(packages.map(|_| 1));
    (counts.reduce(u64::saturating_add)).or(none.is_match(output).then_some(0))
}

/// A renamed or moved test leaves under one name and comes under another.
fn vanished(before: &Observed, after: &Observed) -> Option<String> {
    if before.tests.is_empty() && after.tests.is_empty() {
        let (then, now) = (tally(&before.output)?, tally(&after.output).unwrap_or(0));
        return (now < then)
            .then(|| format!("{then} tests passed before the change, and {now} now"));
    }
    let only_in = |side: &'_ Observed, other: &Observed| -> Vec<String> {
        let ran = side.tests.iter().filter(|(_, it)| **it != Test::Skipped);
        let is_absent =
            |name: &&String| other.tests.get(*name).is_none_or(|it| *it == Test::Skipped);
        ran.map(|(name, _)| name)
            .filter(is_absent)
            .cloned()
            .collect()
    };
    let (gone, mut new) = (only_in(before, after), only_in(after, before));
    // Node counts a file with no test in it as one that passes.
    let is_file = |name: &String| pattern!(r"^\S+\.[cm]?[jt]s$").is_match(name);
    if !gone.iter().any(is_file) {
        new.retain(|it| !is_file(it));
    }
    new.retain(|it| !before.tests.contains_key(it));
    let is_skipped = gone.iter().any(|it| after.tests.contains_key(it));
    (is_skipped || gone.len() > new.len()).then(|| {
        format!(
            "tests that ran before the change no longer do: {}",
            some_of(&gone)
        )
    })
}

/// A runner may stop at a failure, and what a failing test reaches is not checked. So the tests
/// run again without the failing ones, and must then all pass.
fn set_failures_aside(rig: &Rig, run: &mut Run) -> Result<Option<String>, Refusal> {
    let left_out = rig.sandbox.left_out();
    if !left_out.is_empty() {
        return Ok(Some(format!(
            "tests fail, perhaps for want of {}",
            some_of(&left_out)
        )));
    }
    if let Some(problem) = run.after.problems.first() {
        return Ok(Some(format!("some tests can't run: {}", problem.shown)));
    }
    match run.after.runner {
        Runner::Unknown | Runner::Reporting => {
            let why = "an old failure may have kept later tests from running; mend or skip it, or \
                       say `exhaustive = true` for a command of your own";
            return Ok(Some(why.into()));
        }
        Runner::Exhaustive => {
            run.after.reach = Err("some tests fail, and their share can't be told apart".into());
            return Ok(None);
        }
        Runner::Selective => {}
    }
    let purpose = Purpose {
        without: Some(&run.after),
        ..Purpose::measuring("without its old failures")
    };
    let passing = rig.repeat(run.gate, purpose)?;
    run.judged.seconds += passing.seconds;
    if !passing.is_green() || ran_nothing(&passing) {
        let failed: Vec<_> = passing.named(Test::Failed).collect();
        return Ok(Some(match &failed[..] {
            [] => "it doesn't pass without its old failures either".to_owned(),
            _ => format!("with its old failures left out, {} fails", some_of(&failed)),
        }));
    }
    let doubt = only_failures_reach(rig, &run.after, &passing);
    run.passing = Some(passing);
    Ok(doubt.filter(|_| rig.compares()))
}

fn only_failures_reach(rig: &Rig, all: &Observed, passing: &Observed) -> Option<String> {
    let (all, passing) = (all.reach.as_ref().ok()?, passing.reach.as_ref().ok()?);
    let sources = (rig.changes.iter()).filter(|it| !recut_insight::is_test_path(&it.path));
    let mut lines = sources.flat_map(|file| file.lines.iter().map(|&line| (&file.path, line)));
    let (path, line) =
        lines.find(|&(path, at)| all.reaches(path, at) && !passing.reaches(path, at))?;
    Some(format!(
        "the only tests that run {path}:{line} failed before the change too"
    ))
}
