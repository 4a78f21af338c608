//! The syntax tree of conditions, matches and loops.

use recut_index::syntax::{Access, Form, Node};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::Builder;
use crate::parsed::{contains, descendants, field, is_listed, parts_in};
use crate::rust::backend::precedence::binds;
use crate::rust::backend::types::Ty;
use crate::rust::backend::typing::Typer;
use crate::rust::backend::{inference, is_returned, tail};
use crate::syntax::span;
use crate::tree_builder::{BuildTree, nothing};

impl Builder<'_> {
    pub(super) fn condition(&self, node: Syntax) -> Node {
        let other = parts_in(node, "alternative").pop();
        let mut children = vec![self.part(node, "condition"), self.part(node, "consequence")];
        children.extend(other.map(|other| self.node(other)));
        let test = &mut children[0];
        let may_be_constant = test.all().all(|one| match one.form {
            Form::Name(access) => access == Access::Read && self.may_be_constant(one.span),
            _ => !matches!(one.form, Form::Call | Form::Load),
        });
        if may_be_constant && self.decides_a_type(node) {
            test.pinned = Some("a branch may be all that tells the compiler some variable's type");
        }
        let own = Node::new(Form::If, span(node), children);
        // A branch that ends without `;` must keep its braces if statements follow.
        let statement = node
            .parent()
            .filter(|one| one.kind() == "expression_statement");
        let is_followed = statement
            .and_then(|one| one.parent())
            .is_some_and(|block| tail(block) != Some(node));
        let is_open = |block: Syntax| {
            tail(block)
                .is_some_and(|last| binds(self.0, last) != 1 || !self.0.source(last).ends_with('}'))
        };
        match is_followed
            && field(node, "consequence")
                .into_iter()
                .chain(other)
                .any(is_open)
        {
            true => Node::plain(span(node), vec![own]),
            false => own,
        }
    }

    /// A quick test that rules out parameters, patterns and most variables.
    fn may_be_constant(&self, name: Span) -> bool {
        let at = self.0;
        let variable = at.decl_at(name.start).filter(|&decl| at.is_local(decl));
        variable.is_none_or(|decl| {
            let value = field(at.at(at.program.decl(decl).extent), "value");
            !crate::rust::backend::is_mutable(at, decl)
                && value.is_some_and(|one| !contains(one, &["call_expression", "field_expression"]))
        })
    }

    /// Whether a branch may be all that tells the compiler some type, so that it isn't dead weight.
    fn decides_a_type(&self, node: Syntax) -> bool {
        let (at, typer) = (self.0, Typer::new(self.0, false));
        let is_open = |name: Syntax| {
            let outer = at
                .variable(name)
                .filter(|&decl| !span(node).covers(at.program.decl(decl).span));
            let first = outer.and_then(|decl| typer.variable(decl));
            first.is_some_and(|own| own.has_holes() && !matches!(own, Ty::Unknown))
                && !matches!(inference::evidence(at, name), Some(Ty::Unknown))
        };
        let is_typed = is_returned(node)
            || node.parent().is_some_and(|outer| {
                is_listed("expression_statement else_clause", outer.kind())
                    || field(outer, "type").is_some()
            });
        let values = || {
            field(node, "consequence")
                .into_iter()
                .chain(field(node, "alternative"))
                .map(|one| typer.of(one))
        };
        descendants(node)
            .filter(|one| one.kind() == "identifier")
            .any(is_open)
            || (!is_typed
                && values().any(|one| one.has_holes())
                && !values().all(|one| matches!(one, Ty::Number(_))))
    }

    pub(super) fn matching(&self, node: Syntax) -> Node {
        let arm = |arm: Syntax| {
            let pattern = field(arm, "pattern");
            let mut children = self.pattern(pattern.and_then(|guarded| guarded.child(0)));
            children.extend(
                pattern
                    .and_then(|guarded| field(guarded, "condition"))
                    .map(|guard| self.node(guard)),
            );
            children.push(self.part(arm, "value"));
            Node::plain(span(arm), children)
        };
        let arms = parts_in(node, "body").into_iter().map(arm);
        Node::new(
            Form::Choice { exhaustive: true },
            span(node),
            [self.part(node, "value")].into_iter().chain(arms).collect(),
        )
    }

    pub(super) fn repetition(&self, node: Syntax) -> Node {
        let (mut turn, body) = (
            self.pattern(field(node, "pattern")),
            self.part(node, "body"),
        );
        let whole = body.span;
        turn.push(body);
        let form = Form::Loop {
            label: self.label(node),
            endless: node.kind() == "loop_expression",
        };
        Node::new(
            form,
            span(node),
            vec![
                self.part(node, "value"),
                self.part(node, "condition"),
                Node::plain(whole, turn),
                nothing(node),
            ],
        )
    }
}
