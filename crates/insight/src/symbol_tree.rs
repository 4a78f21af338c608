//! The symbols that a file declares, less its locals and imports, and which of them holds a place.

use std::rc::Rc;

use recut_index::facts::{Decl, DeclId, Kind, ScopeKind};
use recut_index::{DeclRef, Facts, FileId, Program};
use recut_model::Span;

pub struct SymbolTree<'s> {
    facts: &'s Facts,
    index: Rc<Index>,
}

struct Index {
    /// In order of start, the outer before the inner.
    symbols: Vec<DeclId>,
    /// For each, the position of the nearest whose text surrounds it.
    around: Vec<Option<usize>>,
}

impl<'s> SymbolTree<'s> {
    pub fn of(program: &Program<'s>, file: FileId) -> Self {
        let facts = program.facts(file);
        let make = || Index::of(facts);
        let index = program.memo(&format!("{file:?}"), make);
        let index = index.unwrap_or_else(|| Rc::new(make()));
        Self { facts, index }
    }

    /// A symbol that is declared several times is here each time.
    pub fn symbols(&self) -> &[DeclId] {
        &self.index.symbols
    }

    /// The symbols whose text covers `span`, innermost first.
    fn covering(&self, span: Span) -> impl Iterator<Item = DeclId> {
        let Index { symbols, around } = &*self.index;
        let started = symbols.partition_point(|&id| self.facts[id].extent.start <= span.start);
        std::iter::successors(started.checked_sub(1), |&at| around[at])
            .map(|at| symbols[at])
            .filter(move |&id| self.facts[id].extent.covers(span))
    }

    /// The symbol whose code this is. A function keeps all its code, even what declares a field.
    pub fn holder(&self, span: Span) -> Option<DeclId> {
        let function = self.covering(span).find(|&id| runs(&self.facts[id]));
        function.or_else(|| self.covering(span).next())
    }

    /// The symbol that this one is a member of, if that is declared here.
    pub fn parent(&self, id: DeclId) -> Option<DeclId> {
        let (facts, own) = (self.facts, &self.facts[id]);
        let owner = facts[own.scope].owner?;
        if !facts[owner].name.is_empty() {
            return Some(owner);
        }
        let mut around = self.covering(own.extent);
        around.find(|&other| facts[other].extent != own.extent)
    }

    /// As in `Class.member`.
    pub fn qualified(&self, id: DeclId) -> String {
        let (facts, own) = (self.facts, &self.facts[id]);
        let owner = facts[own.scope].owner.map(|owner| &facts[owner]);
        let extension = owner.filter(|owner| owner.kind == Kind::Extension);
        if let Some(extended) = extension.and_then(|it| facts.head(it.value)) {
            return format!("{}.{}", facts[extended].name, own.name);
        }
        match self.parent(id).filter(|&parent| parent < id) {
            Some(parent) => format!("{}.{}", self.qualified(parent), own.name),
            None => own.name.to_string(),
        }
    }
}

impl Index {
    fn of(facts: &Facts) -> Self {
        let bodies = function_extents(facts);
        let mut symbols: Vec<_> = facts
            .decl_ids()
            .filter(|&id| is_listed(facts, &bodies, id))
            .collect();
        symbols.sort_by_key(|&id| (facts[id].extent.start, u32::MAX - facts[id].extent.end));
        let mut around: Vec<Option<usize>> = Vec::with_capacity(symbols.len());
        for (at, &id) in symbols.iter().enumerate() {
            let mut earlier = std::iter::successors(at.checked_sub(1), |&at| around[at]);
            let nearest = earlier.find(|&at| facts[symbols[at]].extent.covers(facts[id].extent));
            around.push(nearest);
        }
        Self { symbols, around }
    }
}

/// Whether it is a function, an accessor, or anything else with code of its own.
pub fn runs(decl: &Decl) -> bool {
    decl.kind.is_function() || (matches!(decl.kind, Kind::Other(_)) && decl.body.is_some())
}

/// The outermost functions, in order.
fn function_extents(facts: &Facts) -> Vec<Span> {
    let functions = facts.decls.iter().filter(|decl| decl.kind.is_function());
    let mut extents: Vec<_> = functions.map(|decl| decl.extent).collect();
    extents.sort();
    extents.dedup_by(|later, earlier| earlier.covers(*later));
    extents
}

fn is_listed(facts: &Facts, functions: &[Span], id: DeclId) -> bool {
    let own = &facts[id];
    let is_incidental = matches!(
        own.kind,
        Kind::Import | Kind::Parameter | Kind::TypeParameter | Kind::Other("package")
    );
    let is_local = facts[own.scope].kind == ScopeKind::Local;
    if is_incidental || is_local || own.name.is_empty() || own.span.is_empty() {
        return false;
    }
    let Some(owner) = facts[own.scope].owner else {
        return true;
    };
    let in_function = || {
        let started = functions.partition_point(|it| it.start < own.extent.start);
        started > 0 && functions[started - 1].covers(own.extent)
    };
    match facts[owner].kind {
        _ if !facts[owner].name.is_empty() => owner < id && is_listed(facts, functions, owner),
        Kind::Literal => own.kind.is_function() && !in_function(),
        _ => !in_function(),
    }
}

/// The declaration that stands for all those of one symbol in one scope, such as overloads.
pub fn first_declaration(program: &Program, decl: DeclRef) -> DeclRef {
    let is_own = |other: &DeclRef| program.decl(*other).kind != Kind::Import;
    let merged = program.merged_with(decl).into_iter();
    merged.filter(is_own).min().unwrap_or(decl)
}

/// The symbol whose code holds this place, unless that is top-level code.
pub fn holder(program: &Program, file: FileId, span: Span) -> Option<DeclRef> {
    let host = program.sources.host(file);
    let id = SymbolTree::of(program, host).holder(span)?;
    Some(first_declaration(program, DeclRef::new(host, id)))
}

/// Each of a file's symbols once, in order.
pub fn symbols_in(program: &Program, file: FileId) -> Vec<DeclRef> {
    let tree = SymbolTree::of(program, file);
    let decls = tree.symbols().iter().map(|&id| DeclRef::new(file, id));
    decls
        .filter(|&decl| first_declaration(program, decl) == decl)
        .collect()
}

/// The files that are in a language, at or under `path`.
pub fn source_files(program: &Program, path: &str) -> Vec<FileId> {
    let sources = program.sources;
    let mut files: Vec<_> = sources.under(path).chain(sources.find(path)).collect();
    files.retain(|&file| sources.language(file).is_some());
    files
}
