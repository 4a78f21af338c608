//! Hands tokens to `sqlparser`. Each carries its index as its column, so an identifier in the tree
//! leads back to its token.

use sqlparser::ast::{Ident, ObjectName};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::{ALL_KEYWORDS, Keyword};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token as Parsed, TokenWithSpan, Word};

use super::Cursor;
use crate::sql::lexer::{self, Lexeme, Token};
use crate::sql::names;

pub fn is_keyword(word: &str) -> bool {
    let word = word.to_ascii_uppercase();
    ALL_KEYWORDS.binary_search(&word.as_str()).is_ok() || word == "ISNULL"
}

pub fn token_of(ident: &Ident) -> Option<usize> {
    (ident.span.start.column as usize).checked_sub(1)
}

pub fn tokens_of(name: &ObjectName) -> Vec<usize> {
    let parts = name.0.iter().filter_map(|part| part.as_ident());
    parts.filter_map(token_of).collect()
}

/// Whether the token goes on with a name that has a hole in it, as in `log_{year}`.
pub fn continues_name(tokens: &[Token], index: usize) -> bool {
    let Some([before, token]) = index.checked_sub(1).and_then(|at| tokens.get(at..=index)) else {
        return false;
    };
    let is_piece = |token: &Token| token.lexeme == Lexeme::Word && !names::is_reserved(token.text);
    let is_hole = |token: &Token| token.lexeme == Lexeme::Hole || token.text == "%s";
    before.range().end == token.start
        && ((is_hole(before) && is_piece(token)) || (is_piece(before) && is_hole(token)))
}

pub fn is_filled_in(tokens: &[Token], index: usize) -> bool {
    continues_name(tokens, index)
        || continues_name(tokens, index + 1)
        || (tokens[index].is_name() && tokens[index].text.contains('{'))
}

fn plain_word(text: &str) -> Parsed {
    Parsed::Word(Word {
        value: text.to_owned(),
        quote_style: None,
        keyword: Keyword::NoKeyword,
    })
}

fn symbol(text: &str) -> Parsed {
    match text {
        "(" => Parsed::LParen,
        ")" => Parsed::RParen,
        "[" => Parsed::LBracket,
        "]" => Parsed::RBracket,
        "," => Parsed::Comma,
        "." => Parsed::Period,
        ":" => Parsed::Colon,
        "::" => Parsed::DoubleColon,
        ":=" | "=>" => Parsed::RArrow,
        "=" | "==" => Parsed::Eq,
        "*" => Parsed::Mul,
        "+" => Parsed::Plus,
        "-" | "~" => Parsed::Minus,
        "<" | ">" | "<=" | ">=" | "<>" | "!=" | "<=>" => Parsed::Neq,
        // Which operator it is doesn't matter to names.
        _ if text.starts_with(|c| "|&/%^#@<>!~-?".contains(c)) => Parsed::StringConcat,
        _ => Parsed::Backslash,
    }
}

/// Whether a hole after this token stands for a clause, which can be left out.
fn ends_operand(token: &Token) -> bool {
    match token.lexeme {
        Lexeme::Word => !names::is_reserved(token.text) || token.is("null true false asc desc end"),
        Lexeme::Symbol => token.is(")"),
        _ => true,
    }
}

fn translate(cursor: Cursor, skipped: &[usize]) -> Vec<TokenWithSpan> {
    let mut all = Vec::new();
    for index in cursor.range().filter(|index| !skipped.contains(index)) {
        let token = &cursor.tokens[index];
        let before = cursor.tokens[cursor.range().start..index].last();
        let at = Location::new(1, index as u64 + 1);
        let mut push = |token| all.push(TokenWithSpan::new(token, Span::new(at, at)));
        match token.lexeme {
            _ if continues_name(cursor.tokens, index) => {}
            Lexeme::Hole if before.is_some_and(ends_operand) => {}
            Lexeme::Hole | Lexeme::Placeholder if before.is_some_and(|b| b.is("in values")) => {
                [Parsed::LParen, plain_word("_"), Parsed::RParen]
                    .into_iter()
                    .for_each(push);
            }
            Lexeme::Hole | Lexeme::Placeholder => push(plain_word("_")),
            Lexeme::Word if token.is("isnull") && before.is_some_and(ends_operand) => {}
            Lexeme::Word => push(Parsed::make_word(token.text, None)),
            Lexeme::Quoted(_) => push(Parsed::make_word(token.text, Some('"'))),
            Lexeme::String => push(Parsed::SingleQuotedString(String::new())),
            Lexeme::Number => push(Parsed::Number("1".to_owned(), false)),
            _ => push(symbol(token.text)),
        }
    }
    all
}

/// What `rule` makes of all the tokens but `skipped`, in the first dialect that takes them.
pub fn parse<T>(
    cursor: Cursor,
    skipped: &[usize],
    rule: impl Fn(&mut Parser) -> Result<T, ParserError>,
) -> Option<T> {
    let dialects: [&dyn Dialect; 4] = [
        &PostgreSqlDialect {},
        &SQLiteDialect {},
        &MySqlDialect {},
        &GenericDialect,
    ];
    dialects.into_iter().find_map(|dialect| {
        let mut parser =
            Parser::new(dialect).with_tokens_with_locations(translate(cursor, skipped));
        let parsed = rule(&mut parser).ok()?;
        (parser.peek_token().token == Parsed::EOF).then_some(parsed)
    })
}

/// Whether the text is one statement.
pub fn parses(text: &str) -> bool {
    let mut tokens = lexer::tokens(text, 0);
    tokens.retain(|token| !matches!(token.lexeme, Lexeme::Comment | Lexeme::Separator));
    parse(Cursor::over(&tokens), &[], |parser| {
        parser.parse_statement()
    })
    .is_some()
}
