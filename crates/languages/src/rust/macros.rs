//! `macro_rules!`: where a macro is visible, who calls it, and what it makes of its input.

use std::rc::Rc;

use recut_index::facts::{Expr, Kind, RefKind, Space};
use recut_index::{DeclRef, Doubt, FileId, Found, Program, Query, RefRef, ScopeRef, Type};
use recut_model::Span;

use super::names::{self, Search};
use super::notes::{
    self, CONDITIONAL, Invocation, MACRO, MACRO_RULES, METAVARIABLE, PATH, Role, Rule, attribute,
    listed, notes,
};
use super::patterns::{Capture, Matcher};
use super::{Rust, cargo, members, modules, types};

/// Macros of well-known libraries that format their first string as `format!` does.
const FORMATTING: &str = "trace debug info warn error log event anyhow bail ensure eyre format_err";
/// How many macros a word is followed through.
const MAX_FORWARDING: usize = 4;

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
        let defines = |text: &str| {
            recut_index::word_offsets(text, name)
                .any(|at| text[..at].trim_end().ends_with("macro_rules!"))
        };
        let files = program.sources.search(Some(&Rust), defines).into_iter();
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
    let all = named(program, name);
    if all.is_empty() {
        return Found::default();
    }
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

fn rules_of<'s>(
    program: &Program<'s>,
    definition: DeclRef,
) -> impl Iterator<Item = &'s Rule> + use<'s> {
    notes(program, definition.file)
        .rules
        .iter()
        .filter(move |rule| rule.owner == definition.id)
}

fn definitions(program: &Program, file: FileId, invocation: &Invocation) -> Vec<DeclRef> {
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

fn apply<'s>(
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

fn given(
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
                .find(|(span, _)| *span == capture.span);
            value.map_or_else(Type::unknown, |&(_, value)| program.eval(file, value))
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

fn invocations_around<'s>(
    program: &Program<'s>,
    file: FileId,
    span: Span,
) -> impl Iterator<Item = &'s Invocation> + use<'s> {
    notes(program, file)
        .invocations
        .iter()
        .filter(move |one| one.span.covers(span))
}

/// What a macro does with a word of its input.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It stays the code that it looks like.
    Verbatim,
    /// It is put in the place of this reference.
    As(RefRef),
    /// It is taken as a type.
    Type,
    Formatted,
    Stringified,
    /// It names something that the macro declares, or recut can't tell.
    Opaque,
}

/// What an invocation does with the input at `span`. Nothing, if its rule spells that word out.
fn uses(
    program: &Program,
    file: FileId,
    invocation: &Invocation,
    span: Span,
    depth: usize,
) -> Vec<Use> {
    let known = definitions(program, file, invocation);
    if known.is_empty() {
        let is_formatting = listed(FORMATTING, &program.facts(file)[invocation.name].name);
        let is_first_string = invocation
            .tokens
            .iter()
            .filter(|token| token.string().is_some())
            .any(|token| token.span.covers(span));
        return vec![if is_formatting && is_first_string {
            Use::Formatted
        } else {
            Use::Verbatim
        }];
    }
    let each = known.into_iter().flat_map(|definition| {
        let Some(applied) =
            apply(program, definition, file, invocation).filter(|_| depth < MAX_FORWARDING)
        else {
            return vec![Use::Opaque];
        };
        let capture = applied
            .captures
            .iter()
            .find(|capture| capture.span.covers(span));
        capture.map_or(Vec::new(), |capture| {
            uses_of_capture(program, &applied, capture, span, depth)
        })
    });
    each.collect()
}

fn uses_of_capture(
    program: &Program,
    applied: &Applied,
    capture: &Capture,
    span: Span,
    depth: usize,
) -> Vec<Use> {
    let (facts, body) = (program.facts(applied.file), applied.rule.body);
    let is_word = matches!(capture.fragment, "ident" | "tt") && capture.span == span;
    let mut all = vec![match capture.fragment {
        "ty" | "path" if capture.span.end == span.end => Use::Type,
        _ => Use::Verbatim,
    }];
    if is_word || capture.fragment == "meta" {
        all.clear();
    }
    let declares = facts
        .named(capture.name)
        .iter()
        .any(|&id| body.covers(facts[id].span));
    all.extend((declares && is_word).then_some(Use::Opaque));
    for id in facts
        .ref_ids()
        .filter(|&id| facts[id].name == capture.name && body.covers(facts[id].span))
    {
        let place = RefRef::new(applied.file, id);
        let inner = invocations_around(program, place.file, facts[id].span).next();
        // A macro that calls itself mostly hands its input on as it got it.
        let inner = inner
            .filter(|inner| is_word || facts[inner.name].name != facts[applied.rule.owner].name);
        let forwarded = inner.map_or(vec![Use::Verbatim], |inner| {
            uses(program, place.file, inner, facts[id].span, depth + 1)
        });
        all.extend(forwarded.into_iter().filter_map(|one| {
            match (one, notes::role(program, place)) {
                (Use::Verbatim, Some(Role::Stringified)) | (Use::Stringified, _) => {
                    Some(Use::Stringified)
                }
                (Use::Verbatim, Some(Role::Template)) | (Use::Formatted, _) => Some(Use::Formatted),
                (Use::Verbatim, Some(Role::Token | Role::Key)) | (Use::Opaque, _) => {
                    (is_word || capture.fragment == "tt").then_some(Use::Opaque)
                }
                (Use::Verbatim, _) if is_word => Some(Use::As(place)),
                _ => is_word.then_some(one),
            }
        }));
    }
    all
}

