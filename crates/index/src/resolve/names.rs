//! Plain names, globs and imports.

use super::*;
use crate::facts::{Flags, Kind, RefKind};

impl Program<'_> {
    /// The declarations that a reference meets first.
    pub fn find(&self, reference: RefRef) -> Found {
        let find = || {
            let language = self.language(reference.file);
            let own = language.resolve(self, reference);
            let native = own.unwrap_or_else(|| self.common_resolve(reference));
            self.answered(reference, &native).unwrap_or(native)
        };
        let found = self.found.get(reference, find);
        found.unwrap_or_else(|| Found::doubtful(Doubt::Unresolved))
    }

    pub fn query(&self, reference: RefRef) -> Query<'_> {
        let facts = self.reference(reference);
        Query {
            name: &facts.name,
            space: facts.space,
            file: reference.file,
            reference: Some(reference),
        }
    }

    pub fn common_resolve(&self, reference: RefRef) -> Found {
        let (facts, query) = (self.reference(reference), self.query(reference));
        match facts.kind {
            RefKind::Name => self.lookup(reference.with(facts.scope), facts.span.start, query),
            RefKind::Member(receiver) => self.member(&self.eval(reference.file, receiver), query),
            RefKind::Keyword(call) => self.keyword_parameter(reference.file, call, query.name),
            RefKind::Custom(_) => Found::doubtful(Doubt::Unresolved),
        }
    }

    /// Looks a plain name up from `offset` in `scope`, outwards.
    pub fn lookup(&self, scope: ScopeRef, offset: u32, query: Query) -> Found {
        // A glob that can't be read may hide any name further out.
        let mut clouded = Found::default();
        for id in self.facts(scope.file).scope_chain(scope.id) {
            let mut found = self.in_scope(scope.with(id), offset, query);
            if !found.decls.is_empty() || (!found.outside && found.exists()) {
                found.doubt = found
                    .doubt
                    .max(clouded.doubt.filter(|&d| d == Doubt::Unresolved));
                return found;
            }
            clouded.join(found);
        }
        let outer = self.sources.outer_scope(scope.file);
        let own = outer.map(|outer| self.lookup(outer, u32::MAX, query));
        let own = own.or_else(|| self.language(scope.file).global(self, query));
        let mut found = own.unwrap_or_else(|| self.common_global(query));
        found.doubt = found
            .doubt
            .max(clouded.doubt.filter(|&d| d == Doubt::Unresolved));
        found
    }

    /// A name of the prelude, or else one declared somewhere outside.
    pub fn common_global(&self, query: Query) -> Found {
        let found = self.in_prelude(query);
        if found.exists() {
            found
        } else {
            Found::outside_item(query.name)
        }
    }

    pub fn in_prelude(&self, query: Query) -> Found {
        let prelude = self.sources.prelude(self.language(query.file));
        self.declared_in(ScopeRef::new(prelude, ScopeId::FILE), u32::MAX, query)
    }

    /// A scope's own declarations of the name that are visible at `offset`.
    pub fn declared_in(&self, scope: ScopeRef, offset: u32, query: Query) -> Found {
        let facts = self.facts(scope.file);
        let visible = |id: &DeclId| {
            facts[*id].space.intersects(query.space) && facts[*id].visible_from <= offset
        };
        let all: Vec<_> = facts
            .named_in(scope.id, query.name)
            .filter(visible)
            .collect();
        let shadowing = all.iter().filter(|&&id| facts[id].is(Flags::SHADOWS));
        match shadowing.max_by_key(|&&id| facts[id].visible_from) {
            Some(&latest) => Found::of([scope.with(latest)]),
            None => Found::of(all.into_iter().map(|id| scope.with(id))),
        }
    }

    /// A scope's own declarations of the name or, failing those, what its globs bring in.
    pub fn in_scope(&self, scope: ScopeRef, offset: u32, query: Query) -> Found {
        let own = self.declared_in(scope, offset, query);
        if own.exists() {
            own
        } else {
            self.in_globs(scope, query)
        }
    }

    /// The files of the modules that these globs of `file` would take `name` from.
    pub fn globbed(
        &self,
        file: FileId,
        globs: impl Iterator<Item = ExprId>,
        name: &str,
    ) -> Vec<FileId> {
        let mut files = Vec::new();
        for glob in globs {
            for source in self.eval(file, glob).values() {
                if let Value::Module(module) = source
                    && self.language(file).glob_admits(self, source, name)
                {
                    files.extend(module.scopes.iter().map(|scope| scope.file));
                }
            }
        }
        files
    }

    pub fn in_globs(&self, scope: ScopeRef, query: Query) -> Found {
        let globs = &self.facts(scope.file)[scope.id].globs;
        if globs.is_empty() {
            return Found::default();
        }
        let key = (scope, Name::from(query.name));
        if self.open_globs.borrow().contains(&key) {
            return Found::default();
        }
        self.open_globs.borrow_mut().push(key);
        let language = self.language(scope.file);
        let (mut certain, mut possible) = (Found::default(), Found::default());
        for &glob in globs {
            let sources = self.eval(scope.file, glob);
            let admitted = sources.values().iter();
            for source in admitted.filter(|source| language.glob_admits(self, source, query.name)) {
                let found = self.member_of(source, query);
                if !found.decls.is_empty() || (found.exists() && !found.outside) {
                    certain.join(found);
                } else if found.outside || found.doubt == Some(Doubt::Unresolved) {
                    possible.join(found);
                }
            }
        }
        self.open_globs.borrow_mut().pop();
        if certain.exists() { certain } else { possible }
    }

    /// The symbol that a reference stands for.
    pub fn meaning(&self, reference: RefRef) -> Meaning {
        let follow = || {
            let mut meaning = self.follow(&self.find(reference));
            meaning.from_server |= self.has_answer(reference);
            meaning
        };
        self.meanings.get(reference, follow).unwrap_or_default()
    }

    /// Follows the imports among what a lookup found.
    pub fn follow(&self, found: &Found) -> Meaning {
        let mut meaning = Meaning {
            outside: found.outside,
            doubt: found.doubt,
            misses: found.misses.clone(),
            ..Meaning::default()
        };
        for &(decl, _) in &found.decls {
            if !self.sources.in_repository(decl.file) {
                meaning.outside = true;
                continue;
            }
            let facts = self.decl(decl);
            if facts.kind != Kind::Import || facts.same_as.is_none() {
                meaning.join(Meaning {
                    decls: vec![decl],
                    ..Meaning::default()
                });
            }
            if let Some(origin) = facts.same_as {
                meaning.join(self.meaning(decl.with(origin)));
            }
        }
        meaning
    }

    /// The declarations in the same scope that are the same symbol: overload signatures, a getter
    /// and its setter, a variable assigned twice. `decl` is among them.
    pub fn merged_with(&self, decl: DeclRef) -> Vec<DeclRef> {
        const DISTINCT: Flags = Flags::SHADOWS.union(Flags::OVERLOADS);
        let (facts, own) = (self.facts(decl.file), self.decl(decl));
        if own.name.is_empty() || own.is(DISTINCT) {
            return vec![decl];
        }
        let is_member = self.scope_kind(decl) == ScopeKind::Members;
        let merges = |other: &DeclRef| {
            let facts = self.decl(*other);
            facts.space.intersects(own.space)
                && !facts.is(DISTINCT)
                && (!is_member || self.language(decl.file).overrides(self, decl, *other))
        };
        let namesakes = facts.named_in(own.scope, &own.name).map(|id| decl.with(id));
        namesakes
            .filter(|other| *other == decl || merges(other))
            .collect()
    }

    /// What an import specifier names.
    pub fn module(&self, file: FileId, import: ImportId) -> Type {
        let specifier = &self.facts(file)[import].specifier;
        let resolve = || self.language(file).module(self, file, specifier);
        self.modules
            .get(InFile::new(file, import), resolve)
            .unwrap_or_else(Type::unknown)
    }

    /// The module made of what these files export.
    pub fn module_of(&self, key: &str, files: &[FileId]) -> Type {
        let scope = |&file: &FileId| ScopeRef::new(file, self.facts(file).exports_scope());
        Type::from(Value::Module(Module {
            key: key.into(),
            scopes: files.iter().map(scope).collect(),
        }))
    }
}
