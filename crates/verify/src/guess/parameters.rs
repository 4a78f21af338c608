//! Parameters that were added, removed or put in another order.

use std::collections::BTreeMap;

use recut_index::DeclRef;
use recut_index::facts::{Decl, Flags};
use recut_index::shape::Class;
use recut_index::syntax::Form;
use recut_model::Span;
use recut_refactor::{ParameterChange, ParameterChangeKind, Refactoring, function_of};

use super::Guess;
use super::{Pair, Scene, symbol, tokens_in};

use crate::tree::View;

/// Values that some grammars take for names.
const CONSTANTS: &[&str] = &["None", "undefined"];

fn parameters<'a>(view: &View<'a>, decl: DeclRef) -> Option<Vec<&'a Decl>> {
    let function = view.program.decl(function_of(view.program, decl)?);
    let all = function.params.iter().map(|&id| &view.facts()[id]);
    Some(all.filter(|it| !it.is(Flags::RECEIVER)).collect())
}

pub fn changes(scene: &Scene, pair: &Pair) -> Vec<Guess> {
    let program = pair.old.program;
    let mut later = BTreeMap::<String, Vec<DeclRef>>::new();
    for (name, decl) in pair.new.symbols().into_iter().rev() {
        later.entry(name).or_default().push(decl);
    }
    let mut all = Vec::new();
    for (name, decl) in pair.old.symbols() {
        let Some(twin) = later.get_mut(&name).and_then(Vec::pop) else {
            continue;
        };
        let Some((old, new)) = parameters(pair.old, decl).zip(parameters(pair.new, twin)) else {
            continue;
        };
        let changes = match old.is_empty() && new.is_empty() {
            true => renumberings(pair, program.decl(decl).extent),
            false => between(scene, pair, &program.decl(decl).name, &old, &new),
        };
        let step = |operation| Refactoring::ChangeSignature {
            symbol: symbol(program, decl),
            operation,
        };
        let about = format!("changing the parameters of `{name}` in {}", pair.old.path());
        all.extend((!changes.is_empty()).then(|| Guess {
            is_adjustment: scene.is_fresh(program, decl),
            ..Guess::new(
                about,
                pair.old.path(),
                changes.into_iter().map(step).collect(),
            )
        }));
    }
    all
}

fn between(
    scene: &Scene,
    pair: &Pair,
    name: &str,
    old: &[&Decl],
    new: &[&Decl],
) -> Vec<ParameterChange> {
    let position = |all: &[&Decl], one: &Decl| all.iter().position(|it| it.name == one.name);
    if old.len() > new.len() {
        let gone = (0..old.len()).filter(|&at| position(new, old[at]).is_none());
        return gone.map(ParameterChange::remove).collect();
    }
    if old.len() < new.len() {
        let come = (0..new.len()).filter(|&at| position(old, new[at]).is_none());
        let add = |at: usize| additions(scene, pair.new, name, new[at], at, at.min(old.len()));
        return come.flat_map(add).collect();
    }
    let order: Option<Vec<_>> = new.iter().map(|it| position(old, it)).collect();
    let is_shuffled =
        |order: &Vec<usize>| !order.is_sorted() && (0..order.len()).all(|at| order.contains(&at));
    Vec::from_iter(order.filter(is_shuffled).map(ParameterChange::reorder))
}

/// Only constants will do for what calls pass: `change_signature` takes the caller's word for that.
fn constant(view: &View, span: Span) -> Option<String> {
    let around = view.shape.path_to(span).pop()?;
    let is_constant = around
        .all()
        .filter(|it| span.covers(it.span))
        .all(|it| match it.class {
            Class::Name => CONSTANTS.contains(&it.label.as_str()),
            Class::Operator => it.label == "-" && it.span.start == span.start,
            Class::Literal | Class::Punctuation | Class::Group => true,
            _ => false,
        });
    is_constant.then(|| view.text(span).to_owned())
}

