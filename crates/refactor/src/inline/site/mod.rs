//! One call, replaced by the function's body.

mod passing;

use recut_index::facts::Name;
use recut_index::syntax::{ATOM, Form, Inlining, Limits, Node, Operand};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};

use super::arguments::{self, Argument, Passing};
use super::callee::Callee;
use crate::flow::{Effect, Unit};
use crate::rewrites::Rewrites;

/// The ways to write one call, in the order that they are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// With statements wherever they read better.
    Tidy,
    /// With as few statements as can be, for a place that takes none.
    Terse,
    /// As a function literal that is called at once.
    Literal,
}

/// What the calls that are inlined so far have done to one file.
#[derive(Clone)]
pub struct Progress<'a> {
    pub rewrites: Rewrites<'a>,
    /// New variables, each with the span of its function.
    pub introduced: Vec<(Span, Name)>,
    /// Expressions that were replaced, with how tightly what replaced them holds together.
    pub binds: Vec<(Span, u8)>,
    /// Expressions whose values are in variables by now.
    pub kept: Vec<Span>,
    /// The caller's variables whose declarations are written anew.
    pub redeclared: Vec<DeclRef>,
    pub warnings: Vec<String>,
}

impl<'a> Progress<'a> {
    pub fn new(program: &'a Program<'a>, file: FileId) -> Self {
        Self {
            rewrites: Rewrites::new(program, file),
            introduced: Vec::new(),
            binds: Vec::new(),
            kept: Vec::new(),
            redeclared: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// An expression of the file, as it stands by now.
    pub fn operand(&self, node: &Node) -> Operand {
        let replaced = self.binds.iter().rfind(|(span, _)| *span == node.span);
        Operand {
            code: self.rewrites.code(node.span),
            binds: replaced.map_or(node.binds, |(_, binds)| *binds),
        }
    }
}

pub struct Site<'s, 'a> {
    pub callee: &'s Callee<'s>,
    pub caller: &'s Unit<'s>,
    pub inlining: &'s Inlining<'s>,
    /// From the file inwards to the call.
    pub path: &'s [&'s Node],
    pub style: Style,
    pub limits: Limits,
    /// Replacements within the function's text: first for imports, then for its variables.
    pub respellings: Vec<(Span, Code)>,
    /// Uses of parameters, each with what stands for it before any brackets.
    substitutes: Vec<(Span, Operand)>,
    pub done: Progress<'a>,
}

pub fn bracketed(operand: Operand, needs: u8) -> Code {
    if operand.binds < needs {
        code!["(", operand.code, ")"]
    } else {
        operand.code
    }
}

pub fn atom(text: &str) -> Operand {
    Operand {
        code: text.into(),
        binds: ATOM,
    }
}

impl<'s, 'a> Site<'s, 'a> {
    pub fn new(
        callee: &'s Callee<'s>,
        caller: &'s Unit<'s>,
        inlining: &'s Inlining<'s>,
        style: Style,
        done: Progress<'a>,
    ) -> Self {
        Self {
            callee,
            caller,
            inlining,
            path: inlining.path,
            style,
            limits: caller.backend.limits(caller.program, inlining),
            respellings: inlining.respellings.to_vec(),
            substitutes: Vec::new(),
            done,
        }
    }

    pub fn node(&self) -> &'s Node {
        self.path[self.path.len() - 1]
    }

    /// The position in `path` of the statement that holds the call.
    pub fn depth(&self) -> usize {
        self.path
            .iter()
            .rposition(|node| node.form == Form::Block)
            .map_or(0, |block| block + 1)
    }

