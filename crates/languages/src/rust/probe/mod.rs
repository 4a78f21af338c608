//! Looks a member up on one type, and then on what that dereferences to. At each step an inherent
//! member comes before those of the traits in scope.

mod implemented;

use recut_index::facts::Kind;
use recut_index::{Bindings, DeclRef, Doubt, Found, OutsideKind, Program, Query, Type, Value};

use super::members::{borrow, by_elimination, head_of_family, is_visible, namesakes, of};
use super::names::{self};
use super::notes::{FIELD, PATH, attribute, listed, notes};
use super::types::{self, MAX_DEPTH};
use super::{macros, standard, traits};

pub fn run(program: &Program, receiver: &Value, query: Query) -> Found {
    Probe::new(program, query).run(receiver)
}

struct Probe<'a, 's> {
    program: &'a Program<'s>,
    query: Query<'a>,
    /// Members that are meant if their `impl` applies, which isn't known.
    possible: Found,
    /// Members that seem to be out of reach, and are meant only if nothing else is.
    remote: Found,
    /// A type on the way may have an unlisted member of the name.
    is_open: bool,
}

impl<'a, 's> Probe<'a, 's> {
    fn new(program: &'a Program<'s>, query: Query<'a>) -> Self {
        Self {
            program,
            query,
            possible: Found::default(),
            remote: Found::default(),
            is_open: false,
        }
    }

    fn is_field(&self) -> bool {
        self.query.space - PATH == FIELD
    }

    fn run(mut self, receiver: &Value) -> Found {
        let (program, query) = (self.program, self.query);
        let mut step = receiver.clone();
        for depth in 0..MAX_DEPTH {
            let mut found = self.own(&step);
            if !found.exists() && !self.is_field() {
                found = self.associated(&step);
            }
            if found.exists() {
                // A pointer has the common traits of what it points to, and is asked first.
                self.is_open |=
                    depth > 0 && !self.is_field() && listed(standard::UNIVERSAL, query.name);
                found.join(std::mem::take(&mut self.possible));
                return self.conclude(found);
            }
            self.is_open |= self.has_unlisted(&step);
            let Some(target) =
                traits::target(program, &step).filter(|_| !query.space.contains(PATH))
            else {
                break;
            };
            match types::only(&target).filter(|target| !types::is_unknown(program, target)) {
                Some(target) => step = target.clone(),
                None if self.is_universal() => break,
                None => return of(program, &target, query),
            }
        }
        self.otherwise(receiver, &step)
    }

    fn is_universal(&self) -> bool {
        listed("clone to_owned to_string", self.query.name) && !self.is_field()
    }

    fn otherwise(mut self, receiver: &Value, last: &Value) -> Found {
        let (program, query) = (self.program, self.query);
        self.is_open |= !self.is_field() && listed(standard::UNIVERSAL, query.name);
        for found in [
            std::mem::take(&mut self.possible),
            std::mem::take(&mut self.remote),
        ] {
            if found.exists() {
                return self.conclude(found);
            }
        }
        let is_wrapper = matches!(last, Value::Outside(outside) if outside.kind != OutsideKind::Instance && !standard::is_standard(outside));
        let is_vague = traits::promised(program, last).contains(&Value::Unknown);
        if (is_wrapper && !query.space.contains(PATH)) || is_vague {
            return Found::doubtful(Doubt::Unresolved);
        }
        let common = standard::decl(program, "Universal").filter(|_| !self.is_field());
        if let Some(common) = common
            && let Some(member) = traits::declared(program, common, query.name, query.space).pop()
        {
            return with(
                vec![member],
                Bindings::from_iter([(common, receiver.clone().into())]),
            );
        }
        let is_standard = standard::has_member(query.name, self.is_field());
        match self.is_open || (is_standard && !self.is_field()) {
            true => Found::outside(Type::unknown()),
            false => by_elimination(program, query),
        }
    }

    fn conclude(&self, mut found: Found) -> Found {
        let program = self.program;
        let mut heads: Vec<_> = found
            .decls
            .iter()
            .map(|&(decl, _)| head_of_family(program, decl))
            .collect();
        let has_own = heads
            .iter()
            .any(|head| program.sources.in_repository(head.file));
        heads.sort();
        heads.dedup();
        let are_twins = heads
            .iter()
            .all(|&head| super::families::are_twins(program, heads[0], head));
        if has_own && (self.is_open || !are_twins) {
            found.doubt = Some(Doubt::Ambiguous);
            found.outside |= self.is_open;
        }
        found
    }

