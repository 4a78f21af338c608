//! What counts in a file besides its formatting.

use recut_index::is_among;
use tree_sitter::Node;

use crate::parsed::{field, parts};
use crate::shape::{Class, Comment, Rules, Shape, Shapes, of_tree};
use crate::syntax::{self, source};

pub const SHAPES: Shapes = Shapes {
    read,
    statements: "*statement macro_invocation",
    declarative: "*attribute_item *use_*",
    path_keywords: "crate super self",
    widening: Some(("pub(crate)", "pub")),
    is_test,
    ..Shapes::DEFAULT
};

const RULES: Rules = Rules {
    has_needless_brackets: true,
    attributes: Some(("attribute_item", "macro_use")),
    drops_comma,
    name,
    class,
    ..Rules::DEFAULT
};

/// Macros whose input is a list of expressions.
const LIST_MACROS: &str = "print println eprint eprintln format format_args write writeln vec \
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable matches";
/// Derives that leave doc comments alone. Any other may turn them into help or error text.
const DEAF_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize \
    Deserialize serde Error thiserror";

fn read(_: &str, text: &str) -> Option<Shape> {
    let tree = syntax::parse_leniently(super::grammar(), text).ok()?;
    let docs_are_read = derives_from_docs(text);
    Some(of_tree(&tree, text, &RULES, &|it| {
        is_read(it, docs_are_read)
    }))
}

/// The examples in doc comments are tests.
fn is_read(comment: &mut Comment, docs_are_read: bool) -> bool {
    if !comment.starts(&["///", "//!"]) {
        return comment.starts(&["/**", "/*!"]) && (docs_are_read || comment.has(&["```"]));
    }
    let is_fence = comment.has(&["```", "~~~"]);
    comment.in_block ^= is_fence;
    docs_are_read || comment.in_block || is_fence || comment.text[3..].starts_with("    ")
}

fn derives_from_docs(text: &str) -> bool {
    let lists = text.split("derive(").skip(1);
    let mut words = lists
        .filter_map(|rest| Some(rest.split_once(')')?.0))
        .flat_map(|list| list.split(|c| !recut_index::is_word_char(c)));
    words.any(|word| !word.is_empty() && !is_among(DEAF_DERIVES, word)) || text.contains("#[py")
}

fn drops_comma(node: Node, parent: Node, text: &str) -> bool {
    match node.kind() {
        "token_tree_pattern" => false,
        "token_tree" => {
            field(parent, "macro").is_some_and(|it| is_among(LIST_MACROS, source(it, text)))
        }
        "tuple_type" | "tuple_pattern" => parts(node).len() > 1,
        _ => true,
    }
}

fn name<'t>(node: Node, text: &'t str) -> Option<Vec<&'t str>> {
    let words = ["trait", "type"]
        .into_iter()
        .filter_map(|it| field(node, it));
    (node.kind() == "impl_item").then(|| words.map(|it| source(it, text)).collect())
}

fn class(node: Node, parent: Node, _: &str) -> Option<Class> {
    const HOISTED: &str = "function struct enum impl trait type const static mod";
    let is_item = || is_among("source_file declaration_list", parent.kind());
    match node.kind() {
        "function_item" if node.has_error() => Some(Class::Literal),
        "macro_definition" => Some(Class::Fence),
        // It may define macros.
        "macro_invocation" | "expression_statement" if is_item() => Some(Class::Fence),
        kind => {
            (is_among(HOISTED, kind.strip_suffix("_item")?) && is_item()).then_some(Class::Hoisted)
        }
    }
}

fn is_test(item: &Shape) -> bool {
    let is_module = item.children.last().is_some_and(|it| it.is("mod_item"));
    let marks_test = |attribute: &Shape| {
        let text: String = attribute
            .tokens()
            .take(12)
            .map(|it| it.label.as_str())
            .collect();
        match text.starts_with("#[cfg(") {
            true => is_module && text == "#[cfg(test)]",
            false => text == "#[test]" || text.ends_with("::test]"),
        }
    };
    let mut attributes = item.children.iter().filter(|it| it.is("attribute_item"));
    item.is("attributed") && attributes.any(marks_test)
}
