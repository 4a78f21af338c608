//! What a new function returns, and how its caller goes on from there.

use recut_index::syntax::{Exit, ExitKind, Fragment};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node;

use super::types::{Ty, written};
use super::{is_returned, tail, typing};
use crate::parsed::{Parsed, enclosing, field, is_listed, parts, parts_in};
use crate::syntax::span;

/// The variables, or the value of a block, that the statements give to what follows.
pub struct Outcome {
    pub type_text: String,
    /// Empty where the statements' last expression is the value.
    pub value: String,
}

pub struct Leaving<'a> {
    at: &'a Parsed<'a>,
    /// The written result of the function that the statements are in.
    result: Option<Node<'a>>,
    /// The statements give that function's result, however they end.
    pub is_final: bool,
    /// The last statement, if it is its block's value.
    pub tail: Option<Node<'a>>,
    /// They can fail as their function does, by `?` or by returning `Err` or `None`.
    fails: bool,
    /// The other jumps, which are all alike.
    jumps: Vec<&'a Exit<'a>>,
    completes: bool,
}

/// Whether nothing takes a block's value, or it can only be `()`.
fn is_unit(at: &Parsed, node: Node) -> bool {
    let Some(parent) = node.parent() else {
        return false;
    };
    let is_valueless = is_listed(
        "for_expression while_expression assignment_expression compound_assignment_expr",
        node.kind(),
    ) || (node.kind() == "if_expression"
        && field(node, "alternative").is_none());
    is_valueless
        || match parent.kind() {
            "for_expression" | "while_expression" | "loop_expression" => true,
            "function_item" => field(parent, "return_type").is_none(),
            "expression_statement" if at.source(parent).ends_with(';') => {
                typing::of(at, node).is_unit()
            }
            "expression_statement" if parent.parent().and_then(tail) != Some(node) => true,
            "expression_statement"
            | "block"
            | "if_expression"
            | "else_clause"
            | "match_arm"
            | "match_block"
            | "match_expression" => is_unit(
                at,
                if parent.kind() == "expression_statement" {
                    parent.parent().unwrap_or(parent)
                } else {
                    parent
                },
            ),
            _ => false,
        }
}

impl<'a> Leaving<'a> {
    pub fn of(at: &'a Parsed<'a>, fragment: &'a Fragment<'a>) -> Result<Self, Refusal> {
        let refuse = |reason: &str| Err(at.blocked(fragment.span, reason, "Choose other lines."));
        let block = at.at(fragment.path[fragment.path.len() - 1].span);
        let function = enclosing(block, &["function_item", "closure_expression"]).unwrap_or(block);
        let result = field(function, "return_type");
        let last = tail(block).filter(|&last| fragment.span.covers(span(last)));
        let leaves = |exit: &Exit| matches!(exit.kind, ExitKind::Return | ExitKind::Propagate);
        let is_final = fragment.exits.iter().all(leaves)
            && (!fragment.completes || last.is_some_and(is_returned));
        if function.kind() != "function_item" && (is_final || fragment.exits.iter().any(leaves)) {
            return refuse("these lines leave a closure, whose result type isn't written");
        }
        let is_wrapped = result.is_some_and(|one| written(at, one).is("Option Result"));
        let fails = |exit: &Exit| {
            let value = parts(at.at(exit.node.span))
                .pop()
                .map_or("", |one| at.source(one));
            let is_failure = value == "None"
                || (value.starts_with("Err(")
                    && parts(at.at(exit.node.span))
                        .pop()
                        .is_some_and(|one| at.source_in(one, "function") == "Err"));
            exit.kind == ExitKind::Propagate
                || (exit.kind == ExitKind::Return && is_wrapped && is_failure)
        };
        let (failures, jumps): (Vec<_>, Vec<_>) = fragment
            .exits
            .iter()
            .filter(|_| !is_final)
            .partition(|exit| fails(exit));
        let own = Self {
            at,
            result,
            is_final,
            tail: last.filter(|&last| is_final || !is_unit(at, last)),
            fails: !failures.is_empty(),
            jumps,
            completes: fragment.completes,
        };
        let has_value = |exit: &&Exit| {
            exit.kind != ExitKind::Return
                && !exit
                    .node
                    .children
                    .iter()
                    .all(|label| at.source(at.at(label.span)).starts_with('\''))
        };
        if own
            .jumps
            .iter()
            .any(|exit| exit.kind != own.jumps[0].kind || has_value(exit))
        {
            return refuse("these lines jump out in several ways, or break with a value");
        }
        if !own.jumps.is_empty() && (own.tail.is_some() || !own.completes) {
            return refuse("these lines jump out, and also end their block");
        }
        if own.fails && own.wrapped("T").is_none() {
            return refuse(
                "these lines can fail, and their function's result type takes no other value",
            );
        }
        Ok(own)
    }

    /// Whether the function's own result type is part of the new one's.
    pub fn returned(&self) -> Option<Ty> {
        let whole = written(self.at, self.result?);
        let returns = self.is_final || self.jumps.iter().any(|exit| exit.kind == ExitKind::Return);
        if returns {
            Some(whole)
        } else {
            self.fails.then(|| whole.inner().get(1).cloned()).flatten()
        }
    }

