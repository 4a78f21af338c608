//! Python: pytest, Django's runner or unittest, in the project's own environment.

mod environment;
mod measure;

use recut_languages::is_test_path;
use std::collections::BTreeSet;

use recut_index::testing::{Callable, TestFile};
use recut_index::word_offsets;
use recut_toolchain::{Ending, Job};

use super::{Harness, Uses, by_owner, nearest};
use crate::context::{Context, add, command_line, operand};
use crate::gate::{Gate, Observed, Runner, Test};
use crate::pattern;
use crate::stacks::output::junit;
use crate::tree::{Tree, ancestors, file_name, join, parent, within};
pub use environment::prepare;
use environment::{extend_path, import_roots, python};
use measure::{can_import, measured};

const MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
];
const MANAGE: &str = "manage.py";

fn is_suite(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let has_tests = |folder: &str| tree.under(folder).any(is_suite);
    let is_project = |folder: &&str| MANIFESTS.iter().any(|name| tree.has(folder, name));
    let projects = by_owner(&[sources, data], |path| {
        let mut above = ancestors(path)
            .filter(is_project)
            .chain(tree.owner(path, &[MANAGE]));
        let declared = above.find(|it| has_tests(it));
        declared.or_else(|| (sources.contains(&path) && has_tests("")).then_some(""))
    });
    let gate = |folder: String| match django_site(tree, &folder) {
        Some(site) => Gate::tests("django", site, django),
        None if uses_pytest(tree, &folder) => Gate::tests("pytest", &folder, pytest),
        None => Gate::tests("unittest", &folder, unittest),
    };
    let changed = by_owner(&[sources], |path| tree.owner(path, &MANIFESTS));
    let mut users = requirements(tree).with_users(changed.into_keys());
    users.retain(|it| !projects.contains_key(it) && has_tests(it));
    let users = users.into_iter().map(|folder| Gate {
        is_dependent: true,
        ..gate(folder)
    });
    let mut gates: Vec<_> = projects.into_keys().map(&gate).chain(users).collect();
    gates.sort_by(|a, b| a.folder.cmp(&b.folder));
    gates.dedup_by(|a, b| (&a.name, &a.folder) == (&b.name, &b.folder));
    gates
}

/// Between the repository's projects, by folder: one names another among its requirements.
fn requirements(tree: &Tree) -> Uses {
    let is_own = |it: &&str| !is_test_path(it) && !it.contains("example");
    let folders = BTreeSet::from_iter(tree.named(&MANIFESTS).filter(is_own).map(parent));
    let normalised = |folder: &str| {
        let all = manifests(tree, folder) + &tree.read_in(folder, "requirements.txt");
        all.to_lowercase().replace('-', "_")
    };
    let projects: Vec<_> = folders.into_iter().map(|it| (it, normalised(it))).collect();
    let mut uses = Uses::default();
    for (used, settings) in &projects {
        let name = pattern!(r#"\bname\s*=\s*["']?([\w.]+)"#).captures(settings);
        for (user, settings) in projects.iter().filter(|it| it.0 != *used) {
            if (name.as_ref()).is_some_and(|it| word_offsets(settings, &it[1]).next().is_some()) {
                uses.add(user, used);
            }
        }
    }
    uses
}

/// Among the project's other tests, for pytest or else for unittest.
pub fn harness<'a>(tree: &Tree, callable: &'a Callable) -> Result<Harness<'a>, String> {
    let source = &callable.path;
    let project = tree.owner(source, &MANIFESTS).unwrap_or_default();
    let (whole, roots) = (
        tree.path(source).with_extension(""),
        import_roots(tree, project),
    );
    let inside = (roots.iter()).filter_map(|root| whole.strip_prefix(root).ok()?.to_str());
    let module = inside.min_by_key(|it| it.len()).unwrap_or_default();
    let module = module.trim_end_matches("/__init__").replace('/', ".");
    if !source.ends_with(".py") || !pattern!(r"^[^\W\d]\w*(\.[^\W\d]\w*)*$").is_match(&module) {
        return Err(format!("{source} can't be imported"));
    }
    let has_tests = |it: &&str| is_suite(it) && tree.read(it).contains("def test");
    let near = nearest(tree.under(project).filter(has_tests), source).map(parent);
    let usual = join(project, "tests");
    let near = near.filter(|near| !tree.has_folder(&usual) || within(near, source).is_some());
    let name = format!("test_{}.py", callable.writer.test_name(callable));
    let job = |ctx: &Context, file: &TestFile, is_probe: bool| {
        let mut job = python(ctx);
        add(
            &mut job,
            ["-m", file.framework].iter().filter(|_| !is_probe),
        );
        add(
            &mut job,
            (!is_probe && file.framework == "pytest").then_some("-q"),
        );
        add(&mut job, within(ctx.folder, &file.path));
        job
    };
    let framework = ["unittest", "pytest"][usize::from(uses_pytest(tree, project))];
    let path = join(near.unwrap_or(&usual), &name);
    let mut harness = Harness::new(callable, framework, project, path, job);
    harness.file.module = module;
    Ok(harness)
}

