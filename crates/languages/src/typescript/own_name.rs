//! Reads of a function's or a class's own `.name`, in the files that name it.

use recut_index::facts::{ExprId, Flags, Kind, RefKind, ScopeKind};
use recut_index::{Census, Consequence, DeclRef, FileId, Program, RefRef, Type, Value};
use recut_model::Span;

use super::TypeScript;

/// The declaration that a function or a class has its name from.
fn named(value: &Value) -> Option<DeclRef> {
    match value {
        Value::Function { decl, .. } | Value::Type(decl) => Some(*decl),
        _ => None,
    }
}

pub fn reads(program: &Program, census: &Census) -> Vec<Consequence> {
    let (target, own) = (
        program.decl(census.target),
        program.type_of_decl(census.target),
    );
    if program.scope_kind(census.target) == ScopeKind::Members
        || !own.values().iter().any(|it| named(it).is_some())
    {
        return Vec::new();
    }
    let mut files: Vec<_> = census.targets().map(|hit| hit.file).collect();
    if target.kind == Kind::Class {
        let reads = ["constructor.name", "new.target.name"];
        files.extend(program.sources.containing(Some(&TypeScript), &reads));
    }
    files.sort();
    files.dedup();
    let is_function = !(own.values().iter()).any(|value| matches!(value, Value::Type(_)));
    let confines = is_function.then(|| confines(program, census)).flatten();
    let mut all = Vec::new();
    for file in files {
        let facts = program.facts(file);
        for read in facts.refs.iter().filter(|it| it.name == "name") {
            let RefKind::Member(of) = read.kind else {
                continue;
            };
            // A plain name may be a parameter, which callers fill.
            let is_plain = facts
                .head(of)
                .is_some_and(|it| facts[it].kind == RefKind::Name);
            let is_within = |&(home, span): &(FileId, Span)| home == file && span.covers(read.span);
            let may_reach = is_plain || confines.as_ref().is_none_or(|it| it.iter().any(is_within));
            if may_reach && is_target(program, census, file, of) {
                all.push(Consequence::Unknown {
                    file,
                    span: read.span,
                    kind: "own_name",
                    reason: format!("this reads the name `{}` at run time", target.name),
                });
            }
        }
    }
    all
}

/// The declarations outside which no expression evaluates to the function, if each use of it as a
/// value is within one. It spares following types, which can lead through much of a repository.
fn confines(program: &Program, census: &Census) -> Option<Vec<(FileId, Span)>> {
    let references = census
        .targets()
        .filter_map(|hit| hit.occurrence?.reference());
    let is_value = |&reference: &RefRef| {
        let (facts, own) = (program.facts(reference.file), program.reference(reference));
        let mut namesakes = facts.named(&own.name).iter();
        own.call.is_none() && !namesakes.any(|&id| facts[id].same_as == Some(reference.id))
    };
    let confined = |reference: RefRef| Some((reference.file, confine(program, reference)?));
    references.filter(is_value).map(confined).collect()
}

/// The declaration around a use that others know only by its declared type.
fn confine(program: &Program, reference: RefRef) -> Option<Span> {
    let (file, at) = (
        program.file(reference.file),
        program.reference(reference).span,
    );
    let facts = &file.facts;
    let around = facts.decls.iter().filter(|it| it.extent.covers(at));
    let typed = around.filter(|it| it.is(Flags::TYPED)).map(|it| it.extent);
    let extent = typed.min_by_key(|extent| extent.len())?;
    let assigns = (facts.assignments.iter()).any(|&(to, _)| extent.covers(facts[to].span));
    (!assigns && !extent.of(&file.text).contains("typeof")).then_some(extent)
}

/// Whether `expr` is the target, or the `constructor` of something that may be an instance of it.
fn is_target(program: &Program, census: &Census, file: FileId, expr: ExprId) -> bool {
    let facts = program.facts(file);
    let head = facts.head(expr);
    if let Some(head) = head.filter(|&head| facts[head].name == "constructor")
        && let RefKind::Member(object) = facts[head].kind
    {
        let types = program.instance_decls(&program.eval_with_callers(file, object));
        let ancestry = program.ancestry(census.target);
        return types.into_iter().any(|of| ancestry.includes(of));
    }
    let mut values = program.eval_with_callers(file, expr);
    values.join(head.map_or_else(Type::default, |it| {
        behind_type(program, RefRef::new(file, it))
    }));
    let own = program.type_of_decl(census.target);
    let is_own = |decl| own.values().iter().any(|it| named(it) == Some(decl));
    values.values().iter().filter_map(named).any(is_own)
}

/// What a variable with a declared type starts as.
fn behind_type(program: &Program, name: RefRef) -> Type {
    let decls = program.meaning(name).decls.into_iter();
    let typed = decls.filter(|&decl| {
        let own = program.decl(decl);
        own.kind == Kind::Variable && own.is(Flags::TYPED) && own.value != ExprId::UNKNOWN
    });
    let initial = typed.filter_map(|decl| {
        let mut flows = program.facts(decl.file).flows.iter();
        let flow = flows.find(|it| it.expected == program.decl(decl).value)?;
        Some(program.eval(decl.file, flow.value))
    });
    initial.collect()
}
