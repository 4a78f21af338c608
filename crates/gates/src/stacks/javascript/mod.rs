//! JavaScript and TypeScript: `tsc`, and the test script of each package that the change reaches.

mod harness;
mod packages;
mod runners;
mod v8;

use recut_languages::is_test_path;
use std::collections::BTreeSet;
use std::path::PathBuf;

use recut_toolchain::{Ending, Job};
use serde_json::Value;

use super::by_owner;
use super::output::text;
use crate::context::{Context, command_line, set};
use crate::gate::{Gate, Observed};
use crate::stacks::output::microsoft_diagnostics;
use crate::tree::{Tree, enclosing, join};
use crate::{GateKind, pattern};
pub use harness::harness;
use runners::Framework;

const MANIFEST: &str = "package.json";
const TSCONFIG: &str = "tsconfig.json";

fn manifest(tree: &Tree, folder: &str) -> Value {
    serde_json::from_str(&tree.read_in(folder, MANIFEST)).unwrap_or_default()
}

/// What `npm init` writes is no test.
fn test_script(tree: &Tree, folder: &str) -> Option<String> {
    let script = text(&manifest(tree, folder)["scripts"]["test"]).to_owned();
    (!script.contains("no test specified") && !script.trim().is_empty()).then_some(script)
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let packages = by_owner(&[sources, data], |path| tree.owner(path, &[MANIFEST]));
    let own: BTreeSet<_> = packages.into_keys().collect();
    let uses = packages::uses(tree);
    let reached = uses.with_users(own.clone());
    let mut json = data.to_vec();
    json.retain(|it| it.ends_with(".json"));
    let typed = by_owner(&[sources, &json], |path| tree.owner(path, &[TSCONFIG]));
    let configured = |it| enclosing(it).find(|it| tree.has(it, TSCONFIG));
    let users = reached.difference(&own).filter_map(|it| configured(it));
    let typed: BTreeSet<_> = typed.keys().map(String::as_str).chain(users).collect();
    let with_script = |it| enclosing(it).filter(|it| test_script(tree, it).is_some());
    // A workspace's own tests may import any of its packages by a path.
    let has_own_tests = |folder: &str| {
        let mut tests = tree.under(folder).filter(|it| is_test_path(it));
        tests.any(|it| tree.owner(it, &[MANIFEST]) == Some(folder))
    };
    let outer = reached.iter().flat_map(|it| with_script(it).enumerate());
    let tested = outer.filter(|&(at, it)| at == 0 || has_own_tests(it));
    let tested: BTreeSet<_> = tested.map(|it| it.1).collect();
    let gate = |name, kind, folder: &str, run: fn(&Context) -> Observed| {
        let mut builds = packages::builds(&uses, tree, folder, &reached);
        builds.retain(|it| kind == GateKind::Tests || it != folder);
        Gate::new(name, kind, folder, move |ctx| {
            let failure = builds.iter().find_map(|it| build(ctx, it));
            failure.unwrap_or_else(|| run(ctx))
        })
    };
    let checks = (typed.iter()).map(|it| gate("tsc", GateKind::Check, it, tsc));
    let tests = tested.into_iter().map(|folder| Gate {
        is_dependent: own.iter().all(|it| with_script(it).next() != Some(folder))
            && packages::sees_current(&uses, tree, folder, &reached),
        ..gate("npm-test", GateKind::Tests, folder, test)
    });
    checks.chain(tests).collect()
}

/// Innermost first, as Node looks for them.
fn package_folders(ctx: &Context) -> Vec<PathBuf> {
    let folder = ctx.tree.path(ctx.folder);
    let all = folder.ancestors().map(|it| it.join("node_modules"));
    all.filter(|it| it.is_dir()).collect()
}

