//! Looks names up in the tables that the repository declares.
//!
//! Tables of one name and schema are one symbol wherever they are declared, as a test's copy of a
//! schema has to follow the real one. A column keeps its identity through `*` and through every
//! query that shows it without an alias.

mod columns;

use std::rc::Rc;

use recut_index::facts::Name;
use recut_index::{DeclRef, Doubt, FileId, Found, InFile, Origin, Program, RefRef};

use super::model::{Owner, RelationId, Use, model, use_of};
use super::{Sql, names};
pub use columns::Lookup;

pub type RelationRef = InFile<RelationId>;

/// Schemas that a name with none stands in.
const DEFAULT_SCHEMAS: &str = "dbo main pg_temp public temp";

/// The SQL, in files of its own or in strings, that may hold `word`.
pub fn files_with(program: &Program, word: &str) -> Rc<Vec<FileId>> {
    let search = || {
        let home = program.sources.prelude(&Sql);
        let files = program.files_reaching(home, recut_index::Reach::Project, word);
        program.code_in(&Sql, &files)
    };
    program
        .memo(&format!("sql {word}"), search)
        .unwrap_or_default()
}

pub fn declarations(program: &Program, name: &str) -> Vec<DeclRef> {
    let in_file = |&file: &FileId| {
        let named = program.facts(file).named(name).iter();
        named.map(move |&id| DeclRef::new(file, id))
    };
    files_with(program, name).iter().flat_map(in_file).collect()
}

pub fn decls_of(found: &Found) -> impl Iterator<Item = DeclRef> {
    found.declarations()
}

fn unknown() -> Found {
    Found::doubtful(Doubt::Unresolved)
}

fn outside() -> Found {
    Found {
        outside: true,
        ..Found::default()
    }
}

pub fn reference(program: &Program, at: RefRef) -> Found {
    let (name, span) = (&program.reference(at).name, program.reference(at).span);
    let mut lookup = Lookup::new(program, name);
    let found = match use_of(program, at) {
        Use::Table { schema, current } => table(program, at, schema.as_ref(), current.as_ref()),
        Use::Of(relation) => lookup.column(at.with(*relation)),
        Use::Bare(frame, aliases) => lookup.bare(at, *frame, *aliases),
        Use::Declared(decl) => Found::of([at.with(*decl)]),
        Use::Same(other) => return program.find(at.with(*other)),
        Use::BuiltIn => return outside(),
        Use::Unparsed => unknown(),
    };
    // A string may be only part of the statement that is run.
    if !found.exists() && matches!(program.sources.origin(at.file), Origin::Region(_)) {
        return unknown();
    }
    by_exact_case(program, found, &exact(program, at.file, span))
}

/// The declarations that are the same table or column as this one.
pub fn namesakes(program: &Program, decl: DeclRef) -> Found {
    let (own, facts) = (model(program, decl.file), program.decl(decl));
    let mut lookup = Lookup::new(program, &facts.name);
    let all = match own.columns.get(&decl.id) {
        Some(Owner::Created(table)) => lookup.in_tables(&same_tables(program, decl.with(*table))),
        Some(Owner::Altered(table)) => lookup.in_named(decl.with(*table)),
        None => Found::of(same_tables(program, decl)),
    };
    let all = Some(all)
        .filter(|all| all.doubt != Some(Doubt::Ambiguous))
        .unwrap_or_default();
    let mut found = Found::of([decl]);
    found.join(Found::of(decls_of(&all)));
    by_exact_case(program, found, &exact(program, decl.file, facts.span))
}

/// A name as PostgreSQL holds it.
fn exact(program: &Program, file: FileId, span: recut_model::Span) -> String {
    let written = span.of(&program.file(file).text);
    match model(program, file).quotes.contains_key(&span.start) {
        true => written.to_owned(),
        false => written.to_lowercase(),
    }
}

/// Case tells names apart only where one scope declares both, as only PostgreSQL allows.
fn by_exact_case(program: &Program, found: Found, wanted: &str) -> Found {
    let spelling = |decl: DeclRef| exact(program, decl.file, program.decl(decl).span);
    let home = |decl: DeclRef| (decl.file, program.decl(decl).scope);
    let differs =
        |one| decls_of(&found).any(|two| home(one) == home(two) && spelling(one) != spelling(two));
    if found.decls.len() < 2 || found.doubt.is_some() || !decls_of(&found).any(differs) {
        return found;
    }
    Found::of(decls_of(&found).filter(|&decl| spelling(decl) == wanted))
}

fn unless_default(schema: Option<&Name>) -> Option<&Name> {
    schema.filter(|schema| !names::is_among(schema, DEFAULT_SCHEMAS))
}

/// Every table and view of this name, with its schema unless that is the default.
fn tables_named<'s>(program: &Program<'s>, name: &str) -> Vec<(DeclRef, Option<&'s Name>)> {
    let with_schema = |decl: DeclRef| {
        let table = model(program, decl.file).tables.get(&decl.id)?;
        Some((decl, unless_default(table.schema.as_ref())))
    };
    declarations(program, name)
        .into_iter()
        .filter_map(with_schema)
        .collect()
}

pub fn same_tables(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let Some(table) = model(program, decl.file).tables.get(&decl.id) else {
        return vec![decl];
    };
    let schema = unless_default(table.schema.as_ref());
    let all = tables_named(program, &program.decl(decl).name).into_iter();
    all.filter(|(_, other)| *other == schema)
        .map(|(decl, _)| decl)
        .collect()
}

fn table(program: &Program, at: RefRef, schema: Option<&Name>, current: Option<&Name>) -> Found {
    let name = &program.reference(at).name;
    let all = tables_named(program, name);
    if all.is_empty() {
        let is_loose = model(program, at.file).loose_tables.contains(name);
        return if is_loose { unknown() } else { outside() };
    }
    let within = |schema| {
        Found::of(
            all.iter()
                .filter(|(_, own)| *own == schema)
                .map(|(decl, _)| *decl),
        )
    };
    let chosen = within(unless_default(schema.or(current)));
    let is_alone = all.iter().all(|(_, own)| *own == all[0].1);
    let path_varies =
        || !is_alone && current.is_none() && !files_with(program, "search_path").is_empty();
    if chosen.exists() && (schema.is_some() || !path_varies()) {
        return chosen;
    }
    let (mut candidates, doubt) = match schema {
        None if is_alone => return within(all[0].1),
        None => (
            Found::of(all.iter().map(|(decl, _)| *decl)),
            Doubt::Ambiguous,
        ),
        // A table declared with no schema may have been created in this one.
        Some(_) => (within(None), Doubt::Ambiguous),
    };
    candidates.outside = schema.is_some();
    candidates.doubt = (!candidates.decls.is_empty()).then_some(doubt);
    candidates
}

/// Two relations side by side. A name that one surely has can't be the other's too, or the query
/// would be an error.
fn side_by_side(mut left: Found, right: Found) -> Found {
    match (left.decls.is_empty(), right.decls.is_empty()) {
        (false, true) => return left,
        (true, false) => return right,
        (false, false) if left.decls != right.decls => {
            left.doubt = left.doubt.max(Some(Doubt::Ambiguous))
        }
        _ => {}
    }
    left.join(right);
    left
}

/// `near` hides `far`, if it does have the name.
fn hiding(mut near: Found, far: impl FnOnce() -> Found) -> Found {
    if !near.decls.is_empty() {
        return near;
    }
    let far = far();
    if near.outside && !far.decls.is_empty() {
        near.doubt = near.doubt.max(Some(Doubt::Ambiguous));
    }
    near.join(far);
    near
}
