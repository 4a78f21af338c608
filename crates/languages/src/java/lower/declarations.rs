//! Classes, their members, and variables.

use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, LookupKind, RefKind, ScopeId, Space};
use recut_index::libraries::Fact;
use tree_sitter::Node;

use super::Lower;
use crate::java::names;
use crate::overloads::walker::{field, part, parts, parts_of};
use crate::overloads::{ABSTRACT, METHOD, PROTECTED, RECORD, SEALED};
use crate::syntax::{field_children, span};

pub fn declares_type(kind: &str) -> bool {
    matches!(
        kind,
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

impl Lower<'_> {
    /// Gives `decls` the modifiers and annotations of `node`.
    pub(super) fn modifiers(&mut self, decls: &[DeclId], node: Node) {
        let mut written = part(node, "modifiers").map_or(Vec::new(), parts);
        written.extend(parts(node).into_iter().filter(|child| {
            child.kind().ends_with("annotation") && field(node, "value") != Some(*child)
        }));
        for modifier in written {
            let word = match modifier.kind() {
                "visibility" | "modifier" => modifier.child(0).map_or("", |word| word.kind()),
                other => other,
            };
            let flags = match word {
                "public" => Flags::EXPORTED,
                "protected" => PROTECTED,
                "private" => Flags::PRIVATE,
                "static" => Flags::STATIC,
                "abstract" => ABSTRACT,
                "final" => SEALED,
                "annotation" | "marker_annotation" => self.annotated(decls, modifier),
                other => {
                    for &decl in decls {
                        self.mark(decl, other, span(modifier), false);
                    }
                    continue;
                }
            };
            decls.iter().for_each(|&id| self.facts[id].flags |= flags);
        }
    }

    fn annotated(&mut self, decls: &[DeclId], annotation: Node) -> Flags {
        let of = self.annotation(annotation);
        let name = self.annotation_name(annotation).to_owned();
        if name == "Override" {
            return Flags::OVERRIDE;
        }
        let is_name = |argument: Node| match field(argument, "key") {
            Some(key) => matches!(self.source(key), "name" | "value"),
            None => true,
        };
        let mut arguments = field(annotation, "arguments").into_iter().flat_map(parts);
        let gives_name = arguments.any(is_name);
        for &decl in decls {
            self.mark(decl, &name, span(annotation), gives_name);
            self.facts.decorate(decl, span(annotation), of);
            let is_type = self.facts[decl].kind.is_type();
            if is_type && crate::java::libraries().says(Fact::StoresMembers, &name) {
                let own = self.instance_of(decl);
                self.facts
                    .lookup(span(annotation), own, LookupKind::Serialised);
            }
        }
        Flags::DECORATED
    }

    fn is_in_interface(&self) -> bool {
        let owner = self.facts[self.facts.scope].owner;
        owner.is_some_and(|owner| self.facts[owner].kind == Kind::Interface)
    }

    /// Adds what a member is without saying so.
    fn implied_access(&mut self, decl: DeclId) {
        if (self.own.is_prelude || self.is_in_interface()) && !self.facts[decl].is(Flags::PRIVATE) {
            self.facts[decl].flags |= Flags::EXPORTED;
        }
    }

    pub(super) fn type_declaration(&mut self, node: Node) {
        let Some(name) = field(node, "name") else {
            return;
        };
        let (kind, flags, base) = match node.kind() {
            "enum_declaration" => (Kind::Enum, SEALED, "Enum"),
            "record_declaration" => (Kind::Class, SEALED | RECORD, "Record"),
            "annotation_type_declaration" => (Kind::Interface, Flags::empty(), "Annotation"),
            "interface_declaration" => (Kind::Interface, Flags::empty(), "Object"),
            _ => (Kind::Class, Flags::empty(), "Object"),
        };
        let decl = self.declare(name, node, kind, Space::TYPE);
        self.facts[decl].flags |= flags;
        if self.facts.scope == ScopeId::FILE {
            self.notes.containers.insert(decl, self.own.package.clone());
        } else if self.facts[self.facts.scope].owner.as_ref() != self.types.last() {
            self.facts[decl].visible_from = span(node).start;
        }
        self.modifiers(&[decl], node);
        self.implied_access(decl);
        self.in_block(|lower| {
            lower.type_parameters(decl, node);
            let own = lower.instance_of(decl);
            let implied = lower.facts.builtin(base, &[own]);
            lower.bases(decl, node, implied);
            lower.in_type(decl, |lower| lower.type_body(decl, node));
        });
    }

    fn bases(&mut self, decl: DeclId, node: Node, implied: ExprId) {
        let mut bases = self.type_arguments(field(node, "superclass"));
        if bases.is_empty() {
            bases.push(implied);
        }
        let interfaces = field(node, "interfaces").or_else(|| part(node, "extends_interfaces"));
        for base in interfaces.into_iter().flat_map(parts).flat_map(parts) {
            bases.push(self.type_of(base));
            if self.source(base).rsplit('.').next() == Some("Serializable") {
                self.mark(decl, "Serializable", span(base), false);
            }
        }
        self.facts[decl].bases = bases;
        self.type_arguments(field(node, "permits").and_then(|list| part(list, "type_list")));
    }

    fn type_body(&mut self, decl: DeclId, node: Node) {
        if let Some(body) = field(node, "body") {
            self.members(body);
        }
        match (node.kind(), field(node, "parameters")) {
            ("enum_declaration", _) => self.enum_methods(node),
            (_, Some(components)) => self.components(decl, node, components),
            _ => {}
        }
    }

    fn enum_methods(&mut self, node: Node) {
        let own = self.own_type();
        let [_, value_of] = [("values", self.array_of(own)), ("valueOf", own)].map(|(name, of)| {
            let method = self.implied(name, node, Kind::Method);
            let facts = &mut self.facts[method];
            (facts.value, facts.space) = (of, METHOD);
            facts.flags |= Flags::STATIC | Flags::EXPORTED;
            method
        });
        let name = self.facts.anonymous(span(node), Kind::Parameter);
        self.facts[name].value = self.builtin("String");
        self.facts[value_of].params.push(name);
    }

    /// Each component is a field, an accessor, and a parameter of the canonical constructor.
    fn components(&mut self, record: DeclId, node: Node, list: Node) {
        let constructor = self.constructor(list);
        let fields = self.parameters(list, Kind::Field);
        self.facts[constructor].flags |= Flags::EXPORTED;
        self.facts[constructor].params = fields.clone();
        let written_types = |lower: &Self, list: Node| -> Vec<String> {
            let types = parts(list).into_iter().map(|one| field(one, "type"));
            let types = types.map(|of| of.map_or("", |of| lower.source(of)));
            let simple = |of: &str| of.split('<').next()?.rsplit('.').next().map(str::to_owned);
            types.filter_map(simple).collect()
        };
        let members = field(node, "body").into_iter().flat_map(parts);
        let canonical = members
            .filter(|member| member.kind() == "constructor_declaration")
            .filter_map(|member| field(member, "parameters"))
            .find(|&own| written_types(self, own) == written_types(self, list));
        for component in fields {
            self.facts[component].flags |= RECORD | Flags::PRIVATE;
            let name = self.facts[component].name.clone();
            let is_canonical = |id: &&DeclId| {
                self.facts[**id].kind == Kind::Parameter
                    && canonical.is_some_and(|own| span(own).covers(self.facts[**id].span))
            };
            let parameter = self.facts.named(&name).iter().find(is_canonical).copied();
            let accessor = self.accessor(record, component);
            let tied = parameter.into_iter().chain([accessor]);
            self.notes.ties.extend(tied.map(|other| (component, other)));
        }
    }

    fn accessor(&mut self, record: DeclId, component: DeclId) -> DeclId {
        let own = self.facts[component].clone();
        let body = self.facts[record].body.unwrap_or(own.scope);
        let is_accessor =
            |&id: &DeclId| self.facts[id].kind == Kind::Method && self.facts[id].params.is_empty();
        let written = self.facts.named_in(body, &own.name).find(is_accessor);
        written.unwrap_or_else(|| {
            let id = self.facts.declare(&own.name, own.span, Kind::Method);
            let accessor = &mut self.facts[id];
            (accessor.value, accessor.space) = (own.value, METHOD);
            accessor.flags = Flags::EXPORTED;
            id
        })
    }

    pub(super) fn members(&mut self, body: Node) {
        for member in parts(body) {
            match member.kind() {
                "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
                    self.variables(member, Kind::Field)
                }
                "method_declaration" | "annotation_type_element_declaration" => self.method(member),
                "constructor_declaration" | "compact_constructor_declaration" => {
                    self.constructor_declaration(member)
                }
                "enum_constant" => self.enum_constant(member),
                "enum_body_declarations" => self.members(member),
                "import_declaration" => {}
                _ => self.statement(member),
            }
        }
    }

    fn enum_constant(&mut self, node: Node) {
        let Some(name) = field(node, "name") else {
            return;
        };
        let own = self.own_type();
        let decl = self.variable(name, node, Kind::EnumMember, own);
        self.facts[decl].flags |= Flags::STATIC | Flags::EXPORTED;
        self.modifiers(&[decl], node);
        self.in_block(|lower| lower.construct(own, node, ExprId::UNKNOWN));
        if let Some(body) = field(node, "body") {
            self.anonymous_class(body, own);
        }
    }

    pub(super) fn anonymous_class(&mut self, body: Node, base: ExprId) -> ExprId {
        let decl = self.facts.anonymous(span(body), Kind::Class);
        self.facts[decl].bases = vec![base];
        self.in_type(decl, |lower| lower.members(body));
        self.instance_of(decl)
    }

    fn method(&mut self, node: Node) {
        let Some(name) = field(node, "name") else {
            return;
        };
        let decl = self.declare(name, node, Kind::Method, METHOD);
        let modifiers = part(node, "modifiers").map_or("", |list| self.source(list));
        let has_default = self.own.is_prelude && !modifiers.is_empty();
        if self.is_in_interface() && field(node, "body").is_none() && !has_default {
            self.facts[decl].flags |= ABSTRACT;
        }
        self.function(decl, node);
    }

    fn constructor_declaration(&mut self, node: Node) {
        if let Some(name) = field(node, "name") {
            self.mention(name, RefKind::Custom(names::OWN_TYPE), Space::TYPE);
        }
        let decl = match field(node, "parameters") {
            Some(_) => self.constructor(node),
            None => self.facts.anonymous(span(node), Kind::Method),
        };
        self.function(decl, node);
    }

    fn function(&mut self, decl: DeclId, node: Node) {
        self.facts[decl].flags |= Flags::OVERLOADS;
        self.modifiers(&[decl], node);
        self.implied_access(decl);
        self.in_function(decl, |lower| {
            lower.type_parameters(decl, node);
            if let Some(result) = field(node, "type") {
                let result = lower.type_of(result);
                lower.result = lower.with_dimensions(result, node);
                lower.facts[decl].value = lower.result;
            }
            if let Some(list) = field(node, "parameters") {
                lower.facts[decl].params = lower.parameters(list, Kind::Parameter);
            }
            lower.type_arguments(part(node, "throws"));
            if let Some(default) = field(node, "value") {
                lower.expression(default);
            }
            if let Some(body) = field(node, "body") {
                lower.statement(body);
            }
        });
    }

    pub(super) fn parameters(&mut self, list: Node, kind: Kind) -> Vec<DeclId> {
        let each = parts(list).into_iter();
        each.filter_map(|node| self.parameter(node, kind)).collect()
    }

    pub(super) fn parameter(&mut self, node: Node, kind: Kind) -> Option<DeclId> {
        let is_type = |child: &Node| child.kind().contains("type");
        let declarator = part(node, "variable_declarator");
        let written = parts(node).into_iter().find(is_type);
        let mut of = match written {
            Some(union) if union.kind() == "catch_type" => {
                let alternatives = self.type_arguments(Some(union));
                self.facts.union(alternatives)
            }
            Some(written) => self.type_of(written),
            None => ExprId::UNKNOWN,
        };
        of = self.with_dimensions(of, node);
        let Some(name) = field(declarator.unwrap_or(node), "name") else {
            // The receiver, as in `Inner(Outer Outer.this)`.
            for outer in parts_of(node, "identifier") {
                self.type_name(outer);
            }
            return None;
        };
        let decl = self.variable(name, node, kind, of);
        if declarator.is_some() {
            self.facts[decl].value = self.array_of(of);
            self.facts[decl].flags |= Flags::REST;
        }
        self.modifiers(&[decl], node);
        Some(decl)
    }

    pub(super) fn variables(&mut self, node: Node, kind: Kind) {
        let declared = self.field_type(node, "type");
        let mut decls = Vec::new();
        for declarator in field_children(node, "declarator") {
            let Some(name) = field(declarator, "name") else {
                continue;
            };
            let of = self.with_dimensions(declared, declarator);
            let decl = self.variable(name, node, kind, of);
            match kind {
                Kind::Field if self.is_in_interface() => self.facts[decl].flags |= Flags::STATIC,
                Kind::Field => {}
                _ => self.facts[decl].visible_from = span(name).start,
            }
            if let Some(value) = field(declarator, "value") {
                let value = self.in_block(|lower| lower.expected(value, of));
                if matches!(self.facts[of], Expr::Unknown) {
                    self.facts[decl].value = value;
                }
            }
            decls.push(decl);
        }
        self.modifiers(&decls, node);
        decls.into_iter().for_each(|decl| self.implied_access(decl));
    }
}
