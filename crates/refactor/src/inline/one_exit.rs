//! Writes a body that returns early as statements with one way out.
//!
//! ```text
//! if rows == nil {                if rows == nil {
//!     return 0                        size = 0
//! }                       =>      } else {
//! return rows.Len()                   size = rows.Len()
//!                                 }
//! ```
//!
//! What follows a statement that may return, the *rest*, moves to the end of each way through that
//! statement which doesn't. Where there are several, a rest that only assigns constants goes first
//! instead, since a `return` overwrites it, and a rest of one line is repeated. A `return` in a loop
//! becomes a `break`.

use recut_index::syntax::{ExitKind, Form, Node, Printer, Tags, Tree};
use recut_index::{Code, code};
use recut_model::Span;

use crate::rewrites::Rewrites;

/// Guards that would push what follows them deeper than this read better as they are.
const MAX_NESTING: usize = 3;

pub struct OneExit<'a> {
    pub tree: &'a Tree<'a>,
    pub print: Printer<'a>,
    pub text: &'a Rewrites<'a>,
    /// The variables that take the results. With none, the result is dropped.
    pub targets: &'a [String],
}

#[derive(Clone, Default)]
struct Rest {
    code: Code,
    can_go_first: bool,
    /// It is one `if`, which can follow an `else` at once.
    is_if: bool,
    nesting: usize,
}

impl From<Code> for Rest {
    fn from(code: Code) -> Self {
        Self {
            can_go_first: code.is_empty(),
            code,
            ..Self::default()
        }
    }
}

