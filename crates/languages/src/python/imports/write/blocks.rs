//! Blocks that removing imports leaves empty.

use std::collections::BTreeMap;

use recut_index::linking::{Addition, Imported};
use recut_index::{File, word_offsets};
use recut_model::Span;

use super::{CHECKING, Writer};
use crate::import_editor::Editor;

impl Writer<'_> {
    /// The `if TYPE_CHECKING:` block, if it holds only imports and loses them all.
    pub(super) fn emptied_block(&self, source: &File, groups: &[Vec<Addition>]) -> Option<Span> {
        let types = self.leading(true);
        let (first, last) = (types.first()?.statement, types.last()?.statement);
        let start = source.text[..first.start as usize].rfind("\nif ")? as u32 + 1;
        let block = Span::new(start, last.end);
        let is_in_use = self.kept().any(|it| block.covers(it.span))
            || groups.iter().any(|it| it[0].link.is_type);
        let holds_more = self
            .top
            .items
            .iter()
            .any(|it| it.span.start < block.end && block.start < it.span.end);
        (!is_in_use && !holds_more).then_some(block)
    }

    /// The import that serves only the test of that block.
    pub(super) fn lone_guard_import(&self, source: &File) -> Option<usize> {
        self.top.entries.iter().position(|it| {
            let is_guard = it.link.local == CHECKING
                || (it.link.imported == Imported::Module && it.link.specifier == "typing");
            let uses = source
                .facts
                .refs
                .iter()
                .filter(|one| one.name == it.link.local && !it.span.covers(one.span));
            is_guard
                && !it.is_pinned
                && uses.count() == 1
                && word_offsets(&source.text, CHECKING).count() <= 2
        })
    }
}

pub(super) fn fill_emptied_blocks(
    source: &File,
    statements: &BTreeMap<Span, Vec<usize>>,
    editor: &mut Editor,
) {
    for &statement in statements.keys() {
        if editor.is_gone(statement)
            && is_whole_block(
                source,
                statement,
                &statements
                    .keys()
                    .copied()
                    .filter(|it| editor.is_gone(*it))
                    .collect::<Vec<_>>(),
            )
        {
            editor.below(statement, "pass".to_owned());
        }
    }
}

/// Whether an indented statement is the first of a block that holds only statements that go.
fn is_whole_block(source: &File, statement: Span, gone: &[Span]) -> bool {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let above = source.text[..source.line_start(statement.start) as usize]
        .lines()
        .rfind(is_code);
    let margin = source.indentation(statement.start);
    let mut end = statement.end;
    for next in gone.iter().filter(|it| it.start > statement.start) {
        if Span::new(end, next.start)
            .of(&source.text)
            .lines()
            .all(|it| !is_code(&it))
        {
            end = next.end;
        }
    }
    let below = source.text[end as usize..].lines().skip(1).find(is_code);
    let opens = |line: &str| !line.starts_with(margin);
    !margin.is_empty() && above.is_some_and(opens) && below.is_none_or(opens)
}
