//! Declarations that are one symbol across files: globals, augmentations, and `.d.ts` twins.

use std::rc::Rc;

use recut_index::facts::{Flags, Kind, ScopeId, ScopeKind};
use recut_index::{
    DeclRef, FileId, Found, Language, Meaning, Program, Query, ScopeRef, has_word, word_offsets,
};

use super::{TypeScript, extra, modules};

/// The files that may declare globals, or augment a module, judged by their text alone.
struct Sharers(Vec<FileId>);

pub fn is_global_object(name: &str) -> bool {
    matches!(name, "window" | "globalThis" | "global" | "self")
}

/// Scripts, and files with a `declare global`, or with a `global` block inside a `declare module`.
fn may_declare_globals(text: &str, _: &()) -> bool {
    let starts_module = |line: &str| line.starts_with("import ") || line.starts_with("export ");
    let opens_block = |at: usize| {
        let after = text[at + "global".len()..].trim_start();
        text[..at].trim_end().ends_with("declare") || after.starts_with('{')
    };
    !text.lines().any(starts_module) || word_offsets(text, "global").any(opens_block)
}

fn sharers(program: &Program, global: bool) -> Option<Rc<Sharers>> {
    let (sources, language) = (program.sources, Some(&TypeScript as &dyn Language));
    match global {
        true => program.memo("globals", || {
            Sharers(sources.search_for(language, &(), may_declare_globals))
        }),
        false => program.memo("augmentations", || {
            Sharers(sources.containing(language, &["declare module"]))
        }),
    }
}

/// The scopes of other files in which `name` may be declared: global ones, or else augmentations.
fn shared_scopes(program: &Program, name: &str, global: bool) -> Vec<ScopeRef> {
    let Some(sharers) = sharers(program, global) else {
        return Vec::new();
    };
    let holds_name = |&file: &FileId| has_word(program.sources.text(file), name);
    let scopes = |&file: &FileId| {
        let ids = extra(program, file).map_or(Vec::new(), |extra| match global {
            true => extra
                .global_scopes
                .iter()
                .copied()
                .chain(extra.is_script.then_some(ScopeId::FILE))
                .collect(),
            false => extra.augmentations.clone(),
        });
        ids.into_iter().map(move |id| ScopeRef::new(file, id))
    };
    let files: Vec<_> = sharers.0.iter().copied().filter(holds_name).collect();
    program.sources.preload(&files);
    files.iter().flat_map(scopes).collect()
}

fn declared(program: &Program, query: Query, global: bool) -> Found {
    let mut found = Found::default();
    for scope in shared_scopes(program, query.name, global) {
        found.join(program.declared_in(scope, u32::MAX, query));
    }
    found
}

/// A global that the repository declares, where the library has none of that name.
pub fn find(program: &Program, query: Query) -> Option<Found> {
    let in_library =
        !program.sources.in_repository(query.file) || program.in_prelude(query).exists();
    (!in_library)
        .then(|| declared(program, query, true))
        .filter(Found::exists)
}

/// Whether it is at the top of a script or of `declare global`.
pub fn is_global(program: &Program, decl: DeclRef) -> bool {
    let scope = program.decl(decl).scope;
    let is_there = |extra: &super::Extra| {
        (extra.is_script && scope == ScopeId::FILE) || extra.global_scopes.contains(&scope)
    };
    program.sources.in_repository(decl.file) && extra(program, decl.file).is_some_and(is_there)
}

/// The declarations in other files that merge with this one.
fn merged_elsewhere(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let own = program.decl(decl);
    let query = Query::implied(&own.name, decl.file);
    let decls = |found: Found| found.decls.into_iter().map(|(other, _)| other);
    if own.name.is_empty() || !program.sources.in_repository(decl.file) {
        return Vec::new();
    }
    if is_global(program, decl) {
        let merges = |other: &DeclRef| {
            matches!(program.decl(*other).kind, Kind::Interface | Kind::Namespace)
        };
        let all = decls(declared(program, query, true)).chain(decls(program.in_prelude(query)));
        return all.filter(|other| merges(&decl) && merges(other)).collect();
    }
    let mut merged = own.same_as.map_or(Vec::new(), |origin| {
        program.meaning(decl.with(origin)).decls
    });
    merged.extend(namespace_export(program, decl).decls);
    if own.scope == ScopeId::FILE && own.is(Flags::EXPORTED) {
        let augments = |other: &DeclRef| {
            let origin = program.decl(*other).same_as;
            origin.is_some_and(|origin| program.meaning(other.with(origin)).decls.contains(&decl))
        };
        merged.extend(decls(declared(program, query, false)).filter(augments));
    }
    let is_exported = program
        .facts(decl.file)
        .named_in(program.facts(decl.file).exports_scope(), &own.name)
        .next()
        .is_some();
    if is_exported && program.owner(decl).is_none() && program.scope_kind(decl) == ScopeKind::Module
    {
        for twin in modules::twins(program, decl.file) {
            let exports = ScopeRef::new(twin, program.facts(twin).exports_scope());
            merged.extend(
                program
                    .follow(&program.declared_in(exports, u32::MAX, query))
                    .decls,
            );
        }
    }
    merged
}

pub fn parts(program: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
    let mut parts = program.common_parts(of);
    for other in merged_elsewhere(program, of) {
        let kind = program.decl(other).kind;
        if (kind.is_type() || kind == Kind::Namespace) && !parts.contains(&other) {
            parts.push(other);
        }
    }
    Some(parts)
}

pub fn related(program: &Program, decl: DeclRef) -> Option<Meaning> {
    let mut meaning = program.common_related(decl);
    if program.decl(decl).kind != Kind::Import {
        meaning.join(program.follow(&Found::of(merged_elsewhere(program, decl))));
    }
    Some(meaning)
}

/// What the blocks of one namespace export under one name is one symbol.
fn namespace_export(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let namespace = program
        .owner(decl)
        .filter(|&owner| program.decl(owner).kind == Kind::Namespace);
    match namespace.filter(|_| own.is(Flags::EXPORTED)) {
        Some(namespace) => {
            let members = program.members_named(namespace, Query::implied(&own.name, decl.file));
            let is_static = |member: &DeclRef| program.decl(*member).is(Flags::STATIC);
            program.follow(&Found::of(members.into_iter().filter(is_static)))
        }
        None => Meaning::default(),
    }
}
