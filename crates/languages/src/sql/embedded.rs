//! Finds SQL in a host file's strings: joins the literals that make one string, undoes their
//! escapes, and puts a hole where a value is interpolated.

use recut_index::facts::{Facts, TextKind};
use recut_index::is_word_char;
use recut_model::Span;

use super::lexer::{self, Lexeme};
use super::lower::Lowered;
use super::names;

const HOLE: &str = "{}";
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What the first words of a statement are, and a word that it must also hold.
const OPENINGS: [(&str, &str); 9] = [
    ("select delete", "from"),
    ("insert replace merge", "into"),
    ("update", "set"),
    ("with", "select insert update delete"),
    (
        "create alter drop",
        "table view index trigger function procedure",
    ),
    ("truncate lock", "table"),
    ("explain begin", "select insert update delete create"),
    ("pragma", "( ="),
    ("copy", "stdin stdout"),
];

/// What is given to these is only shown.
const PRINTERS: &str = "\
    critical debug echo eprintln error errorf exception fatal fatalf info log logf panic print \
    printf println warn warning writeline";

/// One string as the host's program sees it.
#[derive(Default)]
struct Joined {
    text: String,
    /// The host's offset of each byte.
    places: Vec<u32>,
}

impl Joined {
    fn push(&mut self, text: &str, place: usize) {
        self.text.push_str(text);
        self.places
            .extend(std::iter::repeat_n(place as u32, text.len()));
    }

    fn push_literal(&mut self, source: &str, span: Span, doubles_quotes: bool) {
        let mut characters = span.of(source).char_indices().peekable();
        while let Some((at, character)) = characters.next() {
            let place = span.start as usize + at;
            let escaped = match (character, characters.peek().map(|next| next.1)) {
                ('"', Some('"')) if doubles_quotes => Some("\""),
                ('\\', Some('n')) => Some("\n"),
                ('\\', Some('r' | 't')) => Some(" "),
                ('\\', Some('\n' | '\r')) => Some(""),
                ('\\', Some('"' | '\'' | '`' | '\\' | '$')) => source.get(place + 1..place + 2),
                _ => None,
            };
            match escaped {
                Some(text) => {
                    characters.next();
                    self.push(text, place);
                }
                None => {
                    self.text.push(character);
                    self.places
                        .extend((place..place + character.len_utf8()).map(|at| at as u32));
                }
            }
        }
    }
}

struct Strings<'a> {
    source: &'a str,
    /// The host's string literals, in order, each with whether it is part of a joined string.
    literals: Vec<(Span, bool)>,
}

/// Passes white space, line continuations and comments.
fn skip_space(text: &str) -> &str {
    crate::syntax::skip_trivia(text, &["#", "//", "\\"])
}

/// What follows a string's prefix and opening quotes, if `text` starts with them.
fn after_opening(text: &str) -> Option<&str> {
    let quotes = text.trim_start_matches(|c| "bfrtuBFRU@$#".contains(c));
    let quote = quotes.chars().next().filter(|c| QUOTES.contains(c))?;
    let triple = quote.to_string().repeat(3);
    Some(quotes.strip_prefix(&triple).unwrap_or(&quotes[1..]))
}

/// What follows the operand that `text` starts with.
fn after_operand(text: &str) -> &str {
    let mut depth = 0_usize;
    let ends = |character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            _ => return depth == 0 && ")]}+,;\n".contains(character),
        }
        false
    };
    &text[text.find(ends).unwrap_or(text.len())..]
}

