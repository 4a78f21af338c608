//! Java.

mod beans;
mod consequences;
mod conventions;
mod deletion;
mod lower;
mod names;
mod outside;
mod rules;

use recut_index::facts::{ExprId, Kind};
use recut_index::libraries::{Libraries, Reads};
use recut_index::{
    Class, Consequence, DeclRef, Facts, FileId, Found, Hit, Language, Meaning, Obstacle, Program,
    Query, RefRef, Renaming, Role, Type, Typing, Unreadable, Value,
};
use recut_model::Span;

use crate::overloads::is_among;
use crate::{paths, syntax};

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

const NOT_TYPES: [&str; 5] = ["permits", "record", "sealed", "var", "yield"];

const CONTEXTUAL: &str =
    "exports module non open opens provides requires to transitive uses when with";

impl Language for Java {
    fn id(&self) -> &'static str {
        "java"
    }

    fn typing(&self) -> Typing {
        Typing::Static
    }

    fn claims(&self, path: &str) -> bool {
        paths::extension(path) == "java"
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn prelude(&self) -> Option<(&'static str, &'static str)> {
        Some(("prelude.java", include_str!("prelude.java.txt")))
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let kind = program.decl(decl).kind;
        let is_type = kind.is_type() || kind == Kind::TypeParameter;
        let why = if !syntax::is_identifier(name, &['$']) {
            "it isn't an identifier"
        } else if is_among(RESERVED, name) {
            "it is a reserved word"
        } else if (is_type && NOT_TYPES.contains(&name))
            || (kind == Kind::Method && name == "yield")
        {
            "it is a keyword in this position"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn is_keyword(&self, word: &str) -> bool {
        is_among(RESERVED, word) || NOT_TYPES.contains(&word) || is_among(CONTEXTUAL, word)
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

    fn libraries(&self) -> Option<&'static Libraries> {
        Some(&crate::libraries::JAVA)
    }

    fn readable(&self) -> Reads {
        Reads::all()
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
