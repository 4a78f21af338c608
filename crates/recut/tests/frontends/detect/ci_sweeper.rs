//! Every run here names a loopback server as its API.

use serde_json::{Value, json};

use super::github::{Answer, Server, TOKEN, job, workflow_run};
use super::{NONE, assert_no_op, assert_warns, rows};
use crate::project::Project;

const RUNS: &str = "/repos/acme/shop/actions/runs";

fn variables(server: &Server) -> [(&str, &str); 4] {
    [
        ("GITHUB_API_URL", &server.url),
        ("GITHUB_REPOSITORY", "acme/shop"),
        ("CI_SWEEPER_HEAD_BRANCH", "fix/a&b"),
        ("GH_TOKEN", TOKEN),
    ]
}

fn log(fault: &str) -> String {
    let lines = [
        "Warning: an earlier step timed out, retrying",
        "##[group]Run npm test -- --timeout 5",
        "  API_KEY: required",
        "##[endgroup]",
        "test_timed_out_request PASSED",
        fault,
        "##[error]Process completed with exit code 1.",
        "Post job cleanup.",
    ];
    lines
        .map(|it| format!("2024-01-31T10:00:00.1850472Z {it}\r\n"))
        .concat()
}

/// Serves `runs` two to a page. Run N has the passed job 0 and the failed job N, whose log is `logs`'s.
fn actions(runs: Vec<Value>, logs: &Server) -> Server {
    let logs = logs.url.clone();
    Server::start(move |own, target| {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        match path.split('/').skip(5).collect::<Vec<_>>()[..] {
            ["runs"] => {
                let page = query
                    .strip_prefix("page=")
                    .map_or(0, |it| it.parse().unwrap());
                let answer = Answer::list("workflow_runs", runs.chunks(2).nth(page).unwrap_or(&[]));
                let links = format!(
                    "<{own}{RUNS}>; rel=\"first\", <{own}{RUNS}?page={}>; rel=\"next\"",
                    page + 1
                );
                if runs.len() > 2 * page + 2 {
                    answer.with("link", links)
                } else {
                    answer
                }
            }
            ["runs", id] => match runs
                .iter()
                .find(|it| it["id"] == id.parse::<u64>().unwrap())
            {
                Some(run) => Answer::new(200, run),
                None => Answer::error(404, "Not Found"),
            },
            ["runs", id, "jobs"] => Answer::list(
                "jobs",
                &[job(0, "success"), job(id.parse().unwrap(), "failure")],
            ),
            ["jobs", id, "logs"] => Answer::new(302, "").with("location", format!("{logs}/{id}")),
            _ => Answer::error(404, "Not Found"),
        }
    })
}

fn log_store() -> Server {
    Server::start(|_, target| match target {
        "/1" => Answer::new(200, log("npm error: 503 Service Unavailable")),
        "/2" => Answer::new(200, log("Error: secret NPM_TOKEN is not set")),
        "/9" => Answer::error(410, "Gone"),
        _ => Answer::new(
            200,
            log(&format!(
                "\x1b[31mexpected 2, got 3\x1b[0m {TOKEN} password=hunter2hunter2"
            )),
        ),
    })
}

#[test]
fn all_pages_through_the_branch_and_classifies_each_failure() {
    let runs = [
        (6, "d", "cancelled"),
        (5, "c", "failure"),
        (4, "b", "success"),
        (3, "b", "failure"),
        (2, "a", "failure"),
        (1, "a", "failure"),
    ];
    let logs = log_store();
    let server = actions(
        runs.map(|(id, sha, end)| workflow_run(id, sha, end)).into(),
        &logs,
    );
    let project = Project::new(NONE);
    let reply = project.found_with(&variables(&server), "ci-sweeper");
    assert_eq!(
        rows(
            &reply["failures"],
            &[
                "workflow_name",
                "workflow_run_id",
                "job_name",
                "failure_type",
                "passed_since"
            ]
        ),
        [
            "CI 5 job5 regression false",
            "CI 3 job3 flake true",
            "CI 2 job2 env true",
            "CI 1 job1 infra true"
        ]
    );
    assert_eq!(
        reply["failures"][0]["log_excerpt"],
        "test_timed_out_request PASSED\nexpected 2, got 3 [REDACTED] password=[REDACTED]\n\
         ##[error]Process completed with exit code 1."
    );
    assert_eq!(
        rows(&reply["ignored"], &["workflow_run_id", "reason"]),
        ["6 its conclusion is cancelled"]
    );
    assert!(
        server.seen()[0]
            .line
            .starts_with(&format!("GET {RUNS}?branch=fix%2Fa%26b&"))
    );
    assert!(server.seen().iter().all(|it| it.has_token));
    assert_eq!(
        logs.seen()
            .iter()
            .map(|it| it.has_token)
            .collect::<Vec<_>>(),
        [false; 4]
    );

    let capped = project.found_with(&variables(&server), "ci-sweeper --limit 3");
    assert_eq!(rows(&capped["failures"], &["workflow_run_id"]), ["5"]);
    assert_warns(&capped, "SCAN_BRANCH_RUN_LIMIT");
    let page = project.detect_with(&variables(&server), "ci-sweeper").out;
    assert!(
        page.contains("regression CI / job5 at c") && !page.contains(TOKEN),
        "{page}"
    );
}

