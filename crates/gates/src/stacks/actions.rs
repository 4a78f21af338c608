//! GitHub Actions: actionlint.

use super::lint;
use crate::context::Context;
use crate::gate::Gate;
use crate::tree::{Tree, file_name, parent};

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
    let run = move |ctx: &Context| lint(ctx, ctx.job(["actionlint", "-oneline"]), &workflows);
    vec![Gate::check("actionlint", "", run)]
}
