//! What MSBuild makes of a project, with its imports, conditions and wildcards.

use std::collections::BTreeSet;

use recut_toolchain::Job;
use serde_json::Value;

use crate::bench::{Bench, add, file_name, operand, parent, set};
use crate::gate::Observed;
use crate::pattern;

const QUESTIONS: [&str; 2] = [
    "-getProperty:IsTestProject,IsTestingPlatformApplication,TestingPlatformDotnetTestSupport,TargetFrameworks",
    "-getItem:ProjectReference,PackageReference,Compile,EmbeddedResource,Content,None",
];
/// What a restore left behind may be missing or old, and mustn't decide which gates there are.
const UNRESTORED: [&str; 2] = [
    "-p:ImportProjectExtensionProps=false",
    "-p:ImportProjectExtensionTargets=false",
];

/// Paths are relative to the root.
#[derive(Default)]
pub struct Project {
    pub is_test: bool,
    /// `dotnet test` hands it to Microsoft.Testing.Platform, whatever `global.json` says.
    pub uses_platform: bool,
    pub references: BTreeSet<String>,
    pub packages: BTreeSet<String>,
    /// Its sources and data, which may be outside its folder.
    pub files: BTreeSet<String>,
}

/// `dotnet` in the project's folder, where it finds the right `global.json`.
pub fn dotnet(bench: &Bench, verb: &[&str], path: &str) -> Job {
    let mut job = bench.job(["dotnet"]);
    add(&mut job, verb);
    add(&mut job, [operand(file_name(path))]);
    job.folder = bench.tree.path(parent(path));
    set(&mut job, "DOTNET_CLI_UI_LANGUAGE", "en");
    set(&mut job, "DOTNET_NOLOGO", "1");
    job
}

impl Project {
    /// As it is written, without what its packages add.
    pub fn declared(bench: &Bench, path: &str) -> Result<Self, String> {
        Self::evaluate(bench, path, &UNRESTORED)
    }

    pub fn restored(bench: &Bench, path: &str) -> Result<Self, String> {
        let mut restore = dotnet(bench, &["restore"], path);
        add(&mut restore, ["--disable-build-servers"]);
        // If this fails so does the build, which says why.
        bench.run(&restore);
        Self::evaluate(bench, path, &[])
    }

    fn evaluate(bench: &Bench, path: &str, options: &[&str]) -> Result<Self, String> {
        let ask = |framework: Option<&str>| {
            let mut job = dotnet(bench, &["msbuild"], path);
            add(&mut job, QUESTIONS.iter().chain(options));
            add(
                &mut job,
                framework.map(|it| format!("-p:TargetFramework={it}")),
            );
            let answer = bench.ask(&job).map_err(|it| complaint(path, &it))?;
            let json = answer.find('{').map_or("", |at| &answer[at..]);
            serde_json::from_str::<Value>(json)
                .map_err(|it| format!("MSBuild's answer on {path} isn't JSON: {it}"))
        };
        let (outer, mut project) = (ask(None)?, Self::default());
        project.add(bench, &outer);
        // Each framework may have references of its own.
        let frameworks = outer["Properties"]["TargetFrameworks"].as_str();
        for framework in frameworks.unwrap_or_default().split(';').map(str::trim) {
            if !framework.is_empty() {
                project.add(bench, &ask(Some(framework))?);
            }
        }
        Ok(project)
    }

    fn add(&mut self, bench: &Bench, answer: &Value) {
        let says = |name: &str, word: &str| {
            let value = answer["Properties"][name].as_str();
            value.is_some_and(|it| it.trim().eq_ignore_ascii_case(word))
        };
        let items = |kind: &str, field: &'static str| {
            let all = answer["Items"][kind].as_array().into_iter().flatten();
            all.filter_map(move |it| it[field].as_str())
        };
        let paths = |kind| items(kind, "FullPath").filter_map(|it| bench.tree.relative("", it));
        self.references.extend(paths("ProjectReference"));
        (self.files).extend(
            ["Compile", "EmbeddedResource", "Content", "None"]
                .into_iter()
                .flat_map(paths),
        );
        (self.packages).extend(items("PackageReference", "Identity").map(str::to_lowercase));
        // These set the properties themselves, once they are restored.
        let runner = pattern!(
            r"^(microsoft\.net\.test\.sdk|microsoft\.testing\.platform\.msbuild|mstest(\.testadapter)?|nunit3testadapter|tunit|xunit\.runner\.visualstudio|xunit\.v3(\.mtp-\w+)?)$"
        );
        let has_runner = self.packages.iter().any(|it| runner.is_match(it));
        self.is_test |= says("IsTestProject", "true")
            || says("IsTestingPlatformApplication", "true")
            || has_runner && !says("IsTestProject", "false");
        self.uses_platform |= says("TestingPlatformDotnetTestSupport", "true");
    }
}

fn complaint(path: &str, observed: &Observed) -> String {
    let why = match &observed.ending {
        recut_toolchain::Ending::NotStarted(why) => return why.clone(),
        _ => observed.output.lines().find(|it| it.contains("error")),
    };
    let why = why.unwrap_or("it gave no answer").trim();
    format!("MSBuild can't evaluate {path}, which takes the .NET SDK 8 or later: {why}")
}
