//! Writes a body that returns early as statements with one way out, in a language with braces.
//!
//! ```text
//! if rows == nil {                if rows == nil {
//!     return 0                        size = 0
//! }                       =>      } else {
//! return rows.Len()                   size = rows.Len()
//!                                 }
//! ```
//!
//! No statement is written twice. Where several ways lead to a last `return` of constants, that
//! assignment goes first instead, and a `return` in a loop becomes a `break`.

use recut_index::syntax::{ATOM, Form, Node, Operand};
use recut_index::{Code, FileId, Program, code};
use recut_model::Span;

use crate::parsed::has_word;

/// Guards that would push what follows them deeper than this read better as they are.
const MAX_NESTING: usize = 3;

pub struct OneExit<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub replacements: &'a [(Span, Code)],
    /// What stands for a `return`, which may be nothing.
    pub result: &'a dyn Fn(&Node) -> Code,
    /// `;`, or nothing.
    pub end: &'a str,
    /// A `switch` goes on from one case into the next.
    pub falls_through: bool,
}

/// What runs after some statements.
#[derive(Clone, Default)]
struct Rest {
    code: Code,
    /// It does no more than assign constants, so it can as well run first.
    can_go_first: bool,
    /// It is one `if`, which can follow an `else` without braces.
    is_if: bool,
    nesting: usize,
}

impl Rest {
    fn nothing() -> Self {
        Self {
            can_go_first: true,
            ..Self::default()
        }
    }
}

fn has_return(node: &Node) -> bool {
    node.own().any(|inner| inner.form == Form::Return)
}

/// The blocks of an `if` chain, and whether it can pass them all by.
fn branches(node: &Node) -> (Vec<&Node>, bool) {
    match &node.children[..] {
        [_, then, other] if other.form == Form::If => {
            let (rest, is_open) = branches(other);
            ([then].into_iter().chain(rest).collect(), is_open)
        }
        all => (all.iter().skip(1).collect(), all.len() < 3),
    }
}

/// Whether control may reach the end of a statement or a block.
fn runs_on(node: &Node) -> bool {
    match node.form {
        Form::Return | Form::Throw => false,
        Form::Block | Form::Discard => node.children.iter().all(runs_on),
        Form::If => {
            let (blocks, is_open) = branches(node);
            is_open || blocks.into_iter().any(runs_on)
        }
        _ => true,
    }
}

fn lines(parts: impl IntoIterator<Item = Code>) -> Code {
    Code::join(parts.into_iter().filter(|part| !part.is_empty()), "\n")
}

/// The opposite of a test, in a language that spells it as C does.
pub fn negated(test: Operand) -> Code {
    match test.binds == ATOM || is_call_or_member(&test.code.text()) {
        true => code!["!", test.code],
        false => code!["!(", test.code, ")"],
    }
}

/// Whether everything but names and dots is inside brackets.
fn is_call_or_member(text: &str) -> bool {
    let mut depth = 0_usize;
    !text.contains(['"', '\'', '`', '/'])
        && text.chars().all(|c| {
            depth = (depth + usize::from("([".contains(c)))
                .saturating_sub(usize::from(")]".contains(c)));
            depth > 0 || recut_index::is_word_char(c) || ".)]".contains(c)
        })
}