    fn has_unlisted(&self, step: &Value) -> bool {
        let program = self.program;
        let is_standard_name = standard::has_member(self.query.name, self.is_field())
            || self.query.space.contains(PATH) && self.query.name.starts_with(char::is_uppercase);
        let is_open = |value: &Value| match value {
            Value::Outside(outside) => is_standard_name || !standard::is_standard(outside),
            Value::Instance(decl, _) if !program.sources.in_repository(decl.file) => {
                is_standard_name
                    && attribute(program, *decl, "pointer").is_none()
                    && (self.is_field()
                        || standard::may_have(&program.decl(*decl).name, self.query.name))
            }
            _ => false,
        };
        is_open(step) || (!self.is_field() && traits::promised(program, step).iter().any(is_open))
    }

    /// A field or a variant.
    fn own(&mut self, step: &Value) -> Found {
        let (program, query) = (self.program, self.query);
        match step {
            Value::Tuple(parts) => {
                let part = query
                    .name
                    .parse()
                    .ok()
                    .and_then(|position: usize| parts.get(position));
                part.map(|part| {
                    Found::value(if part.is_empty() {
                        Type::unknown()
                    } else {
                        part.clone()
                    })
                })
                .unwrap_or_default()
            }
            Value::Instance(decl, bindings)
                if program.decl(*decl).kind != Kind::Interface
                    && (self.is_field() || query.space.contains(PATH)) =>
            {
                self.if_visible(with(
                    traits::declared(program, *decl, query.name, query.space - PATH),
                    bindings.clone(),
                ))
            }
            _ => Found::default(),
        }
    }

    fn if_visible(&mut self, found: Found) -> Found {
        let is_hidden = |at| {
            found
                .declarations()
                .all(|decl| !is_visible(self.program, decl, at))
        };
        if !self.query.reference.is_some_and(is_hidden) {
            return found;
        }
        self.remote.join(found);
        Found::default()
    }

    /// A method, or an associated function, constant or type.
    fn associated(&mut self, step: &Value) -> Found {
        let (program, query) = (self.program, self.query);
        let (mut inherent, mut provided) = (Found::default(), Found::default());
        let promised = traits::promised(program, step);
        let mut is_bound = false;
        for &member in namesakes(program, query.name).iter() {
            if !program.decl(member).space.intersects(query.space)
                || !(query.space.contains(PATH) || names::is_method(program, member))
            {
                continue;
            }
            for holder in macros::holders(program, member) {
                if program.decl(holder).kind == Kind::Interface {
                    let found = self.promised(step, &promised, holder, member);
                    if found.exists() && !std::mem::replace(&mut is_bound, true) {
                        provided = Found::default();
                    }
                    if found.exists() {
                        provided.join(found);
                    } else if !is_bound {
                        provided.join(self.implemented(step, holder, member));
                    }
                } else if let Some(found) = self.in_block(step, holder, member) {
                    let is_inherent = !notes(program, holder.file).traits.contains_key(&holder.id);
                    if is_inherent {
                        &mut inherent
                    } else {
                        &mut provided
                    }
                    .join(found);
                }
            }
        }
        let Some(&(first, _)) = inherent.decls.first() else {
            self.is_open |= provided.exists() && !is_bound && self.has_unlisted(step);
            if is_bound {
                self.possible = Found::default();
            }
            return provided;
        };
        // Which comes first then depends on how the receiver is borrowed.
        let is_rival = |(other, _): &(DeclRef, Bindings)| {
            !query.space.contains(PATH) && borrow(program, *other) != borrow(program, first)
        };
        provided.join(std::mem::take(&mut self.possible));
        inherent
            .decls
            .extend(provided.decls.into_iter().filter(is_rival));
        inherent
    }
}

fn with(decls: Vec<DeclRef>, bindings: Bindings) -> Found {
    Found {
        decls: decls
            .into_iter()
            .map(|decl| (decl, bindings.clone()))
            .collect(),
        ..Found::default()
    }
}
