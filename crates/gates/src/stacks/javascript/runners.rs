//! The test runners that can be told to name their tests, measure them, and leave some out.

use recut_toolchain::Job;
use serde_json::Value;

use super::package_folders;
use crate::bench::{Bench, add, set};
use crate::coverage::{Reach, v8};
use crate::gate::{Observed, Runner, Test};
use crate::pattern;
use crate::results::{numbered, tap};

#[derive(Clone, Copy, PartialEq)]
pub enum TestRunner {
    Jest,
    Vitest,
    Mocha,
    Node,
    Other,
}

impl TestRunner {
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
    pub fn instruct(self, bench: &Bench, job: &mut Job) {
        let (results, coverage) = (bench.report("results.json"), bench.report("coverage"));
        let failed = self.failed_before(bench);
        let others = failed
            .iter()
            .map(|it| format!("--testNamePattern=^(?!{it})"));
        match self {
            Self::Jest => {
                add(
                    job,
                    ["--bail=0", "--json", &format!("--outputFile={results}")],
                );
                add(job, others);
                if bench.measures {
                    add(
                        job,
                        [
                            "--coverage",
                            "--coverageReporters=lcovonly",
                            "--coverageThreshold={}",
                        ],
                    );
                    add(job, [format!("--coverageDirectory={coverage}")]);
                }
            }
            Self::Vitest => {
                add(job, ["--bail=0", "--reporter=default", "--reporter=json"]);
                add(job, others.chain([format!("--outputFile.json={results}")]));
                let has = |it: &&str| {
                    let package = format!("@vitest/coverage-{it}");
                    (package_folders(bench).iter()).any(|folder| folder.join(&package).exists())
                };
                if let Some(provider) = ["v8", "istanbul"]
                    .into_iter()
                    .find(has)
                    .filter(|_| bench.measures)
                {
                    let places = [
                        format!("provider={provider}"),
                        format!("reportsDirectory={coverage}"),
                    ];
                    let thresholds = ["lines", "functions", "branches", "statements"]
                        .map(|it| format!("thresholds.{it}=0"));
                    let flags =
                        ["enabled", "reportOnFailure", "reporter=lcovonly"].map(String::from);
                    add(
                        job,
                        flags
                            .iter()
                            .chain(&places)
                            .chain(&thresholds)
                            .map(|it| format!("--coverage.{it}")),
                    );
                }
            }
            Self::Mocha => {
                add(job, ["--no-bail", "--reporter=tap"]);
                add(job, failed.iter().map(|it| format!("--grep=^(?!{it})")));
            }
            Self::Node => {
                let given = bench.variable("NODE_OPTIONS").unwrap_or_default();
                let skipped =
                    failed.map_or(String::new(), |it| format!(" --test-skip-pattern=^{it}"));
                set(
                    job,
                    "NODE_OPTIONS",
                    format!("{given} --test-reporter=tap{skipped}"),
                );
            }
            Self::Other => {}
        }
        if bench.measures && !self.compiles() {
            set(job, "NODE_V8_COVERAGE", bench.report("v8"));
        }
    }

    /// Whether what Node runs is no longer the source.
    fn compiles(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest)
    }

    /// A pattern for the failed tests' titles. It goes by their words, as each runner and report
    /// joins and escapes the parts in its own way.
    fn failed_before(self, bench: &Bench) -> Option<String> {
        const GAP: &str = "[^a-zA-Z0-9]*";
        let failed = bench.failed_before();
        // A suite fails with its test, and its other tests should still run.
        let is_suite = |name: &str| {
            failed
                .iter()
                .any(|it| it.starts_with(&format!("{name} > ")))
        };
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
        let titles: Vec<_> = failed
            .iter()
            .filter(|it| !is_suite(it))
            .map(title)
            .collect();
        (!titles.is_empty()).then(|| format!("{GAP}(?:{})[^a-zA-Z]*$", titles.join("|")))
    }

    pub fn read(self, bench: &Bench, observed: &mut Observed) {
        if self.compiles() {
            read_jest_report(bench, observed);
            let locate = |path: &str| bench.tree.relative(bench.folder, path);
            let reach = Reach::from_lcov(&bench.read_report("coverage/lcov.info"), locate);
            observed.reach = reach.or("the runner wrote none; vitest needs @vitest/coverage-v8");
        } else {
            observed.record(tap(&observed.output));
            observed.reach = v8::read(bench.tree, &bench.scratch.join("v8"));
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
fn read_jest_report(bench: &Bench, observed: &mut Observed) {
    let report: Value =
        serde_json::from_str(&bench.read_report("results.json")).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    for suite in report["testResults"].as_array().into_iter().flatten() {
        let file = bench.tree.relative(bench.folder, &text(&suite["name"]));
        let file = file.unwrap_or_default();
        let cases = suite["assertionResults"].as_array().into_iter().flatten();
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
