//! SQL, in its own files and in other languages' strings.
//!
//! A *relation* is anything with columns: a table, a view, a query, a join. Lowering notes, for
//! each name, the relation or the query that it is looked up in ([`model`]); [`resolve`] joins
//! those notes with the tables that any file declares.

mod consequences;
mod dependents;
mod embedded;
mod hits;
mod host;
pub(crate) mod lexer;
mod lower;
mod model;
mod names;
mod resolve;
mod shape;
mod sketch;

use recut_index::FileId;
use recut_index::facts::Facts;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Found, Hit, Language, Meaning, Program, Reach, RefRef,
    Renaming, Unreadable,
};

pub struct Sql;

static DESCRIPTOR: Descriptor = Descriptor {
    id: "sql",
    extensions: &["sql", "ddl", "psql", "pgsql", "mysql"],
    keywords: &[names::RESERVED],
    ignores_case: true,
    in_strings: Some(embedded::lower),
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    ..Descriptor::DEFAULT
};

impl Language for Sql {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, _path: &str, text: &str) -> Result<Facts, Unreadable> {
        let mut lowered = lower::Lowered::default();
        lowered.script(text, None);
        lowered.finish()
    }

    fn reject_name(&self, _program: &Program, _decl: DeclRef, name: &str) -> Option<String> {
        names::flaw(name).map(str::to_owned)
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(resolve::reference(program, reference))
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(program.follow(&resolve::namesakes(program, decl)))
    }

    fn reach(&self, _program: &Program, _decl: DeclRef) -> Reach {
        Reach::Project
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        hits::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        consequences::of(program, renaming)
    }
}

/// The region of a file that holds its SQL.
fn code_of(program: &Program, file: FileId) -> FileId {
    program
        .sources
        .regions_in(file, &Sql)
        .next()
        .unwrap_or(file)
}
