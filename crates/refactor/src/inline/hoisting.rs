//! Puts the body's statements ahead of the call's own. Whatever that statement evaluates before the
//! call, and could tell the difference, is put in a variable first.
//!
//! ```text
//! show(next(), area(box))    =>    next_2 = next()
//!                                  side = box.grow()
//!                                  show(next_2, side * side)
//! ```

use recut_index::Code;
use recut_index::syntax::{ATOM, Access, Form, Node, Operand};
use recut_model::{Refusal, Span};

use super::names::word_for;
use super::site::Site;
use crate::flow::Effect;

/// More variables than this would cost a reader more than the call did.
const MAX_KEPT: usize = 2;
const NOT_ONCE: &str =
    "the body needs statements of its own, and this call doesn't run exactly once in its statement";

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
        let opening = self.opening();
        let (caller, mut lines) = (self.caller, Vec::new());
        let ahead = "the body's statements would run ahead of an earlier part of this statement";
        let overtaken = self.overtaken(opening.map_or(self.depth(), |at| at + 1), effect)?;
        for &(parent, node) in &overtaken {
            if overtaken.len() > MAX_KEPT || !self.can_keep(parent, node) {
                return Err(self.refuse(ahead));
            }
            let name = self.new_name(
                word_for(caller.text(node.span))
                    .as_deref()
                    .unwrap_or("value"),
            );
            let line = caller.backend.keep(
                caller.program,
                caller.file,
                &name,
                self.done.operand(node).code,
            );
            lines.push(line.ok_or_else(|| self.refuse(ahead))?);
            let (span, code) = caller.respell(node.span, name.as_str().into());
            self.done.rewrites.replace(span, code);
            self.done.binds.push((node.span, ATOM));
            self.done.kept.push(node.span);
        }
        lines.extend(statements);
        self.replace_call(value)?;
        let lines = Code::join(lines, "\n").then("\n");
        let edit = match opening {
            Some(at) => self
                .opened(at, lines)
                .ok_or_else(|| self.refuse(NOT_ONCE))?,
            None => (Span::at(self.statement().span.start), lines),
        };
        self.done.rewrites.replace(edit.0, edit.1);
        Ok(())
    }

    /// The position in the path of the innermost node that can be opened into a block which the
    /// call's condition starts: an `if` whose `else if` holds it, or the `&&` of an `if` with no `else`.
    fn opening(&self) -> Option<usize> {
        let is_child = |at: usize, index: usize| {
            self.path[at]
                .children
                .get(index)
                .is_some_and(|child| std::ptr::eq(child, self.path[at + 1]))
        };
        (self.depth()..self.path.len() - 1)
            .rev()
            .find(|&at| match self.path[at].form {
                Form::If => is_child(at, 2) && self.path[at + 1].form == Form::If,
                Form::And => {
                    let holder = self.path[at - 1];
                    is_child(at, 1)
                        && holder.form == Form::If
                        && holder.children.len() == 2
                        && is_child(at - 1, 0)
                }
                _ => false,
            })
    }

    /// The edit that makes that block, with `lines` and then an `if` for what is left of the condition.
    fn opened(&self, at: usize, lines: Code) -> Option<(Span, Code)> {
        let (caller, rewrites) = (self.caller, &self.done.rewrites);
        let block = |inside| caller.backend.block(caller.program, caller.file, inside);
        let is_else = self.path[at].form == Form::If;
        let statement = if is_else {
            self.path[at + 1]
        } else {
            self.path[at - 1]
        };
        let keyword = statement.span.start + caller.text(statement.span).find("if")? as u32;
        if is_else {
            let own = block(lines.then(rewrites.code(Span::new(keyword, statement.span.end))))?;
            // Unless the keyword is `elif`, the `else` is there already.
            let start = caller.source().text[..statement.span.start as usize]
                .trim_end()
                .len() as u32;
            return Some(match keyword == statement.span.start {
                true => (Span::new(start, statement.span.end), own),
                false => (statement.span, Code::from("else").then(own)),
            });
        }
        let (test, right) = (self.path[at], self.path[at + 1]);
        let between = Span::new(test.children[0].span.end, right.span.start);
        let operator = caller
            .text(between)
            .trim_matches(|c: char| c.is_whitespace() || "()".contains(c));
        let (before, after) = caller
            .text(between)
            .split_once(operator)
            .filter(|_| !operator.contains(' '))?;
        let head = Some(caller.text(Span::new(keyword, test.span.start))).filter(|head| {
            matches!(head.trim_end(), "if" | "if (" | "if(") && !head.contains('\n')
        })?;
        let rest = rewrites.code(Span::new(
            between.end - after.trim_start().len() as u32,
            statement.span.end,
        ));
        (!before.contains('\n') && !after.contains('\n')).then_some(())?;
        let close = if head.contains('(') { ")" } else { "" };
        let span = Span::new(
            between.start + before.trim_end().len() as u32,
            statement.span.end,
        );
        Some((
            span,
            Code::from(close).then(block(lines.then(head).then(rest))?),
        ))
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
            let (parent, child) = (pair[0], pair[1]);
            let position = parent
                .children
                .iter()
                .position(|other| std::ptr::eq(other, child))
                .unwrap_or(0);
            let is_sure = match parent.form {
                Form::Function | Form::Parameters | Form::Parameter { .. } | Form::Try { .. } => {
                    false
                }
                Form::If | Form::Choice { .. } | Form::And | Form::Or | Form::Loop { .. } => {
                    position == 0
                }
                _ => true,
            };
            if !is_sure {
                return Err(self.refuse(NOT_ONCE));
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
            let own = self.caller.effect(node);
            if !own.commutes_with(effect) {
                overtaken.insert(0, (parent, node));
                effect = effect.max(own);
            }
        }
        Ok(overtaken)
    }

    /// Whether a node is a plain value, which a variable can stand for.
    fn can_keep(&self, parent: &Node, node: &Node) -> bool {
        let (caller, text) = (self.caller, &self.caller.source().text);
        let is_value = match node.form {
            Form::Call => true,
            Form::Load | Form::Name(Access::Read) => !caller.semantics.orders_only_calls,
            _ => false,
        };
        let (before, after) = (
            text[..node.span.start as usize].trim_end(),
            text[node.span.end as usize..].trim_start(),
        );
        let sign: String = after
            .chars()
            .take_while(|c| "+-*/%&|^<>=!?@".contains(*c))
            .collect();
        let is_assigned =
            sign.ends_with('=') && !matches!(&sign[..], "==" | "===" | "!=" | "!==" | "<=" | ">=");
        let is_spread =
            before.ends_with(['*', '.']) || caller.text(node.span).starts_with(['*', '.']);
        // A string shows each value before it evaluates the next, and a tag's name isn't a value.
        let is_shown = before.ends_with(['{', '<']) && !caller.text(parent.span).starts_with('{');
        let is_called = parent.form == Form::Call && std::ptr::eq(&parent.children[0], node);
        is_value && !node.span.is_empty() && !is_assigned && !is_spread && !is_shown && !is_called
    }
}
