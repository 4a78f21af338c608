//! The result of looking a name up.

use super::{Bindings, DeclRef, OutsideKind, RefRef, Type};
use crate::FileId;
use crate::facts::Space;

/// A name being looked up.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub name: &'a str,
    pub space: Space,
    /// The file that asks.
    pub file: FileId,
    /// The reference being resolved, unless the member is implied.
    pub reference: Option<RefRef>,
}

impl<'a> Query<'a> {
    pub fn implied(name: &'a str, file: FileId) -> Self {
        Self {
            name,
            space: Space::ANY,
            file,
            reference: None,
        }
    }
}

/// Why a lookup may mean more than it found, from the mildest reason up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The receiver has an outside type, and may be of a subtype in the repository.
    OutsideObject,
    /// The receiver is an object, not a module, and declares no such member.
    NoSuchMember,
    /// It means one of the declarations found, and which is unknown.
    Ambiguous,
    /// It may mean anything.
    Unresolved,
}

/// The declarations that a lookup meets first, imports among them.
#[derive(Clone, Debug, Default)]
pub struct Found {
    pub decls: Vec<(DeclRef, Bindings)>,
    /// What the name stands for where it has no declaration: a submodule, something outside.
    pub values: Type,
    pub outside: bool,
    pub doubt: Option<Doubt>,
    /// Taken from a type rather than an instance.
    pub unbound: bool,
    /// Receivers that lack the member, though a subtype may have it.
    pub misses: Vec<Miss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Miss {
    pub receiver: DeclRef,
    /// The receiver is `this`, so it is exactly this type or a subtype.
    pub on_this: bool,
}

/// The symbol that a name stands for, once imports are followed. All of `decls` must share a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    /// In the repository.
    pub decls: Vec<DeclRef>,
    pub outside: bool,
    pub doubt: Option<Doubt>,
    pub misses: Vec<Miss>,
    /// A language server said so.
    pub from_server: bool,
}

impl Found {
    pub fn of(decls: impl IntoIterator<Item = DeclRef>) -> Self {
        let decls = decls.into_iter().map(|decl| (decl, Bindings::default()));
        Self {
            decls: decls.collect(),
            ..Self::default()
        }
    }

    pub fn doubtful(doubt: Doubt) -> Self {
        Self {
            doubt: Some(doubt),
            ..Self::default()
        }
    }

    /// A name with a value but no declaration, such as a submodule's.
    pub fn value(values: Type) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }

    /// A name declared outside the repository.
    pub fn outside(values: Type) -> Self {
        Self {
            outside: true,
            ..Self::value(values)
        }
    }

    pub fn outside_item(name: &str) -> Self {
        Self::outside(Type::outside(OutsideKind::Item, name))
    }

    pub fn declarations(&self) -> impl Iterator<Item = DeclRef> {
        self.decls.iter().map(|(decl, _)| *decl)
    }

    /// Whether the name is known to exist, wherever that is.
    pub fn exists(&self) -> bool {
        !self.decls.is_empty() || !self.values.is_empty() || self.outside
    }

    pub fn join(&mut self, other: Found) {
        for entry in other.decls {
            if !self.decls.contains(&entry) {
                self.decls.push(entry);
            }
        }
        self.values.join(other.values);
        self.outside |= other.outside;
        self.unbound |= other.unbound;
        self.doubt = self.doubt.max(other.doubt);
        self.misses.extend(other.misses);
    }
}

impl Meaning {
    pub fn join(&mut self, other: Meaning) {
        for decl in other.decls {
            if !self.decls.contains(&decl) {
                self.decls.push(decl);
            }
        }
        self.outside |= other.outside;
        self.from_server |= other.from_server;
        self.doubt = self.doubt.max(other.doubt);
        self.misses.extend(other.misses);
    }
}
