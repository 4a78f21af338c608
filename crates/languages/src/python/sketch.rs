//! Spells out what Python says with layout: where suites open and close, and statements end.

use recut_index::lexer::{self, Feature::*, Kind, Lexed, Lexicon, Role::*, SUITE, Token, Words};

pub static LEXICON: Lexicon = Lexicon::new(
    "python",
    &[
        HashComments,
        NoSlashComments,
        NoBlockComments,
        TripleQuotes,
        LetterPrefixes,
        OnlySuites,
        ColonHeaders,
        RunsTopLevel,
        KeywordArguments,
    ],
    WORDS,
)
.lexed_by(lex);

#[rustfmt::skip]
const WORDS: Words = &[
    (Builtin, "str int float bool bytes list dict set tuple object frozenset len"),
    (Constant, "True False None"),
    (Prefix, "not await del assert lambda global nonlocal"),
    (Reserved, "pass"),
    (Infix, "in is and or"),
    (Binder, "as"),
    (Modifier, "async"),
    (Jump, "return raise break continue yield"),
    (Control, "if for while try with"),
    (Sequel, "else elif except finally"),
    (Function, "def"),
    (Container, "class"),
    (Import, "import from"),
];

fn lex(text: &str, lexicon: &'static Lexicon) -> Lexed {
    let Lexed { tokens, comments } = lexer::lex(text, lexicon);
    let mut marked = Vec::with_capacity(tokens.len() + tokens.len() / 4);
    // The indentation of each header whose suite is open.
    let mut headers: Vec<usize> = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_at(logical_line(rest));
        let before = &text.as_bytes()[..line[0].start as usize];
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let indent = before.iter().rev().take_while(is_blank).count();
        while headers.pop_if(|header| *header >= indent).is_some() {
            imply(&mut marked, Kind::Close(SUITE));
        }
        // A docstring is a comment.
        if line.iter().all(|token| token.kind == Kind::Literal) {
            continue;
        }
        let start = marked.len();
        marked.extend_from_slice(line);
        let colon = header_colon(text, &mut marked[start..]);
        if let Some(colon) = colon {
            marked[start + colon].kind = Kind::Open(SUITE);
            headers.push(indent);
        }
        if colon != Some(line.len() - 1) {
            imply(&mut marked, Kind::Mark(b';'));
        }
    }
    for _ in headers {
        imply(&mut marked, Kind::Close(SUITE));
    }
    Lexed {
        tokens: marked,
        comments,
    }
}

fn imply(tokens: &mut Vec<Token>, kind: Kind) {
    tokens.extend(tokens.last().map(|last| last.implied(kind)));
}

/// How many of `tokens` are on the first logical line. A definition ends an unclosed bracket.
fn logical_line(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        let defines = matches!(token.kind, Kind::Word(Function | Container));
        if index > 0 && token.is_first && (depth == 0 || defines) {
            return index;
        }
        match token.kind {
            Kind::Open(_) => depth += 1,
            Kind::Close(_) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    tokens.len()
}

/// The colon that opens a suite. `match` and `case` are keywords only before one.
fn header_colon(text: &str, line: &mut [Token]) -> Option<usize> {
    let ends_in_colon = line.last()?.kind == Kind::Mark(b':');
    match (
        line[0].kind,
        &text[line[0].start as usize..line[0].end as usize],
    ) {
        (Kind::Word(Control | Sequel | Function | Container | Modifier), _) => {}
        (_, "match") if ends_in_colon => line[0].kind = Kind::Word(Match),
        (_, "case") if ends_in_colon => line[0].kind = Kind::Word(Control),
        _ => return None,
    }
    if ends_in_colon {
        return Some(line.len() - 1);
    }
    let mut depth = 0;
    line.iter().position(|token| {
        match token.kind {
            Kind::Open(_) => depth += 1,
            Kind::Close(_) => depth -= 1,
            _ => {}
        }
        depth == 0 && token.kind == Kind::Mark(b':')
    })
}
