//! Decides, for one call, which arguments can stand in for their parameters and which must be
//! evaluated first. Each is still evaluated at most once, and none changes places with an effect.

use recut_index::Value;
use recut_index::facts::CallId;
use recut_index::outline::{Form, Node};
use recut_model::Refusal;

use super::callee::{Callee, Step};
use crate::flow::{Effect, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Substituted,
    Bound,
    /// Evaluated for its effect alone.
    Discarded,
}

pub struct Argument<'a> {
    /// The position of its input. `None` if the function has no parameter for it.
    pub input: Option<usize>,
    /// `None` where the call leaves it out and it has no default.
    pub node: Option<&'a Node>,
    /// It is the default, written in the function's own file.
    pub is_default: bool,
    pub effect: Effect,
    pub passing: Passing,
}

fn is_atom(node: &Node) -> bool {
    matches!(node.form, Form::Name(_) | Form::Literal(_) | Form::This)
}

/// The call's arguments in the order that they are evaluated, then the defaults that it relies on.
pub fn of<'a>(
    callee: &Callee<'a>,
    caller: &Unit,
    call: CallId,
    node: &'a Node,
) -> Result<Vec<Argument<'a>>, Refusal> {
    let mut arguments = given(callee, caller, call, node)?;
    for (position, input) in callee.inputs.iter().enumerate() {
        if arguments.iter().any(|one| one.input == Some(position)) || input.uses.is_empty() {
            continue;
        }
        let is_fixed = |node: &Node| {
            callee.unit.effect(node) == Effect::Constant
                && (is_atom(node) || !callee.unit.habits.evaluates_defaults_once)
        };
        if input.is_receiver
            || !input
                .default
                .map_or(caller.dialect.absent().is_some(), is_fixed)
        {
            return Err(caller.blocked(
                node.span,
                "this call leaves out an argument whose value can't be written here",
                "Pass it explicitly first.",
            ));
        }
        arguments.push(Argument {
            input: Some(position),
            node: input.default,
            is_default: true,
            effect: Effect::Constant,
            passing: Passing::Substituted,
        });
    }
    choose(callee, caller, &mut arguments);
    Ok(arguments)
}

fn given<'a>(
    callee: &Callee,
    caller: &Unit,
    call: CallId,
    node: &'a Node,
) -> Result<Vec<Argument<'a>>, Refusal> {
    let (program, facts) = (caller.program, &caller.source().facts[call]);
    let unclear = || {
        caller.blocked(
            node.span,
            "it isn't known which parameter each of these arguments goes to",
            "Write the arguments out first.",
        )
    };
    let unbound = program
        .eval(caller.file, facts.callee)
        .values()
        .iter()
        .any(|value| matches!(value, Value::Function { unbound: true, .. }));
    let function = Value::Function {
        decl: callee.function,
        bindings: Default::default(),
        unbound,
    };
    let signature = program
        .signatures(&function, caller.file)
        .and_then(|all| all.into_iter().next())
        .ok_or_else(unclear)?;
    let argument = |input, node: &'a Node| Argument {
        input,
        node: Some(node),
        is_default: false,
        effect: caller.effect(node),
        passing: Passing::Substituted,
    };
    let receiver = callee.inputs.iter().position(|input| {
        input.is_receiver
            && input
                .decl
                .is_none_or(|decl| !signature.params.contains(&decl))
    });
    let object = node
        .children
        .first()
        .filter(|target| target.form == Form::Load)
        .and_then(|target| target.children.first());
    let mut arguments: Vec<_> = object
        .map(|object| argument(receiver, object))
        .into_iter()
        .collect();
    for (position, written) in facts.args.iter().enumerate() {
        let value = node
            .children
            .iter()
            .skip(1)
            .find(|child| written.span.covers(child.span) || child.span.covers(written.span));
        let param = program.parameter_for(&signature, facts, position);
        let input = param.and_then(|param| {
            callee
                .inputs
                .iter()
                .position(|input| input.decl == Some(param))
        });
        arguments.push(argument(
            input,
            value.filter(|_| !written.spread).ok_or_else(unclear)?,
        ));
    }
    Ok(arguments)
}

