//! Refactors generated programs at random, runs both versions, and compares what they print.

mod program;

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use program::{Chance, HELPERS, Language, Program, generate};

/// `RECUT_SEEDS` tries more.
const SEEDS: u64 = 24;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Extract,
    Inline,
    DeadBranch,
    Reorder,
}

fn main() -> ExitCode {
    // `scripts/test` sets this. Under it a missing interpreter is a failure.
    let full = std::env::var_os("RECUT_FULL_SUITE").is_some_and(|value| value == "1");
    let mut trials = Vec::new();
    for (language, name) in [
        (Language::JavaScript, "javascript"),
        (Language::Python, "python"),
    ] {
        for operation in [
            Operation::Extract,
            Operation::Inline,
            Operation::DeadBranch,
            Operation::Reorder,
        ] {
            let trial = Trial::test(format!("{name}::{operation:?}"), move || {
                keeps_behaviour(language, operation)
            });
            trials.push(trial.with_ignored_flag(!full));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn request(
    operation: Operation,
    program: &Program,
    file: &str,
    chance: &mut Chance,
) -> Option<Vec<String>> {
    let helper = format!("{file}#{}", HELPERS[chance.below(HELPERS.len())]);
    Some(match operation {
        Operation::Extract => {
            let (first, last) = program.ranges[chance.below(program.ranges.len())];
            vec![
                "extract".into(),
                format!("{file}:{first}-{last}"),
                "part".into(),
            ]
        }
        Operation::DeadBranch => {
            let line = program
                .constant_tests
                .get(chance.below(program.constant_tests.len().max(1)))?;
            vec!["dead-branch".into(), format!("{file}:{line}")]
        }
        Operation::Inline => vec!["inline".into(), helper],
        Operation::Reorder => vec!["signature".into(), helper, "--reorder".into(), "1,0".into()],
    })
}

fn output(interpreter: &str, path: &Path) -> Result<String, Failed> {
    let done = Command::new(interpreter).arg(path).output()?;
    Ok(format!(
        "{}{}",
        String::from_utf8_lossy(&done.stdout),
        String::from_utf8_lossy(&done.stderr)
    ))
}

fn keeps_behaviour(language: Language, operation: Operation) -> Result<(), Failed> {
    let (interpreter, file) = if language == Language::Python {
        ("python3", "main.py")
    } else {
        ("node", "main.mjs")
    };
    let seeds = std::env::var("RECUT_SEEDS")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(SEEDS);
    let mut applied = 0;
    for seed in 1..=seeds {
        let mut chance = Chance::new(seed);
        let program = generate(&mut chance, language);
        let Some(arguments) = request(operation, &program, file, &mut chance) else {
            continue;
        };
        let (root, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let (path, original) = (root.path().join(file), state.path().join(file));
        for path in [&path, &original] {
            std::fs::write(path, &program.text)?;
        }
        let mut recut = Command::new(env!("CARGO_BIN_EXE_recut"));
        recut
            .arg("-C")
            .arg(root.path())
            .args(&arguments)
            .args(["--apply", "--json"]);
        let reply = recut
            .env("XDG_STATE_HOME", state.path())
            .env("RECUT_SERVERS", "off")
            .output()?
            .stdout;
        let reply: serde_json::Value = serde_json::from_slice(&reply)?;
        match reply["status"].as_str() {
            Some("APPLIED") => applied += 1,
            Some("BLOCKED" | "UNPROVEN") => continue,
            _ => {
                return Err(
                    format!("seed {seed}, {arguments:?}: {reply}\n{}", program.text).into(),
                );
            }
        }
        if output(interpreter, &original)? != output(interpreter, &path)? {
            let after = std::fs::read_to_string(&path)?;
            return Err(format!(
                "seed {seed}, {arguments:?} changed the output of\n{}\nto that of\n{after}",
                program.text
            )
            .into());
        }
    }
    if applied * 8 < seeds {
        Err(format!("only {applied} of {seeds} were carried out").into())
    } else {
        Ok(())
    }
}
