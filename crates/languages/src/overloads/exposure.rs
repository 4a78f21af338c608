//! Names that become text when the program runs, and doubts that a declaration's shape rules out.

use recut_index::facts::{ExprId, Flags, Kind, Lookup, LookupKind, TextKind};
use recut_index::{
    Ancestor, Census, Class, Consequence, DeclRef, FileId, Hit, Program, Query, RefRef, Type,
    Unknown, Value, has_word,
};
use recut_model::{Span, Status};

use super::choice::Invocation;
use super::{ABSTRACT, PROTECTED, RECORD, declared_type, notes, types};
use crate::consequence::{edit, refuse, unknown};

/// How far into records and collections a printed value is followed.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SinkKind {
    /// The value becomes text, as its type prints it.
    Printed,
    /// An enum constant's name is read, or one is found by its name.
    ConstantName,
    /// The name of the value's type is read.
    TypeName,
}

/// A place where a value may give a name away.
#[derive(Clone, Copy, Debug)]
pub struct Sink {
    pub span: Span,
    pub value: ExprId,
    pub kind: SinkKind,
}

pub fn insertion(file: FileId, at: u32, text: String) -> Consequence {
    edit(file, Span::at(at), text)
}

pub fn blocked(reason: String, next: &str) -> Consequence {
    refuse(Status::Blocked, reason, Vec::new(), next)
}

pub fn collision(program: &Program, other: DeclRef, reason: String) -> Consequence {
    let at = vec![(other.file, program.decl(other).span.start)];
    refuse(Status::Conflict, reason, at, "Choose another name.")
}

/// The sinks at which the target's name is text. `to_string` names the method that prints a value.
pub fn printed(program: &Program, census: &Census, to_string: &str) -> Vec<Consequence> {
    let is_printed = |decl: &DeclRef| {
        let own = program.decl(*decl);
        own.kind.is_type() || own.kind == Kind::EnumMember || own.is(RECORD)
    };
    let Some(target) = census.family.iter().copied().find(is_printed) else {
        return Vec::new();
    };
    let is_type = program.decl(target).kind.is_type();
    let holder = program.owner_type(target).filter(|_| !is_type);
    let printing = Printing {
        program,
        target,
        holder: holder.unwrap_or(target),
        to_string,
    };
    let name = &program.decl(target).name;
    let mut all = Vec::new();
    for file in printing.files() {
        let sinks = notes(program, file).map_or(&[][..], |notes| &notes.sinks);
        for sink in sinks.iter().filter(|sink| printing.reaches(file, sink)) {
            let reason = format!("the name `{name}` may be text here when the program runs");
            all.push(unknown(file, sink.span, "printed", reason));
        }
    }
    all
}

struct Printing<'a> {
    program: &'a Program<'a>,
    target: DeclRef,
    /// The target, or the type of which it is a member.
    holder: DeclRef,
    to_string: &'a str,
}

