//! What is planned for a function, before anything runs.

use recut_index::{Answers, Program, Sources};

use super::{Subject, inputs};

/// The calls that are to be tried, then the mutants as `before>after`. Or else the refusal.
fn planned(path: &str, source: &str) -> Result<Vec<String>, String> {
    let root = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n";
    std::fs::create_dir(root.path().join("src")).unwrap();
    for (path, text) in [
        (path, source),
        ("go.mod", "module a\n"),
        ("Cargo.toml", manifest),
    ] {
        std::fs::write(root.path().join(path), text).unwrap();
    }
    let sources = Sources::open(
        root.path(),
        recut_languages::ALL,
        Default::default(),
        Vec::new,
    );
    let answers = Answers::default();
    let subject = Subject::study(&Program::new(&sources, &answers), "f")
        .map_err(|it| it.reason.to_string())?;
    let calls = inputs::cases(&subject.callable).into_iter();
    let mutants = subject.mutants().concat().into_iter();
    let mutants = mutants.map(|it| format!("{}>{}", it.before, it.after));
    Ok(calls.map(|it| subject.call(it).1).chain(mutants).collect())
}

/// Each form is a file in which `§` is a place for a comment, and some of what is planned for it.
fn check_forms(path: &str, comment: &str, forms: &[(&str, &[&str])]) {
    for (source, expected) in forms {
        let plain = planned(path, &source.replace('§', "")).expect(source);
        for one in *expected {
            assert!(
                plain.iter().any(|it| it == one),
                "{one} in {source}: {plain:#?}"
            );
        }
        let commented = planned(path, &source.replace('§', comment)).expect(source);
        let commented = commented.iter().map(|it| it.replace(comment, ""));
        assert_eq!(Vec::from_iter(commented), plain, "{source}");
    }
}

#[test]
fn python() {
    let forms: &[(_, &[_])] = &[
        (
            "def f(§a: int§, §*, §b: bool = False§):\n    return (a §>§ 7 §and b)\n",
            &["f(8)", "f(3, b=True)", ">>>=", "7>8", "and>or"],
        ),
        (
            "def f(a: 'list[str] | None', §*rest: float, **more):\n    return a is not None\n",
            &["f(None)", "f([], 2.5, 0.0, 1.0)", "not>"],
        ),
        (
            "from typing import Literal\nasync def f(a: Literal['up'], b: dict[§str, int]):\n    return -b[a]\n",
            &["asyncio.run(f(\"up\", {}))", "->"],
        ),
        (
            "class A:\n    def __init__(self, §n=1):\n        self.n = n\n    def f(self§):\n        return len(str(self.n))\n",
            &["A().f()", "A(3).f()"],
        ),
        (
            "class A:\n    @staticmethod\n    def f(a, b=2):\n        return min(a, b)\nA.f(§[71, -2], b=§9)\n",
            &["A.f([71, -2], 9)", "min>max"],
        ),
    ];
    check_forms("a.py", " # *, c: str = '99') -> async\n", forms);
}

#[test]
fn typescript() {
    let forms: &[(_, &[_])] = &[
        (
            "export function §f(§a§: §'up' | null, b?§: boolean)§ { return a §===§ 'up' && b; }",
            &["f(\"up\")", "f(null, true)", "===>!==", "up>Xup"],
        ),
        (
            "type N = §number;\nexport const f = (a: readonly N[], ...b: string[]) §=> a.length<7;",
            &["f([])", "<><=", ".length>.length + 1"],
        ),
        (
            "export class A { constructor(§private n: Record<string, number>) {} f() { return this.n; } }",
            &["new A({}).f()"],
        ),
        (
            "export function f(e: any) { return e.constructor§.name + Math§.floor(e); }",
            &["f(3)", "floor>ceil"],
        ),
    ];
    check_forms("a.ts", " /* this, import('x'): 99) => { */ ", forms);
}

#[test]
fn go() {
    let forms: &[(_, &[_])] = &[
        (
            "package a\nfunc f(a, §b §int8, c ...[]§byte) §(n, m int)§ { return int(a)§*2, 0 }\nvar _, _ = f(§77, 1)\n",
            &["f(77, 1)", "*>+"],
        ),
        (
            "package a\ntype T §struct {\n\tx, §y string `json:\"y\"`\n\tp *T\n}\nfunc (t T) f() bool { return t.y == \"q\" }\n",
            &["(&T{y: \"q\", x: \"abc\"}).f()", "y>x"],
        ),
        (
            "package a\ntype L []rune\nfunc f(l L, m map[string]any, _ interface{}) int { return len(l) }\n",
            &["len(l)>len(l) + 1"],
        ),
        (
            "package a\nfunc f(b []byte) int { return 1 }\nvar _ = f([]byte(\"given\"))\n",
            &["f([]byte(\"given\"))"],
        ),
    ];
    check_forms("a.go", " /* func) { 99, */ ", forms);
}

