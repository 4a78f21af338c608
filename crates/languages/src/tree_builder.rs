//! What the backends that syntax tree a tree-sitter tree have in common.

use recut_index::syntax::{Form, Node, Tags};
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

/// An expression with [`Tags::HAS_BRACE`], if a part of it has that outside any brackets.
pub fn with_braces(node: Node) -> Node {
    let shown = match node.form {
        Form::Block | Form::Function => 0,
        _ if node.is(Tags::BRACKETED) => 0,
        Form::Call | Form::Load => 1,
        _ => usize::MAX,
    };
    let has_brace = node
        .children
        .iter()
        .take(shown)
        .any(|it| it.is(Tags::HAS_BRACE));
    node.tagged_if(has_brace, Tags::HAS_BRACE)
}

/// A statement with [`Tags::IN_HEADER`] on what stands before its block, outside any brackets.
pub fn with_header(mut statement: Node) -> Node {
    let mut pending = vec![&mut statement];
    while let Some(node) = pending.pop() {
        let shown = match node.form {
            Form::Block | Form::Function => continue,
            _ if node.is(Tags::BRACKETED) => 0,
            Form::Call => 1,
            _ => usize::MAX,
        };
        node.tags |= Tags::IN_HEADER;
        pending.extend(node.children.iter_mut().take(shown));
    }
    statement
}
