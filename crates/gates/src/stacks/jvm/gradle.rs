//! `gradle test`, from the folder with the settings file.

use super::{program, reports};
use crate::context::{Context, add};
use crate::gate::{Observed, Runner};
use crate::pattern;
use crate::stacks::output::diagnostics;
use crate::tree::{Tree, ancestors, join};

pub const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
pub const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

/// The build that `project` is part of, then those that include that build, whose `test` leaves out
/// its tests.
pub fn builds_of(tree: &Tree, project: &str) -> Vec<String> {
    let script = join(project, SCRIPTS[0]);
    let own = tree.owner(&script, &SETTINGS).unwrap_or(project);
    let is_user = |outer: &&str| {
        let settings = SETTINGS.map(|it| tree.read_in(outer, it)).concat();
        settings.contains("includeBuild") || own == join(outer, "buildSrc")
    };
    let builds = ancestors(own).filter(is_user).chain([own]);
    builds.map(str::to_owned).collect()
}

pub fn run(ctx: &Context) -> Observed {
    let gradle = program(ctx, "./gradlew", "gradle");
    // Tests whose results are up to date or in the build cache wouldn't run.
    let mut job = ctx.job([gradle, "cleanTest", "test", "--no-build-cache"]);
    add(&mut job, ["--continue", "--no-daemon", "--console=plain"]);
    let (mut observed, _) = reports::run(ctx, job);
    // With `ignoreFailures` and no XML, this line is all that tells.
    let summary = pattern!(r"(?m)^\d+ tests? completed, \d+ failed");
    reports::fail_if(summary.is_match(&observed.output), &mut observed);
    let javac = pattern!(r"^(?<file>\S.*?):\d+: error: (?<message>.*)$");
    let kotlin =
        pattern!(r"^e: (?:file://)?(?<file>.+?)(?::\d+:\d+|: \(\d+, \d+\):) (?<message>.*)$");
    observed.diagnostics = [javac, kotlin]
        .map(|it| diagnostics(&observed.output, it))
        .concat();
    observed.runner = Runner::exhaustive_if(!stops_early(ctx, &observed));
    observed
}

/// Whether a failure kept tasks from running, or can have left tests unrun.
fn stops_early(ctx: &Context, observed: &Observed) -> bool {
    let mut failed = pattern!(r"(?m)^> Task \S*:(\S+) FAILED").captures_iter(&observed.output);
    let (scripts, stop) = (
        pattern!(r"\.gradle(\.kts)?$"),
        pattern!("failFast|--fail-fast"),
    );
    failed.any(|it| &it[1] != "test")
        || (observed.output).contains("finished with non-zero exit value")
        || ctx.is_set(ctx.folder, scripts, stop)
}
