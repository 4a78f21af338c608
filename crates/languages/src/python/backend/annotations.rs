//! The annotations of an extracted function, taken from the declarations that it came from.

use recut_index::facts::{Decl, Flags, Kind, ScopeId};
use recut_index::syntax::{Constant, Extraction, Form, Node, Variable, Varying};
use recut_index::{DeclRef, FileId, Program, is_word_char};
use recut_model::Span;
use ruff_python_ast::Stmt;

use super::statements::span;
use super::text;
use crate::python::is_among;

const BUILT_IN: &str = "None bool bytes dict float int list set str tuple";

pub struct Annotations<'a> {
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
    file: FileId,
    /// Where the new function is defined.
    at: u32,
}

/// What a `def`, a parameter or an annotated assignment is declared as.
fn written_in(statement: &str) -> Option<&str> {
    let parsed = ruff_python_parser::parse_module(statement).ok()?;
    let annotation = match parsed.suite().first()? {
        Stmt::AnnAssign(it) => &it.annotation,
        Stmt::FunctionDef(it) => it.returns.as_ref()?,
        _ => return None,
    };
    Some(span(&**annotation).of(statement)).filter(|written| !written.contains('\n'))
}

impl<'a> Annotations<'a> {
    /// `None` where the function that the lines come from has no annotations.
    pub fn of(program: &'a Program<'a>, extraction: &'a Extraction<'a>, at: u32) -> Option<Self> {
        let first = &extraction.fragments[0];
        let annotations = Self {
            program,
            extraction,
            file: first.file,
            at,
        };
        let (function, facts) = (first.function()?, program.facts(first.file));
        let is_typed = |decl: &Decl| {
            decl.is(Flags::TYPED)
                && decl.kind == Kind::Parameter
                && !decl.is(Flags::RECEIVER)
                && function.children[0].span.covers(decl.span)
        };
        (annotations.declared_result(function).is_some() || facts.decls.iter().any(is_typed))
            .then_some(annotations)
    }

    fn declared_result(&self, function: &Node) -> Option<&'a str> {
        written_in(text(self.program, self.file, function.span))
    }

    /// The annotation as it can be written at the new function, where it may be evaluated.
    fn portable(&self, written: &str, was_evaluated: bool) -> Option<String> {
        let source = self.program.file(self.file);
        let words = || written.split(|c| !is_word_char(c));
        let decls = || {
            words()
                .flat_map(|word| source.facts.named(word))
                .map(|&id| &source.facts[id])
        };
        let is_inner = |word: &str| {
            let all = source.facts.named(word);
            let is_dotted = written.contains(&format!(".{word}"));
            !is_dotted
                && !all.is_empty()
                && all
                    .iter()
                    .all(|&id| source.facts[id].scope != ScopeId::FILE)
        };
        if words()
            .any(|word| is_inner(word) || matches!(word, "Self" | "Final" | "TypeGuard" | "TypeIs"))
        {
            return None;
        }
        let is_ready = decls()
            .filter(|it| it.scope == ScopeId::FILE)
            .all(|it| was_evaluated && it.extent.end <= self.at)
            && (was_evaluated || !written.contains('|'));
        let is_lazy = source.text.contains("from __future__ import annotations")
            || written.starts_with(['"', '\'']);
        match is_lazy || is_ready {
            true => Some(written.to_owned()),
            false => (!written.contains(['"', '\''])).then(|| format!("\"{written}\"")),
        }
    }

    fn declared(&self, variable: DeclRef) -> Option<String> {
        let program = self.program;
        let mut all = program
            .merged_with(variable)
            .into_iter()
            .map(|decl| program.decl(decl));
        let own = all.find(|it| {
            it.is(Flags::TYPED)
                && !it.is(Flags::REST)
                && matches!(it.kind, Kind::Variable | Kind::Parameter)
        })?;
        let written = written_in(text(
            program,
            variable.file,
            Span::new(own.span.start, own.extent.end.max(own.span.end)),
        ))?;
        let is_outermost = self.extraction.fragments[0]
            .path
            .iter()
            .filter(|node| node.form == Form::Function)
            .count()
            == 1;
        self.portable(written, own.kind == Kind::Parameter && is_outermost)
    }

    /// The type of the variable at a position, if every fragment has the same.
    pub fn variable(&self, position: usize) -> Option<String> {
        let variables = self
            .extraction
            .fragments
            .iter()
            .map(|it| &it.variables[position]);
        // Every type is asked for before any is found missing, so that one round of questions does.
        let each: Vec<_> = variables
            .map(|it| self.declared(it.decl).or_else(|| self.inferred(it)))
            .collect();
        each[0]
            .clone()
            .filter(|_| each.iter().all(|other| *other == each[0]))
    }

    /// What a server says that a variable is at each of its uses, if that is one built-in type.
    fn inferred(&self, variable: &Variable) -> Option<String> {
        let uses = variable.uses.iter().filter(|(_, access)| access.assigns());
        let first = variable.uses.first().filter(|_| variable.is_input);
        let described = |(at, _): &(Span, _)| {
            let text = self.program.description(variable.decl.file, at.start)?;
            let text = text
                .lines()
                .map(str::trim)
                .find(|line| !line.is_empty() && !line.starts_with("```"))?;
            let text = text.rsplit(": ").next()?;
            Some(match text.strip_prefix("Literal[") {
                Some(rest) if rest.starts_with(['"', '\'']) => "str",
                Some("True]" | "False]") => "bool",
                Some(rest) if rest.trim_end_matches(']').parse::<i64>().is_ok() => "int",
                _ => text,
            })
        };
        let all: Vec<_> = first.into_iter().chain(uses).map(described).collect();
        let own = (*all.first()?).filter(|own| all.iter().all(|other| *other == Some(own)))?;
        let mut words = own
            .split(|c| "[], |".contains(c))
            .filter(|word| !word.is_empty());
        (own != "None" && words.all(|word| is_among(BUILT_IN, word)))
            .then(|| self.portable(own, false))?
    }

    pub fn literal(&self, varying: &Varying) -> Option<String> {
        let mut types =
            varying
                .values
                .iter()
                .zip(&self.extraction.fragments)
                .map(|(value, fragment)| {
                    let written = text(self.program, fragment.file, value.span);
                    match value.form {
                        Form::Literal(Constant::Boolean(_)) => "bool",
                        Form::Literal(Constant::Number(_))
                            if written.contains(['.', 'e']) && !written.contains('x') =>
                        {
                            "float"
                        }
                        Form::Literal(Constant::Number(_)) => "int",
                        Form::Literal(Constant::Text { .. })
                            if written
                                .trim_start_matches(['r', 'R'])
                                .starts_with(['b', 'B']) =>
                        {
                            "bytes"
                        }
                        Form::Literal(Constant::Text { .. }) => "str",
                        _ => "None",
                    }
                });
        let first = types.next()?;
        let widest = types.try_fold(first, |all, one| match (all, one) {
            ("int", "float") | ("float", "int") => Some("float"),
            _ => (all == one).then_some(all),
        });
        widest.map(str::to_owned)
    }

    /// The result of the functions that the lines are in, if they agree.
    pub fn result(&self) -> Option<String> {
        let mut each = self.extraction.fragments.iter().map(|it| {
            self.declared_result(it.function()?)
                .filter(|_| it.file == self.file)
        });
        let first = each.next()??;
        each.all(|other| other == Some(first))
            .then(|| self.portable(first, false))?
    }
}
