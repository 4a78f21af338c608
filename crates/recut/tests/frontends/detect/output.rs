//! The page for people, SARIF, MCP and the pre-commit hook.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::totals;
use crate::client::Client;
use crate::project::{Project, run};

fn twins() -> Project {
    Project::new([
        ("a b.py", totals("a")),
        ("c.py", totals("c").replace("100", "7")),
    ])
}

#[test]
fn people_see_the_copies_side_by_side() {
    let page = twins().detect_with(&[("COLUMNS", "80")], "").out;
    let lines: Vec<_> = page.lines().collect();
    assert_eq!(
        lines[0],
        "1. 2 copies of 10 lines, differing in 1 local name, 1 literal; saves about 9"
    );
    assert_eq!(
        lines[4],
        "    2     total = 0                    │     2     total = 0"
    );
    assert_eq!(
        lines[9],
        "    7     if total > 100:              ≠     7     if total > 7:"
    );
    assert!(
        lines[..13].iter().all(|it| it.chars().count() <= 80),
        "{page}"
    );
}

#[test]
fn sarif_has_each_copy_as_a_location() {
    let log = twins().detect_with(&[], "--format sarif").json();
    assert_eq!(log["version"], "2.1.0");
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b.py");
    assert_eq!(place["region"], json!({"startLine": 1, "endLine": 10}));
    assert_eq!(
        result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "c.py"
    );
}

#[test]
fn mcp_gives_the_same_reply_and_marks_errors() {
    let project = twins();
    let mut client = Client::with_profile(&project, "read");
    let mut call = |arguments| {
        client.request(
            "tools/call",
            json!({"name": "detect", "arguments": arguments}),
        )["result"]
            .take()
    };
    let result = call(json!({"output_format": "json"}));
    assert_eq!(
        (&result["structuredContent"], &result["isError"]),
        (&project.found(""), &json!(false))
    );
    assert_eq!(
        call(json!({"kind": "changelog", "scope": "range"}))["isError"],
        true
    );
    let text = client.text("detect", json!({}));
    assert!(text.contains("c.py:1-10") && !text.contains('│'), "{text}");
}

#[test]
fn the_hook_reports_on_a_commit_and_can_stop_it() {
    let definition = include_str!("../../../../../.pre-commit-hooks.yaml");
    let entry = definition
        .lines()
        .find_map(|it| it.trim().strip_prefix("entry: recut "))
        .unwrap();
    let project = twins();
    project.run_git(&["add", "a b.py"]);
    project.run_git(&["commit", "-qm", "base"]);
    project.run_git(&["add", "-N", "c.py"]);
    let hook = project.root().join(".git/hooks/pre-commit");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    // `commit -a` hands its hook an index of its own.
    let commit = |flag: &str| {
        fs::write(
            &hook,
            format!(
                "#!/bin/sh\n'{}' {entry} {flag}\n",
                env!("CARGO_BIN_EXE_recut")
            ),
        )
        .unwrap();
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
        let identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"];
        run(
            project
                .isolated("git")
                .args(identity)
                .args(["commit", "-qam", "copy"]),
            "",
        )
    };
    for (flag, code) in [("--fail", 1), ("", 0)] {
        let done = commit(flag);
        assert!(
            done.code == code && done.err.contains("c.py:1-10"),
            "{}",
            done.err
        );
    }
}
