//! Go. Selectors are resolved from declared types, and interfaces by comparing method sets.

mod backend;
mod deletion;
mod exposure;
mod families;
mod flows;
mod grammar;
mod identity;
mod implementers;
mod imports;
mod keys;
mod lower;
mod members;
mod names;
mod notes;
mod packages;
mod project;
mod rules;
mod search;
mod server;
mod shape;
mod sketch;
mod standard;
mod testing;
mod text;
mod values;

use recut_index::facts::{ExprId, Facts, Kind, ScopeKind};
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, FileId, Found, Hit, Language, Meaning, Obstacle,
    Program, Query, Reach, RefRef, Renaming, Role, Type, Unreadable, Value,
};
use recut_model::Span;

use grammar::grammar;

pub struct Go;

const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for func go \
    goto if import interface map package range return select struct switch type var";

const BUILT_INS: &str = "any append bool byte cap complex128 complex64 error false float32 \
    float64 int int16 int32 int64 int8 iota len make max min new nil rune string true uint \
    uint16 uint32 uint64 uint8 uintptr";

crate::libraries::built_in! {
    "go-cmp" "gotest-tools" "pkg-errors" "standard" "tags" "testify" "x"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "go",
    extensions: &["go"],
    prelude: Some(("prelude.go", include_str!("prelude.go.txt"))),
    keywords: &[KEYWORDS],
    built_ins: BUILT_INS,
    rejects_unused_imports: true,
    file_comments: &["go:generate"],
    libraries: Some(libraries),
    stack_readers: "runtime.Caller",
    backend: Some(&Go),
    linker: Some(&imports::Imports),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&Go),
    project: project::PROJECT,
    tools: server::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Go {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, _path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(text)
    }

    fn reject_name(&self, _program: &Program, _decl: DeclRef, name: &str) -> Option<String> {
        let why = match name {
            _ if !crate::syntax::is_identifier(name, &[]) => "it isn't a Go identifier",
            _ if DESCRIPTOR.is_keyword(name) => "it is a keyword",
            "_" => "the blank identifier declares nothing",
            "true" | "false" | "nil" | "iota" => "it would hide a predeclared constant",
            _ => return None,
        };
        Some(why.to_owned())
    }

    fn module(&self, program: &Program, from: FileId, specifier: &str) -> Type {
        packages::resolve(program, from, specifier)
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        names::resolve(program, reference)
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        Some(names::member(program, receiver, query))
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        values::evaluate(program, file, expr)
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(families::related(program, decl))
    }

    fn reach(&self, program: &Program, decl: DeclRef) -> Reach {
        match (program.scope_kind(decl), program.decl(decl).kind) {
            (ScopeKind::Local, _) | (_, Kind::Import) => Reach::File,
            _ => Reach::Project,
        }
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        text::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        let mut all = rules::consequences(program, renaming);
        if !all
            .iter()
            .any(|one| matches!(one, Consequence::Refuse { .. }))
        {
            all.extend(implementers::consequences(program, &renaming.census.family));
            all.extend(exposure::consequences(program, renaming));
        }
        all
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
