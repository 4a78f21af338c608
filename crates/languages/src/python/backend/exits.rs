//! How an extracted function hands back its variables, and tells its caller to `return`, `break`
//! or `continue`.
//!
//! ```text
//! done, result, rows = load_rows(text)
//! if done:
//!     return result
//! ```

use recut_index::syntax::{Exit, ExitKind, Extraction, Form, Fragment, Node};
use recut_index::{Code, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use super::expressions::LAMBDA;
use super::{indent_unit, text};

pub struct Exits<'a> {
    program: &'a Program<'a>,
    first: &'a Fragment<'a>,
    /// The positions of the variables that are handed back.
    pub outputs: Vec<usize>,
    /// Those of them that some fragment reads after the lines' end.
    needed_at_end: Vec<usize>,
    /// The keywords of the jumps that the caller must make.
    jumps: Vec<&'static str>,
    pub has_value: bool,
    /// What the new function returns is what its caller returns.
    pub is_tail: bool,
}

fn keyword(exit: &Exit) -> &'static str {
    match exit.kind {
        ExitKind::Return | ExitKind::Propagate => "return",
        ExitKind::Break(_) => "break",
        ExitKind::Continue(_) => "continue",
    }
}

fn ends_function(fragment: &Fragment) -> bool {
    let last = fragment
        .function()
        .and_then(Node::body)
        .and_then(|body| body.children.last());
    last.zip(fragment.statements.last())
        .is_some_and(|(a, b)| std::ptr::eq(a, b))
}

impl<'a> Exits<'a> {
    pub fn new(
        program: &'a Program<'a>,
        extraction: &'a Extraction<'a>,
        outputs: Vec<usize>,
    ) -> Result<Self, Refusal> {
        let first = &extraction.fragments[0];
        let mut jumps: Vec<_> = first.exits.iter().map(keyword).collect();
        jumps.sort_unstable();
        jumps.dedup();
        let carries = first
            .exits
            .iter()
            .flat_map(|exit| &exit.carries)
            .any(|position| outputs.contains(position));
        let is_cleanup = |node: &Node| {
            node.form == (Form::Try { has_finally: true })
                && node
                    .children
                    .last()
                    .is_some_and(|last| !last.span.is_empty())
        };
        if carries && first.statements.iter().flat_map(Node::own).any(is_cleanup) {
            let reason = "a `finally` may change a variable after a jump has handed it back";
            return Err(program.blocked(
                first.file,
                first.span.start,
                reason,
                "Choose other lines.",
            ));
        }
        let is_last = |fragment: &Fragment| !fragment.completes || ends_function(fragment);
        Ok(Self {
            program,
            first,
            is_tail: jumps == ["return"] && !carries && extraction.fragments.iter().all(is_last),
            has_value: first
                .exits
                .iter()
                .any(|exit| !exit.node.children.is_empty()),
            needed_at_end: outputs
                .iter()
                .copied()
                .filter(|&at| {
                    extraction
                        .fragments
                        .iter()
                        .any(|it| it.variables[at].is_needed_after)
                })
                .collect(),
            outputs,
            jumps,
        })
    }

    pub fn has_jumps(&self) -> bool {
        !self.jumps.is_empty()
    }

    fn has_signal(&self) -> bool {
        self.jumps.len() + usize::from(self.first.completes) > 1
    }

    /// It returns only whether the caller is to jump.
    pub fn is_test(&self) -> bool {
        self.has_signal() && self.jumps.len() == 1 && !self.has_value && self.outputs.is_empty()
    }

    /// The `return` that stands for a jump, or with `None`, for running off the end.
    fn leave(&self, exit: Option<&Exit>, substitutions: &[(Span, Code)]) -> Code {
        let signal = self.has_signal().then(|| match (exit, self.jumps.len()) {
            (Some(_), 1) => "True".into(),
            (None, 1) => "False".into(),
            (Some(exit), _) => format!("\"{}\"", keyword(exit)).into(),
            (None, _) => Code::from("None"),
        });
        let given = exit.and_then(|exit| Some((exit.node.span, exit.node.children.first()?)));
        let value = self.has_value.then(|| {
            given.map_or("None".into(), |(at, value)| {
                self.returned(at, value, substitutions)
            })
        });
        let variables = self.outputs.iter().map(|position| {
            match exit.is_none_or(|exit| exit.carries.contains(position)) {
                true if exit.is_some() || self.has_value_at_end(*position) => {
                    self.first.variables[*position].name.as_str().into()
                }
                _ => Code::from("None"),
            }
        });
        let parts = Code::join(signal.into_iter().chain(value).chain(variables), ", ");
        code!["return", if parts.is_empty() { "" } else { " " }, parts]
    }

