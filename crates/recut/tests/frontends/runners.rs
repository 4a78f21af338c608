//! `--verify` with real test runners and no `recut.toml`. `scripts/tools` installs them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::{Project, run};

/// A folder that `scripts/tools` fills.
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools");
    (path.join(name).canonicalize())
        .unwrap_or_else(|_| panic!("run scripts/tools to install {name}"))
}

impl Project {
    /// One step of setting the project up. `$1` is `argument`.
    #[track_caller]
    fn set_up(&self, script: &str, argument: &Path) {
        let mut shell = self.equipped("sh");
        let done = run(shell.args(["-ec", script, "sh"]).arg(argument), "");
        assert_eq!(done.code, 0, "{}{}", done.out, done.err);
    }

    pub fn commit_tree(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Change"]);
    }

    fn verified(&self, request: &[&str]) -> (i32, Value) {
        let done = self.recut_with_tools(&[request, &["--verify", "--json"]].concat());
        (done.code, done.json())
    }

    /// Gives the gates' report.
    #[track_caller]
    pub fn assert_refuses(&self, old: &str, new: &str) -> Value {
        let state = || self.git(&["status", "-suall", "--ignored"]);
        let before = state();
        let (code, reply) = self.verified(&["replace", old, new, "--count", "1"]);
        assert_eq!((code, state()), (1, before), "{reply:#}");
        reply["gates"].clone()
    }

    /// A test whose name holds `test` must be what fails.
    #[track_caller]
    pub fn assert_catches(&self, old: &str, new: &str, test: &str) {
        let report = self.assert_refuses(old, new);
        let gates = report["gates"].as_array().into_iter().flatten();
        let mut regressed = gates.filter(|it| it["result"] == "regression");
        let names_it = |gate: &Value| gate["regressions"].to_string().contains(test);
        assert!(regressed.any(names_it), "{report:#}");
    }

    #[track_caller]
    pub fn assert_keeps_rename(&self, source: &str) {
        let symbol = format!("{source}#total");
        let (code, reply) = self.verified(&["rename", &symbol, "amount"]);
        assert_eq!(code, 0, "{reply:#}");
        assert_eq!(reply["gates"]["outcome"], "passed", "{reply:#}");
        assert!(self.read(source).contains("amount("));
    }
}

/// In `source`, `total` gives `a + b`, which the test `adds` checks.
#[track_caller]
pub fn check_both_ways(project: &Project, source: &str) {
    project.assert_catches("a + b", "a - b", "adds");
    project.assert_keeps_rename(source);
}

fn check_node(runner: &str, manifest: &str, source: &str, suite: &str) {
    let project = Project::committed(&[
        (".gitignore", "node_modules\n"),
        ("package.json", manifest),
        ("src/cart.js", source),
        ("test/cart.test.js", suite),
    ]);
    project.set_up("cp -RP \"$1\"/node_modules .", &tool(runner));
    check_both_ways(&project, "src/cart.js");
}

const COMMONJS: &str = "function total(a, b) {\n  return a + b;\n}\nmodule.exports = { total };\n";

