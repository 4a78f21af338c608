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
fn doctor_covers_the_languages_present_and_names_the_cure() {
    let (status, text) = recut(&["doctor"]);
    assert_eq!(status, Some(0));
    assert!(
        text.contains("recut servers install python") && !text.contains("gopls"),
        "{text}"
    );
    let reply: Value = serde_json::from_str(&recut(&["doctor", "--json"]).1).unwrap();
    assert_eq!(reply["tools"][0]["name"], "ty");
    assert_eq!(reply["tools"][0]["state"], "missing");
}

#[test]
fn install_names_the_package_managers_that_it_lacks() {
    for (languages, needed) in [
        (&[][..], &["pip"][..]),
        (&["typescript", "go"], &["npm", "micromamba"]),
    ] {
        let (status, reply) = recut(&[&["--json", "servers", "install"], languages].concat());
        assert_eq!(status, Some(1));
        assert!(needed.iter().all(|name| reply.contains(name)), "{reply}");
    }
    assert_eq!(recut(&["servers", "install", "cobol"]).0, Some(2));
}
