//! The names that the function's variables take at one call.

use recut_index::facts::{Kind, Name};
use recut_index::syntax::{Access, Form, Node};
use recut_index::{DeclRef, is_word_char, word_offsets};
use recut_model::Span;

use super::arguments::Argument;
use super::callee::Input;
use super::site::{Site, Style, atom};
use crate::flow::Unit;

/// The last word of an expression's head, as `size` is of `box.size(2)`.
pub fn word_for(text: &str) -> Option<String> {
    let head = text.split(['(', '[', '{']).next()?;
    let word = head
        .rsplit(|c| !is_word_char(c))
        .next()?
        .trim_start_matches('_');
    let (first, rest) = word
        .split_at_checked(1)
        .filter(|_| word.starts_with(char::is_alphabetic))?;
    Some(if rest.contains(char::is_lowercase) {
        first.to_lowercase() + rest
    } else {
        word.to_lowercase()
    })
}

/// Whether a closure or a pointer may use a variable.
fn is_shared(unit: &Unit, variable: DeclRef) -> bool {
    let uses = unit.uses(variable);
    uses.iter()
        .any(|one| one.function != uses[0].function || one.access == Access::Alias)
}

impl<'s> Site<'s, '_> {
    /// The variable that the call's statement does nothing but give the call's value.
    fn target(&self) -> Option<&'s Node> {
        let (assignment, around) = self.path[self.depth()..self.path.len() - 1].split_last()?;
        let (Form::Assign, [_, target]) = (&assignment.form, &assignment.children[..]) else {
            return None;
        };
        let sign = Span::new(target.span.end, self.node().span.start.max(target.span.end));
        (around
            .iter()
            .all(|node| node.form == Form::Plain && node.children.len() == 1)
            && target.form == Form::Name(Access::Write)
            && matches!(self.caller.text(sign).trim(), "=" | ":="))
        .then_some(target)
    }

    /// In `size = measure()`, the variable that `measure` returns can be `size` from the start.
    /// Returns that variable.
    pub fn adopt_target(&mut self) -> Option<DeclRef> {
        let (callee, caller, program) = (self.callee, self.caller, self.caller.program);
        (self.style != Style::Literal
            && callee.early_return.is_none()
            && !self.limits.needs_variables)
            .then_some(())?;
        let (target, result) = (self.target()?, callee.result?);
        let ((theirs, _), (ours, _)) = (caller.variable(target)?, callee.unit.variable(result)?);
        let (_, mentions) = callee.locals.iter().find(|(decl, _)| *decl == ours)?;
        let (name, own) = (caller.text(target.span), program.decl(ours));
        let has_name = |text| word_offsets(text, name).next().is_some();
        let can_take_over = match caller.semantics.declares_by_assignment {
            // A handler would see the value that it had partway.
            true => {
                !self
                    .path
                    .iter()
                    .any(|node| matches!(node.form, Form::Try { .. }))
                    && !is_shared(caller, theirs)
            }
            false => {
                let is_set_once = caller
                    .uses(theirs)
                    .iter()
                    .all(|one| !one.access.assigns() || one.span == target.span);
                program.decl(theirs).span == target.span && is_set_once
            }
        };
        let is_unconverted = self
            .as_result(result, atom(name))
            .is_ok_and(|value| value.code.text() == name);
        (can_take_over
            && is_unconverted
            && caller.is_local(theirs)
            && own.kind == Kind::Variable
            && !is_shared(callee.unit, ours)
            && !has_name(caller.text(self.node().span))
            && (own.name == name || !has_name(callee.unit.text(callee.definition.span))))
        .then_some(())?;
        let changed = mentions.iter().filter(|_| own.name != name);
        self.respellings
            .extend(changed.map(|&span| callee.unit.respell(span, name.into())));
        self.done.redeclared.push(theirs);
        Some(ours)
    }

    pub fn rename_locals(&mut self, adopted: Option<DeclRef>) {
        let (callee, program) = (self.callee, self.caller.program);
        for (decl, mentions) in &callee.locals {
            let own = program.decl(*decl);
            // An import can't take another name in place, so the backend has made sure that its own is free.
            if own.kind == Kind::Import || Some(*decl) == adopted {
                continue;
            }
            // A variable of an expression or of a function literal can meet only the arguments.
            let in_arguments = || {
                let call = self.done.rewrites.code(self.node().span).text();
                word_offsets(&call, &own.name).next().is_some()
            };
            let is_own = callee
                .unit
                .function_around(own.span)
                .is_some_and(|around| std::ptr::eq(around, callee.definition));
            if (is_own && !callee.statements.is_empty() && self.style != Style::Literal)
                || in_arguments()
            {
                let fresh = self.fresh_name(&own.name);
                let changed = mentions.iter().filter(|_| fresh != own.name);
                self.respellings
                    .extend(changed.map(|&span| callee.unit.respell(span, fresh.as_str().into())));
            }
        }
    }

    /// The name of the variable that an argument is bound to.
    pub fn name_for(&mut self, input: &Input, argument: &Argument) -> Name {
        match input.decl.filter(|_| !input.is_receiver) {
            Some(param) => self.fresh_name(&self.caller.program.decl(param).name),
            None => {
                let word = argument
                    .node
                    .and_then(|node| word_for(self.caller.text(node.span)));
                self.new_name(
                    word.as_deref()
                        .filter(|word| !matches!(*word, "this" | "self"))
                        .unwrap_or("receiver"),
                )
            }
        }
    }

    /// A name for one of the function's variables: its own, unless the caller has a use for that.
    fn fresh_name(&mut self, own: &str) -> Name {
        self.free_name(own, true)
    }

    /// A name for a variable that neither the caller nor the function has.
    pub fn new_name(&mut self, wanted: &str) -> Name {
        self.free_name(wanted, false)
    }

    fn free_name(&mut self, wanted: &str, is_own: bool) -> Name {
        let (caller, callee) = (self.caller, self.callee);
        let scope = caller
            .function_around(self.node().span)
            .map_or(Span::new(0, u32::MAX), |function| function.span);
        let is_in_callee =
            |span: Span| caller.file == callee.unit.file && callee.definition.span.covers(span);
        let offsets = |unit: &'s Unit, name: &str| {
            let all = word_offsets(&unit.source().text, name).map(|at| at as u32);
            let is_name =
                |&at: &u32| unit.named_at(at).is_some() || unit.reference_at(at).is_some();
            all.filter(is_name).map(Span::at).collect::<Vec<_>>()
        };
        let is_taken = |name: &Name| {
            offsets(caller, name)
                .into_iter()
                .any(|span| scope.covers(span) && !is_in_callee(span))
                || self.done.introduced.contains(&(scope, name.clone()))
                || (!(is_own && name == wanted)
                    && (caller.backend.reject_function_name(name).is_some()
                        || offsets(callee.unit, name)
                            .into_iter()
                            .any(|span| callee.definition.span.covers(span))))
        };
        let joint = if caller.semantics.is_snake_case {
            "_"
        } else {
            ""
        };
        let mut names = std::iter::once(wanted.into())
            .chain((2..).map(|number| Name::from(format!("{wanted}{joint}{number}"))));
        let name = names.find(|name| !is_taken(name)).unwrap_or_default();
        self.done.introduced.push((scope, name.clone()));
        name
    }
}
