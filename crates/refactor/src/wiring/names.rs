//! What names lead to, through imports and aliases.

use recut_index::facts::{
    Call, DeclId, Expr, ExprId, Kind, Ref, RefId, RefKind, ScopeId, ScopeKind, Space,
};
use recut_index::libraries::Fact;
use recut_index::linking::{Entry, PlannedFile};
use recut_index::{DeclRef, Facts, FileId, Found, Program, RefRef, Value};
use recut_model::{Refusal, Span, Status};

/// A chain of import aliases longer than this is taken to be a cycle.
const MAX_ALIASES: usize = 32;

/// A file's written references, in order of position.
struct Positions(Vec<RefId>);

/// The references that lie in a span.
pub fn within(program: &Program, file: FileId, span: Span) -> Vec<RefRef> {
    let facts = program.facts(file);
    let sort = || {
        let mut ids: Vec<_> = facts
            .ref_ids()
            .filter(|&id| !facts[id].span.is_empty())
            .collect();
        ids.sort_by_key(|&id| facts[id].span.start);
        Positions(ids)
    };
    let Some(sorted) = program.memo(program.path(file), sort) else {
        return Vec::new();
    };
    let first = sorted
        .0
        .partition_point(|&id| facts[id].span.start < span.start);
    let ids = sorted.0[first..]
        .iter()
        .take_while(|&&id| facts[id].span.end <= span.end);
    ids.map(|&id| RefRef::new(file, id)).collect()
}

/// The declarations in the repository that a lookup ends at. A module's import stands for it.
pub fn ends(program: &Program, found: &Found) -> Vec<DeclRef> {
    let mut open: Vec<_> = found.decls.iter().map(|&(decl, _)| (decl, 0)).collect();
    let mut all = Vec::new();
    while let Some((decl, depth)) = open.pop() {
        let (own, facts) = (program.decl(decl), program.facts(decl.file));
        let next = match &facts[own.value] {
            _ if !program.sources.in_repository(decl.file) || depth > MAX_ALIASES => continue,
            _ if !matches!(own.kind, Kind::Import | Kind::Other("export")) => None,
            Expr::Ref(origin) => Some(program.find(decl.with(*origin))),
            Expr::Decl(id) => Some(Found::of([decl.with(*id)])),
            Expr::Member(module, name) => {
                let query = recut_index::Query::implied(name, decl.file);
                Some(program.member(&program.eval(decl.file, *module), query))
            }
            _ => None,
        };
        match next.filter(|next| !next.decls.is_empty() || next.outside) {
            Some(next) => open.extend(next.decls.iter().map(|&(decl, _)| (decl, depth + 1))),
            None if all.contains(&decl) => {}
            None => all.push(decl),
        }
    }
    all.sort();
    all
}

pub fn of_reference(program: &Program, reference: RefRef) -> Vec<DeclRef> {
    ends(program, &program.find(reference))
}

/// The declarations that an entry makes.
pub fn bound_by(program: &Program, entry: &Entry) -> Vec<DeclRef> {
    let (file, facts) = (entry.file, program.facts(entry.file));
    let named = facts.named(entry.link.bound()).iter();
    let inside = named.filter(|&&id| entry.span.covers(facts[id].span));
    inside.map(|&id| DeclRef::new(file, id)).collect()
}

