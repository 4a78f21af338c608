use serde_json::{Value, json};

use super::{Hosted, agent};
use crate::improve::{Net, assert_says, project};
use crate::project::run;

const REVIEWERS: &str = "[heal]\nreviewers = [\"lead\", \"@acme/backend\"]\n";
const RULE: &str =
    "[[architecture.vocabulary]]\nterm = \"Settlement\"\naliases = [\"transaction\"]\n";
const BREACH: &str = "def book(row):\n    transaction = row.strip()\n    return [transaction]\n";

fn breached(forbidden: &str, settings: &str, files: &[(&str, &str)]) -> Hosted {
    let settings = format!("{REVIEWERS}{RULE}{settings}");
    Hosted::new(project(Net::Strong, forbidden, &settings, files))
}

#[track_caller]
fn assert_rejected(hosted: &Hosted, code: &str) {
    hosted.expect_rejection("heal", code);
    assert!(hosted.branches().is_empty());
}

#[test]
fn a_rule_becomes_labelled_pull_requests_once_it_is_on_the_base_branch() {
    let files = [("shop/books.py", BREACH), ("shop/ledger.py", BREACH)];
    let hosted = Hosted::new(project(Net::Strong, "never", REVIEWERS, &files));
    let settings = hosted.project.read("recut.toml") + RULE;
    hosted.project.write("recut.toml", &settings);
    hosted.expect("no-op", &["heal"]);
    hosted.land("recut.toml", &settings);
    hosted.expect("proposed", &["heal"]);
    hosted.expect("no-op", &["heal"]);
    let pulls = hosted.forge.pulls();
    assert_eq!(pulls.len(), 2);
    for pull in pulls {
        assert_eq!(pull["labels"], json!({"labels": ["self-healing"]}));
        assert_eq!(
            pull["requested_reviewers"],
            json!({"reviewers": ["lead"], "team_reviewers": ["backend"]})
        );
        assert_says(&pull["body"], "git revert");
        assert!(
            hosted
                .remote(&["show", pull["head"].as_str().unwrap()])
                .contains("+    settlement = ")
        );
    }
}

#[test]
fn it_does_not_start_without_two_reviewers() {
    let settings = format!("[heal]\nreviewers = [\"lead\", \"@Lead\"]\n{RULE}");
    let hosted = Hosted::new(project(
        Net::Strong,
        "never",
        &settings,
        &[("shop/books.py", BREACH)],
    ));
    assert_says(
        &run(&mut hosted.command(&["heal"]), "").json()["reason"],
        "two reviewers",
    );
}

#[test]
fn three_files_may_change_and_four_may_not() {
    let user = "from shop.books import _transaction\n\n\ndef use():\n    return _transaction()\n";
    let files = [
        ("shop/books.py", "def _transaction():\n    return 1\n"),
        ("shop/a.py", user),
        ("shop/b.py", user),
        ("shop/c.py", user),
    ];
    let passed_over = breached("never", "", &files).expect("no-op", &["heal"]);
    assert_says(&passed_over["watch"][0]["reason"], "it changes 4 files");
    let by_agent = agent("sed -i s/_transaction/_settlement/ shop/*.py") + "max_attempts = 1\n";
    assert_rejected(&breached("never", &by_agent, &files), "TOO_MANY_FILES");
    breached("never", "", &files[..3]).expect("proposed", &["heal"]);
}

#[test]
fn sensitive_code_waits_for_a_recorded_approval() {
    let hosted = breached("never", "", &[("shop/payments.py", BREACH)]);
    assert_says(
        &hosted.expect("no-op", &["heal"])["held"][0]["reason"],
        "is payment code",
    );
    let approval = "[[heal.approvals]]\npath = \"shop/payments.py\"\nby = \"lead\"\n";
    hosted.land(
        "recut.toml",
        &(hosted.project.read("recut.toml") + approval),
    );
    hosted.expect("proposed", &["heal"]);
    assert_says(
        &hosted.forge.pulls()[0]["body"],
        "`shop/payments.py`: approved by `lead`",
    );
}

#[test]
fn a_violation_is_not_mended_by_deleting_it() {
    let source = format!("{}\n\nprint(1)\n", BREACH.replace("book", "_book"));
    let settings = agent("echo 'print(1)' >shop/books.py") + "max_attempts = 1\n";
    assert_rejected(
        &breached("never", &settings, &[("shop/books.py", &source)]),
        "CODE_DELETED",
    );
}

#[test]
fn every_gate_must_be_green() {
    let files = [("shop/books.py", BREACH)];
    assert_rejected(&breached("settlement", "", &files), "GATE_FAILED");
    let old_failure =
        "[gates.commands.old]\nrun = \"sh check; echo 'not ok 2 b'; false\"\nexhaustive = true\n";
    let reply: Value = breached("never", old_failure, &files).expect("no-op", &["heal"]);
    assert_says(&reply["held"][0]["reason"], "not every gate is green");
}
