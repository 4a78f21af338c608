//! The search for one name through scopes, imports and globs.

use recut_index::facts::{DeclId, Kind, ScopeId, ScopeKind, Space};
use recut_index::{DeclRef, Doubt, Found, Program, Query, ScopeRef, Type, Value};

use super::{agreed, at_root, constant_for, in_outside, is_certain, is_local, of_crate, origin};
use crate::rust::notes::{self, CONDITIONAL, ITEMS, LABEL, LIFETIME, MACRO, Role, notes};
use crate::rust::{cargo, macros, modules, standard};

/// One name being looked for.
pub struct Search<'a, 's> {
    program: &'a Program<'s>,
    query: Query<'a>,
    skips_locals: bool,
    /// The scopes whose globs were read, as they may form a cycle.
    globbed: Vec<ScopeRef>,
    /// The macros whose callers were visited.
    expanded: Vec<DeclRef>,
}

impl<'a, 's> Search<'a, 's> {
    pub fn new(program: &'a Program<'s>, query: Query<'a>) -> Self {
        Self {
            program,
            query,
            skips_locals: false,
            globbed: Vec::new(),
            expanded: Vec::new(),
        }
    }

    pub fn items(program: &'a Program<'s>, query: Query<'a>) -> Self {
        Self {
            skips_locals: true,
            ..Self::new(program, query)
        }
    }

    fn is_use_head(&self) -> bool {
        let role = self
            .query
            .reference
            .and_then(|reference| notes::role(self.program, reference));
        role == Some(Role::UseHead)
    }

    /// Looks outwards from `offset` in `scope`.
    pub fn plain(&mut self, scope: ScopeRef, offset: u32) -> Found {
        let (program, facts) = (self.program, self.program.facts(scope.file));
        if self.is_use_head() && cargo::package_of(program, scope.file).is_2015 {
            let found = at_root(program, scope, self.query);
            if found.exists() {
                return found;
            }
        }
        let mut clouded = Found::default();
        for id in facts
            .scope_chain(scope.id)
            .filter(|&id| facts[id].kind != ScopeKind::Members)
        {
            let found = self.in_scope(scope.with(id), offset, scope);
            if is_certain(&found) {
                return found;
            }
            clouded.join(found);
            if let Some(found) = self.beyond(scope.with(id), offset) {
                return found;
            }
            if facts[id].kind == ScopeKind::Module {
                break;
            }
        }
        self.global(scope, offset, clouded)
    }

    /// Where the search goes on from the body of a macro or from an included file.
    fn beyond(&mut self, scope: ScopeRef, offset: u32) -> Option<Found> {
        let (program, facts) = (self.program, self.program.facts(scope.file));
        if scope.id == ScopeId::FILE {
            let includer = *modules::loaders(program, scope.file).includers.first()?;
            return (!self.globbed.contains(&includer)).then(|| self.plain(includer, u32::MAX));
        }
        let rule = notes(program, scope.file)
            .rules
            .iter()
            .find(|rule| rule.scope == scope.id)?;
        // Locals are those around the definition, and items are those around each caller.
        let outer = facts.scope_chain(scope.id).filter(|_| !self.skips_locals);
        if let Some(local) = outer
            .into_iter()
            .find_map(|id| self.local(scope.with(id), offset))
        {
            return Some(Found::of([local]));
        }
        let owner = scope.with(rule.owner);
        if self.expanded.contains(&owner) {
            return Some(Found::default());
        }
        self.expanded.push(owner);
        let skipped = std::mem::replace(&mut self.skips_locals, true);
        let mut meanings = Vec::new();
        for (file, invocation) in macros::callers(program, scope.file, rule) {
            let name = &program.facts(file)[invocation.name];
            self.globbed.clear();
            meanings.push(self.plain(ScopeRef::new(file, name.scope), name.span.start));
        }
        self.skips_locals = skipped;
        meanings.retain(|found| found.exists() || found.doubt.is_some());
        (!meanings.is_empty()).then(|| agreed(program, meanings))
    }

