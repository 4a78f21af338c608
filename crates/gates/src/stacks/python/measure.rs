//! Runs Python under coverage.py.

use std::collections::BTreeMap;
use std::fs;

use recut_toolchain::Job;
use serde::Deserialize;

use crate::bench::{Bench, add, set};
use crate::coverage::{Ran, Reach};
use crate::gate::Observed;

#[derive(Default, Deserialize)]
struct Report {
    files: BTreeMap<String, File>,
}

#[derive(Deserialize)]
struct File {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
    contexts: BTreeMap<u32, Vec<String>>,
}

pub fn can_import(bench: &Bench, python: &Job, module: &str) -> bool {
    let mut job = python.clone();
    let probe =
        format!("import importlib.util as u; raise SystemExit(not u.find_spec('{module}'))");
    add(&mut job, ["-c", &probe]);
    bench.ask(&job).is_ok()
}

/// Runs the interpreter with `arguments`, under coverage.py if that is installed. Its settings are
/// ours, since the project's may leave the changed lines out.
pub fn measured(bench: &Bench, python: &Job, command: &str, arguments: &[String]) -> Observed {
    let mut python = python.clone();
    let root = bench.tree.path("").to_string_lossy().replace('$', "$$");
    let settings = format!(
        "[run]\ndata_file = {}\ninclude = {root}/*\nomit = */site-packages/*\nplugins = recut_imports\n\
         [report]\nexclude_lines = (?!)\n[recut_imports]\nroot = {root}\n",
        bench.report("data").replace('$', "$$"),
    );
    let measures = bench.measures
        && can_import(bench, &python, "coverage")
        && fs::write(bench.report("settings"), settings).is_ok()
        && fs::write(
            bench.report("recut_imports.py"),
            include_str!("recut_imports.py"),
        )
        .is_ok();
    if measures {
        super::extend_path(&mut python, &bench.scratch);
        // The newer core reports a line only once, in whichever context comes first.
        set(&mut python, "COVERAGE_CORE", "ctrace");
    }
    let with = |words: &[&str]| {
        let mut job = python.clone();
        add(&mut job, words);
        job
    };
    let settings = format!("--rcfile={}", bench.report("settings"));
    let mut job = match measures {
        true => with(&["-m", "coverage", "run", &settings]),
        false => python.clone(),
    };
    add(&mut job, arguments);
    let mut observed = bench.run_as(command, &job);
    observed.reach = Err("the `coverage` package is not installed".into());
    if measures && observed.finished() {
        let report = format!("-o{}", bench.report("lines.json"));
        let _ = bench.ask(&with(&[
            "-m",
            "coverage",
            "json",
            &settings,
            "-i",
            "--show-contexts",
            &report,
        ]));
        observed.reach = read(bench).or("coverage.py measured nothing");
    }
    observed
}

fn read(bench: &Bench) -> Reach {
    let report: Report = serde_json::from_str(&bench.read_report("lines.json")).unwrap_or_default();
    let mut reach = Reach::default();
    for (path, file) in report.files {
        let Some(path) = bench.tree.relative(bench.folder, &path) else {
            continue;
        };
        let ran = |line: &u32| match file.contexts.get(line).is_some_and(|it| it == &["import"]) {
            true => (*line, Ran::OnLoad),
            false => (*line, Ran::UnderTest),
        };
        reach.mark(&path, file.executed_lines.iter().map(ran));
        reach.mark(&path, file.missing_lines.iter().map(|&it| (it, Ran::Never)));
    }
    reach
}
