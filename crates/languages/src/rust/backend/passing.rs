//! How each variable reaches a new function. No borrow checker has the last word here, so whatever
//! these rules can't show to compile is refused.

use recut_index::facts::Kind;
use recut_index::syntax::{ExitKind, Fragment, Variable};
use recut_index::{Code, DeclRef, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node;

use super::modes::{self, Mode};
use super::types::{Ty, standard};
use super::{drops, inference, is_mutable, variable_type};
use crate::parsed::{Parsed, ancestors, enclosing, field, has_child, is_listed, parts};
use crate::rust::backend::borrowers::borrower;
use crate::rust::backend::precedence;
use crate::syntax::span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Shared,
    Exclusive,
}

pub struct Input {
    pub position: usize,
    pub passing: Passing,
    /// The parameter's type.
    pub of: Ty,
    pub is_mutated: bool,
}

const NEXT: &str = "Choose other lines.";

pub fn input(at: &Parsed, fragment: &Fragment, position: usize) -> Result<Input, Refusal> {
    let (program, variable, lines) = (at.program, &fragment.variables[position], fragment.span);
    let (name, declared) = (&variable.name, program.decl(variable.decl));
    let refuse = |why: &str| {
        at.blocked(
            variable.uses.first().map_or(lines, |(used, _)| *used),
            format!("`{name}` can't be passed: {why}"),
            NEXT,
        )
    };
    let own = variable_type(at, variable.decl)?;
    let all = inference::uses(at, variable.decl);
    let inside: Vec<_> = all
        .iter()
        .copied()
        .filter(|&one| lines.covers(span(one)))
        .collect();
    let modes: Vec<_> = inside.iter().map(|&one| modes::of(at, one)).collect();
    let most = modes.iter().copied().max().unwrap_or(Mode::Read);
    let passing = passing(at, fragment, variable, &own, &inside, most).map_err(refuse)?;
    let (is_copy, is_reference) = (
        own.is_copy(program) == Some(true),
        matches!(own, Ty::Ref(..)),
    );
    let is_moving = |outer: Node| {
        outer.kind() == "closure_expression"
            && lines.covers(span(outer))
            && has_child(outer, "move")
    };
    let is_exclusive = passing == Passing::Exclusive || matches!(own, Ty::Ref(true, ..));
    if passing != Passing::Value && inside.iter().any(|&one| ancestors(one).any(is_moving)) {
        return Err(refuse(
            "a `move` closure would take a reference to it instead",
        ));
    }
    if fragment
        .function()
        .is_some_and(|function| !function.span.covers(declared.extent))
        && !(is_copy && passing == Passing::Value)
    {
        return Err(refuse(
            "the closure around these lines would capture more of it",
        ));
    }
    let holder = if passing == Passing::Exclusive {
        &own
    } else {
        own.referent()
    };
    let can_store = is_exclusive || own.any(&|one| one.is("Cell RefCell"));
    if can_store
        && declared.kind == Kind::Variable
        && holder.borrows(program, true)
        && !holder.is("Formatter")
    {
        return Err(refuse("it holds borrows whose lifetimes have no names"));
    }
    let needs_exclusive = most != Mode::Read && !(is_copy && passing == Passing::Value);
    if let Some(other) = borrower(
        at,
        fragment,
        variable.decl,
        needs_exclusive || (is_exclusive && name != "self"),
        is_exclusive || is_mutable(at, variable.decl),
    )
    .filter(|_| {
        !is_copy || passing != Passing::Value || !is_reference && is_mutable(at, variable.decl)
    }) {
        return Err(refuse(&format!("{other} may still borrow from it")));
    }
    let of = parameter_type(at, variable.decl, own, passing, &inside);
    Ok(Input {
        position,
        passing,
        of,
        is_mutated: modes
            .iter()
            .any(|mode| *mode == Mode::Mutate || (*mode == Mode::Unknown && !is_copy)),
    })
}

