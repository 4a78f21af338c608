//! Names for the literals in which copies differ.

use recut_index::facts::{Flags, Name};
use recut_index::syntax::{Constant, Form, Node};
use recut_index::{is_word_char, word_offsets};
use recut_model::Span;

use crate::flow::Unit;

/// `wanted`, numbered if need be to stay clear of the names in `around` and of `taken`.
pub fn unused(unit: &Unit, around: Span, wanted: &str, taken: &[Name]) -> Name {
    let is_free = |name: &Name| {
        let mut mentions = word_offsets(unit.text(around), name).map(|at| around.start + at as u32);
        !taken.contains(name)
            && unit.backend.reject_function_name(name).is_none()
            && !mentions.any(|at| unit.named_at(at).is_some() || unit.reference_at(at).is_some())
    };
    let joint = if unit.semantics.is_snake_case {
        "_"
    } else {
        ""
    };
    let numbered = (2..).map(|number| Name::from(format!("{wanted}{joint}{number}")));
    std::iter::once(wanted.into())
        .chain(numbered)
        .find(is_free)
        .unwrap_or_default()
}

pub fn last_word(text: &str) -> Option<&str> {
    text.rsplit(|c| !is_word_char(c))
        .find(|word| word.starts_with(char::is_alphabetic))
}

pub fn joined(unit: &Unit, first: &str, second: &str) -> String {
    let mut letters = second.trim_start_matches('_').chars();
    match unit.semantics.is_snake_case {
        true => format!("{first}_{}", letters.as_str().to_lowercase()),
        false => format!(
            "{first}{}{}",
            letters.next().unwrap_or('x').to_uppercase(),
            letters.as_str()
        ),
    }
}

/// What a literal is for, by what stands around it.
pub fn for_literal(unit: &Unit, literal: &Node) -> String {
    let path = unit.root.path_to(literal.span);
    let parent = path
        .iter()
        .rev()
        .find(|node| node.span != literal.span)
        .copied()
        .unwrap_or(literal);
    let before = unit
        .text(Span::new(
            parent.span.start.min(literal.span.start),
            literal.span.start,
        ))
        .trim_end();
    let key = before
        .strip_suffix([':', '='])
        .filter(|rest| {
            !rest.ends_with(['=', '!', '<', '>', '+', '-', '*'])
                && !matches!(parent.form, Form::Choice { .. })
        })
        .and_then(last_word);
    let is_number = matches!(literal.form, Form::Literal(Constant::Number(_)));
    let by_role = match parent.form {
        Form::Assign => parent
            .children
            .get(1)
            .and_then(|target| last_word(unit.text(target.span)))
            .map(|target| joined(unit, "initial", target)),
        Form::Call => key
            .map(str::to_owned)
            .or_else(|| parameter_name(unit, parent, literal)),
        Form::Compare { less, greater, .. } => {
            Some(if less == greater { "expected" } else { "limit" }.to_owned())
        }
        Form::Load | Form::Store => Some(if is_number { "index" } else { "key" }.to_owned()),
        _ if is_number && before.ends_with(['*', '/', '%']) => Some(
            if before.ends_with('*') {
                "factor"
            } else {
                "divisor"
            }
            .to_owned(),
        ),
        _ => key.map(str::to_owned),
    };
    by_role.unwrap_or_else(|| {
        match literal.form {
            Form::Literal(Constant::Text { .. }) => "label",
            Form::Literal(Constant::Boolean(_)) => "enabled",
            _ if is_number => "amount",
            _ => "value",
        }
        .to_owned()
    })
}

fn parameter_name(unit: &Unit, call: &Node, literal: &Node) -> Option<String> {
    let program = unit.program;
    let facts = unit
        .source()
        .facts
        .calls
        .iter()
        .find(|facts| facts.span == call.span)?;
    let position = facts
        .args
        .iter()
        .position(|argument| argument.span.covers(literal.span))?;
    let callee = program.eval(unit.file, facts.callee);
    let signature = program
        .signatures(callee.values().first()?, unit.file)?
        .into_iter()
        .next()?;
    let param = program.decl(program.parameter_for(&signature, facts, position)?);
    let name = param.name.trim_start_matches('_');
    (name.len() > 1 && !param.is(Flags::REST)).then(|| name.to_owned())
}
