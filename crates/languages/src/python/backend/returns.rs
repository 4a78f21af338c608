//! Writes a body that returns early as statements with one way out.
//!
//! ```text
//! if not rows:                    if not rows:
//!     return 0            =>          size = 0
//! return len(rows)                else:
//!                                     size = len(rows)
//! ```

use recut_index::syntax::{Form, Node};
use recut_index::{Code, FileId, Program, code};
use recut_model::Span;

use super::{indent_unit, text};

pub struct OneExit<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub replacements: &'a [(Span, Code)],
    /// The variable that takes the result, unless it is dropped.
    pub target: Option<&'a str>,
}

fn has_return(node: &Node) -> bool {
    node.own().any(|inner| inner.form == Form::Return)
}

/// The blocks of an `if` chain or a `try`, one of which ends it, and whether it can pass them all by.
fn branches(node: &Node) -> Option<(Vec<&Node>, bool)> {
    match (&node.form, &node.children[..]) {
        (Form::If, [_, then]) => Some((vec![then], true)),
        (Form::If, [_, then, other]) if other.form == Form::If => {
            let (rest, is_open) = branches(other)?;
            Some(([then].into_iter().chain(rest).collect(), is_open))
        }
        (Form::If, [_, then, other]) => Some((vec![then, other], false)),
        (Form::Try { has_finally: false }, [first, handlers @ ..]) => {
            let [body, orelse] = &first.children[..] else {
                return None;
            };
            let blocks = handlers
                .iter()
                .map(|handler| handler.children.iter().find(|it| it.form == Form::Block));
            let mut all = blocks.collect::<Option<Vec<_>>>()?;
            // What follows a body that runs to its end must stay out of the handlers' reach.
            match (orelse.span.is_empty(), has_return(body)) {
                (true, true) if !runs_on(body) => all.insert(0, body),
                (true, false) => return Some((all, true)),
                (false, false) => all.push(orelse),
                _ => return None,
            }
            Some((all, false))
        }
        _ => None,
    }
}

/// Whether control may reach the end of a statement or a block.
fn runs_on(node: &Node) -> bool {
    match node.form {
        Form::Return | Form::Throw => false,
        Form::Block => node.children.iter().all(runs_on),
        _ => branches(node)
            .is_none_or(|(blocks, is_open)| is_open || blocks.into_iter().any(runs_on)),
    }
}

fn lines(parts: impl IntoIterator<Item = Code>) -> Code {
    Code::join(parts.into_iter().filter(|part| !part.is_empty()), "\n")
}

impl OneExit<'_> {
    /// `None` if a `return` is somewhere that this can't reach.
    pub fn body(&self, body: &Node) -> Option<Code> {
        let end = self
            .target
            .map(|target| code![target, " = None"])
            .unwrap_or_default();
        Some(self.or_pass(self.block(body, &end)?))
    }

    fn copy(&self, span: Span, more: Vec<(Span, Code)>) -> Code {
        // Of two replacements with one span the first is made, so the structural ones lead.
        let all: Vec<_> = more
            .into_iter()
            .chain(self.replacements.iter().cloned())
            .collect();
        Code::copied(self.program, self.file, span, &all)
    }

    fn commented(&self, span: Span) -> Span {
        self.program.file(self.file).with_comments(span)
    }

    fn or_pass(&self, code: Code) -> Code {
        let is_comment = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        match code.text().lines().all(is_comment) {
            true => lines([code, "pass".into()]),
            false => code,
        }
    }

    fn block(&self, block: &Node, rest: &Code) -> Option<Code> {
        self.sequence(block.statements(), self.commented(block.span).start, rest)
    }

    /// The statements from the offset `start`, then `rest` wherever they run to their end.
    fn sequence(&self, statements: &[Node], start: u32, rest: &Code) -> Option<Code> {
        let Some(last) = statements.last() else {
            return Some(rest.clone());
        };
        let Some(position) = statements.iter().position(has_return) else {
            let all = self.copy(Span::new(start, self.commented(last.span).end), Vec::new());
            return Some(if statements.iter().all(runs_on) {
                lines([all, rest.clone()])
            } else {
                all
            });
        };
        let (statement, whole) = (
            &statements[position],
            self.commented(statements[position].span),
        );
        let after = &self.program.file(self.file).text[whole.end as usize..];
        let next = whole.end + (after.len() - after.trim_start().len()) as u32;
        (!after.trim_start().starts_with(';')).then_some(())?;
        let rest = self.sequence(&statements[position + 1..], next, rest)?;
        let (inner, otherwise) = self.statement(statement, &rest)?;
        let own = self.copy(Span::new(start, whole.end), inner);
        Some(match otherwise && !rest.is_empty() {
            true => code![
                own,
                "\nelse:",
                rest.nested(indent_unit(self.program, self.file))
            ],
            false => own,
        })
    }

    /// The replacements within a statement that returns, and whether `rest` is to be its `else`.
    fn statement(&self, statement: &Node, rest: &Code) -> Option<(Vec<(Span, Code)>, bool)> {
        match statement.form {
            Form::Return => return Some((vec![(statement.span, self.result(statement))], false)),
            Form::Loop { endless, .. } => return Some((self.breaks(statement)?, !endless)),
            _ => {}
        }
        let (blocks, is_open) = branches(statement)?;
        let ways = blocks.iter().filter(|block| runs_on(block)).count() + usize::from(is_open);
        (ways <= 1 || rest.is_one_line()).then_some(())?;
        let rewrite = |block: &Node| {
            let code = self.or_pass(self.block(block, rest)?);
            (block.form == Form::Block || code.is_one_line())
                .then(|| (self.commented(block.span), code))
        };
        Some((
            blocks.into_iter().map(rewrite).collect::<Option<_>>()?,
            is_open,
        ))
    }

    /// Each `return` of a loop as a `break`, where nothing else leaves it or lies between.
    fn breaks(&self, repeat: &Node) -> Option<Vec<(Span, Code)>> {
        let inside = || repeat.children.iter().flat_map(Node::own);
        let is_in_the_way = |node: &Node| match node.form {
            Form::Break(_) => true,
            Form::Loop { .. } | Form::Try { has_finally: true } => has_return(node),
            _ => node.form != Form::Block && node.children.iter().any(|it| it.form == Form::Return),
        };
        (!inside().any(is_in_the_way)).then_some(())?;
        let returns = inside().filter(|node| node.form == Form::Return);
        let leave = |node: &Node| {
            lines([
                Some(self.result(node))
                    .filter(|it| it.text() != "pass")
                    .unwrap_or_default(),
                "break".into(),
            ])
        };
        Some(returns.map(|node| (node.span, leave(node))).collect())
    }

    fn result(&self, statement: &Node) -> Code {
        let written = text(self.program, self.file, statement.span)["return".len()..].trim_start();
        let value = self.copy(
            Span::new(
                statement.span.end - written.len() as u32,
                statement.span.end,
            ),
            Vec::new(),
        );
        let is_idle = statement
            .children
            .iter()
            .all(|it| matches!(it.form, Form::Literal(_) | Form::Name(_)));
        match self.target {
            Some(target) if value.is_empty() => code![target, " = None"],
            Some(target) => code![target, " = ", value],
            None if is_idle => "pass".into(),
            None => value,
        }
    }
}
