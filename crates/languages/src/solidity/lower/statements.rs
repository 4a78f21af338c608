//! Statements and inline assembly.

use recut_index::facts::{ExprId, Kind, RefKind, Space, TextKind};
use tree_sitter::Node;

use super::Lower;
use crate::overloads::walker::{field, part, parts, parts_of};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "function_body" | "block_statement" | "for_statement" => {
                self.in_block(|lower| lower.statements(node))
            }
            "assembly_statement" => self.in_block(|lower| lower.yul(node)),
            "variable_declaration_statement" => self.locals(node),
            "try_statement" | "catch_clause" => {
                field(node, "attempt").map(|attempt| self.expression(attempt));
                for error in parts_of(node, "identifier") {
                    self.facts.text(span(error), TextKind::Inert);
                }
                self.in_block(|lower| {
                    for parameter in parts_of(node, "parameter") {
                        lower.parameter(parameter, Kind::Variable);
                    }
                    field(node, "body")
                        .into_iter()
                        .for_each(|body| lower.statement(body));
                });
                parts_of(node, "catch_clause")
                    .into_iter()
                    .for_each(|clause| self.statement(clause));
            }
            "emit_statement" | "revert_statement" => {
                let callee =
                    part(node, "expression").map_or(ExprId::UNKNOWN, |name| self.expression(name));
                let call = self.facts.call(span(node), callee);
                self.arguments(call, part(node, "revert_arguments").unwrap_or(node));
            }
            kind if kind.ends_with("statement") => self.statements(node),
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node) {
        parts(node)
            .into_iter()
            .for_each(|child| self.statement(child));
    }

    fn locals(&mut self, node: Node) {
        field(node, "value").map(|value| self.expression(value));
        let list = part(node, "variable_declaration_tuple").unwrap_or(node);
        for declaration in parts_of(list, "variable_declaration") {
            let decl = self.parameter(declaration, Kind::Variable);
            self.facts[decl].visible_from = span(node).end;
        }
    }

    fn yul_name(&mut self, name: Node, kind: Kind, visible_from: u32) {
        let decl = self.declare(name, name, kind, Space::ANY);
        self.facts[decl].visible_from = visible_from;
        self.mark(decl, "assembly", span(name), false);
    }

    fn yul(&mut self, node: Node) {
        let inner = parts(node);
        let each =
            |lower: &mut Self, nodes: &[Node]| nodes.iter().for_each(|&child| lower.yul(child));
        match (node.kind(), &inner[..]) {
            ("yul_block", _) => self.in_block(|lower| each(lower, &inner)),
            // What the first block of a loop declares is visible in the whole loop.
            ("yul_for_statement", [start, rest @ ..]) => self.in_block(|lower| {
                each(lower, &parts(*start));
                each(lower, rest);
            }),
            ("yul_function_definition", [name, variables @ .., body]) => {
                self.yul_name(*name, Kind::Other("assembly function"), 0);
                self.in_block(|lower| {
                    variables
                        .iter()
                        .for_each(|&one| lower.yul_name(one, Kind::Parameter, 0));
                    lower.yul(*body);
                });
            }
            ("yul_variable_declaration", _) => {
                for child in inner {
                    match child.kind() {
                        "yul_identifier" => self.yul_name(child, Kind::Variable, span(node).end),
                        _ => self.yul(child),
                    }
                }
            }
            ("yul_path", [first, suffixes @ ..]) => {
                self.yul(*first);
                suffixes
                    .iter()
                    .for_each(|&suffix| self.facts.text(span(suffix), TextKind::Inert));
            }
            ("yul_identifier", _) => _ = self.mention(node, RefKind::Name, Space::ANY),
            ("yul_evm_builtin" | "assembly_flags", _) => {
                self.facts.text(span(node), TextKind::Inert)
            }
            ("string", _) => self.string(node, TextKind::Data),
            _ => each(self, &inner),
        }
    }
}
