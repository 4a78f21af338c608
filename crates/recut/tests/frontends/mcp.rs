use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::{NEW, OLD, Project};

const APPLY: &str = "apply_edit_plan";
const ROLLBACK: &str = "rollback_last_apply";

#[test]
fn a_token_writes_once_and_rollback_restores() {
    let (project, plan) = Project::with_plan(2);
    let mut client = Client::writing(&project);
    let arguments = json!({"plan": plan});
    let preview = client.call(APPLY, arguments.clone());
    assert_eq!(project.read("m0.py"), OLD);
    let confirm = confirmed(&arguments, &preview["confirmToken"]);
    assert_eq!(client.call(APPLY, confirm.clone())["status"], "APPLIED");
    assert_eq!(project.read("m0.py"), NEW);
    assert_eq!(client.call(ROLLBACK, json!({}))["status"], "ROLLED_BACK");
    assert_eq!(client.call(APPLY, confirm)["status"], "TOKEN_UNKNOWN");
    assert_eq!(project.read("m0.py"), OLD);
    assert_eq!(
        client.call("redo_last_rollback", json!({}))["status"],
        "APPLIED"
    );
    assert_eq!(project.read("m0.py"), NEW);
    assert_eq!(client.close(), Some(0));
}

#[test]
fn only_the_previewed_plan_on_the_previewed_tree_is_written() {
    let (project, plan) = Project::with_plan(2);
    let mut client = Client::writing(&project);
    let arguments = json!({"plan": plan});
    let mut status = |arguments: &Value| {
        let token = client.call(APPLY, json!({"plan": plan}))["confirmToken"].clone();
        client.call(APPLY, confirmed(arguments, &token))["status"].clone()
    };
    assert_eq!(
        status(&json!({"plan": project.plan(&["m0.py"])})),
        "TOKEN_PLAN_MISMATCH"
    );
    let unconfirmed = client.call(APPLY, confirmed(&arguments, &Value::Null));
    assert_eq!(unconfirmed["status"], "TOKEN_UNKNOWN");

    let token = client.call(APPLY, arguments.clone())["confirmToken"].clone();
    project.write("m1.py", "old_value = 2\n");
    assert_eq!(
        client.call(APPLY, confirmed(&arguments, &token))["status"],
        "STALE"
    );
    assert_eq!(project.read("m0.py"), OLD);
}

#[test]
fn the_gate_opens_only_for_a_1_in_either_variable() {
    for (variable, value, status) in [
        ("RECUT_ALLOW_COMMANDS", "1", "WRITE_GATE_CLOSED"),
        ("RECUT_ALLOW_SOURCE_EDITS", "0", "WRITE_GATE_CLOSED"),
        ("RECUT_ALLOW_SOURCE_EDITS", "", "WRITE_GATE_CLOSED"),
        ("WEAVATRIX_ALLOW_SOURCE_EDITS", "1", "APPLIED"),
    ] {
        let (project, plan) = Project::with_plan(1);
        let mut client = Client::start(project.command(&["mcp"]).env(variable, value));
        let arguments = json!({"plan": plan});
        let token = client.call(APPLY, arguments.clone())["confirmToken"].clone();
        assert_eq!(
            client.call(APPLY, confirmed(&arguments, &token))["status"],
            status
        );
        assert_eq!(project.read("m0.py") == NEW, status == "APPLIED");
    }
}

#[test]
fn a_closed_gate_stops_every_write_and_leaves_the_token_to_the_user() {
    let (project, plan) = Project::with_plan(1);
    let mut client = Client::start(&mut project.command(&["mcp"]));
    let token = client.call(APPLY, json!({"plan": plan}))["confirmToken"].clone();
    let rename = json!({"symbol": "old_value", "new_name": "b"});
    for (tool, arguments) in [
        (APPLY, confirmed(&json!({}), &token)),
        ("rename_symbol", confirmed(&rename, &token)),
        (ROLLBACK, json!({})),
        ("redo_last_rollback", json!({})),
    ] {
        assert_eq!(client.call(tool, arguments)["status"], "WRITE_GATE_CLOSED");
    }
    assert_eq!(project.recut(&["apply", token.as_str().unwrap()]).code, 0);
    assert_eq!(project.read("m0.py"), NEW);
}

#[test]
fn a_token_from_the_command_line_is_enough_but_only_in_its_repository() {
    let (project, _) = Project::with_plan(1);
    let (twin, _) = Project::with_plan(1);
    let preview = project.recut(&["apply", "../plan.json", "--json"]).json();
    let arguments = confirmed(&json!({}), &preview["confirmToken"]);
    let elsewhere = Client::writing(&twin).call(APPLY, arguments.clone());
    assert!(elsewhere["status"].as_str().unwrap().starts_with("TOKEN_"));
    assert_eq!(
        Client::writing(&project).call(APPLY, arguments)["status"],
        "APPLIED"
    );
    assert_eq!([project.read("m0.py"), twin.read("m0.py")], [NEW, OLD]);
}

