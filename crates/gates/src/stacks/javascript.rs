//! JavaScript and TypeScript: `tsc`, and the test script of each package that the change reaches.

use std::collections::BTreeSet;
use std::path::PathBuf;

use recut_toolchain::{Ending, Job};
use serde_json::Value;

use super::by_owner;
use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, parent, set, spelled, with_users,
};
use crate::coverage::{Reach, v8};
use crate::gate::{Gate, Observed, Test};
use crate::results::{microsoft_diagnostics, tap};
use crate::{GateKind, pattern};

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
    let reached = with_users(own.clone(), &dependencies(tree));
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
    let tested = by_owner(&[&manifests], |path| {
        folders_above(path).find(|folder| test_script(tree, folder).is_some())
    });
    let checks = (typed.into_keys()).map(|it| Gate::new("tsc", GateKind::Check, &it, tsc));
    let tests = (tested.into_keys()).map(|it| Gate::new("npm-test", GateKind::Tests, &it, test));
    checks.chain(tests).collect()
}

/// Between the repository's own packages, by folder.
fn dependencies(tree: &Tree) -> Vec<(String, String)> {
    let folders = tree
        .under("")
        .filter(|it| file_name(it) == MANIFEST)
        .map(parent);
    let packages: Vec<_> = folders.map(|it| (it, manifest(tree, it))).collect();
    let mut edges = Vec::new();
    for (user, needs) in &packages {
        for (used, offered) in &packages {
            let name = offered["name"].as_str().unwrap_or_default();
            let kinds = ["dependencies", "devDependencies", "peerDependencies"];
            if kinds.iter().any(|kind| !needs[kind][name].is_null()) {
                edges.push(((*user).to_owned(), (*used).to_owned()));
            }
        }
    }
    edges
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
    add(&mut job, ["--pretty", "false"]);
    let mut observed = bench.run_as(&command, &job);
    observed.problems = microsoft_diagnostics(&observed.output);
    // With a mistake in its settings, tsc checks no code.
    let is_setting = |file: &str| file.is_empty() || file.ends_with(".json");
    if observed.problems.iter().all(|it| is_setting(&it.file)) {
        observed.problems.clear();
    }
    observed
}

fn test(bench: &Bench) -> Observed {
    let script = test_script(bench.tree, bench.folder).unwrap_or_default();
    let inside = join(bench.folder, MANIFEST);
    let locks = |name| bench.tree.owner(&inside, &[name]).is_some();
    // npm runs the scripts of any tree that has `node_modules`, and never installs by itself.
    let mut job = match locks(".pnp.cjs") {
        true => job(bench, &["yarn", "test"]),
        false => job(bench, &["npm", "test"]),
    };
    let mut options = bench.extra();
    let command =
        [spelled(&job), options.join(" ")].join(if options.is_empty() { "" } else { " -- " });
    // Arguments go to the script's last command.
    let runner = pattern!(r"(?:^|[\s/])(jest|vitest|mocha)(?:\.js)?(?:\s[^&|;]*)?$");
    let runner = runner
        .captures(script.trim())
        .map(|it| it.extract::<1>().1[0]);
    options.extend(reporting(bench, runner, &script));
    if !options.is_empty() && job.program == "npm" {
        add(&mut job, ["--"]);
    }
    add(&mut job, options);
    if pattern!(r"\s--test(\s|$)").is_match(&script) && !script.contains("--test-reporter") {
        let given = bench.variable("NODE_OPTIONS").unwrap_or_default();
        set(
            &mut job,
            "NODE_OPTIONS",
            format!("{given} --test-reporter=tap"),
        );
    }
    let compiles = matches!(runner, Some("jest" | "vitest"));
    if bench.measures && !compiles {
        set(&mut job, "NODE_V8_COVERAGE", bench.report("v8"));
    }
    let mut observed = bench.run_as(&command, &job);
    if observed.ending == Ending::Failed(Some(127)) {
        let why = "the test script's program is missing; install the package's dependencies";
        observed.ending = Ending::NotStarted(why.into());
    }
    if compiles {
        observed.record(jest_results(bench));
        let locate = |path: &str| bench.tree.relative(bench.folder, path);
        let reach = Reach::from_lcov(&bench.read_report("coverage/lcov.info"), locate);
        observed.reach = reach.or("the runner wrote none; vitest needs @vitest/coverage-v8");
    } else {
        observed.record(tap(&observed.output));
        observed.reach = v8::read(bench.tree, &bench.scratch.join("v8"));
    }
    observed
}

/// The options that make a runner name its tests and the lines they reach.
fn reporting(bench: &Bench, runner: Option<&str>, script: &str) -> Vec<String> {
    let (results, coverage) = (bench.report("results.json"), bench.report("coverage"));
    let has = |package: &str| {
        package_folders(bench)
            .iter()
            .any(|it| it.join(package).exists())
    };
    let provider = ["v8", "istanbul"]
        .into_iter()
        .find(|it| has(&format!("@vitest/coverage-{it}")));
    let mut options = Vec::new();
    match runner {
        Some("mocha") if !pattern!(r"\s(-R|--reporter)\b").is_match(script) => {
            options.push("--reporter=tap".into());
        }
        Some("jest") => {
            options.extend(["--json".into(), format!("--outputFile={results}")]);
            if bench.measures {
                let flags = [
                    "--coverage",
                    "--coverageReporters=lcovonly",
                    "--coverageThreshold={}",
                ];
                options.extend(flags.map(String::from));
                options.push(format!("--coverageDirectory={coverage}"));
            }
        }
        Some("vitest") => {
            options.extend(["--reporter=default", "--reporter=json"].map(String::from));
            options.push(format!("--outputFile.json={results}"));
            if let Some(provider) = provider.filter(|_| bench.measures) {
                let flags = ["enabled", "reportOnFailure", "reporter=lcovonly"].map(String::from);
                let places = [
                    format!("provider={provider}"),
                    format!("reportsDirectory={coverage}"),
                ];
                options.extend(
                    flags
                        .iter()
                        .chain(&places)
                        .map(|it| format!("--coverage.{it}")),
                );
            }
        }
        _ => {}
    }
    options
}

/// vitest writes the same format.
fn jest_results(bench: &Bench) -> Vec<(String, Test)> {
    let report: Value =
        serde_json::from_str(&bench.read_report("results.json")).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut tests = Vec::new();
    for suite in report["testResults"].as_array().into_iter().flatten() {
        let file = bench
            .tree
            .relative(bench.folder, &text(&suite["name"]))
            .unwrap_or_default();
        let cases = suite["assertionResults"].as_array().into_iter().flatten();
        if suite["status"] == "failed" && !cases.clone().any(|it| it["status"] == "failed") {
            tests.push((file.clone(), Test::Failed));
        }
        tests.extend(cases.map(|case| {
            let test = match case["status"].as_str() {
                Some("passed") => Test::Passed,
                Some("failed") => Test::Failed,
                _ => Test::Skipped,
            };
            (format!("{file}::{}", text(&case["fullName"]).trim()), test)
        }));
    }
    tests
}
