//! What a name means under dynamic scope: a function sees the locals of whichever function called
//! it. A use that may see several declarations ties them all into one symbol.

use std::rc::Rc;

use recut_index::facts::{Kind, Name, RefKind, ScopeId};
use recut_index::{DeclRef, Doubt, FileId, Found, Meaning, Program, RefRef, ScopeRef, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{ASSOCIATIVE, Condition, FUNCTIONS, VARIABLES, notes};
use super::scripts::company;

pub fn resolve(program: &Program, reference: RefRef) -> Found {
    let (own, file) = (program.reference(reference), reference.file);
    let is_variable = match own.kind {
        RefKind::Custom(index) => match &notes(program, file).conditions[index as usize] {
            Condition::BeforeCommand(command) => !declared(program, file, command, true).is_empty(),
            Condition::InSubscriptOf(array) => {
                let all = declared(program, file, array, false);
                if all
                    .into_iter()
                    .any(|decl| program.decl(decl).is(ASSOCIATIVE))
                {
                    return Found::default();
                }
                true
            }
        },
        _ => own.space == VARIABLES,
    };
    let decls = match own.space == FUNCTIONS {
        true => called(program, reference),
        false if is_variable => variables(
            program,
            reference.with(own.scope),
            own.span.start,
            &own.name,
        ),
        false => return Found::outside(Type::unknown()),
    };
    let mut found = Found::of(decls);
    if !found.exists() {
        found.outside = true;
        found.doubt = company(program, file)
            .may_source_any
            .then_some(Doubt::Unresolved);
    }
    found
}

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let mut decls = match notes(program, decl.file).assigned_in.get(&decl.id) {
        _ if own.kind == Kind::Function => declared(program, decl.file, &own.name, true),
        Some(&scope) => variables(program, decl.with(scope), own.span.start, &own.name),
        None => program.merged_with(decl),
    };
    decls.push(decl);
    program.follow(&Found::of(decls))
}

/// The functions, or the variables of any scope, that have this name in a file's company.
pub fn declared(program: &Program, file: FileId, name: &str, functions: bool) -> Vec<DeclRef> {
    let in_file = |&file: &FileId| {
        program
            .facts(file)
            .named(name)
            .iter()
            .map(move |&id| DeclRef::new(file, id))
    };
    let company = company(program, file);
    let all = company.files.iter().flat_map(in_file);
    all.filter(|&decl| (program.decl(decl).kind == Kind::Function) == functions)
        .collect()
}

/// A command at the top level can't run a function that is defined further down.
fn called(program: &Program, command: RefRef) -> Vec<DeclRef> {
    let (own, notes) = (program.reference(command), notes(program, command.file));
    let all = declared(program, command.file, &own.name, true);
    let is_later = |decl: &DeclRef| {
        decl.file == command.file
            && program.decl(*decl).span.start > own.span.start
            && notes.assigned_in.get(&decl.id) == Some(&ScopeId::FILE)
    };
    let runs_now = || {
        own.scope == ScopeId::FILE
            && notes.calls.contains(&command.id)
            && !notes.words.contains(&own.span)
    };
    match all.iter().all(is_later) && runs_now() {
        true => Vec::new(),
        false => all,
    }
}

/// The declarations that a variable may mean at an offset in a scope.
fn variables(program: &Program, scope: ScopeRef, offset: u32, name: &str) -> Vec<DeclRef> {
    let (mut found, is_global) = locals(program, scope, offset, name);
    if is_global {
        let key = format!("{}\0{name}", program.path(scope.file));
        let globals = program.memo(&key, || Globals(globals(program, scope.file, name)));
        found.extend(globals.iter().flat_map(|globals| &globals.0));
    }
    found
}

struct Globals(Vec<DeclRef>);

fn globals(program: &Program, file: FileId, name: &str) -> Vec<DeclRef> {
    let mut all = declared(program, file, name, false);
    all.retain(|&decl| is_global(program, decl));
    all
}

/// Whether a declaration is an assignment that may set the global variable.
pub fn is_global(program: &Program, decl: DeclRef) -> bool {
    let (own, scope) = (
        program.decl(decl),
        notes(program, decl.file).assigned_in.get(&decl.id),
    );
    scope.is_some_and(|&scope| locals(program, decl.with(scope), own.span.start, &own.name).1)
}

/// The locals that may be in force at a place, and whether there may be none.
fn locals(program: &Program, scope: ScopeRef, offset: u32, name: &str) -> (Vec<DeclRef>, bool) {
    let (mut found, mut is_global) = (Vec::new(), false);
    let (mut pending, mut seen) = (vec![(scope, offset)], FxHashSet::default());
    while let Some((scope, offset)) = pending.pop() {
        let facts = program.facts(scope.file);
        let Some(function) = facts[scope.id].owner else {
            is_global = true;
            continue;
        };
        let visible = facts
            .named_in(scope.id, name)
            .filter(|&id| facts[id].visible_from <= offset);
        let mut is_certain = false;
        for id in visible {
            found.push(scope.with(id));
            let until = notes(program, scope.file).certain_until.get(&id);
            is_certain |= until.is_some_and(|&until| offset <= until);
        }
        if !is_certain && seen.insert(scope) {
            let calls = calls(program, scope.file);
            let name = &facts[function].name;
            let callers = calls.by_name.get(name).map_or(&[][..], Vec::as_slice);
            let is_passed_on = calls.passed_on.contains(name);
            is_global |= is_passed_on || callers.iter().all(|(caller, _)| *caller == scope);
            pending.extend(callers);
            pending.extend(calls.computed.iter().filter(|_| is_passed_on));
        }
    }
    let is_unreached = found.is_empty();
    (found, is_global || is_unreached)
}

type Site = (ScopeRef, u32);

#[derive(Default)]
struct Calls {
    by_name: FxHashMap<Name, Vec<Site>>,
    /// Functions whose names are values, which any computed command may run.
    passed_on: FxHashSet<Name>,
    computed: Vec<Site>,
}

fn calls(program: &Program, file: FileId) -> Rc<Calls> {
    let collect = || {
        let (mut calls, company) = (Calls::default(), company(program, file));
        let decls = company
            .files
            .iter()
            .flat_map(|&file| &program.facts(file).decls);
        let functions: FxHashSet<_> = decls
            .filter(|decl| decl.kind == Kind::Function)
            .map(|decl| decl.name.as_str())
            .collect();
        for &file in &company.files {
            let (facts, notes) = (program.facts(file), notes(program, file));
            for call in notes.calls.iter().map(|&id| &facts[id]) {
                let site = (ScopeRef::new(file, call.scope), call.span.start);
                calls
                    .by_name
                    .entry(call.name.clone())
                    .or_default()
                    .push(site);
            }
            let words = notes
                .words
                .iter()
                .map(|word| word.of(&program.file(file).text));
            calls.passed_on.extend(
                words
                    .filter(|word| functions.contains(word))
                    .map(Name::from),
            );
            for lookup in notes
                .lookups
                .iter()
                .filter(|lookup| lookup.space.contains(FUNCTIONS))
            {
                let site = (ScopeRef::new(file, lookup.scope), lookup.pattern.span.start);
                calls
                    .computed
                    .extend(lookup.pattern.is_open().then_some(site));
                for &name in functions.iter().filter(|name| lookup.pattern.matches(name)) {
                    calls.by_name.entry(name.into()).or_default().push(site);
                }
            }
        }
        calls
    };
    program
        .memo(program.path(file), collect)
        .unwrap_or_default()
}
