//! GitHub Actions: actionlint.

use crate::GateKind;
use crate::bench::{Bench, Tree, add, file_name, parent};
use crate::gate::Gate;
use crate::results::gcc_diagnostics;

fn is_workflow(path: &str) -> bool {
    parent(path) == ".github/workflows" && (path.ends_with(".yml") || path.ends_with(".yaml"))
}

pub fn claims(path: &str) -> bool {
    is_workflow(path) || matches!(file_name(path), "action.yml" | "action.yaml")
}

pub fn gates(tree: &Tree, sources: &[&str], _: &[&str]) -> Vec<Gate> {
    // A local action or a reusable workflow is checked where it is used.
    let is_wanted = |path: &&str| sources.contains(path) || tree.read(path).contains("./");
    let workflows = (tree.under(".github/workflows")).filter(|path| is_workflow(path));
    let workflows: Vec<_> = workflows.filter(is_wanted).map(str::to_owned).collect();
    if sources.is_empty() || workflows.is_empty() {
        return Vec::new();
    }
    let run = move |bench: &Bench| {
        let mut job = bench.job(["actionlint", "-oneline"]);
        add(&mut job, bench.extra().iter().chain(&workflows));
        let mut observed = bench.run(&job);
        observed.problems = gcc_diagnostics(&observed.output);
        observed.compiled = workflows.iter().cloned().collect();
        observed
    };
    vec![Gate::new("actionlint", GateKind::Check, "", run)]
}
