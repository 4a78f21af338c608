//! The names that the function's variables take at one call.

use recut_index::DeclRef;
use recut_index::facts::Kind;
use recut_index::syntax::{Access, Form, Node, Operand, Tree};
use recut_model::Span;

use super::arguments::Argument;
use super::callee::Input;
use super::site::{Site, Style};

/// A name for the value of an expression, as `size` is for `box.Size(2)`.
pub fn word_for(tree: &Tree, node: &Node) -> Option<String> {
    let word = tree
        .last_name(node)?
        .trim_start_matches(|c: char| !c.is_alphabetic());
    let (first, rest) = word.split_at_checked(1)?;
    Some(match rest.contains(char::is_lowercase) {
        true => first.to_lowercase() + rest,
        false => word.to_lowercase(),
    })
}

impl<'s> Site<'s, '_> {
    /// The variable, with no written type, that the call's statement does nothing but give the
    /// call's value.
    pub fn target(&self) -> Option<&'s Node> {
        let (assignment, around) = self.path[self.depth()..self.path.len() - 1].split_last()?;
        let is_alone = around
            .iter()
            .all(|it| it.form == Form::Plain && it.children.len() == 1);
        let target = assignment.target().filter(|it| it.annotation.is_none());
        target.filter(|it| is_alone && it.form == Form::Name(Access::Write))
    }

    /// In `size = measure()`, the variable that `measure` returns can be `size` from the start.
    /// Returns that variable.
    pub fn adopt_target(&mut self) -> Option<DeclRef> {
        let (callee, caller, home) = (self.callee, self.caller, self.callee.tree);
        let is_straight = callee.early_return.is_none() && !self.limits.needs_variables;
        let (target, result) = (self.target()?, callee.result?);
        let ((theirs, _), (ours, _)) = (caller.variable(target)?, home.variable(result)?);
        let (_, mentions) = callee.locals.iter().find(|(decl, _)| *decl == ours)?;
        let (name, own) = (caller.name(target)?, home.decl(ours));
        let can_take_over = match caller.semantics.declares_by_assignment {
            // A handler would see the value that it had partway.
            true => !self.path.iter().any(|it| it.is_try()) && !caller.is_shared(theirs),
            false => {
                let is_set_once = caller
                    .uses(theirs)
                    .iter()
                    .all(|it| !it.access.assigns() || it.span == target.span);
                // A closure above could be called while the variable isn't set yet.
                let is_used_above = caller.uses(theirs).iter().any(|it| it.span < target.span);
                caller.decl(theirs).span == target.span && is_set_once && !is_used_above
            }
        };
        let is_unconverted = self
            .as_result(result, Operand::atom(name))
            .is_ok_and(|it| it.code == name.into());
        let can_adopt = is_straight
            && self.style != Style::Literal
            && can_take_over
            && is_unconverted
            && caller.is_local(theirs)
            && own.kind == Kind::Variable
            && !home.is_shared(ours)
            && !caller.is_mentioned(name, self.node().span)
            && (own.name == name || !home.is_mentioned(name, callee.definition.span));
        can_adopt.then_some(())?;
        self.rename(mentions, name);
        self.done.redeclared.push(theirs);
        Some(ours)
    }

    fn rename(&mut self, mentions: &[Span], name: &str) {
        let home = self.callee.tree;
        for &span in mentions
            .iter()
            .filter(|&&it| !home.copy(it, &[]).reads_as(&name.into()))
        {
            let (span, code) = home.respell(span, name.into());
            self.body.replace(span, code);
        }
    }

    pub fn rename_locals(&mut self, adopted: Option<DeclRef>) {
        let (callee, home, call) = (self.callee, self.callee.tree, self.node().span);
        for (decl, mentions) in &callee.locals {
            let own = home.decl(*decl);
            let is_own = home
                .function_around(own.span)
                .is_some_and(|it| it.same(callee.definition));
            let joins_caller =
                is_own && !callee.statements.is_empty() && self.style != Style::Literal;
            // A variable of an expression or of a function literal can meet only the arguments.
            let in_arguments = self.caller.is_mentioned(&own.name, call)
                || self.inlining.inner.iter().any(|it| call.covers(it.0));
            // An import can't take another name in place, so the backend has seen that its own is free.
            let is_fixed = own.kind == Kind::Import || callee.is_named_by_calls(*decl);
            if !is_fixed && Some(*decl) != adopted && (joins_caller || in_arguments) {
                let fresh = self.free_name(&own.name, true);
                self.rename(mentions, &fresh);
            }
        }
    }

    /// The name of the variable that an argument is bound to.
    pub fn name_for(&mut self, input: &Input, argument: &Argument) -> String {
        if let Some(param) = input.decl.filter(|_| !input.is_receiver) {
            return self.free_name(&self.caller.decl(param).name, true);
        }
        let word = argument.node.and_then(|node| word_for(self.caller, node));
        self.new_name(
            word.as_deref()
                .filter(|it| *it != "self")
                .unwrap_or("receiver"),
        )
    }

    /// A name for a variable that neither the caller nor the function has.
    pub fn new_name(&mut self, wanted: &str) -> String {
        self.free_name(wanted, false)
    }

    /// One of the function's own names stays, unless the caller has a use for it.
    fn free_name(&mut self, wanted: &str, is_own: bool) -> String {
        let (caller, home, definition) =
            (self.caller, self.callee.tree, self.callee.definition.span);
        let scope = caller
            .function_around(self.node().span)
            .unwrap_or(caller.root())
            .span;
        let is_in_callee = |at: Span| caller.file == home.file && definition.covers(at);
        let name = caller.fresh(wanted, |name| {
            let is_unfit = || {
                caller.backend.reject_function_name(name).is_some()
                    || home.is_mentioned(name, definition)
            };
            caller
                .mentions(name)
                .any(|at| scope.covers(at) && !is_in_callee(at))
                || self.done.introduced.contains(&(scope, name.to_owned()))
                || (!(is_own && name == wanted) && is_unfit())
        });
        self.done.introduced.push((scope, name.clone()));
        name
    }
}
