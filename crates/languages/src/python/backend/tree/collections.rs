//! The syntax tree of displays, generators and comprehensions.

use recut_index::syntax::{ATOM, Form, Node};
use recut_model::Span;
use ruff_python_ast::{self as ast, Expr};

use super::expressions::{BIT_OR, CHOICE, LAMBDA, LOOSE, OR, TUPLE, inspects};
use super::{Builder, span};

impl Builder<'_> {
    pub(super) fn collection(&mut self, expr: &Expr, at: Span) -> Node {
        match expr {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Set(ast::ExprSet { elts, .. }) => {
                Node::plain(at, self.values(elts))
            }
            Expr::Tuple(it) => Node::plain(at, self.values(&it.elts))
                .binding(if it.parenthesized { ATOM } else { TUPLE }),
            Expr::Dict(it) => {
                let mut parts = Vec::new();
                for item in &it.items {
                    parts.extend(item.key.as_ref().map(|key| self.value(key, CHOICE)));
                    parts.push(self.value(
                        &item.value,
                        if item.key.is_some() { LAMBDA } else { BIT_OR },
                    ));
                    parts.extend(item.key.is_none().then(|| inspects(at)));
                }
                Node::plain(at, parts)
            }
            Expr::ListComp(it) => self.comprehension(at, &it.generators, &[&it.elt]),
            Expr::SetComp(it) => self.comprehension(at, &it.generators, &[&it.elt]),
            Expr::DictComp(it) => {
                let results: Vec<_> = it.key.as_deref().into_iter().chain([&*it.value]).collect();
                self.comprehension(at, &it.generators, &results)
            }
            Expr::Generator(it) => self.generator(it, false),
            Expr::FString(it) => {
                let parts = it
                    .value
                    .f_strings()
                    .map(|part| self.formatted(span(part), &part.elements));
                Node::plain(at, parts.collect())
            }
            Expr::TString(_) => Node::leaf(Form::Unmodelled("a template string"), at),
            Expr::EllipsisLiteral(_) | Expr::NumberLiteral(_) => Node::plain(at, Vec::new()),
            _ => Node::leaf(Form::Unmodelled("this kind of expression"), at),
        }
    }

    /// Only a generator's first iterable is evaluated at once.
    pub(super) fn generator(&mut self, generator: &ast::ExprGenerator, is_used_up: bool) -> Node {
        let at = span(generator);
        let mut node = self.comprehension(at, &generator.generators, &[&generator.elt]);
        if !is_used_up {
            let first = std::mem::replace(&mut node.children[0], Node::empty(at.start));
            let list = Node::leaf(Form::Parameters, Span::at(at.start));
            node = Node::plain(
                at,
                vec![Node::new(Form::Function, at, vec![list, node]), first],
            );
        }
        node.binding(if generator.parenthesized { ATOM } else { LOOSE })
    }

    /// `[first iterable, targets…, clauses, results]`. The last two are loops of their own, as the
    /// first iterable stands between them in the text.
    fn comprehension(
        &mut self,
        at: Span,
        clauses: &[ast::Comprehension],
        results: &[&Expr],
    ) -> Node {
        let mut steps = Vec::new();
        for clause in clauses {
            steps.push(self.value(&clause.iter, OR));
            steps.extend(clause.ifs.iter().map(|test| self.value(test, OR)));
        }
        let mut parts = vec![steps.remove(0)];
        let between = parts[0].span;
        parts.push(self.next_item(at, clauses.iter().any(|clause| clause.is_async)));
        parts.extend(
            clauses
                .iter()
                .map(|clause| self.value(&clause.target, LOOSE)),
        );
        let repeated = |at: Span, steps| {
            let form = Form::Loop {
                label: None,
                endless: false,
            };
            Node::new(
                form,
                at,
                vec![
                    Node::empty(at.start),
                    Node::empty(at.start),
                    Node::plain(at, steps),
                    Node::empty(at.start),
                ],
            )
        };
        let results_end = clauses
            .first()
            .map_or(at.start, |clause| span(clause).start);
        parts.push(repeated(Span::new(between.end, at.end), steps));
        parts.push(repeated(
            Span::new(at.start, results_end),
            self.values(results.iter().copied()),
        ));
        Node::plain(at, parts)
    }
}
