//! Decides, for one call, which arguments can stand in for their parameters and which must be
//! evaluated first. Each is still evaluated at most once, and none changes places with an effect.

use recut_index::facts::Ref;
use recut_index::syntax::{Effect, Form, Node, Tags, Tree};
use recut_index::{DeclRef, Value};
use recut_model::Refusal;

use super::callee::{Callee, Input};
use super::site::Site;
use super::site::Style;
use crate::flow::{Step, may_be_read_late};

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

impl<'a> Argument<'a> {
    fn new(input: Option<usize>, node: Option<&'a Node>, effect: Effect) -> Self {
        Self {
            input,
            node,
            gathered: None,
            is_default: false,
            effect,
            passing: Passing::Substituted,
        }
    }
}

fn is_atom(node: &Node) -> bool {
    matches!(node.form, Form::Name(_) | Form::Literal(_) | Form::This)
}

/// The call's arguments in the order that they are evaluated, then the defaults that it relies on.
pub fn of<'a>(site: &Site<'a, '_>) -> Result<Vec<Argument<'a>>, Refusal> {
    let (callee, caller) = (site.callee, site.caller);
    let mut arguments = given(site)?;
    gather(site, &mut arguments);
    let is_fixed = |node: &Node| {
        callee.tree.effect(node) == Effect::Constant
            && (is_atom(node) || !callee.tree.semantics.evaluates_defaults_once)
    };
    for (position, input) in callee.inputs.iter().enumerate() {
        if arguments.iter().any(|one| one.input == Some(position)) || input.uses.is_empty() {
            continue;
        }
        if input.is_receiver
            || !input
                .default
                .map_or(site.print.notation.absent.is_some(), is_fixed)
        {
            let reason = "this call leaves out an argument whose value can't be written here";
            return Err(caller
                .blocked(site.node().span, reason)
                .next("Pass it explicitly first."));
        }
        let left_out = Argument::new(Some(position), input.default, Effect::Constant);
        arguments.push(Argument {
            is_default: true,
            ..left_out
        });
    }
    choose(site, &mut arguments);
    Ok(arguments)
}

/// Makes one argument of those that go to a parameter that gathers them.
fn gather(site: &Site, arguments: &mut Vec<Argument>) {
    let mut inputs = site.callee.inputs.iter();
    let rest = inputs.position(|input| input.is_rest && !input.uses.is_empty());
    if rest.is_some() && !site.inlining.call.args.iter().any(|one| one.spread) {
        let parts: Vec<_> = arguments.extract_if(.., |one| one.input == rest).collect();
        let effect = parts
            .iter()
            .fold(Effect::Constant, |all, one| all.max(one.effect));
        let gathered = Some(parts.iter().filter_map(|one| one.node).collect());
        arguments.push(Argument {
            gathered,
            ..Argument::new(rest, None, effect)
        });
    }
}

fn given<'a>(site: &Site<'a, '_>) -> Result<Vec<Argument<'a>>, Refusal> {
    let (callee, caller, node) = (site.callee, site.caller, site.node());
    let (program, facts) = (caller.program, site.inlining.call);
    let unclear = || {
        caller
            .blocked(
                node.span,
                "it isn't known which parameter each of these arguments goes to",
            )
            .next("Write the arguments out first.")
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
    let argument = |input, node: &'a Node| Argument::new(input, Some(node), caller.effect(node));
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
            [list] if is_list && value.is(Tags::SPREAD) => Some(list),
            _ => is_list.then_some(value),
        });
        arguments.push(argument(
            if is_list { rest } else { input },
            value.ok_or_else(unclear)?,
        ));
    }
    Ok(arguments)
}

