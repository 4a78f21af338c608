//! .NET: builds the changed projects and those that refer to them, and runs the test projects
//! among them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::bench::{
    Bench, Tree, add, file_name, folders_above, join, normalize, operand, parent, set, spelled,
    with_users,
};
use crate::gate::{Gate, Observed, Test};
use crate::results::{microsoft_diagnostics, reports};
use crate::{GateKind, pattern};

fn is_project(path: &str) -> bool {
    [".csproj", ".fsproj", ".vbproj"]
        .iter()
        .any(|it| path.ends_with(it))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let projects: Vec<_> = tree.under("").filter(|it| is_project(it)).collect();
    let mut changed = BTreeSet::new();
    for path in sources.iter().chain(data) {
        let owner =
            folders_above(path).find(|folder| projects.iter().any(|it| parent(it) == *folder));
        let is_shared = path.ends_with(".props") || path.ends_with(".targets");
        let own = projects
            .iter()
            .filter(|it| is_shared || Some(parent(it)) == owner);
        changed.extend(own.map(|&it| it.to_owned()));
    }
    let mut references = Vec::new();
    for &project in &projects {
        for found in
            pattern!(r#"<ProjectReference\s+Include="([^"]+)""#).captures_iter(&tree.read(project))
        {
            let used = join(parent(project), &found[1].replace('\\', "/"));
            references.push((project.to_owned(), normalize(&used)));
        }
    }
    let gate = |project: String| {
        let sign =
            pattern!(r"(?i)Microsoft\.NET\.Test\.Sdk|MSTest|xunit|nunit|<IsTestProject>true");
        let (name, kind, verb) = match sign.is_match(&tree.read(&project)) {
            true => ("dotnet-test", GateKind::Tests, "test"),
            false => ("dotnet-build", GateKind::Check, "build"),
        };
        let file = operand(file_name(&project));
        Gate::new(name, kind, parent(&project), move |it| run(it, verb, &file))
    };
    with_users(changed, &references)
        .into_iter()
        .map(gate)
        .collect()
}

fn run(bench: &Bench, verb: &str, project: &str) -> Observed {
    let mut job = bench.job(["dotnet", verb, project]);
    add(&mut job, bench.extra());
    let command = spelled(&job);
    add(&mut job, ["--disable-build-servers"]);
    if verb == "test" {
        add(
            &mut job,
            [
                "--logger",
                "trx",
                "--results-directory",
                &bench.report("results"),
            ],
        );
    }
    set(&mut job, "DOTNET_CLI_UI_LANGUAGE", "en");
    let mut observed = bench.run_as(&command, &job);
    observed.problems = microsoft_diagnostics(&observed.output);
    // Without its packages the code was never compiled, so such errors can't be compared.
    observed
        .problems
        .retain(|it| !it.code.starts_with("NU") && !it.code.starts_with("NETSDK"));
    let is_report = |path: &Path| path.extension().is_some_and(|it| it == "trx");
    for report in reports(&bench.scratch, &is_report) {
        observed.record(trx(&report));
    }
    observed
}

fn trx(xml: &str) -> Vec<(String, Test)> {
    let Ok(document) = roxmltree::Document::parse(xml) else {
        return Vec::new();
    };
    let results = (document.descendants()).filter(|it| it.tag_name().name() == "UnitTestResult");
    let read = |result: roxmltree::Node| {
        let test = match result.attribute("outcome")? {
            "Passed" => Test::Passed,
            "NotExecuted" => Test::Skipped,
            _ => Test::Failed,
        };
        Some((result.attribute("testName")?.to_owned(), test))
    };
    results.filter_map(read).collect()
}
