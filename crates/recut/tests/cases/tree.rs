//! A folder's files as a value.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use similar::TextDiff;
use tempfile::TempDir;

pub type Tree = BTreeMap<String, Vec<u8>>;

pub fn write(tree: &Tree) -> TempDir {
    // Some tools pass over a folder whose name starts with a dot, as the default does.
    let folder = TempDir::with_prefix("recut-case-").unwrap();
    for (name, bytes) in tree {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// Every file but git's own, so that anything left behind shows.
pub fn read(root: &Path) -> Tree {
    let mut tree = Tree::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if !path.is_dir() {
                let name = path.strip_prefix(root).unwrap().display().to_string();
                tree.insert(name, fs::read(&path).unwrap());
            } else if path != root.join(".git") {
                folders.push(path);
            }
        }
    }
    tree
}

/// Fails with `problem` and a diff unless the trees are equal.
pub fn same(expected: &Tree, actual: &Tree, problem: &str) -> Result<(), String> {
    if expected == actual {
        return Ok(());
    }
    let text = |tree: &Tree, name| match tree.get(name) {
        Some(bytes) => String::from_utf8_lossy(bytes)
            .replace('\r', "␍")
            .replace('\u{feff}', "<BOM>"),
        None => "<no such file>\n".into(),
    };
    let mut report = format!("{problem}\n");
    let names: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    for name in names
        .into_iter()
        .filter(|name| expected.get(*name) != actual.get(*name))
    {
        let (old, new) = (text(expected, name), text(actual, name));
        let (old_name, new_name) = (format!("expected/{name}"), format!("actual/{name}"));
        report += &TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&old_name, &new_name)
            .to_string();
    }
    Err(report)
}

/// Makes the folder a repository with one commit.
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
        require!(
            output.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(())
}
