//! A package's public names: warns when one changes, and keeps the old one exported if asked.

use recut_index::facts::{Expr, Kind, Space};
use recut_index::{Consequence, DeclRef, FileId, Program, Query, Renaming, ScopeRef};
use recut_model::{Edit, Provenance, Span, Status};

use super::{extra, modules};
use crate::consequence;

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let old = program.decl(census.target).name.as_str();
    let exports_it = |&file: &FileId| {
        let exports = ScopeRef::new(file, program.facts(file).exports_scope());
        let exported =
            program.follow(&program.in_scope(exports, u32::MAX, Query::implied(old, file)));
        exported
            .decls
            .iter()
            .any(|decl| census.family.contains(decl))
    };
    let is_export =
        |decl: DeclRef| program.facts(decl.file).exports_scope() == program.decl(decl).scope;
    let is_exported = census
        .targets()
        .filter_map(|hit| hit.occurrence?.decl())
        .any(is_export);
    let package = is_exported
        .then(|| modules::package_of(program, census.target.file))
        .flatten();
    let entries = package.iter().flat_map(|package| &package.entries).copied();
    let mut public: Vec<_> = entries.filter(exports_it).collect();
    if !renaming.keep_public_name {
        let package = package.filter(|package| !package.is_private && !public.is_empty());
        let warn = |name| {
            format!(
                "`{old}` is a public name of the package {name}; keep_public_name keeps it exported"
            )
        };
        return package
            .map(|package| Consequence::Warn(warn(package.name)))
            .into_iter()
            .collect();
    }
    if public.is_empty() {
        public.extend(Some(census.target.file).filter(exports_it));
    }
    let edits: Option<Vec<_>> = public
        .iter()
        .map(|&file| Some(Consequence::Edit(file, keep_name(program, renaming, file)?)))
        .collect();
    edits.filter(|edits| !edits.is_empty()).unwrap_or_else(|| {
        vec![consequence::refuse(
            Status::Blocked,
            format!("`{old}` isn't exported in a way that a second name can be added to"),
            Vec::new(),
            "Rename it without keep_public_name.",
        )]
    })
}

/// The insertion that exports the symbol from `file` under its old name too.
fn keep_name(program: &Program, renaming: &Renaming, file: FileId) -> Option<Edit> {
    let (facts, text) = (program.facts(file), &*program.file(file).text);
    let (target, new) = (program.decl(renaming.census.target), renaming.new_name);
    let old = target.name.as_str();
    let is_type = renaming
        .census
        .family
        .iter()
        .all(|&decl| program.decl(decl).space == Space::TYPE);
    let export = if is_type { "export type" } else { "export" };
    let is_commonjs = extra(program, file).is_some()
        && facts
            .imports
            .iter()
            .any(|import| import.specifier.is_empty());
    let insert = |at: u32, text: String| Edit {
        span: Span::at(at),
        text,
        provenance: Provenance::Resolved,
    };
    let line_after = |at: u32, statement: String| {
        let end = text[at as usize..]
            .find(['\r', '\n'])
            .map_or(text.len(), |length| at as usize + length);
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let semicolon = if text.contains(';') { ";" } else { "" };
        insert(end as u32, format!("{newline}{statement}{semicolon}"))
    };
    let Some(own) = facts.named_in(facts.exports_scope(), old).last() else {
        let source = star_source(program, renaming, file)?;
        let specifier = Span::new(source.start - 1, source.end + 1).of(text);
        return Some(line_after(
            source.end,
            format!("{export} {{ {new} as {old} }} from {specifier}"),
        ));
    };
    let own = &facts[own];
    let declared = facts
        .named(old)
        .iter()
        .map(|&id| &facts[id])
        .filter(|d| d.span == own.span && d.kind != Kind::Import);
    let local = facts
        .head(own.value)
        .filter(|_| own.same_as.is_none())
        .map_or(new, |head| &facts[head].name);
    Some(
        match (declared.map(|decl| decl.extent.end).max(), is_commonjs) {
            (Some(end), false) => line_after(end, format!("{export} {{ {new} as {old} }}")),
            (Some(end), true) => {
                line_after(end, format!("module.exports.{old} = module.exports.{new}"))
            }
            (None, false) => {
                let modifier = if own.extent.of(text).starts_with("type ") {
                    "type "
                } else {
                    ""
                };
                insert(own.extent.end, format!(", {modifier}{local} as {old}"))
            }
            (None, true) => insert(own.extent.end, format!(", {old}: {local}")),
        },
    )
}

/// The specifier of the `export *` through which a file exports the symbol.
fn star_source(program: &Program, renaming: &Renaming, file: FileId) -> Option<Span> {
    let facts = program.facts(file);
    let query = Query::implied(&program.decl(renaming.census.target).name, file);
    facts[facts.exports_scope()]
        .globs
        .iter()
        .find_map(|&glob| match facts[glob] {
            Expr::Module(import)
                if !program
                    .member(&program.eval(file, glob), query)
                    .decls
                    .is_empty() =>
            {
                Some(facts[import].span)
            }
            _ => None,
        })
}