/// How a variable of type `own` can be passed, or why it can't. `most` is the strongest of its uses
/// `inside` the lines.
fn passing(
    at: &Parsed,
    fragment: &Fragment,
    variable: &Variable,
    own: &Ty,
    inside: &[Node],
    most: Mode,
) -> Result<Passing, &'static str> {
    let (program, lines, declared) = (at.program, fragment.span, at.program.decl(variable.decl));
    let all = inference::uses(at, variable.decl);
    let repeated = fragment.path.iter().find(|node| {
        matches!(
            node.form,
            recut_index::syntax::Form::Loop { .. } | recut_index::syntax::Form::Function
        ) && !node.span.covers(declared.span)
    });
    let (is_copy, is_reference) = (
        own.is_copy(program) == Some(true),
        matches!(own, Ty::Ref(..)),
    );
    require_whole(
        at,
        variable,
        (lines, repeated.map(|it| it.span)),
        is_copy || is_reference,
    )?;
    let leaves_function = !fragment.completes
        && fragment
            .exits
            .iter()
            .all(|exit| matches!(exit.kind, ExitKind::Return | ExitKind::Propagate));
    let may_follow = |one: &Node| {
        let shared = ancestors(*one).find(|outer| span(*outer).covers(lines));
        let is_other_branch = shared.is_some_and(|outer| {
            outer.kind() == "match_block"
                || field(outer, "consequence").is_some_and(|then| span(then).covers(lines))
        });
        span(*one).start >= lines.end && !is_other_branch
    };

    Ok(match most {
        _ if is_reference && !variable.is_assigned() => Passing::Value,
        _ if is_reference => Passing::Exclusive,
        Mode::Unknown if is_copy && !is_mutable(at, variable.decl) => Passing::Value,
        Mode::Unknown => {
            return Err("it isn't known whether this use borrows it or takes it");
        }
        Mode::Move if !leaves_function && (repeated.is_some() || all.iter().any(may_follow)) => {
            return Err("these lines may take it, and later code needs it");
        }
        Mode::Move
            if !drops::is_silent(program, own)
                && !is_always_moved(at, fragment, inside)
                && !is_dropped_next(at, fragment, variable.decl) =>
        {
            return Err("it might be dropped sooner");
        }
        Mode::Move => Passing::Value,
        Mode::Mutate => Passing::Exclusive,
        Mode::Read if is_copy => Passing::Value,
        Mode::Read => Passing::Shared,
    })
}

/// `repeated` is the loop or the closure around the lines, if the variable is from outside it.
fn require_whole(
    at: &Parsed,
    variable: &Variable,
    (lines, repeated): (Span, Option<Span>),
    is_copied: bool,
) -> Result<(), &'static str> {
    let declared = at.program.decl(variable.decl);
    let all = inference::uses(at, variable.decl);
    let may_precede = |one: &&Node| {
        !lines.covers(span(**one))
            && (span(**one) < lines || repeated.is_some_and(|around| around.covers(span(**one))))
    };
    let statement = at
        .at(declared.span)
        .parent()
        .filter(|one| one.kind() == "let_declaration");
    if statement.is_some_and(|one| field(one, "value").is_none()) {
        return Err("it is declared without a value");
    }
    // Lines that read it compile only if any move of the whole was made good.
    let may_leave_hole = |one: Node| {
        let is_part = |outer: Node| {
            is_listed(
                "field_expression match_expression let_condition let_declaration parenthesized_expression unary_expression",
                outer.kind(),
            )
        };
        !variable.is_input
            || (one.parent().is_some_and(is_part) && modes::method_call(one).is_none())
    };
    if !is_copied
        && all
            .iter()
            .filter(may_precede)
            .any(|&one| may_leave_hole(one) && modes::of(at, one) >= Mode::Move)
    {
        return Err("earlier code may have moved it, or part of it");
    }
    Ok(())
}

fn parameter_type(
    at: &Parsed,
    variable: DeclRef,
    own: Ty,
    passing: Passing,
    inside: &[Node],
) -> Ty {
    match passing {
        Passing::Value => own.map(&|one| match one {
            // A literal's variable may be given a shorter borrow later.
            Ty::Ref(false, lifetime, to) if lifetime == "'static" && is_mutable(at, variable) => {
                Ty::Ref(false, String::new(), to)
            }
            other => other,
        }),
        Passing::Shared => Ty::Ref(false, String::new(), as_slice(at, own, inside).into()),
        Passing::Exclusive => Ty::Ref(true, String::new(), own.into()),
    }
}

