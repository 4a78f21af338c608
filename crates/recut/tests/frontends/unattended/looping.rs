use std::fs;

use serde_json::{Value, json};

use super::{Hosted, agent};
use crate::detect::github::TOKEN;
use crate::improve::{Net, assert_says, copied, documents, project};
use crate::project::run;

/// Two more copies, of other logic.
fn stock() -> String {
    let body = "    seen = set()\n    while items:\n        item = items.pop()\n        \
        if item.code in seen:\n            raise ValueError(item.code)\n        \
        seen.add(item.code)\n        item.check(len(seen), strict=True)\n        \
        item.store(sorted(seen), item.code)\n";
    format!(
        "def load(items):\n{body}    return seen\n\n\ndef count(items):\n{body}    print(len(seen))\n"
    )
}

fn two_targets(settings: &str) -> Hosted {
    let files = [
        ("shop/documents.py", &*documents()),
        ("shop/stock.py", &stock()),
    ];
    Hosted::new(project(Net::Strong, "never", settings, &files))
}

#[test]
fn it_opens_one_pull_request_and_a_merge_moves_the_cursor() {
    let hosted = two_targets("[loop]\nlabels = [\"refactor\"]");
    let (project, base) = (&hosted.project, hosted.remote(&["rev-parse", "main"]));
    project.write("shop/documents.py", "unfinished(");
    let tree = || {
        project.git(&["status", "--porcelain", "--branch"]) + &project.git(&["worktree", "list"])
    };
    let before = tree();
    let reply = hosted.expect("proposed", &["loop"]);
    assert_eq!(
        (tree(), project.read("shop/documents.py")),
        (before, "unfinished(".into())
    );
    let ([pull], [branch]) = (&hosted.forge.pulls()[..], &hosted.branches()[..]) else {
        panic!("{reply}")
    };
    assert_proposes(&hosted, &reply, pull, branch);
    assert!(
        !fs::read_to_string(project.beside("home/gate.env"))
            .unwrap()
            .contains(TOKEN)
    );

    // Another runner has only what the remote holds.
    fs::remove_dir_all(project.root()).unwrap();
    fs::create_dir(project.root()).unwrap();
    project.git(&[
        "clone",
        "-q",
        project.beside("remote.git").to_str().unwrap(),
        ".",
    ]);
    assert_eq!(hosted.expect("waiting", &["loop"])["cursor"], json!(null));
    assert_eq!(
        (
            hosted.forge.pulls().len(),
            hosted.remote(&["rev-parse", "main"])
        ),
        (1, base.clone())
    );

    let squashed = hosted.remote(&[
        "commit-tree",
        "-p",
        "main",
        "-m",
        "Squash",
        &format!("{branch}^{{tree}}"),
    ]);
    hosted.remote(&["update-ref", "refs/heads/main", &squashed]);
    hosted.forge.close(1, true);
    let reply = hosted.expect("proposed", &["loop"]);
    assert_eq!(
        (&reply["cursor"], &reply["earlier"][0]["stage"]),
        (&json!(base), &json!("merged"))
    );

    hosted.forge.close(2, false);
    assert_eq!(
        hosted.expect("no-op", &["loop"])["earlier"][0]["stage"],
        "declined"
    );
    hosted.expect("no-op", &["loop"]);
    assert_eq!(hosted.forge.pulls().len(), 2);
}

fn assert_proposes(hosted: &Hosted, reply: &Value, pull: &Value, branch: &str) {
    assert_eq!(
        (&pull["head"], &pull["base"], &pull["draft"]),
        (&json!(branch), &json!("main"), &json!(false))
    );
    assert_eq!(pull["labels"], json!({"labels": ["refactor"]}));
    assert_says(&pull["body"], "APPROVE");
    assert_says(
        &pull["body"],
        &format!(
            "git revert --no-edit {}",
            hosted.remote(&["rev-parse", branch])
        ),
    );
    assert_eq!(
        hosted.remote(&["diff", "--name-only", "main", branch]),
        reply["proposed"][0]["files"][0]
    );
}

#[test]
fn a_dry_run_leaves_nothing_and_a_review_verdict_makes_a_draft() {
    let hosted = Hosted::new(copied(Net::Missing, "never", ""));
    let refs = hosted.remote(&["for-each-ref"]);
    assert_says(
        &hosted.expect("dry-run", &["loop", "--dry-run"])["proposed"][0]["diff"],
        "+def _compute_shipping",
    );
    assert_eq!(
        (hosted.remote(&["for-each-ref"]), hosted.forge.pulls().len()),
        (refs, 0)
    );
    hosted.expect("proposed", &["loop"]);
    assert_eq!(hosted.forge.pulls()[0]["draft"], true);
}