impl Printing<'_> {
    /// The files that name the holder, a supertype of it, or a member that gives one.
    fn files(&self) -> Vec<FileId> {
        let (program, language) = (self.program, self.program.language(self.holder.file));
        let mut files = (program.files_with(language, &program.decl(self.holder).name)).to_vec();
        program.sources.preload(&files);
        let mut givers = Vec::new();
        if self.prints_names(self.holder) || program.decl(self.target).kind == Kind::EnumMember {
            for &file in &files {
                let decls = program.facts(file).decl_ids();
                let gives = |&decl: &DeclRef| {
                    program.owner_type(decl).is_some()
                        && program.decl(decl).kind != Kind::EnumMember
                        && !program.decl(decl).is(Flags::PRIVATE)
                        && self.shows(&declared_type(program, decl), 0)
                };
                let decls = decls.map(|id| DeclRef::new(file, id)).filter(gives);
                givers.extend(decls.map(|decl| program.decl(decl).name.as_str()));
            }
        }
        let gives = |text: &str| {
            let mut words = givers.iter();
            words.any(|word| has_word(text, word))
        };
        if !givers.is_empty() {
            files.extend(program.sources.search(Some(language), gives));
        }
        let ancestry = program.ancestry(self.holder);
        files.extend(ancestry.types.iter().map(|ancestor| ancestor.decl.file));
        files.retain(|&file| program.sources.in_repository(file));
        files.sort();
        files.dedup();
        program.sources.preload(&files);
        files
    }

    fn reaches(&self, file: FileId, sink: &Sink) -> bool {
        let program = self.program;
        let own = program.decl(self.target);
        let value = || program.eval(file, sink.value);
        let types = || program.instance_decls(&value()).into_iter();
        match sink.kind {
            SinkKind::Printed => {
                (self.prints_names(self.holder) || self.prints_type_name())
                    && !self.is_other_constant(file, sink.value)
                    && self.shows(&value(), 0)
            }
            SinkKind::ConstantName => {
                own.kind == Kind::EnumMember
                    && !self.is_other_constant(file, sink.value)
                    && types().any(|decl| decl == self.holder)
            }
            SinkKind::TypeName => {
                own.kind.is_type() && types().any(|decl| self.may_be_holder(decl))
            }
        }
    }

    fn may_be_holder(&self, decl: DeclRef) -> bool {
        self.program.sources.in_repository(decl.file)
            && types::inherits(self.program, self.holder, decl)
    }

    fn is_other_constant(&self, file: FileId, value: ExprId) -> bool {
        let program = self.program;
        let head = program.facts(file).head(value);
        head.is_some_and(|id| {
            matches!(program.meaning(RefRef::new(file, id)).decls[..], [decl]
                if decl != self.target && program.decl(decl).kind == Kind::EnumMember)
        })
    }

    /// Whether printing one prints names that the compiler took from the source.
    fn prints_names(&self, decl: DeclRef) -> bool {
        let (program, own) = (self.program, self.program.decl(decl));
        let prints_itself = |member: &DeclRef| {
            let member = program.decl(*member);
            member.name == self.to_string && member.params.is_empty()
        };
        (own.is(RECORD) || (own.kind == Kind::Enum && decl != self.target))
            && !program.members(decl).iter().any(prints_itself)
    }

    /// Whether the target is a class that leaves its printing to the default, which gives its name.
    fn prints_type_name(&self) -> bool {
        let (program, own) = (self.program, self.program.decl(self.target));
        let prints = |ancestor: &Ancestor| {
            let query = Query::implied(self.to_string, self.target.file);
            !matches!(&*program.decl(ancestor.decl).name, "Object" | "Throwable")
                && !program.members_named(ancestor.decl, query).is_empty()
        };
        own.kind == Kind::Class
            && !own.is(ABSTRACT)
            && !program.ancestry(self.target).types.iter().any(prints)
    }

    fn shows(&self, value: &Type, depth: usize) -> bool {
        let program = self.program;
        let inside = |part: &Type| depth < MAX_DEPTH && self.shows(part, depth + 1);
        value.any(|value| match value {
            Value::Instance(decl, _) if self.may_be_holder(*decl) => true,
            Value::Instance(decl, bindings) => {
                let is_library = !program.sources.in_repository(decl.file);
                let component = |member: &DeclRef| {
                    program.decl(*member).is(RECORD) && inside(&declared_type(program, *member))
                };
                let prints = !is_library && self.prints_names(*decl);
                ((is_library || prints) && bindings.iter().any(|(_, arg)| inside(arg)))
                    || (prints && program.members(*decl).iter().any(component))
            }
            Value::Tuple(parts) => parts.iter().any(inside),
            _ => false,
        })
    }
}

/// Whether an unknown hit can't matter to the target after all.
pub fn is_ruled_out(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let Class::Unknown(unknown) = &hit.class else {
        return false;
    };
    let own = program.decl(target);
    if unknown.kind == "unknown_base" {
        // Hiding a library's field or type is harmless, and the recheck sees any use it captures.
        return own.kind.is_type()
            || (own.kind == Kind::Field && !super::has_mark(program, target, "property"));
    }
    if unknown.kind == "computed_name" {
        let lookups = &program.facts(hit.file).lookups;
        return lookups
            .iter()
            .any(|lookup| lookup.span == hit.span && is_open(program, hit.file, lookup))
            && !names_holder(program, hit.file, target);
    }
    let Some(reference) = hit.occurrence.and_then(|at| at.reference()) else {
        return false;
    };
    let used = program.reference(reference);
    let family = program.related(target).decls;
    let may_mean = |&decl: &DeclRef| {
        let own = program.decl(decl);

        let in_parts = || {
            let parts = program.owner_type(decl).map(|owner| program.parts(owner));
            parts.is_none_or(|parts| parts.iter().any(|part| part.file == reference.file))
        };
        let takes = |call| {
            let passing = [false, true].into_iter();
            let mut ways = passing.map(|p| Invocation::of(program, reference.file, call, p));
            let is_static = own.is(Flags::STATIC);
            ways.by_ref()
                .take(1 + usize::from(is_static))
                .any(|invocation| invocation.suits(program, decl))
        };
        own.space.intersects(used.space)
            && (!own.is(Flags::PRIVATE) || in_parts())
            && (!own.kind.is_function() || used.call.is_none_or(takes))
    };
    !family.iter().any(may_mean)
}

