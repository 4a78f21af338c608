//! What counts as a clone, and that `dedupe` takes it.

use serde_json::json;

use super::{copies, rows, totals};
use crate::client::Client;
use crate::project::Project;

fn between(extension: &str, one: &str, other: &str) -> Vec<String> {
    let files = [
        (format!("a.{extension}"), one),
        (format!("b.{extension}"), other),
    ];
    copies(&Project::new(files).found(""))
}

#[test]
fn comments_layout_locals_and_literals_make_no_difference() {
    let other = "@cached
def bill(rows,
         tax):  # A comment.
    'What it does.'
    due = 10

    for row in rows:
        if (row.cancelled): continue
        due += row.price * \\
            row.count
    if due > 5.5:
        due = discount(
            due,
            tax,
        )
    log('to ' 'pay', due)
    return due
";
    assert_eq!(between("py", &totals("a"), other), ["a.py:1-10 b.py:2-17"]);
    let windows = format!("\u{feff}{}", totals("b").replace('\n', "\r\n"));
    assert_eq!(
        between("py", &totals("a"), &windows),
        ["a.py:1-10 b.py:1-10"]
    );
}

#[test]
fn other_members_operators_nesting_or_data_flow_do() {
    let changes = [
        ("order.price", "order.cost"),
        ("price *", "price +"),
        ("total +=", "rate +="),
        ("        total +=", "    total +="),
        ("discount(", "surcharge("),
    ];
    for (old, new) in changes {
        let found = between("py", &totals("a"), &totals("b").replace(old, new));
        assert!(found.is_empty(), "{new}: {found:?}");
    }
}

#[test]
fn one_clone_is_one_maximal_hint_of_whole_statements() {
    let body = |name: &str, before: &str, after: &str| {
        let text =
            totals(name).replacen("    total = 0", &format!("    {before}\n    total = 0"), 1);
        text.replace("return total", after)
    };
    let project = Project::new([
        ("a.py", body("a", "open(rate)", "return total")),
        ("b.py", body("b", "del rate.x", "return total")),
        ("c.py", body("c", "assert rate", "return total + 1")),
        ("d.py", body("d", "orders.sort()", "print(total)")),
    ]);
    assert_eq!(
        copies(&project.found("")),
        ["a.py:3-10 b.py:3-10 c.py:3-10 d.py:3-10"]
    );
}

#[test]
fn copies_in_a_row_are_one_hint() {
    let text = totals("a");
    let body = text.split_once('\n').unwrap().1.replace("return", "yield");
    let project = Project::new([("a.py", format!("def a(orders, rate):\n{}", body.repeat(5)))]);
    assert_eq!(
        copies(&project.found("")),
        ["a.py:2-10 a.py:11-19 a.py:20-28 a.py:29-37 a.py:38-46"]
    );
}

#[test]
fn imports_signatures_and_tables_are_not_clones() {
    let lines = |row: &dyn Fn(usize) -> String| (0..30).map(row).collect::<String>();
    let samples = [
        ("py", lines(&|n| format!("from m{n} import a{n}\n"))),
        (
            "py",
            format!(
                "NAMES = {{\n{}}}\n",
                lines(&|n| format!("    'k{n}': _('v{n}'),\n"))
            ),
        ),
        ("py", lines(&|n| format!("FORMAT_{n} = 'j F {n}'\n"))),
        (
            "py",
            format!(
                "def table():\n    return [\n{}    ]\n",
                lines(&|n| format!("        ({n}, 'x'),\n"))
            ),
        ),
        (
            "py",
            format!(
                "@overload\ndef f(\n{}) -> int: ...\n",
                lines(&|n| format!("    a{n}: int,\n"))
            ),
        ),
        (
            "ts",
            format!(
                "import {{\n{}}} from 'x'\n",
                lines(&|n| format!("  a{n},\n"))
            ),
        ),
        (
            "ts",
            lines(&|n| format!("export {{ a{n} }} from './m{n}';\n")),
        ),
        (
            "ts",
            lines(&|n| format!("export function pipe<A>(a: A, b: F{n}<A>): A;\n")),
        ),
        (
            "ts",
            format!(
                "export default {{\n{}}}\n",
                lines(&|n| format!("  k{n}: 'v',\n"))
            ),
        ),
        (
            "ts",
            format!(
                "export interface A {{\n{}}}\n",
                lines(&|n| format!("  m{n}(a: A): void\n"))
            ),
        ),
        (
            "go",
            format!(
                "package a\nvar t = []int{{\n{}}}\n",
                lines(&|n| format!("\t{n},\n"))
            ),
        ),
        (
            "sql",
            format!(
                "INSERT INTO t VALUES\n{}(0, 0);\n",
                lines(&|n| format!("({n}, 'x'),\n"))
            ),
        ),
    ];
    for (extension, text) in samples {
        assert!(between(extension, &text, &text).is_empty(), "{text}");
    }
    let calls = lines(&|n| format!("routes.add(handler(app), 'page{n}')\n"));
    assert!(between("py", &calls, "").is_empty());
}

