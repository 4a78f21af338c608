//! What a case must show.

use std::process::{Command, Output};

use globset::Glob;
use recut_model::Silent;
use recut_toolchain::{Blob, BlobKind, Changed};
use recut_verify::{Diff, Options, Policy, Structure, verify};
use regex::RegexBuilder;

use crate::case::{Case, Expect, Rule};
use crate::outcome::Outcome;
use crate::tree::{self, Tree};

/// The states that turn down a change for what it is. The others could come of a mistyped case.
const REFUSALS: [&str; 4] = ["CONFLICT", "BLOCKED", "UNPROVEN", "INVALID_NEW_NAME"];

/// Holds an outcome to what its case expects.
pub fn judge(case: &Case, outcome: &Outcome) -> Result<(), String> {
    let (header, reply) = (&case.header, &outcome.reply);
    match header.expect {
        Expect::Apply => wanted(case, applied(outcome)?),
        Expect::Flag => {
            require!(reply["completeness"] == "PARTIAL", "not PARTIAL: {reply:#}");
            let (named, listed) = (outcome.unknowns(), &header.uncertain);
            require!(
                named == *listed,
                "named {named:?}, not {listed:?}: {reply:#}"
            );
            Ok(())
        }
        Expect::Refuse => {
            let allowed = (header.status.as_deref()).map_or(REFUSALS.to_vec(), |it| vec![it]);
            require!(
                allowed.iter().any(|it| reply["status"] == *it),
                "expected {}: {reply:#}\n{}",
                allowed.join(" or "),
                (outcome.result.as_ref()).map_or(String::new(), |it| changes(case, it))
            );
            let says = |field: &str| reply[field].as_str().is_some_and(|text| !text.is_empty());
            require!(
                says("reason") && says("next"),
                "no reason or no next step: {reply:#}"
            );
            Ok(())
        }
    }
}

/// The result of a `COMPLETE` plan.
pub fn applied(outcome: &Outcome) -> Result<&Tree, String> {
    let is_complete = outcome.reply["completeness"] == "COMPLETE";
    let result = outcome.result.as_ref().filter(|_| is_complete);
    result.ok_or_else(|| format!("not COMPLETE: {:#}", outcome.reply))
}

/// A trap that `naive/` falls into must not pass for a refactoring.
pub fn doubt(case: &Case, naive: &Tree) -> Result<(), String> {
    let (input, folder) = (case.input(), tree::write(naive));
    let stored = |bytes: &Vec<u8>| Blob {
        kind: BlobKind::Plain,
        bytes: bytes.clone(),
    };
    let edited = naive
        .iter()
        .filter(|(path, it)| input.get(*path) != Some(it));
    let changes = edited.map(|(path, bytes)| Changed {
        path: path.clone(),
        before: input.get(path).map(stored),
        after: Some(stored(bytes)),
    });
    let root = folder.path().canonicalize().unwrap();
    let diff = Diff::of(&root, "base".into(), changes.collect());
    let verdict = verify(&diff, &Policy::default(), Options::default(), &Silent);
    let verdict = verdict.map_err(|refusal| refusal.reason)?;
    require!(
        verdict.structure != Structure::Conserved,
        "naive/ was let through as {:#?}",
        verdict.explained
    );
    Ok(())
}

/// Whether `run` prints for `other` what it does for the input. If not, the error says how.
pub fn behaves_alike(
    case: &Case,
    command: &str,
    other: &Tree,
) -> Result<Result<(), String>, String> {
    let before = run(command, &case.input())?;
    require!(
        before.status.success(),
        "`run` fails on the input: {}",
        describe(&before)
    );
    let after = run(command, other)?;
    Ok(
        match after.status.success() && after.stdout == before.stdout {
            true => Ok(()),
            false => Err(format!(
                "`run` gave {}\nand now gives {}",
                describe(&before),
                describe(&after)
            )),
        },
    )
}

fn wanted(case: &Case, result: &Tree) -> Result<(), String> {
    if case.is_exact() {
        tree::same(
            &case.with("want").unwrap_or_default(),
            result,
            "the result is not want/",
        )?;
    }
    let header = &case.header;
    let kinds = [
        ("has", &header.has, 1..=usize::MAX),
        ("lacks", &header.lacks, 0..=0),
        ("once", &header.once, 1..=1),
    ];
    for (kind, rules, allowed) in kinds {
        for rule in rules {
            let found = count(rule, result)?;
            require!(
                allowed.contains(&found),
                "`{kind}` {rule:?} matched {found} times; {}",
                changes(case, result)
            );
        }
    }
    Ok(())
}

fn changes(case: &Case, result: &Tree) -> String {
    tree::same(&case.input(), result, "the change was:")
        .err()
        .unwrap_or("nothing changed".into())
}

fn count((glob, pattern): &Rule, tree: &Tree) -> Result<usize, String> {
    let glob = Glob::new(glob)
        .map_err(|error| error.to_string())?
        .compile_matcher();
    let regex = RegexBuilder::new(pattern)
        .multi_line(true)
        .build()
        .map_err(|error| error.to_string())?;
    let files = tree.iter().filter(|(name, _)| glob.is_match(name));
    let texts = files.map(|(_, bytes)| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
    Ok(texts.map(|text| regex.find_iter(&text).count()).sum())
}

/// Runs on a scratch copy, so that build products never reach the subject.
fn run(command: &str, tree: &Tree) -> Result<Output, String> {
    let scratch = tree::write(tree);
    let mut bash = Command::new("bash");
    bash.args(["-c", command])
        .current_dir(scratch.path())
        .env_remove("CARGO_TARGET_DIR");
    bash.output().map_err(|error| format!("bash: {error}"))
}

fn describe(output: &Output) -> String {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    format!("{}\n{stdout}{stderr}", output.status)
}
