//! What the backends that syntax tree a tree-sitter tree have in common.

use recut_index::syntax::{Form, Node};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use crate::parsed::{field, parts};
use crate::syntax::span;

/// Stands for a part that is absent.
pub fn nothing(at: Syntax) -> Node {
    Node::leaf(Form::Plain, Span::at(span(at).start))
}

pub trait BuildTree {
    fn node(&self, node: Syntax) -> Node;

    fn each(&self, nodes: Vec<Syntax>) -> Vec<Node> {
        nodes.into_iter().map(|one| self.node(one)).collect()
    }

    fn part(&self, node: Syntax, name: &str) -> Node {
        field(node, name).map_or_else(|| nothing(node), |part| self.node(part))
    }

    fn with(&self, form: Form, node: Syntax) -> Node {
        Node::new(form, span(node), self.each(parts(node)))
    }
}
