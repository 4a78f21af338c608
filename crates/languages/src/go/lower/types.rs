//! Types and their declarations.

use super::*;

impl Lowering<'_> {
    pub(super) fn type_in(&mut self, node: Node, field: &str) -> ExprId {
        node.child_by_field_name(field)
            .map_or(ExprId::UNKNOWN, |inner| self.type_of(inner))
    }

    /// The values that a type admits.
    pub(super) fn type_of(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "pointer_type" => {
                let target = self.only_type(node);
                self.facts.builtin("Pointer", &[target])
            }
            "slice_type" => self.container("Slice", node, &["element"]),
            "array_type" | "implicit_length_array_type" => {
                self.value_in(node, "length");
                self.container("Array", node, &["element"])
            }
            "map_type" => self.container("Map", node, &["key", "value"]),
            "channel_type" => self.container("Chan", node, &["value"]),
            "function_type" => self.function_literal(node),
            "struct_type" | "interface_type" => self.type_literal(node, None),
            "parenthesized_type" | "negated_type" | "type_elem" | "type_constraint" => {
                self.only_type(node)
            }
            "generic_type" => {
                let named = self.value_in(node, "type");
                let args = listed(node, "type_arguments").into_iter();
                let args: Vec<_> = args.map(|arg| self.type_of(arg)).collect();
                self.facts.instance(named, &args)
            }
            _ => {
                let named = self.value(node);
                self.facts.instance(named, &[])
            }
        }
    }

    /// A union of types has no members, and nothing is known of its elements.
    fn only_type(&mut self, node: Node) -> ExprId {
        let all: Vec<_> = parts(node).into_iter().map(|t| self.type_of(t)).collect();
        match all[..] {
            [only] => only,
            _ => ExprId::NOTHING,
        }
    }

    fn container(&mut self, name: &'static str, node: Node, fields: &[&str]) -> ExprId {
        let args: Vec<_> = fields.iter().map(|f| self.type_in(node, f)).collect();
        self.facts.builtin(name, &args)
    }

    pub(super) fn asserted_type(&mut self, node: Node) -> ExprId {
        let tested = self.tested_type(node);
        self.notes.tested.push((span(node), tested));
        tested
    }

    fn tested_type(&mut self, node: Node) -> ExprId {
        let was_testing = std::mem::replace(&mut self.is_testing_type, true);
        let tested = self.type_of(node);
        self.is_testing_type = was_testing;
        tested
    }

    pub(super) fn function_literal(&mut self, node: Node) -> ExprId {
        let id = self.facts.anonymous(span(node), Kind::Function);
        self.function(id, node, None);
        self.facts.expr(Expr::Decl(id))
    }

    pub(super) fn type_parameters(&mut self, owner: DeclId, node: Node) {
        for declaration in listed(node, "type_parameters") {
            let bound = declaration.child_by_field_name("type");
            let bound = bound.map_or(ExprId::UNKNOWN, |bound| self.tested_type(bound));
            for name in named_fields(declaration, "name") {
                let id = self.declare(name, Kind::TypeParameter, declaration);
                self.facts[id].value = bound;
                self.facts[owner].type_params.push(id);
            }
        }
    }

    pub(super) fn type_declaration(&mut self, node: Node) {
        let (Some(name), Some(definition)) = (
            node.child_by_field_name("name"),
            node.child_by_field_name("type"),
        ) else {
            return;
        };
        let kind = match (node.kind(), definition.kind()) {
            ("type_alias", _) => Kind::TypeAlias,
            (_, "interface_type") => Kind::Interface,
            _ => Kind::Shape,
        };
        let id = self.declare(name, kind, node);
        if self.facts.scope != ScopeId::FILE {
            self.facts[id].visible_from = span(name).start;
        }
        self.facts[id].value = self.scoped(Some(id), |this| {
            this.type_parameters(id, node);
            match definition.kind() {
                "struct_type" | "interface_type" => this.type_literal(definition, Some(id)),
                _ => this.type_of(definition),
            }
        });
        if let Some(base) = self.facts.head(self.facts[id].value) {
            self.notes.derived.push((self.facts[base].name.clone(), id));
        }
    }

    fn type_literal(&mut self, node: Node, named: Option<DeclId>) -> ExprId {
        let (kind, members) = match node.kind() {
            "struct_type" => (
                Kind::Shape,
                parts(node).into_iter().flat_map(parts).collect(),
            ),
            _ => (Kind::Interface, parts(node)),
        };
        let id = self.facts.anonymous(span(node), kind);
        let defines = named.is_some_and(|named| self.facts[named].kind != Kind::TypeAlias);
        self.facts[id].flags.set(DEFINITION, defines);
        self.facts[id].flags.set(TESTED_FOR, self.is_testing_type);
        self.facts[id].flags.set(IN_BODY, self.is_in_body);
        let outer = self.facts.enter(ScopeKind::Members, Some(id));
        for member in members {
            let declared = match member.kind() {
                "field_declaration" => self.fields(member, named.unwrap_or(id)),
                _ => vec![self.interface_element(member, named.unwrap_or(id))],
            };
            self.facts[id].params.extend(declared);
        }
        self.facts.scope = outer;
        let literal = self.facts.expr(Expr::Decl(id));
        self.facts.instance(literal, &[])
    }

    fn fields(&mut self, node: Node, holder: DeclId) -> Vec<DeclId> {
        let mut value = self.type_in(node, "type");
        let names = named_fields(node, "name").into_iter();
        let mut ids: Vec<_> = names
            .map(|name| self.declare(name, Kind::Field, node))
            .collect();
        if ids.is_empty() {
            ids.extend(self.embedded_field(node, value, holder));
            if self.source(node).starts_with('*') {
                value = self.facts.builtin("Pointer", &[value]);
            }
        }
        let tag = node.child_by_field_name("tag");
        if let Some(tag) = tag {
            self.string(tag, TextKind::Shown);
        }
        for &field in &ids {
            self.facts[field].value = value;
            self.notes.fields.push(FieldSyntax {
                field,
                tag: tag.map(span),
                type_end: span(node.child_by_field_name("type").unwrap_or(node)).end,
                shares_line: ids.len() > 1,
            });
        }
        ids
    }

    /// An embedded field has the name of its type, and changes with it.
    fn embedded_field(&mut self, node: Node, value: ExprId, holder: DeclId) -> Option<DeclId> {
        let head = self.facts.head(value)?;
        let (name, at) = (self.facts[head].name.clone(), self.facts[head].span);
        let id = self.facts.declare(&name, at, Kind::Field);
        let field = &mut self.facts[id];
        (field.extent, field.space, field.same_as) = (span(node), MEMBERS, Some(head));
        field.flags = EMBEDDED | Flags::TYPED;
        field.flags.set(Flags::EXPORTED, is_exported(&name));
        self.notes.derived.push((name, holder));
        Some(id)
    }

    fn interface_element(&mut self, node: Node, holder: DeclId) -> DeclId {
        if let Some(name) = node.child_by_field_name("name") {
            let id = self.declare(name, Kind::Method, node);
            self.function(id, node, None);
            return id;
        }
        let id = self.facts.anonymous(span(node), Kind::Field);
        let value = self.tested_type(node);
        (self.facts[id].value, self.facts[id].flags) = (value, EMBEDDED | Flags::TYPED);
        if let Some(head) = self.facts.head(value) {
            let name = self.facts[head].name.clone();
            self.notes.derived.push((name, holder));
        }
        id
    }
}
