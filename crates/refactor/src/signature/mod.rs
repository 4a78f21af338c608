//! Adds, removes or reorders parameters, in a function's whole family and at every call.
//!
//! ```text
//! def clip(line, width): ...            def clip(width, line): ...
//! clip("harbour", 3)              =>    clip(3, "harbour")
//! clip("pier", width=2)                 clip(line="pier", width=2)
//! ```

mod calls;
mod lists;

use std::collections::BTreeSet;

use recut_index::facts::{Decl, Flags};
use recut_index::outline::{Checking, Form, NewParameter, Node, SignatureChange};
use recut_index::{Code, DeclRef, FileId, Program, Typing, code};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::flow::{Unit, function_of};
use crate::rewrites::Rewrites;
use crate::uses::Uses;
use crate::{Changes, Promise, Wiring};

const OPERATION: &str = "change_signature";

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
    let home = Unit::open(program, named.file, OPERATION)?;
    let uses = Uses::of_callable(program, named)?;
    let target = if uses.family.contains(&named) {
        named
    } else {
        uses.family[0]
    };
    let (mut changes, own) = (Changes::new(program), program.decl(named));
    let checked = home
        .dialect
        .check_signature(program, target, &uses.calls, change);
    let own_edits = || home.dialect.renumber(program, target, &uses.calls, change);
    if let Some(edits) = checked.err().map(Err).or_else(own_edits) {
        uses.require_only_calls(program, "not every call of it can be changed")?;
        edits?
            .into_iter()
            .for_each(|(file, span, code)| changes.replace(file, span, code));
    } else {
        let layout = Layout::of(program, &uses, target, change)?;
        if !(home.habits.checks_arity && layout.is_optional_at_end()) {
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
    if uses.is_public {
        changes.evidence.warnings.push(format!(
            "`{}` is public, so callers outside the repository must change too",
            own.name
        ));
    }
    changes.finish_checked(
        OPERATION,
        format!("change the signature of {}", own.name),
        home.habits.checking.min(Checking::IfInstalled),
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

    fn rewrite_file<'p>(
        &self,
        program: &'p Program<'p>,
        file: FileId,
        uses: &Uses,
        changes: &mut Changes,
    ) -> Result<(), Refusal> {
        let unit = Unit::open(program, file, OPERATION)?;
        let mut rewrites = Rewrites::new(program, file);
        let mut calls: Vec<_> = uses
            .calls
            .iter()
            .filter(|(other, _)| *other == file)
            .map(|(_, call)| *call)
            .collect();
        calls.sort_by_key(|&call| unit.source().facts[call].span.len());
        calls
            .into_iter()
            .try_for_each(|call| calls::rewrite(&unit, self, call, &mut rewrites))?;
        for &member in uses.family.iter().filter(|member| member.file == file) {
            self.rewrite_declaration(&unit, member, &mut rewrites)?;
        }
        unit.require_still_used(rewrites.all())?;
        for (span, code) in rewrites.all() {
            changes.replace(file, *span, code);
        }
        Ok(())
    }

    fn rewrite_declaration(
        &self,
        unit: &Unit,
        member: DeclRef,
        rewrites: &mut Rewrites,
    ) -> Result<(), Refusal> {
        let (program, at) = (unit.program, unit.program.decl(member).span);
        let unwritten = || {
            unit.blocked(
                at,
                "this member of the family is set to a value, whose parameters aren't written here",
                "Make it a function first.",
            )
        };
        let function = function_of(program, member).ok_or_else(unwritten)?;
        let list = unit
            .definition(function)
            .and_then(|node| node.children.first())
            .ok_or_else(unwritten)?;
        let params = parameters(program, function);
        let holds = |node: &Node, param: DeclRef| {
            node.span.contains(program.decl(param).span.start)
                || node.span == program.decl(param).extent
        };
        let places: Option<Vec<_>> = params
            .iter()
            .map(|&param| list.children.iter().position(|node| holds(node, param)))
            .collect();
        let places = places.ok_or_else(unwritten)?;
        self.require_not_gathered(unit, at, &params)?;
        // One that declares fewer parameters ignores the rest, whatever they are.
        if params.len() < self.first_changed() + usize::from(self.added().is_none()) {
            return if unit.habits.checks_arity && self.added().is_some() {
                Err(unwritten())
            } else {
                Ok(())
            };
        }
        let items = self.arrange(unit, function, list, &params, &places)?;
        let spell = |(index, item): (usize, &Option<&Node>)| match (item, self.added()) {
            (Some(node), _) => Ok(unit.dialect.parameter(
                program,
                unit.file,
                list,
                node,
                items.get(index + 1).copied().flatten(),
            )),
            (None, added) => added.map_or(Ok(Code::default()), |(_, new)| {
                unit.dialect
                    .new_parameter(program, function, new)
                    .map(Code::from)
            }),
        };
        let new = items
            .iter()
            .enumerate()
            .map(spell)
            .collect::<Result<Vec<_>, _>>()?;
        let old: Vec<_> = list.children.iter().map(|node| node.span).collect();
        let (span, code) = lists::rewrite(unit, list.span, &old, new)?;
        let has_brackets = unit.source().text[..list.span.start as usize].ends_with('(')
            && unit.source().text[list.span.end as usize..].starts_with(')');
        rewrites.replace(
            span,
            if has_brackets {
                code
            } else {
                code!["(", code, ")"]
            },
        );
        Ok(())
    }

    fn require_not_gathered(
        &self,
        unit: &Unit,
        at: Span,
        params: &[DeclRef],
    ) -> Result<(), Refusal> {
        let program = unit.program;
        let gathers_all = params
            .iter()
            .take(self.first_changed() + usize::from(self.added().is_none()))
            .position(|&p| program.decl(p).is(Flags::REST));
        if gathers_all.is_some_and(|rest| {
            parameters(program, self.function)
                .get(rest)
                .is_none_or(|&p| !program.decl(p).is(Flags::REST))
        }) {
            return Err(unit.blocked(
                at,
                "this member of the family gathers its arguments, and may pass them anywhere",
                "Write its parameters out first.",
            ));
        }
        Ok(())
    }

    /// The list's items in their new order, with `None` for the new one. Markers stay where they are.
    fn arrange<'n>(
        &self,
        unit: &Unit,
        function: DeclRef,
        list: &'n Node,
        params: &[DeclRef],
        places: &[usize],
    ) -> Result<Vec<Option<&'n Node>>, Refusal> {
        let mut items: Vec<_> = list.children.iter().map(Some).collect();
        let definition = unit.definition(function).unwrap_or(list);
        if let Some(node) = definition
            .all()
            .find(|node| node.form == Form::Tied("`arguments`"))
        {
            return Err(unit.blocked(
                node.span,
                "the function reads its arguments by position",
                "Use its parameters instead first.",
            ));
        }
        match *self.change {
            SignatureChange::Add(ref new, _) => {
                require_free_name(unit, definition, new.name)?;
                let index = self.first_changed();
                // Before a bare `*`, after which it could only be named.
                let star = list
                    .children
                    .iter()
                    .position(|node| unit.text(node.span) == "*");
                let first_place = places
                    .first()
                    .map(|&first| first.min(star.unwrap_or(first)));
                let after_previous = index.checked_sub(1).map(|previous| places[previous] + 1);
                items.insert(after_previous.or(first_place).unwrap_or(items.len()), None);
            }
            SignatureChange::Remove(index) => {
                require_unused(unit, &list.children[places[index]], params[index])?;
                items.remove(places[index]);
                // A marker goes with the last parameter that it marks.
                let written = |at: usize| {
                    items
                        .get(at)
                        .copied()
                        .flatten()
                        .map(|node| unit.text(node.span))
                };
                let is_idle = |&at: &usize| match written(at) {
                    Some("*") => written(at + 1).is_none_or(|next| next.starts_with("**")),
                    text => text == Some("/") && at == 0,
                };
                if let Some(marker) = (0..items.len()).find(is_idle) {
                    items.remove(marker);
                }
            }
            SignatureChange::Reorder(order) => {
                require_reorderable(unit, list, params, places, order)?;
                for (new, &old) in order.iter().enumerate().filter(|(new, old)| new != *old) {
                    items[places[new]] = Some(&list.children[places[old]]);
                }
            }
        }
        Ok(items)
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

fn require_reorderable(
    unit: &Unit,
    list: &Node,
    params: &[DeclRef],
    places: &[usize],
    order: &[usize],
) -> Result<(), Refusal> {
    if params
        .iter()
        .filter(|&&param| unit.program.decl(param).same_as.is_some())
        .count()
        > 1
    {
        return Err(unit.blocked(list.span, "these parameters declare fields, whose order shows when the object is printed or serialised", "Declare the fields apart first."));
    }
    let marker_between = |(new, &old): (usize, &usize)| {
        places
            .get(new)
            .zip(places.get(old))
            .is_none_or(|(a, b)| a.abs_diff(*b) != new.abs_diff(old))
    };
    if order
        .iter()
        .enumerate()
        .filter(|(new, old)| new != *old)
        .any(marker_between)
    {
        return Err(unit.blocked(
            list.span,
            "these parameters can't take that order",
            "Reorder only those that are passed the same way.",
        ));
    }
    if let Some(node) = list.all().find(|node| {
        unit.variable(node)
            .is_some_and(|(decl, access)| access.reads() && params.contains(&decl))
    }) {
        return Err(unit.blocked(
            node.span,
            "a default value depends on the parameters before it",
            "Move the default into the body first.",
        ));
    }
    require_defaults_commute(
        unit,
        order
            .iter()
            .filter_map(|&old| list.children.get(*places.get(old)?)),
    )?;
    Ok(())
}

/// Defaults are evaluated in the order of their parameters.
fn require_defaults_commute<'n>(
    unit: &Unit,
    reordered: impl Iterator<Item = &'n Node>,
) -> Result<(), Refusal> {
    let with_default = reordered.filter(|it| it.form == Form::Parameter { has_default: true });
    let defaults: Vec<_> = with_default.filter_map(|it| it.children.first()).collect();
    for (index, one) in defaults.iter().enumerate() {
        let mut overtaken = defaults[index..]
            .iter()
            .filter(|other| other.span < one.span);
        if overtaken.any(|other| !unit.effect(one).commutes_with(unit.effect(other))) {
            return Err(unit.blocked(
                one.span,
                "this default would be evaluated before another, and their order may matter",
                "Give the defaults names first.",
            ));
        }
    }
    Ok(())
}