impl Strings<'_> {
    fn offset(&self, rest: &str) -> usize {
        self.source.len() - rest.len()
    }

    /// Adds the literals and holes from `at` to the closing quote, and gives that quote's offset.
    fn one_literal(&mut self, mut at: usize, joined: &mut Joined) -> usize {
        let doubles_quotes = self.source[..at].ends_with("@\"");
        loop {
            let index = self
                .literals
                .partition_point(|(span, _)| (span.start as usize) < at);
            let next = self.literals.get_mut(index);
            if let Some((span, is_taken)) = next.filter(|(span, _)| span.start as usize == at) {
                *is_taken = true;
                joined.push_literal(self.source, *span, doubles_quotes);
                at = span.end as usize;
            }
            let rest = &self.source[at..];
            let length = match rest.strip_prefix('$') {
                _ if rest.starts_with('{') || rest.starts_with("${") => lexer::braces_length(rest),
                Some(name) => Some(1 + name.find(|c| !is_word_char(c)).unwrap_or(0)),
                None => None,
            };
            let Some(length) = length else { return at };
            joined.push(HOLE, at);
            at += length;
        }
    }

    fn string_at(&mut self, first: Span) -> Joined {
        let (before, mut string) = (&self.source[..first.start as usize], Joined::default());
        let written = first.of(self.source);
        let is_quoted =
            |quote| written.len() > 1 && written.starts_with(quote) && written.ends_with(quote);
        if before.ends_with([' ', '\t', '=', '<']) && ['"', '\''].into_iter().any(is_quoted) {
            // A shell's word holds its own quotes, and is never joined to the next.
            string.push_literal(
                self.source,
                Span::new(first.start + 1, first.end - 1),
                false,
            );
            return string;
        }
        if before.ends_with('}') {
            string.push(HOLE, before.len());
        }
        self.join(before.len(), string)
    }

    /// The string that starts with the literal at `at`, through every literal joined to it.
    fn join(&mut self, mut at: usize, mut joined: Joined) -> Joined {
        let source = self.source;
        loop {
            let end = &source[self.one_literal(at, &mut joined)..];
            let Some(quote) = end.chars().next().filter(|c| QUOTES.contains(c)) else {
                return joined;
            };
            let mut rest = skip_space(end.trim_start_matches(quote));
            while let Some(operand) = rest.strip_prefix('+').map(skip_space) {
                rest = operand;
                if after_opening(operand).is_none() {
                    joined.push(HOLE, self.offset(operand));
                    rest = skip_space(after_operand(operand));
                    if !rest.starts_with('+') {
                        return joined;
                    }
                }
            }
            match after_opening(rest) {
                Some(inside) => at = self.offset(inside),
                None => return joined,
            }
        }
    }
}

/// Whether the string that starts at `at` is the first thing given to `print` or the like.
fn is_printed(source: &str, at: u32) -> bool {
    let before = source[..at as usize]
        .trim_end_matches(QUOTES)
        .trim_end_matches(['f', 'r', '$', '@']);
    let callee = before
        .trim_end()
        .strip_suffix('(')
        .unwrap_or_default()
        .trim_end_matches('!');
    let name = callee
        .rsplit(|c| !is_word_char(c))
        .next()
        .unwrap_or_default();
    names::is_among(name, PRINTERS) || name.ends_with("Error") || name.ends_with("Exception")
}

/// Whether a string starts as a statement does. `Select one from the list` is a sentence: SQL's
/// first word is in one case throughout.
fn is_statement(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
    let opens = |word| {
        OPENINGS
            .iter()
            .find(|(first, _)| names::is_among(word, first))
    };
    let word = start.split(|c| !is_word_char(c)).next().unwrap_or_default();
    if opens(word).is_none() && !start.starts_with("--") && !start.starts_with("/*") {
        return false;
    }
    let tokens = lexer::tokens(text, 0);
    let mut code = tokens
        .iter()
        .filter(|token| !matches!(token.lexeme, Lexeme::Comment | Lexeme::Separator));
    let Some(first) = code.find(|token| !token.is("(")) else {
        return false;
    };
    let is_capitals = !first.text.contains(char::is_lowercase);
    let has_sequel = opens(first.text)
        .is_some_and(|(_, sequel)| is_capitals || code.any(|token| token.is(sequel)));
    has_sequel
        && (is_capitals || !first.text.contains(char::is_uppercase))
        && (is_capitals || reads_as_sql(text))
}

/// A lower-case string is SQL if it parses or has SQL's punctuation, and has no article.
fn reads_as_sql(text: &str) -> bool {
    let has_article = text
        .split(' ')
        .any(|word| names::is_among(word, "the your"));
    !has_article && (text.contains(['(', '=', '*', '{', '%', ';']) || super::lower::parses(text))
}

pub fn lower(source: &str, host: &Facts) -> Facts {
    let is_string = |kind| !matches!(kind, TextKind::Comment | TextKind::Inert);
    let literals = host.texts.iter().filter(|text| is_string(text.kind));
    let mut strings = Strings {
        source,
        literals: literals.map(|text| (text.span, false)).collect(),
    };
    let mut lowered = Lowered::default();
    for index in 0..strings.literals.len() {
        let (first, is_taken) = strings.literals[index];
        if is_taken {
            continue;
        }
        let joined = strings.string_at(first);
        let Some(&last) = joined.places.last() else {
            continue;
        };
        let span = Span::new(first.start, last + 1);
        let is_template =
            || joined.text.replace(HOLE, "").contains('{') || joined.text.contains("%(");
        if is_printed(source, first.start) && !is_template() {
            lowered.facts.text(span, TextKind::Shown);
        } else if is_statement(&joined.text) {
            lowered.script(&joined.text, Some(&joined.places));
        } else {
            lowered.model.fragments.push((span, joined.text));
        }
    }
    lowered.finish().unwrap_or_default()
}
