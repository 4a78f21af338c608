use serde_json::Value;

use super::{assert_no_op, assert_warns, rows};
use crate::project::Project;

const PACKAGE: &str = r#"{
  "dependencies": {
    "floats": "^1.0.0",
    "drifts": "2.0.0",
    "holds": "3.0.0",
    "local": "workspace:*"
  }
}"#;
const LOCK: &str = r#"{"packages": {"node_modules/drifts": {"version": "2.0.1"},
    "node_modules/holds": {"version": "3.0.0"}}}"#;

fn indebted() -> Project {
    let project = Project::new([("docs/old.md", "Old.\n")]);
    project.run_git(&["add", "-A"]);
    project.git_at(Some("2001-01-01T00:00:00Z"), &["commit", "-qm", "old"]);
    for (path, text) in [
        (
            "a.py",
            "# TODO split\nx = '# FIXME: text'\n# The TODO list.\ny = 1  # odd, HACK: why\n",
        ),
        (
            "b.c",
            "/*\n * FIXME later\n */\nputs(\" // XXX\"); // XXX\n",
        ),
        (
            "README.md",
            "[a](docs/old.md#top) [b](https://example.com) `[c](no.md)`\n\n![d](gone%20x.png)\n",
        ),
        ("package.json", PACKAGE),
        ("package-lock.json", LOCK),
        (
            "go.mod",
            "module m\n\nrequire (\n\told.example/lib v1.0.0 // indirect\n)\n",
        ),
        (
            "requirements.txt",
            "-r base.txt\nsix==1.0\nattrs[x]>=2 ; python_version > '3'\n",
        ),
        (
            "Cargo.toml",
            "[dependencies]\na = \"1\"\nb = \"*\"\nc = { version = \"=1.0.0\" }\n",
        ),
        (
            "Cargo.lock",
            "[[package]]\nname = \"c\"\nversion = \"1.0.1\"\n",
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = [\n  \"click~=8.0\",\n]\n",
        ),
        ("vendor/v.py", "# TODO theirs\n"),
    ] {
        project.write(path, text);
    }
    project.commit_all("debt");
    project
}

fn signals(reply: &Value) -> Vec<String> {
    rows(&reply["signals"], &["path", "line", "kind"])
}

#[test]
fn all_runs_every_sensor() {
    let project = indebted();
    let retired = [("TECH_DEBT_EOL_MODULES", "old.example/lib, Six")];
    assert_eq!(
        signals(&project.found_with(&retired, "tech-debt")),
        [
            "Cargo.toml 3 version_range",
            "Cargo.toml 4 pin_drift",
            "README.md 3 broken_doc_ref",
            "a.py 1 todo_comment",
            "a.py 4 hack",
            "b.c 2 fixme",
            "b.c 4 xxx",
            "docs/old.md 1 stale_doc",
            "go.mod 4 eol_hint",
            "package.json 3 version_range",
            "package.json 4 pin_drift",
            "pyproject.toml 3 version_range",
            "requirements.txt 2 eol_hint",
            "requirements.txt 3 version_range",
        ]
    );
    let mut kinds = rows(&project.found("tech-debt --limit 8")["signals"], &["kind"]);
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds.len(), 8);
    assert_eq!(project.found("refactor")["skip"], true);
    project.write("package.json", "{");
    assert_warns(&project.found("tech-debt"), "package.json weren't read");
}

#[test]
fn churn_follows_renames_within_its_window() {
    let project = indebted();
    for n in 0..3 {
        project.write("hot.txt", &n.to_string());
        project.commit_all("edit");
    }
    project.run_git(&["mv", "hot.txt", "hotter.txt"]);
    project.write("docs/old.md", "Newer.\n");
    project.commit_all("rename");
    let hotspots = |variables| {
        rows(
            &project.found_with(variables, "tech-debt")["hotspots"],
            &["path", "metric", "value", "window"],
        )
    };
    assert!(hotspots(&[]).is_empty());
    assert_eq!(
        hotspots(&[("TECH_DEBT_CHURN_MIN", "2")]),
        ["hotter.txt churn 4 90.days"]
    );
    let wide = [
        ("TECH_DEBT_CHURN_MIN", "2"),
        ("TECH_DEBT_CHURN_WINDOW", "2000-01-01"),
    ];
    assert_eq!(hotspots(&wide)[1], "docs/old.md churn 2 2000-01-01");
    let top = [("TECH_DEBT_CHURN_MIN", "1"), ("TECH_DEBT_CHURN_TOP", "1")];
    assert_warns(
        &project.found_with(&top, "tech-debt"),
        "TECH_DEBT_CHURN_TOP",
    );
    assert!(
        project
            .error(&[("TECH_DEBT_CHURN_WINDOW", "lately")], "tech-debt")
            .contains("90.days")
    );
}

#[test]
fn range_narrows_the_sensors_to_the_changed_files() {
    let project = indebted();
    project.write("new.sh", "echo '# TODO no' # FIXME yes\n");
    project.commit_all("more");
    let reply = project.found("tech-debt --scope range --since HEAD~1");
    assert_eq!(signals(&reply), ["new.sh 1 fixme"]);
}

#[test]
fn staged_is_a_no_op() {
    let project = indebted();
    project.write("new.py", "# TODO staged\n");
    project.run_git(&["add", "-A"]);
    assert_no_op(&project.found("tech-debt --scope staged"), "signals");
}
