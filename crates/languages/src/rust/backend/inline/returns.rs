//! What becomes of the body's `return`s and `?`s.
//!
//! At a call whose value the caller returns, they stay. At `call()?` in a function that fails in
//! the same way, the failures stay and the successes lose their `Ok`. Any `return` that is left
//! becomes an `else`, if it ends a guard, or a `break` out of a labelled block.

use recut_index::syntax::{ATOM, Operand};

use super::*;
use crate::rust::backend::view;

/// More guards than this read better as `break`s than as nested `else`s.
const MAX_GUARDS: usize = 2;

pub struct Exits<'a> {
    /// What the body replaces: the call, or the call with its `?`.
    pub place: Syntax<'a>,
    /// The type of that.
    pub result: Ty,
    /// The expressions that give it its value, each with whether a `?` follows it.
    pub values: Vec<(Syntax<'a>, bool)>,
    pub label: Option<String>,
    /// The value no longer comes from the body's last expression alone.
    pub is_restructured: bool,
    /// The body has become one `if`.
    pub is_one_if: bool,
}

/// The nodes of a kind that belong to the function itself.
fn own<'t>(body: Syntax<'t>, kind: &str) -> Vec<Syntax<'t>> {
    let is_own =
        |one: &Syntax| enclosing(*one, &["function_item", "closure_expression"]) == body.parent();
    descendants(body)
        .filter(|one| one.kind() == kind)
        .filter(is_own)
        .collect()
}

/// The expressions that one of which gives a block or a branch its value.
fn leaves<'t>(at: &Parsed, node: Syntax<'t>) -> Vec<Syntax<'t>> {
    let inner: Vec<_> = match node.kind() {
        "block" if !has_child(node, "label") => tail(node).into_iter().collect(),
        "else_clause" => parts(node),
        "if_expression" => field(node, "consequence")
            .into_iter()
            .chain(field(node, "alternative"))
            .collect(),
        "match_expression" => parts_in(node, "body")
            .into_iter()
            .filter_map(|arm| field(arm, "value"))
            .collect(),
        "return_expression" | "continue_expression" => Vec::new(),
        "loop_expression" if !contains(node, &["break_expression"]) => Vec::new(),
        _ if view::macro_name(at, node).is_some_and(|name| is_listed(view::PANICKING, name)) => {
            Vec::new()
        }
        _ => return vec![node],
    };
    inner.into_iter().flat_map(|one| leaves(at, one)).collect()
}

/// A value of a function that can fail.
enum Outcome<'a> {
    Success(Syntax<'a>),
    Failure,
    Either,
}

impl<'a> Site<'a> {
    /// The result of the named function that the call is directly in.
    fn callers_result(&self) -> Option<Ty> {
        let caller = enclosing(
            self.call,
            &["function_item", "closure_expression", "async_block"],
        );
        let caller = caller.filter(|one| one.kind() == "function_item")?;
        Some(
            field(caller, "return_type").map_or(Ty::Tuple(Vec::new()), |one| written(self.at, one)),
        )
    }

    fn is_tail_call(&self) -> bool {
        let statement = self
            .call
            .parent()
            .filter(|one| one.kind() == "expression_statement");
        let ends_function = statement.is_some_and(|one| {
            self.result().is_unit()
                && one
                    .parent()
                    .is_some_and(|block| parts(block).last() == Some(&one) && is_returned(block))
        });
        (is_returned(self.call) || ends_function)
            && self
                .callers_result()
                .is_some_and(|own| own.equals(&self.result()))
    }

