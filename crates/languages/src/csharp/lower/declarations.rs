//! Classes, structs, records, interfaces, enums and delegates.

use recut_index::facts::{DeclId, ExprId, Flags, Kind, Space};
use tree_sitter::Node;

use super::Lower;
use crate::overloads::walker::{field, has_token, part, parts, parts_of};
use crate::overloads::{ABSTRACT, PROTECTED, RECORD, SEALED};
use crate::syntax::span;

impl Lower<'_> {
    /// Gives `decls` the modifiers of `node`, and the access that they have without any.
    pub(super) fn modifiers(&mut self, decls: &[DeclId], node: Node) {
        let words: Vec<_> = parts_of(node, "modifier")
            .into_iter()
            .map(|m| self.source(m))
            .collect();
        let mut flags = Flags::empty();
        for &word in &words {
            flags |= match word {
                "public" => Flags::EXPORTED,
                "protected" => PROTECTED,
                "private" if !words.contains(&"protected") => Flags::PRIVATE,
                "static" | "const" => Flags::STATIC,
                "abstract" => ABSTRACT,
                "sealed" => SEALED,
                "override" => Flags::OVERRIDE,
                other => {
                    let mark = if matches!(other, "out" | "in") {
                        "ref"
                    } else {
                        other
                    };
                    decls
                        .iter()
                        .for_each(|&decl| self.mark(decl, mark, span(node), false));
                    continue;
                }
            };
        }
        let says_access = words.contains(&"internal")
            || flags.intersects(Flags::EXPORTED | PROTECTED | Flags::PRIVATE);
        let owner = self.facts[self.facts.scope]
            .owner
            .map(|id| self.facts[id].kind);
        flags |= match owner {
            _ if says_access || part(node, "explicit_interface_specifier").is_some() => {
                Flags::empty()
            }
            Some(Kind::Interface | Kind::Enum) => Flags::EXPORTED,
            Some(Kind::Class) if self.own.is_prelude => Flags::EXPORTED,
            Some(Kind::Class) if !words.contains(&"partial") => Flags::PRIVATE,
            _ => Flags::empty(),
        };
        decls
            .iter()
            .for_each(|&decl| self.facts[decl].flags |= flags);
    }

    pub(super) fn type_declaration(&mut self, node: Node) {
        let Some(name) = field(node, "name") else {
            return;
        };
        let (kind, base) = match node.kind() {
            "interface_declaration" => (Kind::Interface, "Object"),
            "enum_declaration" => (Kind::Enum, "Enum"),
            "delegate_declaration" => (Kind::Class, "Delegate"),
            _ if has_token(node, "struct") => (Kind::Class, "ValueType"),
            _ => (Kind::Class, "Object"),
        };
        let decl = self.declare(name, node, kind, Space::TYPE);
        if base != "Object" {
            self.facts[decl].flags |= SEALED;
            let mark = if base == "Delegate" {
                "delegate"
            } else {
                "struct"
            };
            self.mark(decl, mark, span(name), false);
        }
        if node.kind() == "record_declaration" {
            self.facts[decl].flags |= RECORD;
        }
        if self.types.is_empty() {
            self.notes.containers.insert(decl, self.namespace());
        }
        self.modifiers(&[decl], node);
        self.in_block(|lower| {
            lower.type_parameters(decl, node);
            let written = part(node, "base_list").map_or(Vec::new(), parts);
            let types = written.iter().filter(|one| one.kind() != "argument_list");
            let types = types.map(|&one| match one.kind() {
                "primary_constructor_base_type" => lower.field_type(one, "type"),
                _ => lower.type_of(one),
            });
            let mut bases: Vec<_> = types.filter(|_| kind != Kind::Enum).collect();
            bases.push(lower.builtin(base));
            lower.facts[decl].bases = bases;
            lower.type_body(decl, node, &written);
        });
    }

    fn type_body(&mut self, decl: DeclId, node: Node, bases: &[Node]) {
        let list = part(node, "parameter_list");
        let (is_record, is_delegate) = (self.facts[decl].is(RECORD), has_token(node, "delegate"));
        // A class's own parameters are hidden by its members, so they are in the scope around them.
        let outer = list
            .filter(|_| !is_record)
            .map(|list| self.parameters(list, Kind::Parameter));
        self.in_type(decl, |lower| {
            lower.attributes(&[decl], node);
            lower.documentation(node);
            if let Some(list) = list {
                let function = match is_delegate {
                    true => lower.implied("Invoke", list, Kind::Method),
                    false => lower.constructor(list),
                };
                if is_delegate {
                    lower.facts[function].value = lower.field_type(node, "type");
                }
                lower.mark(function, "primary", span(list), false);
                lower.facts[function].flags |= Flags::EXPORTED;
                lower.facts[function].params = outer.unwrap_or_else(|| lower.positional(list));
            }
            let arguments = bases.iter().find_map(|&base| match base.kind() {
                "argument_list" => Some(base),
                _ => part(base, "argument_list"),
            });
            if let Some(arguments) = arguments {
                let base = lower.facts[decl].bases[0];
                lower.in_initialiser(|lower| lower.construct(base, arguments, &parts(arguments)));
            }
            for member in field(node, "body").into_iter().flat_map(parts) {
                lower.member(member);
            }
        });
    }

    /// A record's parameters, each of which is a property too.
    fn positional(&mut self, list: Node) -> Vec<DeclId> {
        let properties = self.parameters(list, Kind::Field);
        for &property in &properties {
            self.facts[property].flags.remove(Flags::PRIVATE);
            self.facts[property].flags |= Flags::EXPORTED | RECORD;
            self.mark(property, "property", span(list), false);
            self.mark(property, "positional", span(list), false);
        }
        properties
    }

    pub(super) fn in_initialiser(&mut self, lower: impl FnOnce(&mut Self) -> ExprId) {
        self.in_block(|walker| {
            walker.own.initialisers.insert(walker.facts.scope);
            lower(walker)
        });
    }
}
