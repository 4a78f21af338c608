//! What may depend on a Java declaration that nothing names, and the statement that makes it.

use recut_index::facts::{Flags, Kind, ScopeKind};
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use crate::statements::{judge_declaration, modifiers};
use crate::syntax::span;

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let is_constructor = own.kind.is_function()
        && (program.owner(decl)).is_some_and(|owner| program.decl(owner).name == own.name);
    if own.is(Flags::DECORATED) {
        let mut annotations = modifiers(program, decl).filter(|word| word.starts_with('@'));
        let is_test = own.kind == Kind::Method && annotations.any(|word| word.ends_with("Test"));
        Some(if is_test {
            Role::Test
        } else {
            Role::Registered
        })
    } else if own.kind == Kind::Method && own.name == "main" {
        Some(Role::EntryPoint)
    } else if is_constructor
        || program
            .libraries(&super::Java)
            .is_protocol_member(&own.name)
    {
        Some(Role::Protocol)
    } else {
        // Any jar can add a class to a package, so only `private` shuts others out.
        let is_hidden = own.is(Flags::PRIVATE) || program.scope_kind(decl) == ScopeKind::Local;
        let is_native = modifiers(program, decl).any(|word| word == "native");
        (is_native || !is_hidden).then_some(Role::Public)
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    judge_declaration(
        tree_sitter_java_orchard::LANGUAGE,
        program,
        decl,
        |node, _| {
            match node.kind() {
                "method_declaration" => Ok(span(node)),
                // A type is initialised on first use, but a sealed base may count on having it.
                "class_declaration"
                | "interface_declaration"
                | "enum_declaration"
                | "record_declaration" => match program.file(decl.file).text.contains("sealed ") {
                    true => Err(Obstacle::Entangled),
                    false => Ok(span(node)),
                },
                _ => Err(Obstacle::NoRule),
            }
        },
    )
}
