//! Plain names and the items of modules: scopes, namespaces, imports and globs.

use recut_index::facts::{DeclId, Flags, Kind, RefKind, ScopeId, ScopeKind, Space};
use recut_index::{
    DeclRef, Doubt, Found, Outside, OutsideKind, Program, Query, RefRef, ScopeRef, Type, Value,
};

use super::notes::{
    self, BARE, CONDITIONAL, CONSTANT, FIELD, ITEMS, LABEL, LIFETIME, MACRO, METAVARIABLE, Role,
    notes,
};
use super::{cargo, macros, members, modules, standard};

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let (own, query) = (program.reference(reference), program.query(reference));
    let scope = reference.with(own.scope);
    if own.name.starts_with('$') {
        return Found::of(metavariable(program, scope, &own.name));
    }
    match notes::role(program, reference) {
        Some(Role::Unescaped(decl)) => Found::of([reference.with(decl)]),
        Some(Role::Link) => link(program, reference),
        Some(Role::Global) => {
            let external = modules::external_crate(program, reference.file, &own.name);
            external.map_or_else(|| at_root(program, scope, query), of_crate)
        }
        _ => super::input::meaning(program, reference)
            .unwrap_or_else(|| as_written(program, reference, own.space)),
    }
}

/// What a reference means if it is the code that it looks like, in this namespace.
pub fn as_written(program: &Program, reference: RefRef, space: Space) -> Found {
    let (own, query) = (
        program.reference(reference),
        Query {
            space,
            ..program.query(reference)
        },
    );
    match own.kind {
        RefKind::Member(receiver) => {
            members::of(program, &program.eval(reference.file, receiver), query)
        }
        _ => {
            let search = |query| {
                Search::new(program, query).plain(reference.with(own.scope), own.span.start)
            };
            let found = search(query);
            let may_be_constant =
                !is_certain(&found) && notes::role(program, reference) == Some(Role::Argument);
            let constant = may_be_constant.then(|| {
                search(Query {
                    space: Space::VALUE,
                    ..query
                })
            });
            constant.filter(is_certain).unwrap_or(found)
        }
    }
}

pub fn metavariable(program: &Program, scope: ScopeRef, name: &str) -> Option<DeclRef> {
    let facts = program.facts(scope.file);
    let mut visible = facts
        .scope_chain(scope.id)
        .flat_map(|id| facts.named_in(id, name));
    visible
        .find(|&id| facts[id].kind == METAVARIABLE)
        .map(|id| scope.with(id))
}

/// A link that leads nowhere is prose, and one that could be two things means the first.
fn link(program: &Program, reference: RefRef) -> Found {
    let own = program.reference(reference).space;
    let spaces = [Space::TYPE, Space::VALUE, MACRO, FIELD]
        .into_iter()
        .filter(|&space| own.contains(space));
    let mut each = spaces.map(|space| as_written(program, reference, space | (own & notes::PATH)));
    let is_item = |found: &Found| {
        found
            .decls
            .iter()
            .all(|&(decl, _)| !is_local(program, decl))
    };
    each.find(|found| {
        found.doubt.is_none()
            && (!found.decls.is_empty() || !found.outside)
            && found.exists()
            && is_item(found)
    })
    .unwrap_or_default()
}

fn of_crate(value: Type) -> Found {
    let outside = matches!(value.values(), [Value::Outside(_)]);
    Found {
        outside,
        ..Found::value(value)
    }
}

fn at_root(program: &Program, scope: ScopeRef, query: Query) -> Found {
    members::of(
        program,
        &modules::value(program, modules::roots(program, scope)),
        query,
    )
}

/// Whether macros keep it apart from their callers' names.
pub fn is_local(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    matches!(own.kind, Kind::Variable | Kind::Parameter) || own.space == LABEL
}

/// The constant, unit struct or variant that a bare name in a pattern is, if it binds nothing.
pub fn constant_for(program: &Program, binding: DeclRef) -> Option<Found> {
    let own = program.decl(binding);
    if !own.is(BARE) || own.name.starts_with('$') {
        return None;
    }
    let query = Query {
        space: Space::VALUE,
        ..Query::implied(&own.name, binding.file)
    };
    let found = Search::items(program, query).plain(binding.with(own.scope), own.span.start);
    let is_constant = |decl: DeclRef| {
        matches!(
            program.decl(decl).kind,
            CONSTANT | Kind::Class | Kind::EnumMember
        )
    };
    let any = found
        .decls
        .iter()
        .any(|&(decl, _)| is_constant(origin(program, decl)));
    any.then_some(found)
}

/// What an alias stands for.
pub fn origin(program: &Program, mut decl: DeclRef) -> DeclRef {
    for _ in 0..8 {
        let imported = notes(program, decl.file).imported.get(&decl.id);
        match imported.and_then(|&last| {
            program
                .find(decl.with(last))
                .decls
                .first()
                .map(|(next, _)| *next)
        }) {
            Some(next) => decl = next,
            None => break,
        }
    }
    decl
}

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
        let is_module = found
            .values
            .values()
            .iter()
            .any(|value| matches!(value, Value::Module(_)));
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

/// Whether the name is surely there, and not only possibly brought in by a glob from outside.
fn is_certain(found: &Found) -> bool {
    found.exists() && found.doubt != Some(Doubt::OutsideObject)
}

/// An item of a module outside the repository.
pub fn in_outside(program: &Program, module: &Outside, query: Query) -> Found {
    let is_standard = standard::is_standard(module);
    let last = module.name.rsplit("::").next().unwrap_or_default();
    let known = is_standard
        .then(|| standard::item(program, last, query))
        .flatten();
    let kind = match query.name.starts_with(char::is_uppercase) {
        true => OutsideKind::Item,
        false if is_standard => OutsideKind::StandardModule,
        false => OutsideKind::Module,
    };
    known.unwrap_or_else(|| {
        Found::outside(Type::outside(
            kind,
            &format!("{}::{}", module.name, query.name),
        ))
    })
}

/// One meaning for text that is read in several places, which is in doubt if they differ.
pub fn agreed(program: &Program, meanings: Vec<Found>) -> Found {
    let symbols = |found: &Found| {
        let mut all: Vec<_> = found
            .decls
            .iter()
            .map(|&(decl, _)| members::head_of_family(program, decl))
            .collect();
        all.sort();
        all.dedup();
        all
    };
    let differ = meanings
        .windows(2)
        .any(|pair| symbols(&pair[0]) != symbols(&pair[1]));
    let mut found = Found::default();
    meanings.into_iter().for_each(|one| found.join(one));
    if differ {
        found.doubt = found.doubt.max(Some(Doubt::Ambiguous));
    }
    found
}

/// Whether a declaration takes `self`.
pub fn is_method(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    own.kind.is_function() && !own.is(Flags::STATIC)
}
