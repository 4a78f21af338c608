//! Annotations, whether plain, quoted or in comments, and type parameters.

use recut_index::facts::{
    DeclId, Expr, ExprId, Flags, Kind, RefKind, ScopeId, ScopeKind, TextKind,
};
use recut_model::Span;
use ruff_python_ast as ast;

use super::Lowerer;
use crate::python::notes::{ANNOTATION, ATTRIBUTE, last_part, op};

fn arguments(subscript: &ast::ExprSubscript) -> &[ast::Expr] {
    match &*subscript.slice {
        ast::Expr::Tuple(tuple) => &tuple.elts,
        only => std::slice::from_ref(only),
    }
}

impl Lowerer<'_> {
    /// The values that an annotation admits.
    pub(super) fn annotation(&mut self, expr: &ast::Expr) -> ExprId {
        if !self.b.descend() {
            return ExprId::UNKNOWN;
        }
        let admitted = match expr {
            ast::Expr::NoneLiteral(_) => ExprId::NOTHING,
            ast::Expr::Name(_) | ast::Expr::Attribute(_) => self.named_type(expr),
            ast::Expr::Subscript(subscript) => self.applied_type(subscript),
            ast::Expr::BinOp(union) if union.op == ast::Operator::BitOr => {
                let sides = vec![self.annotation(&union.left), self.annotation(&union.right)];
                self.b.union(sides)
            }
            ast::Expr::Tuple(ast::ExprTuple { elts, .. })
            | ast::Expr::List(ast::ExprList { elts, .. }) => {
                self.annotations(elts);
                ExprId::UNKNOWN
            }
            ast::Expr::Starred(starred) => {
                self.annotation(&starred.value);
                ExprId::UNKNOWN
            }
            ast::Expr::StringLiteral(text) => self.string_annotation(text),
            other => {
                self.value(other);
                ExprId::UNKNOWN
            }
        };
        self.b.ascend();
        admitted
    }

    fn annotations(&mut self, each: &[ast::Expr]) -> Vec<ExprId> {
        each.iter().map(|one| self.annotation(one)).collect()
    }

    fn type_name(&mut self, expr: &ast::Expr) -> ExprId {
        match expr {
            ast::Expr::Name(name) => {
                let id = self.name_ref(&name.id, self.span(name), ANNOTATION);
                self.b.expr(Expr::Ref(id))
            }
            ast::Expr::Attribute(at) if Self::written_path(expr).is_some() => {
                let kind = RefKind::Member(self.type_name(&at.value));
                let span = self.span(&at.attr);
                self.b.mention(&at.attr, span, kind, ATTRIBUTE)
            }
            other => self.value(other),
        }
    }

    fn named_type(&mut self, expr: &ast::Expr) -> ExprId {
        let named = self.type_name(expr);
        let class = self.frame.class.map(|class| class.id);
        match self.path(expr).as_str() {
            "Self" if !self.is_prelude => self.b.instance(named, &[]),
            "typing.Self" | "Self" => match class.or(self.frame.method_of) {
                Some(class) => self.b.expr(Expr::This(class)),
                None => ExprId::UNKNOWN,
            },
            "typing.NoReturn" | "typing.Never" => ExprId::NOTHING,
            "typing.Any" | "object" | "type" | "types.ModuleType" | "typing.Type" => {
                ExprId::UNKNOWN
            }
            "typing.Callable" | "collections.abc.Callable" | "typing.AnyStr" => ExprId::UNKNOWN,
            "Any" if self.is_prelude => ExprId::UNKNOWN,
            _ => self.b.instance(named, &[]),
        }
    }

    fn applied_type(&mut self, subscript: &ast::ExprSubscript) -> ExprId {
        let (generic, args) = (self.type_name(&subscript.value), arguments(subscript));
        match (last_part(&self.path(&subscript.value)), args) {
            ("Literal", _) => {
                let values = args.iter().map(|value| self.value(value)).collect();
                self.b.union(values)
            }
            ("Annotated", [first, rest @ ..]) => {
                rest.iter().for_each(|note| _ = self.value(note));
                self.annotation(first)
            }
            ("Optional" | "Union" | "ClassVar" | "Final" | "InitVar", _)
            | ("Required" | "NotRequired" | "ReadOnly", _) => {
                let each = self.annotations(args);
                self.b.union(each)
            }
            ("Type" | "type", [of]) => {
                let instances = self.annotation(of);
                self.custom(op::CLASS_OF, &[instances])
            }
            ("Tuple" | "tuple", [of, ast::Expr::EllipsisLiteral(_)]) => {
                let element = self.annotation(of);
                self.b.builtin("tuple", &[element])
            }
            ("Tuple" | "tuple", _) => {
                let each = self.annotations(args);
                self.b.expr(Expr::Tuple(each.into()))
            }
            ("Callable", [params, result]) => self.callable(params, result),
            _ => {
                let each = self.annotations(args);
                self.b.instance(generic, &each)
            }
        }
    }

    fn callable(&mut self, params: &ast::Expr, result: &ast::Expr) -> ExprId {
        let span = self.span(params);
        let function = self.b.anonymous(span, Kind::Function);
        self.b[function].flags |= Flags::TYPED;
        self.b[function].value = self.annotation(result);
        let types = match params {
            ast::Expr::List(list) => self.annotations(&list.elts),
            other => {
                self.annotation(other);
                Vec::new()
            }
        };
        for declared in types {
            let param = self.b.anonymous(span, Kind::Parameter);
            self.b[param].value = declared;
            self.b[function].params.push(param);
        }
        self.b.expr(Expr::Decl(function))
    }

    /// Whether an expression outside an annotation can only be a type, such as `Optional["Node"]`.
    pub(super) fn is_type_form(&self, mut expr: &ast::Expr) -> bool {
        while let ast::Expr::BinOp(union) = expr
            && union.op == ast::Operator::BitOr
        {
            if self.is_applied_type(&union.right) {
                return true;
            }
            expr = &union.left;
        }
        self.is_applied_type(expr)
    }

    pub(super) fn is_applied_type(&self, expr: &ast::Expr) -> bool {
        if !expr.is_subscript_expr() {
            return false;
        }
        let path = self.head_path(expr);
        let is_builtin = matches!(
            &*path,
            "list" | "dict" | "set" | "frozenset" | "tuple" | "type"
        );
        (is_builtin && self.b.named(&path).is_empty())
            || path.starts_with("typing.")
            || path.starts_with("collections.abc.")
    }

    fn string_annotation(&mut self, text: &ast::ExprStringLiteral) -> ExprId {
        let mut admitted = ExprId::UNKNOWN;
        for part in text.value.iter() {
            let span = self.span(&part.content_range());
            let parsed = (!text.value.is_implicit_concatenated())
                .then(|| self.quoted_annotation(span))
                .flatten();
            match parsed {
                Some(parsed) => admitted = parsed,
                None if text.value.is_implicit_concatenated() => self.b.text(span, TextKind::Code),
                None => self.b.text(span, TextKind::Shown),
            }
        }
        admitted
    }

    /// Reads the text at `span` as an annotation, or as a signature such as `(int) -> str`.
    pub(super) fn quoted_annotation(&mut self, span: Span) -> Option<ExprId> {
        let source = span.of(self.text).replace("->", ", ").replace('*', " ");
        let parsed = ruff_python_parser::parse_expression(&format!("({source}\n)")).ok()?;
        let outer = std::mem::replace(&mut self.shift, span.start.checked_sub(1)?);
        let admitted = self.annotation(parsed.expr());
        self.shift = outer;
        Some(admitted)
    }

    /// The type in a `# type:` comment that directly follows `offset`.
    pub(super) fn type_comment_after(&mut self, offset: u32) -> Option<ExprId> {
        let index = self.type_comments.partition_point(|at| at.start < offset);
        let span = *self.type_comments.get(index)?;
        let between = Span::new(offset, span.start).of(self.text);
        if !between.trim_start_matches([' ', '\t']).starts_with('#') || between.contains('\n') {
            return None;
        }
        self.type_comments.remove(index);
        self.quoted_annotation(span)
    }

    /// Opens the scope of `[T, U]`, if there is one, and returns the parent for the body's scope.
    pub(super) fn type_parameters(&mut self, id: DeclId, of: Option<&ast::TypeParams>) -> ScopeId {
        let parent = self.closure_scope();
        let Some(params) = of else {
            return parent;
        };
        let scope = self.b.new_scope(ScopeKind::Local, Some(parent), None);
        self.generics = Some(scope);
        for param in params.iter() {
            let (name, span) = (param.name(), self.span(param.name()));
            let own = self.b.declare_in(scope, name, span, Kind::TypeParameter);
            self.b[id].type_params.push(own);
        }
        for (index, param) in params.iter().enumerate() {
            let own = self.b[id].type_params[index];
            if let Some(bound) = param.as_type_var().and_then(|var| var.bound.as_ref()) {
                self.b[own].value = self.annotation(bound);
            }
            param.default().inspect(|to| _ = self.annotation(to));
        }
        scope
    }

    /// The file's `TypeVar`s among the references made since `first`, in order.
    pub(super) fn type_variables_since(&self, first: usize) -> Vec<DeclId> {
        let mut found = Vec::new();
        for reference in &self.b.refs[first..] {
            let declared = self.b.named_in(ScopeId::FILE, &reference.name).next();
            let is_new =
                |id: &DeclId| self.b[*id].kind == Kind::TypeParameter && !found.contains(id);
            found.extend(declared.filter(is_new));
        }
        found
    }

    pub(super) fn type_statement(&mut self, alias: &ast::StmtTypeAlias) {
        let ast::Expr::Name(name) = &*alias.name else {
            return;
        };
        let id = self.bind(&name.id, self.span(name), Kind::TypeAlias, self.span(alias));
        self.type_parameters(id, alias.type_params.as_deref());
        self.b[id].value = self.annotation(&alias.value);
        self.generics = None;
    }
}
