//! What may depend on a Java declaration that nothing names, and the statement that makes it.

use recut_index::facts::{Flags, Kind, ScopeKind};
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use crate::deletion::{modifiers, words_in};

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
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
    } else if is_constructor(program, decl)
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
    let (own, file) = (program.decl(decl), program.file(decl.file));
    let mut words = words_in(file, (0..file.text.len()).into());
    match own.kind {
        _ if own.span.is_empty() => Err(Obstacle::Entangled),
        Kind::Method if !is_constructor(program, decl) => Ok(own.extent),
        // A type is initialised on first use, but a sealed base may count on having it.
        kind if kind.is_type() && words.any(|it| it == "sealed") => Err(Obstacle::Entangled),
        Kind::Class | Kind::Interface | Kind::Enum => Ok(own.extent),
        _ => Err(Obstacle::NoRule),
    }
}

fn is_constructor(program: &Program, decl: DeclRef) -> bool {
    let (own, owner) = (program.decl(decl), program.owner(decl));
    own.kind.is_function() && owner.is_some_and(|owner| program.decl(owner).name == own.name)
}
