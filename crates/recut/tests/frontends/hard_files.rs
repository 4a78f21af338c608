//! One bad file never stops a rename: if it may hold the name, it is named as unknown.

use serde_json::Value;

use crate::project::Project;

const USE: &str = "import { total } from './cart.js'; // é\nconsole.log(total);\n";

fn rename_beside(write: impl FnOnce(&Project)) -> Value {
    let project = Project::new([("cart.js", "export const total = 1;\n")]);
    write(&project);
    project
        .recut(&["rename", "cart.js#total", "sum", "--json"])
        .json()
}

fn rename_with(path: &str, bytes: impl AsRef<[u8]>) -> Value {
    rename_beside(|project| std::fs::write(project.root().join(path), bytes).unwrap())
}

#[track_caller]
fn assert_unreadable(preview: &Value, path: &str, cause: &str) {
    assert_eq!(preview["completeness"], "PARTIAL", "{preview}");
    assert_eq!(preview["plan"]["files"].as_array().unwrap().len(), 1);
    let unknown = &preview["uncertainReferences"][0];
    assert_eq!(
        (&unknown["file"], &unknown["kind"]),
        (&path.into(), &"unreadable_file".into())
    );
    assert!(
        unknown["reason"].as_str().unwrap().contains(cause),
        "{unknown}"
    );
}

#[test]
fn other_encodings_are_searched_and_named() {
    let latin1: Vec<u8> = USE.chars().map(|c| c as u8).collect();
    assert_unreadable(&rename_with("a.js", latin1), "a.js", "not UTF-8");
    for mark in ["\u{feff}", ""] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = format!("{mark}{USE}")
                .encode_utf16()
                .flat_map(order)
                .collect();
            assert_unreadable(&rename_with("a.js", bytes), "a.js", "UTF-16");
        }
    }
}

#[test]
fn a_huge_file_counts_only_if_it_holds_the_name() {
    let padding = "// padding\n".repeat(1_600_000);
    assert_unreadable(
        &rename_with("a.js", padding.clone() + USE),
        "a.js",
        "16 MiB",
    );
    assert_eq!(rename_with("a.js", padding)["completeness"], "COMPLETE");
}

#[test]
fn a_syntax_error_counts_only_if_the_file_holds_the_name() {
    assert_unreadable(
        &rename_with("a.js", format!("{USE} function (")),
        "a.js",
        "parse",
    );
    assert_unreadable(&rename_with("a.py", "def total(:\n"), "a.py", "parse");
    assert_eq!(
        rename_with("a.js", "function (")["completeness"],
        "COMPLETE"
    );
}

#[test]
fn every_kind_of_deep_nesting_is_named() {
    let nested = |open: &str, close: &str| {
        format!("x = {}total{}\n", open.repeat(10_000), close.repeat(10_000))
    };
    let both = [
        ("(", ")"),
        ("[", "]"),
        ("f(", ")"),
        ("- ", ""),
        ("1 + ", ""),
        ("", ".a"),
        ("", "()"),
    ];
    let javascript = [
        ("() => ", ""),
        ("a ? b : ", ""),
        ("typeof ", ""),
        ("<a>{", "}</a>"),
        ("`${", "}`"),
    ];
    for (open, close) in both.into_iter().chain(javascript) {
        assert_unreadable(&rename_with("a.js", nested(open, close)), "a.js", "deep");
    }
    for (open, close) in both.into_iter().chain([("lambda: ", ""), ("not ", "")]) {
        assert_unreadable(&rename_with("a.py", nested(open, close)), "a.py", "");
    }
    let chain = format!("{} total;", "if (a) b; else ".repeat(10_000));
    assert_unreadable(&rename_with("a.js", chain), "a.js", "deep");
}

#[test]
fn nesting_within_the_limit_is_renamed() {
    let source = format!("{USE}{}total{};", "[".repeat(1_500), "]".repeat(1_500));
    let preview = rename_with("a.js", source);
    assert_eq!(
        (&preview["completeness"], &preview["census"]["target"]),
        (&"COMPLETE".into(), &4.into())
    );
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_repository_is_searched_but_not_edited() {
    let preview = rename_beside(|project| {
        let outside = project.beside("linked");
        std::fs::create_dir_all(&outside).unwrap();
        std::fs::write(outside.join("a.js"), USE).unwrap();
        std::os::unix::fs::symlink(outside, project.root().join("vendor")).unwrap();
    });
    assert_unreadable(&preview, "vendor/a.js", "link");
}

#[test]
fn a_tracked_file_is_renamed_despite_an_ignore_rule() {
    let project = Project::new([("cart.js", "export const total = 1;\n"), ("a.js", USE)]);
    assert!(
        project
            .isolated("git")
            .args(["add", "."])
            .current_dir(project.root())
            .status()
            .unwrap()
            .success()
    );
    project.write(".gitignore", "a.js\nb.js\n");
    project.write("b.js", "// total\n");
    assert_eq!(
        project
            .recut(&["rename", "cart.js#total", "sum", "--apply"])
            .code,
        0
    );
    assert_eq!(
        (project.read("a.js"), project.read("b.js")),
        (USE.replace("total", "sum"), "// total\n".to_owned())
    );
}
