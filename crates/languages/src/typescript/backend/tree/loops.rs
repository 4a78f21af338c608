//! The syntax tree of loops.

use oxc_ast::AstKind as K;
use oxc_ast::ast::*;
use recut_index::syntax::{Access, Form, Node};
use recut_model::Span;

use super::{span, take};

pub(super) fn repetition(kind: K, at: Span, mut children: Vec<Node>) -> Result<Node, Vec<Node>> {
    let mut part = |part| take(&mut children, part);
    let repeat = |parts: [Node; 4], endless| {
        Ok(Node::new(
            Form::Loop {
                label: None,
                endless,
            },
            at,
            parts.into(),
        ))
    };
    match kind {
        K::WhileStatement(it) => {
            let endless = matches!(&it.test, Expression::BooleanLiteral(test) if test.value);
            repeat(
                [
                    part(None),
                    part(Some(span(&it.test))),
                    part(Some(span(&it.body))),
                    part(None),
                ],
                endless,
            )
        }
        // Its first turn is taken for optional, which only makes more variables live.
        K::DoWhileStatement(it) => repeat(
            [
                part(None),
                part(None),
                part(Some(span(&it.body))),
                part(Some(span(&it.test))),
            ],
            false,
        ),
        K::ForStatement(it) => {
            let parts = [
                it.init.as_ref().map(span),
                it.test.as_ref().map(span),
                Some(span(&it.body)),
                it.update.as_ref().map(span),
            ];
            repeat(parts.map(part), it.test.is_none())
        }
        K::ForInStatement(it) => repeat(each(span(&it.right), false, at, children), false),
        K::ForOfStatement(it) => repeat(each(span(&it.right), it.r#await, at, children), false),
        _ => Err(children),
    }
}

/// The parts of a loop over `collection`.
fn each(collection: Span, awaits: bool, at: Span, mut children: Vec<Node>) -> [Node; 4] {
    let mut before = take(&mut children, Some(collection));
    if awaits {
        before = Node::new(Form::Await, collection, vec![before]);
    }
    let mut names: Vec<_> = children.iter_mut().take(1).collect();
    while let Some(node) = names.pop() {
        match node.form {
            Form::Name(Access::Declare | Access::Update) => node.form = Form::Name(Access::Write),
            _ => names.extend(&mut node.children),
        }
    }
    let empty = || Node::leaf(Form::Plain, Span::default());
    let (variable, body) = (
        children.remove(0),
        Node::plain(Span::new(collection.end, at.end), Vec::new()),
    );
    [
        before,
        empty(),
        Node {
            children: [variable].into_iter().chain(children).collect(),
            ..body
        },
        empty(),
    ]
}
