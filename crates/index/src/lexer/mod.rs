//! A fast and approximate lexer, for the languages that are made of words, operators, brackets and
//! quoted strings. Clones are found in its tokens. No edit rests on them.

mod lexicon;
mod token;

use Feature::*;
pub use lexicon::{Feature, Keywords, Lexicon, Words};
pub use token::*;

/// How deep strings are followed into their interpolations.
const MAX_INTERPOLATION: usize = 32;
/// Bounds the search for the end of a regular expression, so that a long line isn't quadratic.
const MAX_PATTERN_BYTES: usize = 2_000;

struct Lexer<'a> {
    cursor: Cursor<'a>,
    lexicon: &'static Lexicon,
    keywords: &'static Keywords,
    in_dollar_quotes: bool,
}

pub fn lex(text: &str, lexicon: &'static Lexicon) -> Lexed {
    let mut lexer = Lexer {
        cursor: Cursor::new(text),
        lexicon,
        keywords: lexicon.keywords(),
        in_dollar_quotes: false,
    };
    while lexer.cursor.at < text.len() {
        lexer.step();
    }
    lexer.cursor.lexed
}

/// The end of the regular expression that starts at a slash, if its line closes it.
fn pattern_end(cursor: &Cursor, start: usize) -> Option<usize> {
    let (mut at, mut in_class) = (start + 1, false);
    while at < start + MAX_PATTERN_BYTES {
        match cursor.byte(at) {
            0 | b'\n' => break,
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(cursor.end_while(at + 1, is_word_byte)),
            _ => {}
        }
        at += 1;
    }
    None
}

