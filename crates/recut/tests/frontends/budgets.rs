//! What recut costs an agent, in o200k tokens.

use serde_json::{Value, json};

use crate::client::Client;
use crate::project::{OLD, Project};

#[track_caller]
fn assert_within(budget: usize, text: &str) {
    let cost = tiktoken_rs::o200k_base_singleton()
        .encode_ordinary(text)
        .len();
    println!("{cost} tokens of {budget}");
    assert!(cost <= budget, "{cost} tokens, over {budget}:\n{text}");
}

#[test]
fn the_catalogues_are_small() {
    let project = Project::with_plan(0).0;
    for (profile, budget) in [("rename", 450), ("refactor", 3000)] {
        let tools = Client::with_profile(&project, profile).tools();
        assert_within(budget, &Value::from(tools).to_string());
    }
}

#[test]
fn a_500_edit_plan_with_many_reasons_for_doubt_is_capped() {
    let folder = "packages/storefront/src/main/checkout/components";
    let paths: Vec<_> = (0..500)
        .map(|n| format!("{folder}/PaymentStep{n}.ts"))
        .collect();
    let project = Project::new(paths.iter().map(|path| (path, OLD)));
    let mut plan = project.plan(&paths);
    let unknowns = paths.iter().enumerate().map(|(n, path)| {
        json!({"id": format!("u{n:x}7c1e"), "file": path, "line": 100 + n,
            "excerpt": "return this.handlers[kind].old_value(order.lines.map((it) => it.price));",
            "reason": format!("the type of `handlers{n}` is not declared, and no language \
                server is installed; `recut servers install` would settle it")})
    });
    plan["uncertainReferences"] = unknowns.collect();
    let preview = Client::writing(&project).text("apply_edit_plan", json!({"plan": plan}));
    assert!(
        preview.contains("and 485 more") && preview.contains("u07c1e"),
        "{preview}"
    );
    assert_within(1000, &preview);
}