#[test]
fn range_keeps_the_runs_of_its_commits_and_a_named_run_is_primary() {
    let project = Project::new(NONE);
    let (old, new) = (project.commit_all("old"), project.commit_all("new"));
    let runs = vec![
        workflow_run(9, &new, "failure"),
        workflow_run(8, &new, "success"),
        workflow_run(1, &old, "failure"),
    ];
    let server = actions(runs, &log_store());
    let range = format!("ci-sweeper --scope range --since {old}");
    let reply = project.found_with(&variables(&server), &range);
    assert_eq!(
        rows(&reply["failures"], &["head_sha", "log_excerpt"]),
        [format!("{new} No log was read. The step `Test` failed.")]
    );
    assert_warns(&reply, "the log of job 9 wasn't read");
    assert_eq!(rows(&reply["ignored"], &["workflow_run_id"]), ["1"]);

    let url = "https://git.example.com/acme/shop/actions/runs";
    let reply = project.found_with(
        &variables(&server),
        &format!("{range} --run-url {url}/1/job/1?pr=2"),
    );
    assert_eq!(rows(&reply["failures"], &["run_url"]), [format!("{url}/1")]);
    let by_id = [
        &variables(&server)[..],
        &[("CI_SWEEPER_WORKFLOW_RUN_ID", "1")],
    ]
    .concat();
    assert_eq!(
        project.found_with(&by_id, "ci-sweeper")["failures"],
        reply["failures"]
    );
    let message = project.error(
        &variables(&server),
        &format!("ci-sweeper --run-url {url}/77"),
    );
    assert!(
        message.contains("run 77") && message.contains("404"),
        "{message}"
    );
}

#[test]
fn staged_is_a_no_op_and_no_token_is_an_error_before_any_request() {
    let (project, server) = (Project::new(NONE), actions(Vec::new(), &log_store()));
    assert_no_op(
        &project.found_with(&variables(&server), "ci-sweeper --scope staged"),
        "failures",
    );
    assert!(
        project
            .error(&variables(&server)[..3], "ci-sweeper")
            .contains("no GitHub token")
    );
    assert!(
        project
            .error(&variables(&server), "ci-sweeper --run-url 5")
            .contains("actions/runs/ID")
    );
    assert!(server.seen().is_empty());
    assert_warns(
        &project.found_with(&variables(&server), "ci-sweeper"),
        "has no runs",
    );
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_is_reported() {
    let mut count = 0;
    let server = Server::start(move |_, _| {
        count += 1;
        let limited = Answer::error(403, "API rate limit exceeded");
        match count {
            1 => limited.with("retry-after", 0),
            2 => Answer::list(
                "workflow_runs",
                &[
                    workflow_run(2, "b", "failure"),
                    workflow_run(1, "a", "failure"),
                ],
            ),
            _ => limited
                .with("x-ratelimit-remaining", 0)
                .with("x-ratelimit-reset", u32::MAX),
        }
    });
    let project = Project::new(NONE);
    let reply = project.found_with(&variables(&server), "ci-sweeper");
    assert_eq!(rows(&reply["failures"], &["workflow_run_id"]), ["2", "1"]);
    assert_warns(&reply, "rate limit");
    assert_eq!(server.seen().len(), 3);
    assert!(
        project
            .error(&variables(&server), "ci-sweeper")
            .contains("rate limit")
    );
}

#[test]
fn a_bad_server_is_an_error_that_holds_no_token() {
    let other = Server::start(|_, _| Answer::list("workflow_runs", &[]));
    let elsewhere = format!("<{}/next>; rel=\"next\"", other.url);
    let mut answers = vec![
        Answer::new(200, "").with("not a header", ""),
        Answer::list("workflow_runs", &[workflow_run(1, "a", "success")]).with("link", elsewhere),
        Answer::new(200, json!({"workflow_runs": [{"id": "x"}]})),
        Answer::new(200, "<html>"),
        Answer::error(401, &format!("Bad credentials {TOKEN}")),
    ];
    let server = Server::start(move |_, _| answers.pop().unwrap());
    let project = Project::new(NONE);
    for words in [
        "401",
        "isn't JSON",
        "lacks",
        "another host",
        "can't be reached",
    ] {
        let message = project.error(&variables(&server), "ci-sweeper");
        assert!(
            message.contains(words) && !message.contains(TOKEN),
            "{message}"
        );
    }
    assert!(other.seen().is_empty());
}
