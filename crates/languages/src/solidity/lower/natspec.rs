//! The names in NatSpec comments that the compiler checks.

use recut_index::facts::{DeclId, RefKind, Space, TextKind};
use recut_index::{is_word_char, word_offsets};
use recut_model::Span;
use tree_sitter::Node;

use super::Lower;
use crate::solidity::names;
use crate::syntax::span;

impl Lower<'_> {
    /// Lowers the comments just above a declaration that has these parameters and results.
    pub(super) fn natspec(&mut self, declaration: Node, variables: &[DeclId]) {
        let mut end = span(declaration).start;
        let before = self
            .own
            .comments
            .partition_point(|comment| comment.end <= end);
        for at in (0..before).rev() {
            let comment = self.own.comments[at];
            if !Span::new(comment.end, end).of(self.text).trim().is_empty() {
                break;
            }
            end = comment.start;
            let text = comment.of(self.text);
            for tag in ["@param", "@return", "@inheritdoc"] {
                let is_natspec = text.starts_with("///") || text.starts_with("/**");
                for offset in word_offsets(text, tag).filter(|_| is_natspec) {
                    let rest = text[offset + tag.len()..].trim_start();
                    let length = rest.find(|c| !is_word_char(c) && !matches!(c, '$' | '.'));
                    let start = comment.end - rest.len() as u32;
                    let name = Span::new(start, start + length.unwrap_or(rest.len()) as u32);
                    self.tag(tag, name, variables, declaration);
                }
            }
        }
    }

    fn tag(&mut self, tag: &str, name: Span, variables: &[DeclId], declaration: Node) {
        let written = name.of(self.text);
        if tag == "@inheritdoc" {
            let (mut kind, mut start) = (RefKind::Name, name.start);
            for word in written.split('.') {
                let at = Span::new(start, start + word.len() as u32);
                kind = RefKind::Member(self.facts.mention(word, at, kind, Space::ANY));
                start = at.end + 1;
            }
        } else if variables.iter().any(|&id| self.facts[id].name == written) {
            self.facts.mention(
                written,
                name,
                RefKind::Custom(names::DOCUMENTED),
                Space::ANY,
            );
        } else if declaration.kind() == "state_variable_declaration" && tag == "@return" {
            // A getter's results are named after the members of a struct.
            self.facts.text(name, TextKind::Code);
        }
    }
}
