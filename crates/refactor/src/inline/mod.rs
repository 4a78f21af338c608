//! Replaces every call of a function by its body, and removes the function.
//!
//! ```text
//! function margin(price, cost = 1) {
//!   return price - cost;
//! }
//! show(margin(a, b + 4) * 2);        =>    show((a - (b + 4)) * 2);
//! ```

mod arguments;
mod callee;
mod comments;
mod exits;
mod hoisting;
mod names;
mod site;

use std::collections::BTreeSet;

use recut_index::facts::{CallId, Flags};
use recut_index::syntax::{Form, Inlining, Node};
use recut_index::{Code, DeclRef, FileId, Program};
use recut_model::{Proposal, Refusal, Span};

use crate::flow::{Unit, function_of};

use crate::uses::Uses;
use crate::{Changes, Promise, Wiring};
use callee::Callee;
use site::{Progress, Site, Style};

const OPERATION: &str = "inline_function";

pub fn inline_function<'a>(
    program: &'a Program<'a>,
    symbol: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let named = program.merged_with(program.locate(symbol)?);
    let is_implementation = |decl: &&DeclRef| program.decl(**decl).is(Flags::IMPLEMENTATION);
    let target = *named.iter().find(is_implementation).unwrap_or(&named[0]);
    let (home, own) = (
        Unit::open(program, target.file, OPERATION)?,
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
        let calls: Vec<_> = calls.collect();
        let caller = Unit::open(program, file, OPERATION)?;
        let done = inline_in(
            &caller,
            &callee,
            calls.clone(),
            &respellings,
            uses.calls.len() == 1,
        )?;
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
        let is_alone = home.root.path_to(extent).iter().skip(1).any(is_all_of);
        match home.backend.filler().filter(|_| is_alone) {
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
        OPERATION,
        format!("inline {} at {} calls", own.name, uses.calls.len()),
        home.semantics.checking,
    )
}

fn require_portable(home: &Unit, callee: &Callee, file: FileId) -> Result<(), Refusal> {
    let assigns_global = |node: &&Node| {
        home.variable(node)
            .is_some_and(|(decl, access)| access.assigns() && !home.is_local(decl))
    };
    let bound = || {
        home.file_bound_word(callee.body.span).or(callee
            .body
            .all()
            .find(assigns_global)
            .map(|node| node.span))
    };
    if let Some(word) = (file != home.file).then(bound).flatten() {
        return Err(home.blocked(
            word,
            format!(
                "`{}` would mean something else in another file",
                home.text(word)
            ),
            "Keep the function.",
        ));
    }
    Ok(())
}

/// The copies of the body declare the function's variables anew.
fn release_variables(callee: &Callee, target: DeclRef, changes: &mut Changes) {
    let (home, program) = (callee.unit, callee.unit.program);
    let facts = &home.source().facts;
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

fn require_inlinable(home: &Unit, target: DeclRef, uses: &Uses) -> Result<(), Refusal> {
    let (program, own) = (home.program, home.program.decl(target));
    let is_recursive = |&(file, call): &(FileId, CallId)| {
        file == home.file && own.extent.covers(program.facts(file)[call].span)
    };
    let has_only_signatures =
        own.is(Flags::IMPLEMENTATION) && program.merged_with(target).len() == uses.family.len();
    let reason = if uses.family.len() > 1 && !has_only_signatures {
        "it has other declarations, such as overloads or overrides, so a call may run another body"
    } else if own.is(Flags::DECORATED) && !home.backend.ignores_decorators(program, target) {
        "its decorator may change what a call does"
    } else if uses.calls.is_empty() {
        "nothing calls it"
    } else if uses.calls.iter().any(is_recursive) {
        "it calls itself"
    } else if !own.kind.is_function() && !home.backend.is_constant(program, target) {
        "it may be given another value"
    } else {
        return Ok(());
    };
    Err(home.blocked(
        own.span,
        format!("`{}` can't be inlined: {reason}", own.name),
        "Keep the function.",
    ))
}

fn inline_in<'a>(
    caller: &Unit<'a>,
    callee: &Callee,
    mut calls: Vec<CallId>,
    respellings: &[(Span, Code)],
    is_only_call: bool,
) -> Result<Progress<'a>, Refusal> {
    let (program, file) = (caller.program, caller.file);
    let mut done = Progress::new(program, file);
    // In the order that they run, which puts an argument's call before the one that takes it.
    calls.sort_by_key(|&call| {
        (
            program.facts(file)[call].span.end,
            program.facts(file)[call].span.len(),
        )
    });
    for call in calls {
        let span = program.facts(file)[call].span;
        let mut path = caller.root.path_to(span);
        let node = path
            .iter()
            .rposition(|node| node.form == Form::Call && node.span == span);
        let unmodelled = || {
            caller.blocked(
                span,
                "this call is in a macro's input, or in other syntax that recut doesn't model",
                "Keep the function.",
            )
        };
        path.truncate(node.ok_or_else(unmodelled)? + 1);
        let inlining = Inlining {
            function: callee.function,
            definition: callee.definition,
            file,
            call,
            path: &path,
            respellings,
            inner: done.rewrites.all(),
        };
        if let Some((span, code)) = caller.backend.expand(program, &inlining)? {
            done.rewrites.replace(span, code);
            continue;
        }
        callee.require_movable()?;
        let attempt = |style| {
            let next = Site::new(callee, caller, &inlining, style, done.clone()).expand()?;
            caller
                .require_still_used(next.rewrites.all())
                .map(|()| next)
        };
        // A function literal at each of several calls, or around one expression, would be worse than the function.
        let others = [Style::Terse, Style::Literal].into_iter();
        let mut others = others.filter(|&style| {
            style != Style::Literal || (is_only_call && !callee.statements.is_empty())
        });
        done = attempt(Style::Tidy)
            .or_else(|refusal| others.find_map(|style| attempt(style).ok()).ok_or(refusal))?;
    }
    Ok(done)
}
