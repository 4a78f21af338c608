//! What may depend on a shell function that nothing names, and the statement that makes it.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use crate::deletion::with_declaration;
use crate::syntax::span;

/// Any script may be sourced, unless doing so would run it.
pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let file = program.file(decl.file);
    let lines = file
        .code_in((0..file.text.len()).into())
        .flat_map(str::lines);
    let last_line = lines.map(str::trim_end).filter(|it| !it.is_empty()).last();
    let is_program = last_line == Some("main \"$@\"");
    let is_private = own.kind == Kind::Function && (is_program || own.name.starts_with('_'));
    (!is_private).then_some(Role::Public)
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    with_declaration(tree_sitter_bash::LANGUAGE, program, decl, |node, _| {
        // Elsewhere it may be a block's only command, or set its exit status.
        let is_top_level = node.parent().is_some_and(|it| it.kind() == "program");
        match node.kind() {
            "function_definition" if is_top_level => Ok(span(node)),
            "function_definition" => Err(Obstacle::Entangled),
            _ => Err(Obstacle::NoRule),
        }
    })
}
