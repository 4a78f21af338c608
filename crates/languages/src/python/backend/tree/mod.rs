//! The syntax tree of statements.

mod collections;
mod definitions;
pub mod expressions;

use recut_index::facts::Name;
use recut_index::syntax::{Access, Form, Node, Tags, Tie};
use recut_model::Span;
use ruff_python_ast::token::Token;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use crate::python::is_among;
use definitions::without_docstring;
use expressions::{LAMBDA, TUPLE, last_name};

const MAX_DEPTH: usize = 200;
/// Context managers that let every exception through.
const TRANSPARENT: &str = "NamedTemporaryFile TemporaryDirectory TemporaryFile chdir closing fdopen \
    nullcontext open patch redirect_stderr redirect_stdout scandir";

pub struct Builder<'t> {
    pub(super) text: &'t str,
    pub(super) tokens: &'t [Token],
    pub(super) depth: usize,
    /// What a `break` leaves where the innermost loop has an `else`, which it skips.
    break_label: Option<Name>,
}

pub fn span(node: &impl Ranged) -> Span {
    Span::new(node.start().to_u32(), node.end().to_u32())
}

/// An effect that has no call written for it, such as advancing an iterator.
pub fn acts(at: Span) -> Node {
    Node::leaf(Form::Store, Span::at(at.start))
}

fn name(access: Access, at: &impl Ranged) -> Node {
    Node::leaf(Form::Name(access), span(at))
}

/// The names that a pattern binds, and those that a pattern or an annotation reads.
#[derive(Default)]
struct Names(Vec<Node>);

impl<'a> Visitor<'a> for Names {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0
            .extend(expr.is_name_expr().then(|| name(Access::Read, expr)));
        visitor::walk_expr(self, expr);
    }

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        visitor::walk_pattern(self, pattern);
        let bound = match pattern {
            ast::Pattern::MatchAs(it) => it.name.as_ref(),
            ast::Pattern::MatchStar(it) => it.name.as_ref(),
            ast::Pattern::MatchMapping(it) => it.rest.as_ref(),
            _ => None,
        };
        self.0.extend(bound.map(|bound| name(Access::Write, bound)));
    }
}

fn annotations<'e>(all: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
    let mut names = Names::default();
    all.into_iter().for_each(|one| names.visit_expr(one));
    names.0
}

