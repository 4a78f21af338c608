//! What a rename entails beyond its edits: joins that match by name, names that the engine derives,
//! migrations, and the database that already exists.

mod migrations;

use recut_index::{
    Class, Consequence, DeclRef, FileId, Found, Hit, Program, RefRef, Renaming, is_word_char,
};
use recut_model::{Span, Status};

use super::dependents::{Dependents, holds_target};
use super::host::HostCode;
use super::model::{
    COLUMN, COLUMN_ALIAS, COMMON_TABLE, CONSTRAINT, OBJECT, Relation, RelationId, TABLE,
    TABLE_ALIAS, VIEW, model,
};
use super::resolve::{self, Lookup, RelationRef, decls_of};
use super::{dependents, names};
use crate::consequence;

/// The endings of the names that PostgreSQL gives sequences, indexes and constraints.
const DERIVED_ENDINGS: [&str; 7] = ["_seq", "_pkey", "_key", "_fkey", "_check", "_idx", "_excl"];

const ANOTHER_NAME: &str = "Choose another name.";

struct Rename<'a> {
    program: &'a Program<'a>,
    renaming: &'a Renaming<'a>,
    target: DeclRef,
    old: &'a str,
    /// In lower case.
    new: &'a str,
    found: Vec<Consequence>,
}

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let target = renaming.census.target;
    let mut rename = Rename {
        program,
        renaming,
        target,
        old: &program.decl(target).name,
        new: &renaming.new_name.to_lowercase(),
        found: Vec::new(),
    };
    rename.check_spelling();
    let mut dependents = Dependents::default();
    match program.decl(target).kind {
        TABLE | VIEW => rename.check_namespace(),
        COLUMN | COLUMN_ALIAS => {
            dependents = Dependents::of(program, renaming.census);
            rename.check_using();
            dependents
                .files
                .iter()
                .for_each(|&file| rename.check_relations(file));
        }
        TABLE_ALIAS | COMMON_TABLE => {}
        kind => rename.refuse(
            Status::NotSupported,
            format!(
                "in SQL, recut renames tables, views, columns and aliases, and this is a {}",
                kind.word()
            ),
            Vec::new(),
            "Use `recut replace` to change its text.",
        ),
    }
    rename.flag_derived_names();
    let host = HostCode {
        program,
        renaming,
        dependents: &dependents,
    };
    rename.found.extend(host.unknowns());
    rename.withhold_migrations();
    rename.warn(&dependents);
    rename.found
}

impl<'a> Rename<'a> {
    fn refuse(&mut self, status: Status, reason: String, at: Vec<(FileId, u32)>, next: &str) {
        let next = next.to_owned();
        self.found.push(Consequence::Refuse {
            status,
            reason,
            at,
            next,
        });
    }

    fn flag(&mut self, file: FileId, span: Span, kind: &'static str, reason: String) {
        self.found
            .push(consequence::unknown(file, span, kind, reason));
    }

    fn place(&self, decl: DeclRef) -> (FileId, u32) {
        (decl.file, self.program.decl(decl).span.start)
    }

    fn quote_at(&self, hit: &Hit) -> Option<char> {
        model(self.program, hit.occurrence?.file)
            .quotes
            .get(&hit.span.start)
            .copied()
    }

    /// Each place keeps its quotes, or its lack of them, so the new name must suit both.
    fn check_spelling(&mut self) {
        let (name, census) = (self.renaming.new_name, self.renaming.census);
        let Some(bare) = census.targets().find(|hit| self.quote_at(hit).is_none()) else {
            return;
        };
        let quoted = census.targets().find(|hit| self.quote_at(hit) == Some('"'));
        if names::is_reserved(name) {
            let reason = format!(
                "`{name}` is a reserved word in PostgreSQL, MySQL or SQLite, and the name is written without quotes"
            );
            self.refuse(
                Status::InvalidNewName,
                reason,
                vec![(bare.file, bare.span.start)],
                ANOTHER_NAME,
            );
        } else if let Some(quoted) = quoted.filter(|_| name != self.new) {
            let reason = format!(
                "the name is written both with and without quotes, and PostgreSQL would read `\"{name}\"` and `{name}` as two names"
            );
            let at = [bare, quoted].map(|hit| (hit.file, hit.span.start));
            self.refuse(
                Status::Conflict,
                reason,
                at.into(),
                "Choose a name in lower case.",
            );
        }
    }

