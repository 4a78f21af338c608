//! What counts in a file besides its formatting.

use crate::shape::{Rules, Shape, Shapes, of_tree};

pub const SHAPES: Shapes = Shapes {
    read,
    ..Shapes::DEFAULT
};

/// In a tuple, a comma makes a hole.
const RULES: Rules = Rules {
    drops_comma: |_, _, _| false,
    ..Rules::DEFAULT
};

fn read(_: &str, text: &str) -> Option<Shape> {
    let tree = crate::syntax::parse(tree_sitter_solidity::LANGUAGE, text).ok()?;
    Some(of_tree(&tree, text, &RULES, &|_| false))
}
