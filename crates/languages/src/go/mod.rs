//! Go. Selectors are resolved from declared types, and interfaces by comparing method sets.

mod backend;
mod deletion;
mod exposure;
mod families;
mod flows;
mod identity;
mod implementers;
mod imports;
mod keys;
mod lower;
mod members;
mod names;
mod notes;
mod packages;
mod rules;
mod search;
mod standard;
mod text;
mod values;

use recut_index::facts::{ExprId, Facts, Kind, ScopeKind};
use recut_index::libraries::Libraries;
use recut_index::{
    Class, Consequence, DeclRef, FileId, Found, Hit, Language, Meaning, Obstacle, Program, Query,
    Reach, RefRef, Renaming, Role, Type, Typing, Unreadable, Value,
};
use recut_model::Span;

pub struct Go;

const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for func go \
    goto if import interface map package range return select struct switch type var";

impl Language for Go {
    fn id(&self) -> &'static str {
        "go"
    }

    fn typing(&self) -> Typing {
        Typing::Static
    }

    fn claims(&self, path: &str) -> bool {
        path.ends_with(".go")
    }

    fn lower(&self, _path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(text)
    }

    fn prelude(&self) -> Option<(&'static str, &'static str)> {
        Some(("prelude.go", include_str!("prelude.go.txt")))
    }

    fn reject_name(&self, _program: &Program, _decl: DeclRef, name: &str) -> Option<String> {
        let why = match name {
            _ if !crate::syntax::is_identifier(name, &[]) => "it isn't a Go identifier",
            _ if self.is_keyword(name) => "it is a keyword",
            "_" => "the blank identifier declares nothing",
            "true" | "false" | "nil" | "iota" => "it would hide a predeclared constant",
            _ => return None,
        };
        Some(why.to_owned())
    }

    fn is_built_in(&self, name: &str) -> bool {
        const NAMES: &str = "any append bool byte cap complex128 complex64 error false float32 float64 int \
            int16 int32 int64 int8 iota len make max min new nil rune string true uint \
            uint16 uint32 uint64 uint8 uintptr";
        NAMES.split(' ').any(|it| it == name)
    }

    fn is_keyword(&self, word: &str) -> bool {
        KEYWORDS.split(' ').any(|keyword| keyword == word)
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

    fn backend(&self) -> Option<&'static dyn recut_index::syntax::Backend> {
        Some(&Go)
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        text::classify(program, target, hit)
    }

    fn linker(&self) -> Option<&'static dyn recut_index::linking::Linker> {
        Some(&imports::Imports)
    }

    fn libraries(&self) -> Option<&'static Libraries> {
        Some(&crate::libraries::GO)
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

    fn files_of(&self, program: &Program, module: &recut_index::Module) -> Vec<FileId> {
        let mut files = packages::files_of(program, &module.key);
        files.retain(|&file| !program.path(file).ends_with("_test.go"));
        files
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }

    fn rejects_unused_imports(&self) -> bool {
        true
    }
}
