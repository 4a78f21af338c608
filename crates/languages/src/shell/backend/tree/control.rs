//! The syntax tree of tests, branches and loops.

use recut_index::syntax::{Constant, Form, Node, Tags};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::{Builder, code, is_literal, reads_status};
use crate::shell::is_among;
use crate::syntax::{field_children, span};

impl Builder<'_> {
    /// `[ 1 -eq 0 ]` is a comparison, and any other test is text.
    pub(super) fn test(&mut self, node: Syntax) -> Node {
        let (at, words): (_, Vec<_>) = (span(node), self.source(node).split_whitespace().collect());
        // A leading zero is octal to `[[`.
        let number = |word: &str| {
            let value = word
                .parse::<i32>()
                .ok()
                .filter(|value| value.to_string() == word)?;
            Some(Node::leaf(
                Form::Literal(Constant::Number(value.into())),
                Span::at(at.start),
            ))
        };
        if let [
            "[" | "[[",
            left,
            operator @ ("-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"),
            right,
            _,
        ] = words[..]
            && let Some((left, right)) = number(left).zip(number(right))
        {
            let form = Form::Compare {
                less: is_among("-ne -lt -le", operator),
                equal: is_among("-eq -le -ge", operator),
                greater: is_among("-ne -gt -ge", operator),
            };
            return Node::new(form, at, vec![left, right]);
        }
        let mut test = self.word(node, false);
        let (mut pending, mut literals) = (vec![node], Vec::new());
        while let Some(next) = pending.pop() {
            match next.kind() {
                "test_command" | "binary_expression" | "unary_expression"
                    if !self.source(node).starts_with("((") =>
                {
                    pending.extend(code(next).into_iter().rev())
                }
                "number" | "string" | "raw_string" if is_literal(self.source(next)) => {
                    literals.push(self.word(next, true))
                }
                _ => {}
            }
        }
        test.children
            .extend(literals.into_iter().filter(|it| it.is_literal()));
        test
    }

    /// Commands whose status is tested. They aren't a `Block`, as `set -e` doesn't hold in them.
    fn condition(&mut self, commands: &[Syntax], or_at: u32) -> Node {
        let mut block = self.block(commands, or_at);
        match block.children.len() {
            1 => block.children.remove(0),
            _ => Node {
                form: Form::Plain,
                ..block
            },
        }
    }

    pub(super) fn branches(&mut self, node: Syntax, end: u32) -> Node {
        let is_clause = |it: &Syntax| matches!(it.kind(), "elif_clause" | "else_clause");
        let clauses: Vec<_> = std::iter::once(node)
            .chain(code(node).into_iter().filter(is_clause))
            .collect();
        let chain = clauses
            .into_iter()
            .rev()
            .fold(None, |rest: Option<Node>, clause| {
                let (start, mut own) = (span(clause).start, code(clause));
                own.retain(|it| !is_clause(it));
                let Some(then) = clause
                    .children(&mut clause.walk())
                    .find(|it| it.kind() == "then")
                else {
                    return Some(self.block(&own, start));
                };
                let (test, body) =
                    own.split_at(own.partition_point(|it| it.start_byte() < then.start_byte()));
                let mut parts = vec![
                    self.condition(test, start),
                    self.block(body, span(then).end),
                ];
                parts.extend(rest);
                self.fold_constants(&mut parts[0]);
                let mut firsts = parts[1..].iter().filter_map(|it| it.children.first());
                if firsts.any(|it| reads_status(it.span.of(self.text))) {
                    parts[0].pinned = Some("a branch starts by reading the test's status");
                }
                Some(
                    Node::new(Form::If, Span::new(start, end), parts)
                        .tagged_if(clause != node, Tags::CHAINED),
                )
            });
        chain.unwrap_or_else(|| Node::empty(end))
    }

    fn fold_constants(&self, test: &mut Node) {
        // `true` is a command, and a function takes the place of one.
        let namesakes = |word| self.program.declarations_of(&crate::shell::Shell, word);
        let is_redefined = |word| {
            namesakes(word)
                .iter()
                .any(|&it| self.program.decl(it).kind.is_function())
        };
        match (&test.form, test.span.of(self.text)) {
            (Form::And | Form::Or | Form::Not, _) => test
                .children
                .iter_mut()
                .for_each(|part| self.fold_constants(part)),
            (Form::Call, word @ ("true" | ":" | "false")) if !is_redefined(word) => {
                *test = Node::leaf(Form::Literal(Constant::Boolean(word != "false")), test.span)
            }
            _ => {}
        }
    }

    pub(super) fn repeat(&mut self, node: Syntax) -> Node {
        let at = span(node);
        let Some(body) = node.child_by_field_name("body") else {
            return self.word(node, false);
        };
        let mut head = code(node);
        head.retain(|&it| it != body);
        let test = match node.kind() {
            "while_statement" => self.condition(&head, at.start),
            _ => {
                let values = field_children(node, "value");
                let mut parts: Vec<_> = values.into_iter().map(|it| self.word(it, true)).collect();
                let own = Span::new(at.start, span(body).start);
                parts.extend(self.names_in(own, &parts));
                Node::plain(own, parts)
            }
        };
        let parts = vec![
            Node::empty(at.start),
            test,
            self.block(&code(body), at.end),
            Node::empty(at.start),
        ];
        Node::new(
            Form::Loop {
                label: None,
                endless: false,
            },
            at,
            parts,
        )
    }
}
