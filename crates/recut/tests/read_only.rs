//! The build without the `write` feature. Run with `--no-default-features`.
#![cfg(not(feature = "write"))]

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

#[test]
fn it_previews_without_a_token_and_refuses_every_write() {
    let root = tempfile::tempdir().unwrap();
    let plan = json!({"schemaVersion": "recut.edit-plan.v1", "operation": "create",
        "files": [{"path": "new.py", "action": "create", "content": "x = 1\n"}]});
    fs::write(root.path().join("plan.json"), plan.to_string()).unwrap();
    let recut = |arguments: &[&str]| -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_recut"));
        command.arg("-C").arg(root.path()).arg("--json");
        serde_json::from_slice(&command.args(arguments).output().unwrap().stdout).unwrap()
    };

    let preview = recut(&["apply", "plan.json"]);
    assert_eq!(preview["status"], "PREVIEW_OK");
    assert!(preview["confirmToken"].is_null());
    for write in [
        &["apply", "plan.json", "--apply"][..],
        &["apply", "token"],
        &["rename", "a", "b", "--apply"],
        &["undo"],
        &["redo"],
    ] {
        let refused = recut(write);
        assert_eq!(refused["status"], "WRITE_GATE_CLOSED");
        assert!(
            refused["reason"]
                .as_str()
                .unwrap()
                .contains("`write` feature")
        );
    }
    assert!(!root.path().join("new.py").exists());
}
