//! Rust: `cargo test` on the changed packages, and on those of the workspace that use them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use recut_index::testing::{Callable, TestFile};
use recut_toolchain::Job;
use serde::Deserialize;

use super::{Harness, Uses, by_owner};
use crate::context::{Context, add, command_line, set};
use crate::coverage::LineCoverage;
use crate::gate::{Diagnostic, Gate, Observed, Runner, Test};
use crate::pattern;
use crate::sandbox::children;
use crate::tree::{Tree, ancestors, join, normalize, parent, within};

const MANIFEST: &str = "Cargo.toml";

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
        let workspace = ancestors(path).find(|it| takes_in(tree, it, package));
        Some(workspace.unwrap_or(package))
    });
    let gate = |(folder, paths): (String, Vec<String>)| {
        Gate::tests("cargo-test", &folder, move |it| test(it, &paths))
    };
    workspaces.into_iter().map(gate).collect()
}

/// A module at the end of the function's own file.
pub fn harness<'a>(tree: &Tree, callable: &'a Callable) -> Result<Harness<'a>, String> {
    let job = |ctx: &Context, file: &TestFile, is_probe: bool| {
        let inside = within(ctx.folder, &file.path).unwrap_or_default();
        let is_binary = inside == "src/main.rs" || inside.starts_with("src/bin/");
        let is_library = !is_binary && ctx.tree.has(ctx.folder, "src/lib.rs");
        let name = file.callable.writer.test_name(file.callable);
        let target = if is_library { "--lib" } else { "--bins" };
        let mut job = cargo(ctx, &["test", target, &name]);
        add(&mut job, ["--", "--nocapture"].iter().filter(|_| is_probe));
        job
    };
    let package = (tree.owner(&callable.path, &[MANIFEST])).ok_or("it is in no package")?;
    let path = callable.path.clone();
    Ok(Harness::new(callable, "cargo test", package, path, job))
}

/// Whether `folder` has a workspace that doesn't exclude `package`.
fn takes_in(tree: &Tree, folder: &str, package: &str) -> bool {
    let manifest: toml::Table = tree.read_in(folder, MANIFEST).parse().unwrap_or_default();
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

fn cargo(ctx: &Context, words: &[&str]) -> Job {
    let mut job = ctx.job(["cargo"].iter().chain(words));
    let target = ctx.tree.sandbox.cache_folder("cargo");
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        set(&mut job, name, target.to_string_lossy());
    }
    set(&mut job, "CARGO_TERM_QUIET", "false");
    set(&mut job, "CARGO_LLVM_COV_SETUP", "no");
    job
}

