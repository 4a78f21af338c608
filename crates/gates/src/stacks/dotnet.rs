//! .NET: builds the changed projects and those that refer to them, and runs the test projects
//! among them.

mod project;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use recut_model::Silent;

use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, parent, set, spelled, with_users,
};
use crate::gate::{Gate, Observed, Runner, Test};
use crate::results::{microsoft_diagnostics, reports};
use crate::{GateKind, pattern};
use project::{Project, dotnet};

const TEST: &str = "dotnet-test";
const BUILD: &str = "dotnet-build";

/// Each by its path, or else why MSBuild can't evaluate it.
type Projects<'a> = BTreeMap<&'a str, Result<Project, String>>;

fn is_project(path: &str) -> bool {
    [".csproj", ".fsproj", ".vbproj"]
        .iter()
        .any(|it| path.ends_with(it))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let changed = [sources, data].concat();
    if changed.is_empty() {
        return Vec::new();
    }
    let bench = Bench {
        tree,
        name: "",
        folder: "",
        scratch: Default::default(),
        measures: false,
        without: None,
        progress: &Silent,
    };
    let paths = tree.under("").filter(|it| is_project(it));
    let projects: Projects = paths
        .map(|it| (it, Project::declared(&bench, it)))
        .collect();
    let owners = changed
        .iter()
        .flat_map(|it| owners(&projects, it))
        .collect();
    let chosen = with_users(owners, &references(tree, &projects));
    let gate = |path: &String| gate(tree, &projects, path);
    chosen.iter().filter_map(gate).collect()
}

/// The projects that list `path`, and those of the nearest folder, since a deleted file is in no list.
fn owners(projects: &Projects, path: &str) -> BTreeSet<String> {
    let nearest =
        folders_above(path).find(|folder| projects.keys().any(|it| parent(it) == *folder));
    let is_shared = pattern!(
        r"(?i)\.(props|targets|projitems|runsettings)$|(^|/)(global\.json|nuget\.config)$"
    )
    .is_match(path);
    let lists =
        |project: &Result<Project, _>| project.as_ref().is_ok_and(|it| it.files.contains(path));
    let own =
        (projects.iter()).filter(|(at, it)| is_shared || Some(parent(at)) == nearest || lists(it));
    own.map(|(at, _)| (*at).to_owned()).collect()
}

/// A project that can't be evaluated is taken to use those that it names.
fn references(tree: &Tree, projects: &Projects) -> Vec<(String, String)> {
    let mut edges = Vec::new();
    for (&user, project) in projects {
        let used: Vec<_> = match project {
            Ok(project) => project.references.iter().map(String::as_str).collect(),
            Err(_) => {
                let (text, all) = (tree.read(user), projects.keys().copied());
                all.filter(|it| text.contains(file_name(it))).collect()
            }
        };
        edges.extend(used.iter().map(|&it| (user.to_owned(), it.to_owned())));
    }
    edges
}

fn gate(tree: &Tree, projects: &Projects, path: &str) -> Option<Gate> {
    let project = projects.get(path)?;
    let is_test = project.as_ref().map_or(true, |it| it.is_test);
    let (family, kind) = match is_test {
        true => (TEST, GateKind::Tests),
        false => (BUILD, GateKind::Check),
    };
    if tree.settings.skip.iter().any(|it| it == family) {
        return None;
    }
    // A gate is known by its name and its folder.
    let name = match projects
        .keys()
        .filter(|it| parent(it) == parent(path))
        .count()
    {
        1 => family.to_owned(),
        _ => format!("{family} ({})", file_name(path)),
    };
    // Only a package can change what the project is.
    let has_packages = project.as_ref().map(|it| !it.packages.is_empty());
    let (has_packages, own) = (has_packages.map_err(Clone::clone), path.to_owned());
    let uses_platform = project.as_ref().is_ok_and(|it| it.uses_platform);
    Some(Gate::new(&name, kind, parent(path), move |bench| {
        let project = match &has_packages {
            Ok(true) => Project::restored(bench, &own),
            Ok(false) => Ok(Project {
                uses_platform,
                ..Project::default()
            }),
            Err(why) => Err(why.clone()),
        };
        let extra = bench
            .tree
            .settings
            .args
            .get(family)
            .cloned()
            .unwrap_or_default();
        match project {
            Ok(project) if is_test || project.is_test => test(bench, &own, &project, &extra),
            Ok(_) => build(bench, &own, &extra),
            Err(why) => Observed::blocked("dotnet msbuild", why),
        }
    }))
}

