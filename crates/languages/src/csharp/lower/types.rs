//! Types, type parameters and attributes.

use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, LookupKind, RefKind, Space, TextKind};
use recut_index::libraries::Fact;
use tree_sitter::Node;

use super::Lower;
use crate::csharp::{conventions, names, values};
use crate::overloads::walker::{field, has_token, part, parts, parts_of};
use crate::syntax::span;

pub fn predefined(keyword: &str) -> &'static str {
    match keyword {
        "bool" => "Boolean",
        "byte" => "Byte",
        "sbyte" => "SByte",
        "char" => "Char",
        "short" => "Int16",
        "ushort" => "UInt16",
        "int" => "Int32",
        "uint" => "UInt32",
        "long" => "Int64",
        "ulong" => "UInt64",
        "nint" => "IntPtr",
        "nuint" => "UIntPtr",
        "float" => "Single",
        "double" => "Double",
        "decimal" => "Decimal",
        "string" => "String",
        "void" => "Void",
        _ => "Object",
    }
}

impl Lower<'_> {
    /// A name that may have type arguments, with those arguments.
    pub(super) fn simple_name(
        &mut self,
        node: Node,
        kind: RefKind,
        space: Space,
    ) -> (ExprId, Vec<ExprId>) {
        let mention = self.mention(part(node, "identifier").unwrap_or(node), kind, space);
        let Some(list) = part(node, "type_argument_list") else {
            return (mention, Vec::new());
        };
        let arguments: Vec<_> = parts(list).into_iter().map(|of| self.type_of(of)).collect();
        let commas = list
            .children(&mut list.walk())
            .filter(|c| c.kind() == ",")
            .count();
        if let Some(id) = self.facts.head(mention) {
            self.own.arities.insert(id, commas + 1);
        }
        (mention, arguments)
    }

    /// How the last part of a type's name is looked up, and that part.
    fn last_name<'n>(&mut self, node: Node<'n>) -> (RefKind, Node<'n>) {
        let kind = match (field(node, "qualifier"), field(node, "alias")) {
            (Some(qualifier), _) => RefKind::Member(self.type_name(qualifier).0),
            (_, Some(alias)) if self.source(alias) == "global" => RefKind::Custom(names::GLOBAL),
            (_, Some(alias)) => RefKind::Member(self.mention(alias, RefKind::Name, Space::TYPE)),
            _ => return (RefKind::Name, node),
        };
        (kind, field(node, "name").unwrap_or(node))
    }

    /// The type or namespace itself, and its type arguments.
    pub(super) fn type_name(&mut self, node: Node) -> (ExprId, Vec<ExprId>) {
        let (kind, name) = self.last_name(node);
        self.simple_name(name, kind, Space::TYPE)
    }

    /// The values of a type. Unknown for `var`.
    pub(super) fn type_of(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "predefined_type" => self.builtin(predefined(self.source(node))),
            "identifier" if self.source(node) == "dynamic" => self.builtin("dynamic"),
            "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => {
                let (name, arguments) = self.type_name(node);
                self.facts.instance(name, &arguments)
            }
            "array_type" => {
                let element = self.field_type(node, "type");
                for size in field(node, "rank").into_iter().flat_map(parts) {
                    self.expression(size);
                }
                self.array_of(element)
            }
            "nullable_type" => {
                let inner = self.field_type(node, "type");
                self.custom(values::NULLABLE, &[inner])
            }
            "pointer_type" => {
                let inner = self.field_type(node, "type");
                self.facts.builtin("__Pointer", &[inner])
            }
            "function_pointer_type" => self.builtin("__Pointer"),
            "ref_type" | "scoped_type" => self.field_type(node, "type"),
            "tuple_type" => self.tuple_type(node),
            _ => ExprId::UNKNOWN,
        }
    }

    pub(super) fn field_type(&mut self, node: Node, name: &str) -> ExprId {
        field(node, name).map_or(ExprId::UNKNOWN, |of| self.type_of(of))
    }

    pub(super) fn type_parameters(&mut self, owner: DeclId, node: Node) {
        let list = part(node, "type_parameter_list");
        for parameter in list.into_iter().flat_map(parts) {
            let Some(name) = field(parameter, "name") else {
                continue;
            };
            let id = self.declare(name, parameter, Kind::TypeParameter, Space::TYPE);
            self.facts[id].value = self.builtin("Object");
            self.facts[owner].type_params.push(id);
            self.attributes(&[id], parameter);
        }
        for clause in parts_of(node, "type_parameter_constraints_clause") {
            let Some(name) = part(clause, "identifier") else {
                continue;
            };
            self.mention(name, RefKind::Name, Space::TYPE);
            let constraints = parts_of(clause, "type_parameter_constraint").into_iter();
            let written: Vec<_> = constraints.filter_map(|one| field(one, "type")).collect();
            let bounds: Vec<_> = written.into_iter().map(|of| self.type_of(of)).collect();
            let constrained = self
                .facts
                .named_in(self.facts.scope, self.word(name).0)
                .next();
            if let Some(id) = constrained {
                self.mark(id, "constrained", span(clause), false);
                if !bounds.is_empty() {
                    self.facts[id].value = self.facts.union(bounds);
                }
            }
        }
    }

    pub(super) fn attributes(&mut self, decls: &[DeclId], node: Node) {
        for list in parts_of(node, "attribute_list") {
            self.attribute_list(decls, list);
        }
    }

    pub(super) fn attribute_list(&mut self, decls: &[DeclId], list: Node) {
        for attribute in parts_of(list, "attribute") {
            let Some(name) = field(attribute, "name") else {
                continue;
            };
            let (of, word) = self.attribute_type(name);
            let gives_name = self.attribute_arguments(of, attribute);
            self.reclassify(
                attribute,
                match conventions::only_labels(&word) {
                    true => TextKind::Shown,
                    false => TextKind::Key(ExprId::UNKNOWN),
                },
            );
            for &decl in decls {
                self.facts[decl].flags |= Flags::DECORATED;
                self.mark(decl, &word, span(attribute), gives_name);
                self.facts.decorate(decl, span(attribute), of);
                if self.facts[decl].kind.is_type()
                    && crate::csharp::libraries().says(Fact::StoresMembers, &word)
                {
                    let own = self.instance_of(decl);
                    self.facts
                        .lookup(span(attribute), own, LookupKind::Serialised);
                }
            }
        }
    }

    /// `[Checked]` may name `Checked` or `CheckedAttribute`, so it is a reference to each.
    fn attribute_type(&mut self, node: Node) -> (ExprId, String) {
        let (kind, name) = self.last_name(node);
        let (written, arguments) = self.simple_name(name, kind, Space::TYPE);
        let (word, at) = self.word(part(name, "identifier").unwrap_or(name));
        let full = self
            .facts
            .reference(&format!("{word}Attribute"), at, kind, Space::TYPE);
        self.own.arities.insert(full, arguments.len());
        self.own
            .attributes
            .extend(self.facts.head(written).map(|id| (id, full)));
        let full = self.facts.expr(Expr::Ref(full));
        let either = self.custom(values::EITHER, &[full, written]);
        let short = word.strip_suffix("Attribute").unwrap_or(word);
        (self.facts.instance(either, &arguments), short.to_owned())
    }

    /// Returns whether an argument names what the attribute is on.
    fn attribute_arguments(&mut self, of: ExprId, attribute: Node) -> bool {
        let all = part(attribute, "attribute_argument_list").map_or(Vec::new(), parts);
        let gives_name = all.iter().any(|&argument| {
            field(argument, "name").is_none_or(|name| {
                let name = self.source(name);
                name.ends_with("Name") || matches!(name, "name" | "Value" | "EntryPoint")
            })
        });
        let (properties, passed): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|&argument| has_token(argument, "="));
        self.construct(of, attribute, &passed);
        for property in properties {
            if let [name, value] = parts(property)[..] {
                self.mention(name, RefKind::Member(of), Space::VALUE);
                self.expression(value);
            }
        }
        gives_name
    }
}
