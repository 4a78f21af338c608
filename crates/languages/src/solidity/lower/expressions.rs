//! Expressions, as far as their types go.
//!
//! The grammar reads `a + b.c` as `(a + b).c`. So a postfix operator on an operation that has no
//! brackets is applied here to that operation's last operand.

use recut_index::facts::{Argument, CallId, Expr, ExprId, RefKind, Space, TextKind, implicit};
use tree_sitter::Node;

use super::Lower;
use crate::overloads::exposure::SinkKind;
use crate::overloads::walker::{field, has_token, part, parts, parts_of};
use crate::solidity::values;
use crate::syntax::span;

/// A lowered expression.
#[derive(Clone, Copy)]
struct Lowered {
    /// What a postfix operator after it applies to.
    last: ExprId,
    /// Its own value, where that is an operation's.
    operation: Option<ExprId>,
}

impl From<ExprId> for Lowered {
    fn from(last: ExprId) -> Self {
        Self {
            last,
            operation: None,
        }
    }
}

impl Lower<'_> {
    pub(super) fn expression(&mut self, node: Node) -> ExprId {
        let lowered = self.operand(node);
        lowered.operation.unwrap_or(lowered.last)
    }

    fn operand(&mut self, node: Node) -> Lowered {
        let inner = parts(node);
        match (node.kind(), &inner[..]) {
            ("expression", &[only]) => self.operand(only),
            (
                "member_expression" | "array_access" | "slice_access" | "call_expression"
                | "struct_expression",
                &[first, ..],
            ) => {
                let before = self.operand(first);
                Lowered {
                    last: self.postfix(node, before.last, &inner[1..]),
                    ..before
                }
            }
            (
                "binary_expression"
                | "unary_expression"
                | "ternary_expression"
                | "assignment_expression"
                | "augmented_assignment_expression"
                | "update_expression",
                &[ref earlier @ .., last],
            ) => {
                let is_misread = earlier
                    .first()
                    .is_some_and(|&first| Self::hides_looser_operator(first));
                let earlier: Vec<_> = earlier.iter().map(|&one| self.expression(one)).collect();
                let last = self.operand(last).last;
                let sign = field(node, "operator").map_or("", |sign| sign.kind());

                let value = match sign {
                    _ if is_misread => ExprId::UNKNOWN,

                    "!" | "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">=" => {
                        self.elementary("bool")
                    }

                    "" => ExprId::UNKNOWN,
                    _ => self.custom(
                        values::OPERATION,
                        &[earlier.first().copied().unwrap_or(last)],
                    ),
                };
                Lowered {
                    last,
                    operation: Some(value),
                }
            }
            _ => self.primary(node, &inner).into(),
        }
    }

    /// In `c ? a : b.x + 1` the grammar takes the sum for the outermost operation.
    fn hides_looser_operator(operand: Node) -> bool {
        let starts = std::iter::successors(Some(operand), |&node| parts(node).first().copied());
        let mut starts = starts.take_while(|node| node.start_byte() == operand.start_byte());
        starts.any(|node| {
            node.kind() == "ternary_expression" || node.kind().ends_with("assignment_expression")
        })
    }

    fn postfix(&mut self, node: Node, before: ExprId, rest: &[Node]) -> ExprId {
        match (node.kind(), rest) {
            ("member_expression", &[name]) => {
                if let (Expr::Custom(values::META, of), "name") =
                    (&self.facts[before], self.source(name))
                {
                    self.sink(name, of[0], SinkKind::TypeName);
                }
                self.mention(name, RefKind::Member(before), Space::ANY)
            }
            ("call_expression", _) => {
                let call = self.facts.call(span(node), before);
                self.arguments(call, node);
                self.result_of(call, ExprId::UNKNOWN)
            }
            ("struct_expression", _) => {
                for &option in rest {
                    field(option, "name")
                        .into_iter()
                        .for_each(|name| self.facts.text(span(name), TextKind::Inert));
                    field(option, "value").map(|value| self.expression(value));
                }
                before
            }
            (kind, _) => {
                rest.iter().for_each(|&index| _ = self.expression(index));
                match kind {
                    "array_access" => self.custom(values::ELEMENT, &[before]),
                    _ => before,
                }
            }
        }
    }

    pub(super) fn arguments(&mut self, call: CallId, node: Node) {
        for argument in parts_of(node, "call_argument").into_iter().flat_map(parts) {
            let label =
                field(argument, "name").filter(|_| argument.kind() == "call_struct_argument");
            label.map(|label| self.mention(label, RefKind::Keyword(call), Space::ANY));
            let value = self.expression(label.and(field(argument, "value")).unwrap_or(argument));
            let keyword = label.map(|label| self.source(label).into());
            self.facts[call].args.push(Argument {
                keyword,
                ..Argument::positional(span(argument), value)
            });
        }
    }

    fn primary(&mut self, node: Node, inner: &[Node]) -> ExprId {
        match (node.kind(), self.source(node)) {
            ("identifier", "this") => self.own_type(),
            ("identifier", "super") => match self.types.last() {
                Some(&own) => self.facts.expr(Expr::Super(own)),
                None => ExprId::UNKNOWN,
            },
            ("identifier", _) => self.mention(node, RefKind::Name, Space::ANY),
            ("user_defined_type", _) => self.path(node),
            ("primitive_type", _) => self.type_of(node),
            ("boolean_literal", _) => self.elementary("bool"),
            ("number_literal", text) if text.starts_with("0x") && text.len() == 42 => {
                self.elementary("address")
            }
            ("number_literal", _) => self.elementary(values::NUMBER),
            ("string_literal" | "unicode_string_literal" | "hex_string_literal", _) => {
                self.string(node, TextKind::Data);
                self.elementary(values::TEXT)
            }
            ("meta_type_expression", _) => {
                let of = inner
                    .first()
                    .map_or(ExprId::UNKNOWN, |&of| self.type_of(of));
                self.custom(values::META, &[of])
            }
            ("new_expression", _) => {
                let of = self.field_type(node, "name");
                let call = self.implied_call(implicit::CONSTRUCT, of, node);
                self.arguments(call, node);
                match has_token(node, "(") {
                    true => of,
                    false => self.custom(values::CREATOR, &[of]),
                }
            }
            ("type_cast_expression" | "payable_conversion_expression", _) => {
                let call = self.facts.call(span(node), ExprId::UNKNOWN);
                self.arguments(call, node);
                self.elementary(
                    part(node, "primitive_type").map_or("address", |of| self.source(of)),
                )
            }
            (kind, _) => {
                let values: Vec<_> = inner.iter().map(|&one| self.expression(one)).collect();
                match (kind, &values[..]) {
                    ("parenthesized_expression" | "tuple_expression", &[only]) => only,
                    _ => ExprId::UNKNOWN,
                }
            }
        }
    }
}