impl Lexer<'_> {
    fn step(&mut self) {
        let (cursor, lexicon) = (&mut self.cursor, self.lexicon);
        let at = cursor.at;
        let (byte, next) = (cursor.text[at], cursor.byte(at + 1));
        match byte {
            b' ' => cursor.at = cursor.end_while(at, |byte| byte == b' '),
            b'\n' => cursor.newline(),
            0..=b' ' => cursor.at += 1,
            b'\\' if matches!(next, b'\n' | b'\r') => cursor.skip(cursor.line_end(at) + 1),
            b'0'..=b'9' => self.number(),
            b'#' if lexicon.has(HashComments) || (at == 0 && next == b'!') => {
                cursor.comment(cursor.line_end(at));
            }
            b'-' if lexicon.has(DashComments) && next == b'-' => {
                cursor.comment(cursor.line_end(at))
            }
            b'/' if next == b'/' && !lexicon.has(NoSlashComments) => {
                cursor.comment(cursor.line_end(at));
            }
            b'/' if next == b'*' && !lexicon.has(NoBlockComments) => self.block_comment(),
            b'/' if lexicon.has(RegexLiterals) => self.slash(),
            b'"' | b'\'' | b'`' => self.quoted(at),
            b'@' | b'$' if lexicon.has(VerbatimStrings) && matches!(next, b'"' | b'@' | b'$') => {
                let quote = cursor.end_while(at, |byte| matches!(byte, b'@' | b'$'));
                match cursor.byte(quote) {
                    b'"' => self.quoted(quote),
                    _ => cursor.push(Kind::Mark(COMPOUND), quote),
                }
            }
            b'<' if lexicon.has(Heredocs) && next == b'<' => {
                let start = cursor.end_while(at, |byte| matches!(byte, b'<' | b'-'));
                let word = &cursor.text[start..cursor.end_while(start, is_word_byte)];
                cursor.push(Kind::Literal, cursor.heredoc_end(at, word));
            }
            b'$' if lexicon.has(DollarQuotes) => self.dollar_quote(),
            b'(' | b'[' | b'{' => cursor.push(Kind::Open(byte), at + 1),
            b')' => cursor.push(Kind::Close(b'('), at + 1),
            b']' => cursor.push(Kind::Close(b'['), at + 1),
            b'}' => cursor.push(Kind::Close(b'{'), at + 1),
            _ if is_word_byte(byte) || byte == b'$' => self.word(),
            _ => self.operator(byte, next),
        }
    }

    fn operator(&mut self, byte: u8, next: u8) {
        let (mark, length) = match (byte, next) {
            (b'=', b'>') => (ARROW, 2),
            (b'-', b'>') if self.lexicon.has(ThinArrows) => (ARROW, 2),
            (b'+', b'+') | (b'-', b'-') => (STEP, 2),
            (b':', b'=') => (b'=', 2),
            (b':', b':') | (b'?', b'.') => (b'.', 2),
            (b'.', b'.') if self.cursor.byte(self.cursor.at + 2) == b'.' => (COMPOUND, 3),
            (b'=' | b'!', b'=') if self.cursor.byte(self.cursor.at + 2) == b'=' => (COMPOUND, 3),
            (b'.', b'.') | (b'-', b'>') | (b'&', b'&') => (COMPOUND, 2),
            (b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'|' | b'&', b'=') => (COMPOUND, 2),
            _ => (byte, 1),
        };
        self.cursor.push(Kind::Mark(mark), self.cursor.at + length);
    }

    fn number(&mut self) {
        let cursor = &mut self.cursor;
        let mut end = cursor.end_while(cursor.at, is_word_byte);
        if cursor.byte(end) == b'.' && cursor.byte(end + 1).is_ascii_digit() {
            end = cursor.end_while(end + 1, is_word_byte);
        }
        let is_tuple_field =
            cursor.last() == Some(Kind::Mark(b'.')) && self.lexicon.has(TupleFields);
        match is_tuple_field {
            true => cursor.push(Kind::Word(Role::Fixed), end),
            false => cursor.push(Kind::Literal, end),
        }
    }

    fn word(&mut self) {
        let (cursor, lexicon) = (&mut self.cursor, self.lexicon);
        let end = cursor.end_while(cursor.at, |byte| is_word_byte(byte) || byte == b'$');
        let word = &cursor.text[cursor.at..end];
        let is_string_prefix = || match lexicon.has(HashedStrings) {
            false => {
                lexicon.has(LetterPrefixes)
                    && word.len() <= 2
                    && word.iter().all(|it| b"rbfutRBFUT".contains(it))
            }
            true => matches!(word, b"r" | b"b" | b"c" | b"br" | b"cr"),
        };
        if matches!(cursor.byte(end), b'"' | b'\'' | b'#') && is_string_prefix() {
            let quote = cursor.end_while(end, |byte| byte == b'#' && lexicon.has(HashedStrings));
            if lexicon.has(HashedStrings) && word.ends_with(b"r") && cursor.byte(quote) == b'"' {
                let closer = [b"\"", &cursor.text[end..quote]].concat();
                return cursor.push(Kind::Literal, cursor.past(quote + 1, &closer));
            } else if cursor.byte(end) != b'#' {
                return self.quoted(end);
            }
        }
        let hash = match lexicon.has(IgnoresCase) {
            true => hash(&word.to_ascii_lowercase()),
            false => hash(word),
        };
        let is_member = cursor.last() == Some(Kind::Mark(b'.'));
        let is_before_word = || {
            let next = cursor.byte(cursor.end_while(end, |byte| byte == b' '));
            cursor.byte(end) == b' ' && (is_word_byte(next) || b"\"'[{".contains(&next))
        };
        let kind = match self.keywords.get(&hash) {
            _ if is_member => Kind::Word(Role::Fixed),
            Some((Role::Constant, _)) => Kind::Literal,
            Some(&(role, is_soft)) if !is_soft || is_before_word() => Kind::Word(role),
            _ if lexicon.has(FixedNames) => Kind::Word(Role::Fixed),
            _ => Kind::Word(Role::Name),
        };
        cursor.push_hashed(kind, end, hash);
    }

    fn block_comment(&mut self) {
        let cursor = &mut self.cursor;
        let mut end = cursor.past(cursor.at + 2, b"*/");
        let mut searched = cursor.at + 2;
        while self.lexicon.has(NestedComments) && searched < end {
            let inner = memchr::memmem::find(&cursor.text[searched..end], b"/*");
            let Some(inner) = inner else { break };
            searched += inner + 2;
            end = cursor.past(end, b"*/");
        }
        cursor.comment(end);
    }

    /// Division, or a regular expression where no operand precedes it. `</` closes a JSX tag.
    fn slash(&mut self) {
        let cursor = &mut self.cursor;
        let divides = cursor.lexed.tokens.last().is_some_and(|last| {
            last.ends_operand() || matches!(last.kind, Kind::Mark(b'<' | STEP))
        });
        match (!divides).then(|| pattern_end(cursor, cursor.at)).flatten() {
            Some(end) => cursor.push(Kind::Literal, end),
            None => cursor.push(Kind::Mark(b'/'), cursor.at + 1),
        }
    }

    /// `$$` or `$tag$` around a function's body.
    fn dollar_quote(&mut self) {
        let cursor = &mut self.cursor;
        let end = cursor.end_while(cursor.at + 1, is_word_byte);
        if cursor.byte(end) != b'$' {
            return cursor.push(Kind::Word(Role::Fixed), end);
        }
        self.in_dollar_quotes = !self.in_dollar_quotes;
        match self.in_dollar_quotes {
            true => cursor.push(Kind::Open(SUITE), end + 1),
            false => cursor.push(Kind::Close(SUITE), end + 1),
        }
    }

    /// The string whose quote is at `quote`. One that isn't closed is a stray mark, as an
    /// apostrophe in JSX text or a Rust lifetime is.
    fn quoted(&mut self, quote: usize) {
        let is_name = self.lexicon.has(StandardStrings) && self.cursor.byte(quote) != b'\'';
        let Some(end) = self.string_end(quote, 0) else {
            return self.cursor.push(Kind::Mark(COMPOUND), quote + 1);
        };
        // The kind of quote is layout.
        let inside = hash(self.cursor.text.get(quote + 1..end - 1).unwrap_or_default());
        self.cursor.push_hashed(Kind::Literal, end, inside);
        if let Some(name) = self.cursor.lexed.tokens.last_mut().filter(|_| is_name) {
            name.kind = Kind::Word(Role::Fixed);
        }
    }

    fn string_end(&self, start: usize, depth: usize) -> Option<usize> {
        let (cursor, lexicon) = (&self.cursor, self.lexicon);
        let quote = cursor.byte(start);
        if lexicon.has(Lifetimes) && quote == b'\'' && cursor.byte(start + 1) != b'\\' {
            let end = cursor.end_while(start + 2, |byte| byte & 0xc0 == 0x80);
            return (cursor.byte(end) == b'\'').then_some(end + 1);
        }
        let is_triple = lexicon.has(TripleQuotes) && cursor.has(start, &[quote; 3]);
        let closer = &[quote; 3][..if is_triple { 3 } else { 1 }];
        let is_verbatim =
            lexicon.has(VerbatimStrings) && cursor.text[cursor.at..start].contains(&b'@');
        let is_raw = is_verbatim
            || lexicon.has(StandardStrings)
            || (lexicon.has(RawBackticks) && quote == b'`');
        let spans_lines = is_triple || is_raw || quote == b'`' || lexicon.has(MultilineStrings);
        let interpolates =
            (lexicon.has(TemplateLiterals) && quote == b'`') || lexicon.has(Interpolation);
        let mut at = start + closer.len();
        while at < cursor.text.len() {
            match cursor.text[at] {
                b'\\' if !is_raw => at += 1 + usize::from(cursor.has(at + 1, b"\r\n")),
                b'\n' if !spans_lines => return None,
                b'$' if interpolates && cursor.byte(at + 1) == b'{' => {
                    at = self.interpolation_end(at + 2, depth);
                }
                byte if byte == quote && is_raw && cursor.byte(at + 1) == quote => at += 1,
                byte if byte == quote && cursor.has(at, closer) => return Some(at + closer.len()),
                _ => {}
            }
            at += 1;
        }
        spans_lines.then_some(cursor.text.len())
    }

    /// The offset of the brace that closes an interpolation.
    fn interpolation_end(&self, mut at: usize, depth: usize) -> usize {
        let mut braces = 0;
        while at < self.cursor.text.len() && depth < MAX_INTERPOLATION {
            match self.cursor.text[at] {
                b'{' => braces += 1,
                b'}' if braces == 0 => break,
                b'}' => braces -= 1,
                b'\\' => at += 1,
                b'/' if self.cursor.text[at - 1] == b'(' => {
                    at = pattern_end(&self.cursor, at).map_or(at, |end| end - 1);
                }
                b'"' | b'\'' | b'`' => match self.string_end(at, depth + 1) {
                    Some(end) => at = end - 1,
                    // A quote in a pattern, say. The next brace is the best guess.
                    None => return self.cursor.end_while(at, |byte| byte != b'}'),
                },
                _ => {}
            }
            at += 1;
        }
        at
    }
}
