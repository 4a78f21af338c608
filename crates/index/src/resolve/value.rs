//! What an expression may evaluate to, as far as its members are concerned.

use std::rc::Rc;

use super::{DeclRef, ScopeRef};
use crate::facts::Name;

/// A wider union says nothing useful, and costs time.
const MAX_ALTERNATIVES: usize = 48;

/// The values that an expression may have. Empty for one with no members, such as `null`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type(Vec<Value>);

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Outside(Outside),
    Module(Module),
    /// A class, enum, namespace, alias or type parameter itself.
    Type(DeclRef),
    Instance(DeclRef, Bindings),
    /// An instance of a type parameter or, where the declaration is a type, its `this`.
    Param(DeclRef),
    Super(DeclRef),
    Function {
        decl: DeclRef,
        bindings: Bindings,
        /// Taken from its type, so a call passes the receiver first.
        unbound: bool,
    },
    Tuple(Rc<[Type]>),
}

/// Something declared outside the repository.
#[derive(Clone, Debug, PartialEq)]
pub struct Outside {
    pub kind: OutsideKind,
    /// Dotted, as far as it is known: `io.StringIO`.
    pub name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutsideKind {
    /// A module of the standard library, whose variables aren't the repository's objects.
    StandardModule,
    Module,
    /// A class or function.
    Item,
    /// An instance of an outside type, and so perhaps of a subtype in the repository.
    Instance,
    /// A library's variable, or a wrapper of a repository's type, which may pass members through.
    Proxy,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// What the language calls it: a path, a dotted name.
    pub key: Name,
    /// Where its members are. Several for a package of many files, or a source and its stub.
    pub scopes: Rc<[ScopeRef]>,
}

/// What type parameters stand for. A type's own declaration stands for its `this`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bindings(Rc<[(DeclRef, Type)]>);

impl Type {
    pub fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub fn outside(kind: OutsideKind, name: &str) -> Self {
        let name = name.into();
        Value::Outside(Outside { kind, name }).into()
    }

    pub fn values(&self) -> &[Value] {
        &self.0
    }

    pub fn any(&self, test: impl FnMut(&Value) -> bool) -> bool {
        self.0.iter().any(test)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_unknown(&self) -> bool {
        self.0.contains(&Value::Unknown)
    }

    pub fn add(&mut self, value: Value) {
        let value = if self.0.len() < MAX_ALTERNATIVES {
            value
        } else {
            Value::Unknown
        };
        if !self.0.contains(&value) {
            self.0.push(value);
        }
    }

    pub fn join(&mut self, other: Type) {
        if self.0.is_empty() {
            *self = other;
        } else {
            other.0.into_iter().for_each(|value| self.add(value));
        }
    }

    /// The union of what `each` gives for every alternative.
    pub fn map(&self, each: impl FnMut(&Value) -> Type) -> Type {
        self.0.iter().map(each).collect()
    }
}

impl From<Value> for Type {
    fn from(value: Value) -> Self {
        Self(vec![value])
    }
}

impl FromIterator<Type> for Type {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        let mut union = Self::default();
        types.into_iter().for_each(|one| union.join(one));
        union
    }
}

impl Bindings {
    pub fn get(&self, param: DeclRef) -> Option<&Type> {
        self.iter()
            .find(|(known, _)| *known == param)
            .map(|(_, bound)| bound)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(DeclRef, Type)> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These bindings, then those of `more` that bind something else.
    pub fn and(&self, more: impl IntoIterator<Item = (DeclRef, Type)>) -> Self {
        let new = more
            .into_iter()
            .filter(|(param, _)| self.get(*param).is_none());
        self.iter().cloned().chain(new).collect()
    }
}

impl FromIterator<(DeclRef, Type)> for Bindings {
    fn from_iter<I: IntoIterator<Item = (DeclRef, Type)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}
