use recut_index::facts::{Kind, ScopeKind};
use recut_index::is_among;
use recut_index::{DeclRef, Program};

use crate::syntax::is_identifier;

/// Can't name a variable in a module or in strict code.
pub const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof undefined var void \
    while with yield";

pub const BUILT_IN_TYPES: &str = "any bigint boolean never number object string symbol unknown";

/// Keywords in some places, and ordinary names elsewhere.
pub const CONTEXTUAL: &str = "abstract accessor as assert asserts async constructor declare defer from get global \
    infer intrinsic is keyof meta module namespace of out override readonly require satisfies set source target \
    type unique using";

/// Why `name` can't name a variable or a function, if it can't.
pub fn reject_binding(name: &str) -> Option<&'static str> {
    match name {
        _ if !is_identifier(name, &['$']) => Some("it isn't an identifier"),
        _ if is_among(RESERVED, name) => Some("it is a reserved word"),
        _ => None,
    }
}

pub fn reject(program: &Program, decl: DeclRef, name: &str) -> Option<String> {
    let own = program.decl(decl);
    let is_member = program.scope_kind(decl) == ScopeKind::Members;
    let is_type = own.kind.is_type() || matches!(own.kind, Kind::TypeAlias | Kind::TypeParameter);
    let why = if own.name.starts_with('#') != name.starts_with('#') {
        "a private name keeps its `#`, and no other name has one"
    } else if !is_identifier(name.strip_prefix('#').unwrap_or(name), &['$']) {
        "it isn't an identifier"
    } else if is_member
        && matches!(
            name,
            "constructor" | "#constructor" | "prototype" | "__proto__"
        )
    {
        "the language gives it a meaning of its own"
    } else if !is_member && is_among(RESERVED, name) {
        "it is a reserved word"
    } else if is_type && is_among(BUILT_IN_TYPES, name) {
        "it is a built-in type"
    } else {
        return None;
    };
    Some(why.to_owned())
}
