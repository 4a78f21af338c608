//! A file's text without what the compiler passes over, for the few rules that read tokens.

use std::rc::Rc;

use recut_model::Span;

use crate::facts::TextKind;
use crate::{FileId, Program, is_word_char};

struct Blanked(Rc<str>);

impl Program<'_> {
    /// The text with spaces for its comments and its line continuations, so offsets are the same.
    pub fn uncommented(&self, file: FileId) -> Rc<str> {
        let source = self.file(file);
        let blank = || {
            let mut text = source
                .text
                .replace("\\\n", " \n")
                .replace("\\\r\n", " \r\n");
            for it in source
                .facts
                .texts
                .iter()
                .filter(|it| it.kind == TextKind::Comment)
            {
                text.replace_range(it.span.range(), &" ".repeat(it.span.len() as usize));
            }
            Blanked(text.into())
        };
        self.memo(self.path(file), blank)
            .map_or_else(Rc::default, |it| it.0.clone())
    }

    /// The tokens in a span, with nothing between them.
    pub fn compact(&self, file: FileId, span: Span) -> String {
        span.of(&self.uncommented(file))
            .split_whitespace()
            .collect()
    }

    /// A name with the plain names that qualify it: `a.b.c`, for `c`. `None` after anything else.
    pub fn qualified(&self, file: FileId, name: Span, separator: &str) -> Option<Span> {
        let text = self.uncommented(file);
        let mut before = &text[..name.start as usize];
        while let Some(rest) = before.trim_end().strip_suffix(separator).map(str::trim_end) {
            before = rest.trim_end_matches(|c| is_word_char(c) || c == '$');
            (before.len() < rest.len()).then_some(())?;
        }
        Some(Span::new(before.len() as u32, name.end))
    }
}
