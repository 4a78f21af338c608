//! Replaces every call of a function by its body, and removes the function.
//!
//! ```text
//! function margin(price, cost = 1) {
//!   return price - cost;
//! }
//! show(margin(a, b + 4) * 2);        =>    show((a - (b + 4)) * 2);
//! ```
//!
//! A call evaluates its arguments, then runs the body. Binding each argument to a new variable and
//! copying the body does just that, and every tidier form is shown to be the same: `arguments`
//! substitutes one only if it passes nothing that it doesn't commute with, `hoisting` puts the
//! statements ahead only of what can't tell, and `exits` does without the `return`s. Where none of
//! those fits, the body becomes a function literal.

mod arguments;
mod callee;
mod comments;
mod exits;
mod hoisting;
mod names;
mod one_exit;
mod site;

use std::collections::BTreeSet;

use recut_index::facts::{CallId, Flags};
use recut_index::syntax::{Form, Inlining, Node, Operation, Strategy, Tree};
use recut_index::{Code, DeclRef, FileId, Program};
use recut_model::{Proposal, Refusal, Span};

use crate::flow::function_of;
use crate::rewrites::Rewrites;
use crate::uses::Uses;
use crate::{Changes, Promise, Wiring};
use callee::Callee;
use site::{Progress, Site, Style};

const OPERATION: Operation = Operation {
    name: "inline_function",
    advice: "Keep the function.",
};

pub fn inline_function<'a>(
    program: &'a Program<'a>,
    symbol: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let named = program.merged_with(program.locate(symbol)?);
    let is_implementation = |decl: &&DeclRef| program.decl(**decl).is(Flags::IMPLEMENTATION);
    let target = *named.iter().find(is_implementation).unwrap_or(&named[0]);
    let (home, own) = (
        Tree::open(program, target.file, OPERATION)?,
        program.decl(target),
    );
    let mut uses = Uses::of(program, target)?;
    comments::set_aside(&home, target, &mut uses)?;
    uses.require_only_calls(program, "it can't be removed")?;
    require_inlinable(&home, target, &uses)?;
    let callee = Callee::of(&home, function_of(program, target).unwrap_or(target))?;
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    wiring.forget(target);
    for file in uses
        .calls
        .iter()
        .map(|(file, _)| *file)
        .collect::<BTreeSet<_>>()
    {
        require_portable(&home, &callee, file)?;
        let mut respellings = wiring.carry(home.file, callee.body.span, file)?;
        for default in callee.inputs.iter().filter_map(|input| input.default) {
            respellings.extend(wiring.carry(home.file, default.span, file)?);
        }
        let calls = uses
            .calls
            .iter()
            .filter(|(other, _)| *other == file)
            .map(|(_, call)| *call);
        let (calls, caller): (Vec<_>, _) = (calls.collect(), home.other(file)?);
        let done = inline_in(&caller, &callee, calls.clone(), &respellings)?;
        comments::keep(&caller, &callee, &calls, done.rewrites.all(), &mut changes);
        done.redeclared
            .iter()
            .for_each(|&variable| changes.redirect(variable, None));
        uses.evidence.warnings.extend(done.warnings);
        done.rewrites.write(&mut changes);
    }
    release_variables(&callee, target, &mut changes);
    for &declaration in &uses.family {
        let extent = program.decl(declaration).extent;
        let whole = home.whole_of(declaration);
        let is_all_of = |block: &&Node| block.form == Form::Block && block.span == extent;
        let is_alone = home.path_to(extent).iter().skip(1).any(is_all_of);
        match home.printer().notation.filler.filter(|_| is_alone) {
            Some(filler) => changes.replace(home.file, whole, filler),
            None => changes.delete(home.file, whole),
        }
    }
    changes.evidence = uses.evidence;
    wiring.finish(&mut changes);
    if uses.is_public {
        changes.evidence.warnings.push(format!(
            "`{}` is public, and callers outside the repository lose it",
            own.name
        ));
    }
    changes.finish_checked(
        OPERATION.name,
        format!("inline {} at {} calls", own.name, uses.calls.len()),
        home.semantics.checking,
    )
}

/// The span of some of a function's statements, with the comments that belong to them.
pub(crate) fn with_own_comments(tree: &Tree, function: &Node, statements: &[Node]) -> Option<Span> {
    let whole = Span::new(statements.first()?.span.start, statements.last()?.span.end);
    let (commented, around) = (tree.commented(whole), function.span);
    Some(Span::new(
        commented.start.max(around.start),
        commented.end.min(around.end.max(whole.end)),
    ))
}

