//! Statements and query expressions, and the scopes that they open.

use recut_index::facts::{ExprId, Kind, RefKind, ScopeKind, Space, TextKind};
use recut_model::Span;
use tree_sitter::Node;

use super::Lower;
use crate::csharp::values;
use crate::overloads::walker::{field, has_token, parts};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "variable_declaration" => _ = self.variables(node, Kind::Variable),
            "local_function_statement" => {
                if let Some(name) = field(node, "name") {
                    let decl = self.declare(name, node, Kind::Function, Space::VALUE);
                    self.function(decl, node);
                }
            }
            "block" | "catch_clause" => self.in_block(|lower| lower.statements(node)),
            "for_statement" | "while_statement" | "do_statement" | "using_statement"
            | "fixed_statement" => self.in_block(|lower| lower.with_embedded(node)),
            "if_statement" | "lock_statement" => self.with_embedded(node),
            "foreach_statement" => self.in_block(|lower| lower.for_each(node)),
            "switch_statement" => self.switch(node),
            "catch_declaration" => {
                let of = self.field_type(node, "type");
                field(node, "name").map(|name| self.variable(name, node, Kind::Variable, of));
            }
            "labeled_statement" | "goto_statement" if !has_token(node, "case") => {
                for child in parts(node) {
                    match child.kind() {
                        "identifier" => self.facts.text(span(child), TextKind::Inert),
                        _ => self.statement(child),
                    }
                }
            }
            "return_statement" => self.body(parts(node).first().copied()),
            "yield_statement" => {
                let element = self.custom(values::FIRST_ARGUMENT, &[self.result]);
                parts(node)
                    .into_iter()
                    .for_each(|value| _ = self.expected(value, element));
            }
            "throw_statement" => self.thrown(node),
            "finally_clause" | "catch_filter_clause" | "when_clause" => self.statements(node),
            kind if kind.ends_with("_statement") => self.statements(node),
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node) {
        parts(node)
            .into_iter()
            .for_each(|child| self.statement(child));
    }

    /// The statements inside another have a scope of their own even without braces.
    fn with_embedded(&mut self, node: Node) {
        for child in parts(node) {
            match child.kind().ends_with("_statement") {
                true => self.in_block(|lower| lower.statement(child)),
                false => self.statement(child),
            }
        }
    }

    /// The wording of an error is no part of what a program does.
    pub(super) fn thrown(&mut self, node: Node) {
        let known = (self.notes.sinks.len(), self.own.name_strings.len());
        self.statements(node);
        self.notes.sinks.truncate(known.0);
        self.own.name_strings.truncate(known.1);
        self.reclassify(node, TextKind::Shown);
    }

    /// A member that syntax uses without naming it.
    pub(super) fn implied_member(&mut self, name: &str, receiver: ExprId, at: Node) -> ExprId {
        let at = Span::at(span(at).start);
        self.facts
            .mention(name, at, RefKind::Member(receiver), Space::VALUE)
    }

    pub(super) fn implied_result(&mut self, name: &str, receiver: ExprId, at: Node) -> ExprId {
        let call = self.implied_call(name, receiver, at);
        self.result_of(call, ExprId::UNKNOWN)
    }

    fn for_each(&mut self, node: Node) {
        let collection = self.field_value(node, "right");
        let (start, step) = match has_token(node, "await") {
            true => ("GetAsyncEnumerator", "MoveNextAsync"),
            false => ("GetEnumerator", "MoveNext"),
        };
        let enumerator = self.implied_result(start, collection, node);
        self.implied_result(step, enumerator, node);
        let element = self.implied_member("Current", enumerator, node);
        self.in_block(|lower| {
            match (field(node, "left"), field(node, "type")) {
                (Some(name), Some(of)) if name.kind() == "identifier" => {
                    let of = lower.type_or(of, element);
                    lower.variable(name, name, Kind::Variable, of);
                }
                (Some(left), _) => lower.deconstruct(left, element),
                _ => {}
            }
            field(node, "body")
                .into_iter()
                .for_each(|body| lower.statement(body));
        });
    }

    /// The type that is written, or `inferred` for `var`.
    pub(super) fn type_or(&mut self, written: Node, inferred: ExprId) -> ExprId {
        match self.type_of(written) {
            ExprId::UNKNOWN => inferred,
            of => of,
        }
    }

    fn switch(&mut self, node: Node) {
        let subject = self.field_value(node, "value");
        let sections = field(node, "body").map_or(Vec::new(), parts);
        self.in_block(|lower| {
            for (position, &section) in sections.iter().enumerate() {
                // A label's variables are its section's, and the statements' are the whole switch's.
                let has_statements = |one: &&Node| parts(**one).iter().any(|&c| is_statement(c));
                let last = sections[position..]
                    .iter()
                    .find(has_statements)
                    .unwrap_or(&section);
                let region = Span::new(span(section).start, span(*last).end);
                for child in parts(section) {
                    if is_statement(child) {
                        lower.statement(child);
                        continue;
                    }
                    let (first, scope) = (lower.facts.decls.len(), lower.facts.scope);
                    lower.pattern(child, subject);
                    for id in lower.facts.decl_ids().skip(first) {
                        if lower.facts[id].scope == scope {
                            lower.notes.regions.insert(id, vec![region]);
                        }
                    }
                }
            }
        });
    }

    pub(super) fn query(&mut self, node: Node) -> ExprId {
        let outer = self.facts.scope;
        let (mut selected, mut source) = (ExprId::UNKNOWN, None);
        for clause in parts(node) {
            if clause.kind() == "identifier" {
                self.facts.scope = outer;
                self.range_variable(Some(clause), selected);
                continue;
            }
            let mut operands = parts(clause);
            operands.retain(|&one| {
                ![field(clause, "name"), field(clause, "type")].contains(&Some(one))
            });
            match clause.kind() {
                "from_clause" | "join_clause" => {
                    let collection = self.range_clause(clause, &operands);
                    source.get_or_insert(collection);
                }
                kind => {
                    let values: Vec<_> = operands.iter().map(|&one| self.expression(one)).collect();
                    match (kind, &values[..]) {
                        ("let_clause", &[value]) => {
                            self.range_variable(field(clause, "name"), value)
                        }
                        ("select_clause", &[value]) => selected = value,
                        ("group_clause", &[element, key]) => {
                            selected = self.facts.builtin("IGrouping", &[key, element])
                        }
                        _ => {}
                    }
                }
            }
        }
        self.facts.scope = outer;
        self.implied_member("from", source.unwrap_or(ExprId::UNKNOWN), node);
        self.facts.builtin("__Query", &[selected])
    }

    /// Lowers `from` or `join`, and returns the collection that it ranges over.
    fn range_clause(&mut self, clause: Node, operands: &[Node]) -> ExprId {
        let Some((&first, rest)) = operands.split_first() else {
            return ExprId::UNKNOWN;
        };
        let (collection, before) = (self.expression(first), self.facts.scope);
        let mut element = self.custom(values::ELEMENT, &[collection]);
        if let Some(written) = field(clause, "type") {
            element = self.type_of(written);
        }
        self.range_variable(field(clause, "name"), element);
        for &operand in rest {
            if operand.kind() == "join_into_clause" {
                let group = self.facts.builtin("__Query", &[element]);
                self.facts.scope = before;
                self.range_variable(field(operand, "name"), group);
            } else {
                self.expression(operand);
            }
        }
        collection
    }

    fn range_variable(&mut self, name: Option<Node>, of: ExprId) {
        self.facts.enter(ScopeKind::Local, None);
        name.map(|name| self.variable(name, name, Kind::Variable, of));
    }
}

fn is_statement(node: Node) -> bool {
    node.kind() == "block" || node.kind().ends_with("_statement")
}
