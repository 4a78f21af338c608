//! Decides, for one call, which arguments can stand in for their parameters and which must be
//! evaluated first. Each is still evaluated at most once, and none changes places with an effect.

use recut_index::Value;
use recut_index::facts::{CallId, Ref};
use recut_index::syntax::{Form, Node};
use recut_model::Refusal;

use super::callee::{Callee, Input, Step};
use super::site::Style;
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
    /// The arguments that it is made of, if its parameter gathers them.
    pub gathered: Option<Vec<&'a Node>>,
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
    style: Style,
) -> Result<Vec<Argument<'a>>, Refusal> {
    let mut arguments = given(callee, caller, call, node)?;
    gather(callee, caller, call, &mut arguments);
    for (position, input) in callee.inputs.iter().enumerate() {
        if arguments.iter().any(|one| one.input == Some(position)) || input.uses.is_empty() {
            continue;
        }
        let is_fixed = |node: &Node| {
            callee.unit.effect(node) == Effect::Constant
                && (is_atom(node) || !callee.unit.semantics.evaluates_defaults_once)
        };
        if input.is_receiver
            || !input
                .default
                .map_or(caller.backend.absent().is_some(), is_fixed)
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
            gathered: None,
            is_default: true,
            effect: Effect::Constant,
            passing: Passing::Substituted,
        });
    }
    choose(callee, caller, &mut arguments, style);
    Ok(arguments)
}

/// Makes one argument of those that go to a parameter that gathers them.
fn gather(callee: &Callee, caller: &Unit, call: CallId, arguments: &mut Vec<Argument>) {
    let rest = callee
        .inputs
        .iter()
        .position(|input| input.is_rest && !input.uses.is_empty());
    let is_spread = caller.source().facts[call]
        .args
        .iter()
        .any(|one| one.spread);
    if rest.is_none() || is_spread {
        return;
    }
    let parts: Vec<_> = arguments.extract_if(.., |one| one.input == rest).collect();
    arguments.push(Argument {
        input: rest,
        node: None,
        gathered: Some(parts.iter().filter_map(|one| one.node).collect()),
        is_default: false,
        effect: parts
            .iter()
            .map(|one| one.effect)
            .max()
            .unwrap_or(Effect::Constant),
        passing: Passing::Bound,
    });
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
        gathered: None,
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
        // Where a spread argument must be all of the rest, it is that very list.
        let rest = callee.inputs.iter().position(|input| input.is_rest);
        let is_list = written.spread && caller.semantics.spreads_whole_lists && rest.is_some();
        let value = value.and_then(|value| match &value.children[..] {
            _ if !written.spread => Some(value),
            [list] if is_list && caller.text(value.span).ends_with("...") => Some(list),
            _ => is_list.then_some(value),
        });
        arguments.push(argument(
            if is_list { rest } else { input },
            value.ok_or_else(unclear)?,
        ));
    }
    Ok(arguments)
}

fn choose(callee: &Callee, caller: &Unit, arguments: &mut [Argument], style: Style) {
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
        // Reading a member twice gives one value, but making an object twice gives two.
        let is_read = |node: &Node| {
            style == Style::Terse
                && node.all().all(|part| {
                    is_atom(part)
                        || (part.form == Form::Load
                            && !caller.text(part.span).contains([':', '(', '`']))
                })
        };
        let can_repeat = argument
            .node
            .is_none_or(|node| is_atom(node) || is_read(node))
            && is_stable(argument);
        let given = argument.node.filter(|_| !argument.is_default);
        let may_change_later = || {
            argument.effect >= Effect::Memory
                || given.is_some_and(|node| node.all().any(|part| may_change(caller, input, part)))
        };
        let is_misread = |used: &&Node| {
            let (unit, path) = (callee.unit, callee.unit.root.path_to(used.span));
            given.is_some_and(|node| {
                unit.backend.takes_as_reference(
                    unit.program,
                    unit.file,
                    &path,
                    caller.text(node.span),
                )
            })
        };
        let reads_badly = style != Style::Terse && is_tested_literal(argument, input, &steps);

        if may_skip_a_load(callee, argument, input, &steps)
            || argument.gathered.is_some()
            || reads_badly
            || input.uses.iter().any(is_misread)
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

fn is_tested_literal(argument: &Argument, input: &Input, steps: &[Step]) -> bool {
    // `if true` and `"a" == "b"` say less than the parameter's name did.
    let is_tested = |used: &&Node| {
        steps
            .iter()
            .any(|step| match (&step.node.form, &step.node.children[..]) {
                (
                    Form::If | Form::Choice { .. } | Form::And | Form::Or | Form::Not,
                    [first, ..],
                ) => std::ptr::eq(first, *used),
                (Form::Compare { .. }, parts) => {
                    parts.iter().any(|part| std::ptr::eq(part, *used))
                        && parts
                            .iter()
                            .any(|part| matches!(part.form, Form::Literal(_)))
                }
                _ => false,
            })
    };
    let is_literal = argument
        .node
        .is_none_or(|node| matches!(node.form, Form::Literal(_)));
    is_literal && input.uses.iter().any(is_tested)
}

fn may_skip_a_load(callee: &Callee, argument: &Argument, input: &Input, steps: &[Step]) -> bool {
    // Loading a member may fail.
    let is_sure = |used: &&Node| {
        let is_plain = |step: &Step| std::ptr::eq(step.node, *used) && !step.is_conditional;
        steps.iter().any(is_plain)
            && callee
                .early_return
                .is_none_or(|early| used.span < early.span)
    };
    let loads = argument
        .node
        .is_some_and(|node| node.own().any(|part| part.form == Form::Load));
    loads && !input.uses.iter().any(is_sure)
}

/// Whether part of an argument may have another value by the time that a closure reads it.
fn may_change(caller: &Unit, input: &Input, part: &Node) -> bool {
    // A closure that can use the function's `this` would use the caller's in the same way.
    if part.form == Form::This {
        return input.decl.is_some() && part.children.is_empty();
    }
    let Some((decl, _)) = caller
        .variable(part)
        .filter(|(decl, _)| caller.is_local(*decl))
    else {
        return false;
    };
    let writes: Vec<_> = caller
        .uses(decl)
        .into_iter()
        .filter(|one| one.access.changes())
        .collect();
    let is_in_loop = |at| {
        caller
            .root
            .path_to(at)
            .iter()
            .any(|node| matches!(node.form, Form::Loop { .. }))
    };
    let is_shared_by_turns = |at| {
        // In Go before 1.22, a loop's own variable is one for all its turns.
        let mut around = caller.root.path_to(at).into_iter();
        let holder = around.rfind(|node| matches!(node.form, Form::Loop { .. } | Form::Block));
        if holder.is_some_and(|node| node.form != Form::Block) {
            return true;
        }
        let scope = caller.program.decl(decl).scope;
        let is_outside = |name: &&Ref| !is_in_loop(name.span);
        is_in_loop(at)
            && (caller.semantics.declares_by_assignment
                || caller
                    .source()
                    .facts
                    .refs
                    .iter()
                    .filter(|name| name.scope == scope)
                    .any(|name| is_outside(&name)))
    };
    writes
        .iter()
        .any(|one| one.span != caller.program.decl(decl).span || is_shared_by_turns(one.span))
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
