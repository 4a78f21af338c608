//! What counts in a file besides its formatting.

use recut_index::is_among;
use tree_sitter::Node;

use crate::parsed::{field, parts};
use crate::shape::{Class, Comment, Rules, Shape, Shapes, of_tree};
use crate::syntax::{self, source};

pub const SHAPES: Shapes = Shapes {
    read,
    ..Shapes::DEFAULT
};

const RULES: Rules = Rules {
    has_needless_brackets: true,
    // It has only directives.
    attributes: Some(("", "")),
    separated: "block *_list",
    name,
    class,
    ..Rules::DEFAULT
};

fn read(_: &str, text: &str) -> Option<Shape> {
    let tree = syntax::parse(super::grammar(), &format!("{text}\n")).ok()?;
    // With cgo, any comment may be C.
    let has_c = text.lines().any(|line| line.trim_end().ends_with("\"C\""));
    Some(of_tree(&tree, text, &RULES, &|it| is_read(it) || has_c))
}

fn is_read(comment: &mut Comment) -> bool {
    comment.in_block |= comment.has(&["Output:", "output:"]);
    let word = comment.text.get(2..).and_then(|it| it.split_once(':'));
    let is_pragma = word
        .is_some_and(|(word, _)| word != "nolint" && word.bytes().all(|c| c.is_ascii_lowercase()));
    comment.in_block
        || is_pragma
        || comment.starts(&["//export ", "//extern ", "//line ", "/*line "])
        || comment.starts(&["// +", "//+"])
}

fn name<'t>(node: Node, text: &'t str) -> Option<Vec<&'t str>> {
    let words = match node.kind() {
        "method_declaration" => {
            let receiver = field(node, "receiver").and_then(|it| parts(it).pop());
            [
                receiver.and_then(|it| field(it, "type")),
                field(node, "name"),
            ]
        }
        "type_declaration" => [None, parts(node).first().and_then(|&it| field(it, "name"))],
        _ => return None,
    };
    Some(
        words
            .iter()
            .flatten()
            .map(|&it| source(it, text).trim_start_matches('*'))
            .collect(),
    )
}

fn class(node: Node, parent: Node, text: &str) -> Option<Class> {
    let is_hoisted = match node.kind() {
        "function_declaration" => field(node, "name").is_some_and(|it| source(it, text) != "init"),
        kind => is_among("method_declaration type_declaration", kind),
    };
    (is_hoisted && parent.kind() == "source_file").then_some(Class::Hoisted)
}
