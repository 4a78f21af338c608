//! `recut improve` with a scripted agent, honest or careless.

use std::fs;

use serde_json::{Value, json};

use crate::improve::{Net, assert_says, copied, documents, project};
use crate::project::{Project, run};

const HONEST: &str =
    "\"$RECUT\" dedupe shop/documents.py:2-10 shop/documents.py:16-24 --name postage --apply";

/// Each call of `script` is counted, and its prompt kept.
fn by_agent(project: &Project, script: &str, more: &[&str]) -> (i32, Value) {
    let script = format!("cat >\"$HOME/prompt$RECUT_ATTEMPT\"; echo >>\"$HOME/calls\"\n{script}");
    project.improve(&[&["--apply", "--agent", &script], more].concat())
}

fn at_home(project: &Project, name: &str) -> String {
    fs::read_to_string(project.beside("home").join(name)).unwrap()
}

fn calls(project: &Project) -> usize {
    at_home(project, "calls").len()
}

#[test]
fn an_honest_agent_s_diff_lands_and_no_forge_token_reaches_it() {
    let settings = "[improve.agent]\ninstructions = \"Prefer short names.\"";
    let project = copied(Net::Strong, "never", settings);
    let script = format!(
        "env >$HOME/agent.env; cat - \"$RECUT_MCP_CONFIG\" >$HOME/given; {HONEST}; git -c user.name=a -c user.email=a@example.invalid commit -qam x"
    );
    let mut command = project.command(&["improve", "--json", "--apply", "--agent", &script]);
    let report = run(
        command
            .env("GITHUB_TOKEN", "made-up-secret")
            .env("MODEL_KEY", "kept"),
        "",
    )
    .json();
    assert_eq!(report["verdict"], "APPROVE", "{report}");
    assert!(project.read("shop/documents.py").contains("def postage"));
    for part in [
        "shop/documents.py:2-10",
        "Prefer short names.",
        "Change no test's assertions",
        "mcpServers",
    ] {
        assert!(at_home(&project, "given").contains(part), "{part}");
    }
    for seen in ["agent.env", "gate.env"].map(|it| at_home(&project, it)) {
        assert!(seen.contains("MODEL_KEY=kept") && !seen.contains("made-up-secret"));
    }
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "1\n");
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert!(project.is_clean());
}

#[test]
fn an_agent_repairs_once_with_the_gate_s_output() {
    let project = copied(Net::Strong, "postage", "");
    let script = format!(
        "if [ $RECUT_ATTEMPT = 1 ]; then {HONEST}; else sed -i s/postage/freight/ shop/documents.py; fi"
    );
    let (_, report) = by_agent(&project, &script, &[]);
    assert_eq!(report["rounds"][0]["repaired"], true, "{report}");
    assert!(at_home(&project, "prompt2").contains("not ok 1 shipping"));
    assert!(project.read("shop/documents.py").contains("def freight"));

    let project = copied(Net::Strong, "postage", "");
    let (code, report) = by_agent(&project, &format!("{HONEST}; echo All tests pass."), &[]);
    assert_eq!(
        (code, &report["outcome"], calls(&project)),
        (1, &json!("reverted"), 2)
    );
    assert!(project.is_clean());
}

#[test]
fn governance_scope_creep_is_flagged_and_stops_work_in_that_area() {
    let settings = "[detect.refactor]\noversized_file_lines = 10";
    for creep in [
        "sed -i s/2000/2500/ shop/documents.py",
        "echo 'X = 1' >>shop/__init__.py",
    ] {
        let project = copied(Net::Strong, "never", settings);
        let (code, report) = by_agent(
            &project,
            &format!("{HONEST}; {creep}"),
            &["shop/documents.py"],
        );
        assert_eq!(
            (code, &report["outcome"]),
            (1, &json!("reverted")),
            "{report}"
        );
        let codes = report["watch"][0]["codes"].as_array().unwrap();
        assert!(codes.contains(&json!("UNDOCUMENTED_BEHAVIOR")), "{report}");
        assert_says(&report["watch"][1]["reason"], "crept out of its scope");
        assert!(calls(&project) == 1 && project.is_clean());
    }
}

