//! A file that recut doesn't list is an unknown, once for each cause, and only where it may matter.

use serde_json::Value;

use crate::project::{Project, run};

const SUMS: &str =
    "def total():\n    count = 1\n    return count\n\n\ndef _rate():\n    return 2\n";
const USE: &str = "from core.sums import total\n\ncount = total()\n";
const RENAME: [&str; 3] = ["rename", "core/sums.py#total", "amount"];
const MOVE: [&str; 3] = ["move", "core/sums.py", "core/money.py"];

fn shop() -> Project {
    Project::new([
        ("core/__init__.py", ""),
        ("core/sums.py", SUMS),
        ("main.py", USE),
    ])
}

fn git(project: &Project, arguments: &[&str]) {
    let mut git = project.isolated("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.invalid"]);
    let done = run(git.args(arguments), "");
    assert_eq!(done.code, 0, "{}", done.err);
}

fn commit(project: &Project) {
    git(project, &["add", "-A"]);
    git(project, &["commit", "-qm", "all"]);
}

#[track_caller]
fn places(preview: &Value) -> Vec<String> {
    let all = preview["uncertainReferences"].as_array();
    let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
    let all = all.unwrap_or_else(|| panic!("{preview}")).iter();
    all.map(|it| format!("{} {}", text(it, "kind"), text(it, "file")))
        .collect()
}

#[track_caller]
fn unknowns(project: &Project, request: &[&str]) -> Vec<String> {
    places(&project.recut(&[request, &["--json"]].concat()).json())
}

#[test]
fn files_outside_a_sparse_checkout_count_if_they_use_what_changes() {
    let project = shop();
    project.write("app/a.py", USE);
    project.write("app/b.py", USE);
    project.write("app/c.py", "def _rate():\n    return _rate  # total\n");
    commit(&project);
    git(&project, &["sparse-checkout", "set", "core"]);
    let expected = ["sparse_checkout app/a.py"];
    assert_eq!(unknowns(&project, &RENAME), expected);
    assert_eq!(unknowns(&project, &MOVE), expected);
    assert_eq!(
        unknowns(&project, &["move", "core/sums.py#total", "core/money.py"]),
        expected
    );
    for symbol in ["core/sums.py#_rate", "core/sums.py#count@2"] {
        assert_eq!(unknowns(&project, &["rename", symbol, "other"]), [""; 0]);
    }
}

#[test]
fn what_only_a_file_outside_the_checkout_uses_is_not_dead() {
    let project = shop();
    let safe = || {
        project
            .recut(&["can-delete", "core/sums.py#_rate", "--json"])
            .json()["safe"]
            .clone()
    };
    assert_eq!(safe(), true);
    project.write("app/a.py", "from core.sums import _rate\n");
    commit(&project);
    git(&project, &["sparse-checkout", "set", "core"]);
    assert_eq!(safe(), "UNPROVEN");
    assert_eq!(
        project.recut(&["dead-code", "--json"]).json()["dead"],
        Value::Array(Vec::new())
    );
}

#[test]
fn a_submodule_counts_until_it_is_checked_out() {
    let project = shop();
    let entry = format!("160000,{},plugins", "1".repeat(40));
    git(&project, &["update-index", "--add", "--cacheinfo", &entry]);
    assert_eq!(unknowns(&project, &RENAME), ["submodule plugins"]);
    assert_eq!(
        unknowns(&project, &["rename", "core/sums.py#count@2", "n"]),
        [""; 0]
    );
    project.write("plugins/a.py", "");
    assert_eq!(unknowns(&project, &RENAME), [""; 0]);
}

#[test]
fn a_repository_that_git_refuses_is_one_unknown() {
    let project = shop();
    project.write(".git/config", "[broken\n");
    assert_eq!(unknowns(&project, &RENAME), ["git_refused .git"]);
}

