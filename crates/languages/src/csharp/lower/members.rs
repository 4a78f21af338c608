//! Methods, properties, fields and the other members of a type.

use recut_index::facts::{DeclId, ExprId, Flags, Kind, RefKind, Space};
use tree_sitter::Node;

use super::Lower;
use crate::csharp::{INDEXER, names, values};
use crate::overloads::RECORD;
use crate::overloads::walker::{field, has_token, part, parts, parts_of};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn member(&mut self, node: Node) {
        match (node.kind(), field(node, "name")) {
            ("field_declaration" | "event_field_declaration", _) => self.fields(node),
            ("method_declaration", Some(name)) => {
                let decl = self.declare(name, node, Kind::Method, Space::VALUE);
                self.function(decl, node);
            }
            ("constructor_declaration" | "destructor_declaration", Some(name)) => {
                self.mention(name, RefKind::Custom(names::OWN_TYPE), Space::TYPE);
                let is_static = parts_of(node, "modifier")
                    .iter()
                    .any(|&m| self.source(m) == "static");
                let decl = match is_static || has_token(node, "~") {
                    true => self.facts.anonymous(span(node), Kind::Method),
                    false => self.constructor(node),
                };
                self.function(decl, node);
            }
            ("indexer_declaration", _) => {
                let decl = self.implied(INDEXER, node, Kind::Method);
                self.function(decl, node);
            }
            ("operator_declaration" | "conversion_operator_declaration", _) => {
                let sign = field(node, "operator").map_or("", |sign| self.source(sign));
                let decl = self.implied(&format!("operator {sign}"), node, Kind::Method);
                if let Some(&owner) = self.types.last().filter(|_| has_token(node, "implicit")) {
                    self.mark(owner, "implicit", span(node), false);
                }
                self.function(decl, node);
            }
            ("property_declaration" | "event_declaration", Some(name)) => self.property(name, node),
            ("enum_member_declaration", Some(name)) => {
                let own = self.own_type();
                let decl = self.variable(name, node, Kind::EnumMember, own);
                self.facts[decl].flags |= Flags::STATIC | Flags::EXPORTED;
                self.attributes(&[decl], node);
                self.documentation(node);
                self.field_value(node, "value");
            }
            (kind, Some(_)) if kind.ends_with("_declaration") => self.type_declaration(node),
            _ => {}
        }
    }

    fn explicit_interface(&mut self, decl: DeclId, node: Node) {
        for name in part(node, "explicit_interface_specifier")
            .into_iter()
            .flat_map(parts)
        {
            let interface = self.type_of(name);
            self.own.explicit.insert(decl, interface);
        }
    }

    /// A record prints its public fields and properties.
    fn note_printed(&mut self, decl: DeclId) {
        let in_record = self
            .types
            .last()
            .is_some_and(|&owner| self.facts[owner].is(RECORD));
        if in_record && self.facts[decl].is(Flags::EXPORTED) && !self.facts[decl].is(Flags::STATIC)
        {
            self.facts[decl].flags |= RECORD;
        }
    }

    fn fields(&mut self, node: Node) {
        let declaration = part(node, "variable_declaration");
        let decls = declaration.map_or(Vec::new(), |list| self.variables(list, Kind::Field));
        self.modifiers(&decls, node);
        self.attributes(&decls, node);
        self.documentation(node);
        for decl in decls {
            self.facts[decl].extent = span(node);
            match node.kind() {
                "field_declaration" => self.note_printed(decl),
                _ => self.mark(decl, "property", span(node), false),
            }
        }
    }

    pub(super) fn variables(&mut self, node: Node, kind: Kind) -> Vec<DeclId> {
        let declared = self.field_type(node, "type");
        let mut decls = Vec::new();
        for declarator in parts_of(node, "variable_declarator") {
            let inner = parts(declarator);
            let Some((&name, values)) = inner.split_first() else {
                continue;
            };
            let decl = self.variable(name, node, kind, declared);
            for &value in values {
                if kind == Kind::Field {
                    self.in_initialiser(|lower| lower.expected(value, declared));
                } else {
                    let value = self.expected(value, declared);
                    if declared == ExprId::UNKNOWN {
                        self.facts[decl].value = value;
                    }
                }
            }
            decls.push(decl);
        }
        decls
    }

    fn property(&mut self, name: Node, node: Node) {
        let of = self.field_type(node, "type");
        let decl = self.variable(name, node, Kind::Field, of);
        self.mark(decl, "property", span(name), false);
        self.modifiers(&[decl], node);
        self.note_printed(decl);
        self.explicit_interface(decl, node);
        self.attributes(&[decl], node);
        self.documentation(node);
        let outer = std::mem::replace(&mut self.result, of);
        self.accessors(node);
        self.result = outer;
    }

    /// The accessors, the `=>` body or the initial value of a property or an indexer.
    fn accessors(&mut self, node: Node) {
        for accessor in field(node, "accessors").into_iter().flat_map(parts) {
            self.attributes(&[], accessor);
            self.in_block(|lower| {
                if !has_token(accessor, "get") {
                    let value = lower.implied("value", accessor, Kind::Parameter);
                    (lower.facts[value].value, lower.facts[value].space) =
                        (lower.result, Space::VALUE);
                }
                lower.body(field(accessor, "body"));
            });
        }
        match field(node, "value") {
            Some(value) if value.kind() != "arrow_expression_clause" => {
                self.in_initialiser(|lower| lower.expected(value, lower.result))
            }
            body => self.in_block(|lower| lower.body(body)),
        }
    }

    /// A block, or an expression whose value is returned.
    pub(super) fn body(&mut self, body: Option<Node>) {
        match body {
            Some(block) if block.kind() == "block" => self.statement(block),
            Some(arrow) if arrow.kind() == "arrow_expression_clause" => {
                self.body(parts(arrow).first().copied())
            }
            Some(value) => {
                let value = self.expected(value, self.result);
                self.returned.push(value);
            }
            None => {}
        }
    }

    pub(super) fn is_async(&self, node: Node) -> bool {
        parts_of(node, "modifier")
            .iter()
            .any(|&word| self.source(word) == "async")
    }

    pub(super) fn function(&mut self, decl: DeclId, node: Node) {
        self.facts[decl].flags |= Flags::OVERLOADS;
        self.modifiers(&[decl], node);
        self.explicit_interface(decl, node);
        self.in_function(decl, |lower| {
            lower.type_parameters(decl, node);
            if let Some(result) = field(node, "returns").or_else(|| field(node, "type")) {
                lower.result = lower.type_of(result);
                lower.facts[decl].value = lower.result;
            }
            if lower.is_async(node) {
                lower.result = lower.custom(values::AWAITED, &[lower.result]);
            }
            if let Some(list) = field(node, "parameters") {
                lower.facts[decl].params = lower.parameters(list, Kind::Parameter);
            }
            lower.attributes(&[decl], node);
            lower.documentation(node);
            if let Some(initialiser) = part(node, "constructor_initializer") {
                let own = lower.own_type();
                let of = match has_token(initialiser, "base") {
                    true => lower.custom(values::BASE, &[own]),
                    false => own,
                };
                let arguments = part(initialiser, "argument_list").map_or(Vec::new(), parts);
                lower.construct(of, initialiser, &arguments);
            }
            lower.accessors(node);
            lower.body(field(node, "body"));
        });
    }

    pub(super) fn parameters(&mut self, list: Node, kind: Kind) -> Vec<DeclId> {
        let written = parts_of(list, "parameter").into_iter();
        let mut decls: Vec<_> = written
            .filter_map(|one| self.parameter(one, kind))
            .collect();
        // The grammar puts the parts of a `params` parameter in the list itself.
        if let Some(rest) = self.parameter_name(list, kind) {
            self.facts[rest].flags |= Flags::REST;
            decls.push(rest);
        }
        decls
    }

    fn parameter_name(&mut self, node: Node, kind: Kind) -> Option<DeclId> {
        let name = field(node, "name")?;
        let of = self.field_type(node, "type");
        let decl = self.variable(name, node, kind, of);
        self.facts[decl].flags |= Flags::NAMED;
        self.attributes(&[decl], node);
        Some(decl)
    }

    fn parameter(&mut self, node: Node, kind: Kind) -> Option<DeclId> {
        let decl = self.parameter_name(node, kind)?;
        for modifier in parts_of(node, "modifier") {
            match self.source(modifier) {
                "this" => self.facts[decl].flags |= Flags::RECEIVER,
                "params" => self.facts[decl].flags |= Flags::REST,
                "ref" | "out" => self.mark(decl, "ref", span(modifier), false),
                _ => {}
            }
        }
        if let Some(default) = parts(node).pop().filter(|_| has_token(node, "=")) {
            self.facts[decl].flags |= Flags::OPTIONAL;
            self.expression(default);
        }
        Some(decl)
    }
}
