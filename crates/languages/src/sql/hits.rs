//! The last word on hits: in SQL that couldn't be resolved, in a host's other strings, and in files
//! of no language.

use recut_index::facts::TextKind;
use recut_index::{Class, DeclRef, FileId, Hit, Program, RefRef, Unknown, is_word_char};
use recut_model::Span;

use super::lexer::{self, Lexeme, Token};
use super::model::{Use, model, use_of};
use super::{Sql, lower, names};
use crate::paths;

/// Ways to finish a piece of a query.
const LEAD_INS: [&str; 6] = [
    "",
    "SELECT ",
    "SELECT 1 ",
    "SELECT 1 FROM t ",
    "SELECT 1 FROM t WHERE x ",
    "CREATE TABLE t ",
];

const CLAUSES: &str = "and delete from group having inner insert join left on or order returning select set update values where";

/// How many lines from a hit a keyword still suggests that the hit is in a query.
const NEARBY_LINES: usize = 6;

fn unknown(kind: &'static str, reason: &str) -> Option<Class> {
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    match hit.occurrence {
        Some(at) => in_sql(program, target, at.reference()?, hit),
        None if program.sources.is_in(hit.file, &Sql) => None,
        None if program.sources.language(hit.file).is_none() => in_other_file(program, hit),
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

/// Queries in settings and mapper files read like sentences, and a table's header like a document.
fn in_other_file(program: &Program, hit: &Hit) -> Option<Class> {
    let extension = paths::extension(program.path(hit.file));
    if !matches!(hit.class, Class::Prose(_))
        || names::is_among(extension, "adoc diff log markdown md mdx patch po pot rst")
    {
        return None;
    }
    let (before, after) = program
        .file(hit.file)
        .text
        .split_at_checked(hit.span.start as usize)?;
    if names::is_among(extension, "csv tsv") {
        return unknown("unparsed_file", "rows may be loaded by this heading")
            .filter(|_| !before.contains('\n'));
    }
    let lines = before
        .rsplit('\n')
        .take(NEARBY_LINES)
        .chain(after.lines().take(NEARBY_LINES));
    let words: Vec<_> = lines
        .flat_map(|line| line.split(|c| !is_word_char(c)))
        .collect();
    let has = |list| words.iter().any(|word| names::is_among(word, list));
    let is_query = (has("select delete") && has("from"))
        || (has("insert") && has("into"))
        || (has("update") && has("set"))
        || (has("create alter") && has("table index view"))
        || words
            .iter()
            .any(|word| matches!(*word, "SELECT" | "FROM" | "WHERE" | "JOIN" | "BY"));
    unknown(
        "unparsed_file",
        "this looks like SQL, in a kind of file that recut doesn't parse",
    )
    .filter(|_| is_query)
}

/// Whether a string that is no statement may be a piece of one.
fn is_fragment(text: &str) -> bool {
    let text = text.trim_start_matches([' ', ',']);
    let tokens = lexer::tokens(text, 0);
    // A command line may quote a query, and a piece may start inside one of its strings.
    let is_quotation = |token: &&Token| matches!(token.lexeme, Lexeme::String | Lexeme::Quoted(_));
    let mut quotations = tokens.iter().filter(is_quotation);
    let has_open_quote = tokens.iter().any(|token| token.lexeme == Lexeme::Foreign);
    if quotations.any(|token| is_fragment(token.text))
        || (has_open_quote
            && text.contains(['\'', '"'])
            && is_fragment(&text.replace(['\'', '"'], "")))
    {
        return true;
    }
    let is_shouted_keyword = |token: &Token| {
        token.lexeme == Lexeme::Word
            && token.text.len() > 1
            && !token.text.contains(char::is_lowercase)
            && lower::is_keyword(token.text)
    };
    let is_telling = |pair: &[Token]| {
        (pair[0].is("= < > <= >= <> != ( , like")
            && pair[1].lexeme == Lexeme::Placeholder
            && !pair[1].text.starts_with('%'))
            || (pair[0].is("order group") && pair[1].is("by"))
            || (pair[0].is("is not") && pair[1].is("null"))
            || (pair[0].is("values") && pair[1].is("("))
    };
    let opens_clause = tokens
        .first()
        .is_some_and(|first| first.is(CLAUSES) && !first.text.contains(char::is_uppercase));
    let has_sign = tokens
        .iter()
        .any(|token| token.lexeme == Lexeme::Symbol && !token.is(": !"));
    if tokens.iter().any(is_shouted_keyword)
        || tokens.windows(2).any(is_telling)
        || (opens_clause && has_sign && !text.ends_with('.'))
    {
        return true;
    }
    let is_unfinished = tokens
        .last()
        .is_some_and(|last| last.is("= < > <= >= <> != , and or in like from"));
    let ending = if is_unfinished { " x" } else { "" };
    let finishes = |lead_in: &&str| lower::parses(&format!("{lead_in}{text}{ending}"));
    let is_sort_key = tokens.len() == 2 && tokens[1].is("asc desc text integer int");
    let has_word = tokens
        .iter()
        .any(|token| token.is("as from join select where like between"));
    is_sort_key || ((has_sign || opens_clause || has_word) && LEAD_INS.iter().any(finishes))
}

fn in_string(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let file = program.file(hit.file);
    if matches!(
        file.facts.text_at(hit.span.start)?.kind,
        TextKind::Comment | TextKind::Inert
    ) {
        return None;
    }
    let view = super::code_of(program, hit.file);
    if let Some(inner) = program.facts(view).text_at(hit.span.start) {
        return Some(match inner.kind {
            TextKind::Inert => Class::Other,
            TextKind::Comment => Class::Prose("comment"),
            _ => Class::Prose("string"),
        });
    }
    let mut fragments = model(program, view).fragments.iter();
    let Some((_, string)) = fragments.rfind(|(span, _)| span.covers(hit.span)) else {
        return unknown("sql_fragment", "this may be part of a query");
    };
    let (before, after) = (
        &file.text[..hit.span.start as usize],
        &file.text[hit.span.end as usize..],
    );
    let is_name = |text: &str| text.eq_ignore_ascii_case(&program.decl(target).name);
    let bare = string.trim_matches(|c: char| c.is_whitespace() || "\"`[]-".contains(c));
    if bare.strip_prefix([':', '@', '$']).is_some_and(is_name) {
        return Some(Class::Other);
    }
    if is_name(bare) {
        let is_entry = after.trim_start_matches(['"', '\'']).starts_with(':');
        return match is_entry && is_bind(program, hit.file, hit.span) {
            true => Some(Class::Other),
            false => unknown(
                "string",
                "code may read a row, map a class or build a query by this string",
            ),
        };
    }
    let is_in_template = before.ends_with("%(")
        || (string.contains('{') && before.trim_end_matches(' ').ends_with(['{', '[', '.']));
    match tag_key(before) {
        Some("json" | "xml" | "yaml") => Some(Class::Other),
        Some(_) => unknown("row_field", "this tag may map a field to the name"),
        None if is_in_template => unknown("string", "a template may read a row by this name"),
        None if is_fragment(string) => unknown("sql_fragment", "this may be part of a query"),
        None => Some(Class::Prose("string")),
    }
}

/// The key of the Go tag whose value the text ends in, as in `db:"` or `gorm:"column:`.
fn tag_key(before: &str) -> Option<&str> {
    let (_, tag) = before.rsplit('\n').next()?.rsplit_once('`')?;
    let (keys, _) = tag
        .rsplit_once(":\"")
        .filter(|(_, value)| !value.contains('"'))?;
    keys.rsplit(' ').next()
}

/// Whether the word is a placeholder's name in the host's SQL, or in a script that it may load.
pub fn is_bind(program: &Program, host: FileId, span: Span) -> bool {
    let word = span.of(&program.file(host).text);
    let has_it = |file| model(program, file).binds.contains(word);
    let elsewhere = super::resolve::files_with(program, &word.to_lowercase());
    let mut scripts = elsewhere
        .iter()
        .filter(|&&file| program.sources.is_in(file, &Sql));
    has_it(super::code_of(program, host))
        || (model(program, super::code_of(program, host))
            .relations
            .is_empty()
            && program.file(host).text.contains(".sql")
            && scripts.any(|&file| has_it(file)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_of_a_query_is_told_from_a_sentence() {
        let pieces = [
            "id, due",
            "db 'select due from task'",
            "' AND due < 3",
            "t.due",
            "due desc",
            " and due < ",
            "due) values (?)",
            "due TEXT",
            "due is null",
            "max(due)",
            "select due from",
            "Select due from task",
        ];
        for piece in pieces {
            assert!(is_fragment(piece), "{piece}");
        }
        let sentences = [
            "nothing is due today",
            "task is due",
            "due date",
            "Select the due date from task",
            "due: ",
            "Is it due?",
            "It is late, and was due on Monday.",
        ];
        for sentence in sentences {
            assert!(!is_fragment(sentence), "{sentence}");
        }
    }
}
