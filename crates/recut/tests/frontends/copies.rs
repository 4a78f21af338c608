//! The copy in which gates run: what it holds, what it can't reach, and what is left of it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Stdio;

use crate::gates::{scripted, wait_until};
use crate::project::{Project, run};

const SECRET: &str = "made-up-secret";

/// The files under `folder` that hold `text`.
fn holders(folder: &Path, text: &str) -> Vec<String> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let of = |child: fs::DirEntry| match child.file_type().is_ok_and(|it| it.is_dir()) {
        true => holders(&child.path(), text),
        false => Vec::from_iter(
            (fs::read_to_string(child.path()).is_ok_and(|it| it.contains(text)))
                .then(|| child.path().display().to_string()),
        ),
    };
    children.flat_map(of).collect()
}

fn ignoring(script: &str, files: &[(&str, &str)]) -> Project {
    let project = scripted(script, "");
    let tops = files.iter().filter_map(|(path, _)| path.split('/').next());
    project.write(".git/info/exclude", &tops.collect::<Vec<_>>().join("\n"));
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project
}

#[track_caller]
fn assert_passes(project: &Project) {
    let report = project.recut(&["gate", "--json"]).json();
    assert_eq!(report["outcome"], "passed", "{report:#}");
}

#[test]
fn nothing_that_a_gate_writes_reaches_the_users_files() {
    let files = [
        "data/results",
        "node_modules/a/index.js",
        ".venv/pyvenv.cfg",
        ".venv/lib/site-packages/a/__init__.py",
    ];
    let written = files.join(" ") + " shared/file ../lib/file \"$(cat .env)\" \"$OWN\"";
    let script =
        format!("set -e; for f in {written}; do grep -q mine \"$f\"; echo gate >\"$f\"; done");
    let mut ignored = Vec::from(files.map(|it| (it, "mine")));
    ignored.extend([
        ("data/named", "mine"),
        ("data/exported", "mine"),
        (".env", ""),
    ]);
    let project = ignoring(&script, &ignored);
    let root = project.root().canonicalize().unwrap();
    project.write(".env", &format!("{}/data/named", root.display()));
    project.write("../outside/file", "mine");
    project.write("../lib/file", "mine");
    project.write("go.work", "use ../lib\n");
    symlink(project.beside("outside"), root.join("shared")).unwrap();
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "Link"]);
    // The second run meets what the first wrote.
    for _ in 0..2 {
        let mut gate = project.command(&["gate", "--json"]);
        let report = run(gate.env("OWN", root.join("data/exported")), "").json();
        assert_eq!(report["outcome"], "passed", "{report:#}");
    }
    for folder in ["the project", "outside", "lib"] {
        assert_eq!(holders(&project.beside(folder), "gate\n"), [""; 0]);
    }
}

#[test]
fn no_copy_of_a_secret_outlives_the_run_even_if_it_is_killed() {
    let script = "set -e; cat .env .venv/bin/activate >node_modules/.cache; cp .env log\n\
                  test -e \"$HOME/wait\" || exit 0; touch \"$HOME/began\"; sleep 600\n";
    let files = [
        (".env", SECRET),
        (".venv/pyvenv.cfg", ""),
        (".venv/bin/activate", SECRET),
        ("node_modules/a/index.js", "installed"),
    ];
    let project = ignoring(script, &files);
    project.write("../home/.cache/recut/gates-v1/a-0/lock", "");
    project.write("../home/.cache/recut/gates-v1/a-0/tree/.env", SECRET);
    let home = project.beside("home");
    assert_passes(&project);
    assert_eq!(holders(&home, SECRET), [""; 0]);
    assert_eq!(holders(&home, "installed").len(), 1);

    fs::write(home.join("wait"), "").unwrap();
    let mut gate = project
        .command(&["gate"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| home.join("began").exists());
    assert!(!holders(&home, SECRET).is_empty());
    gate.kill().unwrap();
    gate.wait().unwrap();
    wait_until(|| holders(&home, SECRET).is_empty());
}

#[test]
fn the_cache_keeps_to_its_limit() {
    let large = "x".repeat(700 << 10);
    let files = [
        ("node_modules/a/index.js", &*large),
        ("data/large", &*large),
    ];
    let projects =
        [(); 2].map(|()| ignoring("test -e node_modules/a/index.js && test ! -e data", &files));
    let home = projects[0].beside("home");
    for project in &projects {
        let mut gate = project.command(&["gate", "--json"]);
        let report = run(gate.env("HOME", &home).env("RECUT_CACHE_MIB", "1"), "").json();
        assert_eq!(report["outcome"], "passed", "{report:#}");
        assert!(report["warnings"].to_string().contains("without data"));
        assert_eq!(holders(&home, "xxxx").len(), 1);
    }
}

#[test]
fn a_copy_is_under_no_hidden_folder_unless_the_project_is() {
    let scratch = tempfile::Builder::new().prefix("plain").tempdir().unwrap();
    let project = scripted("case $PWD in */.*) exit 1; esac", "");
    let root = scratch.path().join("shop");
    project.git(&["clone", "-q", ".", root.to_str().unwrap()]);
    let mut gate = project.command(&["gate", "--json"]);
    let report = run(gate.current_dir(root).env("TMPDIR", scratch.path()), "").json();
    assert_eq!(report["outcome"], "passed", "{report:#}");
}

#[test]
fn the_old_side_is_what_a_checkout_would_hold() {
    let project = scripted(
        "grep -q smudged sub/value.sql && grep -q 1 sub/value.sql",
        "",
    );
    project.edit("recut.toml", "*.sql", "sub");
    project.git(&["config", "filter.own.clean", "sed s/smudged/clean/"]);
    project.git(&["config", "filter.own.smudge", "sed s/clean/smudged/"]);
    project.write(".gitattributes", "sub/*.sql filter=own\n");
    project.write("sub/value.sql", "smudged 1\n");
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "Filter"]);
    project.write("sub/value.sql", "smudged 2\n");
    let report = project.recut(&["gate", "--json"]).json();
    assert_eq!(report["gates"][0]["result"], "regression", "{report:#}");
}

#[test]
fn a_file_that_is_saved_during_the_gates_voids_their_result() {
    let save = "grep -q 11 value.sql && echo 'select 1' >\"$(cat \"$HOME/root\")/new.sql\"";
    let project = scripted(&format!("{save}\ngrep -q 1 value.sql"), "");
    project.write("../home/root", project.root().to_str().unwrap());
    let edit = [
        "replace",
        "1",
        "11",
        "--path-prefix",
        "value.sql",
        "--count",
        "1",
    ];
    let done = project.recut(&[&edit[..], &["--verify", "--json"]].concat());
    assert_eq!(done.outcome(), "1 STALE");
    assert_eq!(project.read("value.sql"), "1\n");
}
