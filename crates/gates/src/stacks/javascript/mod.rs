//! JavaScript and TypeScript: `tsc`, and the test script of each package that the change reaches.

mod packages;
mod runners;

use std::collections::BTreeSet;
use std::path::PathBuf;

use recut_toolchain::{Ending, Job};
use serde_json::Value;

use super::by_owner;
use crate::bench::{Bench, Tree, add, folders_above, join, set, spelled, with_users};
use crate::gate::{Gate, Observed};
use crate::results::microsoft_diagnostics;
use crate::{GateKind, pattern};
use packages::Packages;
use runners::TestRunner;

pub const MANIFEST: &str = "package.json";
const TSCONFIG: &str = "tsconfig.json";

pub fn manifest(tree: &Tree, folder: &str) -> Value {
    serde_json::from_str(&tree.read(&join(folder, MANIFEST))).unwrap_or_default()
}

/// What `npm init` writes is no test.
pub fn test_script(tree: &Tree, folder: &str) -> Option<String> {
    let script = manifest(tree, folder)["scripts"]["test"]
        .as_str()?
        .to_owned();
    (!script.contains("no test specified") && !script.trim().is_empty()).then_some(script)
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let packages = by_owner(&[sources, data], |path| tree.owner(path, &[MANIFEST]));
    let own: BTreeSet<_> = packages.into_keys().collect();
    let packages = Packages::of(tree);
    let reached = with_users(own.clone(), &packages.uses);
    let users: Vec<_> = reached
        .difference(&own)
        .map(|it| join(it, MANIFEST))
        .collect();
    let users: Vec<_> = users.iter().map(String::as_str).collect();
    let json: Vec<_> = data
        .iter()
        .copied()
        .filter(|it| it.ends_with(".json"))
        .collect();
    let typed = by_owner(&[sources, &json, &users], |path| {
        tree.owner(path, &[TSCONFIG])
    });
    let manifests: Vec<_> = reached.iter().map(|it| join(it, MANIFEST)).collect();
    let manifests: Vec<_> = manifests.iter().map(String::as_str).collect();
    let mut tested = by_owner(&[&manifests], |path| {
        folders_above(path).find(|folder| test_script(tree, folder).is_some())
    });
    // A workspace's own tests may import any of its packages by a path.
    let has_own_tests = |folder: &&str| {
        let mut tests = tree
            .under(folder)
            .filter(|it| recut_insight::is_test_path(it));
        test_script(tree, folder).is_some()
            && tests.any(|it| tree.owner(it, &[MANIFEST]) == Some(folder))
    };
    for folder in manifests
        .iter()
        .flat_map(|it| folders_above(it))
        .filter(has_own_tests)
    {
        tested.entry(folder.to_owned()).or_default();
    }
    let gate = |name, kind, folder: &str, run: fn(&Bench) -> Observed| {
        let mut builds = packages.builds(tree, folder, &reached);
        builds.retain(|it| kind == GateKind::Tests || it != folder);
        Gate::new(name, kind, folder, move |bench| {
            let failure = builds.iter().find_map(|it| build(bench, it));
            failure.unwrap_or_else(|| run(bench))
        })
    };
    let checks = (typed.keys()).map(|it| gate("tsc", GateKind::Check, it, tsc));
    let tests = tested.iter().map(|(folder, manifests)| Gate {
        is_bystander: own
            .iter()
            .all(|it| !manifests.contains(&join(it, MANIFEST)))
            && packages.sees_current(tree, folder, &reached),
        ..gate("npm-test", GateKind::Tests, folder, test)
    });
    checks.chain(tests).collect()
}

/// Innermost first, as Node looks for them.
fn package_folders(bench: &Bench) -> Vec<PathBuf> {
    let folder = bench.tree.path(bench.folder);
    folder
        .ancestors()
        .map(|it| it.join("node_modules"))
        .filter(|it| it.is_dir())
        .collect()
}

