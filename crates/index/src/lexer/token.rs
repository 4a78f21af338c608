//! What the lexers produce.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word(Role),
    Literal,
    /// An operator or separator: its character, or one of the constants below.
    Mark(u8),
    /// A bracket, under its opening character, or [`SUITE`].
    Open(u8),
    Close(u8),
}

/// The bracket of a block that is made by indentation or by keywords.
pub const SUITE: u8 = 1;
/// `=>`, or Java's `->`.
pub const ARROW: u8 = 2;
/// `++` and `--`, which can end a statement.
pub const STEP: u8 = 3;
/// Any other operator of several characters.
pub const COMPOUND: u8 = 4;

/// What a word does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Name,
    /// A name that the language supplies, and that a local may hide.
    Builtin,
    /// A name that no renaming of locals changes: a member, a key, a command.
    Fixed,
    /// A keyword that stands for a value or a type.
    Reserved,
    /// `true`, `null`: a literal.
    Constant,
    /// A keyword that needs something after it.
    Prefix,
    /// A keyword between two operands.
    Infix,
    /// Declares the name after it.
    Binder,
    Modifier,
    Jump,
    Control,
    /// Carries on the statement before it: `else`, `catch`.
    Sequel,
    /// Opens a list of arms, which aren't statements.
    Match,
    /// `case`, `default`.
    Label,
    Function,
    /// Opens a body of members.
    Container,
    /// Declares a type that holds no code.
    Record,
    Import,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// No token precedes it on its line, and no backslash joins that line to the last.
    pub is_first: bool,
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub last_line: u32,
    /// Of its text.
    pub hash: u32,
    /// For a bracket, the index of the other one.
    pub partner: u32,
}

impl Token {
    /// A token that layout implies, right after this one.
    #[inline]
    pub fn implied(&self, kind: Kind) -> Self {
        Self {
            kind,
            is_first: false,
            start: self.end,
            line: self.last_line,
            hash: hash(if kind == Kind::Open(SUITE) {
                b"{"
            } else {
                b"}"
            }),
            ..*self
        }
    }

    #[inline]
    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word(Role::Name | Role::Builtin))
    }

    /// Whether an expression can stop here.
    #[inline]
    pub fn ends_operand(&self) -> bool {
        use Role::*;
        matches!(
            self.kind,
            Kind::Word(Name | Builtin | Fixed | Reserved) | Kind::Literal | Kind::Close(_)
        )
    }
}

/// A file's tokens, and the byte ranges of its comments.
#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<std::ops::Range<usize>>,
}

/// FNV-1a.
#[inline]
pub fn hash(bytes: &[u8]) -> u32 {
    let mut hash = 0x811c_9dc5_u32;
    for &byte in bytes {
        hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    }
    hash
}

/// A position in a text, and the tokens before it.
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub line: u32,
    pub is_first: bool,
    pub lexed: Lexed,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            at: if text.starts_with('\u{feff}') { 3 } else { 0 },
            line: 1,
            is_first: true,
            lexed: Lexed {
                tokens: Vec::with_capacity(text.len() / 6),
                comments: Vec::new(),
            },
        }
    }

    /// The byte at an offset, or 0 past the end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn has(&self, at: usize, text: &[u8]) -> bool {
        self.text.get(at..).is_some_and(|it| it.starts_with(text))
    }

    pub fn end_while(&self, mut at: usize, test: impl Fn(u8) -> bool) -> usize {
        while at < self.text.len() && test(self.text[at]) {
            at += 1;
        }
        at
    }

    #[inline]
    pub fn line_end(&self, at: usize) -> usize {
        let rest = self.text.get(at..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.text.len(), |found| at + found)
    }

    /// Just past the next `closer`, or the end of the text.
    pub fn past(&self, at: usize, closer: &[u8]) -> usize {
        let rest = self.text.get(at..).unwrap_or_default();
        memchr::memmem::find(rest, closer).map_or(self.text.len(), |it| at + it + closer.len())
    }

    /// The end of the first line after `at` that holds only `word`.
    pub fn heredoc_end(&self, at: usize, word: &[u8]) -> usize {
        let mut end = self.line_end(at);
        while end < self.text.len() {
            let start = end + 1;
            end = self.line_end(start);
            if self.text[start..end].trim_ascii() == word {
                break;
            }
        }
        end
    }

    #[inline]
    pub fn newline(&mut self) {
        self.at += 1;
        self.line += 1;
        self.is_first = true;
    }

    /// Moves to `end`, counting the lines on the way.
    #[inline]
    pub fn skip(&mut self, end: usize) {
        let end = end.min(self.text.len());
        self.line += memchr::memchr_iter(b'\n', &self.text[self.at..end]).count() as u32;
        self.at = end;
    }

    pub fn comment(&mut self, end: usize) {
        let (start, line) = (self.at, self.line);
        self.skip(end);
        self.is_first |= self.line > line;
        self.lexed.comments.push(start..self.at);
    }

    #[inline]
    pub fn push(&mut self, kind: Kind, end: usize) {
        self.push_hashed(
            kind,
            end,
            hash(&self.text[self.at..end.min(self.text.len())]),
        );
    }

    #[inline]
    pub fn push_hashed(&mut self, kind: Kind, end: usize, hash: u32) {
        let (start, line) = (self.at as u32, self.line);
        match kind {
            Kind::Literal => self.skip(end),
            _ => self.at = end.min(self.text.len()),
        }
        self.lexed.tokens.push(Token {
            kind,
            is_first: std::mem::take(&mut self.is_first),
            start,
            end: self.at as u32,
            line,
            last_line: self.line,
            hash,
            partner: 0,
        });
    }

    #[inline]
    pub fn imply(&mut self, kind: Kind) {
        let implied = self.lexed.tokens.last().map(|last| last.implied(kind));
        self.lexed.tokens.extend(implied);
    }

    #[inline]
    pub fn last(&self) -> Option<Kind> {
        self.lexed.tokens.last().map(|token| token.kind)
    }
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}
