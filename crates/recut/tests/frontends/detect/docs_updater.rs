use serde_json::{Value, json};

use super::{assert_warns, rows};
use crate::project::Project;

const CART: &str = "class Cart:\n    def total(self):\n        return 1\n\n    def save(self):\n        return 2\n\ndef load_cart():\n    return Cart()\n";

fn documented() -> Project {
    let project = Project::new([
        ("shop/cart.py", CART),
        ("scripts/run.sh", "echo hello\n"),
        (
            "README.md",
            "# Shop\nThe total is shown.\nRun `scripts/run.sh`.\n",
        ),
        (
            "docs/api.md",
            "`Cart.total` adds up.\nCall load_cart first.\n`save()` stores it.\n",
        ),
        (
            "docs/other.md",
            "A basket has a `total` too. See [the API](api.md).\n",
        ),
        ("mkdocs.yml", "nav:\n  - api.md\n  - other.md\n"),
        ("vendor/x/README.md", "load_cart\n"),
        ("config.yml", "hook: load_cart\n"),
    ]);
    project.commit_all("base");
    project
}

fn mentions(reply: &Value) -> Vec<String> {
    rows(&reply["mentions"], &["path", "line", "name", "change"])
}

#[test]
fn all_enumerates_the_candidates_whatever_has_changed() {
    let project = documented();
    project.write("shop/cart.py", "");
    let reply = project.found("docs-updater");
    assert_eq!(
        reply["affected_docs"],
        json!(["README.md", "docs/api.md", "docs/other.md", "mkdocs.yml"])
    );
    assert_eq!(
        (&reply["changed_files"], &reply["skip"]),
        (&json!([]), &json!(false))
    );
    let variables = [
        ("DOCS_UPDATER_DOC_GLOBS", "docs/a*.md"),
        ("DOCS_UPDATER_EXTRA_FILES", "config.yml,gone.yml"),
    ];
    let reply = project.found_with(&variables, "docs-updater --scope all");
    assert_eq!(reply["affected_docs"], json!(["config.yml", "docs/api.md"]));
    assert_warns(&reply, "gone.yml");
}

#[test]
fn range_gives_the_lines_that_name_what_changed() {
    let project = documented();
    project.write(
        "shop/cart.py",
        &CART
            .replace("return 1", "return 3")
            .replace("load_cart", "open_cart"),
    );
    project.run_git(&["mv", "docs/api.md", "docs/reference.md"]);
    project.run_git(&["rm", "-q", "scripts/run.sh"]);
    project.write("vendor/x/new.py", "");
    project.commit_all("change");
    let reply = project.found("docs-updater --scope range --since HEAD~1");
    assert_eq!(reply["changed_files"], json!(["shop/cart.py"]));
    assert_eq!(reply["deleted_files"], json!(["scripts/run.sh"]));
    assert_eq!(
        reply["renamed_files"],
        json!(["docs/api.md->docs/reference.md"])
    );
    assert_eq!(
        reply["affected_docs"],
        json!([
            "README.md",
            "docs/other.md",
            "docs/reference.md",
            "mkdocs.yml"
        ])
    );
    assert_eq!(
        mentions(&reply),
        [
            "README.md 3 scripts/run.sh removed",
            "docs/other.md 1 docs/api.md renamed",
            "docs/reference.md 1 Cart.total changed",
            "docs/reference.md 2 load_cart removed",
            "mkdocs.yml 2 docs/api.md renamed",
        ]
    );
}

#[test]
fn staged_reads_code_and_docs_from_the_index() {
    let project = documented();
    project.write("shop/cart.py", &CART.replace("return 2", "return 4"));
    assert_eq!(project.found("docs-updater --scope staged")["skip"], true);
    project.write("docs/new page.md", "New.\n");
    project.run_git(&["add", "-A"]);
    project.write("shop/cart.py", "");
    project.write("docs/api.md", "");
    project.write("docs/untracked.md", "`Cart.save`\n");
    assert_eq!(
        mentions(&project.found("docs-updater --scope staged")),
        [
            "docs/api.md 3 Cart.save changed",
            "mkdocs.yml 1 docs/new page.md unlisted"
        ]
    );
}

#[test]
fn a_plain_name_that_others_share_needs_its_file_named() {
    let function = |name, value| format!("def {name}():\n    return {value}\n");
    let both = |value| function("main", value) + &function("greet", value);
    let project = Project::new([
        ("tool.py", both(1)),
        ("other.py", function("main", 1)),
        (
            "a.md",
            "Call `main()`.\nCall `greet()`.\nWe greet you.\n".to_owned(),
        ),
        ("b.md", "In the tool, call `main()`.\n".to_owned()),
    ]);
    project.commit_all("base");
    project.write("tool.py", &both(2));
    project.run_git(&["add", "-A"]);
    assert_eq!(
        mentions(&project.found("docs-updater --scope staged")),
        ["a.md 2 greet changed", "b.md 1 main changed"]
    );
}

#[test]
fn a_comment_changes_no_symbol_and_broken_code_is_reported() {
    let project = documented();
    project.write(
        "shop/cart.py",
        &CART.replace("return 1", "return 1  # One."),
    );
    project.run_git(&["add", "-A"]);
    assert_eq!(project.found("docs-updater --scope staged")["skip"], true);
    project.write("shop/cart.py", "def (");
    project.run_git(&["add", "-A"]);
    assert_warns(
        &project.found("docs-updater --scope staged"),
        "doesn't parse",
    );
}
