//! The map and the check.

use serde_json::{Value, json};

use crate::client::Client;
use crate::project::Project;

const RULES: &str = "Keep controllers thin.\n```yaml\nlayers:\n  controllers: app/controllers\n  \
    repositories: app/repositories\nrules:\n  - id: inject-repositories\n    \
    action: may_not_construct\n    from: controllers\n    to: repositories\n```\n";
const TERMS: &str =
    "```yaml\nubiquitous_language:\n  - term: Settlement\n    aliases: [transaction]\n```\n";
const CONTROLLER: &str = "from app.repositories.payments import PaymentRepository\n\n\
    def settle(request):\n    transaction_data = request.json\n    \
    return PaymentRepository().save(transaction_data)\n";
const REPOSITORY: &str = "class PaymentRepository:\n    def save(self, row):\n        return row\n";

fn payments() -> Project {
    Project::new([
        (".asdd/steering/architecture-rules.md", RULES),
        (".asdd/steering/domain-model.md", TERMS),
        ("app/controllers/pay now.py", CONTROLLER),
        ("app/repositories/payments.py", REPOSITORY),
    ])
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].clone())
        .collect()
}

#[test]
fn both_kinds_of_violation_are_found_and_the_rename_offered_fixes_one() {
    let project = payments();
    let run = project.recut(&["check", "--json"]);
    let reply = run.json();
    assert_eq!((run.code, &reply["state"]), (1, &json!("BLOCKED")));
    assert_eq!(
        column(&reply["findings"], "code"),
        json!(["LANGUAGE_VIOLATION", "LAYER_VIOLATION"])
    );
    assert_eq!(column(&reply["findings"], "line"), json!([4, 5]));
    let mut client = Client::with_profile(&project, "read");
    assert_eq!(client.call("verify_architecture", json!({})), reply);
    assert!(
        client
            .text("verify_architecture", json!({}))
            .contains("Keep controllers thin.")
    );
    let preview =
        Client::writing(&project).call("rename_symbol", reply["findings"][0]["rename"].clone());
    assert_eq!(preview["completeness"], "COMPLETE");

    let text = project.recut(&["check"]).out;
    let offered = text
        .lines()
        .find_map(|line| line.strip_prefix("  Fix: "))
        .unwrap();
    assert_eq!(
        project
            .paste(&project.root(), &format!("{offered} --apply"))
            .code,
        0
    );
    let renamed = CONTROLLER.replace("transaction_data", "settlement_data");
    assert_eq!(project.read("app/controllers/pay now.py"), renamed);
    let later = client.call("verify_architecture", json!({}));
    assert_eq!(
        column(&later["findings"], "code"),
        json!(["LAYER_VIOLATION"])
    );
}

#[test]
fn the_baseline_is_written_and_undone_like_any_change() {
    let project = payments();
    let offer = project.recut(&["check"]).offer().to_owned();
    assert_eq!(project.recut(&["baseline"]).code, 0);
    assert_eq!(project.recut(&["check"]).code, 1);
    assert_eq!(project.paste(&project.root(), &offer).code, 0);
    assert_eq!(project.recut(&["check"]).code, 0);
    project.write("app/controllers/pay now.py", "x = 1\n");
    assert_eq!(project.recut(&["check", "--json"]).json()["fixed"], 2);
    assert_eq!(project.recut(&["baseline", "--apply"]).code, 0);
    assert_eq!(project.recut(&["check", "--json"]).json()["fixed"], 0);
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert!(
        project
            .read("recut-baseline.json")
            .contains("transaction_data")
    );
}

#[test]
fn sarif_holds_every_finding() {
    let run = payments().recut(&["check", "--format", "sarif", "--limit", "1"]);
    let (log, rules) = (
        run.json(),
        json!(["vocabulary.Settlement", "inject-repositories"]),
    );
    assert_eq!((run.code, &log["version"]), (1, &json!("2.1.0")));
    assert_eq!(column(&log["runs"][0]["results"], "ruleId"), rules);
    let place = &log["runs"][0]["results"][1]["locations"][0]["physicalLocation"];
    assert_eq!(
        place["artifactLocation"]["uri"],
        "app/controllers/pay%20now.py"
    );
    assert_eq!(place["region"]["startLine"], 5);
}

#[test]
fn a_rule_file_counts_though_git_ignores_it() {
    let project = payments();
    project.write(".gitignore", "recut.toml\n");
    project.write("recut.toml", "version = 1\n[architecture]\nlayer = 1\n");
    let run = project.recut(&["check"]);
    assert_eq!(run.code, 2);
    assert!(
        run.err.contains("recut.toml:3: unknown field `layer`"),
        "{}",
        run.err
    );
}

#[test]
fn the_map_gathers_files_into_packages_and_says_what_it_left_out() {
    let project = payments();
    let mut client = Client::with_profile(&project, "read");
    let map = client.call("module_map", json!({}));
    assert_eq!(map, project.recut(&["map", "--json"]).json());
    assert_eq!(
        column(&map["packages"], "path"),
        json!(["app/controllers", "app/repositories"])
    );
    assert_eq!(
        column(&map["dependencies"], "to"),
        json!(["app/repositories"])
    );
    assert_eq!(
        client.call("module_map", json!({"limit": 1}))["leftOut"],
        json!({"packages": 1})
    );
    assert_eq!(
        column(
            &client.call("module_map", json!({"depth": 1}))["packages"],
            "files"
        ),
        json!([2])
    );
    let inside = client.text("module_map", json!({"path": "app/repositories/"}));
    assert!(
        inside.contains("payments.py  3 lines\n  used by app/controllers 1"),
        "{inside}"
    );
    assert!(
        client
            .text("module_map", json!({"mermaid": true}))
            .ends_with("n0 -->|1| n1")
    );
    assert_eq!(
        project.recut(&["map", "ap", "--json"]).outcome(),
        "1 NOT_FOUND"
    );
}

#[test]
fn a_dot_is_the_current_folder() {
    let project = payments();
    let mut command = project.command(&["map", ".", "--json"]);
    let run = crate::project::run(command.current_dir(project.root().join("app")), "");
    assert_eq!(run.json()["path"], "app");
}

#[test]
fn a_path_leads_one_way() {
    let project = payments();
    let there = project
        .recut(&["path", "app", "PaymentRepository", "--json"])
        .json();
    assert_eq!(
        column(&there["steps"], "from"),
        json!(["app/controllers/pay now.py"])
    );
    let back = json!({"from": "app/repositories", "to": "app/controllers"});
    assert_eq!(
        Client::with_profile(&project, "read").call("shortest_path", back)["found"],
        false
    );
}

#[test]
fn names_stay_text_in_the_page_and_the_chart() {
    let path = "<!--</script><b>\"DATA\"]\u{202e}/a.py";
    let project = Project::new([(path, "import b\n"), ("b.py", "")]);
    let page = project.recut(&["map", "--format", "html"]).out;
    let data = page
        .split("application/json\">")
        .nth(1)
        .unwrap()
        .split('<')
        .next()
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(data).unwrap()["files"][0][0],
        path
    );
    let chart = project.recut(&["map", "--format", "mermaid"]).out;
    assert!(
        chart.contains("n1[\"#60;#33;--#60;/script#62;#60;b#62;#34;DATA#34;#93;#8238;\"]"),
        "{chart}"
    );
}
