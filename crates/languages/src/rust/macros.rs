//! `macro_rules!`: where a macro is visible, who calls it, and which rule a call takes.

use crate::syntax::skip_trivia;
use std::rc::Rc;

use recut_index::facts::{ExprId, Kind, RefKind, Space};
use recut_index::{DeclRef, Doubt, FileId, Found, Program, RefRef, ScopeRef, Type};

use super::notes::{CONDITIONAL, Invocation, MACRO_RULES, METAVARIABLE, Rule, attribute, notes};
use super::patterns::{Capture, Matcher};
use super::{Rust, cargo, modules, names};

/// Of several macros with one name in one scope, only the latest is visible.
pub fn drop_shadowed(program: &Program, items: &mut Vec<DeclRef>, offset: u32) {
    let shadows = |decl: &DeclRef| {
        program.decl(*decl).kind == MACRO_RULES && !program.decl(*decl).is(CONDITIONAL)
    };
    let is_before = |decl: &&DeclRef| program.decl(**decl).span.start < offset;
    let latest = items
        .iter()
        .filter(|decl| shadows(decl))
        .rfind(is_before)
        .copied();
    items.retain(|decl| !shadows(decl) || Some(*decl) == latest);
}

pub fn is_exported(program: &Program, decl: DeclRef) -> bool {
    attribute(program, decl, "macro_export").is_some()
}

pub fn named(program: &Program, name: &str) -> Rc<Vec<DeclRef>> {
    struct Macros(Rc<Vec<DeclRef>>);
    let search = || {
        let defines = |text: &str, name: &str| {
            let after_keyword = |at: usize| skip_trivia(&text[at + "macro_rules".len()..], &["//"]);
            let starts = recut_index::word_offsets(text, "macro_rules").map(after_keyword);
            let named = starts.filter_map(|it| Some(skip_trivia(it.strip_prefix('!')?, &["//"])));
            named
                .map(|it| it.split(|c| !recut_index::is_word_char(c)).next())
                .any(|it| it == Some(name))
        };
        let files = program
            .sources
            .search_for(Some(&Rust), name, defines)
            .into_iter();
        let decls = files.flat_map(|file| {
            program
                .facts(file)
                .named(name)
                .iter()
                .map(move |&id| DeclRef::new(file, id))
        });
        Macros(Rc::new(
            decls
                .filter(|&decl| program.decl(decl).kind == MACRO_RULES)
                .collect(),
        ))
    };
    program
        .memo(name, search)
        .map(|all| all.0.clone())
        .unwrap_or_default()
}

/// A macro that is visible by its place in the text: in a module around the user, in one marked
/// `#[macro_use]`, or exported.
pub fn by_text(program: &Program, scope: ScopeRef, offset: u32, name: &str) -> Found {
    struct Nearest(Vec<DeclRef>);
    let all = named(program, name);
    if all.is_empty() {
        return Found::default();
    }
    let module = modules::around(program, scope);
    let search = || Nearest(nearest(program, module, &all));
    let known = program.memo(&format!("{module:?} {name}"), search);
    let mut visible = known.map_or_else(|| search().0, |it| it.0.clone());
    if visible.len() > 1 && visible.iter().all(|decl| decl.file == scope.file) {
        drop_shadowed(program, &mut visible, offset);
    }
    let rivals = visible
        .iter()
        .filter(|&&decl| !program.decl(decl).is(CONDITIONAL))
        .count();
    Found {
        doubt: (rivals > 1).then_some(Doubt::Ambiguous),
        ..Found::of(visible)
    }
}