#[test]
fn a_tool_that_can_run_the_repositorys_code_is_not_marked_read_only() {
    let (project, _) = Project::with_plan(1);
    let read_only = |allows: &str| -> Vec<_> {
        let mut server = project.command(&["mcp", "--profile", "all"]);
        let tools = Client::start(server.env("RECUT_ALLOW_COMMANDS", allows)).tools();
        let marked = (tools.iter()).filter(|it| it["annotations"]["readOnlyHint"] == true);
        marked.map(|it| it["name"].clone()).collect()
    };
    assert_eq!(read_only("1"), ["list_applies"]);
    let closed = read_only("0");
    assert!(closed.contains(&json!("find_symbol")));
    for tool in [
        "run_gates",
        "coverage_map",
        "verified_change",
        "improve",
        ROLLBACK,
    ] {
        assert!(!closed.contains(&json!(tool)), "{tool}");
    }
}

#[test]
fn profiles_choose_what_is_listed_and_what_can_be_called() {
    let (project, plan) = Project::with_plan(1);
    let tools = |profile| Client::with_profile(&project, profile).tools();
    let names =
        |tools: Vec<Value>| -> Vec<_> { tools.iter().map(|it| it["name"].clone()).collect() };
    let reads = |tool: &Value| tool["inputSchema"]["properties"]["mode"].is_null();
    assert_eq!(
        names(tools("rename")),
        ["rename_symbol", "rename_related_symbols", ROLLBACK]
    );
    assert!(!tools("read").is_empty() && tools("read").iter().all(reads));
    let default = Client::writing(&project).tools();
    assert_eq!(default, tools("refactor"));
    assert!(
        tools("all")
            .iter()
            .all(|tool| reads(tool) || default.contains(tool))
    );

    let call = json!({"name": APPLY, "arguments": {"plan": plan}});
    let refused = Client::with_profile(&project, "read").request("tools/call", call);
    assert!(
        refused["error"]["message"]
            .as_str()
            .unwrap()
            .contains("--profile")
    );
}

#[test]
fn bad_arguments_name_the_field_and_the_server_lives_on() {
    let (project, plan) = Project::with_plan(1);
    let mut client = Client::writing(&project);
    let (one, many) = ("rename_symbol", "rename_related_symbols");
    let pair = json!({"symbol": "a", "new_name": "b"});
    for (tool, arguments, field) in [
        (one, json!({"symbol": "a"}), "`new_name`"),
        (one, json!({"symbol": 1, "new_name": "b"}), "`symbol`"),
        (
            one,
            json!({"symbol": "a", "new_name": "b", "mode": "write"}),
            "`mode`",
        ),
        (
            one,
            json!({"symbol": "a", "new_name": "b", "keep_public": true}),
            "`keep_public`",
        ),
        (
            many,
            json!({"renames": [pair, {"symbol": "c"}]}),
            "`renames[1]`",
        ),
        (many, json!({"renames": []}), "`renames`"),
        (
            many,
            json!({"renames": vec![pair.clone(); 51]}),
            "`renames`",
        ),
        (APPLY, json!({}), "`plan`"),
        (APPLY, json!({"plan": "plan.json"}), "`plan`"),
        (APPLY, json!({"source": "../plan.json"}), "`source`"),
        (ROLLBACK, json!({"mode": "preview"}), "`mode`"),
    ] {
        let reply = client.call(tool, arguments);
        assert_eq!(reply["status"], "INVALID_ARGS", "{reply}");
        assert!(reply["reason"].as_str().unwrap().contains(field), "{reply}");
    }
    let text = client.text(APPLY, json!({"output_format": "xml"}));
    assert!(text.starts_with("INVALID_ARGS: `output_format`"), "{text}");
    client.send("not json");
    assert_eq!(
        client.call(APPLY, json!({"plan": plan}))["status"],
        "PREVIEW_OK"
    );
}

#[test]
fn the_folder_given_is_the_root_even_inside_a_repository() {
    let project = Project::new([("m0.py", OLD), ("inner/m0.py", OLD)]);
    let mut command = project.command(&["mcp", "inner"]);
    let mut client = Client::start(command.env("RECUT_ALLOW_SOURCE_EDITS", "1"));
    let preview = client.call(APPLY, json!({"plan": project.plan(&["m0.py"])}));
    client.call(APPLY, confirmed(&json!({}), &preview["confirmToken"]));
    assert_eq!(
        [project.read("m0.py"), project.read("inner/m0.py")],
        [OLD, NEW]
    );
}

#[test]
fn closing_standard_input_before_the_handshake_ends_the_server() {
    let ended = Project::with_plan(0).0.recut(&["mcp"]);
    assert_eq!((ended.code, ended.out.as_str()), (0, ""));
}
