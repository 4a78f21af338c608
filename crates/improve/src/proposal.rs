//! The answer to a request about architecture: what the module graph shows, cut into slices.

use recut_index::paths::file_name;
use recut_languages::is_test_path;
use std::collections::BTreeMap;

use recut_architecture::{EdgeKind, ModuleGraph, package_of};
use recut_index::Program;
use recut_model::Refusal;
use recut_verify::Tier;
use serde::Serialize;

use crate::job::Scope;
use crate::targets::{self, Found, Task, Work, at_line};
use crate::{Job, Target, TargetKind};

/// A file is misplaced if at least this many files use it, all in one other package.
const FOREIGN_USERS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct ArchitectureProposal {
    pub problem: Vec<String>,
    pub slices: Vec<Slice>,
    pub phases: Vec<Phase>,
    pub risks: Vec<String>,
}

/// What one run can do, once a person has approved it by its key.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    #[serde(flatten)]
    pub target: Target,
    /// `improve` applies none above O2.
    pub tier: Tier,
    /// Whether the built-in implementer has a change for it.
    pub built_in: bool,
    /// How it would be done, or why recut can't do it alone.
    pub approach: String,
    /// How many files depend on its files, at any distance.
    pub dependents: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Phase {
    pub title: String,
    /// By key, those that the fewest files depend on first.
    pub slices: Vec<String>,
}

/// Everything that could be a slice.
pub(crate) fn tasks(program: &Program, job: &Job, scope: &Scope) -> Result<Found, Refusal> {
    let graph = ModuleGraph::of(program);
    let mut found = targets::violations(program, job, scope)?;
    (found.tasks).retain(|it| matches!(it.work, Work::Manual(_)));
    let hints = targets::hints(program, job, scope)?;
    let is_wide = |it: &Task| match it.target.kind {
        TargetKind::Duplicate => it.target.files().min() != it.target.files().max(),
        kind => kind == TargetKind::OversizedFile,
    };
    found.tasks.extend(hints.tasks.into_iter().filter(is_wide));
    found.warnings.extend(hints.warnings);
    found.tasks.extend(cycles(&graph, scope));
    found.tasks.extend(misplaced(&graph, scope));
    Ok(found)
}

fn cycles(graph: &ModuleGraph, scope: &Scope) -> Vec<Task> {
    let mut all = graph.cycles();
    all.retain(|it| it.kind == EdgeKind::Runtime && it.files.iter().any(|it| scope.admits(it)));
    let task = |cycle: &recut_architecture::Cycle| {
        let (first, count) = (&cycle.files[0], cycle.files.len());
        let places = cycle.example.iter().map(|it| at_line(&it.from, it.line));
        let advice = "Move what both sides need into a file of its own in the same package, or \
                      make one import type-only.";
        Task {
            target: Target::new(
                TargetKind::Cycle,
                format!("cycle:{first}"),
                format!("Break the import cycle through {}", file_name(first)),
                format!("{count} files load each other, as in {}", cycle.spelled()),
                places.collect(),
            ),
            work: Work::Manual(advice.to_owned()),
            size: count as u32,
        }
    };
    all.iter().map(task).collect()
}

/// Files that neither use nor serve their own package, and that only one other package uses.
fn misplaced(graph: &ModuleGraph, scope: &Scope) -> Vec<Task> {
    let mut users = BTreeMap::<&str, Vec<&str>>::new();
    let mut sizes = BTreeMap::<&str, usize>::new();
    for edge in graph.edges().iter().filter(|it| !is_test_path(&it.from)) {
        users
            .entry(edge.target())
            .or_default()
            .push(package_of(&edge.from));
    }
    for file in graph.files() {
        *sizes.entry(package_of(&file.path)).or_default() += 1;
    }
    let task = |(path, users): (&str, Vec<&str>)| {
        let (home, other) = (package_of(path), users[0]);
        let needs_home = (graph.imports_of(path).iter()).any(|it| package_of(&it.to) == home);
        let is_foreign = users.len() >= FOREIGN_USERS && users.iter().all(|it| *it == other);
        let is_stray = is_foreign && other != home && !needs_home && sizes.get(home) > Some(&1);
        let name = file_name(path);
        (is_stray && graph.index_of(path).is_some() && scope.admits(path)).then(|| Task {
            target: Target::new(
                TargetKind::MisplacedFile,
                format!("misplaced:{path}"),
                format!("Move {name} to {other}"),
                format!("its {} users are all in {other}", users.len()),
                vec![at_line(path, 1)],
            ),
            work: Work::Excluded(format!(
                "a move between packages is O3, which improve never applies; preview it with \
                 `recut move {path} {other}/{name}`"
            )),
            size: 1,
        })
    };
    users.into_iter().filter_map(task).collect()
}

