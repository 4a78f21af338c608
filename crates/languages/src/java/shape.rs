//! What counts in a file besides its formatting.

use crate::shape::{Class, Rules, Shape, Shapes, of_tree};
use crate::syntax::{self, source};

pub const SHAPES: Shapes = Shapes {
    read,
    ..Shapes::DEFAULT
};

const RULES: Rules = Rules {
    has_needless_brackets: true,
    name: |node, text| {
        (node.kind() == "import_declaration")
            .then(|| source(node, text).split_whitespace().collect())
    },
    class: |node, _, _| {
        matches!(node.kind(), "method_declaration" | "import_declaration").then_some(Class::Hoisted)
    },
    ..Rules::DEFAULT
};

fn read(_: &str, text: &str) -> Option<Shape> {
    let tree = syntax::parse(tree_sitter_java_orchard::LANGUAGE, text).ok()?;
    // The compiler decodes escapes before it finds the comments.
    Some(of_tree(&tree, text, &RULES, &|it| it.has(&["\\u"])))
}