    fn check_namespace(&mut self) {
        let mut namesakes = resolve::declarations(self.program, self.new).into_iter();
        if let Some(other) = namesakes.find(|&decl| self.program.decl(decl).kind == OBJECT) {
            let reason = format!(
                "an index, a sequence or a type is already called `{}`",
                self.new
            );
            self.refuse(
                Status::Conflict,
                reason,
                vec![self.place(other)],
                ANOTHER_NAME,
            );
        }
    }

    /// The name that the request leaves a column with.
    fn name_after(&self, column: &Found, before: &str) -> String {
        let mut renamed = self.renaming.together.iter().zip(self.renaming.new_names);
        let own = renamed.find(|(decl, _)| decls_of(column).any(|it| it == **decl));
        own.map_or(before.to_owned(), |(_, name)| name.to_lowercase())
    }

    /// `USING (a)` names a column on each side, so two occurrences share its span.
    fn check_using(&mut self) {
        for sides in self
            .renaming
            .census
            .hits
            .chunk_by(|a, b| (a.file, a.span) == (b.file, b.span))
        {
            let is_left_behind = |hit: &Hit| {
                let column = hit
                    .occurrence
                    .and_then(|at| at.reference())
                    .map(|at| self.program.find(at));
                column.is_some_and(|column| self.name_after(&column, self.old) != self.new)
            };
            if sides.len() > 1
                && sides
                    .iter()
                    .any(|hit| matches!(hit.class, Class::Target(_)))
                && sides.iter().any(is_left_behind)
            {
                let reason = format!(
                    "`USING ({})` needs the column to have one name in both tables",
                    self.old
                );
                let next = "Rename the other table's column in the same request, or write the join with ON first.";
                self.refuse(
                    Status::Conflict,
                    reason,
                    vec![(sides[0].file, sides[0].span.start)],
                    next,
                );
            }
        }
    }

    fn column(&self, file: FileId, relation: RelationId, name: &str) -> Found {
        Lookup::new(self.program, name).column(RelationRef::new(file, relation))
    }

    fn has_target(&self, file: FileId, relation: RelationId) -> bool {
        holds_target(self.renaming.census, &self.column(file, relation, self.old))
    }

    /// The relation's other column that will have the new name.
    fn rival(&self, file: FileId, relation: RelationId) -> Option<DeclRef> {
        let column = self.column(file, relation, self.new);
        decls_of(&column)
            .next()
            .filter(|_| self.name_after(&column, self.new) == self.new)
    }

    fn check_relations(&mut self, file: FileId) {
        let own = model(self.program, file);
        let natural = own.relations.iter().filter_map(|relation| match relation {
            Relation::Join(join) => Some((join.natural?, join.left, join.right)),
            _ => None,
        });
        for (at, left, right) in natural.chain(own.attachments.iter().copied()) {
            self.check_matching(file, at, left, right);
            self.check_matching(file, at, right, left);
        }
        for (&id, table) in &own.tables {
            let decl = DeclRef::new(file, id);
            if let Some(rival) = self
                .has_target(file, table.relation)
                .then(|| self.rival(file, table.relation))
                .flatten()
            {
                let own = self.program.decl(decl);
                let reason = format!(
                    "the {} `{}` would have two columns called `{}`",
                    own.kind.word(),
                    own.name,
                    self.new
                );
                self.refuse(
                    Status::Conflict,
                    reason,
                    vec![self.place(decl), self.place(rival)],
                    ANOTHER_NAME,
                );
            }
        }
        for &(at, result) in &own.results {
            if self.has_target(file, result)
                && self.rival(file, result).is_some()
                && super::host::may_read(self.program, self.new)
            {
                let reason = format!(
                    "this result would have two columns called `{}`, which matters if rows are read by name",
                    self.new
                );
                self.flag(file, at, "duplicate_column", reason);
            }
        }
        for &(row, relation) in &own.whole_rows {
            let meaning = self.program.find(RefRef::new(file, row));
            let is_column = decls_of(&meaning)
                .any(|decl| matches!(self.program.decl(decl).kind, COLUMN | COLUMN_ALIAS));
            if !is_column && self.has_target(file, relation) {
                let reason =
                    "the whole row is used here, and its columns' names may become keys".to_owned();
                self.flag(
                    file,
                    self.program.facts(file)[row].span,
                    "whole_row",
                    reason,
                );
            }
        }
    }

