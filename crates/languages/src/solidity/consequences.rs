//! Names that are part of a contract's interface, and names that meet through imports.

use recut_index::facts::{Flags, Kind, ScopeId};
use recut_index::{Class, Consequence, DeclRef, Hit, Program, Query, Renaming, ScopeRef, Unknown};

use super::Solidity;
use crate::consequence;
use crate::overloads::{exposure, has_mark};

/// What of the ABI is computed from this name.
fn hashed_into(program: &Program, decl: DeclRef) -> Option<&'static str> {
    let own = program.decl(decl);
    match own.kind {
        _ if has_mark(program, decl, "event") => Some("the event's topic"),
        _ if has_mark(program, decl, "error") => Some("the error's selector"),
        Kind::Field if own.is(Flags::EXPORTED) => Some("its getter's selector"),
        Kind::Function if own.is(Flags::EXPORTED) => Some("the function's selector"),
        _ => None,
    }
}

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let own = program.decl(census.target);
    let name = &own.name;
    let mut all = exposure::printed(program, census, "");
    all.extend(imported_together(program, renaming));
    let mut family = [census.target]
        .into_iter()
        .chain(census.family.iter().copied());
    if let Some((decl, what)) = family.find_map(|decl| Some((decl, hashed_into(program, decl)?))) {
        let reason = format!(
            "`{name}` is part of the ABI: {what} changes, and deployed contracts and their clients keep the old one"
        );
        if renaming.keep_public_name {
            return vec![exposure::blocked(
                reason,
                "Add a function under the new name, and have the old one call it.",
            )];
        }
        all.push(consequence::unknown(
            decl.file,
            program.decl(decl).span,
            "escapes",
            reason,
        ));
    }
    let owner = program.owner(census.target);
    let is_listed = match own.kind {
        Kind::Parameter => owner.is_some_and(|function| hashed_into(program, function).is_some()),
        _ => owner.is_some_and(|structure| has_mark(program, structure, "struct")),
    };
    if is_listed {
        all.push(Consequence::Warn(format!(
            "no selector changes, but a client that reads `{name}` from an ABI's JSON must change too"
        )));
    }
    all
}

/// A file that imports two whole files can't get one name from both.
fn imported_together(program: &Program, renaming: &Renaming) -> Option<Consequence> {
    let (target, new_name) = (renaming.census.target, renaming.new_name);
    let own = program.decl(target);
    (own.scope == ScopeId::FILE && !program.files_with(&Solidity, new_name).is_empty())
        .then_some(())?;
    let files = program.sources.containing(Some(&Solidity), &["import"]);
    program.sources.preload(&files);
    files.into_iter().find_map(|file| {
        let visible = |name| {
            let (scope, query) = (
                ScopeRef::new(file, ScopeId::FILE),
                Query::implied(name, file),
            );
            let mut found = program.declared_in(scope, u32::MAX, query);
            found.join(program.in_globs(scope, query));
            program.follow(&found).decls
        };
        visible(&own.name).contains(&target).then_some(())?;
        let collides = |other: &DeclRef| {
            !renaming.together.contains(other) && super::names::overrides(program, target, *other)
        };
        let other = visible(new_name).into_iter().find(collides)?;
        let reason = format!(
            "{} would see two declarations of `{new_name}`",
            program.path(file)
        );
        Some(exposure::collision(program, other, reason))
    })
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let text = &program.file(hit.file).text;
    let (before, after) = (
        &text[..hit.span.start as usize],
        &text[hit.span.end as usize..],
    );
    let is_hashed = hashed_into(program, target).is_some();
    let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let is_artifact = program.decl(target).kind.is_type() && program.owner_type(target).is_none();
    let in_script =
        program.sources.language(hit.file).is_some() && !program.sources.is_in(hit.file, &Solidity);
    let (kind, reason) = match &hit.class {
        // The compiler's artifacts follow the source at the next build.
        Class::Unknown(unknown)
            if unknown.kind == "unparsed_file"
                && is_compiler_output(program.path(hit.file), text) =>
        {
            return Some(Class::Prose("document"));
        }
        Class::Prose("string") if is_hashed && after.starts_with('(') => (
            "string",
            "a selector or a topic may be computed from this signature",
        ),
        Class::Prose("string") if in_script && is_quoted && (is_hashed || is_artifact) => (
            "string",
            "a script may look this up in the compiled contract",
        ),
        Class::Other if in_script && is_hashed && before.ends_with('.') => {
            ("untyped_receiver", "a script may call this through the ABI")
        }
        _ => return exposure::is_ruled_out(program, target, hit).then_some(Class::Other),
    };
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

fn is_compiler_output(path: &str, text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(1024)];
    path.ends_with(".json") && head.contains("\"contractName\"") && head.contains("\"abi\"")
}
