//! What statements take from their function, and give back to it.

use recut_index::DeclRef;
use recut_index::facts::Kind;
use recut_index::syntax::{Access, Exit, Fragment, Node, Sharing};
use recut_model::Refusal;

use super::sharing::Seen;
use crate::flow::{Liveness, Set, assigned_before, completes, is_read_first};

fn positions(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |position| set >> position & 1 == 1)
}

fn set_of<T>(items: &[T], is_in: impl Fn(&T) -> bool) -> Set {
    let members = items.iter().enumerate().filter(|(_, item)| is_in(item));
    members.fold(0, |set, (position, _)| set | 1 << position)
}

fn decls(fragment: &Fragment) -> Vec<DeclRef> {
    fragment.variables.iter().map(|it| it.decl).collect()
}

/// Fills in the variables and exits of fragments that are copies of each other, or of just one, so
/// that one function serves them all.
pub fn analyse(fragments: &mut [Fragment]) -> Result<(), Refusal> {
    let carried: Vec<_> = fragments
        .iter_mut()
        .map(analyse_alone)
        .collect::<Result<_, _>>()?;
    let shape = |it: &Fragment| match it.tree.semantics.declares_by_assignment {
        true => (it.variables.len(), 0, 0),
        false => (
            it.variables.len(),
            set_of(&it.variables, |it| it.is_declared_here),
            it.exits.len(),
        ),
    };
    if let Some(other) = fragments
        .iter()
        .find(|it| shape(it) != shape(&fragments[0]))
    {
        return Err(other.refuse("the copies don't use their variables in the same way"));
    }
    let union =
        |each: &dyn Fn(&Fragment) -> Set| fragments.iter().fold(0, |all, it| all | each(it));
    let at_end = union(&|it| set_of(&it.variables, |it| it.is_needed_after));
    let at_exit = |index| {
        carried
            .iter()
            .filter_map(|it| it.get(index))
            .fold(0, |all, one| all | one)
    };
    let at_exits: Vec<Set> = (0..carried[0].len()).map(at_exit).collect();
    let inputs = union(&|it| inputs(it, at_end, &at_exits));
    let outputs = at_exits.iter().fold(at_end, |all, one| all | one);
    let reason_at = |position: usize| {
        fragments
            .iter()
            .find_map(|it| it.variables[position].must_share)
    };
    let reasons: Vec<_> = (0..fragments[0].variables.len()).map(reason_at).collect();
    for fragment in fragments {
        for (position, variable) in fragment.variables.iter_mut().enumerate() {
            variable.is_input = inputs >> position & 1 == 1;
            variable.is_output = outputs >> position & 1 == 1;
            variable.must_share = variable.must_share.or(reasons[position]);
        }
        for (exit, &set) in fragment.exits.iter_mut().zip(&at_exits) {
            exit.carries = positions(set).collect();
        }
        require_assigned(fragment)?;
    }
    Ok(())
}

/// Gives, for each exit, the variables whose new values are needed where it leads.
fn analyse_alone(fragment: &mut Fragment) -> Result<Vec<Set>, Refusal> {
    let (tree, statements, decls) = (fragment.tree, fragment.statements, touched(fragment));
    if decls.len() > Set::BITS as usize {
        let reason = format!("these lines use over {} variables", Set::BITS);
        return Err(fragment.refuse(reason).next("Choose fewer lines."));
    }
    let last = &statements[statements.len() - 1];
    let (live, targets) = Liveness::after(tree, &decls, fragment.body(), last);
    fragment.completes = completes(tree, statements);
    for (position, &decl) in decls.iter().enumerate() {
        let is_live = fragment.completes && live >> position & 1 == 1;
        let seen = Seen {
            fragment,
            decl,
            uses: tree.uses(decl),
        };
        let variable = seen.variable(is_live, targets.on_throw >> position & 1 == 1)?;
        fragment.variables.push(variable);
    }
    let exit = |(kind, node)| Exit {
        kind,
        node,
        carries: Vec::new(),
    };
    fragment.exits = Liveness::exits(tree, statements)
        .into_iter()
        .map(exit)
        .collect();
    let changed = set_of(&fragment.variables, |it| it.is_changed());
    Ok(fragment
        .exits
        .iter()
        .map(|it| targets.of(&it.kind) & changed)
        .collect())
}

