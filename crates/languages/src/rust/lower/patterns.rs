//! Patterns: what they bind, and with which part of the matched value.

use recut_index::facts::{Expr, ExprId, Flags, Kind, RefKind, Shorthand, Space};
use tree_sitter::Node;

use super::{Lowerer, child_of_kind, field, parts};
use crate::rust::notes::{BARE, FIELD, op};

#[derive(Clone, Copy)]
struct Binder {
    kind: Kind,
    visible_from: u32,
}

impl Lowerer<'_> {
    /// Lowers a pattern that can't fail, where a lone name is a binding whatever its case.
    pub(super) fn bind_whole(
        &mut self,
        pattern: Node,
        value: ExprId,
        kind: Kind,
        visible_from: u32,
    ) {
        let binder = Binder { kind, visible_from };
        match pattern.kind() {
            "identifier" => self.binding(pattern, value, binder),
            _ => self.pattern(pattern, value, binder),
        }
    }

    pub(super) fn bind(&mut self, pattern: Node, value: ExprId, kind: Kind, visible_from: u32) {
        self.pattern(pattern, value, Binder { kind, visible_from });
    }

    fn binding(&mut self, name: Node, value: ExprId, binder: Binder) {
        let id = self.declare(name, binder.kind, Space::VALUE);
        (self.b[id].value, self.b[id].visible_from) = (value, binder.visible_from);
        self.b[id].flags |= Flags::SHADOWS | BARE;
    }

    fn pattern(&mut self, node: Node, value: ExprId, binder: Binder) {
        if !self.b.descend() {
            return;
        }
        match node.kind() {
            "identifier" if self.spelling(node).starts_with(char::is_uppercase) => {
                _ = self.path(node, Space::VALUE)
            }
            "identifier" => self.binding(node, value, binder),
            "mut_pattern" | "ref_pattern" => {
                let inner = parts(node).pop();
                inner.into_iter().for_each(|inner| {
                    self.bind_whole(inner, value, binder.kind, binder.visible_from)
                });
            }
            "reference_pattern" | "or_pattern" | "captured_pattern" => {
                parts(node)
                    .into_iter()
                    .for_each(|inner| self.pattern(inner, value, binder));
            }
            "tuple_pattern" if child_of_kind(node, ",").is_none() => {
                parts(node)
                    .into_iter()
                    .for_each(|inner| self.pattern(inner, value, binder));
            }
            "tuple_pattern" => self.positions(node, value, binder),
            "tuple_struct_pattern" => {
                let shape = self.shape(field(node, "type"), Space::VALUE, value);
                self.positions(node, shape, binder);
            }
            "struct_pattern" => {
                let shape = self.shape(field(node, "type"), Space::TYPE, value);
                let fields = parts(node)
                    .into_iter()
                    .filter(|one| one.kind() == "field_pattern");
                fields.for_each(|one| _ = self.field_pattern(one, shape, binder));
            }
            "slice_pattern" => {
                let element = self.b.expr(Expr::Element(value));
                for part in parts(node) {
                    let is_rest = child_of_kind(part, "remaining_field_pattern").is_some()
                        && part.kind() == "captured_pattern";
                    self.pattern(part, if is_rest { value } else { element }, binder);
                }
            }
            "range_pattern" => parts(node)
                .into_iter()
                .for_each(|end| _ = self.expression(end)),
            "macro_invocation" => self.pattern_macro(node),
            _ => _ = self.expression(node),
        }
        self.b.ascend();
    }

    pub(super) fn shape(&mut self, path: Option<Node>, space: Space, value: ExprId) -> ExprId {
        let path = path.map_or(ExprId::UNKNOWN, |path| self.path(path, space));
        self.custom(op::SHAPE, &[path, value])
    }

    /// The patterns between parentheses. Those after `..` have no known position.
    fn positions(&mut self, node: Node, whole: ExprId, binder: Binder) {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        let inside = children.into_iter().skip_while(|child| child.kind() != "(");
        let mut position = Some(0);
        for child in inside.filter(|child| !child.is_extra()) {
            match child.kind() {
                "," => position = position.map(|at| at + 1),
                "remaining_field_pattern" => position = None,
                _ if child.is_named() => {
                    let part = position.map_or(ExprId::UNKNOWN, |at: u32| {
                        self.implied(whole, at.to_string())
                    });
                    self.pattern(child, part, binder);
                }
                _ => {}
            }
        }
    }

    fn field_pattern(&mut self, node: Node, shape: ExprId, binder: Binder) -> Option<()> {
        let name = field(node, "name")?;
        let value = self.mention(name, RefKind::Member(shape), FIELD);
        match field(node, "pattern") {
            Some(inner) => self.pattern(inner, value, binder),
            None => {
                self.binding(name, value, binder);
                self.shorthand(name, self.span(node).start);
            }
        }
        Some(())
    }

    pub(super) fn shorthand(&mut self, name: Node, start: u32) {
        let name = self.span(name);
        self.b.shorthands.push(Shorthand {
            name,
            start,
            separator: ": ",
        });
    }
}
