//! Rust. Names are resolved through crates, modules and macros, and members from declared types.

mod backend;
mod calls;
mod cargo;

mod deletion;
mod exposure;
mod families;
mod grammar;
mod hits;
mod imports;
mod inferred;
mod input;
mod lower;
mod macro_readers;
mod macros;
mod members;
mod modules;
mod names;
mod notes;
mod patterns;
mod probe;
mod project;
mod public;
mod rules;
mod serialised;
mod server;
mod shape;
mod sketch;
mod standard;
mod testing;
mod tokens;
mod traits;
mod types;
mod values;

use recut_index::facts::{ExprId, Facts, Kind};
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, FileId, Found, Hit, Language, Meaning, Obstacle,
    Occurrence, Program, Query, Reach, RefRef, Renaming, Type, Unreadable, Value,
};
use recut_model::Span;

use crate::syntax;
use notes::{LABEL, LIFETIME, METAVARIABLE, Role, listed};

use grammar::grammar;

pub struct Rust;

const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for if impl in let loop macro match mod move mut override priv pub \
    ref return self Self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

fn is_reserved(word: &str) -> bool {
    listed(RESERVED, word)
}

const BUILT_INS: &str = "AsRef Box Clone Default Err Fn FnMut FnOnce From Into IntoIterator \
    Iterator None Ok Option Result Some String Vec bool char core f32 f64 format i128 i16 i32 \
    i64 i8 isize std str u128 u16 u32 u64 u8 usize vec";

crate::libraries::built_in! {
    "anyhow" "arbitrary" "argh" "async-trait" "bevy" "bytemuck" "clap" "derive_more" "lazy_static"
    "log" "num-derive" "serde" "standard" "static_assertions" "strum" "thiserror" "tokio" "zeroize"
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "rust",
    extensions: &["rs"],
    index_stems: "mod",
    prelude: Some(("prelude.rs", include_str!("prelude.rs.txt"))),
    keywords: &[RESERVED],
    built_ins: BUILT_INS,
    kind_words: &[
        (Kind::Class, "struct"),
        (Kind::Interface, "trait"),
        (Kind::Namespace, "module"),
        (Kind::EnumMember, "variant"),
    ],
    file_comments: &["//!"],
    libraries: Some(libraries),
    stack_readers: "Location::caller",
    backend: Some(&Rust),
    linker: Some(&imports::Imports),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    testing: Some(&Rust),
    project: project::PROJECT,
    tools: server::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Rust {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, _path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let own = program.decl(decl);
        let plain = name.strip_prefix("r#").unwrap_or(name);
        let is_quoted = own.space == LIFETIME || own.space == LABEL;
        Some(match name {
            _ if own.kind == METAVARIABLE => match name.strip_prefix('$') {
                Some(word) if syntax::is_identifier(word, &[]) && word != "crate" => return None,
                _ => "a metavariable is `$` and an identifier".to_owned(),
            },
            _ if is_quoted && name.starts_with('\'') => {
                "give the name without its quote".to_owned()
            }
            _ if !syntax::is_identifier(plain, &[]) || plain == "_" => {
                "it isn't a Rust identifier".to_owned()
            }
            _ if listed("self Self super crate", plain) || (is_quoted && is_reserved(plain)) => {
                "it is a keyword".to_owned()
            }
            _ if plain == "gen" => "it is a keyword from the 2024 edition on".to_owned(),
            _ if is_reserved(name) => {
                format!("it is a keyword, which can only be written `r#{name}`")
            }
            _ if name != plain && !is_reserved(plain) => {
                format!("`{plain}` is no keyword, and needs no `r#`")
            }
            _ => return None,
        })
    }

    fn respell(&self, program: &Program, at: Occurrence, new_name: &str) -> String {
        let role = at
            .reference()
            .and_then(|reference| notes::role(program, reference));
        match role {
            Some(Role::Capture | Role::PossibleCapture) => new_name.trim_start_matches("r#"),
            _ => new_name,
        }
        .to_owned()
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(names::resolve(program, reference))
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        Some(members::of(program, &receiver.clone().into(), query))
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        values::evaluate(program, file, expr)
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(families::related(program, decl))
    }

    fn overrides(&self, _program: &Program, _one: DeclRef, _other: DeclRef) -> bool {
        false
    }

    fn reach(&self, program: &Program, decl: DeclRef) -> Reach {
        let own = program.decl(decl);
        let is_generic =
            own.space == LIFETIME || matches!(own.kind, Kind::TypeParameter | METAVARIABLE);
        if is_generic || names::is_local(program, decl) {
            Reach::File
        } else {
            Reach::Project
        }
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        hits::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        let mut all = rules::consequences(program, renaming);
        all.extend(exposure::consequences(program, renaming));
        all.extend(public::consequences(program, renaming));
        all
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<recut_index::Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
