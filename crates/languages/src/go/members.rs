//! What `x.f` selects: the field or method at the shallowest depth of embedding.

use recut_index::facts::Kind;
use recut_index::{Bindings, DeclRef, Doubt, FileId, Found, OutsideKind, Program, Type, Value};

use super::notes::{EMBEDDED, is_exported};
use super::values::{pointee, underlying};
use super::{packages, standard};

#[derive(Default)]
pub struct Selection {
    pub members: Vec<(DeclRef, Bindings)>,
    /// The signature of a member that a standard type brings.
    pub standard: Option<&'static [String]>,
    /// An outside type whose members aren't known was met before anything was found.
    pub is_clouded: bool,
    /// So was a type that couldn't be resolved.
    pub is_unknown: bool,
    /// Several embedded fields bring the name at one depth, so it selects nothing.
    pub is_ambiguous: bool,
}

impl Selection {
    fn count(&self) -> usize {
        self.members.len() + usize::from(self.standard.is_some())
    }

    pub fn exists(&self) -> bool {
        self.count() > 0
    }

    pub fn found(self) -> Found {
        let outside = self.standard.is_some() || self.is_clouded;
        let doubt = match (self.members.is_empty(), outside) {
            _ if self.is_unknown => Some(Doubt::Unresolved),
            (true, false) => Some(Doubt::NoSuchMember),
            (false, true) if self.is_clouded => Some(Doubt::Ambiguous),
            _ => None,
        };
        let values = match self.standard {
            Some(_) => Type::outside(OutsideKind::Item, "#promoted"),
            None if outside => Type::unknown(),
            None => Type::default(),
        };
        Found {
            decls: self.members,
            values,
            outside,
            doubt,
            ..Found::default()
        }
    }
}

struct Search<'a> {
    program: &'a Program<'a>,
    name: &'a str,
    from: FileId,
    without: &'a [DeclRef],
    seen: Vec<DeclRef>,
    /// The types embedded at the next depth.
    deeper: Vec<Type>,
    selection: Selection,
}

/// Selects `name` as code in `from` would, if the members in `without` didn't exist.
pub fn select(
    program: &Program,
    receiver: &Value,
    name: &str,
    from: FileId,
    without: &[DeclRef],
) -> Selection {
    let mut search = Search {
        program,
        name,
        from,
        without,
        seen: Vec::new(),
        deeper: vec![receiver.clone().into()],
        selection: Selection::default(),
    };
    while !search.deeper.is_empty() && !search.selection.exists() {
        let doubts = (search.selection.is_clouded, search.selection.is_unknown);
        for embedded in std::mem::take(&mut search.deeper) {
            let before = search.selection.count();
            search.visit(&pointee(program, &embedded));
            search.selection.is_ambiguous |= before > 0 && search.selection.count() > before;
        }
        // A namesake at the same depth wouldn't compile.
        if search.selection.exists() {
            (search.selection.is_clouded, search.selection.is_unknown) = doubts;
        }
    }
    search.selection
}

impl Search<'_> {
    fn visit(&mut self, of: &Type) {
        let program = self.program;
        for value in of.values() {
            match value {
                Value::Instance(decl, _) if self.seen.contains(decl) => {}
                Value::Instance(decl, bindings) => {
                    self.seen.push(*decl);
                    match program.decl(*decl).name.is_empty() {
                        true => self.visit_literal(*decl, bindings),
                        false => self.visit_named(value, *decl, bindings),
                    }
                }
                Value::Param(param) if !self.seen.contains(param) => {
                    self.seen.push(*param);
                    self.visit(&program.bound(*param));
                }
                Value::Outside(outside) => self.visit_outside(&outside.name),
                Value::Unknown => self.selection.is_unknown = true,
                _ => {}
            }
        }
    }

    fn visit_named(&mut self, value: &Value, named: DeclRef, bindings: &Bindings) {
        let program = self.program;
        let args = program.type_args(named, bindings);
        for method in methods(program, named, self.name) {
            if let Some(extension) = program.owner(method) {
                self.add(method, program.bind(extension, &args));
            }
        }
        // A defined type gets the fields of what it is defined as, but none of its methods.
        for inner in underlying(program, &value.clone().into()).values() {
            match inner {
                Value::Outside(_) if self.selection.exists() => {}
                Value::Outside(outside) => {
                    let described = standard::described(&outside.name);
                    let method = described.and_then(|known| known.member(self.name));
                    let is_interface = described.is_some_and(|known| known.is_implementable);
                    if is_interface || method.is_none_or(|signature| signature.is_empty()) {
                        self.visit_outside(&outside.name);
                    }
                }
                _ => self.visit(&pointee(program, &inner.clone().into())),
            }
        }
    }

    fn visit_literal(&mut self, literal: DeclRef, bindings: &Bindings) {
        let program = self.program;
        for member in declared(program, literal, self.name, self.from) {
            self.add(member, bindings.clone());
        }
        for embedded in embedded_types(program, literal, bindings) {
            match program.decl(literal).kind {
                Kind::Interface => self.visit(&embedded),
                _ => self.deeper.push(embedded),
            }
        }
    }

    fn visit_outside(&mut self, outside: &str) {
        match standard::described(outside) {
            Some(known) => {
                self.selection.standard = known.member(self.name).or(self.selection.standard)
            }
            None => self.selection.is_clouded |= is_exported(self.name) && outside.contains('#'),
        }
    }

    fn add(&mut self, member: DeclRef, bindings: Bindings) {
        let members = &mut self.selection.members;
        if is_visible(self.program, member, self.from)
            && !self.without.contains(&member)
            && members.iter().all(|(known, _)| *known != member)
        {
            members.push((member, bindings));
        }
    }
}

/// Unexported names of different packages are different names.
fn is_visible(program: &Program, member: DeclRef, from: FileId) -> bool {
    is_exported(&program.decl(member).name) || packages::same_package(program, member.file, from)
}

/// The members of this name that a struct or interface type lists itself.
pub fn declared(program: &Program, literal: DeclRef, name: &str, from: FileId) -> Vec<DeclRef> {
    let members = listed(program, literal);
    members
        .filter(|&member| program.decl(member).name == name && is_visible(program, member, from))
        .collect()
}

pub fn listed<'s>(
    program: &Program<'s>,
    literal: DeclRef,
) -> impl Iterator<Item = DeclRef> + use<'s> {
    let members = program.decl(literal).params.iter();
    members.map(move |&id| literal.with(id))
}

pub fn embedded_types(program: &Program, literal: DeclRef, bindings: &Bindings) -> Vec<Type> {
    listed(program, literal)
        .filter(|&member| program.decl(member).is(EMBEDDED))
        .map(|member| program.substitute(&program.type_of_decl(member), bindings))
        .collect()
}

/// The methods of this name that are declared on a named type.
fn methods(program: &Program, named: DeclRef, name: &str) -> Vec<DeclRef> {
    let package = packages::package_of(program, named.file);
    let all = packages::declarations(program, &package, name);
    let is_its = |&method: &DeclRef| {
        program.decl(method).kind == Kind::Method && program.owner_types(method).contains(&named)
    };
    all.iter().copied().filter(is_its).collect()
}
