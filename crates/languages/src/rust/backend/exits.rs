//! What a new function returns, and how its caller goes on from there.

use super::precedence::binds;
use crate::exit_protocol::{Edits, Protocol, Shape, Unpacked};
use recut_index::syntax::{Exit, ExitKind, Fragment};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node;

use super::types::{Ty, written};
use super::{is_returned, tail, typing};
use crate::parsed::{Parsed, enclosing, field, is_listed, parts, parts_in};
use crate::syntax::span;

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
    /// It has the other jumps, which are all alike.
    pub protocol: Protocol<'a>,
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
        let refuse = |reason: &str| Err(fragment.refuse(reason));
        let block = at.at(fragment.block().span);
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
        let has_value = |exit: &&Exit| {
            exit.kind != ExitKind::Return
                && exit
                    .node
                    .children
                    .iter()
                    .any(|it| at.at(it.span).kind() != "label")
        };
        let tail = last.filter(|&last| is_final || !is_unit(at, last));
        if jumps
            .iter()
            .any(|exit| exit.kind != jumps[0].kind || has_value(exit))
        {
            return refuse("these lines jump out in several ways, or break with a value");
        } else if !jumps.is_empty() && (tail.is_some() || !fragment.completes) {
            return refuse("these lines jump out, and also end their block");
        }
        let outputs = fragment
            .variables
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_declared_here && it.is_output);
        let protocol = Protocol::with(fragment, jumps, outputs.map(|it| it.0).collect(), is_final);
        let own = Self {
            at,
            result,
            is_final,
            tail,
            fails: !failures.is_empty(),
            protocol,
        };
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
        let returns = self.is_final || self.protocol.jumps.contains(&&ExitKind::Return);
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

    /// The outcome's type, what a jump makes of its value, and what the end makes of the variables.
    /// `given` and `value` are the variables' type and names.
    fn encoding(&self, given: &str, value: &str) -> (String, &'static str, String) {
        let (result, protocol) = (self.result_text(), &self.protocol);
        match (
            protocol.shape,
            protocol.has_value,
            protocol.outputs.is_empty(),
        ) {
            (Shape::Tail, ..) => (result.into(), "", String::new()),
            (Shape::Values, ..) => (given.into(), "", value.into()),
            (Shape::Flag, ..) => ("bool".into(), "true", "false".into()),
            (_, false, _) => (format!("Option<{given}>"), "None", format!("Some({value})")),
            (_, true, true) => (format!("Option<{result}>"), "Some", "None".into()),
            _ => (
                format!("core::ops::ControlFlow<{result}, {given}>"),
                "core::ops::ControlFlow::Break",
                format!("core::ops::ControlFlow::Continue({value})"),
            ),
        }
    }

    /// The new function's result type, given that of the variables or the block's value.
    pub fn type_text(&self, given: &str) -> String {
        let (inner, ..) = self.encoding(given, "");
        self.wrapped(&inner).filter(|_| self.fails).unwrap_or(inner)
    }

    /// The new function's statements. `value` is the variables, as one expression.
    pub fn body(
        &self,
        fragment: &Fragment,
        value: &str,
        mut edits: Edits,
    ) -> Result<Code, Refusal> {
        let (at, (_, jump, last)) = (self.at, self.encoding("", value));
        let last = (!self.is_final && self.tail.is_none() && (self.fails || last != "()"))
            .then(|| self.success(last.into()));
        let open = tail(at.at(fragment.block().span)).filter(|&it| fragment.span.covers(span(it)));
        match open {
            Some(end)
                if last.is_some() && (binds(at, end) != 1 || !at.source(end).ends_with('}')) =>
            {
                edits.push((Span::at(span(end).end), ";".into()))
            }
            Some(end) if self.tail.is_some() && self.fails => {
                edits.insert(0, (span(end), self.success(at.copy(span(end), &edits))))
            }
            _ => {}
        }
        self.protocol.body(edits, |exit, edits| {
            let Some(exit) = exit else {
                return Ok(last.clone().unwrap_or_default());
            };
            let value = exit
                .node
                .value()
                .map_or("()".into(), |it| at.copy(it.span, edits));
            Ok(self.success(if self.protocol.has_value {
                Code::from(jump).called([value])
            } else {
                jump.into()
            }))
        })
    }

    /// What replaces the statements. `pattern` takes their variables.
    pub fn replacement(
        &self,
        fragment: &Fragment,
        call: Code,
        pattern: &str,
    ) -> Result<Code, Refusal> {
        let (protocol, print, block) = (
            &self.protocol,
            fragment.tree.printer(),
            self.at.at(fragment.block().span),
        );
        let call = call.then(if self.fails { "?" } else { "" });
        let ends_function = is_returned(block)
            && parts(block)
                .last()
                .is_some_and(|&it| fragment.span.covers(span(it)));
        match (self.is_final && ends_function, self.result) {
            (true, None) => return Ok(call.then(";")),
            (is_last, _) if is_last || (self.tail.is_some() && !self.is_final) => return Ok(call),
            _ => {}
        }
        protocol.call(fragment, call, self.result.is_some(), |call| {
            let arms = "core::ops::ControlFlow::Continue(values) => values,\ncore::ops::ControlFlow::Break(result) => return result,";
            let statement = match (protocol.jumps.first(), protocol.has_value) {
                (None, _) => code!["let ", pattern, " = ", call],
                (Some(jump), false) => code!["let Some(", pattern, ") = ", call, " else", print.block(print.jump(jump, Code::default()).then(";"))],
                _ if protocol.outputs.is_empty() => return Ok(Unpacked { tests: vec![code!["let Some(result) = ", call]], value: "result".into(), ..Unpacked::default() }),
                _ => code!["let ", pattern, " = match ", call, print.block(arms.into())],
            };
            Ok(Unpacked { before: vec![print.statement(statement)], ..Unpacked::default() })
        })
    }
}
