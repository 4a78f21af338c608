//! Cuts a script into tokens. Unlike the parser's own tokenizer it never fails, and it takes every
//! dialect's quotes and every driver's placeholders at once, as a file doesn't say whose it is.

use std::ops::Range;

use recut_index::is_word_char;

use super::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Word,
    /// An identifier, with its opening quote.
    Quoted(char),
    String,
    Number,
    /// A bound value: `?`, `:id`, `%(id)s`, `$1`, `@id`.
    Placeholder,
    /// Text that is filled in before the database sees it: `{table}`, `{{ ref('t') }}`.
    Hole,
    Symbol,
    /// Ends a statement.
    Separator,
    Comment,
    /// Something that may hold names but isn't SQL as written: a client's command, a template tag.
    Foreign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub lexeme: Lexeme,
    /// Without its quotes.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is one of these keywords or symbols, given with spaces between.
    pub fn is(&self, words: &str) -> bool {
        matches!(self.lexeme, Lexeme::Word | Lexeme::Symbol) && names::is_among(self.text, words)
    }

    pub fn is_name(&self) -> bool {
        matches!(self.lexeme, Lexeme::Word | Lexeme::Quoted(_))
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    /// What MySQL's `DELIMITER` command last chose.
    delimiter: &'a str,
    is_mysql: bool,
}

/// The tokens of `text` from `start` on.
pub fn tokens(text: &str, start: usize) -> Vec<Token<'_>> {
    let mut lexer = Lexer {
        text,
        at: start,
        tokens: Vec::new(),
        delimiter: ";",
        is_mysql: names::looks_like_mysql(&text[start..]),
    };
    while let Some(first) = lexer.rest().chars().next() {
        if first.is_whitespace() || first == '\u{feff}' {
            lexer.at += first.len_utf8();
        } else {
            lexer.token(first);
        }
    }
    lexer.tokens
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}

