use recut_architecture::{Cycle, Edge, ModuleGraph};

use crate::{Files, compared, with_program};

fn graph(files: Files) -> ModuleGraph {
    with_program(files, ModuleGraph::of)
}

fn spelled(edge: &Edge) -> String {
    let kind = edge.kind.word();
    format!("{}:{} {kind} {}", edge.from, edge.line, edge.to)
}

fn edges(files: Files) -> Vec<String> {
    graph(files).edges().iter().map(spelled).collect()
}

fn members(cycles: &[Cycle]) -> Vec<String> {
    let spell = |cycle: &Cycle| format!("{} {}", cycle.kind.word(), cycle.files.join(" "));
    cycles.iter().map(spell).collect()
}

#[test]
fn typescript_imports_have_their_kinds() {
    let main = "import { B } from './b';\nimport type { C } from './c';\nimport { D } from './d';\n\
        export { Shape } from './e';\nexport const f = (c: C, d: D) => [new B(), import('./f')];\n\
        import 'node:fs';\nimport './gone';\n";
    let graph = graph(&[
        ("a.ts", main),
        ("b.ts", "export * from './g';"),
        ("c.ts", "export class C {}"),
        ("d.ts", "export class D {}"),
        ("e.ts", "export interface Shape {}"),
        ("f.ts", "export {};"),
        ("g.ts", "export class B {}"),
        ("h.ts", "export class {{"),
    ]);
    let expected = [
        "a.ts:1 runtime b.ts",
        "a.ts:2 type-only c.ts",
        "a.ts:3 type-only d.ts",
        "a.ts:4 type-only e.ts",
        "a.ts:5 lazy f.ts",
        "b.ts:1 runtime g.ts",
    ];
    assert_eq!(Vec::from_iter(graph.edges().iter().map(spelled)), expected);
    assert_eq!(graph.outside()[0].specifier, "node:fs");
    assert_eq!(graph.unresolved()[0].specifier, "./gone");
    assert_eq!(graph.unreadable()[0].file, "h.ts");
    assert_eq!(
        graph.edges().iter().filter(|it| &*it.to == "g.ts").count(),
        1
    );
    assert_eq!(graph.dependents_of(&["g.ts"]), [("b.ts", 1), ("a.ts", 2)]);
}

#[test]
fn python_submodules_are_reached_without_their_package() {
    let found = edges(&[
        ("a.py", "from pkg import one, two\nimport pkg.three\n"),
        (
            "b.py",
            "from pkg.one import K\ndef f(k: K):\n    from pkg import VALUE\n",
        ),
        ("pkg/__init__.py", "from . import two\nVALUE = 1\n"),
        ("pkg/one.py", "class K: pass\n"),
        ("pkg/three.py", "\n"),
        ("pkg/two.py", "\n"),
    ]);
    let expected = [
        "a.py:1 runtime pkg/one.py",
        "a.py:2 runtime pkg/three.py",
        "a.py:1 runtime pkg/two.py",
        "b.py:3 lazy pkg/__init__.py",
        "b.py:1 runtime pkg/one.py",
        "pkg/__init__.py:1 runtime pkg/two.py",
    ];
    assert_eq!(found, expected);
}

const GO: Files = &[
    ("go.mod", "module x.org/m\n"),
    (
        "a/one.go",
        "package a\nimport \"x.org/m/b\"\nfunc One() { b.Used(); Two() }\n",
    ),
    (
        "a/two.go",
        "package a\nimport _ \"x.org/m/c\"\nfunc Two() { One() }\n",
    ),
    ("b/idle.go", "package b\n"),
    ("b/used.go", "package b\nfunc Used() {}\n"),
    ("c/c.go", "package c\n"),
    (
        "c/c_test.go",
        "package c_test\nimport \"x.org/m/a\"\nvar _ = a.One\n",
    ),
];

