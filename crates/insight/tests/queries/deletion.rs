use recut_insight::{Readiness, Safe, delete_readiness, find_dead_code};

use crate::Tree;

/// `true` with its lines, `false`, or the kind of the first doubt.
fn verdict(it: &Readiness) -> String {
    let doubt = it.reasons.first().map(|reason| reason.kind);
    match it.safe {
        Safe::Yes => format!("{}-{}", it.deletion.start_line, it.deletion.end_line),
        Safe::No => "false".to_owned(),
        Safe::Unproven => (doubt.unwrap_or_else(|| it.unknown_dynamic_usages[0].kind)).to_owned(),
    }
}

/// Also requires the search of the whole tree to find just the symbols that may go.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[(&str, &str)]) {
    Tree::new(files).ask(|program| {
        let judge = |&(symbol, _): &(_, _)| (symbol, delete_readiness(program, symbol).unwrap());
        let answers: Vec<(&str, _)> = expected.iter().map(judge).collect();
        let verdicts: Vec<_> = answers.iter().map(|(at, it)| (*at, verdict(it))).collect();
        let verdicts: Vec<_> = verdicts.iter().map(|(at, it)| (*at, &**it)).collect();
        assert_eq!(verdicts, expected);
        let safe = answers.iter().filter(|(_, it)| it.safe == Safe::Yes);
        let mut safe: Vec<_> = safe.map(|(_, it)| it.symbol.id.clone()).collect();
        let dead = find_dead_code(program, "").unwrap().dead;
        let mut dead: Vec<_> = dead.into_iter().map(|it| it.id).collect();
        safe.sort();
        dead.sort();
        assert_eq!(dead, safe);
    });
}

#[test]
fn python() {
    let source = r#"import atexit, json
# Counts down.
def _recursive(n):
    return _recursive(n - 1)
_TABLE = {
    "a": 1,
}
class Lock:
    def __exit__(self, *args): ...
    def _unused(self): ...
    def _hook(self): ...
    _size = 3
class Child(Lock):
    def _hook(self): ...
class Lone:
    def _only(self): ...
class Encoder(json.tool.Unlisted):
    indent = 2
    def _maybe(self): ...
class _Plugin(Lock): ...
@atexit.register
def _registered(): ...
def _default(at=print("x")): ...
_started = print("x")
_one = _two = 1
def _imported(): ...
def _by_string(): ...
def public(): ...
__unittest = True
HANDLERS = ["_by_string"]
try:
    _probe = unicode
except NameError:
    pass
"#;
    let user = "from lib import _imported\ndef test_it(): ...\n";
    check(
        &[("lib.py", source), ("test_lib.py", user)],
        &[
            ("_recursive", "2-4"),
            ("_TABLE", "5-7"),
            ("_unused", "10-10"),
            ("__exit__", "protocol"),
            ("__unittest", "protocol"),
            ("Child._hook", "declared_elsewhere"),
            ("_size", "data"),
            ("_only", "entangled"),
            ("_maybe", "unknown_base"),
            ("_Plugin", "registered"),
            ("_registered", "registered"),
            ("_default", "effects"),
            ("_started", "effects"),
            ("_one", "entangled"),
            ("_probe", "entangled"),
            ("_imported", "false"),
            ("_by_string", "string"),
            ("public", "public"),
            ("test_it", "test"),
        ],
    );
}

#[test]
fn typescript() {
    let source = r#"// Copyright the authors.
/** One. */
function twice(a: string): string;
/** Two. */
function twice(a: number): number;
function twice(a: any) { return a + a; }
interface Unused { a: number }
const table = { a: [1, 2], f: () => start() }; // trailing
export class Cart {
  private stale() {}
  #hidden() {}
  open() {}
  private toJSON() {}
}
export function start() {}
const started = start();
class Eager { static { start(); } }
const left = 1, right = 2;
function crowded() {} start();
function passedOn() {}
export { passedOn };
export const joined = start
function between() {}
(start)()
"#;
    check(
        &[("lib.ts", source), ("script.js", "function global() {}\n")],
        &[
            ("twice", "2-6"),
            ("Unused", "7-7"),
            ("table", "8-8"),
            ("stale", "10-10"),
            ("Cart.#hidden", "11-11"),
            ("open", "public"),
            ("toJSON", "protocol"),
            ("Cart", "public"),
            ("global", "public"),
            ("started", "effects"),
            ("Eager", "effects"),
            ("left", "entangled"),
            ("crowded", "entangled"),
            ("between", "entangled"),
            ("passedOn", "false"),
        ],
    );
}

const GO_MOD: (&str, &str) = ("go.mod", "module example.com/shop\n");

#[test]
fn go() {
    let source = r#"package main

import "strings"

// stale is left over.
func stale() {}

type shape struct {
	sides int
}

var (
	limit = 3
	ready = Start()
)

const (
	first = iota
	Second
)

type sealed interface{ mark() }
type Box struct{}

func (Box) mark()            {}
func (Box) spare()           {}
func (Box) String() string   { return "" }
func shout(s string) string  { return strings.ToUpper(s) }
func Start() sealed          { return Box{} }
func init()                  {}
func main()                  {}
"#;
    check(
        &[GO_MOD, ("main.go", source)],
        &[
            ("stale", "5-6"),
            ("shape", "8-10"),
            ("limit", "13-13"),
            ("spare", "26-26"),
            ("sides", "data"),
            ("ready", "effects"),
            ("first", "entangled"),
            ("Box.mark", "declared_elsewhere"),
            ("String", "public"),
            ("shout", "orphans_import"),
            ("init", "entry_point"),
            ("main.go#main@31", "entry_point"),
        ],
    );
}