fn is_always_moved(at: &Parsed, fragment: &Fragment, uses: &[Node]) -> bool {
    let is_sure = |&one: &Node| {
        let mut around = ancestors(one).take_while(|&outer| fragment.span.covers(span(outer)));
        let is_taken = |outer: Node| {
            is_listed(
                "arguments field_initializer shorthand_field_initializer",
                outer.kind(),
            )
        };
        (one.parent().is_some_and(is_taken) || modes::method_call(one).is_some())
            && fragment.exits.iter().all(|exit| {
                exit.node.span.end >= span(one).end
                    && (exit.node.span.covers(span(one)) || exit.node.span > span(one))
            })
            && modes::of(at, one) == Mode::Move
            && !around.any(|outer| {
                is_listed(
                    "block match_arm binary_expression closure_expression",
                    outer.kind(),
                )
            })
    };
    uses.iter().any(is_sure)
}

/// Whether the lines end a variable's scope, with nothing that can be noticed to drop before it.
fn is_dropped_next(at: &Parsed, fragment: &Fragment, variable: DeclRef) -> bool {
    let (lines, own) = (fragment.span, at.program.decl(variable));
    let block = at.at(fragment.block().span);
    let scope = enclosing(at.at(own.span), &["block", "function_item", "match_arm"]);
    let is_its_block =
        scope == Some(block) || (own.kind == Kind::Parameter && scope == block.parent());
    let is_later = |other: &DeclRef| {
        let span = at.program.decl(*other).span;
        own.span < span && span < lines && at.variable(at.at(span)) == Some(*other)
    };
    let mut later = at
        .program
        .facts(at.file)
        .decl_ids()
        .map(|id| variable.with(id))
        .filter(is_later);
    is_its_block
        && parts(block)
            .last()
            .is_some_and(|&last| lines.covers(span(last)))
        && later.all(|other| drops::is_silent_variable(at, other))
}

/// `str` for a `String` and a slice for a `Vec`, where the uses can't tell the difference.
fn as_slice(at: &Parsed, own: Ty, uses: &[Node]) -> Ty {
    const COMMON: &str = "len is_empty iter first last get contains chars bytes lines trim split starts_with ends_with to_string to_vec to_uppercase to_lowercase parse as_bytes join";
    let is_common = |&one: &Node| {
        let member = one
            .parent()
            .map_or("", |outer| at.source_in(outer, "field"));
        is_listed(COMMON, member)
            || modes::is_formatted(at, one)
            || one
                .parent()
                .is_some_and(|outer| outer.kind() == "index_expression")
    };
    match uses.iter().all(is_common) {
        true if own.is("String") => standard("str", Vec::new()),
        true if own.is("Vec") => Ty::Slice(own.argument(0).into()),
        _ => own,
    }
}

/// The edits that make a variable's uses go through the reference that it has become.
pub fn dereferences(at: &Parsed, variable: &Variable, input: &Input) -> Vec<(Span, Code)> {
    let edit = |&(used, _): &(Span, _)| {
        let (node, name) = (at.at(used), at.copy(used, &[]));
        let parent = node.parent().filter(|_| span(node) == used)?;
        let is_head = parts(parent).first() == Some(&node);
        let borrows = || {
            modes::method_call(node).is_none()
                || input
                    .of
                    .inner()
                    .iter()
                    .all(|own| own.is_copy(at.program) != Some(true))
        };
        Some(match parent.kind() {
            "field_expression" | "index_expression" if is_head && borrows() => return None,
            "arguments" if modes::is_formatted(at, node) => return None,
            "reference_expression" if input.passing == Passing::Shared => (span(parent), name),
            "reference_expression"
                if has_child(parent, "mutable_specifier")
                    && matches!(inference::expected(at, parent), Some(Ty::Ref(true, ..))) =>
            {
                (span(parent), name)
            }
            "shorthand_field_initializer" => (used, code![at.source(node), ": *", name]),
            _ if precedence::needs(at, node) > precedence::UNARY => (used, code!["(*", name, ")"]),
            _ => (used, code!["*", name]),
        })
    };
    variable
        .uses
        .iter()
        .filter(|_| input.passing != Passing::Value)
        .filter_map(edit)
        .collect()
}