impl OneExit<'_> {
    /// `None` if a `return` is somewhere that this can't reach.
    pub fn body(&self, body: &Node) -> Option<Code> {
        // Elsewhere a variable is declared with its absent value.
        let last = self
            .tree
            .semantics
            .declares_by_assignment
            .then(|| self.result(None));
        let whole = self.block(body, &last.unwrap_or_default().into())?;
        (whole.nesting <= MAX_NESTING).then(|| self.print.filled(whole.code))
    }

    /// What stands for a `return` of `value`, which may be nothing.
    fn result(&self, value: Option<&Node>) -> Code {
        let (tree, print) = (self.tree, &self.print);
        let is_idle = |it: &Node| {
            self.text.operand(it).tags.contains(Tags::LITERAL)
                || (it.is_name() && !tree.semantics.rejects_unused_variables)
        };
        match (self.targets, value) {
            ([], Some(value)) if !is_idle(value) => {
                tree.backend.discard(tree, self.text.operand(value))
            }
            ([], _) => Code::default(),
            ([only], None) => print
                .notation
                .absent
                .map(|it| print.statement(code![only, " = ", it]))
                .unwrap_or_default(),
            (all, Some(list)) => {
                // A constant such as `nil` has no type for a blank to take.
                let is_list = all.len() > 1 && list.form == Form::Plain;
                let values = if is_list {
                    &list.children[..]
                } else {
                    std::slice::from_ref(list)
                };
                if values.len() < all.len() {
                    return print.assign(&all.join(", "), self.text.operand(list));
                }
                let pairs = all
                    .iter()
                    .zip(values)
                    .filter(|(name, value)| *name != "_" || !is_idle(value));
                match pairs
                    .map(|(name, value)| (name.as_str(), value))
                    .unzip::<_, _, Vec<_>, Vec<_>>()
                {
                    (names, _) if names.is_empty() => Code::default(),
                    (names, values) if names == ["_"] => {
                        tree.backend.discard(tree, self.text.operand(values[0]))
                    }
                    (names, values) if !is_list => {
                        print.assign(names[0], self.text.operand(values[0]))
                    }
                    (names, values) => code![
                        names.join(", "),
                        " = ",
                        Code::join(values.iter().map(|it| self.text.code(it.span)), ", ")
                    ],
                }
            }
            (_, None) => Code::default(),
        }
    }

    /// The blocks of an `if` chain or a `try`, one of which ends it, and whether it can pass them all by.
    fn branches<'n>(&self, node: &'n Node) -> Option<(Vec<&'n Node>, bool)> {
        match (&node.form, &node.children[..]) {
            (Form::If, [_, then, other]) if other.form == Form::If => {
                let (rest, is_open) = self.branches(other)?;
                Some(([then].into_iter().chain(rest).collect(), is_open))
            }
            (Form::If, [_, blocks @ ..]) => Some((blocks.iter().collect(), blocks.len() < 2)),
            (Form::Try { has_finally: false }, [first, handlers @ ..])
                if self.tree.semantics.has_else_clauses =>
            {
                let [body, otherwise] = &first.children[..] else {
                    return None;
                };
                let blocks = handlers
                    .iter()
                    .map(|it| it.children.iter().find(|it| it.form == Form::Block));
                let mut all = blocks.collect::<Option<Vec<_>>>()?;
                // What follows a body that runs to its end must stay out of the handlers' reach.
                match (otherwise.span.is_empty(), body.has(&Form::Return)) {
                    (true, true) if !self.runs_on(body) => all.insert(0, body),
                    (true, false) => return Some((all, true)),
                    (false, false) => all.push(otherwise),
                    _ => return None,
                }
                Some((all, false))
            }
            _ => None,
        }
    }

    /// Whether control may reach the end of a statement or a block.
    fn runs_on(&self, node: &Node) -> bool {
        match node.form {
            Form::Return | Form::Throw => false,
            Form::Block | Form::Discard => node.children.iter().all(|it| self.runs_on(it)),
            _ => self.branches(node).is_none_or(|(blocks, is_open)| {
                is_open || blocks.iter().any(|it| self.runs_on(it))
            }),
        }
    }

    fn copy(&self, span: Span, mut more: Vec<(Span, Code)>) -> Code {
        // Of two replacements with one span the first is made, so the structural ones lead.
        more.extend_from_slice(self.text.all());
        self.tree.copy(span, &more)
    }

    /// A block with its comments, which lie outside the span of one that has no braces.
    fn extent(&self, block: &Node) -> Span {
        match block.is(Tags::BRACED) {
            true => block.span,
            false => self.tree.commented(block.span),
        }
    }

    fn block(&self, block: &Node, rest: &Rest) -> Option<Rest> {
        let first = block
            .statements()
            .first()
            .map_or(block.span.end, |it| self.tree.commented(it.span).start);
        self.sequence(
            block.statements(),
            first.max(self.extent(block).start),
            rest,
        )
    }

    /// The statements from the offset `start`, then `rest` wherever they run to their end.
    fn sequence(&self, statements: &[Node], start: u32, rest: &Rest) -> Option<Rest> {
        let (tree, Some(last)) = (self.tree, statements.last()) else {
            return Some(rest.clone());
        };
        let Some(position) = statements.iter().position(|it| it.has(&Form::Return)) else {
            let all = self
                .text
                .code(Span::new(start, tree.commented(last.span).end));
            let rest = statements.iter().all(|it| self.runs_on(it)).then_some(rest);
            let code = Code::lines([all].into_iter().chain(rest.map(|it| it.code.clone())));
            return Some(Rest {
                nesting: rest.map_or(0, |it| it.nesting),
                ..code.into()
            });
        };
        let (statement, whole) = (
            &statements[position],
            tree.commented(statements[position].span),
        );
        let rest = self.sequence(
            &statements[position + 1..],
            tree.next_start(whole.end),
            rest,
        )?;
        let mut own = self.statement(statement, &rest)?;
        let before = tree.trimmed(Span::new(start, statement.span.start));
        if !before.is_empty() {
            let has_gap = tree.follows_blank_line(statement.span.start) && !own.code.is_empty();
            let before = self.text.code(before).then(if has_gap { "\n" } else { "" });
            own = Rest {
                nesting: own.nesting,
                ..Code::lines([before, own.code]).into()
            };
        }
        Some(own)
    }

    /// A statement that returns, with `rest` after it.
    fn statement(&self, statement: &Node, rest: &Rest) -> Option<Rest> {
        let semantics = self.tree.semantics;
        let is_constant =
            |it: &Node| it.is_literal() || (it.form == Form::Plain && !it.is(Tags::ALLOCATES));
        let is_left = || statement.own().any(|it| matches!(it.form, Form::Break(_)));
        Some(match statement.form {
            Form::Return => {
                let comment =
                    Span::new(statement.span.end, self.tree.commented(statement.span).end);
                let result = Some(self.result(statement.value())).filter(|it| !it.is_empty());
                let code = result
                    .map(|it| it.then(self.text.code(comment)))
                    .unwrap_or_default();
                // Where there are no declarations, the target may be a variable that the body reads.
                let is_fixed = !semantics.declares_by_assignment
                    && statement
                        .children
                        .iter()
                        .flat_map(Node::all)
                        .all(is_constant);
                Rest {
                    can_go_first: is_fixed || code.is_empty(),
                    ..code.into()
                }
            }
            Form::If | Form::Try { .. } => self.condition(statement, rest)?,
            Form::Loop { endless: true, .. } if !is_left() => self.with_breaks(statement)?.into(),
            Form::Loop { .. }
            | Form::Breakable {
                takes_plain_break: true,
                ..
            } if rest.can_go_first => {
                Code::lines([rest.code.clone(), self.with_breaks(statement)?]).into()
            }
            Form::Loop { .. } if semantics.has_else_clauses && !is_left() => self
                .with_breaks(statement)?
                .then(self.print.otherwise(rest.code.clone(), false))
                .into(),
            _ => return None,
        })
    }

    fn condition(&self, statement: &Node, rest: &Rest) -> Option<Rest> {
        let (tree, print, (blocks, is_open)) = (self.tree, &self.print, self.branches(statement)?);
        let ways = blocks.iter().filter(|it| self.runs_on(it)).count() + usize::from(is_open);
        if ways > 1 && rest.can_go_first && !rest.code.is_empty() {
            let own = self.condition(statement, &Code::default().into())?;
            return Some(Rest {
                nesting: own.nesting,
                ..Code::lines([rest.code.clone(), own.code]).into()
            });
        }
        // `rest` comes to stand where the statement's own variables are seen.
        let is_seen = |at: Span| {
            statement.span.covers(at)
                && blocks
                    .iter()
                    .all(|it| self.runs_on(it) || !it.span.covers(at))
        };
        let is_read = |name| {
            tree.mentions(name)
                .any(|at| rest.code.copies(tree.file, at))
        };
        let mut own = tree.facts().decls.iter().filter(|it| is_seen(it.span));
        let would_hide = !tree.semantics.declares_by_assignment && own.any(|it| is_read(&it.name));
        (!would_hide && (ways <= 1 || rest.code.is_one_line())).then_some(())?;
        let written: Vec<_> = blocks
            .iter()
            .map(|it| self.block(it, rest))
            .collect::<Option<_>>()?;
        let (has_else, is_if) = (is_open && !rest.code.is_empty(), statement.form == Form::If);
        let nesting = rest.nesting + usize::from(has_else && !rest.is_if);
        let nesting = written
            .iter()
            .fold(nesting, |most, it| most.max(it.nesting));
        let code = match (&written[..], statement.condition()) {
            ([only], Some(test)) if only.code.is_empty() && has_else && test.pinned.is_none() => {
                print
                    .test(print.opposite(test, self.text.all()))
                    .then(print.block(rest.code.clone()))
            }
            _ => {
                // Joined by hand, as a brace may end a line that continues a long test.
                let (mut code, mut done) = (Code::default(), statement.span.start);
                for (block, own) in blocks.iter().zip(written) {
                    let head =
                        tree.uncommented(tree.trimmed(Span::new(done, self.extent(block).start)));
                    let gap = match done == head.start {
                        true => "",
                        false if tree.starts_line(head.start) => "\n",
                        false => " ",
                    };
                    code = code![code, gap, self.text.code(head), print.suite(own.code)];
                    done = self.extent(block).end;
                }
                code.then(if has_else {
                    print.otherwise(rest.code.clone(), is_if && rest.is_if)
                } else {
                    Default::default()
                })
            }
        };
        Some(Rest {
            code,
            can_go_first: false,
            is_if,
            nesting,
        })
    }

    /// A loop or a `switch` with a `break` for each `return`, if nothing else would take it.
    fn with_breaks(&self, statement: &Node) -> Option<Code> {
        let (print, semantics) = (&self.print, self.tree.semantics);
        let inside = || statement.children.iter().flat_map(Node::own);
        let is_in_the_way = |it: &Node| {
            matches!(
                it.form,
                Form::Loop { .. } | Form::Breakable { .. } | Form::Try { has_finally: true }
            )
        };
        (!inside().any(|it| is_in_the_way(it) && it.has(&Form::Return))).then_some(())?;
        let ends_case = |node: &Node| {
            let cases = statement
                .children
                .iter()
                .flat_map(|choice| &choice.children);
            let mut lasts = cases.filter_map(|case| case.children.last()?.children.last());
            !semantics.falls_through && !statement.is_loop() && lasts.any(|last| last.same(node))
        };
        let leave = |node: &Node| {
            let result = self.result(node.value());
            let jump = print.statement(print.jump(&ExitKind::Break(None), Code::default()));
            let jump = (result.is_empty() || !ends_case(node)).then_some(jump);
            let code = Code::lines([result].into_iter().chain(jump));
            let is_in_block =
                inside().any(|it| it.form == Form::Block && it.position_of(node).is_some());
            match is_in_block || code.is_one_line() {
                true => Some((node.span, code)),
                false => (!semantics.has_else_clauses).then(|| (node.span, print.braced(code))),
            }
        };
        let returns = inside().filter(|it| it.form == Form::Return);
        Some(self.copy(
            Span::new(
                statement.span.start,
                self.tree.commented(statement.span).end,
            ),
            returns.map(leave).collect::<Option<_>>()?,
        ))
    }
}