/// The warning for a name that code outside the repository can use.
pub fn public_name(program: &Program, census: &Census, keeps: bool) -> Option<Consequence> {
    let is_visible = |decl: &DeclRef| program.decl(*decl).is(Flags::EXPORTED | PROTECTED);
    let is_public = |&decl: &DeclRef| {
        program
            .owner_type(decl)
            .is_none_or(|owner| program.decl(owner).kind != Kind::Shape)
            && std::iter::successors(Some(decl), |&inner| program.owner_type(inner))
                .all(|d| is_visible(&d))
    };
    let name = &program.decl(census.target).name;
    census.family.iter().any(is_public).then(|| match keeps {
        true => blocked(
            format!("`{name}` is public, and this language has no alias that could keep the name"),
            "Rename without keep_public_name, then add a deprecated member that forwards to it.",
        ),
        false => Consequence::Warn(format!(
            "`{name}` is public: code outside this repository that uses it must change too"
        )),
    })
}

/// Whether reflection may be handed any object and any name.
fn is_open(program: &Program, file: FileId, lookup: &Lookup) -> bool {
    matches!(&lookup.kind, LookupKind::Computed { prefix, suffix, .. } if prefix.is_empty() && suffix.is_empty())
        && program.eval(file, lookup.receiver) == Type::unknown()
}

/// Whether a file's code names a type that has the member.
fn names_holder(program: &Program, file: FileId, member: DeclRef) -> bool {
    let facts = program.facts(file);
    let family = program.related(member).decls.into_iter();
    let mut owners = family.map(|one| program.owner_type(one).unwrap_or(one));
    owners.any(|owner| {
        program
            .subtypes(owner)
            .iter()
            .chain([&owner])
            .any(|holder| {
                holder.file == file
                    || facts
                        .refs
                        .iter()
                        .any(|used| used.name == program.decl(*holder).name)
            })
    })
}

/// Code that lists the fields of any object with one of `calls`, where a file uses both that code
/// and the target's owner.
pub fn listed(program: &Program, target: DeclRef, calls: &[&str]) -> Vec<Consequence> {
    let (own, language) = (program.decl(target), program.language(target.file));
    if own.kind != Kind::Field || own.is(Flags::STATIC) {
        return Vec::new();
    }
    let mut all = Vec::new();
    for file in program.sources.containing(Some(language), calls) {
        let (source, facts) = (program.file(file), program.facts(file));
        let mut types = facts
            .decls
            .iter()
            .filter(|decl| decl.kind.is_type() && !decl.name.is_empty());
        let is_brought = !names_holder(program, file, target)
            && types.any(|lister| {
                program
                    .files_with(language, &lister.name)
                    .iter()
                    .any(|&user| {
                        program
                            .facts(user)
                            .refs
                            .iter()
                            .any(|used| used.name == lister.name)
                            && names_holder(program, user, target)
                    })
            });
        let lists = |lookup: &&Lookup| {
            is_brought
                && calls.contains(&lookup.span.of(&source.text))
                && is_open(program, file, lookup)
        };
        let reason = format!("the name `{}` may become data here", own.name);
        let lookups = facts.lookups.iter().filter(lists);
        all.extend(lookups.map(|lookup| unknown(file, lookup.span, "enumerated", reason.clone())));
    }
    all
}

/// A string that is just the name, in a file that one of `signs` shows to use reflection.
pub fn compared_name(
    program: &Program,
    target: DeclRef,
    hit: &Hit,
    signs: &[&str],
) -> Option<Class> {
    let file = program.file(hit.file);
    let text = file.facts.text_at(hit.span.start)?;
    let is_name = text.span == hit.span
        && text.kind == TextKind::Data
        && matches!(hit.class, Class::Prose(_));
    let reason = "reflection in this file may compare a name with this string";
    let is_reflected = program.owner_type(target).is_some() || program.decl(target).kind.is_type();
    let code = || program.compact(hit.file, (0..file.text.len()).into());
    (is_name && is_reflected && recut_index::contains_any(&code(), signs))
        .then(|| Class::Unknown(Unknown::at_name("string", reason.to_owned())))
}