    /// Two relations whose columns are matched by name must match as they did.
    fn check_matching(&mut self, file: FileId, at: Span, own: RelationId, other: RelationId) {
        if !self.has_target(file, own) {
            return;
        }
        let partner = self.column(file, other, self.old);
        let keyword = at.of(&self.program.file(file).text).to_uppercase();
        let effect = if partner.decls.is_empty() && (partner.outside || partner.doubt.is_some()) {
            let reason =
                format!("`{keyword}` matches columns by name, and the other side's aren't known");
            return self.flag(file, at, "matched_by_name", reason);
        } else if !partner.decls.is_empty() && self.name_after(&partner, self.old) != self.new {
            format!("would no longer match on `{}`", self.old)
        } else if self.rival(file, other).is_some() {
            format!("would also match on `{}`", self.new)
        } else {
            return;
        };
        let reason = format!("`{keyword}` matches columns by name, and {effect}");
        let next =
            "Rename the other table's column in the same request, or write the join with ON first.";
        self.refuse(Status::Conflict, reason, vec![(file, at.start)], next);
    }

    /// Uses of names such as `item_id_seq`, which a new database would derive from the new name.
    fn flag_derived_names(&mut self) {
        let program = self.program;
        let prefix = match (
            program.decl(self.target).kind,
            dependents::table_of(program, self.target),
        ) {
            (TABLE, _) => format!("{}_", self.old),
            (_, Some(table)) => format!("{table}_"),
            _ => return,
        };
        let infix = format!("_{}_", self.old);
        let is_derived = |word: &str| {
            word.starts_with(&prefix)
                && format!("_{word}").contains(&infix)
                && DERIVED_ENDINGS.iter().any(|end| word.ends_with(end))
        };
        let is_declared = |word: &str| {
            let mut all = resolve::declarations(program, word).into_iter();
            all.any(|decl| {
                matches!(
                    program.decl(decl).kind,
                    OBJECT | CONSTRAINT | COLUMN | TABLE
                )
            })
        };
        for file in program.sources.containing(None, &[&prefix]) {
            let text = program.sources.text(file);
            for (at, _) in text
                .match_indices(&prefix)
                .filter(|(at, _)| !text[..*at].ends_with(is_word_char))
            {
                let word = text[at..]
                    .split(|c| !is_word_char(c))
                    .next()
                    .unwrap_or_default();
                if is_derived(word)
                    && !is_declared(word)
                    && self.is_in_sql_or_string(file, at as u32)
                {
                    let reason = format!(
                        "PostgreSQL derives `{word}` from the old name, so a new database wouldn't have it"
                    );
                    self.flag(file, (at..at + word.len()).into(), "derived_name", reason);
                }
            }
        }
    }

    fn is_in_sql_or_string(&self, file: FileId, offset: u32) -> bool {
        match self.program.facts(file).text_at(offset) {
            Some(text) => text.kind != recut_index::facts::TextKind::Comment,
            None => self.program.sources.is_in(file, &super::Sql),
        }
    }
}
