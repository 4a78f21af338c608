//! How a rename gets through the front ends. What it edits is the business of the case files.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::{Project, run, shop};

const TOTAL: &str = "src/pricing/cart.ts#total";

fn without_token(mut preview: Value) -> Value {
    for field in ["confirmToken", "expiresAt"] {
        assert!(!preview[field].take().is_null(), "{preview}");
    }
    preview
}

#[test]
fn both_front_ends_give_the_same_json() {
    let project = shop();
    let printed = project.recut(&["rename", TOTAL, "sum", "--json"]).json();
    let arguments = json!({"symbol": TOTAL, "new_name": "sum"});
    let served = Client::writing(&project).call("rename_symbol", arguments);
    assert_eq!(served["completeness"], "COMPLETE");
    assert_eq!(served["census"]["target"], 7);
    assert_eq!(served["notModified"][0]["line"], 1);
    assert_eq!(without_token(printed), without_token(served));
}

#[test]
fn a_token_is_bound_to_its_rename_and_spent_by_it() {
    let project = shop();
    let mut client = Client::writing(&project);
    let rename = |name| json!({"symbol": TOTAL, "new_name": name});
    let token = client.call("rename_symbol", rename("sum"))["confirmToken"].clone();
    let other = client.call("rename_symbol", confirmed(&rename("amount"), &token));
    assert_eq!(other["status"], "TOKEN_PLAN_MISMATCH");

    let token = client.call("rename_symbol", rename("sum"))["confirmToken"].clone();
    let confirm = confirmed(&rename("sum"), &token);
    assert_eq!(
        client.call("rename_symbol", confirm.clone())["totalEdits"],
        7
    );
    assert_eq!(
        client.call("rename_symbol", confirm)["status"],
        "TOKEN_UNKNOWN"
    );
}

#[test]
fn a_use_added_after_the_preview_stops_the_apply() {
    let project = shop();
    let mut client = Client::writing(&project);
    let rename = json!({"symbol": TOTAL, "new_name": "sum"});
    let token = client.call("rename_symbol", rename.clone())["confirmToken"].clone();
    project.write(
        "src/late.ts",
        "import { total } from './pricing/cart';\ntotal([]);\n",
    );
    let refused = client.call("rename_symbol", confirmed(&rename, &token));
    assert_eq!(refused["status"], "STALE");
    assert!(project.read("src/report.ts").contains("total"));
}

#[test]
fn paths_work_from_a_subfolder() {
    let project = shop();
    let absolute = format!("{}/{TOTAL}", project.root().display());
    for symbol in [
        "cart.ts#total",
        "../pricing/cart.ts#total@2",
        "./cart.ts:2:17",
        TOTAL,
        &absolute,
    ] {
        let mut command = project.command(&["rename", symbol, "sum", "--json"]);
        let preview = run(command.current_dir(project.root().join("src/pricing")), "").json();
        assert_eq!(
            preview["plan"]["files"][0]["path"], "src/checkout.ts",
            "{symbol}: {preview}"
        );
    }
}

#[test]
fn several_pairs_are_one_change() {
    let project = shop();
    let swap = ["rename", "due", "isFree", "isFree", "due", "--apply"];
    assert_eq!(project.recut(&swap).code, 0);
    assert!(
        project
            .read("src/checkout.ts")
            .contains("isFree = (prices: number[], credit")
    );
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(
        project.read("src/checkout.ts"),
        shop().read("src/checkout.ts")
    );
}

#[test]
fn a_saved_preview_applies_as_a_plan() {
    let project = shop();
    let preview = project.recut(&["rename", TOTAL, "sum", "--json"]).out;
    assert_eq!(
        run(&mut project.command(&["apply", "-", "--apply"]), &preview).code,
        0
    );
    assert!(!project.read("src/report.ts").contains("total"));
}

#[test]
fn an_unknown_is_shown_with_a_command_that_includes_it() {
    let source = "class Cart:\n    def total(self):\n        return 1\n\n\n\
                  def show(thing):\n    return thing.total()\n";
    let project = Project::new([("cart.py", source)]);
    let rename = ["rename", "Cart.total", "amount"];
    let refused = project.recut(&[&rename[..], &["--apply", "--json"]].concat());
    assert_eq!(refused.outcome(), "1 UNPROVEN");
    let unknown = &refused.json()["uncertainReferences"][0];

    let preview = project.recut(&rename).out;
    assert!(
        preview.contains(unknown["reason"].as_str().unwrap()),
        "{preview}"
    );
    let include = preview
        .lines()
        .rfind(|line| line.contains("--include"))
        .unwrap();
    assert!(include.contains(unknown["id"].as_str().unwrap()));
    let included = project.paste(&project.root(), include);
    assert_eq!(project.paste(&project.root(), included.offer()).code, 0);
    assert_eq!(project.read("cart.py"), source.replace("total", "amount"));
}

#[test]
fn a_long_list_of_prose_is_capped_with_a_count() {
    let project = Project::new([(
        "a.py",
        "total = 1\n".to_owned() + &"# the total\n".repeat(230),
    )]);
    let preview = project
        .recut(&["rename", "total", "amount", "--json"])
        .json();
    assert_eq!(preview["notModified"].as_array().unwrap().len(), 200);
    assert_eq!(preview["notModifiedOmitted"], 30);
}

#[test]
fn a_missing_slow_or_dead_server_leaves_the_unknown_and_says_what_would_settle_it() {
    let source = "class Cart:\n    def total(self): ...\n\n\ndef show(thing):\n    thing.total()\n";
    let project = Project::new([("cart.py", source)]);
    for (server, advice) in [
        ("no-such-server", "not installed"),
        ("sleep 30", "RECUT_SERVER_TIMEOUT"),
        ("false", "recut doctor"),
    ] {
        let mut command = project.command(&["rename", "Cart.total", "amount", "--json"]);
        command
            .env_remove("RECUT_SERVERS")
            .env("RECUT_SERVER_PYTHON", server);
        if advice == "RECUT_SERVER_TIMEOUT" {
            command.env(advice, "0.2");
        }
        let preview = run(&mut command, "").json();
        let reason = preview["uncertainReferences"][0]["reason"]
            .as_str()
            .unwrap();
        assert!(reason.contains(advice), "{server}: {reason}");
    }
}
