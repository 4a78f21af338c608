//! Puts the body's statements ahead of the call's own. Whatever that statement evaluates before the
//! call, and could tell the difference, is put in a variable first.
//!
//! ```text
//! show(next(), area(box))    =>    next_2 = next()
//!                                  side = box.grow()
//!                                  show(next_2, side * side)
//! ```

use recut_index::Code;
use recut_index::outline::{ATOM, Access, Form, Node};
use recut_model::{Refusal, Span};

use super::names::word_for;
use super::site::Site;
use crate::flow::Effect;

/// More variables than this would cost a reader more than the call did.
const MAX_KEPT: usize = 2;

impl<'s> Site<'s, '_> {
    pub fn hoist(&mut self, statements: Vec<Code>, effect: Effect) -> Result<(), Refusal> {
        if statements.is_empty() {
            return Ok(());
        }
        let (caller, mut lines) = (self.caller, Vec::new());
        let ahead = "the body's statements would run ahead of an earlier part of this statement";
        let overtaken = self.overtaken(effect)?;
        for &(parent, node) in &overtaken {
            if overtaken.len() > MAX_KEPT || !self.can_keep(parent, node) {
                return Err(self.refuse(ahead));
            }
            let name = self.new_name(word_for(caller.text(node.span)).unwrap_or("value"));
            let line = caller.dialect.keep(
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
        let start = Span::at(self.statement().span.start);
        self.done
            .rewrites
            .replace(start, Code::join(lines, "\n").then("\n"));
        Ok(())
    }

    /// The earlier parts of the statement, each with its parent, that must still come before code
    /// with this effect.
    fn overtaken(&self, mut effect: Effect) -> Result<Vec<(&'s Node, &'s Node)>, Refusal> {
        let mut earlier = Vec::new();
        for pair in self.path[self.depth()..].windows(2) {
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
            Form::Load | Form::Name(Access::Read) => !caller.habits.orders_only_calls,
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
