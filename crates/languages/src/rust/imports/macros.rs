//! Lets another file call a `macro_rules!` macro.
//!
//! A macro is seen by the text that follows it, which includes the modules declared there. Any
//! other module imports it, once `pub(crate) use name;` has given it a path.

use recut_index::facts::ScopeId;
use recut_index::linking::{Imported, Nesting, PlannedFile};
use recut_index::{DeclRef, FileId, Program, word_offsets};
use recut_model::Refusal;

use super::{conditions, module_of, relative_paths, traits, write};
use crate::rust::notes::attribute;

/// Asked where code that calls the macro goes from the macro's file to `user`.
pub fn needs_import(program: &Program, decl: DeclRef, user: &PlannedFile) -> Result<bool, Refusal> {
    if decl.file != user.like || user.file == Some(decl.file) {
        return Ok(false);
    }
    let own = program.decl(decl);
    let refuse = |why: &str| {
        let reason = format!("the macro `{}` {why}", own.name);
        Err(program.blocked(decl.file, own.span.start, reason, "Make the move by hand."))
    };
    if user.models().any(|file| depends_on(program, decl, file)) {
        return refuse("names things that mean something else where it would be called");
    }
    let home = module_of(program, &PlannedFile::of(program, decl.file))?;
    let (user, depth) = (module_of(program, user)?, home.names.len());
    if let Some(child) = user.names.get(depth).filter(|_| user.is_within(&home)) {
        let declared = user
            .declarations(program)
            .get(depth)
            .map(|&it| program.decl(it).span);
        let place =
            declared.or_else(|| Some(write::module_neighbour(program, decl.file, child)?.0));
        if place.is_none_or(|it| it.start > own.span.start) {
            return Ok(false);
        }
    }
    // An import of a macro that is in scope already is an unused one.
    let is_passed_on = |it| attribute(program, it, "macro_use").is_some();
    match home.declarations(program).into_iter().any(is_passed_on)
        || attribute(program, decl, "macro_export").is_some()
        || !conditions(program, decl).is_empty()
        || program
            .facts(decl.file)
            .named_in(own.scope, &own.name)
            .count()
            > 1
    {
        true => refuse("is seen only by the text that follows it"),
        false => Ok(true),
    }
}

/// Whether the macro's body may use what `file` declares or imports. Such names are looked up
/// where the macro is called.
fn depends_on(program: &Program, decl: DeclRef, file: FileId) -> bool {
    let (own, facts) = (program.decl(decl), program.facts(file));
    let body = own.extent.of(program.sources.text(decl.file));
    let is_named = |name: &str| {
        word_offsets(body, name)
            .any(|at| !body[..at].ends_with(['$', '.']) && !body[..at].ends_with("::"))
    };
    let mut names = facts.decls_in(ScopeId::FILE).map(|id| &facts[id].name);
    let top = program.top_level(file);
    let mut entries = top.entries.iter().filter(|it| it.nesting == Nesting::Top);
    names.any(|it| *it != own.name && !it.is_empty() && is_named(it))
        || !relative_paths(program, decl.file, own.extent).is_empty()
        || entries.any(|it| {
            it.link.imported == Imported::Everything
                || traits::implies(program, decl.file, own.extent, it)
        })
}
