//! How an extracted function hands its variables and its jumps back to its caller.
//!
//! ```text
//! done, result, rows = load_rows(text)
//! if done:
//!     return result
//! ```
//!
//! Each way out of the statements becomes a `return` of its *outcome*: which jump it was, the value
//! that it returned, and the variables that are needed where it led. The caller then makes that
//! jump. A language says only how an outcome is packed and unpacked.

use recut_index::syntax::{Exit, ExitKind, Fragment};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};

pub type Edits = Vec<(Span, Code)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// There are no jumps, so the outcome is the variables.
    Values,
    /// Whatever the function returns, its caller returns, so the `return`s stay as they are.
    Tail,
    /// There is one jump and nothing else, so the outcome is at most whether to make it.
    Flag,
    Signal,
}

pub struct Protocol<'a> {
    first: &'a Fragment<'a>,
    pub shape: Shape,
    pub exits: Vec<&'a Exit<'a>>,
    /// The different jumps among them.
    pub jumps: Vec<&'a ExitKind>,
    /// Some `return` has a value.
    pub has_value: bool,
    /// The positions of the variables that are handed back.
    pub outputs: Vec<usize>,
}

/// What a caller does with an outcome.
#[derive(Default)]
pub struct Unpacked {
    pub before: Vec<Code>,
    /// For each of the jumps, whether to make it.
    pub tests: Vec<Code>,
    /// What a `return` gives.
    pub value: Code,
    pub after: Vec<Code>,
}

impl<'a> Protocol<'a> {
    pub fn of(fragments: &'a [Fragment<'a>], outputs: Vec<usize>) -> Self {
        let first = &fragments[0];
        let stays = |it: &Exit| {
            it.kind == ExitKind::Return && !it.carries.iter().any(|it| outputs.contains(it))
        };
        let is_tail = match first.exits.is_empty() {
            true => {
                !first.completes
                    && first.tree.semantics.checks_returns
                    && first.function().is_some()
            }
            false => {
                first.exits.iter().all(stays)
                    && fragments
                        .iter()
                        .all(|it| !it.completes || it.ends_function())
            }
        };
        Self::with(first, first.exits.iter().collect(), outputs, is_tail)
    }

    /// For a language in which only some exits need a protocol.
    pub fn with(
        first: &'a Fragment<'a>,
        exits: Vec<&'a Exit<'a>>,
        outputs: Vec<usize>,
        is_tail: bool,
    ) -> Self {
        let mut jumps = Vec::new();
        for exit in &exits {
            jumps.extend(Some(&exit.kind).filter(|it| !jumps.contains(it)));
        }
        let has_value = exits.iter().any(|it| it.node.value().is_some());
        let shape = match jumps.len() {
            _ if is_tail => Shape::Tail,
            0 => Shape::Values,
            1 if !has_value && outputs.is_empty() => Shape::Flag,
            _ => Shape::Signal,
        };
        Self {
            first,
            shape,
            exits,
            jumps,
            has_value,
            outputs,
        }
    }

    /// Whether the caller must be told which way the function left.
    pub fn has_signal(&self) -> bool {
        self.shape != Shape::Tail && self.jumps.len() + usize::from(self.first.completes) > 1
    }

    /// The position of an exit's jump.
    pub fn index_of(&self, exit: &Exit) -> usize {
        self.jumps
            .iter()
            .position(|it| **it == exit.kind)
            .unwrap_or_default()
    }

    /// Whether a variable comes back with a jump, and not only from the end.
    pub fn is_carried(&self, position: usize) -> bool {
        self.exits.iter().any(|it| it.carries.contains(&position))
    }

    /// The function's statements. `pack` gives the outcome of an exit or, for `None`, of running off
    /// the end.
    pub fn body(
        &self,
        mut edits: Edits,
        pack: impl Fn(Option<&Exit>, &Edits) -> Result<Code, Refusal>,
    ) -> Result<Code, Refusal> {
        let (tree, print) = (self.first.tree, self.first.tree.printer());
        let is_expression = tree.semantics.has_block_values;
        let leave = |outcome| {
            let jump = print.jump(&ExitKind::Return, outcome);
            if is_expression {
                jump
            } else {
                print.statement(jump)
            }
        };
        for exit in self
            .exits
            .iter()
            .rev()
            .filter(|_| self.shape != Shape::Tail)
        {
            edits.insert(0, (exit.node.span, leave(pack(Some(exit), &edits)?)));
        }
        let last = (self.first.completes && self.shape != Shape::Tail).then(|| pack(None, &edits));
        let last = last.transpose()?.filter(|it| !it.is_empty());
        let last = last.map(|it| if is_expression { it } else { leave(it) });
        Ok(Code::lines(
            [tree.copy(self.first.span, &edits)].into_iter().chain(last),
        ))
    }

    /// The statements that make `call` in a fragment's place. `gives` says that the function has a
    /// result.
    pub fn call(
        &self,
        fragment: &Fragment,
        call: Code,
        gives: bool,
        unpack: impl FnOnce(Code) -> Result<Unpacked, Refusal>,
    ) -> Result<Code, Refusal> {
        let print = fragment.tree.printer();
        let alone = || Unpacked {
            before: vec![print.statement(&call)],
            ..Unpacked::default()
        };
        let Unpacked {
            before,
            tests,
            value,
            after,
        } = match self.shape {
            Shape::Tail if gives => return Ok(print.statement(code!["return ", call])),
            Shape::Tail if fragment.ends_function() => return Ok(print.statement(call)),
            Shape::Tail => {
                return Ok(code![
                    print.statement(call),
                    "\n",
                    print.statement("return")
                ]);
            }
            Shape::Flag if self.has_signal() => Unpacked {
                tests: vec![call],
                ..Unpacked::default()
            },
            Shape::Flag => alone(),
            Shape::Values if self.outputs.is_empty() => alone(),
            Shape::Values | Shape::Signal => unpack(call)?,
        };
        let jumps = self.jumps.iter().enumerate().filter_map(|(index, &kind)| {
            let value = if *kind == ExitKind::Return {
                value.clone()
            } else {
                Code::default()
            };
            let jump = print.statement(print.jump(kind, value));
            match !fragment.completes && index + 1 == self.jumps.len() {
                true => Some(jump),
                false => Some(print.guard(tests.get(index)?.clone(), jump)),
            }
        });
        Ok(Code::lines(before.into_iter().chain(jumps).chain(after)))
    }
}