/// Whether a macro of the repository turns the input at `span` into text.
pub fn is_stringified(program: &Program, file: FileId, span: Span) -> bool {
    invocations_around(program, file, span)
        .any(|one| uses(program, file, one, span, 0).contains(&Use::Stringified))
}

/// What a reference means, if it is in a macro's input and may not be the code that it looks like.
pub fn in_input(program: &Program, reference: RefRef) -> Option<Found> {
    let (own, role) = (
        program.reference(reference),
        notes::role(program, reference),
    );
    let written = || names::as_written(program, reference, own.space);
    let doubted = || Found {
        doubt: Some(Doubt::Unresolved),
        ..written()
    };
    let is_unread =
        matches!(role, Some(Role::Token | Role::Stringified)) && own.kind == RefKind::Name;
    let Some(invocation) = invocations_around(program, reference.file, own.span).next() else {
        return is_unread.then(doubted);
    };
    if own.space == MACRO || role == Some(Role::Capture) {
        return None;
    }
    let uses = uses(program, reference.file, invocation, own.span, 0);
    let is_formatted = uses.contains(&Use::Formatted);
    let is_alone = invocation.values.iter().any(|(span, _)| *span == own.span);
    let is_logged = is_alone && is_log_field(program, reference.file, invocation, own.span);
    match role {
        Some(Role::PossibleCapture) => return (!is_formatted).then(doubted),
        Some(Role::Key)
            if is_formatted
                || listed(
                    FORMATTING,
                    &program.facts(reference.file)[invocation.name].name,
                ) =>
        {
            return Some(Found::default());
        }
        _ if is_logged
            || uses.contains(&Use::Opaque)
            || is_bound_by_input(program, reference, invocation) =>
        {
            return Some(doubted());
        }
        _ => {}
    }
    let each = uses.iter().filter_map(|one| match *one {
        Use::As(place) if own.kind == RefKind::Name || notes::role(program, place).is_none() => {
            Some(in_place_of(program, reference, invocation, place))
        }
        Use::Stringified => None,
        _ if is_unread || role == Some(Role::Key) => Some(doubted()),
        Use::Type => Some(as_type(program, reference)),
        _ => Some(written()),
    });
    let meanings: Vec<_> = each.collect();
    Some(match meanings.is_empty() && !uses.is_empty() {
        true => doubted(),
        false => names::agreed(program, meanings),
    })
}

fn as_type(program: &Program, reference: RefRef) -> Found {
    let space = program.reference(reference).space;
    let found = names::as_written(program, reference, Space::TYPE | (space & PATH));
    if found.decls.is_empty() {
        names::as_written(program, reference, space | Space::TYPE)
    } else {
        found
    }
}

/// In `info!(user, "...")` the variable's name is also the field's.
fn is_log_field(program: &Program, file: FileId, invocation: &Invocation, span: Span) -> bool {
    let mut before = invocation
        .tokens
        .iter()
        .take_while(|token| token.span.start < span.start);
    listed(
        "trace debug info warn error event",
        &program.facts(file)[invocation.name].name,
    ) && before.all(|token| token.string().is_none())
        && definitions(program, file, invocation).is_empty()
}

/// Whether the same input also gives the name to a pattern or to a declaration.
fn is_bound_by_input(program: &Program, reference: RefRef, invocation: &Invocation) -> bool {
    let (own, text) = (
        program.reference(reference),
        &program.file(reference.file).text,
    );
    if own.kind != RefKind::Name || own.name.starts_with(char::is_uppercase) {
        return false;
    }
    let known = definitions(program, reference.file, invocation).into_iter();
    known
        .filter_map(|one| apply(program, one, reference.file, invocation))
        .any(|applied| {
            let facts = program.facts(applied.file);
            applied.captures.iter().any(|capture| {
                let is_bound = |&id: &_| {
                    names::is_local(program, DeclRef::new(applied.file, id))
                        && applied.rule.body.covers(facts[id].span)
                };
                let has_word = || {
                    recut_index::word_offsets(capture.span.of(text), &own.name)
                        .next()
                        .is_some()
                };
                facts.named(capture.name).iter().any(is_bound) && has_word()
            })
        })
}

/// What a word of the input means where the macro's body puts it.
fn in_place_of(program: &Program, word: RefRef, invocation: &Invocation, place: RefRef) -> Found {
    let (own, slot) = (program.reference(word), program.reference(place));
    let query = Query {
        space: slot.space,
        ..program.query(word)
    };
    let RefKind::Member(receiver) = slot.kind else {
        // A sequence of `tt` keeps its own structure.
        let is_sequence = own.kind != RefKind::Name
            || own.space != Space::VALUE && notes::role(program, word).is_none();
        return match is_sequence {
            true => names::as_written(program, word, own.space),
            false => Search::new(program, query).plain(word.with(own.scope), own.span.start),
        };
    };
    let facts = program.facts(place.file);
    let receiver_given = || {
        let head = &facts[facts.head(receiver)?];
        let definition = *definitions(program, word.file, invocation).first()?;
        let applied = apply(program, definition, word.file, invocation)?;
        let is_own = applied.file == place.file
            && applied.rule.body.covers(slot.span)
            && head.kind == RefKind::Name;
        let value = Some(given(program, word.file, invocation, &applied, &head.name))
            .filter(|value| is_own && !value.is_empty())?;
        Some(match facts[receiver] {
            Expr::Instance(..) => types::instantiate(program, &value, &[]),
            _ => value,
        })
    };
    members::of(
        program,
        &receiver_given().unwrap_or_else(|| program.eval(place.file, receiver)),
        query,
    )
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