impl OneExit<'_> {
    /// `None` if a `return` is somewhere that this can't reach. `last` runs if none does.
    pub fn body(&self, body: &Node, last: Code) -> Option<Code> {
        let whole = self.block(
            body,
            &Rest {
                code: last,
                ..Rest::nothing()
            },
        )?;
        (whole.nesting <= MAX_NESTING).then_some(whole.code)
    }

    fn text(&self, span: Span) -> &str {
        span.of(&self.program.file(self.file).text)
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

    fn braced(&self, code: Code) -> Code {
        let unit = self.program.file(self.file).indent_unit().unwrap_or("\t");
        match code.is_empty() {
            true => "{\n}".into(),
            false => code!["{", code.nested(unit), "\n}"],
        }
    }

    fn block(&self, block: &Node, rest: &Rest) -> Option<Rest> {
        let start = block
            .statements()
            .first()
            .map_or(block.span.end, |first| self.commented(first.span).start);
        self.sequence(block.statements(), start.max(block.span.start), rest)
    }

    /// The statements from the offset `start`, then `rest` wherever they run to their end.
    fn sequence(&self, statements: &[Node], start: u32, rest: &Rest) -> Option<Rest> {
        let Some(last) = statements.last() else {
            return Some(rest.clone());
        };
        let Some(position) = statements.iter().position(has_return) else {
            let all = self.copy(Span::new(start, last.span.end), Vec::new());
            let goes_on = statements.iter().all(runs_on);
            let code = lines([all].into_iter().chain(goes_on.then(|| rest.code.clone())));
            return Some(Rest {
                code,
                nesting: rest.nesting,
                ..Rest::default()
            });
        };
        let statement = &statements[position];
        let after = &self.program.file(self.file).text[statement.span.end as usize..];
        let next = statement.span.end
            + (after.len()
                - after
                    .trim_start_matches(|c: char| c.is_whitespace() || c == ';')
                    .len()) as u32;
        let rest = self.sequence(&statements[position + 1..], next, rest)?;
        let mut own = self.statement(statement, &rest)?;
        let before = Span::new(start, statement.span.start);
        if !before.is_empty() {
            let gap = &self.text(before)[self.text(before).trim_end().len()..];
            let before = self.copy(Span::new(start, before.end - gap.len() as u32), Vec::new());
            let blank = if gap.matches('\n').count() > 1 && !own.code.is_empty() {
                "\n"
            } else {
                ""
            };
            own.code = lines([before.then(blank), own.code]);
            (own.is_if, own.can_go_first) = (false, false);
        }
        Some(own)
    }

    /// A statement that returns, with `rest` after it.
    fn statement(&self, statement: &Node, rest: &Rest) -> Option<Rest> {
        let is_constant = |node: &Node| {
            matches!(node.form, Form::Literal(_))
                || (node.form == Form::Plain && !self.text(node.span).contains(['{', '[']))
        };
        let flat = |code| {
            Some(Rest {
                code,
                ..Rest::default()
            })
        };
        match statement.form {
            Form::Return => Some(Rest {
                code: (self.result)(statement),
                can_go_first: statement
                    .children
                    .iter()
                    .flat_map(Node::all)
                    .all(is_constant),
                ..Rest::default()
            }),
            Form::If => self.condition(statement, rest),
            Form::Loop { endless: true, .. }
                if !statement
                    .own()
                    .any(|node| matches!(node.form, Form::Break(_))) =>
            {
                flat(self.with_breaks(statement)?)
            }
            Form::Loop { .. }
            | Form::Breakable {
                takes_plain_break: true,
                ..
            } if rest.can_go_first => {
                flat(lines([rest.code.clone(), self.with_breaks(statement)?]))
            }
            _ => None,
        }
    }

    fn condition(&self, statement: &Node, rest: &Rest) -> Option<Rest> {
        let (blocks, is_open) = branches(statement);
        if blocks.iter().filter(|block| runs_on(block)).count() + usize::from(is_open) > 1
            && !rest.code.is_empty()
        {
            let own = self
                .condition(statement, &Rest::nothing())
                .filter(|_| rest.can_go_first)?;
            return Some(Rest {
                code: lines([rest.code.clone(), own.code]),
                is_if: false,
                ..own
            });
        }
        // `rest` comes to stand where the statement's own variables are seen.
        let text = rest.code.text();
        let is_seen = |at: Span| {
            statement.span.covers(at)
                && blocks
                    .iter()
                    .all(|block| runs_on(block) || !block.span.covers(at))
        };
        let mut decls = self.program.facts(self.file).decls.iter();
        if decls.any(|decl| {
            is_seen(decl.span)
                && !decl.name.is_empty()
                && has_word(&text, &self.copy(decl.span, Vec::new()).text())
        }) {
            return None;
        }
        let written: Vec<_> = blocks
            .iter()
            .map(|block| self.block(block, rest))
            .collect::<Option<_>>()?;
        let has_else = is_open && !rest.code.is_empty();
        let nesting = written
            .iter()
            .map(|one| one.nesting)
            .chain([rest.nesting + usize::from(has_else && !rest.is_if)])
            .max()?;
        let is_bare = |one: &Rest| one.code.is_empty();
        let code = match &written[..] {
            [only] if is_bare(only) && has_else => {
                let test = &statement.children[0];
                let head = Span::new(statement.span.start, blocks[0].span.start);
                code![
                    self.copy(head, vec![(test.span, self.opposite(test)?)]),
                    self.braced(rest.code.clone())
                ]
            }
            _ => {
                // Joined by hand, as a brace may end a line that continues a long test.
                let starts = [statement.span.start]
                    .into_iter()
                    .chain(blocks.iter().map(|block| block.span.end));
                let parts = starts
                    .zip(&blocks)
                    .zip(written)
                    .map(|((start, block), own)| {
                        self.copy(Span::new(start, block.span.start), Vec::new())
                            .then(self.braced(own.code))
                    });
                let own = Code::join(parts, "");
                match has_else {
                    true if rest.is_if => code![own, " else ", &rest.code],
                    true => code![own, " else ", self.braced(rest.code.clone())],
                    false => own,
                }
            }
        };
        Some(Rest {
            code,
            can_go_first: false,
            is_if: true,
            nesting,
        })
    }

    fn opposite(&self, test: &Node) -> Option<Code> {
        let copy = |node: &Node| self.copy(node.span, Vec::new());
        match (&test.form, &test.children[..]) {
            (_, [mark, _]) if matches!(mark.form, Form::Pinned(_)) => None,
            (Form::Not, [inner]) => Some(copy(inner)),
            (Form::Compare { less, greater, .. }, [left, right]) if less == greater => {
                let between = Span::new(left.span.end, right.span.start);
                let (sign, swap) = if *less { ("!=", "==") } else { ("==", "!=") };
                let swapped = self.text(between).replacen(sign, swap, 1);
                Some(self.copy(test.span, vec![(between, swapped.into())]))
            }
            _ => Some(negated(Operand {
                code: copy(test),
                binds: 0,
            })),
        }
    }

    /// A loop or a `switch` with a `break` for each `return`, if nothing else would take it.
    fn with_breaks(&self, statement: &Node) -> Option<Code> {
        let inside = || statement.children.iter().flat_map(Node::own);
        let is_in_the_way = |node: &Node| {
            matches!(
                node.form,
                Form::Loop { .. } | Form::Breakable { .. } | Form::Try { .. }
            ) && has_return(node)
        };
        (!inside().any(is_in_the_way)).then_some(())?;
        let ends_case = |node: &Node| {
            let cases = statement
                .children
                .iter()
                .flat_map(|choice| &choice.children);
            let mut blocks = cases.filter_map(|case| case.children.last());
            !self.falls_through
                && matches!(statement.form, Form::Breakable { .. })
                && blocks.any(|block| {
                    block
                        .children
                        .last()
                        .is_some_and(|last| std::ptr::eq(last, node))
                })
        };
        let leave = |node: &Node| {
            let result = (self.result)(node);
            let needs_break = result.is_empty() || !ends_case(node);
            let code = lines(
                [result]
                    .into_iter()
                    .chain(needs_break.then(|| code!["break", self.end])),
            );
            let is_in_block = inside().any(|outer| {
                outer.form == Form::Block
                    && outer.children.iter().any(|one| std::ptr::eq(one, node))
            });
            (
                node.span,
                if is_in_block || code.is_one_line() {
                    code
                } else {
                    self.braced(code)
                },
            )
        };
        let returns = inside().filter(|node| node.form == Form::Return);
        Some(self.copy(statement.span, returns.map(leave).collect()))
    }
}
