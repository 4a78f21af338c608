//! `recut gate`, with gates that need only a shell.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::Client;
use crate::project::{Project, run};

impl Project {
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.isolated("git");
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.invalid"]);
        let done = run(git.args(arguments), "");
        assert_eq!(done.code, 0, "{}", done.err);
        done.out
    }

    pub fn committed(files: &[(&str, &str)]) -> Self {
        let project = Self::new(files.iter().copied());
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "Start"]);
        project
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old}");
        self.write(path, &text.replacen(old, new, 1));
    }
}

/// A project whose one gate is `script`, and whose `value.sql` holds 1.
pub fn scripted(script: &str, settings: &str) -> Project {
    let settings = format!(
        "version = 1\n[gates]\n{settings}\n[gates.commands.own]\nrun = \"sh check\"\npaths = [\"*.sql\"]\nexhaustive = true\n"
    );
    Project::committed(&[
        ("recut.toml", &settings),
        ("check", script),
        ("value.sql", "1\n"),
    ])
}

/// Two tests in TAP, of which `value` passes while the value is 1 and `other` does as told.
pub fn two_tests(other: &str) -> String {
    format!(
        "s=0; t() {{ n=$1; shift; if \"$@\"; then echo \"ok 1 $n\"; else echo \"not ok 1 $n\"; s=1; fi; }}\n\
         t value grep -q 1 value.sql\nt other {other}\nexit $s\n"
    )
}

