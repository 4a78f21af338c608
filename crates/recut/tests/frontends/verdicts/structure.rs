//! What is conserved and what isn't. Each allowance is shown beside the nearest change that it
//! mustn't let through. The cases add careless diffs of every refactoring.

use super::{CART, Files, GONE, changed, column, verdict, verify};

#[track_caller]
fn assert_structure(expected: &str, before: Files, after: Files) {
    let reply = verdict(before, after);
    assert_eq!(reply["structure"], expected, "{after:?}\n{reply:#}");
}

/// `text` with its first `old` replaced.
#[track_caller]
fn with(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replacen(old, new, 1)
}

const REPORT: &str = "import math\n\n\n\
    def area(radius, unit):\n    return f\"{math.pi * radius ** 2} {unit}\"\n\n\n\
    def _twice(n):\n    return n * 2\n\n\n\
    def report(rows, floor):\n    total = 0\n    for row in rows:\n        if row > floor:\n            total += row\n    \
    print(area(_twice(total), \"cm\"))\n";

#[test]
fn several_refactorings_by_another_hand_are_explained_together() {
    let shapes = "import math\n\n\ndef disc_area(unit, radius):\n    return f'{math.pi * radius ** 2} {unit}'\n";
    let report = "from shapes import disc_area\n\n\n\
        def report(rows, floor):\n    total = _sum_above(floor, rows)\n    print(disc_area('cm', total * 2))\n\n\n\
        def _sum_above(limit: int, values: list) -> int:\n    \"\"\"Adds up the large ones.\"\"\"\n    result = 0\n    \
        for value in values:\n        if value > limit:\n            result += value\n    return result\n";
    let before = [("report.py", REPORT)];
    let reply = verdict(&before, &[("report.py", report), ("shapes.py", shapes)]);
    let mut operations = column(&reply["explained"], "operation");
    operations.sort();
    let all = [
        "change_signature",
        "extract_function",
        "inline_function",
        "move_symbol",
        "rename_symbol",
    ];
    assert_eq!(
        (&reply["structure"], &operations[..]),
        (&"CONSERVED".into(), &all[..]),
        "{reply:#}"
    );

    for (old, new) in [
        ("> limit", ">= limit"),
        ("(floor, rows)", "(rows, floor)"),
        ("result = 0", "result = 1"),
        ("* 2))", "* 3))"),
    ] {
        let reply = verdict(
            &before,
            &[
                ("report.py", &with(report, old, new)),
                ("shapes.py", shapes),
            ],
        );
        assert_ne!(reply["structure"], "CONSERVED", "{new}");
    }
}

#[test]
fn an_extracted_expression_is_explained_if_its_function_is_defined_in_time() {
    let before = [(
        "a.py",
        "def adult(age):\n    if age >= 18:\n        print(age)\n\n\nadult(3)\n",
    )];
    let (caller, call) = (
        "def adult(age):\n    if _is_grown(age):\n        print(age)\n\n\n",
        "adult(3)\n",
    );
    let helper = "def _is_grown(years):\n    return years >= 18\n\n\n";
    assert_structure(
        "CONSERVED",
        &before,
        &[("a.py", &[caller, helper, call].concat())],
    );
    assert_structure(
        "UNEXPLAINED",
        &before,
        &[("a.py", &[caller, call, helper].concat())],
    );
    for head in ["(years: Years)", "(years=print())"] {
        let helper = with(helper, "(years)", head);
        assert_structure(
            "UNEXPLAINED",
            &before,
            &[("a.py", &[caller, &helper, call].concat())],
        );
    }
}