impl Builder<'_> {
    pub fn parse(text: &str) -> Option<Node> {
        let parsed = ruff_python_parser::parse_module(text).ok()?;
        let mut builder = Builder {
            text,
            tokens: parsed.tokens(),
            depth: 0,
            break_label: None,
        };
        let statements = builder.statements(without_docstring(parsed.suite()));
        Some(Node::new(
            Form::Block,
            Span::new(0, text.len() as u32),
            statements,
        ))
    }

    pub(super) fn descend(&mut self) -> bool {
        let has_room = self.depth < MAX_DEPTH;
        self.depth += usize::from(has_room);
        has_room
    }

    fn statements(&mut self, body: &[Stmt]) -> Vec<Node> {
        body.iter().map(|one| self.statement(one)).collect()
    }

    /// Statements on the line of their header aren't a `Block`, as no others can be put among them.
    fn block(&mut self, body: &[Stmt], or_at: u32) -> Node {
        let Some((first, last)) = body.first().zip(body.last()) else {
            return Node::leaf(Form::Block, Span::at(or_at));
        };
        let at = Span::new(span(first).start, span(last).end);
        let before = self.text[..at.start as usize].trim_end_matches([' ', '\t', '\x0c']);
        let mut statements = self.statements(body);
        match before.ends_with('\n') {
            true => Node::new(Form::Block, at, statements),
            false if statements.len() == 1 => statements.remove(0),
            false => Node::plain(at, statements),
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Node {
        let at = span(statement);
        let node = |form, children| Node::new(form, at, children);
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Return(it) => node(
                Form::Return,
                it.value
                    .iter()
                    .map(|value| self.value(value, TUPLE))
                    .collect(),
            ),
            Stmt::Delete(it) => Node::plain(at, self.values(&it.targets)),
            Stmt::Assign(it) => {
                let mut parts = vec![self.value(&it.value, TUPLE)];
                parts.extend(self.values(&it.targets));
                let is_simple = matches!(it.targets[..], [Expr::Name(_)]);
                node(if is_simple { Form::Assign } else { Form::Plain }, parts)
            }
            Stmt::AugAssign(it) => self.update(it),
            Stmt::AnnAssign(it) => self.annotated(it),
            Stmt::For(it) => {
                let iterable = self.value(&it.iter, TUPLE);
                let next = self.next_item(at, it.is_async);
                let target = self.value(&it.target, TUPLE);
                self.repeat(at, [iterable, next], Some(target), &it.body, &it.orelse)
            }
            Stmt::While(it) => {
                let head = [Node::empty(at.start), self.value(&it.test, LAMBDA)];
                self.repeat(at, head, None, &it.body, &it.orelse)
            }
            Stmt::If(it) => self.branches(it),
            Stmt::With(it) => self.with(it),
            Stmt::Match(it) => self.cases(it),
            Stmt::Try(it) => self.attempt(it),
            Stmt::Raise(it) => node(
                Form::Throw,
                self.values(it.exc.iter().chain(&it.cause).map(|one| &**one)),
            ),
            Stmt::Assert(it) => {
                let test = self.value(&it.test, LAMBDA);
                let message = Span::new(test.span.end, at.end);
                let failure = Node::new(Form::Throw, message, self.values(it.msg.as_deref()));
                node(Form::Choice { exhaustive: false }, vec![test, failure])
            }
            Stmt::Import(ast::StmtImport { names, .. })
            | Stmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                let bound = names.iter().map(|alias| {
                    let own = alias.asname.as_ref().unwrap_or(&alias.name);
                    let (start, length) = (span(own).start, own.find('.').unwrap_or(own.len()));
                    Node::leaf(
                        Form::Name(Access::Write),
                        Span::new(start, start + length as u32),
                    )
                });
                Node::plain(at, std::iter::once(acts(at)).chain(bound).collect())
                    .tagged(Tags::IMPORT)
            }
            Stmt::Global(it) => Node::plain(
                at,
                it.names
                    .iter()
                    .map(|it| Node::plain(span(it), Vec::new()))
                    .collect(),
            )
            .tagged(Tags::SHARING),
            Stmt::Nonlocal(it) => {
                let mut parts = vec![Node::leaf(Form::Tied(Tie::Other("`nonlocal`")), at)];
                parts.extend(it.names.iter().map(|one| name(Access::Read, one)));
                Node::plain(at, parts).tagged(Tags::SHARING)
            }
            Stmt::Expr(it) => node(Form::Discard, vec![self.value(&it.value, TUPLE)])
                .tagged_if(it.value.is_string_literal_expr(), Tags::PROLOGUE),
            Stmt::Pass(_) => Node::plain(at, Vec::new()),
            Stmt::Break(_) => Node::leaf(Form::Break(self.break_label.clone()), at),
            Stmt::Continue(_) => Node::leaf(Form::Continue(None), at),
            Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => {
                Node::leaf(Form::Tied(Tie::Other("a `type` statement")), at)
            }
        }
    }

    fn update(&mut self, update: &ast::StmtAugAssign) -> Node {
        let (at, target) = (span(update), &*update.target);
        let mut old = self.value(target, TUPLE).tagged(Tags::UPDATED);
        old.form = if target.is_name_expr() {
            Form::Name(Access::Read)
        } else {
            Form::Load
        };
        let mut parts = vec![old, self.value(&update.value, TUPLE), acts(at)];
        parts.extend(target.is_name_expr().then(|| name(Access::Update, target)));
        Node::plain(at, parts)
    }

    fn annotated(&mut self, it: &ast::StmtAnnAssign) -> Node {
        let (at, names) = (span(it), annotations([&*it.annotation]));
        let annotation = Some(span(&*it.annotation));
        let (form, mut parts) = match &it.value {
            Some(value) => (
                Form::Assign,
                vec![
                    self.value(value, TUPLE),
                    Node {
                        annotation,
                        ..self.value(&it.target, TUPLE)
                    },
                ],
            ),
            // A bare annotation leaves any value in place.
            None if it.target.is_name_expr() => (
                Form::And,
                vec![
                    Node::empty(at.start),
                    Node {
                        annotation,
                        ..name(Access::Declare, &*it.target)
                    },
                ],
            ),
            None => (Form::Plain, self.values([&*it.target])),
        };
        parts.extend(names);
        Node::new(form, at, parts)
    }

    pub(super) fn next_item(&self, at: Span, is_async: bool) -> Node {
        Node::leaf(
            if is_async { Form::Await } else { Form::Store },
            Span::at(at.start),
        )
    }

    fn repeat(
        &mut self,
        at: Span,
        [before, test]: [Node; 2],
        target: Option<Node>,
        body: &[Stmt],
        orelse: &[Stmt],
    ) -> Node {
        let label = (!orelse.is_empty()).then(|| Name::from(at.start.to_string()));
        let outer = std::mem::replace(&mut self.break_label, label.clone());
        let block = self.block(body, at.end);
        self.break_label = outer;
        let own = Span::new(at.start, block.span.end);
        let turn = Node::plain(block.span, target.into_iter().chain([block]).collect());
        let endless = orelse.is_empty() && matches!(test.span.of(self.text), "True" | "1");
        let node = Node::new(
            Form::Loop {
                label: None,
                endless,
            },
            own,
            vec![before, test, turn, Node::empty(at.start)],
        );
        if orelse.is_empty() {
            return Node { span: at, ..node };
        }
        let form = Form::Breakable {
            label,
            takes_plain_break: false,
        };
        Node::new(form, at, vec![node, self.block(orelse, at.end)])
    }

    fn branches(&mut self, it: &ast::StmtIf) -> Node {
        let at = span(it);
        let clauses = it.elif_else_clauses.iter();
        let clauses =
            clauses.map(|clause| (span(clause).start, clause.test.as_ref(), &clause.body[..]));
        let all = std::iter::once((at.start, Some(&*it.test), &it.body[..])).chain(clauses);
        let chain = all
            .rev()
            .fold(None, |rest: Option<Node>, (start, test, body)| {
                let block = self.block(body, at.end);
                let Some(test) = test else {
                    return Some(block);
                };
                let mut test = self.value(test, LAMBDA);
                if rest
                    .iter()
                    .chain([&block])
                    .flat_map(Node::own)
                    .any(|node| node.is(Tags::SHARING))
                {
                    test.pinned = Some("a `global` or `nonlocal` in it holds for the whole function, even where it never runs");
                }
                let parts = [test, block].into_iter().chain(rest).collect();
                Some(Node::new(Form::If, Span::new(start, at.end), parts).tagged_if(start > at.start, Tags::CHAINED))
            });
        chain.unwrap_or_else(|| Node::empty(at.start))
    }

    /// A context manager is a `finally`, and unless it is known not to be, a handler.
    fn with(&mut self, with: &ast::StmtWith) -> Node {
        let (at, mut parts) = (span(with), Vec::new());
        for item in &with.items {
            parts.extend([
                self.value(&item.context_expr, LAMBDA),
                self.next_item(at, with.is_async),
            ]);
            parts.extend(self.values(item.optional_vars.as_deref()));
        }
        let may_swallow = with
            .items
            .iter()
            .map(|item| last_name(&item.context_expr))
            .any(|manager| {
                !is_among(TRANSPARENT, manager)
                    && !manager.trim_start_matches('_').eq_ignore_ascii_case("lock")
            });
        let block = self.block(&with.body, at.end);
        let (inside, handler) = (block.span, may_swallow.then(|| Node::empty(at.start)));
        let guarded = [block]
            .into_iter()
            .chain(handler)
            .chain([acts(at)])
            .collect();
        let suppresses_more = |call: &ast::ExprCall| {
            last_name(&call.func) == "suppress" && !call.arguments.args.iter().all(is_only_errors)
        };
        let catches_all = with
            .items
            .iter()
            .filter_map(|it| it.context_expr.as_call_expr())
            .any(suppresses_more);
        parts.push(
            Node::new(Form::Try { has_finally: true }, inside, guarded)
                .tagged_if(catches_all, Tags::CATCHES_ALL),
        );
        Node::plain(at, parts)
    }

    fn cases(&mut self, it: &ast::StmtMatch) -> Node {
        let mut parts = vec![self.value(&it.subject, LAMBDA)];
        for case in &it.cases {
            let mut names = Names::default();
            names.visit_pattern(&case.pattern);
            names.0.extend(self.values(case.guard.as_deref()));
            names.0.push(self.block(&case.body, span(case).end));
            parts.push(Node::plain(span(case), names.0));
        }
        let exhaustive = it
            .cases
            .iter()
            .any(|case| case.guard.is_none() && case.pattern.is_irrefutable());
        Node::new(Form::Choice { exhaustive }, span(it), parts)
    }

    fn attempt(&mut self, it: &ast::StmtTry) -> Node {
        let at = span(it);
        let body = vec![
            self.block(&it.body, at.start),
            self.block(&it.orelse, at.start),
        ];
        let mut parts = vec![Node::plain(at, body)];
        for ast::ExceptHandler::ExceptHandler(handler) in &it.handlers {
            let mut steps = self.values(handler.type_.as_deref());
            steps.extend(handler.name.iter().map(|error| name(Access::Write, error)));
            steps.push(self.block(&handler.body, at.end));
            steps.extend(
                handler
                    .name
                    .iter()
                    .map(|error| name(Access::Declare, error)),
            );
            parts.push(Node::plain(span(handler), steps));
        }
        let has_finally = !it.finalbody.is_empty();
        parts.extend(has_finally.then(|| self.block(&it.finalbody, at.end)));
        let catches_more = |ast::ExceptHandler::ExceptHandler(it): &_| {
            !it.type_.as_deref().is_some_and(is_only_errors)
        };
        Node::new(Form::Try { has_finally }, at, parts)
            .tagged_if(it.handlers.iter().any(catches_more), Tags::CATCHES_ALL)
    }
}

/// Whether a handler for these classes lets `StopIteration` through.
fn is_only_errors(classes: &Expr) -> bool {
    match classes {
        Expr::Tuple(all) => all.elts.iter().all(is_only_errors),
        one => ["Error", "Exit", "Interrupt"]
            .iter()
            .any(|end| last_name(one).ends_with(end)),
    }
}
