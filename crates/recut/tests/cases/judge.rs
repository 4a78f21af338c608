//! What a case must show.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};

use globset::Glob;
use regex::RegexBuilder;
use serde_json::{Value, json};

use crate::case::{Case, Expect, Rule};
use crate::client::Client;
use crate::tree::{self, Tree};

/// The states that turn down a change for what it is. The others could come of a mistyped case.
const REFUSALS: [&str; 4] = ["CONFLICT", "BLOCKED", "UNPROVEN", "INVALID_NEW_NAME"];

macro_rules! require {
    ($holds:expr, $($problem:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($problem)+));
        }
    };
}

/// `full` also runs the case's `run` command.
pub fn judge(case: &Case, full: bool) -> Result<(), String> {
    // Where nothing was written, `run` tests the case and not recut, and compilers are slow.
    let checks_traps = std::env::var_os("RECUT_CHECK_TRAPS").is_some();
    let outcome = refactor(case).and_then(|result| match &case.header.run {
        Some(command) if full && (result.is_some() || checks_traps) => {
            behaves(case, command, result.as_ref())
        }
        _ => Ok(()),
    });
    let outcome = outcome.and_then(|()| doubt_the_careless_result(case));
    outcome.map_err(|problem| format!("{}\n{problem}", case.header.about))
}

/// A trap that `naive/` falls into must not pass for a refactoring.
fn doubt_the_careless_result(case: &Case) -> Result<(), String> {
    let Some(naive) = case.with("naive") else {
        return Ok(());
    };
    let (before, after) = (tree::write(&case.input()), tree::write(&naive));
    commit(before.path())?;
    let history = std::fs::rename(before.path().join(".git"), after.path().join(".git"));
    history.map_err(|error| error.to_string())?;
    let mut client = Client::start(after.path(), case.header.server)?;
    let verdict = client.call(
        "verified_change",
        &json!({"base": "HEAD", "no_gates": true}),
    )?;
    let structure = verdict["structure"].as_str();
    require!(
        matches!(structure, Some("UNEXPLAINED" | "CHANGED")),
        "naive/ was let through: {verdict:#}"
    );
    Ok(())
}

/// The tree that the tool left, if it was applied.
fn refactor(case: &Case) -> Result<Option<Tree>, String> {
    let (header, input) = (&case.header, case.input());
    let folder = tree::write(&input);
    let root = folder.path();
    commit(root)?;
    let mut client = Client::start(root, header.server)?;
    let preview = client.call(&header.tool, &header.args)?;
    tree::same(&input, &tree::read(root), "the preview changed the tree")?;

    let previewed = preview["status"] == "PREVIEW_OK";
    // An operation other than rename may find a safe way round the trap, which `run` then judges.
    let may_avoid = !case.is_rename() && header.status.is_none() && header.run.is_some();
    match header.expect {
        Expect::Flag => return flagged(case, &preview).map(|()| None),
        Expect::Refuse if !(previewed && may_avoid) => {
            return refused(case, &preview).map(|()| None);
        }
        Expect::Refuse | Expect::Apply => {}
    }
    require!(
        previewed && preview["completeness"] == "COMPLETE",
        "not COMPLETE: {}",
        brief(&preview)
    );
    let applied = client.confirm(&header.tool, &header.args, &preview)?;
    require!(applied["status"] == "APPLIED", "not applied: {applied:#}");
    let result = tree::read(root);
    if header.expect == Expect::Apply {
        wanted(case, &result)?;
    }

    let mut undone = client.call("rollback_last_apply", &json!({}))?;
    if undone.get("confirmToken").is_some() {
        undone = client.confirm("rollback_last_apply", &json!({}), &undone)?;
    }
    require!(
        undone["status"] == "ROLLED_BACK",
        "not rolled back: {undone:#}"
    );
    tree::same(
        &input,
        &tree::read(root),
        "the rollback did not restore the tree",
    )?;
    Ok(Some(result))
}

pub fn commit(root: &Path) -> Result<(), String> {
    let commit = [
        "-c",
        "user.name=case",
        "-c",
        "user.email=case@example.invalid",
        "commit",
        "-qm",
        "start",
    ];
    for arguments in [&["init", "-q", "-b", "main"][..], &["add", "-A"], &commit] {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(root);
        git.envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        // A git hook that runs the tests has these set to its own repository.
        git.env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE");
        let output = git.output().map_err(|error| format!("git: {error}"))?;
        require!(output.status.success(), "git failed: {}", describe(&output));
    }
    Ok(())
}

/// A reply without its bulk.
fn brief(reply: &Value) -> String {
    let mut reply = reply.clone();
    if let Some(fields) = reply.as_object_mut() {
        fields.retain(|name, _| !["plan", "confirmToken", "expiresAt"].contains(&name.as_str()));
    }
    format!("{reply:#}")
}

fn refused(case: &Case, reply: &Value) -> Result<(), String> {
    let status = reply["status"].as_str().unwrap_or_default();
    let allowed = case
        .header
        .status
        .as_deref()
        .map_or(REFUSALS.to_vec(), |status| vec![status]);
    require!(
        allowed.contains(&status),
        "expected {}: {}",
        allowed.join(" or "),
        brief(reply)
    );
    let says = |field: &str| reply[field].as_str().is_some_and(|text| !text.is_empty());
    require!(
        says("reason") && says("next"),
        "no reason or no next step: {reply:#}"
    );
    Ok(())
}

fn flagged(case: &Case, preview: &Value) -> Result<(), String> {
    require!(
        preview["completeness"] == "PARTIAL",
        "not PARTIAL: {}",
        brief(preview)
    );
    let rows = preview["uncertainReferences"]
        .as_array()
        .into_iter()
        .flatten();
    let place = |row: &Value| {
        format!(
            "{}:{}",
            row["file"].as_str().unwrap_or_default(),
            row["line"]
        )
    };
    let (named, listed): (BTreeSet<_>, _) = (rows.map(place).collect(), &case.header.uncertain);
    require!(
        named == *listed,
        "named {named:?}, not {listed:?}: {}",
        brief(preview)
    );
    Ok(())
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

/// The result prints what the input did, and the careless result doesn't.
fn behaves(case: &Case, command: &str, result: Option<&Tree>) -> Result<(), String> {
    let before = run(command, &case.input())?;
    require!(
        before.status.success(),
        "`run` fails on the input: {}",
        describe(&before)
    );
    let same = |output: &Output| output.status.success() && output.stdout == before.stdout;
    if let Some(result) = result {
        let after = run(command, result)?;
        require!(
            same(&after),
            "`run` gave {}\nand now gives {}",
            describe(&before),
            describe(&after)
        );
    } else if let Some(naive) = case.with("naive") {
        require!(
            !same(&run(command, &naive)?),
            "naive/ behaves the same, so the case has no trap"
        );
    }
    Ok(())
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