#[test]
fn declarations_may_change_places_where_nothing_can_tell() {
    let table = [
        (
            "a.py",
            "",
            "def a(): pass\n",
            "def b(): pass\n",
            "CONSERVED",
        ),
        ("a.py", "", "def a(): pass\n", "LIMIT = 1\n", "CONSERVED"),
        ("a.py", "", "def a(): pass\n", "b = a\n", "UNEXPLAINED"),
        (
            "a.py",
            "import x\n",
            "def a(): pass\n",
            "x.run()\n",
            "UNEXPLAINED",
        ),
        (
            "a.py",
            "",
            "def a(): return 1\n",
            "def a(): return 2\n",
            "not",
        ),
        (
            "a.py",
            "from x import d\n",
            "@d\ndef a(): pass\n",
            "@d\ndef b(): pass\n",
            "not",
        ),
        ("a.js", "", "function a() {}\n", "a();\n", "CONSERVED"),
        ("a.js", "", "const a = () => {};\n", "a();\n", "UNEXPLAINED"),
        (
            "a.go",
            "package a\n",
            "func a() {}\n",
            "var b = 1\n",
            "CONSERVED",
        ),
        (
            "a.go",
            "package a\n",
            "func init() { print(1) }\n",
            "func init() { print(2) }\n",
            "not",
        ),
        (
            "a.rs",
            "",
            "#[inline]\nfn a() {}\n",
            "fn b() {}\n",
            "CONSERVED",
        ),
        (
            "a.rs",
            "",
            "macro_rules! m { () => {} }\n",
            "fn b() { m!() }\n",
            "UNEXPLAINED",
        ),
        ("a.sh", "", "a() { :; }\n", "a\n", "UNEXPLAINED"),
    ];
    for (path, head, one, other, expected) in table {
        let reply = verdict(
            &[(path, &[head, one, other].concat())],
            &[(path, &[head, other, one].concat())],
        );
        let structure = reply["structure"].as_str().unwrap();
        assert!(
            structure == expected || (expected == "not" && structure != "CONSERVED"),
            "{one}{other}{reply:#}"
        );
    }
}

#[test]
fn imports_may_be_regrouped_but_must_bind_and_load_the_same() {
    let modules = [
        ("a.js", "export const x = 1;\nexport const y = 2;\n"),
        ("b.js", "export const x = 3;\nexport const z = 4;\n"),
        ("one.js", "console.log(1);\n"),
        ("two.js", "console.log(2);\n"),
    ];
    let main = "import './one.js';\nimport './two.js';\nimport { x, y } from './a.js';\nimport { z } from './b.js';\nconsole.log(x, y, z);\n";
    let before = [&modules[..], &[("main.js", main)]].concat();
    let table = [
        (
            "{ x, y } from './a.js';",
            "{ y } from './a.js';\nimport { x } from './a.js';",
            "CONSERVED",
        ),
        (
            "{ x, y } from './a.js';\nimport { z }",
            "{ y } from './a.js';\nimport { x, z }",
            "UNEXPLAINED",
        ),
        (
            "'./one.js';\nimport './two.js'",
            "'./two.js';\nimport './one.js'",
            "UNEXPLAINED",
        ),
        ("import './one.js';\n", "", "UNEXPLAINED"),
        ("./a.js", "./a", "UNEXPLAINED"),
        ("{ z }", "{ z, nothing }", "UNEXPLAINED"),
    ];
    for (old, new, expected) in table {
        assert_structure(expected, &before, &[("main.js", &with(main, old, new))]);
    }
}

#[test]
fn a_name_may_be_reached_through_its_module_unless_it_is_rebound() {
    let state = "level = 1\n\n\ndef bump():\n    global level\n    level += 1\n";
    let before = [
        ("state.py", state),
        (
            "app.py",
            "import state\n\nstate.bump()\nprint(state.level)\n",
        ),
    ];
    let function = "import state\nfrom state import bump\n\nbump()\nprint(state.level)\n";
    let variable = "import state\nfrom state import level\n\nstate.bump()\nprint(level)\n";
    assert_structure("CONSERVED", &before, &[("app.py", function)]);
    assert_structure("UNEXPLAINED", &before, &[("app.py", variable)]);
}

#[test]
fn a_docstring_is_a_comment_until_something_may_read_it() {
    let plain = "def f():\n    \"\"\"Old.\"\"\"\n    return 1\n";
    for (more, expected) in [
        ("f()\n", "CONSERVED"),
        ("print(f.__doc__)\n", "UNEXPLAINED"),
        ("import cli\ncli.add(f)\n", "UNEXPLAINED"),
    ] {
        let text = [plain, more].concat();
        assert_structure(
            expected,
            &[("a.py", &text)],
            &[("a.py", &with(&text, "Old", "New"))],
        );
    }
}

