//! What reads or changes a function's arguments.

use recut_index::Code;
use recut_index::syntax::{Form, Node};
use recut_model::Span;

use super::Script;
use crate::shell::notes::notes;

impl<'a> Script<'a> {
    /// Where statements change their arguments, or run code that can't be seen and may.
    pub fn changes_arguments(&self, statements: &[Node]) -> Option<Span> {
        let sets = |node: &Node| {
            let words: Vec<_> = node.children.iter().map(|it| self.text(it.span)).collect();
            words[0] != "set"
                || words.windows(2).any(|pair| {
                    matches!(pair[1], "--" | "-")
                        || !(pair[1].starts_with(['-', '+'])
                            || (pair[0].ends_with('o') && pair[0].starts_with(['-', '+'])))
                })
        };
        let mut commands = self
            .commands(
                statements,
                &["shift", "set", "getopts", "eval", "source", "."],
            )
            .into_iter();
        commands.find(|node| sets(node)).map(|node| node.span)
    }

    /// Each `1`, `@`, `*` or `#` by which statements read their arguments. A `for` with no `in`
    /// and an indirect inlining are there too, as they may read any.
    pub fn arguments_read(&self, statements: &[Node]) -> Vec<Span> {
        let functions: Vec<_> = statements
            .iter()
            .flat_map(Node::all)
            .filter(|it| it.form == Form::Function)
            .collect();
        let is_own = |at: &Span| {
            statements.iter().any(|it| it.span.covers(*at))
                && !functions.iter().any(|it| it.span.covers(*at))
        };
        let mut all: Vec<_> = notes(self.program, self.file)
            .arguments
            .iter()
            .copied()
            .filter(is_own)
            .collect();
        all.sort();
        all.dedup();
        all
    }

    /// Whether `${1-x}` or its kin at this number tells an empty argument from a missing one.
    pub fn tests_presence(&self, number: Span) -> bool {
        self.is_in_braces(number)
            && self.program.file(self.file).text[number.end as usize..]
                .starts_with(['-', '+', '=', '?'])
    }

    pub fn is_in_braces(&self, name: Span) -> bool {
        !self.program.file(self.file).text[..name.start as usize].ends_with('$')
    }

    /// What stands for the name or number after a `$`, with braces if it needs them.
    pub fn respelled(&self, at: Span, name: &str) -> (Span, Code) {
        let after = &self.program.file(self.file).text[at.end as usize..];
        let needs_braces = match name.parse::<u32>() {
            Ok(number) => number > 9,
            Err(_) => after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'),
        };
        (
            at,
            if needs_braces && !self.is_in_braces(at) {
                format!("{{{name}}}").into()
            } else {
                name.into()
            },
        )
    }
}
