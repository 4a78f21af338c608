//! Java.

mod beans;
mod consequences;
mod conventions;
mod deletion;
mod lower;
mod names;
mod outside;
mod project;
mod rules;
mod server;
mod shape;
mod sketch;
mod testing;

use recut_index::facts::{ExprId, Kind};
use recut_index::libraries::Reads;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Facts, FileId, Found, Hit, Language, Meaning,
    Obstacle, Program, Query, RefRef, Renaming, Role, Type, Unreadable, Value,
};
use recut_model::Span;

use crate::overloads::is_among;
use crate::syntax;

pub struct Java;

/// The numeric types come first, each widening to the next.
const PRIMITIVES: [&str; 9] = [
    "byte", "short", "int", "long", "float", "double", "char", "boolean", "void",
];

const RESERVED: &str = "_ abstract assert boolean break byte case catch char class const continue \
    default do double else enum extends false final finally float for goto if implements import \
    instanceof int interface long native new null package private protected public return short \
    static strictfp super switch synchronized this throw throws transient true try void volatile \
    while";

const NOT_TYPES: &str = "permits record sealed var yield";

const CONTEXTUAL: &str =
    "exports module non open opens provides requires to transitive uses when with";

crate::libraries::built_in! {
    "assertj" "commons-io" "commons-lang" "gson" "guava" "hamcrest" "jackson" "jaxb" "jpa" "jsonb"
    "junit" "log4j" "lombok" "mockito" "mongodb" "moshi" "nullness" "slf4j" "spring" "standard"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "java",
    extensions: &["java"],
    prelude: Some(("prelude.java", include_str!("prelude.java.txt"))),
    keywords: &[RESERVED, NOT_TYPES, CONTEXTUAL],
    libraries: Some(libraries),
    readable: Reads::all(),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&Java),
    project: project::PROJECT,
    tools: server::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Java {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let kind = program.decl(decl).kind;
        let is_type = kind.is_type() || kind == Kind::TypeParameter;
        let why = if !syntax::is_identifier(name, &['$']) {
            "it isn't an identifier"
        } else if is_among(RESERVED, name) {
            "it is a reserved word"
        } else if (is_type && is_among(NOT_TYPES, name))
            || (kind == Kind::Method && name == "yield")
        {
            "it is a keyword in this position"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(names::resolve(program, reference))
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        Some(names::member(program, receiver, query))
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        names::evaluate(program, file, expr)
    }

    fn parts(&self, _: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
        Some(vec![of])
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(rules::related(program, decl))
    }

    fn overrides(&self, program: &Program, one: DeclRef, other: DeclRef) -> bool {
        rules::overrides(program, one, other)
    }

    fn may_reflect(&self, text: &str, _: Option<&str>) -> bool {
        conventions::REFLECTION
            .iter()
            .any(|call| text.contains(call))
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        consequences::classify(program, target, hit)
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
