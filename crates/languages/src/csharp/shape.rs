//! What counts in a file besides its formatting.

use crate::shape::{Class, Rules, Shape, Shapes, of_tree};
use crate::syntax::source;

pub const SHAPES: Shapes = Shapes {
    read,
    ..Shapes::DEFAULT
};

const RULES: Rules = Rules {
    // The order of a COM interface's methods is its layout.
    class: |node, parent, text| {
        (node.kind() == "method_declaration" && !source(parent, text).contains("ComImport"))
            .then_some(Class::Hoisted)
    },
    ..Rules::DEFAULT
};

fn read(_: &str, text: &str) -> Option<Shape> {
    let (tree, _) = super::lower::branches::parse(text).ok()?;
    Some(of_tree(&tree, text, &RULES, &|_| false))
}
