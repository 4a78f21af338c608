//! Broken changes under tests that show no new failure, with the real tools.

use serde_json::{Value, json};

use crate::project::Project;

const NO_RETRY: &str = "version = 1\n[gates]\nretries = 0\n";

fn project(files: &[(&str, &str)]) -> Project {
    Project::committed(&[&[("recut.toml", NO_RETRY)], files].concat())
}

/// The report on the edits, which are then taken back.
#[track_caller]
fn after(project: &Project, edits: &[[&str; 3]], outcome: &str, says: &str) -> Value {
    edits
        .iter()
        .for_each(|[path, old, new]| project.edit(path, old, new));
    let report = project.gates();
    assert_eq!(report["outcome"], outcome, "{report:#}");
    assert!(report.to_string().contains(says), "{report:#}");
    project.git(&["checkout", "-q", "."]);
    report
}

const CART: &str = "\"\"\"Sums.\"\"\"\nfrom __future__ import annotations\n\nRATE = 2\n\n\n\
                    def total(a, b):\n    return a + b\n\n\ndef tax(a):\n    return a * RATE\n\n\n\
                    def table():\n    return [1, 2]\n\n\nTABLE = table()\n";
const ADDS: &str =
    "from cart import tax, total\n\n\ndef test_adds():\n    assert total(2, 3) == 5\n";
const SWAP: [&str; 3] = ["cart.py", "a + b", "b + a"];

