//! Adds, removes or reorders parameters, in a function's whole family and at every call.
//!
//! ```text
//! def clip(line, width): ...            def clip(width, line): ...
//! clip("harbour", 3)              =>    clip(3, "harbour")
//! clip("pier", width=2)                 clip(line="pier", width=2)
//! ```
//!
//! Every use of the function is a call that is known, so each parameter still gets the argument
//! that it got. Arguments change places only if their effects commute, or else go by name in their
//! old order. One is dropped only if it has no effect, and its parameter no use.

mod calls;
mod conditions;
mod lists;
mod rewriting;

use std::collections::BTreeSet;

use recut_index::facts::{Decl, Flags};
use recut_index::syntax::{Checking, NewParameter, Operation, SignatureChange, Tree};
use recut_index::{DeclRef, Program};
use recut_model::{Proposal, Refusal, Status};

use crate::flow::function_of;
use crate::uses::Uses;
use crate::{Changes, Promise, Wiring};

const OPERATION: Operation = Operation {
    name: "change_signature",
    advice: "Change the signature by hand.",
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Old(usize),
    New,
}

/// The new parameter list, in terms of the old one of the function that the user named.
struct Layout<'a> {
    change: &'a SignatureChange<'a>,
    function: DeclRef,
    slots: Vec<Slot>,
    old_count: usize,
    drops_rest: bool,
}

/// A function's parameters, without its receiver.
fn parameters(program: &Program, function: DeclRef) -> Vec<DeclRef> {
    let all = program
        .decl(function)
        .params
        .iter()
        .map(|&id| function.with(id));
    all.filter(|&param| !program.decl(param).is(Flags::RECEIVER))
        .collect()
}

pub fn change_signature<'a>(
    program: &'a Program<'a>,
    symbol: &str,
    change: &SignatureChange,
) -> Result<(Proposal, Promise), Refusal> {
    let named = program.locate(symbol)?;
    let home = Tree::open(program, named.file, OPERATION)?;
    let uses = Uses::of_callable(program, named)?;
    let target = if uses.family.contains(&named) {
        named
    } else {
        uses.family[0]
    };
    let (mut changes, own) = (Changes::new(program), program.decl(named));
    if let Some(edits) = home
        .backend
        .signature(&home.other(target.file)?, target, &uses.calls, change)
        .transpose()
    {
        uses.require_only_calls(program, "not every call of it can be changed")?;
        edits?
            .into_iter()
            .for_each(|(file, span, code)| changes.replace(file, span, code));
    } else {
        let layout = Layout::of(program, &uses, target, change)?;
        if !(home.semantics.checks_arity && layout.is_optional_at_end()) {
            uses.require_only_calls(program, "not every call of it can be changed")?;
        }
        let files = uses
            .family
            .iter()
            .map(|decl| decl.file)
            .chain(uses.calls.iter().map(|(file, _)| *file));
        for file in files.collect::<BTreeSet<_>>() {
            layout.rewrite_file(program, file, &uses, &mut changes)?;
        }
    }
    Wiring::new(program).finish(&mut changes);
    changes.evidence = uses.evidence;
    // The name stays, wherever it is shown.
    (changes.evidence.uncertain_references).retain(|it| it.kind != "printed");
    if uses.is_public {
        changes.evidence.warnings.push(format!(
            "`{}` is public, so callers outside the repository must change too",
            own.name
        ));
    }
    changes.finish_checked(
        OPERATION.name,
        format!("change the signature of {}", own.name),
        home.semantics.checking.min(Checking::IfInstalled),
    )
}

fn invalid(reason: String) -> Refusal {
    Refusal::new(
        Status::InvalidArgs,
        reason,
        "Positions start at 0, and don't count a receiver.",
    )
}

