//! Writes a type so that it means the same at another place.

use recut_index::facts::{Kind, ScopeId, Space};
use recut_index::{DeclRef, Query, ScopeRef};
use recut_model::Span;

use super::{Named, SCALARS, Ty, module_of};
use crate::parsed::{Parsed, enclosing, field, is_listed};
use crate::syntax::span;

impl Ty {
    /// How it is written in the module of `place`, with the imports that are there.
    pub fn spell(&self, at: &Parsed, place: Span) -> Option<String> {
        let inner = self.inner().iter().map(|one| one.spell(at, place));
        let inner: Vec<_> = inner.collect::<Option<_>>()?;
        Some(match self {
            Ty::Ref(is_mutable, lifetime, _) => {
                let gap = if lifetime.is_empty() { "" } else { " " };
                format!(
                    "&{lifetime}{gap}{}{}",
                    if *is_mutable { "mut " } else { "" },
                    inner[0]
                )
            }
            Ty::Tuple(_) if inner.len() == 1 => format!("({},)", inner[0]),
            Ty::Tuple(_) => format!("({})", inner.join(", ")),
            Ty::Slice(_) => format!("[{}]", inner[0]),
            Ty::Array(_, length)
                if length.parse::<u64>().is_ok()
                    || visible(at, place, length, Space::VALUE).len() == 1 =>
            {
                format!("[{}; {length}]", inner[0])
            }
            Ty::Opaque(file, text) if *file == at.file => text.clone(),
            Ty::Named(named) => match [&named.lifetimes[..], &inner].concat() {
                all if all.is_empty() => named.spell(at, place)?,
                all => format!("{}<{}>", named.spell(at, place)?, all.join(", ")),
            },
            _ => return None,
        })
    }
}

/// What a name means among the items of the module of `place`.
fn visible(at: &Parsed, place: Span, name: &str, space: Space) -> Vec<DeclRef> {
    let module =
        enclosing(at.at(place), &["mod_item"]).and_then(|module| at.decl(field(module, "name")?));
    let scope = module
        .and_then(|module| at.program.decl(module).body)
        .unwrap_or(ScopeId::FILE);
    let query = Query {
        space,
        ..Query::implied(name, at.file)
    };
    let found = at
        .program
        .in_scope(ScopeRef::new(at.file, scope), u32::MAX, query);
    let mut decls = at.program.follow(&found).decls;
    decls.retain(|&decl| at.program.decl(decl).kind != Kind::Import);
    decls
}

impl Named {
    fn spell(&self, at: &Parsed, place: Span) -> Option<String> {
        let program = at.program;
        let text = self.origin.map_or(&self.name[..], |(file, path)| {
            path.of(&program.file(file).text)
        });
        let is_beside = self.origin.is_some_and(|(file, path)| {
            file == at.file && module_of(at, path) == module_of(at, place)
        });
        if self
            .decl
            .is_some_and(|decl| decl.file == at.file && at.is_local(decl))
        {
            let is_parameter = self
                .decl
                .is_some_and(|decl| program.decl(decl).kind == Kind::TypeParameter);
            return is_parameter.then(|| self.name.clone());
        }
        if is_beside
            || is_listed(SCALARS, text)
            || text.starts_with("std::")
            || text.starts_with("core::")
        {
            return Some(text.to_owned());
        }
        let seen = visible(at, place, &self.name, Space::TYPE);
        let Some(decl) = self.decl else {
            let is_free = seen
                .iter()
                .all(|decl| !program.sources.in_repository(decl.file));
            // Without `std`, only these are in the prelude.
            let is_there = is_listed("str Option Result", text)
                || (is_listed("String Vec Box", text) && crate::parsed::has_word(at.text, text))
                || (is_listed("String Vec Box", text)
                    && program.files_with(&crate::rust::Rust, "no_std").is_empty());
            return (is_free && is_there).then(|| text.to_owned());
        };
        if seen == [decl] {
            return Some(self.name.clone());
        }
        // The file may already reach it by a path.
        let refs = program
            .facts(at.file)
            .refs
            .iter()
            .filter(|one| one.name == self.name);
        let mentions = refs
            .map(|one| one.span)
            .filter(|name| at.decl_at(name.start) == Some(decl));
        let paths = mentions.filter_map(|name| {
            at.at(name).parent().filter(|path| {
                path.kind().starts_with("scoped_") && path.end_byte() == name.end as usize
            })
        });
        let mut paths = paths.filter(|&path| {
            module_of(at, span(path)) == module_of(at, place)
                && enclosing(path, &["use_declaration"]).is_none()
        });
        paths.next().map(|path| at.source(path).to_owned())
    }
}
