//! Puts the call's arguments in the place of the parameters.

use recut_index::Code;
use recut_index::syntax::{Node, Operand};
use recut_model::Refusal;

use super::{Site, Style, atom, bracketed};
use crate::flow::Unit;
use crate::inline::arguments::{Argument, Passing};
use crate::inline::callee::Input;

impl<'s, 'a> Site<'s, 'a> {
    /// Substitutes or binds each argument, and returns the statements that go first.
    pub(super) fn pass(&mut self, arguments: &[Argument]) -> Result<Vec<Code>, Refusal> {
        let (callee, caller) = (self.callee, self.caller);
        let (program, backend) = (caller.program, caller.backend);
        let mut statements = Vec::new();
        for argument in arguments {
            let plain = match argument.node {
                Some(node) if argument.is_default => self.operand(node),
                Some(node) => self.done.operand(node),
                None => atom(backend.absent().unwrap_or_default()),
            };
            let input = argument.input.map(|input| &callee.inputs[input]);
            let Some(input) = input.filter(|_| argument.passing != Passing::Discarded) else {
                let is_needed = !argument.effect.can_be_dropped();
                statements.extend(is_needed.then(|| backend.discard(program, caller.file, plain)));
                continue;
            };
            let given = input
                .decl
                .zip(argument.node)
                .filter(|_| !argument.is_default);
            let converted = || match given {
                Some((param, node)) => {
                    backend.convert(program, param, caller.file, node, plain.clone())
                }
                None => Ok(plain.clone()),
            };
            let mut variable = None;
            let is_converted_often = self.style == Style::Tidy
                && input.uses.len() > 1
                && converted().is_ok_and(|value| value.code != plain.code);
            if argument.passing == Passing::Bound || is_converted_often {
                let name = self.name_for(input, argument);
                statements.push(self.bind(&name, input, argument, converted()?.code)?);
                variable = Some(atom(&name));
            }
            for used in &input.uses {
                let is_as_it_is = given.is_some_and(|(param, node)| {
                    backend.converts_itself(
                        program,
                        param,
                        (caller.file, node.span),
                        (callee.unit.file, used.span),
                    )
                });
                let value = match &variable {
                    Some(variable) => variable.clone(),
                    None if is_as_it_is => plain.clone(),
                    None => converted()?,
                };
                self.substitute(used, value)?;
            }
        }
        Ok(statements)
    }

    fn bind(
        &self,
        name: &str,
        input: &Input,
        argument: &Argument,
        value: Code,
    ) -> Result<Code, Refusal> {
        let Unit {
            program,
            file,
            backend,
            ..
        } = *self.caller;
        let param = input.decl.unwrap_or(self.callee.function);
        let Some(parts) = &argument.gathered else {
            return Ok(backend.bind(program, file, name, param, input.is_changed, value));
        };
        let values = parts
            .iter()
            .map(|part| self.done.operand(part).code)
            .collect();
        backend
            .bind_rest(program, file, name, param, values)
            .ok_or_else(|| {
                let reason =
                    "this parameter gathers arguments, and the list can't be written at the call";
                self.callee
                    .unit
                    .blocked(program.decl(param).extent, reason, "Keep the function.")
            })
    }

    fn substitute(&mut self, used: &Node, value: Operand) -> Result<(), Refusal> {
        let unit = self.callee.unit;
        // An argument that was a call may have become a member by now.
        if unit.backend.takes_as_reference(
            unit.program,
            unit.file,
            &unit.root.path_to(used.span),
            &value.code.text(),
        ) && !value.code.text().chars().all(recut_index::is_word_char)
        {
            return Err(
                self.refuse("the body would take an argument itself, where it had only its value")
            );
        }
        self.respellings
            .push(unit.respell(used.span, bracketed(value.clone(), used.needs)));
        self.substitutes.push((used.span, value));
        Ok(())
    }
}
