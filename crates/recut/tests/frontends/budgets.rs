//! What recut costs an agent, in o200k tokens.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::{OLD, Project, shop};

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
    let project = shop();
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

#[test]
fn a_context_bundle_keeps_to_its_budget() {
    let project = shop();
    project.write("src/page.rs", include_str!("../../src/page.rs"));
    let line = "    rows[0x1f].push({ id: \"q7-Zk\", näme: `${n}%` }); // 合計\n";
    project.write(
        "src/dense.ts",
        &format!("function dense() {{\n{}}}\n", line.repeat(200)),
    );
    let mut client = Client::with_profile(&project, "read");
    for symbol in ["total", "src/page.rs#Page", "Page.put", "dense"] {
        for budget in [200, 500, 2000] {
            let arguments = json!({"symbol": symbol, "max_tokens": budget});
            let bundle = client.text("context_bundle", arguments);
            assert!(bundle.starts_with("src/"), "{bundle}");
            assert_within(budget, &bundle);
        }
    }
}

#[test]
fn a_seven_edit_rename_is_cheap() {
    let project = shop();
    let mut client = Client::writing(&project);
    let rename = json!({"symbol": "total", "new_name": "sumOfPrices"});
    let preview = client.text("rename_symbol", rename.clone());
    assert!(preview.contains("7 edits in 3 files"), "{preview}");
    let token = preview.rsplit('"').nth(1).unwrap();
    let applied = client.text("rename_symbol", confirmed(&rename, &json!(token)));
    assert!(applied.starts_with("APPLIED"), "{applied}");
    assert_within(350, &(preview + &applied));
}

#[test]
fn a_500_edit_preview_with_unknowns_and_prose_is_capped() {
    let user = "from shop.cart import total\n# Shows the total.\n\
                print(total(), total(), total())\nprint(total())\n\
                print(getattr(__import__('shop.cart').cart, 'total'))\n";
    let users = (0..100).map(|n| (format!("shop/storefront/views/checkout_step_{n}.py"), user));
    let cart = ("shop/cart.py".to_owned(), "def total():\n    return 1\n");
    let project = Project::new(users.chain([cart]));
    let rename = json!({"symbol": "shop/cart.py#total", "new_name": "amount"});
    let preview = Client::writing(&project).text("rename_symbol", rename);
    assert!(preview.contains("501 edits in 101 files"), "{preview}");
    assert!(
        preview.contains("and 86 more") && preview.contains("Unknown"),
        "{preview}"
    );
    assert!(preview.lines().last().unwrap().starts_with("Next: "));
    assert_within(1000, &preview);
}