fn choose(callee: &Callee, caller: &Unit, arguments: &mut [Argument]) {
    let steps = callee.steps();
    let strongest = arguments
        .iter()
        .map(|one| one.effect)
        .chain(steps.iter().map(|step| callee.outward_effect(step.node)))
        .max();
    let is_stable = |one: &Argument| {
        one.effect
            .commutes_with(strongest.unwrap_or(Effect::Constant))
    };
    for argument in arguments.iter_mut() {
        let Some(input) = argument
            .input
            .map(|position| &callee.inputs[position])
            .filter(|input| !input.uses.is_empty())
        else {
            argument.passing = Passing::Discarded;
            continue;
        };
        let is_once = input.uses.len() == 1
            && steps
                .iter()
                .any(|step| std::ptr::eq(step.node, input.uses[0]) && !step.is_repeated);
        let can_repeat = argument.node.is_none_or(is_atom) && is_stable(argument);
        let may_change_later = || {
            let variable = argument
                .node
                .filter(|_| !argument.is_default)
                .and_then(|node| caller.variable(node));
            let is_reassigned = |decl| {
                caller
                    .uses(decl)
                    .iter()
                    .filter(|one| one.access.changes())
                    .count()
                    > 1
                    || caller.habits.declares_by_assignment
            };
            argument.effect >= Effect::Memory
                || argument
                    .node
                    .is_some_and(|node| node.all().any(|part| part.form == Form::This))
                || variable.is_some_and(|(decl, _)| {
                    argument.effect == Effect::Local && is_reassigned(decl)
                })
        };
        // Loading a member may fail, and calling one passes its object along.
        let is_exposed = |used: &&Node| {
            let is_callee = |step: &Step| {
                step.node.form == Form::Call
                    && step
                        .node
                        .children
                        .first()
                        .is_some_and(|callee| std::ptr::eq(callee, *used))
            };
            steps.iter().any(|step| {
                is_callee(step) || (std::ptr::eq(step.node, *used) && step.is_conditional)
            })
        };
        let loads = argument
            .node
            .is_some_and(|node| node.own().any(|part| part.form == Form::Load));
        if (loads && input.uses.iter().any(is_exposed))
            || input.is_changed
            || !(is_once || can_repeat)
            || (input.is_captured && may_change_later())
        {
            argument.passing = Passing::Bound;
        }
    }
    if !keeps_order(callee, arguments) {
        let unstable = arguments
            .iter_mut()
            .filter(|one| one.passing == Passing::Substituted && !is_stable(one));
        unstable.for_each(|one| one.passing = Passing::Bound);
    }
}

/// Whether each substituted argument, evaluated where the body uses it, passes nothing that it
/// doesn't commute with: a later argument, or a step of the body.
fn keeps_order(callee: &Callee, arguments: &[Argument]) -> bool {
    let mut done: Vec<_> = arguments
        .iter()
        .map(|one| one.passing != Passing::Substituted)
        .collect();
    let mut body = Effect::Constant;
    for step in callee.steps() {
        let is_use = |one: &Argument| {
            one.input.is_some_and(|input| {
                callee.inputs[input]
                    .uses
                    .iter()
                    .any(|node| std::ptr::eq(*node, step.node))
            })
        };
        let Some(position) = arguments
            .iter()
            .position(|one| one.passing == Passing::Substituted && is_use(one))
        else {
            body = body.max(callee.outward_effect(step.node));
            continue;
        };
        let effect = arguments[position].effect;
        let mut later = arguments
            .iter()
            .zip(&done)
            .skip(position + 1)
            .filter(|(_, is_done)| **is_done);
        let may_be_skipped = step.is_conditional || callee.early_return.is_some();
        if !effect.commutes_with(body)
            || later.any(|(other, _)| !effect.commutes_with(other.effect))
            || (may_be_skipped && !effect.can_be_dropped())
        {
            return false;
        }
        done[position] = true;
    }
    true
}
