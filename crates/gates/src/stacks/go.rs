//! Go: `go test` on the changed packages, and on all that import them.

use std::collections::{BTreeMap, BTreeSet};

use recut_index::testing::{Callable, TestFile};
use serde::Deserialize;

use super::{Harness, Uses, by_owner};
use crate::context::{Context, add, command_line};
use crate::coverage::LineCoverage;
use crate::gate::{Diagnostic, Gate, Observed, Runner, Test};
use crate::pattern;
use crate::stacks::output::gcc_diagnostics;
use crate::tree::{Tree, ancestors, file_name, join, parent, within};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    dir: String,
    import_path: String,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    imports: Vec<String>,
    test_imports: Vec<String>,
    x_test_imports: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let modules = by_owner(&[sources, data], |path| tree.owner(path, &["go.mod"]));
    let gate = |(folder, paths): (String, Vec<String>)| {
        Gate::tests("go-test", &folder, move |it| test(it, &paths))
    };
    let own: BTreeSet<_> = modules.keys().cloned().collect();
    let users = &requirements(tree).with_users(own.clone()) - &own;
    let users = users.into_iter().map(|folder| Gate {
        is_dependent: true,
        ..gate((folder.clone(), vec![join(&folder, "go.mod")]))
    });
    modules.into_iter().map(&gate).chain(users).collect()
}

/// A test in the function's own package.
pub fn harness<'a>(tree: &Tree, callable: &'a Callable) -> Result<Harness<'a>, String> {
    (tree.owner(&callable.path, &["go.mod"])).ok_or("it is in no module")?;
    let job = |ctx: &Context, file: &TestFile, is_probe: bool| {
        let name = file.callable.writer.test_name(file.callable);
        let mut job = ctx.job(["go", "test", "-vet=off", "-run", &name]);
        add(&mut job, ["-v", "-count=1"].iter().filter(|_| is_probe));
        job
    };
    let folder = parent(&callable.path);
    let path = join(
        folder,
        &format!("{}_characterization_test.go", callable.slug()),
    );
    Ok(Harness::new(callable, "go test", folder, path, job))
}

/// Between the repository's modules, by folder. In a workspace one may import another unannounced.
fn requirements(tree: &Tree) -> Uses {
    let manifests = tree
        .named(&["go.mod"])
        .filter(|it| !it.contains("testdata"));
    let modules: Vec<_> = manifests.map(|it| (parent(it), tree.read(it))).collect();
    let mut edges = Uses::default();
    for (used, manifest) in &modules {
        let Some(name) = pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(manifest) else {
            continue;
        };
        let import = format!("\"{}", &name[1]);
        for (user, manifest) in modules.iter().filter(|(user, _)| user != used) {
            let is_local = manifest.contains("=> .")
                || tree.owner(&join(user, "go.mod"), &["go.work"]).is_some();
            let mut own = (tree.under(user))
                .filter(|it| it.ends_with(".go") && tree.owner(it, &["go.mod"]) == Some(user));
            if is_local && own.any(|it| tree.read(it).contains(&import)) {
                edges.add(user, used);
            }
        }
    }
    edges
}

fn test(ctx: &Context, paths: &[String]) -> Observed {
    let fields = "-json=Dir,ImportPath,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Imports,TestImports,XTestImports";
    let listing = match ctx.ask(&ctx.job(["go", "list", "-e", fields, "./..."])) {
        Ok(listing) => listing,
        Err(failure) => return *failure,
    };
    let packages = serde_json::Deserializer::from_str(&listing).into_iter::<Package>();
    let packages: Vec<_> = packages.map_while(Result::ok).collect();
    let folders: BTreeMap<_, _> = (packages.iter())
        .filter_map(|it| Some((it.import_path.as_str(), ctx.tree.relative("", &it.dir)?)))
        .collect();
    let (changed, tested) = narrowed(paths, &packages, &folders);
    let pattern = |package: &String| {
        let folder = folders.get(package.as_str());
        let folder = folder.and_then(|it| within(ctx.folder, it));
        format!("./{}", folder.unwrap_or_default())
    };
    let mut job = ctx.with_extra(ctx.job(["go", "test"]));
    match tested.len() == packages.len() {
        true => add(&mut job, ["./..."]),
        false => add(&mut job, tested.iter().map(pattern)),
    }
    let command = command_line(&job);
    let mut options = vec!["-json".to_owned(), "-count=1".to_owned()];
    // A subtest fails with the test around it.
    let mut failed = ctx.failed_names();
    failed.retain(|it| !it.contains('/'));
    options.extend((!failed.is_empty()).then(|| format!("-skip=^({})$", failed.join("|"))));
    if ctx.measures && !changed.is_empty() {
        let measured: Vec<_> = changed.into_iter().collect();
        options.push(format!("-coverpkg={}", measured.join(",")));
        options.push(format!("-coverprofile={}", ctx.report("profile")));
    }
    job.arguments.splice(1..1, options);
    let mut observed = ctx.run_as(&command, &job);
    read_events(&mut observed);
    observed.runner = Runner::Selective;
    // With build tags of the user's, the listing is of other files than the tests compile.
    let is_listed = |it: &&Package| tested.contains(&it.import_path) && ctx.extra().is_empty();
    for package in packages.iter().filter(is_listed) {
        let folder = folders.get(package.import_path.as_str());
        let code = package.go_files.iter().chain(&package.cgo_files);
        let files = (code.chain(&package.test_go_files)).chain(&package.x_test_go_files);
        (observed.compiled).extend(files.filter_map(|it| Some(join(folder?, it))));
    }
    observed.coverage = profile(&ctx.read_report("profile"), &folders).or("go wrote no profile");
    observed
}