#[test]
fn a_new_parameter_may_be_given_only_a_constant() {
    let before = [("a.py", "def _f(a):\n    return a\n\n\n_f(1)\n")];
    let after = "def _f(a, b):\n    return a\n\n\n_f(1, -1)\n";
    assert_structure("CONSERVED", &before, &[("a.py", after)]);
    let reply = verdict(&before, &[("a.py", &with(after, "-1", "input()"))]);
    assert_ne!(reply["structure"], "CONSERVED");
}

#[test]
fn tests_and_documentation_may_come_along_and_are_listed() {
    let tests = "from cart import _total\n\n\ndef test_one():\n    assert _total([]) == 1\n";
    let more = format!("{tests}\n\ndef test_two():\n    assert _total([1]) == 2\n");
    let before = [
        ("cart.py", CART),
        ("test_cart.py", tests),
        ("README.md", "Old.\n"),
    ];
    let reply = verdict(
        &before,
        &[
            ("test_cart.py", &more),
            ("test_more.py", tests),
            ("README.md", "New.\n"),
        ],
    );
    assert_eq!(reply["structure"], "CONSERVED");
    assert_eq!(
        column(&reply["explained"], "operation"),
        ["tests", "documentation"]
    );

    assert_structure(
        "UNEXPLAINED",
        &before,
        &[("conftest.py", "collect_ignore = ['test_cart.py']\n")],
    );
    let read = [
        ("a.py", "print(open('README.md').read())\n"),
        ("README.md", "Old.\n"),
    ];
    assert_structure("UNEXPLAINED", &read, &[("README.md", "New.\n")]);
}

#[test]
fn what_is_not_code_is_never_conserved() {
    let before = [
        ("cart.py", CART),
        ("app.yaml", "a: 1\n"),
        ("logo.png", "\0one"),
    ];
    for change in [
        ("app.yaml", "a:  1\n"),
        ("app.yaml", GONE),
        ("logo.png", "\0two"),
        ("new.json", "{}"),
        ("cart.py", "def ("),
    ] {
        assert_structure("UNEXPLAINED", &before, &[change]);
    }
    let commands = [
        "chmod +x cart.py",
        "rm app.yaml && ln -s cart.py app.yaml",
        "git update-index --assume-unchanged app.yaml && echo 'a: 2' >app.yaml",
        "printf '# \\351\\n' >>cart.py",
        "git init -q inner && touch inner/file",
    ];
    for command in commands {
        let project = changed(&before, &[]);
        assert_eq!(project.paste(&project.root(), command).code, 0);
        let reply = verify(&project, &["--no-gates"]).1;
        assert_eq!(reply["structure"], "UNEXPLAINED", "{command}");
    }
}

#[test]
fn a_refactoring_that_recut_would_not_make_is_unexplained_with_the_reason() {
    let text =
        "class A:\n    def _run(self):\n        return 1\n\n\nprint(getattr(A(), '_run')())\n";
    let reply = verdict(
        &[("a.py", text)],
        &[("a.py", &with(text, "def _run", "def _go"))],
    );
    assert_eq!(reply["structure"], "UNEXPLAINED");
    let messages = column(&reply["findings"], "message").join("\n");
    assert!(
        messages.contains("renaming `A._run` to `_go` in a.py isn't proven safe: at a.py:6"),
        "{messages}"
    );
}

#[test]
fn an_inlined_variable_is_explained_if_its_value_is_the_same_at_the_use() {
    let before =
        "RATE = 3\n\n\ndef cost(n: int, fee: int):\n    net = n + fee\n    return net * RATE\n";
    for (result, is_conserved) in [("(n + fee) * 3", true), ("n + fee * 3", false)] {
        let after = format!("def cost(n: int, fee: int):\n    return {result}\n");
        let reply = verdict(&[("a.py", before)], &[("a.py", &after)]);
        assert_eq!(reply["structure"] == "CONSERVED", is_conserved, "{reply:#}");
    }
}
