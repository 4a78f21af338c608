//! Shows that the gates load the copy's changed files. A gate that loads an installed or an
//! earlier build of them, or none, would pass whatever they held.
//!
//! The tool's own list of what it compiled, or its coverage, is evidence at no cost. For the rest
//! the gate runs again, with a canary in each file.

mod search;
mod target;

use recut_languages::is_test_path;
use std::collections::BTreeSet;
use std::path::Path;

use recut_model::Refusal;

use crate::coverage::Hit;
use crate::executor::{Executor, GateRuns};
use crate::gate::{Observed, Runner};
use crate::report::some_of;
use crate::stacks::installed::is_dependency;
use crate::stacks::{self, Role, Touched};
use crate::tree::{Tree, ancestors};
use crate::{ChangedFile, GateKind, settings};
use search::Search;
use target::Target;

/// Targets, by their position.
type Numbers = BTreeSet<usize>;

/// How many files near a deleted one are tried in its place.
const STAND_INS: usize = 50;

/// Makes inconclusive the tests that load none of the change. Gives the changed files that no gate
/// was shown to load or compile.
pub fn examine(
    executor: &Executor,
    tree: &Tree,
    touched: &Touched,
    runs: &mut [GateRuns],
) -> Result<Vec<String>, Refusal> {
    let (targets, required) = targets(executor, tree, touched);
    let concerned = |run: &GateRuns| -> Numbers {
        let is_own = |it: &Target| {
            let is_read = it.role == Role::Data && run.gate.stack.is_some();
            is_read || run.gate.concerns(tree, it.path, it.role)
        };
        (0..targets.len())
            .filter(|&at| is_own(&targets[at]))
            .collect()
    };
    let evident = |run: &GateRuns| -> Numbers {
        let own = concerned(run).into_iter();
        own.filter(|&at| shows(run.reference(), &targets[at]))
            .collect()
    };
    let standing = runs.iter().filter(|run| run.is_conclusive());
    let mut shown: Numbers = standing.flat_map(evident).collect();
    let mut tested = Numbers::new();
    for run in runs.iter_mut().filter(|run| run.is_conclusive()) {
        let (own, mut loaded) = (concerned(run), evident(run));
        let is_tests = run.gate.kind == GateKind::Tests;
        let has_sources = own.iter().any(|&at| targets[at].role != Role::Data);
        let must_load = is_tests && has_sources && !run.gate.is_dependent;
        let wanted = match must_load && loaded.is_empty() {
            true => own.clone(),
            false => &(&own & &required) - &shown,
        };
        let mut search = Search::new(executor, run, &targets);
        loaded.extend(search.find(wanted, &(&required - &shown))?);
        // With no test named, only the exit status tells, and `|| true` would hide it.
        let is_opaque = is_tests
            && run.reference().runner == Runner::Unknown
            && run.reference().tests.is_empty();
        let cannot_fail = is_opaque && !loaded.is_empty() && !search.can_fail(&loaded)?;
        run.verdict.seconds += search.seconds;
        let paths = |numbers: &Numbers| some_of(&paths(&targets, numbers));
        if cannot_fail {
            let why = format!("it passes even with {} broken", paths(&loaded));
            run.verdict.doubt(why);
        } else if must_load && loaded.is_empty() {
            run.verdict.doubt(format!(
                "it doesn't load {}: no test imports that, or the tests load an installed or \
                 earlier build",
                paths(&own)
            ));
        } else {
            tested.extend(loaded.iter().filter(|_| is_tests));
            shown.extend(loaded);
        }
    }
    let unloaded = paths(&targets, &(&(&required & &shown) - &tested));
    doubt_stale_loads(executor, tree, touched, &unloaded, runs)?;
    let unchecked = paths(&targets, &(&required - &shown));
    Ok(unchecked.into_iter().map(str::to_owned).collect())
}

fn paths<'a>(targets: &[Target<'a>], numbers: &Numbers) -> Vec<&'a str> {
    let mut paths: Vec<_> = numbers.iter().map(|&at| targets[at].path).collect();
    paths.dedup();
    paths
}

fn shows(run: &Observed, target: &Target) -> bool {
    let lines = run
        .coverage
        .as_ref()
        .ok()
        .and_then(|it| it.get(target.path));
    match &target.condition {
        Some((_, own)) => lines.is_some_and(|it| it.range(own.clone()).next().is_some()),
        None if run.compiled.contains(target.path) => true,
        None => lines.is_some_and(|it| it.values().any(|it| *it != Hit::Never)),
    }
}

