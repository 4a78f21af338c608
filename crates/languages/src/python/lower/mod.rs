//! From ruff's syntax tree to facts.

mod annotations;
mod assignments;
mod calls;
mod classes;
mod expressions;
mod functions;
mod imports;
mod narrowing;
mod patterns;
mod reflection;
mod statements;
mod strings;

use recut_index::facts::{
    Builder, DeclId, Expr, ExprId, Kind, Name, RefId, RefKind, ScopeId, ScopeKind, Space, TextKind,
};
use recut_index::{Facts, Unreadable};
use recut_model::Span;
use ruff_python_ast as ast;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::PRELUDE_NAME;
use super::notes::{ATTRIBUTE, Notes, is_test_file};
use classes::Class;
use narrowing::Narrowings;

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let parsed = ruff_python_parser::parse_module(text).map_err(|error| Unreadable::Syntax {
        offset: error.location.start().to_u32(),
        message: error.error.to_string(),
    })?;
    let mut lowerer = Lowerer {
        text,
        is_prelude: crate::paths::file_name(path) == PRELUDE_NAME,
        // A plain `tests.py` is pytest's only if it imports pytest.
        is_test: is_test_file(path) && crate::paths::file_name(path) != "tests.py",
        ..Lowerer::default()
    };
    let mut is_sharing = false;
    for token in parsed.tokens().iter() {
        let span = lowerer.span(token);
        match token.kind() {
            TokenKind::Comment => lowerer.comment(span),
            TokenKind::Global | TokenKind::Nonlocal => is_sharing = true,
            TokenKind::Newline => is_sharing = false,
            _ if is_sharing => _ = lowerer.shared.insert(span.of(text).into()),
            _ => {}
        }
    }
    lowerer.body(parsed.suite());
    lowerer.note_typed_options();
    lowerer.finish()
}

#[derive(Default)]
struct Lowerer<'t> {
    b: Builder,
    text: &'t str,
    notes: Notes,
    is_prelude: bool,
    is_test: bool,
    /// Where the tree being walked starts in the file: not 0 for a quoted annotation.
    shift: u32,
    /// The dotted name that each imported name stands for.
    imported: FxHashMap<Name, Name>,
    /// Names in any `global` or `nonlocal` statement, which a call may rebind.
    shared: FxHashSet<Name>,
    globals: Vec<(ScopeId, Name)>,
    nonlocals: Vec<(ScopeId, Name)>,
    type_comments: Vec<Span>,
    /// The scope of the type parameters that the signature being read declares.
    generics: Option<ScopeId>,
    /// The values that the `parametrize` marks just read give each name.
    parametrized: Vec<(Name, ExprId)>,
    frame: Frame,
    narrowings: Narrowings,
}

/// The module, class or function whose body is being read.
#[derive(Default)]
struct Frame {
    /// Where a walrus binds, if a comprehension has been entered.
    outside_comprehension: Option<ScopeId>,
    /// Set directly in a class's body.
    class: Option<Class>,
    /// The class of which this is a method, or a function inside one.
    method_of: Option<DeclId>,
    /// The name of `self` or `cls`.
    receiver: Option<Name>,
    /// The name of `**kwargs`, and the function that has it.
    gathers: Option<(Name, DeclId)>,
    declared_result: Option<ExprId>,
    returns: Vec<ExprId>,
    yields: Vec<ExprId>,
}

