//! `gradle test`, from the folder with the settings file.

use super::{program, reports};
use crate::bench::{Bench, Tree, add, file_name, folders_above, join};
use crate::gate::{Observed, Runner};
use crate::pattern;
use crate::results::diagnostics;

pub const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
pub const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

/// The build that `project` is part of, then those that include that build, whose `test` leaves out
/// its tests.
pub fn builds_of(tree: &Tree, project: &str) -> Vec<String> {
    let script = join(project, SCRIPTS[0]);
    let own = tree.owner(&script, &SETTINGS).unwrap_or(project);
    let is_user = |outer: &&str| {
        let settings = SETTINGS.map(|it| tree.read(&join(outer, it))).concat();
        settings.contains("includeBuild") || own == join(outer, "buildSrc")
    };
    let builds = folders_above(own).filter(is_user).chain([own]);
    builds.map(str::to_owned).collect()
}

pub fn run(bench: &Bench) -> Observed {
    let gradle = program(bench, "./gradlew", "gradle");
    // Tests whose results are up to date or in the build cache wouldn't run.
    let mut job = bench.job([gradle, "cleanTest", "test", "--no-build-cache"]);
    add(&mut job, ["--continue", "--no-daemon", "--console=plain"]);
    add(&mut job, bench.extra());
    let mut run = reports::run(bench, &job);
    // With `ignoreFailures` and no XML, this line is all that tells.
    if pattern!(r"(?m)^\d+ tests? completed, \d+ failed").is_match(&run.observed.output) {
        run.fail();
    }
    let mut observed = run.observed;
    let javac = pattern!(r"^(?<file>\S.*?):\d+: error: (?<message>.*)$");
    let kotlin =
        pattern!(r"^e: (?:file://)?(?<file>.+?)(?::\d+:\d+|: \(\d+, \d+\):) (?<message>.*)$");
    observed.problems = [javac, kotlin]
        .map(|it| diagnostics(&observed.output, it))
        .concat();
    observed.runner = match stops_early(bench, &observed) {
        true => Runner::Reporting,
        false => Runner::Exhaustive,
    };
    observed
}

/// Whether a failure kept tasks from running, or can have left tests unrun.
fn stops_early(bench: &Bench, observed: &Observed) -> bool {
    let failed = pattern!(r"(?m)^> Task \S*:(\S+) FAILED");
    let is_script = |it: &&str| pattern!(r"\.gradle(\.kts)?$").is_match(file_name(it));
    let mut scripts = bench.tree.under(bench.folder).filter(is_script);
    failed
        .captures_iter(&observed.output)
        .any(|it| &it[1] != "test")
        || observed
            .output
            .contains("finished with non-zero exit value")
        || observed.command.contains("--fail-fast")
        || scripts.any(|it| bench.tree.read(it).contains("failFast"))
}
