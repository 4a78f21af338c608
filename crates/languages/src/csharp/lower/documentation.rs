//! The names in documentation comments that the compiler checks.

use recut_index::facts::{ExprId, RefKind, Space};
use recut_index::is_word_char;
use tree_sitter::Node;

use super::Lower;

impl Lower<'_> {
    /// Lowers the `///` lines above a declaration, in the scope that its parameters are in.
    pub(super) fn documentation(&mut self, declaration: Node) {
        let mut before = &self.text[..declaration.start_byte()];
        while let Some((earlier, _)) = before.rsplit_once('\n') {
            let start = earlier.rfind('\n').map_or(0, |at| at + 1);
            let line = &earlier[start..];
            if !line
                .trim_start_matches('\u{feff}')
                .trim_start()
                .starts_with("///")
            {
                break;
            }
            for opening in ["cref=\"", "param name=\"", "paramref name=\""] {
                for (at, _) in line.match_indices(opening) {
                    self.documented_name(start + at + opening.len());
                }
            }
            before = earlier;
        }
    }

    /// A dotted name such as `Cart{T}.Add`, then the types in its brackets.
    fn documented_name(&mut self, start: usize) {
        let rest = &self.text[start..];
        let written = &rest[..rest.find(['"', '\n']).unwrap_or(0)];
        // `T:Shop.Cart` is an id that the compiler copies without reading it.
        if written.contains(':') {
            return;
        }
        let (mut at, mut receiver, mut in_brackets) = (0, None::<ExprId>, false);
        while let Some(first) = written[at..].chars().next() {
            let length = written[at..]
                .find(|c| !is_word_char(c))
                .unwrap_or(written.len() - at);
            if length == 0 {
                in_brackets |= first == '(';
                receiver = receiver.filter(|_| first == '.');
                at += first.len_utf8();
                continue;
            }
            let (word, span) = (
                &written[at..at + length],
                (start + at..start + at + length).into(),
            );
            let kind = receiver.map_or(RefKind::Name, RefKind::Member);
            let space = if in_brackets { Space::TYPE } else { Space::ANY };
            let id = self.facts.reference(word, span, kind, space);
            receiver = Some(self.facts.expr(recut_index::facts::Expr::Ref(id)));
            at += length;
            let arguments = written[at..]
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'));
            if let Some((arguments, _)) = arguments {
                self.own.arities.insert(id, arguments.split(',').count());
                at += arguments.len() + 2;
            }
        }
    }
}
