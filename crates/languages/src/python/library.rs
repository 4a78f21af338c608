//! What is known of code outside the repository.

use recut_index::facts::{Flags, Kind};
use recut_index::{DeclRef, Found, Program, Query};

use super::is_among;

/// Modules whose names the prelude declares without a prefix.
const UNPREFIXED: &str = "builtins typing typing_extensions collections.abc";

pub fn is_standard(dotted: &str) -> bool {
    crate::python::libraries().is_standard(dotted)
}

pub fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether instances of this outside class have whatever members they are given or asked for.
pub fn is_open_object(dotted: &str) -> bool {
    dotted.ends_with("Mock") || dotted.ends_with("Namespace") || dotted.ends_with("ModuleType")
}

/// Whether a function of this name sets its keywords as attributes of an open object.
pub fn sets_keywords(name: &str) -> bool {
    is_open_object(name) || is_among("configure_mock create_autospec", name)
}

/// The prelude declares `logging.Handler` as `logging_Handler`.
pub fn described(program: &Program, module: &str, query: Query) -> Found {
    let name = match is_among(UNPREFIXED, module) {
        true => query.name.to_owned(),
        false => format!("{}_{}", module.replace('.', "_"), query.name),
    };
    program.in_prelude(Query::implied(&name, query.file))
}

/// Whether a class is, or inherits from, the prelude's class of this name.
pub fn descends_from(program: &Program, class: DeclRef, name: &str) -> bool {
    let ancestry = program.ancestry(class);
    let mut ancestors = ancestry.types.iter().map(|ancestor| ancestor.decl);
    ancestors.any(|it| !program.sources.in_repository(it.file) && program.decl(it).name == name)
}

pub fn has_opaque_base(program: &Program, class: DeclRef) -> bool {
    let ancestry = program.ancestry(class);
    !ancestry.outside.is_empty() || !ancestry.unknown.is_empty()
}

pub fn is_dictionary_key(program: &Program, member: DeclRef) -> bool {
    program
        .owner_type(member)
        .is_some_and(|class| descends_from(program, class, "TypedDict"))
}

pub fn is_enum_member(program: &Program, member: DeclRef) -> bool {
    let decl = program.decl(member);
    let is_constant = decl.kind == Kind::Field && !decl.is(super::notes::ASSIGNED | Flags::TYPED);
    let in_enum = |class| descends_from(program, class, "enum_Enum");
    decl.kind == Kind::EnumMember
        || (is_constant && program.owner_type(member).is_some_and(in_enum))
}
