//! A body that returns early. Where the caller would return next, the `return`s stay as they are.
//! Otherwise they become the arms of one expression, or assignments, or as a last resort the body
//! becomes a function literal.

use recut_index::Code;
use recut_index::syntax::{Access, Form, Landing, Node, Operand, Tags};
use recut_model::Refusal;

use super::arguments::Argument;
use super::one_exit::OneExit;
use super::site::{Site, Style};
use crate::flow::completes;

/// A conditional expression that is longer reads better as statements.
const MAX_CHOICE: usize = 60;

impl Site<'_, '_> {
    pub fn expand_with_returns(
        &mut self,
        arguments: &[Argument],
        mut statements: Vec<Code>,
    ) -> Result<(), Refusal> {
        let (callee, caller, body) = (self.callee, self.caller, self.callee.body.statements());
        let is_returned = self.is_whole(&Form::Return) && !self.limits.retypes_returns;
        if is_returned || self.ends_caller() {
            statements.push(self.copy_statements(body));
            if is_returned && completes(callee.tree, body) {
                let absent = self.print.notation.absent.unwrap_or_default().into();
                statements.push(caller.copy(self.statement().span, &[(self.node().span, absent)]));
            }
            self.replace_statement(statements);
            return Ok(());
        }
        let is_dropped = self.is_whole(&Form::Discard);
        let width = if self.style == Style::Terse {
            usize::MAX
        } else {
            MAX_CHOICE
        };
        let choice = self.as_choice(body).filter(|it| it.code.fits(width));
        if let Some(value) = choice.filter(|_| !is_dropped && !self.limits.needs_variables) {
            return self.hoist(statements, self.effect_of(arguments, &[]), value);
        }
        let landing = (!is_dropped).then(|| self.landing()).flatten();
        let blanks =
            vec!["_".to_owned(); self.limits.results * usize::from(self.limits.results > 1)];
        let targets = landing.as_ref().map_or(&blanks, |it| &it.targets);
        let flat = OneExit {
            tree: callee.tree,
            print: callee.tree.printer(),
            text: &self.body,
            targets,
        }
        .body(callee.body);
        let flat = flat.filter(|_| landing.is_some() || is_dropped).ok_or_else(|| {
            let at = callee.early_return.unwrap_or(callee.body).span;
            let reason = "this `return` would leave the caller, and the body can't be written plainly without it";
            callee.tree.blocked(at, reason).next("Give the function one way out first.")
        })?;
        statements.extend(landing.iter().flat_map(|it| it.declarations.clone()));
        statements.push(flat);
        if let Some(Landing {
            targets,
            is_whole: false,
            ..
        }) = landing
        {
            return self.hoist(
                statements,
                self.effect_of(arguments, body),
                Operand::atom(targets.join(", ")),
            );
        }
        let assigned = self
            .statement()
            .own()
            .filter_map(|node| caller.variable(node));
        let assigned = assigned.filter(|(_, access)| *access == Access::Write);
        self.done.redeclared.extend(assigned.map(|(decl, _)| decl));
        self.replace_statement(statements);
        Ok(())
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
        if first.form == Form::Return {
            return self.as_arm(first.value()?);
        }
        let test = first.condition().filter(|it| it.pinned.is_none())?;
        let other = match first.otherwise() {
            Some(other) => rest.is_empty().then(|| other.statements())?,
            None => rest,
        };
        let (then, other) = (
            self.as_choice(first.then()?.statements())?,
            self.as_choice(other)?,
        );
        self.print.choice(self.body.operand(test), then, other)
    }

    /// An arm can't be converted by itself, as the choice has one type.
    fn as_arm(&self, node: &Node) -> Option<Operand> {
        let (callee, value) = (self.callee, self.body.operand(node));
        let converted =
            self.caller
                .backend
                .convert(callee.function, (callee.tree, node), None, value.clone());
        converted.ok().filter(|it| it.code == value.code)
    }

    fn landing(&mut self) -> Option<Landing> {
        let (caller, inlining) = (self.caller, self.inlining);
        if !caller.semantics.declares_by_assignment {
            return caller
                .backend
                .landing(inlining, &mut |wanted| self.new_name(wanted));
        }
        let assigned = self.target().and_then(|it| caller.name(it));
        let target = assigned.map_or_else(|| self.new_name("result"), str::to_owned);
        Some(Landing {
            declarations: Vec::new(),
            targets: vec![target],
            is_whole: assigned.is_some(),
        })
    }

    /// The arguments are evaluated inside the literal, so none may depend on its own function.
    pub fn expand_as_literal(&mut self, mut statements: Vec<Code>) -> Result<(), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let is_tied = |it: &Node| it.is_tied() || matches!(it.form, Form::Await | Form::Yield);
        statements.push(self.copy_statements(callee.body.statements()));
        let literal = caller
            .backend
            .called_literal(self.inlining, Code::lines(statements));
        let literal =
            literal.filter(|_| callee.body.is(Tags::BRACED) && !self.node().own().any(is_tied));
        let code =
            literal.ok_or_else(|| self.refuse("the body can't be a function literal here"))?;
        let (path, line) = (
            caller.program.path(caller.file),
            caller.line(self.node().span.start),
        );
        self.done.warnings.push(format!("at {path}:{line} the body can't stand as plain statements, so it is a function literal that is called at once"));
        self.replace_call(Operand::atom(code))
    }
}
