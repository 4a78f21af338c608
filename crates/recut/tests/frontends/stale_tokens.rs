//! A token, after the tree has changed outside its plan.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::{Project, run};

pub const LIB: &str = "def total(xs, start):\n    return sum(xs) + start\n";
pub const APP: &str = "from lib import total\n\nprint(total([1], 2))\n";

pub fn library() -> Project {
    Project::committed(&[("lib.py", LIB), ("app.py", APP)])
}

fn token(preview: &Value) -> &str {
    (preview["confirmToken"].as_str()).unwrap_or_else(|| panic!("{preview}"))
}

#[test]
fn a_new_use_makes_any_operations_token_stale_and_other_code_does_not() {
    for line in [
        "rename total subtotal",
        "move lib.py sums.py",
        "move lib.py#total sums.py",
        "signature total --reorder 1,0",
        "inline total",
        "replace total subtotal --count 3",
    ] {
        let project = library();
        let words: Vec<_> = line.split(' ').chain(["--json"]).collect();
        let preview = project.recut(&words).json();
        let apply = || project.recut(&["apply", token(&preview), "--json"]);
        project.write("new.py", APP);
        assert_eq!(apply().outcome(), "1 STALE", "{line}");
        assert_eq!(project.read("lib.py"), LIB);
        project.write("new.py", "print(sum([1]))\n");
        assert_eq!(apply().outcome(), "0 APPLIED", "{line}");
    }
}

#[test]
fn every_route_over_mcp_sees_the_new_use() {
    let project = library();
    let mut server = project.command(&["mcp"]);
    let gates = ["RECUT_ALLOW_COMMANDS", "RECUT_ALLOW_SOURCE_EDITS"].map(|name| (name, "1"));
    let mut client = Client::start(server.envs(gates));
    let rename = json!({"symbol": "lib.py#total", "new_name": "subtotal"});
    let preview = client.call("rename_symbol", rename.clone());
    let plan = json!({"plan": preview["plan"]});
    let foreign = client.call("apply_edit_plan", plan.clone());
    project.write("new.py", APP);
    for (tool, arguments, preview) in [
        ("rename_symbol", &rename, &preview),
        ("apply_edit_plan", &json!({}), &preview),
        ("apply_edit_plan", &json!({"verify": true}), &preview),
        ("apply_edit_plan", &plan, &preview),
        ("improve", &json!({}), &preview),
        ("apply_edit_plan", &plan, &foreign),
        ("apply_edit_plan", &json!({}), &foreign),
    ] {
        let reply = client.call(tool, confirmed(arguments, &preview["confirmToken"]));
        assert_eq!(reply["status"], "STALE", "{tool} {arguments}");
        assert_eq!(reply["places"][0]["file"], "new.py");
    }
    project.write("new.py", "# The total is printed.\nprint(sum([1]))\n");
    let reply = client.call(
        "apply_edit_plan",
        confirmed(&plan, &foreign["confirmToken"]),
    );
    assert_eq!(reply["status"], "APPLIED");
}

#[test]
fn a_partial_token_does_not_cover_an_unknown_that_came_later() {
    let project = library();
    let dynamic = "import lib\n\ngetattr(lib, input())\nNAME = 'total'\n";
    project.write("old.py", dynamic);
    let preview = project
        .recut(&["rename", "lib.py#total", "subtotal", "--json"])
        .json();
    assert_eq!(preview["completeness"], "PARTIAL");
    project.write("new.py", dynamic);
    let late = project.recut(&["apply", token(&preview), "--allow-partial", "--json"]);
    assert_eq!(late.outcome(), "1 STALE");
}

#[test]
fn a_request_is_repeated_from_its_own_folder_and_without_its_input() {
    let project = Project::committed(&[("pkg/lib.py", LIB), ("lib.py", LIB)]);
    let mut rename = project.command(&["rename", "lib.py#total", "subtotal", "--json"]);
    let preview = run(rename.current_dir(project.root().join("pkg")), "").json();
    project.write("notes.py", "");
    assert_eq!(project.recut(&["apply", token(&preview)]).code, 0);
    assert!(project.read("pkg/lib.py").contains("subtotal") && project.read("lib.py") == LIB);

    let body = "def total(xs, start):\n    return start\n";
    let preview = run(
        &mut project.command(&["edit", "lib.py#total", "replace", "-", "--json"]),
        body,
    )
    .json();
    project.write("notes.py", "\n");
    assert_eq!(project.recut(&["apply", token(&preview)]).code, 0);
    assert_eq!(project.read("lib.py"), body);
}
