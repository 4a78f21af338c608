//! What a macro makes of the words of its input.

use recut_index::facts::{Expr, RefKind, Space};
use recut_index::libraries::Fact;
use recut_index::{DeclRef, Doubt, FileId, Found, Program, Query, RefRef, has_word};
use recut_model::Span;

use super::macros::{Applied, apply, definitions, given};
use super::names::{self, Search};
use super::notes::{self, Invocation, MACRO, PATH, Role, listed, notes};
use super::patterns::Capture;
use super::{members, types};

/// How many macros a word is followed through.
const MAX_FORWARDING: usize = 4;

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
    /// It is a whole expression.
    Value,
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
        let is_formatting = program
            .libraries(&super::Rust)
            .says(Fact::Formats, &program.facts(file)[invocation.name].name);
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
        "expr" if capture.span == span => Use::Value,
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
    for &id in (applied.rule.references.iter()).filter(|&&id| facts[id].name == capture.name) {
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
pub fn meaning(program: &Program, reference: RefRef) -> Option<Found> {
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
                || (program.libraries(&super::Rust)).says(
                    Fact::Formats,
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
        Use::Value => Some(names::as_written(program, reference, Space::VALUE)),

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
                let has_word = || has_word(capture.span.of(text), &own.name);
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