    fn local(&self, scope: ScopeRef, offset: u32) -> Option<DeclRef> {
        let facts = self.program.facts(scope.file);
        let named = facts
            .named_in(scope.id, self.query.name)
            .map(|id| scope.with(id));
        let visible = named.filter(|&decl| {
            let own = &facts[decl.id];
            is_local(self.program, decl)
                && own.space.intersects(self.query.space)
                && own.visible_from <= offset
        });
        let latest = visible.max_by_key(|decl| facts[decl.id].visible_from)?;
        constant_for(self.program, latest)
            .is_none()
            .then_some(latest)
    }

    fn global(&mut self, scope: ScopeRef, offset: u32, clouded: Found) -> Found {
        let (program, query) = (self.program, self.query);
        if query.space.intersects(MACRO) {
            let found = macros::by_text(program, scope, offset, query.name);
            if found.exists() {
                return found;
            }
        }
        if query.space.intersects(Space::TYPE) {
            let external = modules::external_crate(program, scope.file, query.name).map(of_crate);
            if let Some(found) = external.or_else(|| self.renamed_crate(scope)) {
                return found;
            }
        }
        let known = standard::item(program, "", query);
        let is_plainly_outside =
            query.space == MACRO || matches!(query.name, "clippy" | "rustfmt" | "diagnostic");
        match known {
            Some(found) => Found {
                doubt: clouded.doubt.filter(|_| !self.is_use_head()),
                ..found
            },
            None if clouded.outside => clouded,
            None if is_plainly_outside => Found::outside(Type::unknown()),
            None if (LIFETIME | LABEL).contains(query.space) => Found::default(),
            None => Found::doubtful(Doubt::Unresolved),
        }
    }

    /// `extern crate a as b;` in the root names a crate for every module.
    fn renamed_crate(&self, scope: ScopeRef) -> Option<Found> {
        let program = self.program;
        modules::roots(program, scope).into_iter().find_map(|root| {
            let facts = program.facts(root.file);
            let is_crate = |&id: &DeclId| {
                facts[id].kind == Kind::Import
                    && facts[id]
                        .extent
                        .of(&program.file(root.file).text)
                        .contains("extern crate")
            };
            let id = facts.named_in(root.id, self.query.name).find(is_crate)?;
            Some(Found::of([root.with(id)]))
        })
    }

    /// What a scope declares, imports or has from its globs, as seen from `user`.
    pub fn in_scope(&mut self, scope: ScopeRef, offset: u32, user: ScopeRef) -> Found {
        if self.program.file(scope.file).problem.is_some() {
            return Found::doubtful(Doubt::Unresolved);
        }
        if let Some(local) = self.local(scope, offset).filter(|_| !self.skips_locals) {
            return Found::of([local]);
        }
        let own = self.declared(scope, offset, &|_| true);
        if own.exists() || own.doubt.is_some() {
            return own;
        }
        let is_crate =
            || modules::external_crate(self.program, scope.file, self.query.name).is_some();
        if self.is_use_head() && self.query.space == Space::TYPE && is_crate() {
            return own;
        }
        self.in_globs(scope, user)
    }

    fn declared(
        &mut self,
        scope: ScopeRef,
        offset: u32,
        admits: &dyn Fn(DeclRef) -> bool,
    ) -> Found {
        let (program, facts) = (self.program, self.program.facts(scope.file));
        let asker = self
            .query
            .reference
            .filter(|asker| asker.file == scope.file);
        let asker = asker.map(|asker| facts[asker.id].span);
        let named = facts
            .named_in(scope.id, self.query.name)
            .map(|id| scope.with(id));
        let named = named.filter(|&decl| {
            let own = &facts[decl.id];
            let imports_itself =
                own.kind == Kind::Import && asker.is_some_and(|span| own.extent.covers(span));
            own.space.intersects(self.query.space)
                && !is_local(program, decl)
                && !imports_itself
                && admits(decl)
        });
        let (imports, mut items): (Vec<_>, Vec<_>) =
            named.partition(|decl| facts[decl.id].kind == Kind::Import);
        macros::drop_shadowed(program, &mut items, offset);
        let is_settled = items.iter().any(|decl| !facts[decl.id].is(CONDITIONAL));
        let mut found = Found::of(items);
        let mut outside = Found::default();
        for import in imports.into_iter().filter(|_| !is_settled) {
            let imported = self.imported(import);
            match imported.decls.is_empty() && !facts[import.id].is(CONDITIONAL) {
                true => outside.join(imported),
                false => found.join(imported),
            }
        }
        if found.exists() {
            return found;
        }
        found.join(outside);
        if !found.exists() && self.query.space != MACRO {
            for inner in macros::expansions(program, scope, self.query.name) {
                found.join(Search::items(program, self.query).declared_once(inner));
            }
        }
        found
    }

