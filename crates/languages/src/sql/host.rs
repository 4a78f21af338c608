//! Host code that may depend on a table's or a column's name through one of its own: the fields and
//! classes that rows are mapped to, and code that turns a row's names into data.

use recut_index::facts::{Kind, RefKind};
use recut_index::{Consequence, DeclRef, FileId, Program, RefRef, Renaming, is_word_char};

use super::Sql;
use super::dependents::Dependents;
use super::hits::is_bind;
use super::model::{COLUMN, COLUMN_ALIAS, TABLE, VIEW, model};
use crate::consequence;

/// Code that takes all the names of a row, or of a result.
const ENUMERATIONS: [&str; 18] = [
    "(**row",
    "(**dict(",
    ".Columns()",
    "._asdict()",
    ".description",
    ".keys()",
    ".mappings()",
    "DictCursor",
    "GetName(",
    "JSON.stringify(",
    "Object.entries(",
    "Object.keys(",
    "dict(r",
    "dict_row",
    "getColumnLabel(",
    "getColumnName(",
    "read_sql",
    "res.json(",
];

fn squashed(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Whether an ORM could derive the table's name from the class's: `OrderItem`, `shop_order_items`.
fn maps_to(class: &str, table: &str) -> bool {
    let class = squashed(class);
    let plurals = [
        class.clone(),
        format!("{class}s"),
        format!("{class}es"),
        format!("{}ies", class.trim_end_matches('y')),
    ];
    let without_app = table.split_once('_').map_or(table, |(_, rest)| rest);
    plurals.contains(&squashed(table)) || plurals.contains(&squashed(without_app))
}

/// Whether any host code has this name as a whole string, a field or an attribute.
pub fn may_read(program: &Program, name: &str) -> bool {
    super::resolve::files_with(program, name)
        .iter()
        .any(|&view| {
            let host = program.sources.host(view);
            let facts = program.facts(host);
            let is_it = |other: &str| other.eq_ignore_ascii_case(name);
            model(program, view)
                .fragments
                .iter()
                .any(|(_, string)| is_it(string))
                || facts
                    .decls
                    .iter()
                    .any(|it| it.kind == Kind::Field && is_it(&it.name))
                || facts
                    .refs
                    .iter()
                    .any(|it| matches!(it.kind, RefKind::Member(_)) && is_it(&it.name))
        })
}

/// Host code that may depend on a table's or a column's name through one of its own.
pub struct HostCode<'a> {
    pub program: &'a Program<'a>,
    pub renaming: &'a Renaming<'a>,
    pub dependents: &'a Dependents,
}