#[test]
#[ignore = "needs scripts/tools"]
fn every_changed_file_must_be_loaded() {
    let files = [
        ("cart.py", CART),
        ("test_cart.py", ADDS),
        ("tool.py", "N = 1\n"),
    ];
    let other = ["tool.py", "1", "2"];
    for settings in ["", "coverage = false\n"] {
        let project = project(
            &[
                &files[..],
                &[("recut.toml", &format!("{NO_RETRY}{settings}"))],
            ]
            .concat(),
        );
        after(&project, &[SWAP], "passed", "");
        after(&project, &[other], "inconclusive", "doesn't load tool.py");
        let report = after(&project, &[SWAP, other], "inconclusive", "");
        assert_eq!(report["unchecked"], json!(["tool.py"]));
    }
    let accepted = format!("{NO_RETRY}unchecked = [\"tool.py\"]\n");
    let project = project(&[&files[..], &[("recut.toml", &accepted)]].concat());
    after(&project, &[SWAP, other], "passed", "");
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_command_must_run_the_copy_and_be_able_to_fail() {
    let check = "python3 -c 'import cart; assert cart.total(2, 3) == 5'";
    let with = |command: String| {
        let settings = format!(
            "{NO_RETRY}[gates.commands.own]\nrun = {}\n",
            Value::from(command)
        );
        project(&[
            ("cart.py", CART),
            ("old/cart.py", CART),
            ("recut.toml", &settings),
        ])
    };
    after(&with(check.into()), &[SWAP], "passed", "");
    after(
        &with(format!("cd old; {check}")),
        &[SWAP],
        "inconclusive",
        "doesn't load cart.py",
    );
    after(
        &with(format!("{check} || true")),
        &[SWAP],
        "inconclusive",
        "even with cart.py broken",
    );
    after(
        &with(format!("{check}; echo 0 passed")),
        &[SWAP],
        "inconclusive",
        "no test ran",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn lines_that_only_an_import_or_a_failing_test_runs_are_not_reached() {
    let failing = format!("{ADDS}\n\ndef test_tax():\n    assert tax(1) == 0\n");
    let by_class = "import unittest\nfrom cart import tax, total\n\n\nclass Cart(unittest.TestCase):\n\
                    \x20   def test_adds(self):\n        assert total(2, 3) == 5\n\n\
                    \x20   def test_tax(self):\n        assert tax(1) == 0\n";
    for suite in [&failing, by_class] {
        let project = project(&[("cart.py", CART), ("test_cart.py", suite)]);
        let on_load = [
            ["cart.py", "= 2", "= 3"],
            ["cart.py", "[1, 2]", "[1]"],
            ["cart.py", "table():", "table(n=1):"],
        ];
        assert_eq!(
            after(&project, &on_load, "passed", "old-failure")["net"],
            "none"
        );
        let head = ["cart.py", "total(a, b)", "total(a, b, c=0)"];
        assert_eq!(
            after(&project, &[SWAP, head], "passed", "2 of 2")["net"],
            "strong"
        );
        after(
            &project,
            &[["cart.py", "a * RATE", "a + RATE"]],
            "inconclusive",
            "cart.py:12",
        );
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn tests_that_fail_to_load_are_no_old_failure() {
    let broken = ("test_more.py", "import not_installed\n");
    let project = project(&[("cart.py", CART), ("test_cart.py", ADDS), broken]);
    after(
        &project,
        &[SWAP],
        "inconclusive",
        "test_more.py fail to load",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn node_sets_old_failures_aside_and_counts_no_empty_file() {
    let cart =
        "exports.total = (a, b) => a + b;\nexports.tax = (a) => a * 2;\nexports.spare = () => 1;\n";
    let adds = "test('adds (two)', () => assert.equal(cart.total(2, 3), 5));\n";
    let suite = format!(
        "const {{ test, describe }} = require('node:test'), assert = require('assert'), cart = require('./index');\n\
         describe('a #cart', () => {{\n{adds}test('taxes', () => assert.equal(cart.tax(1), 0));\n}});\n"
    );
    let project = project(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("cart.js", cart),
        (
            "index.js",
            "const { tax, total } = require('./cart');\nmodule.exports = { tax, total };\n",
        ),
        ("cart.test.js", &suite),
        ("one.test.js", "require('node:test')('one', () => {});\n"),
    ]);
    assert_eq!(
        after(&project, &[["cart.js", "a + b", "b + a"]], "passed", "")["net"],
        "strong"
    );
    assert_eq!(
        after(&project, &[["cart.js", "=> 1", "=> 2"]], "passed", "")["net"],
        "none"
    );
    let import = [["index.js", "./cart", "./cart.js"]];
    after(&project, &import, "passed", "no line that runs changed");
    after(
        &project,
        &[["cart.js", "a * 2", "a * 3"]],
        "inconclusive",
        "cart.js:2",
    );
    after(
        &project,
        &[["one.test.js", "require", "// require"]],
        "inconclusive",
        "no longer do: one",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn go_code_that_no_test_compiles_is_no_pass() {
    let suite = "package shop\n\nimport \"testing\"\n\nfunc TestAdds(t *testing.T) {\n\tif Total(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n\n\
                 func TestOld(t *testing.T) { t.Run(\"a\", func(t *testing.T) { t.Fail() }) }\n";
    let project = project(&[
        ("go.mod", "module shop\n\ngo 1.22\n"),
        (
            "cart.go",
            "package shop\n\nfunc Total(a, b int) int { return a + b }\n",
        ),
        ("cart_test.go", suite),
        ("cart_plan9.go", "package shop\n\nconst N = 1\n"),
        ("apart/a.go", "package apart\n\nconst N = 1\n"),
    ]);
    let swap = ["cart.go", "a + b", "b + a"];
    after(&project, &[swap], "passed", "old-failure");
    let report = after(
        &project,
        &[swap, ["cart_plan9.go", "1", "nonsense"]],
        "inconclusive",
        "",
    );
    assert_eq!(report["unchecked"], json!(["cart_plan9.go"]));
    after(
        &project,
        &[["apart/a.go", "1", "2"]],
        "inconclusive",
        "no test ran",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn rust_code_that_is_configured_out_or_excluded_is_no_pass() {
    let manifest =
        |name| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    let source = "pub const N: u32 = 1;\n#[cfg(feature = \"extra\")]\npub fn extra() -> u32 {\n    2\n}\n\
                  #[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert!(super::N < 5);\n    }\n}\n";
    let project = project(&[
        ("recut.toml", &format!("{NO_RETRY}coverage = false\n")),
        (
            "Cargo.toml",
            &(manifest("shop") + "[features]\nextra = []\n[workspace]\nexclude = [\"tool\"]\n"),
        ),
        ("src/lib.rs", source),
        ("tool/Cargo.toml", &manifest("tool")),
        ("tool/src/lib.rs", "pub const N: u32 = 1;\n"),
    ]);
    after(
        &project,
        &[["src/lib.rs", "= 1", "= 3"], ["src/lib.rs", "< 5", "< 4"]],
        "passed",
        "",
    );
    let report = after(
        &project,
        &[["src/lib.rs", "    2\n", "    nonsense\n"]],
        "inconclusive",
        "",
    );
    assert_eq!(report["unchecked"], json!(["src/lib.rs"]));
    after(
        &project,
        &[["tool/src/lib.rs", "1", "nonsense"]],
        "failed",
        "nonsense",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_workspace_package_is_built_for_those_that_use_it() {
    let suite =
        "require('node:test')('adds', () => require('assert').equal(require('lib')(2, 3), 5));\n";
    let source = "module.exports = (a, b) => a + b;\n";
    let lib = r#"{"name": "lib", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src/* dist"}}"#;
    let project = project(&[
        (".gitignore", "dist\nnode_modules\n"),
        ("lib/package.json", lib),
        ("lib/src/index.js", source),
        ("lib/dist/index.js", source),
        (
            "app/package.json",
            r#"{"dependencies": {"lib": "*"}, "scripts": {"test": "node --test"}}"#,
        ),
        ("app/cart.test.js", suite),
        ("node_modules/.package-lock.json", "{}"),
    ]);
    std::os::unix::fs::symlink("../lib", project.root().join("node_modules/lib")).unwrap();
    let edit = |new| [["lib/src/index.js", "a + b", new]];
    after(&project, &edit("a - b"), "failed", "adds");
    after(&project, &edit("b + a"), "passed", "");
    project.edit("lib/package.json", "\"build\"", "\"make\"");
    project.git(&["commit", "-qam", "Rename the script"]);
    after(&project, &edit("a - b"), "inconclusive", "earlier build");
}

#[test]
#[ignore = "needs scripts/tools"]
fn an_edit_without_a_proof_is_kept_only_if_a_passing_test_may_run_it() {
    let failing = format!("{ADDS}\n\ndef test_tax():\n    assert tax(1) == 0\n");
    let unmeasured = format!("{NO_RETRY}coverage = false\n");
    for (suite, settings) in [(ADDS, NO_RETRY), (&*failing, &*unmeasured)] {
        let project = project(&[
            ("cart.py", CART),
            ("test_cart.py", suite),
            ("recut.toml", settings),
        ]);
        let verified = |words: &[&str]| {
            project
                .recut_with_tools(&[words, &["--verify", "--json"]].concat())
                .outcome()
        };
        assert_eq!(
            verified(&["replace", "a * RATE", "nope", "--count", "1"]),
            "1 ROLLED_BACK"
        );
        assert_eq!(verified(&["rename", "cart.py#tax", "duty"]), "0 APPLIED");
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn tests_that_get_a_deleted_module_from_an_install_are_no_pass() {
    let suite = "import sys\nsys.path.append('installed')\nimport cart, rates\n\n\ndef test_it():\n    assert cart.total(2, 3)\n";
    let files = [
        ("cart.py", CART),
        ("rates.py", ""),
        ("spare.py", ""),
        ("installed/rates.py", ""),
        ("test_cart.py", suite),
    ];
    let project = project(&files);
    project.git(&["rm", "-q", "spare.py"]);
    after(&project, &[], "passed", "");
    project.git(&["rm", "-q", "rates.py"]);
    after(&project, &[], "inconclusive", "still load rates.py");
}

#[test]
#[ignore = "needs scripts/tools"]
fn the_tests_of_projects_that_use_the_changed_one_run_too() {
    let suite =
        |test| format!("import cart\n\n\ndef test_it():\n    assert cart.total(2, 3) {test}\n");
    let project = project(&[
        ("lib/pyproject.toml", "[project]\nname = \"shop-lib\"\n"),
        ("lib/cart.py", CART),
        ("lib/test_cart.py", &suite("> 0")),
        (
            "app/pyproject.toml",
            "[project]\nname = \"app\"\ndependencies = [\"shop_lib\"]\n",
        ),
        ("app/test_app.py", &suite("== 5")),
        ("go.work", "go 1.22\n\nuse ./base\nuse ./tool\n"),
        ("base/go.mod", "module base\n\ngo 1.22\n"),
        ("base/a.go", "package base\n\nconst Old = 1\n"),
        ("tool/go.mod", "module example.com/app\n\ngo 1.22\n"),
        (
            "tool/a.go",
            "package tool\n\nimport \"base\"\n\nconst N = base.Old\n",
        ),
    ]);
    after(
        &project,
        &[["lib/cart.py", "a + b", "a * b"]],
        "failed",
        "test_app",
    );
    after(
        &project,
        &[["base/a.go", "Old", "New"]],
        "failed",
        "base.Old",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_linter_that_objects_to_a_canary_has_loaded_nothing() {
    let source = "exports.total = (a, b) => a + b;\n";
    let project = project(&[
        (
            "package.json",
            r#"{"scripts": {"test": "! grep -q ignore cart.js && node --test --test-reporter=dot"}}"#,
        ),
        ("cart.js", source),
        ("old.js", source),
        (
            "cart.test.js",
            "require('node:test')('adds', () => require('./old').total(2, 3));\n",
        ),
    ]);
    after(
        &project,
        &[["cart.js", "a + b", "a - b"]],
        "inconclusive",
        "doesn't load cart.js",
    );
}
