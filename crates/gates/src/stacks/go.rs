//! Go: `go test` on the changed packages, and on all that import them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::by_owner;
use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, parent, spelled, with_users, within,
};
use crate::coverage::Reach;
use crate::gate::{Gate, Observed, Runner, Test};
use crate::results::gcc_diagnostics;
use crate::{GateKind, pattern};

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
        Gate::new("go-test", GateKind::Tests, &folder, move |it| {
            test(it, &paths)
        })
    };
    let own: BTreeSet<_> = modules.keys().cloned().collect();
    let users = &with_users(own.clone(), &requirements(tree)) - &own;
    let users = users.into_iter().map(|folder| Gate {
        is_bystander: true,
        ..gate((folder.clone(), vec![join(&folder, "go.mod")]))
    });
    modules.into_iter().map(&gate).chain(users).collect()
}

/// Between the repository's modules, by folder. In a workspace one may import another unannounced.
fn requirements(tree: &Tree) -> Vec<(String, String)> {
    let manifests = tree
        .under("")
        .filter(|it| file_name(it) == "go.mod" && !it.contains("testdata"));
    let modules: Vec<_> = manifests.map(|it| (parent(it), tree.read(it))).collect();
    let mut edges = Vec::new();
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
                edges.push(((*user).to_owned(), (*used).to_owned()));
            }
        }
    }
    edges
}

fn test(bench: &Bench, paths: &[String]) -> Observed {
    let fields = "-json=Dir,ImportPath,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Imports,TestImports,XTestImports";
    let listing = match bench.ask(&bench.job(["go", "list", "-e", fields, "./..."])) {
        Ok(listing) => listing,
        Err(failure) => return *failure,
    };
    let packages = serde_json::Deserializer::from_str(&listing).into_iter::<Package>();
    let packages: Vec<_> = packages.map_while(Result::ok).collect();
    let folders: BTreeMap<_, _> = (packages.iter())
        .filter_map(|it| Some((it.import_path.as_str(), bench.tree.relative("", &it.dir)?)))
        .collect();
    let (changed, tested) = narrowed(paths, &packages, &folders);
    let pattern = |package: &String| {
        let folder = folders.get(package.as_str());
        let folder = folder.and_then(|it| within(bench.folder, it));
        format!("./{}", folder.unwrap_or_default())
    };
    let mut job = bench.job(["go", "test"]);
    add(&mut job, bench.extra());
    match tested.len() == packages.len() {
        true => add(&mut job, ["./..."]),
        false => add(&mut job, tested.iter().map(pattern)),
    }
    let command = spelled(&job);
    let mut options = vec!["-json".to_owned(), "-count=1".to_owned()];
    // A subtest fails with the test around it.
    let failed = bench
        .failed_before()
        .into_iter()
        .filter_map(|it| it.split_once("::"));
    let failed: Vec<_> = failed
        .map(|it| it.1)
        .filter(|it| !it.contains('/'))
        .collect();
    options.extend((!failed.is_empty()).then(|| format!("-skip=^({})$", failed.join("|"))));
    if bench.measures && !changed.is_empty() {
        let measured: Vec<_> = changed.into_iter().collect();
        options.push(format!("-coverpkg={}", measured.join(",")));
        options.push(format!("-coverprofile={}", bench.report("profile")));
    }
    job.arguments.splice(1..1, options);
    let mut observed = bench.run_as(&command, &job);
    read_events(&mut observed);
    observed.runner = Runner::Selective;
    // With build tags of the user's, the listing is of other files than the tests compile.
    let is_listed = |it: &&Package| tested.contains(&it.import_path) && bench.extra().is_empty();
    for package in packages.iter().filter(is_listed) {
        let folder = folders.get(package.import_path.as_str());
        let files = [
            &package.go_files,
            &package.cgo_files,
            &package.test_go_files,
            &package.x_test_go_files,
        ];
        let paths = files
            .into_iter()
            .flatten()
            .filter_map(|it| Some(join(folder?, it)));
        observed.compiled.extend(paths);
    }
    observed.reach = profile(&bench.read_report("profile"), &folders).or("go wrote no profile");
    observed
}

/// The packages that changed, and those to test. Any test may read a data file, and any package may
/// miss one that is gone.
fn narrowed(
    paths: &[String],
    packages: &[Package],
    folders: &BTreeMap<&str, String>,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let at = |folder: &str| {
        folders
            .iter()
            .find(|(_, it)| *it == folder)
            .map(|(&name, _)| name)
    };
    let all = || packages.iter().map(|it| it.import_path.clone()).collect();
    let owner = |path: &String| folders_above(path).find_map(at).map(str::to_owned);
    let changed: BTreeSet<_> = paths.iter().filter_map(owner).collect();
    let is_local = |path: &String| {
        file_name(path).ends_with(".go") && folders_above(path).next().and_then(at).is_some()
    };
    if !paths.iter().all(is_local) {
        return (all(), all());
    }
    let edges = |imports: fn(&Package) -> Vec<&String>| -> Vec<_> {
        let of = |it: &Package| -> Vec<_> {
            let own = imports(it)
                .into_iter()
                .filter(|it| folders.contains_key(it.as_str()));
            own.map(|used| (it.import_path.clone(), used.clone()))
                .collect()
        };
        packages.iter().flat_map(of).collect()
    };
    let mut tested = with_users(changed.clone(), &edges(|it| it.imports.iter().collect()));
    let mut by_tests = edges(|it| it.test_imports.iter().chain(&it.x_test_imports).collect());
    by_tests.retain(|(_, used)| tested.contains(used));
    tested.extend(by_tests.into_iter().map(|(user, _)| user));
    (changed, tested)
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
    observed.problems = gcc_diagnostics(&built);
    observed.output = built + &explained.map(|(_, it)| it.as_str()).collect::<String>();
    for ((package, test), &state) in &states {
        let mut own = states
            .iter()
            .filter(|((it, test), _)| it == package && !test.is_empty());
        if !test.is_empty() {
            observed.record([(format!("{package}::{test}"), state)]);
        } else if state == Test::Failed && !own.any(|(key, _)| failed(key)) {
            observed.problems.push(crate::gate::Problem {
                message: package.clone(),
                shown: format!("{package} fails to build or to start"),
                ..Default::default()
            });
        }
    }
}

fn profile(report: &str, folders: &BTreeMap<&str, String>) -> Reach {
    let block = pattern!(r"(?m)^(.+)/([^/]+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$");
    let mut files: BTreeMap<String, BTreeMap<(u32, u32), bool>> = BTreeMap::new();
    for found in block.captures_iter(report) {
        let (_, [package, file, first, last, statements, count]) = found.extract();
        if let (Some(folder), Ok(first), Ok(last)) =
            (folders.get(package), first.parse(), last.parse())
            && statements != "0"
        {
            let blocks = files.entry(join(folder, file)).or_default();
            *blocks.entry((first, last)).or_default() |= count != "0";
        }
    }
    let mut reach = Reach::default();
    for (file, blocks) in files {
        for ((first, last), ran) in blocks {
            reach.mark(&file, (first..=last).map(|line| (line, ran)));
        }
    }
    reach
}