#[test]
fn go_files_depend_on_the_files_whose_names_they_use() {
    let expected = [
        "a/one.go:3 reference a/two.go",
        "a/one.go:2 runtime b/used.go",
        "a/two.go:3 reference a/one.go",
        "a/two.go:2 runtime c/c.go",
        "c/c_test.go:2 runtime a/one.go",
    ];
    assert_eq!(edges(GO), expected);
    assert_eq!(graph(GO).cycles(), []);
}

#[test]
fn a_cycle_of_go_packages_needs_no_cycle_of_files() {
    let idle = "package b\nimport \"x.org/m/a\"\nvar _ = a.Two\n";
    let cycles = compared(GO, &[("b/idle.go", idle)], &[]).cycles;
    assert_eq!(members(&cycles.introduced), ["runtime a/one.go b/idle.go"]);
    assert_eq!(cycles.introduced[0].example.len(), 2);
}

const LOOPS: Files = &[
    ("a.ts", "import './b';"),
    ("b.ts", "import './a';"),
    ("c.ts", "import './d'; export class C {}"),
    ("d.ts", "import type { C } from './c';"),
    ("e.ts", "import './f';"),
    ("f.ts", "export const load = () => import('./e');"),
];

#[test]
fn runtime_cycles_stand_apart_from_the_others() {
    let expected = ["runtime a.ts b.ts", "lazy e.ts f.ts", "type-only c.ts d.ts"];
    assert_eq!(members(&graph(LOOPS).cycles()), expected);
}

#[test]
fn a_change_is_told_the_cycles_that_it_makes_and_breaks() {
    let changes = &[("b.ts", "export {};"), ("d.ts", "import './c';")];
    let cycles = compared(LOOPS, changes, &[]).cycles;
    assert_eq!(members(&cycles.introduced), ["runtime c.ts d.ts"]);
    assert_eq!(members(&cycles.removed), ["runtime a.ts b.ts"]);
}

#[test]
fn a_cycle_that_moves_with_its_file_is_not_new() {
    let changes = &[
        ("a.ts", "import './lib/b';"),
        ("b.ts", ""),
        ("lib/b.ts", "import '../a';"),
    ];
    let cycles = compared(LOOPS, changes, &[("b.ts", "lib/b.ts")]).cycles;
    assert_eq!((cycles.introduced, cycles.removed), (vec![], vec![]));
}

#[test]
fn the_shortest_path_is_found() {
    let graph = graph(&[
        ("a.py", "import b\nimport c\n"),
        ("b.py", "import c\n"),
        ("c.py", "import d\n"),
        ("d.py", "\n"),
    ]);
    let path = |from, to| graph.shortest_path(|at| at == from, |at| at == to, |_| true);
    let steps: Vec<_> = path("a.py", "d.py")
        .unwrap()
        .into_iter()
        .map(spelled)
        .collect();
    assert_eq!(steps, ["a.py:2 runtime c.py", "c.py:1 runtime d.py"]);
    assert_eq!(path("d.py", "a.py"), None);
}

#[test]
fn uses_without_an_import_statement_are_edges_that_load_nothing() {
    let graph = graph(&[
        (
            "a/A.java",
            "package a;\nimport b.B;\npublic class A { B b; }\n",
        ),
        ("b/B.java", "package b;\npublic class B { a.A a; }\n"),
        ("lib.sh", "greet() { echo hi; }\n"),
        ("main.sh", ". ./lib.sh\ngreet\n"),
        ("main.tf", "output \"o\" { value = var.name }\n"),
        ("query.sql", "SELECT id FROM task;\n"),
        ("schema.sql", "CREATE TABLE task (id int);\n"),
        ("variables.tf", "variable \"name\" {}\n"),
    ]);
    let expected = [
        "a/A.java:2 reference b/B.java",
        "b/B.java:2 reference a/A.java",
        "main.sh:2 reference lib.sh",
        "main.tf:1 reference variables.tf",
        "query.sql:1 reference schema.sql",
    ];
    assert_eq!(Vec::from_iter(graph.edges().iter().map(spelled)), expected);
    assert_eq!(graph.cycles(), []);
}