fn require_free_name(unit: &Unit, definition: &Node, name: &str) -> Result<(), Refusal> {
    if let Some(why) = unit.dialect.reject_function_name(name) {
        return Err(Refusal::new(
            Status::InvalidNewName,
            format!("`{name}` can't name a parameter: {why}"),
            "Choose another name.",
        ));
    }
    match definition
        .all()
        .find(|node| matches!(node.form, Form::Name(_)) && unit.text(node.span) == name)
    {
        None => Ok(()),
        Some(node) => {
            let refusal = Refusal::new(
                Status::Conflict,
                format!("`{name}` already means something in the function"),
                "Choose another name.",
            );
            Err(refusal.at(unit.program.place(
                unit.file,
                node.span.start,
                "the other use of the name",
            )))
        }
    }
}

fn require_unused(unit: &Unit, node: &Node, param: DeclRef) -> Result<(), Refusal> {
    let (program, facts) = (unit.program, &unit.source().facts);
    // Unpacking a sequence runs its iterator.
    let unpacks = program.language(unit.file).typing() == Typing::Dynamic
        && unit
            .text(node.span)
            .split([':', '='])
            .next()
            .is_some_and(|it| it.contains('['));
    if program.decl(param).same_as.is_some()
        || unpacks
        || !node
            .children
            .iter()
            .all(|part| matches!(part.form, Form::Name(_)) || unit.effect(part).can_be_dropped())
    {
        return Err(unit.blocked(
            node.span,
            "the parameter does more than take an argument",
            "Simplify it first.",
        ));
    }
    let is_declared_here =
        |decl: DeclRef| decl.file == unit.file && node.span.covers(program.decl(decl).span);
    let body = program
        .owner(param)
        .map_or(node.span, |function| program.decl(function).extent);
    let mut names = facts
        .refs
        .iter()
        .map(|name| name.span)
        .filter(|&span| body.covers(span) && !node.span.covers(span));
    match names.find(|span| unit.named_at(span.start).is_some_and(is_declared_here)) {
        Some(span) => Err(unit.blocked(
            span,
            format!("the function uses `{}`", unit.text(span)),
            "Remove its uses first.",
        )),
        None => Ok(()),
    }
}
