//! Types that make names of their own from another type's keys, which a rename can't follow.
//!
//! ```text
//! Record<keyof typeof Color, string>        `${keyof Post}Changed`        Getters<Post>
//! ```

use recut_index::facts::{Expr, ExprId, Kind};
use recut_index::{Census, Consequence, DeclRef, FileId, Program, Query, Type, Value};
use recut_model::Span;

use super::{TypeScript, extra};
use crate::consequence;

/// A place where a type's keys become the keys or the text of another.
pub struct Keying {
    pub span: Span,
    pub keys: ExprId,
    /// The new names differ from the keys, so no search for the old name finds them.
    pub respells: bool,
}

/// What these are the keys of.
pub fn owners(program: &Program, keys: &Type) -> Type {
    keys.map(|value| match value {
        Value::Instance(decl, bindings)
            if program.decl(*decl).name == "KeyOf" && !program.sources.in_repository(decl.file) =>
        {
            program.type_args(*decl, bindings).into_iter().collect()
        }
        _ => Type::default(),
    })
}

pub fn dependents(program: &Program, census: &Census) -> Vec<Consequence> {
    let name = &program.decl(census.target).name;
    let holders = census.family.iter().filter_map(|&it| program.owner(it));
    let mut holders: Vec<_> = holders.map(|it| program.decl(it).name.as_str()).collect();
    holders.retain(|it| !it.is_empty());
    let mut files: Vec<_> = census.hits.iter().map(|hit| hit.file).collect();
    for holder in &holders {
        files.extend(program.files_with(&TypeScript, holder).iter());
    }
    files.retain(|&it| program.sources.is_in(it, &TypeScript));
    files.sort();
    files.dedup();
    let mut found = Vec::new();
    for file in files {
        let has_target = |of: &Type| {
            let members = program.follow(&program.member(of, Query::implied(name, file)));
            members.decls.iter().any(|it| census.family.contains(it))
        };
        let keyings = extra(program, file).map_or(&[][..], |it| &it.keyings);
        let direct = keyings
            .iter()
            .filter(|it| has_target(&owners(program, &program.eval(file, it.keys))));
        let applied = respelling_aliases(program, file, &holders);
        for span in direct.map(|it| it.span).chain(applied) {
            let reason = format!("this type makes a name of its own from the key `{name}`");
            found.push(consequence::unknown(file, span, "enumerated", reason));
        }
    }
    found
}

/// The places where one of `holders` is given to a generic alias that respells keys.
fn respelling_aliases(program: &Program, file: FileId, holders: &[&str]) -> Vec<Span> {
    let facts = program.facts(file);
    let is_owner = |&argument: &ExprId| {
        facts
            .head(argument)
            .is_some_and(|it| holders.contains(&facts[it].name.as_str()))
    };
    let respells = |alias: &DeclRef| {
        let own = program.decl(*alias);
        let keyings = extra(program, alias.file).map_or(&[][..], |it| &it.keyings);
        own.kind == Kind::TypeAlias
            && (keyings.iter()).any(|it| it.respells && own.extent.covers(it.span))
    };
    let applied = facts.exprs.iter().filter_map(|expr| match expr {
        Expr::Instance(of, arguments) if arguments.iter().any(is_owner) => facts.head(*of),
        _ => None,
    });
    let is_respelling = |&alias: &_| {
        let meaning = program.meaning(recut_index::RefRef::new(file, alias));
        meaning.decls.iter().any(respells)
    };
    applied
        .filter(is_respelling)
        .map(|it| facts[it].span)
        .collect()
}
