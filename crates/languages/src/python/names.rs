//! Plain names, and the declarations that must keep one name.

use recut_index::facts::{Expr, Flags, Kind, RefKind, ScopeId, ScopeKind, Space};
use recut_index::{DeclRef, Found, Meaning, Program, Query, RefRef, ScopeRef};

use super::notes::{FIXTURE, Notes, is_mangled};
use super::{fixtures, keywords, members, modules};
use crate::paths;

pub fn resolve(program: &Program, reference: RefRef) -> Option<Found> {
    let own = program.reference(reference);
    match own.kind {
        // A `parametrize` mark on a class or a module stands in for the fixtures of its names.
        RefKind::Name if own.space == Space::TYPE => Some(fixtures::requested(program, reference)),
        RefKind::Name => plain_name(program, reference),
        RefKind::Member(_) if is_mangled(&own.name) => members::private(program, reference),
        RefKind::Member(_) => None,
        RefKind::Keyword(call) => Some(keywords::parameter(
            program,
            reference.with(call),
            &own.name,
        )),
        RefKind::Custom(_) => Some(fixtures::requested(program, reference)),
    }
}

fn plain_name(program: &Program, reference: RefRef) -> Option<Found> {
    let (facts, own) = (program.facts(reference.file), program.reference(reference));
    let (query, offset) = (program.query(reference), own.span.start);
    let (scope, module) = (reference.with(own.scope), reference.with(ScopeId::FILE));
    let is_late = own.space.contains(Space::TYPE);
    if is_mangled(&own.name)
        && let Some((body, _)) = Notes::of(program, reference.file).class_at(offset)
    {
        let mut found = program.common_resolve(reference);
        let is_inside =
            |decl: DeclRef| decl.file == reference.file && body.covers(program.decl(decl).span);
        found.decls.retain(|(decl, _)| is_inside(*decl));
        return Some(found);
    }
    match facts[own.scope].kind {
        ScopeKind::Members if !program.declared_in(scope, offset, query).exists() => {
            let later = program.declared_in(scope, u32::MAX, query);
            // A class that binds the name later skips the functions around it.
            let from = if later.exists() && !is_late {
                module
            } else {
                scope
            };
            let found = program.lookup(from, offset, query);
            Some(if found.decls.is_empty() && later.exists() && is_late {
                later
            } else {
                found
            })
        }
        // Until the module binds a name, it means what a star import or the builtins make it.
        ScopeKind::Module if !is_late => {
            let mut bindings = facts.named_in(own.scope, &own.name);
            if bindings.any(|id| facts[id].extent.end <= offset) {
                return None;
            }
            let mut earlier = program.in_globs(module, query);
            if earlier.decls.is_empty() {
                earlier = program.in_prelude(query);
            }
            earlier.exists().then_some(earlier)
        }
        _ => None,
    }
}

/// The same declaration in a module's stub, or in a stub's module.
pub fn twins(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let path = program.path(decl.file);
    let other = match paths::extension(path) {
        "py" => program.sources.find(&format!("{path}i")),
        "pyi" => program.sources.find(&path[..path.len() - 1]),
        _ => None,
    };
    let (Some(other), own) = (other, program.decl(decl)) else {
        return Vec::new();
    };
    let scopes = match program.owner(decl) {
        None if own.scope == ScopeId::FILE => vec![ScopeId::FILE],
        None => Vec::new(),
        Some(owner) => {
            let owners = twins(program, owner).into_iter();
            owners.filter_map(|twin| program.decl(twin).body).collect()
        }
    };
    let facts = program.facts(other);
    let namesakes = scopes
        .into_iter()
        .flat_map(|scope| facts.named_in(scope, &own.name));
    namesakes.map(|id| DeclRef::new(other, id)).collect()
}

pub fn is_constructor(name: &str) -> bool {
    matches!(name, "__init__" | "__new__")
}

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let mut meaning = match program.owner(decl) {
        Some(function) if own.kind == Kind::Parameter => parameter_family(program, decl, function),
        _ => program.common_related(decl),
    };
    let mut more = Found::of(twins(program, decl));
    if own.is(FIXTURE) {
        more.join(Found::of(fixtures::overridden(program, decl)));
    }
    if own.scope == ScopeId::FILE {
        more.join(starred_later(program, decl));
    }
    meaning.join(program.follow(&more));
    meaning
}

fn parameter_family(program: &Program, param: DeclRef, function: DeclRef) -> Meaning {
    let name = &program.decl(function).name;
    let mut found = Found::of(program.merged_with(param));
    if name.is_empty() || !program.decl(param).is(Flags::NAMED) {
        return program.follow(&found);
    }
    // A constructor is called by its own class's name, so it needn't agree with its base's.
    let functions = match program
        .owner_type(function)
        .filter(|_| is_constructor(name))
    {
        Some(class) => ["__init__", "__new__"]
            .iter()
            .flat_map(|name| program.members_named(class, Query::implied(name, class.file)))
            .collect(),
        None => program.related(function).decls,
    };
    for function in functions {
        let params = program.decl(function).params.iter();
        let params = params.map(|&id| function.with(id));
        found.join(Found::of(params.filter(|&other| {
            program.decl(other).name == program.decl(param).name
                && program.decl(other).is(Flags::NAMED)
        })));
    }
    program.follow(&found)
}

/// What star imports put in a declaration's place after it is made, or instead of it.
fn starred_later(program: &Program, decl: DeclRef) -> Found {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let mut found = Found::default();
    for &glob in &facts[ScopeId::FILE].globs {
        let Expr::Module(import) = facts[glob] else {
            continue;
        };
        let is_fallback = Notes::of(program, decl.file).is_handler(own.span.start);
        if facts[import].span.start < own.span.start && !is_fallback {
            continue;
        }
        for source in program.eval(decl.file, glob).values() {
            if modules::star_admits(program, source, &own.name) {
                let imported = program.member_of(source, Query::implied(&own.name, decl.file));
                found.decls.extend(imported.decls);
            }
        }
    }
    found
}

pub fn module_scope(file: recut_index::FileId) -> ScopeRef {
    ScopeRef::new(file, ScopeId::FILE)
}
