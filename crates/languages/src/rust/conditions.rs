//! The code that stands under `#[cfg(...)]`.

use recut_model::Span;
use tree_sitter::Node;

use crate::syntax::{self, named_children, span};

/// Each stretch, with its predicate in the attribute's brackets.
pub fn of(text: &str) -> Vec<(Span, Span)> {
    let Ok(tree) = syntax::parse_leniently(crate::rust::grammar(), text) else {
        return Vec::new();
    };
    let (mut found, mut queue) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = queue.pop() {
        let children = named_children(node);
        for (at, child) in children.iter().enumerate() {
            let is_code = |it: &&Node| it.kind() != "attribute_item" && !it.is_extra();
            // An arm's or a field initialiser's attribute is a part of it.
            let is_inner = child.kind() == "inner_attribute_item"
                || matches!(node.kind(), "match_arm" | "field_initializer");
            let governed = match is_inner {
                true => Some(&node),
                false => children[at + 1..].iter().find(is_code),
            };
            if let Some(predicate) = predicate(*child, text) {
                found.extend(governed.map(|it| (span(*it), predicate)));
            }
        }
        queue.extend(children);
    }
    found
}

fn predicate(item: Node, text: &str) -> Option<Span> {
    let attribute = (item.named_child(0)).filter(|it| it.kind() == "attribute")?;
    (span(attribute.named_child(0)?).of(text) == "cfg").then_some(())?;
    attribute.child_by_field_name("arguments").map(span)
}
