//! Types, type parameters and annotations.

use recut_index::facts::{DeclId, ExprId, Kind, RefKind, Space, TextKind};
use tree_sitter::Node;

use super::Lower;
use crate::java::{PRIMITIVES, conventions};
use crate::overloads::METHOD;
use crate::overloads::walker::{field, part, parts};
use crate::syntax::span;

impl Lower<'_> {
    /// The type itself, as opposed to its instances.
    pub(super) fn type_name(&mut self, node: Node) -> ExprId {
        let mut inner = parts(node);
        inner.retain(|&child| !self.annotates(child));
        match (node.kind(), &inner[..]) {
            ("generic_type", &[name, arguments]) => {
                self.type_arguments(Some(arguments));
                self.type_name(name)
            }
            (_, &[scope, name]) => {
                let scope = self.type_name(scope);
                self.mention(name, RefKind::Member(scope), Space::TYPE)
            }
            _ => self.mention(node, RefKind::Name, Space::TYPE),
        }
    }

    /// Lowers the node if it is an annotation.
    fn annotates(&mut self, node: Node) -> bool {
        let is_annotation = node.kind().ends_with("annotation");
        if is_annotation {
            self.annotation(node);
        }
        is_annotation
    }

    /// The values of a type. Unknown for `var` and `?`.
    pub(super) fn type_of(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "type_identifier" if self.source(node) == "var" => ExprId::UNKNOWN,
            "type_identifier" | "scoped_type_identifier" | "identifier" => {
                let name = self.type_name(node);
                self.facts.instance(name, &[])
            }
            "generic_type" => {
                let arguments = self.type_arguments(part(node, "type_arguments"));
                let name = self.type_name(parts(node)[0]);
                self.facts.instance(name, &arguments)
            }
            "array_type" => {
                let element = self.field_type(node, "element");
                self.with_dimensions(element, node)
            }
            "annotated_type" | "wildcard" => {
                let mut inner = parts(node);
                inner.retain(|&child| !self.annotates(child));
                inner.last().map_or(ExprId::UNKNOWN, |&of| self.type_of(of))
            }
            _ => {
                let word = self.source(node);
                let primitive = PRIMITIVES.into_iter().find(|&name| name == word);
                primitive.map_or(ExprId::UNKNOWN, |name| self.builtin(name))
            }
        }
    }

    pub(super) fn field_type(&mut self, node: Node, name: &str) -> ExprId {
        field(node, name).map_or(ExprId::UNKNOWN, |of| self.type_of(of))
    }

    /// The type with one level of array for each pair of brackets in `node`.
    pub(super) fn with_dimensions(&mut self, mut of: ExprId, node: Node) -> ExprId {
        for brackets in crate::syntax::field_children(node, "dimensions") {
            for child in brackets.children(&mut brackets.walk()) {
                match child.kind() {
                    "[" => of = self.array_of(of),
                    _ if child.is_named() => _ = self.expression(child),
                    _ => {}
                }
            }
        }
        of
    }

    pub(super) fn type_arguments(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let each = list.into_iter().flat_map(parts);
        each.map(|argument| self.type_of(argument)).collect()
    }

    pub(super) fn type_parameters(&mut self, owner: DeclId, node: Node) {
        for parameter in field(node, "type_parameters").into_iter().flat_map(parts) {
            let mut inner = parts(parameter);
            inner.retain(|&child| !self.annotates(child));
            let Some(&name) = inner.first() else { continue };
            let id = self.declare(name, parameter, Kind::TypeParameter, Space::TYPE);
            let bounds = self.type_arguments(part(parameter, "type_bound"));
            self.facts[id].value = match bounds.is_empty() {
                true => self.builtin("Object"),
                false => self.facts.union(bounds),
            };
            self.facts[owner].type_params.push(id);
        }
    }

    pub(super) fn annotation_name(&self, node: Node) -> &str {
        let written = field(node, "name").map_or("", |name| self.source(name));
        written.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn annotation(&mut self, node: Node) -> ExprId {
        let name = field(node, "name").map_or(ExprId::UNKNOWN, |name| self.type_name(name));
        for argument in field(node, "arguments").into_iter().flat_map(parts) {
            match (field(argument, "key"), field(argument, "value")) {
                (Some(key), Some(value)) => {
                    self.mention(key, RefKind::Member(name), METHOD);
                    self.expression(value);
                }
                _ => {
                    self.own.implied_values.push((span(argument), name));
                    self.expression(argument);
                }
            }
        }
        // Frameworks take the names of members as arguments: `mappedBy = "owner"`.
        let kind = match conventions::only_labels(self.annotation_name(node)) {
            true => TextKind::Shown,
            false => TextKind::Key(ExprId::UNKNOWN),
        };
        self.reclassify(node, kind);
        name
    }
}
