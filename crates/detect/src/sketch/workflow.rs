//! Tokens of a GitHub Actions file. An entry or a list item is a statement, and a job a function.
//! What a step runs or uses must match word for word; other values are literals.

use recut_index::lexer::{COMPOUND, Cursor, Feature::*, Kind, Lexed, Lexicon, Role, SUITE};

pub static LEXICON: Lexicon =
    Lexicon::new("workflow", &[OnlySuites, ActsWithoutCalls, NamedFirst], &[]).lexed_by(lex);

pub fn is_workflow(path: &str) -> bool {
    let stem = path.strip_suffix(".yml").or(path.strip_suffix(".yaml"));
    stem.is_some_and(|it| {
        crate::paths::file_name(it) == "action" || it.contains(".github/workflows/")
    })
}

struct Lexer<'a> {
    cursor: Cursor<'a>,
    /// The column of each open entry, and whether it is a list item.
    open: Vec<(usize, bool)>,
    in_jobs: bool,
}

fn lex(text: &str, _: &Lexicon) -> Lexed {
    let mut lexer = Lexer {
        cursor: Cursor::new(text),
        open: Vec::new(),
        in_jobs: false,
    };
    while lexer.cursor.at < text.len() {
        lexer.line();
        lexer.cursor.newline();
    }
    for _ in lexer.open {
        lexer.cursor.imply(Kind::Close(SUITE));
    }
    lexer.cursor.lexed
}

impl Lexer<'_> {
    /// Moves to the next word of the line, if there is one before a comment.
    fn has_word(&mut self) -> bool {
        let cursor = &mut self.cursor;
        cursor.at = cursor.end_while(cursor.at, |byte| byte <= b' ' && byte != b'\n');
        if cursor.byte(cursor.at) == b'#' {
            cursor.comment(cursor.line_end(cursor.at));
        }
        cursor.byte(cursor.at) > b' '
    }

    fn word_end(&self) -> usize {
        self.cursor.end_while(self.cursor.at, |byte| byte > b' ')
    }

    fn open_entry(&mut self, column: usize, is_item: bool) {
        // A list may stand at the column of its key.
        let ends = |open: &mut (usize, bool)| {
            open.0 > column || (open.0 == column && (open.1 || !is_item))
        };
        while self.open.pop_if(ends).is_some() {
            self.cursor.imply(Kind::Close(SUITE));
        }
        self.open.push((column, is_item));
    }

    /// Reads up to the end of a line, or of the last line of its value.
    fn line(&mut self) {
        let start = self.cursor.at;
        while self.has_word() {
            let (at, end) = (self.cursor.at, self.word_end());
            let word = &self.cursor.text[at..end];
            if word == b"-" {
                self.open_entry(at - start, true);
                self.cursor.push(Kind::Mark(COMPOUND), end);
                self.cursor.imply(Kind::Open(SUITE));
            } else if let Some(key) = word.strip_suffix(b":") {
                self.open_entry(at - start, false);
                self.key(key, end - 1);
                self.cursor.push(Kind::Open(SUITE), end);
                return self.value(at - start, matches!(key, b"run" | b"uses" | b"script"));
            } else {
                return self.value(usize::MAX, false);
            }
        }
    }

    fn key(&mut self, key: &[u8], end: usize) {
        let depth = self.open.len();
        if depth == 1 {
            self.in_jobs = key == b"jobs";
        }
        let role = match depth {
            1 if self.in_jobs => Role::Container,
            1 if key != b"runs" => Role::Record,
            1 => Role::Function,
            2 if self.in_jobs => Role::Function,
            _ => Role::Fixed,
        };
        if role == Role::Function {
            self.cursor.push(Kind::Word(role), self.cursor.at);
            return self.cursor.push(Kind::Word(Role::Name), end);
        }
        self.cursor.push(Kind::Word(role), end);
    }

    /// A scalar, which goes on over the lines that are indented past `column`.
    fn value(&mut self, column: usize, is_code: bool) {
        if !self.has_word() {
            return;
        }
        if matches!(self.cursor.byte(self.cursor.at), b'|' | b'>') {
            self.cursor.at = self.word_end();
        }
        loop {
            while self.has_word() {
                let kind = if is_code {
                    Kind::Word(Role::Fixed)
                } else {
                    Kind::Literal
                };
                self.cursor.push(kind, self.word_end());
            }
            if is_code {
                self.cursor.imply(Kind::Mark(b';'));
            }
            let next_line = self.cursor.at + 1;
            let content = self.cursor.end_while(next_line, |byte| byte == b' ');
            let is_blank = matches!(self.cursor.byte(content), b'\n' | b'\r');
            if content >= self.cursor.text.len() || !(is_blank || content - next_line > column) {
                return;
            }
            self.cursor.newline();
        }
    }
}
