//! Checks that tests which show no new failure aren't hiding one: that all of them ran, and that no
//! old failure stopped the rest.

use recut_languages::is_test_path;
use recut_model::Refusal;

use crate::GateKind;
use crate::executor::{Executor, GateRuns, Purpose};
use crate::gate::{Observed, Runner, Test};
use crate::report::some_of;
use crate::stacks::output::{is_empty_file, tally};

/// Makes the gate inconclusive unless all its tests ran, as before, and some of them passed.
pub fn examine(executor: &Executor, run: &mut GateRuns) -> Result<(), Refusal> {
    if run.gate.kind != GateKind::Tests || !run.is_conclusive() {
        return Ok(());
    }
    let after = &run.after;
    let unloaded = after.unloaded.as_ref();
    let mut doubt = (unloaded.map(|it| format!("the tests of {it} fail to load")))
        .or_else(|| run.before.and_then(|before| vanished(before, after)))
        .or_else(|| {
            (ran_nothing(after) && !run.gate.is_dependent).then(|| "no test ran".to_owned())
        });
    if doubt.is_none() && !after.is_green() {
        doubt = set_failures_aside(executor, run)?;
    }
    if let Some(why) = doubt {
        run.verdict.doubt(why);
    }
    Ok(())
}

fn ran_nothing(run: &Observed) -> bool {
    match run.runner == Runner::Unknown && run.tests.is_empty() {
        true => tally(&run.output) == Some(0),
        false => run.named(Test::Passed).next().is_none(),
    }
}

/// A renamed or moved test leaves under one name and comes under another.
fn vanished(before: &Observed, after: &Observed) -> Option<String> {
    if before.tests.is_empty() && after.tests.is_empty() {
        let (then, now) = (tally(&before.output)?, tally(&after.output).unwrap_or(0));
        return (now < then)
            .then(|| format!("{then} tests passed before the change, and {now} now"));
    }
    let gone = Vec::from_iter(before.ran_but_not_in(Some(after)));
    let mut new = Vec::from_iter(after.ran_but_not_in(Some(before)));
    if !gone.iter().any(|it| is_empty_file(it)) {
        new.retain(|it| !is_empty_file(it));
    }
    new.retain(|it| !before.tests.contains_key(*it));
    let is_skipped = gone.iter().any(|it| after.tests.contains_key(*it));
    (is_skipped || gone.len() > new.len()).then(|| {
        format!(
            "tests that ran before the change no longer do: {}",
            some_of(&gone)
        )
    })
}

/// A runner may stop at a failure, and what a failing test reaches is not checked. So the tests
/// run again without the failing ones, and must then all pass.
fn set_failures_aside(executor: &Executor, run: &mut GateRuns) -> Result<Option<String>, Refusal> {
    let left_out = executor.sandbox.left_out();
    if !left_out.is_empty() {
        return Ok(Some(format!(
            "tests fail, perhaps for want of {}",
            some_of(&left_out)
        )));
    }
    if let Some(problem) = run.after.diagnostics.first() {
        return Ok(Some(format!("some tests can't run: {}", problem.shown)));
    }
    match run.after.runner {
        Runner::Unknown | Runner::Reporting => {
            let why = "an old failure may have kept later tests from running; mend or skip it, or \
                       say `exhaustive = true` for a command of your own";
            return Ok(Some(why.into()));
        }
        Runner::Exhaustive => {
            run.after.coverage = Err("some tests fail, and their share can't be told apart".into());
            return Ok(None);
        }
        Runner::Selective => {}
    }
    let purpose = Purpose {
        without: Some(&run.after),
        ..Purpose::measuring("without its old failures")
    };
    let passing = executor.repeat(run.gate, purpose)?;
    run.verdict.seconds += passing.seconds;
    if !passing.is_green() || ran_nothing(&passing) {
        let failed: Vec<_> = passing.named(Test::Failed).collect();
        return Ok(Some(match &failed[..] {
            [] => "it doesn't pass without its old failures either".to_owned(),
            _ => format!("with its old failures left out, {} fails", some_of(&failed)),
        }));
    }
    let doubt = only_failures_reach(executor, &run.after, &passing);
    run.passing = Some(passing);
    Ok(doubt.filter(|_| executor.compares()))
}

fn only_failures_reach(executor: &Executor, all: &Observed, passing: &Observed) -> Option<String> {
    let (all, passing) = (all.coverage.as_ref().ok()?, passing.coverage.as_ref().ok()?);
    let sources = (executor.changes.iter()).filter(|it| !is_test_path(&it.path));
    let mut lines = sources.flat_map(|file| file.lines.iter().map(|&line| (&file.path, line)));
    let (path, line) =
        lines.find(|&(path, at)| all.reaches(path, at) && !passing.reaches(path, at))?;
    Some(format!(
        "the only tests that run {path}:{line} failed before the change too"
    ))
}