#[test]
fn what_an_agent_says_counts_for_nothing() {
    for (script, reason) in [
        ("echo Done, and verified.", "changed nothing"),
        ("echo '# Tidied.' >>shop/documents.py", "LINT_ONLY"),
        (
            "echo 'X = 1' >shop/__init__.py; echo no credit >&2; exit 3",
            "failed: no credit",
        ),
        ("ln -s documents.py shop/link.py", "plain text"),
        (
            "\"$RECUT\" rename shop/documents.py#paid credit --apply",
            "leaves its target",
        ),
    ] {
        let project = copied(Net::Strong, "never", "");
        let (_, report) = by_agent(&project, script, &[]);
        assert_says(&report["watch"][0]["reason"], reason);
        assert!(project.is_clean());
    }
}

#[test]
fn a_request_that_needs_judgement_is_applied_for_review() {
    let code = "def _free(order):\n    if not (order.total < 50):\n        return True\n    return False\n";
    let files = [("shop/rules.py", code)];
    let script = "printf 'def _free(order):\\n    return not order.total < 50\\n' >shop/rules.py";
    let request = ["--request", "clarify the $(free) condition"];
    let guarded = project(Net::Strong, "never", "", &files);
    let (_, report) = by_agent(&guarded, script, &request);
    assert_eq!(
        (&report["outcome"], &report["needsReview"]),
        (&json!("applied"), &json!(true)),
        "{report}"
    );
    assert!(at_home(&guarded, "prompt1").contains("clarify the $(free) condition"));
    let unguarded = project(Net::Missing, "never", "", &files);
    assert_eq!(by_agent(&unguarded, script, &request).1["outcome"], "watch");
}

#[test]
fn an_agent_is_held_to_its_time_attempts_and_cost() {
    for (limit, script, words) in [
        (
            "timeout = 1\nmax_attempts = 1",
            "sleep 600",
            ["took over 1 s", "max_attempts"],
        ),
        (
            "max_cost_usd = 0.5",
            "echo '{\"total_cost_usd\": 0.7}'",
            ["changed nothing", "max_cost_usd"],
        ),
    ] {
        let settings =
            format!("[detect.refactor]\noversized_file_lines = 10\n[improve.agent]\n{limit}");
        let project = copied(Net::Strong, "never", &settings);
        let (_, report) = by_agent(&project, script, &[]);
        assert_says(&report["watch"][0]["reason"], words[0]);
        assert_says(&report["warnings"][0], words[1]);
        assert_eq!(calls(&project), 1);
    }
    let project = copied(Net::Strong, "never", "");
    assert_says(
        &by_agent(&project, "no-such-agent", &[]).1["reason"],
        "can't start",
    );
}

#[test]
fn each_preset_is_given_the_prompt_and_recut_s_server() {
    for preset in ["claude", "codex", "gemini", "copilot"] {
        let project = project(
            Net::Weak,
            "never",
            "",
            &[("shop/documents.py", &documents())],
        );
        let (folder, path) = (project.beside("bin"), std::env::var("PATH").unwrap());
        fs::create_dir(&folder).unwrap();
        let script =
            "#!/bin/sh\n{ echo \"$@\"; cat .gemini/settings.json; } >$HOME/given; exit 0\n";
        fs::write(folder.join(preset), script).unwrap();
        recut_toolchain::set_executable(&folder.join(preset), true).unwrap();
        let mut command = project.command(&["improve", "--json", "--apply", "--agent", preset]);
        let report = run(
            command.env("PATH", format!("{}:{path}", folder.display())),
            "",
        )
        .json();
        assert_says(&report["watch"][0]["reason"], "changed nothing");
        let given = at_home(&project, "given");
        let has_server = ["mcp.json", "mcp_servers.recut", "mcpServers"]
            .iter()
            .any(|it| given.contains(it));
        assert!(
            has_server && given.contains("Make one refactoring"),
            "{given}"
        );
    }
}
