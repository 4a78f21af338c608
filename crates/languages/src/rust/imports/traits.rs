//! Traits, which must be in scope for their methods though nothing names them.

use recut_index::facts::{Kind, RefKind};
use recut_index::linking::{Entry, Imported};
use recut_index::{DeclRef, FileId, Program, RefRef};
use recut_model::Span;

use crate::rust::notes::listed;

/// The standard library's traits outside its prelude, each on a line with its methods.
const STANDARD: &str = include_str!("traits.txt");

/// Whether the span names a member of this trait of the repository.
pub fn is_called(program: &Program, file: FileId, span: Span, of: DeclRef) -> bool {
    let (facts, body) = (program.facts(of.file), program.decl(of).body);
    let is_member = |name| body.is_some_and(|body| facts.named_in(body, name).next().is_some());
    let mut refs = program.facts(file).refs.iter();
    program.decl(of).kind == Kind::Interface
        && refs.any(|it| {
            span.covers(it.span) && matches!(it.kind, RefKind::Member(_)) && is_member(&it.name)
        })
}

pub fn implies(program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
    let (facts, holder) = (program.facts(file), entry.file);
    let inside = |span: Span| {
        facts
            .ref_ids()
            .filter(move |&id| span.covers(facts[id].span))
    };
    let find = |id| program.find(RefRef::new(file, id));
    let is_standard = matches!(
        entry.link.specifier.split("::").next(),
        Some("std" | "core" | "alloc")
    );
    let is_foreign_method = |id: recut_index::facts::RefId| {
        matches!(facts[id].kind, RefKind::Member(_))
            && facts[id].call.is_some()
            && find(id).decls.is_empty()
    };
    let name = match &entry.link.imported {
        Imported::Name(name) if name.starts_with(char::is_uppercase) => name,
        Imported::Everything => {
            return implies_glob(program, file, span, entry)
                || (entry.link.specifier.ends_with("prelude")
                    && inside(span).any(is_foreign_method));
        }
        _ => return false,
    };
    let last = program
        .facts(holder)
        .refs
        .iter()
        .rposition(|it| entry.span.covers(it.span));
    let origin = last
        .map(|id| program.find(RefRef::new(holder, recut_index::facts::RefId(id as u32))))
        .unwrap_or_default();
    let own: Vec<_> = origin
        .declarations()
        .filter(|it| program.sources.in_repository(it.file))
        .collect();
    if !own.is_empty() {
        return own.into_iter().any(|it| is_called(program, file, span, it));
    }
    let plain = name.to_lowercase();
    let mut traits = STANDARD.lines().filter_map(|it| it.split_once(' '));
    match traits.find(|it| it.0 == name) {
        Some((_, methods)) if is_standard => {
            inside(span).any(|id| listed(methods, &facts[id].name))
        }
        _ if is_standard
            && !name.ends_with("Ext")
            && !name.contains("Raw")
            && !name.starts_with("As") =>
        {
            // The traits of operators and conversions are named after their method.
            inside(span).any(|id| {
                matches!(facts[id].kind, RefKind::Member(_))
                    && facts[id].name != *name
                    && facts[id].name.replace('_', "") == plain
                    && facts[id].call.is_some()
            })
        }
        _ => inside(span).any(is_foreign_method),
    }
}

/// A glob of an enum's variants, or of a module with a trait whose method is called.
fn implies_glob(program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
    let facts = program.facts(file);
    let module =
        super::tree::parse(program, file, &entry.link.specifier).and_then(|it| it.scope(program));
    if let Some(module) = module {
        return program
            .facts(module.file)
            .decls_in(module.id)
            .any(|id| is_called(program, file, span, module.with(id)));
    }
    let is_variant = |decl: DeclRef| {
        program.owner(decl).is_some_and(|it| {
            program.decl(it).kind == Kind::Enum
                && entry
                    .link
                    .specifier
                    .ends_with(program.decl(it).name.as_str())
        })
    };
    let mut plain = facts
        .ref_ids()
        .filter(|&id| span.covers(facts[id].span) && facts[id].kind == RefKind::Name);
    plain.any(|id| {
        program
            .find(RefRef::new(file, id))
            .declarations()
            .any(&is_variant)
    })
}
