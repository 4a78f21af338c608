//! What recovery does after the user has worked on a torn tree.

use std::fs;

use serde_json::json;

use crate::project::Project;
use crate::stale_tokens::{APP, LIB, library};

/// A rename that died after `app.py` and before `lib.py`, and its id.
fn torn() -> (Project, String) {
    let project = library();
    let applied = project.recut(&["rename", "total", "subtotal", "--apply", "--json"]);
    let id = applied.json()["transactionId"].as_str().unwrap().to_owned();
    project.write("lib.py", LIB);
    fs::remove_file(project.root().join(".git/recut/history.json")).unwrap();
    let journal = json!({"version": 1, "id": "4444444444", "record": id, "summary": "rename",
        "target": "after", "files": [0, 1], "newFolders": []});
    project.write(".git/recut/journal.json", &journal.to_string());
    (project, id)
}

fn renamed(project: &Project) -> [bool; 2] {
    ["app.py", "lib.py"].map(|path| project.read(path).contains("subtotal"))
}

fn warning(project: &Project) -> String {
    project.recut(&["symbols", "lib.py", "--json"]).json()["warnings"][0].to_string()
}

#[test]
fn other_work_does_not_keep_a_torn_write_from_being_taken_back() {
    let (project, _) = torn();
    project.write("notes.py", "LIMIT = 1\n");
    project.git(&["add", "notes.py"]);
    project.git(&["commit", "-qm", "Notes"]);
    assert!(warning(&project).contains("1 file was put back"));
    assert_eq!(renamed(&project), [false, false]);
}

#[test]
fn a_torn_write_that_was_built_on_is_finished() {
    let user = APP.replace("total", "subtotal") + "print(1)\n";
    for path in ["new.py", "app.py"] {
        let (project, _) = torn();
        project.write(path, &user);
        assert!(warning(&project).contains("built on"), "{path}");
        assert_eq!(
            (renamed(&project), project.read(path)),
            ([true, true], user.clone())
        );
    }
}

#[test]
fn a_torn_write_that_was_committed_is_reported_once_and_can_go_either_way() {
    for (verb, outcome) in [("undo", false), ("redo", true)] {
        let (project, id) = torn();
        project.git(&["commit", "-qam", "What is there"]);
        assert!(warning(&project).contains("left as it is"));
        assert_eq!(warning(&project), "null");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(project.recut(&[verb, &id]).code, 0);
        assert_eq!(renamed(&project), [outcome; 2]);
    }
}

#[test]
fn a_torn_write_is_left_where_newer_code_uses_both_names() {
    let (project, _) = torn();
    project.write("one.py", APP);
    project.write("two.py", &project.read("app.py"));
    assert!(warning(&project).contains("recut redo"));
    assert_eq!(renamed(&project), [true, false]);
}

#[test]
fn an_undo_that_meets_a_torn_write_goes_no_further() {
    let (project, _) = torn();
    let journal = project.root().join(".git/recut/journal.json");
    let (text, records) = (
        fs::read(&journal).unwrap(),
        project.root().join(".git/recut/records"),
    );
    fs::remove_file(&journal).unwrap();
    fs::rename(&records, project.beside("records")).unwrap();
    project.write("other.py", "def foo():\n    return 1\n");
    assert_eq!(project.recut(&["rename", "foo", "bar", "--apply"]).code, 0);
    project.paste(&project.root(), "mv ../records/* .git/recut/records");
    fs::write(&journal, text).unwrap();
    assert_eq!(project.recut(&["undo", "--json"]).outcome(), "1 NO_CHANGE");
    assert_eq!(renamed(&project), [false, false]);
    assert!(project.read("other.py").contains("bar"));
}
