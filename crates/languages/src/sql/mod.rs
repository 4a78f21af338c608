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

use recut_index::facts::Facts;
use recut_index::{
    Class, Consequence, DeclRef, Found, Hit, Language, Meaning, Program, Reach, RefRef, Renaming,
    Typing, Unreadable,
};

use crate::paths;

pub struct Sql;

impl Language for Sql {
    fn id(&self) -> &'static str {
        "sql"
    }

    fn typing(&self) -> Typing {
        Typing::Static
    }

    fn claims(&self, path: &str) -> bool {
        let known = ["sql", "ddl", "psql", "pgsql", "mysql"];
        known.contains(&paths::extension(path).to_lowercase().as_str())
    }

    fn lower(&self, _path: &str, text: &str) -> Result<Facts, Unreadable> {
        let mut lowered = lower::Lowered::default();
        lowered.script(text, None);
        lowered.finish()
    }

    fn is_embedded(&self) -> bool {
        true
    }

    fn lower_embedded(&self, text: &str, host: &Facts) -> Facts {
        embedded::lower(text, host)
    }

    fn reject_name(&self, _program: &Program, _decl: DeclRef, name: &str) -> Option<String> {
        names::flaw(name).map(str::to_owned)
    }

    fn is_keyword(&self, word: &str) -> bool {
        names::is_reserved(word)
    }

    fn ignores_case(&self) -> bool {
        true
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
