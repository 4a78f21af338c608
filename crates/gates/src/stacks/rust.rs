//! Rust: `cargo test` on the changed packages, and on those of the workspace that use them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use recut_toolchain::Job;
use serde::Deserialize;

use super::by_owner;
use crate::bench::{
    Bench, Tree, add, folders_above, join, normalize, parent, set, spelled, with_users, within,
};
use crate::coverage::Reach;
use crate::gate::{Gate, Observed, Problem, Runner, Test};
use crate::{GateKind, pattern};

pub const MANIFEST: &str = "Cargo.toml";

#[derive(Default, Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<String>,
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let workspaces = by_owner(&[sources, data], |path| {
        let package = tree.owner(path, &[MANIFEST])?;
        let workspace = folders_above(path).find(|it| takes_in(tree, it, package));
        Some(workspace.unwrap_or(package))
    });
    let gate = |(folder, paths): (String, Vec<String>)| {
        Gate::new("cargo-test", GateKind::Tests, &folder, move |it| {
            test(it, &paths)
        })
    };
    workspaces.into_iter().map(gate).collect()
}

/// Whether `folder` has a workspace that doesn't exclude `package`.
fn takes_in(tree: &Tree, folder: &str, package: &str) -> bool {
    let manifest: toml::Table = tree
        .read(&join(folder, MANIFEST))
        .parse()
        .unwrap_or_default();
    let Some(workspace) = manifest.get("workspace") else {
        return false;
    };
    let names = |key| {
        let paths = workspace.get(key).and_then(toml::Value::as_array);
        let mut paths = paths.into_iter().flatten().filter_map(toml::Value::as_str);
        paths.any(|it| within(&normalize(&join(folder, it)), package).is_some())
    };
    folder == package || !names("exclude") || names("members")
}

pub fn cargo(bench: &Bench, words: &[&str]) -> Job {
    let mut job = bench.job(["cargo"].iter().chain(words));
    let target = bench.tree.sandbox.kept("cargo");
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        set(&mut job, name, target.to_string_lossy());
    }
    set(&mut job, "CARGO_TERM_QUIET", "false");
    set(&mut job, "CARGO_LLVM_COV_SETUP", "no");
    job
}

