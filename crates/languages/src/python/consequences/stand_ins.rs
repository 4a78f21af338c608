//! Code that depends on a member or a parameter without inheriting from its class or naming it.

use recut_index::facts::{Flags, Kind, RefKind, TextKind};
use recut_index::{DeclRef, Value};

use super::Rename;
use crate::python::Python;
use crate::python::notes::{Notes, is_dunder};

impl Rename<'_> {
    /// A keyword in a method's call also has to suit every method that may run in its place.
    pub(super) fn other_implementations(&mut self) {
        let (program, census) = (self.program, self.census);
        let mut uses = census
            .targets()
            .filter_map(|hit| hit.occurrence?.reference());
        let is_passed = uses.any(|it| matches!(program.reference(it).kind, RefKind::Keyword(_)));
        let method = program.owner(census.target).filter(|&it| {
            is_passed && program.decl(it).kind == Kind::Method && !is_dunder(&program.decl(it).name)
        });
        let Some((method, class)) = method.and_then(|it| Some((it, program.owner_type(it)?)))
        else {
            return;
        };
        for other in program.declarations_of(&Python, &program.decl(method).name) {
            if program
                .owner_type(other)
                .is_some_and(|of| self.may_need_keyword(other, of, class))
            {
                let reason = format!(
                    "this method may run in its place, and be passed `{}`",
                    self.old
                );
                self.doubt(other.file, program.decl(other).span, "same_shape", reason);
            }
        }
    }

    fn may_need_keyword(&self, method: DeclRef, of: DeclRef, class: DeclRef) -> bool {
        let program = self.program;
        let mut params = program
            .decl(method)
            .params
            .iter()
            .map(|&id| method.with(id));
        if let Some(param) = params.find(|&it| program.decl(it).name == self.old) {
            let is_protocol = |it: DeclRef| program.decl(it).is(Flags::STRUCTURAL);
            return !self.census.family.contains(&param) && (is_protocol(of) || is_protocol(class));
        }
        let gathered = Notes::of(program, method.file).gathered.get(&method.id);
        gathered.is_some_and(|it| it.keys.iter().any(|key| key == self.old))
            && program.ancestry(of).includes(class)
    }

    /// The repository's metaclasses that make this class.
    fn metaclasses(&self, class: DeclRef) -> Vec<DeclRef> {
        let program = self.program;
        let mut found = Vec::new();
        for ancestor in program.ancestry(class).types.iter().map(|it| it.decl) {
            let written = Notes::of(program, ancestor.file)
                .metaclasses
                .get(&ancestor.id);
            for value in written
                .iter()
                .flat_map(|&&it| program.eval(ancestor.file, it).values().to_vec())
            {
                found.extend(match value {
                    Value::Type(meta) if program.sources.in_repository(meta.file) => Some(meta),
                    _ => None,
                });
            }
        }
        found
    }

    /// A metaclass is handed the names of a class and its members, and a descriptor its own.
    pub(super) fn class_creation(&mut self) {
        let (program, target, own) = (self.program, self.census.target, self.target());
        let defines = |class: DeclRef, names: &[&str]| {
            let has = |name: &&str| program.declares(class, name);
            names.iter().any(has)
        };
        let is_told = match program.owner_type(target) {
            _ if own.kind.is_type() => self
                .metaclasses(target)
                .into_iter()
                .any(|it| defines(it, &["__new__", "__init__"])),
            Some(class) if own.kind == Kind::Field => {
                let classes = program.instance_decls(&program.type_of_decl(target));
                let mut ancestors = classes
                    .iter()
                    .flat_map(|&it| program.ancestry(it).types.clone());
                ancestors.any(|it| defines(it.decl, &["__set_name__", "contribute_to_class"]))
                    || self.is_picked_out(class)
            }
            Some(class) => self.is_picked_out(class),
            None => false,
        };
        if is_told {
            let reason = format!(
                "the code that builds the class is given the name `{}`",
                self.old
            );
            self.doubt(target.file, own.span, "enumerated", reason);
        }
    }

    /// Whether a metaclass holds a string that the old name or the new one starts or ends with.
    fn is_picked_out(&self, class: DeclRef) -> bool {
        let program = self.program;
        self.metaclasses(class).into_iter().any(|meta| {
            let texts = program.facts(meta.file).texts.iter();
            let inside = texts.filter(|it| {
                it.kind == TextKind::Data && program.decl(meta).extent.covers(it.span)
            });
            let mut parts = inside.map(|it| it.span.of(program.sources.text(meta.file)));
            parts.any(|part| {
                let fits = |name: &str| name.starts_with(part) || name.ends_with(part);
                part.contains(char::is_alphabetic) && (fits(self.old) || fits(self.new))
            })
        })
    }
}
