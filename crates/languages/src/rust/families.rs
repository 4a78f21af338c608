//! The declarations that must share a name: a trait's member and its implementations, the versions
//! that `cfg` chooses between, and the bindings of one pattern's alternatives. Namesakes that would
//! collide are joined too, which is how the recheck sees a collision.

use recut_index::facts::{Flags, Kind, Space};
use recut_index::{DeclRef, Doubt, Found, Meaning, Program, Query, Value};

use super::names::{self, Search};
use super::notes::{CONDITIONAL, ITEMS, MACRO_RULES, notes};
use super::{macros, members, modules, traits};

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let scope = modules::scope_of(program, decl);
    if own.name.starts_with('$') {
        return program.follow(&Found::of(names::metavariable(program, scope, &own.name)));
    }
    if let Some(constant) = names::constant_for(program, decl) {
        return program.follow(&constant);
    }
    let mut found = Found::of([decl]);
    if names::is_local(program, decl) {
        found.join(bound_together(program, decl));
        return program.follow(&found);
    }
    found.join(in_same_scope(program, decl));
    for holder in macros::holders(program, decl) {
        found.join(in_same_type(program, decl, holder));
    }
    program.follow(&found)
}

fn bound_together(program: &Program, decl: DeclRef) -> Found {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let namesakes = facts
        .named_in(own.scope, &own.name)
        .filter(|&id| facts[id].is(Flags::SHADOWS));
    let mut found = Found::of(
        namesakes
            .filter(|&id| facts[id].visible_from == own.visible_from)
            .map(|id| decl.with(id)),
    );
    // Where a `let` is left out, its uses mean the binding before it.
    if own.is(CONDITIONAL) {
        let query = Query {
            space: own.space,
            ..Query::implied(&own.name, decl.file)
        };
        let earlier = Search::new(program, query)
            .plain(decl.with(own.scope), own.span.start)
            .decls;
        found.decls.extend(
            earlier
                .into_iter()
                .filter(|&(other, _)| names::is_local(program, other)),
        );
    }
    found
}

/// The namespaces that a declaration takes up. Those of an import from outside aren't known.
fn spaces(program: &Program, decl: DeclRef) -> Space {
    let own = program.decl(decl);
    if own.kind != Kind::Import {
        return own.space;
    }
    let takes = |&space: &Space| {
        let found = Search::items(
            program,
            Query {
                space,
                ..Query::implied(&own.name, decl.file)
            },
        )
        .imported(decl);
        let is_known = |&(target, _): &(DeclRef, _)| {
            program.decl(names::origin(program, target)).kind != Kind::Import
        };
        found.decls.iter().any(is_known) || (found.exists() && own.is(CONDITIONAL))
    };
    ITEMS
        .iter()
        .chain([super::notes::MACRO])
        .filter(takes)
        .collect()
}

fn in_same_scope(program: &Program, decl: DeclRef) -> Found {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let namesakes = facts.named_in(own.scope, &own.name).map(|id| decl.with(id));
    Found::of(namesakes.filter(|&other| {
        let may_shadow = |one: DeclRef| {
            program.decl(one).kind == MACRO_RULES
                && !program.decl(one).is(CONDITIONAL)
                && !macros::is_exported(program, one)
        };
        other != decl
            && !names::is_local(program, other)
            && !(may_shadow(decl) || may_shadow(other))
            && spaces(program, decl).intersects(spaces(program, other))
    }))
}

fn in_same_type(program: &Program, decl: DeclRef, holder: DeclRef) -> Found {
    let own = program.decl(decl);
    let is_held_by = |other: DeclRef, test: &dyn Fn(DeclRef) -> bool| {
        program.decl(other).space.intersects(own.space)
            && macros::holders(program, other).into_iter().any(test)
    };
    let namesakes = members::namesakes(program, &own.name);
    let held = |test: &dyn Fn(DeclRef) -> bool| {
        Found::of(
            namesakes
                .iter()
                .copied()
                .filter(|&other| is_held_by(other, test)),
        )
    };
    if program.decl(holder).kind == Kind::Interface {
        return held(&|other| other == holder);
    }
    let Some(implemented) = traits::implemented(program, holder) else {
        return held(&|other| {
            is_inherent(program, other) && members::overlap(program, holder, other)
        });
    };
    let mut found = Found::default();
    for of in implemented.values() {
        found.join(match of {
            Value::Instance(of, _) if program.sources.in_repository(of.file) => {
                Some(held(&|other| other == *of))
                    .filter(Found::exists)
                    .unwrap_or_else(|| Found::doubtful(Doubt::Ambiguous))
            }
            Value::Instance(..) | Value::Outside(_) => Found {
                outside: true,
                ..Found::default()
            },
            _ => Found::doubtful(Doubt::Ambiguous),
        });
    }
    found
}

pub fn is_inherent(program: &Program, holder: DeclRef) -> bool {
    program.decl(holder).kind == Kind::Extension
        && !notes(program, holder.file).traits.contains_key(&holder.id)
}

/// Whether two members that one lookup finds are versions of one symbol.
pub fn are_twins(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let (Some(first), Some(second)) = (program.owner(one), program.owner(other)) else {
        return one == other;
    };
    first == second
        || (is_inherent(program, first)
            && is_inherent(program, second)
            && members::overlap(program, first, second))
}
