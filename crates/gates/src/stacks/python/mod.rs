//! Python: pytest, Django's runner or unittest, in the project's own environment.

mod environment;
mod measure;

use std::collections::BTreeSet;

use recut_index::word_offsets;
use recut_toolchain::{Ending, Job};

use super::by_owner;
use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, operand, parent, spelled, with_users, within,
};
use crate::gate::{Gate, Observed, Runner, Test};
use crate::results::junit;
use crate::{GateKind, pattern};
use environment::extend_path;
pub use environment::{import_roots, prepare, python};
use measure::{can_import, measured};

pub const MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
];
const MANAGE: &str = "manage.py";

pub fn is_suite(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let has_tests = |folder: &str| tree.under(folder).any(is_suite);
    let is_project = |folder: &&str| MANIFESTS.iter().any(|name| tree.has(folder, name));
    let projects = by_owner(&[sources, data], |path| {
        let mut above = folders_above(path)
            .filter(is_project)
            .chain(tree.owner(path, &[MANAGE]));
        let declared = above.find(|it| has_tests(it));
        declared.or_else(|| (sources.contains(&path) && has_tests("")).then_some(""))
    });
    let gate = |folder: String| match django_site(tree, &folder) {
        Some(site) => Gate::new("django", GateKind::Tests, site, django),
        None if uses_pytest(tree, &folder) => Gate::new("pytest", GateKind::Tests, &folder, pytest),
        None => Gate::new("unittest", GateKind::Tests, &folder, unittest),
    };
    let changed = by_owner(&[sources], |path| tree.owner(path, &MANIFESTS));
    let users = with_users(changed.into_keys().collect(), &requirements(tree)).into_iter();
    let users: Vec<_> = users
        .filter(|it| !projects.contains_key(it) && has_tests(it))
        .collect();
    let users = users.into_iter().map(|folder| Gate {
        is_bystander: true,
        ..gate(folder)
    });
    let mut gates: Vec<_> = projects.into_keys().map(&gate).chain(users).collect();
    gates.sort_by(|a, b| a.folder.cmp(&b.folder));
    gates.dedup_by(|a, b| (&a.name, &a.folder) == (&b.name, &b.folder));
    gates
}

/// Between the repository's projects, by folder: one names another among its requirements.
fn requirements(tree: &Tree) -> Vec<(String, String)> {
    let files = tree
        .under("")
        .filter(|it| MANIFESTS.contains(&file_name(it)));
    let folders: BTreeSet<_> = (files
        .filter(|it| !recut_insight::is_test_path(it) && !it.contains("example"))
        .map(parent))
    .collect();
    let normalised = |folder: &str| {
        let all = manifests(tree, folder) + &tree.read(&join(folder, "requirements.txt"));
        all.to_lowercase().replace('-', "_")
    };
    let projects: Vec<_> = folders.into_iter().map(|it| (it, normalised(it))).collect();
    let mut edges = Vec::new();
    for (used, settings) in &projects {
        let name = pattern!(r#"\bname\s*=\s*["']?([\w.]+)"#).captures(settings);
        let names = |it: &str| {
            name.as_ref()
                .is_some_and(|name| word_offsets(it, &name[1]).next().is_some())
        };
        let users = projects
            .iter()
            .filter(|(user, settings)| user != used && names(settings));
        edges.extend(users.map(|(user, _)| ((*user).to_owned(), (*used).to_owned())));
    }
    edges
}

fn manifests(tree: &Tree, folder: &str) -> String {
    MANIFESTS
        .map(|name| tree.read(&join(folder, name)))
        .concat()
}

/// The folder of the `manage.py` that runs the project's tests, unless pytest is set up to.
fn django_site<'t>(tree: &'t Tree, folder: &str) -> Option<&'t str> {
    let has_own_settings = pattern!(r"DJANGO_SETTINGS_MODULE|--ds\b|pytest[-_]django");
    if tree.under(folder).any(|it| file_name(it) == "conftest.py")
        || uses_pytest(tree, folder) && has_own_settings.is_match(&manifests(tree, folder))
    {
        return None;
    }
    let scripts = tree.under(folder).filter(|it| file_name(it) == MANAGE);
    let sites = scripts
        .filter(|it| tree.read(it).contains("django"))
        .map(parent);
    // A library's example site holds none of its tests, or only some.
    let suites = |folder| tree.under(folder).filter(|it| is_suite(it)).count();
    sites
        .filter(|site| suites(site) == suites(folder))
        .min_by_key(|it| it.len())
}

pub fn uses_pytest(tree: &Tree, folder: &str) -> bool {
    let sign = pattern!(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)");
    let shows = |path: &str| {
        file_name(path) == "conftest.py" || (is_suite(path) && sign.is_match(&tree.read(path)))
    };
    manifests(tree, folder).contains("pytest") || tree.under(folder).any(shows)
}