#[test]
fn ignored_files_count_beside_the_code_or_where_it_imports_them() {
    let project = shop();
    project.write(".gitignore", "local.py\ngenerated\nbuild\nscratch\n");
    for path in ["build/lib/main.py", "scratch/a.py", "generated/client.py"] {
        project.write(path, USE);
    }
    assert_eq!(unknowns(&project, &RENAME), [""; 0]);
    project.write("local.py", USE);
    assert_eq!(unknowns(&project, &RENAME), ["ignored_file local.py"]);
    assert_eq!(unknowns(&project, &MOVE), ["ignored_file local.py"]);
    project.write("local.py", "import generated.client\n");
    project.write("serve.py", "import generated.client\n");
    assert_eq!(
        unknowns(&project, &RENAME),
        ["ignored_file generated/client.py"]
    );
}

#[test]
fn a_file_that_is_compiled_beside_its_source_does_not_count() {
    let user = "import { total } from './cart.js';\nconsole.log(total);\n";
    let project = Project::new([
        (".gitignore", "*.js\n"),
        ("cart.ts", "export const total = 1;\n"),
        ("main.ts", user),
        ("main.js", user),
    ]);
    assert_eq!(
        unknowns(&project, &["rename", "cart.ts#total", "sum"]),
        [""; 0]
    );
}

#[cfg(unix)]
#[test]
fn a_use_through_a_link_is_unknown() {
    let project = shop();
    project.write("tool/run.py", "from linked import total\n");
    std::os::unix::fs::symlink("../core/sums.py", project.root().join("tool/linked.py")).unwrap();
    assert_eq!(unknowns(&project, &RENAME), ["linked_file tool/run.py"]);
}

#[test]
fn a_name_that_is_not_ascii_may_be_in_any_undecodable_file() {
    let project = Project::new([(
        "lib.py",
        "def сумма():\n    pass\n\n\ndef total():\n    pass\n",
    )]);
    std::fs::write(
        project.root().join("user.py"),
        b"from lib import \xf1\xf3\xec\xec\xe0\n",
    )
    .unwrap();
    assert_eq!(
        unknowns(&project, &["rename", "lib.py:1:5", "amount"]),
        ["unreadable_file user.py"]
    );
    assert_eq!(unknowns(&project, &["rename", "total", "amount"]), [""; 0]);
}

#[test]
fn a_decomposed_spelling_is_renamed() {
    let project = Project::new([
        ("lib.py", "def caf\u{e9}():\n    pass\n"),
        ("user.py", "from lib import cafe\u{301}\n"),
    ]);
    assert_eq!(
        project
            .recut(&["rename", "lib.py:1:5", "coffee", "--apply"])
            .code,
        0
    );
    assert_eq!(project.read("user.py"), "from lib import coffee\n");
}

#[test]
fn a_name_that_is_only_in_a_broken_file_names_that_file() {
    let project = Project::new([("broken.py", "def total():\n    return 1\n)\n")]);
    let reply = project
        .recut(&["rename", "total", "amount", "--json"])
        .json();
    assert_eq!(reply["places"][0]["file"], "broken.py", "{reply}");
}

#[test]
fn a_constructor_may_be_called_from_an_ignored_file() {
    let project = Project::new([
        (".gitignore", "local.py\n"),
        (
            "cart.py",
            "class Cart:\n    def __init__(self, a, b):\n        self.both = a - b\n",
        ),
        ("local.py", "from cart import Cart\n\nCart(1, 2)\n"),
    ]);
    let request = ["signature", "cart.py#Cart", "--reorder", "1,0"];
    assert_eq!(unknowns(&project, &request), ["ignored_file local.py"]);
}

#[test]
fn an_import_stays_while_an_ignored_file_takes_it() {
    let common = "from collections import Counter\n";
    let project = Project::new([
        (".gitignore", "local.py\n"),
        ("common.py", common),
        ("local.py", "from common import Counter\n"),
    ]);
    let outcome = || project.recut(&["imports", "common.py", "--json"]).json()["status"].clone();
    assert_eq!(outcome(), "NO_CHANGE");
    project.write("local.py", "");
    assert_eq!(outcome(), "PREVIEW_OK");
}

#[cfg(unix)]
#[test]
fn a_moved_file_may_be_imported_through_a_link_to_its_folder() {
    let project = shop();
    project.write("tool/run.py", "from linked.sums import total\n");
    std::os::unix::fs::symlink("../core", project.root().join("tool/linked")).unwrap();
    assert_eq!(unknowns(&project, &MOVE), ["linked_file tool/run.py"]);
}