/// The length of the braces that `text` starts with, and of what they hold.
pub fn braces_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |&(_, byte): &(usize, u8)| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    };
    text.bytes().enumerate().find(closes).map(|(at, _)| at + 1)
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, lexeme: Lexeme, length: usize) {
        self.take_inside(lexeme, 0, length, 0);
    }

    fn take_inside(&mut self, lexeme: Lexeme, open: usize, length: usize, close: usize) {
        let start = self.at + open;
        let text = &self.text[start..start + length];
        self.tokens.push(Token {
            lexeme,
            text,
            start,
        });
        self.at = start + length + close;
    }

    fn length_through(&self, end: &str) -> usize {
        let rest = self.rest();
        rest.find(end).map_or(rest.len(), |at| at + end.len())
    }

    fn starts_line(&self) -> bool {
        let before = self.text[..self.at].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with('\n')
    }

    fn starts_statement(&self) -> bool {
        let mut code = self.tokens.iter().rev();
        let last = code.find(|token| !matches!(token.lexeme, Lexeme::Comment | Lexeme::Foreign));
        last.is_none_or(|token| token.lexeme == Lexeme::Separator)
    }

    fn touches_operand(&self) -> bool {
        self.text[..self.at].ends_with(|c| is_word_char(c) || matches!(c, ')' | ']' | '"'))
    }

    fn token(&mut self, first: char) {
        let rest = self.rest();
        if rest.starts_with(self.delimiter) {
            return self.separator(self.delimiter.len());
        }
        if self.comment() || self.command() || self.quotation(first) {
            return;
        }
        if let Some(length) = self.placeholder(first) {
            return self.take(Lexeme::Placeholder, length);
        }
        let hole = rest.trim_start_matches('$').starts_with('{');
        match braces_length(if hole { rest } else { "" }) {
            Some(length) if rest.starts_with("{%") => self.take(Lexeme::Foreign, length),
            Some(length) => self.take(Lexeme::Hole, length),
            None if first == ';' => self.separator(1),
            None if first == '.'
                && !self.touches_operand()
                && rest[1..].starts_with(|c: char| c.is_ascii_digit()) =>
            {
                self.take(Lexeme::Number, 1 + word_length(&rest[1..]));
            }
            None if is_word_char(first) => self.word(first),
            None => self.symbol(first),
        }
    }

    /// The rows after `COPY ... FROM stdin;` are data.
    fn separator(&mut self, length: usize) {
        let recent = self.tokens.iter().rev();
        let mut statement = recent.take_while(|token| token.lexeme != Lexeme::Separator);
        let has_rows = statement.any(|token| token.is("stdin")) && self.rest().contains("\n\\.");
        self.take(Lexeme::Separator, length);
        if has_rows {
            self.take(Lexeme::Comment, self.length_through("\n\\."));
        }
    }

    fn comment(&mut self) -> bool {
        let rest = self.rest();
        let is_hash = rest.starts_with('#')
            && !rest.starts_with("#{")
            && !rest.starts_with("#>")
            && (self.is_mysql || self.starts_line() || self.starts_statement());
        if rest.starts_with("-- name:") && self.starts_line() {
            // Files of named queries often leave out the semicolons.
            self.take(Lexeme::Separator, 0);
        }
        let (lexeme, end) = match rest.as_bytes() {
            [b'-', b'-', ..] => (Lexeme::Comment, "\n"),
            [b'/', b'*', b'!' | b'+', ..] => (Lexeme::Foreign, "*/"),
            [b'/', b'*', ..] => (Lexeme::Comment, "*/"),
            [b'{', b'#', ..] => (Lexeme::Comment, "#}"),
            _ if is_hash => (Lexeme::Comment, "\n"),
            _ => return false,
        };
        self.take(lexeme, self.length_through(end));
        true
    }

    /// A line that is for the client rather than the server.
    fn command(&mut self) -> bool {
        let rest = self.rest();
        let word = &rest[..word_length(rest)];
        let may_be = rest.starts_with(['\\', '.']) || names::is_among(word, "delimiter go");
        if !may_be || !self.starts_line() {
            return false;
        }
        let line = &rest[..self.length_through("\n")];
        let argument = line[word.len()..].trim();
        if word.eq_ignore_ascii_case("go") && argument.is_empty() {
            self.take(Lexeme::Separator, word.len());
        } else if word.eq_ignore_ascii_case("delimiter") && self.starts_statement() {
            self.delimiter = if argument.is_empty() { ";" } else { argument };
            self.take(Lexeme::Comment, line.len());
        } else if rest.starts_with('\\') || (rest.starts_with('.') && self.starts_statement()) {
            self.take(Lexeme::Foreign, line.len());
        } else {
            return false;
        }
        true
    }

    fn quotation(&mut self, first: char) -> bool {
        let rest = self.rest();
        match first {
            '\'' => self.quoted(Lexeme::String, 1, b'\'', self.is_mysql),
            '"' | '`' => self.quoted(Lexeme::Quoted(first), 1, first as u8, false),
            'e' | 'E' if rest[1..].starts_with('\'') => self.quoted(Lexeme::String, 2, b'\'', true),
            'b' | 'B' | 'n' | 'N' | 'x' | 'X' if rest[1..].starts_with('\'') => {
                self.quoted(Lexeme::String, 2, b'\'', self.is_mysql);
            }
            '[' if rest[1..].starts_with(char::is_alphabetic)
                && !self.text[..self.at].ends_with([')', ']', '"', '['])
                && !self.tokens.last().is_some_and(|last| {
                    let is_subscripted = self.touches_operand() && !names::is_reserved(last.text);
                    last.is("array") || is_subscripted
                }) =>
            {
                self.quoted(Lexeme::Quoted('['), 1, b']', false);
            }
            '$' if !rest[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                let tag = rest.get(..word_length(&rest[1..]) + 2);
                let Some(tag) = tag.filter(|tag| tag.ends_with('$')) else {
                    return false;
                };
                let Some(length) = rest[tag.len()..].find(tag) else {
                    return false;
                };
                self.take_inside(Lexeme::String, tag.len(), length, tag.len());
            }
            _ => return false,
        }
        true
    }

    fn quoted(&mut self, lexeme: Lexeme, open: usize, close: u8, escapes: bool) {
        let inside = &self.rest().as_bytes()[open..];
        let mut at = 0;
        loop {
            at += match inside.get(at..).unwrap_or_default() {
                // With no end, it isn't known what is text and what is code.
                [] => return self.take(Lexeme::Foreign, self.rest().len()),
                [b'\\', ..] if escapes => 2,
                // No dialect lets a letter follow a string, so this is MySQL's `'it\'s'`.
                [b'\\', b'\'', next, ..] if next.is_ascii_alphabetic() => 2,
                [one, two, ..] if *one == close && *two == close => 2,
                [one, ..] if *one == close => return self.take_inside(lexeme, open, at, 1),
                _ => 1,
            };
        }
    }

    fn placeholder(&self, first: char) -> Option<usize> {
        let after = &self.rest()[first.len_utf8()..];
        let name = word_length(after);
        let length = match first {
            '?' if !after.starts_with(['|', '&']) || after.starts_with("||") => name,
            ':' | '@' | '$' if name > 0 && (first != ':' || !self.touches_operand()) => name,
            ':' if after.starts_with(['\'', '"']) => word_length(&after[1..]) + 2,
            '%' if names::is_among(&after[..name], "s d v q f i l") => name,
            '%' if after.starts_with('(') => {
                let end = 1 + word_length(&after[1..]);
                after[end..].starts_with(")s").then_some(end + 2)?
            }
            '#' if after.starts_with('{') => braces_length(after)?,
            _ => return None,
        };
        after.is_char_boundary(length).then_some(1 + length)
    }

    fn word(&mut self, first: char) {
        let rest = self.rest();
        let mut length = word_length(rest);
        if !first.is_ascii_digit() {
            while rest[length..].starts_with('$') && word_length(&rest[length + 1..]) > 0 {
                length += 1 + word_length(&rest[length + 1..]);
            }
            return self.take(Lexeme::Word, length);
        }
        if rest[length..].starts_with('.') {
            length += 1 + word_length(&rest[length + 1..]);
        }
        self.take(Lexeme::Number, length);
    }

    fn symbol(&mut self, first: char) {
        const LONG: [&str; 24] = [
            "->>", "#>>", "<=>", "<->", "!~*", "::", ":=", "=>", "->", "#>", "<=", ">=", "<>",
            "!=", "==", "||", "&&", "@>", "<@", "@@", "<<", ">>", "!~", "~*",
        ];
        let long = LONG.iter().find(|symbol| self.rest().starts_with(**symbol));
        self.take(Lexeme::Symbol, long.map_or(first.len_utf8(), |s| s.len()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(text: &str) -> Vec<&str> {
        let names = tokens(text, 0).into_iter().filter(Token::is_name);
        names.map(|token| token.text).collect()
    }

    #[test]
    fn placeholders_strings_and_comments_hold_no_names() {
        let text = r"? ?1 :a @a $a $1 %s %(a)s #{a} 'a''a' E'\' a' 'a\'a' $t$ a $t$ /* a */ -- a";
        assert!(names_in(text).is_empty(), "{:?}", names_in(text));
    }

    #[test]
    fn names_are_found_in_quotes_casts_and_subscripts() {
        let text = r#"`a` "b" [c d] e::f g[h:i] j % k '\' l"#;
        assert_eq!(names_in(text).join(","), "a,b,c d,e,f,g,h,i,j,k,l");
    }
}