impl<'a> Layout<'a> {
    fn of(
        program: &Program,
        uses: &Uses,
        target: DeclRef,
        change: &'a SignatureChange<'a>,
    ) -> Result<Self, Refusal> {
        // Of overloads, the longest stands for all.
        let overloads = program
            .merged_with(target)
            .into_iter()
            .filter(|decl| uses.family.contains(decl));
        let function = overloads
            .filter_map(|decl| function_of(program, decl))
            .max_by_key(|&f| program.decl(f).params.len())
            .unwrap_or(target);
        let params: Vec<_> = parameters(program, function)
            .into_iter()
            .map(|param| program.decl(param))
            .collect();
        let count = params.len();
        let mut slots: Vec<_> = (0..count).map(Slot::Old).collect();
        let mut drops_rest = false;
        match *change {
            SignatureChange::Add(ref new, index) => {
                let index = position_of_new(new, index, &params, uses)?;
                slots.insert(index, Slot::New);
            }
            SignatureChange::Remove(index) if index < count => {
                drops_rest = params[index].is(Flags::REST);
                slots.remove(index);
            }
            SignatureChange::Remove(index) => {
                return Err(invalid(format!(
                    "there is no position {index} among {count} parameters"
                )));
            }
            SignatureChange::Reorder(order) => {
                if order.len() != count || (0..count).any(|old| !order.contains(&old)) {
                    return Err(invalid(format!(
                        "the order must list each of the {count} positions once"
                    )));
                }
                slots = order.iter().copied().map(Slot::Old).collect();
            }
        }
        let rest = params.iter().position(|param| param.is(Flags::REST));
        let crosses = |rest| {
            slots.iter().enumerate().any(|(new, slot)| matches!(slot, Slot::Old(old) if (*old < rest) != (new < rest) || (*old == rest) != (new == rest)))
        };
        if let Some(rest) =
            rest.filter(|&rest| matches!(change, SignatureChange::Reorder(_)) && crosses(rest))
        {
            return Err(program.blocked(
                function.file,
                params[rest].span.start,
                "a parameter that gathers the rest must keep its place",
                "Reorder the others.",
            ));
        }
        Ok(Self {
            change,
            function,
            slots,
            old_count: count,
            drops_rest,
        })
    }

    fn added(&self) -> Option<(usize, &NewParameter<'a>)> {
        let SignatureChange::Add(new, _) = self.change else {
            return None;
        };
        Some((self.slots.iter().position(|slot| *slot == Slot::New)?, new))
    }

    fn is_optional_at_end(&self) -> bool {
        self.added()
            .is_some_and(|(at, new)| at == self.old_count && new.default.is_some())
    }

    /// The first old position from which every parameter keeps its neighbours.
    fn untouched_from(&self) -> usize {
        match *self.change {
            SignatureChange::Add(..) => self.added().map_or(0, |(at, new)| {
                if new.value.is_none() && at == self.old_count {
                    0
                } else {
                    at
                }
            }),
            SignatureChange::Remove(index) => index + 1,
            SignatureChange::Reorder(order) => order
                .iter()
                .enumerate()
                .rposition(|(new, old)| new != *old)
                .map_or(0, |last| last + 1),
        }
    }

    /// The first position that changes.
    fn first_changed(&self) -> usize {
        (0..)
            .zip(&self.slots)
            .position(|(new, slot)| *slot != Slot::Old(new))
            .unwrap_or(self.slots.len())
    }
}

fn position_of_new(
    new: &NewParameter,
    index: Option<usize>,
    params: &[&Decl],
    uses: &Uses,
) -> Result<usize, Refusal> {
    let count = params.len();
    let must_follow = if new.default.is_some() {
        Flags::REST
    } else {
        Flags::REST | Flags::OPTIONAL
    };
    let index = index.unwrap_or_else(|| {
        params
            .iter()
            .position(|param| param.is(must_follow))
            .unwrap_or(count)
    });
    if index > count {
        return Err(invalid(format!(
            "there is no position {index} among {count} parameters"
        )));
    }
    if new.value.is_none() && new.default.is_none() && !uses.calls.is_empty() {
        return Err(Refusal::new(
            Status::InvalidArgs,
            "existing calls need something to pass",
            "Give a `value` or a `default`.",
        ));
    }
    Ok(index)
}
