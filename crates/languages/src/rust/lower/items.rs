//! Items, and the lists of statements that hold them.

use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, ScopeKind, Space};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, child_of_kind, field, parts};
use crate::rust::notes::{CONSTANT, FIELD, FOREIGN, Visibility, op};
use crate::syntax;

impl Lowerer<'_> {
    /// Lowers the children of a file, a block or an item's body, and gives the value of the last.
    pub(super) fn statements(&mut self, list: Node) -> ExprId {
        let mut value = ExprId::NOTHING;
        self.each_with_attributes(list, |this, node| value = this.statement(node));
        value
    }

    /// Visits the children that aren't comments or attributes, each with those before it pending.
    pub(super) fn each_with_attributes(
        &mut self,
        list: Node,
        mut each: impl FnMut(&mut Self, Node),
    ) {
        let mut docs = Vec::new();
        let outer = (
            std::mem::take(&mut self.pending),
            self.context.is_conditional,
        );
        for node in syntax::named_children(list) {
            match node.kind() {
                "line_comment" | "block_comment" => {
                    docs.extend(field(node, "doc").map(|_| self.span(node)))
                }
                "attribute_item" => self.attribute(node),
                "inner_attribute_item" => {
                    self.attribute(node);
                    self.pending.clear();
                }
                "shebang" | "label" | "visibility_modifier" => {}
                _ => {
                    self.context.is_conditional |= self.pending.iter().any(|one| one.name == "cfg");
                    let first = DeclId(self.b.decls.len() as u32);
                    each(self, node);
                    self.docs(&std::mem::take(&mut docs), first);
                    self.pending.clear();
                    self.context.is_conditional = outer.1;
                }
            }
        }
        self.docs(&docs, DeclId(u32::MAX));
        self.pending = outer.0;
    }

    fn statement(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "function_item" | "function_signature_item" => _ = self.function(node),
            "struct_item" | "union_item" | "enum_item" => _ = self.data_type(node),
            "trait_item" => _ = self.trait_item(node),
            "impl_item" => self.impl_item(node),
            "type_item" | "associated_type" => _ = self.alias(node),
            "const_item" | "static_item" => _ = self.constant(node),
            "mod_item" => _ = self.module(node),
            "foreign_mod_item" => {
                self.context.is_foreign = true;
                field(node, "body").map(|body| self.statements(body));
                self.context.is_foreign = false;
            }
            "use_declaration" => self.use_declaration(node),
            "extern_crate_declaration" => _ = self.extern_crate(node),
            "macro_definition" => _ = self.macro_definition(node),
            "let_declaration" => self.let_declaration(node),
            "macro_invocation" => return self.invocation(node, true),
            "expression_statement" => {
                let value = parts(node).first().map(|&inner| self.statement(inner));
                return value
                    .filter(|_| child_of_kind(node, ";").is_none())
                    .unwrap_or(ExprId::NOTHING);
            }
            "empty_statement" => {}
            _ => return self.expression(node),
        }
        ExprId::NOTHING
    }

    pub(super) fn visibility(&mut self, item: Node) -> Visibility {
        let Some(modifier) = child_of_kind(item, "visibility_modifier") else {
            return Visibility::Private;
        };
        match parts(modifier).first() {
            None => Visibility::Public,
            Some(limit) if limit.kind() == "self" => Visibility::Private,
            Some(limit) if limit.kind() == "super" => Visibility::Super,
            Some(&limit) => {
                self.path(limit, Space::TYPE);
                Visibility::Crate
            }
        }
    }

    /// Declares an item with its visibility and the pending attributes.
    pub(super) fn item(&mut self, node: Node, kind: Kind, space: Space) -> Option<DeclId> {
        let id = self.declare(field(node, "name")?, kind, space);
        self.b[id].extent = self.span(node);
        let visibility = self.visibility(node);
        self.set_visibility(id, visibility);
        self.b[id].flags.set(FOREIGN, self.context.is_foreign);
        if !self.pending.is_empty() {
            self.notes
                .attributes
                .insert(id, std::mem::take(&mut self.pending));
        }
        Some(id)
    }

    pub(super) fn set_visibility(&mut self, id: DeclId, visibility: Visibility) {
        if visibility != Visibility::Private {
            self.notes.visibility.insert(id, visibility);
            self.b[id].flags |= Flags::EXPORTED;
        }
    }

    fn module(&mut self, node: Node) -> Option<()> {
        let id = self.item(node, Kind::Namespace, Space::TYPE)?;
        let body = field(node, "body")?;
        self.scoped(ScopeKind::Module, Some(id), |this| {
            this.context.is_conditional = false;
            this.statements(body);
        });
        Some(())
    }

    fn function(&mut self, node: Node) -> Option<()> {
        let is_member = self.b[self.b.scope].kind == ScopeKind::Members;
        let kind = if is_member {
            Kind::Method
        } else {
            Kind::Function
        };
        let id = self.item(node, kind, Space::VALUE)?;
        self.scoped(ScopeKind::Local, Some(id), |this| {
            this.context.is_conditional = false;
            this.context.is_foreign = false;
            this.context.function = this.span(node);
            this.generics(node, id);
            let body = field(node, "body");
            this.parameters(field(node, "parameters")?, id);
            let result =
                field(node, "return_type").map_or(ExprId::NOTHING, |result| this.type_of(result));
            let modifiers = child_of_kind(node, "function_modifiers");
            this.b[id].value = match modifiers.and_then(|all| child_of_kind(all, "async")) {
                Some(_) => this.b.builtin("Awaitable", &[result]),
                None => result,
            };
            this.context.result = result;
            let value = this.expression(body?);
            this.b.flow(value, result);
            Some(())
        })
    }

    fn parameters(&mut self, list: Node, function: DeclId) {
        let visible_from = self.span(list).end;
        self.b[function].flags |= Flags::STATIC;
        self.each_with_attributes(list, |this, node| {
            let pattern = field(node, "pattern");
            let is_receiver =
                node.kind() == "self_parameter" || pattern.is_some_and(|p| p.kind() == "self");
            let value = match (node.kind(), field(node, "type")) {
                ("self_parameter", _) => this.context.self_type,
                ("variadic_parameter", _) => return,
                (_, written) => this.type_of(written.unwrap_or(node)),
            };
            let first = this.b.decls.len();
            if let Some(pattern) = pattern.filter(|_| !is_receiver) {
                this.bind_whole(pattern, value, Kind::Parameter, visible_from);
            }
            let is_plain =
                pattern.is_some_and(|p| p.kind() == "identifier") && this.b.decls.len() > first;
            let id = match is_plain {
                true => DeclId(first as u32),
                false => this.b.declare(
                    if is_receiver { "self" } else { "" },
                    Span::at(this.span(node).start),
                    Kind::Parameter,
                ),
            };
            (this.b[id].value, this.b[id].extent, this.b[id].space) =
                (value, this.span(node), Space::VALUE);
            if is_receiver {
                this.b[id].flags |= Flags::RECEIVER;
                this.b[function].flags -= Flags::STATIC;
            }
            this.b[function].params.push(id);
        });
    }

    /// An instance of a type whose arguments are its own parameters.
    pub(super) fn own_type(&mut self, id: DeclId) -> ExprId {
        let args: Vec<_> = self.b[id]
            .type_params
            .clone()
            .into_iter()
            .map(|param| self.b.expr(Expr::This(param)))
            .collect();
        let of = self.b.expr(Expr::Decl(id));
        self.b.instance(of, &args)
    }

    fn data_type(&mut self, node: Node) -> Option<()> {
        let body = field(node, "body");
        let (kind, space) = match body.map(|body| body.kind()) {
            Some("enum_variant_list") => (Kind::Enum, Space::TYPE),
            Some("field_declaration_list") => (Kind::Class, Space::TYPE),
            _ => (Kind::Class, Space::TYPE | Space::VALUE),
        };
        let id = self.item(node, kind, space)?;
        self.local(|this| {
            this.context.is_conditional = false;
            this.generics(node, id);
            this.context.self_type = this.own_type(id);
            this.b[id].value = this.context.self_type;
            this.members(body, id);
        });
        Some(())
    }

    /// The fields or the variants of `owner`.
    fn members(&mut self, body: Option<Node>, owner: DeclId) {
        self.error_message(owner);
        self.scoped(ScopeKind::Members, Some(owner), |this| {
            this.each_with_attributes(body?, |this, node| match node.kind() {
                "enum_variant" => _ = this.variant(node),
                "field_declaration" => {
                    let id = this.item(node, Kind::Field, FIELD);
                    let value = field(node, "type").map(|written| this.type_of(written));
                    id.zip(value)
                        .into_iter()
                        .for_each(|(id, value)| this.b[id].value = value);
                }
                _ => {
                    let position = this.b[owner].params.len().to_string();
                    let id =
                        this.b
                            .declare(&position, Span::at(this.span(node).start), Kind::Field);
                    (this.b[id].value, this.b[id].space) = (this.type_of(node), FIELD);
                    this.notes.visibility.insert(id, Visibility::Public);
                    this.b[owner].params.push(id);
                }
            });
            Some(())
        });
    }

    fn variant(&mut self, node: Node) -> Option<()> {
        let id = self.item(node, Kind::EnumMember, Space::TYPE | Space::VALUE)?;
        self.set_visibility(id, Visibility::Public);
        self.b[id].value = self.context.self_type;
        self.members(field(node, "body"), id);
        self.expression(field(node, "value")?);
        Some(())
    }

    fn trait_item(&mut self, node: Node) -> Option<()> {
        let id = self.item(node, Kind::Interface, Space::TYPE)?;
        self.local(|this| {
            this.context.is_conditional = false;
            this.context.self_type = this.b.expr(Expr::This(id));
            this.generics(node, id);
            this.bounds(this.context.self_type, field(node, "bounds"));
            let body = field(node, "body")?;
            this.scoped(ScopeKind::Members, Some(id), |this| this.statements(body));
            Some(())
        })
    }

    fn impl_item(&mut self, node: Node) {
        let id = self.b.anonymous(self.span(node), Kind::Extension);
        if !self.pending.is_empty() {
            self.notes
                .attributes
                .insert(id, std::mem::take(&mut self.pending));
        }
        self.local(|this| {
            // `Self` may stand in the bounds, before the type is lowered.
            this.context.self_type = this.b.expr(Expr::This(id));
            this.generics(node, id);
            this.b[id].value = this.type_of(field(node, "type")?);
            if let Some(written) = field(node, "trait") {
                let implemented = this.type_of(written);
                this.notes.traits.insert(id, implemented);
            }
            let body = field(node, "body")?;
            this.scoped(ScopeKind::Members, Some(id), |this| this.statements(body));
            Some(())
        });
    }

    fn alias(&mut self, node: Node) -> Option<()> {
        let id = self.item(node, Kind::TypeAlias, Space::TYPE)?;
        self.local(|this| {
            this.generics(node, id);
            let subject = this.b.expr(Expr::Decl(id));
            this.bounds(subject, field(node, "bounds"));
            this.b[id].value = this.type_of(field(node, "type")?);
            Some(())
        })
    }

    fn constant(&mut self, node: Node) -> Option<()> {
        let id = self.item(node, CONSTANT, Space::VALUE)?;
        self.b[id].value = self.type_of(field(node, "type")?);
        let value = self.expression(field(node, "value")?);
        self.b.flow(value, self.b[id].value);
        Some(())
    }

    fn let_declaration(&mut self, node: Node) {
        let written = field(node, "type").map(|written| self.type_of(written));
        let given = field(node, "value").map(|value| self.expression(value));
        field(node, "alternative").map(|block| self.expression(block));
        let value = match (written, given) {
            (Some(written), Some(given)) => {
                self.b.flow(given, written);
                self.custom(op::SAME, &[written, given])
            }
            _ => written.or(given).unwrap_or(ExprId::UNKNOWN),
        };
        let Some(pattern) = field(node, "pattern") else {
            return;
        };
        let first = DeclId(self.b.decls.len() as u32);
        match field(node, "alternative") {
            Some(_) => self.bind(pattern, value, Kind::Variable, self.span(node).end),
            None => self.bind_whole(pattern, value, Kind::Variable, self.span(node).end),
        }
        if pattern.kind() == "identifier" && self.b.decls.len() > first.0 as usize {
            let variable = self.b.expr(Expr::Decl(first));
            self.b[first].value = self.custom(op::INFERRED, &[value, variable]);
            self.b[first].extent = self.span(node);
        }
    }
}
