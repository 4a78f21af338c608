//! Runs Python under coverage.py.

use std::collections::BTreeMap;
use std::fs;

use recut_toolchain::Job;
use serde::Deserialize;

use crate::context::{Context, add, set};
use crate::coverage::{Hit, LineCoverage};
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

pub fn can_import(ctx: &Context, python: &Job, module: &str) -> bool {
    let mut job = python.clone();
    let probe =
        format!("import importlib.util as u; raise SystemExit(not u.find_spec('{module}'))");
    add(&mut job, ["-c", &probe]);
    ctx.ask(&job).is_ok()
}

/// Runs the interpreter with `arguments`, under coverage.py if that is installed. Its settings are
/// ours, since the project's may leave the changed lines out.
pub fn measured(ctx: &Context, python: &Job, command: &str, arguments: &[String]) -> Observed {
    let mut python = python.clone();
    let root = ctx.tree.path("").to_string_lossy().replace('$', "$$");
    let settings = format!(
        "[run]\ndata_file = {}\ninclude = {root}/*\nomit = */site-packages/*\nplugins = recut_imports\n\
         [report]\nexclude_lines = (?!)\n[recut_imports]\nroot = {root}\n",
        ctx.report("data").replace('$', "$$"),
    );
    let write = |name, text: &str| fs::write(ctx.report(name), text).is_ok();
    let measures = ctx.measures
        && can_import(ctx, &python, "coverage")
        && write("settings", &settings)
        && write("recut_imports.py", include_str!("recut_imports.py"));
    if measures {
        super::extend_path(&mut python, &ctx.scratch);
        // The newer core reports a line only once, in whichever context comes first.
        set(&mut python, "COVERAGE_CORE", "ctrace");
    }
    let settings = format!("--rcfile={}", ctx.report("settings"));
    let coverage = |verb: &str| {
        let mut job = python.clone();
        add(&mut job, ["-m", "coverage", verb, &settings]);
        job
    };
    let mut job = match measures {
        true => coverage("run"),
        false => python.clone(),
    };
    add(&mut job, arguments);
    let mut observed = ctx.run_as(command, &job);
    observed.coverage = Err("the `coverage` package is not installed".into());
    if measures && observed.finished() {
        let (mut job, report) = (coverage("json"), ctx.report("lines.json"));
        add(&mut job, ["-i", "--show-contexts", "-o", &report]);
        let _ = ctx.ask(&job);
        observed.coverage = read(ctx).or("coverage.py measured nothing");
    }
    observed
}

fn read(ctx: &Context) -> LineCoverage {
    let report: Report = serde_json::from_str(&ctx.read_report("lines.json")).unwrap_or_default();
    let mut reach = LineCoverage::default();
    for (path, file) in report.files {
        let Some(path) = ctx.tree.relative(ctx.folder, &path) else {
            continue;
        };
        let ran = |line: &u32| match file.contexts.get(line).is_some_and(|it| it == &["import"]) {
            true => (*line, Hit::OnLoad),
            false => (*line, Hit::UnderTest),
        };
        reach.mark(&path, file.executed_lines.iter().map(ran));
        reach.mark(&path, file.missing_lines.iter().map(|&it| (it, Hit::Never)));
    }
    reach
}
