//! Contracts and what they declare.

use recut_index::facts::{DeclId, Expr, Flags, Kind, Space, TextKind, implicit};
use tree_sitter::Node;

use super::Lower;
use crate::overloads::SEALED;
use crate::overloads::walker::{field, part, parts, parts_of};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn declarations(&mut self, body: Node) {
        for node in parts(body) {
            match (node.kind(), field(node, "name")) {
                ("import_directive", _) => self.import(node),
                ("using_directive", _) => self.using(node),
                ("pragma_directive", _) => self.facts.text(span(node), TextKind::Inert),
                (
                    "contract_declaration" | "interface_declaration" | "library_declaration",
                    Some(name),
                ) => self.contract(name, node),
                (
                    "struct_declaration" | "enum_declaration" | "user_defined_type_definition",
                    Some(name),
                ) => self.data_type(name, node),
                ("state_variable_declaration" | "constant_variable_declaration", _) => {
                    self.state_variable(node)
                }
                (_, Some(name)) => {
                    let decl = self.declare(name, node, Kind::Function, Space::ANY);
                    self.function(decl, node);
                }
                ("constructor_definition", _) => {
                    let decl = self.constructor(node);
                    self.function(decl, node);
                }
                _ => {
                    let decl = self.facts.anonymous(span(node), Kind::Function);
                    self.function(decl, node);
                }
            }
        }
    }

    /// Marks a declaration with the keyword that starts it, such as `library` or `event`.
    fn mark_keyword(&mut self, decl: DeclId, node: Node) {
        let keyword = node.kind().split('_').next().unwrap_or_default();
        self.mark(decl, keyword, span(node), false);
    }

    fn contract(&mut self, name: Node, node: Node) {
        let is_interface = node.kind() == "interface_declaration";
        let kind = if is_interface {
            Kind::Interface
        } else {
            Kind::Class
        };
        let decl = self.declare(name, node, kind, Space::ANY);
        self.mark_keyword(decl, node);
        let bases = parts_of(node, "inheritance_specifier").into_iter();
        let bases: Vec<_> = bases
            .map(|base| (base, self.field_type(base, "ancestor")))
            .collect();
        // The last base is the most derived.
        self.facts[decl].bases = bases.iter().rev().map(|&(_, of)| of).collect();
        self.in_type(decl, |lower| {
            for (base, of) in bases {
                let call = lower.implied_call(implicit::CONSTRUCT, of, base);
                lower.arguments(call, base);
            }
            part(node, "layout_specifier").map(|layout| lower.expression(layout));
            field(node, "body")
                .into_iter()
                .for_each(|body| lower.declarations(body));
        });
    }

    fn data_type(&mut self, name: Node, node: Node) {
        let kind = if node.kind() == "enum_declaration" {
            Kind::Enum
        } else {
            Kind::Class
        };
        let decl = self.declare(name, node, kind, Space::ANY);
        self.facts[decl].flags |= SEALED;
        self.mark_keyword(decl, node);
        let members = field(node, "body").map_or(Vec::new(), parts);
        // A member doesn't hide a type of its name from the members beside it.
        let types: Vec<_> = members
            .iter()
            .map(|&one| self.field_type(one, "type"))
            .collect();
        let underlying = part(node, "primitive_type").map(|of| self.type_of(of));
        self.in_type(decl, |lower| {
            let own = lower.own_type();
            for (member, of) in members.into_iter().zip(types) {
                match field(member, "name") {
                    Some(name) => lower.variable(name, member, Kind::Field, of),
                    None => lower.variable(member, member, Kind::EnumMember, own),
                };
            }
            for (name, result) in underlying
                .into_iter()
                .flat_map(|of| [("wrap", own), ("unwrap", of)])
            {
                let function = lower.implied(name, node, Kind::Function);
                lower.facts[function].value = result;
            }
        });
    }

    fn state_variable(&mut self, node: Node) {
        let Some(name) = field(node, "name") else {
            return;
        };
        let of = self.field_type(node, "type");
        let kind = if self.types.is_empty() {
            Kind::Variable
        } else {
            Kind::Field
        };
        let decl = self.variable(name, node, kind, of);
        self.specifiers(decl, node);
        field(node, "value").map(|value| self.expression(value));
        self.natspec(node, &[]);
    }

    fn specifiers(&mut self, decl: DeclId, node: Node) {
        for visibility in parts_of(node, "visibility") {
            let word = self.source(visibility);
            self.mark(decl, word, span(visibility), false);
            // A private function still can't share a signature with one in a related contract.
            match (word, self.facts[decl].kind) {
                ("public" | "external", _) => self.facts[decl].flags |= Flags::EXPORTED,
                ("private", Kind::Field) => self.facts[decl].flags |= Flags::PRIVATE,
                _ => {}
            }
        }
        for specifier in parts_of(node, "override_specifier") {
            self.facts[decl].flags |= Flags::OVERRIDE;
            parts(specifier)
                .into_iter()
                .for_each(|base| _ = self.path(base));
        }
    }

    /// A function, a modifier, an event or an error.
    fn function(&mut self, decl: DeclId, node: Node) {
        self.facts[decl].flags |= Flags::OVERLOADS;
        self.mark_keyword(decl, node);
        self.specifiers(decl, node);
        self.in_function(decl, |lower| {
            let each = |lower: &mut Self, list: Node| -> Vec<DeclId> {
                let written = parts(list)
                    .into_iter()
                    .filter(|one| one.kind().ends_with("parameter"));
                written
                    .map(|one| lower.parameter(one, Kind::Parameter))
                    .collect()
            };
            let params = each(lower, node);
            params
                .iter()
                .for_each(|&id| lower.facts[id].flags |= Flags::NAMED);
            let results = field(node, "return_type").map_or(Vec::new(), |list| each(lower, list));
            let types: Vec<_> = results.iter().map(|&id| lower.facts[id].value).collect();
            lower.facts[decl].value = match types[..] {
                [only] => only,
                _ => lower.facts.expr(Expr::Tuple(types.into())),
            };
            lower.natspec(node, &[&params[..], &results].concat());
            lower.facts[decl].params = params;
            for invocation in parts_of(node, "modifier_invocation") {
                let callee = lower.path(invocation);
                let call = lower.facts.call(span(invocation), callee);
                lower.arguments(call, invocation);
            }
            field(node, "body")
                .into_iter()
                .for_each(|body| lower.statement(body));
        });
    }

    pub(super) fn parameter(&mut self, node: Node, kind: Kind) -> DeclId {
        let of = self.field_type(node, "type");
        let decl = match field(node, "name") {
            Some(name) => self.variable(name, node, kind, of),
            None => self.facts.anonymous(span(node), kind),
        };
        (self.facts[decl].value, self.facts[decl].visible_from) = (of, span(node).end);
        decl
    }
}
