//! One call, replaced by the function's body.

use recut_index::facts::{CallId, Name};
use recut_index::outline::{ATOM, Form, Node, Operand};
use recut_index::{Code, code, word_offsets};
use recut_model::{Refusal, Span};

use super::arguments::{self, Argument, Passing};
use super::callee::Callee;
use crate::flow::{Effect, Unit, completes};
use crate::rewrites::Rewrites;

pub struct Site<'a> {
    pub callee: &'a Callee<'a>,
    pub caller: &'a Unit<'a>,
    pub call: CallId,
    /// From the file inwards to the call.
    pub path: &'a [&'a Node],
    /// Replacements within the function's text: first for imports, then for its variables.
    pub respellings: Vec<(Span, Code)>,
    /// Variables that inlining has put in this file, each with the span of its function.
    pub introduced: &'a mut Vec<(Span, Name)>,
}

fn bracketed(operand: Operand, needs: u8) -> Code {
    if operand.binds < needs {
        code!["(", operand.code, ")"]
    } else {
        operand.code
    }
}

impl Site<'_> {
    fn node(&self) -> &Node {
        self.path[self.path.len() - 1]
    }

    /// The position in `path` of the statement that holds the call.
    fn statement(&self) -> usize {
        self.path
            .iter()
            .rposition(|node| node.form == Form::Block)
            .map_or(0, |block| block + 1)
    }

    fn is_whole(&self, form: &Form) -> bool {
        self.statement() + 2 == self.path.len() && self.path[self.statement()].form == *form
    }

    fn refuse(&self, reason: &str) -> Refusal {
        self.caller.blocked(
            self.node().span,
            reason,
            "Give this call a statement of its own first, or keep the function.",
        )
    }

    pub fn expand(mut self, rewrites: &mut Rewrites) -> Result<(), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let arguments = arguments::of(callee, caller, self.call, self.path[self.path.len() - 1])?;
        self.rename_locals();
        let (mut statements, whole_result) = self.pass(&arguments, rewrites)?;
        let statement = self.path[self.statement()];
        if let Some(early) = callee.early_return {
            if !self.is_whole(&Form::Return) || completes(callee.unit, callee.body.statements()) {
                return self.expand_with_one_exit(early, &arguments, statements, rewrites);
            }
            statements.push(self.copy_statements(callee.body.statements()));
            rewrites.replace(statement.span, Code::join(statements, "\n"));
            return Ok(());
        }
        statements.extend(
            (!callee.statements.is_empty()).then(|| self.copy_statements(callee.statements)),
        );
        let result = self.result(whole_result)?;
        let last = callee
            .body
            .statements()
            .last()
            .filter(|_| callee.result.is_some() && !statements.is_empty());
        statements.extend(last.and_then(|last| self.comments_above(last)));
        if self.is_whole(&Form::Discard) {
            let acts = |node: &Node| {
                node.own()
                    .any(|node| callee.outward_effect(node) >= Effect::Acts)
            };
            let has_effect = callee.result.is_some_and(acts)
                || arguments
                    .iter()
                    .any(|one| one.passing == Passing::Substituted && !one.effect.can_be_dropped());
            let keeps = has_effect || caller.habits.rejects_unused_variables;
            statements.extend(
                result
                    .filter(|_| keeps)
                    .map(|value| caller.dialect.discard(caller.program, caller.file, value)),
            );
            if statements.is_empty() && self.path[self.statement() - 1].children.len() == 1 {
                statements.extend(caller.dialect.filler().map(Code::from));
            }
            rewrites.replace(statement.span, Code::join(statements, "\n"));
            return Ok(());
        }
        let absent = caller.dialect.absent().map(|text| Operand {
            code: text.into(),
            binds: ATOM,
        });
        let result = result
            .or(absent)
            .ok_or_else(|| self.refuse("the function gives no value to put here"))?;
        let parent = self.path[self.path.len() - 2];
        let is_called = parent.form == Form::Call && std::ptr::eq(&parent.children[0], self.node());
        if is_called
            && callee
                .result
                .is_some_and(|result| !matches!(result.form, Form::Function | Form::Call))
        {
            return Err(self.refuse("the result is called at once, and might gain a receiver"));
        }
        if !statements.is_empty() {
            let hoisted = arguments
                .iter()
                .filter(|one| one.passing != Passing::Substituted)
                .map(|one| one.effect);
            let body = callee
                .statements
                .iter()
                .flat_map(Node::own)
                .map(|node| callee.outward_effect(node));
            self.require_hoistable(hoisted.chain(body).max().unwrap_or(Effect::Constant))?;
            rewrites.replace(
                Span::at(statement.span.start),
                Code::join(statements, "\n").then("\n"),
            );
        }
        // Two signs side by side would be read as one operator.
        let before = &caller.source().text[..self.node().span.start as usize];
        let would_join = before.ends_with(['-', '+']) && result.code.text().starts_with(['-', '+']);
        rewrites.replace(
            self.node().span,
            bracketed(result, if would_join { ATOM } else { self.node().needs }),
        );
        Ok(())
    }

    /// Where the body returns early, the dialect may be able to write it without doing so.
    fn expand_with_one_exit(
        &mut self,
        early: &Node,
        arguments: &[Argument],
        mut statements: Vec<Code>,
        rewrites: &mut Rewrites,
    ) -> Result<(), Refusal> {
        let (callee, caller, statement) = (self.callee, self.caller, self.path[self.statement()]);
        let assigned = statement.children.get(1).filter(|target| {
            self.is_whole(&Form::Assign)
                && matches!(target.form, Form::Name(_))
                && caller
                    .text(Span::new(target.span.end, self.node().span.start))
                    .trim()
                    == "="
        });
        let is_whole = assigned.is_some() || self.is_whole(&Form::Discard);
        let temporary = (!is_whole).then(|| self.fresh_name("result"));
        let target = assigned
            .map(|target| caller.text(target.span))
            .or(temporary.as_deref());
        let body = caller.dialect.with_one_exit(
            caller.program,
            callee.unit.file,
            callee.body,
            &self.respellings,
            target,
        );
        statements.push(body.ok_or_else(|| {
            callee.unit.blocked(
                early.span,
                "this `return` would leave the caller",
                "Give the function one way out first.",
            )
        })?);
        let Some(temporary) = temporary else {
            rewrites.replace(statement.span, Code::join(statements, "\n"));
            return Ok(());
        };
        let inside = callee.body.own().filter(|node| node.form != Form::Return);
        let effects = inside
            .map(|node| callee.outward_effect(node))
            .chain(arguments.iter().map(|one| one.effect));
        self.require_hoistable(effects.max().unwrap_or(Effect::Constant))?;
        rewrites.replace(
            Span::at(statement.span.start),
            Code::join(statements, "\n").then("\n"),
        );
        rewrites.replace(self.node().span, temporary.as_str().into());
        Ok(())
    }

    /// Substitutes or binds each argument. Returns the statements that go first and, where the
    /// function's result is just a parameter, that argument.
    fn pass(
        &mut self,
        arguments: &[Argument],
        rewrites: &Rewrites,
    ) -> Result<(Vec<Code>, Option<Operand>), Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let (program, dialect) = (caller.program, caller.dialect);
        let (mut statements, mut whole_result) = (Vec::new(), None);
        for argument in arguments {
            let mut value = match argument.node {
                Some(node) if argument.is_default => Operand {
                    code: self.copy(node.span),
                    binds: node.binds,
                },
                Some(node) => Operand {
                    code: rewrites.code(node.span),
                    binds: node.binds,
                },
                None => Operand {
                    code: dialect.absent().unwrap_or_default().into(),
                    binds: ATOM,
                },
            };
            let Some(input) = argument
                .input
                .map(|input| &callee.inputs[input])
                .filter(|_| argument.passing != Passing::Discarded)
            else {
                statements.extend(
                    (!argument.effect.can_be_dropped())
                        .then(|| dialect.discard(program, caller.file, value)),
                );
                continue;
            };
            if let Some((param, node)) = input
                .decl
                .zip(argument.node)
                .filter(|_| !argument.is_default)
            {
                value = dialect.convert(program, param, caller.file, node, value)?;
            }
            if argument.passing == Passing::Bound {
                let name = self.fresh_name(
                    input
                        .decl
                        .filter(|_| !input.is_receiver)
                        .map_or("receiver", |param| &program.decl(param).name),
                );
                statements.push(dialect.bind(
                    program,
                    caller.file,
                    &name,
                    input.decl.unwrap_or(callee.function),
                    input.is_changed,
                    value.code,
                ));
                value = Operand {
                    code: name.as_str().into(),
                    binds: ATOM,
                };
            }
            for node in &input.uses {
                if callee
                    .result
                    .is_some_and(|result| std::ptr::eq(result, *node))
                {
                    whole_result = Some(value.clone());
                }
                self.respellings.push(
                    callee
                        .unit
                        .respell(node.span, bracketed(value.clone(), node.needs)),
                );
            }
        }
        Ok((statements, whole_result))
    }

    fn result(&self, whole_result: Option<Operand>) -> Result<Option<Operand>, Refusal> {
        let (callee, Some(node)) = (self.callee, self.callee.result) else {
            return Ok(None);
        };
        let value = whole_result.unwrap_or_else(|| Operand {
            code: self.copy(node.span),
            binds: node.binds,
        });
        self.caller
            .dialect
            .convert(
                self.caller.program,
                callee.function,
                callee.unit.file,
                node,
                value,
            )
            .map(Some)
    }

    fn copy(&self, span: Span) -> Code {
        Code::copied(
            self.caller.program,
            self.callee.unit.file,
            span,
            &self.respellings,
        )
    }

    fn copy_statements(&self, statements: &[Node]) -> Code {
        let whole = Span::new(
            statements[0].span.start,
            statements[statements.len() - 1].span.end,
        );
        let commented = self.callee.unit.source().with_comments(whole);
        self.copy(Span::new(
            commented.start.max(self.callee.definition.span.start),
            commented
                .end
                .min(self.callee.definition.span.end.max(whole.end)),
        ))
    }

    fn comments_above(&self, statement: &Node) -> Option<Code> {
        let above = Span::new(
            self.callee
                .unit
                .source()
                .with_comments(statement.span)
                .start,
            statement.span.start,
        );
        let length = self.callee.unit.text(above).trim_end().len() as u32;
        (length > 0).then(|| self.copy(Span::new(above.start, above.start + length)))
    }

    fn rename_locals(&mut self) {
        let callee = self.callee;
        // An import can't take another name in place, so the dialect has made sure that its own is free.
        let is_import =
            |decl| callee.unit.program.decl(decl).kind == recut_index::facts::Kind::Import;
        for (decl, mentions) in callee.locals.iter().filter(|(decl, _)| !is_import(*decl)) {
            let name = &callee.unit.program.decl(*decl).name;
            // A variable of an expression can meet only the arguments.
            let in_arguments = || {
                word_offsets(self.caller.text(self.node().span), name)
                    .next()
                    .is_some()
            };
            let is_own = callee
                .unit
                .function_around(callee.unit.program.decl(*decl).span)
                .is_some_and(|around| std::ptr::eq(around, callee.definition));
            if (is_own && !callee.statements.is_empty()) || in_arguments() {
                let fresh = self.fresh_name(name);
                let changed = mentions.iter().filter(|_| fresh != *name);
                self.respellings
                    .extend(changed.map(|&span| callee.unit.respell(span, fresh.as_str().into())));
            }
        }
    }

    /// `wanted`, numbered if the caller or the body has another use for it.
    fn fresh_name(&mut self, wanted: &str) -> Name {
        let (caller, callee) = (self.caller, self.callee);
        let scope = caller
            .function_around(self.node().span)
            .map_or(Span::new(0, u32::MAX), |function| function.span);
        let is_in_callee =
            |span: Span| caller.file == callee.unit.file && callee.definition.span.covers(span);
        let is_taken = |name: &Name| {
            let mut mentions =
                word_offsets(&caller.source().text, name).map(|at| Span::at(at as u32));
            let is_name = |span: Span| {
                caller.named_at(span.start).is_some() || caller.reference_at(span.start).is_some()
            };
            mentions.any(|span| scope.covers(span) && !is_in_callee(span) && is_name(span))
                || self.introduced.contains(&(scope, name.clone()))
                || (name != wanted
                    && word_offsets(callee.unit.text(callee.definition.span), name)
                        .next()
                        .is_some())
        };
        let joint = if caller.habits.is_snake_case { "_" } else { "" };
        let mut names = std::iter::once(wanted.into())
            .chain((2..).map(|number| Name::from(format!("{wanted}{joint}{number}"))));
        let name = names.find(|name| !is_taken(name)).unwrap_or_default();
        self.introduced.push((scope, name.clone()));
        name
    }

    /// Statements go before the call's own, so the call must be the first thing in it that matters.
    fn require_hoistable(&self, effect: Effect) -> Result<(), Refusal> {
        for pair in self.path[self.statement()..].windows(2) {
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
            // Looking up the method that is about to be called reads only its object.
            let earlier =
                parent.children[..position]
                    .iter()
                    .enumerate()
                    .flat_map(|(index, node)| match node.form {
                        Form::Load if index == 0 && parent.form == Form::Call => &node.children[..],
                        _ => std::slice::from_ref(node),
                    });
            let mut earlier = earlier.filter(|node| !matches!(node.form, Form::Tied(_)));
            if earlier.any(|node| !self.caller.effect(node).commutes_with(effect)) {
                return Err(self.refuse(
                    "the body's statements would run ahead of an earlier part of this statement",
                ));
            }
        }
        Ok(())
    }
}
