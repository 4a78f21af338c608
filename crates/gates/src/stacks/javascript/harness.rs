//! Where a new test goes: among the package's others, for its own runner or else for Node's.

use recut_index::paths;
use recut_index::testing::{Callable, TestFile};
use recut_toolchain::Job;

use super::{MANIFEST, job, manifest, test_script};
use crate::context::{Context, add, operand};
use crate::pattern;
use crate::stacks::{Harness, nearest};
use crate::tree::{Tree, ancestors, file_name, join, parent, within};

const NO_SCRIPT: &str = "there is no `test` script in a package.json, so the gates won't run this \
                         test; `\"test\": \"node --test\"` would";

pub fn harness<'a>(tree: &Tree, callable: &'a Callable) -> Harness<'a> {
    let source = &callable.path;
    let tested = ancestors(source).find(|it| test_script(tree, it).is_some());
    let package = (tested.or(tree.owner(source, &[MANIFEST]))).unwrap_or_default();
    let (script, needs) = (test_script(tree, package), manifest(tree, package));
    let find = |is_it: &dyn Fn(&&str) -> bool| ["vitest", "jest", "mocha"].into_iter().find(is_it);
    let run = script.and_then(|script| find(&|it| script.contains(it)));
    let runner = run.or(find(&|it| !needs["devDependencies"][it].is_null()));
    let suites = pattern!(r"([.-](test|spec)|(^|/)(tests?|__tests__)/[^/]*)\.[cm]?[jt]sx?$");
    let suite = nearest(tree.under(package).filter(|it| suites.is_match(it)), source);
    let folder = match suite {
        Some(it) if pattern!(r"(^|/)(tests?|__tests__|spec)/").is_match(it) => parent(it),
        Some(_) => parent(source),
        None => &join(package, "test"),
    };
    let (stem, extension) = source.rsplit_once('.').unwrap_or((source, "js"));
    // A runner that compiles takes the project's own way of naming a module. Node takes the file's.
    let usual = suite.map(|it| tree.read(it)).unwrap_or_default();
    let usual = pattern!(r#"from\s+["']\.[^"']*?(\.[cm]?[jt]s|)["']"#).captures(&usual);
    let imported = match (runner, usual) {
        (_, Some(usual)) if extension == "ts" => format!("{stem}{}", &usual[1]),
        (Some("vitest" | "jest"), _) if extension.starts_with("ts") => stem.to_owned(),
        _ => format!("{stem}.{extension}"),
    };
    let suffix = suite.and_then(|it| pattern!(r"[.-](test|spec)\.").find(file_name(it)));
    let (title, suffix) = (callable.title(), suffix.map_or(".test.", |it| it.as_str()));
    let name = format!("{title}.characterization{suffix}{extension}").replace('/', "_");
    let (runner, path) = (runner.unwrap_or("node:test"), join(folder, &name));
    let mut harness = Harness::new(callable, runner, package, path, command);
    let inside = paths::relative(folder, parent(&imported));
    let module = join(&inside, file_name(&imported));
    let dot = if module.starts_with("../") { "" } else { "./" };
    harness.file.module = format!("{dot}{module}");
    harness.warning = tested.is_none().then_some(NO_SCRIPT);
    harness
}

fn command(ctx: &Context, file: &TestFile, is_probe: bool) -> Job {
    let script = test_script(ctx.tree, ctx.folder).unwrap_or_default();
    let last = script.rsplit("&&").next().unwrap_or_default();
    let node = if last.contains("tsx --test") {
        "tsx"
    } else {
        "node"
    };
    let mut job = match file.framework {
        "vitest" => job(ctx, &["vitest", "run", "--coverage.enabled=false"]),
        "jest" => job(ctx, &["jest", "--coverage=false"]),
        "mocha" => job(ctx, &["mocha"]),
        _ if is_probe => job(ctx, &[node]),
        _ => job(ctx, &[node, "--test"]),
    };
    // The options that load the project's code, such as a compiler for TypeScript.
    let loading = pattern!(
        r"(?:--import|--require|--loader|--config|-r|-c)[ =][^\s&|;]+|--experimental-[\w-]+"
    );
    let options = (loading.find_iter(last)).flat_map(|it| it.as_str().split(' '));
    add(&mut job, options.map(|it| it.trim_matches(['"', '\''])));
    add(&mut job, within(ctx.folder, &file.path).map(operand));
    job
}
