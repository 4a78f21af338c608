//! What lies between a tree's nodes: white space, comments and punctuation. A refactoring asks
//! here where to put things, and never what the code means.

use recut_model::Span;
use rustc_hash::FxHashMap;

use super::{Node, Tree};
use crate::facts::TextKind;
use crate::is_word_char;

/// Source text that can be shown and compared, and not looked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Quote<'a>(&'a str);

impl std::fmt::Display for Quote<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0.lines().next().unwrap_or_default())
    }
}

/// A word, a literal, or one character of anything else.
pub struct Token<'a> {
    pub span: Span,
    pub literal: Option<&'a Node>,
}

impl<'a> Tree<'a> {
    pub fn quote(&self, span: Span) -> Quote<'a> {
        Quote(self.text(span))
    }

    /// The prose of the comment at a span, which is empty if code is there.
    pub fn comment(&self, span: Span) -> &'a str {
        let found = self.facts().text_at(span.start);
        found
            .filter(|it| it.kind == TextKind::Comment)
            .map_or("", |_| self.text(span))
    }

    /// The 1-based number of the line at an offset.
    pub fn line(&self, offset: u32) -> u32 {
        self.source().line(offset)
    }

    /// A line by its 1-based number, with its end.
    pub fn line_span(&self, number: u32) -> Option<Span> {
        self.source().lines().line_span(&self.source().text, number)
    }

    /// `span` without the white space at either end.
    pub fn trimmed(&self, span: Span) -> Span {
        let content = self
            .text(span)
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let start = span.end - content.len() as u32;
        Span::new(start, start + content.trim_end().len() as u32)
    }

    /// `span` with the comments on the lines directly above it, and one that ends its last line.
    pub fn commented(&self, span: Span) -> Span {
        self.source().with_comments(span)
    }

    fn comment_at(&self, offset: u32) -> Option<Span> {
        let text = self.source().facts.text_at(offset)?;
        (text.kind == TextKind::Comment).then_some(text.span)
    }

    /// `span` without the comments at either end.
    pub fn uncommented(&self, mut span: Span) -> Span {
        while let Some(comment) = self.comment_at(span.start).filter(|_| !span.is_empty()) {
            span = self.trimmed(Span::new(comment.end.min(span.end), span.end));
        }
        while let Some(comment) = (!span.is_empty())
            .then(|| self.comment_at(span.end - 1))
            .flatten()
        {
            span = self.trimmed(Span::new(span.start, comment.start.max(span.start)));
        }
        span
    }

    /// The comments that start in a span. A docstring isn't one.
    pub fn comments(&self, within: Span) -> Vec<Span> {
        let is_quoted = |at: Span| {
            self.before(at.start).ends_with(['"', '\'']) || !self.text(at).starts_with(['#', '/'])
        };
        let texts = self.source().facts.texts.iter();
        let comments = texts
            .filter(|it| it.kind == TextKind::Comment)
            .map(|it| it.span);
        let inside = comments.filter(|&at| within.contains(at.start) && !is_quoted(at));
        inside.map(|at| self.trimmed(at)).collect()
    }

    pub(super) fn before(&self, offset: u32) -> &'a str {
        self.text(Span::new(0, offset))
    }

    fn after(&self, offset: u32) -> &'a str {
        &self.source().text[offset as usize..]
    }

    /// Where the next thing starts after a statement that ends at `offset`.
    pub fn next_start(&self, offset: u32) -> u32 {
        let rest = self
            .after(offset)
            .trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        (self.source().text.len() - rest.len()) as u32
    }

    /// Whether a line can be put above what starts at `offset`.
    pub fn starts_line(&self, offset: u32) -> bool {
        let line = self.source().line_start(offset);
        self.trimmed(Span::new(line, offset)).is_empty()
            && !self.before(line).trim_end().ends_with('\\')
    }

    pub fn ends_line(&self, offset: u32) -> bool {
        self.after(offset).starts_with(['\r', '\n'])
    }

    /// Whether the code before `offset` ends in one of these signs. It is for choosing names.
    pub fn follows(&self, offset: u32, signs: &[char]) -> bool {
        let before = self.uncommented(self.trimmed(Span::new(0, offset)));
        self.text(before).ends_with(signs)
    }

    /// The word in `key: ` or `key=`, if that stands before `offset`. It is for choosing names.
    pub fn key_before(&self, offset: u32) -> Option<&'a str> {
        let before = self.text(self.uncommented(self.trimmed(Span::new(0, offset))));
        let key = before
            .strip_suffix([':', '='])?
            .trim_end()
            .trim_end_matches(['"', '\'']);
        key.rsplit(|c| !is_word_char(c))
            .next()
            .filter(|it| it.starts_with(char::is_alphabetic))
    }

    /// Whether there is a blank line just above `offset`.
    pub fn follows_blank_line(&self, offset: u32) -> bool {
        let before = self.before(offset);
        before[before.trim_end().len()..].matches('\n').count() > 1
    }

    /// What lies between the round brackets that hold a list. `first` is where its first item
    /// starts or, for an empty one, its closing bracket; `end` is just past that bracket.
    pub fn inside_brackets(&self, from: u32, first: u32, end: u32) -> Option<Span> {
        // A call may itself be in a comment, as an example is.
        let is_comment =
            |at| (self.facts().text_at(at)).is_some_and(|it| it.kind == TextKind::Comment);
        let brackets = self.text(Span::new(from, first)).rmatch_indices('(');
        let mut brackets = brackets.map(|(at, _)| from + at as u32);
        let open = brackets.find(|&at| !is_comment(at) || is_comment(from))?;
        (self.before(end).ends_with(')')).then(|| Span::new(open + 1, end - 1))
    }

    pub fn is_in_brackets(&self, span: Span) -> bool {
        self.before(span.start).ends_with('(') && self.after(span.end).starts_with(')')
    }

    /// The tokens of a span, which holds `nodes`, without comments or commas that are only layout.
    pub fn tokens<'n>(&self, span: Span, nodes: &'n [Node]) -> Vec<Token<'n>> {
        let literals = nodes
            .iter()
            .flat_map(Node::all)
            .filter(|it| it.is_literal());
        let literals: FxHashMap<_, _> = literals.map(|it| (it.span.start, it)).collect();
        let (mut tokens, mut at) = (Vec::new(), span.start);
        while let Some(first) = self.after(at).chars().next().filter(|_| at < span.end) {
            let (literal, text) = (literals.get(&at).copied(), self.source().facts.text_at(at));
            let rest = self.text(Span::new(at, span.end));
            let word = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
            let end = literal
                .map_or(at + word as u32, |it| it.span.end)
                .max(at + first.len_utf8() as u32);
            let is_space = first.is_whitespace() || (first == '\\' && self.ends_line(end));
            let is_layout = text.map_or(is_space, |it| it.kind == TextKind::Comment);
            if literal.is_some() || !is_layout {
                if ")]}".contains(first) && self.ends_in_idle_comma(&tokens, at) {
                    tokens.pop();
                }
                tokens.push(Token {
                    span: Span::new(at, end),
                    literal,
                });
            }
            at = end;
        }
        tokens
    }

    /// A list over several lines often ends in a comma. After another comma that is a hole, though,
    /// and in `(a,)` it makes a tuple.
    fn ends_in_idle_comma(&self, tokens: &[Token], close: u32) -> bool {
        let texts = |all: &[Token]| all.iter().map(|it| self.text(it.span)).collect::<Vec<_>>();
        let is_last = |it: &&Token| {
            self.text(it.span) == "," && self.text(Span::new(it.span.end, close)).contains('\n')
        };
        if tokens.last().filter(is_last).is_none() {
            return false;
        }
        let (rest, mut depth) = (texts(&tokens[..tokens.len() - 1]), 0);
        let item = rest.iter().rposition(|text| {
            depth += i32::from(matches!(*text, ")" | "]" | "}"))
                - i32::from(matches!(*text, "(" | "[" | "{"));
            depth < 0 || (depth == 0 && *text == ",")
        });
        item.is_none_or(|start| {
            let is_called =
                start > 0 && rest[start - 1].ends_with(|c| is_word_char(c) || ")]>!".contains(c));
            start + 1 < rest.len() && (rest[start] != "(" || is_called)
        })
    }
}
