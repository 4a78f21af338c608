use recut_insight::{Change, OldFile, Reached, diff_impact, get_dependents, symbol_impact};
use recut_model::Completeness;

use crate::Tree;

const PRICES: &str = "def rate():\n    return 2\n\ndef other():\n    return 0\n\n\
                      class Bill:\n    def __init__(self):\n        self.due = rate()\n";

fn shop() -> Tree {
    Tree::new(&[
        ("prices.py", PRICES),
        (
            "till.py",
            "from prices import Bill as B\n\ndef ring():\n    return B()\n",
        ),
        (
            "test_till.py",
            "import till\n\ndef test_ring():\n    till.ring()\n",
        ),
        (
            "test_other.py",
            "import prices\n\ndef test_other():\n    prices.other()\n",
        ),
    ])
}

fn steps(reached: &[Reached]) -> Vec<(&str, u32)> {
    reached.iter().map(|it| (&*it.name, it.depth)).collect()
}

#[test]
fn uses_under_other_names_are_references() {
    let tree = Tree::new(&[
        (
            "sum.ts",
            "export default function sum() {}\nexport { sum };\n",
        ),
        (
            "a.ts",
            "import add from './sum';\nexport const a = () => add();\n",
        ),
        ("b.ts", "import { sum as plus } from './sum';\n[plus];\n"),
    ]);
    let found = tree.ask(|program| get_dependents(program, "sum.ts#sum", 1).unwrap());
    let places: Vec<_> = found
        .references
        .iter()
        .map(|it| (&*it.file, it.line, it.kind))
        .collect();
    let expected = [
        ("a.ts", 2, "call"),
        ("b.ts", 1, "import"),
        ("b.ts", 2, "use"),
        ("sum.ts", 2, "import"),
    ];
    assert_eq!(places, expected);
    assert_eq!(found.references[0].within.as_deref(), Some("a.ts#a@2"));
}

#[test]
fn a_receiver_of_unknown_type_makes_the_answer_partial() {
    let tree = shop();
    let ask = || tree.ask(|program| get_dependents(program, "Bill.due", 1).unwrap());
    assert_eq!(ask().completeness, Completeness::Complete);
    tree.write("pay.py", "def pay(bill):\n    return bill.due\n");
    assert_eq!(ask().completeness, Completeness::Partial);
    assert_eq!(ask().uncertain_references[0].file, "pay.py");
}

#[test]
fn callers_stop_at_the_depth() {
    let found = shop().ask(|program| get_dependents(program, "rate", 2).unwrap());
    assert_eq!(steps(&found.callers), [("Bill.__init__", 1), ("Bill", 2)]);
}

#[test]
fn impact_passes_through_constructors_and_aliases_to_tests() {
    let impact = shop().ask(|program| symbol_impact(program, "rate", 9).unwrap());
    assert_eq!(steps(&impact.symbols).last(), Some(&("ring", 3)));
    assert_eq!(steps(&impact.tests), [("test_ring", 4)]);
    assert_eq!(impact.files, ["prices.py", "till.py"]);
    assert_eq!(impact.test_files, ["test_till.py"]);
    assert_eq!(impact.completeness, Completeness::Complete);
    let short = shop().ask(|program| symbol_impact(program, "rate", 1).unwrap());
    assert_eq!(
        (short.at_depth_limit, short.completeness),
        (1, Completeness::Partial)
    );
}

#[test]
fn a_diff_reaches_the_users_of_what_changed_or_went() {
    let tree = shop();
    let impact = |text: &str| {
        tree.write("prices.py", text);
        let old = OldFile {
            path: "prices.py".to_owned(),
            text: Some(PRICES.to_owned()),
        };
        tree.ask(|program| diff_impact(program, &[old], 9))
    };
    let comment = impact(&PRICES.replace("return 2", "# Why.\n    return 2  # cents"));
    assert!(comment.changed.is_empty() && comment.not_followed.is_empty());

    assert_eq!(
        impact(&PRICES.replace('2', "3")).test_files,
        ["test_till.py"]
    );

    let renamed = impact(&PRICES.replace("other", "another"));
    let changes: Vec<_> = renamed
        .changed
        .iter()
        .map(|it| (it.change, &*it.symbol.name))
        .collect();
    assert_eq!(
        changes,
        [(Change::Added, "another"), (Change::Removed, "other")]
    );
    assert_eq!(steps(&renamed.tests), [("test_other", 1)]);

    for unfollowed in ["print(1)\n", "def broken(:\n"] {
        let found = impact(&format!("{PRICES}{unfollowed}"));
        assert_eq!(found.not_followed, ["prices.py"]);
        assert_eq!(found.completeness, Completeness::Partial);
    }
}
