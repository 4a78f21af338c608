//! `recut characterize`.

use serde_json::json;

use crate::client::Client;
use crate::project::{Project, run};

/// Pins `fee` in the last of `files`, then runs the test with the project's own `command`: on the
/// code as it is, and with a limit moved by one.
fn check_pins(files: &[(&str, &str)], test: &str, command: &str, expected: &[&str]) {
    let project = Project::committed(files);
    let done = project.recut_with_tools(&["characterize", "fee", "--apply", "--json"]);
    assert_eq!(done.outcome(), "0 APPLIED", "{}", done.out);
    let made = &done.json()["characterization"];
    assert_eq!(made["file"], test);
    let mutants = made["mutants"].as_array().unwrap();
    assert!(
        mutants.len() > 1 && mutants.iter().all(|it| it["caught"] == true),
        "{made:#}"
    );
    assert_eq!(
        project
            .git(&["status", "-suall", "--ignored"])
            .lines()
            .count(),
        1
    );
    let written = project.read(test);
    assert!(expected.iter().all(|it| written.contains(it)), "{written}");
    let run_it = || run(project.equipped("sh").args(["-c", command]), "");
    let original = run_it();
    assert_eq!(original.code, 0, "{}{}", original.out, original.err);
    project.edit(files[files.len() - 1].0, "50", "51");
    assert_ne!(run_it().code, 0);
    assert_eq!(
        project
            .recut_with_tools(&["characterize", "fee", "--json"])
            .outcome(),
        "1 NO_CHANGE"
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn python() {
    let source = "class Heavy(Exception):\n    pass\n\n\ndef fee(weight: int, *, rush: bool = False) -> str:\n\
                  \x20   if weight > 50:\n        raise Heavy(weight)\n    return str(weight + rush)\n";
    let files = [
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("src/shop/__init__.py", ""),
        ("src/shop/fees.py", source),
    ];
    let expected = [
        "from shop.fees import Heavy",
        "with pytest.raises(Heavy) as caught:",
        "rush=True",
    ];
    check_pins(
        &files,
        "tests/test_fee_characterization.py",
        "PYTHONPATH=src pytest",
        &expected,
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn typescript() {
    let source = "export function fee(weight: number): number[] {\n  if (weight > 50) throw new RangeError(`${weight}`);\n  return [weight];\n}\n";
    let files = [
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "node --test"}}"#,
        ),
        ("src/fees.ts", source),
    ];
    let expected = ["assert.deepEqual(fee(50), [50]);", "name: \"RangeError\""];
    check_pins(
        &files,
        "test/fee.characterization.test.ts",
        "node --test",
        &expected,
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn go() {
    let source = "package shop\n\nimport \"errors\"\n\nvar errHeavy = errors.New(\"heavy\")\n\nfunc fee(weight, parcels int) ([]int, error) {\n\
                  \tif weight > 50 {\n\t\treturn nil, errHeavy\n\t}\n\treturn make([]int, parcels), nil\n}\n";
    let files = [("go.mod", "module shop\n\ngo 1.22\n"), ("fees.go", source)];
    let command = "test -z \"$(gofmt -l .)\" && go test";
    check_pins(
        &files,
        "fee_characterization_test.go",
        command,
        &["\"heavy\"}", "no longer panics"],
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn rust() {
    let source = "fn fee(weight: u32, label: &str) -> Result<String, u32> {\n    if weight > 50 {\n        return Err(weight);\n    }\n    Ok(label.to_uppercase())\n}\n";
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", source)];
    check_pins(
        &files,
        "src/lib.rs",
        "cargo test --lib",
        &["mod fee_characterization", "\"Err(51)\""],
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn shell_commands_are_recorded_and_not_run() {
    let source = "#!/bin/bash\nfee() {\n  if [[ $1 -gt 50 ]]; then\n    touch \"refused-$1\"\n    return 3\n  fi\n  echo \"$1\"\n}\n\n\
                  if [[ ${BASH_SOURCE[0]} == \"$0\" ]]; then\n  fee \"$@\" >fees.txt\nfi\n";
    let command = "shellcheck -S warning test/*.bats && bats test";
    let mutated = source.replace("-gt 50", "-gt $((50))");
    check_pins(
        &[("fees.sh", &mutated)],
        "test/fee_characterization.bats",
        command,
        &["'touch refused-51'"],
    );
}

// Each: a function that can reach outside, and what its refusal names.
const REACHING_PYTHON: &[(&str, &str)] = &[
    (
        "from other import look as g\ndef f(p):\n    return g(p)\n",
        "f → look",
    ),
    ("def f(p):\n    return open(p).read()\n", "`open`"),
    (
        "from os import stat as max\ndef f(p):\n    return max(p)\n",
        "`os.stat`",
    ),
    (
        "import os\ndef f(p):\n    return os.path.join(p) + g(p)\ndef g(p):\n    return os.stat(p)\n",
        "f → g",
    ),
    (
        "def f(p):\n    import shutil\n    return shutil.which(p)\n",
        "shutil",
    ),
    (
        "import os\nclass A:\n    def __len__(self):\n        return os.getpid()\ndef f(p):\n    return len(A())\n",
        "os.getpid",
    ),
    (
        "import os\nhook = os.stat\ndef f(p):\n    return hook(p)\n",
        "os.stat",
    ),
    (
        "import os\nhooks = []\nhooks.append(os.stat)\ndef f(p):\n    return hooks[0](p)\n",
        "stores into",
    ),
    (
        "import os\nhook = len\ndef init():\n    global hook\n    hook = os.stat\ndef f(p):\n    return hook(p)\n",
        "os.stat",
    ),
    (
        "import os\ndef f(p, g=os.stat):\n    return g(p)\n",
        "os.stat",
    ),
    (
        "import os\ndef logged(g):\n    return os.stat\n@logged\ndef f(p):\n    return p\n",
        "os.stat",
    ),
    (
        "import other\ndef f(p):\n    return other.os.stat(p)\n",
        "os.stat",
    ),
    (
        "import time\ndef f(p):\n    return time.time()\n",
        "time.time",
    ),
];

const REACHING_TYPESCRIPT: &[(&str, &str)] = &[
    (
        "import { statSync as s } from 'node:fs';\nexport const f = (p: string) => s(p);\n",
        "fs.statSync",
    ),
    (
        "export function f(p: string) { return require('fs').statSync(p); }\n",
        "fs",
    ),
    (
        "export async function f(p: string) { return import(p); }\n",
        "loads",
    ),
    (
        "export function f(p: string) { return process.env[p]; }\n",
        "process.env",
    ),
    (
        "import * as fs from 'fs';\nconst { statSync } = fs;\nexport function f(p: string) { return statSync(p); }\n",
        "fs",
    ),
    (
        "import fs from 'fs';\nconst io = { look: fs.statSync };\nexport function f(p: string) { return io.look(p); }\n",
        "fs",
    ),
];

const REACHING_GO: &[(&str, &str)] = &[
    (
        "package a\nimport strings \"os\"\nfunc f(p string) error { return strings.Chdir(p) }\n",
        "os.Chdir",
    ),
    (
        "package a\nimport \"os\"\nvar look = os.Chdir\nfunc f(p string) error { return look(p) }\n",
        "os.Chdir",
    ),
    (
        "package a\nimport (\"fmt\"; \"os\")\ntype T struct{}\nfunc (T) String() string { return os.TempDir() }\nfunc f() string { return fmt.Sprint(T{}) }\n",
        "os.TempDir",
    ),
];

const REACHING_RUST: &[(&str, &str)] = &[
    (
        "fn f(p: &str) -> bool { std::fs::metadata(p).is_ok() }\n",
        "std.fs",
    ),
    (
        "use std::fs::metadata as drop;\nfn f(p: &str) -> bool { drop(p).is_ok() }\n",
        "std.fs",
    ),
    (
        "fn f(p: &str) -> String { format!(\"{:?}\", std::fs::metadata(p)) }\n",
        "std.fs",
    ),
    (
        "macro_rules! m { ($p:expr) => { std::fs::metadata($p) } }\nfn f(p: &str) -> bool { m!(p).is_ok() }\n",
        "it ",
    ),
    (
        "trait L { fn look(&self) -> bool; }\nimpl L for str { fn look(&self) -> bool { std::fs::metadata(self).is_ok() } }\nfn f(p: &str) -> bool { p.look() }\n",
        "std.fs",
    ),
    (
        "struct G;\nimpl Drop for G { fn drop(&mut self) { let _ = std::env::current_dir(); } }\nfn f() -> u8 { let _g = G; 1 }\n",
        "std.env",
    ),
];

const REACHING_SHELL: &[(&str, &str)] = &[
    ("f() { echo a >\"$1\"; }\n", "redirects"),
    (
        "f() { echo \"$(g)\"; }\ng() { read -r a <list; }\n",
        "redirects",
    ),
    ("f() { /bin/echo \"$1\"; }\n", "runs"),
    ("f() {\n  \"$1\" a\n}\n", "runs"),
    ("f() { a=$(\"$HOME/bin/x\"); }\n", "runs"),
    ("f() { eval \"$1\"; }\n", "runs"),
    ("f() { PATH=/bin ls; }\n", "own programs"),
    ("f() { echo a; }\nf >log\n", "loading its script"),
];

#[test]
fn what_can_reach_outside_is_declined_before_anything_runs() {
    let all = [
        ("a.py", REACHING_PYTHON),
        ("a.ts", REACHING_TYPESCRIPT),
        ("a.go", REACHING_GO),
        ("src/lib.rs", REACHING_RUST),
        ("a.sh", REACHING_SHELL),
    ];
    let mut wrong = Vec::new();
    for (path, source, named) in all
        .iter()
        .flat_map(|(path, all)| all.iter().map(move |it| (*path, it.0, it.1)))
    {
        let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n";
        let project = Project::new([
            (path, source),
            (
                "other.py",
                "import os\ndef look(p):\n    return os.stat(p)\n",
            ),
            ("go.mod", "module a\n"),
            ("Cargo.toml", manifest),
        ]);
        let mut command = project.command(&["characterize", &format!("{path}#f")]);
        // With no programs at hand, nothing runs even if the check fails.
        let done = run(command.env("PATH", project.beside("empty")), "");
        let has_run = project.beside("home/.cache/recut/gates-v2").exists();
        if has_run || !done.err.contains("isn't run on made-up inputs") || !done.err.contains(named)
        {
            wrong.push(format!("{source}{}{}", done.out, done.err));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_has_no_inputs_is_refused() {
    let source = "class Cart:\n    pass\ndef needs(cart: Cart):\n    return 1\ndef address():\n    return object()\nlimit = 1\n";
    let project = Project::new([
        ("a.py", source),
        ("A.java", "class A { int f() { return 1; } }\n"),
    ]);
    let cases = [
        ("needs", "1 BLOCKED"),
        ("limit", "1 NOT_SUPPORTED"),
        ("A.f", "1 NOT_SUPPORTED"),
    ];
    for (symbol, outcome) in cases {
        assert_eq!(
            project.recut(&["characterize", symbol, "--json"]).outcome(),
            outcome
        );
    }
    let reply = Client::writing(&project).call("characterize", json!({"symbol": "address"}));
    assert!(
        reply["next"]
            .as_str()
            .unwrap()
            .contains("RECUT_ALLOW_COMMANDS=1")
    );
}
