//! `mvn test`, from the POM that has the changed module among its own.

use std::collections::BTreeSet;

use recut_toolchain::Ending;

use super::program;
use super::reports::{self, fail_if};
use crate::context::{Context, add};
use crate::gate::{Observed, Runner, Test};
use crate::pattern;
use crate::stacks::output::diagnostics;
use crate::tree::{Tree, ancestors, join, normalize, parent, within};

pub const POM: &str = "pom.xml";

/// The texts of the elements at `path` in a folder's POM.
fn values(tree: &Tree, folder: &str, path: &[&str]) -> Vec<String> {
    let text = tree.read_in(folder, POM);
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
            queue.extend(paths.map(|it| match it.ends_with(".xml") {
                true => parent(&it).to_owned(),
                false => it,
            }));
        }
    }
    all
}

/// A module is built from the outermost project that lists it, which knows its siblings.
pub fn reactor_of(tree: &Tree, module: &str) -> String {
    let outer = ancestors(module).filter(|it| modules(tree, it).contains(module));
    outer.last().unwrap_or(module).to_owned()
}

pub fn run(ctx: &Context, changed: &[String]) -> Observed {
    let mvn = program(ctx, "./mvnw", "mvn");
    // Failing tests mustn't stop the tests or the modules that come after them.
    let mut job = ctx.job([mvn, "--batch-mode", "test", "--fail-at-end"]);
    add(&mut job, ["-Dmaven.test.failure.ignore"]);
    // What the dependents need must be built too, so only a module that nothing names is narrowed to.
    if (changed.iter()).all(|it| it != ctx.folder && !is_depended_on(ctx, it)) {
        let inside: Vec<_> = changed
            .iter()
            .filter_map(|it| within(ctx.folder, it))
            .collect();
        add(&mut job, ["--projects", &inside.join(","), "--also-make"]);
    }
    let (mut observed, suites) = reports::run(ctx, job);
    read_unreported(&mut observed, &suites);
    let has_crashed = pattern!(
        r"(?m)^\[ERROR\].*(forked VM terminated|There was a timeout|error in the forked process|Error occurred in starting fork)"
    )
    .is_match(&observed.output);
    fail_if(has_crashed, &mut observed);
    let error = pattern!(
        r"^\[ERROR\] (?:file://)?(?<file>.+?\.(?:java|kt|scala|groovy))(?::\[\d+(?:,\d+)?\]|: \(\d+, \d+\)|:\d+:\d*) (?<message>.*)$"
    );
    observed.diagnostics = diagnostics(&observed.output, error);
    observed.runner = Runner::exhaustive_if(!has_crashed && !stops_early(ctx, &observed));
    if let Some(module) =
        with_skipped_tests(ctx, changed, &observed.output).filter(|_| observed.succeeded())
    {
        observed.ending = Ending::NotStarted(format!(
            "Maven's settings skip the tests of `{module}`; turn them on, in the POM or with `maven` under [gates.args] in recut.toml"
        ));
    }
    observed
}

/// Surefire may write no XML, or write it outside the project. It still prints a line for each class.
fn read_unreported(observed: &mut Observed, reported: &BTreeSet<String>) {
    let line = pattern!(
        r"(?m)Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+), Time elapsed.* -+ in (.+?)\r?$"
    );
    let output = observed.output.clone();
    for found in line.captures_iter(&output) {
        let (_, [count, failures, errors, skipped, class]) = found.extract();
        if !reported.contains(class) {
            let test = match (failures, errors) {
                ("0", "0") if count == skipped => Test::Skipped,
                ("0", "0") => Test::Passed,
                _ => Test::Failed,
            };
            observed.record([(class.to_owned(), test)]);
            // Which of its tests failed is unknown.
            observed.truncated |= test == Test::Failed;
        }
    }
    // Whatever became of the reports, the totals and the complaint are printed.
    let complaint = pattern!(r"(?m)^\[ERROR\] (There are test failures|Tests run: \d+)");
    let has_failure = complaint.is_match(&output) || !observed.is_green();
    fail_if(has_failure, observed);
}

/// Whether a failure left modules unbuilt, or can have left tests unrun.
fn stops_early(ctx: &Context, observed: &Observed) -> bool {
    let limit = pattern!(r"skipAfterFailureCount(>\s*|=)[^0\s]");
    let unbuilt = pattern!(
        r"(?m)^\[INFO\] .* SKIPPED\r?$|^\[ERROR\] Failed to execute goal \S+:(compile|testCompile)"
    );
    let files = pattern!(r"(^|/)(pom\.xml|maven\.config)$");
    unbuilt.is_match(&observed.output) || ctx.is_set("", files, limit)
}

/// A changed module that has tests, all of whose Surefire executions were told to skip them.
fn with_skipped_tests(ctx: &Context, changed: &[String], output: &str) -> Option<String> {
    let execution =
        pattern!(r"--- \S*surefire\S*:test .*@ (\S+) ---\s+(\[INFO\] Tests are skipped)?");
    let has_tests = |it: &&String| ctx.tree.has_folder(&join(it, "src/test"));
    let tested = changed.iter().filter(has_tests);
    let mut artifacts = tested.flat_map(|it| values(ctx.tree, it, &["artifactId"]));
    artifacts.find(|artifact| {
        let own = execution
            .captures_iter(output)
            .filter(|it| it[1] == **artifact);
        let skips: Vec<_> = own.map(|it| it.get(2).is_some()).collect();
        !skips.is_empty() && !skips.contains(&false)
    })
}

/// Whether another module's POM names this one's artifact. In doubt, it does.
fn is_depended_on(ctx: &Context, module: &str) -> bool {
    let (tree, own) = (ctx.tree, join(module, POM));
    let mut others = tree.named(&[POM]).filter(|it| *it != own);
    let artifact = values(tree, module, &["artifactId"]).pop();
    artifact
        .is_none_or(|artifact| others.any(|pom| tree.read(pom).contains(&format!(">{artifact}<"))))
}