#[test]
fn a_function_that_only_hands_its_parameters_on_is_not_a_clone() {
    let parameters: String = (0..8).map(|n| format!("    a{n}: int,\n")).collect();
    let all = "a0, a1, a2, a3, a4, a5, a6, a7";
    let forwarding = format!("def send(\n{parameters}):\n    return post({all})\n");
    assert!(between("py", &forwarding, &forwarding).is_empty());
    let deciding = forwarding.replace("a7)", "a7) if a0 else skip(a1)");
    assert_eq!(between("py", &deciding, &deciding), ["a.py:1-11 b.py:1-11"]);
}

#[test]
fn hints_are_ranked_by_saving_and_tests_count_for_less() {
    let variant = |member: &str| totals("f").replace("price", member);
    let files = [("a", "x", 2), ("b", "y", 3), ("tests/c", "z", 5)].into_iter();
    let files = files.flat_map(|(stem, member, count)| {
        (0..count).map(move |n| (format!("{stem}{n}.py"), variant(member)))
    });
    let reply = Project::new(files).found("");
    assert_eq!(
        rows(&reply["hints"], &["path", "saving"]),
        ["b0.py 18", "a0.py 9", "tests/c0.py 4"]
    );
}

/// Each file holds two copies. `>` opens a copy's first line and `<` its last.
#[test]
fn every_language_has_clones_and_functions() {
    let samples = include_str!("languages.txt").split("\n-- ").skip(1);
    let (mut files, mut expected, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    for sample in samples {
        let (header, marked) = sample.split_once(" --\n").unwrap();
        let (path, names) = header.split_once(' ').unwrap_or((header, ""));
        functions.extend(
            names
                .split_whitespace()
                .map(|name| format!("{path} {name}")),
        );
        let marks = |mark| {
            (1..)
                .zip(marked.lines())
                .filter(move |(_, it)| it.starts_with(mark))
        };
        let ranges = marks('>')
            .zip(marks('<'))
            .map(|((a, _), (b, _))| format!("{path}:{a}-{b}"));
        expected.push(ranges.collect::<Vec<_>>().join(" "));
        let lines = marked
            .lines()
            .map(|it| format!("{}\n", it.trim_start_matches(['>', '<'])));
        files.push((path, lines.collect::<String>()));
    }
    let sizes = [("REFACTOR_OVERSIZED_FUNCTION_LINES", "7")];
    let reply = Project::new(files).found_with(&sizes, "--limit 0");
    let (mut found, mut long) = (copies(&reply), rows(&reply["hints"], &["path", "function"]));
    long.retain(|row| !row.ends_with(" null"));
    [&mut found, &mut expected, &mut long, &mut functions]
        .into_iter()
        .for_each(|it| it.sort());
    assert_eq!(found, expected);
    assert_eq!(long, functions);
}

#[test]
fn dedupe_takes_a_hints_locations_as_they_are() {
    let helpers = "def discount(a, b):\n    return a - b\ndef log(*words):\n    print(words)\n";
    let second = totals("second")
        .replace("order ", "row ")
        .replace("order.", "row.")
        .replace("100", "7");
    let project = Project::new([("shop.py", format!("{helpers}{}{second}", totals("first")))]);
    let mut client = Client::with_profile(&project, "all");
    let mut search = |arguments| {
        let mut arguments: serde_json::Value = arguments;
        arguments["output_format"] = json!("json");
        let call = json!({"name": "find_duplicates", "arguments": arguments});
        client.request("tools/call", call)["result"]["structuredContent"].take()
    };
    assert_eq!(search(json!({"symbol": "log"}))["skip"], true);
    assert_eq!(search(json!({"path": "no/such.py"}))["status"], "NOT_FOUND");
    assert_eq!(
        copies(&search(json!({"path": "shop.py"}))),
        ["shop.py:5-14 shop.py:15-24"]
    );
    let reply = search(json!({"symbol": "second"}));
    assert_eq!(copies(&reply), ["shop.py:15-24 shop.py:5-14"]);
    let locations = &reply["hints"][0]["locations"];
    let preview = client.call("deduplicate", json!({"locations": locations}));
    assert_eq!(preview["completeness"], "COMPLETE", "{preview}");

    let page = project.detect_with(&[], "");
    let merged = project.paste(&project.root(), &format!("{} --apply", page.offer()));
    assert_eq!(merged.code, 0, "{}", merged.err);
    assert_eq!(project.found("")["skip"], true);
}
