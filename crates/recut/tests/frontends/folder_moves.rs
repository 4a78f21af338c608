//! What goes with a folder, and what a move does to ignore rules and links.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use recut_toolchain::link;
use serde_json::Value;

use crate::project::Project;

const SECRET: &str = "KEY=made-up-canary\n";
const MOVE: [&str; 4] = ["move", "config", "settings", "--json"];

fn configured() -> Project {
    let project = Project::committed(&[
        ("config/__init__.py", ""),
        ("config/base.py", "DB = 1\n"),
        ("config/.gitignore", ".env*\nnode_modules\n*.bin\n"),
        ("app.py", "from config.base import DB\n"),
    ]);
    project.write("config/.env", SECRET);
    project
}

/// The file of each unknown of this kind.
fn unknowns(reply: &Value, kind: &str) -> Vec<String> {
    let all = (reply["uncertainReferences"].as_array()).unwrap_or_else(|| panic!("{reply}"));
    let own = all.iter().filter(|it| it["kind"] == kind);
    own.map(|it| it["file"].as_str().unwrap().to_owned())
        .collect()
}

fn listing(project: &Project, folder: &str) -> String {
    let line = "find . | sort; find . -type l -exec readlink {} +";
    project.paste(&project.root().join(folder), line).out
}

#[test]
fn everything_in_a_folder_moves_with_it_and_back_and_no_secret_is_copied() {
    let project = configured();
    let at = |path: &str| project.root().join(path);
    project.write("config/node_modules/left/index.js", "");
    project.write("config/unignored.key", SECRET);
    fs::write(at("config/latin1.txt"), b"caf\xe9").unwrap();
    fs::create_dir(at("config/empty")).unwrap();
    fs::File::create(at("config/huge.dat"))
        .unwrap()
        .set_len(20 << 20)
        .unwrap();
    link("base.py", at("config/inner")).unwrap();
    link("../app.py", at("config/outer")).unwrap();
    fs::set_permissions(at("config"), PermissionsExt::from_mode(0o700)).unwrap();
    let held = listing(&project, "config");
    let preview = project.recut(&MOVE);
    assert_eq!(preview.json()["completeness"], "COMPLETE");
    assert!(preview.out.contains("config/.env") && !preview.out.contains("canary"));
    let token = preview.json()["confirmToken"].as_str().unwrap().to_owned();
    for (words, old, new) in [
        (&["apply", &token][..], "config", "settings"),
        (&["undo"], "settings", "config"),
        (&["redo"], "config", "settings"),
    ] {
        assert_eq!(project.recut(words).code, 0);
        assert!(!at(old).exists(), "{words:?}");
        assert_eq!(listing(&project, new), held);
        assert_eq!(
            at(new).metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
    assert_eq!(
        project.paste(&project.root(), "grep -r canary .git").code,
        1
    );
    project.write("settings/.env.local", SECRET);
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(project.read("config/.env.local"), SECRET);
}

#[test]
fn a_merge_into_another_folder_replaces_nothing_and_undo_leaves_that_folders_own() {
    let project = configured();
    project.write("settings/.gitkeep", "");
    project.write(".git/info/exclude", ".env\n");
    project.write("settings/.env", "other\n");
    let line = [
        "move",
        "config",
        "settings",
        "--apply",
        "--allow-partial",
        "--json",
    ];
    assert!(
        project.recut(&line).json()["reason"]
            .to_string()
            .contains("settings/.env is taken")
    );
    fs::remove_file(project.root().join("settings/.env")).unwrap();
    let held = ["config", "settings"].map(|it| listing(&project, it));
    assert_eq!(project.recut(&line).outcome(), "0 APPLIED");
    assert_eq!(project.read("settings/.env"), SECRET);
    assert_eq!(project.recut(&["undo"]).code, 0);
    assert_eq!(["config", "settings"].map(|it| listing(&project, it)), held);
}

#[test]
fn a_move_that_exposes_an_ignored_file_is_partial_wherever_the_rule_is() {
    for rules in [
        ".gitignore",
        ".git/info/exclude",
        "../home/.config/git/ignore",
        "../own",
    ] {
        let project = configured();
        if rules == "../own" {
            project.git(&[
                "config",
                "core.excludesFile",
                project.beside("own").to_str().unwrap(),
            ]);
        }
        project.write(rules, "config/deep/key\n");
        project.write("config/deep/key", SECRET);
        let preview = project.recut(&MOVE).json();
        assert_eq!(
            unknowns(&preview, "ignore_rule"),
            ["config/deep/key"],
            "{rules}"
        );
        assert_eq!(preview["completeness"], "PARTIAL");
    }
}

#[test]
fn landing_where_git_ignores_it_or_taking_rules_away_is_partial() {
    let project = configured();
    project.write(".gitignore", "build/\n");
    project.write("money.py", "def total():\n    return 1\n\n\nRATE = 2\n");
    project.write("config/kept.bin", "");
    project.git(&["add", "-f", "config/kept.bin"]);
    for (from, to, place) in [
        ("money.py", "build/money.py", "money.py"),
        ("money.py#total", "build/sums.py", "build/sums.py"),
        ("config", "build/config", "config"),
        ("config", "settings", "config/kept.bin"),
        ("config/.gitignore", "config/ignored.txt", "config/.env"),
    ] {
        let preview = project.recut(&["move", from, to, "--json"]).json();
        assert!(
            unknowns(&preview, "ignore_rule").contains(&place.into()),
            "{preview}"
        );
        let refused = project.recut(&["move", from, to, "--apply", "--json"]);
        assert_eq!(refused.outcome(), "1 UNPROVEN");
    }
}

#[test]
fn a_link_that_would_lead_elsewhere_is_an_unknown() {
    let project = configured();
    link("../app.py", project.root().join("config/outer")).unwrap();
    link("base.py", project.root().join("config/inner")).unwrap();
    link("config/.env", project.root().join("current")).unwrap();
    let preview = project
        .recut(&["move", "config", "deep/config", "--json"])
        .json();
    assert_eq!(
        unknowns(&preview, "symbolic_link"),
        ["config/outer", "current"]
    );
}

#[test]
fn a_renamed_modules_folder_takes_its_ignored_files() {
    let project = Project::committed(&[
        (
            "Cargo.toml",
            "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        ),
        (
            "src/main.rs",
            "mod store;\n\nfn main() {\n    store::open();\n}\n",
        ),
        ("src/store/mod.rs", "pub fn open() {}\n"),
        (".gitignore", ".env\n"),
    ]);
    project.write("src/store/.env", SECRET);
    let renamed = project.recut(&["rename", "src/main.rs#store", "vault", "--apply", "--json"]);
    assert_eq!(renamed.outcome(), "0 APPLIED");
    assert_eq!(project.read("src/vault/.env"), SECRET);
}

#[test]
fn the_gates_see_the_moved_folder_whole() {
    let project = configured();
    project.write("config/node_modules/left/index.js", "");
    project.write(".git/info/exclude", "local.py\n");
    project.write("config/local.py", "MINE = 1\n");
    let check = "f=$(sed -n 's/[.].*//; s/^from //p' app.py); grep -q KEY $f/.env && test -f $f/node_modules/left/index.js";
    project.write("check", &format!("{check} && python3 -B app.py\n"));
    project.write(
        "recut.toml",
        "version = 1\n[gates.commands.own]\nrun = \"sh check\"\n",
    );
    let moved = project.recut(&["move", "config", "settings", "--verify", "--json"]);
    assert_eq!(moved.outcome(), "0 APPLIED", "{}", moved.out);
    assert_eq!(moved.json()["gates"]["gates"][0]["result"], "pass");
}

#[test]
fn an_undo_keeps_a_newer_file_in_the_folder_working() {
    let project = configured();
    let moved = project.recut(&["move", "config", "settings", "--apply", "--json"]);
    assert_eq!(moved.outcome(), "0 APPLIED", "{}", moved.out);
    project.write("settings/test.py", "from settings.base import DB\n");
    let undone = project.recut(&["undo", "--json"]);
    assert_eq!(undone.outcome(), "1 STALE", "{}", undone.out);
    assert_eq!(undone.json()["places"][0]["file"], "settings/test.py");
}
