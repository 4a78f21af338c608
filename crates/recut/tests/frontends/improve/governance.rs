//! What a round does with low confidence, a regression or a broken rule.

use serde_json::json;

use super::{Net, assert_says, copied, project};

#[test]
fn governance_low_confidence_is_flagged_for_review() {
    let (_, report) = copied(Net::Missing, "never", "").improve(&["--apply"]);
    assert_eq!(report["outcome"], "applied", "{report}");
    assert_eq!(
        (&report["verdict"], &report["needsReview"]),
        (&json!("REVIEW"), &json!(true))
    );
    assert_eq!(report["escalations"][0]["to"], "tech-lead");
    assert_says(&report["escalations"][0]["reason"], "under 0.80");
}

#[test]
fn governance_a_regression_is_rolled_back_and_escalated() {
    let project = copied(Net::Strong, "def _", "");
    let (code, report) = project.improve(&["--apply"]);
    assert_eq!(
        (code, &report["outcome"]),
        (1, &json!("reverted")),
        "{report}"
    );
    assert_eq!(report["watch"][0]["codes"], json!(["GATE_FAILED"]));
    assert_eq!(report["escalations"][0]["to"], "implementation");
    assert!(project.is_clean());
}

const VOCABULARY: &str =
    "```yaml\nubiquitous_language:\n  - term: Settlement\n    aliases: [transaction]\n```\n";

const LAYERS: &str = "[[architecture.rules]]\nid = \"no-store\"\naction = \"forbid\"\n\
                      from = \"shop/view.py\"\nto = \"shop/store.py\"\n";

#[test]
fn governance_a_wave_goes_on_until_the_rules_hold_or_escalates() {
    let old = "def old(transaction):\n    return transaction\n";
    let files = [
        ("domain-model.md", VOCABULARY),
        ("shop/old.py", old),
        ("shop/store.py", "ROWS = []\n"),
    ];
    let project = project(Net::Weak, "never", LAYERS, &files);
    assert_eq!(
        project.improve(&["--wave", "--apply"]).1["outcome"],
        "no-op"
    );
    let body = "def show():\n    transaction_data = 1\n    transaction_fee = 2\n    return transaction_data + transaction_fee\n";
    project.write(
        "shop/view.py",
        &format!("from shop import store\n\n\n{body}"),
    );
    let (code, report) = project.improve(&["--wave", "--apply"]);
    assert_eq!(report["rounds"].as_array().unwrap().len(), 2, "{report}");
    assert!(
        project
            .read("shop/view.py")
            .contains("settlement_data + settlement_fee")
    );
    assert_eq!((code, &report["rulesHold"]), (1, &json!(false)));
    assert_eq!(report["escalations"][0]["to"], "tech-lead");
    assert_says(&report["escalations"][0]["reason"], "no-store");
    assert_eq!(project.read("shop/old.py"), old);

    project.write("shop/view.py", body);
    let (code, report) = project.improve(&["--wave", "--apply"]);
    assert_eq!((code, &report["rulesHold"]), (0, &json!(true)));
    assert_eq!(project.improve(&["--rules=no-store"]).1["outcome"], "no-op");
    assert_eq!(
        project.improve(&["--rules", "--apply"]).1["files"],
        json!(["shop/old.py"])
    );
}