    /// The `?` after the call, if what it passes on is converted to nothing else.
    fn question(&self) -> Option<Syntax<'a>> {
        let (ours, theirs) = (self.result(), self.callers_result()?);
        let is_alike = match ours.inner().len() {
            _ if ours.is("Option") => theirs.is("Option"),
            2 => {
                ours.is("Result")
                    && theirs.is("Result")
                    && ours.argument(1).equals(&theirs.argument(1))
            }
            _ => {
                self.is_formatting()
                    && function_of(self.call).is_some_and(|one| {
                        self.at
                            .source_in(one, "return_type")
                            .ends_with("fmt::Result")
                    })
            }
        };
        self.call
            .parent()
            .filter(|one| one.kind() == "try_expression" && is_alike)
    }

    fn is_formatting(&self) -> bool {
        self.home
            .source_in(self.function, "return_type")
            .ends_with("fmt::Result")
    }

    fn outcome(&self, value: Syntax<'a>) -> Outcome<'a> {
        match (
            self.home.source_in(value, "function"),
            &parts_in(value, "arguments")[..],
        ) {
            ("Ok" | "Some", &[inner]) => Outcome::Success(inner),
            ("Err", _) => Outcome::Failure,
            _ if self.home.source(value) == "None" => Outcome::Failure,
            _ => Outcome::Either,
        }
    }

    /// What `value?` comes to, which is nothing for `Ok(())`.
    fn unwrapped(&self, value: Syntax<'a>, edits: &Edits) -> Code {
        let copy = |node| self.home.copy(span(node), edits);
        match self.outcome(value) {
            Outcome::Success(inner) if inner.kind() == "unit_expression" => Code::default(),
            Outcome::Success(inner) => copy(inner),
            Outcome::Failure => code!["return ", copy(value)],
            Outcome::Either => {
                Operand::bracketed(Operand::new(copy(value), binds(self.home, value)), ATOM)
                    .then("?")
            }
        }
    }

    pub(super) fn exits(&self, edits: &mut Edits) -> Result<Exits<'a>, Refusal> {
        let (home, ends) = (self.home, leaves(self.home, self.body));
        let (mut returns, tries) = (
            own(self.body, "return_expression"),
            own(self.body, "try_expression"),
        );
        let returned = |one: &Syntax<'a>| parts(*one).pop();
        let all: Vec<_> = ends
            .iter()
            .copied()
            .chain(returns.iter().filter_map(returned))
            .collect();
        let mut exits = Exits {
            place: self.call,
            result: self.result(),
            values: all.iter().map(|&one| (one, false)).collect(),
            label: None,
            is_restructured: false,
            is_one_if: false,
        };
        if self.is_tail_call() {
            return Ok(exits);
        }
        let can_unwrap = |one: &Syntax<'a>| {
            !matches!(self.outcome(*one), Outcome::Either) || !results::is_inferred(home, *one)
        };
        let question = self.question().filter(|_| all.iter().all(can_unwrap));
        if question.is_none() && !tries.is_empty() {
            return Err(self.refuse("a `?` in the body would leave the caller, which doesn't pass this call's failure on as it is"));
        }
        if let Some(question) = question {
            self.unwrap_at(question, &all, &mut exits);
            returns.retain(|one| {
                !returned(one).is_some_and(|value| matches!(self.outcome(value), Outcome::Failure))
            });
            for &end in &ends {
                edits.insert(0, self.without_wrapper(end, edits));
            }
        }
        let value = |one: &Syntax<'a>, edits: &Edits| match returned(one) {
            Some(value) if question.is_some() => self.unwrapped(value, edits),
            value => value
                .map(|value| home.copy(span(value), edits))
                .unwrap_or_default(),
        };
        exits.is_restructured = !returns.is_empty();
        let guards: Option<Vec<_>> = returns
            .iter()
            .map(|&one| self.guard_of(one, value(&one, edits).is_empty()))
            .collect();
        if let Some(guards) = guards.filter(|all| all.len() <= MAX_GUARDS) {
            exits.is_one_if = guards
                .first()
                .is_some_and(|first| span(*first).start == self.inside().start);
            for (guard, one) in guards.into_iter().zip(&returns).rev() {
                let value = value(one, edits);
                self.join_with_else(guard, *one, value, edits);
            }
            return Ok(exits);
        }
        if contains(self.call, &["break_expression", "continue_expression"]) {
            return Err(self.refuse("an argument jumps, which it can't do out of a labelled block"));
        }
        let label = format!("'{}", home.source_in(self.function, "name"));
        for one in returns.iter().rev() {
            let value = value(one, edits);
            edits.insert(0, (span(*one), leave(&label, value)));
        }
        exits.label = Some(label);
        Ok(exits)
    }

    /// Makes the `?` after the call part of what is replaced. `all` are the body's values.
    fn unwrap_at(&self, question: Syntax<'a>, all: &[Syntax<'a>], exits: &mut Exits<'a>) {
        exits.place = question;
        exits.result = if self.is_formatting() {
            Ty::Tuple(Vec::new())
        } else {
            exits.result.argument(0)
        };
        let value = |&one: &Syntax<'a>| match self.outcome(one) {
            Outcome::Success(inner) => Some((inner, false)),
            Outcome::Failure => None,
            Outcome::Either => Some((one, true)),
        };
        exits.values = all.iter().filter_map(value).collect();
    }

    /// The edit to one of the body's last expressions, where a `?` follows the call.
    fn without_wrapper(&self, end: Syntax<'a>, edits: &Edits) -> (Span, Code) {
        let (code, whole) = (self.unwrapped(end, edits), span(end));
        let is_in_block = end.parent().is_some_and(|one| one.kind() == "block");
        let is_unit = self.is_formatting() || self.result().argument(0).is_unit();
        match code.is_empty() {
            true if is_in_block => {
                let above = self.home.text[..whole.start as usize].trim_end().len() as u32;
                (Span::new(above.max(self.inside().start), whole.end), code)
            }
            true => (whole, "{}".into()),
            false if is_in_block && (is_unit || matches!(self.outcome(end), Outcome::Failure)) => {
                (whole, code.then(";"))
            }
            false => (whole, code),
        }
    }

    /// The `if` with no `else`, directly in the body, that a `return` ends.
    fn guard_of(&self, leaving: Syntax<'a>, is_bare: bool) -> Option<Syntax<'a>> {
        let statement = leaving
            .parent()
            .filter(|one| one.kind() == "expression_statement")?;
        let block = statement
            .parent()
            .filter(|block| parts(*block).last() == Some(&statement))?;
        let guard = block
            .parent()
            .filter(|one| one.kind() == "if_expression" && field(*one, "alternative").is_none())?;
        let test = field(guard, "condition")?;
        // A pattern can't be negated, and what it is matched against lives on through an `else`.
        let is_pattern = test.kind().starts_with("let_");
        let is_unfit = is_pattern && (is_bare || drops::makes_guard(self.home, test));
        (guard.parent()?.parent() == Some(self.body)
            && !is_unfit
            && span(guard).end < self.inside().end)
            .then_some(guard)
    }

    /// Puts what follows a guard in its `else`.
    fn join_with_else(
        &self,
        guard: Syntax<'a>,
        leaving: Syntax<'a>,
        value: Code,
        edits: &mut Edits,
    ) {
        let (home, end) = (self.home, self.inside().end);
        let after = Span::new(span(guard).end, end);
        let start = end - after.of(home.text).trim_start().len() as u32;
        let is_gone = edits
            .iter()
            .any(|(at, code)| code.is_empty() && at.covers(Span::new(start, end)));
        let rest = if is_gone {
            Code::default()
        } else {
            home.copy(Span::new(start, end), edits)
        };
        let (statement, test) = (
            leaving.parent().unwrap_or(leaving),
            field(guard, "condition").unwrap_or(guard),
        );
        if value.is_empty() && statement.prev_named_sibling().is_none() {
            let opposite = match parts(test)
                .pop()
                .filter(|_| test.kind() == "unary_expression" && home.source(test).starts_with('!'))
            {
                Some(inner) => home.copy(span(inner), edits),
                None => code![
                    "!",
                    Operand::bracketed(
                        Operand::new(home.copy(span(test), edits), binds(home, test)),
                        UNARY
                    )
                ],
            };
            return edits.insert(
                0,
                (
                    Span::new(span(guard).start, end),
                    code!["if ", opposite, " ", self.braced(rest)],
                ),
            );
        }
        let above = home.text[..statement.start_byte()].trim_end().len() as u32;
        let own = Span::new(
            if value.is_empty() {
                above
            } else {
                span(statement).start
            },
            span(statement).end,
        );
        let is_if = guard
            .parent()
            .and_then(|one| one.next_named_sibling())
            .is_some_and(|next| {
                let is_rest = span(next).start == start
                    && (span(next).end == end
                        || edits
                            .iter()
                            .any(|(at, _)| *at == Span::new(span(next).end, end)));
                is_rest && home.source(next).starts_with("if ")
            });
        let otherwise = match is_if {
            _ if rest.is_empty() => rest,
            true => code![" else ", rest],
            false => code![" else ", self.braced(rest)],
        };
        edits.splice(..0, [(own, value), (after, otherwise)]);
    }
}

fn leave(label: &str, value: Code) -> Code {
    code![
        "break ",
        label,
        if value.is_empty() { "" } else { " " },
        value
    ]
}
