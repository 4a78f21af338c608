//! Type arguments: binding them, carrying them through members, and reading them off arguments.

use super::*;
use crate::facts::Kind;

/// Type arguments nested deeper than this are forgotten, so that no type grows without bound.
const MAX_DEPTH: usize = 5;

/// Type parameters being inferred, with what has been seen of each.
pub(super) type Inferred = Vec<(DeclRef, Type)>;

impl Program<'_> {
    /// Binds a declaration's type parameters in order. Those left over are unknown.
    pub fn bind(&self, decl: DeclRef, args: &[Type]) -> Bindings {
        let args = args
            .iter()
            .cloned()
            .chain(std::iter::repeat_with(Type::unknown));
        let params = self.decl(decl).type_params.iter().map(|&id| decl.with(id));
        params.zip(args).collect()
    }

    /// Binds each of a type's parameters to itself, as they are inside its body.
    pub fn own_bindings(&self, decl: DeclRef) -> Bindings {
        let params = self.decl(decl).type_params.iter().map(|&id| decl.with(id));
        params
            .map(|param| (param, Value::Param(param).into()))
            .collect()
    }

    /// An instance's type arguments, in order.
    pub fn type_args(&self, decl: DeclRef, bindings: &Bindings) -> Vec<Type> {
        let params = self.decl(decl).type_params.iter();
        let args = params.map(|&id| bindings.get(decl.with(id)).cloned());
        args.map(|arg| arg.unwrap_or_else(Type::unknown)).collect()
    }

    /// Restates the bindings of `owner` for one of its parts, which has parameters of its own.
    pub fn part_bindings(&self, part: DeclRef, owner: DeclRef, bindings: &Bindings) -> Bindings {
        let facts = self.decl(part);
        if part == owner || facts.type_params.is_empty() {
            return bindings.clone();
        }
        if facts.kind != Kind::Extension {
            return self.bind(part, &self.type_args(owner, bindings));
        }
        let mut inferred = self.free_parameters(part);
        let instance = Value::Instance(owner, bindings.clone()).into();
        self.infer(
            &self.eval(part.file, facts.value),
            &instance,
            &mut inferred,
            0,
        );
        settled(inferred).collect()
    }

    pub fn substitute(&self, of: &Type, bindings: &Bindings) -> Type {
        self.substitute_at(of, bindings, 0)
    }

    /// `inner` with `outer` substituted into it, and `outer` itself for what `inner` leaves free.
    pub fn substitute_all(&self, inner: &Bindings, outer: &Bindings) -> Bindings {
        self.substitute_each(inner, outer, 0)
            .and(outer.iter().cloned())
    }

    fn substitute_each(&self, inner: &Bindings, outer: &Bindings, depth: usize) -> Bindings {
        let each = |(param, bound): &(DeclRef, Type)| {
            (*param, self.substitute_at(bound, outer, depth + 1))
        };
        inner.iter().map(each).collect()
    }

    fn substitute_at(&self, of: &Type, bindings: &Bindings, depth: usize) -> Type {
        if bindings.is_empty() {
            return of.clone();
        }
        if depth > MAX_DEPTH {
            return Type::unknown();
        }
        // A lambda or a type literal sees the type parameters around it, so it keeps their bindings.
        let capture = |decl: &DeclRef, own: &Bindings| {
            let own = self.substitute_each(own, bindings, depth);
            let around = bindings.iter().filter(|(param, _)| param.file == decl.file);
            own.and(around.cloned())
        };
        of.map(|value| match value {
            Value::Param(param) => bindings
                .get(*param)
                .cloned()
                .unwrap_or_else(|| value.clone().into()),
            Value::Type(param) if self.decl(*param).kind == Kind::TypeParameter => bindings
                .get(*param)
                .map_or_else(|| value.clone().into(), type_itself),
            Value::Instance(decl, own) if self.decl(*decl).name.is_empty() => {
                Value::Instance(*decl, capture(decl, own)).into()
            }
            Value::Instance(decl, own) => {
                Value::Instance(*decl, self.substitute_each(own, bindings, depth)).into()
            }
            Value::Function {
                decl,
                bindings: own,
                unbound,
            } => Type::from(Value::Function {
                decl: *decl,
                bindings: capture(decl, own),
                unbound: *unbound,
            }),
            Value::Tuple(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.substitute_at(part, bindings, depth + 1));
                Value::Tuple(parts.collect()).into()
            }
            _ => value.clone().into(),
        })
    }

    pub(super) fn free_parameters(&self, decl: DeclRef) -> Inferred {
        let params = self.decl(decl).type_params.iter();
        params.map(|&id| (decl.with(id), Type::default())).collect()
    }

    /// Reads type parameters off a value of type `actual` that was given for `declared`.
    pub(super) fn infer(
        &self,
        declared: &Type,
        actual: &Type,
        inferred: &mut Inferred,
        depth: usize,
    ) {
        if depth > MAX_DEPTH {
            return;
        }
        for value in actual.values() {
            // In `T | Promise<T>`, a promise is matched by the second and anything else by the first.
            let mut shaped = declared.values().iter();
            if shaped.any(|declared| self.infer_shape(declared, value, inferred, depth)) {
                continue;
            }
            for (param, seen) in inferred.iter_mut() {
                if declared.values().contains(&Value::Param(*param)) {
                    seen.add(value.clone());
                } else if declared.values().contains(&Value::Type(*param)) {
                    seen.join(self.instantiate(&value.clone().into(), &[]));
                }
            }
        }
    }

    fn infer_shape(
        &self,
        declared: &Value,
        actual: &Value,
        inferred: &mut Inferred,
        depth: usize,
    ) -> bool {
        let pairs: Vec<(Type, Type)> = match (declared, actual) {
            (Value::Instance(decl, own), Value::Tuple(parts)) => {
                let elements: Type = parts.iter().cloned().collect();
                self.type_args(*decl, own)
                    .into_iter()
                    .zip([elements])
                    .collect()
            }
            (Value::Instance(decl, own), _) => match self.viewed_as(actual, *decl) {
                Some(seen) => self
                    .type_args(*decl, own)
                    .into_iter()
                    .zip(self.type_args(*decl, &seen))
                    .collect(),
                None => return false,
            },
            (Value::Tuple(parts), Value::Instance(decl, _)) => {
                let element = self.element(&actual.clone().into(), decl.file);
                parts
                    .iter()
                    .map(|part| (part.clone(), element.clone()))
                    .collect()
            }
            (Value::Tuple(declared), Value::Tuple(actual)) => declared
                .iter()
                .cloned()
                .zip(actual.iter().cloned())
                .collect(),
            (Value::Function { decl, .. }, Value::Function { .. } | Value::Type(_)) => {
                let result = |of: &Value| self.declared_result(&of.clone().into(), decl.file);
                vec![(result(declared), result(actual))]
            }
            _ => return false,
        };
        for (declared, actual) in pairs {
            self.infer(&declared, &actual, inferred, depth + 1);
        }
        true
    }

    /// The bindings that a value has as an instance of `ancestor`, if it is one.
    pub fn viewed_as(&self, value: &Value, ancestor: DeclRef) -> Option<Bindings> {
        let (decl, bindings) = match value {
            Value::Instance(decl, bindings) => (*decl, bindings.clone()),
            Value::Param(decl) if self.decl(*decl).kind.is_type() => {
                (*decl, self.own_bindings(*decl))
            }
            _ => return None,
        };
        let ancestry = self.ancestry(decl);
        let found = ancestry.types.iter().find(|known| known.decl == ancestor)?;
        Some(self.substitute_each(&found.bindings, &bindings, 0))
    }
}

/// A parameter of which nothing was seen is unknown.
pub(super) fn settled(inferred: Inferred) -> impl Iterator<Item = (DeclRef, Type)> {
    let settle = |(param, seen): (_, Type)| {
        (
            param,
            if seen.is_empty() {
                Type::unknown()
            } else {
                seen
            },
        )
    };
    inferred.into_iter().map(settle)
}

fn type_itself(instances: &Type) -> Type {
    instances.map(|value| match value {
        Value::Instance(decl, _) | Value::Param(decl) => Value::Type(*decl).into(),
        _ => Type::unknown(),
    })
}
