//! Shows that the gates load the copy's changed files. A gate that loads an installed or an
//! earlier build of them, or none, would pass whatever they held.
//!
//! The tool's own list of what it compiled, or its coverage, is evidence at no cost. For the rest
//! the gate runs again, with a canary in each file.

mod canary;
mod probe;
mod stale;

use std::collections::BTreeSet;

use recut_index::facts::{Kind, ScopeId};
use recut_model::Refusal;
use recut_toolchain::{Blob, BlobKind};

use crate::bench::{Tree, folders_above};
use crate::change::text;
use crate::gate::{Observed, Runner};
use crate::report::some_of;
use crate::rig::{Rig, Run};
use crate::stacks::{self, Role, Stack, Touched};
use crate::{ChangedFile, GateKind, settings};
use canary::Target;
use probe::Probe;

/// Targets, by their position.
type Numbers = BTreeSet<usize>;

/// How many files near a deleted one are tried in its place.
const STAND_INS: usize = 50;

/// Makes inconclusive the tests that load none of the change. Gives the changed files that no gate
/// was shown to load or compile.
pub fn examine(
    rig: &Rig,
    tree: &Tree,
    touched: &Touched,
    runs: &mut [Run],
) -> Result<Vec<String>, Refusal> {
    let (targets, required) = targets(rig, tree, touched);
    let concerned = |run: &Run| -> Numbers {
        let is_own = |it: &Target| {
            let is_read = it.role == Role::Data && run.gate.stack.is_some();
            is_read || run.gate.concerns(tree, it.path, it.role)
        };
        (0..targets.len())
            .filter(|&at| is_own(&targets[at]))
            .collect()
    };
    let evident = |run: &Run| -> Numbers {
        let own = concerned(run).into_iter();
        own.filter(|&at| shows(run.sound(), &targets[at])).collect()
    };
    let standing = runs.iter().filter(|run| run.stands());
    let mut witnessed: Numbers = standing.flat_map(evident).collect();
    let mut tested = Numbers::new();
    for run in runs.iter_mut().filter(|run| run.stands()) {
        let (own, mut loaded) = (concerned(run), evident(run));
        let is_tests = run.gate.kind == GateKind::Tests;
        let has_sources = own.iter().any(|&at| targets[at].role != Role::Data);
        let must_load = is_tests && has_sources && !run.gate.is_bystander;
        let wanted = match must_load && loaded.is_empty() {
            true => own.clone(),
            false => &(&own & &required) - &witnessed,
        };
        let mut probe = Probe::new(rig, run, &targets);
        loaded.extend(probe.find(wanted, &(&required - &witnessed))?);
        // With no test named, only the exit status tells, and `|| true` would hide it.
        let is_opaque =
            is_tests && run.sound().runner == Runner::Unknown && run.sound().tests.is_empty();
        let is_deaf = is_opaque && !loaded.is_empty() && !probe.can_fail(&loaded)?;
        run.judged.seconds += probe.seconds;
        let paths = |numbers: &Numbers| some_of(&paths(&targets, numbers));
        if is_deaf {
            let why = format!("it passes even with {} broken", paths(&loaded));
            run.judged.doubt(why);
        } else if must_load && loaded.is_empty() {
            run.judged.doubt(format!(
                "it doesn't load {}: no test imports that, or the tests load an installed or \
                 earlier build",
                paths(&own)
            ));
        } else {
            tested.extend(loaded.iter().filter(|_| is_tests));
            witnessed.extend(loaded);
        }
    }
    let unloaded = paths(&targets, &(&(&required & &witnessed) - &tested));
    stale::examine(rig, tree, touched, &unloaded, runs)?;
    let unchecked = paths(&targets, &(&required - &witnessed));
    Ok(unchecked.into_iter().map(str::to_owned).collect())
}

fn paths<'a>(targets: &[Target<'a>], numbers: &Numbers) -> Vec<&'a str> {
    let mut paths: Vec<_> = numbers.iter().map(|&at| targets[at].path).collect();
    paths.dedup();
    paths
}