impl Lowerer<'_> {
    fn span(&self, node: &impl Ranged) -> Span {
        let range = node.range();
        Span::new(
            range.start().to_u32() + self.shift,
            range.end().to_u32() + self.shift,
        )
    }

    fn comment(&mut self, span: Span) {
        self.b.text(span, TextKind::Comment);
        let rest = span.of(self.text)[1..].trim_start().strip_prefix("type:");
        if let Some(rest) = rest.map(str::trim_start)
            && !rest.starts_with("ignore")
        {
            let start = span.end - rest.len() as u32;
            self.type_comments.push(Span::new(start, span.end));
        }
    }

    fn custom(&mut self, op: u32, operands: &[ExprId]) -> ExprId {
        self.b.expr(Expr::Custom(op, operands.into()))
    }

    /// What a method that the syntax calls, such as `__enter__`, returns.
    fn implied_call(&mut self, receiver: ExprId, method: &str) -> ExprId {
        let method = self.b.expr(Expr::Member(receiver, method.into()));
        self.b.expr(Expr::Result(method))
    }

    fn element(&mut self, of: ExprId) -> ExprId {
        self.b.expr(Expr::Element(of))
    }

    fn awaited(&mut self, of: ExprId) -> ExprId {
        self.b.expr(Expr::Member(of, "__awaited__".into()))
    }

    /// The nearest scope that a nested function sees, which is never a class's.
    fn closure_scope(&self) -> ScopeId {
        let mut chain = self.b.scope_chain(self.b.scope);
        let visible = chain.find(|&id| self.b[id].kind != ScopeKind::Members);
        visible.unwrap_or(ScopeId::FILE)
    }

    fn is_listed(list: &[(ScopeId, Name)], scope: ScopeId, name: &str) -> bool {
        list.iter().any(|(at, own)| *at == scope && own == name)
    }

    /// Binds a name in the current scope, or in the one that `global` or `nonlocal` sends it to.
    fn bind(&mut self, name: &str, span: Span, kind: Kind, extent: Span) -> DeclId {
        self.narrowings.forget(name);
        let mut scope = self.b.scope;
        if Self::is_listed(&self.globals, scope, name) {
            scope = ScopeId::FILE;
        } else if Self::is_listed(&self.nonlocals, scope, name) {
            let mut outer = self.b.scope_chain(scope).skip(1);
            let holder = outer.find(|&id| self.b.named_in(id, name).next().is_some());
            scope = holder.or(self.b[scope].parent).unwrap_or(scope);
        }
        let in_class = self.b[scope].kind == ScopeKind::Members;
        let kind = match kind {
            Kind::Variable if in_class => Kind::Field,
            Kind::Function if in_class => Kind::Method,
            other => other,
        };
        let id = self.b.declare_in(scope, name, span, kind);
        self.b[id].space = Space::VALUE | ATTRIBUTE;
        self.b[id].extent = extent;
        if in_class {
            self.b[id].visible_from = extent.end;
            self.mark_private(id);
        }
        id
    }

    fn name_ref(&mut self, name: &str, span: Span, space: Space) -> RefId {
        let id = self.b.reference(name, span, RefKind::Name, space);
        if let Some(scope) = self.generics
            && self.b.named_in(scope, name).next().is_some()
        {
            self.b[id].scope = scope;
        }
        id
    }

    /// A name or a chain of attributes as it is written, such as `self.items`.
    fn written_path(expr: &ast::Expr) -> Option<Name> {
        const MAX_PARTS: usize = 8;
        let (mut at, mut parts) = (expr, Vec::new());
        while let ast::Expr::Attribute(attribute) = at
            && parts.len() < MAX_PARTS
        {
            parts.push(attribute.attr.as_str());
            at = &attribute.value;
        }
        let mut path = Name::from(at.as_name_expr()?.id.as_str());
        for part in parts.iter().rev() {
            path.push('.');
            path.push_str(part);
        }
        Some(path)
    }

    /// The same with imports followed, so that `t.cast` is `typing.cast`. Empty for anything else.
    fn path(&self, expr: &ast::Expr) -> Name {
        let written = Self::written_path(expr).unwrap_or_default();
        let first = written.split('.').next().unwrap_or_default();
        match self.imported.get(first) {
            Some(origin) => origin.clone() + &written[first.len()..],
            None => written,
        }
    }

    /// The path of a callee, a generic base or a bare decorator.
    fn head_path(&self, expr: &ast::Expr) -> Name {
        match expr {
            ast::Expr::Call(call) => self.path(&call.func),
            ast::Expr::Subscript(subscript) => self.path(&subscript.value),
            other => self.path(other),
        }
    }

    fn finish(mut self) -> Result<Facts, Unreadable> {
        self.follow_global_statements();
        // One that was read nowhere still holds names that a type checker uses.
        for span in std::mem::take(&mut self.type_comments) {
            self.quoted_annotation(span);
        }
        self.b.extra = Some(Box::new(self.notes));
        self.b.finish()
    }

    /// `global` also holds in nested functions, unless they bind the name themselves.
    fn follow_global_statements(&mut self) {
        for id in self.b.ref_ids().filter(|_| !self.globals.is_empty()) {
            let reference = &self.b[id];
            if reference.kind != RefKind::Name || !self.shared.contains(&reference.name) {
                continue;
            }
            let is_global = (self.b.scope_chain(reference.scope))
                .take_while(|&scope| self.b.named_in(scope, &reference.name).next().is_none())
                .any(|scope| Self::is_listed(&self.globals, scope, &reference.name));
            if is_global {
                self.b[id].scope = ScopeId::FILE;
                self.b[id].space |= Space::TYPE;
            }
        }
    }
}