const PHASES: [(&str, &[TargetKind]); 4] = [
    (
        "Give each file one job, inside its package",
        &[TargetKind::OversizedFile, TargetKind::Duplicate],
    ),
    ("Make imports point one way", &[TargetKind::Cycle]),
    ("Hold the layers to the rules", &[TargetKind::Violation]),
    (
        "Move files between packages, by hand",
        &[TargetKind::MisplacedFile],
    ),
];

/// `all` are the targets of [`tasks`], of which `slices` may be only the first few.
pub(crate) fn compose(
    graph: &ModuleGraph,
    scope: &Scope,
    all: &[Task],
    mut slices: Vec<Slice>,
) -> ArchitectureProposal {
    for slice in &mut slices {
        let files: Vec<_> = slice.target.files().collect();
        slice.dependents = graph.dependents_of(&files).len();
    }
    let phase = |(title, kinds): (&str, &[TargetKind])| {
        let mut own: Vec<_> =
            (slices.iter().filter(|it| kinds.contains(&it.target.kind))).collect();
        own.sort_by_key(|it| it.dependents);
        (!own.is_empty()).then(|| Phase {
            title: title.to_owned(),
            slices: own.iter().map(|it| it.target.key.clone()).collect(),
        })
    };
    ArchitectureProposal {
        problem: problem(graph, scope, all),
        phases: PHASES.into_iter().filter_map(phase).collect(),
        risks: risks(graph, scope, &slices),
        slices,
    }
}

fn problem(graph: &ModuleGraph, scope: &Scope, all: &[Task]) -> Vec<String> {
    let files =
        || (graph.files().iter()).filter(|it| scope.admits(&it.path) && !is_test_path(&it.path));
    let mut packages: Vec<_> = files().map(|it| package_of(&it.path)).collect();
    packages.sort_unstable();
    packages.dedup();
    let mut lines = vec![format!(
        "Source files in scope: {}. Packages: {}.",
        files().count(),
        packages.len()
    )];
    for (kind, what) in [
        (TargetKind::Cycle, "Import cycles"),
        (TargetKind::Violation, "Broken rules"),
        (TargetKind::OversizedFile, "Oversized files"),
        (TargetKind::Duplicate, "Code copied between files"),
        (
            TargetKind::MisplacedFile,
            "Files that only another package uses",
        ),
    ] {
        let own: Vec<_> = all.iter().filter(|it| it.target.kind == kind).collect();
        if let Some(worst) = own
            .iter()
            .rev()
            .max_by_key(|it| it.size)
            .map(|it| &it.target)
        {
            let (count, file) = (own.len(), worst.files().next().unwrap_or_default());
            lines.push(format!("{what}: {count}. In `{file}`, {}.", worst.detail));
        }
    }
    if all.is_empty() {
        lines.push("The module graph shows no cycle, broken rule or oversized file.".to_owned());
    }
    lines
}

fn risks(graph: &ModuleGraph, scope: &Scope, slices: &[Slice]) -> Vec<String> {
    let Some(widest) = slices.iter().max_by_key(|it| it.dependents) else {
        return Vec::new();
    };
    let mut risks = vec![
        "No test was run for this proposal. An O2 slice is applied only where the tests are a \
         strong net."
            .to_owned(),
    ];
    if widest.dependents > 0 {
        let (count, key) = (widest.dependents, &widest.target.key);
        risks.push(format!(
            "The widest slice is `{key}`, with {count} dependent files."
        ));
    }
    let by_judgement = slices.iter().filter(|it| !it.built_in).count();
    if by_judgement > 0 {
        risks.push(format!(
            "Slices that need an agent or a person, and so a review: {by_judgement}."
        ));
    }
    let unseen = (graph.unresolved().iter().map(|it| &*it.file))
        .chain(graph.unreadable().iter().map(|it| &*it.file))
        .filter(|it| scope.admits(it));
    if let Some(first) = unseen.clone().next() {
        risks.push(format!(
            "The graph may lack edges. Imports or files that couldn't be followed: {}, as in `{first}`.",
            unseen.count()
        ));
    }
    risks
}
