//! `include` and `exclude`.

use serde_json::{Value, json};

use crate::client::Client;
use crate::project::Project;

fn shop() -> Project {
    let classes = "class Cart:\n    def total(self):\n        return 1\n\n\nclass Ledger:\n    def total(self):\n        return 2\n";
    let user = "def show(it):\n    return it.total()\n";
    Project::new([
        ("shop.py", classes),
        ("carts/a.py", user),
        ("books/b.py", user),
        ("books/c.py", "NAME = \"total\"\n"),
    ])
}

fn recut(project: &Project, words: &str) -> Value {
    let words: Vec<_> = words.split(' ').chain(["--json"]).collect();
    crate::project::run(project.command(&words).env("RECUT_SERVERS", "off"), "").json()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|it| it[key].clone())
        .collect()
}

#[test]
fn unknowns_are_grouped_and_settled_by_id_kind_or_file() {
    let (project, rename) = (shop(), "rename Cart.total due");
    let open = recut(&project, rename);
    assert_eq!(
        column(&open["causes"], "kind"),
        json!(["untyped_receiver", "string"])
    );
    assert_eq!(column(&open["causes"], "count"), json!([2, 1]));
    let id = open["uncertainReferences"][2]["id"].as_str().unwrap();
    let flags = format!("--include kind:untyped_receiver --exclude file:books/b*,{id}");
    let settled = recut(&project, &format!("{rename} {flags}"));
    assert_eq!(settled["completeness"], "COMPLETE", "{settled:#}");
    assert_eq!(
        column(&settled["vouched"], "as"),
        json!(["excluded", "excluded", "included"])
    );
    let token = settled["confirmToken"].as_str().unwrap();
    assert_eq!(
        recut(&project, &format!("apply {token}"))["status"],
        "APPLIED"
    );
    assert!(project.read("carts/a.py").contains("it.due()"));
    assert!(project.read("books/b.py").contains("it.total()"));
}

#[test]
fn an_included_call_gets_the_new_argument() {
    let project = shop();
    let mut server = project.command(&["mcp"]);
    let mut client = Client::start(server.env("RECUT_SERVERS", "off"));
    let operation = json!({"kind": "add_parameter", "name": "tax", "value": "0"});
    let arguments = json!({"symbol": "Cart.total", "operation": operation,
        "include": ["file:carts"], "exclude": ["file:books"]});
    let preview = client.call("change_signature", arguments);
    assert_eq!(preview["completeness"], "COMPLETE", "{preview:#}");
    assert_eq!(
        column(&preview["plan"]["files"], "path"),
        json!(["carts/a.py", "shop.py"])
    );
}

#[test]
fn what_cannot_be_settled_is_refused() {
    let project = shop();
    let signature = "signature Cart.total --add tax --value 0";
    for (flags, status) in [
        ("--exclude u000000", "UNKNOWN_OCCURRENCES"),
        ("--exclude line:3", "INVALID_ARGS"),
        ("--exclude file:[", "INVALID_ARGS"),
        (
            "--include kind:string --exclude kind:string",
            "INVALID_ARGS",
        ),
        ("--include kind:string", "NOT_SUPPORTED"),
    ] {
        assert_eq!(
            recut(&project, &format!("{signature} {flags}"))["status"],
            status,
            "{flags}"
        );
    }
}

#[test]
fn a_change_of_text_is_never_called_complete() {
    let project = shop();
    for request in [
        "replace NAME KEY --count 1",
        "replace NAME KEY --count 1 --apply",
    ] {
        let reply = recut(&project, request);
        assert_eq!(reply["summary"], "replace \"NAME\" by \"KEY\"");
        assert!(!reply.to_string().contains("COMPLETE"), "{reply:#}");
    }
}
