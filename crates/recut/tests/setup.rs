//! `doctor` and `servers install`, on a machine with no tools at all.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// The exit status and standard output, in a project with one Python file.
fn recut(arguments: &[&str]) -> (Option<i32>, String) {
    let [root, home] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::write(root.path().join("main.py"), "x = 1\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_recut"));
    command
        .env_clear()
        .env("RECUT_SERVER_TIMEOUT", "soon")
        .env("HOME", home.path())
        .env("PATH", home.path());
    let output = command
        .arg("-C")
        .arg(root.path())
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn doctor_warns_of_a_bad_setting() {
    let (status, text) = recut(&["doctor", "--json"]);
    assert_eq!(status, Some(0));
    let reply: Value = serde_json::from_str(&text).unwrap();
    assert!(
        reply["warnings"][0]
            .as_str()
            .unwrap()
            .contains("RECUT_SERVER_TIMEOUT")
    );
}

#[test]
fn install_names_the_package_managers_that_it_lacks() {
    let (status, reply) = recut(&["--json", "servers", "install", "typescript", "go"]);
    assert_eq!(status, Some(1));
    assert!(
        reply.contains("npm") && reply.contains("micromamba"),
        "{reply}"
    );
    assert_eq!(recut(&["servers", "install", "cobol"]).0, Some(2));
}
