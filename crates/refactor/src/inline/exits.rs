//! A body that returns early. Where the caller would return next, the `return`s stay as they are.
//! Otherwise they become the arms of one expression, or assignments, or as a last resort the body
//! becomes a function literal.

use recut_index::Code;
use recut_index::syntax::{ATOM, Access, Form, Landing, Node, Operand};
use recut_model::{Refusal, Span};

use super::arguments::Argument;
use super::site::{Site, Style, atom};
use crate::flow::completes;

/// A conditional expression that is longer reads better as statements.
const MAX_CHOICE: usize = 60;

impl Site<'_, '_> {
    pub fn expand_with_returns(
        &mut self,
        arguments: &[Argument],
        mut statements: Vec<Code>,
    ) -> Result<(), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let body = callee.body.statements();
        let is_returned = self.is_whole(&Form::Return) && !self.limits.retypes_returns;
        if is_returned || self.ends_caller() {
            statements.push(self.copy_statements(body));
            if is_returned && completes(callee.unit, body) {
                let absent = (
                    self.node().span,
                    caller.backend.absent().unwrap_or_default().into(),
                );
                statements.push(Code::copied(
                    caller.program,
                    caller.file,
                    self.statement().span,
                    &[absent],
                ));
            }
            self.replace_statement(statements);
            return Ok(());
        }
        let reads_well = |value: &Operand| {
            value.code.is_one_line()
                && (self.style == Style::Terse || value.code.text().len() <= MAX_CHOICE)
        };
        if let Some(value) = self
            .as_choice(body)
            .filter(reads_well)
            .filter(|_| !self.is_whole(&Form::Discard) && !self.limits.needs_variables)
        {
            return self.hoist(statements, self.effect_of(arguments, &[]), value);
        }
        let landing = (!self.is_whole(&Form::Discard))
            .then(|| self.landing())
            .flatten();
        let target = landing.as_ref().map(|landing| landing.target.as_str());
        let flat = caller.backend.with_one_exit(
            caller.program,
            callee.unit.file,
            callee.body,
            &self.respellings,
            target,
        );
        let flat = flat.filter(|_| landing.is_some() || self.is_whole(&Form::Discard)).ok_or_else(|| {
            let at = callee.early_return.map_or(callee.body.span, |early| early.span);
            let reason = "this `return` would leave the caller, and the body can't be written plainly without it";
            callee.unit.blocked(at, reason, "Give the function one way out first.")
        })?;
        statements.extend(
            landing
                .iter()
                .flat_map(|landing| landing.declarations.clone()),
        );
        statements.push(flat);
        match landing.filter(|landing| !landing.is_whole) {
            Some(landing) => self.hoist(
                statements,
                self.effect_of(arguments, body),
                atom(&landing.target),
            ),
            None => {
                let assigned = self
                    .statement()
                    .own()
                    .filter_map(|node| caller.variable(node));
                let assigned = assigned.filter(|(_, access)| *access == Access::Write);
                self.done.redeclared.extend(assigned.map(|(decl, _)| decl));
                self.replace_statement(statements);
                Ok(())
            }
        }
    }

    /// Whether nothing is returned, and the caller has nothing left to do after this statement.
    fn ends_caller(&self) -> bool {
        let is_bare = |node: &Node| node.form == Form::Return && node.children.is_empty();
        let mut returns = self
            .callee
            .body
            .own()
            .filter(|node| node.form == Form::Return);
        if !self.is_whole(&Form::Discard) || !returns.all(is_bare) {
            return false;
        }
        for pair in self.path[..=self.depth()].windows(2).rev() {
            let mut later = pair[0]
                .children
                .iter()
                .skip_while(|one| !std::ptr::eq(*one, pair[1]))
                .skip(1);
            match pair[0].form {
                Form::Function => return true,
                Form::Block if let Some(next) = later.next() => return is_bare(next),
                Form::Block | Form::If => {}
                _ => return false,
            }
        }
        false
    }

    /// Statements that only choose what to return, as one expression.
    fn as_choice(&self, statements: &[Node]) -> Option<Operand> {
        let (first, rest) = statements.split_first()?;
        let (test, then, other) = match (&first.form, &first.children[..]) {
            (Form::Return, [value]) => return Some(self.operand(value)),
            (Form::If, [test, then]) => (test, then, rest),
            (Form::If, [test, then, other]) if rest.is_empty() => (test, then, other.statements()),
            _ => return None,
        };
        let is_pinned = test
            .children
            .first()
            .is_some_and(|mark| matches!(mark.form, Form::Pinned(_)));
        (!is_pinned).then_some(())?;
        let (then, other) = (self.as_choice(then.statements())?, self.as_choice(other)?);
        self.caller.backend.choice(
            self.caller.program,
            self.callee.function,
            self.operand(test),
            then,
            other,
        )
    }

    fn landing(&mut self) -> Option<Landing> {
        let (caller, inlining) = (self.caller, self.inlining);
        if !caller.semantics.declares_by_assignment {
            let mut fresh = |wanted: &str| self.new_name(wanted).to_string();
            return caller.backend.landing(caller.program, inlining, &mut fresh);
        }
        let assigned = self.statement().children.get(1).filter(|target| {
            self.is_whole(&Form::Assign)
                && matches!(target.form, Form::Name(_))
                && caller
                    .text(Span::new(target.span.end, self.node().span.start))
                    .trim()
                    == "="
        });
        Some(Landing {
            declarations: Vec::new(),
            target: match assigned {
                Some(target) => caller.text(target.span).to_owned(),
                None => self.new_name("result").to_string(),
            },
            is_whole: assigned.is_some(),
        })
    }

    /// The arguments are evaluated inside the literal, so none may depend on its own function.
    pub fn expand_as_literal(&mut self, mut statements: Vec<Code>) -> Result<(), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let is_tied = |node: &Node| {
            matches!(
                node.form,
                Form::Await | Form::Yield | Form::Tied(_) | Form::Unmodelled(_)
            )
        };
        statements.push(self.copy_statements(callee.body.statements()));
        let literal = caller.backend.called_literal(
            caller.program,
            self.inlining,
            Code::join(statements, "\n"),
        );
        let literal =
            literal.filter(|_| callee.body.form == Form::Block && !self.node().own().any(is_tied));
        let code =
            literal.ok_or_else(|| self.refuse("the body can't be a function literal here"))?;
        self.done.warnings.push(format!(
            "at {}:{} the body can't stand as plain statements, so it is a function literal that is called at once",
            caller.program.path(caller.file),
            caller.source().line(self.node().span.start),
        ));
        self.replace_call(Operand { code, binds: ATOM })
    }
}