    pub fn statement(&self) -> &'s Node {
        self.path[self.depth()]
    }

    pub fn is_whole(&self, form: &Form) -> bool {
        self.depth() + 2 == self.path.len() && self.statement().form == *form
    }

    pub fn refuse(&self, reason: &str) -> Refusal {
        self.caller.blocked(
            self.node().span,
            reason,
            "Give this call a statement of its own first, or keep the function.",
        )
    }

    pub fn expand(mut self) -> Result<Progress<'a>, Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        if let Some(reason) = self
            .limits
            .needs_literal
            .filter(|_| self.style != Style::Literal)
        {
            return Err(caller.blocked(self.node().span, reason, "Keep the function."));
        }
        let arguments = arguments::of(callee, caller, self.inlining.call, self.node(), self.style)?;
        let adopted = self.adopt_target();
        self.rename_locals(adopted);
        let mut statements = self.pass(&arguments)?;
        if self.style == Style::Literal {
            self.expand_as_literal(statements)?;
        } else if callee.early_return.is_some() || self.limits.needs_variables {
            self.expand_with_returns(&arguments, statements)?;
        } else {
            let has_statements = !statements.is_empty() || !callee.statements.is_empty();
            statements.extend(
                (!callee.statements.is_empty()).then(|| self.copy_statements(callee.statements)),
            );
            let last = callee
                .body
                .statements()
                .last()
                .filter(|_| callee.result.is_some() && has_statements);
            statements.extend(last.and_then(|last| self.comments_above(last)));
            match self.result()? {
                _ if adopted.is_some() => self.replace_statement(statements),
                result if self.is_whole(&Form::Discard) => {
                    self.drop_result(&arguments, statements, result)
                }
                result => {
                    let result = result.or(caller.backend.absent().map(atom));
                    let result = result
                        .ok_or_else(|| self.refuse("the function gives no value to put here"))?;
                    self.hoist(
                        statements,
                        self.effect_of(&arguments, callee.statements),
                        result,
                    )?;
                }
            }
        }
        Ok(self.done)
    }

    /// What the arguments that are evaluated first can do, with some of the body's statements.
    pub fn effect_of(&self, arguments: &[Argument], statements: &[Node]) -> Effect {
        let is_used_there = |one: &Argument| {
            let uses = one
                .input
                .iter()
                .flat_map(|&input| &self.callee.inputs[input].uses);
            uses.into_iter().any(|used| {
                statements
                    .iter()
                    .any(|statement| statement.span.covers(used.span))
            })
        };
        let early = arguments
            .iter()
            .filter(|one| one.passing != Passing::Substituted || is_used_there(one));
        let body = statements
            .iter()
            .flat_map(Node::own)
            .map(|node| self.callee.outward_effect(node));
        early
            .map(|one| one.effect)
            .chain(body)
            .max()
            .unwrap_or(Effect::Constant)
    }

    fn drop_result(
        &mut self,
        arguments: &[Argument],
        mut statements: Vec<Code>,
        result: Option<Operand>,
    ) {
        let (callee, caller) = (self.callee, self.caller);
        let acts = |node: &Node| {
            node.own()
                .any(|node| callee.outward_effect(node) >= Effect::Acts)
        };
        let has_effect = callee.result.is_some_and(acts)
            || arguments
                .iter()
                .any(|one| one.passing == Passing::Substituted && !one.effect.can_be_dropped());
        let kept = result.filter(|_| has_effect || caller.semantics.rejects_unused_variables);
        statements
            .extend(kept.map(|value| caller.backend.discard(caller.program, caller.file, value)));
        if statements.is_empty() && self.path[self.depth() - 1].children.len() == 1 {
            statements.extend(caller.backend.filler().map(Code::from));
        }
        self.replace_statement(statements);
    }

    pub fn replace_statement(&mut self, statements: Vec<Code>) {
        let lines = statements.into_iter().filter(|one| !one.is_empty());
        self.done
            .rewrites
            .replace(self.statement().span, Code::join(lines, "\n"));
    }

    pub fn replace_call(&mut self, value: Operand) -> Result<(), Refusal> {
        let (caller, node, text) = (self.caller, self.node(), value.code.text());
        if caller
            .backend
            .takes_as_reference(caller.program, caller.file, self.path, &text)
        {
            return Err(self.refuse(&format!(
                "this place would take `{text}` itself, where the call gave only its value"
            )));
        }
        // Two signs side by side would be read as one operator.
        let before = &caller.source().text[..node.span.start as usize];
        let would_join = before.ends_with(['-', '+']) && text.starts_with(['-', '+']);
        let needs = if would_join { ATOM } else { node.needs };
        self.done.binds.push((
            node.span,
            if value.binds < needs {
                ATOM
            } else {
                value.binds
            },
        ));
        self.done
            .rewrites
            .replace(node.span, bracketed(value, needs));
        Ok(())
    }

    /// One of the function's expressions, as it stands at this call.
    pub fn operand(&self, node: &Node) -> Operand {
        let whole = self.substitutes.iter().find(|(span, _)| *span == node.span);
        whole.map_or_else(
            || Operand {
                code: self.copy(node.span),
                binds: node.binds,
            },
            |(_, value)| value.clone(),
        )
    }

    fn result(&self) -> Result<Option<Operand>, Refusal> {
        self.callee
            .result
            .map(|node| self.as_result(node, self.operand(node)))
            .transpose()
    }

    /// Converts a value as returning it did, unless the call's place does the same.
    pub fn as_result(&self, node: &Node, value: Operand) -> Result<Operand, Refusal> {
        let (caller, function, home) = (self.caller, self.callee.function, self.callee.unit.file);
        let place = (caller.file, self.node().span);
        match caller
            .backend
            .converts_itself(caller.program, function, (home, node.span), place)
        {
            true => Ok(value),
            false => caller
                .backend
                .convert(caller.program, function, home, node, value),
        }
    }

    pub fn copy(&self, span: Span) -> Code {
        Code::copied(
            self.caller.program,
            self.callee.unit.file,
            span,
            &self.respellings,
        )
    }

    pub fn copy_statements(&self, statements: &[Node]) -> Code {
        let Some((first, last)) = statements.first().zip(statements.last()) else {
            return Code::default();
        };
        let (whole, around) = (
            Span::new(first.span.start, last.span.end),
            self.callee.definition.span,
        );
        let commented = self.callee.unit.source().with_comments(whole);
        self.copy(Span::new(
            commented.start.max(around.start),
            commented.end.min(around.end.max(whole.end)),
        ))
    }

    fn comments_above(&self, statement: &Node) -> Option<Code> {
        let start = self
            .callee
            .unit
            .source()
            .with_comments(statement.span)
            .start;
        let above = Span::new(start, statement.span.start);
        let length = self.callee.unit.text(above).trim_end().len() as u32;
        (length > 0).then(|| self.copy(Span::new(above.start, above.start + length)))
    }
}
