//! What a selection takes from its function and gives back to it.

mod seen;

use recut_index::DeclRef;
use recut_index::facts::Kind;
use recut_index::syntax::{Access, Exit, Form, Fragment, Node, Variable};
use recut_model::Refusal;

use super::Selection;
use crate::flow::{Liveness, Set, assigned_before, completes};
use seen::Seen;

/// One selection's variables, and which of their new values are needed where.
struct Needs<'a> {
    selection: &'a Selection<'a>,
    decls: Vec<DeclRef>,
    variables: Vec<Variable>,
    at_end: Set,
    exits: Vec<(Exit<'a>, Set)>,
}

fn positions(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |position| set >> position & 1 == 1)
}

/// Analyses selections that are copies of each other, or just one, so that one function serves all.
pub fn fragments<'a>(selections: &'a [Selection<'a>]) -> Result<Vec<Fragment<'a>>, Refusal> {
    let all: Vec<_> = selections.iter().map(Needs::of).collect::<Result<_, _>>()?;
    let shape = |needs: &Needs| {
        (
            needs
                .variables
                .iter()
                .map(|v| v.is_declared_here)
                .collect::<Vec<_>>(),
            needs.exits.len(),
        )
    };
    let declares = selections[0].unit.semantics.declares_by_assignment;
    let differs = |other: &&Needs| {
        if declares {
            other.decls.len() != all[0].decls.len()
        } else {
            shape(other) != shape(&all[0])
        }
    };
    if let Some(other) = all.iter().find(differs) {
        let reason = "the copies don't use their variables in the same way";
        return Err(other.selection.unit.blocked(
            other.selection.span,
            reason,
            "Choose other lines.",
        ));
    }
    let at_end = all.iter().fold(0, |set, needs| set | needs.at_end);
    let at_exit = |index: usize| {
        all.iter().fold(0, |set, needs| {
            set | needs.exits.get(index).map_or(0, |exit| exit.1)
        })
    };
    let at_exits: Vec<Set> = (0..all[0].exits.len()).map(at_exit).collect();
    let inputs = all
        .iter()
        .fold(0, |set, needs| set | needs.inputs(at_end, &at_exits));
    let outputs = at_exits.iter().fold(at_end, |set, one| set | one);
    let reason_at = |position: usize| {
        all.iter()
            .find_map(|needs| needs.variables[position].must_share)
    };
    let reasons: Vec<_> = (0..all[0].decls.len()).map(reason_at).collect();
    let fragment = |mut needs: Needs<'a>| {
        needs.require_assigned(inputs)?;
        for (position, variable) in needs.variables.iter_mut().enumerate() {
            variable.is_input = inputs >> position & 1 == 1;
            variable.is_output = outputs >> position & 1 == 1;
            variable.must_share = variable.must_share.or(reasons[position]);
        }
        let exits = needs.exits.into_iter().zip(&at_exits);
        let selection = needs.selection;
        Ok(Fragment {
            file: selection.unit.file,
            span: selection.span,
            statements: selection.statements,
            path: selection.path.clone(),
            variables: needs.variables,
            exits: exits
                .map(|((exit, _), &set)| Exit {
                    carries: positions(set).collect(),
                    ..exit
                })
                .collect(),
            completes: completes(selection.unit, selection.statements),
        })
    };
    all.into_iter().map(fragment).collect()
}

