//! Comments are prose, but for JSX pragmas and, in JavaScript, the types of JSDoc.

use oxc_ast::ast::Program;
use recut_index::facts::{Space, TextKind};
use recut_index::is_word_char;
use recut_model::Span;

use super::{Lower, span};

const TYPED_TAGS: [&str; 12] = [
    "@augments",
    "@extends",
    "@implements",
    "@param",
    "@prop",
    "@property",
    "@return",
    "@returns",
    "@satisfies",
    "@this",
    "@type",
    "@typedef",
];

/// The length of the braced text that `text` starts with.
fn braced(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    text.starts_with('{')
        .then(|| text.find(closes))?
        .map(|at| at + 1)
}

impl Lower<'_> {
    pub(super) fn comments(&mut self, program: &Program) {
        program
            .hashbang
            .iter()
            .for_each(|line| self.facts.text(span(line), TextKind::Comment));
        for comment in &program.comments {
            let whole = Span::new(comment.span.start, comment.span.end);
            self.facts.text(whole, TextKind::Comment);
            let reads_types = !self.is_typescript && comment.is_jsdoc();
            if reads_types || !self.extra.tags.is_empty() {
                self.tags(whole, reads_types);
            }
        }
    }

    fn tags(&mut self, comment: Span, reads_types: bool) {
        let text = comment.of(self.text);
        for (at, _) in text.match_indices('@') {
            let tag = text[at..]
                .split(|c: char| c.is_whitespace() || c == '{')
                .next()
                .unwrap_or_default();
            let rest = text[at + tag.len()..].trim_start();
            let start = comment.end - rest.len() as u32;
            if matches!(tag, "@jsx" | "@jsxFrag") {
                self.extra
                    .jsx_pragmas
                    .extend(rest.split(|c| !is_word_char(c)).next().map(Into::into));
            }
            match braced(rest).filter(|_| reads_types) {
                Some(length) if tag == "@import" => self
                    .facts
                    .text(Span::new(start, start + length as u32), TextKind::Code),
                Some(length) if TYPED_TAGS.contains(&tag) => {
                    self.doc_type(Span::new(start, start + length as u32))
                }
                _ => {}
            }
        }
    }

    /// A plain name in a type is a use of a top-level one. What is qualified or a key isn't followed.
    fn doc_type(&mut self, braces: Span) {
        let text = braces.of(self.text);
        self.facts.text(braces, TextKind::Code);
        if text.contains(['"', '\'']) {
            return;
        }
        for word in text
            .split(|c| !is_word_char(c))
            .filter(|word| !word.is_empty())
        {
            let at = word.as_ptr() as usize - text.as_ptr() as usize;
            let is_key = text[at + word.len()..]
                .trim_start_matches('?')
                .starts_with(':');
            let start = braces.start + at as u32;
            let written = Span::new(start, start + word.len() as u32);
            if is_key {
                self.facts.text(written, TextKind::Data);
            } else if !text[..at].ends_with('.') {
                self.name(word, written, Space::ANY);
            }
        }
    }
}