/// A parameter's type and default, if neither runs anything.
fn written(view: &View, parameter: &Decl) -> Option<(Option<String>, Option<String>)> {
    let backend = view.program.language(view.file).backend()?;
    let outline = backend.parse(view.program, view.file)?;
    let path = outline.path_to(parameter.span);
    let (node, has_default) = path.iter().rev().find_map(|it| match it.form {
        Form::Parameter { has_default } => Some((it, has_default)),
        _ => None,
    })?;
    let default = node
        .children
        .first()
        .filter(|_| has_default)
        .map(|it| it.span);
    let end = default
        .map_or(node.span.end, |it| it.start)
        .max(parameter.span.end);
    let annotation = Span::new(parameter.span.end, end);
    let runs =
        |it: &recut_index::shape::Shape| it.class == Class::Call && annotation.covers(it.span);
    (!view.shape.all().any(runs)).then_some(())?;
    let declared = view
        .text(annotation)
        .trim()
        .trim_start_matches(':')
        .trim_end_matches('=')
        .trim();
    let default = match default {
        Some(span) => Some(constant(view, span)?),
        None => None,
    };
    Some(((!declared.is_empty()).then(|| declared.to_owned()), default))
}

fn additions(
    scene: &Scene,
    view: &View,
    function: &str,
    parameter: &Decl,
    position: usize,
    index: usize,
) -> Vec<ParameterChange> {
    let Some((declared_type, default)) = written(view, parameter) else {
        return Vec::new();
    };
    let mut values = BTreeMap::<String, usize>::new();
    for caller in scene.files.iter().filter_map(|(_, new)| new.as_ref()) {
        let facts = caller.facts();
        for call in &facts.calls {
            let callee = facts.head(call.callee).map(|it| facts[it].name.as_str());
            let by_name = call
                .args
                .iter()
                .find(|it| it.keyword.as_ref() == Some(&parameter.name));
            let Some(argument) = by_name.or(call.args.get(position)) else {
                continue;
            };
            let tokens = tokens_in(&caller.shape, argument.span);
            let is_keyword = tokens.get(1).is_some_and(|it| it.label == "=");
            let start = tokens
                .get(2)
                .filter(|_| is_keyword)
                .map_or(argument.span.start, |it| it.span.start);
            // An alias or a constructor is called by another name.
            let weight = if callee == Some(function) { 1000 } else { 1 };
            if let Some(value) = constant(caller, Span::new(start, argument.span.end)) {
                *values.entry(value).or_default() += weight;
            }
        }
    }
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
    let values = values.into_iter().take(3).map(|(value, _)| Some(value));
    let add = |value| ParameterChange {
        kind: ParameterChangeKind::Add,
        order: None,
        index: Some(index),
        name: Some(parameter.name.to_string()),
        declared_type: declared_type.clone(),
        default: default.clone(),
        value,
    };
    values.chain([None]).map(add).collect()
}

/// Where parameters have numbers for names, what `$1` became.
fn renumberings(pair: &Pair, function: Span) -> Vec<ParameterChange> {
    let backend = pair.old.program.language(pair.old.file).backend();
    if !backend.is_some_and(|it| it.semantics(pair.old.path()).has_dynamic_scope) {
        return Vec::new();
    }
    let number = |it: &recut_index::shape::Shape| {
        let number = it
            .label
            .parse::<usize>()
            .ok()
            .filter(|it| (1..10).contains(it));
        number
            .filter(|_| it.class != Class::Literal)
            .map(|it| it - 1)
    };
    let changed = pair.differences.iter().filter_map(|it| it.old.zip(it.new));
    let changed = changed.filter(|(old, _)| function.covers(old.span));
    let moves: Vec<_> = changed
        .filter_map(|(old, new)| number(old).zip(number(new)))
        .collect();
    let Some(&(lowest, _)) = moves.iter().min() else {
        return Vec::new();
    };
    let used = tokens_in(&pair.old.shape, function)
        .into_iter()
        .filter_map(number);
    let last = used.chain(moves.iter().map(|it| it.1)).max().unwrap_or(0);
    let mut order: Vec<_> = (0..=last).collect();
    for &(old, new) in &moves {
        if let Some(at) = order.iter().position(|&it| it == old) {
            order.swap(at, new);
        }
    }
    let removal = lowest.checked_sub(1).map(ParameterChange::remove);
    [ParameterChange::reorder(order)]
        .into_iter()
        .chain(removal)
        .collect()
}