pub fn job(ctx: &Context, words: &[&str]) -> Job {
    let mut job = ctx.job(words);
    (job.first_on_path).extend(package_folders(ctx).iter().map(|it| it.join(".bin")));
    // No runner waits for changes, or writes a missing snapshot and passes.
    set(&mut job, "CI", "true");
    set(&mut job, "npm_config_update_notifier", "false");
    // pnpm would take the copy for a moved project, and install it again.
    set(&mut job, "npm_config_verify_deps_before_run", "false");
    set(&mut job, "pnpm_config_verify_deps_before_run", "false");
    job
}

fn tsc(ctx: &Context) -> Observed {
    let config = ctx.tree.read_in(ctx.folder, TSCONFIG);
    // A project of references has no files of its own to check.
    let job = match config.contains("\"references\"") {
        true => job(ctx, &["tsc", "--build", "--force"]),
        false => job(ctx, &["tsc", "--noEmit"]),
    };
    let mut observed = ctx.run_gate(job, &["--pretty", "false", "--listFiles"]);
    // The copy's own files are shown from the root.
    let is_file = |line: &&str| {
        pattern!(r"^[^\s(][^(]*\.([cm]?[jt]sx?|json)$").is_match(line) || ctx.tree.lists(line)
    };
    let (files, said): (Vec<_>, Vec<_>) = observed.output.lines().partition(is_file);
    observed.compiled = files.into_iter().map(str::to_owned).collect();
    observed.output = said.join("\n");
    observed.diagnostics = microsoft_diagnostics(&observed.output);
    // With a mistake in its settings, tsc checks no code.
    let is_setting = |file: &str| file.is_empty() || file.ends_with(".json");
    if observed.diagnostics.iter().all(|it| is_setting(&it.file)) {
        observed.diagnostics.clear();
    }
    observed
}

/// Runs one of a package's scripts. Arguments that are added go to the script.
fn script(ctx: &Context, package: &str, name: &str) -> Job {
    let ctx = Context::new(ctx.tree, package, ctx.progress);
    let manager = packages::manager(ctx.tree, package);
    let own = job(&ctx, &[manager, "run", name]);
    // npm runs the scripts of any tree that has `node_modules`, and never installs by itself.
    match manager != "npm" && (is_plug_and_play(&ctx) || ctx.locate(&own).is_some()) {
        true => own,
        false => job(&ctx, &["npm", "run", name, "--"]),
    }
}

fn is_plug_and_play(ctx: &Context) -> bool {
    enclosing(ctx.folder).any(|it| ctx.tree.has(it, ".pnp.cjs"))
}

/// What became of the build, unless it succeeded.
fn build(ctx: &Context, package: &str) -> Option<Observed> {
    let job = script(ctx, package, "build");
    let command = format!("{} run build in {}", job.program, join(".", package));
    let observed = ctx.run_as(&command, &job);
    (!observed.succeeded()).then_some(observed)
}

fn test(ctx: &Context) -> Observed {
    let written = test_script(ctx.tree, ctx.folder).unwrap_or_default();
    let runner = Framework::of(&written);
    let mut job = ctx.with_extra(script(ctx, ctx.folder, "test"));
    let command = command_line(&job)
        .trim_end_matches(" --")
        .replacen(" run test", " test", 1);
    if let Some(plain) = runner.without_own_options(&written) {
        let manifest = manifest(ctx.tree, ctx.folder);
        let first = manifest["scripts"]["pretest"].as_str().unwrap_or(":");
        let both = format!("({first}) && {plain} \"$@\"");
        // Yarn's own packages are found only through it.
        job = ctx.with_extra(match job.program == "yarn" && is_plug_and_play(ctx) {
            true => self::job(ctx, &["yarn", "exec", "sh", "-c", &both, "sh"]),
            false => self::job(ctx, &["sh", "-c", &both, "sh"]),
        });
    }
    runner.instruct(ctx, &mut job);
    let mut observed = ctx.run_as(&command, &job);
    if observed.ending == Ending::Failed(Some(127)) {
        let why = "the test script's program is missing; install the package's dependencies";
        observed.ending = Ending::NotStarted(why.into());
    }
    runner.read(ctx, &mut observed);
    observed
}