/// The imports of its own file by which a plain name comes. Some languages' lookups pass over them.
pub fn imports_for(program: &Program, reference: RefRef) -> Vec<DeclRef> {
    let (facts, own) = (program.facts(reference.file), program.reference(reference));
    let (found, top) = (program.find(reference), program.top_level(reference.file));
    let is_imported =
        |it: &DeclRef| it.file == reference.file && top.entry_at(program.decl(*it).span).is_some();
    let met: Vec<_> = found.declarations().filter(is_imported).collect();
    if !met.is_empty()
        || own.kind != RefKind::Name
        || top.loading != recut_index::linking::Loading::Never
    {
        return met;
    }
    let brings_it = |it: &DeclRef| {
        let origin = facts
            .head(facts[it.id].value)
            .filter(|&id| id != reference.id)
            .map(|id| program.find(it.with(id)));
        origin.is_some_and(|it| {
            it.decls.iter().any(|one| found.decls.contains(one))
                || (it.decls.is_empty() && found.decls.is_empty())
        })
    };
    let in_scope = |scope| {
        facts
            .named_in(scope, &own.name)
            .map(|id| reference.with(id))
            .filter(is_imported)
            .filter(brings_it)
            .collect::<Vec<_>>()
    };
    facts
        .scope_chain(own.scope)
        .map(in_scope)
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

pub fn of_entry(program: &Program, entry: &Entry) -> Vec<DeclRef> {
    match within(program, entry.file, entry.span).last() {
        Some(&reference) => of_reference(program, reference),
        None => ends(program, &Found::of(bound_by(program, entry))),
    }
}

/// What the name at `span` means, whether it is a use or declares the name again.
pub fn at(program: &Program, file: FileId, span: Span) -> Found {
    if let Some(&reference) = within(program, file, span).first() {
        return program.find(reference);
    }
    let facts = program.facts(file);
    let mut named = facts.named(span.of(&program.file(file).text)).iter();
    let declared = named.find(|&&id| facts[id].span == span);
    Found::of(
        declared
            .into_iter()
            .flat_map(|&id| program.merged_with(DeclRef::new(file, id))),
    )
}

/// Also a variable that holds what `require` gives.
pub fn is_import(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    own.kind == Kind::Import || matches!(program.facts(decl.file)[own.value], Expr::Module(_))
}

pub fn is_top_level(program: &Program, decl: DeclRef) -> bool {
    program.sources.in_repository(decl.file) && program.scope_kind(decl) == ScopeKind::Module
}

pub fn is_type_use(program: &Program, reference: RefRef) -> bool {
    let own = program.reference(reference);
    let erased = &program.top_level(reference.file).erased;
    let has_types = program
        .linker(reference.file)
        .is_some_and(|it| it.conventions().has_type_imports);
    (has_types && !own.space.intersects(Space::VALUE))
        || erased.iter().any(|span| span.covers(own.span))
}

/// The name that a chain of members starts from: `a` in `a.b.c`.
pub fn root(facts: &Facts, mut id: RefId) -> Option<RefId> {
    while let RefKind::Member(receiver) = facts[id].kind {
        id = facts.head(receiver)?;
    }
    Some(id)
}

/// The reference to a member of what `reference` means: `b` in `a.b`.
pub fn member_after(program: &Program, reference: RefRef, within_span: Span) -> Option<RefRef> {
    let facts = program.facts(reference.file);
    let is_receiver = |receiver: ExprId| facts[receiver] == Expr::Ref(reference.id);
    let rest = Span::new(facts[reference.id].span.end, within_span.end);
    let next = within(program, reference.file, rest).first().copied();
    next.filter(|next| matches!(facts[next.id].kind, RefKind::Member(of) if is_receiver(of)))
}

/// Whether a reference takes its name straight from the module of `file`.
pub fn is_member_of(program: &Program, reference: RefRef, file: FileId) -> bool {
    let is_it = |value: &Value| program.is_module_of(value, file);
    matches!(program.reference(reference).kind, RefKind::Member(of) if program.eval(reference.file, of).any(is_it))
}

/// Whether a local at one of these places has the name.
pub fn is_hidden_at(program: &Program, uses: &[RefRef], name: &str) -> bool {
    uses.iter().any(|&at| {
        let (facts, own) = (program.facts(at.file), program.reference(at));
        let inner = facts
            .scope_chain(own.scope)
            .filter(|&it| it != ScopeId::FILE);
        let inner = inner.filter(|&it| facts[it].kind == ScopeKind::Local);
        (inner.flat_map(|scope| facts.named_in(scope, name)))
            .any(|id| facts[id].visible_from <= own.span.start)
    })
}

pub fn capture(
    program: &Program,
    home: &PlannedFile,
    name: &str,
    rival: Option<DeclRef>,
) -> Refusal {
    let reason = format!("`{name}` already means something else in {}", home.path);
    let next = "Rename one of the two, then try again.";
    let place = |it: DeclRef| program.place(it.file, program.decl(it).span.start, "its namesake");
    let refusal = Refusal::new(Status::Conflict, reason, next);
    rival.map(place).into_iter().fold(refusal, Refusal::at)
}

/// The names of the file's top level that the code in `spans` declares or uses.
pub fn shared<'a>(program: &Program<'a>, file: FileId, spans: &[Span]) -> Vec<&'a str> {
    let facts = program.facts(file);
    let uses = spans.iter().flat_map(|&span| within(program, file, span));
    let used = uses.flat_map(|it| program.find(it).decls).map(|it| it.0);
    let is_inside = |&id: &DeclId| spans.iter().any(|it| it.covers(facts[id].span));
    let declared = facts.decls_in(ScopeId::FILE).filter(is_inside);
    let all = used.chain(declared.map(|id| DeclRef::new(file, id)));
    let own = all.filter(|&it| it.file == file && is_top_level(program, it));
    own.map(|it| program.decl(it).name.as_str()).collect()
}

/// Whether a description has this fact of a name as it is written, alone or after its receiver.
pub fn has_fact(program: &Program, file: FileId, name: &Ref, fact: Fact) -> bool {
    let facts = program.facts(file);
    let receiver = facts.receiver(name).map_or("", |it| &facts[it].name);
    let libraries = program.libraries(program.language(file));
    libraries.says_of_call(fact, receiver, &name.name)
}

/// Whether `span` is in a call whose callee, or a part of it, has this fact.
pub fn is_in_call_with(program: &Program, file: FileId, span: Span, fact: Fact) -> bool {
    let facts = program.facts(file);
    let has_it = |call: &Call| {
        let outer = |id: &RefId| facts.receiver(&facts[*id]);
        let mut parts = std::iter::successors(facts.head(call.callee), outer);
        parts.any(|id| has_fact(program, file, &facts[id], fact))
    };
    // The body of a callback isn't given to the callee.
    let functions = facts.decls.iter().filter(|it| it.kind.is_function());
    let start = functions
        .filter(|it| it.extent.covers(span))
        .map(|it| it.extent.start)
        .max();
    let is_around = |call: &&Call| call.span.covers(span) && Some(call.span.start) >= start;
    facts.calls.iter().filter(is_around).any(has_it)
}
