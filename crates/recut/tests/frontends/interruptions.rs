//! Kills, signals and cancellation.

use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::client::{Client, confirmed};
use crate::project::{NEW, OLD, Project};

const FILES: usize = 600;

fn changed(project: &Project) -> usize {
    (0..FILES)
        .filter(|n| project.read(&format!("m{n}.py")) == NEW)
        .count()
}

/// An apply that has changed its first file, or has already ended.
fn writing(project: &Project) -> Child {
    let mut apply = project.command(&["apply", "../plan.json", "--apply"]);
    let mut child = apply.stdout(Stdio::null()).spawn().unwrap();
    while project.read("m0.py") == OLD && child.try_wait().unwrap().is_none() {}
    child
}

/// A tree in which an apply was killed half way. The kill can come late, so it is repeated.
fn torn() -> Project {
    let attempts = (0..30).map(|_| {
        let (project, _) = Project::with_plan(FILES);
        let mut apply = writing(&project);
        apply.kill().unwrap();
        apply.wait().unwrap();
        project
    });
    let mut torn = attempts.filter(|project| (1..FILES).contains(&changed(project)));
    torn.next().expect("no kill came during the write")
}

fn interrupt(child: &Child) {
    let kill = format!("kill -INT {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
}

#[test]
fn any_command_recovers_and_says_so() {
    let project = torn();
    let reply = project.recut(&["log", "--json"]).json();
    assert!(
        reply["warnings"][0]
            .as_str()
            .unwrap()
            .contains("interrupted"),
        "{reply}"
    );
    assert!([0, FILES].contains(&changed(&project)));
}

#[test]
fn a_server_recovers_only_if_it_may_write() {
    let project = torn();
    let before = changed(&project);
    let rename = json!({"symbol": "old_value", "new_name": "b"});
    let refused = Client::start(&mut project.command(&["mcp"])).call("rename_symbol", rename);
    assert_eq!(refused["status"], "WRITE_GATE_CLOSED");
    assert!(refused["reason"].as_str().unwrap().contains("recovery"));
    let log = Client::with_profile(&project, "read").call("list_applies", json!({}));
    assert!(
        log["warnings"][0].as_str().unwrap().contains("recovery"),
        "{log}"
    );
    assert_eq!(changed(&project), before);

    Client::writing(&project).call("apply_edit_plan", json!({"misspelled": 1}));
    assert!([0, FILES].contains(&changed(&project)));
}

#[test]
fn ctrl_c_lets_a_write_finish() {
    let (project, _) = Project::with_plan(FILES);
    let mut apply = writing(&project);
    interrupt(&apply);
    assert!(apply.wait().unwrap().success());
    assert_eq!(changed(&project), FILES);
}

#[test]
fn ctrl_c_stops_a_call_that_is_waiting() {
    let (project, _) = Project::with_plan(1);
    let mut apply = project.command(&["apply", "-", "--apply", "--json"]);
    let mut child = apply
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so this returns only once recut is reading.
    std::io::Write::write_all(&mut input, &vec![b' '; 2 << 20]).unwrap();
    interrupt(&child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stdout).contains("CANCELLED"));
}

#[test]
fn a_cancelled_apply_writes_nothing() {
    let (project, slow_plan) = Project::with_plan(FILES);
    let mut client = Client::writing(&project);
    let preview = client.call("apply_edit_plan", json!({"plan": project.plan(&["m0.py"])}));
    let call = |id, arguments| {
        let params = json!({"name": "apply_edit_plan", "arguments": arguments});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    };
    // The apply waits behind the large previews while its cancellation arrives.
    let mut messages: Vec<_> = (100..105)
        .map(|id| call(id, json!({"plan": slow_plan})))
        .collect();
    messages.push(call(200, confirmed(&json!({}), &preview["confirmToken"])));
    messages.push(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled",
        "params": {"requestId": 200}}),
    );
    let lines: Vec<_> = messages.iter().map(ToString::to_string).collect();
    client.send(&lines.join("\n"));
    let after = client.call("apply_edit_plan", json!({"plan": slow_plan}));
    assert_eq!(after["status"], "PREVIEW_OK");
    assert_eq!(changed(&project), 0);
}
