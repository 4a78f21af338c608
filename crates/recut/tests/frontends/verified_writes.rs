//! `--verify`.

use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::client::Client;
use crate::gates::{scripted, two_tests, wait_until};
use crate::project::Project;

fn replace(with: &str) -> [&str; 9] {
    [
        "replace",
        "1",
        with,
        "--path-prefix",
        "value.sql",
        "--count",
        "1",
        "--json",
        "--verify",
    ]
}

fn logged(project: &Project) -> bool {
    project.recut(&["log"]).out.contains("replace")
}

#[test]
fn a_write_stands_only_if_the_gates_hold() {
    let project = scripted(&two_tests("false"), "");
    let broken = project.recut(&replace("2"));
    assert_eq!(broken.outcome(), "1 ROLLED_BACK");
    assert_eq!(
        broken.json()["gates"]["gates"][0]["regressions"],
        json!(["value"])
    );
    assert_eq!(project.read("value.sql"), "1\n");
    assert!(!logged(&project));
    let sound = project.recut(&replace("11"));
    assert_eq!(sound.outcome(), "0 APPLIED");
    assert_eq!(sound.json()["gates"]["outcome"], "passed");
    assert_eq!(project.read("value.sql"), "11\n");
    assert!(logged(&project));
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(project.read("value.sql"), "1\n");
}

#[test]
fn a_write_that_cannot_be_verified_does_not_stand() {
    let without_gates = Project::committed(&[("value.sql", "1\n")]);
    for (project, outcome) in [
        (scripted("no-such-tool", ""), "1 BLOCKED"),
        (scripted("exit 1", ""), "1 ROLLED_BACK"),
        (without_gates, "1 ROLLED_BACK"),
    ] {
        assert_eq!(project.recut(&replace("11")).outcome(), outcome);
        assert_eq!(project.read("value.sql"), "1\n");
    }
}

/// A verified write whose files are in place, and whose gate is waiting.
fn under_way() -> (Project, Child) {
    let project = scripted(
        "grep -q 1 value.sql || { touch \"$HOME/began\"; sleep 600; }\n",
        "",
    );
    let mut write = project.command(&replace("2"));
    let child = write.stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| project.beside("home/began").exists());
    assert_eq!(project.read("value.sql"), "2\n");
    (project, child)
}

#[test]
fn a_crash_during_the_gates_is_rolled_back_by_the_next_command() {
    let (project, mut write) = under_way();
    write.kill().unwrap();
    write.wait().unwrap();
    let log = project.recut(&["log"]);
    assert!(log.out.contains("1 file was put back"), "{}", log.out);
    assert_eq!(project.read("value.sql"), "1\n");
}

#[test]
fn ctrl_c_during_the_gates_rolls_back_at_once() {
    let (project, mut write) = under_way();
    let interrupt = format!("kill -INT {}", write.id());
    Command::new("sh")
        .args(["-c", &interrupt])
        .status()
        .unwrap();
    assert_eq!(write.wait().unwrap().code(), Some(130));
    assert_eq!(project.read("value.sql"), "1\n");
}

#[test]
fn a_token_is_verified_from_a_shell_or_by_a_server_that_may_run() {
    let project = scripted(&two_tests("true"), "");
    let token = |with| project.recut(&replace(with)[..8]).json()["confirmToken"].clone();
    let by_shell = project.recut(&["apply", token("2").as_str().unwrap(), "--verify", "--json"]);
    assert_eq!(by_shell.outcome(), "1 ROLLED_BACK");
    let call = |with| json!({"mode": "apply", "confirm_token": token(with), "verify": true});
    let sound = call("11");
    let refused = Client::writing(&project).call("apply_edit_plan", sound.clone());
    assert_eq!(refused["status"], "BLOCKED");
    let mut server = project.command(&["mcp"]);
    let gates = [
        ("RECUT_ALLOW_COMMANDS", "1"),
        ("RECUT_ALLOW_SOURCE_EDITS", "1"),
    ];
    let mut client = Client::start(server.envs(gates));
    let broken = client.request(
        "tools/call",
        json!({"name": "apply_edit_plan", "arguments": call("2")}),
    );
    assert_eq!(broken["result"]["isError"], true, "{broken}");
    assert_eq!(project.read("value.sql"), "1\n");
    assert_eq!(
        client.call("apply_edit_plan", sound)["gates"]["outcome"],
        "passed"
    );
    assert_eq!(project.read("value.sql"), "11\n");
}
