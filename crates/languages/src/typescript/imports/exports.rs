//! The name under which a file exports a declaration.

use recut_index::facts::DeclId;
use recut_index::{DeclRef, Program};

use super::is_marked;

/// The name under which its own file exports a declaration, its own if it has several.
pub(super) fn exported_as<'s>(program: &Program<'s>, decl: DeclRef) -> Option<&'s str> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    if is_marked(program, decl, "export default ") {
        return Some("default");
    }
    let is_export = |id: &DeclId| {
        let origin = facts.head(facts[*id].value).map(|it| &facts[it]);
        origin.is_some_and(|it| it.name == own.name && it.kind == recut_index::facts::RefKind::Name)
    };
    let names = facts
        .decls_in(facts.exports_scope())
        .filter(is_export)
        .map(|id| facts[id].name.as_str());
    names
        .filter(|it| *it != crate::typescript::lower::ASSIGNED_EXPORT)
        .min_by_key(|it| *it != own.name)
}
