//! Terraform and OpenTofu: `fmt`, `validate`, tflint and the plan of each module that the change
//! reaches. Nothing is ever applied.

use std::collections::BTreeSet;

use recut_model::sha256;
use recut_toolchain::{Ending, Job};
use serde_json::{Value, json};

use super::Uses;
use super::output::{items, text};
use crate::context::{Context, add, command_line, set};
use crate::gate::{Diagnostic, Gate, Observed};
use crate::stacks::output::diagnostics;
use crate::tree::{Tree, join, normalize, parent};
use crate::{GateKind, pattern};

fn is_configuration(path: &str) -> bool {
    pattern!(r"\.(tf|tofu|tf\.json)$").is_match(path)
}

fn files_of<'t>(tree: &'t Tree, module: &str) -> impl Iterator<Item = &'t str> {
    (tree.under(module)).filter(move |it| parent(it) == module && is_configuration(it))
}

pub fn gates(tree: &Tree, sources: &[&str], data: &[&str]) -> Vec<Gate> {
    let files = || tree.under("").filter(|it| is_configuration(it));
    let modules: BTreeSet<_> = files().map(parent).collect();
    let beside = data
        .iter()
        .map(|it| parent(it))
        .filter(|it| modules.contains(it));
    let changed = sources.iter().map(|it| parent(it)).chain(beside);
    let changed: BTreeSet<_> = changed.map(str::to_owned).collect();
    let mut calls = Uses::default();
    let local = pattern!(r#"\bsource"?\s*[=:]\s*"(\.\.?/[^"]*)""#);
    for path in files().filter(|_| !changed.is_empty()) {
        for call in local.captures_iter(&tree.read(path)) {
            calls.add(parent(path), &normalize(&join(parent(path), &call[1])));
        }
    }
    let (mut gates, reached) = (Vec::new(), calls.with_users(changed.clone()));
    for folder in reached.iter().filter(|it| modules.contains(it.as_str())) {
        if changed.contains(folder) {
            gates.push(Gate::check("terraform-fmt", folder, format));
            gates.push(Gate::check("tflint", folder, lint));
        }
        gates.push(Gate::check("terraform-validate", folder, validate));
        if !calls.0.iter().any(|(_, called)| called == folder) {
            let used = calls.needed_by(folder);
            let files = used.iter().flat_map(|it| files_of(tree, it));
            let text: String = files.map(|it| tree.read(it) + "\n").collect();
            let is_local = !reaches_a_service(&text);
            let run = move |ctx: &Context| {
                let observed = plan(ctx, is_local);
                // `init` keeps the backend's credentials there.
                (ctx.tree.sandbox).discard(&data_folder(ctx).join("terraform.tfstate"));
                observed
            };
            gates.push(Gate::new("terraform-plan", GateKind::Plan, folder, run));
        }
    }
    gates
}

/// Whether planning would use a backend, a provider or a module from elsewhere.
fn reaches_a_service(configuration: &str) -> bool {
    let block = pattern!(
        r#"(?m)^\s*"?(backend|cloud|provider|resource|data|ephemeral)\b"?\s*(?:"?(\w+)"?)?[^=\n]*\{"#
    );
    let is_builtin = |it: regex::Captures| {
        let kind = (&it[1], it.get(2).map(|it| it.as_str()));
        matches!(
            kind,
            ("resource", Some("terraform_data")) | ("backend", Some("local"))
        )
    };
    !block.captures_iter(configuration).all(is_builtin)
        || pattern!(r#"\bsource"?\s*[=:]\s*"[^.]"#).is_match(configuration)
}

fn terraform(ctx: &Context, words: &[&str]) -> Job {
    let lock = ctx.tree.read_in(ctx.folder, ".terraform.lock.hcl");
    let is_terraform = lock.contains("registry.terraform.io") || !ctx.installed("tofu");
    let program = if is_terraform { "terraform" } else { "tofu" };
    let mut job = ctx.job([program].iter().chain(words).chain(&["-no-color"]));
    set(&mut job, "CHECKPOINT_DISABLE", "1");
    set(&mut job, "TF_INPUT", "0");
    let data = data_folder(ctx);
    set(&mut job, "TF_DATA_DIR", data.to_string_lossy());
    let workspace = ctx.tree.read_in(ctx.folder, ".terraform/environment");
    if !workspace.trim().is_empty() && ctx.variable("TF_WORKSPACE").is_none() {
        set(&mut job, "TF_WORKSPACE", workspace.trim());
    }
    job
}

/// Outside the copy, so that providers are fetched once.
fn data_folder(ctx: &Context) -> std::path::PathBuf {
    let key = sha256(ctx.folder.as_bytes());
    (ctx.tree.sandbox).cache_folder(&format!("terraform-{}-{}", ctx.name, &key[..12]))
}

fn format(ctx: &Context) -> Observed {
    let mut observed = ctx.run_gate(terraform(ctx, &["fmt", "-check"]), &[]);
    let file = pattern!(r"^(?<file>[^\s│]+\.(?:tf|tofu|tfvars|hcl))$");
    observed.diagnostics = diagnostics(&observed.output, file);
    for problem in &mut observed.diagnostics {
        problem.shown = format!("{} is not formatted", join(ctx.folder, &problem.file));
        problem.message = problem.file.clone();
    }
    observed
}

fn lint(ctx: &Context) -> Observed {
    let job = ctx.job(["tflint", "--format=compact", "--no-color"]);
    let mut observed = ctx.run_gate(job, &[]);
    let issue = pattern!(r"^(?<file>[^:]+):\d+:\d+: (?<message>.*?)(?: \((?<code>\w+)\))?$");
    observed.diagnostics = diagnostics(&observed.output, issue);
    observed
}

fn validate(ctx: &Context) -> Observed {
    let init = ctx.run(&terraform(ctx, &["init", "-backend=false"]));
    if !init.succeeded() {
        return init;
    }
    let mut observed = ctx.run_gate(terraform(ctx, &["validate", "-json"]), &[]);
    let json = observed.output.find("{\n").map(|at| &observed.output[at..]);
    let mut values =
        serde_json::Deserializer::from_str(json.unwrap_or_default()).into_iter::<Value>();
    let report = values.next().and_then(Result::ok).unwrap_or_default();
    let problem = |it: &Value| {
        let file = normalize(&join(ctx.folder, text(&it["range"]["filename"])));
        let [code, message] = ["summary", "detail"].map(|key| text(&it[key]).to_owned());
        Diagnostic {
            shown: format!("{file}:{}: {code}: {message}", it["range"]["start"]["line"]),
            file,
            code,
            message,
        }
    };
    let errors = items(&report["diagnostics"]).filter(|it| it["severity"] == "error");
    observed.diagnostics = errors.map(problem).collect();
    if !observed.diagnostics.is_empty() {
        observed.output.clear();
    }
    observed.compiled = files_of(ctx.tree, ctx.folder).map(Into::into).collect();
    observed
}

fn plan(ctx: &Context, is_local: bool) -> Observed {
    let job = terraform(ctx, &["plan", "-lock=false", "-refresh=false"]);
    if !is_local && !ctx.tree.settings.terraform_plan {
        let why = "planning would use a provider or a backend; set `terraform_plan = true` under \
                   [gates] in recut.toml to allow that";
        return Observed::blocked(&command_line(&ctx.with_extra(job)), why);
    }
    let init = ctx.run(&terraform(ctx, &["init", "-reconfigure"]));
    if !init.succeeded() {
        return init;
    }
    let saved = ctx.report("plan");
    let mut observed = ctx.run_gate(job, &[&format!("-out={saved}")]);
    if observed.succeeded() {
        let mut show = terraform(ctx, &["show", "-json"]);
        add(&mut show, [&saved]);
        let json = ctx.ask(&show).unwrap_or_default();
        let json = json.lines().find(|line| line.starts_with('{'));
        match serde_json::from_str(json.unwrap_or_default()) {
            Ok(plan) => observed.diagnostics = steps(&plan),
            Err(_) => observed.ending = Ending::NotStarted("its plan can't be read".into()),
        }
    }
    observed
}

/// Steps are compared without their addresses, which a refactoring may change: where that
/// matters, the state makes it a deletion. Values can be secrets, so only their hash is kept.
fn steps(plan: &Value) -> Vec<Diagnostic> {
    let step = |address: &str, kind: &Value, change: &Value| {
        let actions: Vec<_> = items(&change["actions"]).map(text).collect();
        let effect = json!([kind, actions, change["before"], change["after"]]).to_string();
        let shown = format!("{} {address}", actions.join(" and "));
        (actions != ["no-op"]).then(|| Diagnostic::new(&sha256(effect.as_bytes()), shown))
    };
    let resources = items(&plan["resource_changes"])
        .filter_map(|it| step(it["address"].as_str()?, &it["type"], &it["change"]));
    let outputs = plan["output_changes"].as_object().into_iter().flatten();
    let outputs =
        outputs.filter_map(|(name, it)| step(&format!("output.{name}"), &json!(name), it));
    resources.chain(outputs).collect()
}
