//! The gates that recut finds, run with the real tools.

use std::process::Command;

use serde_json::{Value, json};

use crate::project::{Project, Run, run};

impl Project {
    /// A program with the machine's toolchains and their caches, but recut's cache of its own.
    pub fn equipped(&self, program: &str) -> Command {
        let go_cache = run(Command::new("go").args(["env", "GOCACHE"]), "").out;
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env("GOCACHE", go_cache.trim());
        command.env("XDG_CACHE_HOME", self.beside("cache"));
        command.env_remove("CARGO_TARGET_DIR");
        command
    }

    pub fn recut_with_tools(&self, arguments: &[&str]) -> Run {
        run(
            self.equipped(env!("CARGO_BIN_EXE_recut")).args(arguments),
            "",
        )
    }

    pub fn gates(&self) -> Value {
        self.recut_with_tools(&["gate", "--json"]).json()
    }
}

/// Each gate's name and result.
#[track_caller]
fn assert_results(report: &Value, expected: &str) {
    let gates = report["gates"].as_array().into_iter().flatten();
    let results = gates.map(|it| format!("{} {}", it["name"], it["result"]).replace('"', ""));
    assert_eq!(
        results.collect::<Vec<_>>().join(", "),
        expected,
        "{report:#}"
    );
}

const NO_RETRY: (&str, &str) = ("recut.toml", "version = 1\n[gates]\nretries = 0\n");

