//! `mvn test`, from the POM that has the changed module among its own.

use std::collections::BTreeSet;

use recut_toolchain::Ending;

use super::program;
use super::reports::{self, Reported};
use crate::bench::{Bench, Tree, add, file_name, folders_above, join, normalize, parent, within};
use crate::gate::{Observed, Runner, Test};
use crate::pattern;
use crate::results::diagnostics;

pub const POM: &str = "pom.xml";

/// The texts of the elements at `path` in a folder's POM.
fn values(tree: &Tree, folder: &str, path: &[&str]) -> Vec<String> {
    let text = tree.read(&join(folder, POM));
    let Ok(pom) = roxmltree::Document::parse(&text) else {
        return Vec::new();
    };
    let mut nodes = vec![pom.root_element()];
    for name in path {
        let children = nodes.iter().flat_map(|it| it.children());
        nodes = children
            .filter(|it| it.tag_name().name() == *name)
            .collect();
    }
    let texts = nodes.iter().filter_map(|it| it.text());
    texts.map(|it| it.trim().to_owned()).collect()
}

/// The folders that a build in `folder` takes in, its own among them. Those of profiles count, since
/// a profile may be on, and a file that the build then leaves out is never shown to be compiled.
fn modules(tree: &Tree, folder: &str) -> BTreeSet<String> {
    let lists: [&[&str]; 3] = [
        &["modules", "module"],
        &["subprojects", "subproject"],
        &["profiles", "profile", "modules", "module"],
    ];
    let (mut all, mut queue) = (BTreeSet::new(), vec![folder.to_owned()]);
    while let Some(next) = queue.pop() {
        if all.insert(next.clone()) {
            let listed = lists.iter().flat_map(|path| values(tree, &next, path));
            let paths = listed.map(|it| normalize(&join(&next, &it)));
            queue.extend(paths.map(|it| {
                if it.ends_with(".xml") {
                    parent(&it).to_owned()
                } else {
                    it
                }
            }));
        }
    }
    all
}

/// A module is built from the outermost project that lists it, which knows its siblings.
pub fn reactor_of(tree: &Tree, module: &str) -> String {
    let outer = folders_above(module).filter(|it| modules(tree, it).contains(module));
    outer.last().unwrap_or(module).to_owned()
}

pub fn run(bench: &Bench, changed: &[String]) -> Observed {
    let mvn = program(bench, "./mvnw", "mvn");
    // Failing tests mustn't stop the tests or the modules that come after them.
    let mut job = bench.job([
        mvn,
        "--batch-mode",
        "test",
        "--fail-at-end",
        "-Dmaven.test.failure.ignore",
    ]);
    // What the dependents need must be built too, so only a module that nothing names is narrowed to.
    if (changed.iter()).all(|it| it != bench.folder && !is_depended_on(bench, it)) {
        let inside: Vec<_> = changed
            .iter()
            .filter_map(|it| within(bench.folder, it))
            .collect();
        add(&mut job, ["--projects", &inside.join(","), "--also-make"]);
    }
    add(&mut job, bench.extra());
    let mut run = reports::run(bench, &job);
    read_unreported(&mut run);
    let has_crashed = pattern!(
        r"(?m)^\[ERROR\].*(forked VM terminated|There was a timeout|error in the forked process|Error occurred in starting fork)"
    )
    .is_match(&run.observed.output);
    if has_crashed {
        run.fail();
    }
    let mut observed = run.observed;
    let error = pattern!(
        r"^\[ERROR\] (?:file://)?(?<file>.+?\.(?:java|kt|scala|groovy))(?::\[\d+(?:,\d+)?\]|: \(\d+, \d+\)|:\d+:\d*) (?<message>.*)$"
    );
    observed.problems = diagnostics(&observed.output, error);
    observed.runner = match has_crashed || stops_early(bench, &observed) {
        true => Runner::Reporting,
        false => Runner::Exhaustive,
    };
    if let Some(module) =
        with_skipped_tests(bench, changed, &observed.output).filter(|_| observed.succeeded())
    {
        observed.ending = Ending::NotStarted(format!(
            "Maven's settings skip the tests of `{module}`; turn them on, in the POM or with `maven` under [gates.args] in recut.toml"
        ));
    }
    observed
}

/// Surefire may write no XML, or write it outside the project. It still prints a line for each class.
fn read_unreported(run: &mut Reported) {
    let line = pattern!(
        r"(?m)Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+), Time elapsed.* -+ in (.+?)\r?$"
    );
    let output = run.observed.output.clone();
    for found in line.captures_iter(&output) {
        let (_, [count, failures, errors, skipped, class]) = found.extract();
        if !run.suites.contains(class) {
            let test = match (failures, errors) {
                ("0", "0") if count == skipped => Test::Skipped,
                ("0", "0") => Test::Passed,
                _ => Test::Failed,
            };
            run.observed.record([(class.to_owned(), test)]);
            if test == Test::Failed {
                // Which of its tests failed is unknown.
                run.observed.truncated = true;
                run.fail();
            }
        }
    }
    // Whatever became of the reports, the totals and the complaint are printed.
    let complaint = pattern!(r"(?m)^\[ERROR\] (There are test failures|Tests run: \d+)");
    if complaint.is_match(&output) {
        run.fail();
    }
}

/// Whether a failure left modules unbuilt, or can have left tests unrun.
fn stops_early(bench: &Bench, observed: &Observed) -> bool {
    let is_setting = |it: &&str| matches!(file_name(it), POM | "maven.config");
    let mut settings = bench.tree.under("").filter(is_setting);
    let limit = pattern!(r"skipAfterFailureCount(>\s*|=)[^0\s]");
    pattern!(
        r"(?m)^\[INFO\] .* SKIPPED\r?$|^\[ERROR\] Failed to execute goal \S+:(compile|testCompile)"
    )
    .is_match(&observed.output)
        || limit.is_match(&observed.command)
        || settings.any(|it| limit.is_match(&bench.tree.read(it)))
}

/// A changed module that has tests, all of whose Surefire executions were told to skip them.
fn with_skipped_tests(bench: &Bench, changed: &[String], output: &str) -> Option<String> {
    let execution =
        pattern!(r"--- \S*surefire\S*:test .*@ (\S+) ---\s+(\[INFO\] Tests are skipped)?");
    let has_tests = |it: &&String| bench.tree.under(&join(it, "src/test")).next().is_some();
    let tested = changed.iter().filter(has_tests);
    let mut artifacts = tested.flat_map(|it| values(bench.tree, it, &["artifactId"]));
    artifacts.find(|artifact| {
        let own = execution
            .captures_iter(output)
            .filter(|it| it[1] == **artifact);
        let skips: Vec<_> = own.map(|it| it.get(2).is_some()).collect();
        !skips.is_empty() && !skips.contains(&false)
    })
}

/// Whether another module's POM names this one's artifact. In doubt, it does.
fn is_depended_on(bench: &Bench, module: &str) -> bool {
    let (tree, own) = (bench.tree, join(module, POM));
    let mut others = (tree.under("")).filter(|it| file_name(it) == POM && *it != own);
    let artifact = values(tree, module, &["artifactId"]).pop();
    artifact
        .is_none_or(|artifact| others.any(|pom| tree.read(pom).contains(&format!(">{artifact}<"))))
}