fn choose<'a>(site: &Site<'a, '_>, arguments: &mut [Argument<'a>]) {
    let (callee, caller, style, steps) =
        (site.callee, site.caller, site.style, site.callee.steps());
    let of_body = steps.iter().map(|step| callee.outward_effect(step.node));
    let strongest = arguments
        .iter()
        .map(|one| one.effect)
        .chain(of_body)
        .fold(Effect::Constant, Effect::max);
    let is_stable = |one: &Argument| one.effect.commutes_with(strongest);
    // Reading a member twice gives one value, but making an object twice gives two.
    let is_read = |part: &Node| {
        is_atom(part)
            || (style == Style::Terse && part.form == Form::Load && !part.is(Tags::ALLOCATES))
    };
    let is_read_late =
        |used: &&Node| may_be_read_late(callee.tree, &callee.tree.path_to(used.span));
    for argument in arguments.iter_mut() {
        let input = argument.input.map(|position| &callee.inputs[position]);
        let Some(input) = input.filter(|input| !input.uses.is_empty()) else {
            argument.passing = Passing::Discarded;
            continue;
        };
        let is_once = matches!(input.uses[..], [only] if steps.iter().any(|it| it.node.same(only) && !it.is_repeated));
        let can_repeat =
            argument.node.is_none_or(|it| it.all().all(is_read)) && is_stable(argument);
        let mut parts = argument
            .node
            .filter(|_| !argument.is_default)
            .into_iter()
            .flat_map(Node::all);
        let must_bind = may_skip_a_load(callee, argument, input, &steps)
            || argument.gathered.is_some()
            || (input.is_receiver && site.limits.receiver.is_some())
            || (style != Style::Terse && is_tested_literal(argument, input, &steps))
            || input
                .uses
                .iter()
                .any(|used| site.stand_in(argument, input, used).is_none())
            || input.is_changed
            || (argument.effect >= Effect::Memory && input.uses.iter().any(is_read_late))
            || meets_a_named_parameter(site, argument, input)
            || !(is_once || can_repeat)
            || (input.is_captured
                && (argument.effect >= Effect::Memory
                    || parts.any(|it| may_change(caller, input, it))));
        if must_bind {
            argument.passing = Passing::Bound;
        }
    }
    if !keeps_order(callee, arguments) {
        for one in arguments
            .iter_mut()
            .filter(|one| one.passing == Passing::Substituted && !is_stable(one))
        {
            one.passing = Passing::Bound;
        }
    }
}

/// Whether the argument would land in a closure with a parameter that has one of its names, and
/// that can't be renamed because a call may name it.
fn meets_a_named_parameter(site: &Site, argument: &Argument, input: &Input) -> bool {
    let is_met = |&(decl, _): &(DeclRef, _)| {
        let name = &site.caller.decl(decl).name;
        site.callee.is_named_by_calls(decl)
            && (argument.node).is_some_and(|it| site.caller.is_mentioned(name, it.span))
    };
    input.is_captured && site.callee.locals.iter().any(is_met)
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
                        && parts.iter().any(|part| part.is_literal())
                }
                _ => false,
            })
    };
    let is_literal = argument.node.is_none_or(|node| node.is_literal());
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
fn may_change(caller: &Tree, input: &Input, part: &Node) -> bool {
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
    let is_in_loop = |at| caller.path_to(at).iter().any(|node| node.is_loop());
    let is_shared_by_turns = |at| {
        // In Go before 1.22, a loop's own variable is one for all its turns.
        let mut around = caller.path_to(at).into_iter();
        let holder = around.rfind(|node| matches!(node.form, Form::Loop { .. } | Form::Block));
        if holder.is_some_and(|node| node.form != Form::Block) {
            return true;
        }
        let scope = caller.decl(decl).scope;
        let is_outside = |name: &&Ref| !is_in_loop(name.span);
        is_in_loop(at)
            && (caller.semantics.declares_by_assignment
                || caller
                    .facts()
                    .refs
                    .iter()
                    .filter(|name| name.scope == scope)
                    .any(|name| is_outside(&name)))
    };
    writes
        .iter()
        .any(|one| one.span != caller.decl(decl).span || is_shared_by_turns(one.span))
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
