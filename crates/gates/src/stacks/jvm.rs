//! Maven and Gradle, by the project's wrapper where it has one.

use std::path::Path;

use super::by_owner;
use crate::bench::{Bench, Tree, add, folders_above, within};
use crate::gate::{Gate, Observed};
use crate::results::{diagnostics, junit, reports};
use crate::{GateKind, pattern};

const POM: &str = "pom.xml";
const GRADLE: [&str; 4] = [
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
];

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let is_gradle = |folder: &str| GRADLE.iter().any(|name| tree.has(folder, name));
    // A module is built from the outermost project, which knows its siblings.
    let builds = by_owner(&[sources, data], |path| {
        folders_above(path)
            .filter(|it| tree.has(it, POM) || is_gradle(it))
            .last()
    });
    let gate = |(folder, paths): (String, Vec<String>)| match tree.has(&folder, POM) {
        true => Gate::new("maven", GateKind::Tests, &folder, move |it| {
            maven(it, &paths)
        }),
        false => Gate::new("gradle", GateKind::Tests, &folder, gradle),
    };
    builds.into_iter().map(gate).collect()
}

fn program<'a>(bench: &Bench, wrapper: &'a str, installed: &'a str) -> &'a str {
    if bench.installed(wrapper) {
        wrapper
    } else {
        installed
    }
}

fn maven(bench: &Bench, paths: &[String]) -> Observed {
    let mvn = program(bench, "./mvnw", "mvn");
    // Failing tests mustn't stop the modules that come after them.
    let mut job = bench.job([mvn, "--batch-mode", "test", "-Dmaven.test.failure.ignore"]);
    let module =
        |path: &String| within(bench.folder, bench.tree.owner(path, &[POM])?).map(str::to_owned);
    let modules: std::collections::BTreeSet<_> = paths.iter().filter_map(module).collect();
    // What the dependents need must be built too, so only a module that nothing names is narrowed to.
    let is_leaf = |module: &String| !module.is_empty() && !is_depended_on(bench, module);
    if modules.iter().all(is_leaf) && !modules.is_empty() {
        let modules: Vec<_> = modules.into_iter().collect();
        add(&mut job, ["--projects", &modules.join(","), "--also-make"]);
    }
    add(&mut job, bench.extra());
    let error = pattern!(r"^\[ERROR\] (?<file>\S+):\[\d+,\d+\] (?<message>.*)$");
    with_results(bench, bench.run(&job), "surefire-reports", error)
}

/// Whether another module's POM names this one's artifact. In doubt, it does.
fn is_depended_on(bench: &Bench, module: &str) -> bool {
    let tree = bench.tree;
    let own = crate::bench::normalize(&format!("{}/{module}/{POM}", bench.folder));
    let text = tree.read(&own);
    let artifact = roxmltree::Document::parse(&text).ok().and_then(|pom| {
        let name = pom
            .root_element()
            .children()
            .find(|it| it.tag_name().name() == "artifactId");
        Some(format!("<artifactId>{}<", name?.text()?))
    });
    let mut others = tree
        .under(bench.folder)
        .filter(|it| it.ends_with(POM) && *it != own);
    artifact.is_none_or(|artifact| others.any(|pom| tree.read(pom).contains(&artifact)))
}

fn gradle(bench: &Bench) -> Observed {
    let gradle = program(bench, "./gradlew", "gradle");
    let mut job = bench.job([
        gradle,
        "cleanTest",
        "test",
        "--continue",
        "--no-daemon",
        "--console=plain",
    ]);
    add(&mut job, bench.extra());
    let error = pattern!(r"^(?<file>\S+):\d+: error: (?<message>.*)$");
    with_results(bench, bench.run(&job), "test-results", error)
}

fn with_results(
    bench: &Bench,
    mut observed: Observed,
    folder: &str,
    error: &regex::Regex,
) -> Observed {
    let is_report = |path: &Path| {
        path.iter().any(|part| part == folder) && path.extension().is_some_and(|it| it == "xml")
    };
    observed.problems = diagnostics(&observed.output, error);
    if observed.problems.is_empty() {
        let written = reports(&bench.tree.path(bench.folder), &is_report);
        observed.record(written.iter().flat_map(|xml| junit(xml)));
    }
    observed
}
