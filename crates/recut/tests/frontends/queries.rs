use serde_json::json;

use crate::client::Client;
use crate::project::{Project, shop};

fn git(project: &Project, arguments: &[&str]) {
    let mut git = project.isolated("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    assert!(git.args(arguments).status().unwrap().success());
}

fn committed_shop() -> Project {
    let project = shop();
    project.write("logo.png", "\0");
    git(&project, &["add", "."]);
    git(&project, &["commit", "-qm", "Start"]);
    project
}

#[test]
fn each_command_prints_what_its_tool_returns() {
    let project = committed_shop();
    let mut client = Client::with_profile(&project, "read");
    for (command, tool, field, value) in [
        ("symbols", "find_symbol", "query", "tot"),
        ("inspect", "inspect_symbol", "symbol", "total"),
        ("refs", "get_dependents", "symbol", "total"),
        ("context", "context_bundle", "symbol", "total"),
        ("impact", "change_impact", "symbol", "total"),
        ("can-delete", "delete_readiness", "symbol", "total"),
        ("dead-code", "find_dead_code", "path", "src"),
    ] {
        let reply = client.call(tool, json!({field: value}));
        assert_eq!(reply["status"], "OK");
        assert_eq!(project.recut(&[command, value, "--json"]).json(), reply);
        assert!(
            client
                .text(tool, json!({field: value}))
                .contains("cart.ts#")
        );
        let missing = client.call(tool, json!({field: "no/such.ts"}));
        assert_eq!(missing["status"], "NOT_FOUND", "{tool}");
    }
}

#[test]
fn a_running_server_sees_an_edit_made_outside_it() {
    let project = Project::new([("a.py", "# Spare.\ndef _spare():\n    pass\n")]);
    let mut client = Client::writing(&project);
    let mut ask = || client.call("delete_readiness", json!({"symbol": "_spare"}));
    let unused = ask();
    assert_eq!(
        (&unused["safe"], &unused["confidence"]),
        (&json!(true), &json!("high"))
    );
    assert_eq!(
        unused["deletion"],
        json!({"file": "a.py", "startLine": 1, "endLine": 3})
    );
    project.write("b.py", "import a\neval('a._spare')\n");
    assert_eq!(ask()["safe"], "UNPROVEN");
    assert_eq!(ask()["unknownDynamicUsages"][0]["line"], 2);
    project.write("b.py", "import a\na._spare()\n");
    assert_eq!(ask()["safe"], false);
    assert_eq!(ask()["knownReferences"][0]["file"], "b.py");
}

#[test]
fn long_lists_say_how_many_rows_were_left_out() {
    let source = format!("def used(): ...\n{}", "used()\n".repeat(250));
    let project = Project::new([("a.py", source)]);
    let mut client = Client::writing(&project);
    let text = client.text("get_dependents", json!({"symbol": "used"}));
    assert!(
        text.contains("and 230 more") && text.lines().count() < 30,
        "{text}"
    );
    let reply = client.call("get_dependents", json!({"symbol": "used"}));
    assert_eq!(reply["leftOut"], json!({"references": 50}));
    let all = client.call("get_dependents", json!({"symbol": "used", "limit": 250}));
    assert!(all["leftOut"].is_null() && all["references"][249].is_object());
}

#[test]
fn impact_reads_the_diff_from_git() {
    let project = committed_shop();
    let logo = std::fs::File::open(project.root().join("logo.png")).unwrap();
    logo.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(
        project
            .recut(&["impact"])
            .out
            .contains("Nothing has changed")
    );
    let cart = "src/pricing/cart.ts";
    project.write(cart, &project.read(cart).replace("a + b", "a - b"));
    project.write("new file.ts", "export const fresh = 1;\n");
    let impact = project.recut(&["impact", "--json"]).json();
    assert_eq!(impact["changed"][0]["change"], "added");
    assert_eq!(impact["changed"][1]["name"], "total");
    assert_eq!(impact["symbols"].as_array().unwrap().len(), 4);

    git(&project, &["add", "."]);
    git(&project, &["commit", "-qm", "Change"]);
    assert_eq!(
        project
            .recut(&["impact", "--base", "HEAD~", "--json"])
            .json(),
        impact
    );
    for base in ["--base=nowhere", "--base=--all"] {
        assert_eq!(
            project.recut(&["impact", base, "--json"]).outcome(),
            "1 NOT_FOUND"
        );
    }
}

#[test]
fn impact_runs_nothing_that_the_repository_configures() {
    let project = committed_shop();
    let mark = project.beside("ran");
    let command = format!("touch '{}'; cat", mark.display());
    for setting in [
        "filter.mark.clean",
        "diff.mark.textconv",
        "diff.mark.command",
        "core.fsmonitor",
    ] {
        git(&project, &["config", setting, &command]);
    }
    git(&project, &["config", "filter.mark.required", "true"]);
    project.write(".gitattributes", "*.ts filter=mark diff=mark\n");
    project.write("src/report.ts", "export const revenue = 0;\n");
    let impact = project.recut(&["impact", "--json"]).json();
    assert_eq!(impact["changed"][0]["name"], "revenue", "{impact}");
    assert!(!mark.exists());
    git(
        &project,
        &["-c", "core.fsmonitor=false", "add", "src/report.ts"],
    );
    assert!(mark.exists(), "git itself does run the filter");
}
