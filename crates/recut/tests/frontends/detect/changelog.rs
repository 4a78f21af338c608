use serde_json::json;

use super::{NONE, assert_no_op, assert_warns, rows};
use crate::project::Project;

const FIELDS: [&str; 4] = ["type", "scope", "breaking", "subject"];

/// Two releases, of which the second holds a merged branch, and then two more commits.
fn released() -> (Project, [String; 3]) {
    let project = Project::new(NONE);
    project.run_git(&[
        "remote",
        "add",
        "origin",
        "https://me:secret@git.example.com/acme/shop.git",
    ]);
    let first = project.commit_all("feat(cart): add a cart");
    project.run_git(&["tag", "v1.0.0"]);
    project.run_git(&["checkout", "-qb", "side"]);
    let second = project.commit_all("fix!: round \"prices\"");
    project.run_git(&["checkout", "-q", "-"]);
    project.run_git(&["merge", "-q", "--no-ff", "-m", "build: merge", "side"]);
    project.run_git(&["tag", "-am", "Second", "v2.0.0"]);
    project.run_git(&["tag", "nightly"]);
    project.commit_all("Tidy up");
    let third = project.commit_all("perf: cache\n\nWhy.\n\nBREAKING CHANGE: needs memory");
    (project, [first, second, third])
}

#[test]
fn all_lists_conventional_commits_and_releases_up_to_the_cap() {
    let (project, [first, second, _]) = released();
    let reply = project.found("changelog");
    let all = [
        "perf  true cache",
        "fix  true round \"prices\"",
        "feat cart false add a cart",
    ];
    assert_eq!(rows(&reply["commits"], &FIELDS), all);
    assert_eq!(
        rows(&reply["releases"], &["version", "tag", "commit_shas"]),
        [
            format!("2.0.0 v2.0.0 {}", json!([second])),
            format!("1.0.0 v1.0.0 {}", json!([first]))
        ]
    );
    assert_eq!(
        reply["releases"][0]["tag_sha"],
        project.run_git(&["rev-parse", "v2.0.0^{}"])
    );
    assert_eq!(
        (&reply["changelog_exists"], &reply["truncated"]),
        (&json!(false), &json!(false))
    );

    let capped = project.found_with(&[("CHANGELOG_MAX_COMMITS", "3")], "changelog");
    assert_eq!(rows(&capped["commits"], &FIELDS), all[..2]);
    assert_warns(&capped, "CHANGELOG_MAX_COMMITS");
    assert_eq!(project.found("changelog --limit 4")["truncated"], false);

    project.write(
        "NEWS.md",
        "## [1.0.0](https://example.com/v1.0.0...v2.0.0) - 2024-01-31\n",
    );
    let variables = [
        ("CHANGELOG_FILE", "NEWS.md"),
        ("CHANGELOG_MERGE_COMMITS", "true"),
    ];
    let reply = project.found_with(&variables, "changelog");
    assert_eq!(
        rows(&reply["commits"], &["type"]),
        ["perf", "build", "fix", "feat"]
    );
    assert_eq!(rows(&reply["releases"], &["version"]), ["2.0.0"]);
}

#[test]
fn range_lists_the_commits_after_since() {
    let (project, [first, _, third]) = released();
    let reply = project.found("changelog --scope range --since v1.0.0");
    assert_eq!(rows(&reply["commits"], &["type"]), ["perf", "fix"]);
    assert_eq!(rows(&reply["releases"], &["tag"]), ["v2.0.0"]);
    assert_eq!(reply["commit_range"], "v1.0.0..HEAD");
    assert_eq!(
        reply["compare_url"],
        format!("https://git.example.com/acme/shop/compare/{first}...{third}")
    );
    assert_eq!(
        project.found("changelog --scope range --since HEAD")["skip"],
        true
    );
}

#[test]
fn staged_is_a_no_op_and_no_commits_is_no_error() {
    assert_no_op(&released().0.found("changelog --scope staged"), "commits");
    assert_warns(&Project::new(NONE).found("changelog"), "no commits");
}