impl HostCode<'_> {
    pub fn unknowns(&self) -> Vec<Consequence> {
        let target = self.program.decl(self.renaming.census.target);
        let mut found = Vec::new();
        match target.kind {
            TABLE | VIEW => self.classes(&target.name, &mut found),
            COLUMN | COLUMN_ALIAS => {
                self.enumerations(&mut found);
                for file in self.hosts(&[target.name.to_string(), squashed(&target.name)]) {
                    self.fields(file, &squashed(&target.name), &mut found);
                }
            }
            _ => {}
        }
        found
    }

    fn hosts(&self, words: &[String]) -> Vec<FileId> {
        let files = words
            .iter()
            .flat_map(|word| super::resolve::files_with(self.program, word).to_vec());
        let mut hosts: Vec<_> = files.map(|file| self.program.sources.host(file)).collect();
        hosts.retain(|&file| !self.program.sources.is_in(file, &Sql));
        hosts.sort();
        hosts.dedup();
        hosts
    }

    /// Whether the request gives this declaration the same new name, in its own style.
    fn follows(&self, decl: DeclRef) -> bool {
        let mut renamed = self.renaming.together.iter().zip(self.renaming.new_names);
        renamed.any(|(other, name)| {
            *other == decl && squashed(name) == squashed(self.renaming.new_name)
        })
    }

    /// Classes from whose names an ORM may derive the table's.
    fn classes(&self, table: &str, found: &mut Vec<Consequence>) {
        const ORMS: [&str; 9] = [
            "@Entity",
            "DbSet",
            "SQLModel",
            "Sequelize",
            "db.Model",
            "diesel",
            "gorm",
            "models.Model",
            "peewee",
        ];
        for file in self.program.sources.containing(None, &ORMS) {
            let facts = self.program.facts(file);
            for id in facts.decl_ids().filter(|&id| facts[id].kind == Kind::Class) {
                if maps_to(&facts[id].name, table)
                    && !self.renaming.together.contains(&DeclRef::new(file, id))
                {
                    let reason = "an ORM may derive the table's name from this class's".to_owned();
                    found.push(consequence::unknown(
                        file,
                        facts[id].span,
                        "orm_class",
                        reason,
                    ));
                }
            }
        }
    }

    /// Where code that gets the column from a query may pass its name on.
    fn enumerations(&self, found: &mut Vec<Consequence>) {
        let (sources, readers) = (self.program.sources, &self.dependents.readers);
        let mut files: Vec<_> = readers.iter().map(|&file| sources.host(file)).collect();
        if files.iter().any(|&file| sources.is_in(file, &Sql)) {
            files.extend(sources.containing(None, &[".sql"]));
        }
        files.retain(|&file| sources.language(file).is_some() && !sources.is_in(file, &Sql));
        files.sort();
        files.dedup();
        for file in files {
            let (text, facts) = (sources.text(file), self.program.facts(file));
            for (at, mark) in ENUMERATIONS
                .iter()
                .flat_map(|mark| text.match_indices(mark))
            {
                let is_own_word =
                    !mark.starts_with(is_word_char) || !text[..at].ends_with(is_word_char);
                if is_own_word && facts.text_at(at as u32).is_none() {
                    found.push(consequence::unknown(
                        file,
                        (at..at + mark.len()).into(),
                        "whole_row",
                        "a query here returns the column, and this may make its name a key"
                            .to_owned(),
                    ));
                }
            }
        }
    }

    fn names_table(&self, name: &str) -> bool {
        self.dependents
            .tables
            .iter()
            .any(|table| maps_to(name, table))
    }

    /// Whether the file names the table outside SQL, as a model or a query builder does.
    fn maps_table(&self, file: FileId) -> bool {
        let facts = self.program.facts(file);
        let mut strings = model(self.program, super::code_of(self.program, file))
            .fragments
            .iter();
        let is_member = |kind| matches!(kind, RefKind::Member(_));
        strings.any(|(_, string)| {
            self.dependents
                .tables
                .iter()
                .any(|table| string.eq_ignore_ascii_case(table))
        }) || facts
            .decls
            .iter()
            .any(|decl| decl.kind.is_type() && self.names_table(&decl.name))
            || facts
                .refs
                .iter()
                .any(|it| is_member(it.kind) && self.names_table(&it.name))
    }

    fn fields(&self, file: FileId, column: &str, found: &mut Vec<Consequence>) {
        let (program, facts) = (self.program, self.program.facts(file));
        let is_mapped = self.maps_table(file);
        let is_read = is_mapped || self.dependents.leaves_by_name;
        let mut flag = |span, reason: &str| {
            let reason = reason.to_owned();
            found.push(consequence::unknown(file, span, "row_field", reason));
        };
        for decl in facts.decl_ids().map(|id| DeclRef::new(file, id)) {
            let own = program.decl(decl);
            if own.span.is_empty() || squashed(&own.name) != column || self.follows(decl) {
                continue;
            }
            let is_key = program
                .owner(decl)
                .is_some_and(|owner| program.decl(owner).kind == Kind::Literal);
            let is_filled = match own.kind {
                Kind::Field if is_key => is_mapped && !is_bind(program, file, own.span),
                Kind::Field => is_read,
                Kind::Parameter => {
                    self.dependents.leaves_by_name && program.file(file).text.contains("(**")
                }
                _ => false,
            };
            if is_filled {
                flag(
                    own.span,
                    "rows may be mapped to this by the column's name; if so, rename both in one request",
                );
            }
        }
        for id in facts
            .ref_ids()
            .filter(|&id| squashed(&facts[id].name) == column)
        {
            let may_be_column = match facts[id].kind {
                RefKind::Member(_) => is_read && facts[id].call.is_none(),
                RefKind::Keyword(_) => is_mapped && !is_bind(program, file, facts[id].span),
                _ => false,
            };
            let is_undeclared = || {
                let meaning = program.meaning(RefRef::new(file, id));
                meaning.decls.is_empty()
                    && (meaning.doubt.is_some() || !matches!(facts[id].kind, RefKind::Member(_)))
            };
            if may_be_column && is_undeclared() {
                flag(
                    facts[id].span,
                    "this may read or set the column by its name",
                );
            }
        }
    }
}
