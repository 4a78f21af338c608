//! Only a private function can go unnoticed: any contract may inherit the rest, and a variable
//! holds a place in storage.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Obstacle, Program, Role, word_offsets};
use recut_model::Span;

use crate::statements::judge_declaration;
use crate::syntax::{named_children, span};

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let text = own.extent.of(program.sources.text(decl.file));
    let heading = text.split('{').next().unwrap_or(text);
    let is_test = ["test", "invariant"]
        .iter()
        .any(|it| own.name.starts_with(it));
    if own.kind == Kind::Function && is_test && program.path(decl.file).ends_with(".t.sol") {
        return Some(Role::Test);
    }
    let is_private = word_offsets(heading, "private").next().is_some();
    (!is_private).then_some(Role::Public)
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    judge_declaration(
        tree_sitter_solidity::LANGUAGE,
        program,
        decl,
        |node, text| {
            // `role` may have found the word in a comment.
            let is_private = (named_children(node).into_iter())
                .any(|it| it.kind() == "visibility" && span(it).of(text) == "private");
            match node.kind() {
                "function_definition" if is_private => Ok(span(node)),
                _ => Err(Obstacle::NoRule),
            }
        },
    )
}
