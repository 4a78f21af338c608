//! What counts in a file besides its formatting.

use crate::shape::{Class, Rules, Shape, Shapes, of_tree};
use crate::syntax::{self, source};

pub const SHAPES: Shapes = Shapes {
    read,
    ..Shapes::DEFAULT
};

const RULES: Rules = Rules {
    name: |node, text| {
        let head = source(node, text).split('{').next()?;
        (node.kind() == "block").then(|| head.split_whitespace().collect())
    },
    class: |node, parent, _| {
        (node.kind() == "block" && parent.parent()?.kind() == "config_file")
            .then_some(Class::Hoisted)
    },
    ..Rules::DEFAULT
};

fn read(_: &str, text: &str) -> Option<Shape> {
    let tree = syntax::parse(tree_sitter_hcl::LANGUAGE, text).ok()?;
    Some(of_tree(&tree, text, &RULES, &|_| false))
}
