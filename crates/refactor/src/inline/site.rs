//! One call, replaced by the function's body.

use recut_index::syntax::{Effect, Form, Inlining, Limits, Node, Operand, Printer, Tree};
use recut_index::{Code, DeclRef, code};
use recut_model::{Refusal, Span};

use super::arguments::{self, Argument, Passing};
use super::callee::{Callee, Input};
use crate::flow::may_be_read_late;
use crate::rewrites::Rewrites;

/// The ways to write one call, in the order that they are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// With statements wherever they read better.
    Tidy,
    /// With as few statements as can be, for a place that takes none.
    Terse,
    /// As a function literal that is called at once, which is right almost anywhere.
    Literal,
}

/// What the calls that are inlined so far have done to one file.
#[derive(Clone)]
pub struct Progress<'a> {
    pub rewrites: Rewrites<'a>,
    /// New variables, each with the span of its function.
    pub introduced: Vec<(Span, String)>,
    /// Expressions whose values are in variables by now.
    pub kept: Vec<Span>,
    /// The caller's variables whose declarations are written anew.
    pub redeclared: Vec<DeclRef>,
    pub warnings: Vec<String>,
}

pub struct Site<'s, 'a> {
    pub callee: &'s Callee<'s>,
    pub caller: &'s Tree<'s>,
    pub inlining: &'s Inlining<'s>,
    pub print: Printer<'s>,
    /// From the file inwards to the call.
    pub path: &'s [&'s Node],
    pub style: Style,
    pub limits: &'s Limits,
    /// The function's text as it stands at this call.
    pub body: Rewrites<'s>,
    pub done: Progress<'a>,
}

impl<'s, 'a> Site<'s, 'a> {
    pub fn new(
        callee: &'s Callee<'s>,
        inlining: &'s Inlining<'s>,
        limits: &'s Limits,
        style: Style,
        done: Progress<'a>,
    ) -> Self {
        let (caller, path) = (inlining.caller, inlining.path);
        let body = Rewrites::new(callee.tree, inlining.respellings.to_vec());
        Self {
            callee,
            caller,
            inlining,
            print: caller.printer(),
            path,
            style,
            limits,
            body,
            done,
        }
    }