#[test]
#[ignore = "needs scripts/tools"]
fn jest() {
    let suite = "const { total } = require('../src/cart');\ntest('adds', () => expect(total(2, 3)).toBe(5));\n";
    check_node("jest", r#"{"scripts": {"test": "jest"}}"#, COMMONJS, suite);
}

#[test]
#[ignore = "needs scripts/tools"]
fn mocha() {
    let suite = "const assert = require('assert');\nconst { total } = require('../src/cart');\n\
                 it('adds', () => assert.equal(total(2, 3), 5));\n";
    check_node(
        "mocha",
        r#"{"scripts": {"test": "mocha"}}"#,
        COMMONJS,
        suite,
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn vitest() {
    let manifest = r#"{"type": "module", "scripts": {"test": "vitest"}}"#;
    let source = "export function total(a, b) {\n  return a + b;\n}\n";
    let suite = "import { expect, test } from 'vitest';\nimport { total } from '../src/cart';\n\
                 test('adds', () => expect(total(2, 3)).toBe(5));\n";
    check_node("vitest", manifest, source, suite);
}

const PYTHON_IGNORED: &str = ".venv\n*.egg-info\n__pycache__\n*.sqlite3\n";

fn install(project: &Project, packages: &str) {
    let pip = "pip --python .venv/bin/python install --quiet --no-compile --no-index";
    let script = format!(
        "python3 -m venv --without-pip .venv; {pip} --find-links \"$1\" coverage {packages}"
    );
    project.set_up(&script, &tool("wheels"));
}

/// The install names the user's tree, and not the copy.
#[test]
#[ignore = "needs scripts/tools"]
fn pytest_in_an_editable_install() {
    let manifest = "[project]\nname = \"shop\"\nversion = \"1\"\n[tool.setuptools.packages.find]\nwhere = [\"code\"]\n";
    let suite = "from shop.cart import total\n\n\ndef test_adds():\n    assert total(2, 3) == 5\n";
    let project = Project::committed(&[
        (".gitignore", PYTHON_IGNORED),
        ("pyproject.toml", manifest),
        ("code/shop/__init__.py", ""),
        ("code/shop/cart.py", "def total(a, b):\n    return a + b\n"),
        ("tests/test_cart.py", suite),
    ]);
    install(&project, "pytest --editable .");
    check_both_ways(&project, "code/shop/cart.py");
}

/// Its test needs the settings and the database that only `manage.py test` provides.
#[test]
#[ignore = "needs scripts/tools"]
fn django() {
    let models = "from django.db import models\n\n\nclass Line(models.Model):\n    price = models.IntegerField()\n\n\
                  \x20   def twice(self):\n        return total(self.price, self.price)\n\n\n\
                  def total(a, b):\n    return a + b\n";
    let suite = "from django.test import TestCase\n\nfrom .models import Line, total\n\n\nclass LineTest(TestCase):\n\
                 \x20   def test_adds(self):\n        self.assertEqual(total(Line.objects.create(price=2).price, 3), 5)\n";
    let project = Project::new([
        (".gitignore", PYTHON_IGNORED),
        ("cart/__init__.py", ""),
        ("cart/models.py", models),
        ("cart/tests.py", suite),
    ]);
    install(&project, "django");
    let start = "$1 -m django startproject mysite .; echo 'INSTALLED_APPS += [\"cart\"]' >>mysite/settings.py";
    project.set_up(start, Path::new(".venv/bin/python"));
    project.commit_tree();
    check_both_ways(&project, "cart/models.py");
}

pub const CART: &str = "src/main/java/shop/Cart.java";
pub const CART_TEST: &str = "src/test/java/shop/CartTest.java";

/// The Maven fixture in `folder`, built offline. It isn't committed yet.
pub fn maven_project(folder: &str) -> Project {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/maven");
    let read = |path| std::fs::read_to_string(fixture.join(path)).unwrap();
    let project =
        Project::new(["pom.xml", CART, CART_TEST].map(|it| (format!("{folder}{it}"), read(it))));
    let repository = tool("maven/repository");
    // Debian's Surefire is a version that was published nowhere else.
    let plugin = repository.join("org/apache/maven/plugins/maven-surefire-plugin");
    let version = ["2.22.3", "2.22.2"]
        .into_iter()
        .find(|it| plugin.join(it).is_dir());
    let options = format!(
        "--offline\n-Dmaven.repo.local={}\n-Dsurefire.version={}\n",
        repository.display(),
        version.unwrap()
    );
    project.write(".mvn/maven.config", &options);
    project.write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1\n");
    project.write(".gitignore", "target\nbuild\n.gradle\n");
    project
}

#[test]
#[ignore = "needs scripts/tools"]
fn maven() {
    let project = maven_project("");
    project.commit_tree();
    check_both_ways(&project, CART);
}
