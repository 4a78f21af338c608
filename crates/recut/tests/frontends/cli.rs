use std::process::Stdio;

use serde_json::json;

use crate::project::{NEW, OLD, Project, run};

const PLAN: &str = "../plan.json";

#[test]
fn a_plan_is_previewed_then_written_undone_and_redone() {
    let (project, _) = Project::with_plan(2);
    let preview = project.recut(&["apply", PLAN]);
    assert!(
        preview.out.contains("-old_value = 1\n+new_value = 1\n"),
        "{}",
        preview.out
    );
    assert_eq!((preview.code, project.read("m0.py").as_str()), (0, OLD));

    let applied = project.recut(&["apply", PLAN, "--apply", "--json"]).json();
    assert_eq!(applied["status"], "APPLIED");
    assert_eq!(applied["files"], json!(["m0.py", "m1.py"]));
    assert_eq!(applied["totalEdits"], 2);
    assert_eq!(project.read("m1.py"), NEW);

    assert_eq!(
        project.recut(&["undo", "--json"]).outcome(),
        "0 ROLLED_BACK"
    );
    assert_eq!(project.read("m1.py"), OLD);
    let log = project.recut(&["--json", "log"]).json();
    assert_eq!(
        log["transactions"][0]["transactionId"],
        applied["transactionId"]
    );
    assert_eq!(log["transactions"][0]["undone"], true);
    assert_eq!(project.recut(&["undo"]).code, 1);

    assert_eq!(project.recut(&["redo", "--json"]).outcome(), "0 APPLIED");
    assert_eq!(project.read("m1.py"), NEW);
}

#[test]
fn the_next_step_can_be_pasted_and_its_token_works_once() {
    let (project, _) = Project::with_plan(1);
    let outside = project.beside("");
    let mut preview = project.command(&["-C", "the project", "apply", "plan.json"]);
    let preview = run(preview.current_dir(&outside), "");
    let by_token = preview.out.lines().rev().nth(2).unwrap();
    for next_step in [by_token, preview.offer()] {
        let applied = project.paste(&outside, next_step);
        assert_eq!((applied.code, project.read("m0.py").as_str()), (0, NEW));
        assert_eq!(project.paste(&outside, applied.offer()).code, 0);
    }
    let again = project.paste(&outside, by_token);
    assert!(again.err.starts_with("TOKEN_UNKNOWN"), "{}", again.err);
    assert_eq!((again.code, project.read("m0.py").as_str()), (1, OLD));
}

#[test]
fn a_partial_plan_needs_consent_of_its_own_and_keeps_its_token() {
    let (project, mut plan) = Project::with_plan(1);
    plan["completeness"] = json!("COMPLETE");
    plan["uncertainReferences"] = json!([{"path": "other.py", "line": 3}]);
    let piped = |flags: &[&str]| {
        let mut command = project.command(&["apply", "-", "--json"]);
        run(command.args(flags), &plan.to_string())
    };
    assert_eq!(piped(&["--apply"]).outcome(), "1 UNPROVEN");
    let preview = piped(&["--allow-partial"]).json();
    assert_eq!(preview["completeness"], "PARTIAL");
    assert_eq!(preview["uncertainReferences"][0]["file"], "other.py");
    let token = preview["confirmToken"].as_str().unwrap();
    assert_eq!(
        project.recut(&["apply", token, "--json"]).outcome(),
        "1 UNPROVEN"
    );
    assert_eq!(project.read("m0.py"), OLD);
    assert_eq!(project.recut(&["apply", token, "--allow-partial"]).code, 0);
    assert_eq!(project.read("m0.py"), NEW);
}

#[test]
fn a_plan_that_claims_nothing_is_not_called_complete() {
    let (project, _) = Project::with_plan(1);
    let preview = project.recut(&["apply", PLAN, "--json"]).json();
    assert_eq!(preview["status"], "PREVIEW_OK");
    assert_ne!(preview["completeness"], "COMPLETE");
}