fn pytest(bench: &Bench) -> Observed {
    let python = python(bench);
    let mut shown = bench.job(["python3", "-m", "pytest"]);
    add(&mut shown, bench.extra());
    let command = spelled(&shown);
    let report = format!("--junitxml={}", bench.report("junit.xml"));
    let options = [
        "-q",
        "-rfE",
        "--tb=short",
        "--maxfail=0",
        "--continue-on-collection-errors",
        &report,
    ];
    add(&mut shown, options);
    // Only the summary names a test as pytest wants it named.
    let summed_up = pattern!(
        r"(?m)^(?:FAILED|ERROR|SUBFAIL\w*(?:\[.*?\])?\s*(?:\(.*?\))?) (\S+::.*?)(?: - .*)?$"
    );
    let failed = bench
        .without
        .iter()
        .flat_map(|it| summed_up.captures_iter(&it.output));
    add(
        &mut shown,
        failed.map(|it| format!("--deselect={}", &it[1])),
    );
    let configured = manifests(bench.tree, bench.folder);
    // Either plugin would take the tests out of our measurement's sight.
    if pattern!(r"addopts[^\]]*--cov\b").is_match(&configured)
        && can_import(bench, &python, "pytest_cov")
    {
        add(&mut shown, ["--no-cov"]);
    }
    if bench.measures && can_import(bench, &python, "xdist") {
        add(&mut shown, ["-n0"]);
    }
    let mut observed = if can_import(bench, &python, "pytest") {
        measured(bench, &python, &command, &shown.arguments)
    } else {
        let job = Job {
            program: "pytest".into(),
            arguments: shown.arguments.split_off(2),
            ..python
        };
        let mut observed = bench.run_as(&command, &job);
        observed.reach = Err("pytest is installed apart from python3".into());
        observed
    };
    observed.record(junit(&bench.read_report("junit.xml")));
    let uncollected = pattern!(r"(?m)^_+ ERROR collecting (.+?) _+$").captures(&observed.output);
    observed.unloaded = uncollected.map(|it| it[1].to_owned());
    finished(observed)
}

fn django(bench: &Bench) -> Observed {
    // Without `--noinput`, a test database that the user keeps is an error rather than destroyed.
    run_unittest(
        bench,
        &python(bench),
        bench.job(["python3", MANAGE, "test", "--verbosity=2"]),
    )
}

fn unittest(bench: &Bench) -> Observed {
    let (tree, mut python) = (bench.tree, python(bench));
    let is_borrowed = pattern!(r"(^|/)(examples?|docs?|fixtures|testdata|vendor)/");
    let suites = tree
        .under(bench.folder)
        .filter_map(|it| within(bench.folder, it));
    let suites: Vec<_> = suites
        .filter(|it| is_suite(it) && !is_borrowed.is_match(it))
        .collect();
    // Discovery doesn't enter a folder that is no package, and takes one pattern.
    let is_loose =
        |folder: &&str| !folder.is_empty() && !tree.has(&join(bench.folder, folder), "__init__.py");
    let in_tests = suites
        .iter()
        .filter(|it| recut_insight::is_test_path(&join(parent(it), "x")));
    let loose: BTreeSet<_> = in_tests
        .flat_map(|it| folders_above(it))
        .filter(is_loose)
        .collect();
    let mut shown = bench.job(["python3", "-m", "unittest"]);
    match (
        loose.len(),
        suites.iter().all(|it| file_name(it).starts_with("test")),
    ) {
        (0, true) => add(&mut shown, ["discover", "-v"]),
        _ => {
            // Tests in such a folder import their helpers as if it were the top.
            loose
                .iter()
                .for_each(|it| extend_path(&mut python, &tree.path(&join(bench.folder, it))));
            add(&mut shown, ["-v"]);
            add(&mut shown, suites.iter().map(|it| operand(it)));
        }
    }
    run_unittest(bench, &python, shown)
}

fn run_unittest(bench: &Bench, python: &Job, mut shown: Job) -> Observed {
    // Choosing the passing tests by name would leave out those that `--failfast` kept from running.
    let extra = bench.extra().into_iter();
    add(
        &mut shown,
        extra.filter(|it| it != "-f" && it != "--failfast"),
    );
    let command = spelled(&shown);
    add(
        &mut shown,
        bench.without.iter().flat_map(|it| passing_patterns(it)),
    );
    let mut observed = measured(bench, python, &command, &shown.arguments);
    let name = |method: &str, owner: &str| {
        let class = owner.strip_suffix(&format!(".{method}")).unwrap_or(owner);
        format!("{class}::{method}")
    };
    let started = pattern!(r"(?m)^([\w.]+) \(([\w.]+)\)(?:\n.*)?? \.\.\. (skipped)?");
    let failed = pattern!(r"(?m)^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)");
    let started = started.captures_iter(&observed.output).map(|it| {
        let test = if it.get(3).is_some() {
            Test::Skipped
        } else {
            Test::Passed
        };
        (name(&it[1], &it[2]), test)
    });
    let failed =
        (failed.captures_iter(&observed.output)).map(|it| (name(&it[1], &it[2]), Test::Failed));
    let tests: Vec<_> = started.chain(failed).collect();
    // Failures are named at the end, so without the end nothing is known to have passed.
    if pattern!(r"(?m)^Ran \d+ test").is_match(&observed.output) {
        observed.record(tests);
    }
    let unloaded = pattern!(r"^unittest\.loader\._FailedTest::(.+)$|^(.+)::setUp(?:Class|Module)$");
    let unloaded = observed
        .named(Test::Failed)
        .find_map(|it| unloaded.captures(it));
    observed.unloaded = unloaded.map(|it| it.extract::<1>().1[0].to_owned());
    finished(observed)
}

/// `-k` can only choose tests, so these choose the classes with no failure, and the others' passes.
fn passing_patterns(run: &Observed) -> BTreeSet<String> {
    let class = |name: &'_ String| name.split("::").next().unwrap_or_default().to_owned();
    let failing: BTreeSet<_> = run.named(Test::Failed).map(class).collect();
    let pattern = |name: &String| match failing.contains(&class(name)) {
        true => format!("-k=*{}", name.replace("::", ".")),
        false => format!("-k={}.*", class(name)),
    };
    run.named(Test::Passed).map(pattern).collect()
}

/// Both frameworks exit with 5 when they find no test.
fn finished(mut observed: Observed) -> Observed {
    if observed.ending == Ending::Failed(Some(5)) && observed.tests.is_empty() {
        observed.ending = Ending::NotStarted("it finds no tests".into());
    }
    observed.runner = Runner::Selective;
    observed
}