    fn declared_once(&self, scope: ScopeRef) -> Found {
        let facts = self.program.facts(scope.file);
        let mut found = Found::default();
        for decl in facts
            .named_in(scope.id, self.query.name)
            .map(|id| scope.with(id))
        {
            match facts[decl.id].kind {
                Kind::Import => found.join(self.imported(decl)),
                _ if is_local(self.program, decl)
                    || !facts[decl.id].space.intersects(self.query.space) => {}
                _ => found.join(Found::of([decl])),
            }
        }
        found
    }

    /// What an import brings into the namespace that is searched. An alias is a symbol of its own.
    pub fn imported(&self, import: DeclRef) -> Found {
        let program = self.program;
        let Some(&last) = notes(program, import.file).imported.get(&import.id) else {
            return Found::of([import]);
        };
        let mut found = program.find(import.with(last));
        let had_any = !found.decls.is_empty();
        found.decls.retain(|&(decl, _)| {
            program
                .decl(origin(program, decl))
                .space
                .intersects(self.query.space)
        });
        let is_module = found.values.any(|value| matches!(value, Value::Module(_)));
        if (had_any && found.decls.is_empty())
            || (is_module && !self.query.space.intersects(Space::TYPE))
        {
            return Found::default();
        }
        match program.decl(import).same_as {
            Some(_) => found,
            None => Found::of([import]),
        }
    }

    fn in_globs(&mut self, scope: ScopeRef, user: ScopeRef) -> Found {
        let program = self.program;
        let mut globs = notes(program, scope.file)
            .globs
            .iter()
            .filter(|glob| glob.scope == scope.id)
            .peekable();
        if globs.peek().is_none()
            || self.globbed.contains(&scope)
            || !self.query.space.intersects(ITEMS)
        {
            return Found::default();
        }
        self.globbed.push(scope);
        let (mut certain, mut possible) = (Found::default(), Found::default());
        for glob in globs.filter(|glob| modules::is_visible(program, glob.visibility, scope, user))
        {
            for source in program.eval(scope.file, glob.source).values() {
                let found = self.through_glob(source, scope, user);
                if is_certain(&found) {
                    &mut certain
                } else {
                    &mut possible
                }
                .join(found);
            }
        }
        if certain.exists() { certain } else { possible }
    }

    fn through_glob(&mut self, source: &Value, importer: ScopeRef, user: ScopeRef) -> Found {
        let program = self.program;
        match source {
            Value::Module(module) => {
                let scope = module.scopes[0];
                let admits = |decl| {
                    let visibility = notes::visibility(program, decl);
                    [importer, user]
                        .iter()
                        .all(|&from| modules::is_visible(program, visibility, scope, from))
                };
                let mut found = self.declared(scope, u32::MAX, &admits);
                // A private item still hides what the module's own globs bring in.
                if !found.exists() && !self.declared(scope, u32::MAX, &|_| true).exists() {
                    found.join(self.in_globs(scope, user));
                }
                if program.file(scope.file).problem.is_some() {
                    found.doubt = Some(Doubt::Unresolved);
                }
                found
            }
            Value::Type(decl) | Value::Instance(decl, _) => {
                let body = program.decl(*decl).body.map(|body| decl.with(body));
                body.map(|body| self.declared_once(body))
                    .unwrap_or_default()
            }
            Value::Outside(outside) => Found {
                doubt: Some(Doubt::OutsideObject),
                ..in_outside(program, outside, self.query)
            },
            _ => Found::doubtful(Doubt::Unresolved),
        }
    }
}
