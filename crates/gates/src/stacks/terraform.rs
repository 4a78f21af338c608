//! Terraform and OpenTofu: `fmt`, `validate`, tflint and the plan of each module that the change
//! reaches. Nothing is ever applied.

use std::collections::BTreeSet;

use recut_model::sha256;
use recut_toolchain::{Ending, Job};
use serde_json::{Value, json};

use crate::bench::{Bench, Tree, add, join, normalize, parent, set, with_users};
use crate::gate::{Gate, Observed, Problem};
use crate::results::diagnostics;
use crate::{GateKind, pattern};

fn is_configuration(path: &str) -> bool {
    [".tf", ".tofu", ".tf.json"]
        .iter()
        .any(|it| path.ends_with(it))
}

fn configuration(tree: &Tree, folder: &str) -> String {
    let own = tree
        .under(folder)
        .filter(|it| parent(it) == folder && is_configuration(it));
    own.map(|path| tree.read(path) + "\n").collect()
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
    let mut calls = Vec::new();
    for path in files().filter(|_| !changed.is_empty()) {
        for call in
            pattern!(r#"\bsource"?\s*[=:]\s*"(\.\.?/[^"]*)""#).captures_iter(&tree.read(path))
        {
            calls.push((
                parent(path).to_owned(),
                normalize(&join(parent(path), &call[1])),
            ));
        }
    }
    let mut gates = Vec::new();
    for folder in with_users(changed.clone(), &calls) {
        if !modules.contains(folder.as_str()) {
            continue;
        }
        if changed.contains(&folder) {
            gates.push(Gate::new("terraform-fmt", GateKind::Check, &folder, format));
            gates.push(Gate::new("tflint", GateKind::Check, &folder, lint));
        }
        gates.push(Gate::new(
            "terraform-validate",
            GateKind::Check,
            &folder,
            validate,
        ));
        if !calls.iter().any(|(_, called)| *called == folder) {
            let inverse: Vec<_> = calls.iter().map(|(a, b)| (b.clone(), a.clone())).collect();
            let used = with_users([folder.clone()].into(), &inverse);
            let text: String = used.iter().map(|it| configuration(tree, it)).collect();
            let is_local = !reaches_a_service(&text);
            gates.push(Gate::new(
                "terraform-plan",
                GateKind::Plan,
                &folder,
                move |bench| {
                    let observed = plan(bench, is_local);
                    // `init` keeps the backend's credentials there.
                    (bench.tree.sandbox).discard(&data_folder(bench).join("terraform.tfstate"));
                    observed
                },
            ));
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

fn terraform(bench: &Bench, words: &[&str]) -> Job {
    let lock = bench.tree.read(&join(bench.folder, ".terraform.lock.hcl"));
    let is_terraform = lock.contains("registry.terraform.io") || !bench.installed("tofu");
    let program = if is_terraform { "terraform" } else { "tofu" };
    let mut job = bench.job([program].iter().chain(words).chain(&["-no-color"]));
    set(&mut job, "CHECKPOINT_DISABLE", "1");
    set(&mut job, "TF_INPUT", "0");
    set(
        &mut job,
        "TF_DATA_DIR",
        data_folder(bench).to_string_lossy(),
    );
    let workspace = bench
        .tree
        .read(&join(bench.folder, ".terraform/environment"));
    if !workspace.trim().is_empty() && bench.variable("TF_WORKSPACE").is_none() {
        set(&mut job, "TF_WORKSPACE", workspace.trim());
    }
    job
}

/// Outside the copy, so that providers are fetched once.
fn data_folder(bench: &Bench) -> std::path::PathBuf {
    let key = sha256(bench.folder.as_bytes());
    (bench.tree.sandbox).kept(&format!("terraform-{}-{}", bench.name, &key[..12]))
}

fn with_extra(bench: &Bench, mut job: Job) -> Job {
    add(&mut job, bench.extra());
    job
}

fn format(bench: &Bench) -> Observed {
    let mut observed = bench.run(&with_extra(bench, terraform(bench, &["fmt", "-check"])));
    let file = pattern!(r"^(?<file>[^\s│]+\.(?:tf|tofu|tfvars|hcl))$");
    observed.problems = diagnostics(&observed.output, file);
    for problem in &mut observed.problems {
        problem.shown = format!("{} is not formatted", join(bench.folder, &problem.file));
        problem.message = problem.file.clone();
    }
    observed
}

fn lint(bench: &Bench) -> Observed {
    let job = bench.job(["tflint", "--format=compact", "--no-color"]);
    let mut observed = bench.run(&with_extra(bench, job));
    let issue = pattern!(r"^(?<file>[^:]+):\d+:\d+: (?<message>.*?)(?: \((?<code>\w+)\))?$");
    observed.problems = diagnostics(&observed.output, issue);
    observed
}

fn validate(bench: &Bench) -> Observed {
    let init = bench.run(&terraform(bench, &["init", "-backend=false"]));
    if !init.succeeded() {
        return init;
    }
    let mut observed = bench.run(&with_extra(bench, terraform(bench, &["validate", "-json"])));
    let json = observed.output.find("{\n").map(|at| &observed.output[at..]);
    let mut values =
        serde_json::Deserializer::from_str(json.unwrap_or_default()).into_iter::<Value>();
    let report = values.next().and_then(Result::ok).unwrap_or_default();
    let all = report["diagnostics"].as_array().into_iter().flatten();
    let problem = |it: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let file = normalize(&join(bench.folder, &text(&it["range"]["filename"])));
        let (code, message) = (text(&it["summary"]), text(&it["detail"]));
        Problem {
            shown: format!("{file}:{}: {code}: {message}", it["range"]["start"]["line"]),
            file,
            code,
            message,
        }
    };
    observed.problems = all
        .filter(|it| it["severity"] == "error")
        .map(problem)
        .collect();
    if !observed.problems.is_empty() {
        observed.output.clear();
    }
    let own = (bench.tree.under(bench.folder)).filter(|it| parent(it) == bench.folder);
    observed.compiled = own
        .filter(|it| is_configuration(it))
        .map(Into::into)
        .collect();
    observed
}

fn plan(bench: &Bench, is_local: bool) -> Observed {
    let mut job = with_extra(
        bench,
        terraform(bench, &["plan", "-lock=false", "-refresh=false"]),
    );
    let command = crate::bench::spelled(&job);
    if !is_local && !bench.tree.settings.terraform_plan {
        let why = "planning would use a provider or a backend; set `terraform_plan = true` under \
                   [gates] in recut.toml to allow that";
        return Observed::blocked(&command, why);
    }
    let init = bench.run(&terraform(bench, &["init", "-reconfigure"]));
    if !init.succeeded() {
        return init;
    }
    let saved = bench.report("plan");
    add(&mut job, [format!("-out={saved}")]);
    let mut observed = bench.run_as(&command, &job);
    if observed.succeeded() {
        let mut show = terraform(bench, &["show", "-json"]);
        add(&mut show, [&saved]);
        let json = bench.ask(&show).unwrap_or_default();
        let json = json.lines().find(|line| line.starts_with('{'));
        match serde_json::from_str(json.unwrap_or_default()) {
            Ok(plan) => observed.problems = steps(&plan),
            Err(_) => observed.ending = Ending::NotStarted("its plan can't be read".into()),
        }
    }
    observed
}

/// Steps are compared without their addresses, which a refactoring may change: where that
/// matters, the state makes it a deletion. Values can be secrets, so only their hash is kept.
fn steps(plan: &Value) -> Vec<Problem> {
    let step = |address: &str, kind: &Value, change: &Value| {
        let actions = change["actions"].as_array().into_iter().flatten();
        let actions: Vec<_> = actions.filter_map(Value::as_str).collect();
        let effect = json!([kind, actions, change["before"], change["after"]]);
        (actions != ["no-op"]).then(|| Problem {
            message: sha256(effect.to_string().as_bytes()),
            shown: format!("{} {address}", actions.join(" and ")),
            ..Problem::default()
        })
    };
    let resources = plan["resource_changes"].as_array().into_iter().flatten();
    let resources =
        resources.filter_map(|it| step(it["address"].as_str()?, &it["type"], &it["change"]));
    let outputs = plan["output_changes"].as_object().into_iter().flatten();
    let outputs =
        outputs.filter_map(|(name, it)| step(&format!("output.{name}"), &json!(name), it));
    resources.chain(outputs).collect()
}