#[test]
fn only_a_use_of_a_dot_import_may_orphan_it() {
    let source = "package shop\n\nimport . \"strings\"\n\nfunc plain(n int) int { return n }\n\
                  func shout(s string) string { return ToUpper(s) }\n";
    let expected = [("plain", "5-5"), ("shout", "entangled")];
    check(&[GO_MOD, ("shop.go", source)], &expected);
}

#[test]
fn the_dead_symbols_of_a_tree_can_go_together() {
    let go = "package shop\n\nimport \"strings\"\n\n\
              func up() { strings.ToUpper(\"\") }\nfunc down() { strings.ToLower(\"\") }\n";
    let python = "class Pair:\n    def _one(self): ...\n    def _two(self): ...\n";
    let tree = Tree::new(&[GO_MOD, ("a.go", go), ("b.py", python)]);
    let found = tree.ask(|program| find_dead_code(program, "").unwrap());
    let dead: Vec<_> = found.dead.iter().map(|it| &it.name).collect();
    assert_eq!(dead, ["up", "Pair._one"]);
    let unproven: Vec<_> = found.unproven.iter().map(|it| &it.name).collect();
    assert_eq!(unproven, ["down", "Pair._two", "Pair"]);
}

#[test]
fn a_file_that_cannot_be_read_may_use_it() {
    let files = [("a.py", "def _helper(): ...\n"), ("b.py", "_helper(((\n")];
    check(&files, &[("a.py#_helper", "unreadable_file")]);
}

#[test]
fn java() {
    let source = r#"class Cart implements java.io.Serializable {
    /** Left over. */
    private int stale() {
        return 1;
    }
    private static class Spare {}
    private void used() {}
    void shared() { used(); }
    @Deprecated private void marked() {}
    private Object readResolve() { return this; }
    public static void main(String[] args) {}
}
"#;
    check(
        &[("Cart.java", source)],
        &[
            ("stale", "2-5"),
            ("Spare", "6-6"),
            ("used", "false"),
            ("shared", "public"),
            ("marked", "registered"),
            ("readResolve", "protocol"),
            ("main", "entry_point"),
        ],
    );
}

#[test]
fn rust() {
    let source = r#"//! The crate.
/// Left over.
#[inline]

// Really.
fn stale() {}
#[derive(Clone, Debug)]
pub(crate) struct Spare;
pub struct Cart;
impl Cart {
    fn unused(&self) {}
}
impl Drop for Cart {
    fn drop(&mut self) {}
}
const CHECKED: () = assert!(true);
#[unsafe(no_mangle)]
extern "C" fn linked() {}
fn printed() -> u8 { 1 }
#[test]
fn it_works() { println!("{}", printed()); }
"#;
    let manifest = "[package]\nname = \"shop\"\nedition = \"2024\"\n";
    check(
        &[("Cargo.toml", manifest), ("src/lib.rs", source)],
        &[
            ("stale", "2-6"),
            ("Spare", "7-8"),
            ("unused", "11-11"),
            ("drop", "public"),
            ("CHECKED", "effects"),
            ("linked", "registered"),
            ("printed", "false"),
            ("it_works", "test"),
        ],
    );
}

#[test]
fn csharp() {
    let source = r#"class Cart {
    /// <summary>Left over.</summary>
    int Stale() => 1;
    private void Used() {}
    internal void Shared() { Used(); }
    [System.Obsolete] void Marked() {}
    static void Main() {}
}
class Player : UnityEngine.MonoBehaviour {
    void Update() {}
}
"#;
    check(
        &[("Cart.cs", source)],
        &[
            ("Stale", "2-3"),
            ("Used", "false"),
            ("Shared", "public"),
            ("Marked", "registered"),
            ("Main", "entry_point"),
            ("Update", "registered"),
        ],
    );
}

#[test]
fn solidity() {
    let source = "contract Vault {\n    uint private slot;\n    /// Left over.\n\
                  function stale() private {}\n    function shared() internal {}\n}\n";
    let expected = [("stale", "3-4"), ("slot", "data"), ("shared", "public")];
    check(&[("Vault.sol", source)], &expected);
}

#[test]
fn sql() {
    let schema = ("schema.sql", "CREATE TABLE orders (id INT);\n");
    check(&[schema], &[("orders", "public")]);
}

#[test]
fn shell() {
    let library = "#!/bin/bash\n_stale() {\n  :\n}\noffered() { :; }\n";
    let script =
        "#!/bin/bash\nspare() { :; }\nclean() { :; }\nmain() { trap clean EXIT; }\nmain \"$@\"\n";
    check(
        &[("lib.sh", library), ("run.sh", script)],
        &[
            ("_stale", "2-4"),
            ("offered", "public"),
            ("spare", "2-2"),
            ("clean", "false"),
        ],
    );
}

#[test]
fn terraform() {
    let source = "locals {\n  stale = 1\n  used  = 2\n}\nvariable \"size\" {}\n\
                  resource \"null_resource\" \"web\" {\n  count = local.used\n}\n";
    check(
        &[("main.tf", source)],
        &[
            ("stale", "2-2"),
            ("used", "false"),
            ("size", "public"),
            ("web", "entry_point"),
        ],
    );
}
