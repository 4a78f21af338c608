//! A library's public names: the warning when one changes, and the alias that keeps the old one.

use recut_index::facts::{Kind, ScopeKind};
use recut_index::{Consequence, DeclRef, Program, Renaming, ScopeRef, Value};
use recut_model::{Edit, Provenance, Span, Status};

use super::notes::{self, MACRO_RULES, Visibility, attributes, notes};
use super::{cargo, families, macros, modules, names, traits};
use crate::consequence::refuse;

/// The modules of a library that other crates can name, or whose items a public glob passes on.
fn open_modules(program: &Program, root: ScopeRef) -> Vec<ScopeRef> {
    let (mut all, mut next) = (vec![root], 0);
    while let Some(&module) = all.get(next) {
        let facts = program.facts(module.file);
        let public = facts.decls_in(module.id).map(|id| module.with(id));
        let public = public.filter(|&decl| notes::visibility(program, decl) == Visibility::Public);
        let origins = public
            .map(|decl| names::origin(program, decl))
            .filter(|&decl| program.decl(decl).kind == Kind::Namespace);
        let mut inner: Vec<_> = origins
            .flat_map(|decl| modules::bodies(program, decl))
            .collect();
        let globs = notes(program, module.file).globs.iter();
        for glob in
            globs.filter(|glob| glob.scope == module.id && glob.visibility == Visibility::Public)
        {
            inner.extend(
                program
                    .eval(module.file, glob.source)
                    .values()
                    .iter()
                    .filter_map(|value| match value {
                        Value::Module(source) => Some(source.scopes[0]),
                        _ => None,
                    }),
            );
        }
        for one in inner {
            all.extend((!all.contains(&one)).then_some(one));
        }
        next += 1;
    }
    all
}

/// Whether other crates can name a module's item or import where it is declared.
fn is_exported(program: &Program, decl: DeclRef) -> bool {
    let Some(root) = cargo::package_of(program, decl.file)
        .library
        .map(modules::top)
    else {
        return false;
    };
    let scope = modules::scope_of(program, decl);
    if program.decl(decl).kind == MACRO_RULES {
        return macros::is_exported(program, decl);
    }
    let is_public = notes::visibility(program, decl) == Visibility::Public
        && program.scope_kind(decl) == ScopeKind::Module;
    let is_in_open_module = || {
        let outer = modules::ancestry(program, scope)
            .into_iter()
            .flat_map(|module| modules::declarations(program, module));
        let is_plainly_open = outer
            .into_iter()
            .all(|module| notes::visibility(program, module) == Visibility::Public);
        modules::roots(program, scope).contains(&root)
            && (is_plainly_open || open_modules(program, root).contains(&scope))
    };
    is_public && is_in_open_module()
}

/// Whether a member is public, and its owner is exported somewhere.
fn is_public_member(program: &Program, member: DeclRef) -> bool {
    let Some(owner) = program
        .owner(member)
        .filter(|_| program.scope_kind(member) == ScopeKind::Members)
    else {
        return false;
    };
    let is_open = |whole: DeclRef| {
        let imports = || {
            program
                .declarations_of(&super::Rust, &program.decl(whole).name)
                .into_iter()
        };
        is_exported(program, whole)
            || imports().any(|import| {
                names::origin(program, import) == whole && is_exported(program, import)
            })
    };
    let is_public = notes::visibility(program, member) == Visibility::Public;
    match program.decl(owner).kind {
        Kind::Interface => is_open(owner),
        Kind::EnumMember => is_public_member(program, owner),
        Kind::Extension => {
            is_public
                && families::is_inherent(program, owner)
                && traits::decls(&traits::self_type(program, owner)).any(is_open)
        }
        _ => is_public && is_open(owner),
    }
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let target = renaming.census.target;
    let (old, new) = (&program.decl(target).name, renaming.new_name);
    let declared = renaming
        .census
        .targets()
        .filter_map(|hit| hit.occurrence?.decl());
    let exported: Vec<_> = declared
        .filter(|&decl| is_exported(program, decl))
        .collect();
    let is_member = renaming
        .census
        .family
        .iter()
        .any(|&member| is_public_member(program, member));
    let package = cargo::package_of(program, target.file);
    let library = &package.library_name;
    if renaming.keep_public_name && is_member {
        let reason = format!("`{old}` is a public member, and Rust has no alias for one");
        return vec![refuse(
            Status::Blocked,
            reason,
            Vec::new(),
            "Rename it without keeping the public name, and add what forwards to it by hand.",
        )];
    }
    if renaming.keep_public_name {
        return exported
            .into_iter()
            .map(|decl| alias(program, decl, new))
            .collect();
    }
    let advice = if is_member {
        ""
    } else {
        " `keep_public_name` keeps the old name exported."
    };
    let warning = format!(
        "`{old}` is a public name of the crate `{library}`: code outside the repository that uses it will break.{advice}"
    );
    let is_public = package.is_published && (is_member || !exported.is_empty());
    is_public
        .then_some(Consequence::Warn(warning))
        .into_iter()
        .collect()
}

/// `pub use new as old;`, after the declaration and under the same `cfg`.
fn alias(program: &Program, decl: DeclRef, new: &str) -> Consequence {
    let (own, text) = (program.decl(decl), &program.file(decl.file).text);
    let line = text[..own.extent.start as usize]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let next_line = format!(
        "{}{indent}",
        if text.contains("\r\n") { "\r\n" } else { "\n" }
    );
    let conditions = attributes(program, decl)
        .iter()
        .filter(|one| one.name == "cfg");
    let conditions: String = conditions
        .map(|one| format!("#[{}]{next_line}", one.span.of(text)))
        .collect();
    let gap = if own.extent.of(text).contains('\n') {
        next_line.trim_end_matches([' ', '\t'])
    } else {
        ""
    };
    let from = if own.kind == MACRO_RULES {
        "crate"
    } else {
        "self"
    };
    let text = format!(
        "{gap}{next_line}{conditions}pub use {from}::{new} as {};",
        own.name
    );
    Consequence::Edit(
        decl.file,
        Edit {
            span: Span::at(own.extent.end),
            text,
            provenance: Provenance::Resolved,
        },
    )
}
