//! Members that a type has from its bounds and its `impl` blocks.

use recut_index::facts::Space;
use recut_index::{Bindings, DeclRef, Found, Query, Type, Value};

use super::{Probe, with};
use crate::rust::members::is_trait;
use crate::rust::names::{self, Search};
use crate::rust::notes::{PATH, attributes, notes};
use crate::rust::types::Fit;
use crate::rust::{cargo, traits};

impl<'a, 's> Probe<'a, 's> {
    /// The member of a trait that the receiver is known by.
    pub(super) fn promised(
        &self,
        step: &Value,
        promised: &[Value],
        of: DeclRef,
        member: DeclRef,
    ) -> Found {
        let program = self.program;
        let views = promised.iter().filter_map(|known| match known {
            Value::Instance(decl, bindings) if *decl == of => Some(bindings),
            _ => None,
        });
        let views: Vec<_> = views.collect();
        let Some(&first) = views.first() else {
            return Found::default();
        };
        let bindings = if views.iter().all(|&view| view == first) {
            first.clone()
        } else {
            program.bind(of, &[])
        };
        // In `Trait::name` the type is yet to be inferred.
        let this = match (
            step,
            self.query.space.contains(PATH) && is_trait(program, step),
        ) {
            (Value::Instance(decl, own), true) => {
                own.get(*decl).cloned().unwrap_or_else(Type::unknown)
            }
            _ => step.clone().into(),
        };
        with(
            vec![member],
            Bindings::from_iter([(of, this)]).and(bindings.iter().cloned()),
        )
    }

    /// The member of a trait that the receiver implements.
    pub(super) fn implemented(&mut self, step: &Value, of: DeclRef, member: DeclRef) -> Found {
        let program = self.program;
        let blocks = traits::implementations(program, step, of);
        let Some(fit) = blocks.iter().map(|(_, fit, _)| *fit).max() else {
            let is_derived = |decl: &DeclRef| {
                attributes(program, *decl)
                    .iter()
                    .any(|one| one.name == "derive" && one.has(&program.decl(of).name))
            };
            if matches!(step, Value::Instance(decl, _) if is_derived(decl)) {
                self.possible.join(with(
                    vec![member],
                    program.bind(of, &[]).and([(of, step.clone().into())]),
                ));
            }
            return Found::default();
        };
        let own = match &blocks[..] {
            [(block, _, bindings)] => with(
                traits::declared(program, *block, self.query.name, self.query.space),
                bindings.clone(),
            ),
            _ => Found::default(),
        };
        let arguments =
            || traits::as_trait(program, step, of).unwrap_or_else(|| program.bind(of, &[]));
        let found = if own.exists() {
            own
        } else {
            with(vec![member], arguments().and([(of, step.clone().into())]))
        };
        let is_own = program.sources.in_repository(of.file);
        match fit {
            _ if is_own && !self.is_in_scope(of) => self.remote.join(found),
            Fit::Yes => return found,
            _ if is_own => self.possible.join(found),
            _ => {}
        }
        Found::default()
    }

    /// A member of an inherent `impl`, or of one whose trait nothing describes.
    pub(super) fn in_block(
        &mut self,
        step: &Value,
        block: DeclRef,
        member: DeclRef,
    ) -> Option<Found> {
        let program = self.program;
        if traits::implemented(program, block).is_some_and(|of| {
            traits::decls(&of)
                .any(|of| !traits::declared(program, of, self.query.name, Space::ANY).is_empty())
        }) {
            return None;
        }
        // A type has inherent members only in its own crate.
        let is_apart = |decl: &DeclRef| {
            cargo::package_of(program, decl.file).folder
                != cargo::package_of(program, block.file).folder
        };
        let is_inherent = !notes(program, block.file).traits.contains_key(&block.id);
        match step {
            Value::Instance(decl, _)
                if is_inherent
                    && (program.sources.in_repository(decl.file)
                        != program.sources.in_repository(block.file)
                        || is_apart(decl)) =>
            {
                return None;
            }
            Value::Instance(..) => {}
            _ if is_inherent => return None,
            _ => {}
        }
        let (fit, bindings) = traits::fits(program, block, step);
        let found = with(vec![member], bindings);
        match fit {
            Fit::Yes => return Some(self.if_visible(found)),
            Fit::Maybe if !traits::is_for_outside_trait(program, block) => {
                self.possible.join(found)
            }
            _ => {}
        }
        None
    }

    fn is_in_scope(&self, of: DeclRef) -> bool {
        let program = self.program;
        let Some(at) = self
            .query
            .reference
            .filter(|_| self.query.space.contains(Space::VALUE))
        else {
            return true;
        };
        let (facts, own) = (program.facts(at.file), program.reference(at));
        let name = &program.decl(of).name;
        let query = Query {
            space: Space::TYPE,
            ..Query::implied(name, at.file)
        };
        let is_it = |decl: DeclRef| names::origin(program, decl) == of;
        let scopes: Vec<_> = facts.scope_chain(own.scope).collect();
        let mut owners = scopes
            .iter()
            .filter_map(|&scope| facts[scope].owner)
            .map(|id| at.with(id));
        let mut imports = notes(program, at.file)
            .imported
            .iter()
            .filter(|(id, last)| {
                facts[**last].name == *name && scopes.contains(&facts[**id].scope)
            });
        Search::items(program, query)
            .plain(at.with(own.scope), own.span.start)
            .declarations()
            .any(&is_it)
            || imports.any(|(&id, _)| is_it(at.with(id)))
            || owners.any(|block| {
                traits::implemented(program, block)
                    .is_some_and(|written| traits::decls(&written).any(is_it))
            })
    }
}
