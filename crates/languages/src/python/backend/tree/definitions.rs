//! The syntax tree of functions and classes.

use recut_index::syntax::{Access, Form, Node, Tags};
use recut_model::Span;
use ruff_python_ast::{self as ast, Stmt};

use super::{Builder, acts, annotations, name, span};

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
        let keyword = if function.is_async { "async" } else { "def" };
        let before = self
            .tokens
            .partition_point(|it| span(it).start < span(&function.name).start);
        let start = self.tokens[..before]
            .iter()
            .map(span)
            .rfind(|it| it.of(self.text) == keyword);
        let parameters = self.parameters(
            Some(&function.parameters),
            Span::new(list.start + 1, list.end - 1),
        );
        let outer = self.break_label.take();
        let body = self.block(without_docstring(&function.body), at.end);
        self.break_label = outer;
        let own = Node::new(
            Form::Function,
            Span::new(start.unwrap_or(at).start, at.end),
            vec![parameters, body],
        );
        let annotation = function.returns.as_deref().map(span);
        parts.push(Node {
            annotation,
            ..own.tagged_if(function.is_async, Tags::ASYNC)
        });
        parts.push(name(Access::Write, &function.name));
        Node::plain(at, parts).tagged(Tags::DEFINITION)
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
        Node::plain(at, parts).tagged(Tags::CLASS)
    }

    pub fn parameters(&mut self, list: Option<&ast::Parameters>, inside: Span) -> Node {
        let (mut parts, mut done) = (Vec::new(), inside.start);
        for param in list.into_iter().flatten() {
            let at = span(&param);
            parts.extend(self.markers(Span::new(done, at.start.max(done))));
            let mut own = self.values(param.default());
            let has_default = !own.is_empty();
            let annotation = param
                .annotation()
                .map(span)
                .filter(|_| !param.is_variadic());
            own.push(Node {
                annotation,
                ..name(Access::Write, param.name())
            });
            let gathers_keywords = list
                .and_then(|it| it.kwarg.as_deref())
                .is_some_and(|it| span(it) == at);
            parts.push(
                Node::new(Form::Parameter { has_default }, at, own)
                    .tagged_if(gathers_keywords, Tags::KEYWORDS),
            );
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
        let marker = |at: Span| {
            let tag = match at.of(self.text) {
                "*" => Tags::NAMES_FOLLOW,
                "/" => Tags::POSITIONS_END,
                _ => return None,
            };
            Some(Node::leaf(Form::Parameter { has_default: false }, at).tagged(tag))
        };
        inside.filter_map(marker).collect()
    }
}

pub(super) fn without_docstring(body: &[Stmt]) -> &[Stmt] {
    match body {
        [Stmt::Expr(first), rest @ ..] if first.value.is_string_literal_expr() => rest,
        all => all,
    }
}
