//! Small mistakes to put into a function, which its test should catch.

use recut_index::facts::{RefKind, TextKind};
use recut_index::testing::Parameter;
use recut_model::Span;

use super::Function;
use super::tokens::before;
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
pub fn swapped(token: &str, at: Span, lookalikes: &[(&str, &str)]) -> Option<Mutation> {
    let pairs = || lookalikes.iter().chain(LOOKALIKES).copied();
    let mut both_ways = pairs().chain(pairs().map(|(a, b)| (b, a)));
    match both_ways.find(|it| it.0 == token) {
        Some((_, other)) => Some((at, other.to_owned())),
        None => Some((at, token.parse::<u32>().ok()?.checked_add(1)?.to_string())),
    }
}

/// Swapped tokens, then steps that are left out, then parameters that are mixed up.
pub fn of(function: &Function, own: &[Parameter]) -> Vec<Vec<Mutation>> {
    let (names, node) = (function.rules.names(), function.node());
    let file = function.program.file(function.target.file);
    let (facts, decl) = (&file.facts, &file.facts[function.definition.id]);
    let head = decl.params.iter().map(|&it| facts[it].extent.end);
    let body = Span::new(head.fold(decl.span.end, u32::max), decl.extent.end);
    let annotations = Vec::from_iter(node.all().filter(|it| it.class == Class::Annotation));
    let runs = |span| body.covers(span) && !annotations.iter().any(|it| it.span.covers(span));
    let (mut swaps, mut omissions, mut mix_ups) = (Vec::new(), Vec::new(), Vec::new());
    let is_string = |kind| matches!(kind, TextKind::Data | TextKind::Shown);
    let is_in_string = |it: &Shape| {
        facts
            .text_at(it.span.start)
            .is_some_and(|it| is_string(it.kind))
    };
    for siblings in node.all().map(|it| &it.children) {
        for (at, token) in siblings.iter().enumerate().filter(|it| runs(it.1.span)) {
            // At an end, `<`, `>` and `|` are brackets, and `*` and `&` are about pointers.
            let is_binary = token.class == Class::Operator && at > 0 && at + 1 < siblings.len();
            if is_binary || token.class == Class::Literal && !is_in_string(token) {
                swaps.extend(swapped(&token.label, token.span, names.lookalikes));
            } else if at == 0
                && matches!(&*token.label, "!" | "-" | "not")
                && token.class == Class::Operator
            {
                omissions.push((token.span, String::new()));
            }
        }
    }
    let strings = (facts.texts.iter()).filter(|it| is_string(it.kind) && runs(it.span));
    let longer = strings.map(|it| (it.span, format!("X{}", it.span.of(&file.text))));
    swaps.extend(longer.filter(|it| !it.1.contains('\n')).take(2));
    for name in facts.refs.iter().filter(|it| runs(it.span)) {
        let is_member = matches!(name.kind, RefKind::Member(_));
        let dot = before(node, name.span.start).filter(|it| is_member && it.label == ".");
        let call = name.call.map(|it| &facts[it]);
        let end = call.map_or(0, |it| it.span.end).max(name.span.end);
        let step = Span::new(dot.map_or(name.span.start, |it| it.span.start), end);
        if names.lengths.contains(&&*name.name) {
            omissions.insert(0, (step, format!("{} + 1", step.of(&file.text))));
        } else if call.is_some() {
            swaps.extend(swapped(&name.name, name.span, names.lookalikes));
        }
        if let Some(call) = call {
            omissions.extend(dot.map(|_| (step, String::new())));
            let callee = Span::new(call.span.start.min(step.start), name.span.end);
            if !call.args.is_empty() && (is_member || !name.name.starts_with(char::is_uppercase)) {
                omissions.push((callee, String::new()));
            }
        }
        let among = if is_member { &function.built[..] } else { own };
        if let Some(meant) = among.iter().find(|it| it.name == name.name) {
            let other = (among.iter()).find(|it| it.name != meant.name && it.of == meant.of);
            mix_ups.extend(other.map(|it| (name.span, it.name.clone())));
        }
    }
    vec![swaps, omissions, mix_ups]
}
