//! C#.

mod consequences;
mod conventions;
mod conversions;
mod deletion;
mod families;
pub(crate) mod lower;
mod names;
mod namespaces;
mod outside;
mod project;
mod shape;
mod sketch;
mod testing;
mod values;

use recut_index::facts::{ExprId, Kind};
use recut_index::libraries::Reads;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Facts, FileId, Found, Hit, Language, Meaning,
    Obstacle, Occurrence, Program, Query, RefRef, Renaming, Role, Type, Unreadable, Value,
};
use recut_model::Span;

use crate::overloads::is_among;
use crate::syntax;

pub struct CSharp;

const INDEXER: &str = "this[]";

const RESERVED: &str = "abstract as base bool break byte case catch char checked class const \
    continue decimal default delegate do double else enum event explicit extern false finally \
    fixed float for foreach goto if implicit in int interface internal is lock long namespace new \
    null object operator out override params private protected public readonly ref return sbyte \
    sealed short sizeof stackalloc static string struct switch this throw true try typeof uint \
    ulong unchecked unsafe ushort using virtual void volatile while";

const CONTEXTUAL: &str = "_ add alias and ascending assembly async await by descending dynamic \
    equals field file from get global group init into join let method module nameof nint not \
    notnull nuint on or orderby param partial property record remove required scoped select set \
    type typevar unmanaged var when where with yield";

/// Words that would change how a use of a type, or of anything, is read.
const NOT_TYPES: &str = "dynamic extension file nint nuint record required scoped var";
const NOT_NAMES: &str = "_ await nameof";

fn without_suffix(name: &str) -> Option<&str> {
    name.strip_suffix("Attribute")
        .filter(|short| !short.is_empty())
}

crate::libraries::built_in! {
    "aspnet" "logging" "mongodb" "moq" "mstest" "mvvm-toolkit" "newtonsoft-json" "nsubstitute"
    "nunit" "shouldly" "standard" "unity" "xunit"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "csharp",
    extensions: &["cs"],
    prelude: Some(("prelude.cs", include_str!("prelude.cs.txt"))),
    keywords: &[RESERVED, CONTEXTUAL],
    libraries: Some(libraries),
    readable: Reads::all(),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&CSharp),
    project: project::PROJECT,
    tools: project::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for CSharp {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let kind = program.decl(decl).kind;
        let is_called = |other: DeclRef| program.decl(other).name == name;
        let is_class = |of: DeclRef| program.decl(of).kind == Kind::Class;
        let why = if !syntax::is_identifier(name, &[]) {
            "it isn't an identifier"
        } else if is_among(RESERVED, name) {
            "it is a reserved word"
        } else if is_among(NOT_NAMES, name)
            || (kind.is_type() && is_among(NOT_TYPES, name))
            || (kind == Kind::Field && name == "field")
        {
            "it would be read as a keyword in some places"
        } else if program
            .owner_type(decl)
            .is_some_and(|owner| is_class(owner) && is_called(owner))
            || (is_class(decl) && program.members(decl).into_iter().any(is_called))
        {
            "a member can't have the name of its type"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn other_spellings(&self, name: &str) -> Vec<String> {
        without_suffix(name)
            .map(str::to_owned)
            .into_iter()
            .collect()
    }

    fn respell(&self, program: &Program, at: Occurrence, new_name: &str) -> String {
        let used = at.reference().map(|reference| program.reference(reference));
        let is_short = used.is_some_and(|used| used.span.len() as usize != used.name.len());
        let short = without_suffix(new_name).filter(|short| is_short && !is_among(RESERVED, short));
        short.unwrap_or(new_name).to_owned()
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(names::resolve(program, reference))
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        Some(names::member(program, receiver, query))
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        values::evaluate(program, file, expr)
    }

    fn parts(&self, program: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
        Some(families::twins(program, of))
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(families::related(program, decl))
    }

    fn overrides(&self, program: &Program, one: DeclRef, other: DeclRef) -> bool {
        families::overrides(program, one, other)
    }

    fn may_reflect(&self, text: &str, _: Option<&str>) -> bool {
        conventions::REFLECTION
            .iter()
            .any(|call| text.contains(call))
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        consequences::classify(program, target, hit)
    }

    fn extension_paths(&self, program: &Program, member: RefRef) -> Vec<String> {
        outside::in_used_namespaces(program, member.file, &program.reference(member).name)
    }

    fn outside_paths(&self, program: &Program, name: RefRef) -> Vec<String> {
        outside::paths(program, name)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        consequences::of(program, renaming)
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
