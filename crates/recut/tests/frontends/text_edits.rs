//! `edit_symbol` and `bulk_replace`.

use serde_json::{Value, json};

use crate::client::{Client, confirmed};
use crate::project::Project;

#[track_caller]
fn edited(path: &str, source: &str, symbol: &str, operation: &str, content: &str) -> String {
    let project = Project::new([(path, source)]);
    let run = project.recut(&["edit", symbol, operation, content, "--apply", "--json"]);
    assert_eq!(run.outcome(), "0 APPLIED", "{}", run.out);
    project.read(path)
}

/// Each: a file in which OLD is the body, the body's new text, and the whole declaration's.
const SAMPLES: [(&str, &str, &str, &str); 9] = [
    (
        "a.ts",
        "export function f() {\n  OLD\n}\nlet g;\n",
        "return 2;",
        "export function f() {\n  NEW\n}",
    ),
    (
        "a.py",
        "class C:\n    def f(self):\n        OLD\n\n    g = 1\n",
        "return 2",
        "def f(self):\n    NEW",
    ),
    (
        "a.go",
        "package a\n\nfunc f() int {\n\tOLD\n}\n\nvar g int\n",
        "return 2",
        "func f() int {\n    NEW\n}",
    ),
    (
        "a.rs",
        "pub fn f() -> u8 {\n    OLD\n}\n\nfn g() {}\n",
        "return 2;",
        "pub fn f() -> u8 {\n    NEW\n}",
    ),
    (
        "A.java",
        "class A {\n    int f() {\n        OLD\n    }\n}\n",
        "return 2;",
        "int f() {\n  NEW\n}",
    ),
    (
        "A.cs",
        "class A {\n    int f() {\n        OLD\n    }\n}\n",
        "return 2;",
        "int f() {\n  NEW\n}",
    ),
    (
        "a.sol",
        "contract A {\n    function f() internal returns (uint) {\n        OLD\n    }\n}\n",
        "return 2;",
        "function f() internal returns (uint) {\n    NEW\n}",
    ),
    (
        "a.sh",
        "f() {\n  OLD\n}\nf\n",
        "return 2",
        "f() {\n  NEW\n}",
    ),
    (
        "a.tf",
        "output \"f\" {\n  OLD\n}\n",
        "value = 2",
        "output \"f\" {\n  NEW\n}",
    ),
];

#[test]
fn a_body_or_a_whole_declaration_is_replaced_in_every_language() {
    for (path, source, body, whole) in SAMPLES {
        let (before, after) = (
            source.replace("OLD", &body.replace('2', "1")),
            source.replace("OLD", body),
        );
        for content in [body.to_owned(), whole.replace("NEW", body)] {
            assert_eq!(
                edited(path, &before, &format!("{path}#f"), "replace", &content),
                after,
                "{content}"
            );
        }
    }
    let table = "CREATE TABLE t (a INT);\nSELECT 1;\n";
    assert_eq!(
        edited(
            "a.sql",
            table,
            "a.sql#t",
            "after",
            "CREATE TABLE u (b INT);"
        ),
        table.replace("\nS", "\nCREATE TABLE u (b INT);\nS")
    );
}

#[test]
fn an_insertion_keeps_comments_with_their_declaration_and_the_file_s_layout() {
    let source = "class C {\r\n\t/** Doc. */\r\n\tf() {\r\n\t\treturn 1;\r\n\t} // end\r\n}\r\n";
    let content = "g() {\n  return `a\n  b`;\n}\n";
    let fitted = "g() {\r\n\t\treturn `a\r\n  b`;\r\n\t}";
    assert_eq!(
        edited("a.js", source, "C.f", "before", content),
        source.replace("/**", &format!("{fitted}\r\n\r\n\t/**"))
    );
    assert_eq!(
        edited("a.js", source, "C.f", "after", content),
        source.replace("// end", &format!("// end\r\n\r\n\t{fitted}"))
    );
}

#[test]
fn an_edit_that_would_not_parse_is_refused() {
    let project = Project::new([("a.py", "def f():\n    return 1\n")]);
    let run = project.recut(&["edit", "f", "replace", "return (", "--apply", "--json"]);
    assert_eq!(run.outcome(), "1 CONFLICT");
    assert_eq!(project.read("a.py"), "def f():\n    return 1\n");
}

fn with(mut arguments: Value, key: &str, value: Value) -> Value {
    arguments[key] = value;
    arguments
}

#[test]
fn chosen_matches_are_replaced_and_their_ids_outlive_an_edit_elsewhere() {
    let project = Project::new([
        ("src/a.txt", "a.b one\na.b two\naxb\n"),
        ("other.txt", "a.b\n"),
    ]);
    let mut client = Client::writing(&project);
    let request = json!({"pattern": "a.b", "replacement": "$1", "path_prefix": "src/"});
    let listed = client.call("bulk_replace", request.clone());
    assert_eq!(
        (&listed["status"], &listed["total"]),
        (&json!("PREVIEW"), &json!(2))
    );
    project.write("src/a.txt", "new line\na.b one\na.b two\naxb\n");

    let mut status = |key, value| {
        client.call("bulk_replace", with(request.clone(), key, value))["status"].clone()
    };
    assert_eq!(status("expected_count", json!(3)), "COUNT_MISMATCH");
    assert_eq!(
        status("occurrence_ids", json!(["nope"])),
        "UNKNOWN_OCCURRENCES"
    );
    let chosen = with(
        request,
        "occurrence_ids",
        json!([listed["occurrences"][1]["id"]]),
    );
    let preview = client.call("bulk_replace", chosen.clone());
    assert!(preview["warnings"][0].as_str().unwrap().contains("behaves"));
    assert_eq!(
        client.call("bulk_replace", confirmed(&chosen, &preview["confirmToken"]))["status"],
        "APPLIED"
    );
    assert_eq!(
        project.read("src/a.txt"),
        "new line\na.b one\n$1 two\naxb\n"
    );
}

#[test]
fn a_regex_has_captures_and_a_bad_one_is_named() {
    let project = Project::new([("a.txt", "\u{feff}Get a\r\nget b\r\n")]);
    let replace = |pattern, replacement| {
        project.recut(&[
            "replace",
            pattern,
            replacement,
            "--regex",
            "--flags",
            "im",
            "--count",
            "2",
            "--apply",
            "--json",
        ])
    };
    for (pattern, replacement) in [("(", ""), ("x*", ""), ("(?=a)b", ""), ("get", "$1")] {
        assert_eq!(
            replace(pattern, replacement).outcome(),
            "1 INVALID_PATTERN",
            "{pattern}"
        );
    }
    assert_eq!(
        replace(r"^get (?<it>\w)$", "$1x ${it} $$").outcome(),
        "0 APPLIED"
    );
    assert_eq!(project.read("a.txt"), "\u{feff}ax a $\r\nbx b $\r\n");
}
