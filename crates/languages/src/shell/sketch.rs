//! Tokens of a shell script. Its keyword pairs become suites, and its line ends semicolons.

use recut_index::lexer::{Feature::*, Role::*, *};

pub static LEXICON: Lexicon = Lexicon::new(
    "shell",
    &[
        OnlySuites,
        SuitesGoOn,
        HeaderStatements,
        RunsTopLevel,
        ActsWithoutCalls,
        Commands,
        NamedFirst,
    ],
    WORDS,
)
.lexed_by(lex);

#[rustfmt::skip]
const WORDS: Words = &[
    (Binder, "local declare readonly export read"),
    (Jump, "return exit break continue"),
    (Control, "if for while until select case"),
    (Sequel, "else elif"),
    (Function, "function"),
    (Import, "source ."),
];

const MAX_SUBSTITUTION: usize = 32;

struct Lexer<'a> {
    cursor: Cursor<'a>,
    /// The words that end the here-documents which start on the next line.
    heredocs: Vec<&'a [u8]>,
    /// The next word would be a command or a keyword.
    at_command: bool,
    /// The bare words of this command name variables.
    declares: bool,
    awaits_arms: bool,
    in_pattern: bool,
}

fn lex(text: &str, _: &Lexicon) -> Lexed {
    let mut lexer = Lexer {
        cursor: Cursor::new(text),
        heredocs: Vec::new(),
        at_command: true,
        declares: false,
        awaits_arms: false,
        in_pattern: false,
    };
    while lexer.cursor.at < text.len() {
        lexer.step();
    }
    lexer.cursor.lexed
}

fn is_bare(byte: u8) -> bool {
    is_word_byte(byte) || b"-./:+%@,~^".contains(&byte)
}

