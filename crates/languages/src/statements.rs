//! Finds the statement behind a declaration, for the languages that are parsed with tree-sitter.

use recut_index::{DeclRef, Obstacle, Program};
use recut_model::Span;
use tree_sitter::{Language, Node};

use crate::syntax;

/// Parses the declaration's file, and gives `judge` the node whose child is the declared name.
pub fn judge_declaration(
    grammar: impl Into<Language>,
    program: &Program,
    decl: DeclRef,
    judge: impl FnOnce(Node, &str) -> Result<Span, Obstacle>,
) -> Result<Span, Obstacle> {
    let text = &program.file(decl.file).text;
    // Some grammars want a final line end.
    let tree = syntax::parse(grammar, &format!("{text}\n")).map_err(|_| Obstacle::Entangled)?;
    let name = program.decl(decl).span.range();
    let name = (tree.root_node()).named_descendant_for_byte_range(name.start, name.end);
    let holder = name.and_then(|name| name.parent());
    judge(holder.ok_or(Obstacle::Entangled)?, text)
}

/// Whether a node of one of `kinds` is in `node`, outside any of the kinds in `deferred`.
pub fn holds(node: Node, kinds: &[&str], deferred: &[&str]) -> bool {
    kinds.contains(&node.kind())
        || (!deferred.contains(&node.kind())
            && (node.children(&mut node.walk())).any(|child| holds(child, kinds, deferred)))
}
