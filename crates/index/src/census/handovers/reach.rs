//! Whether a library that is handed a value comes upon the subject.

use rustc_hash::FxHashSet;

use super::subject::{Member, Subject, is_data, is_hidden, is_static_language};
use crate::facts::{Expr, ExprId, Flags, Kind};
use crate::libraries::{Api, Reads};
use crate::{DeclRef, FileId, InFile, Program, RefRef, Type, Typing, Value};

/// How far a type is followed into its parts.
const MAX_DEPTH: u8 = 8;

/// What a library can do with the value in hand.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// Absent once the value is no longer the very one that was handed over.
    pub api: Option<&'a Api>,
    pub reads: Reads,
    /// It may construct the value's type.
    pub constructs: bool,
    /// The subject is a key that was taken out of it.
    pub is_omitted: bool,
    pub depth: u8,
}

impl<'a> Access<'a> {
    pub fn of(api: &'a Api) -> Self {
        Self {
            api: Some(api),
            ..Self::reading(api.reads)
        }
    }

    /// A decorator or a base gets a class, and no instance to call as it would a file, say.
    pub fn of_declaration(api: &'a Api) -> Self {
        Self {
            reads: api.reads - Reads::PROTOCOLS - Reads::KEYS,
            ..Self::of(api)
        }
    }

    pub fn reading(reads: Reads) -> Self {
        Self {
            api: None,
            reads,
            constructs: false,
            is_omitted: false,
            depth: 0,
        }
    }

    pub fn constructing(self) -> Self {
        Self {
            constructs: true,
            ..self
        }
    }

    /// For an element of a collection, which is as good as handed over.
    fn element(self) -> Self {
        Self {
            reads: self.reads - Reads::PROTOCOLS,
            is_omitted: false,
            depth: self.depth + 1,
            ..self
        }
    }

    /// For the type of a field, a parameter or a result, of which only the data is read.
    pub fn part(self) -> Option<Self> {
        let data = Reads::FIELDS | Reads::KEYS | Reads::PARAMETERS | Reads::TYPES;
        self.reads.contains(Reads::TYPES).then(|| Self {
            depth: self.depth + 1,
            ..Self::reading(self.reads & data)
        })
    }
}

