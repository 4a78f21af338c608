//! The last word on hits: which doubts can't concern the target, and which text can.

use recut_index::facts::{Kind, RefKind};
use recut_index::{Class, DeclRef, Doubt, Hit, Language, Program, Reach, RefRef, Unknown};

use super::notes::{self, FIELD, FOREIGN, PATH, Role, attributes, listed};
use super::{Rust, exposure, lower, macros, members, names};
use crate::paths;

/// Files that can name a Rust symbol only by a name that it gives out.
const SETTINGS: &str = "toml yml yaml json sh bash py js ts go java cs sql tf nix";

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let Some(at) = hit.occurrence else {
        return in_text(program, target, hit);
    };
    let Some(reference) = at.reference() else {
        return in_declaration(program, target, at.decl()?, hit);
    };
    match (&hit.class, notes::role(program, reference)) {
        (Class::Other | Class::Unknown(_), Some(Role::Link))
            if program.meaning(reference).decls.is_empty() =>
        {
            Some(Class::Prose("comment"))
        }
        (Class::Unknown(_), role) => in_doubt(program, target, reference, role),
        _ => None,
    }
}

fn in_doubt(
    program: &Program,
    target: DeclRef,
    reference: RefRef,
    role: Option<Role>,
) -> Option<Class> {
    let (own, decl) = (program.reference(reference), program.decl(target));
    let meaning = program.meaning(reference);
    let is_member = decl.kind == Kind::Field || !macros::holders(program, target).is_empty();
    let is_input = notes::notes(program, reference.file)
        .invocations
        .iter()
        .any(|one| one.span.covers(own.span));
    let may_be = match own.kind {
        _ if meaning.doubt == Some(Doubt::Ambiguous) => true,
        // A local is named only where it is in scope.
        _ if Rust.reach(program, target) == Reach::File => meaning
            .decls
            .iter()
            .any(|&found| found == target || program.related(found).decls.contains(&target)),
        _ if matches!(role, Some(Role::PossibleCapture)) => !meaning.decls.is_empty() && !is_member,
        RefKind::Member(_) if !own.space.contains(PATH) => {
            members::could_mean(program, reference, own.space, target)
        }
        RefKind::Name
            if is_input
                || role.is_some_and(|role| {
                    matches!(role, Role::Token | Role::Stringified | Role::Key)
                }) =>
        {
            true
        }
        RefKind::Name => !is_member && own.space.intersects(decl.space),
        _ => (own.space - PATH).intersects(decl.space) || (is_input && own.space != FIELD),
    };
    let (kind, reason) = match role {
        Some(Role::PossibleCapture) if !may_be => return Some(Class::Prose("string")),
        _ if !may_be => return Some(Class::Other),
        Some(Role::Stringified) => (
            "stringified",
            "`stringify!` turns this name into text, which changes if it is renamed",
        ),
        Some(Role::PossibleCapture) => (
            "macro_input",
            "the macro may use this string as a format string",
        ),
        _ if own.kind == RefKind::Name && (is_input || role == Some(Role::Token)) => (
            "macro_input",
            "it isn't known what the macro makes of this word",
        ),
        _ => return None,
    };
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

fn in_declaration(program: &Program, target: DeclRef, decl: DeclRef, hit: &Hit) -> Option<Class> {
    if hit.class != Class::Other {
        return None;
    }
    let of_trait = |member| {
        macros::holders(program, member)
            .iter()
            .any(|&holder| !super::families::is_inherent(program, holder))
    };
    let reason = if program.decl(decl).is(FOREIGN) && exposure::is_unmangled(program, target) {
        "the linker ties this declaration to the target by its name"
    } else if of_trait(target)
        && names::is_method(program, target) == names::is_method(program, decl)
        && program.related(decl).doubt.is_some()
        && of_trait(decl)
    {
        "it isn't known which trait this implements"
    } else {
        return None;
    };
    Some(Class::Unknown(Unknown::at_name(
        "linked_declaration",
        reason.to_owned(),
    )))
}

fn in_text(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let (path, file) = (program.path(hit.file), program.file(hit.file));
    let is_given_out =
        exposure::is_unmangled(program, target) || has_outside_attribute(program, target);
    let unknown =
        |kind, reason: &str| Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())));
    match &hit.class {
        Class::Prose("document") if path.ends_with(".md") && is_in_doc_test(program, hit) => {
            unknown(
                "doc_test",
                "this document is included in the crate's documentation, where its code is compiled",
            )
        }
        Class::Prose("string") | Class::Other
            if exposure::is_unmangled(program, target) && is_whole_string(&file.text, hit) =>
        {
            unknown("string", "the symbol may be loaded by this string")
        }
        Class::Other if is_given_out && file.language.is_some() && !file.is_in(&Rust) => unknown(
            "other_language",
            "code in another language may use the symbol by this name",
        ),
        Class::Unknown(doubt)
            if doubt.kind != "unreadable_file"
                && !is_given_out
                && listed(SETTINGS, paths::extension(path)) =>
        {
            Some(Class::Prose("document"))
        }
        _ => None,
    }
}

/// Whether a macro on it or on its owner may publish its name, as bindings to other languages do.
fn has_outside_attribute(program: &Program, target: DeclRef) -> bool {
    let around = std::iter::successors(Some(target), |&decl| program.owner(decl));
    around
        .flat_map(|decl| attributes(program, decl))
        .any(|one| super::macro_readers::is_unknown_macro(program, &one.name))
}

fn is_whole_string(text: &str, hit: &Hit) -> bool {
    let after = &text[hit.span.end as usize..];
    text[..hit.span.start as usize].ends_with(['"', '\''])
        && (after.starts_with(['"', '\'']) || after.starts_with("\\0"))
}

fn is_in_doc_test(program: &Program, hit: &Hit) -> bool {
    let before = &program.file(hit.file).text[..hit.span.start as usize];
    let open = before
        .lines()
        .filter_map(lower::fence)
        .fold(None, |open, info| match open {
            None => Some(info),
            Some(_) => None,
        });
    let mark = format!("{}\")", paths::file_name(program.path(hit.file)));
    let includes = |text: &str| {
        text.lines()
            .any(|line| line.contains(&mark) && line.contains("doc"))
    };
    open.is_some_and(lower::is_compiled)
        && !program.sources.search(Some(&Rust), includes).is_empty()
}