/// All that canaries may go in, and those of them that some gate must load.
fn targets<'a>(
    executor: &Executor<'a>,
    tree: &'a Tree,
    touched: &'a Touched,
) -> (Vec<Target<'a>>, Numbers) {
    let mut all = Vec::new();
    let mut gone = None;
    let changed = || (executor.changes.iter().zip(touched.roles())).filter(|(it, _)| it.differs());
    let has_code = changed().any(|(_, role)| matches!(role, Role::Source(_) | Role::Unsupported));
    for (file, role) in changed() {
        // Most data is read by no test, so it gets a canary only where it is the whole change.
        let is_wanted = role != Role::Prose && (role != Role::Data || !has_code);
        if !is_wanted || settings::matches(&executor.settings.unchecked, &file.path) {
            continue;
        }
        // What a move takes along and git ignores, such as installed packages, is no part of it.
        let own = (!is_dependency(&file.path)).then(|| Target::all_in(file, role));
        match own.filter(|it| !it.is_empty()) {
            Some(own) => all.extend(own),
            None => gone = gone.or((role != Role::Data).then_some((file.path.as_str(), role))),
        }
    }
    let required = (0..all.len()).collect();
    if let Some((path, role)) = gone.filter(|_| all.is_empty()) {
        all = stand_ins(tree, path, role);
    }
    (all, required)
}

/// Where the change leaves nothing to load, its neighbours show whether the tests run the copy.
fn stand_ins<'a>(tree: &'a Tree, path: &str, role: Role) -> Vec<Target<'a>> {
    let is_like = |it: &&str| !is_test_path(it) && stacks::role(it, String::new) == role;
    let target = |path| Target::read(tree.sandbox.root(), path, role);
    let near = |folder| -> Vec<_> {
        let like = tree.under(folder).filter(is_like);
        like.take(STAND_INS).filter_map(target).collect()
    };
    (ancestors(path).map(near).find(|it| !it.is_empty())).unwrap_or_default()
}

/// Doubts the tests that load a file which the change deletes, or an earlier build of one that it
/// edits: they get it from an install or a build that is old. `unloaded` are the changed files that
/// no test was seen to load.
fn doubt_stale_loads(
    executor: &Executor,
    tree: &Tree,
    touched: &Touched,
    unloaded: &[&str],
    runs: &mut [GateRuns],
) -> Result<(), Refusal> {
    let mut targets = Vec::new();
    for (file, role) in executor.changes.iter().zip(touched.roles()) {
        let old =
            (file.before.clone()).filter(|_| role.may_be_installed() && is_deleted(executor, file));
        targets.extend(old.map(|it| Target::new(&file.path, role, it)));
    }
    let sources = targets
        .iter()
        .map(|it| it.path)
        .chain(unloaded.iter().copied());
    let (builds, role) = stacks::earlier_builds(executor.sandbox, &Vec::from_iter(sources));
    targets
        .extend((builds.iter()).filter_map(|it| Target::read(executor.sandbox.origin(), it, role)));
    for run in (runs.iter_mut()).filter(|it| it.gate.kind == GateKind::Tests && it.is_conclusive())
    {
        let is_own = |&at: &usize| run.gate.concerns(tree, targets[at].path, targets[at].role);
        let own: Numbers = (0..targets.len()).filter(is_own).collect();
        let mut search = Search::new(executor, run, &targets);
        let loaded = search.trace(&own)?;
        run.verdict.seconds += search.seconds;
        if !loaded.is_empty() {
            let paths = some_of(&paths(&targets, &loaded));
            let why = format!("its tests still load {paths}, which the change deletes or outdates");
            run.verdict.doubt(why);
        }
    }
    Ok(())
}

/// A test is found by its place, and `a.js` would come before the `a/index.js` that it became.
fn is_deleted(executor: &Executor, file: &ChangedFile) -> bool {
    let module = |it: &ChangedFile| Path::new(&it.path).with_extension("");
    let succeeds = |it: &ChangedFile| it.after.is_some() && module(it).starts_with(module(file));
    file.after.is_none()
        && !is_test_path(&file.path)
        && !is_dependency(&file.path)
        && !executor.changes.iter().any(succeeds)
}
