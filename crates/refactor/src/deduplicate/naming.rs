//! Names for the literals in which copies differ.

use recut_index::facts::Flags;
use recut_index::syntax::{Constant, Form, Node, Tree};

pub fn joined(tree: &Tree, first: &str, second: &str) -> String {
    let mut letters = second.trim_start_matches('_').chars();
    match tree.semantics.is_snake_case {
        true => format!("{first}_{}", letters.as_str().to_lowercase()),
        false => format!(
            "{first}{}{}",
            letters.next().unwrap_or('x').to_uppercase(),
            letters.as_str()
        ),
    }
}

/// What a literal is for, by what stands around it.
pub fn for_literal(tree: &Tree, literal: &Node) -> String {
    let mut path = tree.path_to(literal.span).into_iter();
    let parent = path.rfind(|it| it.span != literal.span).unwrap_or(literal);
    let key = || {
        tree.key_before(literal.span.start)
            .filter(|_| !matches!(parent.form, Form::Choice { .. }))
    };
    let is_number = matches!(literal.form, Form::Literal(Constant::Number(_)));
    let word = |word: &str| Some(word.to_owned());
    let by_role = match parent.form {
        Form::Assign => parent
            .target()
            .and_then(|it| tree.last_name(it))
            .map(|it| joined(tree, "initial", it)),
        Form::Call => key()
            .and_then(word)
            .or_else(|| parameter_name(tree, parent, literal)),
        Form::Compare { less, greater, .. } => {
            word(if less == greater { "expected" } else { "limit" })
        }
        Form::Load | Form::Store => word(if is_number { "index" } else { "key" }),
        _ if is_number && tree.follows(literal.span.start, &['*']) => word("factor"),
        _ if is_number && tree.follows(literal.span.start, &['/', '%']) => word("divisor"),
        _ => key().and_then(word),
    };
    let by_type = match literal.form {
        Form::Literal(Constant::Text { .. }) => "label",
        Form::Literal(Constant::Boolean(_)) => "enabled",
        _ if is_number => "amount",
        _ => "value",
    };
    by_role.unwrap_or(by_type.to_owned())
}

fn parameter_name(tree: &Tree, call: &Node, literal: &Node) -> Option<String> {
    let program = tree.program;
    let facts = tree
        .facts()
        .calls
        .iter()
        .find(|facts| facts.span == call.span)?;
    let position = facts
        .args
        .iter()
        .position(|argument| argument.span.covers(literal.span))?;
    let callee = program.eval(tree.file, facts.callee);
    let signature = program
        .signatures(callee.values().first()?, tree.file)?
        .into_iter()
        .next()?;
    let param = program.decl(program.parameter_for(&signature, facts, position)?);
    let name = param.name.trim_start_matches('_');
    (name.len() > 1 && !param.is(Flags::REST)).then(|| name.to_owned())
}
