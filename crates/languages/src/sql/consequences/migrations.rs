//! Leaves applied migrations as they are, and offers the `ALTER` statement instead.

use recut_index::{Consequence, DeclRef, FileId, Hit};
use recut_model::Span;

use super::Rename;
use crate::sql::dependents::Dependents;
use crate::sql::model::{Owner, TABLE, Use, VIEW, model, use_of};
use crate::sql::names;
use crate::{consequence, paths};

const MIGRATION_FOLDERS: &str =
    "alembic changelog changesets evolutions flyway liquibase migrate migration migrations";

const WITHHELD: &str = "a migration may have run already, so it is left as it is: add one with the \
    ALTER statement, or include this id to rewrite the whole file";

const ONLY_MIGRATIONS: &str = "only migrations have the name, and this one may have run already: add \
    one with the ALTER statement instead, or include this id to accept the rewrite";

pub fn is_migration(path: &str) -> bool {
    let mut folders = paths::folder(path).split('/');
    let version = paths::file_name(path)
        .strip_prefix('V')
        .and_then(|rest| rest.split_once("__"));
    folders.any(|folder| names::is_among(folder, MIGRATION_FOLDERS))
        || path.ends_with(".up.sql")
        || path.ends_with(".down.sql")
        || version.is_some_and(|(number, _)| number.starts_with(|c: char| c.is_ascii_digit()))
}

impl<'a> Rename<'a> {
    pub(super) fn withhold_migrations(&mut self) {
        let mut firsts: Vec<_> = self.renaming.census.targets().collect();
        firsts.dedup_by_key(|hit| hit.file);
        let in_migration = |hit: &&Hit| is_migration(self.program.path(hit.file));
        // Withholding every file would leave no plan, and so no ids to ask with.
        let has_other_edits = !firsts.iter().all(in_migration);
        for Hit { file, span, .. } in firsts.iter().copied().filter(in_migration).cloned() {
            let kind = "migration";
            self.found.push(match has_other_edits {
                true => Consequence::Withhold(recut_index::Risk::new(
                    file,
                    span,
                    kind,
                    WITHHELD.to_owned(),
                )),
                false => consequence::unknown(file, span, kind, ONLY_MIGRATIONS.to_owned()),
            });
        }
    }

    /// A name as the statement must spell it: quoted if it is in the schema, or has to be.
    fn identifier(&self, file: FileId, span: Span, name: Option<&str>) -> String {
        let text = &self.program.file(file).text;
        let name = name.unwrap_or(span.of(text));
        match model(self.program, file).quotes.get(&span.start) {
            Some('`') => names::quoted(&name.replace("``", "`"), '`'),
            Some(_) => names::quoted(&name.replace("\"\"", "\""), '"'),
            None => name.to_owned(),
        }
    }

    fn qualified(&self, file: FileId, span: Span, schema: Option<&str>) -> String {
        let schema = schema.map(|schema| {
            match names::flaw(schema).is_some() || names::is_reserved(schema) {
                true => format!("{}.", names::quoted(schema, '"')),
                false => format!("{schema}."),
            }
        });
        schema.unwrap_or_default() + &self.identifier(file, span, None)
    }

    fn table_name(&self, table: DeclRef) -> String {
        let own = model(self.program, table.file).tables.get(&table.id);
        self.qualified(
            table.file,
            self.program.decl(table).span,
            own.and_then(|it| it.schema.as_deref()),
        )
    }

    fn alter_statement(&self, decl: DeclRef) -> Option<String> {
        let own = self.program.decl(decl);
        let new = self.identifier(decl.file, own.span, Some(self.renaming.new_name));
        let table = match model(self.program, decl.file).columns.get(&decl.id) {
            None if own.kind == TABLE => {
                return Some(format!(
                    "ALTER TABLE {} RENAME TO {new};",
                    self.table_name(decl)
                ));
            }
            Some(&Owner::Created(table)) if self.program.decl(decl.with(table)).kind == TABLE => {
                self.table_name(decl.with(table))
            }
            Some(&Owner::Altered(table)) => {
                let Use::Table { schema, .. } = use_of(self.program, decl.with(table)) else {
                    return None;
                };
                self.qualified(
                    decl.file,
                    self.program.reference(decl.with(table)).span,
                    schema.as_deref(),
                )
            }
            _ => return None,
        };
        let old = self.identifier(decl.file, own.span, None);
        Some(format!("ALTER TABLE {table} RENAME COLUMN {old} TO {new};"))
    }

    pub(super) fn warn(&mut self, dependents: &Dependents) {
        let family = &self.renaming.census.family;
        let statements = family.iter().filter_map(|&decl| self.alter_statement(decl));
        let mut warnings: Vec<_> = statements
            .map(|it| {
                format!("a database that already exists keeps the old name until you run: {it}")
            })
            .collect();
        let own = family
            .iter()
            .filter(|&&decl| self.program.decl(decl).kind == VIEW);
        let mut views: Vec<_> = own
            .chain(&dependents.views)
            .map(|&view| self.table_name(view))
            .collect();
        views.dedup();
        if !views.is_empty() {
            warnings.push(format!("these views show the name too, so a database that already exists needs them created again: {}", views.join(", ")));
        }
        self.found
            .extend(warnings.into_iter().map(Consequence::Warn));
    }
}
