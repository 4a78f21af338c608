//! Replacements in one file that may nest, as a call may be the argument of another.

use recut_index::{Code, FileId, Program};
use recut_model::Span;

use crate::Changes;

/// Add inner replacements first: an outer one is built from text that has them made.
#[derive(Clone)]
pub struct Rewrites<'a> {
    program: &'a Program<'a>,
    file: FileId,
    all: Vec<(Span, Code)>,
}

impl<'a> Rewrites<'a> {
    pub fn new(program: &'a Program<'a>, file: FileId) -> Self {
        Self {
            program,
            file,
            all: Vec::new(),
        }
    }

    pub fn all(&self) -> &[(Span, Code)] {
        &self.all
    }

    /// The span's text with the replacements so far.
    pub fn code(&self, span: Span) -> Code {
        Code::copied(self.program, self.file, span, &self.all)
    }

    /// It takes the place of the replacements inside it.
    pub fn replace(&mut self, span: Span, code: Code) {
        let is_inside =
            |inner: Span| !span.is_empty() && span.covers(inner) && inner != Span::at(span.start);
        self.all.retain(|(inner, _)| !is_inside(*inner));
        self.all.push((span, code));
    }

    pub fn write(self, changes: &mut Changes) {
        for (span, code) in self.all {
            match code.is_empty() && !span.is_empty() {
                true => changes.delete(self.file, span),
                false => changes.replace(self.file, span, code),
            }
        }
    }
}
