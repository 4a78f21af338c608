//! Small mistakes to put into a function, which its test should catch.

use recut_index::Typing;
use recut_index::facts::{Ref, RefKind, Text, TextKind};
use recut_index::testing::Parameter;
use recut_model::Span;

use super::Function;
use super::tokens::{before, nodes_in};
use crate::shape::{Class, Shape};

const LOOKALIKES: &[(&str, &str)] = &[
    ("==", "!="),
    ("<=", "<"),
    (">=", ">"),
    ("+", "-"),
    ("*", "+"),
    ("/", "*"),
    ("%", "*"),
    ("**", "*"),
    ("+=", "-="),
    ("*=", "+="),
    ("/=", "*="),
    ("&&", "||"),
    ("<<", ">>"),
    ("&", "|"),
    ("^", "&"),
    ("true", "false"),
    ("min", "max"),
    ("floor", "ceil"),
];

type Mutation = (Span, String);

/// A token as its lookalike, or a number as the next one.
pub fn swapped(token: &Shape, lookalikes: &[(&str, &str)]) -> Option<Mutation> {
    let pairs = || lookalikes.iter().chain(LOOKALIKES).copied();
    let mut both_ways = pairs().chain(pairs().map(|(a, b)| (b, a)));
    let other = both_ways
        .find(|it| it.0 == token.label)
        .map(|it| it.1.to_owned());
    let next = || Some(token.label.parse::<u32>().ok()?.checked_add(1)?.to_string());
    Some((token.span, other.or_else(next)?))
}

/// Swapped tokens, then steps that are left out, then parameters that are mixed up.
pub fn of(function: &Function, own: &[Parameter]) -> Vec<Vec<Mutation>> {
    let (program, names) = (function.program, function.rules.names());
    let (file, decl) = (
        program.file(function.target.file),
        program.decl(function.definition),
    );
    let (facts, source) = (&file.facts, &*file.text);
    let head = decl.params.iter().map(|&it| facts[it].extent.end);
    let body = Span::new(head.fold(decl.span.end, u32::max), decl.extent.end);
    let annotations = nodes_in(&function.code, body).filter(|it| it.class == Class::Annotation);
    let annotations: Vec<_> = annotations.map(|it| it.span).collect();
    let runs = |span: Span| body.covers(span) && !annotations.iter().any(|it| it.covers(span));
    let mut refs: Vec<_> = facts.refs.iter().filter(|it| runs(it.span)).collect();
    refs.sort_by_key(|it| it.span);
    let is_length = |it: &Ref| names.lengths.contains(&&*it.name);
    let (mut swaps, mut lengths, mut omissions) = (Vec::new(), Vec::new(), Vec::new());

    for node in function.node().all() {
        for (at, token) in node
            .children
            .iter()
            .enumerate()
            .filter(|it| runs(it.1.span))
        {
            let is_swappable = match token.class {
                // At an end, `<`, `>` and `|` are brackets, and `*` and `&` are about pointers.
                Class::Operator => at > 0 && at + 1 < node.children.len(),
                Class::Literal => {
                    (facts.text_at(token.span.start)).is_none_or(|it| it.kind == TextKind::Inert)
                }
                Class::Name => (refs.iter())
                    .any(|it| it.span == token.span && it.call.is_some() && !is_length(it)),
                _ => false,
            };
            swaps.extend(swapped(token, names.lookalikes).filter(|_| is_swappable));
            let is_negation = at == 0 && ["!", "-", "not"].contains(&&*token.label);
            if is_negation && token.class == Class::Operator {
                omissions.push((token.span, String::new()));
            }
        }
    }
    let has_characters = program.language(function.target.file).typing() == Typing::Static;
    let is_string = |it: &&Text| {
        let is_character = has_characters && source[..it.span.start as usize].ends_with('\'');
        matches!(it.kind, TextKind::Data | TextKind::Shown)
            && runs(it.span)
            && !is_character
            && !it.span.of(source).contains('\n')
    };
    let strings = facts.texts.iter().filter(is_string).take(2);
    swaps.extend(strings.map(|it| (it.span, format!("X{}", it.span.of(source)))));

    let mut mix_ups = Vec::new();
    for name in refs {
        let (call, is_member) = (
            name.call.map(|it| &facts[it]),
            matches!(name.kind, RefKind::Member(_)),
        );
        let dot =
            before(function.node(), name.span.start).filter(|it| is_member && it.label == ".");
        let start = dot.map_or(name.span.start, |it| it.span.start);
        let whole = Span::new(
            start,
            call.map_or(name.span.end, |it| it.span.end.max(start)),
        );
        if is_length(name) {
            lengths.push((whole, format!("{} + 1", whole.of(source))));
        }
        if let Some(call) = call {
            omissions.extend(dot.map(|_| (whole, String::new())));
            let callee = Span::new(call.span.start, name.span.end.max(call.span.start));
            let is_plain = !call.args.is_empty() && !name.name.starts_with(char::is_uppercase);
            omissions.extend(
                (is_plain || is_member && call.args.len() == 1).then(|| (callee, String::new())),
            );
        }
        let among = if is_member { &function.built[..] } else { own };
        let meant = among.iter().find(|it| it.name == name.name);
        let other = meant.and_then(|meant| {
            among
                .iter()
                .find(|it| it.name != meant.name && it.of == meant.of)
        });
        mix_ups.extend(other.map(|it| (name.span, it.name.clone())));
    }
    vec![swaps, [lengths, omissions].concat(), mix_ups]
}
