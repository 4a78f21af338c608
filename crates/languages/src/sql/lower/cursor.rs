//! A stretch of tokens, read from the front.

use std::ops::Range;

use crate::sql::lexer::{Lexeme, Token};

/// Lists of words are lower-case, with spaces between, and match any one of them.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    start: usize,
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn over(tokens: &'a [Token<'a>]) -> Self {
        Self {
            tokens,
            start: 0,
            end: tokens.len(),
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn from(mut self, index: usize) -> Self {
        self.start = index.min(self.end);
        self
    }

    pub fn is_done(&self) -> bool {
        self.start == self.end
    }

    pub fn peek(&self, ahead: usize) -> Option<&'a Token<'a>> {
        self.tokens[self.range()].get(ahead)
    }

    pub fn at(&self, words: &str) -> bool {
        self.then(0, words)
    }

    pub fn then(&self, ahead: usize, words: &str) -> bool {
        self.peek(ahead).is_some_and(|token| token.is(words))
    }

    pub fn has(&self, words: &str) -> bool {
        let mut all = self.tokens[self.range()].iter();
        all.any(|token| token.lexeme == Lexeme::Word && token.is(words))
    }

    pub fn advance(&mut self) -> Option<usize> {
        let index = self.range().next()?;
        self.start += 1;
        Some(index)
    }

    pub fn eat(&mut self, words: &str) -> bool {
        self.at(words) && self.advance().is_some()
    }

    /// Passes these words if they come next, all of them and in this order.
    pub fn eat_phrase(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let matches = phrase.split(' ').all(|word| ahead.eat(word));
        if matches {
            *self = ahead;
        }
        matches
    }

    pub fn eat_existence_test(&mut self) {
        _ = self.eat_phrase("if not exists") || self.eat_phrase("if exists");
    }

    /// Takes the tokens before `index`.
    pub fn cut(&mut self, index: usize) -> Self {
        let front = Self {
            end: index,
            ..*self
        };
        self.start = index;
        front
    }

    /// Takes the tokens before the first of `words` that is outside brackets and `CASE`.
    pub fn until(&mut self, words: &str) -> Self {
        let (mut brackets, mut cases) = (0_usize, 0_usize);
        let found = self.range().find(|&index| {
            let token = &self.tokens[index];
            if brackets + cases == 0 && token.is(words) {
                return true;
            }
            brackets =
                (brackets + usize::from(token.is("( ["))).saturating_sub(token.is(") ]").into());
            cases = (cases + usize::from(token.is("case"))).saturating_sub(token.is("end").into());
            false
        });
        self.cut(found.unwrap_or(self.end))
    }

    /// Leaves off a last clause that starts with `first` and one of `second`.
    pub fn without_last_clause(mut self, first: &str, second: &str) -> Self {
        let starts =
            |&index: &usize| self.from(index).at(first) && self.from(index).then(1, second);
        let near_end = self.range().rev().take(4).find(starts);
        self.cut(near_end.unwrap_or(self.end))
    }

    /// Takes parentheses, if they come next, and gives what they hold.
    pub fn group(&mut self) -> Option<Self> {
        self.eat("(").then(|| {
            let inside = self.until(")");
            self.advance();
            inside
        })
    }

    /// The parts between commas.
    pub fn items(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let item = (!self.is_done()).then(|| self.until(","));
            self.advance();
            item
        })
    }

    /// Takes a dotted name, and gives its parts.
    pub fn path(&mut self) -> Vec<usize> {
        let is_part = |token: &Token| !matches!(token.lexeme, Lexeme::Symbol | Lexeme::Separator);
        let mut parts = Vec::new();
        while self.peek(0).is_some_and(is_part) {
            parts.extend(self.advance());
            while !self.is_done() && super::parse::continues_name(self.tokens, self.start) {
                self.advance();
            }
            if !self.eat(".") {
                break;
            }
        }
        parts
    }

    /// Takes the tokens up to the next separator, and passes it.
    pub fn simple_statement(&mut self) -> Self {
        let ends = |&index: &usize| self.tokens[index].lexeme == Lexeme::Separator;
        let statement = self.cut(self.range().find(ends).unwrap_or(self.end));
        self.advance();
        statement
    }

    /// The same, but a routine's `BEGIN ... END` stays in one piece.
    pub fn statement(&mut self) -> Self {
        let head = { *self }.simple_statement().until("( as on");
        if !self.at("create") || !head.has("trigger procedure function event") {
            return self.simple_statement();
        }
        let mut depth = 0_usize;
        let end = self.range().find(|&index| {
            let here = self.from(index);
            let follows = |words| index > 0 && self.tokens[index - 1].is(words);
            if here.at("begin case") && !follows("end .") {
                depth += 1;
            } else if here.at("end") && !here.then(1, "if loop while repeat") && !follows(".") {
                depth = depth.saturating_sub(1);
            }
            depth == 0 && self.tokens[index].lexeme == Lexeme::Separator
        });
        let statement = self.cut(end.unwrap_or(self.end));
        self.advance();
        statement
    }
}
