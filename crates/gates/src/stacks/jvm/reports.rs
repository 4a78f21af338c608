//! The JUnit reports of one run. A build may put them anywhere, and leaves older ones lying.

use crate::sandbox::children;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use recut_toolchain::{Ending, Job};
use roxmltree::Node;

use super::project_of;
use crate::context::Context;
use crate::gate::{Observed, Test};
use crate::pattern;
use crate::stacks::output::junit;
use crate::tree::within;

/// A run, with what its reports say.
pub struct Reported {
    pub observed: Observed,
    /// The names of the test classes that have a report.
    pub suites: BTreeSet<String>,
}

pub fn run(ctx: &Context, job: Job) -> Reported {
    let root = ctx.tree.sandbox.root();
    let old = dated(root);
    let mut run = Reported {
        observed: ctx.run_gate(job, &[]),
        suites: BTreeSet::new(),
    };
    for (path, date) in dated(root) {
        if old.get(&path) != Some(&date) {
            let xml = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            run.read(&xml, &module_of(ctx, &path));
        }
    }
    if run.observed.named(Test::Failed).next().is_some() {
        run.fail();
    }
    run
}

impl Reported {
    /// A build can be told to succeed whatever its tests do.
    pub fn fail(&mut self) {
        if self.observed.succeeded() {
            self.observed.ending = Ending::Failed(Some(1));
        }
    }

    fn read(&mut self, xml: &str, module: &str) {
        let Ok(document) = roxmltree::Document::parse(xml) else {
            self.observed.truncated = true;
            return;
        };
        let suite = document.root_element().attribute("name");
        self.suites.extend(suite.map(str::to_owned));
        let is_failure = |it: &Node| it.has_tag_name("error") || it.has_tag_name("failure");
        if (document.descendants().filter(is_failure)).any(is_of_whole_class) {
            self.observed.unloaded = Some(format!("{module}{}", suite.unwrap_or("a test class")));
        }
        let tests = junit(xml).into_iter();
        (self.observed).record(tests.map(|(name, test)| (format!("{module}{name}"), test)));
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
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in children(&folder) {
            let name = entry.file_name().to_string_lossy().into_owned();
            // The build copies the tests' own data to these.
            let is_skipped = matches!(
                &*name,
                ".git" | "node_modules" | "classes" | "test-classes" | "resources"
            );
            if entry.file_type().is_ok_and(|it| it.is_dir()) && !is_skipped {
                folders.push(entry.path());
            } else if name.starts_with("TEST-") && name.ends_with(".xml") {
                let date = entry.metadata().and_then(|it| it.modified());
                found.insert(entry.path(), date.ok());
            }
        }
    }
    found
}