fn require_portable(home: &Tree, callee: &Callee, file: FileId) -> Result<(), Refusal> {
    let assigns_global = |it: &&Node| {
        home.variable(it)
            .is_some_and(|(decl, access)| access.assigns() && !home.is_local(decl))
    };
    let bound = home
        .file_bound(callee.body.statements())
        .or(callee.body.all().find(assigns_global));
    let Some(node) = bound.filter(|_| file != home.file) else {
        return Ok(());
    };
    let reason = format!(
        "`{}` would mean something else in another file",
        home.quote(node.span)
    );
    Err(home.blocked(node.span, reason))
}

/// The copies of the body declare the function's variables anew.
fn release_variables(callee: &Callee, target: DeclRef, changes: &mut Changes) {
    let (home, program) = (callee.tree, callee.tree.program);
    let facts = home.facts();
    let is_named_result = |decl: &DeclRef| {
        let at = program.decl(*decl).span;
        home.is_local(*decl) && callee.definition.children[0].span < at && at < callee.body.span
    };
    let named_results = facts
        .decl_ids()
        .map(|id| target.with(id))
        .filter(is_named_result);
    let variables = callee.inputs.iter().filter_map(|input| input.decl);
    let variables = variables.chain(callee.locals.iter().map(|(decl, _)| *decl));
    variables
        .chain(named_results)
        .for_each(|variable| changes.redirect(variable, None));
    // Where the body names a type parameter, the caller's own of that name stands in for it.
    program
        .decl(callee.function)
        .type_params
        .iter()
        .for_each(|&id| changes.redirect(target.with(id), None));
}

fn require_inlinable(home: &Tree, target: DeclRef, uses: &Uses) -> Result<(), Refusal> {
    let (program, own) = (home.program, home.decl(target));
    let is_recursive = |&(file, call): &(FileId, CallId)| {
        file == home.file && own.extent.covers(program.facts(file)[call].span)
    };
    let has_only_signatures =
        own.is(Flags::IMPLEMENTATION) && program.merged_with(target).len() == uses.family.len();
    let reason = if uses.family.len() > 1 && !has_only_signatures {
        "it has other declarations, such as overloads or overrides, so a call may run another body"
    } else if uses.calls.is_empty() {
        "nothing calls it"
    } else if uses.calls.iter().any(is_recursive) {
        "it calls itself"
    } else if !own.kind.is_function() && !home.backend.is_constant(program, target, target) {
        "it may be given another value"
    } else {
        return Ok(());
    };
    Err(home.blocked(
        own.span,
        format!("`{}` can't be inlined: {reason}", own.name),
    ))
}

fn inline_in<'a>(
    caller: &'a Tree<'a>,
    callee: &Callee,
    mut calls: Vec<CallId>,
    respellings: &[(Span, Code)],
) -> Result<Progress<'a>, Refusal> {
    let (facts, rewrites) = (caller.facts(), Rewrites::new(caller, Vec::new()));
    let mut done = Progress {
        rewrites,
        introduced: Vec::new(),
        kept: Vec::new(),
        redeclared: Vec::new(),
        warnings: Vec::new(),
    };
    // In the order that they run, which puts an argument's call before the one that takes it.
    calls.sort_by_key(|&call| (facts[call].span.end, facts[call].span.len()));
    for call in calls.into_iter().map(|id| &facts[id]) {
        let mut path = caller.path_to(call.span);
        let node = path
            .iter()
            .rposition(|it| it.form == Form::Call && it.span == call.span);
        let unmodelled =
            "this call is in a macro's input, or in other syntax that recut doesn't model";
        path.truncate(node.ok_or_else(|| caller.blocked(call.span, unmodelled))? + 1);
        let Callee {
            function,
            tree: home,
            definition,
            body,
            ..
        } = *callee;
        let (path, inner) = (&path[..], done.rewrites.all());
        let inlining = Inlining {
            function,
            home,
            definition,
            body,
            caller,
            call,
            path,
            respellings,
            inner,
        };
        let limits = match caller.backend.strategy(&inlining)? {
            Strategy::Shared(limits) => limits,
            Strategy::Written(span, code) => {
                done.rewrites.replace(span, code);
                continue;
            }
        };
        callee.require_movable(&limits)?;
        let attempt = |style| {
            let next = Site::new(callee, &inlining, &limits, style, done.clone()).expand()?;
            caller
                .require_still_used(next.rewrites.all())
                .map(|()| next)
        };
        let plainer = || attempt(Style::Terse).or_else(|_| attempt(Style::Literal));
        done = attempt(Style::Tidy).or_else(|refusal| plainer().map_err(|_| refusal))?;
    }
    Ok(done)
}
