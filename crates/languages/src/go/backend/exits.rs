//! How a new function tells its caller that the statements jumped, and what the caller does then.

use recut_index::syntax::{Exit, ExitKind, Extraction, Form, Fragment};
use tree_sitter::Node as Syntax;

use super::types::{Ty, basic};
use crate::parsed::{Parsed, ancestors, field, is_listed, parts};

#[derive(PartialEq)]
pub enum Leaving {
    Never,
    /// Every path returns, so the caller returns the call.
    Always,
    /// Every exit returns these constants and an error that isn't `nil`.
    Failing(Vec<String>),
    /// A last result says which of these jumps to make: a `bool` for one, a number for several.
    Flagged(Vec<ExitKind>),
}

/// The expressions that a `return` lists.
pub fn values<'t>(at: &'t Parsed, exit: &Exit) -> Vec<Syntax<'t>> {
    parts(at.at(exit.node.span))
        .into_iter()
        .flat_map(parts)
        .collect()
}

impl Leaving {
    pub fn of(at: &Parsed, extraction: &Extraction, results: &[Ty]) -> Self {
        let first = &extraction.fragments[0];
        let mut kinds = Vec::new();
        for exit in &first.exits {
            if !kinds.contains(&exit.kind) {
                kinds.push(exit.kind.clone());
            }
        }
        let only_returns = kinds.iter().all(|kind| *kind == ExitKind::Return);
        let is_varied = |text| {
            extraction
                .varying
                .iter()
                .any(|one| one.places.contains(&text))
        };
        match kinds.is_empty() {
            _ if only_returns && !first.completes => Self::Always,
            true => Self::Never,
            false => Some(first)
                .filter(|_| only_returns && results.last() == Some(&basic("error")))
                .and_then(|first| beside_errors(at, first, results.len(), is_varied))
                .map_or(Self::Flagged(kinds), Self::Failing),
        }
    }

    /// The types that it adds to the new function's results.
    pub fn types(&self, results: &[Ty]) -> Vec<Ty> {
        match self {
            Self::Never => Vec::new(),
            Self::Always => results.to_vec(),
            Self::Failing(_) => vec![basic("error")],
            Self::Flagged(kinds) => {
                let returned = if kinds.contains(&ExitKind::Return) {
                    results
                } else {
                    &[]
                };
                let flag = basic(if kinds.len() == 1 { "bool" } else { "int" });
                returned.iter().cloned().chain([flag]).collect()
            }
        }
    }

    /// The caller's tests, each with its jump, given the names of what [`Self::types`] lists.
    pub fn jumps(&self, names: &[String]) -> Vec<(String, String)> {
        let Some((flag, returned)) = names.split_last() else {
            return Vec::new();
        };
        let statement = |word: &str, rest: String| format!("{word} {rest}").trim_end().to_owned();
        let label = |label: &Option<_>| label.as_ref().map(ToString::to_string).unwrap_or_default();
        let jump = |kind: &ExitKind| match kind {
            ExitKind::Break(name) => statement("break", label(name)),
            ExitKind::Continue(name) => statement("continue", label(name)),
            _ => statement("return", returned.join(", ")),
        };
        match self {
            Self::Failing(constants) => {
                let values = [&constants[..], names].concat().join(", ");
                vec![(format!("{flag} != nil"), statement("return", values))]
            }
            Self::Flagged(kinds) if kinds.len() == 1 => vec![(flag.clone(), jump(&kinds[0]))],
            Self::Flagged(kinds) => {
                let numbered = (1..).zip(kinds);
                numbered
                    .map(|(number, kind)| (format!("{flag} == {number}"), jump(kind)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The constants that every exit returns before its error, if they are the same.
fn beside_errors(
    at: &Parsed,
    fragment: &Fragment,
    count: usize,
    is_varied: impl Fn(recut_model::Span) -> bool,
) -> Option<Vec<String>> {
    let mut all = fragment.exits.iter().map(|exit| {
        let values = values(at, exit);
        let (error, rest) = values.split_last().filter(|_| values.len() == count)?;
        let constant = |&one: &Syntax| {
            let whole = crate::syntax::span(one);
            let is_literal = exit
                .node
                .all()
                .any(|node| node.span == whole && matches!(node.form, Form::Literal(_)));
            (is_literal && !is_varied(whole)).then(|| at.source(one).to_owned())
        };
        is_error(at, *error).then(|| rest.iter().map(constant).collect::<Option<Vec<_>>>())?
    });
    let first = all.next()??;
    all.all(|other| other.as_ref() == Some(&first))
        .then_some(first)
}

/// A new error, or one that the `if` directly around its `return` has just tested.
fn is_error(at: &Parsed, value: Syntax) -> bool {
    let test = format!("{} != nil", at.source(value));
    let is_tested = match ancestors(value).take(6).collect::<Vec<_>>()[..] {
        [_, _, _, list, block, holder] => {
            parts(list).len() == 1
                && field(holder, "consequence") == Some(block)
                && at.source_in(holder, "condition") == test
        }
        _ => false,
    };
    is_listed("fmt.Errorf errors.New", at.source_in(value, "function"))
        || (is_tested && value.kind() == "identifier")
}