fn gate_after(project: &Project, value: &str) -> (i32, Value) {
    project.write("value.sql", value);
    let done = project.recut(&["gate", "--json"]);
    (done.code, done.json())
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn an_old_failure_is_told_from_a_regression() {
    let project = scripted(&two_tests("false"), "");
    let (code, report) = gate_after(&project, "11\n");
    assert_eq!(
        (code, &report["outcome"]),
        (0, &json!("passed")),
        "{report}"
    );
    assert_eq!(report["gates"][0]["result"], "old-failure");
    let (code, report) = gate_after(&project, "2\n");
    assert_eq!(
        (code, &report["gates"][0]["result"]),
        (1, &json!("regression"))
    );
    assert_eq!(report["gates"][0]["regressions"], json!(["value"]));
    assert_eq!(report["gates"][0]["oldFailures"], json!(["other"]));
    let (code, report) = gate_after(&project, "1\n");
    assert_eq!((code, &report["compared"]), (1, &json!(false)));
}

#[test]
fn a_test_that_passes_when_run_again_is_flaky() {
    let second_run_fails = "sh -c 'echo >>\"$HOME/runs\"; test $(wc -l <\"$HOME/runs\") != 2'";
    let (code, report) = gate_after(&scripted(&two_tests(second_run_fails), ""), "11\n");
    assert_eq!(
        (code, &report["gates"][0]["result"]),
        (0, &json!("flaky")),
        "{report}"
    );
    assert_eq!(report["gates"][0]["flaky"], json!(["other"]));
    let (code, report) = gate_after(&scripted(&two_tests(second_run_fails), ""), "2\n");
    assert_eq!(
        (code, &report["gates"][0]["regressions"]),
        (1, &json!(["value"]))
    );
}

#[test]
fn what_cannot_tell_never_passes() {
    for (script, result) in [("no-such-tool", "blocked"), ("exit 3", "old-failure")] {
        let (code, report) = gate_after(&scripted(script, ""), "2\n");
        assert_eq!(
            (code, &report["outcome"]),
            (1, &json!("inconclusive")),
            "{report}"
        );
        assert_eq!(report["gates"][0]["result"], result);
        assert_eq!(report["net"], "none");
    }
    let (code, report) = gate_after(&Project::committed(&[("value.sql", "1\n")]), "2\n");
    assert_eq!((code, &report["outcome"]), (1, &json!("no-gates")));
    assert_eq!(report["net"], "unsupported");
    assert_eq!(report["unsupported"], json!(["value.sql"]));
}

#[test]
fn a_gate_that_the_change_hangs_regresses_and_its_children_end() {
    let script = "grep -q 1 value.sql && exit\nsleep 600 &\necho $! >\"$HOME/child\"\nwait\n";
    let project = scripted(script, "timeout = 2\nretries = 0");
    let (_, report) = gate_after(&project, "2\n");
    assert_eq!(report["gates"][0]["result"], "regression", "{report}");
    let child = std::fs::read_to_string(project.beside("home/child")).unwrap();
    wait_until(|| {
        let state = run(
            Command::new("ps").args(["-o", "stat=", "-p", child.trim()]),
            "",
        );
        state.out.trim().is_empty() || state.out.contains('Z')
    });
}

#[test]
fn gates_leave_the_users_files_index_and_stash_alone() {
    let script = "set -e; test -f generated; grep -q '[12]' value.sql; git add -A; rm -f value.sql generated; touch litter\n";
    let project = scripted(script, "");
    project.write("value.sql", "stashed\n");
    project.git(&["stash", "-q"]);
    project.write("value.sql", "staged\n");
    project.git(&["add", "value.sql"]);
    project.write(".git/info/exclude", "generated\n");
    project.write("generated", "");
    project.write("value.sql", "2\n");
    let state = || {
        let questions = [
            &["status", "-s", "--ignored"][..],
            &["diff", "--cached"],
            &["stash", "list"],
        ];
        questions.map(|it| project.git(it))
    };
    let before = state();
    // As in a git hook.
    let mut gate = project.command(&["gate", "--json"]);
    let report = run(
        gate.env("GIT_INDEX_FILE", project.root().join(".git/index")),
        "",
    )
    .json();
    assert_eq!(report["outcome"], "passed", "{report}");
    assert_eq!(state(), before);
}

#[test]
fn forge_tokens_never_reach_a_gate() {
    let project = scripted("env >\"$HOME/seen\"\n", "env = { FROM_SETTINGS = \"yes\" }");
    let mut gate = project.command(&["gate"]);
    for name in [
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "GITLAB_TOKEN",
        "CI_JOB_TOKEN",
        "ACTIONS_RUNTIME_TOKEN",
    ] {
        gate.env(name, format!("made-up-{name}"));
    }
    gate.env("COPIED", "Bearer made-up-GH_TOKEN")
        .env("DATABASE", "kept");
    assert_eq!(run(&mut gate, "").code, 0);
    let seen = std::fs::read_to_string(project.beside("home/seen")).unwrap();
    assert!(!seen.contains("made-up"), "{seen}");
    assert!(seen.contains("DATABASE=kept") && seen.contains("FROM_SETTINGS=yes"));
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    for (settings, named) in [
        ("timeout = 0", "recut.toml"),
        ("skip = [\"pytst\"]", "pytst"),
        ("retry = 1", "retry"),
    ] {
        let done = scripted("true", settings).recut(&["gate"]);
        assert!(done.code == 2 && done.err.contains(named), "{}", done.err);
    }
    let done = scripted("true", "").recut(&["gate", "--base", "nowhere"]);
    assert!(
        done.code == 1 && done.err.contains("nowhere"),
        "{}",
        done.err
    );
}

#[test]
fn a_server_runs_gates_only_with_permission() {
    let project = scripted("touch \"$HOME/ran\"\n", "");
    let mut closed = Client::with_profile(&project, "all");
    for (tool, arguments) in [("run_gates", json!({})), ("coverage_map", json!({}))] {
        let reply = closed.call(tool, arguments);
        assert!(
            reply["next"]
                .as_str()
                .unwrap()
                .contains("RECUT_ALLOW_COMMANDS=1")
        );
    }
    assert!(!project.beside("home/ran").exists());
    let mut server = project.command(&["mcp", "--profile", "read"]);
    let mut open = Client::start(server.env("RECUT_ALLOW_COMMANDS", "1"));
    let reply = open.call("coverage_map", json!({"targets": ["value.sql"]}));
    assert_eq!(
        (&reply["outcome"], &reply["net"]),
        (&json!("passed"), &json!("weak"))
    );
}
