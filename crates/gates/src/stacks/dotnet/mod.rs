//! .NET: builds the changed projects and those that refer to them, and runs the test projects
//! among them.

mod project;

use std::collections::{BTreeMap, BTreeSet};

use recut_model::Silent;

use super::Uses;
use crate::context::{Context, set};
use crate::gate::{Gate, Observed, Runner, Test};
use crate::stacks::output::{microsoft_diagnostics, reports};
use crate::tree::{Tree, ancestors, file_name, parent};
use crate::{GateKind, pattern};
use project::{Project, dotnet};

const TEST: &str = "dotnet-test";
const BUILD: &str = "dotnet-build";
const NO_SERVERS: &str = "--disable-build-servers";

/// Each by its path, or else why MSBuild can't evaluate it.
type Projects<'a> = BTreeMap<&'a str, Result<Project, String>>;

fn is_project(path: &str) -> bool {
    pattern!(r"\.(cs|fs|vb)proj$").is_match(path)
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let changed = [sources, data].concat();
    if changed.is_empty() {
        return Vec::new();
    }
    let ctx = Context::new(tree, "", &Silent);
    let paths = tree.under("").filter(|it| is_project(it));
    let projects: Projects = paths.map(|it| (it, Project::declared(&ctx, it))).collect();
    let owners = changed.iter().flat_map(|it| owners(&projects, it));
    let chosen = references(tree, &projects).with_users(owners);
    let gate = |path: &String| gate(tree, &projects, path);
    chosen.iter().filter_map(gate).collect()
}

/// The projects that list `path`, and those of the nearest folder, since a deleted file is in no list.
fn owners(projects: &Projects, path: &str) -> BTreeSet<String> {
    let nearest = ancestors(path).find(|folder| projects.keys().any(|it| parent(it) == *folder));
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
fn references(tree: &Tree, projects: &Projects) -> Uses {
    let mut uses = Uses::default();
    for (&user, project) in projects {
        let text = tree.read(user);
        let named = projects.keys().filter(|it| text.contains(file_name(it)));
        match project {
            Ok(project) => project.references.iter().for_each(|it| uses.add(user, it)),
            Err(_) => named.for_each(|it| uses.add(user, it)),
        }
    }
    uses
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
    let neighbours = projects.keys().filter(|it| parent(it) == parent(path));
    let name = match neighbours.count() {
        1 => family.to_owned(),
        _ => format!("{family} ({})", file_name(path)),
    };
    let (declared, folder, path) = (project.clone(), parent(path), path.to_owned());
    Some(Gate::new(&name, kind, folder, move |ctx| {
        // Only a package can change what the project is.
        let project = declared
            .clone()
            .and_then(|it| match it.packages.is_empty() {
                true => Ok(it),
                false => Project::restored(ctx, &path),
            });
        match project {
            Ok(project) if is_test || project.is_test => test(ctx, &path, &project),
            Ok(_) => run(ctx, dotnet(ctx, &["build"], &path), &[NO_SERVERS]),
            Err(why) => Observed::blocked("dotnet msbuild", why),
        }
    }))
}

/// `dotnet test` has three command lines: VSTest's, Microsoft.Testing.Platform's, and the first as a
/// way to the second.
fn test(ctx: &Context, path: &str, project: &Project) -> Observed {
    let (tree, results) = (ctx.tree, ctx.report("results"));
    let settings = (tree.owner(path, &["global.json"])).map(|it| tree.read_in(it, "global.json"));
    let native = pattern!(r#"(?i)"runner"\s*:\s*"Microsoft\.Testing\.Platform""#);
    let is_native = settings.is_some_and(|it| native.is_match(&it));
    let report = match project.packages.iter().any(|it| it.starts_with("xunit.v3")) {
        true => "--report-xunit-trx",
        false => "--report-trx",
    };
    let (verb, options): (&[_], &[_]) = match (is_native, project.uses_platform) {
        (true, _) => (
            &["test", "--project"],
            &["-p:UseSharedCompilation=false", report],
        ),
        (_, true) => (&["test"], &[NO_SERVERS, "--", report]),
        _ => (&["test"], &[NO_SERVERS, "--logger", "trx"]),
    };
    let mut job = dotnet(ctx, verb, path);
    set(&mut job, "MSBUILDDISABLENODEREUSE", "1");
    let options = [options, &["--results-directory", &results]].concat();
    let mut observed = run(ctx, job, &options);
    observed.record(reports(&ctx.scratch, "trx").iter().flat_map(|it| trx(it)));
    let unloaded = pattern!(
        r"Catastrophic failure|Exception discovering tests|could not find dependent assembly|Failed to load|TypeInitializationException|(Class|Assembly) Initialization method|OneTimeSetUp:"
    );
    let is_unloaded = !observed.succeeded() && unloaded.is_match(&observed.output);
    observed.unloaded = is_unloaded.then(|| format!("a part of {}", file_name(path)));
    // The test host may have died, or the runner be set to stop at a failure.
    let files = pattern!(r"(\.runsettings|xunit\.runner\.json|testconfig\.json)$");
    let stop = pattern!(r"(?i)stopOn(Fail|Error)\W+true|maximum-failed-tests");
    let has_died = pattern!(r"(?i)test run (was )?(aborted|cancell?ed)").is_match(&observed.output);
    observed.runner = Runner::exhaustive_if(!has_died && !ctx.is_set("", files, stop));
    observed
}

fn run(ctx: &Context, job: recut_toolchain::Job, hidden: &[&str]) -> Observed {
    let mut observed = ctx.run_gate(job, hidden);
    observed.diagnostics = microsoft_diagnostics(&observed.output);
    // Without its packages the code was never compiled, so such errors can't be compared.
    (observed.diagnostics)
        .retain(|it| !it.code.starts_with("NU") && !it.code.starts_with("NETSDK"));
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
