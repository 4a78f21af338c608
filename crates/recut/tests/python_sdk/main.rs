//! `recut mcp` against a real client: the official Python SDK.

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    // `scripts/test` sets this. Under it a missing SDK is a failure.
    let full = std::env::var_os("RECUT_FULL_SUITE").is_some_and(|value| value == "1");
    let trial = Trial::test("previews_applies_and_rolls_back_a_rename", drive);
    let trials = vec![trial.with_ignored_flag(!full)];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn drive() -> Result<(), Failed> {
    let root = tempfile::tempdir()?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python_sdk/client.py");
    let mut client = Command::new("python3");
    client.args([script, env!("CARGO_BIN_EXE_recut")]);
    let output = client.arg(root.path()).output()?;
    if output.status.success() && output.stdout == b"auto: done\nlegacy: done\n" {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).into())
}
