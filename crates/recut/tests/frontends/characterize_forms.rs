//! `recut characterize` on each way to declare a function, and what it counts as a catch.

use serde_json::Value;

use crate::project::{Project, run};

const NODE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
const PYTEST: (&str, &str) = ("pyproject.toml", "[tool.pytest.ini_options]\n");

/// Each form is a file's text and a symbol in it. The test that is written must pass under `command`,
/// and fail once `2` is `3`.
fn check_forms(manifest: (&str, &str), path: &str, command: &str, forms: &[(&str, &str)]) {
    for (source, symbol) in forms {
        let project = Project::committed(&[manifest, (path, source)]);
        let symbol = format!("{path}{symbol}");
        let done = project.recut_with_tools(&["characterize", &symbol, "--apply", "--json"]);
        assert_eq!(done.outcome(), "0 APPLIED", "{source}\n{}", done.out);
        let test = || run(project.equipped("sh").args(["-c", command]), "");
        let original = test();
        assert_eq!(
            original.code, 0,
            "{source}\n{}{}",
            original.out, original.err
        );
        project.edit(path, "2", "3");
        assert_ne!(test().code, 0, "{source}");
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn commonjs_exports() {
    let forms = [
        ("exports.f = n => n*2;", "#f"),
        (
            "exports.delete = async function (n) { return n * 2; };",
            "#delete",
        ),
        ("module.exports.f = function f(n) { return n * 2; };", "#f"),
        (
            "exports.g = n => n * 2;\nexports.f = n => exports.g(n) + 1;",
            "#f",
        ),
        (
            "module.exports = { rate: 2, f(n) { return n * this.rate; } };",
            "#f",
        ),
        (
            "const api = { f: (n) => n * 2 };\nmodule.exports = api;",
            "#f",
        ),
        (
            "function f(n) { return n * 2; }\nmodule.exports = { g: f };",
            "#f",
        ),
        ("function f(n) { return n * 2; }\nexports.g = f;", "#g"),
        ("module.exports = function f(n) { return n * 2; };", "#f"),
        (
            "module.exports = function (n) { return n * 2; };",
            "#default",
        ),
        ("module.exports = n => n * 2;", ""),
        (
            "module.exports = class A { f(n) { return n * 2; } };",
            "#A.f",
        ),
        (
            "class A { static f(n) { return n * 2; } }\nexports.B = A;",
            "#A.f",
        ),
    ];
    check_forms(NODE, "late-fee.js", "node --test", &forms);
}

#[test]
#[ignore = "needs scripts/tools"]
fn es_exports() {
    let forms = [
        ("export const f = (n: number) => n * 2;", "#f"),
        (
            "function f(n: number) { return n * 2; }\nexport { f as g };",
            "#f",
        ),
        (
            "export default function (n: number) { return n * 2; }",
            "#default",
        ),
        ("export class A { f(n: number) { return n * 2; } }", "#A.f"),
        (
            "export const api = { f(n: number) { return n * 2; } };",
            "#f",
        ),
        (
            "export function f(n: 1): number;\nexport function f(n: number): number;\nexport function f(n: number) { return n * 2; }",
            "#f",
        ),
    ];
    let manifest = ("package.json", r#"{"type": "module"}"#);
    check_forms(manifest, "fee.ts", "node --test", &forms);
}

#[test]
#[ignore = "needs scripts/tools"]
fn go_methods() {
    let sources = [
        "type T struct{ w, h int }\n\nfunc (t T) M(w int) int { return t.w*t.h*2 + w }",
        "type T struct {\n\tnext *T\n\tall  []int `json:\"all\"`\n}\n\nfunc (t *T) M(at int) int { return t.all[at] * 2 }",
        "type T struct{ n int }\n\nfunc (t *T) M() { t.n *= 2 }",
        "type T int\n\nfunc (t T) M() T { return t * 2 }",
        "type T []int\n\nfunc (t *T) M(n int) { *t = append(*t, n*2) }",
    ];
    let sources = sources.map(|it| format!("package shop\n\n{it}\n"));
    let forms: Vec<_> = sources.iter().map(|it| (&**it, "#T.M")).collect();
    let command = "test -z \"$(gofmt -l .)\" && go test";
    check_forms(
        ("go.mod", "module shop\n\ngo 1.22\n"),
        "t.go",
        command,
        &forms,
    );
}

#[test]
fn an_export_that_reaches_outside_through_its_module_is_declined() {
    let look = "p => require('fs').statSync(p)";
    for source in [
        format!("exports.g = {look};\nexports.f = p => exports.g(p);"),
        format!("exports.g = {look};\nexports.f = function (p) {{ return this.g(p); }};"),
        format!("module.exports = {{ g: {look}, f(p) {{ return this['g'](p); }} }};"),
        format!("exports.f = p => p;\nmodule.exports = {{ f: {look} }};"),
        format!("exports.g = p => p;\nexports.f = p => exports.g(p);\nexports.g = {look};"),
        "exports.f = p => exports.setElsewhere(p);".to_owned(),
    ] {
        let project = Project::new([NODE, ("a.js", &source)]);
        let line = source
            .lines()
            .position(|it| it.contains("f =") || it.contains("f(p"))
            .unwrap();
        let mut command = project.command(&["characterize", &format!("a.js#f@{}", line + 1)]);
        let done = run(command.env("PATH", project.beside("empty")), "");
        let is_declined =
            ["isn't run on made-up inputs", "doesn't export"].map(|it| done.err.contains(it));
        assert!(is_declined.contains(&true), "{source}\n{}", done.err);
    }
}

fn characterized(source: &str, more: &[(&str, &str)]) -> Value {
    let project = Project::committed(&[&[PYTEST, ("a.py", source)][..], more].concat());
    project
        .recut_with_tools(&["characterize", "f", "--json"])
        .json()
}

#[test]
#[ignore = "needs scripts/tools"]
fn functions_without_operators_have_mutants() {
    for (source, before) in [
        ("def f(name: str):\n    return name.strip()\n", ".strip()"),
        ("def f(n: int):\n    return abs(n)\n", "abs"),
        ("def f(a: int, b: int):\n    return [b, a]\n", "b"),
        ("def f(name: str):\n    return f\"Dear {name}\"\n", "Dear "),
    ] {
        let reply = characterized(source, &[]);
        let mutant = &reply["characterization"]["mutants"][0];
        assert_eq!(mutant["before"], before, "{reply:#}");
        assert_eq!(mutant["caught"], true, "{reply:#}");
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_test_that_catches_no_real_mutant_is_not_offered() {
    for source in [
        "def f(a):\n    return a\n",
        // Its result differs from run to run.
        "def f():\n    return object()\n",
        // No made-up input gets past the guard.
        "def f(a: int):\n    match a:\n        case complex():\n            return a * 2\n    return None\n",
        // Its one mutant fails on every input.
        "def f(a: str):\n    return a + a\n",
    ] {
        let reply = characterized(source, &[]);
        assert_eq!(reply["status"], "UNPROVEN", "{source}{reply:#}");
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_runner_that_runs_out_of_time_on_a_mutant_has_caught_nothing() {
    let hook = "import threading\n\nif '-' in open('a.py').read():\n    threading.Event().wait()\n";
    let settings = ("recut.toml", "version = 1\n[gates]\ntimeout = 5\n");
    let reply = characterized(
        "def f(a, b):\n    return a + b\n",
        &[("conftest.py", hook), settings],
    );
    assert_eq!(reply["status"], "UNPROVEN", "{reply:#}");
    assert!(reply["reason"].to_string().contains("ran out of time"));
}