    pub fn node(&self) -> &'s Node {
        self.path[self.path.len() - 1]
    }

    /// The position in `path` of the statement that holds the call.
    pub fn depth(&self) -> usize {
        let block = self.path.iter().rposition(|node| node.form == Form::Block);
        block.map_or(0, |block| block + 1)
    }

    pub fn statement(&self) -> &'s Node {
        self.path[self.depth()]
    }

    /// Whether the call is all that a statement of this form evaluates.
    pub fn is_whole(&self, form: &Form) -> bool {
        self.depth() + 2 == self.path.len() && self.statement().form == *form
    }

    pub fn refuse(&self, reason: &str) -> Refusal {
        let next = "Give this call a statement of its own first, or keep the function.";
        self.caller.blocked(self.node().span, reason).next(next)
    }

    pub fn expand(mut self) -> Result<Progress<'a>, Refusal> {
        let callee = self.callee;
        if let Some(reason) = self
            .limits
            .needs_literal
            .filter(|_| self.style != Style::Literal)
        {
            return Err(self.caller.blocked(self.node().span, reason));
        }
        let arguments = arguments::of(&self)?;
        let adopted = self.adopt_target();
        self.rename_locals(adopted);
        let mut statements = self.pass(&arguments)?;
        if self.style == Style::Literal {
            self.expand_as_literal(statements)?;
        } else if callee.early_return.is_some() || self.limits.needs_variables {
            self.expand_with_returns(&arguments, statements)?;
        } else {
            statements.extend(
                (!callee.statements.is_empty()).then(|| self.copy_statements(callee.statements)),
            );
            let last = callee
                .body
                .statements()
                .last()
                .filter(|_| callee.result.is_some() && !statements.is_empty());
            statements.extend(last.and_then(|last| self.comments_above(last)));
            let result = callee
                .result
                .map(|node| self.as_result(node, self.body.operand(node)));
            match result.transpose()? {
                _ if adopted.is_some() => self.replace_statement(statements),
                result if self.is_whole(&Form::Discard) => {
                    self.drop_result(&arguments, statements, result)
                }
                result => {
                    let result = result.or(self.print.notation.absent.map(Operand::atom));
                    let result = result
                        .ok_or_else(|| self.refuse("the function gives no value to put here"))?;
                    self.place_result(&arguments, statements, result)?;
                }
            }
        }
        Ok(self.done)
    }

    /// Puts the result in the place of the call, through a variable if it might be read too late there.
    fn place_result(
        &mut self,
        arguments: &[Argument],
        mut statements: Vec<Code>,
        mut result: Operand,
    ) -> Result<(), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let mut effect = self.effect_of(arguments, callee.statements);
        if may_be_read_late(caller, self.path)
            && callee.result.is_some_and(|it| it.form != Form::Call)
        {
            let given = arguments.iter().map(|it| it.effect);
            let whole = given.fold(
                self.effect_of(arguments, callee.body.statements()),
                Effect::max,
            );
            if whole >= Effect::Memory {
                let name = self.new_name("result");
                statements.push(self.print.declare(&name, false, result));
                (result, effect) = (Operand::atom(name), whole);
            }
        }
        self.hoist(statements, effect, result)
    }

    /// An argument as it is to stand for its parameter: at one use, or in a new variable.
    fn converted(
        &self,
        argument: &Argument,
        input: &Input,
        used: Option<&Node>,
    ) -> Result<Operand, Refusal> {
        let value = self.plain(argument);
        let given = input
            .decl
            .zip(argument.node)
            .filter(|_| !argument.is_default);
        let Some((param, node)) = given else {
            return Ok(value);
        };
        let place = used.map(|used| (self.callee.tree, used));
        self.caller
            .backend
            .convert(param, (self.caller, node), place, value)
    }

    fn plain(&self, argument: &Argument) -> Operand {
        match argument.node {
            Some(node) if argument.is_default => self.body.operand(node),
            Some(node) => self.done.rewrites.operand(node),
            None => Operand::atom(self.print.notation.absent.unwrap_or_default()),
        }
    }

    /// An argument as it is written at one use of its parameter, if it can be written there.
    pub fn stand_in(&self, argument: &Argument, input: &Input, used: &Node) -> Option<Operand> {
        let value = self.converted(argument, input, Some(used)).ok()?;
        self.callee.tree.fit(used, value.clone()).map(|_| value)
    }

    /// Substitutes or binds each argument, and returns the statements that go first.
    fn pass(&mut self, arguments: &[Argument]) -> Result<Vec<Code>, Refusal> {
        let (callee, caller, mut statements) = (self.callee, self.caller, Vec::new());
        for argument in arguments {
            let input = argument.input.map(|input| &callee.inputs[input]);
            let Some(input) = input.filter(|_| argument.passing != Passing::Discarded) else {
                let acts = !argument.effect.can_be_dropped();
                statements
                    .extend(acts.then(|| caller.backend.discard(caller, self.plain(argument))));
                continue;
            };
            let is_converted_often = self.style == Style::Tidy
                && input.uses.len() > 1
                && (self.converted(argument, input, None))
                    .is_ok_and(|it| it.code != self.plain(argument).code);
            let name = (argument.passing == Passing::Bound || is_converted_often)
                .then(|| self.name_for(input, argument));
            if let Some(name) = &name {
                statements.push(self.print.declare(
                    name,
                    input.is_changed,
                    self.bound(argument, input)?,
                ));
            }
            for used in &input.uses {
                let value = name
                    .as_ref()
                    .map(Operand::atom)
                    .or_else(|| self.stand_in(argument, input, used));
                let fitted = value.and_then(|value| self.body.substitute(used, value));
                fitted
                    .ok_or_else(|| self.refuse("an argument can't stand where the body uses it"))?;
            }
        }
        Ok(statements)
    }

    /// The value of the variable that an argument is bound to.
    fn bound(&self, argument: &Argument, input: &Input) -> Result<Operand, Refusal> {
        if let Some(operator) = self
            .limits
            .receiver
            .filter(|it| input.is_receiver && !it.is_empty())
        {
            return Ok(Operand::atom(code![operator, self.plain(argument).code]));
        }
        let Some((parts, param)) = argument.gathered.as_ref().zip(input.decl) else {
            return self.converted(argument, input, None);
        };
        let values = parts.iter().map(|part| self.done.rewrites.code(part.span));
        let list = self
            .caller
            .backend
            .gathered(self.caller, param, values.collect());
        let reason = "this parameter gathers arguments, and the list can't be written at the call";
        list.map(Operand::atom).ok_or_else(|| {
            self.callee
                .tree
                .blocked(self.caller.decl(param).extent, reason)
        })
    }

    /// What the arguments that are evaluated first can do, with some of the body's statements.
    pub fn effect_of(&self, arguments: &[Argument], statements: &[Node]) -> Effect {
        let is_used_there = |one: &Argument| {
            let mut uses = one
                .input
                .iter()
                .flat_map(|&it| &self.callee.inputs[it].uses);
            uses.any(|used| statements.iter().any(|it| it.span.covers(used.span)))
        };
        let early = arguments
            .iter()
            .filter(|it| it.passing != Passing::Substituted || is_used_there(it));
        let body = statements
            .iter()
            .flat_map(Node::own)
            .map(|it| self.callee.outward_effect(it));
        early
            .map(|it| it.effect)
            .chain(body)
            .fold(Effect::Constant, Effect::max)
    }

    fn drop_result(
        &mut self,
        arguments: &[Argument],
        mut statements: Vec<Code>,
        result: Option<Operand>,
    ) {
        let (callee, caller) = (self.callee, self.caller);
        let mut parts = callee.result.into_iter().flat_map(Node::own);
        let is_needed = caller.semantics.rejects_unused_variables
            || parts.any(|it| callee.outward_effect(it) >= Effect::Acts)
            || arguments
                .iter()
                .any(|it| it.passing == Passing::Substituted && !it.effect.can_be_dropped());
        statements.extend(
            result
                .filter(|_| is_needed)
                .map(|it| caller.backend.discard(caller, it)),
        );
        if statements.is_empty() && self.path[self.depth() - 1].children.len() == 1 {
            statements.push(self.print.filled(Code::default()));
        }
        self.replace_statement(statements);
    }

    pub fn replace_statement(&mut self, statements: Vec<Code>) {
        (self.done.rewrites).replace(self.statement().span, Code::lines(statements));
    }

    pub fn replace_call(&mut self, value: Operand) -> Result<(), Refusal> {
        let reason = "this place would take the result itself, where the call gave only its value";
        let replaced = self.done.rewrites.substitute(self.node(), value);
        replaced.ok_or_else(|| self.refuse(reason))
    }

    /// Converts a value as returning it did.
    pub fn as_result(&self, node: &Node, value: Operand) -> Result<Operand, Refusal> {
        let (callee, place) = (self.callee, Some((self.caller, self.node())));
        self.caller
            .backend
            .convert(callee.function, (callee.tree, node), place, value)
    }

    pub fn copy_statements(&self, statements: &[Node]) -> Code {
        let span = super::with_own_comments(self.callee.tree, self.callee.definition, statements);
        span.map(|it| self.body.code(it)).unwrap_or_default()
    }

    fn comments_above(&self, statement: &Node) -> Option<Code> {
        let home = self.callee.tree;
        let above = home.trimmed(Span::new(
            home.commented(statement.span).start,
            statement.span.start,
        ));
        (!above.is_empty()).then(|| self.body.code(above))
    }
}
