//! The syntax tree of functions and classes.

use recut_index::syntax::{Access, Form, Node};
use recut_model::Span;
use ruff_python_ast::{self as ast, Stmt};

use super::{Builder, CLASS, DEFINITION, acts, annotations, name, plain, span};

impl Builder<'_> {
    fn decorators(&mut self, list: &[ast::Decorator], at: Span) -> Vec<Node> {
        let mut parts = self.values(list.iter().map(|one| &one.expression));
        parts.extend((!list.is_empty()).then(|| acts(at)));
        parts
    }

    pub(super) fn function(&mut self, function: &ast::StmtFunctionDef) -> Node {
        let (at, list) = (span(function), span(&*function.parameters));
        let mut parts = self.decorators(&function.decorator_list, at);
        let declared = function
            .parameters
            .iter()
            .filter_map(|param| param.annotation());
        parts.extend(annotations(declared.chain(function.returns.as_deref())));
        let head = &self.text[..span(&function.name).start as usize];
        let start = head
            .rfind(if function.is_async { "async" } else { "def" })
            .unwrap_or(0);
        let parameters = self.parameters(
            Some(&function.parameters),
            Span::new(list.start + 1, list.end - 1),
        );
        let outer = self.break_label.take();
        let body = self.block(without_docstring(&function.body), at.end);
        self.break_label = outer;
        parts.push(Node::new(
            Form::Function,
            Span::new(start as u32, at.end),
            vec![parameters, body],
        ));
        parts.push(name(Access::Write, &function.name));
        plain(at, parts).binding(DEFINITION)
    }

    pub(super) fn class(&mut self, class: &ast::StmtClassDef) -> Node {
        let at = span(class);
        let mut parts = self.decorators(&class.decorator_list, at);
        let keywords = class.keywords().iter().map(|keyword| &keyword.value);
        parts.extend(self.values(class.bases().iter().chain(keywords)));
        parts.extend([
            self.block(without_docstring(&class.body), at.end),
            acts(at),
            name(Access::Write, &class.name),
        ]);
        plain(at, parts).binding(CLASS)
    }

    pub fn parameters(&mut self, list: Option<&ast::Parameters>, inside: Span) -> Node {
        let (mut parts, mut done) = (Vec::new(), inside.start);
        for param in list.into_iter().flatten() {
            let at = span(&param);
            parts.extend(self.markers(Span::new(done, at.start.max(done))));
            let mut own = self.values(param.default());
            let has_default = !own.is_empty();
            own.push(name(Access::Write, param.name()));
            parts.push(Node::new(Form::Parameter { has_default }, at, own));
            done = at.end;
        }
        parts.extend(self.markers(Span::new(done, inside.end.max(done))));
        Node::new(Form::Parameters, inside, parts)
    }

    /// The `/` and the bare `*` between parameters.
    fn markers(&self, gap: Span) -> Vec<Node> {
        let first = self.tokens.partition_point(|it| span(it).start < gap.start);
        let inside = self.tokens[first..]
            .iter()
            .map(span)
            .take_while(|at| at.end <= gap.end);
        let markers = inside.filter(|at| matches!(at.of(self.text), "*" | "/"));
        markers
            .map(|at| Node::leaf(Form::Parameter { has_default: false }, at))
            .collect()
    }
}

pub(super) fn without_docstring(body: &[Stmt]) -> &[Stmt] {
    match body {
        [Stmt::Expr(first), rest @ ..] if first.value.is_string_literal_expr() => rest,
        all => all,
    }
}
