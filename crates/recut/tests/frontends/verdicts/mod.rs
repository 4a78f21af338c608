//! `recut verify` and `verified_change`.

mod findings;
mod structure;

use serde_json::{Value, json};

use crate::client::Client;
use crate::project::{Project, run};

type Files<'a> = &'a [(&'a str, &'a str)];

/// As a file's text, removes the file.
const GONE: &str = "<gone>";

const CART: &str = "def _total(prices):\n    return sum(prices) + 1\n\n\nprint(_total([1]))\n";

/// `before` committed, and `after` written over it.
fn changed(before: Files, after: Files) -> Project {
    let project = Project::committed(before);
    for &(path, text) in after {
        match text {
            GONE => std::fs::remove_file(project.root().join(path)).unwrap(),
            _ => project.write(path, text),
        }
    }
    project
}

/// The exit status and the reply.
fn verify(project: &Project, flags: &[&str]) -> (i32, Value) {
    let mut command = project.command(&[&["verify", "--json"], flags].concat());
    let done = run(command.env("RECUT_SERVERS", "off"), "");
    (done.code, done.json())
}

fn verdict(before: Files, after: Files) -> Value {
    verify(&changed(before, after), &["--no-gates"]).1
}

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|it| it[field].as_str().unwrap()).collect()
}

fn renamed() -> Project {
    changed(
        &[("cart.py", CART)],
        &[("cart.py", &CART.replace("_total", "_sum"))],
    )
}

#[test]
fn a_branch_is_compared_with_where_it_left_the_default_branch() {
    let project = Project::committed(&[("cart.py", CART), ("tax.py", "RATE = 1\n")]);
    project.git(&["branch", "-M", "main"]);
    project.git(&["checkout", "-qb", "tidy"]);
    project.write("cart.py", &CART.replace("_total", "_sum"));
    project.git(&["commit", "-qam", "Rename"]);
    project.git(&["checkout", "-q", "main"]);
    project.write("tax.py", "RATE = 2\n");
    project.git(&["commit", "-qam", "Raise the rate"]);
    project.git(&["checkout", "-q", "tidy"]);

    let (code, reply) = verify(&project, &["--no-gates"]);
    assert_eq!((code, &reply["files"]), (0, &json!(["cart.py"])));
    assert_eq!(
        column(&reply["explained"], "summary"),
        ["rename function _total to _sum"]
    );
    let headline =
        ["verdict", "structure", "tier", "confidence", "gates"].map(|it| reply[it].clone());
    assert_eq!(
        json!(headline),
        json!(["REVIEW", "CONSERVED", "O1", 0.6, null])
    );
    assert_eq!(verify(&project, &["--no-gates", "--strict"]).0, 1);
    assert_eq!(
        verify(&project, &["--no-gates", "--base", "HEAD"]).1["files"],
        json!([])
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let reason = |project: &Project, flags: &[&str]| {
        let (code, reply) = verify(project, flags);
        assert_ne!(code, 0);
        reply["reason"].as_str().unwrap().to_owned()
    };
    assert!(reason(&renamed(), &["--base", "nowhere"]).contains("`nowhere`"));
    assert!(reason(&renamed(), &["--base=--all"]).contains("`--all`"));
    assert!(reason(&renamed(), &["--scope", "src/[a"]).contains("in `scope`"));
    assert!(reason(&Project::new([("cart.py", CART)]), &[]).contains("git can't compare"));
    let mistaken = changed(
        &[("recut.toml", "version = 1\n[verify]\nmax_teir = \"O1\"\n")],
        &[],
    );
    assert!(reason(&mistaken, &[]).contains("max_teir"));
}

#[test]
fn an_agent_gets_the_same_verdict_and_runs_no_gate_without_leave() {
    let settings = "version = 1\n[gates.commands.own]\nrun = \"false\"\n";
    let project = changed(
        &[("cart.py", CART), ("recut.toml", settings)],
        &[("cart.py", &CART.replace("+ 1", "- 1"))],
    );
    let mut client = Client::with_profile(&project, "read");
    let reply = client.call("verified_change", json!({"base": "HEAD"}));
    let (code, own) = verify(&project, &["--no-gates"]);
    assert_eq!((code, &own["findings"]), (1, &reply["findings"]));
    assert_eq!(
        (&reply["verdict"], &reply["gates"]),
        (&json!("REJECT"), &Value::Null)
    );
    let text = client.text("verified_change", json!({}));
    assert!(
        text.contains("UNDOCUMENTED_BEHAVIOR cart.py:2 in `_total`, the operator `+` became `-`"),
        "{text}"
    );
}