fn test(ctx: &Context, paths: &[String]) -> Observed {
    let listing = cargo(ctx, &["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Metadata = match ctx.ask(&listing) {
        Ok(json) => serde_json::from_str(&json).unwrap_or_default(),
        Err(failure) => return *failure,
    };
    let mut selection = Vec::new();
    match narrowed(ctx.tree, paths, &metadata.packages) {
        _ if metadata.packages.len() < 2 => {}
        Some(names) => selection.extend(names.into_iter().flat_map(|it| ["-p".to_owned(), it])),
        None => selection.push("--workspace".to_owned()),
    }
    let mut job = cargo(ctx, &["test", "--no-fail-fast"]);
    add(&mut job, selection.iter().chain(&ctx.extra()));
    let command = command_line(&job);
    job.arguments.insert(1, "--message-format=short".into());
    // rustdoc splits its arguments at spaces, so a doc test is named by its last word.
    let words = ctx.failed_names().into_iter().map(|it| it.rsplit(' '));
    let skipped = Vec::from_iter(words.filter_map(|mut it| it.find(|it| !it.starts_with('('))));
    if !skipped.is_empty() && !job.arguments.iter().any(|it| it == "--") {
        add(&mut job, ["--"]);
    }
    add(&mut job, skipped.iter().map(|it| format!("--skip={it}")));
    let instruments = instruments(ctx);
    job.variables.extend(instruments.iter().flatten().cloned());
    let mut observed = ctx.run_as(&command, &job);
    read_results(&mut observed);
    // With `harness = false`, a test is a program that says what it likes.
    if !observed.tests.is_empty() || observed.output.contains("\nrunning 0 tests") {
        observed.runner = Runner::Selective;
    }
    observed.coverage = instruments.and_then(|variables| {
        let mut job = cargo(ctx, &["llvm-cov", "report", "--lcov"]);
        if let all @ [_, _, ..] = &metadata.packages[..] {
            add(&mut job, all.iter().flat_map(|it| ["-p", &it.name]));
        }
        job.variables.extend(variables);
        let failed = "cargo-llvm-cov made no report; it needs the `llvm-tools` of this rustc";
        let report = ctx.ask(&job).map_err(|_| failed)?;
        LineCoverage::from_lcov(&report, |path| ctx.tree.relative(ctx.folder, path)).or(failed)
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
        let package = packages.iter().find(is_there).filter(|_| !is_shared);
        package.map(|it| it.name.clone())
    };
    let mut uses = Uses::default();
    for user in packages {
        let local = user.dependencies.iter().filter(|it| it.path.is_some());
        local.for_each(|used| uses.add(&user.name, &used.name));
    }
    Some(uses.with_users(paths.iter().map(owner).collect::<Option<Vec<_>>>()?))
}

/// The variables under which a plain `cargo test` records coverage, so that it builds only once
/// and still runs the doc tests.
fn instruments(ctx: &Context) -> Result<Vec<(String, String)>, String> {
    if !ctx.measures {
        return Err(String::new());
    }
    let libraries = ctx.ask(&ctx.job(["rustc", "--print", "target-libdir"]));
    let has_own = libraries.is_ok_and(|it| Path::new(it.trim()).join("../bin/llvm-cov").exists());
    let mut variables = Vec::new();
    for (name, program) in [("LLVM_COV", "llvm-cov"), ("LLVM_PROFDATA", "llvm-profdata")] {
        if !has_own && ctx.variable(name).is_none() {
            let path = ctx.locate(&ctx.job([program]));
            variables.extend(path.map(|it| (name.to_owned(), it.to_string_lossy().into_owned())));
        }
    }
    let mut job = cargo(ctx, &["llvm-cov", "show-env", "--no-cfg-coverage"]);
    job.variables.extend(variables.clone());
    let missing = "cargo-llvm-cov, or rustup's `llvm-tools`, is not installed";
    let variable = |line: &str| {
        let (name, value) = line.split_once('=')?;
        Some((name.to_owned(), shlex::split(value)?.join(" ")))
    };
    let shown = ctx.ask(&job).map_err(|_| missing)?;
    variables.extend(shown.lines().filter_map(variable));
    // Counts from the other side would be added to this one's.
    for path in children(&ctx.tree.sandbox.cache_folder("cargo")).map(|it| it.path()) {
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
    let crashed = |owner: String| Diagnostic::new(&owner, format!("the tests of {owner} crash"));
    for line in observed.output.lines() {
        if let Some(found) = binary.captures(line) {
            owner = found.extract::<1>().1[0].to_owned();
            observed.diagnostics.extend(running.take().map(crashed));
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
        observed.diagnostics.extend(running.map(crashed));
    }
    let error = pattern!(r"^(?<file>[^:]+):\d+:\d+: error(?:\[(?<code>\w+)\])?: (?<message>.*)$");
    if tests.is_empty() {
        (observed.diagnostics).extend(crate::stacks::output::diagnostics(&observed.output, error));
    }
    let is_doc_test =
        |(name, test): &(String, Test)| name.contains(".rs - ") && *test == Test::Passed;
    observed.has_unmeasured_tests = tests.iter().any(is_doc_test);
    observed.record(crate::stacks::output::numbered(tests));
}