fn manifests(tree: &Tree, folder: &str) -> String {
    MANIFESTS.map(|name| tree.read_in(folder, name)).concat()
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

fn uses_pytest(tree: &Tree, folder: &str) -> bool {
    let sign = pattern!(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)");
    let shows = |path: &str| {
        file_name(path) == "conftest.py" || (is_suite(path) && sign.is_match(&tree.read(path)))
    };
    manifests(tree, folder).contains("pytest") || tree.under(folder).any(shows)
}

fn pytest(ctx: &Context) -> Observed {
    let python = python(ctx);
    let mut shown = ctx.with_extra(ctx.job(["python3", "-m", "pytest"]));
    let command = command_line(&shown);
    let report = format!("--junitxml={}", ctx.report("junit.xml"));
    add(&mut shown, ["-q", "-rfE", "--tb=short", "--maxfail=0"]);
    add(&mut shown, ["--continue-on-collection-errors", &report]);
    // Only the summary names a test as pytest wants it named.
    let summed_up = pattern!(
        r"(?m)^(?:FAILED|ERROR|SUBFAIL\w*(?:\[.*?\])?\s*(?:\(.*?\))?) (\S+::.*?)(?: - .*)?$"
    );
    for failed in summed_up.captures_iter(ctx.without.map_or("", |it| &it.output)) {
        add(&mut shown, [format!("--deselect={}", &failed[1])]);
    }
    let configured = manifests(ctx.tree, ctx.folder);
    // Either plugin would take the tests out of our measurement's sight.
    if pattern!(r"addopts[^\]]*--cov\b").is_match(&configured)
        && can_import(ctx, &python, "pytest_cov")
    {
        add(&mut shown, ["--no-cov"]);
    }
    if ctx.measures && can_import(ctx, &python, "xdist") {
        add(&mut shown, ["-n0"]);
    }
    let mut observed = if can_import(ctx, &python, "pytest") {
        measured(ctx, &python, &command, &shown.arguments)
    } else {
        let job = Job {
            program: "pytest".into(),
            arguments: shown.arguments.split_off(2),
            ..python
        };
        let mut observed = ctx.run_as(&command, &job);
        observed.coverage = Err("pytest is installed apart from python3".into());
        observed
    };
    observed.record(junit(&ctx.read_report("junit.xml")));
    let uncollected = pattern!(r"(?m)^_+ ERROR collecting (.+?) _+$").captures(&observed.output);
    observed.unloaded = uncollected.map(|it| it[1].to_owned());
    finished(observed)
}

fn django(ctx: &Context) -> Observed {
    // Without `--noinput`, a test database that the user keeps is an error rather than destroyed.
    let shown = ctx.job(["python3", MANAGE, "test", "--verbosity=2"]);
    run_unittest(ctx, &python(ctx), shown)
}

fn unittest(ctx: &Context) -> Observed {
    let (tree, mut python) = (ctx.tree, python(ctx));
    let is_borrowed = pattern!(r"(^|/)(examples?|docs?|fixtures|testdata|vendor)/");
    let suites = tree.under(ctx.folder).filter(|it| is_suite(it));
    let mut suites: Vec<_> = suites.filter_map(|it| within(ctx.folder, it)).collect();
    suites.retain(|it| !is_borrowed.is_match(it));
    // Discovery doesn't enter a folder that is no package, and takes one pattern.
    let is_loose = |it: &&str| !it.is_empty() && !tree.has(&join(ctx.folder, it), "__init__.py");
    let in_tests = suites.iter().filter(|it| is_test_folder(parent(it)));
    let loose = BTreeSet::from_iter(in_tests.flat_map(|it| ancestors(it)).filter(is_loose));
    let mut shown = ctx.job(["python3", "-m", "unittest"]);
    if loose.is_empty() && suites.iter().all(|it| file_name(it).starts_with("test")) {
        add(&mut shown, ["discover", "-v"]);
    } else {
        add(&mut shown, ["-v"]);
        add(&mut shown, suites.iter().map(|it| operand(it)));
    }
    // Tests in such a folder import their helpers as if it were the top.
    for folder in loose {
        extend_path(&mut python, &tree.path(&join(ctx.folder, folder)));
    }
    run_unittest(ctx, &python, shown)
}

fn is_test_folder(folder: &str) -> bool {
    is_test_path(&join(folder, "x"))
}

fn run_unittest(ctx: &Context, python: &Job, mut shown: Job) -> Observed {
    // Choosing the passing tests by name would leave out those that `--failfast` kept from running.
    let mut extra = ctx.extra();
    extra.retain(|it| it != "-f" && it != "--failfast");
    add(&mut shown, extra);
    let command = command_line(&shown);
    (shown.arguments).extend(ctx.without.into_iter().flat_map(passing_patterns));
    let mut observed = measured(ctx, python, &command, &shown.arguments);
    let name = |method: &str, owner: &str| {
        let class = owner.strip_suffix(&format!(".{method}")).unwrap_or(owner);
        format!("{class}::{method}")
    };
    let started = pattern!(r"(?m)^([\w.]+) \(([\w.]+)\)(?:\n.*)?? \.\.\. (skipped)?");
    let failed = pattern!(r"(?m)^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)");
    let started = started.captures_iter(&observed.output).map(|it| {
        let test = it.get(3).map_or(Test::Passed, |_| Test::Skipped);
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