/// The packages that changed, and those to test. Any test may read a data file, and any package may
/// miss one that is gone.
fn narrowed(
    paths: &[String],
    packages: &[Package],
    folders: &BTreeMap<&str, String>,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let at = |folder: &str| folders.iter().find(|it| it.1 == folder).map(|it| *it.0);
    let all = || packages.iter().map(|it| it.import_path.clone()).collect();
    let owner = |path: &String| ancestors(path).find_map(at).map(str::to_owned);
    let changed: BTreeSet<_> = paths.iter().filter_map(owner).collect();
    let is_local = |path: &String| {
        file_name(path).ends_with(".go") && ancestors(path).next().and_then(at).is_some()
    };
    if !paths.iter().all(is_local) {
        return (all(), all());
    }
    let mut uses = Uses::default();
    for user in packages {
        (user.imports.iter()).for_each(|used| uses.add(&user.import_path, used));
    }
    let users = uses.with_users(changed.clone());
    let is_tested = |it: &&Package| {
        let mut imports = it.test_imports.iter().chain(&it.x_test_imports);
        users.contains(&it.import_path) || imports.any(|it| users.contains(it))
    };
    let tested = packages.iter().filter(is_tested);
    (changed, tested.map(|it| it.import_path.clone()).collect())
}

/// Replaces the events with the text that explains the failures.
fn read_events(observed: &mut Observed) {
    let mut said: Vec<((String, String), String)> = Vec::new();
    let mut states = BTreeMap::new();
    let mut built = String::new();
    for line in observed.output.lines() {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            built += &format!("{line}\n");
            continue;
        };
        let key = (event.package, event.test);
        match event.action.as_str() {
            "build-output" => built += &event.output,
            "output" if !event.output.starts_with("=== ") => said.push((key, event.output)),
            // A test that starts and never ends took its process down.
            "run" | "fail" => _ = states.insert(key, Test::Failed),
            "pass" => _ = states.insert(key, Test::Passed),
            "skip" => _ = states.insert(key, Test::Skipped),
            _ => {}
        }
    }
    let failed = |key: &_| states.get(key) == Some(&Test::Failed);
    let explained = said.iter().filter(|(key, _)| failed(key));
    observed.diagnostics = gcc_diagnostics(&built);
    observed.output = built + &explained.map(|(_, it)| it.as_str()).collect::<String>();
    for ((package, test), &state) in &states {
        let mut own = states
            .iter()
            .filter(|((it, test), _)| it == package && !test.is_empty());
        if !test.is_empty() {
            observed.record([(format!("{package}::{test}"), state)]);
        } else if state == Test::Failed && !own.any(|(key, _)| failed(key)) {
            let shown = format!("{package} fails to build or to start");
            observed.diagnostics.push(Diagnostic::new(package, shown));
        }
    }
}

fn profile(report: &str, folders: &BTreeMap<&str, String>) -> LineCoverage {
    let block = pattern!(r"(?m)^(.+)/([^/]+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$");
    let mut reach = LineCoverage::default();
    for found in block.captures_iter(report) {
        let (_, [package, file, first, last, statements, count]) = found.extract();
        if let (Some(folder), Ok(first), Ok(last)) =
            (folders.get(package), first.parse(), last.parse())
            && statements != "0"
        {
            let lines = (first..=last).map(|line: u32| (line, count != "0"));
            reach.mark(&join(folder, file), lines);
        }
    }
    reach
}
