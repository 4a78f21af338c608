//! What isn't SQL but may depend on its names: pieces of queries, keys of rows, and the fields and
//! classes that rows are mapped to.

use recut_index::facts::{Kind, RefKind, TextKind};
use recut_index::{
    Class, Consequence, DeclRef, FileId, Hit, Program, RefRef, Renaming, Unknown, is_word_char,
};
use recut_model::Span;

use super::dependents::Dependents;
use super::lexer::{self, Lexeme};
use super::model::{COLUMN, COLUMN_ALIAS, TABLE, Use, VIEW, model, use_of};
use super::{Sql, embedded, lower, names};

/// Ways to finish a piece of a query.
const LEAD_INS: [&str; 6] = [
    "",
    "SELECT ",
    "SELECT 1 ",
    "SELECT 1 FROM t ",
    "SELECT 1 FROM t WHERE x ",
    "SELECT 1 FROM t ORDER BY ",
];

const CLAUSE_WORDS: &str =
    "and as asc by desc from in into is join like on or returning select set values where";

fn unknown(kind: &'static str, reason: &str) -> Option<Class> {
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    match hit.occurrence {
        Some(at) => in_sql(program, target, at.reference()?, hit),
        None if program.sources.is_in(hit.file, &Sql) => None,
        None => in_string(program, target, hit),
    }
}

fn in_sql(program: &Program, target: DeclRef, at: RefRef, hit: &Hit) -> Option<Class> {
    let is_double_quoted = model(program, at.file).quotes.get(&hit.span.start) == Some(&'"');
    match (&hit.class, use_of(program, at)) {
        (_, Use::Unparsed) => unknown(
            "unparsed_sql",
            "recut can't tell what the name means in this SQL",
        ),
        (Class::Unknown(_), _) => unknown(
            "unresolved_sql",
            "it isn't certain which table this name is, or is a column of",
        ),
        (Class::Target(_), Use::Bare(..))
            if is_double_quoted && names::looks_like_mysql(&program.file(target.file).text) =>
        {
            unknown(
                "unresolved_sql",
                "MySQL reads this as a string, and other engines as the column",
            )
        }
        _ => None,
    }
}

/// Whether a string that is no statement may be a piece of one.
fn is_fragment(text: &str) -> bool {
    let tokens = lexer::tokens(text, 0);
    let is_keyword = |token: &&lexer::Token| token.is(CLAUSE_WORDS);
    let shouts =
        |token: &lexer::Token| token.text.len() > 1 && !token.text.contains(char::is_lowercase);
    if tokens.iter().filter(is_keyword).any(shouts) {
        return true;
    }
    let is_sign = |token: &lexer::Token| {
        matches!(token.lexeme, Lexeme::Symbol | Lexeme::Placeholder) || token.is(CLAUSE_WORDS)
    };
    let is_unfinished = tokens
        .last()
        .is_some_and(|last| last.is("= < > <= >= <> != , and or in like"));
    let ending = if is_unfinished { " x" } else { "" };
    let text = text.trim_start_matches([' ', ',']);
    let finishes = |lead_in: &&str| lower::parses(&format!("{lead_in}{text}{ending}"));
    tokens.iter().any(is_sign) && (LEAD_INS.iter().any(finishes) || finishes(&"CREATE TABLE t "))
}

fn in_string(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let file = program.file(hit.file);
    let text = file.facts.text_at(hit.span.start)?;
    let view = program.sources.embedded_in(hit.file);
    if matches!(text.kind, TextKind::Comment | TextKind::Inert) {
        return None;
    }
    if let Some(inner) = program.facts(view).text_at(hit.span.start) {
        return Some(match inner.kind {
            TextKind::Inert => Class::Other,
            TextKind::Comment => Class::Prose("comment"),
            _ => Class::Prose("string"),
        });
    }
    let (before, after) = (
        &file.text[..hit.span.start as usize],
        &file.text[hit.span.end as usize..],
    );
    let line = before.rsplit('\n').next().unwrap_or_default();
    if line.contains(":\"")
        && line.contains('`')
        && !before.ends_with("json:\"")
        && hit_is_in_tag(line)
    {
        return unknown("row_field", "this tag may map a field to the name");
    }
    let mut fragments = model(program, view).fragments.iter();
    let Some((_, string)) = fragments.rfind(|(span, _)| span.covers(hit.span)) else {
        let is_shown =
            embedded::is_printed(&file.text, text.span.start) || text.kind == TextKind::Shown;
        return if is_shown {
            Some(Class::Prose("string"))
        } else {
            unknown("sql_fragment", "this may be part of a query")
        };
    };
    let name = &program.decl(target).name;
    let bare = string.trim_matches(|c: char| c.is_whitespace() || "\"`[]-".contains(c));
    if bare.eq_ignore_ascii_case(name) {
        return match is_bind(program, hit.file, hit.span) && is_key_of_entry(after) {
            true => Some(Class::Other),
            false => unknown(
                "string",
                "code may read a row, map a class or build a query by this string",
            ),
        };
    }
    if before.ends_with([':', '@', '$']) && bare[1..].eq_ignore_ascii_case(name) {
        return Some(Class::Other);
    }
    if string.contains('{') && (before.ends_with(['{', '[']) || before.ends_with('.'))
        || before.ends_with("%(")
    {
        return unknown("string", "a template may read a row by this name");
    }
    match is_fragment(string) {
        true => unknown("sql_fragment", "this may be part of a query"),
        false => Some(Class::Prose("string")),
    }
}

/// Whether the line so far has opened a Go tag's value, as in `db:"` or `gorm:"column:`.
fn hit_is_in_tag(line: &str) -> bool {
    let value = line.rsplit_once(":\"");
    value.is_some_and(|(key, value)| key.ends_with(is_word_char) && !value.contains('"'))
}

fn is_bind(program: &Program, host: FileId, span: Span) -> bool {
    let word = span.of(&program.file(host).text);
    let has_it = |file| model(program, file).binds.contains(word);
    let elsewhere = super::resolve::files_with(program, &word.to_lowercase());
    let mut scripts = elsewhere
        .iter()
        .filter(|&&file| program.sources.is_in(file, &Sql));
    has_it(program.sources.embedded_in(host))
        || (model(program, program.sources.embedded_in(host))
            .relations
            .is_empty()
            && program.file(host).text.contains(".sql")
            && scripts.any(|&file| has_it(file)))
}

/// Whether a string that ends here is a key in a literal, rather than one that is looked up.
fn is_key_of_entry(after: &str) -> bool {
    after.trim_start_matches(['"', '\'']).starts_with(':')
}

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
        let is_mapped = |text: &str| ORMS.iter().any(|mark| text.contains(mark));
        for file in self.program.sources.search(None, is_mapped) {
            let facts = self.program.facts(file);
            for id in facts.decl_ids().filter(|&id| facts[id].kind == Kind::Class) {
                if maps_to(&facts[id].name, table)
                    && !self.renaming.together.contains(&DeclRef::new(file, id))
                {
                    let reason = "an ORM may derive the table's name from this class's".to_owned();
                    found.push(Consequence::Unknown {
                        file,
                        span: facts[id].span,
                        kind: "orm_class",
                        reason,
                    });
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
        let mut strings = model(self.program, self.program.sources.embedded_in(file))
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
            found.push(Consequence::Unknown {
                file,
                span,
                kind: "row_field",
                reason,
            });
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