#[test]
fn a_plan_for_other_content_is_blocked_or_stale() {
    let (project, _) = Project::with_plan(2);
    project.write("m1.py", "old_value = 2\n");
    assert_eq!(
        project.recut(&["apply", PLAN, "--json"]).outcome(),
        "1 PREVIEW_BLOCKED"
    );
    assert_eq!(
        project
            .recut(&["apply", PLAN, "--json", "--apply"])
            .outcome(),
        "1 STALE"
    );
    assert_eq!(project.read("m0.py"), OLD);
}

#[test]
fn wrong_usage_exits_with_2_and_is_json_if_asked() {
    let (project, _) = Project::with_plan(1);
    let too_many: Vec<_> = ["rename"].into_iter().chain(["a"; 102]).collect();
    for arguments in [
        &["frobnicate"][..],
        &["rename", "a"],
        &["rename", "a", "b", "c"],
        &too_many,
        &["apply"],
        &["undo", "--apply"],
        &["completions", "cmd"],
    ] {
        let plain = project.recut(arguments);
        assert_eq!((plain.code, plain.out.as_str()), (2, ""), "{arguments:?}");
        assert!(!plain.err.is_empty());
        let json = project.recut(&[arguments, &["--json"]].concat());
        assert_eq!(json.outcome(), "2 INVALID_ARGS", "{arguments:?}");
    }
    assert_eq!(project.recut(&[]).code, 2);
    assert_eq!(project.recut(&["mcp", "--profile", "none"]).code, 2);
}

#[test]
fn bad_input_is_refused_by_name() {
    let (project, _) = Project::with_plan(1);
    let nested = "[".repeat(100_000);
    for input in [
        "",
        "{",
        "[]",
        "7",
        "{\"files\": 3}",
        "{\"plan\": null}",
        &nested,
    ] {
        let refused = run(&mut project.command(&["apply", "-", "--json"]), input);
        assert_eq!(refused.outcome(), "1 INVALID_PLAN");
    }
    for (arguments, named) in [
        (&["apply", "missing.json"][..], "missing.json"),
        (&["apply", "nosuchtoken"], "TOKEN_UNKNOWN"),
        (&["-C", "no-such-folder", "log"], "no-such-folder"),
        (&["mcp", "no-such-folder"], "no-such-folder"),
    ] {
        let refused = project.recut(arguments);
        assert!(refused.code != 0 && refused.out.is_empty());
        assert!(refused.err.contains(named), "{}", refused.err);
    }
}

#[test]
fn colour_marks_the_changed_word_and_only_where_it_is_wanted() {
    let (project, _) = Project::with_plan(1);
    let with = |variables: &[(&str, &str)]| {
        run(
            project
                .command(&["apply", PLAN])
                .envs(variables.iter().copied()),
            "",
        )
        .out
    };
    let coloured = with(&[("CLICOLOR_FORCE", "1")]);
    assert!(
        coloured.contains("\x1b[7m\x1b[32mnew_value\x1b[0m"),
        "{coloured:?}"
    );
    assert!(!with(&[]).contains('\x1b'));
    assert!(!with(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn control_characters_in_sources_stay_text() {
    let project = Project::new([("a\u{202e}.py", "old = '\x1b]0;title\x07\r\u{9b}'\r\n")]);
    let plan = project.plan(&["a\u{202e}.py"]).to_string();
    let shown = run(
        project.command(&["apply", "-"]).env("CLICOLOR_FORCE", "1"),
        &plan,
    )
    .out;
    assert!(shown.contains(r"\u{1b}]0;title\u{7}\r\u{9b}"), "{shown:?}");
    assert!(shown.contains(r"a\u{202e}.py"));
    assert!(!shown.contains(['\x07', '\r', '\u{9b}', '\u{202e}']));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (project, _) = Project::with_plan(1);
    for arguments in [
        &["apply", PLAN][..],
        &["log", "--json"],
        &["completions", "zsh"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(arguments);
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let script = Project::with_plan(0).0.recut(&["completions", "bash"]).out;
    assert!(script.contains("rename") && script.contains("--keep-public-name"));
}