fn build(bench: &Bench, path: &str, extra: &[String]) -> Observed {
    let mut job = dotnet(bench, &["build"], path);
    add(&mut job, extra);
    let command = spelled(&job);
    add(&mut job, ["--disable-build-servers"]);
    with_diagnostics(bench.run_as(&command, &job))
}

/// `dotnet test` has three command lines: VSTest's, Microsoft.Testing.Platform's, and the first as a
/// way to the second.
fn test(bench: &Bench, path: &str, project: &Project, extra: &[String]) -> Observed {
    let (tree, results) = (bench.tree, bench.report("results"));
    let settings = tree.owner(path, &["global.json"]);
    let settings = settings.map(|it| tree.read(&join(it, "global.json")));
    let is_native = pattern!(r#"(?i)"runner"\s*:\s*"Microsoft\.Testing\.Platform""#)
        .is_match(&settings.unwrap_or_default());
    let verb: &[_] = if is_native {
        &["test", "--project"]
    } else {
        &["test"]
    };
    let mut job = dotnet(bench, verb, path);
    add(&mut job, extra);
    let command = spelled(&job);
    let report = match project.packages.iter().any(|it| it.starts_with("xunit.v3")) {
        true => "--report-xunit-trx",
        false => "--report-trx",
    };
    match (is_native, project.uses_platform) {
        (true, _) => add(&mut job, ["-p:UseSharedCompilation=false", report]),
        (_, true) => add(&mut job, ["--disable-build-servers", "--", report]),
        _ => add(&mut job, ["--disable-build-servers", "--logger", "trx"]),
    }
    add(&mut job, ["--results-directory", &results]);
    set(&mut job, "MSBUILDDISABLENODEREUSE", "1");
    let mut observed = with_diagnostics(bench.run_as(&command, &job));
    let is_report = |path: &Path| path.extension().is_some_and(|it| it == "trx");
    for report in reports(&bench.scratch, &is_report) {
        observed.record(trx(&report));
    }
    let unloaded = pattern!(
        r"Catastrophic failure|Exception discovering tests|could not find dependent assembly|Failed to load|TypeInitializationException|(Class|Assembly) Initialization method|OneTimeSetUp:"
    );
    let is_unloaded = !observed.succeeded() && unloaded.is_match(&observed.output);
    observed.unloaded = is_unloaded.then(|| format!("a part of {}", file_name(path)));
    observed.runner = match stops_early(bench, &observed) {
        true => Runner::Reporting,
        false => Runner::Exhaustive,
    };
    observed
}

/// Whether the test host died, or the runner is set to stop at a failure.
fn stops_early(bench: &Bench, observed: &Observed) -> bool {
    let is_setting =
        |it: &&str| pattern!(r"(\.runsettings|xunit\.runner\.json|testconfig\.json)$").is_match(it);
    let mut settings = bench.tree.under("").filter(is_setting);
    let stop = pattern!(r"(?i)stopOn(Fail|Error)\W+true|maximum-failed-tests");
    pattern!(r"(?i)test run (was )?(aborted|cancell?ed)").is_match(&observed.output)
        || stop.is_match(&observed.command)
        || settings.any(|it| stop.is_match(&bench.tree.read(it)))
}

fn with_diagnostics(mut observed: Observed) -> Observed {
    observed.problems = microsoft_diagnostics(&observed.output);
    // Without its packages the code was never compiled, so such errors can't be compared.
    (observed.problems).retain(|it| !it.code.starts_with("NU") && !it.code.starts_with("NETSDK"));
    observed
}

fn trx(xml: &str) -> Vec<(String, Test)> {
    let Ok(document) = roxmltree::Document::parse(xml) else {
        return Vec::new();
    };
    let all = |tag| (document.descendants()).filter(move |it| it.tag_name().name() == tag);
    let classes: BTreeMap<_, _> = all("TestMethod")
        .filter_map(|it| Some((it.parent()?.attribute("id")?, it.attribute("className")?)))
        .collect();
    let read = |result: roxmltree::Node| {
        let test = match result.attribute("outcome")? {
            "Passed" => Test::Passed,
            "NotExecuted" => Test::Skipped,
            _ => Test::Failed,
        };
        // MSTest and NUnit name a test by its method alone.
        let name = result.attribute("testName")?;
        Some(
            match result.attribute("testId").and_then(|it| classes.get(it)) {
                Some(class) if !name.starts_with(class) => (format!("{class}.{name}"), test),
                _ => (name.to_owned(), test),
            },
        )
    };
    all("UnitTestResult").filter_map(read).collect()
}