fn test(bench: &Bench, paths: &[String]) -> Observed {
    let listing = cargo(bench, &["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Metadata = match bench.ask(&listing) {
        Ok(json) => serde_json::from_str(&json).unwrap_or_default(),
        Err(failure) => return *failure,
    };
    let mut selection = Vec::new();
    match narrowed(bench.tree, paths, &metadata.packages) {
        _ if metadata.packages.len() < 2 => {}
        Some(names) => selection.extend(names.into_iter().flat_map(|it| ["-p".to_owned(), it])),
        None => selection.push("--workspace".to_owned()),
    }
    let mut job = cargo(bench, &["test", "--no-fail-fast"]);
    add(&mut job, selection.iter().chain(&bench.extra()));
    let command = spelled(&job);
    job.arguments.insert(1, "--message-format=short".into());
    let failed = bench
        .failed_before()
        .into_iter()
        .filter_map(|it| it.split_once("::"));
    // rustdoc splits its arguments at spaces, so a doc test is named by its last word.
    let skipped: Vec<_> =
        (failed.filter_map(|it| it.1.rsplit(' ').find(|it| !it.starts_with('(')))).collect();
    if !skipped.is_empty() && !job.arguments.iter().any(|it| it == "--") {
        add(&mut job, ["--"]);
    }
    add(&mut job, skipped.iter().map(|it| format!("--skip={it}")));
    let instruments = instruments(bench);
    job.variables.extend(instruments.iter().flatten().cloned());
    let mut observed = bench.run_as(&command, &job);
    read_results(&mut observed);
    // With `harness = false`, a test is a program that says what it likes.
    if !observed.tests.is_empty() || observed.output.contains("\nrunning 0 tests") {
        observed.runner = Runner::Selective;
    }
    observed.reach = instruments.and_then(|variables| {
        let mut job = cargo(bench, &["llvm-cov", "report", "--lcov"]);
        let names = metadata
            .packages
            .iter()
            .filter(|_| metadata.packages.len() > 1);
        add(&mut job, names.flat_map(|it| ["-p", &it.name]));
        job.variables.extend(variables);
        let failed = "cargo-llvm-cov made no report; it needs the `llvm-tools` of this rustc";
        let report = bench.ask(&job).map_err(|_| failed)?;
        Reach::from_lcov(&report, |path| bench.tree.relative(bench.folder, path)).or(failed)
    });
    observed
}

/// `None` for all of them.
fn narrowed(tree: &Tree, paths: &[String], packages: &[Package]) -> Option<BTreeSet<String>> {
    let owner = |path: &String| {
        let folder = tree.owner(path, &[MANIFEST])?;
        let is_there = |it: &&Package| {
            (tree.relative("", &it.manifest_path)).is_some_and(|it| parent(&it) == folder)
        };
        let is_shared = path.ends_with("Cargo.lock") || path.ends_with(MANIFEST);
        Some(
            packages
                .iter()
                .find(is_there)
                .filter(|_| !is_shared)?
                .name
                .clone(),
        )
    };
    let edges = packages.iter().flat_map(|user| {
        let local = user.dependencies.iter().filter(|it| it.path.is_some());
        local.map(|used| (user.name.clone(), used.name.clone()))
    });
    let changed = paths.iter().map(owner).collect::<Option<_>>()?;
    Some(with_users(changed, &edges.collect::<Vec<_>>()))
}

/// The variables under which a plain `cargo test` records coverage, so that it builds only once
/// and still runs the doc tests.
fn instruments(bench: &Bench) -> Result<Vec<(String, String)>, String> {
    if !bench.measures {
        return Err(String::new());
    }
    let libraries = bench.ask(&bench.job(["rustc", "--print", "target-libdir"]));
    let has_own = libraries.is_ok_and(|it| Path::new(it.trim()).join("../bin/llvm-cov").exists());
    let mut variables = Vec::new();
    for (name, program) in [("LLVM_COV", "llvm-cov"), ("LLVM_PROFDATA", "llvm-profdata")] {
        if !has_own && bench.variable(name).is_none() {
            let path = bench.locate(&bench.job([program]));
            variables.extend(path.map(|it| (name.to_owned(), it.to_string_lossy().into_owned())));
        }
    }
    let mut job = cargo(bench, &["llvm-cov", "show-env", "--no-cfg-coverage"]);
    job.variables.extend(variables.clone());
    let missing = "cargo-llvm-cov, or rustup's `llvm-tools`, is not installed";
    let variable = |line: &str| {
        let (name, value) = line.split_once('=')?;
        Some((name.to_owned(), shlex::split(value)?.join(" ")))
    };
    variables.extend(
        bench
            .ask(&job)
            .map_err(|_| missing)?
            .lines()
            .filter_map(variable),
    );
    // Counts from the other side would be added to this one's.
    let old = fs::read_dir(bench.tree.sandbox.kept("cargo"));
    for path in old.into_iter().flatten().flatten().map(|it| it.path()) {
        if path.extension().is_some_and(|it| it == "profraw") {
            let _ = fs::remove_file(path);
        }
    }
    Ok(variables)
}

fn read_results(observed: &mut Observed) {
    let binary =
        pattern!(r"^\s+(?:Running .*[/\\]([^/\\]+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (.+))$");
    let result = pattern!(
        r"^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)"
    );
    let (mut owner, mut tests) = (String::new(), Vec::new());
    let mut running = None;
    let crashed = |owner: String| Problem {
        shown: format!("the tests of {owner} crash"),
        message: owner,
        ..Problem::default()
    };
    for line in observed.output.lines() {
        if let Some(found) = binary.captures(line) {
            owner = (found.get(1).or(found.get(2)))
                .map_or("", |it| it.as_str())
                .to_owned();
            observed.problems.extend(running.take().map(crashed));
        } else if pattern!(r"^running \d+ tests?$").is_match(line) {
            running = Some(owner.clone());
        } else if line.starts_with("test result: ") {
            running = None;
        } else if let Some(found) = result.captures(line) {
            let test = match &found[2] {
                "ok" => Test::Passed,
                "ignored" => Test::Skipped,
                _ => Test::Failed,
            };
            tests.push((format!("{owner}::{}", &found[1]), test));
        }
    }
    if !observed.succeeded() {
        observed.problems.extend(running.map(crashed));
    }
    let error = pattern!(r"^(?<file>[^:]+):\d+:\d+: error(?:\[(?<code>\w+)\])?: (?<message>.*)$");
    if tests.is_empty() {
        (observed.problems).extend(crate::results::diagnostics(&observed.output, error));
    }
    let is_doc_test =
        |(name, test): &(String, Test)| name.contains(".rs - ") && *test == Test::Passed;
    observed.has_unmeasured_tests = tests.iter().any(is_doc_test);
    observed.record(crate::results::numbered(tests));
}