fn inputs(fragment: &Fragment, at_end: Set, at_exits: &[Set]) -> Set {
    let (tree, decls) = (fragment.tree, decls(fragment));
    let exits = fragment
        .exits
        .iter()
        .map(|it| it.node)
        .zip(at_exits.iter().copied());
    let exits: Vec<_> = exits.collect();
    let live = |at_end| Liveness::at_start(tree, &decls, fragment.statements, at_end, &exits);
    let is_repeated = fragment.around().any(Node::is_loop);
    let siblings = &fragment.block().children;
    let later = &siblings[siblings.partition_point(|it| it.span.start < fragment.span.end)..];
    // Where the statements may leave their own variable unset, handing it back fails. So did the
    // next statement, if that reads it first.
    let is_read_next =
        |decl| !is_repeated && is_read_first(tree, &later[..later.len().min(1)], decl);
    let unset = set_of(&fragment.variables, |it| {
        it.is_declared_here && is_read_next(it.decl)
    });
    // What the statements declare may be named above its declaration, as by a closure that calls
    // itself. Only on a loop's later turn could it have a value already.
    let hoisted = set_of(&fragment.variables, |it| {
        let is_new =
            !(tree.semantics.declares_by_assignment || (is_repeated && it.is_needed_after));
        it.is_declared_here && (is_new || tree.decl(it.decl).kind.is_function())
    });
    live(at_end & !unset) & !hoisted
}

/// Passing a variable reads it, which fails if it has no value yet.
fn require_assigned(fragment: &mut Fragment) -> Result<(), Refusal> {
    let (tree, body, statements) = (fragment.tree, fragment.body(), fragment.statements);
    let assigned = assigned_before(tree, &decls(fragment), body, &statements[0]);
    let unset = set_of(&fragment.variables, |it| it.is_input) & !assigned;
    for position in positions(unset).filter(|_| !tree.semantics.has_dynamic_scope) {
        let variable = &mut fragment.variables[position];
        let own = tree.decl(variable.decl);
        if variable.is_declared_here {
            let reason = format!(
                "`{}` is needed where these lines may not have given it a value",
                own.name
            );
            return Err(tree
                .blocked(own.span, reason)
                .next("Give it a value before them."));
        }
        // Where there are no declarations, passing it fails only if the statements would have.
        let fails_anyway =
            tree.semantics.declares_by_assignment && is_read_first(tree, statements, variable.decl);
        let is_own = tree.is_local(variable.decl) && body.span.covers(own.span);
        if is_own && own.kind == Kind::Variable && !fails_anyway {
            variable.must_share.get_or_insert(Sharing::MayBeUnset);
        }
    }
    Ok(())
}

/// The function's variables that the statements use, and the others that they change.
fn touched(fragment: &Fragment) -> Vec<DeclRef> {
    let (tree, lines) = (fragment.tree, fragment.span);
    let mut nodes: Vec<_> = fragment.statements.iter().flat_map(Node::all).collect();
    nodes.sort_by_key(|node| (!lines.covers(node.span), node.span));
    let mut decls = Vec::new();
    for (decl, access) in nodes.into_iter().filter_map(|node| tree.variable(node)) {
        let closure = || tree.function_around(tree.decl(decl).span);
        let is_in_closure =
            || decl.file == tree.file && closure().is_some_and(|it| lines.covers(it.span));
        let is_variable = tree.is_local(decl) || access.assigns() || access == Access::Declare;
        if is_variable && !decls.contains(&decl) && !is_in_closure() {
            decls.push(decl);
        }
    }
    decls
}