fn shows(run: &Observed, target: &Target) -> bool {
    let lines = run.reach.as_ref().ok().and_then(|it| it.get(target.path));
    match &target.condition {
        Some(condition) => {
            lines.is_some_and(|it| it.range(condition.lines.clone()).next().is_some())
        }
        None => run.compiled.contains(target.path) || lines.is_some_and(crate::coverage::any_ran),
    }
}

/// All that canaries may go in, and those of them that some gate must load.
fn targets<'a>(rig: &Rig<'a>, tree: &'a Tree, touched: &'a Touched) -> (Vec<Target<'a>>, Numbers) {
    let mut all = Vec::new();
    let mut gone = None;
    let changed = || (rig.changes.iter().zip(touched.roles())).filter(|(it, _)| it.differs());
    let has_code = changed().any(|(_, role)| matches!(role, Role::Source(_) | Role::Unsupported));
    for (file, role) in changed() {
        // Most data is read by no test, so it is probed only where it is the whole change.
        let is_wanted = role != Role::Prose && (role != Role::Data || !has_code);
        if !is_wanted || settings::matches(&rig.settings.unchecked, &file.path) {
            continue;
        }
        let blob = file.after.as_ref().filter(|it| it.kind != BlobKind::Link);
        // What a move takes along and git ignores, such as installed packages, is no part of it.
        let Some(blob) = blob.filter(|_| !only_declares(file, role) && !is_dependency(&file.path))
        else {
            gone = gone.or((role != Role::Data).then_some((file.path.as_str(), role)));
            continue;
        };
        let conditions = canary::conditions(&file.path, &text(&file.after), &file.lines);
        let parts = [None].into_iter().chain(conditions.into_iter().map(Some));
        all.extend(parts.map(|condition| Target {
            path: &file.path,
            role,
            blob: blob.clone(),
            condition,
        }));
    }
    let required = (0..all.len()).collect();
    if let Some((path, role)) = gone.filter(|_| all.is_empty()) {
        all = stand_ins(tree, path, role);
    }
    (all, required)
}

fn is_dependency(path: &str) -> bool {
    path.split('/')
        .any(|it| matches!(it, "node_modules" | "site-packages"))
}

/// A file of types has nothing to run.
fn only_declares(file: &ChangedFile, role: Role) -> bool {
    let language = recut_languages::ALL.iter().find(|it| it.claims(&file.path));
    let has_only_types = |blob: &Option<Blob>| {
        let facts = language.and_then(|it| it.lower(&file.path, &text(blob)).ok());
        facts.is_some_and(|facts| {
            let kinds = || facts.decls_in(ScopeId::FILE).map(|id| facts[id].kind);
            let is_type = |kind| matches!(kind, Kind::Interface | Kind::TypeAlias);
            let is_erased = |it| is_type(it) || matches!(it, Kind::Import | Kind::Shape);
            facts.calls.is_empty()
                && facts.imports.iter().all(|it| it.type_only)
                && kinds().any(is_type)
                && kinds().all(is_erased)
        })
    };
    let parses = || language.is_some_and(|it| it.lower(&file.path, &text(&file.after)).is_ok());
    (file.path.ends_with(".pyi") || file.path.ends_with(".d.ts")) && parses()
        || role == Role::Source(Stack::JavaScript)
            && has_only_types(&file.after)
            && (file.before.is_none() || has_only_types(&file.before))
}

/// Where the change leaves nothing to load, its neighbours show whether the tests run the copy.
fn stand_ins<'a>(tree: &'a Tree, path: &str, role: Role) -> Vec<Target<'a>> {
    let is_like =
        |it: &&str| !recut_insight::is_test_path(it) && stacks::role(it, String::new) == role;
    let target = |path| {
        let bytes = std::fs::read(tree.path(path)).ok()?;
        let kind = crate::change::kind_of(&tree.path(path));
        Some(Target {
            path,
            role,
            blob: Blob { bytes, kind },
            condition: None,
        })
    };
    let near = |folder| -> Vec<_> {
        let like = tree.under(folder).filter(is_like);
        like.take(STAND_INS).filter_map(target).collect()
    };
    (folders_above(path).map(near).find(|it| !it.is_empty())).unwrap_or_default()
}
