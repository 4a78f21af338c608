//! Replacements in one file that may nest, as a call may be the argument of another.

use recut_index::Code;
use recut_index::syntax::{Node, Operand, Tags, Tree};
use recut_model::Span;

use crate::Changes;

/// Add inner replacements first: an outer one is built from text that has them made.
#[derive(Clone)]
pub struct Rewrites<'a> {
    tree: &'a Tree<'a>,
    all: Vec<(Span, Code)>,
    /// The expressions that are replaced, each with its new value before any brackets.
    values: Vec<(Span, Operand)>,
}

impl<'a> Rewrites<'a> {
    pub fn new(tree: &'a Tree<'a>, all: Vec<(Span, Code)>) -> Self {
        Self {
            tree,
            all,
            values: Vec::new(),
        }
    }

    pub fn all(&self) -> &[(Span, Code)] {
        &self.all
    }

    /// The span's text with the replacements so far.
    pub fn code(&self, span: Span) -> Code {
        self.tree.copy(span, &self.all)
    }

    /// An expression with the replacements so far.
    pub fn operand(&self, node: &Node) -> Operand {
        if let Some((_, value)) = self.values.iter().rfind(|(span, _)| *span == node.span) {
            return value.clone();
        }
        let mut own = self.tree.operand(node, &self.all);
        for (_, value) in self
            .values
            .iter()
            .filter(|(span, _)| node.span.covers(*span))
        {
            let passed_on = if node.is(Tags::BRACKETED) {
                Tags::MEMBER
            } else {
                Tags::HAS_BRACE
            };
            own.tags |= value.tags & passed_on;
        }
        own
    }

    /// It takes the place of the replacements inside it.
    pub fn replace(&mut self, span: Span, code: Code) {
        let is_inside =
            |inner: Span| !span.is_empty() && span.covers(inner) && inner != Span::at(span.start);
        self.all.retain(|(inner, _)| !is_inside(*inner));
        self.all.push((span, code));
    }

    /// Puts a value in the place of an expression, with the brackets or the key that it needs there.
    /// `None` if it would mean something else there.
    pub fn substitute(&mut self, place: &Node, value: Operand) -> Option<()> {
        let fitted = self.tree.fit(place, value.clone())?;
        let (span, code) = self.tree.respell(place.span, fitted.code);
        self.replace(span, code);
        self.values.push((place.span, value));
        Some(())
    }

    pub fn write(self, changes: &mut Changes) {
        for (span, code) in self.all {
            match code.is_empty() && !span.is_empty() {
                true => changes.delete(self.tree.file, span),
                false => changes.replace(self.tree.file, span, code),
            }
        }
    }
}
