//! `recut detect` on real git repositories. Each detector's file tests its `all`, `range` and `staged`.

mod axis;
mod changelog;
mod ci_sweeper;
mod clones;
mod docs_updater;
pub mod github;
mod output;
mod tech_debt;

use serde_json::Value;

use crate::project::{Project, Run, run};

const NONE: [(&str, &str); 0] = [];

/// Nine lines of logic under a header.
fn totals(name: &str) -> String {
    format!(
        "def {name}(orders, rate):
    total = 0
    for order in orders:
        if order.cancelled:
            continue
        total += order.price * order.count
    if total > 100:
        total = discount(total, rate)
    log(\"total\", total)
    return total
"
    )
}

impl Project {
    fn git_at(&self, date: Option<&str>, arguments: &[&str]) -> String {
        let mut git = self.isolated("git");
        git.args(["-c", "user.name=T", "-c", "user.email=t@example.com"]);
        git.envs(date.map(|date| ("GIT_COMMITTER_DATE", date)));
        let done = run(git.args(arguments), "");
        assert_eq!(done.code, 0, "git {arguments:?}: {}", done.err);
        done.out.trim().to_owned()
    }

    fn run_git(&self, arguments: &[&str]) -> String {
        self.git_at(None, arguments)
    }

    /// Commits everything, and gives the commit's id.
    fn commit_all(&self, message: &str) -> String {
        self.run_git(&["add", "-A"]);
        self.run_git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.run_git(&["rev-parse", "HEAD"])
    }

    fn detect_with(&self, variables: &[(&str, &str)], arguments: &str) -> Run {
        let words: Vec<_> = ["detect"]
            .into_iter()
            .chain(arguments.split_whitespace())
            .collect();
        run(self.command(&words).envs(variables.iter().copied()), "")
    }

    /// The reply of a run that worked, checked for what every reply holds.
    #[track_caller]
    fn found_with(&self, variables: &[(&str, &str)], arguments: &str) -> Value {
        let done = self.detect_with(variables, &format!("{arguments} --json"));
        assert_eq!(done.outcome(), "0 ok", "{}", done.out);
        let reply = done.json();
        assert!(
            reply["scope"].is_string() && reply["since"].is_string(),
            "{reply}"
        );
        assert!(
            reply["skip"].is_boolean() && reply["warnings"].is_array(),
            "{reply}"
        );
        assert_eq!(reply["truncated"], reply["caps"] != serde_json::json!([]));
        reply
    }

    #[track_caller]
    fn found(&self, arguments: &str) -> Value {
        self.found_with(&[], arguments)
    }

    /// The message of a run that failed.
    #[track_caller]
    fn error(&self, variables: &[(&str, &str)], arguments: &str) -> String {
        let done = self.detect_with(variables, &format!("{arguments} --json"));
        assert_eq!(done.outcome(), "1 error", "{}", done.out);
        let reply = done.json();
        assert_eq!(reply["skip"], true);
        reply["message"].as_str().unwrap().to_owned()
    }
}

/// Some fields of each item of a list, joined by spaces.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let row = |item: &Value| {
        fields
            .iter()
            .map(|&it| text(&item[it]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

/// Each duplicate's locations, as `dedupe` takes them.
fn copies(reply: &Value) -> Vec<String> {
    let hints = reply["hints"].as_array().unwrap().iter();
    let range = |at: &Value| {
        format!(
            "{}:{}-{}",
            at["file"].as_str().unwrap(),
            at["start_line"],
            at["end_line"]
        )
    };
    let ranges = |hint: &Value| {
        hint["locations"]
            .as_array()
            .unwrap()
            .iter()
            .map(range)
            .collect::<Vec<_>>()
            .join(" ")
    };
    hints
        .filter(|it| it["kind"] == "duplication_block")
        .map(ranges)
        .collect()
}

#[track_caller]
fn assert_warns(reply: &Value, words: &str) {
    assert!(reply["warnings"].to_string().contains(words), "{reply}");
}

#[track_caller]
fn assert_no_op(reply: &Value, list: &str) {
    assert_warns(reply, "no-op");
    assert_eq!(
        (&reply["skip"], &reply[list]),
        (&true.into(), &serde_json::json!([]))
    );
}