/// Of macros with one name, those that are defined nearest to a module that can see them.
fn nearest(program: &Program, scope: ScopeRef, all: &[DeclRef]) -> Vec<DeclRef> {
    let outer = modules::ancestry(program, scope);
    let distance = |decl: DeclRef| {
        let mut home = modules::scope_of(program, decl);
        for _ in 0..outer.len() + 8 {
            if let Some(distance) = outer.iter().position(|&module| module == home) {
                return Some(distance);
            }
            let module = *modules::declarations(program, home).first()?;
            let has_inner_mark = program.file(home.file).text.contains("#![macro_use]");
            (attribute(program, module, "macro_use").is_some() || has_inner_mark).then_some(())?;
            home = modules::scope_of(program, module);
        }
        None
    };
    let nearest = all.iter().filter_map(|&decl| distance(decl)).min();
    let package = cargo::package_of(program, scope.file);
    let is_reachable = |decl| {
        let folder = &cargo::package_of(program, decl).folder;
        *folder == package.folder
            || package
                .dependencies
                .iter()
                .any(|one| one.folder.as_ref() == Some(folder))
    };
    let mut visible = all.to_vec();
    visible.retain(|&decl| {
        distance(decl) == nearest
            && (nearest.is_some() || (is_exported(program, decl) && is_reachable(decl.file)))
    });
    visible
}

fn rules_of<'s>(
    program: &Program<'s>,
    definition: DeclRef,
) -> impl Iterator<Item = &'s Rule> + use<'s> {
    notes(program, definition.file)
        .rules
        .iter()
        .filter(move |rule| rule.owner == definition.id)
}

pub fn definitions(program: &Program, file: FileId, invocation: &Invocation) -> Vec<DeclRef> {
    let found = program
        .find(RefRef::new(file, invocation.name))
        .decls
        .into_iter();
    let origins = found.map(|(decl, _)| names::origin(program, decl));
    origins
        .filter(|&decl| program.decl(decl).kind == MACRO_RULES)
        .collect()
}

/// The rule that an invocation takes.
pub struct Applied<'s> {
    pub file: FileId,
    pub rule: &'s Rule,
    pub captures: Vec<Capture<'s>>,
}

pub fn apply<'s>(
    program: &Program<'s>,
    definition: DeclRef,
    file: FileId,
    invocation: &Invocation,
) -> Option<Applied<'s>> {
    let (rule_text, input_text) = (
        &program.file(definition.file).text,
        &program.file(file).text,
    );
    rules_of(program, definition).find_map(|rule| {
        let captures = Matcher::run(rule_text, &rule.matcher, input_text, &invocation.tokens)?;
        Some(Applied {
            file: definition.file,
            rule,
            captures,
        })
    })
}

/// The invocations that may take a rule.
pub fn callers<'s>(
    program: &Program<'s>,
    home: FileId,
    rule: &Rule,
) -> Vec<(FileId, &'s Invocation)> {
    let definition = DeclRef::new(home, rule.owner);
    let name = &program.decl(definition).name;
    let mut all = Vec::new();
    for &file in program.files_with(&Rust, name).iter() {
        let named = notes(program, file)
            .invocations
            .iter()
            .filter(|one| program.facts(file)[one.name].name == *name);
        let own = named.filter(|one| definitions(program, file, one).contains(&definition));
        let taking = own.filter(|one| {
            apply(program, definition, file, one)
                .is_none_or(|applied| applied.rule.scope == rule.scope)
        });
        all.extend(taking.map(|one| (file, one)));
    }
    all
}

/// The scopes whose items `scope` has too: those of included files, and of the macros that it calls.
pub fn expansions(program: &Program, scope: ScopeRef, name: &str) -> Vec<ScopeRef> {
    let mut all: Vec<_> = modules::included(program, scope)
        .into_iter()
        .map(modules::top)
        .collect();
    let facts = program.facts(scope.file);
    for invocation in &notes(program, scope.file).invocations {
        let called = &facts[invocation.name];
        let declares = |definition: &DeclRef| {
            rules_of(program, *definition).any(|rule| {
                program
                    .facts(definition.file)
                    .named_in(rule.scope, name)
                    .next()
                    .is_some()
            })
        };
        if invocation.is_statement
            && called.scope == scope.id
            && named(program, &called.name).iter().any(declares)
        {
            for definition in definitions(program, scope.file, invocation) {
                all.extend(
                    apply(program, definition, scope.file, invocation)
                        .map(|one| definition.with(one.rule.scope)),
                );
            }
        }
    }
    all
}

