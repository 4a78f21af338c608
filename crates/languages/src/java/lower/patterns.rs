//! Pattern variables, which are visible only where their pattern is sure to have matched.

use recut_index::facts::{ExprId, Kind};
use recut_model::Span;
use tree_sitter::Node;

use super::Lower;
use crate::java::names;
use crate::overloads::walker::{field, part, parts};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn instance_test(&mut self, node: Node) {
        let subject = self.field_value(node, "left");
        self.modifiers(&[], node);
        let of = self.field_type(node, "right");
        if let Some(name) = field(node, "name") {
            self.pattern_variable(name, of, &matched_in(node));
        }
        if let Some(pattern) = field(node, "pattern") {
            self.pattern(pattern, &matched_in(node), subject);
        }
    }

    fn pattern_variable(&mut self, name: Node, of: ExprId, regions: &[Span]) {
        let decl = self.variable(name, name, Kind::Variable, of);
        self.notes.regions.insert(decl, regions.to_vec());
    }

    pub(super) fn pattern(&mut self, node: Node, regions: &[Span], subject: ExprId) {
        let mut inner = parts(node);
        inner.retain(|it| it.kind() != "modifiers");
        self.modifiers(&[], node);
        match (node.kind(), &inner[..]) {
            ("pattern", &[inner]) => self.pattern(inner, regions, subject),
            ("record_pattern", &[name, body]) => {
                let record = self.type_of(name);
                for (position, component) in parts(body).into_iter().enumerate() {
                    let of = self.custom(names::COMPONENT + position as u32, &[record]);
                    self.pattern(component, regions, of);
                }
            }
            (_, &[of, name]) => {
                let of = match self.type_of(of) {
                    ExprId::UNKNOWN => subject,
                    written => written,
                };
                self.pattern_variable(name, of, regions);
            }
            _ => {}
        }
    }
}

/// The code that runs only if `test` was true.
fn matched_in(test: Node) -> Vec<Span> {
    let (mut regions, mut node, mut holds) = (Vec::new(), test, true);
    while let Some(parent) = node.parent() {
        let operator = field(parent, "operator").map(|operator| operator.kind());
        match (parent.kind(), operator, holds) {
            ("parenthesized_expression", ..) => {}
            ("unary_expression", Some("!"), _) => holds = !holds,
            ("binary_expression", Some("&&"), true) | ("binary_expression", Some("||"), false) => {
                regions.push(Span::new(span(node).end, span(parent).end))
            }
            ("guard", _, true) => {
                let arm = parent.parent().and_then(|label| label.parent());
                regions.extend(arm.map(|arm| Span::new(span(parent).end, span(arm).end)));
                break;
            }
            _ => {
                if field(parent, "condition") == Some(node) {
                    regions.extend(branch_regions(parent, holds));
                }
                break;
            }
        }
        node = parent;
    }
    regions
}

/// What a statement or a conditional runs only if its condition is `holds`.
fn branch_regions(node: Node, holds: bool) -> Vec<Span> {
    let (taken, other) = match holds {
        true => ("consequence", "alternative"),
        false => ("alternative", "consequence"),
    };
    let mut regions: Vec<_> = field(node, taken).map(span).into_iter().collect();
    let goes_on = match node.kind() {
        "if_statement" => field(node, other).is_some_and(|branch| !completes(branch)),
        "while_statement" | "for_statement" if holds => {
            let after = field(node, "condition").map(|condition| span(condition).end);
            regions.extend(after.map(|start| Span::new(start, span(node).end)));
            false
        }
        "while_statement" | "for_statement" | "do_statement" => !holds && !breaks(node),
        _ => false,
    };
    let block = node
        .parent()
        .filter(|parent| !parent.kind().ends_with("_statement"));
    if let Some(block) = block.filter(|_| goes_on) {
        regions.push(Span::new(span(node).end, span(block).end));
    }
    regions
}

fn completes(statement: Node) -> bool {
    let branch = |name| field(statement, name).is_none_or(completes);
    match statement.kind() {
        "return_statement" | "throw_statement" | "break_statement" | "continue_statement"
        | "yield_statement" => false,
        "block" => parts(statement).last().is_none_or(|&last| completes(last)),
        "if_statement" => branch("consequence") || branch("alternative"),
        "synchronized_statement" | "catch_clause" => branch("body"),
        "try_statement" | "try_with_resources_statement" => {
            let clauses = parts(statement).into_iter();
            let mut handlers = clauses.filter(|clause| clause.kind() == "catch_clause");
            branch("body") || handlers.any(completes)
        }
        "while_statement" | "for_statement" => {
            let condition = field(statement, "condition");
            condition.is_some_and(|test| part(test, "true").is_none()) || breaks(statement)
        }
        _ => true,
    }
}

/// Whether a `break` may leave this loop.
fn breaks(node: Node) -> bool {
    parts(node).into_iter().any(|child| match child.kind() {
        "break_statement" => true,
        "while_statement"
        | "for_statement"
        | "enhanced_for_statement"
        | "do_statement"
        | "switch_expression" => false,
        _ => breaks(child),
    })
}