#[test]
fn it_keeps_to_the_allowlist_and_the_daily_budget() {
    let hosted = two_targets("[loop]\nallow = [\"shop/stock.py\"]\nmax_open = 5");
    hosted.expect("no-op", &["loop", "shop/documents.py"]);
    assert_eq!(
        hosted.expect("proposed", &["loop"])["proposed"][0]["files"],
        json!(["shop/stock.py"])
    );
    assert_eq!(hosted.forge.pulls().len(), 1);

    let hosted = two_targets("[loop]\nmax_open = 5\ndaily_budget = 0");
    hosted.expect("over-budget", &["loop"]);
    hosted.land(
        "recut.toml",
        &hosted
            .project
            .read("recut.toml")
            .replace("budget = 0", "budget = 1"),
    );
    assert_eq!(
        hosted.expect("proposed", &["loop"])["proposed"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_change_that_is_no_refactoring_of_its_own_files_is_never_pushed() {
    let careless = [
        (
            "TIER_EXCEEDED",
            "mkdir mail; touch mail/__init__.py; mv shop/documents.py mail/",
        ),
        (
            "LINT_ONLY",
            "sed -i 's/shipping = 0/shipping  =  0/' shop/documents.py",
        ),
        (
            "UNDOCUMENTED_BEHAVIOR",
            "sed -i 's/> 2000/>= 2000/' shop/documents.py",
        ),
        ("OUT_OF_SCOPE", "echo more >>README"),
    ];
    for (code, script) in careless {
        let settings = format!(
            "[loop]\nallow = [\"shop\", \"mail\"]\nmax_failures = 1\n{}max_attempts = 1",
            agent(script)
        );
        let hosted = Hosted::new(copied(Net::Strong, "never", &settings));
        hosted.expect_rejection("loop", code);
        assert!(hosted.branches().is_empty() && hosted.forge.pulls().is_empty());
        assert!(
            !fs::read_to_string(hosted.project.beside("home/agent.env"))
                .unwrap()
                .contains(TOKEN)
        );
    }
}

#[test]
fn it_stops_after_repeated_failures_until_it_is_resumed() {
    let hosted = Hosted::new(copied(
        Net::Strong,
        "never",
        "[loop]\nsetup = \"echo no lockfile; false\"\nmax_failures = 2",
    ));
    for _ in 0..2 {
        assert_says(
            &run(&mut hosted.command(&["loop"]), "").json()["reason"],
            "no lockfile",
        );
    }
    hosted.land(
        "recut.toml",
        &hosted.project.read("recut.toml").replace("; false", ""),
    );
    hosted.expect("stopped", &["loop"]);
    hosted.expect("proposed", &["loop", "--resume"]);
}

#[test]
fn with_no_forge_or_remote_it_leaves_the_branch_and_the_body() {
    let project = copied(Net::Strong, "never", "");
    let proposed = &project.recut(&["loop", "--json"]).json()["proposed"][0];
    let body = fs::read_to_string(proposed["bodyFile"].as_str().unwrap()).unwrap();
    assert!(body.contains("## Rollback") && project.is_clean());
    assert_eq!(
        project.recut(&["loop", "--json"]).json()["outcome"],
        "waiting"
    );
    let base = project.git(&["rev-parse", "HEAD"]);
    project.git(&["merge", "-q", proposed["branch"].as_str().unwrap()]);
    let reply = project.recut(&["loop", "--json"]).json();
    assert_eq!(
        (&reply["outcome"], &reply["cursor"]),
        (&json!("no-op"), &json!(base.trim()))
    );
}

#[test]
fn a_lost_reply_from_the_forge_leaves_one_pull_request() {
    for path_end in ["/pulls", "/labels"] {
        let hosted = two_targets("[loop]\nlabels = [\"refactor\"]");
        hosted.forge.lose_reply_to(path_end);
        assert_eq!(
            run(&mut hosted.command(&["loop"]), "").outcome(),
            "1 BLOCKED"
        );
        hosted.expect("proposed", &["loop"]);
        let pulls = hosted.forge.pulls();
        assert!(pulls.len() == 1 && pulls[0]["labels"].is_object());
    }
}

/// A `git` that kills recut after the chosen one of the commands that change something.
const KILLER: &str = r#"#!/bin/sh
PATH=$REAL_PATH git "$@"; status=$?
case " $* " in *" fetch "* | *" worktree add "* | *" commit-tree "* | *" push "*)
  echo >>"$HOME/steps"
  [ "$(wc -l <"$HOME/steps")" -ne "$KILL_AT" ] || kill -9 $PPID
esac
exit $status
"#;

#[test]
fn killed_at_any_step_and_run_again_it_leaves_one_pull_request() {
    for step in 1.. {
        let hosted = two_targets("");
        let (tools, path) = (
            hosted.project.beside("tools"),
            std::env::var("PATH").unwrap(),
        );
        fs::create_dir(&tools).unwrap();
        fs::write(tools.join("git"), KILLER).unwrap();
        recut_toolchain::set_executable(&tools.join("git"), true).unwrap();
        let mut doomed = hosted.command(&["loop"]);
        doomed.env("PATH", format!("{}:{path}", tools.display()));
        let ended = doomed
            .env("REAL_PATH", path)
            .env("KILL_AT", step.to_string())
            .output()
            .unwrap();
        if ended.status.success() {
            assert!(step > 7, "it has only {} steps", step - 1);
            break;
        }
        assert_eq!(ended.status.code(), None, "{ended:?}");
        assert_eq!(
            run(&mut hosted.command(&["loop"]), "").code,
            0,
            "after step {step}"
        );
        assert_eq!(
            (hosted.forge.pulls().len(), hosted.branches().len()),
            (1, 1),
            "after step {step}"
        );
        assert_eq!(hosted.project.git(&["worktree", "list"]).lines().count(), 1);
    }
}