impl<'a> Needs<'a> {
    fn of(selection: &'a Selection<'a>) -> Result<Self, Refusal> {
        let unit = selection.unit;
        let decls = touched(selection);
        if decls.len() > Set::BITS as usize {
            return Err(unit.blocked(
                selection.span,
                format!("these lines use over {} variables", Set::BITS),
                "Choose fewer lines.",
            ));
        }
        let last = &selection.statements[selection.statements.len() - 1];
        let (live, targets) = Liveness::after(unit, &decls, selection.body(), last);
        let completes = completes(unit, selection.statements);
        let (mut variables, mut changed, mut at_end) = (Vec::new(), 0, 0);
        for (position, &decl) in decls.iter().enumerate() {
            let seen = Seen {
                selection,
                decl,
                uses: unit.uses(decl),
            };
            let variable = seen.variable(
                completes && live >> position & 1 == 1,
                targets.on_throw >> position & 1 == 1,
            )?;
            changed |=
                Set::from(variable.uses.iter().any(|(_, access)| access.changes())) << position;
            at_end |= Set::from(variable.is_needed_after) << position;
            variables.push(variable);
        }
        let exit = |(kind, node)| {
            let carried = targets.of(&kind) & changed;
            (
                Exit {
                    kind,
                    node,
                    carries: Vec::new(),
                },
                carried,
            )
        };
        let exits = Liveness::exits(unit, selection.statements)
            .into_iter()
            .map(exit)
            .collect();
        Ok(Self {
            selection,
            decls,
            variables,
            at_end,
            exits,
        })
    }

    fn inputs(&self, at_end: Set, at_exits: &[Set]) -> Set {
        let exits: Vec<_> = self
            .exits
            .iter()
            .zip(at_exits)
            .map(|((exit, _), &set)| (exit.node, set))
            .collect();
        let live = Liveness::at_start(
            self.selection.unit,
            &self.decls,
            self.selection.statements,
            at_end,
            &exits,
        );
        // What the statements declare may be named above its declaration, as by a closure that calls
        // itself. Only on a loop's later turn could it have a value already.
        let is_hoisted = |&position: &usize| {
            let (variable, unit) = (&self.variables[position], self.selection.unit);
            let is_new = self.selection.outer_loop().is_none() || !variable.is_needed_after;
            variable.is_declared_here
                && (unit.program.decl(variable.decl).kind.is_function()
                    || (is_new && !unit.semantics.declares_by_assignment))
        };
        positions(live)
            .filter(|position| !is_hoisted(position))
            .fold(0, |set, position| set | 1 << position)
    }

    /// Passing a variable reads it, which fails if it has no value yet.
    fn require_assigned(&mut self, inputs: Set) -> Result<(), Refusal> {
        let (selection, unit) = (self.selection, self.selection.unit);
        let assigned = assigned_before(
            unit,
            &self.decls,
            selection.body(),
            &selection.statements[0],
        );
        for position in positions(inputs & !assigned).filter(|_| !unit.semantics.has_dynamic_scope)
        {
            let (variable, own) = (
                &mut self.variables[position],
                unit.program.decl(self.decls[position]),
            );
            let is_own = unit.is_local(variable.decl) && selection.body().span.covers(own.span);
            if variable.is_declared_here {
                let reason = format!(
                    "`{}` is needed where these lines may not have given it a value",
                    variable.name
                );
                return Err(unit.blocked(own.span, reason, "Give it a value before them."));
            }
            if is_own && own.kind == Kind::Variable {
                variable
                    .must_share
                    .get_or_insert("it may have no value yet");
            }
        }
        Ok(())
    }
}

/// The function's variables that the statements use, and the others that they change.
fn touched(selection: &Selection) -> Vec<DeclRef> {
    let unit = selection.unit;
    let mut names: Vec<_> = selection
        .statements
        .iter()
        .flat_map(Node::all)
        .filter(|node| matches!(node.form, Form::Name(_)))
        .collect();
    names.sort_by_key(|node| (!selection.span.covers(node.span), node.span));
    let mut decls = Vec::new();
    for (decl, access) in names.into_iter().filter_map(|node| unit.variable(node)) {
        let at = unit.program.decl(decl).span;
        let is_in_closure = || {
            unit.function_around(at)
                .is_some_and(|function| selection.span.covers(function.span))
        };
        let is_variable = unit.is_local(decl) || access.assigns() || access == Access::Declare;
        if is_variable && !decls.contains(&decl) && !(decl.file == unit.file && is_in_closure()) {
            decls.push(decl);
        }
    }
    decls
}
