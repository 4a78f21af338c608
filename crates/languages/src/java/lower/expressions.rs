//! Expressions, as far as their types go.

use recut_index::facts::{Expr, ExprId, Kind, RefKind, Space, TextKind};
use tree_sitter::Node;

use super::Lower;
use crate::java::names;
use crate::overloads::exposure::SinkKind;
use crate::overloads::walker::{field, parts};
use crate::syntax::{field_children, span};

impl Lower<'_> {
    pub(super) fn expression(&mut self, node: Node) -> ExprId {
        self.expected(node, ExprId::UNKNOWN)
    }

    pub(super) fn field_value(&mut self, node: Node, name: &str) -> ExprId {
        field(node, name).map_or(ExprId::UNKNOWN, |value| self.expression(value))
    }

    /// Lowers an expression whose context expects this type.
    pub(super) fn expected(&mut self, node: Node, expected: ExprId) -> ExprId {
        let inner = |lower: &mut Self, name, expected| {
            field(node, name).map_or(ExprId::UNKNOWN, |value| lower.expected(value, expected))
        };
        match node.kind() {
            "identifier" => self.mention(node, RefKind::Name, Space::VALUE),
            "this" => self.own_type(),
            "field_access" => self.access(node, Space::VALUE),
            "method_invocation" => self.invocation(node, expected),
            "object_creation_expression" => self.creation(node, expected),
            "method_reference" => self.method_reference(node, expected),
            "lambda_expression" => self.lambda(node, expected),
            "switch_expression" => self.switch(node, expected),
            "binary_expression" => self.binary(node),
            "parenthesized_expression" | "update_expression" => {
                let inner = parts(node).first().copied();
                inner.map_or(ExprId::UNKNOWN, |inner| self.expected(inner, expected))
            }
            "unary_expression" => {
                let operand = self.field_value(node, "operand");
                self.custom(names::ARITHMETIC, &[operand, operand])
            }
            "assignment_expression" => {
                let left = self.field_value(node, "left");
                let right = inner(self, "right", left);
                if field(node, "operator").is_some_and(|operator| operator.kind() == "+=") {
                    self.sink(node, right, SinkKind::Printed);
                }
                left
            }
            "ternary_expression" => {
                self.field_value(node, "condition");
                let branches = ["consequence", "alternative"].map(|b| inner(self, b, expected));
                let either = self.facts.union(branches.into());
                match branches.contains(&ExprId::NOTHING) {
                    true => self.custom(names::BOXED, &[either]),
                    false => either,
                }
            }
            "cast_expression" => {
                let types = field_children(node, "type").into_iter();
                let types: Vec<_> = types.map(|of| self.type_of(of)).collect();
                let of = self.facts.union(types);
                inner(self, "value", of);
                of
            }
            "instanceof_expression" => {
                self.instance_test(node);
                self.builtin("boolean")
            }
            "array_access" => {
                let array = self.field_value(node, "array");
                self.field_value(node, "index");
                self.custom(names::ELEMENT, &[array])
            }
            "array_creation_expression" => {
                let element = self.field_type(node, "type");
                let array = self.with_dimensions(element, node);
                inner(self, "value", array);
                array
            }
            "class_literal" => {
                let of = self.type_arguments(Some(node));
                self.facts.builtin("Class", &of)
            }
            "annotation" | "marker_annotation" => {
                self.annotation(node);
                ExprId::UNKNOWN
            }
            _ => self.literal(node, expected),
        }
    }

    fn literal(&mut self, node: Node, expected: ExprId) -> ExprId {
        let ends = |suffix: [char; 2]| self.source(node).ends_with(suffix);
        let name = match node.kind() {
            "null_literal" => return ExprId::NOTHING,
            "true" | "false" => "boolean",
            "character_literal" => {
                self.facts.text(span(node), TextKind::Inert);
                "char"
            }
            "string_literal" => {
                self.string(node, TextKind::Data);
                "String"
            }
            kind if kind.ends_with("integer_literal") && ends(['l', 'L']) => "long",
            kind if kind.ends_with("integer_literal") => "int",
            kind if kind.ends_with("point_literal") && ends(['f', 'F']) => "float",
            kind if kind.ends_with("point_literal") => "double",
            "array_initializer" | "element_value_array_initializer" | "guard" => {
                let element = self.custom(names::ELEMENT, &[expected]);
                for child in parts(node) {
                    self.expected(child, element);
                }
                return expected;
            }
            _ => return ExprId::UNKNOWN,
        };
        self.builtin(name)
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let [left, right] = ["left", "right"].map(|side| self.field_value(node, side));
        match field(node, "operator").map_or("", |operator| operator.kind()) {
            "+" => {
                self.sink(node, left, SinkKind::Printed);
                self.sink(node, right, SinkKind::Printed);
                self.custom(names::SUM, &[left, right])
            }
            "-" | "*" | "/" | "%" | "&" | "|" | "^" => {
                self.custom(names::ARITHMETIC, &[left, right])
            }
            "<<" | ">>" | ">>>" => self.custom(names::ARITHMETIC, &[left, left]),
            _ => self.builtin("boolean"),
        }
    }

    /// What stands before a dot, which may be a value, a type or a package.
    pub(super) fn qualifier(&mut self, node: Node) -> ExprId {
        const EITHER: Space = Space::VALUE.union(Space::TYPE);
        match node.kind() {
            "identifier" => self.mention(node, RefKind::Name, EITHER),
            "field_access" => self.access(node, EITHER),
            "super" => {
                let own = self.own_type();
                self.custom(names::SUPER, &[own])
            }
            kind if kind.contains("type") => {
                let instance = self.type_of(node);
                self.custom(names::TYPE_OF, &[instance])
            }
            _ => self.expression(node),
        }
    }

    /// The receiver of a field access or a call, such as `a`, `super` or `Outer.super`.
    pub(super) fn receiver(&mut self, node: Node) -> Option<ExprId> {
        let object = field(node, "object")?;
        let receiver = self.qualifier(object);
        let is_super = |child: &Node| child.kind() == "super" && *child != object;
        Some(match parts(node).iter().any(is_super) {
            true => self.custom(names::QUALIFIED_SUPER, &[receiver]),
            false => receiver,
        })
    }

    fn access(&mut self, node: Node, space: Space) -> ExprId {
        let receiver = self.receiver(node).unwrap_or(ExprId::UNKNOWN);
        match field(node, "field") {
            Some(name) if name.kind() == "this" => self.custom(names::QUALIFIED_THIS, &[receiver]),
            Some(name) => self.mention(name, RefKind::Member(receiver), space),
            None => ExprId::UNKNOWN,
        }
    }

    fn lambda(&mut self, node: Node, expected: ExprId) -> ExprId {
        let decl = self.facts.anonymous(span(node), Kind::Function);
        self.facts[decl].value = self.in_function(decl, |lower| {
            let params = field(node, "parameters").map_or(Vec::new(), |list| {
                let untyped = |lower: &mut Self, name| {
                    lower.variable(name, name, Kind::Parameter, ExprId::UNKNOWN)
                };
                match list.kind() {
                    "formal_parameters" => lower.parameters(list, Kind::Parameter),
                    "identifier" => vec![untyped(lower, list)],
                    _ => parts(list).into_iter().map(|n| untyped(lower, n)).collect(),
                }
            });
            for (position, &param) in (0..).zip(&params) {
                if lower.facts[param].value == ExprId::UNKNOWN {
                    lower.facts[param].value =
                        lower.facts.expr(Expr::Parameter(expected, position));
                }
            }
            lower.facts[decl].params = params;
            lower.result = lower.facts.expr(Expr::Result(expected));
            match field(node, "body") {
                Some(body) if body.kind() == "block" => lower.statement(body),
                Some(body) => {
                    let value = lower.expected(body, lower.result);
                    lower.returned.push(value);
                }
                None => {}
            }
        });
        self.facts.expr(Expr::Decl(decl))
    }
}
