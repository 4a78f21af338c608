//! Puts the body's statements ahead of the call's own. Whatever that statement evaluates before the
//! call, and could tell the difference, is put in a variable first.
//!
//! ```text
//! show(next(), area(box))    =>    next_2 = next()
//!                                  side = box.grow()
//!                                  show(next_2, side * side)
//! ```

use recut_index::syntax::{Access, Effect, Form, Node, Operand, Tags};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};

use super::names::word_for;
use super::site::Site;

/// More variables than this would cost a reader more than the call did.
const MAX_KEPT: usize = 2;

impl<'s> Site<'s, '_> {
    /// Puts `value` in the place of the call, after `statements`, which have `effect`.
    pub fn hoist(
        &mut self,
        statements: Vec<Code>,
        effect: Effect,
        value: Operand,
    ) -> Result<(), Refusal> {
        if statements.is_empty() {
            return self.replace_call(value);
        }
        let (caller, opening, mut lines) = (self.caller, self.opening(), Vec::new());
        let overtaken = self.overtaken(opening.map_or(self.depth(), |at| at + 1), effect)?;
        for &(parent, node) in &overtaken {
            if overtaken.len() > MAX_KEPT || !self.can_keep(parent, node) {
                return Err(self.refuse(
                    "the body's statements would run ahead of an earlier part of this statement",
                ));
            }
            let name = self.new_name(word_for(caller, node).as_deref().unwrap_or("value"));
            lines.push(
                self.print
                    .declare(&name, false, self.done.rewrites.operand(node)),
            );
            self.done.rewrites.substitute(node, Operand::atom(name));
            self.done.kept.push(node.span);
        }
        self.replace_call(value)?;
        let lines = Code::lines(lines.into_iter().chain(statements)).then("\n");
        let (span, code) = match opening {
            Some(at) => self.opened(at, lines),
            None => (Span::at(self.statement().span.start), lines),
        };
        self.done.rewrites.replace(span, code);
        Ok(())
    }

    /// The position in the path of the innermost node that can be opened into a block which the
    /// call's condition starts: an `if` whose `else if` holds it, or the `&&` of an `if` with no `else`.
    fn opening(&self) -> Option<usize> {
        let position = |at: usize| self.path[at].position_of(self.path[at + 1]);
        let is_lone_if = |node: &Node| node.form == Form::If && node.otherwise().is_none();
        (self.depth()..self.path.len() - 1).rfind(|&at| match self.path[at].form {
            Form::If => position(at) == Some(2) && self.path[at + 1].form == Form::If,
            Form::And => {
                position(at) == Some(1)
                    && is_lone_if(self.path[at - 1])
                    && position(at - 1) == Some(0)
            }
            _ => false,
        })
    }

    /// The edit that makes that block, with `lines` and then an `if` for what is left of the condition.
    fn opened(&self, at: usize, lines: Code) -> (Span, Code) {
        let (print, rewrites, caller) = (&self.print, &self.done.rewrites, self.caller);
        let (outer, inner) = (self.path[at], self.path[at + 1]);
        if outer.form == Form::If {
            let block = print.block(lines.then(rewrites.code(print.unchained(inner))));
            let keyword = caller
                .trimmed(Span::new(outer.span.start, inner.span.start))
                .end;
            return match inner.is(Tags::CHAINED) {
                true => (inner.span, code!["else", block]),
                false => (Span::new(keyword, inner.span.end), block),
            };
        }
        let (statement, then) = (self.path[at - 1], &self.path[at - 1].children[1]);
        let rest = Span::new(caller.commented(then.span).start, then.span.end);
        let then = match then.is(Tags::BRACED) {
            true => code![" ", rewrites.code(then.span)],
            false => print.block(rewrites.code(rest)),
        };
        let inside = code![lines, print.test(rewrites.operand(inner)), then];
        (
            print.unchained(statement),
            print
                .test(rewrites.operand(&outer.children[0]))
                .then(print.block(inside)),
        )
    }

    /// The earlier parts of the statement, each with its parent, that must still come before code
    /// with this effect.
    fn overtaken(
        &self,
        from: usize,
        mut effect: Effect,
    ) -> Result<Vec<(&'s Node, &'s Node)>, Refusal> {
        let mut earlier = Vec::new();
        for pair in self.path[from..].windows(2) {
            let (parent, position) = (pair[0], pair[0].position_of(pair[1]).unwrap_or(0));
            if !parent.always_runs(position) {
                return Err(self.refuse("the body needs statements of its own, and this call doesn't run exactly once in its statement"));
            }
            for (index, node) in parent.children[..position].iter().enumerate() {
                match node.form {
                    // Looking up the method that is about to be called reads only its object.
                    Form::Load if index == 0 && parent.form == Form::Call => {
                        earlier.extend(node.children.iter().map(|part| (node, part)))
                    }
                    Form::Tied(_) => {}
                    _ => earlier.push((parent, node)),
                }
            }
        }
        earlier.retain(|(_, node)| !self.done.kept.iter().any(|kept| kept.covers(node.span)));
        // What goes ahead overtakes, in turn, whatever stood before it.
        let mut overtaken = Vec::new();
        for (parent, node) in earlier.into_iter().rev() {
            let is_shown = parent.is(Tags::INTERPOLATED) && !node.is_literal();
            let least = if is_shown {
                Effect::Memory
            } else {
                Effect::Constant
            };
            let own = self.caller.effect(node).max(least);
            if !own.commutes_with(effect) {
                overtaken.insert(0, (parent, node));
                effect = effect.max(own);
            }
        }
        Ok(overtaken)
    }

    /// Whether a node is a plain value, which a variable can stand for.
    fn can_keep(&self, parent: &Node, node: &Node) -> bool {
        let is_read = matches!(node.form, Form::Load | Form::Name(Access::Read));
        (node.form == Form::Call || (is_read && !self.caller.semantics.orders_only_calls))
            && !node.span.is_empty()
            && !node.is(Tags::UPDATED | Tags::SPREAD | Tags::KEYWORDS)
            && !parent.is(Tags::INTERPOLATED | Tags::SPREAD)
            && !parent.callee().is_some_and(|callee| callee.same(node))
    }
}
