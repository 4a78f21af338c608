//! What a library must be handed, and must read of it, to come upon a symbol's name.

use crate::facts::{Flags, Kind, ScopeKind, implicit};
use crate::libraries::Reads;
use crate::{DeclRef, Program, Typing};

#[derive(Default)]
pub struct Subject {
    /// Declarations whose own name it is.
    pub named: Vec<DeclRef>,
    /// Functions of which it is a parameter.
    pub functions: Vec<DeclRef>,
    /// Types of whose constructor it is a parameter.
    pub constructed: Vec<DeclRef>,
    /// Types that have it, or the method of which it is a parameter.
    pub members: Vec<Member>,
}

pub struct Member {
    pub decl: DeclRef,
    pub owner: DeclRef,
    /// A library comes upon it if it reads all of any one of these.
    pub needs: Vec<Reads>,
}

/// Whether it holds a value, as a field, a property or a bean's getter does.
pub fn is_data(program: &Program, member: DeclRef) -> bool {
    let own = program.decl(member);
    let is_getter = || {
        let rest = own.name.strip_prefix("get").or(own.name.strip_prefix("is"));
        rest.is_some_and(|it| it.starts_with(char::is_uppercase)) && own.params.is_empty()
    };
    match own.kind {
        Kind::Method => is_static_language(program, member) && is_getter(),
        kind => matches!(
            kind,
            Kind::Field | Kind::EnumMember | Kind::Other("property")
        ),
    }
}

pub fn is_static_language(program: &Program, decl: DeclRef) -> bool {
    program.language(decl.file).typing() == Typing::Static
}

/// Whether libraries pass it over. Serialisers do reflect on a static language's private fields.
pub fn is_hidden(program: &Program, member: DeclRef) -> bool {
    let own = program.decl(member);
    match (is_static_language(program, member), own.kind) {
        (true, Kind::Field) => own.is(Flags::STATIC) || own.name.starts_with('_'),
        (true, Kind::Method) => own.is(Flags::PRIVATE | Flags::STATIC),
        (true, _) => false,
        (false, _) => own.is(Flags::PRIVATE) || own.name.starts_with('_'),
    }
}

fn is_constructor(program: &Program, function: DeclRef, owner: DeclRef) -> bool {
    let name = &program.decl(function).name;
    *name == program.decl(owner).name
        || matches!(&**name, "" | implicit::CONSTRUCT)
        || crate::is_among(
            program.language(function.file).descriptor().constructors,
            name,
        )
}

impl Subject {
    /// The name that these declarations share. `is_used` says whether the repository uses it.
    pub fn of_name(program: &Program, family: &[DeclRef], is_used: bool) -> Self {
        let mut subject = Self::default();
        for &decl in family {
            let (own, language) = (program.decl(decl), program.language(decl.file));
            if own.kind == Kind::Parameter {
                let is_readable = language.descriptor().readable.contains(Reads::PARAMETERS)
                    && (own.is(Flags::NAMED) || is_static_language(program, decl))
                    && !own.is(Flags::RECEIVER);
                if let Some(function) = program.owner(decl).filter(|_| is_readable) {
                    subject.named.push(decl);
                    subject.add_parameters_of(program, function);
                }
                continue;
            }
            let is_definition = own.kind.is_function() || own.kind.is_type();
            if own.kind != Kind::TypeParameter
                && (is_definition || program.scope_kind(decl) != ScopeKind::Local)
            {
                subject.named.push(decl);
            }
            if !own.kind.is_type() && own.kind != Kind::TypeParameter {
                subject.add_member(program, decl, is_used);
            }
        }
        subject
    }

    pub fn add_parameters_of(&mut self, program: &Program, function: DeclRef) {
        if program.decl(function).kind.is_type() {
            return self.constructed.push(function);
        }
        self.functions.push(function);
        for owner in program.owner_types(function) {
            if is_constructor(program, function, owner) {
                self.constructed.push(owner);
            } else if !is_hidden(program, function) || program.decl(function).name == "__call__" {
                self.members.push(Member {
                    decl: function,
                    owner,
                    needs: vec![Reads::METHODS | Reads::PARAMETERS],
                });
            }
        }
    }

    fn add_member(&mut self, program: &Program, decl: DeclRef, is_used: bool) {
        let (own, language) = (program.decl(decl), program.language(decl.file));
        for owner in program.owner_types(decl) {
            let is_dynamic = language.typing() == Typing::Dynamic;
            let is_key =
                is_dynamic && !matches!(program.decl(owner).kind, Kind::Class | Kind::Enum);
            let is_shown = is_key || !is_hidden(program, decl);
            // A method that the repository never uses is there for other code to call.
            let is_protocol = || {
                let is_uncalled = own.kind == Kind::Method
                    && !is_used
                    && language.role(program, decl) == Some(crate::Role::Public);
                is_uncalled || program.libraries(language).is_protocol_member(&own.name)
            };
            let needs = [
                (Reads::FIELDS, is_data(program, decl)),
                (Reads::METHODS, own.kind.is_function()),
                (Reads::KEYS, is_key),
                (Reads::PROTOCOLS, is_dynamic && is_protocol()),
            ];
            let needs = needs.into_iter().filter(|(_, holds)| *holds && is_shown);
            let needs = needs.map(|(reads, _)| reads).collect();
            self.members.push(Member { decl, owner, needs });
        }
    }

    /// Whether it is part of data, and so may be reached through whatever holds that.
    pub fn is_data(&self) -> bool {
        let is_data = |need: &Reads| need.intersects(Reads::FIELDS | Reads::KEYS);
        !self.constructed.is_empty() || self.members.iter().any(|it| it.needs.iter().any(is_data))
    }
}
