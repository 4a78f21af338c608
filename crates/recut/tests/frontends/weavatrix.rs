//! A client written for Weavatrix Refactor: its requests, its two phases, and the fields it reads.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::Project;

const USERS: &str = "import { pad, unused } from \"./text.js\";\n\n\
                     export function getUser(id) {\n  return pad(id);\n}\n\n\
                     function stale() {}\n";

fn start() -> (Project, Client) {
    let project = Project::new([
        ("users.js", USERS),
        (
            "text.js",
            "export const pad = (s) => ` ${s}`;\nexport const unused = 1;\n",
        ),
        (
            "main.js",
            "import { getUser } from \"./users.js\";\n\nconsole.log(getUser(1));\n",
        ),
    ]);
    let client = Client::start(
        project
            .command(&["mcp", "."])
            .env("WEAVATRIX_ALLOW_SOURCE_EDITS", "1"),
    );
    (project, client)
}

#[track_caller]
fn assert_has(reply: &Value, fields: &str) {
    for field in fields.split(' ') {
        assert!(
            reply.pointer(&format!("/{field}")).is_some(),
            "no {field} in {reply}"
        );
    }
}

/// Applies a tool's plan through `apply_edit_plan`, then rolls it back.
#[track_caller]
fn apply_and_roll_back(project: &Project, client: &mut Client, planned: &Value) {
    assert_has(
        planned,
        "completeness uncertainReferences notModified warnings next plan/schemaVersion plan/operation plan/files/0/path",
    );
    let tree = || ["users.js", "main.js"].map(|path| std::fs::read(project.root().join(path)).ok());
    let (before, request) = (tree(), json!({"plan": planned["plan"]}));
    let preview = client.call("apply_edit_plan", request.clone());
    assert_has(&preview, "confirmToken expiresAt");
    let applied = client.call(
        "apply_edit_plan",
        confirmed(&request, &preview["confirmToken"]),
    );
    assert_has(&applied, "transactionId files totalEdits");
    assert_ne!(tree(), before);
    assert_eq!(
        client.call("rollback_last_apply", json!({}))["status"],
        "ROLLED_BACK"
    );
    assert_eq!(tree(), before);
}

#[test]
fn both_renames_own_their_two_phases() {
    let symbol = "symbol:users.js#function:getUser@3:1";
    let one = json!({"symbol": symbol, "new_name": "getCustomer"});
    for (tool, request) in [
        ("rename_related_symbols", json!({"renames": [&one]})),
        ("rename_symbol", one),
    ] {
        let (project, mut client) = start();
        let preview = client.call(tool, request.clone());
        assert_eq!(
            (&preview["status"], &preview["plan"]["schemaVersion"]),
            (&json!("PREVIEW_OK"), &json!("weavatrix.edit-plan.v1"))
        );
        assert_has(&preview["plan"]["files"][0], "path sha256");
        assert_has(
            &preview["plan"]["files"][0]["edits"][0],
            "startLine startChar endLine endChar before after provenance",
        );
        assert_eq!(
            client.call(tool, confirmed(&request, &preview["confirmToken"]))["status"],
            "APPLIED"
        );
        assert!(project.read("main.js").contains("getCustomer(1)"));
    }
}

#[test]
fn every_producer_s_plan_goes_through_apply_edit_plan() {
    let (project, mut client) = start();
    let symbol = "users.js#getUser@3";
    let listed = client.call("bulk_replace", json!({"pattern": "get(User)", "replacement": "load$1", "literal": false, "flags": "i", "path_prefix": "main"}));
    assert_has(
        &listed,
        "total capped occurrences/0/id occurrences/0/file occurrences/0/line occurrences/0/before occurrences/0/after",
    );
    let requests = [
        (
            "change_signature",
            json!({"symbol": symbol, "operation": {"kind": "add_parameter", "name": "full", "default": "false"}}),
        ),
        (
            "edit_symbol",
            json!({"symbol": symbol, "operation": "replace_symbol_body", "content": "export function getUser(id) {\n  return id;\n}"}),
        ),
        (
            "bulk_replace",
            json!({"pattern": "getUser", "replacement": "loadUser", "expected_count": 3}),
        ),
        ("organize_imports", json!({"file": "users.js"})),
        (
            "move_file",
            json!({"from": "users.js", "to": "model/users.js"}),
        ),
        (
            "move_symbol",
            json!({"symbol": symbol, "to_file": "text.js"}),
        ),
    ];
    for (tool, request) in requests {
        let planned = client.call(tool, request);
        if tool.starts_with("move") {
            assert_has(
                &planned,
                "cycles/introduced cycles/removed violations/introduced violations/removed blastRadius",
            );
        }
        apply_and_roll_back(&project, &mut client, &planned);
    }
}

#[test]
fn delete_readiness_gives_its_verdict_and_span() {
    let (_project, mut client) = start();
    let reply = client.call("delete_readiness", json!({"symbol": "users.js#stale"}));
    assert_has(&reply, "confidence knownReferences unknownDynamicUsages");
    assert_eq!(
        (&reply["safe"], &reply["deletion"]),
        (
            &json!(true),
            &json!({"file": "users.js", "startLine": 7, "endLine": 7})
        )
    );
}
