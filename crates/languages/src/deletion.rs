//! What the languages' rules for deletion share.

use recut_index::File;
use recut_index::{DeclRef, Obstacle, Program, is_word_char};
use recut_model::Span;
use tree_sitter::Node;

use crate::syntax;
use crate::syntax::Grammar;

/// Parses the declaration's file, and gives `rule` the node whose child is the declared name.
pub fn with_declaration(
    grammar: impl Into<Grammar>,
    program: &Program,
    decl: DeclRef,
    rule: impl FnOnce(Node, &str) -> Result<Span, Obstacle>,
) -> Result<Span, Obstacle> {
    let text = &program.file(decl.file).text;
    // Some grammars want a final line end.
    let tree = syntax::parse(grammar, &format!("{text}\n")).map_err(|_| Obstacle::Entangled)?;
    let name = program.decl(decl).span.range();
    let name = (tree.root_node()).named_descendant_for_byte_range(name.start, name.end);
    let holder = name.and_then(|name| name.parent());
    rule(holder.ok_or(Obstacle::Entangled)?, text)
}

/// Whether a node of one of `kinds` is in `node`, outside any of the kinds in `deferred`.
pub fn holds(node: Node, kinds: &[&str], deferred: &[&str]) -> bool {
    kinds.contains(&node.kind())
        || (!deferred.contains(&node.kind())
            && (node.children(&mut node.walk())).any(|child| holds(child, kinds, deferred)))
}

/// The words in a span that aren't in comments. An annotation keeps its `@`.
pub fn words_in(file: &File, span: Span) -> impl Iterator<Item = &str> {
    let words = file
        .code_in(span)
        .flat_map(|it| it.split(|it| !is_word_char(it) && it != '@'));
    words.filter(|word| !word.is_empty())
}

/// The words before a declaration's name.
pub fn modifiers<'s>(program: &Program<'s>, decl: DeclRef) -> impl Iterator<Item = &'s str> {
    let own = program.decl(decl);
    words_in(
        program.file(decl.file),
        Span::new(own.extent.start.min(own.span.start), own.span.start),
    )
}
