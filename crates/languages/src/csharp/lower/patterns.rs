//! Patterns and deconstruction.

use recut_index::facts::{ExprId, Kind, RefKind, Space};
use tree_sitter::Node;

use super::Lower;
use crate::csharp::values;
use crate::overloads::walker::{field, part, parts};

impl Lower<'_> {
    pub(super) fn pattern(&mut self, node: Node, subject: ExprId) {
        match node.kind() {
            "declaration_pattern"
            | "var_pattern"
            | "recursive_pattern"
            | "type_pattern"
            | "list_pattern" => self.typed_pattern(node, subject),
            "when_clause" => self.statement(node),
            "constant_pattern" | "relational_pattern" => parts(node)
                .into_iter()
                .for_each(|value| _ = self.expression(value)),
            kind if kind.ends_with("_pattern") => parts(node)
                .into_iter()
                .for_each(|inner| self.pattern(inner, subject)),
            _ => _ = self.expression(node),
        }
    }

    fn typed_pattern(&mut self, node: Node, subject: ExprId) {
        let (written, name) = (field(node, "type"), field(node, "name"));
        let of = match written {
            Some(written) => self.type_or(written, subject),
            None if node.kind() == "var_pattern" => subject,
            None => self.custom(values::NOT_NULL, &[subject]),
        };
        name.map(|name| self.variable(name, node, Kind::Variable, of));
        for child in parts(node) {
            match child.kind() {
                _ if [written, name].contains(&Some(child)) => {}
                "parenthesized_variable_designation" => self.deconstruct(child, of),
                "property_pattern_clause" => {
                    for subpattern in parts(child) {
                        if let [path, inner] = parts(subpattern)[..] {
                            let member = self.property_path(path, of);
                            self.pattern(inner, member);
                        }
                    }
                }
                "positional_pattern_clause" => self.deconstruct(child, of),
                _ => {
                    self.counted(of, child);
                    let element = self.custom(values::ELEMENT, &[of]);
                    self.pattern(
                        child,
                        if child.kind() == "slice_pattern" {
                            of
                        } else {
                            element
                        },
                    );
                }
            }
        }
    }

    /// List patterns, ranges and `^1` use whichever of these members a type has.
    pub(super) fn counted(&mut self, receiver: ExprId, at: Node) {
        for name in ["Count", "Length", "Slice"] {
            self.implied_member(name, receiver, at);
        }
    }

    fn property_path(&mut self, path: Node, of: ExprId) -> ExprId {
        let receiver = field(path, "expression").map_or(of, |outer| self.property_path(outer, of));
        let receiver = self.custom(values::NOT_NULL, &[receiver]);
        let name = field(path, "name").unwrap_or(path);
        self.mention(name, RefKind::Member(receiver), Space::VALUE)
    }

    /// Lowers what a value is taken apart into.
    pub(super) fn deconstruct(&mut self, node: Node, value: ExprId) {
        match node.kind() {
            "declaration_expression" => {
                let of = field(node, "type").map_or(value, |of| self.type_or(of, value));
                field(node, "name").map(|name| self.variable(name, node, Kind::Variable, of));
                if let Some(designation) = part(node, "parenthesized_variable_designation") {
                    self.deconstruct(designation, value);
                }
            }
            "tuple_expression"
            | "parenthesized_variable_designation"
            | "positional_pattern_clause" => {
                let method = self.implied_member("Deconstruct", value, node);
                let elements = parts(node);
                let count = (elements.len() as u32).min(values::MAX_PARTS - 1);
                for (position, element) in (0..).zip(elements) {
                    let code = values::PART + count * values::MAX_PARTS + position;
                    let of = self.custom(code, &[value, method]);
                    self.deconstructed(element, value, of);
                }
            }
            _ => _ = self.expression(node),
        }
    }

    fn deconstructed(&mut self, element: Node, whole: ExprId, of: ExprId) {
        match (element.kind(), &parts(element)[..]) {
            ("identifier", _) => _ = self.variable(element, element, Kind::Variable, of),
            ("argument", &[.., inner]) => self.deconstruct(inner, of),
            ("subpattern", &[inner]) => self.pattern(inner, of),
            ("subpattern", &[label, inner]) => {
                let mention = self.mention(
                    label,
                    RefKind::Custom(crate::csharp::names::PART_LABEL),
                    Space::VALUE,
                );
                self.set_context(mention, whole);
                self.pattern(inner, of);
            }
            _ => self.deconstruct(element, of),
        }
    }
}
