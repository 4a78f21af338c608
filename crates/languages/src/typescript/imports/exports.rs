//! The name under which a file exports a declaration.

use recut_index::facts::DeclId;
use recut_index::facts::Space;
use recut_index::linking::Access;
use recut_index::{DeclRef, Program};
use recut_model::{Refusal, Span};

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

/// Refuses a value that an `export` in front wouldn't give to other files, or would break.
pub fn require_exportable(program: &Program, access: &Access) -> Result<(), Refusal> {
    let (decl, own) = (access.decl, program.decl(access.decl));
    let header =
        Span::new(0, program.top_level(decl.file).header_end).of(&program.file(decl.file).text);
    let why = match super::risks::finder(program, &access.home.path) {
        _ if own.space == Space::TYPE => return Ok(()),
        _ if super::is_marked(program, decl, "declare ") => {
            "it is only declared, so there is nothing to import".to_owned()
        }
        _ if header.contains("use server") => {
            "all that a `use server` file exports must be a server action".to_owned()
        }
        Some(finder) => format!(
            "{finder} gives a meaning to what {} exports",
            access.home.path
        ),
        None => return Ok(()),
    };
    let reason = format!("{} would need `{}`, but {why}", access.user.path, own.name);
    Err(program.blocked(
        decl.file,
        own.span.start,
        reason,
        "Move that to a module of its own first.",
    ))
}

/// Where `export` goes: on the line of the name, if decorators stand above it.
pub fn keyword_after_decorators(text: &str, start: u32, name: u32) -> u32 {
    let head = Span::new(start, name.max(start)).of(text);
    match head.rfind('\n').filter(|_| head.starts_with('@')) {
        Some(at) => start + at as u32 + 1,
        None => start,
    }
}