    fn result_text(&self) -> &'a str {
        self.result.map_or("()", |one| self.at.source(one))
    }

    /// The function's result type around another value.
    fn wrapped(&self, inner: &str) -> Option<String> {
        let (at, result) = (self.at, self.result?);
        let whole = Some(written(at, result)).filter(|whole| whole.is("Option Result"))?;
        match parts_in(result, "type_arguments").first() {
            Some(&first) => {
                let is_value = whole.argument(0).equals(&written(at, first))
                    || is_listed("Option Result", at.source_in(result, "type"));
                is_value.then(|| at.copy(span(result), &[(span(first), inner.into())]).text())
            }
            None if at.source(result).ends_with("fmt::Result") => Some(match inner {
                "()" => at.source(result).to_owned(),
                _ => format!(
                    "core::result::Result<{inner}, {}Error>",
                    at.source(result).trim_end_matches("Result")
                ),
            }),
            None => None,
        }
    }

    fn success(&self, value: Code) -> Code {
        let is_option = self
            .result
            .is_some_and(|one| written(self.at, one).is("Option"));
        match self.fails {
            true => code![if is_option { "Some(" } else { "Ok(" }, value, ")"],
            false => value,
        }
    }

    fn returns_value(&self) -> bool {
        self.result.is_some()
            && self
                .jumps
                .first()
                .is_some_and(|exit| exit.kind == ExitKind::Return)
    }

    /// The new function's result type.
    pub fn type_text(&self, outcome: &Outcome) -> String {
        let (given, result) = (&outcome.type_text, self.result_text());
        let inner = match (self.jumps.is_empty(), self.returns_value(), given == "()") {
            _ if self.is_final => return result.to_owned(),
            (true, ..) => given.clone(),
            (_, false, true) => "bool".to_owned(),
            (_, false, false) => format!("Option<{given}>"),
            (_, true, true) => format!("Option<{result}>"),
            (_, true, false) => format!("core::ops::ControlFlow<{result}, {given}>"),
        };
        self.wrapped(&inner).filter(|_| self.fails).unwrap_or(inner)
    }

    /// Adds the edits to the statements, and gives the expression that ends the new function.
    pub fn rewrite(&self, outcome: &Outcome, edits: &mut Vec<(Span, Code)>) -> Option<Code> {
        let (at, is_empty) = (self.at, outcome.type_text == "()");
        for exit in self.jumps.iter().rev() {
            let value = || {
                exit.node
                    .children
                    .first()
                    .map(|one| at.copy(one.span, edits))
                    .unwrap_or_default()
            };
            let signal = match (self.returns_value(), is_empty) {
                (false, true) => "true".into(),
                (false, false) => "None".into(),
                (true, true) => code!["Some(", value(), ")"],
                (true, false) => code!["core::ops::ControlFlow::Break(", value(), ")"],
            };
            edits.push((exit.node.span, code!["return ", self.success(signal)]));
        }
        if let Some(last) = self.tail.filter(|_| self.fails) {
            edits.push((span(last), self.success(at.copy(span(last), edits))));
        }
        let value = &outcome.value;
        let last = match (self.jumps.is_empty(), self.returns_value(), is_empty) {
            _ if self.is_final || self.tail.is_some() => return None,
            (true, _, true) if !self.fails => return None,
            (true, ..) => value.clone(),
            (_, false, true) => "false".to_owned(),
            (_, false, false) => format!("Some({value})"),
            (_, true, true) => "None".to_owned(),
            (_, true, false) => format!("core::ops::ControlFlow::Continue({value})"),
        };
        Some(self.success(last.into()))
    }

    /// What replaces the statements. `pattern` takes their variables, and is empty if there are none.
    pub fn replacement(&self, call: Code, pattern: &str, ends_function: bool) -> Code {
        let call = call.then(if self.fails { "?" } else { "" });
        let Some(exit) = self.jumps.first() else {
            return match pattern {
                _ if self.is_final && ends_function && self.result.is_none() => call.then(";"),
                _ if self.is_final && !ends_function && self.result.is_none() => {
                    call.then(";\nreturn;")
                }
                _ if self.is_final && !ends_function => code!["return ", call, ";"],
                _ if self.is_final || self.tail.is_some() => call,
                "" => call.then(";"),
                _ => code!["let ", pattern, " = ", call, ";"],
            };
        };
        let jump = if exit.kind == ExitKind::Return {
            "return"
        } else {
            exit.node.span.of(self.at.text)
        };
        let unit = self
            .at
            .program
            .file(self.at.file)
            .indent_unit()
            .unwrap_or("    ");
        let block = |text: &str| code![" {", Code::from(text).nested(unit), "\n}"];
        match (self.returns_value(), pattern.is_empty()) {
            (false, true) => code!["if ", call, block(&format!("{jump};"))],
            (false, false) => code![
                "let Some(",
                pattern,
                ") = ",
                call,
                " else",
                block(&format!("{jump};")),
                ";"
            ],
            (true, true) => code!["if let Some(result) = ", call, block("return result;")],
            (true, false) => {
                let arms = "core::ops::ControlFlow::Continue(values) => values,\ncore::ops::ControlFlow::Break(result) => return result,";
                code!["let ", pattern, " = match ", call, block(arms), ";"]
            }
        }
    }
}