impl Lexer<'_> {
    fn step(&mut self) {
        let cursor = &mut self.cursor;
        let at = cursor.at;
        let (byte, next) = (cursor.text[at], cursor.byte(at + 1));
        let starts_word = at == 0 || b" \t\n;(".contains(&cursor.text[at - 1]);
        match byte {
            b'\n' => self.end_line(),
            0..=b' ' => cursor.at += 1,
            b'\\' if matches!(next, b'\n' | b'\r') => cursor.skip(cursor.line_end(at) + 1),
            b'\\' => cursor.push(Kind::Mark(COMPOUND), at + 1 + usize::from(next.is_ascii())),
            b'#' if starts_word => cursor.comment(cursor.line_end(at)),
            b'\'' | b'"' | b'`' => self.string(at),
            b'$' if next == b'\'' => self.string(at + 1),
            b'$' => self.expansion(next),
            b'<' if cursor.has(at, b"<<<") => cursor.push(Kind::Mark(COMPOUND), at + 3),
            b'<' if next == b'<' => self.heredoc(),
            b';' if next == b';' || next == b'&' => {
                self.close_suite();
                self.cursor.push(Kind::Mark(b';'), at + 2);
                (self.in_pattern, self.at_command) = (true, true);
            }
            b'(' if self.in_pattern => cursor.at += 1,
            b')' if self.in_pattern => {
                self.in_pattern = false;
                self.separate(Kind::Open(SUITE), at + 1);
            }
            b';' | b'|' | b'&' => self.separate(Kind::Mark(byte), at + 1),
            b'(' => self.separate(Kind::Open(b'('), at + 1),
            b')' => cursor.push(Kind::Close(b'('), at + 1),
            b'{' if next <= b' ' => self.open_suite(at + 1),
            b'}' if self.at_command && starts_word => {
                cursor.push(Kind::Close(SUITE), at + 1);
                self.at_command = false;
            }
            _ if is_bare(byte) => self.word(),
            _ => cursor.push(
                Kind::Mark(if byte == b'=' { byte } else { COMPOUND }),
                at + 1,
            ),
        }
    }

    fn separate(&mut self, kind: Kind, end: usize) {
        self.cursor.push(kind, end);
        (self.at_command, self.declares) = (true, false);
    }

    /// The semicolon before `then` or `do` ends no statement.
    fn open_suite(&mut self, end: usize) {
        let tokens = &mut self.cursor.lexed.tokens;
        tokens.pop_if(|last| last.kind == Kind::Mark(b';'));
        self.separate(Kind::Open(SUITE), end);
    }

    fn close_suite(&mut self) {
        self.cursor.imply(Kind::Close(SUITE));
    }

    fn end_line(&mut self) {
        for word in std::mem::take(&mut self.heredocs) {
            let end = self.cursor.heredoc_end(self.cursor.at, word);
            self.cursor.push(Kind::Literal, end);
        }
        let tokens = &self.cursor.lexed.tokens;
        let goes_on = match tokens.last().map(|last| last.kind) {
            Some(Kind::Mark(b'&')) => {
                tokens.iter().nth_back(1).map(|it| it.kind) == self.cursor.last()
            }
            last => matches!(last, None | Some(Kind::Mark(b';' | b'|') | Kind::Open(_))),
        };
        if !goes_on {
            self.cursor.imply(Kind::Mark(b';'));
        }
        (self.at_command, self.declares) = (true, false);
        self.cursor.newline();
    }

    fn heredoc(&mut self) {
        let cursor = &mut self.cursor;
        let start = cursor.end_while(cursor.at + 2, |byte| b"- '\"\\".contains(&byte));
        let end = cursor.end_while(start, |byte| is_word_byte(byte) || byte == b'-');
        // In arithmetic, it is a shift.
        if !cursor.byte(start).is_ascii_alphabetic() && cursor.byte(start) != b'_' {
            return cursor.push(Kind::Mark(COMPOUND), cursor.at + 2);
        }
        self.heredocs.push(&cursor.text[start..end]);
        let end = cursor.end_while(end, |byte| matches!(byte, b'\'' | b'"'));
        cursor.push_hashed(Kind::Mark(COMPOUND), end, hash(b"<<"));
    }

    fn expansion(&mut self, next: u8) {
        let cursor = &mut self.cursor;
        let start = cursor.at + 1 + usize::from(next == b'{');
        let end = cursor.end_while(start, is_word_byte);
        self.at_command = false;
        if end == start || cursor.byte(start).is_ascii_digit() {
            let is_special = b"#?@*!$".contains(&next);
            return cursor.push(Kind::Word(Fixed), end + usize::from(is_special));
        }
        let name = hash(&cursor.text[start..end]);
        let is_plain = next == b'{' && cursor.byte(end) == b'}';
        cursor.push_hashed(Kind::Word(Name), end + usize::from(is_plain), name);
    }

    fn string(&mut self, quote: usize) {
        let end = self.string_end(quote, 0);
        self.cursor.push(Kind::Literal, end);
        self.at_command = false;
    }

    /// Also finds the end of a `$(…)`, given its bracket.
    fn string_end(&self, start: usize, depth: usize) -> usize {
        let cursor = &self.cursor;
        let opener = cursor.byte(start);
        if opener == b'\'' && (start == 0 || cursor.byte(start - 1) != b'$') {
            return cursor.past(start + 1, b"'");
        }
        let closer = if opener == b'(' { b')' } else { opener };
        let mut at = start + 1;
        while at < cursor.text.len() {
            let nests = |byte| match opener {
                b'(' => b"('\"".contains(&byte),
                _ => opener == b'"' && byte == b'(' && cursor.text[at - 1] == b'$',
            };
            match cursor.text[at] {
                b'\\' => at += 2,
                byte if byte == closer => return at + 1,
                byte if depth < MAX_SUBSTITUTION && nests(byte) => {
                    at = self.string_end(at, depth + 1);
                }
                _ => at += 1,
            }
        }
        cursor.text.len()
    }

    fn word(&mut self) {
        let cursor = &mut self.cursor;
        let end = cursor.end_while(cursor.at, is_bare);
        let word = &cursor.text[cursor.at..end];
        let at_command = std::mem::take(&mut self.at_command);
        let name_end = cursor.end_while(cursor.at, is_word_byte);
        let is_assigned = cursor.has(name_end, b"=") || cursor.has(name_end, b"+=");
        if name_end > cursor.at && is_assigned && (at_command || self.declares) {
            return cursor.push(Kind::Word(Name), name_end);
        }
        let keyword = LEXICON.keywords().get(&hash(word));
        match (word, keyword.filter(|_| at_command && !self.in_pattern)) {
            (b"esac", _) if at_command => {
                if !std::mem::take(&mut self.in_pattern) {
                    self.close_suite();
                }
                self.cursor.push(Kind::Close(SUITE), end);
            }
            _ if self.in_pattern => cursor.push(Kind::Word(Fixed), end),
            (b"then" | b"do", _) if at_command => self.open_suite(end),
            (b"fi" | b"done", _) if at_command => cursor.push(Kind::Close(SUITE), end),
            (b"in", _) if std::mem::take(&mut self.awaits_arms) => {
                self.separate(Kind::Open(SUITE), end);
                self.in_pattern = true;
            }
            (b"case", Some(_)) => {
                self.awaits_arms = true;
                cursor.push(Kind::Word(Match), end);
            }
            (_, Some((Sequel, _))) => {
                self.close_suite();
                self.separate(Kind::Word(Sequel), end);
                if word == b"else" {
                    self.cursor.imply(Kind::Open(SUITE));
                }
            }
            (_, Some(&(role, _))) => {
                cursor.push(Kind::Word(role), end);
                self.declares = role == Binder || word == b"for";
                self.at_command = role == Control && !self.declares;
            }
            _ if word.iter().all(u8::is_ascii_digit) => cursor.push(Kind::Literal, end),
            _ if self.declares && name_end == end && word != b"in" => {
                cursor.push(Kind::Word(Name), end);
            }
            _ => {
                self.declares &= word != b"in";
                cursor.push(Kind::Word(Fixed), end);
            }
        }
    }
}
