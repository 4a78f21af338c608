//! What MSBuild makes of a project, with its imports, conditions and wildcards.

use std::collections::BTreeSet;

use recut_toolchain::Job;
use serde_json::Value;

use crate::context::{Context, add, operand, set};
use crate::gate::Observed;
use crate::pattern;
use crate::stacks::output::{items, text};
use crate::tree::{file_name, parent};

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
#[derive(Clone, Default)]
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
pub fn dotnet(ctx: &Context, verb: &[&str], path: &str) -> Job {
    let mut job = ctx.job(["dotnet"]);
    add(&mut job, verb);
    add(&mut job, [operand(file_name(path))]);
    job.folder = ctx.tree.path(parent(path));
    set(&mut job, "DOTNET_CLI_UI_LANGUAGE", "en");
    set(&mut job, "DOTNET_NOLOGO", "1");
    job
}

impl Project {
    /// As it is written, without what its packages add.
    pub fn declared(ctx: &Context, path: &str) -> Result<Self, String> {
        Self::evaluate(ctx, path, &UNRESTORED)
    }

    pub fn restored(ctx: &Context, path: &str) -> Result<Self, String> {
        let mut restore = dotnet(ctx, &["restore"], path);
        add(&mut restore, [super::NO_SERVERS]);
        // If this fails so does the build, which says why.
        ctx.run(&restore);
        Self::evaluate(ctx, path, &[])
    }

    fn evaluate(ctx: &Context, path: &str, options: &[&str]) -> Result<Self, String> {
        let ask = |framework: Option<&str>| {
            let mut job = dotnet(ctx, &["msbuild"], path);
            let framework = framework.map(|it| format!("-p:TargetFramework={it}"));
            add(&mut job, QUESTIONS.iter().chain(options));
            add(&mut job, framework);
            let answer = ctx.ask(&job).map_err(|it| complaint(path, &it))?;
            let json = answer.find('{').map_or("", |at| &answer[at..]);
            serde_json::from_str::<Value>(json)
                .map_err(|it| format!("MSBuild's answer on {path} isn't JSON: {it}"))
        };
        let (outer, mut project) = (ask(None)?, Self::default());
        project.add(ctx, &outer);
        // Each framework may have references of its own.
        let frameworks = outer["Properties"]["TargetFrameworks"].as_str();
        for framework in frameworks.unwrap_or_default().split(';').map(str::trim) {
            if !framework.is_empty() {
                project.add(ctx, &ask(Some(framework))?);
            }
        }
        Ok(project)
    }

    fn add(&mut self, ctx: &Context, answer: &Value) {
        let says =
            |name, word| (text(&answer["Properties"][name]).trim()).eq_ignore_ascii_case(word);
        let items =
            |kind, field| items(&answer["Items"][kind]).filter_map(move |it| it[field].as_str());
        let paths = |kind| items(kind, "FullPath").filter_map(|it| ctx.tree.relative("", it));
        self.references.extend(paths("ProjectReference"));
        let kinds = ["Compile", "EmbeddedResource", "Content", "None"];
        self.files.extend(kinds.into_iter().flat_map(paths));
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
