//! What may depend on a C# declaration that nothing names, and the text that makes it.

use recut_index::facts::{Flags, Kind};
use recut_index::libraries::Fact;
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use crate::deletion::{modifiers, with_declaration};
use crate::syntax::span;

/// Serialisers, designers and records call these on a type, even where they are private.
const IMPLIED_PREFIXES: [&str; 4] = ["Deconstruct", "PrintMembers", "Reset", "ShouldSerialize"];

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let (own, owner) = (program.decl(decl), program.owner(decl));
    let is_method = own.kind == Kind::Method;
    let has = |words: &[&str]| modifiers(program, decl).any(|word| words.contains(&word));
    // Unity and ASP.NET call a subclass's private methods by their names.
    let has_outside_base = |owner: DeclRef| {
        let ancestry = program.ancestry(owner);
        !ancestry.outside.is_empty() || !ancestry.unknown.is_empty()
    };
    let is_implied = IMPLIED_PREFIXES.iter().any(|it| own.name.starts_with(it));
    if own.is(Flags::DECORATED) {
        let marks_test = |word| {
            program
                .libraries(&super::CSharp)
                .says(Fact::MarksTest, word)
        };
        let is_test = is_method && modifiers(program, decl).any(marks_test);
        Some(if is_test {
            Role::Test
        } else {
            Role::Registered
        })
    } else if is_method && own.name == "Main" {
        Some(Role::EntryPoint)
    } else if owner.is_some_and(|it| program.decl(it).name == own.name) || has(&["operator"]) {
        Some(Role::Protocol)
    } else if !own.is(Flags::PRIVATE) || has(&["partial", "extern"]) {
        Some(Role::Public)
    } else {
        (is_method && (is_implied || owner.is_some_and(has_outside_base)))
            .then_some(Role::Registered)
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    with_declaration(
        tree_sitter_c_sharp::LANGUAGE,
        program,
        decl,
        |node, text| {
            let is_explicit = (node.children(&mut node.walk()))
                .any(|child| child.kind() == "explicit_interface_specifier");
            // A directive's other half may be outside.
            let has_directive = (span(node).of(text).lines()).any(|it| it.trim().starts_with('#'));
            match node.kind() {
                _ if is_explicit || has_directive => Err(Obstacle::Entangled),
                "method_declaration" => Ok(span(node)),
                _ => Err(Obstacle::NoRule),
            }
        },
    )
}
