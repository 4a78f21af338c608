//! What `receiver.name` means.

use super::*;
use crate::facts::{Flags, Kind};

impl Program<'_> {
    /// The member of every value that the receiver may have.
    pub fn member(&self, receiver: &Type, query: Query) -> Found {
        let mut found = Found::default();
        let mut lacking = receiver.is_empty();
        for value in receiver.values() {
            let mut one = self.member_of(value, query);
            if !one.exists() && one.doubt <= Some(Doubt::NoSuchMember) {
                lacking |= !matches!(value, Value::Module(_)) || one.doubt.is_some();
                one.doubt = None;
            }
            found.join(one);
        }
        // An alternative that lacks the member isn't the one in use, if another has it.
        if lacking && !found.exists() {
            found.doubt = found.doubt.max(Some(Doubt::NoSuchMember));
        }
        found
    }

    pub fn member_of(&self, receiver: &Value, query: Query) -> Found {
        let own = self.language(query.file).member(self, receiver, query);
        own.unwrap_or_else(|| self.common_member(receiver, query))
    }

    pub fn common_member(&self, receiver: &Value, query: Query) -> Found {
        match receiver {
            Value::Unknown => Found::doubtful(Doubt::Unresolved),
            Value::Outside(outside) => outside_member(outside, query.name),
            Value::Module(module) => self.module_member(module, query),
            Value::Instance(decl, bindings) => {
                self.inherited_member(*decl, bindings, receiver, query)
            }
            Value::Super(decl) => {
                let bindings = self.own_bindings(*decl);
                self.inherited_member(*decl, &bindings, receiver, query)
            }
            Value::Type(decl) => self.static_member(*decl, query),
            Value::Param(decl) if self.decl(*decl).kind.is_type() => {
                self.inherited_member(*decl, &self.own_bindings(*decl), receiver, query)
            }
            Value::Param(decl) => self.member(&self.bound(*decl), query),
            Value::Function { .. } | Value::Tuple(_) => Found::doubtful(Doubt::NoSuchMember),
        }
    }

    fn module_member(&self, module: &Module, query: Query) -> Found {
        let mut found = Found::default();
        for &scope in module.scopes.iter() {
            let file = self.file(scope.file);
            if file.language.is_none() {
                found.doubt = found.doubt.max(Some(Doubt::NoSuchMember));
            } else if file.problem.is_some() {
                found.doubt = Some(Doubt::Unresolved);
            } else {
                found.join(self.in_scope(scope, u32::MAX, query));
            }
        }
        found
    }

    fn static_member(&self, decl: DeclRef, query: Query) -> Found {
        let receiver = Value::Type(decl);
        let mut found = match self.decl(decl).kind {
            Kind::TypeAlias | Kind::TypeParameter => {
                self.member(&self.instantiate(&receiver.into(), &[]), query)
            }
            _ => self.inherited_member(decl, &self.bind(decl, &[]), &receiver, query),
        };
        found.unbound = true;
        found
    }

    /// The member in the first of a type's ancestors that has one, the type itself first.
    fn inherited_member(
        &self,
        decl: DeclRef,
        bindings: &Bindings,
        receiver: &Value,
        query: Query,
    ) -> Found {
        let ancestry = self.ancestry(decl);
        let (this, skip) = match receiver {
            Value::Super(_) => (Value::Param(decl), 1),
            Value::Type(_) => (Value::Instance(decl, bindings.clone()), 0),
            _ => (receiver.clone(), 0),
        };
        let wants_static = matches!(receiver, Value::Type(_));
        for exact in [true, false] {
            for ancestor in ancestry.types.iter().skip(skip) {
                let mut members = self.members_named(ancestor.decl, query);
                members.retain(|&m| !exact || self.decl(m).is(Flags::STATIC) == wants_static);
                if members.is_empty() {
                    continue;
                }
                let inherited = self.substitute_all(&ancestor.bindings, bindings);
                let bind = |member| {
                    (
                        member,
                        self.member_bindings(member, ancestor.decl, &inherited, &this),
                    )
                };
                return Found {
                    decls: members.into_iter().map(bind).collect(),
                    ..Found::default()
                };
            }
        }
        let on_this = matches!(receiver, Value::Param(_) | Value::Super(_));
        self.missing_member(decl, &ancestry, on_this)
    }

    fn missing_member(&self, decl: DeclRef, ancestry: &Ancestry, on_this: bool) -> Found {
        let mut found = Found::doubtful(Doubt::NoSuchMember);
        if self.has_unlisted_members(ancestry) {
            found = Found::outside(Type::unknown());
            found.doubt = Some(Doubt::OutsideObject);
        }
        if !ancestry.unknown.is_empty() {
            found.doubt = Some(Doubt::Unresolved);
        }
        if self.sources.in_repository(decl.file) && !self.decl(decl).name.is_empty() {
            found.misses.push(Miss {
                receiver: decl,
                on_this,
            });
        }
        found
    }

    /// The members of this name that a type declares itself, in any of its parts.
    pub fn members_named(&self, of: DeclRef, query: Query) -> Vec<DeclRef> {
        let bodies = self.parts(of);
        let bodies = bodies
            .iter()
            .filter_map(|part| Some(part.with(self.decl(*part).body?)));
        let found = bodies.flat_map(|body| self.declared_in(body, u32::MAX, query).decls);
        let members = found.map(|(member, _)| member);
        members
            .filter(|&member| self.decl(member).kind != Kind::TypeParameter)
            .collect()
    }

    /// Every member that a type declares itself.
    pub fn members(&self, of: DeclRef) -> Vec<DeclRef> {
        let mut members = Vec::new();
        for part in self.parts(of).iter() {
            let facts = self.facts(part.file);
            let body = facts[part.id]
                .body
                .into_iter()
                .flat_map(|body| facts.decls_in(body));
            let named = body.filter(|&id| !facts[id].name.is_empty());
            let named = named.filter(|&id| facts[id].kind != Kind::TypeParameter);
            members.extend(named.map(|id| part.with(id)));
        }
        members
    }

    /// What the type parameters and `this` mean inside a member of `owner`, whose own parameters
    /// are bound by `bindings`.
    pub fn member_bindings(
        &self,
        member: DeclRef,
        owner: DeclRef,
        bindings: &Bindings,
        this: &Value,
    ) -> Bindings {
        let part = self.owner(member).unwrap_or(owner);
        let in_part = self.part_bindings(part, owner, bindings);
        let this = [owner, part].map(|decl| (decl, Type::from(this.clone())));
        Bindings::from_iter(this).and(in_part.iter().cloned())
    }
}

fn outside_member(receiver: &Outside, name: &str) -> Found {
    let path = format!("{}.{name}", receiver.name);
    let (value, doubt) = match receiver.kind {
        OutsideKind::StandardModule => (Type::outside(OutsideKind::Item, &path), None),
        OutsideKind::Module if name.starts_with(char::is_uppercase) => {
            (Type::outside(OutsideKind::Item, &path), None)
        }
        OutsideKind::Module => (Type::outside(OutsideKind::Proxy, &path), None),
        OutsideKind::Item => (Type::outside(OutsideKind::Proxy, &path), None),
        OutsideKind::Instance => (Type::unknown(), Some(Doubt::OutsideObject)),
        OutsideKind::Proxy => (Type::unknown(), Some(Doubt::NoSuchMember)),
    };
    Found {
        doubt,
        ..Found::outside(value)
    }
}
