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

/// A verified write whose gate has met the change, and passes it once `home/resume` exists.
fn under_way(wrapper: &str) -> (Project, Child) {
    let pause = "touch \"$HOME/began\"; until [ -e \"$HOME/resume\" ]; do sleep 0.05; done";
    let project = scripted(
        &format!("if grep -q 11 value.sql; then {pause}; fi\ngrep -q 1 value.sql\n"),
        "",
    );
    let mut write = project.isolated(wrapper);
    write.arg(env!("CARGO_BIN_EXE_recut")).args(replace("11"));
    let child = write.stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| project.beside("home/began").exists());
    assert_eq!(project.read("value.sql"), "1\n");
    (project, child)
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
}

fn resume(project: &Project, mut write: Child) -> Option<i32> {
    std::fs::write(project.beside("home/resume"), "").unwrap();
    write.wait().unwrap().code()
}

#[test]
fn a_signal_during_the_gates_leaves_nothing_to_recover() {
    for (name, code) in [("INT", Some(130)), ("HUP", Some(129)), ("KILL", None)] {
        let (project, mut write) = under_way("env");
        signal(&write, name);
        assert_eq!(write.wait().unwrap().code(), code);
        assert_eq!(project.read("value.sql"), "1\n");
        assert!(!project.root().join(".git/recut/journal.json").exists());
    }
}

#[test]
fn under_nohup_a_closed_terminal_stops_nothing() {
    let (project, write) = under_way("nohup");
    signal(&write, "HUP");
    assert_eq!(resume(&project, write), Some(0));
    assert_eq!(project.read("value.sql"), "11\n");
}

#[test]
fn a_save_during_the_gates_is_kept_and_nothing_is_written() {
    let (project, write) = under_way("env");
    project.write("value.sql", "1 -- mine\n");
    assert_eq!(resume(&project, write), Some(1));
    assert_eq!(project.read("value.sql"), "1 -- mine\n");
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
