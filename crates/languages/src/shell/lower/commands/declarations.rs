//! The builtins that declare variables, such as `local` and `export`.

use super::Options;
use crate::shell::lower::*;

impl Lowering<'_> {
    /// `local`, `declare`, `typeset`, `readonly`, `export` and `unset`.
    pub fn declaration(&mut self, node: Node) {
        let keyword = leading_name(self.source(node));
        let Options {
            flags, operands, ..
        } = self.options(&named_children(node), "");
        let exports = keyword == "export" || flags.contains('x');
        let is_local = matches!(keyword, "local" | "declare" | "typeset")
            && self.facts.scope != ScopeId::FILE
            && !flags.contains('g');
        if operands.is_empty() && flags.contains(['f', 'F', 'p']) {
            self.listing(
                node,
                if flags.contains('p') {
                    VARIABLES
                } else {
                    FUNCTIONS
                },
            );
        }
        let mut kind = Flags::empty();
        kind.set(ASSOCIATIVE, flags.contains('A'));
        kind.set(INTEGER, flags.contains('i'));
        for word in operands {
            let inner = self.unquoted(self.span(word));
            let is_completed = self.text[inner.end as usize..].starts_with('$');
            if flags.contains(['f', 'F']) {
                self.named_function(word);
                // `$(declare -f name)` hands the function to another shell.
                let is_sent = flags.contains('f')
                    && self.text[..self.span(node).start as usize].ends_with("$(");
                self.notes
                    .exports
                    .extend((exports || is_sent).then_some(inner));
            } else if word.kind() == "comment" {
                self.statement(word);
            } else if is_completed {
                self.facts.text(inner, TextKind::Data);
                self.computed(Span::new(inner.start, inner.end + 1), VARIABLES);
            } else if keyword == "unset" || flags.contains('p') || !self.is_written_name(inner) {
                self.named_variable(word, None);
                self.notes
                    .printed
                    .extend(flags.contains('p').then_some(inner));
            } else if let Some(id) =
                self.declared(word, is_local, kind, flags.contains('n') && !exports)
            {
                self.notes
                    .exports
                    .extend(exports.then_some(self.facts[id].span));
                // An array isn't inherited from the environment.
                if flags.contains(['a', 'A']) {
                    self.facts[id].flags.remove(KEEPS_VALUE);
                }
            }
        }
    }

    fn declared(
        &mut self,
        word: Node,
        is_local: bool,
        kind: Flags,
        is_reference: bool,
    ) -> Option<DeclId> {
        let value = word.child_by_field_name("value").filter(|_| is_reference);
        let Some(value) = value else {
            if is_reference {
                self.computed(Span::at(self.span(word).start), VARIABLES);
            }
            return self.assignment(word, is_local, kind);
        };
        self.named_variable(value, None);
        let (name, _) = self.name_and_subscript(word, self.span(word))?;
        Some(match is_local {
            true => self.declare_local(name, self.span(word).end, kind),
            false => self.assign(name, kind),
        })
    }
}
