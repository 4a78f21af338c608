//! The test runners that can be told to name their tests, measure them, and leave some out.

use recut_toolchain::Job;
use serde_json::Value;

use super::{package_folders, v8};
use crate::context::{Context, add, set};
use crate::coverage::LineCoverage;
use crate::gate::{Observed, Runner, Test};
use crate::pattern;
use crate::stacks::output::{items, numbered, tap, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    Jest,
    Vitest,
    Mocha,
    Node,
    Other,
}

impl Framework {
    /// Arguments go to the script's last command.
    pub fn of(script: &str) -> Self {
        let last = pattern!(
            r"(?:^|[\s/])(jest|vitest|_?mocha|react-scripts test)(?:\.js)?(?:\s[^&|;]*)?$"
        );
        match last
            .captures(script.trim())
            .map(|it| it.extract::<1>().1[0])
        {
            Some("jest" | "react-scripts test") => Self::Jest,
            Some("vitest") => Self::Vitest,
            Some(_) => Self::Mocha,
            None if pattern!(r"\s--test(\s|$)").is_match(script) => Self::Node,
            _ => Self::Other,
        }
    }

    /// The script without the options that [`instruct`](Self::instruct) gives too, if it has any.
    /// Runners refuse to be given one twice.
    pub fn without_own_options(self, script: &str) -> Option<String> {
        let options = match self {
            Self::Mocha => {
                pattern!(r"\s(?:-R|--reporter|-O|--reporter-options?)[ =]\S+|\s(?:-b|--bail)\b")
            }
            Self::Vitest => {
                pattern!(r"\s--(?:bail|outputFile|reporter)[\w.]*[ =][^-\s]\S*|\s--coverage\S*")
            }
            Self::Node => pattern!(r"\s--test-reporter(?:-destination)?[ =]\S+"),
            Self::Jest | Self::Other => return None,
        };
        let (before, last) = script.split_at(script.rfind(['&', '|', ';']).unwrap_or(0));
        (options.is_match(last)).then(|| format!("{before}{}", options.replace_all(last, "")))
    }

    /// Has the script's runner write what [`read`](Self::read) wants, and go on after a failure.
    pub fn instruct(self, ctx: &Context, job: &mut Job) {
        let (results, coverage) = (ctx.report("results.json"), ctx.report("coverage"));
        let failed = self.failed_before(ctx);
        let others = (failed.iter()).map(|it| format!("--testNamePattern=^(?!{it})"));
        match self {
            Self::Jest => {
                add(job, ["--bail=0", "--json"]);
                add(job, others.chain([format!("--outputFile={results}")]));
                if ctx.measures {
                    let folder = format!("--coverageDirectory={coverage}");
                    add(job, ["--coverage", "--coverageReporters=lcovonly"]);
                    add(job, ["--coverageThreshold={}", &folder]);
                }
            }
            Self::Vitest => {
                add(job, ["--bail=0", "--reporter=default", "--reporter=json"]);
                add(job, others.chain([format!("--outputFile.json={results}")]));
                let has = |it: &&str| {
                    let package = format!("@vitest/coverage-{it}");
                    (package_folders(ctx).iter()).any(|folder| folder.join(&package).exists())
                };
                let provider = ["v8", "istanbul"].into_iter().find(has);
                if let Some(provider) = provider.filter(|_| ctx.measures) {
                    let mut set = |option: &str| add(job, [format!("--coverage.{option}")]);
                    set("enabled");
                    set("reportOnFailure");
                    set("reporter=lcovonly");
                    set(&format!("provider={provider}"));
                    set(&format!("reportsDirectory={coverage}"));
                    for measure in ["lines", "functions", "branches", "statements"] {
                        set(&format!("thresholds.{measure}=0"));
                    }
                }
            }
            Self::Mocha => {
                add(job, ["--no-bail", "--reporter=tap"]);
                add(job, failed.iter().map(|it| format!("--grep=^(?!{it})")));
            }
            Self::Node => {
                let given = ctx.variable("NODE_OPTIONS").unwrap_or_default();
                let skip = failed.map_or(String::new(), |it| format!(" --test-skip-pattern=^{it}"));
                let options = format!("{given} --test-reporter=tap{skip}");
                set(job, "NODE_OPTIONS", options);
            }
            Self::Other => {}
        }
        if ctx.measures && !self.compiles() {
            set(job, "NODE_V8_COVERAGE", ctx.report("v8"));
        }
    }

    /// Whether what Node runs is no longer the source.
    fn compiles(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest)
    }

    /// A pattern for the failed tests' titles. It goes by their words, as each runner and report
    /// joins and escapes the parts in its own way.
    fn failed_before(self, ctx: &Context) -> Option<String> {
        const GAP: &str = "[^a-zA-Z0-9]*";
        let failed = ctx.failed_before();
        // A suite fails with its test, and its other tests should still run.
        let is_suite =
            |name: &&str| (failed.iter()).any(|it| it.starts_with(&format!("{name} > ")));
        let title = |name: &&str| {
            let title = match self {
                Self::Node => name.rsplit(" > ").next().unwrap_or(name),
                Self::Jest | Self::Vitest => name.split_once("::").map_or(*name, |it| it.1),
                _ => name,
            };
            let title = pattern!(r" \(\d+\)$").replace(title, "");
            let words = pattern!("[a-zA-Z0-9]+").find_iter(&title);
            words.map(|it| it.as_str()).collect::<Vec<_>>().join(GAP)
        };
        let titles = Vec::from_iter(failed.iter().filter(|it| !is_suite(it)).map(title));
        (!titles.is_empty()).then(|| format!("{GAP}(?:{})[^a-zA-Z]*$", titles.join("|")))
    }

    pub fn read(self, ctx: &Context, observed: &mut Observed) {
        if self.compiles() {
            read_jest_report(ctx, observed);
            let locate = |path: &str| ctx.tree.relative(ctx.folder, path);
            let reach = LineCoverage::from_lcov(&ctx.read_report("coverage/lcov.info"), locate);
            observed.coverage = reach.or("the runner wrote none; vitest needs @vitest/coverage-v8");
        } else {
            observed.record(tap(&observed.output));
            observed.coverage = v8::read(ctx.tree, &ctx.scratch.join("v8"));
            // Node names a file that fails as a whole, and mocha a hook that keeps tests from running.
            let whole = pattern!(r#"^\S+\.[cm]?[jt]s$|"(before|after) (all|each)" hook"#);
            let unloaded = observed.named(Test::Failed).find(|it| whole.is_match(it));
            observed.unloaded = unloaded.cloned();
        }
        if self != Self::Other {
            observed.runner = Runner::Selective;
        }
    }
}

/// vitest writes the same format.
fn read_jest_report(ctx: &Context, observed: &mut Observed) {
    let report: Value = serde_json::from_str(&ctx.read_report("results.json")).unwrap_or_default();

    for suite in items(&report["testResults"]) {
        let file = ctx.tree.relative(ctx.folder, text(&suite["name"]));
        let file = file.unwrap_or_default();
        let cases = items(&suite["assertionResults"]);
        if suite["status"] == "failed" && !cases.clone().any(|it| it["status"] == "failed") {
            observed.record([(file.clone(), Test::Failed)]);
            observed.unloaded = Some(file.clone());
        }
        let tests = cases.map(|case| {
            let test = match case["status"].as_str() {
                Some("passed") => Test::Passed,
                Some("failed") => Test::Failed,
                _ => Test::Skipped,
            };
            (format!("{file}::{}", text(&case["fullName"]).trim()), test)
        });
        observed.record(numbered(tests.collect()));
    }
}