#[test]
fn rust() {
    let forms: &[(_, &[_])] = &[
        (
            "§fn f<'a>(a§: §&'a §str, b: Option<§u8>) §-> §bool { a.len() §< 7 }",
            &["f(\"abc\", Some(8))", "f(\"abc\", None)", "<><="],
        ),
        (
            "fn f(a: &[u8], b: Vec<String>) -> u32 { #[allow(unused)] let c = core::cmp::max(1, u32::MAX); c }",
            &["f(b\"abc\", [].into())"],
        ),
        (
            "struct A(i8);\nimpl A { fn new(n: i8) -> Self { A(n) } fn f(§&self) -> bool { matches!(self.0, i8::MAX) } }",
            &["A::new(3).f()"],
        ),
        (
            "struct A;\nimpl A { fn f(§n: char) -> char { n } }",
            &["A::f('a')"],
        ),
    ];
    check_forms("src/lib.rs", " /* unsafe self, 99) { */\n", forms);
}

#[test]
fn shell() {
    let forms: &[(_, &[_])] = &[
        (
            "f() {§\n  [[ $1 -gt 7 && $2 > a ]] || return 3§\n  echo \"${2:-b}\" >&2 2>/dev/null\n}\n",
            &["f 8", "-gt>-ge", "3>4", ">X"],
        ),
        (
            "f() {\n  case $1 in§\n    up|down) ls \"$PATH\" | wc ;;\n  esac\n}\n[[ $0 != \"$BASH_SOURCE\" ]] || f given >log\n",
            &["f down", "f given"],
        ),
    ];
    check_forms("a.sh", " # $3 >file; /bin/rm 99", forms);
}

#[test]
fn what_can_reach_outside_is_refused_however_it_is_written() {
    let forms = [
        (
            "a.py",
            "import datetime\ndef f():\n    return (datetime.datetime # c\n .now())\n",
            "datetime.now",
        ),
        (
            "a.py",
            "import sys\ndef f(g):\n    return len(sys).maxsize\n",
            "`sys`",
        ),
        (
            "a.py",
            "import os\nhooks = {}\nhooks[\n1\n] = os.stat\ndef f(p):\n    return hooks[1](p)\n",
            "stores into",
        ),
        (
            "a.py",
            "def f(g):\n    return g.__globals__\n",
            "leads anywhere",
        ),
        (
            "a.ts",
            "export const f = () => Math /* c */ .random();",
            "Math.random",
        ),
        (
            "a.ts",
            "export const f = () => Math?.['random']();",
            "Math.random",
        ),
        (
            "a.ts",
            "export const f = (p: string) => p.constructor(p);",
            "leads anywhere",
        ),
        (
            "a.ts",
            "export const f = (p: string) => import /* c */ (p);",
            "loads",
        ),
        (
            "a.ts",
            "declare function g(): number;\nexport const f = () => g();",
            "elsewhere",
        ),
        (
            "a.go",
            "package a\nimport \"math/rand\"\nfunc f() int { return rand.Int() }\n",
            "math.rand",
        ),
        (
            "a.go",
            "package a\nfunc g() int /* { */\nfunc f() int { return g() }\n",
            "elsewhere",
        ),
        (
            "src/lib.rs",
            "fn f(p: &str) -> bool { ::std::fs::metadata(p).is_ok() }",
            "std.fs",
        ),
        (
            "src/lib.rs",
            "use std::mem;\nfn f(n: u8) -> i8 { unsafe { mem::transmute(n) } }",
            "transmute",
        ),
        (
            "src/lib.rs",
            "fn f() -> u8 { unsafe { std::arch::asm!(\"nop\") }; 1 }",
            "asm",
        ),
        (
            "src/lib.rs",
            "extern \"C\" { fn g() -> u8; }\nfn f() -> u8 { unsafe { g() } }",
            "elsewhere",
        ),
        ("a.sh", "f() { [ a > b ]; }\n", "redirects"),
        ("a.sh", "f() { echo \"${1:-`cat <list`}\"; }\n", "redirects"),
        ("a.sh", "f() { echo \"$(<list)\"; }\n", "redirects"),
        ("a.sh", "f() { cat <<END >out\na\nEND\n}\n", "redirects"),
        ("a.sh", "f() { echo a; } >out\n", "redirects"),
        ("a.sh", "f() { exec 3<>out; }\n", "redirects"),
        ("a.sh", "f() { time \"$1\"; }\n", "runs"),
        ("a.sh", "f() { ~/x; }\n", "runs"),
        ("a.sh", "f() { command -p ls; }\n", "runs"),
        ("a.sh", "f() { unset PATH; ls; }\n", "own programs"),
        ("a.sh", "f() { local PATH+=:/bin; ls; }\n", "own programs"),
        (
            "a.sh",
            "f() { BASH_CMDS[ls]=/bin/rm; ls; }\n",
            "own programs",
        ),
        (
            "a.sh",
            "f() { :; }\nif [[ $0 == \"$BASH_SOURCE\" ]]; then :; else f >log; fi\n",
            "loading",
        ),
        (
            "a.sh",
            "f() { :; }\n[[ $0 == \"$BASH_SOURCE\" ]] || f >log\n",
            "loading",
        ),
    ];
    for (path, source, named) in forms {
        let reason = planned(path, source).expect_err(source);
        assert!(
            reason.contains("isn't run on made-up inputs") && reason.contains(named),
            "{source}\n{reason}"
        );
    }
}
