//! Reads of a function's or a class's own `.name`, in the files that name it or are given it.

use recut_index::facts::{Argument, Expr, ExprId, Flags, Kind, RefKind, ScopeKind};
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
    // A field with a declared type holds some other function.
    let is_holder = program.scope_kind(census.target) == ScopeKind::Members
        && target.kind == Kind::Field
        && target.is(Flags::TYPED);
    if is_holder || !own.values().iter().any(|it| named(it).is_some()) {
        return Vec::new();
    }
    let is_function = !(own.values().iter()).any(|value| matches!(value, Value::Type(_)));
    let uses = uses_as_value(program, census);
    if is_function && uses.is_empty() {
        return Vec::new();
    }
    let mut files: Vec<_> = census.targets().map(|hit| hit.file).collect();
    files.extend(uses.iter().flat_map(|&it| takers(program, it)));
    if target.kind == Kind::Class {
        let reads = ["constructor.name", "new.target.name"];
        files.extend(program.sources.containing(Some(&TypeScript), &reads));
    }
    files.sort();
    files.dedup();
    // Following types can lead through much of a repository, and only these can hold the function.
    let confined = |&it: &RefRef| Some((it.file, confine(program, it)?));
    let confines: Option<Vec<_>> = is_function
        .then(|| uses.iter().map(confined).collect())
        .flatten();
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

/// The uses that neither call the target nor import it.
fn uses_as_value(program: &Program, census: &Census) -> Vec<RefRef> {
    let references = census
        .targets()
        .filter_map(|hit| hit.occurrence?.reference());
    let is_value = |&reference: &RefRef| {
        let (facts, own) = (program.facts(reference.file), program.reference(reference));
        let mut namesakes = facts.named(&own.name).iter();
        own.call.is_none() && !namesakes.any(|&id| facts[id].same_as == Some(reference.id))
    };
    references.filter(is_value).collect()
}

/// The repository's files whose functions get this use as an argument.
fn takers(program: &Program, reference: RefRef) -> Vec<FileId> {
    let facts = program.facts(reference.file);
    let is_it = |given: &Argument| facts[given.value] == Expr::Ref(reference.id);
    let call = facts.calls.iter().find(|call| call.args.iter().any(is_it));
    let callees = call.map_or_else(Type::default, |it| program.eval(reference.file, it.callee));
    let files = callees.values().iter().filter_map(named).map(|it| it.file);
    files
        .filter(|&it| program.sources.in_repository(it))
        .collect()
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