    /// A variable that only a jump carries may have no value at the end.
    fn has_value_at_end(&self, position: usize) -> bool {
        self.first.variables[position].is_input || self.needed_at_end.contains(&position)
    }

    fn returned(&self, statement: Span, value: &Node, substitutions: &[(Span, Code)]) -> Code {
        let rest = text(self.program, self.first.file, statement)["return".len()..].trim_start();
        let at = Span::new(statement.end - rest.len() as u32, statement.end);
        let code = Code::copied(self.program, self.first.file, at, substitutions);
        match value.binds < LAMBDA && value.span == at {
            true => code!["(", code, ")"],
            false => code,
        }
    }

    pub fn body(&self, substitutions: Vec<(Span, Code)>) -> Code {
        let first = self.first;
        let exits = first.exits.iter().filter(|_| !self.is_tail);
        let mut replacements: Vec<_> = exits
            .map(|exit| (exit.node.span, self.leave(Some(exit), &substitutions)))
            .collect();
        replacements.extend(substitutions);
        let body = Code::copied(self.program, first.file, first.span, &replacements);
        match first.completes && !self.is_tail && (self.has_jumps() || !self.outputs.is_empty()) {
            true => code![body, "\n", self.leave(None, &[])],
            false => body,
        }
    }

    fn fresh(&self, fragment: &Fragment, wanted: &str) -> String {
        let outermost = fragment
            .path
            .iter()
            .find(|node| node.form == Form::Function);
        let around = text(
            self.program,
            fragment.file,
            outermost.unwrap_or(&fragment.path[0]).span,
        );
        let mut names = std::iter::once(wanted.to_owned())
            .chain((2..).map(|number| format!("{wanted}_{number}")));
        names
            .find(|name| word_offsets(around, name).next().is_none())
            .unwrap_or_default()
    }

    /// The statements that stand in a fragment's place.
    pub fn call(&self, fragment: &Fragment, call: Code) -> Code {
        let (unit, yields) = (
            indent_unit(self.program, fragment.file),
            fragment.has(&Form::Yield),
        );
        let operand = if yields {
            code!["(", &call, ")"]
        } else {
            call.clone()
        };
        if self.is_tail {
            return match (self.has_value, ends_function(fragment)) {
                (true, _) => code!["return ", operand],
                (false, true) => call,
                (false, false) => code![call, "\nreturn"],
            };
        }
        if self.is_test() {
            return code!["if ", operand, ":\n", unit, self.jumps[0]];
        }
        let signal = self.fresh(
            fragment,
            if self.jumps.len() == 1 {
                "done"
            } else {
                "action"
            },
        );
        let value = self.fresh(fragment, "result");
        let own = [
            self.has_signal().then_some(signal.as_str()),
            self.has_value.then_some(value.as_str()),
        ];
        let variables = self
            .outputs
            .iter()
            .map(|&position| fragment.variables[position].name.as_str());
        let targets: Vec<_> = own.into_iter().flatten().chain(variables).collect();
        let mut code = if targets.is_empty() {
            call
        } else {
            code![targets.join(", "), " = ", call]
        };
        for (index, &jump) in self.jumps.iter().enumerate() {
            let statement = if jump == "return" && self.has_value {
                format!("return {value}")
            } else {
                jump.to_owned()
            };
            code = code.then(match self.jumps.len() {
                count if index + 1 == count && !fragment.completes => format!("\n{statement}"),
                1 => format!("\nif {signal}:\n{unit}{statement}"),
                _ => format!("\nif {signal} == \"{jump}\":\n{unit}{statement}"),
            });
        }
        code
    }
}
