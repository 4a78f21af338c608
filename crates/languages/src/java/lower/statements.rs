//! Statements, and the scopes that they open.

use recut_index::facts::{Expr, ExprId, Kind, RefKind, Space, TextKind};
use tree_sitter::Node;

use super::Lower;
use super::declarations::declares_type;
use crate::java::names;
use crate::overloads::walker::{field, parts};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            kind if declares_type(kind) => self.type_declaration(node),
            "local_variable_declaration" => self.variables(node, Kind::Variable),
            "block" | "constructor_body" | "for_statement" | "catch_clause" => {
                self.in_block(|lower| lower.statements(node))
            }
            "enhanced_for_statement" => self.for_each(node),
            "try_with_resources_statement" => self.try_with_resources(node),
            "catch_formal_parameter" => _ = self.parameter(node, Kind::Variable),
            "explicit_constructor_invocation" => self.constructor_invocation(node),
            "labeled_statement" | "break_statement" | "continue_statement" => {
                for child in parts(node) {
                    match child.kind() {
                        "identifier" => self.facts.text(span(child), TextKind::Inert),
                        _ => self.statement(child),
                    }
                }
            }
            "return_statement" => {
                for value in parts(node) {
                    let value = self.expected(value, self.result);
                    self.returned.push(value);
                }
            }
            "throw_statement" | "assert_statement" => {
                // The wording of an error is no part of what a program does.
                let sinks = self.notes.sinks.len();
                self.statements(node);
                if node.kind() == "throw_statement" {
                    self.notes.sinks.truncate(sinks);
                    self.reclassify(node, TextKind::Shown);
                }
            }
            "static_initializer" | "finally_clause" => self.statements(node),
            kind if kind.ends_with("_statement") => self.statements(node),
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node) {
        for child in parts(node) {
            self.statement(child);
        }
    }

    fn for_each(&mut self, node: Node) {
        let collection = self.field_value(node, "value");
        self.in_block(|lower| {
            if let Some(decl) = lower.parameter(node, Kind::Variable)
                && lower.facts[decl].value == ExprId::UNKNOWN
            {
                lower.facts[decl].value = lower.custom(names::ELEMENT, &[collection]);
            }
            if let Some(body) = field(node, "body") {
                lower.statement(body);
            }
        });
    }

    fn try_with_resources(&mut self, node: Node) {
        self.in_block(|lower| {
            for resource in field(node, "resources").into_iter().flat_map(parts) {
                lower.resource(resource);
            }
            if let Some(body) = field(node, "body") {
                lower.statement(body);
            }
        });
        for clause in parts(node) {
            if clause.kind().ends_with("_clause") {
                self.statement(clause);
            }
        }
    }

    fn resource(&mut self, node: Node) {
        if field(node, "name").is_none() {
            return self.statements(node);
        }
        let value = self.field_value(node, "value");
        if let Some(decl) = self.parameter(node, Kind::Variable) {
            let own = &mut self.facts[decl];
            own.visible_from = own.span.start;
            if own.value == ExprId::UNKNOWN {
                own.value = value;
            }
        }
    }

    fn constructor_invocation(&mut self, node: Node) {
        self.field_value(node, "object");
        let of = match field(node, "constructor").map(|word| word.kind()) {
            Some("this") => self.own_type(),
            _ => {
                let own = self.types.last().map(|&own| &self.facts[own].bases);
                let base = own.and_then(|bases| bases.first());
                base.copied().unwrap_or(ExprId::UNKNOWN)
            }
        };
        self.construct(of, node, ExprId::UNKNOWN);
    }

    pub(super) fn switch(&mut self, node: Node, expected: ExprId) -> ExprId {
        let subject = self.field_value(node, "condition");
        let mut values = Vec::new();
        self.in_block(|lower| {
            for arm in field(node, "body").into_iter().flat_map(parts) {
                for child in parts(arm) {
                    let value = (arm.kind() == "switch_rule").then_some(child);
                    match (child.kind(), value.and_then(|v| parts(v).first().copied())) {
                        ("switch_label", _) => lower.label(child, arm, subject),
                        ("expression_statement", Some(value)) => {
                            values.push(lower.expected(value, expected))
                        }
                        ("throw_statement", _) => lower.statement(child),
                        _ => {
                            lower.statement(child);
                            values.push(ExprId::UNKNOWN);
                        }
                    }
                }
            }
        });
        let union = self.facts.union(values);
        match self.facts[union] {
            Expr::Nothing => ExprId::UNKNOWN,
            _ => union,
        }
    }

    fn label(&mut self, label: Node, arm: Node, subject: ExprId) {
        for child in parts(label) {
            match child.kind() {
                "identifier" => {
                    let kind = RefKind::Custom(names::CASE_LABEL);
                    let mention = self.mention(child, kind, Space::VALUE);
                    self.set_context(mention, subject);
                }
                "pattern" => self.pattern(child, &[span(arm)], subject),
                _ => _ = self.expression(child),
            }
        }
    }
}