/// The rule in whose body an offset is.
pub fn rule_at<'s>(program: &Program<'s>, file: FileId, offset: u32) -> Option<&'s Rule> {
    notes(program, file)
        .rules
        .iter()
        .find(|rule| rule.body.contains(offset))
}

/// Whatever callers give a metavariable.
pub fn given_to(program: &Program, metavariable: DeclRef) -> Type {
    let own = program.decl(metavariable);
    let rules = &notes(program, metavariable.file).rules;
    let Some(rule) = rules.iter().find(|rule| rule.scope == own.scope) else {
        return Type::unknown();
    };
    let each = callers(program, metavariable.file, rule)
        .into_iter()
        .map(|(file, invocation)| {
            let applied = apply(program, metavariable.with(rule.owner), file, invocation);
            applied.map_or_else(Type::unknown, |applied| {
                given(program, file, invocation, &applied, &own.name)
            })
        });
    Some(each.collect::<Type>())
        .filter(|all| !all.is_empty())
        .unwrap_or_else(Type::unknown)
}

pub fn given(
    program: &Program,
    file: FileId,
    invocation: &Invocation,
    applied: &Applied,
    name: &str,
) -> Type {
    let each = applied
        .captures
        .iter()
        .filter(|capture| capture.name == name)
        .map(|capture| {
            let value = invocation
                .values
                .iter()
                .find(|&&(span, value)| span == capture.span && value != ExprId::UNKNOWN);
            let lone_word = || {
                let facts = program.facts(file);
                let word = facts.ref_ids().find(|&id| {
                    facts[id].span == capture.span && facts[id].kind == RefKind::Name
                })?;
                let space = if matches!(capture.fragment, "ty" | "path") {
                    Space::TYPE
                } else {
                    Space::VALUE
                };
                Some(super::values::of_found(
                    program,
                    &names::as_written(program, RefRef::new(file, word), space),
                    space,
                ))
            };
            let value = value.map(|&(_, value)| program.eval(file, value));
            value.or_else(lone_word).unwrap_or_else(Type::unknown)
        });
    each.collect()
}

/// The value of an invocation, where that doesn't depend on who calls.
pub fn result(program: &Program, name: RefRef) -> Option<Type> {
    let invocation = notes(program, name.file)
        .invocations
        .iter()
        .find(|one| one.name == name.id)?;
    let applied = apply(
        program,
        *definitions(program, name.file, invocation).first()?,
        name.file,
        invocation,
    )?;
    Some(program.eval(applied.file, applied.rule.value)).filter(|value| value.values().len() == 1)
}

/// The `impl` blocks and traits that a function is a member of: one, unless a macro writes it.
pub fn holders(program: &Program, member: DeclRef) -> Vec<DeclRef> {
    let is_holder =
        |decl: &DeclRef| matches!(program.decl(*decl).kind, Kind::Extension | Kind::Interface);
    let own = program.decl(member);
    if let Some(owner) = program.owner(member) {
        return Some(owner).filter(is_holder).into_iter().collect();
    }
    let rule = notes(program, member.file)
        .rules
        .iter()
        .find(|rule| rule.scope == own.scope && own.kind != METAVARIABLE);
    let sites = rule
        .map(|rule| callers(program, member.file, rule))
        .unwrap_or_default();
    let owners = sites.into_iter().filter_map(|(file, invocation)| {
        let facts = program.facts(file);
        Some(DeclRef::new(
            file,
            facts[facts[invocation.name].scope].owner?,
        ))
    });
    owners.filter(is_holder).collect()
}
