//! Python: pytest or unittest, in the project's own environment.

use std::fs;
use std::path::PathBuf;

use recut_toolchain::{Ending, Job};

use super::by_owner;
use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, parent, set, spelled, within,
};
use crate::coverage::Reach;
use crate::gate::{Gate, Observed, Test};
use crate::results::junit;
use crate::{GateKind, pattern};

pub const MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
];

pub fn is_suite(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let has_tests = |folder: &str| tree.under(folder).any(is_suite);
    let is_project = |folder: &&str| MANIFESTS.iter().any(|name| tree.has(folder, name));
    let projects = by_owner(&[sources, data], |path| {
        let declared = folders_above(path)
            .filter(is_project)
            .find(|it| has_tests(it));
        declared.or_else(|| (sources.contains(&path) && has_tests("")).then_some(""))
    });
    let gate = |folder: String| match uses_pytest(tree, &folder) {
        true => Gate::new("pytest", GateKind::Tests, &folder, pytest),
        false => Gate::new("unittest", GateKind::Tests, &folder, unittest),
    };
    projects.into_keys().map(gate).collect()
}

fn manifests(tree: &Tree, folder: &str) -> String {
    MANIFESTS
        .map(|name| tree.read(&join(folder, name)))
        .concat()
}

pub fn uses_pytest(tree: &Tree, folder: &str) -> bool {
    let sign = pattern!(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)");
    let shows = |path: &str| {
        file_name(path) == "conftest.py" || (is_suite(path) && sign.is_match(&tree.read(path)))
    };
    manifests(tree, folder).contains("pytest") || tree.under(folder).any(shows)
}

/// The folders that hold the project's packages. They go first on the path, or an installed copy
/// of the project would be tested in its place.
pub fn import_roots(tree: &Tree, folder: &str) -> Vec<PathBuf> {
    let projects = tree
        .under("")
        .filter(|it| MANIFESTS.contains(&file_name(it)));
    let mut roots = Vec::new();
    for project in [folder].into_iter().chain(projects.map(parent)) {
        let inner = ["src", "lib", "python"].map(|name| join(project, name));
        let is_root = |it: &&String| {
            !tree.has(it, "__init__.py") && tree.under(it).any(|file| file.ends_with(".py"))
        };
        let own = inner.iter().filter(is_root).map(String::as_str);
        let flat = (project == folder || is_installed(tree, project)).then_some(project);
        roots.extend(own.chain(flat).map(|it| tree.path(it)));
    }
    let mut seen = std::collections::HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    roots
}

/// Whether a sibling project is one that others import, and not an example or a fixture.
fn is_installed(tree: &Tree, project: &str) -> bool {
    !recut_insight::is_test_path(&join(project, "x"))
        && !project.contains("example")
        && (tree.has(project, "pyproject.toml") || tree.has(project, "setup.py"))
}

/// The environment's interpreter, ready for arguments.
pub fn python(bench: &Bench) -> Job {
    let (tree, origin) = (bench.tree, bench.tree.sandbox.origin());
    let mut job = bench.job(["python3"]);
    let inside = join(bench.folder, "x");
    let own = folders_above(&inside).flat_map(|it| [".venv", "venv"].map(|env| join(it, env)));
    let active = bench.variable("VIRTUAL_ENV").map(PathBuf::from);
    let mut environments = active.into_iter().chain(own.map(|it| origin.join(it)));
    let environment = environments.find(|it| it.join("pyvenv.cfg").exists());
    job.first_on_path
        .extend(environment.map(|it| it.join("bin")));
    let given = bench.variable("PYTHONPATH").map(std::env::split_paths);
    let in_copy = |it: PathBuf| {
        it.strip_prefix(origin)
            .map_or(it.clone(), |it| tree.path("").join(it))
    };
    let given = given.into_iter().flatten().map(in_copy);
    let path = std::env::join_paths(given.chain(import_roots(tree, bench.folder)));
    set(
        &mut job,
        "PYTHONPATH",
        path.unwrap_or_default().to_string_lossy(),
    );
    set(&mut job, "PYTHONDONTWRITEBYTECODE", "1");
    job
}

fn can_import(bench: &Bench, python: &Job, module: &str) -> bool {
    let mut job = python.clone();
    let probe =
        format!("import importlib.util as u; raise SystemExit(not u.find_spec('{module}'))");
    add(&mut job, ["-c", &probe]);
    bench.ask(&job).is_ok()
}

/// Runs `python -m ...` under coverage.py, if that is installed. Its settings are ours, since the
/// project's may leave the changed lines out.
fn measured(bench: &Bench, python: &Job, command: &str, arguments: &[String]) -> Observed {
    let with = |words: &[&str]| {
        let mut job = python.clone();
        add(&mut job, words);
        job
    };
    let root = bench.tree.path("");
    let settings = format!(
        "[run]\ndata_file = {}\ninclude = {}/*\n[report]\nexclude_lines = (?!)\n",
        bench.report("data"),
        root.display()
    );
    let measures = bench.measures
        && can_import(bench, python, "coverage")
        && fs::write(bench.report("settings"), settings).is_ok();
    let settings = format!("--rcfile={}", bench.report("settings"));
    let mut job = match measures {
        true => with(&["-m", "coverage", "run", &settings]),
        false => python.clone(),
    };
    add(&mut job, arguments);
    let mut observed = bench.run_as(command, &job);
    observed.reach = Err("the `coverage` package is not installed".into());
    if measures && observed.finished() {
        let report = bench.report("lcov");
        let _ = bench.ask(&with(&[
            "-m", "coverage", "lcov", &settings, "-i", "-o", &report,
        ]));
        let locate = |path: &str| bench.tree.relative(bench.folder, path);
        let reach = Reach::from_lcov(&bench.read_report("lcov"), locate);
        observed.reach = reach.or("coverage.py measured nothing");
    }
    observed
}

fn pytest(bench: &Bench) -> Observed {
    let python = python(bench);
    let mut shown = bench.job(["python3", "-m", "pytest"]);
    add(&mut shown, bench.extra());
    let command = spelled(&shown);
    let report = format!("--junitxml={}", bench.report("junit.xml"));
    let options = [
        "-q",
        "--tb=short",
        "--maxfail=0",
        "--continue-on-collection-errors",
        &report,
    ];
    add(&mut shown, options);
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
    without_tests(observed)
}

fn unittest(bench: &Bench) -> Observed {
    let tree = bench.tree;
    let mut shown = bench.job(["python3", "-m", "unittest", "discover", "-v"]);
    // Discovery doesn't enter a folder that is no package.
    let is_loose = |name: &&str| {
        let folder = join(bench.folder, name);
        !tree.has(&folder, "__init__.py") && tree.under(&folder).any(is_suite)
    };
    let loose = ["tests", "test"].into_iter().find(is_loose);
    add(&mut shown, loose.into_iter().flat_map(|it| ["-s", it]));
    let suites = tree
        .under(bench.folder)
        .filter_map(|it| within(bench.folder, it));
    if !suites
        .filter(|it| is_suite(it))
        .any(|it| file_name(it).starts_with("test"))
    {
        add(&mut shown, ["-p", "*_test.py"]);
    }
    add(&mut shown, bench.extra());
    let mut observed = measured(bench, &python(bench), &spelled(&shown), &shown.arguments);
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
    without_tests(observed)
}

/// Both frameworks exit with 5 when they find no test.
fn without_tests(mut observed: Observed) -> Observed {
    if observed.ending == Ending::Failed(Some(5)) && observed.tests.is_empty() {
        observed.ending = Ending::NotStarted("it finds no tests".into());
    }
    observed
}
