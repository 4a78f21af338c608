//! Undo and redo, among git commands, later work and other agents.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::Project;
use crate::stale_tokens::{APP, LIB, library};

fn apply(project: &Project, line: &str) -> String {
    let words: Vec<_> = line.split(' ').chain(["--apply", "--json"]).collect();
    let reply = project.recut(&words).json();
    let id = reply["transactionId"].as_str();
    id.unwrap_or_else(|| panic!("{reply}")).to_owned()
}

fn with_an_older_change() -> (Project, String) {
    let project = library();
    project.write("other.py", "def foo():\n    return 1\n");
    let id = apply(&project, "rename foo bar");
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "Older"]);
    (project, id)
}

#[test]
fn with_nothing_to_write_undo_and_redo_say_so_and_stay_where_they_are() {
    let (project, _) = with_an_older_change();
    apply(&project, "rename total subtotal");
    project.git(&["stash"]);
    for _ in 0..2 {
        assert_eq!(project.recut(&["undo", "--json"]).outcome(), "1 NO_CHANGE");
    }
    project.git(&["stash", "apply"]);
    assert_eq!(
        project.recut(&["undo", "--json"]).outcome(),
        "0 ROLLED_BACK"
    );
    project.git(&["stash", "apply"]);
    assert_eq!(project.recut(&["redo", "--json"]).outcome(), "1 NO_CHANGE");
    assert_eq!(
        project.recut(&["undo", "--json"]).outcome(),
        "0 ROLLED_BACK"
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_id_takes_one_change_out_of_order() {
    let (project, older) = with_an_older_change();
    apply(&project, "rename total subtotal");
    assert!(project.recut(&["log"]).out.contains(&older));
    assert_eq!(
        project.recut(&["undo", &older, "--json"]).json()["files"],
        json!(["other.py"])
    );
    assert!(
        project.read("other.py").contains("foo") && project.read("lib.py").contains("subtotal")
    );
    assert_eq!(
        project.recut(&["undo", &older, "--json"]).outcome(),
        "1 NO_CHANGE"
    );
    assert_eq!(
        project.recut(&["undo", "../x", "--json"]).outcome(),
        "1 NOT_FOUND"
    );
    assert_eq!(project.recut(&["redo", &older]).code, 0);
    assert!(project.read("other.py").contains("bar"));
}

#[test]
fn undo_and_redo_refuse_to_break_newer_code() {
    for line in [
        "rename total subtotal",
        "move lib.py sums.py",
        "move lib.py#total sums.py",
    ] {
        let project = library();
        apply(&project, line);
        project.write("new.py", &project.read("app.py"));
        let refused = project.recut(&["undo", "--json"]);
        assert_eq!(refused.outcome(), "1 STALE", "{line}");
        assert_eq!(refused.json()["places"][0]["file"], "new.py");
        let forced = project.recut(&["undo", "--force", "--json"]).json();
        assert!(
            forced["warnings"][0]
                .as_str()
                .unwrap()
                .starts_with("new.py:1")
        );
        assert_eq!(project.read("lib.py"), LIB);
        project.write("new.py", APP);
        assert_eq!(
            project.recut(&["redo", "--json"]).outcome(),
            "1 STALE",
            "{line}"
        );
    }
}

#[test]
fn undo_names_a_newer_call_of_a_changed_signature() {
    let project = library();
    apply(&project, "signature total --reorder 1,0");
    project.write("new.py", &project.read("app.py"));
    let undone = project.recut(&["undo", "--json"]).json();
    assert!(
        undone["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("new.py:1")
    );
}

#[test]
fn a_server_takes_back_only_its_own_changes_unless_given_an_id() {
    let (project, _) = with_an_older_change();
    let rename = |client: &mut Client, old: &str, new: &str| -> Value {
        let arguments = json!({"symbol": old, "new_name": new});
        let token = client.call("rename_symbol", arguments.clone())["confirmToken"].clone();
        client.call("rename_symbol", confirmed(&arguments, &token))["transactionId"].clone()
    };
    let (mut first, mut second) = (Client::writing(&project), Client::writing(&project));
    let own = rename(&mut first, "total", "subtotal");
    let other = rename(&mut second, "bar", "baz");
    assert_eq!(
        first.call("rollback_last_apply", json!({}))["transactionId"],
        own
    );
    assert_eq!(
        first.call("rollback_last_apply", json!({}))["status"],
        "NO_CHANGE"
    );
    assert_eq!(
        second.call("redo_last_rollback", json!({}))["status"],
        "NO_CHANGE"
    );
    assert!(project.read("other.py").contains("baz") && project.read("lib.py") == LIB);
    assert_eq!(
        first.call("redo_last_rollback", json!({}))["transactionId"],
        own
    );
    first.call("rollback_last_apply", json!({"transaction_id": other}));
    assert!(project.read("other.py").contains("bar"));
    assert_eq!(
        second.call("rollback_last_apply", json!({}))["status"],
        "NO_CHANGE"
    );
}
