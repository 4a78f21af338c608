//! What a selection takes from its function and gives back to it.

use recut_index::DeclRef;
use recut_index::facts::{Decl, Kind};
use recut_index::outline::{Access, Exit, Form, Node, Occasion, Variable};
use recut_model::{Refusal, Span};

use super::Selection;
use crate::flow::{Liveness, Set, Use, assigned_before, completes};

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
pub fn occasions<'a>(selections: &'a [Selection<'a>]) -> Result<Vec<Occasion<'a>>, Refusal> {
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
    let declares = selections[0].unit.habits.declares_by_assignment;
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
    let occasion = |mut needs: Needs<'a>| {
        needs.require_assigned(inputs)?;
        for (position, variable) in needs.variables.iter_mut().enumerate() {
            variable.is_input = inputs >> position & 1 == 1;
            variable.is_output = outputs >> position & 1 == 1;
            variable.must_share = variable.must_share.or(reasons[position]);
        }
        let exits = needs.exits.into_iter().zip(&at_exits);
        let selection = needs.selection;
        Ok(Occasion {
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
    all.into_iter().map(occasion).collect()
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
                    || (is_new && !unit.habits.declares_by_assignment))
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
        for position in positions(inputs & !assigned).filter(|_| !unit.habits.has_dynamic_scope) {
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

/// A variable, and its every use in the file.
struct Seen<'a> {
    selection: &'a Selection<'a>,
    decl: DeclRef,
    uses: Vec<Use>,
}

impl Seen<'_> {
    fn inside(&self) -> impl Iterator<Item = &Use> {
        self.uses
            .iter()
            .filter(|one| self.selection.span.covers(one.span))
    }

    fn outside(&self) -> impl Iterator<Item = &Use> {
        self.uses
            .iter()
            .filter(|one| !self.selection.span.covers(one.span))
    }

    fn is_in_loop_with(&self, span: Span) -> bool {
        self.selection
            .outer_loop()
            .is_some_and(|around| around.covers(span))
    }

    fn variable(&self, is_live: bool, is_live_in_handler: bool) -> Result<Variable, Refusal> {
        let (selection, unit) = (self.selection, self.selection.unit);
        let own = unit.program.decl(self.decl);
        let is_declared_here = self.decl.file == unit.file && selection.span.covers(own.span);
        let is_changed = self.inside().any(|one| one.access.changes());
        let keeps_declaration = is_declared_here
            && !unit.habits.declares_by_assignment
            && self.outside().next().is_some();
        let is_seen_elsewhere = || {
            let here = selection.function().map(|function| function.span);
            let others = || {
                unit.program
                    .files_with(unit.program.language(unit.file), &own.name)
                    .len()
                    > 1
            };
            !unit.is_local(self.decl)
                && (self.outside().any(|one| one.function != here)
                    || (unit.habits.declares_by_assignment && others()))
        };
        let must_share = self
            .reason_to_share(is_declared_here, is_changed, is_live_in_handler)
            .filter(|_| !unit.habits.has_dynamic_scope);
        if let Some(reason) =
            must_share.filter(|_| is_declared_here && self.outside().next().is_some())
        {
            let reason = format!("`{}` would be split in two: {reason}", own.name);
            return Err(unit.blocked(own.span, reason, "Leave its declaration out of the range."));
        }
        if let Some(early) = self
            .outside()
            .find(|one| is_declared_here && one.span < selection.span && own.kind.is_function())
        {
            return Err(unit.blocked(
                early.span,
                format!("`{}` is used before these lines declare it", own.name),
                "Leave its declaration out of the range.",
            ));
        }
        let mut uses: Vec<_> = self.inside().map(|one| (one.span, one.access)).collect();
        uses.sort_by_key(|(span, _)| *span);
        Ok(Variable {
            decl: self.decl,
            name: own.name.clone(),
            uses,
            is_input: false,
            is_output: false,
            is_needed_after: (is_changed && is_live)
                || keeps_declaration
                || (is_declared_here && is_seen_elsewhere()),
            is_declared_here,
            is_changed_after: self
                .outside()
                .any(|one| one.access.changes() && one.span > selection.span),
            must_share: must_share.filter(|_| !is_declared_here),
        })
    }

    fn reason_to_share(
        &self,
        is_declared_here: bool,
        is_changed: bool,
        is_live_in_handler: bool,
    ) -> Option<&'static str> {
        let (selection, unit) = (self.selection, self.selection.unit);
        let own = unit.program.decl(self.decl);
        let here = selection.function().map(|function| function.span);
        if !unit.is_local(self.decl) && (!is_declared_here || here.is_some()) {
            return Some("it is a global");
        }
        let is_reassigned = |one: &&Use| one.access.changes() && one.span != own.span;
        if unit.function_around(own.span).map(|function| function.span) != here {
            let is_unset = own.kind == Kind::Variable && own.extent.end > selection.span.start;
            return (is_unset || self.uses.iter().any(|one| is_reassigned(&one)))
                .then_some("it belongs to an enclosing function, and changes");
        }
        let is_captured = |one: &&Use| one.function != here || one.access == Access::Alias;
        let is_fresh_each_turn = !unit.habits.declares_by_assignment && self.is_scoped_to_loop();
        let may_come_before = |one: &&Use| {
            one.span < selection.span
                || (self.is_in_loop_with(one.span) && !is_fresh_each_turn)
                || self.is_in_hoisted_function(one)
        };
        let may_come_after = |one: &&Use| {
            one.span > selection.span || (self.is_in_loop_with(one.span) && !is_fresh_each_turn)
        };
        let is_new_to_it = is_declared_here && !unit.habits.declares_by_assignment;
        if !is_new_to_it
            && self
                .outside()
                .filter(is_captured)
                .filter(may_come_before)
                .any(|one| one.access.changes() || is_changed)
        {
            return Some("a closure or a pointer elsewhere uses it too");
        }
        let changes_later = self
            .uses
            .iter()
            .filter(is_reassigned)
            .filter(may_come_after)
            .any(|one| !is_declared_here || !selection.span.covers(one.span));
        if self
            .inside()
            .filter(is_captured)
            .any(|one| one.access.changes() || changes_later)
        {
            return Some("a closure or a pointer that these lines make keeps using it");
        }
        let last = &selection.statements[selection.statements.len() - 1];
        let assigns_last = |one: &Use| {
            last.form == Form::Assign
                && last
                    .children
                    .last()
                    .is_some_and(|target| target.span == one.span)
        };
        let changes_early = self
            .inside()
            .any(|one| one.access.changes() && !assigns_last(one));
        (is_live_in_handler && changes_early && !is_new_to_it)
            .then_some("a handler reads what these lines had assigned when they threw")
    }

    /// Whether its scope, and not only its declaration, lies within the loop.
    fn is_scoped_to_loop(&self) -> bool {
        let (program, facts) = (
            self.selection.unit.program,
            &self.selection.unit.source().facts,
        );
        let own = program.decl(self.decl);
        let in_scope = |scope| facts.scope_chain(scope).any(|outer| outer == own.scope);
        self.is_in_loop_with(own.span)
            && facts
                .refs
                .iter()
                .filter(|name| in_scope(name.scope))
                .all(|name| self.is_in_loop_with(name.span))
    }

    /// A named function may be called from above its declaration.
    fn is_in_hoisted_function(&self, one: &Use) -> bool {
        let decls = &self.selection.unit.source().facts.decls;
        let holds = |decl: &&Decl| {
            decl.kind == Kind::Function && !decl.name.is_empty() && decl.extent.covers(one.span)
        };
        decls
            .iter()
            .filter(holds)
            .any(|decl| !decl.extent.covers(self.selection.span))
    }
}