pub fn job(bench: &Bench, words: &[&str]) -> Job {
    let mut job = bench.job(words);
    job.first_on_path = package_folders(bench)
        .iter()
        .map(|it| it.join(".bin"))
        .collect();
    // No runner waits for changes, or writes a missing snapshot and passes.
    set(&mut job, "CI", "true");
    set(&mut job, "npm_config_update_notifier", "false");
    // pnpm would take the copy for a moved project, and install it again.
    for prefix in ["npm", "pnpm"] {
        set(
            &mut job,
            &format!("{prefix}_config_verify_deps_before_run"),
            "false",
        );
    }
    job
}

fn tsc(bench: &Bench) -> Observed {
    let config = bench.tree.read(&join(bench.folder, TSCONFIG));
    // A project of references has no files of its own to check.
    let mut job = match config.contains("\"references\"") {
        true => job(bench, &["tsc", "--build", "--force"]),
        false => job(bench, &["tsc", "--noEmit"]),
    };
    add(&mut job, bench.extra());
    let command = spelled(&job);
    add(&mut job, ["--pretty", "false", "--listFiles"]);
    let mut observed = bench.run_as(&command, &job);
    // The copy's own files are shown from the root.
    let is_file = |line: &&str| {
        pattern!(r"^[^\s(][^(]*\.([cm]?[jt]sx?|json)$").is_match(line) || bench.tree.lists(line)
    };
    let (files, said): (Vec<_>, Vec<_>) = observed.output.lines().partition(is_file);
    observed.compiled = files.into_iter().map(str::to_owned).collect();
    observed.output = said.join("\n");
    observed.problems = microsoft_diagnostics(&observed.output);
    // With a mistake in its settings, tsc checks no code.
    let is_setting = |file: &str| file.is_empty() || file.ends_with(".json");
    if observed.problems.iter().all(|it| is_setting(&it.file)) {
        observed.problems.clear();
    }
    observed
}

/// Runs one of a package's scripts. Arguments that are added go to the script.
fn script(bench: &Bench, package: &str, name: &str) -> Job {
    let bench = Bench {
        folder: package,
        scratch: bench.scratch.clone(),
        ..*bench
    };
    let own = job(
        &bench,
        &[packages::manager(bench.tree, package), "run", name],
    );
    let is_plug_and_play = (bench.tree.owner(&join(package, MANIFEST), &[".pnp.cjs"])).is_some();
    // npm runs the scripts of any tree that has `node_modules`, and never installs by itself.
    match own.program != "npm" && (is_plug_and_play || bench.locate(&own).is_some()) {
        true => own,
        false => job(&bench, &["npm", "run", name, "--"]),
    }
}

/// What became of the build, unless it succeeded.
fn build(bench: &Bench, package: &str) -> Option<Observed> {
    let job = script(bench, package, "build");
    let command = format!("{} run build in {}", job.program, join(".", package));
    let observed = bench.run_as(&command, &job);
    (!observed.succeeded()).then_some(observed)
}

fn test(bench: &Bench) -> Observed {
    let written = test_script(bench.tree, bench.folder).unwrap_or_default();
    let runner = TestRunner::of(&written);
    let mut job = script(bench, bench.folder, "test");
    add(&mut job, bench.extra());
    let command = spelled(&job)
        .trim_end_matches(" --")
        .replacen(" run test", " test", 1);
    if let Some(plain) = runner.without_own_options(&written) {
        let manifest = manifest(bench.tree, bench.folder);
        let first = manifest["scripts"]["pretest"].as_str().unwrap_or(":");
        let both = format!("({first}) && {plain} \"$@\"");
        // Yarn's own packages are found only through it.
        job = match job.program == "yarn"
            && bench
                .tree
                .owner(&join(bench.folder, MANIFEST), &[".pnp.cjs"])
                .is_some()
        {
            true => self::job(bench, &["yarn", "exec", "sh", "-c", &both, "sh"]),
            false => self::job(bench, &["sh", "-c", &both, "sh"]),
        };
        add(&mut job, bench.extra());
    }
    runner.instruct(bench, &mut job);
    let mut observed = bench.run_as(&command, &job);
    if observed.ending == Ending::Failed(Some(127)) {
        let why = "the test script's program is missing; install the package's dependencies";
        observed.ending = Ending::NotStarted(why.into());
    }
    runner.read(bench, &mut observed);
    observed
}