pub struct Walk<'a> {
    program: &'a Program<'a>,
    subject: &'a Subject,
    is_static: bool,
    /// Whether a function that is a value shows its name.
    names_functions: bool,
    /// What has been searched in vain, or is being searched.
    seen: FxHashSet<(InFile<ExprId>, Reads, bool)>,
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program<'a>, subject: &'a Subject, home: FileId) -> Self {
        let language = program.language(home);
        Self {
            program,
            subject,
            is_static: language.typing() == Typing::Static,
            names_functions: language.descriptor().readable.contains(Reads::PARAMETERS),
            seen: FxHashSet::default(),
        }
    }

    pub fn expr(&mut self, file: FileId, expr: ExprId, access: Access) -> bool {
        let key = (InFile::new(file, expr), access.reads, access.constructs);
        if access.depth > MAX_DEPTH || (access.api.is_none() && !self.seen.insert(key)) {
            return false;
        }
        let (program, subject) = (self.program, self.subject);
        let omits = |it: &Member| {
            subject.named.contains(&it.decl)
                && program.omits(file, expr, &program.decl(it.decl).name)
        };
        let is_omitted = subject.members.first().is_some_and(omits);
        let (values, access) = (
            program.eval(file, expr),
            Access {
                is_omitted,
                ..access
            },
        );
        let is_found = self.values(&values, access) || self.wrapped(file, expr, &values, access);
        if is_found {
            // Whatever led back to this while it was being searched also leads to the subject.
            self.seen.clear();
        }
        is_found
    }

    /// The arguments of a library's generic type, as in `DbSet<Post>`, which values don't keep.
    fn wrapped(&mut self, file: FileId, expr: ExprId, values: &Type, access: Access) -> bool {
        let program = self.program;
        if !values.any(is_opaque) {
            return false;
        }
        let at = |&id: &ExprId| InFile::new(file, id);
        let parts: Vec<_> = match &program.facts(file)[expr] {
            Expr::Instance(of, args) => args.iter().chain([of]).map(at).collect(),
            Expr::Union(parts) | Expr::Tuple(parts) => parts.iter().map(at).collect(),
            Expr::Ref(id) => {
                let decls = program.meaning(RefRef::new(file, *id)).decls.into_iter();
                let is_type = |it: &DeclRef| {
                    let own = program.decl(*it);
                    own.kind == Kind::TypeAlias || (own.is(Flags::TYPED) && !own.kind.is_function())
                };
                (decls
                    .filter(is_type)
                    .map(|it| it.with(program.decl(it).value)))
                .collect()
            }
            _ => Vec::new(),
        };
        (parts.iter()).any(|it| self.expr(it.file, it.id, access.element()))
    }

    fn values(&mut self, of: &Type, access: Access) -> bool {
        access.depth <= MAX_DEPTH && of.any(|it| self.value(it, access))
    }

    fn value(&mut self, value: &Value, access: Access) -> bool {
        let program = self.program;
        match value {
            Value::Function { decl, .. } => {
                (self.names_functions && self.is_named(*decl, access))
                    || self.function(*decl, access)
            }
            Value::Type(decl) => {
                self.is_named(*decl, access) || self.instance(*decl, access.constructing())
            }
            Value::Instance(decl, bindings) => {
                (self.is_static && self.is_named(*decl, access))
                    || self.instance(*decl, access)
                    || (bindings.iter()).any(|(_, it)| self.values(it, access.element()))
            }
            Value::Param(decl) => self.instance(*decl, access),
            Value::Tuple(parts) => parts.iter().any(|it| self.values(it, access.element())),
            Value::Module(module) => self.subject.named.iter().any(|it| {
                let scope = it.with(program.decl(*it).scope);
                access.reads.contains(Reads::NAME) && module.scopes.contains(&scope)
            }),
            Value::Unknown | Value::Outside(_) | Value::Super(_) => false,
        }
    }

    fn is_named(&self, decl: DeclRef, access: Access) -> bool {
        access.reads.contains(Reads::NAME) && self.subject.named.contains(&decl)
    }

    /// A declaration that is handed over as such: by a decorator, or by inheriting.
    pub fn declaration(&mut self, decl: DeclRef, access: Access) -> bool {
        let own = self.program.decl(decl);
        let declared = |walk: &mut Self, part: Access| walk.expr(decl.file, own.value, part);
        self.is_named(decl, access)
            || match own.kind {
                kind if kind.is_type() => {
                    self.instance(decl, access.constructing()) || self.services(decl, access)
                }
                kind if kind.is_function() => self.function(decl, access),
                _ => access.part().is_some_and(|it| declared(self, it)),
            }
    }

    /// In a static language, any method of a controller or a mapper may be a handler, and the
    /// types of a context's fields may be its tables.
    fn services(&mut self, of: DeclRef, access: Access) -> bool {
        let program = self.program;
        let Some(part) = access.part().filter(|_| self.is_static) else {
            return false;
        };
        let mut members = program.members(of).into_iter();
        members.any(|it| match program.decl(it).kind {
            _ if is_hidden(program, it) => false,
            Kind::Method => access.reads.contains(Reads::METHODS) && self.signature(it, part),
            Kind::Field => {
                let name = Access::reading(access.reads & Reads::NAME);
                self.expr(it.file, program.decl(it).value, name)
            }
            _ => false,
        })
    }

    fn function(&mut self, decl: DeclRef, access: Access) -> bool {
        if !self.program.sources.in_repository(decl.file) {
            return false;
        }
        (access.reads.contains(Reads::PARAMETERS) && self.subject.functions.contains(&decl))
            || access.part().is_some_and(|it| self.signature(decl, it))
    }

    /// A library builds a handler's arguments, and sends its result on.
    fn signature(&mut self, function: DeclRef, part: Access) -> bool {
        let (facts, own) = (
            self.program.facts(function.file),
            self.program.decl(function),
        );
        let mut params = own.params.iter().map(|&id| &facts[id]);
        self.subject.is_data()
            && (self.expr(function.file, own.value, part)
                || params.any(|it| {
                    !it.is(Flags::RECEIVER)
                        && self.expr(function.file, it.value, part.constructing())
                }))
    }

    fn instance(&mut self, of: DeclRef, access: Access) -> bool {
        let (program, subject) = (self.program, self.subject);
        let kind = program.decl(of).kind;
        if !program.sources.in_repository(of.file) || !kind.is_type() {
            return false;
        }
        let ancestry = program.ancestry(of);
        let has_member = subject.members.iter().any(|member| {
            let name = &program.decl(member.decl).name;
            let is_read = |reads: Reads| {
                member.needs.iter().any(|&it| reads.contains(it))
                    || access.api.is_some_and(|api| api.finds_member(name))
            };
            // A value that is declared to be of a type may be of a subtype.
            (is_read(access.reads) && ancestry.includes(member.owner))
                || (is_read(access.reads - Reads::PROTOCOLS)
                    && program.ancestry(member.owner).includes(of))
        });
        let is_constructed = access.reads.contains(Reads::PARAMETERS)
            && (access.constructs || self.is_static)
            && subject.constructed.iter().any(|&it| ancestry.includes(it));
        if (has_member && !access.is_omitted) || is_constructed {
            return true;
        }
        // What an object literal holds is handed over with it.
        let is_literal = kind == Kind::Literal;
        let inner = match is_literal {
            true => Some(access.element()).filter(|it| !it.reads.is_empty()),
            false => access.part().filter(|_| subject.is_data()),
        };
        let Some(inner) = inner else { return false };
        let types = ancestry.types.iter().map(|it| it.decl);
        let own = types.filter(|it| program.sources.in_repository(it.file));
        own.flat_map(|it| program.members(it)).any(|member| {
            let own = program.decl(member);
            if is_literal && own.kind.is_function() {
                return self.function(member, inner);
            }
            let is_constant = own.is(Flags::STATIC) && is_static_language(program, member);
            is_data(program, member)
                && !is_constant
                && !is_hidden(program, member)
                && self.expr(member.file, own.value, Access { api: None, ..inner })
        })
    }
}

fn is_opaque(value: &Value) -> bool {
    match value {
        Value::Unknown | Value::Outside(_) | Value::Type(_) => true,
        Value::Instance(_, bindings) => (bindings.iter()).any(|(_, it)| it.any(is_opaque)),
        _ => false,
    }
}
