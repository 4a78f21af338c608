use recut_insight::{Search, context_bundle, find_symbol, get_dependents, inspect_symbol};
use recut_model::Status;

use crate::Tree;

const CART: &str = r#"import { round } from "./money";
/**
 * Holds the lines.
 */
export class Cart {
  lines: number[] = [];
  getTotal(
    tax: number, // a share
    tip = 0,
  ): { cents: number } {
    const local = this.lines.length;
    return { cents: round(local * tax + tip) };
  }
}
export function total(a: string): string;
export function total(a: any) { return new Cart().getTotal(a); }
"#;

fn shop() -> Tree {
    Tree::new(&[
        ("cart.ts", CART),
        (
            "money.ts",
            "export function round(n: number) {\n  return n;\n}\n",
        ),
        (
            "tests/totals.py",
            "def total_is_right(a,\n    b):\n    \"\"\"It adds up.\"\"\"\n",
        ),
    ])
}

fn names(tree: &Tree, query: &str) -> Vec<String> {
    let search = Search {
        query: query.to_owned(),
        ..Search::default()
    };
    let found = tree.ask(|program| find_symbol(program, &search).unwrap());
    found.symbols.into_iter().map(|it| it.name).collect()
}

#[test]
fn the_closest_names_come_first() {
    let tree = shop();
    assert_eq!(
        names(&tree, "total"),
        ["total", "Cart.getTotal", "total_is_right"]
    );
    for query in ["get_total", "cart.total", "getTotla", "gtot"] {
        assert_eq!(
            names(&tree, query).last().unwrap(),
            "Cart.getTotal",
            "{query}"
        );
    }
    assert!(names(&tree, "local").iter().all(|name| name != "local"));
}

#[test]
fn an_outline_has_each_symbol_once_and_no_locals() {
    let expected = ["Cart", "Cart.lines", "Cart.getTotal", "total"];
    assert_eq!(names(&shop(), "cart.ts"), expected);
}

#[test]
fn a_symbol_is_shown_with_its_heading_and_doc() {
    let inspect = |symbol| shop().ask(|program| inspect_symbol(program, symbol).unwrap());
    let method = inspect("getTotal").symbol;
    assert_eq!(
        method.signature,
        "getTotal(tax: number, tip = 0): { cents: number }"
    );
    assert_eq!((&*method.id, method.end_line), ("cart.ts#getTotal@7", 13));
    let class = inspect("Cart");
    assert_eq!(
        (class.doc.as_deref(), class.members.len()),
        (Some("Holds the lines."), 2)
    );
    let function = inspect("total_is_right");
    assert_eq!(function.symbol.signature, "def total_is_right(a, b)");
    assert_eq!(function.doc.as_deref(), Some("It adds up."));
}

#[test]
fn a_bundle_has_both_neighbours_and_keeps_to_its_budget() {
    let tree = shop();
    let bundle = tree.ask(|program| context_bundle(program, "getTotal", 1000).unwrap());
    assert!(bundle.source.text.contains("const local"));
    assert!(bundle.uses[0].text.contains("return n;"));
    assert_eq!(bundle.used_by[0].id, "cart.ts#total@15");

    tree.write(
        "long.py",
        &format!("def long():\n{}", "    print(1)\n".repeat(500)),
    );
    let cut = tree.ask(|program| context_bundle(program, "long", 300).unwrap());
    assert!(cut.estimated_tokens <= 300);
    assert_eq!(cut.source.text.lines().count() + cut.lines_left_out, 501);
    let refused = tree.ask(|program| context_bundle(program, "long", 1).unwrap_err());
    assert_eq!(refused.status, Status::InvalidArgs);
}

#[test]
fn a_warm_query_sees_an_edit_and_reads_only_that_file() {
    let tree = shop();
    // The cache trusts a file's stamp only once the clock has moved on from it.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let count = |sources: &_| {
        let answers = Default::default();
        let program = recut_index::Program::new(sources, &answers);
        get_dependents(&program, "round", 1)
            .unwrap()
            .references
            .len()
    };
    let before = tree.sources();
    assert_eq!(count(&before), 2);
    tree.write("cart.ts", &format!("{CART}round(1);\n"));
    let after = tree.sources();
    assert_eq!(count(&after), 3);
    for file in after.ids() {
        let is_same = after.path(file) != "cart.ts";
        assert_eq!(std::ptr::eq(before.text(file), after.text(file)), is_same);
        assert_eq!(std::ptr::eq(before.file(file), after.file(file)), is_same);
    }
}