/// In `source`, tests reach the line with `100` and not the one with `200`. `suite` has a test
/// named `spare`, which `disabled` takes out of the run.
fn check_stack(
    files: &[(&str, &str)],
    [source, suite]: [&str; 2],
    disabled: [&str; 2],
    gates: &str,
) {
    let project = Project::committed(&[files, &[NO_RETRY]].concat());
    let line = |text| {
        project
            .read(source)
            .lines()
            .position(|it| it.contains(text))
            .unwrap()
            + 1
    };
    let (reached, unreached) = (line("100"), line("200"));
    project.edit(source, "100", "50 * 2");
    project.edit(source, "200", "201");
    project.edit(suite, disabled[0], disabled[1]);
    let report = project.gates();
    assert_results(&report, &gates.replace("RESULT", "inconclusive"));
    let expected = json!([{"file": source, "reached": [reached], "unreached": [unreached]}]);
    assert_eq!(report["coverage"]["files"], expected, "{report:#}");
    assert_eq!(report["net"], "weak");
    assert_eq!(report["coverage"]["dropped"], true, "{report:#}");
    let missing = report["missingTests"].as_array().unwrap();
    assert!(
        missing.len() == 1 && missing[0].to_string().to_lowercase().contains("spare"),
        "{missing:?}"
    );

    project.git(&["checkout", "-q", "."]);
    project.edit(source, "100", "50 * 2");
    let report = project.gates();
    assert_results(&report, &gates.replace("RESULT", "pass"));
    assert_eq!(report["outcome"], "passed", "{report:#}");

    project.git(&["checkout", "-q", "."]);
    project.edit(source, "100", "101");
    let report = project.gates();
    assert_results(&report, &gates.replace("RESULT", "regression"));
    assert_eq!(
        (&report["net"], &report["coverage"]["dropped"]),
        (&json!("strong"), &json!(false))
    );
    assert_eq!(
        project.git(&["status", "-s", "--ignored"]),
        format!(" M {source}\n")
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn go() {
    let source = "package fee\n\nfunc Fee(n int) int {\n\tif n > 5 {\n\t\treturn 200\n\t}\n\treturn 100\n}\n\n\
                  func Spare() int {\n\treturn 1\n}\n";
    let suite = "package shop\n\nimport (\n\t\"testing\"\n\n\t\"shop/fee\"\n)\n\n\
                 func TestFee(t *testing.T) {\n\tif fee.Fee(1) != 100 {\n\t\tt.Fail()\n\t}\n}\n\n\
                 func TestSpare(t *testing.T) { fee.Spare() }\n";
    let apart =
        "package apart\n\nimport \"testing\"\n\nfunc TestApart(t *testing.T) { t.Fail() }\n";
    let files = [
        ("go.mod", "module shop\n\ngo 1.22\n"),
        ("fee/fee.go", source),
        ("shop_test.go", suite),
        ("apart/apart_test.go", apart),
    ];
    check_stack(
        &files,
        ["fee/fee.go", "shop_test.go"],
        ["TestSpare", "spare"],
        "go-test RESULT",
    );
}

const PYTHON: &str = "def fee(n):\n    if n > 5:\n        return 200\n    return max(\n        0,\n        100,\n    )\n\n\n\
                      def spare():\n    return 1\n";

#[test]
#[ignore = "needs scripts/tools"]
fn pytest() {
    let suite = "from fee import fee, spare\n\n\ndef test_fee():\n    assert fee(1) == 100\n\n\ndef test_spare():\n    spare()\n";
    let files = [
        ("pyproject.toml", ""),
        ("src/fee.py", PYTHON),
        ("tests/test_fee.py", suite),
    ];
    check_stack(
        &files,
        ["src/fee.py", "tests/test_fee.py"],
        ["test_spare", "unused"],
        "pytest RESULT",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn unittest() {
    let suite = "import unittest\nfrom fee import fee, spare\n\n\nclass Fees(unittest.TestCase):\n\
                 \x20   def test_fee(self):\n        \"\"\"A title.\"\"\"\n        self.assertEqual(fee(1), 100)\n\n\
                 \x20   def test_spare(self):\n        spare()\n";
    let files = [("fee.py", PYTHON), ("tests/test_fee.py", suite)];
    let skipped = [
        "    def test_spare",
        "    @unittest.skip('')\n    def test_spare",
    ];
    check_stack(
        &files,
        ["fee.py", "tests/test_fee.py"],
        skipped,
        "unittest RESULT",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn typescript() {
    let source = "export function fee(n: number): number {\n  if (n > 5) {\n    return 200;\n  }\n  return 100;\n}\n\
                  export function spare(): number {\n  return 1;\n}\n";
    let suite = "import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { fee, spare } from './src/fee.ts';\n\
                 test('fee', () => assert.equal(fee(1), 100));\ntest('spare', () => { spare(); });\n";
    let files = [
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "node --test"}}"#,
        ),
        (
            "tsconfig.json",
            r#"{"include": ["src"], "compilerOptions": {"lib": ["es5"]}}"#,
        ),
        ("src/fee.ts", source),
        ("src/old.ts", "export const wrong: string = 1;\n"),
        ("fee.test.js", suite),
    ];
    let skipped = ["test('spare", "test.skip('spare"];
    check_stack(
        &files,
        ["src/fee.ts", "fee.test.js"],
        skipped,
        "tsc old-failure, npm-test RESULT",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn rust() {
    let source = "pub fn fee(n: u32) -> u32 {\n    if n > 5 {\n        return 200;\n    }\n    100\n}\n\n\
                  pub fn spare() -> u32 {\n    1\n}\n";
    let suite = "#[test]\nfn fee() {\n    assert_eq!(shop::fee(1), 100);\n}\n\n#[test]\nfn spare() {\n    shop::spare();\n}\n";
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", source),
        ("tests/fees.rs", suite),
    ];
    check_stack(
        &files,
        ["src/lib.rs", "tests/fees.rs"],
        ["fn spare", "#[ignore]\nfn spare"],
        "cargo-test RESULT",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn shell() {
    let source = "#!/bin/bash\nfee() {\n  if (($1 > 5)); then\n    echo $((200))\n  else\n    echo $((100))\n  fi\n}\n\n\
                  spare() {\n  echo 1\n}\n";
    let suite = "setup() { source \"$BATS_TEST_DIRNAME/../fee.sh\"; }\n\
                 @test \"fee\" {\n  run fee 1\n  [ \"$output\" = 100 ]\n}\n@test \"spare\" {\n  spare\n}\n";
    let files = [("fee.sh", source), ("test/fee.bats", suite)];
    check_stack(
        &files,
        ["fee.sh", "test/fee.bats"],
        ["  spare\n", "  skip\n"],
        "shellcheck pass, bats RESULT",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn linters_and_compilers_count_only_what_is_new() {
    let workflow = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo ${{ github.nope }}\n";
    let project = Project::committed(&[
        (".github/workflows/ci.yml", workflow),
        ("run.sh", "#!/bin/sh\necho \"$old\"\n"),
        ("tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"]}}"#),
        ("a.ts", "export const wrong: string = 1;\n"),
    ]);
    project.edit(".github/workflows/ci.yml", "on: push", "name: CI\non: push");
    project.edit("run.sh", "echo \"$old", "\necho \"$renamed");
    project.git(&["mv", "a.ts", "moved.ts"]);
    let report = project.gates();
    assert_results(
        &report,
        "actionlint old-failure, tsc old-failure, shellcheck old-failure",
    );
    assert_eq!(report["outcome"], "passed");
    project.edit(
        ".github/workflows/ci.yml",
        "    steps",
        "    needs: gone\n    steps",
    );
    project.edit("run.sh", "\necho", "cd somewhere\necho");
    project.edit("moved.ts", ";", ", other = absent;");
    assert_results(
        &project.gates(),
        "actionlint regression, tsc regression, shellcheck regression",
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn terraform_drift_is_a_regression_and_a_moved_block_is_not() {
    let main = "terraform {\n  required_version = \">= 1.4\"\n}\n\nresource \"terraform_data\" \"old\" {\n  input = \"a\"\n}\n";
    let project = Project::committed(&[("main.tf", main), (".gitignore", "*.tfstate\n")]);
    let applied = run(
        project.equipped("tofu").args(["apply", "-auto-approve"]),
        "",
    );
    assert_eq!(applied.code, 0, "{}", applied.err);
    let state = project.read("terraform.tfstate");
    project.edit("main.tf", "\"old\"", "\"new\"");
    let report = project.gates();
    assert_results(
        &report,
        "terraform-fmt pass, tflint pass, terraform-validate pass, terraform-plan regression",
    );
    assert!(
        report["gates"][3]["regressions"]
            .to_string()
            .contains("delete terraform_data.old")
    );
    let moved = "\nmoved {\n  from = terraform_data.old\n  to   = terraform_data.new\n}\n";
    project.write("main.tf", &(project.read("main.tf") + moved));
    let report = project.gates();
    assert_eq!(
        (&report["outcome"], &report["net"]),
        (&json!("passed"), &json!("strong")),
        "{report:#}"
    );
    project.edit(
        "main.tf",
        "input = \"a\"\n}",
        "input   = var.absent\n}\nvariable \"unused\" {}",
    );
    let all = "terraform-fmt regression, tflint regression, terraform-validate regression, terraform-plan regression";
    assert_results(&project.gates(), all);
    assert_eq!(project.read("terraform.tfstate"), state);
}
