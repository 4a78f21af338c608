//! The JUnit reports of one run. A build may put them anywhere, and leaves older ones lying.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use recut_toolchain::{Ending, Job};
use roxmltree::Node;

use super::project_of;
use crate::context::Context;
use crate::gate::Observed;
use crate::pattern;
use crate::sandbox::walk;
use crate::stacks::output::junit;
use crate::tree::within;

/// The run with what its reports say, and the names of the test classes that have a report.
pub fn run(ctx: &Context, job: Job) -> (Observed, BTreeSet<String>) {
    let old = dated(ctx.tree.sandbox.root());
    let (mut observed, mut suites) = (ctx.run_gate(job, &[]), BTreeSet::new());
    let mut written = dated(ctx.tree.sandbox.root());
    written.retain(|path, date| old.get(path) != Some(date));
    for path in written.keys() {
        let xml = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let Ok(document) = roxmltree::Document::parse(&xml) else {
            observed.truncated = true;
            continue;
        };
        let (module, suite) = (
            module_of(ctx, path),
            document.root_element().attribute("name"),
        );
        suites.extend(suite.map(str::to_owned));
        let is_failure = |it: &Node| it.has_tag_name("error") || it.has_tag_name("failure");
        if (document.descendants().filter(is_failure)).any(is_of_whole_class) {
            observed.unloaded = Some(format!("{module}{}", suite.unwrap_or("a test class")));
        }
        let tests = junit(&xml).into_iter();
        observed.record(tests.map(|(name, test)| (format!("{module}{name}"), test)));
    }
    fail_if(!observed.is_green(), &mut observed);
    (observed, suites)
}

/// A build can be told to succeed whatever its tests do.
pub fn fail_if(has_failure: bool, observed: &mut Observed) {
    if has_failure && observed.succeeded() {
        observed.ending = Ending::Failed(Some(1));
    }
}

/// Runners report a class that they couldn't set up as one test with a made-up name.
fn is_of_whole_class(failure: Node) -> bool {
    let of_case = |name| (failure.parent().and_then(|it| it.attribute(name))).unwrap_or_default();
    let linkage = pattern!(
        r"(ExceptionInInitializerError|NoClassDefFoundError|UnsupportedClassVersionError)$"
    );
    matches!(
        of_case("name"),
        "" | "initializationError" | "classMethod" | "executionError"
    ) || of_case("name") == of_case("classname")
        || linkage.is_match(failure.attribute("type").unwrap_or_default())
}

/// What a test's name starts with, since two modules may have a class of the same name.
fn module_of(ctx: &Context, report: &Path) -> String {
    let report = ctx.tree.relative("", &report.to_string_lossy());
    let report = report.unwrap_or_default();
    match project_of(ctx.tree, &report).and_then(|it| within(ctx.folder, it)) {
        None | Some("") => String::new(),
        Some(module) => format!("{module}: "),
    }
}

/// Each report under `root`, with the time of its writing.
fn dated(root: &Path) -> BTreeMap<PathBuf, Option<SystemTime>> {
    // The build copies the tests' own data to the last three.
    let skipped = [
        ".git",
        "node_modules",
        "classes",
        "test-classes",
        "resources",
    ];
    let skips = |it: &Path| it != root && skipped.iter().any(|name| it.ends_with(name));
    let is_report = |it: &Path| pattern!(r"/TEST-[^/]*\.xml$").is_match(&it.to_string_lossy());
    let reports = walk(root, skips).filter(|it| is_report(&it.0));
    reports.map(|it| (it.0, it.1.modified().ok())).collect()
}
