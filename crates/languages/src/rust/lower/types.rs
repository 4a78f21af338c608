//! Types, paths and generics. References are transparent: `&T` is lowered as `T`.

use recut_index::facts::{DeclId, Expr, ExprId, Kind, RefKind, Space};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, child_of_kind, field, parts};
use crate::rust::notes::{CONSTANT, LIFETIME, PATH, Role, op};

impl Lowerer<'_> {
    pub(super) fn generics(&mut self, item: Node, owner: DeclId) {
        if let Some(list) = field(item, "type_parameters") {
            self.type_parameters(list, Some(owner));
        }
        let clause = child_of_kind(item, "where_clause");
        for predicate in clause.map(parts).unwrap_or_default() {
            self.local(|this| {
                let left = field(predicate, "left")?;
                let subject = match left.kind() {
                    "higher_ranked_trait_bound" => this.higher_ranked(left),
                    _ => this.type_of(left),
                };
                this.bounds(subject, field(predicate, "bounds"));
                Some(())
            });
        }
    }

    fn type_parameters(&mut self, list: Node, owner: Option<DeclId>) {
        self.each_with_attributes(list, |this, node| {
            let name = field(node, "name").unwrap_or(node);
            if name.kind() == "lifetime" {
                this.declare_at(this.unquoted(name), Kind::Other("lifetime"), LIFETIME);
                return this.bounds(ExprId::NOTHING, field(node, "bounds"));
            }
            let id = match field(node, "type") {
                Some(written) => {
                    // As an argument, a constant can't be told from a type.
                    let id = this.declare(name, CONSTANT, Space::VALUE | Space::TYPE);
                    this.b[id].value = this.type_of(written);
                    field(node, "value").map(|default| this.expression(default));
                    id
                }
                None => this.declare(name, Kind::TypeParameter, Space::TYPE),
            };
            owner
                .into_iter()
                .for_each(|owner| this.b[owner].type_params.push(id));
            let subject = this.b.expr(Expr::This(id));
            this.bounds(subject, field(node, "bounds"));
            if let Some(default) = field(node, "default_type") {
                let default = this.type_of(default);
                this.notes.defaults.insert(id, default);
            }
        });
    }

    /// The name in a lifetime or a label. That of a metavariable keeps its `$`.
    pub(super) fn unquoted(&self, node: Node) -> Span {
        let span = self.span(node);
        Span::new(
            span.start + u32::from(self.spelling(node).starts_with('\'')),
            span.end,
        )
    }

    pub(super) fn bounds(&mut self, subject: ExprId, list: Option<Node>) {
        for bound in list.map(parts).unwrap_or_default() {
            let bound = self.type_of(bound);
            if bound != ExprId::NOTHING && subject != ExprId::NOTHING {
                self.notes.bounds.push((subject, bound));
            }
        }
    }

    fn higher_ranked(&mut self, node: Node) -> ExprId {
        let lifetimes =
            child_of_kind(node, "type_parameters").or(child_of_kind(node, "for_lifetimes"));
        lifetimes
            .into_iter()
            .for_each(|list| self.type_parameters(list, None));
        let inner = field(node, "type").or(field(node, "trait"));
        inner.map_or(ExprId::UNKNOWN, |inner| self.type_of(inner))
    }

    pub(super) fn type_of(&mut self, node: Node) -> ExprId {
        if !self.b.descend() {
            return ExprId::UNKNOWN;
        }
        let value = self.type_inside(node);
        self.b.ascend();
        value
    }

    fn types(&mut self, list: Node) -> Vec<ExprId> {
        parts(list)
            .into_iter()
            .map(|part| self.type_of(part))
            .collect()
    }

    fn type_inside(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "lifetime" => {
                if !matches!(self.spelling(node), "'static" | "'_") {
                    self.refer(self.unquoted(node), RefKind::Name, LIFETIME, None);
                }
                ExprId::NOTHING
            }
            "reference_type" | "bracketed_type" => {
                self.types(node).pop().unwrap_or(ExprId::UNKNOWN)
            }
            "pointer_type" => {
                let inner = self.types(node).pop().unwrap_or(ExprId::UNKNOWN);
                self.b.builtin("Pointer", &[inner])
            }
            "tuple_type" | "unit_type" => match &self.types(node)[..] {
                [only] if child_of_kind(node, ",").is_none() => *only,
                all => self.b.expr(Expr::Tuple(all.into())),
            },
            "array_type" => {
                field(node, "length").map(|length| self.expression(length));
                let element =
                    field(node, "element").map_or(ExprId::UNKNOWN, |one| self.type_of(one));
                self.b.builtin("Slice", &[element])
            }
            "qualified_type" => {
                let both = self.types(node);
                self.custom(op::QUALIFIED, &both)
            }
            "function_type" => self.local(|this| this.function_type(node)),
            "abstract_type" | "dynamic_type" | "higher_ranked_trait_bound" => {
                self.local(|this| this.higher_ranked(node))
            }
            "bounded_type" => {
                let all = self.types(node);
                self.b.union(all)
            }
            "removed_trait_bound" | "use_bounds" => {
                self.types(node);
                ExprId::NOTHING
            }
            "never_type" | "mutable_specifier" | "attribute_item" => ExprId::NOTHING,
            "parameter" => {
                if let Some(name) = field(node, "pattern") {
                    self.local(|this| {
                        this.bind_whole(name, ExprId::UNKNOWN, Kind::Parameter, u32::MAX)
                    });
                }
                field(node, "type").map_or(ExprId::UNKNOWN, |written| self.type_of(written))
            }
            "generic_type" | "generic_type_with_turbofish" => self.generic_type(node),
            "type_identifier"
            | "primitive_type"
            | "identifier"
            | "scoped_type_identifier"
            | "scoped_identifier"
            | "self"
            | "super"
            | "crate" => {
                let of = self.path(node, Space::TYPE);
                self.b.instance(of, &[])
            }
            "variadic_parameter" => ExprId::UNKNOWN,
            _ => {
                self.expression(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn function_type(&mut self, node: Node) -> ExprId {
        child_of_kind(node, "for_lifetimes")
            .into_iter()
            .for_each(|list| self.type_parameters(list, None));
        field(node, "trait").map(|name| self.path(name, Space::TYPE));
        let inputs = field(node, "parameters").map(|list| self.types(list));
        let inputs = self.b.expr(Expr::Tuple(inputs.unwrap_or_default().into()));
        let output =
            field(node, "return_type").map_or(ExprId::NOTHING, |output| self.type_of(output));
        self.b.builtin("Fn", &[inputs, output])
    }

    fn generic_type(&mut self, node: Node) -> ExprId {
        let of = field(node, "type").map_or(ExprId::UNKNOWN, |name| self.path(name, Space::TYPE));
        let (args, mut constraints) = self.type_arguments(node, of);
        let instance = self.b.instance(of, &args);
        if constraints.is_empty() {
            return instance;
        }
        constraints.insert(0, instance);
        self.custom(op::CONSTRAINED, &constraints)
    }

    /// The types among the arguments given to `of`, and pairs of an associated type and its value.
    pub(super) fn type_arguments(&mut self, node: Node, of: ExprId) -> (Vec<ExprId>, Vec<ExprId>) {
        let (mut args, mut constraints) = (Vec::new(), Vec::new());
        let all = field(node, "type_arguments").map(parts).unwrap_or_default();
        for (index, &argument) in all.iter().enumerate() {
            let is_bounded = all
                .get(index + 1)
                .is_some_and(|next| next.kind() == "trait_bounds");
            let associated = field(argument, "name").filter(|_| argument.kind() == "type_binding");
            if let Some(name) = associated.or(is_bounded.then_some(argument)) {
                let owner = self.b.instance(of, &[]);
                let name = self.mention(name, RefKind::Member(owner), Space::TYPE | PATH);
                self.type_arguments(argument, ExprId::UNKNOWN);
                let value =
                    field(argument, "type").map_or(ExprId::UNKNOWN, |value| self.type_of(value));
                constraints.extend([name, value]);
                continue;
            }
            match argument.kind() {
                "lifetime" => _ = self.type_of(argument),
                "trait_bounds" => _ = self.types(argument),
                kind => {
                    let value = self.type_of(argument);
                    let lone = self.b.head(value).filter(|_| kind == "type_identifier");
                    self.notes.roles.extend(lone.map(|id| (id, Role::Argument)));
                    args.push(value);
                }
            }
        }
        (args, constraints)
    }

    /// A path whose last segment is in `space`.
    pub(super) fn path(&mut self, node: Node, space: Space) -> ExprId {
        match node.kind() {
            "scoped_identifier" | "scoped_type_identifier" => {
                let prefix = field(node, "path").map(|prefix| self.type_of(prefix));
                let Some(name) = field(node, "name") else {
                    return ExprId::UNKNOWN;
                };
                match prefix {
                    Some(prefix) if name.kind() == "super" => self.custom(op::SUPER, &[prefix]),
                    Some(prefix) => self.mention(name, RefKind::Member(prefix), space | PATH),
                    None => {
                        let id =
                            self.refer(self.span(name), RefKind::Name, space, Some(Role::Global));
                        self.b.expr(Expr::Ref(id))
                    }
                }
            }
            "generic_type" | "generic_type_with_turbofish" => self.generic_type(node),
            _ => self.path_head(self.span(node), space),
        }
    }

    pub(super) fn path_head(&mut self, span: Span, space: Space) -> ExprId {
        match span.of(self.text) {
            "_" => ExprId::UNKNOWN,
            "Self" => self.context.self_type,
            "crate" | "$crate" => self.custom(op::CRATE, &[]),
            "self" if space != Space::VALUE => {
                self.custom(op::THIS_MODULE, &[ExprId(self.b.scope.0)])
            }
            "super" => {
                let own = self.custom(op::THIS_MODULE, &[ExprId(self.b.scope.0)]);
                self.custom(op::SUPER, &[own])
            }
            _ => {
                let id = self.refer(span, RefKind::Name, space, None);
                self.b.expr(Expr::Ref(id))
            }
        }
    }
}
