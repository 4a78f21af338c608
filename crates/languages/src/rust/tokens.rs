//! Token trees, as macros and attributes see their input.

use recut_index::is_word_char;
use recut_model::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Word,
    /// `$name`.
    Metavariable,
    Lifetime,
    /// With the span between its quotes.
    String(Span),
    Literal,
    /// One character, or `::`, `=>`, `->`, `==` or `..`.
    Mark,
    Comment,
    Group(u8, Vec<Token>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub span: Span,
    pub shape: Shape,
}

impl Token {
    pub fn is(&self, text: &str, spelling: &str) -> bool {
        self.span.of(text) == spelling
    }

    pub fn group(&self) -> Option<&[Token]> {
        match &self.shape {
            Shape::Group(_, inner) => Some(inner),
            _ => None,
        }
    }

    pub fn is_group(&self, opener: u8) -> bool {
        matches!(self.shape, Shape::Group(own, _) if own == opener)
    }

    pub fn string(&self) -> Option<Span> {
        match self.shape {
            Shape::String(content) => Some(content),
            _ => None,
        }
    }

    /// Between a group's delimiters.
    pub fn inside(&self) -> Span {
        Span::new(
            self.span.start + 1,
            (self.span.end - 1).max(self.span.start + 1),
        )
    }
}

/// From the first token to the last.
pub fn extent(tokens: &[Token]) -> Span {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => Span::new(first.span.start, last.span.end),
        _ => Span::default(),
    }
}

/// The tokens of `source`, which starts at `offset` in its file, and the spans of its comments.
pub fn lex(source: &str, offset: u32) -> (Vec<Token>, Vec<Span>) {
    let span = |from: usize, to: usize| Span::new(offset + from as u32, offset + to as u32);
    let mut open: Vec<(usize, Vec<Token>)> = Vec::new();
    let (mut tokens, mut comments, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(first) = source[at..].chars().next() {
        let mut from = at;
        at += first.len_utf8();
        let shape = match first {
            _ if first.is_whitespace() => continue,
            '(' | '[' | '{' => {
                open.push((from, std::mem::take(&mut tokens)));
                continue;
            }
            ')' | ']' | '}' => {
                let Some((start, outer)) = open.pop() else {
                    continue;
                };
                from = start;
                Shape::Group(
                    source.as_bytes()[start],
                    std::mem::replace(&mut tokens, outer),
                )
            }
            _ => {
                let (length, shape) = leaf(&source[from..], offset + from as u32);
                at = source.ceil_char_boundary(from + length);
                shape
            }
        };
        match shape {
            Shape::Comment => comments.push(span(from, at)),
            _ => tokens.push(Token {
                span: span(from, at),
                shape,
            }),
        }
    }
    (tokens, comments)
}

fn word_length(rest: &str) -> usize {
    rest.find(|c| !is_word_char(c)).unwrap_or(rest.len())
}

fn leaf(rest: &str, offset: u32) -> (usize, Shape) {
    if let Some(found) = string(rest, offset) {
        return found;
    }
    match rest.as_bytes() {
        [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), Shape::Comment),
        [b'/', b'*', ..] => (block_comment(rest.as_bytes()), Shape::Comment),
        [b'b', b'\'', ..] => (1 + quoted(&rest[1..]).0, Shape::Literal),
        [b'\'', ..] => quoted(rest),
        [b'r', b'#', ..] => (2 + word_length(&rest[2..]), Shape::Word),
        [b'$', ..] if word_length(&rest[1..]) > 0 => {
            (1 + word_length(&rest[1..]), Shape::Metavariable)
        }
        [b'0'..=b'9', ..] => {
            let whole = word_length(rest);
            let fraction = rest[whole..].strip_prefix('.');
            let fraction =
                fraction.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()));
            (
                whole + fraction.map_or(0, |digits| 1 + word_length(digits)),
                Shape::Literal,
            )
        }
        _ if word_length(rest) > 0 => (word_length(rest), Shape::Word),
        [b':', b':', ..] | [b'=' | b'-', b'>', ..] | [b'=', b'=', ..] | [b'.', b'.', ..] => {
            (2, Shape::Mark)
        }
        _ => (1, Shape::Mark),
    }
}

fn block_comment(bytes: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < bytes.len() {
        match &bytes[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

/// A character or a lifetime.
fn quoted(rest: &str) -> (usize, Shape) {
    let mut characters = rest[1..].chars();
    match (characters.next(), characters.next()) {
        (Some('\\'), _) => {
            let close = rest.get(3..).and_then(|tail| tail.find('\''));
            (close.map_or(1, |at| at + 4), Shape::Literal)
        }
        (Some(only), Some('\'')) => (only.len_utf8() + 2, Shape::Literal),
        _ => (1 + word_length(&rest[1..]), Shape::Lifetime),
    }
}

fn string(rest: &str, offset: u32) -> Option<(usize, Shape)> {
    let unprefixed = rest.strip_prefix(['b', 'c']).unwrap_or(rest);
    let raw = unprefixed.strip_prefix('r');
    let body = raw.map_or(unprefixed, |raw| raw.trim_start_matches('#'));
    let hashes = raw.map_or(0, |raw| raw.len() - body.len());
    let content = body.strip_prefix('"')?;
    let length = match raw {
        Some(_) => content.find(&format!("\"{}", "#".repeat(hashes))),
        None => {
            let mut is_escaped = false;
            content.bytes().position(|byte| {
                let closes = byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                closes
            })
        }
    }?;
    let start = rest.len() - content.len();
    let span = Span::new(offset + start as u32, offset + (start + length) as u32);
    Some((start + length + 1 + hashes, Shape::String(span)))
}

/// How many tokens make up the expression or type that starts the list.
pub fn phrase_length(text: &str, tokens: &[Token], is_type: bool) -> usize {
    let (mut angles, mut in_closure_head) = (0usize, false);
    let mut previous = "";
    for (index, token) in tokens.iter().enumerate() {
        let spelling = token.span.of(text);
        match spelling {
            "<" if is_type || angles > 0 || matches!(previous, "" | "::") => angles += 1,
            ">" if angles > 0 => angles -= 1,
            "|" if !is_type && (in_closure_head || matches!(previous, "" | "move")) => {
                in_closure_head = !in_closure_head;
            }
            "," if angles == 0 && !in_closure_head => return index,
            ";" | "=>" => return index,
            "=" | "|" | ":" | ">" | "as" | "where" if is_type && angles == 0 => return index,
            "for" if is_type && angles == 0 && index > 0 => return index,
            _ if is_type && angles == 0 && token.is_group(b'{') => return index,
            _ => {}
        }
        previous = spelling;
    }
    tokens.len()
}

/// The stretches between top-level `,`, `;` and `=>`.
pub fn phrases<'t>(text: &str, mut tokens: &'t [Token]) -> Vec<&'t [Token]> {
    let mut all = Vec::new();
    while !tokens.is_empty() {
        let is_generic_type = matches!(tokens, [name, open, ..]
            if open.is(text, "<") && name.span.end == open.span.start
                && name.span.of(text).starts_with(char::is_uppercase));
        let typed = if is_generic_type {
            phrase_length(text, tokens, true)
        } else {
            0
        };
        let length = typed + phrase_length(text, &tokens[typed..], false);
        all.extend((length > 0).then(|| &tokens[..length]));
        tokens = tokens.get(length + 1..).unwrap_or_default();
    }
    all
}
