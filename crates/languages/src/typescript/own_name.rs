//! Reads of a function's or a class's own `.name`, in the files that it may be passed to.

use recut_index::facts::{Argument, Expr, ExprId, Flags, Kind, RefKind, ScopeId, ScopeKind};
use recut_index::{Census, Consequence, DeclRef, FileId, Program, RefRef, Type, Value};
use recut_model::Span;

use super::TypeScript;
use super::held::has_member;
use crate::consequence;

/// How many places a function value is followed through.
const MAX_HOLDINGS: usize = 256;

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
    if is_holder || !own.any(|it| named(it).is_some()) {
        return Vec::new();
    }
    let is_function = !(own.values().iter()).any(|value| matches!(value, Value::Type(_)));
    let uses = uses_as_value(program, census);
    if is_function && uses.is_empty() {
        return Vec::new();
    }
    let mut files: Vec<_> = census.targets().map(|hit| hit.file).collect();
    files.extend(holders(program, &uses));
    if target.kind == Kind::Class {
        let reads = |text: &str, (): &()| {
            has_member(text, "constructor", "name") || has_member(text, "new", "target")
        };
        files.extend(program.sources.search_for(Some(&TypeScript), &(), reads));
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
            let is_any = || is_function && is_plain && is_any_function(program, file, of);
            if may_reach && (is_target(program, census, file, of) || is_any()) {
                all.push(consequence::unknown(
                    file,
                    read.span,
                    "own_name",
                    format!("this reads the name `{}` at run time", target.name),
                ));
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

/// The files that the value may reach: through the repository's functions that are given it, and
/// through the variables that hold it.
fn holders(program: &Program, uses: &[RefRef]) -> Vec<FileId> {
    let (mut uses, mut files, mut done) = (uses.to_vec(), Vec::new(), 0);
    while let Some(&reference) = uses.get(done) {
        done += 1;
        for function in takers(program, reference) {
            files.push(function.file);
            let (facts, extent) = (program.facts(function.file), program.decl(function).extent);
            let is_passed_on = |it: &RefRef| {
                let own = program.reference(*it);
                let is_parameter =
                    |(it, _): &(DeclRef, _)| program.decl(*it).kind == Kind::Parameter;
                extent.covers(own.span)
                    && own.kind == RefKind::Name
                    && own.call.is_none()
                    && program.find(*it).decls.iter().any(is_parameter)
            };
            for inner in facts
                .ref_ids()
                .map(|id| function.with(id))
                .filter(is_passed_on)
            {
                if uses.len() < MAX_HOLDINGS && !uses.contains(&inner) {
                    uses.push(inner);
                }
            }
        }
        let (facts, at) = (
            program.facts(reference.file),
            program.reference(reference).span,
        );
        let top_level = facts.decls_in(ScopeId::FILE).map(|id| &facts[id]);
        for holder in top_level.filter(|it| it.kind == Kind::Variable && it.extent.covers(at)) {
            files.extend(program.files_with(&TypeScript, &holder.name).iter());
        }
    }
    files
}

/// The repository's functions that get this use as an argument.
fn takers(program: &Program, reference: RefRef) -> Vec<DeclRef> {
    let facts = program.facts(reference.file);
    let is_it = |given: &Argument| facts[given.value] == Expr::Ref(reference.id);
    let call = facts.calls.iter().find(|call| call.args.iter().any(is_it));
    let callees = call.map_or_else(Type::default, |it| program.eval(reference.file, it.callee));
    let functions = callees.values().iter().filter_map(named);
    functions
        .filter(|it| program.sources.in_repository(it.file))
        .collect()
}

/// Whether `expr` is a function of which only the type is known, or an untyped name that is called.
fn is_any_function(program: &Program, file: FileId, expr: ExprId) -> bool {
    let (facts, values) = (program.facts(file), program.eval_with_callers(file, expr));
    let is_type = |value: &Value| match value {
        Value::Function { decl, .. } => program.decl(*decl).name.is_empty(),
        Value::Instance(decl, _) => program.decl(*decl).name == "Function",
        Value::Outside(it) => it.name == "Function",
        _ => false,
    };
    let is_called = |head: recut_index::facts::RefId| {
        let meaning = |id| program.find(RefRef::new(file, id)).decls;
        let mut calls = facts.bare_refs(&facts[head].name);
        calls.any(|id| facts[id].call.is_some() && meaning(id) == meaning(head))
    };
    values.any(is_type)
        || (!values.any(|it| named(it).is_some()) && facts.head(expr).is_some_and(is_called))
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
    let is_own = |decl| own.any(|it| named(it) == Some(decl));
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
