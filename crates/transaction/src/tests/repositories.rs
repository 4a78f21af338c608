//! Where state goes, with real git.

use std::process::Command;

use super::*;

fn git(dir: &Path, args: &str) -> String {
    let settings = "-c user.name=test -c user.email=test@example.invalid \
        -c commit.gpgsign=false -c protocol.file.allow=always";
    let mut command = Command::new("git");
    // Inside a hook, these would point at the repository that is being tested.
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("GIT_")) {
        command.env_remove(name);
    }
    let args = settings.split(' ').chain(args.split(' '));
    let output = command.args(args).current_dir(dir).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn repository() -> Project {
    let project = Project::new(&[("a", "old"), ("d/a", "old"), ("dd/a", "old")]);
    for args in ["init -q", "add -A", "commit -qm start"] {
        git(&project.root, args);
    }
    project
}

/// Previews, applies and undoes in the worktree at `top`, which is a checkout of `repository`.
fn round_trip(project: &Project, top: &Path) {
    let tree = Worktree::discover(&top.join("d")).unwrap();
    assert_eq!(tree.root(), top);
    let git_dir = git(top, "rev-parse --absolute-git-dir");
    assert_eq!(tree.state_dir(), Path::new(git_dir.trim()).join("recut"));
    let (store, plan) = (Store::new(&tree), plan([project.edit("a", "old", "new")]));
    let status = || git(top, "status --porcelain --ignored");
    store.issue_token(&plan, "x", Basis::default()).unwrap();
    store.apply(&plan, "x").unwrap();
    assert_eq!(status(), " M a\n");
    store.undo(NEXT).unwrap();
    assert_eq!(status(), "");
}

#[test]
fn nothing_shows_in_git_status() {
    let project = repository();
    round_trip(&project, &project.root);
}

#[test]
fn a_linked_worktree_has_its_own_state() {
    let project = repository();
    git(&project.root, "worktree add -q ../linked");
    round_trip(&project, &project.root.with_file_name("linked"));
    assert!(project.store().log().unwrap().is_empty());
}

#[test]
fn a_submodule_has_its_own_state() {
    let project = repository();
    git(&project.root, "clone -q . ../library");
    git(&project.root, "submodule add -q ../library inner");
    git(&project.root, "commit -qm inner");
    round_trip(&project, &project.root.join("inner"));
    assert_eq!(git(&project.root, "status --porcelain"), "");
    assert!(project.store().log().unwrap().is_empty());
}

#[test]
fn without_git_each_folder_has_state_outside_it() {
    let project = Project::new(&[("d/a", "old")]);
    project.apply([project.edit("d/a", "old", "new")]);
    assert_eq!(Vec::from_iter(project.snapshot().keys()), ["d", "d/a"]);
    assert!(project.store_in("d").log().unwrap().is_empty());
    let tree = Worktree::discover(&project.root.join("d")).unwrap();
    assert_eq!(tree.root(), project.root.join("d"));
}

#[test]
fn roots_in_one_worktree_undo_only_their_own_files() {
    let project = repository();
    let contents = || ["a", "d/a", "dd/a"].map(|path| project.read(path));
    let (plan, inner) = (
        plan([project.edit("a", "old", "new")]),
        project.store_in("d"),
    );
    assert_eq!(inner.apply(&plan, "in d").unwrap().files, ["a"]);
    project.store_in("dd").apply(&plan, "in dd").unwrap();
    project.store().apply(&plan, "at the top").unwrap();
    assert_eq!(inner.log().unwrap().len(), 1);
    inner.undo(NEXT).unwrap();
    assert_eq!(contents(), ["new", "old", "new"]);
    refused(inner.undo(NEXT), Status::NoChange);
    assert_eq!(project.store().redo(NEXT).unwrap().files, ["d/a"]);

    project.apply(["a", "d/a"].map(|path| project.edit(path, "new", "both")));
    refused(inner.undo(NEXT), Status::Blocked);
    assert_eq!(contents(), ["both", "both", "new"]);
}

#[test]
fn any_root_recovers_even_after_the_repository_has_moved() {
    let mut project = repository();
    let plan = plan(["a", "d/a"].map(|path| project.edit(path, "old", "new")));
    let dying = dying_at(&project, "replace", "d/a");
    assert!(dying.apply(&plan, "x").is_err());
    let moved = project.root.with_file_name("moved");
    fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    let recovered = project.store_in("d").recover().unwrap().unwrap();
    assert_eq!(recovered.restored, ["../a"]);
    assert_eq!(git(&project.root, "status --porcelain --ignored"), "");
}
